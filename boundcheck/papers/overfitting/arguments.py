"""Users' arguments, checked at the door."""

from fractions import Fraction

from boundcheck.exact.rationals import read_rational
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer

MAX_SIZE = 10**9


def checked_sizes(*sizes: object) -> tuple[int, int, int]:
    """A user's k, n and m."""
    k, n, m = (
        require_integer(name, size, at_least=least)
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
