"""The determinant bound on h, which has ln(mk) where the other upper bounds have ln n.

docs/determinant.md has the proof, and its names are used here. The proof leaves some constants free, and needs
them to satisfy one inequality, (*), in three real variables. Floats choose the constants and cut the variables'
range into boxes. Arb finds an alpha for which (*) holds on every box, and evaluates the bound.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from heapq import heappop, heappush
from itertools import product
from typing import Any, NamedTuple

from flint import arb, fmpq

from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.rationals import decimal_text
from boundcheck.papers.overfitting.bisection import first_true

# ln κ(x) is at most the first, and at most the second over x. tests/overfitting/test_determinant.py proves both.
LOG_KAPPA, X_LOG_KAPPA = Fraction("0.1615"), Fraction("0.182")

_BITS = 96
_TOLERANCE = 5e-4  # how much of R/n the boxes may add to alpha
_MAX_BOXES = 2000
_TAUS = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 7 / 8)

Real = Any  # a float, an array of floats or a ball
Range = tuple[float, float]


class Constants(NamedTuple):
    """λ(c) is min(cap, start + slope·c), with 0 < start <= cap <= 1, and b is `level`. All are positive.

    Each float stands for the rational that it equals.
    """

    start: float
    slope: float
    cap: float
    level: float
    beta: float
    gamma: float


class Box(NamedTuple):
    """A point's leverage, the chance of its likeliest label, and how uneven the other labels are."""

    c: Range
    x: Range
    d: Range


class Choice(NamedTuple):
    """What is held fixed on a box: the law P, and which side of each minimum bounds K and λ."""

    p: float
    tau: float
    quadratic: bool
    capped: bool


class Arithmetic(NamedTuple):
    number: Callable[[Any], Real]
    log: Callable[[Real], Real]
    least: Callable[[Real, Real], Real]
    pi: Callable[[], Real] = lambda: math.pi


def _ball(value: float | Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else value)


FLOATS = Arithmetic(float, math.log, min)
BALLS = Arithmetic(_ball, arb.log, arb.min, arb.pi)


@lru_cache(maxsize=256)
def determinant_bound(k: int, n: int, m: int) -> Enclosure:
    """An upper bound on h, also with abstention, for k >= 1. Its excess over 1/m is rounded up to four digits."""
    constants = tuned(k, n, m)
    with precision(_BITS):
        alpha = certified_alpha(constants, m, _TOLERANCE * right_side(k, m, constants, FLOATS) / n)
        excess = Enclosure.of((right_side(k, m, constants, BALLS) / n + alpha) / constants.beta)
    return Enclosure.of(
        min(Fraction(1, m) + Fraction(decimal_text(excess.high, up=True, digits=4)), Fraction(1))
    )


def zeta(m: int) -> Fraction:
    return (1 + Fraction((m - 1) * (m + 2), m) ** 2 / (4 * m) + Fraction(m + 2, m) ** 2 / 8) / m


def right_side(k: int, m: int, constants: Constants, by: Arithmetic) -> Real:
    """R, the nats that k queries are charged."""
    number, log, least, pi = by
    share = number(zeta(m))

    def charge(factor: Real) -> Real:
        kept, dropped = (
            log(factor * m * k / 2 / constants.level) / 2 + constants.gamma,
            log(2 * pi() / constants.start) / 2,
        )
        return k * (number(Fraction(1, 10**8)) - least(-kept, -dropped))

    return least(charge(number(1)), charge(share) + (1 + log(k / share)) / 2)


def credit(c: Real, constants: Constants, by: Arithmetic) -> tuple[Real, Real]:
    """-J(c)/2, and its derivative."""
    start, slope = by.number(constants.start), by.number(constants.slope)
    weight = by.least(by.number(constants.cap), start + slope * c)
    beyond = c - (weight - start) / slope
    integral = by.log(weight / start) / slope + beyond / weight
    return (c - constants.level * integral) / 2, (1 - constants.level / weight) / 2


def _rest(p: Real, tau: Real, d: Real, m: int, by: Arithmetic) -> tuple[Real, Real, Real]:
    """For an unevenness up to d: m times P's mean on the other labels, s, and the gain per d²."""
    one = by.number(1)
    mean = m * (1 - p) / (m - 1)
    s = by.least(m * p, mean * (1 - tau * by.least(one, (2 * m - 3) * d / 2)))
    return mean, s, tau * (2 - tau) / by.least(one, 2 * (one / (m - 1) + tau * d / 2))


