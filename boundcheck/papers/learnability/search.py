"""The default engine: Python while that is quick, then the compiled search on all cores.

The open dimensions take turns, so that at a timeout each has had its share.
"""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from boundcheck.papers.learnability.brackets import Bracket
from boundcheck.papers.learnability.classes import Table
from boundcheck.papers.learnability.items import Item, OutOfSteps, PlainSearch, Problem, TooManyItems
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.workers import available_cores

# Python gets about as long as the kernel needs to start: to load, or only to set up a walk.
_STEPS_BEFORE_LOADING = 1_000_000
_STEPS_ONCE_LOADED = 6_000
_STEPS_OF_A_GLANCE = 100_000
_ENTRIES_WORTH_A_GLANCE = 250_000
_SLICE_SECONDS = 0.05
_SIDE_SHARE = 1 / 16
_MOST_THREADS = 256


def narrow_by_search(
    tables: Mapping[Bracket, Table], deadline: Deadline, threads: int | None, on_turn: Callable[[], None]
) -> None:
    """Close the brackets, or raise `OutOfTime`. One whose items outgrow the memory is left open."""
    problems = {}
    for bracket, table in tables.items():
        problems[bracket] = Problem(table, paired=bracket.paired, deadline=deadline)
        if len(table) * len(table[0]) > _ENTRIES_WORTH_A_GLANCE:
            _glance(bracket, problems[bracket])
    loading = "boundcheck.papers.learnability.walks" in sys.modules
    for bracket, problem in problems.items():
        with suppress(OutOfSteps, TooManyItems):
            plain = PlainSearch(_STEPS_ONCE_LOADED if loading else _STEPS_BEFORE_LOADING)
            while bracket.open:
                deadline.check()
                size = bracket.low + 1
                _record(bracket, size, plain.find(problem.items(size), size))
        loading = loading or bracket.open
    if not any(bracket.open for bracket in problems):
        return
    on_turn()

    from boundcheck.papers.learnability.walks import load_kernel

    load_kernel(deadline)
    threads = min(threads or available_cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        turns = [_turns(bracket, problem, pool, threads) for bracket, problem in problems.items()]
        while turns:
            deadline.check()
            turn = turns.pop(0)
            with suppress(StopIteration, TooManyItems):
                next(turn)
                turns.append(turn)
            on_turn()


def _glance(bracket: Bracket, problem: Problem) -> None:
    """Narrow both ends with a sample of the items, since listing them all may outlast a short timeout."""
    with suppress(OutOfSteps):
        plain = PlainSearch(_STEPS_OF_A_GLANCE)
        while bracket.open and (found := plain.find(problem.sample(bracket.low + 1), bracket.low + 1)):
            _record(bracket, bracket.low + 1, found)
    while bracket.open and len(problem.sample(bracket.high)) < bracket.high:
        bracket.at_most(bracket.high - 1, "search")


def _record(bracket: Bracket, size: int, found: list[Item] | None) -> None:
    bracket.record(size, None if found is None else [(item.point, item.codes) for item in found])


def _turns(bracket: Bracket, problem: Problem, pool: ThreadPoolExecutor, threads: int) -> Iterator[None]:
    """Narrow one bracket, a slice of time per turn.

    The main job is the exhaustive walk for one more point. A small share of the time goes to two others:
    narrow walks for the same size, which find a witness far sooner if there is one, and exhaustive
    walks from the top, which keep the interval short should time run out.
    """
    from boundcheck.papers.learnability.walks import Root, Walk

    def exhaust(size: int) -> Iterator[None]:
        walk = Walk(Root(problem.items(size)[::-1], problem.rows), size, threads=threads)
        while not walk.run(pool, _SLICE_SECONDS):
            yield
        _record(bracket, size, walk.found)

    def probe(size: int) -> Iterator[None]:
        root, width = Root(problem.items(size), problem.rows), 2
        while True:
            walk = Walk(root, size, threads=threads, width=width)
            while not walk.run(pool, _SLICE_SECONDS / 10):
                yield
            if walk.found or width >= len(root.items):
                return _record(bracket, size, walk.found)
            width += (width + 1) // 2
            yield

    def lower_the_top(size: int) -> Iterator[None]:
        while bracket.high > size:
            yield from exhaust(bracket.high)
            yield

    while bracket.open:
        size = bracket.low + 1
        spent = {probe(size): 0.0, exhaust(size): _SLICE_SECONDS / 4, lower_the_top(size): _SLICE_SECONDS}
        main = list(spent)[1]
        while bracket.low < size <= bracket.high:
            job = min(spent, key=spent.__getitem__)
            start = time.monotonic()
            try:
                next(job)
                spent[job] += (time.monotonic() - start) / (1 if job is main else _SIDE_SHARE)
            except StopIteration:
                del spent[job]
            yield
