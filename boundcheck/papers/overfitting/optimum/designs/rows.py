"""Exact counts at any size, one *row* at a time: all answers but the last are fixed.

The labelings are counted by a product of one polynomial for each point, with a variable for each query.
A row is one coefficient in the earlier variables, and so a polynomial in the last.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from math import comb
from operator import sub

from flint import fmpz, fmpz_poly

from boundcheck.papers.overfitting.optimum.designs.vocabulary import Answers, Design, Type, outcomes

_ZERO = fmpz_poly()


class Rows:
    """The rows of one design. Nearby rows share much of their work."""

    def __init__(self, design: Design, m: int) -> None:
        self._design, self._m = design, m
        # Every count below leaves out one point, so the product over all but one of each type is shared.
        shared = [(column, count - 1) for column, count in design if count > 1]
        self._shared = tuple(sorted(shared, key=lambda part: -self._idle_labels(part[0]).degree()))
        self._coefficient = lru_cache(maxsize=2**16)(self._expand)
        self._range = lru_cache(maxsize=None)(self._answer_range)

    def label_counts(self, answers: Answers) -> Iterator[list[tuple[fmpz, ...]]]:
        """For each type, for each last answer, how many labelings give each label to one point of the type."""
        for column, _ in self._design:
            others = tuple((other, 1) for other, _ in self._design if other != column) + self._shared
            rows = [
                self._coefficient(others, tuple(map(sub, answers, added))).left_shift(added[-1]).coeffs()
                for added, _ in outcomes(column, self._m)
            ]
            yield list(zip_longest(*rows, fillvalue=fmpz(0)))

    def score(self, answers: Answers) -> int:
        """The correct predictions, summed over the labelings of a row."""
        parts = zip(self._design, self.label_counts(answers), strict=True)
        return int(sum(points * sum(map(max, counts)) for (_, points), counts in parts))

    def _idle_labels(self, column: Type) -> fmpz_poly:
        """The polynomial of the labels that no earlier query asked."""
        idle = [0, 0]
        for added, labels in outcomes(column, self._m):
            idle[added[-1]] += 0 if any(added[:-1]) else labels
        return fmpz_poly(idle)

    def _answer_range(self, factors: Design) -> list[int]:
        """The most that these points can add to each earlier answer."""
        queries = len(self._design[0][0]) - 1
        return [sum(count for column, count in factors if column[query] >= 0) for query in range(queries)]

    def _expand(self, factors: Design, answers: Answers) -> fmpz_poly:
        """Share out the first type's points among its labels; the other types supply what is missing."""
        if not factors:
            return _ZERO if any(answers) else fmpz_poly([1])
        (column, count), others = factors[0], factors[1:]
        room = self._range(others)
        shares = [(answers, count, 1, 0)]  # answers still missing, points left, ways, last answer
        for added, _ in outcomes(column, self._m):
            queries = [query for query, adds in enumerate(added[:-1]) if adds]
            if queries:
                fewest = max(0, *(answers[query] - room[query] for query in queries))
                most = min(answers[query] for query in queries)
                shares = [
                    (
                        tuple([rest - adds * taken for rest, adds in zip(missing, added, strict=False)]),
                        left - taken,
                        ways * comb(left, taken),
                        last + added[-1] * taken,
                    )
                    for missing, left, ways, last in shares
                    for taken in range(fewest, min(most, left) + 1)
                ]
        idle = self._idle_labels(column)
        by_idle_points: dict[int, fmpz_poly] = {}
        for missing, left, ways, last in shares:
            if (left == 0 or idle) and (rest := self._coefficient(others, missing)):
                by_idle_points[left] = (rest * ways).left_shift(last) + by_idle_points.get(left, _ZERO)
        total, power = _ZERO, max(by_idle_points, default=0)
        for left in sorted(by_idle_points, reverse=True):  # Horner's rule
            total, power = total * idle ** (power - left) + by_idle_points[left], left
        return total * idle**power
