"""From the scores of a design to those of the designs with one query fewer.

Any query of a design could have been the last. Summing the scores over its answer gives, for each vector of
the other answers, what it is worth as the next query; the best such offer for each is kept on a `Board`.

Scores lie in a *box* whose first axis varies fastest. Its axes are the answers, except in a *skewed* box,
which uses that with two labels and no abstention all answers have fixed parities relative to the first:
there answer i is `first answer + 2 * place[i] - (sides[i] - 1)`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.optimum.designs.symmetry import Integers, Level, fixes, rank
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import LANES, int64, load, store

Numbers = NDArray[Any]
Rivals = list[tuple[int, int, float]]  # seat, choice, score


class Board(NamedTuple):
    """A *seat* for each family of designs and vector of answers."""

    scores: Numbers
    choices: Integers  # queries * (rank of the design that made the best offer) + (its query that comes last)
    margin: float  # an offer of at least this fraction of the best may really be better; 1 if all is exact
    exact_below: float


class Parents(NamedTuple):
    """How designs relate to those with one query fewer."""

    level: Level
    dropped: Integers  # [query, type]: the type without that query
    rank_steps: Integers  # of the longer designs
    adaptive: bool
    first_query: int  # earlier ones would only repeat its offers


@compiled
def new_rivals() -> Rivals:
    return [(0, 0, 0.0) for _ in range(0)]


@compiled
def contend(board: Board, rivals: Rivals, seat: int, score: Any, choice: int) -> None:
    """Keep the better of two offers, and the other too if rounding may have put them in the wrong order."""
    holder = board.scores[seat]
    if score > holder:
        holder, score = score, holder
        board.scores[seat] = holder
        board.choices[seat], choice = choice, board.choices[seat]
    if board.margin < 1 and holder >= board.exact_below and score >= holder * board.margin and score > 0:
        rivals.append((seat, choice, float(score)))


@compiled
def parent_rank(counts: Integers, query: int, dropped: Integers, steps: Integers, parent: Integers) -> int:
    """The rank of the design without one query. `parent` is left holding its counts."""
    for kind in range(len(parent)):
        parent[kind] = 0
    for kind in range(len(counts)):
        parent[np.uint64(dropped[query, kind])] += counts[kind]
    return rank(parent, steps)


@compiled
def _seating(
    family: int,
    move: int,
    side: int,
    counts: Integers,
    sources: Integers,
    flips: Integers,
    asks: Integers,
    steps: Integers,
) -> int:
    """For the design that a move makes of a leader: the seat of the answers 0, and each answer's step."""
    seat: int = family * side ** asks.shape[1]
    for query in range(asks.shape[1]):
        steps[query] = side ** sources[move, query]
        if flips[move, query]:
            for kind in range(len(counts)):
                seat += steps[query] * counts[kind] * asks[kind, query]
            steps[query] = -steps[query]
    return seat


@compiled
def _advance(place: Integers, sides: Integers, steps: Integers, axes: int) -> int:
    """Go to the next line of a box, and return the change in an index that has these steps."""
    change = 0
    for axis in range(1, axes):
        place[axis] += 1
        change += steps[axis]
        if place[axis] < sides[axis]:
            break
        place[axis] = 0
        change -= steps[axis] * sides[axis]
    return change


@compiled
def sum_axis(box: Numbers, inner: int, side: int, outer: int, sums: Numbers) -> None:
    """Sum the middle axis of a box whose sides are `inner`, `side` and `outer`. Both arrays need `LANES` to spare."""
    if inner == 1:
        for line in range(outer):
            total = box[np.uint64(line * side)]
            for index in range(line * side + 1, (line + 1) * side):
                total += box[np.uint64(index)]
            sums[np.uint64(line)] = total
        return
    for block in range(outer):
        for index in range(0, inner, LANES):  # lanes that run past a block are overwritten by the next
            totals = load(box, block * side * inner + index)
            for layer in range(block * side + 1, (block + 1) * side):
                totals = totals + load(box, layer * inner + index)
            store(sums, block * inner + index, totals)


