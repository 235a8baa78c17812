"""Set the compiled loops up, and read their results. This is the part of the method by types that needs numba."""

from functools import cache, cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from boundcheck.papers.overfitting.optimum.designs.arithmetic import NumberFormat
from boundcheck.papers.overfitting.optimum.designs.folding import (
    Board,
    Numbers,
    Parents,
    Rivals,
    fold_level,
    symmetrise,
)
from boundcheck.papers.overfitting.optimum.designs.scoring import Factors, Space, score_designs
from boundcheck.papers.overfitting.optimum.designs.symmetry import (
    Integers,
    Level,
    Symmetry,
    all_moves,
    all_types,
    design_from,
    level_of,
    rank,
    rank_steps,
    type_numbers,
    unrank,
)
from boundcheck.papers.overfitting.optimum.designs.vocabulary import (
    ABSTAIN,
    Answers,
    Design,
    Shortlist,
    blank_design,
    design_of,
    first_queries,
    outcomes,
)
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.runtime.lanes import LANES

Shard = tuple[Numbers, ...]  # offers as a plain tuple, which can be passed on without importing this module

_LARGEST_BATCH = 1024


class Offers(NamedTuple):
    """The best offer for each seat that has one, and its close rivals."""

    seats: Integers
    choices: Integers
    scores: Numbers


def _parents(queries: int, problem: Instance) -> Parents:
    columns = all_types(queries, problem)
    dropped = [
        type_numbers([column[:query] + column[query + 1 :] for column in columns], queries - 1, problem)
        for query in range(queries)
    ]
    # Swapping two queries that never abstain leaves their design as it is.
    first_query = int(queries == 2 and not problem.abstain)
    return Parents(
        level_of(queries - 1, problem),
        np.array(dropped),
        rank_steps(len(columns), problem.n),
        problem.adaptive,
        first_query,
    )


def _factors(problem: Instance, arithmetic: NumberFormat) -> Factors:
    columns, k, m = all_types(problem.k, problem), problem.k, problem.m
    skewed = m == 2 and not problem.abstain
    terms = np.array([len(outcomes(column, m)) for column in columns])
    powers = np.zeros((len(columns), terms.max(), k), np.int64)
    weights, shares = np.zeros((2, *powers.shape[:2]), arithmetic.dtype)
    for kind, column in enumerate(columns):
        for term, (added, labels) in enumerate(outcomes(column, m)):
            powers[kind, term] = (added[0], *np.multiply(added[1:], column[1:])) if skewed else added
            share: float = 1
            if arithmetic.rescaled:
                # Only offers with the same first answer are compared, so make that answer a fair coin's.
                share = 1 / m if not problem.adaptive else 1 / 2 if added[0] else 1 / (2 * (m - 1))
            weights[kind, term], shares[kind, term] = labels * share, share
    return Factors(terms, powers, weights, shares, powers.max(axis=1), arithmetic.one, skewed, m == 2)


