"""The public functions: one value in this process, or a table of them on workers."""

import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import product
from math import inf, log

from boundcheck.papers.overfitting.optimum.brackets import bracketed, narrowed
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.job import Computation
from boundcheck.papers.overfitting.optimum.ledger import Ledger
from boundcheck.papers.overfitting.optimum.methods import TINY_SECONDS, Method, best_method
from boundcheck.papers.overfitting.optimum.results import Optima, Optimum
from boundcheck.papers.overfitting.optimum.sizes import Sizes, problems_of
from boundcheck.papers.overfitting.optimum.strategy import MAX_LEAVES, MAX_POINTS, MAX_QUERIES, Strategy
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer
from boundcheck.runtime.executors import Executor, InlineExecutor, SchedulerLost, gather, open_executor
from boundcheck.runtime.files import FilePath
from boundcheck.runtime.workers import WorkerLost, available_cores

Progress = Callable[[int, int], None]  # sizes done, and in all

_GIB = 2**30
_LEAST_MEMORY = 0.75  # GiB: numba alone reserves about a third of it
_MOST_JOBS_A_CORE = 4
_INLINE_MEMORY = _GIB // 2
_INLINE_SECONDS = 600
_HOPELESS_SECONDS = 10**7
_SHARED_SECONDS = 5  # longer work than this is spread over all the workers
_MOST_QUERIES_SEARCHED = 20
_HERE_SECONDS = 1  # so much tiny work is done sooner than workers could start


@lru_cache(maxsize=2**16, typed=True)
def optimal_value(k: int, n: int, m: int, *, abstain: bool = False, adaptive: bool = True) -> Fraction:
    """h(k, n, m), exactly, in this process. Raises `LimitError` at once if it would take over ten minutes."""
    problem = Instance.checked(k, n, m, abstain, adaptive)
    method = best_method(problem)
    if method is None or method.seconds > _INLINE_SECONDS or method.bytes > 4 * _INLINE_MEMORY:
        raise LimitError(f"{problem} is too large to compute here. 'boundcheck optimal' can bracket it.")
    job = Computation(problem, InlineExecutor(), _INLINE_MEMORY)
    method.solve(job)
    return job.low


def estimated_seconds(k: int, n: int, m: int, *, abstain: bool = False) -> float:
    """Roughly how long `optimal_value` takes once its compiled loops are loaded; infinite where it cannot start."""
    method = best_method(Instance.checked(k, n, m, abstain, True))
    return method.seconds if method else inf


