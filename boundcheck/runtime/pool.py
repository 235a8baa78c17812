"""The pool of worker processes behind every command."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from typing import TypeVar

from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.workers import Worker, WorkerLost

Result = TypeVar("Result")


class Pool:
    """Workers start when needed, and wait in `idle` for the next call. Pools may share that list."""

    def __init__(self, memory_bytes: int | None, idle: list[Worker] | None = None) -> None:
        self._memory_bytes = memory_bytes
        self._idle = [] if idle is None else idle
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self.stopped = False

    def start(self, count: int) -> None:
        """Have so many workers ready. They can be forked only now, before there are threads to drive them."""
        for _ in range(count - len(self._idle)):
            self._idle.append(Worker(memory_bytes=self._memory_bytes))

    @contextmanager
    def worker(self) -> Iterator[Worker]:
        """A worker for the caller alone. Raises `CancelledError` once the pool is stopped."""
        with self._lock:
            if self.stopped:
                raise futures.CancelledError
            worker = self._take_idle() or Worker(memory_bytes=self._memory_bytes)
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.discard(worker)
                if worker.alive:
                    self._idle.append(worker)

    def call(self, call: Callable[[], Result]) -> Result:
        """The result of a call. If its process dies, it is tried once more."""
        result: Result
        with suppress(WorkerLost), self.worker() as worker:
            result = worker.call(call)
            return result
        with self.worker() as worker:
            result = worker.call(call)
            return result

    def drive(
        self, drivers: Sequence[Callable[[], Result]], slots: int, deadline: Deadline
    ) -> Generator[tuple[int, Result], None, None]:
        """Run functions that use this pool's workers, `slots` at a time and in order, each in a thread.

        Yields each one's index and result as it finishes. If the caller stops listening, or the deadline
        passes, the pool is stopped.
        """
        threads, left = futures.ThreadPoolExecutor(slots), len(drivers)
        try:
            self.start(min(slots, len(drivers)))
            started = {threads.submit(driver): index for index, driver in enumerate(drivers)}
            for future in futures.as_completed(started, min(deadline.remaining(), threading.TIMEOUT_MAX)):
                result, left = future.result(), left - 1
                yield started.pop(future), result
        except TimeoutError:
            raise OutOfTime from None
        finally:
            if left:
                self.stop()
            threads.shutdown(cancel_futures=True)

    def stop(self) -> None:
        """Kill the workers that are busy, and lend no more."""
        with self._lock:
            self.stopped = True
            for worker in self._busy:
                worker.kill()

    def close(self) -> None:
        """Kill the idle workers too."""
        self.stop()
        while worker := self._take_idle():
            worker.kill()

    def _take_idle(self) -> Worker | None:
        with suppress(IndexError):
            while not (worker := self._idle.pop()).alive:
                worker.kill()
            return worker
        return None