def _space(problem: Instance, arithmetic: NumberFormat, batch: int) -> Space:
    """Two polynomials for each depth of halving, a box of scores, and its sums."""
    side = problem.n + 1
    margin = sum(side**axis for axis in range(problem.k)) + LANES
    spacing = -(-(side**problem.k + 2 * margin) // LANES) * LANES + 3 * LANES
    count = 2 * (batch.bit_length() + side.bit_length() + 2) + 2
    numbers = np.zeros((count + 1) * spacing, arithmetic.dtype)
    first = margin + -(numbers.ctypes.data // numbers.itemsize + margin) % LANES  # on a cache line
    return Space(numbers, first + spacing * np.arange(count))


def _board(seats: int, arithmetic: NumberFormat) -> Board:
    scores, choices = np.zeros(seats, arithmetic.dtype), np.zeros(seats, np.int64)
    return Board(scores, choices, arithmetic.margin, arithmetic.exact_below)


def _seats(level: Level, problem: Instance) -> int:
    return int(len(level.leaders) * (problem.n + 1) ** level.asks.shape[1]) if problem.adaptive else 1


def _offers(board: Board, rivals: Rivals) -> Offers:
    close = [rival for rival in rivals if rival[2] >= float(board.scores[rival[0]]) * board.margin]
    taken = np.flatnonzero(board.scores)
    best = taken, board.choices[taken], board.scores[taken]
    return Offers(
        *(np.append(part, np.array([rival[i] for rival in close], part.dtype)) for i, part in enumerate(best))
    )


def score_shard(problem: Instance, arithmetic: NumberFormat, shard: int, shards: int) -> Shard:
    """The offers that one share of the complete designs makes."""
    parents = _parents(problem.k, problem)
    designs = comb(problem.n + len(parents.rank_steps) - 1, problem.n)
    batch = min(designs // (16 * shards) + 16, _LARGEST_BATCH)
    moves = np.array(list(all_moves(problem.k, problem.k - 1, problem).values()))
    factors, space = _factors(problem, arithmetic), _space(problem, arithmetic, batch)
    board = _board(_seats(parents.level, problem), arithmetic)
    rivals = score_designs(factors, parents, moves, board, space, batch, shard, shards)
    return tuple(_offers(board, rivals))


class _Contest:
    """The offers of the designs with a given number of queries, and the way back from seats to designs."""

    def __init__(self, parents: Parents, offers: Offers, problem: Instance, arithmetic: NumberFormat) -> None:
        self.level = parents.level
        self._parents, self._offers, self._problem, self._arithmetic = parents, offers, problem, arithmetic
        self._queries = len(parents.dropped)
        self.scores = np.zeros(_seats(self.level, problem) + LANES, arithmetic.dtype)
        np.maximum.at(self.scores, offers.seats, offers.scores)
        if problem.adaptive and self._queries > 1:
            symmetrise(self.scores, self.level)
        self._placing = cache(self._find_placing)
        self._child = cache(self._find_child)

    @cached_property
    def _contenders(self) -> Offers:
        """The offers that may be the best for their seats, in order of seat."""
        seats, _, scores = self._offers
        best = self.scores[seats]
        close = (best >= self._arithmetic.exact_below) & (
            scores >= best * np.float64(self._arithmetic.margin)
        )
        kept = np.flatnonzero(close | (scores == best))
        kept = kept[np.argsort(seats[kept], kind="stable")]
        return Offers(*(part[kept] for part in self._offers))

    def next_designs(self, design: Design, answers: Answers) -> list[Design]:
        """Designs with one query more, among which is a best one; none if the answers are impossible."""
        family, moves = self._placing(design)
        side, found = self._problem.n + 1, []
        asked = [sum(count for column, count in design if column[i] != ABSTAIN) for i in range(len(answers))]
        if any(answer > most for answer, most in zip(answers, asked, strict=True)):
            return []
        for move in moves:
            seat = family * side ** len(answers) + sum(
                (most - answer if flip else answer) * side**source
                for answer, most, source, flip in zip(answers, asked, *move, strict=True)
            )
            found += [self._child(choice, move) for choice in self._choices(seat)]
        return list(dict.fromkeys(found[:1] if self._is_exact(seat) else found))

    def complete_designs(self) -> list[Design]:
        """Without adapting there is one seat, and its contenders are whole attacks."""
        designs = [self._design(choice) for choice in self._choices(0)]
        return designs[:1] if self._is_exact(0) else designs

    def _is_exact(self, seat: int) -> bool:
        return float(self.scores[seat]) < self._arithmetic.exact_below

    def _choices(self, seat: int) -> list[int]:
        first, end = np.searchsorted(self._contenders.seats, (seat, seat + 1))
        choices: list[int] = self._contenders.choices[first:end].tolist()
        return choices

    def _design(self, choice: int) -> Design:
        """The design that made an offer, with the offered query last."""
        number, query = divmod(choice, self._queries)
        design = design_from(unrank(number, self._parents.rank_steps), self._queries, self._problem)
        return design_of(
            ((*column[:query], *column[query + 1 :], column[query]), count) for column, count in design
        )

    def _find_placing(self, design: Design) -> tuple[int, list[Symmetry]]:
        """A design's family, and the moves that turn the leader into it: first the one that offers use."""
        level, points = self.level, dict(design)
        counts = np.array([points.get(column, 0) for column in all_types(self._queries - 1, self._problem)])
        number = rank(counts, level.rank_steps)
        family = int(level.family[number])
        moves = np.flatnonzero((counts[level.images] == level.leaders[family]).all(axis=1))
        return family, [
            Symmetry(tuple(level.sources[move].tolist()), tuple(map(bool, level.flips[move])))
            for move in dict.fromkeys([level.move[number], *moves])
        ]

    def _find_child(self, choice: int, move: Symmetry) -> Design:
        """The design that made an offer, moved to the leader of its parent and from there on."""
        design = self._design(choice)
        _, (used, *_) = self._placing(first_queries(design, self._queries - 1))
        onward = used.inverse().then(move)
        return design_of((onward.on_column(column), count) for column, count in design)


def _contests(problem: Instance, arithmetic: NumberFormat, shards: list[Shard]) -> list[_Contest]:
    """The contests for the first query, the second, and so on; without adapting, the only one."""
    offers = Offers(*map(np.concatenate, zip(*shards, strict=True)))
    contests = [_Contest(_parents(problem.k, problem), offers, problem, arithmetic)]
    for queries in range(problem.k - 1 if problem.adaptive else 0, 0, -1):
        parents = _parents(queries, problem)
        board = _board(_seats(parents.level, problem), arithmetic)
        rivals = fold_level(contests[0].scores, contests[0].level, parents, board)
        contests.insert(0, _Contest(parents, _offers(board, rivals), problem, arithmetic))
    return contests


def exact_score(problem: Instance, arithmetic: NumberFormat, shards: list[Shard]) -> int:
    """The best score, when the arithmetic is exact."""
    return int(_contests(problem, arithmetic, shards)[0].scores[0])


def shortlist(problem: Instance, arithmetic: NumberFormat, shards: list[Shard]) -> Shortlist:
    """Every choice that rounding leaves open, from the first query on."""
    contests, blank = _contests(problem, arithmetic, shards), blank_design(problem)
    if not problem.adaptive:
        return {(blank, ()): contests[0].complete_designs()}
    found: Shortlist = {}
    pending: list[tuple[Design, Answers]] = [(blank, ())]
    for design, answers in pending:
        if longer := contests[len(answers)].next_designs(design, answers):
            found[design, answers] = longer
            if len(answers) + 1 < problem.k:
                pending += [
                    (child, (*answers, answer)) for child in longer for answer in range(problem.n + 1)
                ]
    return found
