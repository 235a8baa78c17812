"""Designs that differ only in the order of their queries give the same counts, with the answers reordered.

With two labels, so do designs that differ by asking the opposite of a query: its answer is mirrored.
Designs are numbered here as arrays of counts, and only one *leader* of each family is ever worked on.
"""

from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.optimum.designs.vocabulary import (
    ABSTAIN,
    Design,
    Type,
    next_types,
    type_of,
)
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.runtime.compiling import compiled

Integers = NDArray[np.int64]


class Symmetry(NamedTuple):
    """New query i is old query `sources[i]`, or its opposite if `flips[i]`. Later queries stay."""

    sources: tuple[int, ...]
    flips: tuple[bool, ...]

    def on_column(self, column: Type) -> Type:
        moved = (
            1 - column[source] if flip and column[source] != ABSTAIN else column[source]
            for source, flip in zip(self.sources, self.flips, strict=True)
        )
        return (*moved, *column[len(self.sources) :])

    def then(self, other: "Symmetry") -> "Symmetry":
        flips = (self.flips[source] != flip for source, flip in zip(other.sources, other.flips, strict=True))
        return Symmetry(tuple(self.sources[source] for source in other.sources), tuple(flips))

    def inverse(self) -> "Symmetry":
        sources = tuple(map(self.sources.index, range(len(self.sources))))
        return Symmetry(sources, tuple(self.flips[source] for source in sources))


class Level(NamedTuple):
    """All designs with a given number of queries, in families."""

    asks: Integers  # [type, query]: 1 unless the query abstains
    images: Integers  # [move, type]
    sources: Integers  # [move, query]
    flips: Integers  # [move, query]
    leaders: Integers  # [family, type]: counts
    family: NDArray[np.int32]  # [rank of a design]
    move: NDArray[np.int32]  # [rank of a design]: a move that turns its leader into it
    rank_steps: Integers


@cache
def all_types(queries: int, problem: Instance) -> list[Type]:
    if queries == 0:
        return [()]
    return [longer for column in all_types(queries - 1, problem) for longer in next_types(column, problem)]


def type_numbers(columns: list[Type], queries: int, problem: Instance) -> Integers:
    number = {column: index for index, column in enumerate(all_types(queries, problem))}
    return np.array([number[type_of(column)] for column in columns], np.int64)


def all_moves(queries: int, movable: int, problem: Instance) -> dict[Symmetry, Integers]:
    """The moves that reorder only the first `movable` queries, each with its image of every type."""
    order, unflipped = tuple(range(queries)), (False,) * queries
    basic = [Symmetry((*order[:i], i + 1, i, *order[i + 2 :]), unflipped) for i in range(movable - 1)]
    if problem.m == 2:
        basic += [Symmetry(order, tuple(query == flipped for query in order)) for flipped in order]
    columns = all_types(queries, problem)
    images = [
        type_numbers([move.on_column(column) for column in columns], queries, problem) for move in basic
    ]
    found = {Symmetry(order, unflipped): np.arange(len(columns))}
    pending = list(found)
    for move in pending:
        for step, image in zip(basic, images, strict=True):
            if (longer := move.then(step)) not in found:
                found[longer] = image[found[move]]
                pending.append(longer)
    # Flipping every query only renames the two labels.
    return {move: image for move, image in found.items() if not any(move.flips[:1])}


def rank_steps(types: int, n: int) -> Integers:
    """Designs are numbered as multisets: add `[type, points of this and all earlier types]` over the types."""
    steps = [[comb(points + kind, kind + 1) for points in range(n + 1)] for kind in range(types - 1)]
    return np.array([*steps, [0] * (n + 1)], np.int64)


@compiled
def rank(counts: Integers, steps: Integers) -> int:
    number = points = 0
    for kind, count in enumerate(counts):
        points += count
        number += steps[kind, points]
    return number


@compiled
def unrank(number: int, steps: Integers) -> Integers:
    counts, points = np.empty(len(steps), np.int64), steps.shape[1] - 1
    for kind in range(len(steps) - 2, -1, -1):
        earlier = points
        while steps[kind, earlier] > number:
            earlier -= 1
        number -= steps[kind, earlier]
        counts[kind + 1], points = points - earlier, earlier
    counts[0] = points
    return counts


@compiled
def _find_families(
    images: Integers, steps: Integers, family: NDArray[np.int32], move: NDArray[np.int32]
) -> Integers:
    leaders: list[Integers] = []
    moved = np.empty(len(steps), np.int64)
    for number in range(len(family)):
        if family[number] < 0:
            counts = unrank(number, steps)
            for index in range(len(images) - 1, -1, -1):  # the identity last, for the leader itself
                for kind, count in enumerate(counts):
                    moved[images[index, kind]] = count
                image = rank(moved, steps)
                family[image], move[image] = len(leaders), index
            leaders.append(counts)
    table = np.empty((len(leaders), len(steps)), np.int64)
    for index, counts in enumerate(leaders):
        for kind, count in enumerate(counts):
            table[index, kind] = count
    return table


def asked_queries(queries: int, problem: Instance) -> Integers:
    return np.where(np.array(all_types(queries, problem)) == ABSTAIN, 0, 1)


def level_of(queries: int, problem: Instance) -> Level:
    moves, types = all_moves(queries, queries, problem), len(all_types(queries, problem))
    images, steps = np.array(list(moves.values())), rank_steps(types, problem.n)
    family = np.full(comb(problem.n + types - 1, problem.n), -1, np.int32)
    move = np.empty_like(family)
    leaders = _find_families(images, steps, family, move)
    sources, flips = (np.array(part, np.int64) for part in zip(*moves, strict=True))
    return Level(asked_queries(queries, problem), images, sources, flips, leaders, family, move, steps)


def design_from(counts: Integers, queries: int, problem: Instance) -> Design:
    parts = zip(all_types(queries, problem), counts.tolist(), strict=True)
    return tuple(part for part in parts if part[1])


@compiled
def fixes(images: Integers, counts: Integers) -> bool:
    """Does this move leave the design as it is?"""
    for kind, count in enumerate(counts):  # noqa: SIM110 (numba has no generator expressions)
        if counts[images[kind]] != count:
            return False
    return True
