"""What the checker concludes about a claim."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from boundcheck.exact.outcomes import Rejected as Rejected

Verdict = Literal["proved", "refuted", "undefined", "vacuous", "checked", "unknown"]
Evidence = Mapping[str, Any]
"""JSON data, whose `kind` says how it is checked."""


@dataclass(frozen=True)
class Sides:
    """The comparison that fails at a witness, and the values of its sides."""

    left: str
    relation: str
    right: str
    left_value: str
    right_value: str
    """A fraction where the value is a rational of modest length; else `≈ ` and enough digits to tell."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Outside the kernel, only `unknown` ones are made."""

    verdict: Verdict
    method: str
    detail: str = ""
    witness: Mapping[str, str] = field(default_factory=dict)
    sides: Sides | None = None
    scope: str = ""
    constants: Mapping[str, str] = field(default_factory=dict)
    """The values for which a claim with unnamed constants was proved."""
    reading: str = ""
    """What the claim was read as: its variables and their ranges, in words."""
    notes: tuple[str, ...] = ()
    """Readings that the writer may not have meant."""
    open_goal: str = ""
    """With `unknown`: the step that the search could not prove."""
    trusts: tuple[str, ...] = ()
    evidence: Evidence | None = None
    explanation: tuple[str, ...] = ()
    argument: tuple[str, ...] = ()
    """The explanation with its formulas between backticks, to be typeset."""
    leaves: tuple[str, ...] = ()
    """The polynomial facts that the proof leaves to Z3, as SMT-LIB scripts."""

    def explained(self, argument: tuple[str, ...]) -> "Finding":
        plain = tuple(line.replace("`", "").replace(" == ", " = ") for line in argument)
        return replace(self, argument=argument, explanation=plain)
