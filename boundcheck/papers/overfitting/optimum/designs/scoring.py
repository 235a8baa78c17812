"""The scores of complete designs, for all vectors of answers at once.

A polynomial in one variable for each query is a flat array, in which a label's monomial is an offset. The
count of labelings that give a point some label is that label's monomial times the product over the other
points. Those products are built by multiplying alone, never dividing, so nothing cancels in floating point.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.optimum.designs.folding import (
    Board,
    Numbers,
    Parents,
    Rivals,
    contend,
    fold,
    new_rivals,
    parent_rank,
    sum_axis,
)
from boundcheck.papers.overfitting.optimum.designs.symmetry import Integers, fixes, rank
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import LANES, broadcast, int64, larger, load, store


class Factors(NamedTuple):
    """The polynomial of one point, for each type."""

    terms: Integers  # [type]: how many
    powers: Integers  # [type, term, axis]
    weights: Numbers  # [type, term]: of all the labels that act alike
    shares: Numbers  # [type, term]: of one of them
    extents: Integers  # [type, axis]: the highest power
    one: float  # the empty product
    skewed: bool
    mirrored: bool  # with two labels, swapping them turns the box end for end, so half of it is enough


class Space(NamedTuple):
    """Room for polynomials, each with a margin of zeros on both sides. The last two hold scores and their sums."""

    numbers: Numbers
    starts: Integers


@compiled
def _clear(numbers: Numbers, start: int, length: int) -> None:
    zero = broadcast(numbers.dtype.type(0))
    for index in range(start, start + length, LANES):
        store(numbers, index, zero)


@compiled
def _multiply(
    numbers: Numbers,
    source: int,
    target: int,
    length: int,
    kind: int,
    terms: int,
    offsets: Integers,
    weights: Numbers,
) -> None:
    """The first `length` coefficients of a product with one point's polynomial."""
    for index in range(0, length, LANES):
        total = load(numbers, source + index - offsets[kind, 0]) * broadcast(weights[kind, 0])
        for term in range(1, terms):
            total = total + load(numbers, source + index - offsets[kind, term]) * broadcast(
                weights[kind, term]
            )
        store(numbers, target + index, total)


@compiled
def _add_commonest(
    numbers: Numbers,
    source: int,
    target: int,
    length: int,
    kind: int,
    terms: int,
    offsets: Integers,
    shares: Numbers,
    points: int,
) -> None:
    """Each point of the type scores the count of its commonest label."""
    times = broadcast(numbers.dtype.type(points))
    for index in range(0, length, LANES):
        best = load(numbers, source + index - offsets[kind, 0]) * broadcast(shares[kind, 0])
        for term in range(1, terms):
            best = larger(
                best, load(numbers, source + index - offsets[kind, term]) * broadcast(shares[kind, term])
            )
        store(numbers, target + index, load(numbers, target + index) + best * times)


@compiled
def _measure(designs: Integers, extents: Integers) -> tuple[Integers, Integers]:
    """The sides and the size of each design's box."""
    sides, sizes = np.empty((len(designs), extents.shape[1]), np.int64), np.empty(len(designs), np.int64)
    for design in range(len(designs)):
        sizes[design] = 1
        for axis in range(extents.shape[1]):
            sides[design, axis] = 1
            for kind in range(len(extents)):
                sides[design, axis] += designs[design, kind] * extents[kind, axis]
            sizes[design] *= sides[design, axis]
    return sides, sizes


@compiled
def _lay_out(factors: Factors, sides: Integers) -> tuple[Integers, Integers]:
    """Each term's offset in a box, and each type's largest. The last side plays no part."""
    offsets, reach = np.zeros(factors.weights.shape, np.int64), np.zeros(len(factors.terms), np.int64)
    stride = 1
    for axis, side in enumerate(sides):
        for kind, terms in enumerate(factors.terms):
            for term in range(terms):
                offsets[kind, term] += stride * factors.powers[kind, term, axis]
                reach[kind] = max(reach[kind], offsets[kind, term])
        stride *= side
    return offsets, reach


