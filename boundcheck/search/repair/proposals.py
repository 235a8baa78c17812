"""What the parts of the search hand to each other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from boundcheck.claims.claim import Claim
from boundcheck.kernel.findings import Finding

Kind = Literal["condition", "constant", "factor", "term", "strictness", "direction", "sign", "index"]


@dataclass(frozen=True)
class Proposal:
    """A changed claim that is not proved yet."""

    kind: Kind
    text: str
    claim: Claim
    distance: float
    """How large the change is: 0 for `<=` in place of `<`, about 1 for a missing factor, 3 for a drastic one."""
    condition: str = ""

    @property
    def approach(self) -> str:
        """Proposals with the same approach are about as hard to prove. Few integer cases are often far easier."""
        return "cases" if self.claim.upto else self.kind

    def proved(self, proof: Finding) -> "Repair":
        table = self.claim.to_table(labels=False)
        return Repair(self.kind, self.text, table, self.condition, self.distance, proof)


Idea = Iterator[Proposal | float]
"""Proposals that make one change ever more generously. It is asked for the next when the last has failed.

A number is a guess at the distance of the next proposal, so that nearer ideas can go first.
"""


@dataclass(frozen=True)
class Repair:
    """A claim near the false one, which the kernel has proved."""

    kind: Kind
    text: str
    """The change in words, such as `assume n >= 4`."""
    claim: Mapping[str, Any]
    """The keys of the repaired claim, as `check` takes them."""
    condition: str
    """The assumption that was added, if that is the change."""
    distance: float = field(repr=False)
    proof: Finding = field(repr=False)
