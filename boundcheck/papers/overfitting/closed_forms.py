"""The mean accuracy of the paper's algorithms without enumeration. docs/attacks.md derives each form.

`mask` is the chance that a point is robust; at 1 the points are separated. Abstention changes no value.
"""

from fractions import Fraction
from itertools import combinations, pairwise
from math import comb, factorial, inf, lcm, prod

from flint import arb, ctx, fmpq, fmpq_poly, fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from boundcheck.exact.binomial import binomial_between, binomial_mass_ball
from boundcheck.exact.enclosure import precision
from boundcheck.exact.rationals import to_fmpq
from boundcheck.exact.series import falling_series, integer_series
from boundcheck.papers.overfitting.algorithms import block_sizes, require_big, require_small
from boundcheck.runtime.errors import LimitError

_MAX_FRACTION_BITS = 2**23
_MAX_BLOCK = 10**6
_MAX_WORK = 6_000_000  # microseconds, roughly
_SEPARATED = Fraction(1)


def small_value(k: int, n: int, m: int, mask: Fraction = _SEPARATED) -> fmpq:
    """The accuracy of Algorithm 1 or 2, exactly."""
    require_small(k, n)
    p = to_fmpq(mask) / m
    largest = -(-n // max(k - 1, 1))
    if largest > _MAX_BLOCK or largest * p.q.bit_length() > _MAX_FRACTION_BITS:
        raise LimitError("The small attack's value is too long a fraction at this size.")
    if k == 1:
        return p * (1 + binomial_between(n - 1, p, (n - 1) // m, (n - 1) // m))
    return sum((count * block_max(size, p) for size, count in block_sizes(n, k - 1)), fmpq(0)) / n


def small_value_ball(k: int, n: int, m: int) -> arb:
    """The accuracy of Algorithm 1 or 2 on separated points, enclosed."""
    require_small(k, n)
    p = fmpq(1, m)
    with precision(ctx.prec + 2 * n.bit_length()):
        if k == 1:
            return p * (1 + binomial_mass_ball(n - 1, arb(p), arb(1 - p), (n - 1) // m))
        blocks = block_sizes(n, k - 1)
        return sum((count * size * p * (1 + _level_ball(size - 1, p)) for size, count in blocks), arb(0)) / n


def small_value_on_one_place(k: int, n: int, m: int) -> fmpq:
    """The same, exactly, when all test points coincide: the first point's label is everyone's."""
    require_small(k, n)
    return small_value(min(k, 2), n, m)


def block_max(size: int, p: fmpq) -> fmpq:
    """E max(N1, N2) for the counts of two labels, each of chance p <= 1/2, among `size` points."""
    if size == 0:
        return fmpq(0)
    others, hit, miss = size - 1, p.p, p.q - 2 * p.p
    if miss == 0:
        level = fmpz.bin_uiui(others, others // 2)
    else:
        level = integer_series(miss**others, lambda s: ((others - s) * hit, (s // 2 + 1) * miss), range(size))
    # A point counts when it has one of the two labels and that label ends ahead, or wins the tie.
    return size * p * (1 + fmpq(level, p.q**others))


def _level_ball(size: int, p: fmpq) -> arb:
    """P[N1 - N2 is 0 or 1] among `size` points, summed over s = N1 + N2 outward from its mean."""
    half = arb(0.5)
    if 2 * p == 1:
        return binomial_mass_ball(size, half, half, size // 2)
    odds, mean = arb(p / (1 - 2 * p)), int((2 * p * size).floor())
    first = binomial_mass_ball(size, arb(2 * p), arb(1 - 2 * p), mean)
    first *= binomial_mass_ball(mean, half, half, mean // 2)
    above = falling_series(first, lambda s: odds * (size - s) / (s // 2 + 1), range(mean, size + 1), ctx.prec)
    below = falling_series(
        first, lambda s: (s + 1) // 2 / (odds * (size - s + 1)), range(mean, -1, -1), ctx.prec
    )
    return above + below - first


def big_value(k: int, n: int, m: int, t: int, mask: Fraction = _SEPARATED) -> fmpq:
    """The accuracy of Algorithm 3, exactly. The work is exponential in m."""
    require_big(k, n, m, t)
    robust = to_fmpq(mask)
    if t == 1 or robust == 0:
        return robust * (t + fmpq(n - t, m)) / n
    share = k // m
    if big_work(k, m, t, mask) > _MAX_WORK:
        raise LimitError("The big attack's recurrence is exponential in m, and too large at this size.")
    votes = _votes(share, m)
    if robust == 1:
        found = _chance_of_finding(_power(votes, t - 1), share, t - 1)
    else:
        found, scores = fmpq(0), votes**0
        for others in range(t):
            weight = binomial_between(t - 1, robust, others, others)
            found += weight * _chance_of_finding(scores, share, others)
            scores *= votes
    return robust * (t * found + fmpq(n - t, m)) / n


def big_work(k: int, m: int, t: int, mask: Fraction = _SEPARATED) -> float:
    """Roughly the microseconds that `big_value` takes, by dense or by sparse products."""
    if t <= 1 or m < 2 or k < m:
        return 1
    share = k // m
    degree = share * (t - 1)
    if m > 64 or degree > 10**5:
        return inf
    dense_bits = (degree + 1) ** (m - 1) * (t - 1) * fmpz.bin_uiui(k, share).bit_length()
    sparse_terms = comb(degree + m - 1, m - 1) * m * (1 if t == 2 else t)
    work = min(dense_bits // 200, sparse_terms * t * (1 + k // 64) ** 2 // 4) * (1 if mask == 1 else t)
    return float(min(work, 10**18))


def _votes(share: int, m: int) -> fmpz_mpoly:
    """What one other point adds to the scores of a point's labels: a multivariate hypergeometric vector.

    The other point is right in `share` of the queries. The exponents say how many of those asked each
    label here; the true label's count is what remains.
    """
    ways = [comb(share, count) for count in range(share + 1)]
    terms = {}
    for bars in combinations(range(share + m - 1), m - 1):
        counts = [right - left - 1 for left, right in pairwise((-1, *bars, share + m - 1))]
        terms[tuple(counts[1:])] = prod(ways[count] for count in counts)
    return fmpz_mpoly_ctx.get(("wrong", m - 1), "lex").from_dict(terms)


def _power(base: fmpz_mpoly, exponent: int) -> fmpz_mpoly:
    """By squaring, which FLINT does with dense arithmetic; its own `**` treats the base as sparse."""
    if exponent == 1:
        return base
    half = _power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _chance_of_finding(scores: fmpz_mpoly, share: int, others: int) -> fmpq:
    """P[the true label wins], given the votes of `others` points and the point's own `share` of them."""
    scale = lcm(*range(1, scores.context().nvars() + 2))  # so that a shared win is a whole number
    won = total = fmpz(0)
    for wrong, ways in zip(scores.monoms(), scores.coeffs(), strict=True):
        true = share * (others + 1) - sum(wrong)
        total += ways
        if true >= max(wrong):
            won += ways * (scale // (1 + wrong.count(true)))
    return fmpq(won, total * scale)


def majority_work(n: int, m: int) -> int:
    return 20 + n if m == 2 else 20 * n + n**3 * m.bit_length() // 15


def majority_value(n: int, m: int) -> fmpq:
    """The mean share of the commonest label: the best that one label for all the points can score.

    It is also Algorithm 3's accuracy when all test points coincide.
    """
    if m == 2:
        return small_value(2, n, 2)
    if majority_work(n, m) > _MAX_WORK:
        raise LimitError("The share of the commonest label is too large a sum at this size.")
    at_most, total = fmpq_poly([1]), fmpq(n)
    for count in range(1, n):
        # P[every label has at most `count` points] is a coefficient of the cut exponential series.
        at_most += fmpq_poly([fmpq(1, factorial(count))]).left_shift(count)
        total -= at_most.pow_trunc(m, n + 1)[n] * factorial(n) / fmpz(m) ** n
    return total / n
