"""Closed intervals with rational ends, which may run to infinity.

Balls cannot be unbounded, and spill over the edge of a function's domain. These keep their ends
and use monotonicity. Each operation encloses its values wherever it is defined on its arguments.
"""

from collections.abc import Callable
from dataclasses import dataclass

from flint import arb, fmpq

from boundcheck.exact.enclosure import dyadic, precision
from boundcheck.exact.rationals import rational_hash

_BITS = 128
_LARGEST_EXPONENT = fmpq(20_000)
_LONGEST_END = 1024
_ZERO, _ONE = fmpq(0), fmpq(1)
_SIGNS = {(least, most): frozenset(range(least, most + 1)) for least in (-1, 0, 1) for most in (-1, 0, 1)}


@dataclass(frozen=True, slots=True)
class Interval:
    """An end of None is infinite."""

    low: fmpq | None = None
    high: fmpq | None = None

    def __hash__(self) -> int:
        return hash(tuple([None if end is None else rational_hash(end) for end in (self.low, self.high)]))

    @staticmethod
    def point(value: fmpq) -> "Interval":
        return Interval(value, value)

    @staticmethod
    def around(enclose: Callable[[], arb]) -> "Interval":
        """The ball that `enclose` computes."""
        with precision(_BITS):
            ball = enclose()
            return Interval(dyadic(ball.lower()), dyadic(ball.upper())) if ball.is_finite() else Interval()

    @property
    def empty(self) -> bool:
        return self.low is not None and self.high is not None and self.low > self.high

    def signs(self) -> frozenset[int]:
        """The signs that its members have."""
        least = -1 if self.low is None or self.low < 0 else int(self.low > 0)
        most = 1 if self.high is None or self.high > 0 else -int(self.high < 0)
        return _SIGNS[least, most]

    def __and__(self, other: "Interval") -> "Interval":
        a, b, c, d = self.low, self.high, other.low, other.high
        return Interval(
            c if a is None else a if c is None else max(a, c),
            d if b is None else b if d is None else min(b, d),
        )

    def __or__(self, other: "Interval") -> "Interval":
        low = None if self.low is None or other.low is None else min(self.low, other.low)
        high = None if self.high is None or other.high is None else max(self.high, other.high)
        return Interval(low, high)

    def __neg__(self) -> "Interval":
        return Interval(None if self.high is None else -self.high, None if self.low is None else -self.low)

    def __add__(self, other: "Interval") -> "Interval":
        low = None if self.low is None or other.low is None else self.low + other.low
        high = None if self.high is None or other.high is None else self.high + other.high
        return Interval(low, high)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        a, b, c, d = self.low, self.high, other.low, other.high
        if a is b and a is not None and a != 0:  # a coefficient, by far the commonest factor
            low, high = (c, d) if a > 0 else (d, c)
            return Interval(None if low is None else a * low, None if high is None else a * high)
        if a is not None and b is not None and c is not None and d is not None:
            corners = (a * c, a * d, b * c, b * d)
            return Interval(min(corners), max(corners))
        if self.low is None or self.low < 0:
            if self.high is not None and self.high <= 0:
                return -(-self * other)
            return (Interval(_ZERO, self.high) * other) | -(Interval(_ZERO, (-self).high) * other)
        return Interval(self._least_times(other.low), (-Interval(self._least_times((-other).low))).high)

    def _least_times(self, factor: fmpq | None) -> fmpq | None:
        """The least product of a non-negative interval with numbers from `factor` upward."""
        assert self.low is not None
        if factor is not None and factor >= 0:
            return self.low * factor
        if self.high == 0:
            return _ZERO
        return None if factor is None or self.high is None else self.high * factor

    def __truediv__(self, other: "Interval") -> "Interval":
        return self * other**-1

    def __abs__(self) -> "Interval":
        return (self | -self) & Interval(max(_ZERO, self.low or _ZERO, (-self).low or _ZERO))

    def __pow__(self, exponent: int) -> "Interval":
        if exponent < 0:
            return (self**-exponent)._reciprocal()
        base = self if exponent % 2 else abs(self)
        if exponent * max(end.height_bits() for end in (base.low or _ONE, base.high or _ONE)) <= _LONGEST_END:
            ends = (None if end is None else end**exponent for end in (base.low, base.high))
            return Interval(*ends) if exponent else Interval.point(_ONE)
        size = (abs(self).log() * Interval.point(fmpq(exponent))).exp()
        return size if -1 not in base.signs() else -size if 1 not in base.signs() else size | -size

    def _reciprocal(self) -> "Interval":
        if self.low is not None and self.low >= 0 and self.high != 0:
            return Interval(
                _ZERO if self.high is None else 1 / self.high, None if self.low == 0 else 1 / self.low
            )
        if self.high is not None and self.high <= 0 and self.low != 0:
            return -(-self)._reciprocal()
        return Interval()

    def _increasing(self, function: Callable[[arb], arb]) -> "Interval":
        low, high = self.low, self.high
        return Interval(
            None if low is None else Interval.around(lambda: function(arb(low))).low,
            None if high is None else Interval.around(lambda: function(arb(high))).high,
        )

    def monotone(self, function: Callable[[arb], arb], values: "Interval", way: int = 1) -> "Interval":
        """Under a function that rises (`way` = 1) or falls on its domain, and stays within `values`."""
        image = self._increasing(lambda ball: function(ball) * way)
        return (image if way == 1 else -image) & values

    def ball(self) -> arb:
        return arb.nan() if self.low is None or self.high is None else arb(self.low).union(arb(self.high))

    def exp(self) -> "Interval":
        low = None if self.low is None or self.low < -_LARGEST_EXPONENT else min(self.low, _LARGEST_EXPONENT)
        high = (
            None if self.high is None or self.high > _LARGEST_EXPONENT else max(self.high, -_LARGEST_EXPONENT)
        )
        return Interval(low, high)._increasing(arb.exp) & Interval(_ZERO)

    def log(self) -> "Interval":
        return self._increasing(arb.log)  # an end that is not positive gives no finite ball, and so no bound

    def root(self, order: int) -> "Interval":
        if 1 not in self.signs():
            return Interval.point(_ZERO)
        return self._increasing(lambda ball: ball.root(order) if ball > 0 else arb.nan()) & Interval(_ZERO)

    def floor(self) -> "Interval":
        return Interval(*(None if end is None else fmpq(end.floor()) for end in (self.low, self.high)))

    def integers(self) -> "Interval":
        """The ends moved inward to integers."""
        return Interval((-(-self).floor()).low, self.floor().high)

    def factorial(self) -> "Interval":
        """Of the non-negative integers in it."""
        low, high = (
            max(self.low or _ZERO, _ZERO) + 1,
            None if self.high is None else max(self.high, _ZERO) + 1,
        )
        return Interval(fmpq(low.ceil()), high and fmpq(high.floor()))._increasing(
            arb.lgamma
        ).exp() & Interval(_ONE)
