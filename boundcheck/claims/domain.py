"""A claim's domain: whether a point is in it, how far it reaches, and its integer points in order."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import count, product
from typing import Literal

from flint import fmpq

from boundcheck.algebra.evaluation import Evaluator, Point
from boundcheck.builtins.ranges import Box, may_be
from boundcheck.claims.problem import Problem
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.language.tree import size_of
from boundcheck.runtime.budget import Budget

Status = Literal["outside", "true", "false", "undefined"]
Grid = Mapping[str, range]
"""A range for each integer variable."""

_FARTHEST = [2**2**level for level in range(10)]
_SMALL_GRID = 16
_LARGE_GRID = 10**5
_EXTRA_ROUNDS = 6


def in_domain(problem: Problem, evaluator: Evaluator, point: Point) -> bool:
    """Whether every assumption is defined and true. The integers' values are taken to be integers."""
    undecided, values = None, {**problem.objects, **point}
    for assumption in problem.assumptions:
        try:
            if not evaluator.holds(assumption, values):
                return False
        except Undefined:
            return False
        except Undecided as error:
            undecided = error
    if undecided is not None:
        raise undecided
    return True


def status(problem: Problem, evaluator: Evaluator, point: Point) -> Status:
    """The claim at one point, with certainty, or `Undecided`."""
    if not in_domain(problem, evaluator, point):
        return "outside"
    try:
        return "true" if evaluator.holds(problem.show, {**problem.objects, **point}) else "false"
    except Undefined:
        return "undefined"


def _inhabitable(problem: Problem, box: Box, budget: Budget) -> bool:
    return all(_outlook(problem, True, box, budget))


def _prunable(problem: Problem, box: Box, budget: Budget) -> bool:
    return any(_outlook(problem, False, box, budget))


def _outlook(problem: Problem, truth: bool, box: Box, budget: Budget) -> Iterator[bool]:
    budget.spend(10 + 4 * sum(map(size_of, problem.assumptions)))
    return (may_be(truth, assumption, box) for assumption in problem.assumptions)


def bounds(problem: Problem, budget: Budget, within: Box | None = None) -> dict[str, Interval] | None:
    """A box with integer ends that holds the whole domain, or its part `within`. None when that is empty."""
    box = {name: Interval() for name in problem.variables} | dict(within or {})
    for _ in range(len(box) + _EXTRA_ROUNDS):
        if any(side.empty for side in box.values()) or not _inhabitable(problem, box, budget):
            return None
        before = dict(box)
        for name in box:
            for way in (1, -1):
                box[name] = _tightened(problem, box, name, way, budget)
        if box == before:
            break
    return None if any(side.empty for side in box.values()) else box


def _tightened(problem: Problem, box: Box, name: str, way: int, budget: Budget) -> Interval:
    """One variable's interval, with its upper (`way` = 1) or lower end moved inward."""

    def turned(side: Interval) -> Interval:
        return side if way == 1 else -side

    def reaches(end: int) -> bool:
        beyond = box[name] & turned(Interval(fmpq(end)))
        return not beyond.empty and _inhabitable(problem, {**box, name: beyond}, budget)

    first_beyond = _first_false(reaches)
    if first_beyond is None:
        return box[name]
    return box[name] & turned(Interval(None, fmpq(first_beyond - (name in problem.integers))))


def _first_false(test: Callable[[int], bool]) -> int | None:
    """An integer at which the test fails: the least one, if the test never turns true again."""
    if test(_FARTHEST[-1]):
        return None
    false = next(end for end in (0, *_FARTHEST) if not test(end))
    true = 0 if false else next((-end for end in _FARTHEST if test(-end)), -_FARTHEST[-1])
    while false - true > 1:
        middle = (true + false) // 2
        true, false = (middle, false) if test(middle) else (true, middle)
    return false


def limits(problem: Problem, whole: Box) -> dict[str, Interval]:
    """The box that `upto` cuts from the whole one. Where there is no least value, it limits the size."""
    cuts = {
        name: Interval(-abs(fmpq(limit)) if whole[name].low is None else None, fmpq(limit))
        for name, limit in problem.upto.items()
    }
    return {name: side & cuts.get(name, Interval()) for name, side in whole.items()}


def growing_grids(problem: Problem, box: Box) -> Iterator[Grid]:
    """Ever larger grids around the box's point nearest 0. If the box is bounded, the last is all of it."""
    names = [name for name in problem.variables if name in problem.integers]
    for size in _sizes():
        sides = {name: _around_least(box[name], size) for name in names}
        yield {name: range(int(side.low or 0), int(side.high or 0) + 1) for name, side in sides.items()}
        if all(side == box[name] for name, side in sides.items()):
            return


def _sizes() -> Iterator[int]:
    """0, 1, 2, … and then round numbers, each about a quarter more than the last."""
    yield from range(10)
    for power in count():
        yield from (step * 10**power for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80))


def _around_least(side: Interval, size: int) -> Interval:
    nearest = abs(side).low or fmpq(0)
    reach = max(nearest, fmpq(size)) if nearest < 10 else nearest + size
    return side & Interval(-reach, reach)


def new_points(
    problem: Problem, box: Box, grid: Grid, done: Grid | None, budget: Budget
) -> list[dict[str, fmpq]]:
    """The grid's points outside `done`, smallest first, less those that are certainly not in the domain."""
    found: list[tuple[int, ...]] = []
    pending = [dict(grid)]
    while pending:
        part = pending.pop()
        if done is not None and all(
            part[name][0] in done[name] and part[name][-1] in done[name] for name in part
        ):
            continue
        sides = {name: Interval(fmpq(span[0]), fmpq(span[-1])) for name, span in part.items()}
        if not _inhabitable(problem, {**box, **sides}, budget):
            continue
        size = math.prod(span.stop - span.start for span in part.values())
        if size <= _SMALL_GRID or (size <= _LARGE_GRID and not _prunable(problem, {**box, **sides}, budget)):
            budget.spend(2 * size)
            found += product(*part.values())
            continue
        name = max(part, key=lambda name: part[name].stop - part[name].start)
        middle = (part[name].start + part[name].stop) // 2
        pending += [
            part | {name: range(part[name].start, middle)},
            part | {name: range(middle, part[name].stop)},
        ]
    if done is not None:
        found = [point for point in found if not all(map(range.__contains__, done.values(), point))]
    found.sort(
        key=lambda point: (
            max(map(abs, point), default=0),
            sum(map(abs, point)),
            [(abs(v), -v) for v in point],
        )
    )
    return [dict(zip(grid, map(fmpq, point), strict=True)) for point in found]
