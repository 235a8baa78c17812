"""Points of a claim's domain, at which it holds or fails. Most candidates are turned down on these alone."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import Any

import numpy as np
from flint import arb, fmpq

from boundcheck.algebra.evaluation import QUICK
from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel.points import read_point
from boundcheck.language.tree import Expr, Op, Var, is_condition, operators, variables
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.floating import Array, Floats, NoFloats
from boundcheck.search.order import refuter_for
from boundcheck.search.refute import Refuter
from boundcheck.search.refute.chart import Atlas
from boundcheck.search.refute.margins import MarginEvaluator, Reading
from boundcheck.search.refute.search import Search
from boundcheck.search.refute.simplicity import value_text
from boundcheck.search.refute.templates import Template, sizes

Point = Mapping[str, Any]
FAILURES = (Rejected, Undecided, Undefined, BoundcheckError)
BAD = ("false", "undefined")

_MOST_POINTS = 240
_MOST_INSTANCES = 12
_MOST_WITNESSES = 40
_SIZES = 6
_LONGEST_BITS = 400
_ONE_POINT = SECOND // 20
_TIE = 1e-9


class Survey:
    def __init__(self, problem: Problem, budget: Budget, work: float) -> None:
        self.problem, self.budget = problem, budget
        self.points: list[Point] = []
        self.failing: list[Point] = []
        """The most telling first: the latest witness, or the last to turn a candidate down."""
        self._holds: list[bool] = []
        self._values: dict[Expr, list[float]] = {}
        self._truths: dict[Expr, list[bool]] = {}
        if not problem.constants and not problem.classes:
            for point, holds in (_instances if problem.sorts else _sampled)(problem, budget.part(work)):
                self._add(point, holds)
        self.failing.reverse()

    def _add(self, point: Point, holds: bool) -> None:
        self.points.append(point)
        self._holds.append(holds)
        if not holds:
            self.failing.insert(0, point)

    @property
    def holds(self) -> Array:
        """For each point, whether the claim holds there."""
        return np.array(self._holds, dtype=bool)

    def learn(self, witness: Mapping[str, str]) -> None:
        """Keep a witness against the claim, or against a candidate."""
        with contextlib.suppress(*FAILURES):
            if not self.problem.constants:
                ones = dict.fromkeys(self.problem.variables, "1")  # for those that the candidate has lost
                self.learn_point(read_point(self.problem, {**ones, **witness}))

    def learn_point(self, point: Point) -> None:
        holds = self.status(self.problem, point) == "true"
        self._add(point, holds)
        if holds:
            self.failing.insert(0, point)

    def status(self, problem: Problem, point: Point) -> domain.Status | None:
        self.budget.spend(30)
        try:
            return domain.status(problem, problem.evaluator(self.budget.part(_ONE_POINT), QUICK), point)
        except (*FAILURES, OutOfTime):
            return None

    def refutes(self, problem: Problem, values: Point | None = None) -> bool:
        """Whether a variant of the claim fails at a known point, with `values` for its own variables."""
        for place, point in enumerate(self.failing[:_MOST_WITNESSES]):
            if self.status(problem, {**point, **(values or {})}) in BAD:
                self.failing.insert(0, self.failing.pop(place))
                return True
        return False

    def glance(self, problem: Problem, work: float) -> bool:
        """Whether a short search refutes a variant of the claim. The witness is kept."""
        self.budget.spend(2000)
        refuter = refuter_for(problem)
        factor = 1 if isinstance(refuter, Refuter) else 3
        if found := next(refuter.run(self.budget.part(factor * work)), None):
            self.learn(found.witness)
        return found is not None

    def values(self, expr: Expr) -> Array:
        """At each point, in floating point; nan where there is none."""
        known = self._values.setdefault(expr, [])
        if len(known) < len(self.points):
            known += self._computed(expr, len(known))
        return np.array(known)

    def _computed(self, expr: Expr, start: int) -> list[float]:
        self.budget.spend(100)
        if isinstance(expr, Op) and variables(expr) <= set(self.problem.variables):
            columns = {name: self.values(Var(name))[start:] for name in variables(expr)}
            with contextlib.suppress(NoFloats), np.errstate(all="ignore"):
                return list(Floats(columns)(expr) + np.zeros(len(self.points) - start))
        return [self._value(expr, point) for point in self.points[start:]]

    def _value(self, expr: Expr, point: Point) -> float:
        value = point.get(expr.name) if isinstance(expr, Var) else None
        if not isinstance(value, fmpq):
            value = self._evaluated(expr, point)
        return math.nan if value is None else float(arb(value))

    def can_evaluate(self, expr: Expr) -> bool:
        """A tree as typed may have definitions and random variables, which only elaboration resolves."""
        problem = self.problem
        names = {
            *problem.variables,
            *problem.sorts,
            *problem.objects,
            *(each.name for each in problem.classes),
        }
        known = {*problem.vocabulary.operators, *problem.vocabulary.functions}
        return variables(expr) <= names and operators(expr) <= known | operators(problem.show)

    def _evaluated(self, expr: Expr, point: Point) -> Any:
        self.budget.spend(20)
        if not self.can_evaluate(expr):
            return None
        evaluator = self.problem.evaluator(self.budget.part(_ONE_POINT / 10), QUICK)
        point = {**self.problem.objects, **point}
        try:
            return (
                evaluator.holds(expr, point) if is_condition(expr) else evaluator.value(expr, point, bits=20)
            )
        except (*FAILURES, OutOfTime):
            return None

    def truths(self, condition: Expr) -> Array:
        """For each point, whether the condition holds there."""
        known = self._truths.setdefault(condition, [])
        if len(known) < len(self.points):
            known += self._decided(condition, range(len(known), len(self.points)))
        return np.array(known, dtype=bool)

    def admits_failure(self, condition: Expr) -> bool:
        """Whether the condition holds at a point where the claim does not."""
        return any(self._decided(condition, np.flatnonzero(~self.holds)[::-1]))

    def _decided(self, condition: Expr, places: Iterable[int]) -> Iterator[bool]:
        """Floats decide a comparison unless it is close."""
        assert isinstance(condition, Op)
        if condition.name == "and":
            yield from np.all([self.truths(each) for each in condition.args], axis=0)[list(places)]
            return
        clear = truth = np.zeros(len(self.points), dtype=bool)
        if condition.name in ("<", "<=", ">", ">=", "!="):
            left, right = map(self.values, condition.args)
            with np.errstate(all="ignore"):
                clear = abs(left - right) > _TIE * (abs(left) + abs(right))
            truth = (
                left < right if "<" in condition.name else left > right if ">" in condition.name else clear
            )
        for place in places:
            yield truth[place] if clear[place] else bool(self._evaluated(condition, self.points[place]))


def _sampled(problem: Problem, budget: Budget, most: int = _MOST_POINTS) -> list[tuple[Point, bool]]:
    """Simple points and random ones, in equal parts."""
    found: list[tuple[Point, bool]] = []

    def observe(point: Point, reading: Reading) -> None:
        short = all(isinstance(each, fmpq) and each.height_bits() < _LONGEST_BITS for each in point.values())
        if reading.inside and short and reading.status in ("holds", "doubtful", "fails"):
            found.append((point, reading.status != "fails"))

    evaluator = MarginEvaluator(problem)
    evaluator.budget, evaluator.most_work = budget, max(2000, budget.left / 60)
    with contextlib.suppress(OutOfTime):
        if problem.variables and (box := domain.bounds(problem, budget)) is not None:
            search = Search(Atlas(evaluator, Random(0)), evaluator, box, observe)
            while len(found) < most and not search.exhausted:
                search.simple_points()
                search.samples(size=8)
    return found


def _instances(problem: Problem, budget: Budget) -> Iterator[tuple[Point, bool]]:
    """Small sequences, vectors, functions and laws."""
    with contextlib.suppress(OutOfTime):
        for left, size in zip(range(_SIZES, 0, -1), sizes(problem, budget)[: 2 * _SIZES : 2], strict=False):
            with contextlib.suppress(*FAILURES):
                template = Template(problem, size)
                found = _sampled(template.scalar, budget.part(budget.left / left / 2), 8 * _MOST_INSTANCES)
                Random(0).shuffle(found)
                for point, holds in found[:_MOST_INSTANCES]:
                    budget.spend(1000)
                    texts = template.witness({name: value_text(value) for name, value in point.items()})
                    yield read_point(problem, texts), holds
