"""Upper bounds on h from the information in the answers. docs/bounds.md has the proofs.

The kl bound charges ln(n + 1) nats for an answer. But an answer can only be surprising if it moves the
attacker's beliefs about the labels, and those cannot move far in all. The information bound charges about
half as much. Both hold with abstention.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import ceil

from boundcheck.exact.enclosure import Enclosure
from boundcheck.papers.overfitting.theorems import DETERMINANT_EXCESS, INFORMATION_EXCESS, KL_EXCESS

_BITS = 50
_ROUGH_BITS = 12


def kl_bound(k: int, n: int, m: int) -> Enclosure:
    """The largest h with n kl(h, 1/m) <= k ln(n + 1), enclosed."""
    return _largest(partial(KL_EXCESS.evaluate, k=k, n=n, m=m), m, _BITS)


def closed_determinant_bound(k: int, n: int, m: int) -> Enclosure:
    """The largest h that the closed form of the determinant bound allows, enclosed, for k >= 1."""
    return _largest(partial(DETERMINANT_EXCESS.evaluate, k=k, n=n, m=m), m, _BITS)


def information_bound(k: int, n: int, m: int) -> Enclosure:
    """The largest h that the information inequality allows, enclosed, at a w near the best one."""
    if k == 0:
        return Enclosure.of(Fraction(1, m))
    bound = _largest(partial(KL_EXCESS.evaluate, k=k, n=n, m=m), m, _ROUGH_BITS)
    for bits in (_ROUGH_BITS, _ROUGH_BITS, _BITS):
        # Any w from the least one up is valid. The best is close to n^2 (h - 1/m)^2/k.
        w = max(Fraction(n * (m - 1), 2 * m), ceil((n * (bound.high - Fraction(1, m))) ** 2 / k))
        bound = _largest(partial(INFORMATION_EXCESS.evaluate, k=k, n=n, m=m, w=w), m, bits)
    return bound


def _largest(excess: Callable[..., Enclosure], m: int, bits: int) -> Enclosure:
    """The largest x in [1/m, 1] at which a growing function, not positive at 1/m, is still not positive."""
    chance = low = Fraction(1, m)
    high = Fraction(1)
    if excess(x=high).high <= 0:
        return Enclosure(high, high)
    if excess(x=low).low == 0:
        return Enclosure(low, low)
    while (high - low) * 2**bits > high - chance:
        middle = (low + high) / 2
        value = excess(x=middle)
        if value.low > 0:
            high = middle
        elif value.high <= 0:
            low = middle
        else:
            break
    return Enclosure(low, high)
