"""What is known so far about each dimension. Engines narrow these; the definition has the last word."""

from dataclasses import dataclass, field
from itertools import permutations, product
from typing import Literal

Basis = Literal["counting", "search", "z3"]
Shape = Literal["set", "cube", "tree"]
"""What is shattered: a set, by patterns; a set, by a pseudo-cube; or a tree."""
Found = list[tuple[int, tuple[int, ...]]]
"""A point and its label codes, for each point of a shattered set or each node of a shattered tree."""


@dataclass(eq=False)
class Bracket:
    """`low <= dimension <= high`."""

    paired: bool
    adversarial: bool
    high: int
    shape: Shape = "set"
    basis: Basis = "counting"
    found: Found = field(default_factory=list)
    # The brackets of dimensions that are never larger than this one, and never smaller.
    below: list["Bracket"] = field(default_factory=list)
    above: list["Bracket"] = field(default_factory=list)

    @property
    def low(self) -> int:
        return len(self.found).bit_length() if self.shape == "tree" else len(self.found)

    @property
    def open(self) -> bool:
        return self.low < self.high

    def shattered(self, found: Found) -> None:
        if len(found) > len(self.found):
            self.found = found
            for other in self.above:
                if other.shape == "cube":  # a cube is a pseudo-cube
                    other.shattered(found)
                elif other.adversarial == self.adversarial:  # N-shattered by f1, f2 is G-shattered by f1
                    other.shattered([(point, codes[:1]) for point, codes in found])

    def record(self, size: int, found: Found | None) -> None:
        """The outcome of an exhaustive search for a witness of this size."""
        if found is None:
            self.at_most(size - 1, "search")
        else:
            self.shattered(found)

    def at_most(self, high: int, basis: Basis) -> None:
        if high < self.high:
            self.basis = basis
            self.high = high
            for other in self.below:
                other.at_most(high, basis)


def link(brackets: list[Bracket]) -> None:
    """Record that AN ≤ AG and AN ≤ Natarajan ≤ DS ≤ graph, so that one search can settle another."""
    sets = [bracket for bracket in brackets if bracket.shape == "set"]
    for smaller, larger in permutations(sets, 2):
        if smaller.paired and smaller.adversarial >= larger.adversarial:
            smaller.above.append(larger)
            larger.below.append(smaller)
    for ds, other in product((each for each in brackets if each.shape == "cube"), sets):
        if other.paired and not other.adversarial:
            other.above.append(ds)
            ds.below.append(other)
        elif not other.adversarial:
            other.below.append(ds)


def counting_bound(rows: int, points: int) -> int:
    """d shattered points need 2^d different rows."""
    return min(rows.bit_length() - 1, points)
