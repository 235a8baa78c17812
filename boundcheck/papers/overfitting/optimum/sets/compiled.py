"""Sets of real labelings, on their way to the compiled loops and back. This part of the method needs numba."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from boundcheck.papers.overfitting.optimum.definition import split
from boundcheck.papers.overfitting.optimum.instance import Instance, Labels, Query
from boundcheck.papers.overfitting.optimum.sets.memo import UNSOLVED, new_memo
from boundcheck.papers.overfitting.optimum.sets.method import UNLIMITED, slots_per_point
from boundcheck.papers.overfitting.optimum.sets.search import Turn, least_loss
from boundcheck.papers.overfitting.optimum.sets.states import Setting, Words, new_scratch, normalise
from boundcheck.papers.overfitting.optimum.strategy import Node, merged

_memos: dict[tuple[Setting, int], Words] = {}


def _memo(rules: Setting, memory_bytes: int) -> Words:
    """The tasks that one process runs share what they learn, as long as the rules stay the same."""
    memo = _memos.get((rules, memory_bytes))
    if memo is None:
        _memos.clear()  # first, because two would not fit
        try:
            memo = _memos[rules, memory_bytes] = new_memo(memory_bytes // 2)
        except OSError as error:
            raise MemoryError from error
    return memo


@dataclass(frozen=True)
class _Set:
    """The labelings that are still possible. Label m - 1 stands for a point's pool: `drawn[point]` and above."""

    labelings: Sequence[Labels]
    drawn: Labels
    left: int  # queries


class _Search:
    def __init__(self, problem: Instance, memory_bytes: int) -> None:
        self._problem, self._pool = problem, problem.m - 1
        self._rules = Setting(problem.m, slots_per_point(problem), problem.abstain)
        self._memo, self._scratch = _memo(self._rules, memory_bytes), new_scratch()

    def opening(self, asked: int, answer: int) -> _Set:
        points = range(self._problem.n)
        labelings = [
            tuple(0 if point in right else self._pool for point in points)
            for right in combinations(range(asked), answer)
        ]
        return _Set(labelings, tuple(int(point < asked) for point in points), self._problem.k - 1)

    def loss(self, state: _Set, budget: int, threads: int) -> int:
        """The least loss if that is below the budget, and otherwise a lower bound that is not."""
        members, pooled, _ = self._normal(state)
        return self._solve(members, pooled, state.left, budget, threads)[0] if members[0] else 0

    def tree(self, state: _Set) -> Node:
        members, pooled, origin = self._normal(state)
        if state.left == 0 or members[0] == 0:
            return Node(merged((label, 1) for label in self._commonest(state)))
        query = self._real_query(
            state, members, self._solve(members, pooled, state.left, UNLIMITED, 1)[1], origin
        )
        labelings, drawn = list(state.labelings), list(state.drawn)
        for point, label in enumerate(query):
            if label is not None and label == drawn[point] != self._pool:
                drawn[point] += 1
                labelings += [
                    (*old[:point], label, *old[point + 1 :]) for old in labelings if old[point] == self._pool
                ]
        cells = sorted(split(labelings, [query]).items())
        then = ((answer, self.tree(_Set(cell, tuple(drawn), state.left - 1))) for (answer,), cell in cells)
        return Node(merged((label, 1) for label in query), tuple(then))

    def _solve(self, members: Words, pooled: int, left: int, budget: int, threads: int) -> tuple[int, int]:
        called_off, results = np.zeros(1, np.int64), []

        def search(thread: int) -> None:
            arguments = self._rules, self._memo, new_scratch(), Turn(thread, threads, called_off)
            try:
                # A search that allows no loss at all prunes far more, so it goes first.
                result = least_loss(members, pooled, left, 1, *arguments)
                if result[1] == UNSOLVED:
                    result = least_loss(members, pooled, left, budget, *arguments)
                if not called_off[0]:
                    results.append(result)
            finally:
                called_off[0] = 1

        if threads == 1:
            search(0)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(search, range(threads)))
        return results[0]

    def _normal(self, state: _Set) -> tuple[Words, int, list[int]]:
        m, width = self._rules.m, self._rules.width
        slots = (np.array(state.labelings, np.int64) + 1) % m + width * np.arange(self._problem.n)
        members = (np.int64(1) << slots).sum(axis=1)
        pooled = sum(drawn + 1 << point * width for point, drawn in enumerate(state.drawn) if drawn < m - 1)
        return members, normalise(members, pooled, self._rules, self._scratch), self._scratch.origin.tolist()

    def _real_query(self, state: _Set, members: Words, query: int, origin: list[int]) -> Query:
        m, width = self._rules.m, self._rules.width
        labels: list[int | None] = list(state.labelings[0])  # a settled point is asked its own label
        possible = int(np.bitwise_or.reduce(members))
        for first in range(0, possible.bit_length(), width):
            point = origin[first] // width
            slot = next((slot for slot in range(first, first + width) if query >> slot & 1), None)
            if slot is not None:
                labels[point] = (origin[slot] % width - 1) % m if possible >> slot & 1 else state.drawn[point]
            elif self._rules.abstain:
                labels[point] = None
            else:
                impossible = {*range(state.drawn[point]), self._pool} - {
                    old[point] for old in state.labelings
                }
                labels[point] = min(impossible)
        return tuple(labels)

    def _commonest(self, state: _Set) -> list[int]:
        counts: list[Counter[int]] = [Counter() for _ in state.drawn]
        for labels in state.labelings:
            sizes = [
                self._rules.m - drawn if label == self._pool else 1
                for label, drawn in zip(labels, state.drawn, strict=True)
            ]
            for point, label in enumerate(labels):
                counts[point][label] += prod(sizes) // sizes[point]
        return [count.most_common(1)[0][0] for count in counts]


def opening_loss(
    problem: Instance, memory_bytes: int, threads: int, asked: int, answers: dict[int, int], budget: int
) -> int:
    """The least loss over these answers, each counted so many times; or a lower bound of `budget` or more."""
    search = _Search(problem, memory_bytes)
    losses = dict.fromkeys(answers, 0)
    for cap in (1, UNLIMITED):
        for answer, times in answers.items():
            spare = budget - (sum(losses.values()) - losses[answer])
            losses[answer] = times * search.loss(
                search.opening(asked, answer), min(cap, -(-spare // times)), threads
            )
            if sum(losses.values()) >= budget:
                return sum(losses.values())
    return sum(losses.values())


def opening_tree(problem: Instance, memory_bytes: int, asked: int, answer: int) -> Node:
    search = _Search(problem, memory_bytes)
    return search.tree(search.opening(asked, answer))