@compiled
def _products_needed(designs: Integers) -> tuple[NDArray[np.int16], Integers, Integers, Integers]:
    """Each design less one point of each of its types: the counts, the design, the type; each design's first."""
    total = 0
    for count in designs.flat:
        total += int64(count > 0)
    products = np.empty((total, designs.shape[1]), np.int16)
    owners, left_out = np.empty(total, np.int64), np.empty(total, np.int64)
    firsts, product = np.zeros(len(designs) + 1, np.int64), 0
    for design in range(len(designs)):
        for kind in range(designs.shape[1]):
            if designs[design, kind]:
                for other in range(designs.shape[1]):
                    products[product, other] = designs[design, other] - (other == kind)
                owners[product], left_out[product] = design, kind
                product += 1
        firsts[design + 1] = product
    return products, owners, left_out, firsts


@compiled
def _submit(
    box: Numbers,
    sides: Integers,
    counts: Integers,
    factors: Factors,
    parents: Parents,
    board: Board,
    rivals: Rivals,
    sums: Numbers,
) -> None:
    """Make a design's offers. An attack that does not adapt makes just one: its total."""
    for index in range(len(box) // 2 if factors.mirrored else 0):
        box[np.uint64(len(box) - 1 - index)] = box[index]
    if parents.adaptive:
        fold(box, sides, factors.skewed, counts, parents, board, rivals, sums)
        return
    for side in sides:  # axis by axis, which keeps the chains of rounded additions short
        sum_axis(box, int64(1), side, len(box) // side, sums)
        box = sums[: len(box) // side]
    contend(board, rivals, int64(0), box[0], len(sides) * (rank(counts, parents.rank_steps) + 1) - 1)


@compiled
def _score_batch(
    designs: Integers, factors: Factors, parents: Parents, board: Board, rivals: Rivals, space: Space
) -> None:
    """Score designs that differ only in their last query.

    Halve the list of products again and again; each part first multiplies in what all its products share.
    """
    numbers, starts = space
    terms, weights, shares, types = factors.terms, factors.weights, factors.shares, len(factors.terms)
    sides, sizes = _measure(designs, factors.extents)
    offsets, reach = _lay_out(factors, sides[0])
    products, owners, left_out, firsts = _products_needed(designs)
    margin, half, box = reach.max() + LANES, int(factors.mirrored), starts[-2]
    # For each depth of halving: where its part ends, and the polynomial that it has reached.
    ends, places, lengths = (
        np.empty(len(starts), np.int64),
        np.empty(len(starts), np.int64),
        np.empty(len(starts), np.int64),
    )
    reached, shared = np.zeros((len(starts), types), np.int16), np.empty(types, np.int16)
    depth, ends[0], places[0], lengths[0] = 0, len(products), starts[0], 1
    _clear(numbers, starts[0], margin + 1)
    numbers[starts[0]] = factors.one
    for product, design in enumerate(owners):
        while True:
            end, longest = ends[depth], 0
            for kind in range(types):
                shared[kind] = products[product, kind]
            for other in range(product, end):
                longest = max(longest, sizes[owners[other]] + half >> half)
                for kind in range(types):
                    shared[kind] = min(shared[kind], products[np.uint64(other), kind])
            for kind in range(types):
                for _ in range(shared[kind] - reached[depth, kind]):
                    target = starts[2 * depth + (places[depth] == starts[2 * depth])]
                    lengths[depth] = min(lengths[depth] + reach[kind], longest)
                    _multiply(
                        numbers, places[depth], target, lengths[depth], kind, terms[kind], offsets, weights
                    )
                    _clear(numbers, target + lengths[depth], margin)
                    places[depth] = target
                reached[depth, kind] = reached[depth + 1, kind] = shared[kind]
            if end == product + 1:
                break
            last = owners[end - 1]
            ends[depth + 1] = (product + end) // 2 if last == design else firsts[(design + last + 1) // 2]
            places[depth + 1], lengths[depth + 1] = places[depth], lengths[depth]
            depth += 1
        if product == firsts[design]:
            _clear(numbers, box, longest)
        kind = left_out[product]
        length = min(lengths[depth] + reach[kind], longest)
        _add_commonest(
            numbers, places[depth], box, length, kind, terms[kind], offsets, shares, designs[design, kind]
        )
        depth -= 1
        if product + 1 == firsts[design + 1]:
            scores, sums = numbers[box : box + sizes[design]], numbers[starts[-1] :]
            _submit(scores, sides[design], designs[design], factors, parents, board, rivals, sums)


@compiled
def _next_design(counts: Integers, children: Integers) -> bool:
    """Step to the next way to share each parent type's points among its children. False after the last."""
    for parent in range(len(children) - 2, -1, -1):
        first, last = children[parent], children[parent + 1] - 1
        carried, counts[last] = counts[last], 0
        for kind in range(last - 1, first - 1, -1):
            if counts[kind]:
                counts[kind] -= 1
                counts[kind + 1] = carried + 1
                return True
        counts[first] = carried
    return False


@compiled
def _is_last_parent(
    counts: Integers,
    family: int,
    dropped: Integers,
    families: NDArray[np.int32],
    steps: Integers,
    spare: Integers,
) -> bool:
    """A design is reached from each of its parents: leave it to the last of them."""
    for query in range(len(dropped) - 1):
        if families[parent_rank(counts, query, dropped, steps, spare)] > family:
            return False
    return True


@compiled
def _is_greatest(counts: Integers, symmetries: Integers) -> bool:
    """A parent's own symmetries make some of its children alike: take the greatest."""
    for symmetry in range(len(symmetries)):
        for kind in range(len(counts)):
            image = counts[symmetries[symmetry, kind]]
            if image > counts[kind]:
                return False
            if image < counts[kind]:
                break
    return True


@compiled
def _symmetries(parent: Integers, moves: Integers, parent_types: Integers) -> Integers:
    """The moves, other than the identity, that leave a parent as it is."""
    inherited, found, count = np.empty(len(parent_types), np.int64), np.empty(moves.shape, np.int64), 0
    for kind in range(len(inherited)):
        inherited[kind] = parent[parent_types[kind]]
    for move in range(1, len(moves)):
        if fixes(moves[move], inherited):
            for kind in range(len(inherited)):
                found[count, kind] = moves[move, kind]
            count += 1
    return found[:count]


@compiled
def score_designs(
    factors: Factors,
    parents: Parents,
    moves: Integers,
    board: Board,
    space: Space,
    batch: int,
    shard: int,
    shards: int,
) -> Rivals:
    """Score one design of each family. Of the batches of designs, take only this shard's turn.

    `moves` are those that keep the last query last, as images of the types.
    """
    dropped, families, steps = parents.dropped, parents.level.family, parents.level.rank_steps
    parent_types, types = dropped[-1], dropped.shape[1]
    children = np.zeros(len(steps) + 1, np.int64)  # where each parent type's children begin
    for kind in range(types):
        children[parent_types[kind] + 1] = kind + 1
    counts, spare = np.empty(types, np.int64), np.empty(len(steps), np.int64)
    designs, rivals, turn = np.empty((batch, types), np.int64), new_rivals(), 0
    for family, leader in enumerate(parents.level.leaders):
        symmetries = _symmetries(leader, moves, parent_types)
        for kind in range(types):
            counts[kind] = leader[parent_types[kind]] if kind == children[parent_types[kind]] else 0
        more = True
        while more:
            kept, turn = 0, (turn + 1) % shards
            for _ in range(batch):
                if (
                    turn == shard
                    and _is_greatest(counts, symmetries)
                    and _is_last_parent(counts, family, dropped, families, steps, spare)
                ):
                    for kind in range(types):
                        designs[kept, kind] = counts[kind]
                    kept += 1
                more = _next_design(counts, children)
                if not more:
                    break
            if kept:
                _score_batch(designs[:kept], factors, parents, board, rivals, space)
    return rivals