@compiled
def _sum_skewed(box: Numbers, sides: Integers, sums: Numbers) -> None:
    """Sum a skewed box over the first answer, into an ordinary box with sides n + 1."""
    axes, side = len(sides), sides[0]
    place, steps = np.zeros(axes, np.int64), np.zeros(axes, np.int64)
    diagonal = start = 0
    for axis in range(1, axes):
        stride = side ** (axis - 1)
        steps[axis], diagonal, start = 2 * stride, diagonal + stride, start - (sides[axis] - 1) * stride
    sums[: side ** (axes - 1)] = 0
    for line in range(0, len(box), side):
        low, high = 0, side  # the first answers that keep the others within 0..n
        for axis in range(1, axes):
            shift = 2 * place[axis] - (sides[axis] - 1)
            low, high = max(low, -shift), min(high, side - shift)
        for first in range(low, high):
            sums[np.uint64(start + first * diagonal)] += box[np.uint64(line + first)]
        start += _advance(place, sides, steps, axes)


@compiled
def fold(
    box: Numbers,
    sides: Integers,
    skewed: bool,
    counts: Integers,
    parents: Parents,
    board: Board,
    rivals: Rivals,
    sums: Numbers,
) -> None:
    """Offer each query of a design as the last one."""
    asks, _, sources, flips, _, families, moves, rank_steps = parents.level
    queries, side, dropped, seats = len(sides), rank_steps.shape[1], parents.dropped, board.scores
    parent = np.empty(len(asks), np.int64)
    steps, rest, place = np.zeros(queries, np.int64), np.zeros(queries, np.int64), np.zeros(queries, np.int64)
    first_choice, rest[0] = queries * rank(counts, parents.rank_steps), 1
    for query in range(parents.first_query, queries):
        number = parent_rank(counts, query, dropped, rank_steps, parent)
        seat = _seating(
            int64(families[number]), int64(moves[number]), side, parent, sources, flips, asks, steps
        )
        inner = lines = 1
        for axis in range(queries - 1):
            rest[axis] = side if skewed and query == 0 else sides[axis + (axis >= query)]
            inner *= sides[axis] if axis < query else 1
            lines *= rest[axis] if axis else 1
        if skewed and query == 0:
            _sum_skewed(box, sides, sums)
        else:
            sum_axis(box, inner, sides[query], len(box) // (inner * sides[query]), sums)
            for axis in range(1, queries - 1 if skewed else 0):
                seat -= steps[axis] * (rest[axis] - 1)
                steps[0] += steps[axis]
                steps[axis] *= 2
        length, step = rest[0], steps[0]
        for line in range(lines):
            for index in range(length):
                score = sums[np.uint64(line * length + index)]
                if score > 0 and score >= seats[np.uint64(seat + index * step)] * board.margin:
                    contend(board, rivals, seat + index * step, score, first_choice + query)
            seat += _advance(place, rest, steps, queries - 1)


@compiled
def symmetrise(scores: Numbers, level: Level) -> None:
    """Of the designs that a leader's own symmetries make alike, only one made offers. Share them out."""
    queries, side = level.asks.shape[1], level.rank_steps.shape[1]
    steps, place, sides = np.zeros(queries, np.int64), np.zeros(queries, np.int64), np.full(queries, side)
    for family, counts in enumerate(level.leaders):
        for move in range(1, len(level.images)):
            if fixes(level.images[move], counts):
                seat = _seating(family, move, side, counts, level.sources, level.flips, level.asks, steps)
                for line in range(family * side**queries, (family + 1) * side**queries, side):
                    for index in range(side):
                        if scores[line + index] > 0:
                            image = seat + index * steps[0]
                            scores[image] = max(scores[image], scores[line + index])
                    seat += _advance(place, sides, steps, queries)


@compiled
def fold_level(scores: Numbers, level: Level, parents: Parents, board: Board) -> Rivals:
    """Fold every family of a level, given the scores of all its seats and `LANES` zeros."""
    queries, side = level.asks.shape[1], level.rank_steps.shape[1]
    size, sides, rivals = side**queries, np.full(queries, side), new_rivals()
    sums = np.empty(size // side + LANES, scores.dtype)
    for family, counts in enumerate(level.leaders):
        fold(
            scores[family * size : (family + 1) * size],
            sides,
            False,
            counts,
            parents,
            board,
            rivals,
            sums,
        )
    return rivals
