"""Users' arguments, checked at the door."""

import re
from fractions import Fraction

from boundcheck.exact.rationals import decimal_text, read_rational
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer

Count = int | float | str
MAX_SIZE = 10**9
THOUSANDS = re.compile(r"[1-9]\d{0,2}([,_ ])\d{3}(\1\d{3})*", re.ASCII)


def read_count(name: str, value: object, *, at_least: int) -> int:
    """A user's whole number: 10000, or `10,000`, `10_000` or `1e4`."""
    if isinstance(value, str | float):
        text = str(value).strip()
        if marked := THOUSANDS.fullmatch(text):
            text = text.replace(marked[1], "")
        if re.fullmatch(r"[+-]?\d{1,30}(\.\d{0,30})?([eE]\+?\d{1,2})?", text, re.ASCII):
            number = read_rational(text, name)
            value = number.numerator if number.denominator == 1 else value
    return require_integer(name, value, at_least=at_least)


def checked_sizes(*sizes: object) -> tuple[int, int, int]:
    """A user's k, n and m."""
    k, n, m = (
        read_count(name, size, at_least=least)
        for name, size, least in zip("knm", sizes, (0, 1, 2), strict=True)
    )
    if max(k, n, m) > MAX_SIZE:
        raise LimitError(f"k, n and m may be at most {MAX_SIZE:,}.")
    return k, n, m


def read_share(value: object, name: str) -> Fraction:
    share = read_rational(value, name)
    if not 0 <= share <= 1:
        raise BoundcheckError(f"{name} must be from 0 to 1, such as 0.756 or 75.6%.")
    return share


def read_delta(value: object) -> Fraction:
    delta = read_rational(value, "delta")
    if not 0 < delta < 1:
        raise BoundcheckError("delta must be above 0 and below 1, such as 0.05.")
    return delta


def delta_warnings(delta: Fraction) -> tuple[str, ...]:
    """A large δ is legal, but is probably a confidence."""
    if delta <= Fraction(1, 2):
        return ()
    given, meant = (
        f"{float(decimal_text(100 * share, up=True, digits=12)):.12g}%" for share in (delta, 1 - delta)
    )
    return (
        f"delta is the chance of failure, so this allows {given} of it. For {given} confidence, give {meant}.",
    )
