"""Probabilities of X ~ Binomial(n, p): exactly, and as balls where n is too large for that."""

from flint import arb, ctx, fmpq, fmpz

from boundcheck.exact.enclosure import precision
from boundcheck.exact.series import falling_series, integer_series


def binomial_between(n: int, p: fmpq, low: int, high: int) -> fmpq:
    """P[low <= X <= high], exactly."""
    low, high = max(low, 0), min(high, n)
    if low > high:
        return fmpq(0)
    if p == 0 or p == 1:
        return fmpq(int(low <= n * p <= high))
    if 2 * (high - low) > n:
        return 1 - binomial_between(n, p, 0, low - 1) - binomial_between(n, p, high + 1, n)
    return fmpq(weight_between(n, p.p, p.q - p.p, low, high), p.q**n)


def weight_between(n: int, hit: fmpz, miss: fmpz, low: int, high: int) -> fmpz:
    """The sum of binomial(n, i) hit^i miss^(n - i) over 0 <= low <= i <= high <= n, for miss > 0."""
    first = fmpz.bin_uiui(n, low) * hit**low * miss ** (n - low)
    return integer_series(first, lambda i: ((n - i) * hit, (i + 1) * miss), range(low, high + 1))


def binomial_between_ball(n: int, p: fmpq | arb, low: int, high: int) -> arb:
    """P[low <= X <= high], enclosed at the current precision, relative to its own size however small.

    The part of a ball `p` that lies outside [0, 1] is ignored.
    """
    low, high = max(low, 0), min(high, n)
    if low > high:
        return arb(0)
    if (low, high) == (0, n):
        return arb(1)
    if p == 0 or p == 1:
        return arb(int(low == 0 if p == 0 else high == n))
    bits = ctx.prec
    with precision(bits + 2 * n.bit_length() + 16):  # the logarithm of a term is a difference of n log n's
        hit, miss = arb(p), arb(1 - p)
        if not (hit > 0 and miss > 0):
            return _at_least(n, hit, low) - _at_least(n, hit, high + 1)
        # Terms fall away on both sides of the mean, so every sum starts at its largest term.
        if low > n * hit.mid():
            return _falling_sum(n, hit, miss, low, high, bits)
        if high < n * hit.mid():
            return _falling_sum(n, miss, hit, n - high, n - low, bits)
        bits += n.bit_length()
        above = _falling_sum(n, hit, miss, high + 1, n, bits)
        return 1 - above - _falling_sum(n, miss, hit, n - low + 1, n, bits)


def binomial_mass_ball(n: int, hit: arb, miss: arb, count: int) -> arb:
    """P[X = count], enclosed, where the positive `hit` and `miss` are p and 1 - p."""
    ways = arb(n + 1).lgamma() - arb(count + 1).lgamma() - arb(n - count + 1).lgamma()
    return (ways + count * hit.log() + (n - count) * miss.log()).exp()


def _at_least(n: int, p: arb, low: int) -> arb:
    """P[X >= low] for a ball that touches 0 or 1. It grows with p, so the ball's ends bound it."""
    least = p.lower() if p.lower() > 0 else arb(0)
    most = p.upper() if p.upper() < 1 else arb(1)
    ends = [
        binomial_between_ball(n, end, low, n) if end in (0, 1) or (end > 0 and 1 - end > 0) else arb(0.5, 0.5)
        for end in (least, most)
    ]
    return ends[0].union(ends[1])


def _falling_sum(n: int, hit: arb, miss: arb, low: int, high: int, bits: int) -> arb:
    if low > high:
        return arb(0)
    odds = hit / miss
    first = binomial_mass_ball(n, hit, miss, low)
    return falling_series(first, lambda i: odds * (n - i) / (i + 1), range(low, high + 1), bits)
