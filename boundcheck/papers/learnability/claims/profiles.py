"""A claim about classes, reduced to ranges of whole numbers.

A *measure* is a number that Z3 can speak of: a dimension or a size, of a class variable or of a class made
from one. The claim sees a class only through measures, each with a few possible values. So the claim is
evaluated, rigorously and with any arithmetic, for every combination of values, and a *case* is a box of
values on which it has one status. Z3 is left to say whether some class lies in the box.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from boundcheck.algebra.evaluation import Evaluator, Point
from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.exact.outcomes import Undecided
from boundcheck.language.signatures import Function
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError

DIMENSIONS = ("graph", "natarajan", "ag", "an", "ds", "littlestone")
_STEPS = ("corrupt", "corrupt_partial", "loss_class")


class NoEncoding(Exception):
    """The claim applies to a class variable a function of which Z3 cannot speak."""


class Derived(NamedTuple):
    """A class variable after some class-to-class functions, innermost first."""

    variable: str
    steps: tuple[str, ...] = ()


class Measure(NamedTuple):
    function: str
    of: Derived


Limits = tuple[tuple[Measure, int, int], ...]
"""Measures, each with its least and greatest value."""


@dataclass(frozen=True)
class Case:
    status: str  # as `domain.status` gives it, or "undecided"
    limits: Limits

    def on(self, variable: str) -> Limits:
        return tuple(limit for limit in self.limits if limit[0].of.variable == variable)


class _Unset(Exception):
    """The evaluation has reached a measure that has no value yet."""


def cases(problem: Problem, point: Point, level: int, budget: Budget) -> list[Case]:
    """Cases that cover all classes of at most `level` points, with the numeric variables at `point`."""
    ranges = {each.name: each for each in problem.classes}
    values: dict[Measure, int] = {}

    def possible(measure: Measure) -> range:
        allowed = ranges[measure.of.variable]
        points = min(level, allowed.points)
        rows = allowed.most_hypotheses(points, allowed.labels)
        if measure.function == "labels":
            return range(0 if measure.of.steps else 1, allowed.labels + measure.of.steps.count("corrupt") + 1)
        if measure.function in DIMENSIONS:
            return range(min(points, rows.bit_length() - 1) + 1)
        return range(1, (points if measure.function == "points" else rows) + 1)

    def look_up(name: str, of: Derived) -> Any:
        lossless = "loss_class" not in of.steps  # a loss class has two labels, and points of its own
        if name in _STEPS:
            return Derived(of.variable, (*of.steps, name))
        if name == "vc":
            if lossless and look_up("labels", of) > 2:
                raise BoundcheckError("the class has more than two labels")
            name = "graph"
        sized = (name in ("points", "labels") and lossless) or (name == "hypotheses" and not of.steps)
        if name not in DIMENSIONS and not sized:
            raise NoEncoding
        if Measure(name, of) not in values:
            raise _Unset(Measure(name, of))
        return values[Measure(name, of)]

    known = problem.vocabulary
    vocabulary = known.with_functions(
        {name: _symbolic(known.functions[name], look_up) for name in problem.functions_used}
    )
    symbolic_point = {**point, **{name: Derived(name) for name in ranges}}

    def branch() -> list[Case]:
        try:
            return [Case(domain.status(problem, Evaluator(vocabulary, budget=budget), symbolic_point), ())]
        except Undecided:
            return [Case("undecided", ())]
        except _Unset as unset:
            measure: Measure = unset.args[0]

        def given(value: int) -> list[Case]:
            values[measure] = value
            return branch()

        found = []
        for below, run in groupby(possible(measure), key=given):
            same = list(run)
            limit = () if len(same) == len(possible(measure)) else ((measure, same[0], same[-1]),)
            found += [Case(case.status, (*limit, *case.limits)) for case in below]
        del values[measure]
        return found

    return branch()


def _symbolic(function: Function, look_up: Callable[[str, Derived], Any]) -> Function:
    """The function as it is on ordinary arguments, and `look_up` on a class variable."""

    def either(on_ordinary: Callable[..., Any], on_derived: Callable[[Derived], Any], *args: Any) -> Any:
        derived = [arg for arg in args if isinstance(arg, Derived)]
        return on_derived(derived[0]) if derived else on_ordinary(*args)

    compute = partial(either, function.compute, partial(look_up, function.name))
    return replace(function, compute=compute, cost=partial(either, function.cost, lambda _: 10))
