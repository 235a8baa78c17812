"""Where work runs: in this process, in local worker processes, or on a Dask cluster.

All three have one interface. Both parallel ones run each call in a `Worker`, so a call can be stopped at
any moment and cannot take more than its share of memory, on a cluster too.
"""

import contextlib
import logging
import queue
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from functools import partial
from typing import Any, Protocol, TypeVar

from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.pool import Pool
from boundcheck.runtime.workers import WorkerLost

Result = TypeVar("Result")
Calls = Sequence[Callable[[], Result]]

_CONNECT_SECONDS = 10
_FETCH_SECONDS = 10
_POLL_SECONDS = 0.2
_WATCH_SECONDS = 2
_log = logging.getLogger("boundcheck")


class SchedulerLost(OutOfTime):
    """As at a deadline, nothing more can be computed, and what was finished is kept."""


class Executor(Protocol):
    on_one_machine: bool  # then a call that runs alone may use `slots` threads

    @property
    def slots(self) -> int:
        """How many calls run at once."""

    def run(self, calls: Calls[Result]) -> Generator[tuple[int, Result], None, None]:
        """Each call's index and result, as it finishes. Calls start in order; they and their results must pickle.

        A call whose process dies is tried again before `WorkerLost` is raised. At the deadline `OutOfTime`
        is raised. When the caller stops listening, for whatever reason, the remaining calls are stopped.
        """


def gather(executor: Executor, calls: Calls[Result]) -> list[Result]:
    """All the results, in the order of the calls."""
    results = dict(executor.run(calls))
    return [results[index] for index in range(len(calls))]


class InlineExecutor:
    """In this process, with no clock."""

    on_one_machine = True
    slots = 1

    def run(self, calls: Calls[Result]) -> Generator[tuple[int, Result], None, None]:
        for index, call in enumerate(calls):
            yield index, call()


class LocalExecutor:
    on_one_machine = True

    def __init__(self, jobs: int, deadline: Deadline, memory_bytes: int | None = None) -> None:
        self.slots = jobs
        self._deadline, self._memory_bytes = deadline, memory_bytes
        self._pool = Pool(memory_bytes)

    def run(self, calls: Calls[Result]) -> Generator[tuple[int, Result], None, None]:
        self._deadline.check()
        pool = self._pool
        try:
            yield from pool.drive([partial(pool.call, call) for call in calls], self.slots, self._deadline)
        finally:
            if pool.stopped:
                self.close()

    def close(self) -> None:
        self._pool.close()
        self._pool = Pool(self._memory_bytes)


_pools_on_cluster: dict[str, Pool] = {}  # in a Dask worker, one for each client


def _call_on_cluster(name: str, memory_bytes: int | None, call: Callable[[], Any]) -> Any:
    """Dask cannot stop a running task, so the task hands its call to a child process that can be stopped."""
    return _pools_on_cluster.setdefault(name, Pool(memory_bytes)).call(call)


def _close_on_cluster(name: str) -> None:
    _pools_on_cluster.setdefault(name, Pool(None)).close()


class DaskExecutor:
    """Every worker of the cluster needs the same version of boundcheck."""

    on_one_machine = False

    def __init__(self, address: str, deadline: Deadline, memory_bytes: int | None = None) -> None:
        try:
            import distributed
        except ImportError:
            raise BoundcheckError("A scheduler needs Dask: pip install distributed.") from None
        # Dask logs a traceback for each thing that a lost connection breaks.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._address, self._watched, self._idle = address, time.monotonic(), False
        self._deadline, self._memory_bytes, self._name = deadline, memory_bytes, uuid.uuid4().hex
        try:
            seconds = max(min(_CONNECT_SECONDS, deadline.remaining()), 1)
            self._client = distributed.Client(address, timeout=seconds, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BoundcheckError(f"Cannot reach a Dask scheduler at {address}: {error}") from None

    @property
    def slots(self) -> int:
        return max(self._threads(), 1)

    def _threads(self) -> int:
        """Raises `SchedulerLost`, and says so once when there is no worker."""
        try:
            threads: int = sum(self._client.nthreads().values()) if self._client.status == "running" else -1
        except (OSError, RuntimeError, AttributeError):  # the last, if Dask drops the connection meanwhile
            threads = -1
        if threads < 0:
            raise SchedulerLost(f"the Dask scheduler at {self._address} was lost")
        if not threads and not self._idle:
            _log.warning("The Dask scheduler at %s has no workers. Waiting for one.", self._address)
        self._watched, self._idle = time.monotonic(), not threads
        return threads

    def run(self, calls: Calls[Result]) -> Generator[tuple[int, Result], None, None]:
        import distributed

        self._deadline.check()
        self._threads()
        started: dict[Any, int] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            for index, call in enumerate(calls):
                task = _call_on_cluster, self._name, self._memory_bytes, call
                future = self._client.submit(*task, pure=False, priority=-index)
                started[future] = index
                future.add_done_callback(finished.put)
            while started:
                self._deadline.check()
                try:
                    future = finished.get(timeout=_POLL_SECONDS)
                    result = future.result(min(self._deadline.remaining(), _FETCH_SECONDS))
                except queue.Empty:
                    if time.monotonic() > self._watched + _WATCH_SECONDS:
                        self._threads()
                    continue
                except TimeoutError:  # lost with its worker, the result is being computed again
                    finished.put(future)
                    continue
                yield started.pop(future), result
        except (distributed.KilledWorker, futures.CancelledError):
            self._threads()
            raise WorkerLost from None
        except ImportError as error:
            raise BoundcheckError(
                f"The cluster needs this version of boundcheck installed: {error}."
            ) from None
        finally:
            if started:
                self._stop(list(started))

    def close(self) -> None:
        self._stop([])
        self._client.close()

    def _stop(self, unfinished: list[Any]) -> None:
        name, self._name = self._name, uuid.uuid4().hex
        if self._client.status == "running":
            with contextlib.suppress(OSError):  # the scheduler has gone
                self._client.cancel(unfinished)
                self._client.run(_close_on_cluster, name, on_error="ignore")


@contextlib.contextmanager
def open_executor(
    jobs: int, scheduler: str | None, deadline: Deadline, memory_bytes: int | None = None
) -> Iterator[Executor]:
    """`jobs` local processes, or the cluster of the scheduler at an address. No process outlives the block."""
    executor: LocalExecutor | DaskExecutor
    if scheduler is None:
        executor = LocalExecutor(jobs, deadline, memory_bytes)
    else:
        executor = DaskExecutor(scheduler, deadline, memory_bytes)
    with contextlib.closing(executor):
        yield executor
