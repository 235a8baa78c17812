"""The scores of complete designs, for all vectors of answers at once.

A polynomial in one variable for each query is a flat array, in which a label's monomial is an offset. The
count of labelings that give a point some label is that label's monomial times the product over the other
points. Those products are built by multiplying alone, never dividing, so nothing cancels in floating point.
"""

from typing import NamedTuple

import numpy as np

from boundcheck.overfitting.optimum.designs.folding import (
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
from boundcheck.overfitting.optimum.designs.symmetry import Integers, fixes, rank
from boundcheck.overfitting.optimum.lanes import LANES, broadcast, larger, load, store
from boundcheck.runtime.compiling import kernel


class Factors(NamedTuple):
    """The polynomial of one point, for each type."""

    terms: Integers  # [type]: how many
    powers: Integers  # [type, term, axis]
    weights: Numbers  # [type, term]: of all the labels that act alike
    shares: Numbers  # [type, term]: of one of them
    extents: Integers  # [type, axis]: the highest power
    one: Numbers  # [0]: the empty product
    skewed: bool
    mirrored: bool  # with two labels, swapping them turns the box end for end


class Space(NamedTuple):
    """Room for polynomials, each with a margin of zeros on both sides."""

    numbers: Numbers
    starts: Integers


@kernel
def _clear(numbers: Numbers, start: int, length: int) -> None:
    zero = broadcast(numbers.dtype.type(0))
    for index in range(start, start + length, LANES):
        store(numbers, index, zero)


@kernel
def _multiply(
    numbers: Numbers, source: int, target: int, length: int, kind: int, offsets: Integers, factors: Factors
) -> None:
    """The first `length` coefficients of a product with one point's polynomial."""
    weights, terms = factors.weights, factors.terms[kind]
    for index in range(0, length, LANES):
        total = load(numbers, source + index - offsets[kind, 0]) * broadcast(weights[kind, 0])
        for term in range(1, terms):
            total = total + load(numbers, source + index - offsets[kind, term]) * broadcast(
                weights[kind, term]
            )
        store(numbers, target + index, total)


@kernel
def _add_commonest(
    numbers: Numbers,
    source: int,
    box: Numbers,
    length: int,
    kind: int,
    points: int,
    offsets: Integers,
    factors: Factors,
) -> None:
    """Each point of the type scores the count of its commonest label."""
    shares, terms = factors.shares, factors.terms[kind]
    times = broadcast(box.dtype.type(points))
    for index in range(0, length, LANES):
        best = load(numbers, source + index - offsets[kind, 0]) * broadcast(shares[kind, 0])
        for term in range(1, terms):
            best = larger(
                best, load(numbers, source + index - offsets[kind, term]) * broadcast(shares[kind, term])
            )
        store(box, index, load(box, index) + best * times)


@kernel
def _measure(counts: Integers, factors: Factors, sides: Integers) -> int:
    """Set the sides of a design's box, and return its size."""
    size = 1
    for axis in range(len(sides)):
        side = 1
        for kind, count in enumerate(counts):
            side += count * factors.extents[kind, axis]
        sides[axis], size = side, size * side
    return size


@kernel
def _products_needed(designs: Integers) -> tuple[Integers, Integers, Integers, Integers]:
    """Each design less one point of each of its types: the counts, the design, the type; each design's first."""
    total = np.count_nonzero(designs)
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


@kernel
def _total(box: Numbers, sides: Integers, sums: Numbers) -> Numbers:
    """Sum axis by axis, which keeps the chains of rounded additions short."""
    for side in sides:
        sum_axis(box, np.int64(1), side, len(box) // side, sums)
        box = sums[: len(box) // side]
    return box


@kernel
def _score_batch(
    designs: Integers,
    factors: Factors,
    adaptive: bool,
    parents: Parents,
    board: Board,
    rivals: Rivals,
    space: Space,
    box: Numbers,
    sums: Numbers,
) -> None:
    """Score designs that differ only in their last query.

    Halve the list of products again and again; each part first multiplies in what all its products share.
    """
    types, axes = factors.extents.shape
    sides, offsets = np.empty(axes, np.int64), np.zeros(factors.weights.shape, np.int64)
    sizes = np.array([_measure(counts, factors, sides) for counts in designs])
    needed = (sizes + 1) // 2 if factors.mirrored else sizes
    stride, reach = 1, np.zeros(types, np.int64)
    for axis in range(axes):
        for kind in range(types):
            for term in range(factors.terms[kind]):
                offsets[kind, term] += stride * factors.powers[kind, term, axis]
                reach[kind] = max(reach[kind], offsets[kind, term])
        stride *= sides[axis]
    numbers, margin = space.numbers, reach.max() + LANES
    products, owners, left_out, firsts = _products_needed(designs)
    # For each depth of halving: where its part ends, and the polynomial that it has reached.
    ends, places, lengths = np.empty((3, len(space.starts) // 2), np.int64)
    reached, shared = np.zeros((len(ends), types), np.int16), np.empty(types, np.int16)
    depth, ends[0], places[0], lengths[0] = 0, len(products), space.starts[0], 1
    _clear(numbers, places[0] + 1, margin)
    numbers[places[0]] = factors.one[0]
    for product, design in enumerate(owners):
        while True:
            end, longest = ends[depth], 0
            for kind in range(types):
                shared[kind] = products[product, kind]
            for other in range(product, end):
                longest = max(longest, needed[owners[other]])
                for kind in range(types):
                    shared[kind] = min(shared[kind], products[other, kind])
            for kind in range(types):
                for _ in range(shared[kind] - reached[depth, kind]):
                    target = space.starts[2 * depth + (places[depth] == space.starts[2 * depth])]
                    lengths[depth] = min(lengths[depth] + reach[kind], longest)
                    _multiply(numbers, places[depth], target, lengths[depth], kind, offsets, factors)
                    _clear(numbers, target + lengths[depth], margin)
                    places[depth] = target
                reached[depth, kind] = reached[depth + 1, kind] = shared[kind]
            if end == product + 1:
                break
            last = owners[end - 1]
            ends[depth + 1] = (product + end) // 2 if last == design else firsts[(design + last + 1) // 2]
            places[depth + 1], lengths[depth + 1] = places[depth], lengths[depth]
            depth += 1
        counts, kind, size = designs[design], left_out[product], sizes[design]
        if product == firsts[design]:
            _clear(box, np.int64(0), size)
        length = min(lengths[depth] + reach[kind], needed[design])
        _add_commonest(numbers, places[depth], box, length, kind, counts[kind], offsets, factors)
        depth -= 1
        if product + 1 == firsts[design + 1]:
            for index in range(needed[design], size):
                box[np.uint64(index)] = box[np.uint64(size - 1 - index)]
            _measure(counts, factors, sides)
            if adaptive:
                fold(box[:size], sides, factors.skewed, counts, parents, board, rivals, sums)
            else:
                choice = axes * rank(counts, parents.rank_steps) + axes - 1
                contend(board, rivals, np.int64(0), _total(box[:size], sides, sums)[0], choice)


@kernel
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


@kernel
def _stands_for_family(
    counts: Integers, family: int, symmetries: Integers, parents: Parents, spare: Integers
) -> bool:
    # A design is reached from each of its parents: leave it to the last of them.
    for query in range(len(parents.dropped) - 1):
        if parents.level.family[parent_rank(counts, query, parents, spare)] > family:
            return False
    # The parent's own symmetries make some of its children alike: take the greatest.
    for symmetry in range(len(symmetries)):
        for kind, count in enumerate(counts):
            image = counts[symmetries[symmetry, kind]]
            if image > count:
                return False
            if image < count:
                break
    return True


@kernel
def score_designs(
    factors: Factors,
    adaptive: bool,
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
    parent_types = parents.dropped[-1]
    children = np.zeros(len(parents.level.asks) + 1, np.int64)
    for kind, parent in enumerate(parent_types):
        children[parent + 1] = kind + 1
    counts, spare = np.empty_like(parent_types), np.empty(len(children) - 1, np.int64)
    designs, symmetries = np.empty((batch, len(counts)), np.int64), np.empty_like(moves)
    box, sums = space.numbers[space.starts[-2] :], space.numbers[space.starts[-1] :]
    rivals, turn = new_rivals(), 0
    for family, leader in enumerate(parents.level.leaders):
        symmetry_count = 0
        for kind, parent in enumerate(parent_types):
            counts[kind] = leader[parent]
        for move in range(1, len(moves)):
            if fixes(moves[move], counts):
                for kind in range(len(counts)):
                    symmetries[symmetry_count, kind] = moves[move, kind]
                symmetry_count += 1
        for kind, parent in enumerate(parent_types):
            counts[kind] *= kind == children[parent]
        more = True
        while more:
            kept, turn = 0, turn + 1
            for _ in range(batch):
                mine = turn % shards == shard
                if mine and _stands_for_family(counts, family, symmetries[:symmetry_count], parents, spare):
                    for kind, count in enumerate(counts):
                        designs[kept, kind] = count
                    kept += 1
                more = _next_design(counts, children)
                if not more:
                    break
            if kept:
                _score_batch(designs[:kept], factors, adaptive, parents, board, rivals, space, box, sums)
    return rivals
