"""Child processes that can be stopped from outside.

Z3, FLINT and compiled loops can overrun any timeout, so they run here. A worker is a fresh
interpreter that never imports the caller's `__main__`: scripts and notebooks need no guard.
"""

import atexit
import contextlib
import inspect
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import IO, Any

from boundcheck.runtime.deadline import Deadline


class WorkerLost(Exception):
    """The process ended in the middle of a call: it was killed, or ran out of memory."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Worker:
    """One child process. Functions must be importable, and arguments and results must pickle."""

    def __init__(self, *, memory_bytes: int | None = None) -> None:
        start = f"from {__name__} import _serve; _serve({memory_bytes})"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # OpenBLAS reserves memory for each of its threads, which would count against the limit.
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        )
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        atexit.register(self.kill)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def stream(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Iterator[Any]:
        """What a generator function yields, as it comes; for a plain function, its one result.

        Past `seconds` the process is killed and `OutOfTime` is raised. It is also killed when the
        caller stops listening, as at Ctrl-C.
        """
        deadline = Deadline(None if seconds is None else max(seconds, 1e-9))
        kind = "item"
        value: Any = None
        try:
            assert self._process.stdin is not None
            with contextlib.suppress(OSError, ValueError):  # a dead child is reported by its listener
                _send(self._process.stdin, (function, args))
            while kind == "item":
                try:
                    kind, value = self._replies.get(timeout=min(deadline.remaining(), 1.0))
                except queue.Empty:
                    deadline.check()
                    if not self.alive:
                        raise WorkerLost from None
                    continue
                if kind == "item":
                    yield value
        finally:
            if kind not in ("done", "error"):
                self.kill()
        if kind == "error":
            raise value
        if kind == "lost":
            raise WorkerLost

    def call(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Any:
        """The result of a plain function."""
        return list(self.stream(function, *args, seconds=seconds))[-1]

    def kill(self) -> None:
        atexit.unregister(self.kill)
        self._process.kill()
        self._process.wait()
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(pipe))
        self._replies.put(("lost", None))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _serve(memory_bytes: int | None) -> None:
    """The child's life: answer calls until the parent goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # stray printing must not reach the pipe
    if memory_bytes is not None and sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    calls: queue.SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]] = queue.SimpleQueue()

    def read_calls() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # even in the middle of a call, so that no orphan is left

    threading.Thread(target=read_calls, daemon=True).start()
    while True:
        function, args = calls.get()
        try:
            result = function(*args)
            for item in result if inspect.isgenerator(result) else [result]:
                _send(replies, ("item", item))
            _send(replies, ("done", None))
        except Exception as error:
            error.add_note(traceback.format_exc())
            _send(replies, ("error", error))
