"""Memory and threads for the compiled search. Importing this loads numba."""

from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numba.core import event
from numpy.typing import NDArray

from boundcheck.papers.learnability import bitsets as k
from boundcheck.papers.learnability.items import Item
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.lanes import NARROW_LANES

Words = NDArray[np.int64]

_FIRST_ARENA_WORDS = 2**18
_TICKETS_PER_THREAD = 32


def _words(count: int) -> Words:
    """Zeros that start on a cache line, so that no block of lanes straddles two."""
    raw = np.zeros(count + NARROW_LANES, np.int64)
    skip = -raw.ctypes.data // 8 % NARROW_LANES
    return raw[skip : skip + count]


class _StopCompiling(event.Listener):  # type: ignore[misc]
    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline

    def on_start(self, _: Any) -> None:
        self._deadline.check()

    def on_end(self, _: Any) -> None:
        pass


def load_kernel(deadline: Deadline) -> None:
    """Compile the kernel or fetch it from the cache, minding the deadline between the compiler's passes."""
    state, shared = _words(k.STATE), _words(k.SHARED)
    shared[k.PAUSE] = 1
    with event.install_listener("numba:run_pass", _StopCompiling(deadline)):
        k.advance(state.ctypes.data, shared.ctypes.data)


class Root:
    """The items as the kernel's first node, in the order given. Walks only read it."""

    def __init__(self, items: list[Item], rows: int) -> None:
        self.items = items
        self.words = -(-rows // 64)
        self.padded = -(-len(items) // NARROW_LANES) * NARROW_LANES
        text = b"".join([side.to_bytes(8 * self.words, "little") for item in items for side in item[:2]])
        sides = np.frombuffer(text.ljust(16 * self.words * self.padded, b"\0"), "<i8")
        self.bits = _words(sides.size)
        self.bits[:] = sides.reshape(-1, NARROW_LANES, 2, self.words).transpose(0, 3, 2, 1).ravel()
        self.ends = np.array([self.words], np.int64)
        self.ids = np.arange(len(items), dtype=np.int64)


class _Thread:
    """What one thread needs to walk."""

    def __init__(self, root: Root, size: int, width: int, parts: int) -> None:
        span = max(root.padded, 2**size, k.BUCKETS + 1)
        self.scratch = _words(k.SCRATCH_ARRAYS * span)
        self._row = _words(root.padded)
        self._state = state = _words(k.STATE + size * k.FRAME)
        state[k.SIZE], state[k.WIDTH], state[k.PARTS] = size, width, parts
        state[k.SCRATCH], state[k.SPAN] = self.scratch.ctypes.data, span
        frame = state[k.STATE :]
        frame[k.COUNT], frame[k.WORDS], frame[k.CELLS] = len(root.items), root.words, 1
        for field, array in (k.BITS, root.bits), (k.ENDS, root.ends), (k.IDS, root.ids), (k.SLACK, self._row):
            frame[field] = array.ctypes.data
        self._make_arena(_FIRST_ARENA_WORDS)

    def _make_arena(self, words: int) -> None:
        self._arena = _words(words)
        self._state[k.STATE + k.FREE] = self._arena.ctypes.data
        self._state[k.LIMIT] = self._arena.ctypes.data + self._arena.nbytes

    def advance(self, shared: Words) -> int:
        while (status := k.advance(self._state.ctypes.data, shared.ctypes.data)) == k.NEEDS_ROOM:
            self._make_arena(2 * self._arena.size)
            self._state[k.DEPTH], self._state[k.AGAIN] = 0, 1
        if status == k.FOUND:
            shared[k.PAUSE] = 1
        return status


class Walk:
    """One search for `size` ≥ 2 shattered items, run a slice of time at a time. `width` makes it partial."""

    def __init__(self, root: Root, size: int, *, threads: int, width: int | None = None) -> None:
        self.found: list[Item] | None = None
        self._root, self._size = root, size
        parts = 1 if width or size == 2 else -(-_TICKETS_PER_THREAD * threads // max(len(root.items), 1))
        self._threads = [_Thread(root, size, width or k.UNLIMITED, parts) for _ in range(threads)]
        self._shared = _words(k.SHARED)

    def run(self, pool: ThreadPoolExecutor, seconds: float) -> bool:
        """Go on for about this long. True when the walk is over: `found` then holds the answer."""
        self._shared[k.PAUSE] = 0
        running = []
        try:
            running += [pool.submit(thread.advance, self._shared) for thread in self._threads]
            wait(running, timeout=seconds)
        finally:  # also at Ctrl-C
            self._shared[k.PAUSE] = 1
        statuses = [future.result() for future in running]
        if k.FOUND in statuses:
            ids = self._threads[statuses.index(k.FOUND)].scratch[: self._size]
            self.found = [self._root.items[index] for index in ids]
        return self.found is not None or k.PAUSED not in statuses
