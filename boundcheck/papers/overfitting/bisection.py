"""Bisection with no known upper end."""

from bisect import bisect_left
from collections.abc import Callable


def first_true(holds: Callable[[int], bool]) -> int:
    """A positive integer at which a condition begins to hold: the least, if it then keeps holding."""
    low = high = 1
    while not holds(high):
        low, high = high + 1, 2 * high
    return bisect_left(range(high), True, lo=low, key=holds)
