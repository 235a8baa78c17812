"""Child processes that can be stopped from outside.

Z3, FLINT and compiled loops can overrun any timeout, so they run here. A worker is a fresh interpreter
that never imports the caller's `__main__`, so scripts and notebooks need no guard. The command line forks
its workers instead, which saves loading everything twice.
"""

import atexit
import contextlib
import gc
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
from typing import IO, Any, NoReturn

from boundcheck.runtime.deadline import CLOCK, Clock, OutOfTime

_RECURSION_LIMIT = 10_000
_START_UP_SECONDS = 600
_LENGTH_BYTES = 8
_OBJECTS_BETWEEN_COLLECTIONS = 300_000
# OpenBLAS reserves memory for each of its threads, which would count against a worker's limit.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}

_forking_allowed = False
_living: set["Worker"] = set()


class WorkerLost(Exception):
    """The process ended in the middle of a call: it was killed, or ran out of memory."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allow_forking() -> None:
    """For a program that owns its process, before it loads NumPy. macOS's libraries do not survive a fork."""
    global _forking_allowed
    _forking_allowed = sys.platform == "linux" and os.path.isdir("/proc/self/task")
    os.environ.update(_ENVIRONMENT)


def collect_rarely() -> None:
    """Loading and searching make many objects and few cycles. Python's default looks for those too often."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _can_fork() -> bool:
    """A lock that another thread holds at the fork would never be released in the child."""
    return _forking_allowed and len(os.listdir("/proc/self/task")) == 1


class Worker:
    """One child process. Functions must be importable, and arguments and results must pickle."""

    def __init__(self, *, memory_bytes: int | None = None) -> None:
        self._process = _Fork(memory_bytes) if _can_fork() else _spawn(memory_bytes)
        assert self._process.stdin is not None and self._process.stdout is not None
        self._calls, self._replies = self._process.stdin, self._process.stdout
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._listener: threading.Thread | None = None  # started late, so that more workers can be forked
        self.clock = Clock()
        """The time that the latest call has counted."""
        _living.add(self)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def stream(
        self,
        function: Callable[..., Any],
        *args: Any,
        seconds: float | None = None,
        count_start_up: bool = True,
    ) -> Iterator[Any]:
        """What a generator function yields, as it comes; for a plain function, its one result.

        Past `seconds` the process is killed and `OutOfTime` is raised. It is also killed when the caller
        stops listening, as at Ctrl-C. Start-up is loading the function and compiling any loops that it runs.
        """
        self.clock, in_all = Clock(), Clock()
        if not count_start_up:
            self.clock.stop()
        limit = float("inf") if seconds is None else seconds
        kind = ""
        try:
            self._request((function, args), count_start_up)
            while kind not in ("done", "error"):
                left = min(limit - self.clock.now(), limit + _START_UP_SECONDS - in_all.now())
                kind, value = self._reply(min(max(left, 0), 1))
                if kind == "item":
                    yield value
                elif kind == "clock":
                    (self.clock.start if value else self.clock.stop)()
                if left <= 0 and kind not in ("done", "error"):
                    raise OutOfTime
        finally:
            self.clock.stop()
            if kind not in ("done", "error"):
                self.kill()
        if kind == "error":
            raise value

    def call(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Any:
        """The result of a plain function."""
        return list(self.stream(function, *args, seconds=seconds))[-1]

    def kill(self) -> None:
        _living.discard(self)
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._calls.close()
        if self._listener is None:
            self._replies.close()

    def _request(self, call: object, count_start_up: bool) -> None:
        if self._listener is None:
            self._listener = threading.Thread(target=self._listen, daemon=True)
            self._listener.start()
        message = pickle.dumps((pickle.dumps(call), count_start_up))
        with contextlib.suppress(OSError, ValueError):  # a dead child is reported by its listener
            _send(self._calls, message)

    def _reply(self, seconds: float) -> tuple[str, Any]:
        try:
            message = self._inbox.get(timeout=seconds)
        except queue.Empty:
            if self.alive:
                return "silence", None
            message = None
        if message is None:
            raise WorkerLost
        kind, value = pickle.loads(message)
        return kind, value

    def _listen(self) -> None:
        with contextlib.suppress(OSError, ValueError), self._replies:
            for message in _messages(self._replies):
                self._inbox.put(message)
        self._inbox.put(None)


@atexit.register
def _kill_all() -> None:
    for worker in list(_living):
        worker.kill()


def _spawn(memory_bytes: int | None) -> "subprocess.Popen[bytes]":
    start = f"import os; from {__name__} import _serve; _serve(os.dup(0), os.dup(1), {memory_bytes})"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", start],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


class _Fork:
    """A copy of this process, with the part of `Popen`'s interface that `Worker` uses."""

    def __init__(self, memory_bytes: int | None) -> None:
        (calls, to_child), (from_child, replies) = os.pipe(), os.pipe()
        self.stdin: IO[bytes] = os.fdopen(to_child, "wb")
        self.stdout: IO[bytes] = os.fdopen(from_child, "rb")
        self._lock = threading.Lock()
        self._status: int | None = None
        self._pid = os.fork()
        if self._pid == 0:
            try:
                gc.freeze()  # collecting the parent's objects would copy their pages
                # A child notices its parent's death only if no other process holds the parent's ends.
                held: list[IO[bytes]] = [self.stdin, self.stdout, *(worker._calls for worker in _living)]
                for pipe in held:
                    pipe.close()
                _serve(calls, replies, memory_bytes)
            finally:
                os._exit(1)
        os.close(calls)
        os.close(replies)

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> None:
        self._reap(0)

    def kill(self) -> None:
        with self._lock, contextlib.suppress(ProcessLookupError):
            if self._status is None:
                os.kill(self._pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        with self._lock:
            if self._status is None:
                try:
                    ended, status = os.waitpid(self._pid, options)
                except ChildProcessError:  # SIGCHLD is ignored, so the system has reaped it
                    ended, status = self._pid, 0
                self._status = status if ended else None
            return self._status


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """The whole messages, until the other end is closed."""
    while len(header := pipe.read(_LENGTH_BYTES)) == _LENGTH_BYTES:
        if len(message := pipe.read(length := int.from_bytes(header))) == length:
            yield message


def _serve(calls: int, replies: int, memory_bytes: int | None) -> NoReturn:
    """The child's life: answer calls until the parent goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    sys.setrecursionlimit(_RECURSION_LIMIT)
    collect_rarely()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in {0, 1, 2} - {calls, replies}:  # stray printing must reach neither the pipe nor the user
        os.dup2(nowhere, standard)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", errors="ignore")
    if memory_bytes is not None and sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    outbox, sending = os.fdopen(replies, "wb"), threading.Lock()

    def reply(kind: str, value: object = None) -> None:
        with sending:
            _send(outbox, pickle.dumps((kind, value)))

    def listen() -> None:
        try:
            for message in _messages(os.fdopen(calls, "rb")):
                inbox.put(message)
        finally:
            os._exit(0)  # even in the middle of a call, so that no orphan is left

    threading.Thread(target=listen, daemon=True).start()
    while True:
        call, count_start_up = pickle.loads(inbox.get())
        CLOCK.observer = None if count_start_up else lambda running: reply("clock", running)
        try:
            function, args = pickle.loads(call)
            reply("clock", True)
            result = function(*args)
            for item in result if inspect.isgenerator(result) else [result]:
                reply("item", item)
            reply("done")
        except Exception as error:
            error.add_note(traceback.format_exc())
            reply("error", error)
