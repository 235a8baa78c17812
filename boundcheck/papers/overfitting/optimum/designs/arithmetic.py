"""The numbers that the compiled loops count in, and how far they can be trusted.

Where the type holds every integer up to the largest score, nothing is ever rounded. Beyond that, floats
propose and big integers decide. Every float is made from positive numbers by sums, products and maxima, so
after r roundings of relative error at most u it is within a factor 1 ± ru/(1 - ru) of the truth. Only offers
that close to the best one can be the best.
"""

from dataclasses import dataclass
from math import inf

from boundcheck.papers.overfitting.optimum.instance import Instance

_PRECISION = 53
_EXPONENTS = 1022  # from 2^-1022 to 2^1022, floats have their full precision
# Rescaled, a row's total is at least 2^-n, and all that underflows is far below its rounding error.
_RESCALED_ONE = 2.0**1000
_MAX_RESCALED_POINTS = 1900


@dataclass(frozen=True)
class NumberFormat:
    dtype: str
    one: float = 1.0  # stands for one labeling, or for probability 1 when rescaled
    margin: float = 1.0  # an offer below this fraction of the best is certainly worse
    exact_below: float = inf
    rescaled: bool = False  # counts would overflow, so labels have weights that sum to 1

    @property
    def exact(self) -> bool:
        return self.margin == 1

    @property
    def bytes(self) -> int:
        return int(self.dtype[-2:]) // 8


def arithmetic_for(problem: Instance, *, narrow: bool = False) -> NumberFormat | None:
    """A kind of number that is safe, if there is one: of 32 bits if that is possible and wanted."""
    bits = (problem.n * problem.labelings).bit_length()
    if narrow and bits <= 31:
        return NumberFormat("int32")
    if bits <= _PRECISION:
        return NumberFormat("float64")
    if bits <= 2 * _EXPONENTS:
        one = 2.0 ** min(0, _EXPONENTS - bits)
        return NumberFormat("float64", one, _margin(problem), one * 2.0**_PRECISION)
    if problem.k == 2 and not problem.abstain and problem.n <= _MAX_RESCALED_POINTS:
        return NumberFormat("float64", _RESCALED_ONE, _margin(problem), 0.0, rescaled=True)
    return None


def _margin(problem: Instance) -> float:
    k, n = problem.k, problem.n
    # Each point: a weight, a product and k sums. Then one sum over at most n types, and one for each answer.
    roundings = n * (k + 2) + (n + 2) + k * n
    # Two offers err in opposite directions. Doubling that covers second-order terms, underflow and this test.
    return 1 - 4 * roundings * 2.0**-_PRECISION
