"""What `sharpen` returns."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from boundcheck.commands.results import FAILED, PASSED, UNSETTLED
from boundcheck.kernel.findings import Finding
from boundcheck.runtime.display import Displayed

Direction = Literal["largest", "smallest"]


@dataclass(frozen=True)
class End:
    """The kernel's finding about the claim with one value, written in the claim language, for the constant."""

    value: str
    finding: Finding


@dataclass(frozen=True, kw_only=True)
class Sharp(Displayed):
    """The best value of a constant is between `low` and `high`, on the part of the domain in `scope`.

    An end is None unless it is established: the claim holds there, or it fails there.
    """

    constant: str
    direction: Direction | None = None
    """Whether the best value is the largest or the smallest for which the claim holds."""
    low: Fraction | None = None
    high: Fraction | None = None
    scope: str = ""
    holds: End | None = None
    fails: End | None = None
    beyond_scope: End | None = None
    """A failure outside the scope, at a value which holds within it."""
    among: str = ""
    """The values of the constant among which this is the best, if the claim may hold again beyond them."""
    elsewhere: End | None = None
    """Such a value."""
    monotone: bool = False
    """The claim was shown to get only harder past the failing end, among values of the ends' sign."""
    hopeless: bool = False
    """The claim was shown to fail for every value."""
    detail: str = ""
    reading: str = ""
    """The plain form of a claim that was given in LaTeX."""
    notes: tuple[str, ...] = ()

    @property
    def witness(self) -> dict[str, str] | None:
        """Where the bound is tight: the claim fails here at the failing end."""
        return None if self.fails is None else dict(self.fails.finding.witness)

    @property
    def exit_code(self) -> int:
        enclosed = self.low is not None and self.high is not None
        return FAILED if self.hopeless else PASSED if enclosed and not self.scope else UNSETTLED
