"""An allowance of work, so that a search reaches the same verdict on a slow machine."""

from boundcheck.runtime.deadline import Deadline, OutOfTime

SECOND = 1_000_000
"""Units of work that a laptop does in about a second."""


class Budget:
    """Work is counted, not timed. A deadline, where there is one, can only cut it short."""

    def __init__(self, work: float, deadline: Deadline | None = None) -> None:
        self.left = work
        self.deadline = deadline or Deadline(None)
        self._whole: Budget | None = None

    def spend(self, work: float) -> None:
        """Count work, and raise `OutOfTime` once there is none left."""
        budget: Budget | None = self
        while budget is not None:
            budget.left -= work
            budget = budget._whole
        if self.left < 0 or self.deadline.expired():
            raise OutOfTime

    def part(self, work: float) -> "Budget":
        """At most `work` of what is left. What the part spends, the whole has spent too."""
        part = Budget(min(work, self.left), self.deadline)
        part._whole = self
        return part

    def share(self, fraction: float) -> "Budget":
        """A part with this fraction of the work that is left, and a little more than that of the time."""
        part = self.part(self.left * fraction)
        part.deadline = Deadline(max(1e-9, self.deadline.remaining() * fraction ** (3 / 4)))
        return part

    def exhausted(self) -> bool:
        return self.left <= 0 or self.deadline.expired()
