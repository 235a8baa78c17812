"""What is known so far about each dimension. Engines narrow these; the definition has the last word."""

from dataclasses import dataclass, field
from typing import Literal

Basis = Literal["counting", "search", "z3"]


@dataclass(eq=False)
class Bracket:
    """`low <= dimension <= high`. `found` holds a point and its label codes for each shattered point."""

    paired: bool
    adversarial: bool
    high: int
    basis: Basis = "counting"
    found: list[tuple[int, tuple[int, ...]]] = field(default_factory=list)
    # The brackets of dimensions that are never larger than this one, and never smaller.
    below: list["Bracket"] = field(default_factory=list)
    above: list["Bracket"] = field(default_factory=list)

    @property
    def low(self) -> int:
        return len(self.found)

    @property
    def open(self) -> bool:
        return self.low < self.high

    def shattered(self, found: list[tuple[int, tuple[int, ...]]]) -> None:
        if len(found) > self.low:
            self.found = found
            for other in self.above:
                if other.adversarial == self.adversarial:  # N-shattered by f1, f2 is G-shattered by f1
                    other.shattered([(point, codes[:1]) for point, codes in found])

    def at_most(self, high: int, basis: Basis) -> None:
        if high < self.high:
            self.basis = basis
            self.high = high
            for other in self.below:
                other.at_most(high, basis)


def link(brackets: list[Bracket]) -> None:
    """Record that AN ≤ AG and AN ≤ Natarajan ≤ graph, so that one search can settle another."""
    for smaller in brackets:
        for larger in brackets:
            if smaller is not larger and smaller.paired and smaller.adversarial >= larger.adversarial:
                smaller.above.append(larger)
                larger.below.append(smaller)


def counting_bound(rows: int, points: int) -> int:
    """d shattered points need 2^d different rows."""
    return min(rows.bit_length() - 1, points)
