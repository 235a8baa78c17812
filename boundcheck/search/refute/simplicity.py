"""What makes one point simpler than another, and simple numbers near a given one."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any

from flint import fmpq, fmpz

from boundcheck.language.printing import to_text
from boundcheck.language.tree import Expr, Num, number, op
from boundcheck.search.refute.margins import Point, Value

_SYMBOL_COST = 8
_LONGEST_PLAIN = 30


def simplicity(point: Point, integers: Collection[str]) -> tuple[Any, ...]:
    """The one sort key: small integers first, in the order of enumeration; then reals of few digits."""
    whole = [value for name, value in point.items() if name in integers and isinstance(value, fmpq)]
    reals = [real_simplicity(value) for name, value in point.items() if name not in integers]
    return (
        max(map(abs, whole), default=0),
        sum(map(abs, whole)),
        [(abs(value), value < 0) for value in whole],
        sum(digits for digits, *_ in reals),
        sum(height for _, height, *_ in reals),
        reals,
    )


def real_simplicity(value: Value) -> tuple[int, fmpz, bool]:
    """The digits that it takes, as a fraction or in scientific notation; then its height."""
    if not isinstance(value, fmpq):
        return _SYMBOL_COST + len(to_text(value)), fmpz(0), False
    digits = len(str(abs(value.p))) + (len(str(value.q)) if value.q != 1 else 0)
    if digits > 2 and (decimal := decimal_digits(value)):
        mantissa, exponent = decimal
        leading = exponent + len(mantissa) - 1
        digits = min(digits, len(mantissa) + (len(str(abs(leading))) if leading else 0))
    return digits, abs(value.p) + value.q, value < 0


def decimal_digits(value: fmpq) -> tuple[str, int] | None:
    """The significant digits and the power of ten of a terminating decimal."""
    places = value.q.bit_length()
    scaled = abs(value) * fmpz(10) ** places
    if scaled.q != 1 or not value:
        return None
    padded = str(scaled.p)
    mantissa = padded.rstrip("0")
    return mantissa, len(padded) - len(mantissa) - places


def value_text(value: Value) -> str:
    """In the claim language: a fraction, unless that is long and scientific notation is short."""
    if not isinstance(value, fmpq):
        return to_text(value)
    if len(fraction := str(value)) > _LONGEST_PLAIN and (decimal := decimal_digits(value)):
        return min(fraction, f"{'-' * (value < 0)}{decimal[0]}e{decimal[1]}", key=len)
    return fraction


SMALL = tuple(
    sorted(
        {fmpq(p, q) for p in range(-10, 11) for q in range(1, 11) if abs(p) + q <= 11},
        key=lambda value: (abs(value.p) + value.q, value.q, value < 0),
    )
)


def magnitude(value: fmpq) -> int:
    """The power of ten of the leading digit, or one off."""
    return math.floor(math.log10(abs(int(value.p))) - math.log10(int(value.q)))


def convergents(value: fmpq) -> Iterator[fmpq]:
    """Ever better approximations, each the best of its length."""
    (p, q), (older_p, older_q) = (fmpz(1), fmpz(0)), (fmpz(0), fmpz(1))
    while True:
        whole = value.floor()
        p, q, older_p, older_q = whole * p + older_p, whole * q + older_q, p, q
        yield fmpq(p, q)
        if value == whole:
            return
        value = 1 / (value - whole)


def simplest_near(value: fmpq, error: float) -> fmpq:
    """A short fraction within a relative error."""
    allowed = abs(value) * fmpq(*error.as_integer_ratio())
    return next(each for each in convergents(value) if abs(each - value) <= allowed)


def roundings(value: fmpq, digits: int) -> tuple[fmpq, fmpq]:
    """Down and up, to so many significant digits."""
    unit = fmpq(10) ** (magnitude(value) + 1 - digits)
    return (value / unit).floor() * unit, (value / unit).ceil() * unit


def _scaled(constant: Expr, ratio: fmpq) -> Expr:
    top = constant if ratio.p == 1 else op("*", number(int(ratio.p)), constant)
    return top if ratio.q == 1 else op("/", top, number(int(ratio.q)))


def _divided(ratio: fmpq, constant: Expr) -> Expr:
    return op("/", number(int(ratio.p)), _scaled(constant, fmpq(ratio.q)))


_LOG2 = op("log", number(2))
_CONSTANTS = ((op("e"), math.e), (op("pi"), math.pi), (_LOG2, math.log(2)))
_FORMS: list[tuple[Callable[[float], float], Callable[[fmpq], Expr]]] = [
    (lambda x: x * x, lambda r: op("sqrt", Num(r))),
    *((lambda x, c=c: x / c, lambda r, name=name: _scaled(name, r)) for name, c in _CONSTANTS),
    *((lambda x, c=c: x * c, lambda r, name=name: _divided(r, name)) for name, c in _CONSTANTS),
    (math.log, lambda r: op("exp", Num(r))),
    (lambda x: math.exp(min(x, 50)), lambda r: op("log", Num(r))),
    (lambda x: x - math.e, lambda r: op("+", op("e"), Num(r))),
    (lambda x: x + 1 / math.e, lambda r: op("+", Num(r), op("neg", _divided(fmpq(1), op("e"))))),
    (lambda x: x * x * math.pi, lambda r: op("sqrt", _divided(r, op("pi")))),
    (lambda x: x * x / math.pi, lambda r: op("sqrt", _scaled(op("pi"), r))),
    (lambda x: x**3, lambda r: op("^", Num(r), Num(fmpq(1, 3)))),
]
"""For a positive x: what would be rational if x had this form, and the form."""


def recognised(value: fmpq, error: float) -> Value | None:
    """A guess at a closed form within a relative error: a short fraction, 1/e, sqrt(2), log(3) and such."""
    if not 1e-9 < abs(float(value) if value.height_bits() < 1000 else 0) < 1e9:
        return None
    longest = error**-0.6  # much longer fractions fit any number
    ratio = simplest_near(value, error)
    guesses: list[tuple[fmpq, Value]] = [(ratio, ratio)]
    for inverse, form in _FORMS:
        ratio = simplest_near(fmpq(*inverse(abs(float(value))).as_integer_ratio()), 3 * error)
        guesses.append((ratio, form(ratio) if value > 0 else op("neg", form(ratio))))
    ratio, guess = min((pair for pair in guesses if pair[0]), key=lambda pair: abs(pair[0].p) * pair[0].q)
    return guess if abs(ratio.p) * ratio.q < int(longest) else None
