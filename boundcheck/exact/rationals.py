"""Rationals: FLINT's `fmpq` for computing, `Fraction` in public results, and their text.

`str()` of an `int` or a `Fraction` raises above 4,300 digits, so text goes through FLINT.
"""

import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, cast

from flint import fmpq, fmpz

from boundcheck.runtime.errors import BoundcheckError, LimitError

Rational = int | Fraction | fmpq
MAX_DIGITS = 100_000

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?", re.ASCII)


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies this without a gcd, which in Python takes quadratic time."""

    numerator: int
    denominator: int


def to_fmpq(value: Rational) -> fmpq:
    return value if isinstance(value, fmpq) else fmpq(value.numerator, value.denominator)


def to_fraction(value: Rational) -> Fraction:
    return Fraction(cast(Fraction, _LowestTerms(int(value.numerator), int(value.denominator))))


def rational_text(value: Rational) -> str:
    """`11/16` or `1`, at any length."""
    return str(to_fmpq(value))


def read_decimal(text: str) -> fmpq:
    """`0.1` as 1/10, `1e-50` as 10^-50."""
    match = _DECIMAL.fullmatch(text)
    if match is None:
        raise BoundcheckError(f"'{text[:40]}' is not a number.")
    sign, whole, decimals, exponent = match.groups("0")
    if len(text) > MAX_DIGITS or abs(fmpz(exponent.lstrip("+"))) > MAX_DIGITS:
        raise LimitError(f"A number may have at most {MAX_DIGITS:,} digits.")
    value = fmpz(whole + decimals) * fmpq(10) ** int(fmpz(exponent.lstrip("+")) - len(decimals))
    return -value if sign == "-" else value


def read_rational(value: object, name: str) -> Fraction:
    """A user's number, exactly: `1/3`, `0.756`, `75.6%`, `1e-50`. A float is read as it prints."""
    if isinstance(value, Rational) and not isinstance(value, bool):
        return to_fraction(value)
    text = str(value).strip().replace("−", "-")
    try:
        top, slash, bottom = text.removesuffix("%").partition("/")
        number = read_decimal(top.strip()) / (read_decimal(bottom.strip()) if slash else 1)
    except LimitError:
        raise
    except (BoundcheckError, ZeroDivisionError):
        raise BoundcheckError(f"{name} must be a number such as 0.25 or 1/4, not '{text[:40]}'.") from None
    return to_fraction(number / 100 if text.endswith("%") else number)


def decimal_text(value: Rational, *, up: bool, digits: int = 15) -> str:
    """The value to `digits` significant digits, rounded up or down."""
    number = to_fmpq(value)
    if number == 0:
        return "0"
    exponent = (number.p.bit_length() - number.q.bit_length()) * 30103 // 100000 - digits
    while abs(number) >= fmpq(10) ** (exponent + digits):
        exponent += 1
    while abs(number) < fmpq(10) ** (exponent + digits - 1):
        exponent -= 1
    scaled = number / fmpq(10) ** exponent
    return format(Decimal(f"{scaled.ceil() if up else scaled.floor()}e{exponent}"), "g")


def rational_hash(value: fmpq) -> int:
    """FLINT's own hash agrees with `Fraction`'s, and takes ten times as long."""
    return hash((int(value.p), int(value.q)))
