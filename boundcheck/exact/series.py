"""Sums whose terms are given by their ratios: `ratio(i)` is the term after term i, over term i."""

from collections.abc import Callable

from flint import arb, fmpz

# A sum that would need more terms ends early with a wider ball. For a binomial that takes n above 10^9.
_MAX_TERMS = 400_000


def integer_series(first: fmpz, ratio: Callable[[int], tuple[fmpz, fmpz]], terms: range) -> fmpz:
    """The exact sum of one or more integer terms, by binary splitting. A ratio is a pair (up, down)."""

    def split(start: int, stop: int) -> tuple[fmpz, fmpz, fmpz]:
        """Term `stop` is up/down times term `start`; the terms before it add up to total/down times that."""
        if stop - start == 1:
            up, down = ratio(start)
            return up, down, down
        middle = (start + stop) // 2
        (up, down, total), (next_up, next_down, next_total) = split(start, middle), split(middle, stop)
        return up * next_up, down * next_down, total * next_down + up * next_total

    _, down, total = split(terms.start, terms.stop)
    return first * total // down


def falling_series(first: arb, ratio: Callable[[int], arb], terms: range, bits: int) -> arb:
    """The sum, enclosed to `bits` bits, of probabilities of disjoint events whose ratios never grow."""
    term = total = first
    negligible = first.upper() * arb(2) ** -bits
    for added, index in enumerate(terms[:-1]):
        factor = ratio(index)
        if added == _MAX_TERMS or term < negligible:
            rest = term * factor / (1 - factor) if factor < 1 else arb(1)  # a geometric series
            if added == _MAX_TERMS or rest < negligible:
                return total.union(total + rest)
        term *= factor
        total += term
    return total