def margins(box: Box, choice: Choice, m: int, constants: Constants, by: Arithmetic) -> list[Real]:
    """At the corners of a box, a lower bound on the margin of (*) at alpha = 0.

    That bound is concave along each of c, x and d², so the margin on the whole box is at least the least of these.
    """
    number, log, _, _ = by
    one, p = number(1), number(choice.p)
    mean, s, gain = _rest(p, number(choice.tau), number(box.d[1]), m, by)
    log_top, log_mean, log_s = log(m * p), log(mean), log(s)
    middle = number(sum(box.c) / 2)
    height, rise = credit(middle, constants, by)  # it is convex, so its tangent lies below it

    values = []
    for c in map(number, box.c):
        bessel = number(X_LOG_KAPPA) * (m + 2) * c * c / s if choice.quadratic else number(LOG_KAPPA) * c
        weight = number(constants.cap) if choice.capped else constants.start + constants.slope * c
        base = c * (log_s / 2 + constants.gamma) - bessel + height + rise * (c - middle)
        for x in map(number, box.x):
            lead, other = x - one / m, 1 - x
            even = (
                base + x * log_top + other * log_mean - lead * (weight * m * lead / (m - 1) + constants.beta)
            )
            uneven = other * (gain - weight * other)
            values += [even + uneven * d * d for d in box.d]
    return values


def widest(x: float, m: int) -> float:
    """No law whose likeliest label has a chance up to x is more uneven than this."""
    top = 1 if 2 * x >= 1 else arb(x) / (1 - arb(x))
    square = (top - arb(1) / (m - 1)).upper()
    return math.nextafter(float(square.sqrt().upper()), 2) if square > 0 else 0.0


def certified_alpha(constants: Constants, m: int, tolerance: float) -> arb:
    """An alpha for which (*) holds. The box that looks worst is halved until it is within the tolerance of a point."""
    whole = Box((0.0, math.nextafter(m - 1, m)), (math.nextafter(1 / m, 0), 1.0), (0.0, 1.0))
    boxes, seen = [_estimate(_cut_down(whole, m), m, constants)], math.inf
    while boxes[0].margin < seen - tolerance and len(boxes) < _MAX_BOXES:
        margin, box, corner, _ = heappop(boxes)
        point = Box(*((end, end) for end in corner))
        real, there = (_estimate(at, m, constants).margin for at in (_cut_down(point, m), point))
        seen = min(seen, real)
        # Halve the side that costs most by itself. The width of x also lets in laws that do not exist.
        costs = {
            side: (real if side == "x" else there)
            - _estimate(point._replace(**{side: (low, high)}), m, constants).margin
            + (real - margin) / 4 * (high - low) / (high or 1)
            for side, (low, high) in box._asdict().items()
        }
        side = max(costs, key=costs.__getitem__)
        low, high = getattr(box, side)
        for half in ((low, (low + high) / 2), ((low + high) / 2, high)):
            part = box._replace(**{side: half})
            if part.d[0] <= widest(part.x[1], m):
                heappush(boxes, _estimate(_cut_down(part, m), m, constants))
    least = arb.pos_inf()
    for _, box, _, choice in boxes:
        for margin in margins(box, choice, m, constants, BALLS):
            least = least.min(margin.lower())
    return -least


def _cut_down(box: Box, m: int) -> Box:
    d = min(box.d[1], widest(box.x[1], m))
    return box._replace(d=(min(box.d[0], d), d))


class _Estimate(NamedTuple):
    margin: float
    box: Box
    corner: tuple[float, ...]
    choice: Choice


def _estimate(box: Box, m: int, constants: Constants) -> _Estimate:
    """In floats, the least margin on a box."""
    c, d = sum(box.c) / 2, box.d[1]
    (_, p, quadratic), tau = max((_law(c, sum(box.x) / 2, d, tau, m, FLOATS), tau) for tau in _TAUS)
    choice = Choice(p, tau, quadratic, constants.start + constants.slope * c >= constants.cap)
    margin, corner = min(zip(margins(box, choice, m, constants, FLOATS), product(*box), strict=True))
    return _Estimate(margin, box, corner, choice)


