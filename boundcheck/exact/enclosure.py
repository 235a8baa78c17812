"""A real number known to lie between two rationals, and the bridge from Arb's balls."""

import threading
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, ctx, fmpq

from boundcheck.exact.rationals import Rational, decimal_text, rational_text, to_fraction
from boundcheck.runtime.errors import LimitError

_MAX_BINARY_EXPONENT = 2**24


class precision:
    """Arb's working precision inside a `with` block. It is global, so threads take turns at their blocks."""

    _turn = threading.RLock()

    def __init__(self, bits: int) -> None:
        self._bits = bits

    def __enter__(self) -> None:
        self._turn.acquire()
        self._before = ctx.prec
        ctx.prec = self._bits

    def __exit__(self, *_: object) -> None:
        ctx.prec = self._before
        self._turn.release()


def dyadic(point: arb) -> fmpq:
    """A finite ball of radius zero, such as an end of another ball, as a rational."""
    mantissa, exponent = point.man_exp()
    if abs(exponent) > _MAX_BINARY_EXPONENT:
        raise LimitError("The number is too large or too small to write out.")
    return mantissa * fmpq(2) ** int(exponent)


@dataclass(frozen=True)
class Enclosure:
    """`low <= value <= high`; the two are equal when the value is known exactly."""

    low: Fraction
    high: Fraction

    @staticmethod
    def of(value: Rational | arb) -> "Enclosure":
        if not isinstance(value, arb):
            exact = to_fraction(value)
            return Enclosure(exact, exact)
        middle, radius = dyadic(value.mid()), dyadic(value.rad())
        return Enclosure(to_fraction(middle - radius), to_fraction(middle + radius))

    @property
    def exact(self) -> bool:
        return self.low == self.high

    def texts(self, digits: int = 15) -> tuple[str, str]:
        """`low` and `high` as JSON gives them: one fraction when exact, else decimals rounded outward."""
        if self.exact:
            return rational_text(self.low), rational_text(self.high)
        return decimal_text(self.low, up=False, digits=digits), decimal_text(
            self.high, up=True, digits=digits
        )

    def __repr__(self) -> str:
        return "Enclosure({}, {})".format(*self.texts())
