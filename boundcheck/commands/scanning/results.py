"""What `scan` returns, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from boundcheck.kernel.findings import Sides
from boundcheck.runtime.display import Displayed

Status = Literal["suspect", "needs", "holds", "open", "definition", "unread"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Assumption:
    text: str
    """In the claim language."""
    origin: str
    """`file:line` for what the paper says; otherwise "flag", "convention", "evident" or "to be defined"."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """One relation of a formula. LaTeX is given with the paper's macros expanded."""

    file: str
    line: int
    """Where the relation's symbol stands."""
    relation: str
    left: str
    right: str
    status: Status
    reason: str = ""
    """Why it has this status, in a few words."""
    claim: Mapping[str, Any] | None = None
    """The keys of the claim that was decided. For `holds` and `needs`, `check` proves it as it stands."""
    reading: tuple[str, ...] = ()
    """The choices made where the notation has two readings, and the frames that were taken off both sides."""
    unknowns: Mapping[str, str] = field(default_factory=dict)
    """The LaTeX for each name of the claim that stands for something more than a letter."""
    assumptions: tuple[Assumption, ...] = ()
    condition: str = ""
    """With `needs`: the one more condition, in the claim language."""
    proof: tuple[str, ...] = ()
    """With `holds` and `needs`: its sentences, with formulas between backticks, as in `Result.argument`."""
    witness: Mapping[str, str] = field(default_factory=dict)
    sides: Sides | None = None
    """Their values at the witness."""
    repair: str = ""
    """With `suspect`: a nearby statement that is proved, if one was found."""

    @property
    def tex(self) -> str:
        return f"{self.left} {self.relation} {self.right}".strip()


@dataclass(frozen=True)
class Heading:
    """A theorem, a proof or a section."""

    name: str
    """Such as "Lemma", "Proof" or "Section"."""
    title: str
    """Plain words, with any formula between dollars."""
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Display:
    file: str
    line: int
    tex: str
    environment: str
    """Such as "align", or "" for a formula in the running text."""
    headings: tuple[Heading, ...]
    """What it stands under, outermost first. A proof comes after the statement that it proves."""
    steps: tuple[Step, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Scan(Displayed):
    main: str
    """The main file's name."""
    title: str = ""
    displays: tuple[Display, ...] = ()
    """Those that have a step, in the order of the source."""
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0
    remembered: int = 0
    """How many steps took their result from an earlier run."""
    interrupted: bool = False

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for display in self.displays for step in display.steps)

    @property
    def counts(self) -> dict[Status, int]:
        statuses = [step.status for step in self.steps]
        return {status: statuses.count(status) for status in STATUSES}

    @property
    def exit_code(self) -> int:
        return 1 if self.counts["suspect"] else 130 if self.interrupted else 0

    def __repr__(self) -> str:
        counted = (f"{status}={count}" for status, count in self.counts.items() if count)
        return f"Scan({', '.join([repr(self.main), *counted])})"
