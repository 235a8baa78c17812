"""What `optimal` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from boundcheck.exact.rationals import rational_text
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.strategy import Strategy
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.errors import BoundcheckError, LimitError


@dataclass(frozen=True, repr=False)
class Optimum(Displayed):
    """`low <= h(k, n, m) <= high`. The two are equal unless the work was `stopped`, which then says why."""

    k: int
    n: int
    m: int
    abstain: bool
    adaptive: bool
    low: Fraction
    high: Fraction
    method: str = field(compare=False)
    seconds: float = field(default=0.0, compare=False)
    stopped: str | None = field(default=None, compare=False)
    strategy: Strategy | None = field(default=None, compare=False)

    @staticmethod
    def of(problem: Instance, low: Fraction, high: Fraction, method: str) -> "Optimum":
        return Optimum(problem.k, problem.n, problem.m, problem.abstain, problem.adaptive, low, high, method)

    @property
    def problem(self) -> Instance:
        return Instance(self.k, self.n, self.m, self.abstain, self.adaptive)

    @property
    def exact(self) -> bool:
        return self.low == self.high

    @property
    def value(self) -> Fraction:
        if not self.exact:
            raise LimitError(f"{self.problem} is not known exactly ({self.stopped}); use low and high.")
        return self.low

    def __repr__(self) -> str:
        low, high = rational_text(self.low), rational_text(self.high)
        return (
            f"Optimum({self.problem} = {low})"
            if self.exact
            else f"Optimum({low} <= {self.problem} <= {high})"
        )


@dataclass(frozen=True)
class Optima(Displayed):
    """One result for each size, ordered by k, then n, then m. `table[k, n, m]` looks one up."""

    results: tuple[Optimum, ...]

    @property
    def complete(self) -> bool:
        """Was everything that was asked for done?"""
        return all(result.stopped is None for result in self.results)

    @property
    def value(self) -> Fraction:
        """h itself, when one size was asked for."""
        if len(self.results) != 1:
            raise BoundcheckError(f"There are {len(self.results)} results; choose one with [k, n, m].")
        return self.results[0].value

    def __getitem__(self, sizes: tuple[int, int, int]) -> Optimum:
        for result in self.results:
            if (result.k, result.n, result.m) == sizes:
                return result
        raise KeyError(sizes)

    def __iter__(self) -> Iterator[Optimum]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)
