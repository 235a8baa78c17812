"""The mildest value of a constant at which a claim fails: the constant is a variable, and is minimised."""

import contextlib
import math
from dataclasses import replace
from random import Random

from flint import fmpq

from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.exact.interval import Interval
from boundcheck.language.tree import Num, Var, op
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.refute.chart import Atlas
from boundcheck.search.refute.margins import MarginEvaluator, Objective, Point, Reading, Scale
from boundcheck.search.refute.search import Search

_ROUGH, _FINE = 1e-3, 1e-11
_ROUNDS = 4


def mildest_failure(problem: Problem, constant: str, way: int, start: fmpq, budget: Budget) -> Point | None:
    """A point at which the claim seems to fail, with the constant as little beyond `start` as was found.

    The points at which the claim fails are taken as a domain. Where the claim can be solved for the
    constant, the best constant at each point is then an end of the constant's span.
    """
    beyond = op(">" if way > 0 else "<", Var(constant), Num(start - way))
    failures = replace(problem, show=beyond, assumptions=(*problem.assumptions, op("not", problem.show)))
    evaluator, objective = MarginEvaluator(failures), Objective(beyond, Scale.PLAIN)
    evaluator.most_work = budget.left / 100
    best: tuple[float, Point | None] = (math.inf, None)

    def observe(point: Point, reading: Reading) -> None:
        nonlocal best
        if reading.inside and reading.margin < best[0]:
            best = reading.margin, point

    with contextlib.suppress(OutOfTime):
        box = domain.bounds(
            problem, budget, {constant: Interval(start) if way > 0 else Interval(None, start)}
        )
        if box is None:
            return None
        search = Search(Atlas(evaluator, Random(0), last=constant), evaluator, box, observe)
        for left in range(_ROUNDS, 0, -1):
            stint = budget.part(budget.left / left)
            evaluator.budget = stint.part(stint.left * 0.6)
            with contextlib.suppress(OutOfTime):
                while not search.exhausted:
                    search.simple_points(objective)
                    search.descent(objective, _ROUGH)
            evaluator.budget = stint
            with contextlib.suppress(OutOfTime):
                for chart in search.charts if best[1] is not None else ():
                    search.descend(chart, chart.locate(evaluator.rationals(best[1] or {})), objective, _FINE)
    return best[1]
