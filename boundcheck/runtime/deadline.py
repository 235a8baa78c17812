"""A point in time at which a search gives up."""

import math
import time

from boundcheck.runtime.errors import BoundcheckError


class OutOfTime(Exception):
    """The budget is spent. Searches catch this and return what they have."""


class Deadline:
    """`Deadline(None)` never expires."""

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not seconds > 0:
            raise BoundcheckError(f"timeout must be a positive number of seconds, not {seconds}.")
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def expired(self) -> bool:
        return time.monotonic() >= self._end

    def check(self) -> None:
        if self.expired():
            raise OutOfTime
