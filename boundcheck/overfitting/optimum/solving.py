"""Pick a method for a problem, and run it."""

from fractions import Fraction
from functools import cache
from math import comb

from boundcheck.overfitting.optimum import columns
from boundcheck.overfitting.optimum.problem import Problem
from boundcheck.runtime.errors import LimitError


@cache
def optimal_value(k: int, n: int, m: int, *, abstain: bool = False, adaptive: bool = True) -> Fraction:
    """h(k, n, m), exactly. Raises `LimitError` at once where the size is hopeless."""
    problem = Problem.checked(k, n, m, abstain, adaptive)
    if k == 0:
        return Fraction(1, m)
    if k >= n * (m - 1):
        return Fraction(1)
    if k == 1 and n <= 100_000:
        v = n // m + 1
        return Fraction(1, m) + problem.accuracy(v * comb(n, v) * (m - 1) ** (n - v))
    if k > 5 or n > (0, 0, 200, 25, 8, 4)[k]:
        raise LimitError(f"{problem} is too large to compute exactly.")
    return problem.accuracy(columns.best_score(problem))
