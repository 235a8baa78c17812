"""A random variable, or the index of a sum, as an unknown over a range of integers.

Most bodies of expectations and sums are a polynomial on each of a few ranges. Evaluating the body
once with a `Piece` for the variable finds that polynomial, or finds where the range must be cut.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, zip_longest

from flint import fmpq

from boundcheck.algebra.arithmetic import Arithmetic, Value
from boundcheck.language.tree import Expr, Num, Op, Var, variables

_MAX_DEGREE = 12
_ZERO, _ONE = fmpq(0), fmpq(1)


class NotPolynomial(Exception):
    """The body has to be summed outcome by outcome."""


class Cut(Exception):
    """A comparison changes between the outcomes `after` and `after + 1`."""

    def __init__(self, after: int) -> None:
        self.after = after


@dataclass(slots=True)
class Piece:
    """A polynomial, lowest coefficient first, on the integers low..high."""

    coefficients: tuple[Value, ...]
    low: int
    high: int

    def at(self, outcome: int) -> Value:
        value = self.coefficients[-1]
        for coefficient in self.coefficients[-2::-1]:
            value = value * outcome + coefficient
        return value

    def sign(self, arithmetic: Arithmetic) -> int:
        """The one sign of a linear piece."""
        return self._constant(arithmetic.sign)

    def has_sign(self, signs: frozenset[int], arithmetic: Arithmetic) -> bool:
        """Whether the signs of a linear piece are among these. `x >= 0` needs no cut between 0 and 1."""
        if (1 in signs) == (-1 in signs):
            return self.sign(arithmetic) in signs
        return bool(self._constant(lambda value: arithmetic.sign(value) in signs))

    def _constant(self, monotone: Callable[[Value], int]) -> int:
        if len(self.coefficients) > 2:
            raise NotPolynomial
        same, different = self.low, self.high
        first = monotone(self.at(same))
        if monotone(self.at(different)) == first:
            return first
        while different - same > 1:
            middle = (same + different) // 2
            same, different = (middle, different) if monotone(self.at(middle)) == first else (same, middle)
        raise Cut(same)

    def total(self) -> Value:
        """The sum over its range."""
        values = [self.at(self.low + step) for step in range(len(self.coefficients))]
        terms, ways, total = self.high - self.low + 1, _ONE, _ZERO
        for j, difference in enumerate(differences(values)):
            ways = ways * (terms - j) / (j + 1)
            total = total + difference * ways
        return total

    def _with(self, coefficients: list[Value]) -> "Piece":
        if len(coefficients) > _MAX_DEGREE + 1:
            raise NotPolynomial
        return Piece(tuple(coefficients), self.low, self.high)

    def __add__(self, other: Value) -> "Piece":
        if type(other) is not Piece:
            return self._with([self.coefficients[0] + other, *self.coefficients[1:]])
        pairs = zip_longest(self.coefficients, other.coefficients, fillvalue=_ZERO)
        return self._with([left + right for left, right in pairs])

    def __mul__(self, other: Value) -> "Piece":
        if type(other) is not Piece:
            return self._with([coefficient * other for coefficient in self.coefficients])
        others = other.coefficients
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


def pieces(low: int, high: int, body: Callable[[Value], Value]) -> Iterator[Piece]:
    """A function on the integers low..high, as polynomials on ranges that cover each of them once."""
    ranges = [(low, high)]
    while ranges:
        low, high = ranges.pop()
        try:
            value = body(Piece((_ZERO, _ONE), low, high) if low < high else fmpq(low))
        except Cut as cut:
            ranges += [(low, cut.after), (cut.after + 1, high)]
        else:
            yield value if isinstance(value, Piece) else Piece((value,), low, high)


def differences(values: list[Value]) -> Iterator[Value]:
    """Newton's formula: the c_j with f(x) = sum of c_j binomial(x, j), from f(0), f(1), …."""
    while values:
        yield values[0]
        values = [after - before for before, after in pairwise(values)]


def degree(expr: Expr, names: frozenset[str]) -> int | None:
    """At least the total degree in these variables; None unless it is written as a polynomial in them."""
    if names.isdisjoint(variables(expr)):
        return 0
    match expr:
        case Var():
            return 1
        case Op("+" | "*" | "neg" as name, args):
            degrees = [known for arg in args if (known := degree(arg, names)) is not None]
            return None if len(degrees) < len(args) else sum(degrees) if name == "*" else max(degrees)
        case Op("/", [top, bottom]) if names.isdisjoint(variables(bottom)):
            return degree(top, names)
        case Op("^", [base, Num(times)]) if times.q == 1 and times >= 0:
            inner = degree(base, names)
            return None if inner is None else inner * int(times.p)
    return None