def _law(c: Real, x: Real, d: Real, tau: float, m: int, by: Arithmetic) -> tuple[Real, Real, Any]:
    """The terms of (*) that depend on P, at a p near the best; that p; and whether K is quadratic there."""
    p = -by.least(-1 / m, -x / (1 + 2**-40 + c / 2))
    mean, s, gain = _rest(p, tau, d, m, by)
    linear, quadratic = 0.1615, 0.182 * (m + 2) * c / s
    value = x * by.log(m * p) + (1 - x) * (by.log(mean) + gain * d * d)
    return value + c * (by.log(s) / 2 - by.least(linear, quadratic)), p, quadratic < linear


def tuned(k: int, n: int, m: int) -> Constants:
    """Constants that would make the bound smallest, if (*) had to hold only on a grid."""
    import numpy as np
    from scipy.optimize import minimize

    # The grid is finest near the answer, which is roughly where a point's divergence is its share of R.
    nats = right_side(k, m, Constants(1, 1, 1, 1, 1, 0.16), FLOATS) / n
    room, steps = 1 - 1 / m, 2**50
    step = first_true(lambda i: i >= steps or _law(0, 1 / m + room * i / steps, 0, 0, m, FLOATS)[0] >= nats)
    lead, share = room * min(step / steps, 0.9), min(k / n, 1)
    leads = np.minimum([0, *lead * np.geomspace(0.7, 1.7, 48), *np.geomspace(lead / 4, room, 30)], room)
    leverages = [0, *np.geomspace(share / 16, min(8 * share, m - 1), 32), *np.geomspace(share, m - 1, 30)]
    c, x, d = np.meshgrid(leverages, 1 / m + leads, np.geomspace(1 / 256, 1, 32 if m > 2 else 1))
    d *= np.vectorize(widest)(1 / m + leads, m)[:, None, None]
    arrays = Arithmetic(float, np.log, np.minimum)
    gains = np.max([_law(c, x, d, tau, m, arrays)[0] for tau in _TAUS], axis=0)
    # Where the grid is coarse, leave room for what lies between its points.
    gains -= (np.maximum(c - 8 * share, 0) + np.maximum(x - 1 / m - 2 * lead, 0) ** 2) / 100
    grid = np.array([c, x - 1 / m, gains, (x - 1 / m) ** 2 / room + ((1 - x) * d) ** 2])

    def constants(logs: Any) -> Constants:
        start, slope, cap, beta, gamma = map(float, np.exp(logs))
        start, cap = min(start, cap, 1.0), min(cap, 1.0)
        return Constants(start, slope, cap, min(cap, start + slope * share), beta, gamma)

    def alphas(trial: Constants, points: Any) -> Any:
        c, leads, gains, squares = points
        weights = np.minimum(trial.cap, trial.start + trial.slope * c)
        return trial.beta * leads - trial.gamma * c - credit(c, trial, arrays)[0] - gains + weights * squares

    def excess(logs: Any, points: Any) -> float:
        trial = constants(logs)
        return math.log(
            (right_side(k, m, trial, FLOATS) / n + max(alphas(trial, points).max(), 0)) / trial.beta
        )

    start = 0.8 * min(1, k / (2 * n * lead**2))
    beta = math.log((1 + m * lead) / (1 - lead / room)) - start * lead / room
    logs = np.log([start, start / share / 5, min(1.6 * start, 1), beta, 0.2])
    bounds = [(log - 6, log + 4) for log in logs]
    kept, tried = np.zeros(c.shape, dtype=bool), []
    for size in (-0.3, 0.2, -0.1, 0.1, -0.1):
        # For speed, each round adds only the worst d for each c and x.
        np.put_along_axis(kept, alphas(constants(logs), grid).argmax(axis=2, keepdims=True), True, axis=2)
        options = {"initial_simplex": np.vstack([logs, logs + size * np.eye(5)]), "xatol": 1e-2}
        logs = minimize(excess, logs, (grid[:, kept],), "Nelder-Mead", bounds=bounds, options=options).x
        tried.append(logs)
    return constants(min(tried, key=lambda logs: excess(logs, grid)))
