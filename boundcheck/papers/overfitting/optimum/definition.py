"""h(k, n, m) straight from its definition. Every faster method must agree with this one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product

from boundcheck.papers.overfitting.optimum.instance import Instance, Labels, Query


def answer(query: Query, labels: Labels) -> int:
    return sum(asked == label for asked, label in zip(query, labels, strict=True))


def split(labelings: Iterable[Labels], queries: Sequence[Query]) -> dict[Labels, tuple[Labels, ...]]:
    """The labelings, grouped by their answers to the queries."""
    cells = defaultdict(list)
    for labels in labelings:
        cells[tuple(answer(query, labels) for query in queries)].append(labels)
    return {answers: tuple(cell) for answers, cell in cells.items()}


def majority_score(labelings: Sequence[Labels]) -> int:
    """With no query left, predict the commonest label at each point."""
    return sum(max(Counter(column).values()) for column in zip(*labelings, strict=True))


def by_definition(problem: Instance) -> Fraction:
    """The mean accuracy of the best attack, found by trying every query on every labeling."""
    everything = tuple(product(range(problem.m), repeat=problem.n))
    queries = list(product([*range(problem.m), *[None] * problem.abstain], repeat=problem.n))

    @cache
    def score(labelings: tuple[Labels, ...], left: int) -> int:
        if left == 0 or len(labelings) == 1:
            return majority_score(labelings)
        return max(
            sum(score(cell, left - 1) for cell in split(labelings, [query]).values()) for query in queries
        )

    if problem.adaptive:
        return problem.accuracy(score(everything, problem.k))
    return problem.accuracy(
        max(
            sum(map(majority_score, split(everything, batch).values()))
            for batch in combinations_with_replacement(queries, problem.k)
        )
    )
