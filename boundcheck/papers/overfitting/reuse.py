"""`budget`: Theorem 2's counting argument for a real benchmark.

A model of true accuracy p *strays* when its test accuracy differs from p by the tolerance or more; q is
the exact chance of that. k adaptive queries with A possible answers each can lead to at most
1 + A + ... + A^(k-1) models, so none strays, with probability 1 - δ, while that many times q is at most δ.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor
from typing import Literal

from flint import arb, fmpq, fmpz

from boundcheck.exact.binomial import binomial_between, binomial_mass_ball
from boundcheck.exact.enclosure import Enclosure, dyadic, precision
from boundcheck.exact.rationals import to_fmpq
from boundcheck.papers.overfitting.arguments import (
    MAX_SIZE,
    Count,
    delta_warnings,
    read_count,
    read_delta,
    read_share,
)
from boundcheck.papers.overfitting.bisection import first_true
from boundcheck.papers.overfitting.tails import upper_tail
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.errors import BoundcheckError, LimitError

MAX_POINTS = 10**12
MODELS_CAP = 10**4000  # Python neither prints nor reads a much longer integer by default
MIN_TOLERANCE_FOR_SOLVING = Fraction(1, 20_000)
_BITS = 64
_MAX_EXACT_BITS = 2**22


@dataclass(frozen=True)
class Budget(Displayed):
    """What a test set bears in the worst case. The counts are `None` when no model can stray at all.

    `fixed_models` is exact unless `capped`, when it is 10^4000 and the truth is larger. `stray_log10`
    encloses the decimal logarithm of q.
    """

    n: int
    accuracy: Fraction
    tolerance: Fraction
    delta: Fraction
    answers: int
    fixed_models: int | None
    adaptive_queries: int | None
    capped: bool
    stray_log10: Enclosure | None
    k: int | None = None
    solved_for: Literal["n", "tolerance"] | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return delta_warnings(self.delta)


@dataclass(frozen=True)
class _Benchmark:
    n: int
    p: Fraction
    tolerance: Fraction
    delta: Fraction
    given_answers: int | None

    @property
    def answers(self) -> int:
        return self.given_answers or self.n + 1

    @property
    def edges(self) -> tuple[int, int]:
        """A model strays with at most the first number of points right, or at least the second."""
        return floor(self.n * (self.p - self.tolerance)), ceil(self.n * (self.p + self.tolerance))

    def tails(self) -> tuple[arb, arb]:
        (low, high), p = self.edges, to_fmpq(self.p)
        return upper_tail(self.n, 1 - p, self.n - low), upper_tail(self.n, p, high)

    def stray(self) -> arb:
        below, above = self.tails()
        return below + above

    def exact_stray(self) -> fmpq:
        if self.n * self.p.denominator.bit_length() > _MAX_EXACT_BITS:
            raise LimitError("The exact binomial tail is too long a sum at this size.")
        low, high = self.edges
        return 1 - binomial_between(self.n, to_fmpq(self.p), low + 1, high - 1)

    def bears(self, k: int, stray: arb | None = None) -> bool:
        """Is (1 + A + ... + A^(k-1)) q <= δ?"""
        allowed = to_fmpq(self.delta) * (self.answers - 1)
        spent = (arb(self.answers) ** k - 1) * (self.stray() if stray is None else stray)
        if spent <= allowed or spent > allowed:
            return bool(spent <= allowed)
        return bool(self.exact_stray() * (fmpz(self.answers) ** k - 1) <= allowed)


def budget(
    *,
    accuracy: object,
    n: Count | None = None,
    tolerance: object = None,
    delta: object = "0.05",
    answers: Count | None = None,
    k: Count | None = None,
) -> Budget:
    """How many models a test set of n points can score to within `tolerance`, with probability 1 - `delta`.

    `answers` counts the possible replies to a query: n + 1 by default, 2 for pass or fail. Given k
    adaptive queries, it solves for whichever of n and `tolerance` is left out. Numbers are read exactly,
    from `0.756`, `"75.6%"` or `"1/3"`.
    """
    if (n is None) + (tolerance is None) > (k is not None):
        raise BoundcheckError("Give -n and --tolerance, or -k and one of them to solve for the other.")
    benchmark = _Benchmark(
        1 if n is None else read_count("n", n, at_least=1),
        read_share(accuracy, "accuracy"),
        Fraction(1) if tolerance is None else read_share(tolerance, "tolerance"),
        read_delta(delta),
        None if answers is None else read_count("answers", answers, at_least=2),
    )
    k = None if k is None else read_count("k", k, at_least=1)
    if benchmark.tolerance == 0:
        raise BoundcheckError("tolerance must be above 0.")
    if max(benchmark.n, benchmark.given_answers or 0) > MAX_POINTS or (k or 0) > MAX_SIZE:
        raise LimitError(f"n and answers may be at most {MAX_POINTS:,}, and k at most {MAX_SIZE:,}.")
    with precision(_BITS):
        if k is not None and n is None:
            return replace(_counts(_least_size(benchmark, k)), k=k, solved_for="n")
        if k is not None and tolerance is None:
            return replace(_counts(_least_tolerance(benchmark, k)), k=k, solved_for="tolerance")
        return replace(_counts(benchmark), k=k)


def _counts(benchmark: _Benchmark) -> Budget:
    given = benchmark.n, benchmark.p, benchmark.tolerance, benchmark.delta, benchmark.answers
    stray = benchmark.stray()
    if stray.is_zero():
        return Budget(*given, None, None, False, None)
    if not stray > 0 or stray.rel_accuracy_bits() < _BITS // 2:
        stray = arb(benchmark.exact_stray())
    ratio = to_fmpq(benchmark.delta) / stray
    models = MODELS_CAP + 1 if ratio > MODELS_CAP + 1 else _models(benchmark, ratio)
    queries = first_true(lambda k: not benchmark.bears(k, stray)) - 1
    size = Enclosure.of(stray.log() / arb(10).log())
    return Budget(*given, min(models, MODELS_CAP), queries, models > MODELS_CAP, size)


def _models(benchmark: _Benchmark, ratio: arb) -> int:
    """floor(δ/q), given a rough enclosure of δ/q."""
    if ratio < 1:
        return 0
    delta = to_fmpq(benchmark.delta)
    with precision(_BITS + dyadic(ratio.upper()).ceil().bit_length()):
        models = (delta / benchmark.stray()).floor().unique_fmpz()
    return int((delta / benchmark.exact_stray()).floor() if models is None else models)


def _least_tolerance(benchmark: _Benchmark, k: int) -> _Benchmark:
    """The least tolerance that bears k queries, on a decimal grid a hundred times finer than 1/n."""
    grid = 10 ** max(6, len(str(benchmark.n)) + 2)

    def at(steps: int) -> _Benchmark:
        return replace(benchmark, tolerance=Fraction(steps, grid))

    # Coming down from above avoids tiny tolerances, whose sums are long.
    high = grid + 1
    while high > 1 and at(high // 2).bears(k):
        high //= 2
    return at(bisect_left(range(high), True, lo=high // 2 + 1, key=lambda steps: at(steps).bears(k)))


def _least_size(benchmark: _Benchmark, k: int) -> _Benchmark:
    """The least n that bears k queries.

    Counts are whole numbers, so q falls with n in a sawtooth, and a size may pass while the next fails.
    The teeth span about 2/tolerance sizes. Bisection finds one crossing, and a scan the first one near it.
    """
    if benchmark.tolerance < MIN_TOLERANCE_FOR_SOLVING:
        raise LimitError(f"Solving for n needs a tolerance of at least {MIN_TOLERANCE_FOR_SOLVING}.")

    def bears(n: int) -> bool:
        return n > MAX_POINTS or replace(benchmark, n=n).bears(k)

    crossing = first_true(bears)
    if crossing > MAX_POINTS:
        raise LimitError(f"That needs more than {MAX_POINTS:,} test points.")
    here = replace(benchmark, n=max(1, crossing - ceil(4 / benchmark.tolerance)))
    with precision(2 * _BITS):
        below, above = here.tails()
        while not here.bears(k, below + above):
            following = replace(here, n=here.n + 1)
            (low, high), (next_low, next_high) = here.edges, following.edges
            below = _next_tail(below, here.n, 1 - here.p, here.n - low, following.n - next_low)
            above = _next_tail(above, here.n, here.p, high, next_high)
            here = following
            if (below + above).rel_accuracy_bits() < _BITS // 2:
                below, above = here.tails()
    return here


def _next_tail(tail: arb, n: int, p: Fraction, edge: int, next_edge: int) -> arb:
    """P[Binomial(n + 1, p) >= next_edge], from P[Binomial(n, p) >= edge], for next_edge >= edge."""
    hit, miss = arb(to_fmpq(p)), arb(to_fmpq(1 - p))

    def mass(size: int, count: int) -> arb:
        return binomial_mass_ball(size, hit, miss, count) if 0 <= count <= size else arb(0)

    return tail + hit * mass(n, edge - 1) - sum(mass(n + 1, count) for count in range(edge, next_edge))
