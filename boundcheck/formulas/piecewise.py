"""A random variable as an unknown over a range of its outcomes.

Most expectations are of a body that is a polynomial on each of a few ranges. Evaluating the body
once with a `Piece` for the variable finds that polynomial, or finds where the range must be cut.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest

from flint import fmpq

from boundcheck.formulas.arithmetic import Arithmetic, Value

_MAX_DEGREE = 12
_ZERO, _ONE = fmpq(0), fmpq(1)


class NotPolynomial(Exception):
    """The body has to be summed outcome by outcome."""


class Cut(Exception):
    """A comparison changes between the outcomes `after` and `after + 1`."""

    def __init__(self, after: int) -> None:
        self.after = after


@dataclass(frozen=True)
class Piece:
    """A polynomial, lowest coefficient first, on the integers low..high."""

    coefficients: tuple[Value, ...]
    low: int
    high: int

    def at(self, outcome: int) -> Value:
        value: Value = _ZERO
        for coefficient in reversed(self.coefficients):
            value = value * outcome + coefficient
        return value

    def sign(self, arithmetic: Arithmetic) -> int:
        """The one sign of a linear piece."""
        if len(self.coefficients) > 2:
            raise NotPolynomial
        same, different = self.low, self.high
        first = arithmetic.sign(self.at(same))
        if arithmetic.sign(self.at(different)) == first:
            return first
        while different - same > 1:
            middle = (same + different) // 2
            same, different = (
                (middle, different) if arithmetic.sign(self.at(middle)) == first else (same, middle)
            )
        raise Cut(same)

    def _with(self, coefficients: list[Value]) -> "Piece":
        if len(coefficients) > _MAX_DEGREE + 1:
            raise NotPolynomial
        return Piece(tuple(coefficients), self.low, self.high)

    def __add__(self, other: Value) -> "Piece":
        pairs = zip_longest(self.coefficients, _coefficients(other), fillvalue=_ZERO)
        return self._with([left + right for left, right in pairs])

    def __mul__(self, other: Value) -> "Piece":
        others = _coefficients(other)
        product: list[Value] = [_ZERO] * (len(self.coefficients) + len(others) - 1)
        for i, left in enumerate(self.coefficients):
            for j, right in enumerate(others):
                product[i + j] = product[i + j] + left * right
        return self._with(product)

    def __pow__(self, exponent: Value) -> "Piece":
        if not (isinstance(exponent, fmpq) and exponent.q == 1 and 0 <= exponent <= _MAX_DEGREE):
            raise NotPolynomial
        return reduce(Piece.__mul__, [self] * int(exponent.p), self._with([_ONE]))

    def __truediv__(self, other: Value) -> "Piece":
        return self._with([coefficient / other for coefficient in self.coefficients])

    def __neg__(self) -> "Piece":
        return self._with([-coefficient for coefficient in self.coefficients])

    def __sub__(self, other: Value) -> "Piece":
        return self.__add__(-other)

    def __rsub__(self, other: Value) -> "Piece":
        return (-self).__add__(other)

    __radd__ = __add__
    __rmul__ = __mul__


def _coefficients(value: Value) -> tuple[Value, ...]:
    return value.coefficients if isinstance(value, Piece) else (value,)
