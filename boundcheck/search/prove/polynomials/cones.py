"""Cut the region into cones on which the target is plainly not negative: the method of successive differences.

The *coordinates* of a cone are linear forms in the unknowns and the number 1. Where a <= b <= c they are a, b - a and
c - b; for the sides of a triangle they are Ravi's, and on an interval they give Bernstein's coefficients. Cuts go
through the points of equality, so that those become corners.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, product

import numpy as np
from flint import fmpq, fmpq_mpoly

from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.kernel.goals import Step
from boundcheck.language.tree import Expr, number, op
from boundcheck.runtime.budget import Budget
from boundcheck.search.floating import as_float
from boundcheck.search.prove.polynomials.products import by_means, by_products
from boundcheck.search.prove.polynomials.semidefinite import Matrix
from boundcheck.search.prove.polynomials.squares import by_squares
from boundcheck.search.prove.polynomials.systems import (
    DENIAL,
    Hypothesis,
    Summand,
    System,
    is_homogeneous,
    ring_of,
)

_MOST_MONOMIALS = 3000
_MOST_UNKNOWNS = 8


@dataclass(frozen=True)
class _Coordinate:
    form: fmpq_mpoly
    """In the unknowns of the whole system."""
    signs: frozenset[int] | None


@dataclass(frozen=True)
class _Cone:
    whole: System
    coordinates: tuple[_Coordinate, ...]
    target: fmpq_mpoly
    sides: tuple[Hypothesis, ...]
    """The other hypotheses. Like the target, they are homogeneous in the coordinates."""

    def narrowed(self, place: int, side: Hypothesis) -> "_Cone":
        """With a linear hypothesis as a coordinate, in place of one whose sign it implies."""
        ring, forms = self.target.context(), [each.form for each in self.coordinates]
        images, slope = list(ring.gens()), side.base.derivative(place).leading_coefficient()
        images[place] += (images[place] - side.base) / slope
        new = _Coordinate(side.base.compose(*forms), POSITIVE if side.strict else NOT_NEGATIVE)
        old = self.coordinates[place].signs == POSITIVE and not self.whole.hypotheses[DENIAL].strict
        sides = [*self.sides, *[Hypothesis(ring.gen(place), True)] * old]
        return _Cone(
            self.whole,
            (*self.coordinates[:place], new, *self.coordinates[place + 1 :]),
            self.target.compose(*images),
            tuple(replace(each, base=each.base.compose(*images)) for each in sides if each != side),
        )

    def fitted(self) -> "_Cone":
        """With as many of its linear hypotheses as coordinates as can be without a cut."""
        for side in self.linear_sides():
            slopes = _slopes(side.base)
            free = [place for place in slopes if self.coordinates[place].signs is None]
            rising = [place for place, slope in slopes.items() if slope > 0]
            if free or len(rising) == 1:
                return self.narrowed((free or rising)[0], side).fitted()
        return self

    def linear_sides(self) -> list[Hypothesis]:
        """Those that the signs of the coordinates do not imply, shortest first."""
        sides = (each for each in self.sides if each.power == each.base.total_degree() == 1)
        return sorted(
            (each for each in sides if not self.is_plain(each.base)), key=lambda each: len(each.base)
        )

    def is_plain(self, polynomial: fmpq_mpoly) -> bool:
        free = [place for place, each in enumerate(self.coordinates) if each.signs is None]
        return min(polynomial.coeffs(), default=0) >= 0 and not (
            free and any(powers[place] % 2 for powers in polynomial.monoms() for place in free)
        )

    def system(self, *, sides: bool) -> System:
        denial = Hypothesis(-self.target, self.whole.hypotheses[DENIAL].strict)
        system = System(
            [self.whole.tree(each.form) for each in self.coordinates], denial, self.whole.clearing
        )
        for place, each in enumerate(self.coordinates):
            if each.signs:
                system.add_sign(place, 1, strict=each.signs == POSITIVE)
        system.hypotheses += [
            each for each in self.sides if sides and not (denial.strict and self.is_plain(each.value))
        ]
        return system

    @cached_property
    def survey(self) -> tuple[Matrix, Matrix, Matrix]:
        """Small integer points, the target there relative to the size of its terms, and which meet the sides."""
        points = _grid(tuple(each.signs is None for each in self.coordinates))
        inside = np.ones(len(points), dtype=bool)
        for side in self.sides:
            inside &= _relative(side.value, points) >= 0
        return points, _relative(self.target, points), inside

    @property
    def needs_sides(self) -> bool:
        return bool(self.survey[1].min() < -1e-11)

    @property
    def is_false(self) -> bool:
        _, values, inside = self.survey
        return bool((values[inside] < -1e-11).any())

    def cuts(self) -> Iterator[tuple[fmpq_mpoly, bool]]:
        """Linear forms at whose zeros to cut, best first, and whether that serves to put an equality in a corner."""
        gens = self.target.context().gens()
        for place, each in enumerate(self.coordinates):
            if each.signs is None and self.target.degrees()[place] > 0:
                yield gens[place], False
        for side in self.linear_sides() if self.needs_sides else ():
            slopes = _slopes(side.base)
            high, low = max(slopes, key=slopes.__getitem__), min(slopes, key=slopes.__getitem__)
            if slopes[high] > 0:
                yield gens[high] * slopes[high] + gens[low] * slopes[low], True
        points, values, inside = self.survey
        inner = inside & (np.count_nonzero(points, axis=1) > 1) & np.isfinite(values)
        ranks = np.where(
            values < 1e-13, -1e9 + points.sum(axis=1) - 9 * np.count_nonzero(points, axis=1), values
        )
        for at in islice((at for at in np.argsort(ranks, kind="stable") if inner[at]), 1):
            one, other = np.argsort(-points[at], kind="stable")[:2].tolist()
            top, bottom = int(points[at, one]), int(points[at, other])
            yield gens[one] * bottom - gens[other] * top, bool(values[at] < 1e-13)

    def halves(self, cut: fmpq_mpoly) -> Iterator[tuple[Expr, "_Cone"]]:
        form = cut.compose(*(each.form for each in self.coordinates))
        strict = not self.whole.hypotheses[DENIAL].strict
        for way, relation in ((1, ">="), (-1, "<" if strict else "<=")):
            side = Hypothesis(cut * way, relation == "<")
            yield (
                op(relation, self.whole.tree(form), number(0)),
                replace(self, sides=(side, *self.sides)).fitted(),
            )


def _slopes(linear: fmpq_mpoly) -> dict[int, fmpq]:
    return {powers.index(1): slope for powers, slope in linear.terms()}


@cache
def _grid(free: tuple[bool, ...]) -> Matrix:
    steps = (0, 1, 2, 3, 4, 5, 6, 8, 12, 32)[
        : max(2, min(10, int((700 / 2 ** sum(free)) ** (1 / len(free)))))
    ]
    axes = [(*steps, *(-step for step in steps[1:] if own)) for own in free]
    return np.array([point for point in product(*axes) if math.gcd(*point) == 1], dtype=float)


def _relative(polynomial: fmpq_mpoly, points: Matrix) -> Matrix:
    """Its values over the sums of the sizes of its terms, and infinity where all of those are 0."""
    if not polynomial:
        return np.zeros(len(points))
    powers = np.array([list(map(int, each)) for each in polynomial.monoms()], dtype=float)
    coefficients = np.array(list(map(as_float, polynomial.coeffs())))
    with np.errstate(all="ignore"):
        sizes = np.exp(np.maximum(np.where(points == 0, -1e6, np.log(abs(points))) @ powers.T, -700))
        if (points < 0).any():
            sizes *= 1 - 2 * ((points < 0) @ powers.T % 2)
        scale = abs(sizes) @ abs(coefficients)
        return np.where(scale > 1e-200, sizes @ coefficients / scale, np.inf)


def _first_cone(system: System) -> _Cone | None:
    """Without the number 1 among its coordinates, if the target is homogeneous and holds by what else is."""
    used = {place for place, degree in enumerate(system.target.degrees()) if degree > 0}
    others = [system.hypotheses[place] for place in system.others]
    for constant in (False, True)[not is_homogeneous(system.target) :]:
        sides = [each for each in others if constant or is_homogeneous(each.base)]
        places = sorted(used.union(*({at for at, n in enumerate(s.base.degrees()) if n > 0} for s in sides)))
        size = len(places) + constant
        if (
            not 2 <= size <= _MOST_UNKNOWNS
            or math.comb(int(system.target.total_degree()) + size - 1, size - 1) > _MOST_MONOMIALS
        ):
            return None
        signs = [
            system.hypotheses[system.signed[place]] if place in system.signed else None for place in places
        ]
        coordinates = [
            _Coordinate(sign.base, POSITIVE if sign.strict else NOT_NEGATIVE)
            if sign
            else _Coordinate(system.ring.gen(place), None)
            for place, sign in zip(places, signs, strict=True)
        ]
        ways = {
            place: int(each.form.leading_coefficient())
            for place, each in zip(places, coordinates, strict=True)
        }
        cone = _Cone(
            system,
            (*coordinates, *[_Coordinate(system.one, POSITIVE)] * constant),
            _homogenised(system.target, ways, size),
            tuple(replace(each, base=_homogenised(each.base, ways, size)) for each in sides),
        ).fitted()
        if not cone.is_false:
            return cone
    return None


def _homogenised(polynomial: fmpq_mpoly, ways: dict[int, int], size: int) -> fmpq_mpoly:
    degree = polynomial.total_degree()
    return ring_of(size).from_dict(
        {
            (*(powers[place] for place in ways), degree - sum(powers))[:size]: coefficient
            * math.prod(way ** int(powers[place]) for place, way in ways.items())
            for powers, coefficient in polynomial.terms()
        }
    )


def by_cones(system: System, effort: int, budget: Budget) -> Step | None:
    """Effort 0 looks at coefficients and the inequality of the means. More brings in squares, and more cuts."""
    cone = _first_cone(system)
    return _Cutting(effort, budget).proof(cone, 0) if cone else None


class _Cutting:
    def __init__(self, effort: int, budget: Budget) -> None:
        self._effort, self._budget = effort, budget
        self._cuts_left = (14, 40, 80)[effort]

    def proof(self, cone: _Cone, depth: int) -> Step | None:
        """`depth` counts the cuts that were only guesses."""
        self._budget.spend(500 + 10 * len(cone.target))
        if found := self._by_coefficients(cone):
            return found
        self._budget.spend(1000 + 30 * len(cone.target))
        if cone.is_false:
            return None
        cut, needed = next(cone.cuts(), (None, False))
        if not needed and (found := self._by_certificate(cone, depth)):
            return found
        depth += not needed
        self._cuts_left -= 1
        if cut is None or self._cuts_left < 0 or depth > (2, 3, 7)[self._effort]:
            return None
        conditions, proofs = [], []
        for condition, half in cone.halves(cut):
            if (proof := self.proof(half, depth)) is None:
                return None
            conditions.append(condition)
            proofs.append(proof)
        return Step("cases", tuple(conditions), tuple(proofs))

    def _by_coefficients(self, cone: _Cone) -> Step | None:
        if not cone.is_plain(cone.target):
            return None
        system = cone.system(sides=False)
        terms = ((system.as_summand(powers), weight) for powers, weight in cone.target.terms())
        summands = [
            Summand((DENIAL,), system.one),
            *(replace(each, weight=weight) for each, weight in terms if each),
        ]
        strict = any(each.root.is_constant() and system.is_strict(each.places) for each in summands)
        return system.step(summands) if strict else None

    def _by_certificate(self, cone: _Cone, depth: int) -> Step | None:
        sides = cone.needs_sides or not cone.whole.hypotheses[DENIAL].strict
        system, budget = cone.system(sides=sides), self._budget
        found = by_products(system, 1, budget) if system.others and len(cone.target) <= 60 else None
        found = found or by_means(system, budget)
        if not found and self._effort and depth in ((), (0,), (0, 3))[self._effort]:
            found = by_squares(cone.system(sides=cone.needs_sides), 0, budget)
        return system.step(found) if found else None
