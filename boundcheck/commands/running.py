"""Searches run in worker processes, so that a timeout, a crash or Ctrl-C loses nothing found so far."""

import importlib
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.workers import Worker, WorkerLost, available_cores

MEMORY_BYTES = 4 * 2**30
_RECURSION_LIMIT = 10_000
_START_UP_SECONDS = 300

Item = TypeVar("Item")

_idle: list[Worker] = []
"""Starting a worker takes longer than most claims do, so they are kept for the next run."""


@dataclass(frozen=True)
class Task(Generic[Item]):
    """`search(*arguments)` yields ever better items. It is killed after `seconds`, start-up aside."""

    search: Callable[..., Iterator[Item]]
    arguments: tuple[Any, ...]
    seconds: float | None


@dataclass
class Outcome(Generic[Item]):
    last: Item | None = None
    seconds: float = 0.0
    ending: Literal["finished", "timeout", "interrupt", "refused", "failed"] = "interrupt"
    error: Exception | None = None

    @property
    def reason(self) -> str:
        """Why the search did not run to its end."""
        match self.ending, self.error:
            case "timeout", _:
                return "stopped at the timeout"
            case "interrupt", _:
                return "interrupted"
            case _, MemoryError() | WorkerLost():
                return f"the search crashed, or needed more than {MEMORY_BYTES // 2**30} GiB of memory"
            case "failed", error:
                return f"the search failed, which is a fault in boundcheck: {error!r:.200}"
        return str(self.error or "")


def early_deadline(timeout: float | None) -> Deadline:
    """A little before the worker is killed, so that a search can end tidily and say what it tried."""
    return Deadline(None if timeout is None else timeout - min(0.4, timeout / 10))


def run_tasks(
    tasks: Sequence[Task[Item]], progress: Callable[[int, int], None] | None = None
) -> list[Outcome[Item]]:
    """Run the tasks on all cores. `progress` hears how many are done, out of how many."""
    outcomes = [Outcome[Item]() for _ in tasks]
    crew = _Crew()
    with ThreadPoolExecutor(available_cores()) as threads:
        try:
            futures = [threads.submit(crew.run, task, outcomes[place]) for place, task in enumerate(tasks)]
            report = progress or (lambda done, total: None)
            report(0, len(tasks))
            for done, future in enumerate(as_completed(futures), start=1):
                future.result()
                report(done, len(tasks))
        except KeyboardInterrupt:
            pass  # each unfinished outcome says so
        finally:
            crew.stop()
    return outcomes


class _Crew:
    """The workers that one run has at work."""

    def __init__(self) -> None:
        self._busy: set[Worker] = set()
        self._stopped = False
        self._lock = threading.Lock()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._busy:
                worker.kill()

    def run(self, task: Task[Item], outcome: Outcome[Item]) -> None:
        with self._lock:
            if self._stopped:
                return
            worker = _spare_worker()
            self._busy.add(worker)
        started = time.monotonic()
        try:
            worker.call(_prepare, task.search.__module__, seconds=_START_UP_SECONDS)
            started = time.monotonic()
            for item in worker.stream(task.search, *task.arguments, seconds=task.seconds):
                outcome.last = item
            outcome.ending = "finished"
        except OutOfTime:
            outcome.ending = "timeout"
        except BoundcheckError as error:
            outcome.ending, outcome.error = "refused", error
        except Exception as error:  # whatever went wrong with this task, the others go on
            if not self._stopped:
                outcome.ending, outcome.error = "failed", error
            worker.kill()
        outcome.seconds = time.monotonic() - started
        with self._lock:
            self._busy.discard(worker)
            _idle.append(worker)


def _spare_worker() -> Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return Worker(memory_bytes=MEMORY_BYTES)
        if worker.alive:
            return worker


def _prepare(module: str) -> None:
    sys.setrecursionlimit(_RECURSION_LIMIT)
    importlib.import_module(module)
