"""Searches run in worker processes, so that a timeout, a crash or Ctrl-C loses nothing found so far."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.pool import Pool
from boundcheck.runtime.workers import Worker, WorkerLost, available_cores

MEMORY_BYTES = 4 * 2**30

Item = TypeVar("Item")

_idle: list[Worker] = []
"""Starting a worker takes longer than most claims do, so they are kept for the next run."""


@dataclass(frozen=True)
class Task(Generic[Item]):
    """`search(*arguments)` yields ever better items. It is killed after `seconds`, loading and compiling aside."""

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
    tasks: Sequence[Task[Item]],
    progress: Callable[[int, int], None] | None = None,
    *,
    finished: Callable[[int, Outcome[Item]], None] | None = None,
) -> list[Outcome[Item]]:
    """Run the tasks on all cores, starting them in order. After Ctrl-C each unfinished outcome says so.

    `progress` hears how many are done, out of how many. `finished` hears each task's index and outcome as
    soon as it ends. Both are called in the caller's thread.
    """
    outcomes = [Outcome[Item]() for _ in tasks]
    report = progress or (lambda done, total: None)
    pool, cores = Pool(MEMORY_BYTES, _idle), available_cores()
    drivers = [partial(_run, pool, *pair) for pair in zip(tasks, outcomes, strict=True)]
    with suppress(KeyboardInterrupt), closing(pool.drive(drivers, cores, Deadline(None))) as ended:
        pool.start(min(cores, len(tasks)))  # first, since a progress display may start a thread
        report(0, len(tasks))
        for done, (index, _) in enumerate(ended, start=1):
            if finished:
                finished(index, outcomes[index])
            report(done, len(tasks))
    return outcomes


def _run(pool: Pool, task: Task[Item], outcome: Outcome[Item]) -> None:
    with pool.worker() as worker:
        try:
            for item in worker.stream(
                task.search, *task.arguments, seconds=task.seconds, count_start_up=False
            ):
                outcome.last = item
            outcome.ending = "finished"
        except OutOfTime:
            outcome.ending = "timeout"
        except BoundcheckError as error:
            outcome.ending, outcome.error = "refused", error
        except Exception as error:  # whatever went wrong with this task, the others go on
            if not pool.stopped:
                outcome.ending, outcome.error = "failed", error
            worker.kill()
        outcome.seconds = worker.clock.now()
