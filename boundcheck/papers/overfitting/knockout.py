"""The knockout attack: Algorithm 2 made adaptive. It is not the paper's; it narrows the bracket on h.

One query asks label 0 everywhere. Then each block in turn tries the labels 1, 2, ... against label 0, a
query each, until one label leads clearly or the queries run out. The *lead* after j labels is j times the
best count minus the sum of the counts, which differences of answers reveal.
"""

from bisect import bisect_right
from functools import cache
from itertools import accumulate, pairwise
from math import isqrt

from flint import arb, arb_poly, fmpq

from boundcheck.exact.binomial import binomial_between_ball
from boundcheck.exact.enclosure import precision
from boundcheck.papers.overfitting.algorithms import block_edges, block_sizes
from boundcheck.papers.overfitting.game import Game
from boundcheck.runtime.errors import BoundcheckError, LimitError

MAX_QUERIES = 20_000
MAX_POINTS_PER_LABEL = 120  # in one block
_BITS = 96
_NEGLIGIBLE = fmpq(1, 2**70)


def knockout(game: Game) -> list[int]:
    """Give each block the best of the labels tried on it."""
    n, m = game.n, game.m
    edges = block_edges(n, _block_count(game.k, n, m))
    baseline, queries_left = game.ask([0] * n), game.k - 1
    output: list[int] = []
    for start, stop in pairwise(edges):
        size, counts = stop - start, [0]  # each count is relative to label 0's
        for label in range(1, _labels_tried(size, m)):
            if queries_left == 0 or label * max(counts) - sum(counts) > _unclear_lead(label, size, m):
                break
            counts.append(game.ask([0] * start + [label] * size + [0] * (n - stop)) - baseline)
            queries_left -= 1
        output += [counts.index(max(counts))] * size
    return output


# The three rules below were tuned by evaluating the attack. Any others would give a valid bound too.


def _unclear_lead(labels: int, size: int, m: int) -> int:
    """The largest lead at which another label is worth a query: half a standard deviation per label."""
    return isqrt(labels**2 * size // (4 * m))


def _labels_tried(size: int, m: int) -> int:
    """The most labels that a block tries. Where labels are scarce, it takes longer to hit one."""
    return min(m, 8 + 4 * m // size, 200)


def _block_count(k: int, n: int, m: int) -> int:
    """As many blocks as the queries are expected to pay for."""
    if k < 2:
        raise BoundcheckError(f"The knockout attack needs k >= 2, not k = {k}.")

    def queries(blocks: int) -> fmpq:
        scarcity = fmpq(m * blocks, n)
        each = max(fmpq(2 * m, m + 1) + min(scarcity / 2, fmpq(1, 3)), scarcity * 7 / 8)
        return blocks * min(each, fmpq(m - 1))

    return max(1, bisect_right(range(1, min(n, k) + 1), fmpq(k - 1), key=queries))


def knockout_value(k: int, n: int, m: int) -> arb:
    """The attack's mean accuracy on separated points, enclosed to about 15 digits."""
    blocks = block_sizes(n, _block_count(k, n, m))
    if k > MAX_QUERIES or blocks[0][0] > MAX_POINTS_PER_LABEL * m:
        raise LimitError("The knockout attack's recurrence is too large at this size.")
    with precision(_BITS):
        right = arb(fmpq(n, m))
        used = arb_poly([1])  # the law of the queries that earlier blocks want, cut off at k - 1
        for size, count in blocks:
            asked, gains = _one_block(size, m)
            cost = arb_poly([0, *(this - following for this, following in pairwise([*asked, arb(0)]))])
            power, powers_below = _powers(cost, count, k - 1)
            # A block's j-th query is made when it wants one and the earlier blocks want at most k - 1 - j.
            starts = used * powers_below
            in_time = list(accumulate(starts[queries] for queries in range(k - 1)))
            right += sum(gain * chance for gain, chance in zip(gains, reversed(in_time), strict=False))
            used = (used * power).truncate(k - 1)
        return right / n


def _powers(base: arb_poly, count: int, length: int) -> tuple[arb_poly, arb_poly]:
    """base^count and the sum of all lower powers, cut off at `length` coefficients."""
    if count == 0:
        return arb_poly([1]), arb_poly([])
    power, below = _powers(base, count // 2, length)
    power, below = _trimmed(power * power, length), _trimmed(below + below * power, length)
    return (_trimmed(power * base, length), below + power) if count % 2 else (power, below)


def _trimmed(law: arb_poly, length: int) -> arb_poly:
    """Cut off, with tiny coefficients blurred: Arb is slow to multiply very unequal ones."""
    tiny = arb(2) ** -_BITS
    blurred = arb(0, tiny)
    return arb_poly([blurred if abs(chance) < tiny else chance for chance in law.truncate(length).coeffs()])


def _one_block(size: int, m: int) -> tuple[list[arb], list[arb]]:
    """For a block's first, second, ... query: the chance that it is wanted, and the points that it gains.

    Counts are independent Poisson variables, given that they add up to `size`. For each best count so
    far, `racing` holds the Poisson weight of the undecided blocks as a polynomial in the sum of the counts.
    Counts are stored less `least`. What is left out has probability at most `lost`, and widens the balls.
    """
    mean, spread = size // m, 9 * isqrt(size // m) + 18
    least, most = max(0, mean - spread), min(size, mean + spread)
    outside = 1 - binomial_between_ball(size, fmpq(1, m), least, most)
    rate = arb(fmpq(size, m))
    log_factorial = cache(lambda count: arb(count + 1).lgamma())

    def poisson(count: int, labels: int) -> arb:
        if count < 0 or labels == 0:
            return arb(int(count == 0))
        return (count * (labels * rate).log() - labels * rate - log_factorial(count)).exp()

    def probability(weights: arb_poly, labels: int) -> arb:
        """From Poisson weights on the first `labels` counts: the other labels must make up the size."""
        rest = size - labels * least
        terms = (w * poisson(rest - s, m - labels) for s, w in enumerate(weights.coeffs()) if not w.is_zero())
        return sum(terms, arb(0)) / whole

    whole = poisson(size, m)
    masses = [poisson(count, 1) for count in range(least, most + 1)]
    one_count = arb_poly(masses)
    racing = {best: arb_poly([mass]).left_shift(best) for best, mass in enumerate(masses)}
    asked, gains, lost = [], [], outside
    for label in range(1, _labels_tried(size, m)):
        unclear = _unclear_lead(label + 1, size, m)
        behind = shortfall = gained = arb_poly([])  # over lower bests: weights, and those times the gap
        following = {}
        lost += outside
        for best, mass in enumerate(masses):
            shortfall += behind
            gained += (shortfall * mass).left_shift(best)
            weights = (behind * mass).left_shift(best)
            if best in racing:
                weights += racing[best] * one_count.truncate(best + 1)
                behind += racing[best]
            clear = max(0, (label + 1) * best - unclear)  # a smaller sum means a clear lead
            weights = weights.right_shift(clear)
            if (at_most := weights(arb(1)) / whole) < _NEGLIGIBLE:
                lost += at_most
            else:
                following[best] = weights.left_shift(clear)
        error = arb(0).union(lost)
        asked.append(probability(behind, label) + error)
        gains.append(probability(gained, label + 1) + size * error)
        racing = following
    return asked, gains
