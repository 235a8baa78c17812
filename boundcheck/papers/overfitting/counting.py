"""Upper bounds on h by counting: k answers cut the labelings into at most (n + 1)^k cells.

Each cell has one output, and a fixed output gets X ~ Binomial(n, 1/m) points right. So n h is at most
the mean of the top (n + 1)^-k quantile of X, which is the least value of t + (n + 1)^k E[max(X - t, 0)].
"""

import math
from bisect import bisect_left
from fractions import Fraction
from functools import cache, reduce

from flint import arb, fmpq, fmpz

from boundcheck.exact.binomial import binomial_between_ball, binomial_mass_ball, weight_between
from boundcheck.exact.rationals import to_fraction
from boundcheck.papers.overfitting.bisection import first_true


def tail_bound(k: int, n: int, m: int) -> Fraction:
    """The tail bound on h(k, n, m), exactly. It holds with abstention too."""
    if k >= n * m.bit_length() or (cells := fmpz(n + 1) ** k) >= (labelings := fmpz(m) ** n):
        return Fraction(1)
    cut = _likely_cut(k, n, m)

    def exactly(right: int) -> fmpz:
        return fmpz.bin_uiui(n, right) * fmpz(m - 1) ** (n - right)

    above = weight_between(n, fmpz(1), fmpz(m - 1), cut + 1, n)
    while cells * above > labelings:
        cut += 1
        above -= exactly(cut)
    while cut > 0 and cells * (above + exactly(cut)) <= labelings:
        above += exactly(cut)
        cut -= 1
    # De Moivre: E[X - n/m; X > t] = (t + 1)(1 - 1/m) P[X = t + 1].
    excess = (cut + 1) * (m - 1) * exactly(cut + 1) + (n - cut * m) * above
    return to_fraction(fmpq(cut * m * labelings + cells * excess, n * m * labelings))


def tail_bound_ball(k: int, n: int, m: int) -> arb:
    """The tail bound enclosed at the current precision, for sizes at which the fraction is too long."""
    p = fmpq(1, m)
    if k == 0:
        return arb(p)
    cells = arb(n + 1) ** k
    if cells >= arb(m) ** n:
        return arb(1)

    def value(cut: int) -> arb:
        if cut == n:
            return arb(1)
        edge = (cut + 1) * (1 - p) * binomial_mass_ball(n, arb(p), arb(1 - p), cut + 1)
        return (cut + cells * (edge + (n * p - cut) * binomial_between_ball(n, p, cut + 1, n))) / n

    # The value falls as t grows while the tail above t is heavier than one cell, and rises afterwards.
    tail_in_cells = cache(lambda right: cells * binomial_between_ball(n, p, right, n))
    guess = _likely_cut(k, n, m)
    first = guess + 1 - first_true(lambda down: guess < down or tail_in_cells(guess + 1 - down) > 1)
    last = first - 1 + first_true(lambda up: tail_in_cells(first + up) < 1)
    return reduce(arb.min, map(value, range(first, last + 1)))


def _likely_cut(k: int, n: int, m: int) -> int:
    """Floating point's guess, below n, at the least t with P[X > t] <= (n + 1)^-k. Callers correct it."""
    if k == 0:
        return 0

    def is_rare(right: int) -> bool:
        ways = math.lgamma(n + 1) - math.lgamma(right + 1) - math.lgamma(n - right + 1)
        mass = ways + (n - right) * math.log(m - 1) - n * math.log(m)
        return mass - math.log1p(-(n - right) / ((right + 1) * (m - 1))) <= -k * math.log(n + 1)

    return bisect_left(range(n + 1), True, lo=n // m + 1, hi=n, key=is_rare) - 1
