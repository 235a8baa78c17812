"""A decision tree's exact accuracy on separated points, by counting labelings instead of listing them.

A point's *column* is the labels that the queries so far gave it. Its polynomial has a term for each true
label, with x_i in it when query i is then right. In the product over all points, the coefficient of x^a
counts the labelings whose answers are a.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import mul

from flint import fmpz_mpoly, fmpz_mpoly_ctx

from boundcheck.papers.overfitting.enumeration import Tally, is_hopeless
from boundcheck.papers.overfitting.optimum.instance import Query
from boundcheck.papers.overfitting.optimum.strategy import Node, Strategy
from boundcheck.runtime.errors import BoundcheckError, LimitError

_MAX_ANSWER_LISTS = 2 * 10**7
_TERMS_PER_STEP = 20


class _Counts:
    """The labelings, sorted by their answers to a list of queries."""

    def __init__(self, queries: tuple[Query, ...], m: int) -> None:
        if (len(queries[0]) + 1) ** len(queries) > _MAX_ANSWER_LISTS:
            raise LimitError("The strategy is too large to replay.")
        self._columns = list(zip(*queries, strict=True))
        sizes = Counter(self._columns)
        own = {column: _polynomial(column, m) for column in sizes}
        fewer = reduce(mul, (own[column] ** (size - 1) for column, size in sizes.items()))
        self._others = {
            column: reduce(mul, (own[other] for other in own if other != column), fewer) for column in sizes
        }
        self._all = self._others[self._columns[0]] * own[self._columns[0]]
        self.terms = len(self._all) * len(own) * (1 + len(self._columns) // 64)

    def labelings(self, answers: tuple[int, ...]) -> int:
        return int(self._all[answers])

    def right(self, answers: tuple[int, ...], output: Query) -> int:
        """The output's right points, summed over the labelings that give these answers."""
        total = 0
        for (column, label), points in Counter(zip(self._columns, output, strict=True)).items():
            rest = tuple(answer - (asked == label) for answer, asked in zip(answers, column, strict=True))
            if min(rest) >= 0:
                total += points * int(self._others[column][rest])
        return total


def _polynomial(column: Query, m: int) -> fmpz_mpoly:
    used = set(column) - {None}
    terms = {tuple(int(asked == label) for asked in column): 1 for label in used}
    return fmpz_mpoly_ctx.get(("x", len(column)), "lex").from_dict(terms) + (m - len(used))


def count_through(strategy: Strategy, *, limited: bool) -> Iterator[Tally]:
    """The tally after each leaf that can be reached. If `limited`, hopeless work is refused."""
    n, m = strategy.n, strategy.m
    labelings = m**n
    covered = right = steps = 0

    def visit(node: Node, earlier: tuple[Query, ...], answers: tuple[int, ...]) -> Iterator[Tally]:
        nonlocal covered, right, steps
        queries = (*earlier, node.labels)
        counts, then = _Counts(queries, m), dict(node.then)
        steps += counts.terms // _TERMS_PER_STEP
        sizes = {answer: counts.labelings((*answers, answer)) for answer in range(n + 1)}
        for answer in sorted(filter(sizes.get, sizes), key=sizes.__getitem__, reverse=True):
            heard = (*answers, answer)
            if answer not in then:
                raise BoundcheckError(
                    f"The strategy does not say what to do after the answers {list(heard)}."
                )
            if then[answer].then:
                yield from visit(then[answer], queries, heard)
            else:
                covered += sizes[answer]
                right += counts.right(heard, then[answer].labels)
                yield Tally(Fraction(covered, labelings), Fraction(right, n * labelings), None)
        if limited and is_hopeless(steps, Fraction(covered, labelings)):
            raise LimitError(
                "The strategy is too large to replay in about a minute. Allow more with --timeout."
            )

    if strategy.tree.then:
        yield from visit(strategy.tree, (), ())
    else:
        yield Tally(Fraction(1), Fraction(1, m), None)
