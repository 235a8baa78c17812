"""The method by types, in plain Python with big integers: for tiny cases, and as the kernels' twin.

A point's *type* is the column of labels that the queries so far asked of it, with labels numbered in
order of first use. Points of one type are interchangeable, so a sequence of queries is a *design*: a
sorted tuple of types. A *table* maps each vector of answers to a count.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, combinations_with_replacement, product
from operator import add

from boundcheck.overfitting.optimum.problem import Labels, Problem

ABSTAIN = -1

Type = tuple[int, ...]
Design = tuple[Type, ...]
Table = dict[Labels, int]


def next_types(column: Type, problem: Problem) -> list[Type]:
    """Ask a label again, ask a fresh one (all fresh labels are alike), or abstain."""
    fresh = max(column, default=ABSTAIN) + 1
    return [(*column, label) for label in range(-problem.abstain, min(fresh + 1, problem.m))]


def next_designs(design: Design, problem: Problem) -> Iterator[Design]:
    shares = [
        combinations_with_replacement(next_types(column, problem), count)
        for column, count in Counter(design).items()
    ]
    return (tuple(chain.from_iterable(share)) for share in product(*shares))


@cache
def outcomes(column: Type, m: int) -> tuple[tuple[Labels, int], ...]:
    """For each label of one point, what it adds to the answers, and how many labels act like it."""
    used = max(column, default=ABSTAIN) + 1
    asked = [(tuple(int(entry == label) for entry in column), 1) for label in range(used)]
    return (*asked, ((0,) * len(column), m - used)) if used < m else tuple(asked)


@lru_cache(maxsize=4096)
def labelings_by_answers(design: Design, queries: int, m: int) -> Table:
    if not design:
        return {(0,) * queries: 1}
    table: Table = {}
    for answers, count in labelings_by_answers(design[:-1], queries, m).items():
        for added, labels in outcomes(design[-1], m):
            cell = tuple(map(add, answers, added))
            table[cell] = table.get(cell, 0) + count * labels
    return table


def commonest_labels(design: Design, column: Type, m: int) -> dict[Labels, tuple[int, int]]:
    """For each vector of answers, the commonest label at a point of this type, as (count, label)."""
    place = design.index(column)
    others = labelings_by_answers(design[:place] + design[place + 1 :], len(column), m)
    best: dict[Labels, tuple[int, int]] = {}
    for label, (added, _) in enumerate(outcomes(column, m)):
        for answers, count in others.items():
            cell = tuple(map(add, answers, added))
            if cell not in best or count > best[cell][0]:
                best[cell] = count, label
    return best


def final_scores(design: Design, m: int) -> Table:
    """For each vector of answers, the correct predictions summed over the labelings that give it."""
    scores: Counter[Labels] = Counter()
    for column, points in Counter(design).items():
        for answers, (count, _) in commonest_labels(design, column, m).items():
            scores[answers] += points * count
    return scores


def best_score(problem: Problem) -> int:
    """The score of the best attack."""

    def scores(design: Design) -> Table:
        if len(design[0]) == problem.k:
            return final_scores(design, problem.m)
        best: Table = {}
        for extended in next_designs(design, problem):
            totals: Counter[Labels] = Counter()
            for answers, score in scores(extended).items():
                totals[answers[:-1] if problem.adaptive else ()] += score
            for answers, total in totals.items():
                best[answers] = max(total, best.get(answers, 0))
        return best

    return scores(((),) * problem.n)[()]
