"""Series, integrals and suprema, by numerical analysis. Each result is an mpf, good to about seven digits."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any

from mpmath import mp, mpf

from .arithmetic import NoValue, Number, Unsure, inexact

Body = Callable[[Any], Any]
_SMALL = 1e-9


def _require_decay(mass: Callable[[int], Any], scales: tuple[int, int, int]) -> None:
    """`mass(k)` is about the absolute mass at the scale 10^k. It must fall faster than 1/k to be summable."""
    near, middle, far = map(mass, scales)
    if far and far >= 0.9999 * middle and middle >= 0.99 * near:
        raise NoValue
    if far > middle / 3.9:
        raise Unsure("slow convergence")


def series(term: Callable[[Fraction], Number], first: int, effort: int) -> Any:
    def at(index: Any) -> Any:
        return inexact(term(Fraction(first + int(index))))

    count = 60 * 2**effort
    terms = [at(index) for index in range(count)]
    _require_decay(lambda k: max(abs(at(10**k + more)) for more in range(4)) * 10**k, (20, 40, 80))
    size = mp.fsum(terms, absolute=True)
    if max(abs(at(count * 4**k)) for k in range(12)) > max(map(abs, terms[-8:])):
        raise Unsure("the largest terms are yet to come")
    if max(abs(at(far)) * far for far in (count, count + 1, 2 * count, 10 * count, 10**4)) <= _SMALL * size:
        return mp.fsum(terms)
    # Terms are taken in pairs, so that signs may alternate.
    sums = [mp.fsum(terms[: 2 * pairs]) for pairs in range(1, count // 2)]
    longer, shorter = (mp.richardson(sums[:length])[0] for length in (26 + 4 * effort, 20))
    if abs(longer - shorter) > 1e-8 * size:
        raise Unsure("slow convergence")
    return longer


def grid(low: Any, high: Any, count: int) -> list[Any]:
    """Points of an open interval, rising, and closer together near its ends or 0."""
    steps = [(mpf(place) + mp.euler) / count for place in range(count)]
    shares = [mpf(10) ** -9, mpf(10) ** -4, *steps, 1 - mpf(10) ** -4, 1 - mpf(10) ** -9]
    if mp.isinf(low) and mp.isinf(high):
        return [(2 * u - 1) / (u * (1 - u)) for u in shares]
    if mp.isinf(low):
        return [high - 2 * (1 - u) / u for u in shares]
    return [low + (2 * u / (1 - u) if mp.isinf(high) else u * (high - low)) for u in shares]


def _beside(end: Any, way: int, scale: int) -> tuple[Any, Any]:
    """A point at the scale 10^scale from an end, going inward by `way`, and the length of that scale."""
    length = mpf(10) ** (scale if mp.isinf(end) else -scale) * mp.euler
    return (-way * length if mp.isinf(end) else end + way * length), length


def breaks(branches: Callable[[Any], object], points: list[Any]) -> list[Any]:
    """Where the body takes another branch: a jump, a corner or a pole."""
    found: list[Any] = []
    pending = list(pairwise((x, branches(x)) for x in points))
    while pending:
        (a, left), (b, right) = pending.pop()
        if left == right:
            continue
        if len(found) > 8:
            raise Unsure("too many pieces")
        if b - a < 1e-17 * (1 + abs(a)):
            simple = inexact(Fraction(float(a)).limit_denominator(10**5))
            found.append(simple if abs(simple - a) < 1e-15 else a)
        else:
            middle = (x := (a + b) / 2), branches(x)
            pending += [((a, left), middle), (middle, (b, right))]
    return sorted(set(found))


def integral(body: Body, low: Any, high: Any, cuts: list[Any], effort: int) -> Any:
    total, ends = mpf(0), sorted({low, high, *cuts, *[mpf(0)] * (low < 0 < high)})
    for a, b in pairwise(ends):
        for end, way in ((a, 1), (b, -1)) if b - a > 1e-3 else ():

            def mass(scale: int, end: Any = end, way: int = way) -> Any:
                near = (_beside(end, way, scale + more) for more in (0, mpf(1) / 7, mpf(1) / 3))
                return max(abs(body(x)) * length for x, length in near)

            _require_decay(mass, (3, 6, 12))

    def tolerant(x: Any) -> Any:
        """The quadrature goes closer to the ends than they are known."""
        if abs(x) > 1e22 or any(abs(x - end) < 1e-17 * abs(end) for end in ends if mp.isfinite(end)):
            return 0
        try:
            with mp.workdps(digits):
                return body(x)
        except Unsure as reason:
            if reason.args == ("a tie",):
                return 0
            raise

    digits = mp.dps
    for a, b in pairwise(ends):
        inner = grid(a, b, 1 + 2 * effort)[2:-2]
        with mp.workdps(18):
            value, error = mp.quad(tolerant, [a, *inner, b], error=True, maxdegree=3 + effort)
        if error > 1e-7 * abs(value):
            raise Unsure("the quadrature is slow")
        total += value
    return total


def supremum(body: Body, low: Any, high: Any, cuts: list[Any], effort: int) -> Any:
    points = sorted({*grid(low, high, 16 * 2**effort), *(c + d for c in cuts for d in (-1e-12, 1e-12))})
    values = list(map(body, points))
    best = max(values)
    for cut in cuts:
        with suppress(Unsure):
            best = max(best, body(cut))
    for end, way in ((low, 1), (high, -1), *((cut, way) for cut in cuts for way in (1, -1))):
        near, middle, far = (
            body(_beside(end, way, scale)[0]) for scale in (4, 8, 16 if end in (low, high) else 12)
        )
        if far - middle > 0.9 * (middle - near) > 1e-6:
            raise NoValue
        if far - middle > 1e-6 * (1 + abs(far)):
            raise Unsure("a slow limit")
        best = max(best, far)
    for place in range(1, len(points) - 1):
        if values[place - 1] < values[place] >= values[place + 1]:
            a, b = points[place - 1], points[place + 1]
            for _ in range(40):
                left, right = a + (b - a) * 0.45, a + (b - a) * 0.55
                a, b = (left, b) if body(left) < body(right) else (a, right)
            best = max(best, body(a))
    return best
