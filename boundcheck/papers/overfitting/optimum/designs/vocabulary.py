"""Types and designs.

A point's *type* is the column of labels that the queries so far asked of it, with labels numbered in order
of first use. A *design* is a sequence of queries up to renaming points and labels: how many points have
each type. A *policy* is an attack: for each sequence of answers, the design with one query more.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, combinations_with_replacement, product

from boundcheck.papers.overfitting.optimum.instance import Instance

ABSTAIN = -1

Answers = tuple[int, ...]
Type = tuple[int, ...]
Design = tuple[tuple[Type, int], ...]  # sorted by type
Policy = dict[Answers, Design]
Shortlist = dict[tuple[Design, Answers], list[Design]]  # a policy with several candidates for each choice


def blank_design(problem: Instance) -> Design:
    return (((), problem.n),)


def queries_in(design: Design) -> int:
    return len(design[0][0])


def design_of(parts: Iterable[tuple[Iterable[int], int]]) -> Design:
    """The design with these columns of labels, each on so many points."""
    points: Counter[Type] = Counter()
    for column, count in parts:
        points[type_of(column)] += count
    return tuple(sorted((+points).items()))


def type_of(column: Iterable[int]) -> Type:
    numbers = {ABSTAIN: ABSTAIN}
    return tuple(numbers.setdefault(label, len(numbers) - 1) for label in column)


def first_queries(design: Design, count: int) -> Design:
    return design_of((column[:count], points) for column, points in design)


def without_point(design: Design, column: Type) -> Design:
    fewer = ((other, count - (other == column)) for other, count in design)
    return tuple(part for part in fewer if part[1])


def next_types(column: Type, problem: Instance) -> list[Type]:
    """Abstain, ask a label again, or ask a fresh one: all fresh labels are alike."""
    fresh = max(column, default=ABSTAIN) + 1
    return [(*column, label) for label in range(ABSTAIN if problem.abstain else 0, min(fresh + 1, problem.m))]


def next_designs(design: Design, problem: Instance) -> Iterator[Design]:
    shares = [
        [
            Counter(share).items()
            for share in combinations_with_replacement(next_types(column, problem), count)
        ]
        for column, count in design
    ]
    return (tuple(chain.from_iterable(choice)) for choice in product(*shares))


@cache
def outcomes(column: Type, m: int) -> tuple[tuple[Answers, int], ...]:
    """For each label of one point, what it adds to the answers, and how many labels act like it."""
    used = max(column, default=ABSTAIN) + 1
    asked = [(tuple(int(entry == label) for entry in column), 1) for label in range(used)]
    return (*asked, ((0,) * len(column), m - used)) if used < m else tuple(asked)
