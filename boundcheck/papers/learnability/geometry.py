"""Perturbations from coordinates: U(x) holds the given points within a radius of x, compared exactly."""

import math
from fractions import Fraction
from typing import Any

from boundcheck.exact.rationals import read_rational
from boundcheck.papers.learnability.classes import Neighbours, as_list
from boundcheck.runtime.errors import BoundcheckError, LimitError

Points = tuple[tuple[Fraction, ...], ...]

_MAX_NEIGHBOURS = 20_000_000
_MAX_COORDINATES = 1_000_000
_MAX_POWER = 32
_MAX_SCALE_BITS = 20_000


def read_points(points: Any) -> Points:
    """Rational coordinates, a row for each point; on the line a plain list will do. 0.1 is 1/10."""
    rows = as_list(points, "The coordinates")
    if not rows:
        raise BoundcheckError("There are no coordinates.")
    if len(rows) * (len(rows[0]) if hasattr(rows[0], "__len__") else 1) > _MAX_COORDINATES:
        raise LimitError(f"There may be at most {_MAX_COORDINATES:,} coordinates in all.")
    exact = []
    for x, row in enumerate(rows):
        listed = isinstance(row, list | tuple) or getattr(row, "ndim", 0) > 0
        exact.append(
            tuple(read_rational(v, f"A coordinate of point {x}") for v in (row if listed else [row]))
        )
        if not exact[x]:
            raise BoundcheckError(f"Point {x} has no coordinates.")
        if len(exact[x]) != len(exact[0]):
            raise BoundcheckError(
                f"Point {x} has {len(exact[x])} coordinates, but point 0 has {len(exact[0])}."
            )
    return tuple(exact)


def read_radius(radius: object) -> Fraction:
    exact = read_rational(radius, "radius")
    if exact < 0:
        raise BoundcheckError("radius cannot be negative.")
    return exact


def read_norm(norm: object) -> int | None:
    """The p of an ℓp norm, or None for ℓ∞."""
    text = str(norm).strip().lower().lstrip("lℓ_").removesuffix(".0")
    if text in ("inf", "infinity", "∞", "max"):
        return None
    if text not in map(str, range(1, _MAX_POWER + 1)):
        raise BoundcheckError(
            f"norm must be 1, 2, inf, or a whole number up to {_MAX_POWER}, not '{norm!s:.40}'."
        )
    return int(text)


def balls(coordinates: Any, *, radius: object, norm: object = 2) -> Neighbours:
    """For each point, the points at distance at most `radius`, itself included. Exact."""
    import numpy as np

    points, exact_radius, power = read_points(coordinates), read_radius(radius), read_norm(norm)
    scale = exact_radius.denominator
    for denominator in {value.denominator for point in points for value in point}:
        if (scale := math.lcm(scale, denominator)).bit_length() > _MAX_SCALE_BITS:
            raise LimitError("The coordinates have too many digits, or too many different denominators.")
    whole = [[value.numerator * (scale // value.denominator) for value in point] for point in points]
    reach = int(exact_radius * scale)

    def within(x: int, z: int) -> bool:
        gaps = [abs(a - b) for a, b in zip(whole[x], whole[z], strict=True)]
        return max(gaps) <= reach if power is None else sum(gap**power for gap in gaps) <= reach**power

    def size(gaps: Any) -> Any:
        return gaps.max(axis=1) if power is None else (gaps**power).sum(axis=1)

    # On a grid coarse enough for machine integers each gap is off by less than one step. That decides
    # nearly every pair; only those at the edge of the ball need the long integers.
    bits = max((62 - len(whole[0]).bit_length()) // (power or 1) - 2, 0)
    shift = max(max(reach, *(abs(value) for point in whole for value in point)).bit_length() - bits, 0)
    if bits == 0:
        return tuple(tuple(z for z in range(len(whole)) if within(x, z)) for x in range(len(whole)))
    grid, error = np.array([[value >> shift for value in point] for point in whole], np.int64), int(shift > 0)
    inner, outer = ((reach >> shift) ** (power or 1), ((reach >> shift) + error) ** (power or 1))
    indices = list(range(len(whole)))  # one integer object for each point, however many lists hold it
    neighbours, total = [], 0
    for x in indices:
        near = np.flatnonzero(np.abs(grid[:, 0] - grid[x, 0]) <= (reach >> shift) + 2 * error)
        gaps = np.abs(grid[near] - grid[x])
        possible = size(np.maximum(gaps - error, 0)) <= outer
        certain = size(gaps[possible] + error) <= inner
        pairs = zip(near[possible].tolist(), certain.tolist(), strict=True)
        neighbours.append(tuple(indices[z] for z, sure in pairs if sure or within(x, z)))
        if (total := total + len(neighbours[x])) > _MAX_NEIGHBOURS:
            raise LimitError(
                f"The balls hold more than {_MAX_NEIGHBOURS:,} points in all. Use a smaller radius."
            )
    return tuple(neighbours)
