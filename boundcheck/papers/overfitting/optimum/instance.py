"""The question: k queries, n test points, m classes, and the rules that the attacker plays by."""

from dataclasses import dataclass
from fractions import Fraction

from boundcheck.papers.overfitting.arguments import checked_sizes

Labels = tuple[int, ...]
Query = tuple[int | None, ...]  # None abstains: it is wrong whatever the label


@dataclass(frozen=True, order=True)
class Instance:
    k: int
    n: int
    m: int
    abstain: bool = False
    adaptive: bool = True

    @staticmethod
    def checked(k: object, n: object, m: object, abstain: bool, adaptive: bool) -> "Instance":
        """A problem from a user's arguments."""
        return Instance(*checked_sizes(k, n, m), bool(abstain), bool(adaptive))

    @property
    def labelings(self) -> int:
        count: int = self.m**self.n
        return count

    def accuracy(self, score: int) -> Fraction:
        """A score is the number of correct predictions, summed over all labelings."""
        return Fraction(score, self.n * self.labelings)

    @property
    def rules(self) -> str:
        return " with abstention" * self.abstain + " without adapting" * (not self.adaptive)

    def __str__(self) -> str:
        return f"h({self.k}, {self.n}, {self.m}){self.rules}"
