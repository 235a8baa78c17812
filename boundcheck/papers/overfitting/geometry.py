"""The geometric model: test points drawn from a finite support, and perturbed within a radius.

A classifier gives every place the label of the nearest test point. The lowest index wins ties, also among
coincident points. A *site* is a place, described by its distances to the support's points. A *placement*
says at which of those points each test point lies. The *owners* of a ball are the test points whose
labels appear in it; its centre is robust when they all carry one label.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations, product
from math import comb, perm

from boundcheck.exact.rationals import read_rational
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer

MAX_POINTS = 40
_MAX_WORK = 10_000_000

Site = tuple[int, ...]  # only the order of the distances matters, so each is given by its rank


@dataclass(frozen=True)
class Support:
    """Where test points fall. Build one with `on_line` or `in_metric_space`."""

    mass: tuple[Fraction, ...]
    balls: tuple[frozenset[Site], ...] = field(repr=False)

    @staticmethod
    def on_line(points: Iterable[object], radius: object, mass: Iterable[object] | None = None) -> "Support":
        """Real points, uniform unless `mass` is given. The balls are closed intervals of the whole line."""
        places = _numbers(points, "support")
        if len(set(places)) < len(places):
            raise BoundcheckError("support lists a point twice. List it once, and give it more mass.")
        reach = _radius(radius)
        # A cell or a tie that meets a ball does so at a point, a midpoint or an end of that ball.
        landmarks = {(a + b) / 2 for a, b in combinations_with_replacement(places, 2)}
        balls = [
            [x - reach, x + reach, *(site for site in landmarks if abs(site - x) <= reach)] for x in places
        ]
        return _support([[[abs(site - x) for x in places] for site in ball] for ball in balls], mass)

    @staticmethod
    def in_metric_space(
        distances: Iterable[Iterable[object]], radius: object, mass: Iterable[object] | None = None
    ) -> "Support":
        """A finite space, by its table of distances. Points of mass 0 are reached only by perturbation."""
        if not isinstance(distances, Iterable):
            raise BoundcheckError("distances must be a square table of numbers.")
        table = [_numbers(row, "a row of distances") for row in distances]
        if not table or any(len(row) != len(table) for row in table):
            raise BoundcheckError("distances must be a square table of numbers.")
        for a, b in product(range(len(table)), repeat=2):
            if table[a][b] != table[b][a] or table[a][b] < 0 or (table[a][b] == 0) != (a == b):
                raise BoundcheckError(
                    f"distances must be symmetric, and positive except for a zero diagonal: see ({a}, {b})."
                )
            if any(table[a][b] > there + back for there, back in zip(table[a], table[b], strict=True)):
                raise BoundcheckError(f"distances break the triangle inequality between points {a} and {b}.")
        reach = _radius(radius)
        return _support([[row for row in table if row[x] <= reach] for x in range(len(table))], mass)

    def owners(self, placement: Sequence[int]) -> list[frozenset[int]]:
        """For each point of the support, the owners of its ball."""
        first: dict[int, int] = {}
        for index, point in enumerate(placement):
            first.setdefault(point, index)
        return [frozenset(first[min(first, key=site.__getitem__)] for site in ball) for ball in self.balls]


def phi_min(support: Support, n: int, m: int) -> Fraction:
    """The Φ that the proofs use: the least P[κ(g)(x) ≠ ⊥] over nearest-neighbour rules g on n points."""
    n, m = require_integer("n", n, at_least=1), require_integer("m", m, at_least=2)
    points = len(support.mass)
    sizes = range(1, min(n, points) + 1)  # a repeated point owns nothing, so distinct ones are enough
    _require_work(phi_min_work(support, n, m))
    least = Fraction(1)
    for size in sizes:
        for owners in {tuple(support.owners(placement)) for placement in permutations(range(points), size)}:
            for labels in _labelings(size, m):
                robust = [len({labels[owner] for owner in ball}) == 1 for ball in owners]
                least = min(least, _mass(support, robust))
    return least


def phi_integral(support: Support, n: int) -> Fraction:
    """The Φ that is printed: the least mass within the radius of a place with two nearest test points."""
    n = require_integer("n", n, at_least=1)
    points = len(support.mass)
    sizes = range(1, min(n, points) + 1)
    _require_work(phi_integral_work(support, n))

    def is_tied(site: Site, placement: tuple[int, ...]) -> bool:
        distances = [site[point] for point in placement]
        return distances.count(min(distances)) > 1

    return min(
        _mass(support, [any(is_tied(site, placement) for site in ball) for ball in support.balls])
        for size in sizes
        for used in combinations(range(points), size)
        # Every doubled point adds ties, so the spare test points do least harm all in one place.
        for placement in ([used] if size == n else [(*used, doubled) for doubled in used])
    )


def phi_min_work(support: Support, n: int, m: int) -> int:
    """Roughly the microseconds that `phi_min` takes."""
    points = len(support.mass)
    return sum(
        perm(points, size) * (_sites(support) + 2 * points * (1 if m >= size else int(m ** (size - 1))))
        for size in range(1, min(n, points) + 1)
    )


def phi_integral_work(support: Support, n: int) -> int:
    points = len(support.mass)
    return sum(comb(points, size) * size for size in range(min(n, points) + 1)) * _sites(support)


def _labelings(size: int, m: int) -> Iterator[tuple[int, ...]]:
    """Labelings among which is one that spoils most: all different, when there are labels enough."""
    return iter([tuple(range(size))]) if m >= size else product([0], *[range(m)] * (size - 1))


def _sites(support: Support) -> int:
    return sum(map(len, support.balls))


def _mass(support: Support, chosen: list[bool]) -> Fraction:
    return sum((mass for mass, counts in zip(support.mass, chosen, strict=True) if counts), Fraction(0))


def _require_work(work: int) -> None:
    if work > _MAX_WORK:
        raise LimitError("Φ is a minimum over too many test sets here. Use fewer points or a smaller n.")


def _numbers(values: Iterable[object], name: str) -> list[Fraction]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not 1 <= len(listed) <= MAX_POINTS:
        raise BoundcheckError(f"{name} must be a list of 1 to {MAX_POINTS} numbers.")
    return [read_rational(value, f"Each entry of {name}") for value in listed]


def _radius(radius: object) -> Fraction:
    reach = read_rational(radius, "radius")
    if reach < 0:
        raise BoundcheckError("radius must not be negative.")
    return reach


def _support(balls: list[list[list[Fraction]]], mass: Iterable[object] | None) -> Support:
    weights = [Fraction(1, len(balls))] * len(balls) if mass is None else _numbers(mass, "mass")
    if len(weights) != len(balls) or min(weights) < 0 or sum(weights) != 1:
        raise BoundcheckError(f"mass must list {len(balls)} numbers, none negative, that add up to 1.")
    kept = [point for point, weight in enumerate(weights) if weight]

    def ranks(distances: list[Fraction]) -> Site:
        rank = {distance: place for place, distance in enumerate(sorted({distances[x] for x in kept}))}
        return tuple(rank[distances[x]] for x in kept)

    return Support(tuple(weights[x] for x in kept), tuple(frozenset(map(ranks, balls[x])) for x in kept))
