"""A point in time at which a search gives up."""

import math
import time
from collections.abc import Callable

from boundcheck.runtime.errors import BoundcheckError


class OutOfTime(Exception):
    """The budget is spent. Searches catch this and return what they have."""


class Clock:
    """A stopwatch, in seconds. It is running when it is made."""

    def __init__(self, origin: float | None = None) -> None:
        self._origin = time.monotonic() if origin is None else origin
        self._stopped_at: float | None = None
        self.observer: Callable[[bool], None] | None = None
        """Is told whether the clock runs, whenever that changes."""

    def now(self) -> float:
        return time.monotonic() - self._origin if self._stopped_at is None else self._stopped_at

    def stop(self) -> None:
        self._stopped_at = self.now()
        if self.observer:
            self.observer(False)

    def start(self) -> None:
        self._origin, self._stopped_at = time.monotonic() - self.now(), None
        if self.observer:
            self.observer(True)


CLOCK = Clock(origin=0)
"""This process's clock. It stops only in a worker whose parent observes it, while numba compiles."""


class Deadline:
    """`Deadline(None)` never expires."""

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not seconds > 0:
            raise BoundcheckError(f"timeout must be a positive number of seconds, not {seconds}.")
        self._end = math.inf if seconds is None else CLOCK.now() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - CLOCK.now())

    def expired(self) -> bool:
        return CLOCK.now() >= self._end

    def check(self) -> None:
        if self.expired():
            raise OutOfTime
