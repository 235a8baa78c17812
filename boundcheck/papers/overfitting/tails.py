"""Binomial tails at n up to 10^12, where a sum would have millions of terms."""

from flint import arb, ctx, fmpq

from boundcheck.exact.binomial import binomial_between_ball, binomial_mass_ball
from boundcheck.exact.enclosure import precision

_SHORT_SUM_POINTS = 10**6


def upper_tail(n: int, p: fmpq, least: int) -> arb:
    """P[Binomial(n, p) >= least], enclosed at the current precision."""
    if n > _SHORT_SUM_POINTS and p > 0 and n * p < least <= n:
        return by_continued_fraction(n, p, least)
    return binomial_between_ball(n, p, least, n)


def by_continued_fraction(n: int, p: fmpq, least: int) -> arb:
    """The tail for 0 < np < least <= n, by Gauss's continued fraction for its hypergeometric series.

    The tail is its first term over 1 - w_1, where w_k = c_k/(1 + d_k/(1 - w_(k+1))). Since 0 <= c_k < 1
    and d_k > 0, each w_k lies between 0 and c_k, and w_1 is monotone in it.
    """
    bits = ctx.prec
    with precision(bits + 2 * n.bit_length() + 16):
        odds = arb(p / (1 - p))

        def c(k: int) -> arb:
            return (
                odds * ((n - least - k + 1) * (least + k - 1)) / ((least + 2 * k - 2) * (least + 2 * k - 1))
            )

        def ratio(depth: int, w: arb) -> arb:
            for k in range(depth - 1, 0, -1):
                d = odds * (k * (n + k)) / ((least + 2 * k - 1) * (least + 2 * k))
                w = c(k) / (1 + d / (1 - w))
            return 1 / (1 - w)

        depth, last = 1, n - least + 1  # c is 0 at the last depth
        while True:
            total = ratio(depth, arb(0)).union(ratio(depth, c(depth)))
            if depth == last or total.rel_accuracy_bits() >= bits:
                return total * binomial_mass_ball(n, arb(p), arb(1 - p), least)
            depth = min(2 * depth, last)
