"""The question: k queries, n test points, m classes, and the rules that the attacker plays by."""

from dataclasses import dataclass
from fractions import Fraction

from boundcheck.runtime.errors import require_integer

Labels = tuple[int, ...]
Query = tuple[int | None, ...]  # None abstains: it is wrong whatever the label


@dataclass(frozen=True, order=True)
class Problem:
    k: int
    n: int
    m: int
    abstain: bool = False
    adaptive: bool = True

    @staticmethod
    def checked(k: object, n: object, m: object, abstain: bool, adaptive: bool) -> "Problem":
        """A problem from a user's arguments."""
        return Problem(
            require_integer("k", k, at_least=0),
            require_integer("n", n, at_least=1),
            require_integer("m", m, at_least=2),
            bool(abstain),
            bool(adaptive),
        )

    @property
    def labelings(self) -> int:
        count: int = self.m**self.n
        return count

    def accuracy(self, score: int) -> Fraction:
        """A score is the number of correct predictions, summed over all labelings."""
        return Fraction(score, self.n * self.labelings)

    def __str__(self) -> str:
        rules = " with abstention" * self.abstain + " without adapting" * (not self.adaptive)
        return f"h({self.k}, {self.n}, {self.m}){rules}"