def optimal(
    k: Sizes,
    n: Sizes,
    m: Sizes,
    *,
    abstain: bool = False,
    adaptive: bool = True,
    strategy: bool = False,
    csv: FilePath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    memory: float = 2,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Optima:
    """The mean accuracy of the best attack with k queries on n points with m classes, exactly.

    Each size is an integer, several, or text such as "1..8" or "2,3,10". With `strategy`, each result holds
    an optimal decision tree. `csv` names a file that takes each row as it finishes, and from which a rerun
    resumes. Work runs in `jobs` processes (by default one for each core) or on the Dask cluster at
    `scheduler`, with `memory` GiB for each process. At the `timeout`, at Ctrl-C, or where a size is too
    large, a result has rigorous `low` and `high`, and `stopped` says why.
    """
    problems, deadline = problems_of(k, n, m, abstain, adaptive), Deadline(timeout)
    jobs = available_cores() if jobs is None else require_integer("jobs", jobs, at_least=1)
    jobs = min(jobs, _MOST_JOBS_A_CORE * available_cores())
    if not _LEAST_MEMORY <= memory <= 2**20:
        raise BoundcheckError(
            f"memory is in GiB for each process, and at least {_LEAST_MEMORY}; not {memory}."
        )
    for problem in problems if strategy else []:
        _require_small_tree(problem)
    ledger = None if csv is None else Ledger(csv)
    table = _Table(problems, strategy, int(memory * _GIB), ledger, progress)
    reason = "too large"
    try:
        with open_executor(jobs, scheduler, deadline, table.memory_bytes) as executor:
            table.fill(executor, deadline, start_here=scheduler is None)
    except SchedulerLost:
        reason = "scheduler lost"
    except OutOfTime:
        reason = "timeout"
    except KeyboardInterrupt:
        reason = "interrupted"
    return table.finish(reason)


def _require_small_tree(problem: Instance) -> None:
    k, n, m = problem.k, problem.n, problem.m
    if n > MAX_POINTS or min(k, n * m) > MAX_QUERIES or min(k * log(n + 1), n * log(m)) > log(MAX_LEAVES):
        raise LimitError(
            f"The strategy for {problem} could be too large. The limits are {MAX_LEAVES:,} leaves, "
            f"{MAX_POINTS:,} points and {MAX_QUERIES} queries."
        )


def _stricter(problem: Instance) -> tuple[Instance, Method] | None:
    """A quick problem with fewer queries or no abstention whose best attack may be perfect, or nearly."""
    for k, abstain in product(range(min(problem.k, _MOST_QUERIES_SEARCHED), 1, -1), (problem.abstain, False)):
        if k * log(problem.n + 1) < problem.n * log(problem.m):
            break
        method = best_method(stricter := replace(problem, k=k, abstain=abstain))
        if stricter != problem and method and method.seconds < _SHARED_SECONDS:
            return stricter, method
    return None


def _result(job: Computation, method: str, seconds: float) -> Optimum:
    result = replace(Optimum.of(job.problem, job.low, job.high, method), seconds=seconds)
    if job.tree is None:
        return result
    strategy = Strategy(result.k, result.n, result.m, result.abstain, result.adaptive, job.low, job.tree)
    return replace(result, strategy=strategy)


def _solve_alone(problem: Instance, method: Method, memory_bytes: int, wants_tree: bool) -> Optimum:
    job, start = Computation(problem, InlineExecutor(), memory_bytes, wants_tree), time.monotonic()
    method.solve(job)
    return _result(job, method.name, time.monotonic() - start)


class _Table:
    """The sizes are solved from the quickest to the slowest, so that a timeout costs as few as possible."""

    def __init__(
        self,
        problems: list[Instance],
        wants_tree: bool,
        memory_bytes: int,
        ledger: Ledger | None,
        progress: Progress | None,
    ) -> None:
        self.memory_bytes = memory_bytes
        self._problems, self._wants_tree, self._ledger, self._progress = (
            problems,
            wants_tree,
            ledger,
            progress,
        )
        self._partial = dict(ledger.rows) if ledger else {}
        resumed = (self._partial.get(problem) for problem in problems if not wants_tree)
        self._done = {result.problem: result for result in resumed if result and result.exact}
        self._reasons: dict[Instance, str] = {}

    def fill(self, executor: Executor, deadline: Deadline, *, start_here: bool) -> None:
        self._record([])
        queue = []
        for problem in self._open(self._problems):
            deadline.check()
            method = best_method(problem)
            if method is None or method.seconds > _HOPELESS_SECONDS:
                self._reasons[problem] = "too large"
            elif method.bytes > self.memory_bytes:
                self._reasons[problem] = "memory"
            else:
                queue.append((problem, method))
        methods = dict(sorted(queue, key=lambda item: item[1].seconds))
        alone = {
            problem: partial(_solve_alone, problem, method, self.memory_bytes, self._wants_tree)
            for problem, method in methods.items()
            if method.seconds < _SHARED_SECONDS
        }
        patience = Deadline(_HERE_SECONDS)
        for problem, call in alone.items():
            if start_here and not patience.expired() and self._is_tiny(problem, methods[problem]):
                deadline.check()
                self._record([call()])
        quick = self._open(alone)
        if len(quick) >= executor.slots:
            # If one of them fails, those that are left are tried one at a time below.
            with (
                suppress(MemoryError, WorkerLost),
                closing(executor.run([alone[p] for p in quick])) as results,
            ):
                for _, result in results:
                    self._record([result])
        for problem in self._open(methods):
            self._solve_together(problem, methods[problem], executor)
        stand_ins = dict(filter(None, map(_stricter, self._reasons)))
        with suppress(MemoryError, WorkerLost):
            calls = [partial(_solve_alone, *pair, self.memory_bytes, False) for pair in stand_ins.items()]
            self._partial |= {result.problem: result for result in gather(executor, calls)}

    def _is_tiny(self, problem: Instance, method: Method) -> bool:
        small_tree = not self._wants_tree or problem.n * log(problem.m) < log(2000)
        return not method.compiled and method.seconds < TINY_SECONDS and small_tree

    def _solve_together(self, problem: Instance, method: Method, executor: Executor) -> None:
        job, start = Computation(problem, executor, self.memory_bytes, self._wants_tree), time.monotonic()
        try:
            method.solve(job)
            self._record([_result(job, method.name, time.monotonic() - start)])
        except MemoryError:
            self._reasons[problem] = "memory"
        except WorkerLost:
            self._reasons[problem] = "worker lost"
        finally:
            result, earlier = _result(job, method.name, time.monotonic() - start), self._partial.get(problem)
            self._partial[problem] = narrowed(result, earlier.low, earlier.high) if earlier else result

    def finish(self, reason: str) -> Optima:
        """Bracket whatever is not done."""
        known = [*self._partial.values(), *self._done.values()]
        unfinished = []
        for result in bracketed(self._open(self._problems), known):
            finished = result.exact and not self._wants_tree
            unfinished.append(
                replace(result, stopped=None if finished else self._reasons.get(result.problem, reason))
            )
        self._record(unfinished)
        return Optima(tuple(self._done[problem] for problem in self._problems))

    def _open(self, problems: Iterable[Instance]) -> list[Instance]:
        return [problem for problem in problems if problem not in self._done]

    def _record(self, results: list[Optimum]) -> None:
        if self._ledger:
            self._ledger.record(results)
        self._done |= {result.problem: result for result in results}
        if self._progress:
            self._progress(len(self._done), len(self._problems))
