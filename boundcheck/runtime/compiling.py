"""numba, with its cache where there is room for one. Import this only when a compiled loop is needed."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from boundcheck.runtime.deadline import CLOCK

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first call. The code releases the GIL, so threads can run it side by side."""
    try:
        return cast(Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # numba found no writable folder for its cache
        return cast(Function, numba.njit(nogil=True)(function))


class _StopClock(event.Listener):  # type: ignore[misc]
    """Compiling is not searching: a verdict must not depend on whether the cache is warm."""

    _depth = 0  # the compiler's lock is taken again for each function that another calls

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1 and CLOCK.observer:
            CLOCK.stop()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0 and CLOCK.observer:
            CLOCK.start()


event.register("numba:compiler_lock", _StopClock())
