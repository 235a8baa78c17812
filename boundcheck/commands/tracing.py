"""The two sides of a claim along one variable, for pictures. No verdict rests on these samples."""

import contextlib
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from boundcheck.algebra.evaluation import QUICK, Evaluator, Point
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims import domain
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import Texts, elaborate
from boundcheck.claims.problem import Problem, read_constant
from boundcheck.commands.results import Result
from boundcheck.commands.running import Task, run_tasks
from boundcheck.exact.enclosure import dyadic
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel import constants
from boundcheck.kernel.findings import Finding
from boundcheck.kernel.points import read_point, write_point
from boundcheck.language.printing import to_text
from boundcheck.language.tree import RELATIONS, Expr, Op, op
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime

_SAMPLES = 240
_WORK = 2 * SECOND
_SECONDS = 20
_PLAIN_VALUES = [
    fmpq(text) for text in ("2", "3", "1/2", "10", "1", "1/10", "5", "50", "0", "-1", "1/100", "1000")
]


@dataclass(frozen=True)
class Magnitude:
    """A number as its sign and the decimal logarithm of its size, since many are beyond a float's range."""

    sign: int
    log10: float

    @staticmethod
    def of(value: fmpq | arb) -> "Magnitude":
        middle = arb(value).mid()
        return Magnitude(
            (middle > 0) - (middle < 0), float(abs(middle).log_base(10)) if middle != 0 else -math.inf
        )

    def __float__(self) -> float:
        return self.sign * 10**self.log10 if self.log10 < 300 else math.nan


@dataclass(frozen=True)
class Sample:
    """`values` are the left side, the right side, and left minus right; None where they could not be had."""

    at: Magnitude
    values: tuple[Magnitude, Magnitude, Magnitude] | None
    fails: bool
    witness: bool


@dataclass(frozen=True)
class Trace:
    """`variable` is empty for a claim that has none. `fixed` holds the values of the others."""

    left: str
    relation: str
    right: str
    variable: str
    integer: bool
    logarithmic: bool
    fixed: Mapping[str, str]
    samples: tuple[Sample, ...]


def traces(results: Sequence[Result], *, most: int) -> list[tuple[Trace, ...]]:
    """For each result, a trace along `most` of its variables, through the witness if it has one."""
    tasks = [Task(_traces, (result.claim, result, most), _SECONDS) for result in results]
    return [outcome.last or () for outcome in run_tasks(tasks)]


def _traces(claim: Claim, finding: Finding, most: int) -> Iterator[tuple[Trace, ...]]:
    problem = elaborate(claim)
    witness, typed = finding.witness, list[Op]()
    if problem.constants:  # a family of points is no one point, and defeats 1 as it does any constant
        values = {
            name: read_constant(finding.constants.get(shown, "1"))
            for name, shown in problem.constants.items()
        }
        problem, witness = constants.with_values(problem, values), {}
    else:
        typed = _comparisons(Texts(claim, for_display=True).parser.condition(claim.show))
    known = witness or ((finding.evidence or {}).get("example") if problem.sorts else None)
    anchor = read_point(problem, known) if known else _inner_point(problem)
    if anchor is None:
        return
    links = _comparisons(problem.show)
    failing = finding.sides and (finding.sides.left, finding.sides.right)
    place = next((i for i, link in enumerate(links) if tuple(map(to_text, link.args)) == failing), -1)
    left, right = map(to_text, (typed if len(typed) == len(links) else links)[place].args)
    found: list[Trace] = []
    for name in problem.variables[:8] or ("",):
        line = _Line(problem, links[place], anchor, name, bool(witness))
        fixed = write_point({other: anchor[other] for other in problem.variables if other != name})
        integer, samples = name in problem.integers, line.samples()
        found.append(Trace(left, links[place].name, right, name, integer, line.logarithmic, fixed, samples))
        found.sort(key=lambda trace: -min(len(trace.samples), 20))
        yield tuple(trace for trace in found[:most] if len(trace.samples) > 1 or trace is found[0])
        if sum(len(trace.samples) >= 20 for trace in found) == most:
            return


def _comparisons(condition: Expr) -> list[Op]:
    assert isinstance(condition, Op)
    if condition.name in RELATIONS:
        return [condition]
    return [link for arg in condition.args for link in _comparisons(arg)]


def _inside(problem: Problem, evaluator: Evaluator, point: Point) -> bool:
    try:
        return domain.in_domain(problem, evaluator, point)
    except Undecided:
        return False


def _inner_point(problem: Problem) -> Point | None:
    """A point of the domain with plain values."""
    budget, chance = Budget(_WORK), random.Random(0)
    with contextlib.suppress(OutOfTime):
        box = domain.bounds(problem, budget)
        evaluator = problem.evaluator(budget, QUICK)
        for attempt in range(5000) if box is not None and not problem.classes else ():
            assert box is not None
            point = {}
            for name, side in box.items():
                value = chance.choice(_PLAIN_VALUES[: 3 + attempt // 5])
                if attempt > 100 and chance.random() < 0.5:  # measured from an end of the domain
                    value = side.low + value if side.low is not None else (side.high or 0) - value
                point[name] = fmpq(value.ceil()) if name in problem.integers else value
            if _inside(problem, evaluator, point):
                return point
    return None


class _Line:
    """The points that differ from the anchor in one variable."""

    def __init__(self, problem: Problem, link: Op, anchor: Point, name: str, witness: bool) -> None:
        self._problem, self._link, self._name, self._witness = problem, link, name, witness
        self._anchor = {**problem.objects, **anchor}
        self._evaluator = problem.evaluator(Budget(_WORK), QUICK)
        value = anchor.get(name, fmpq(0))
        self._centre = (
            value if isinstance(value, fmpq) else dyadic(arb(Evaluator(BUILTINS).value(value, {})).mid())
        )
        self.logarithmic = self._centre > 0 and not fmpq(1, 500) < self._centre < 500

    def samples(self) -> tuple[Sample, ...]:
        """As many as the budget allows, spread evenly however soon it ends."""
        found = {self._centre: self._sample(self._anchor, self._centre, self._witness)}
        with contextlib.suppress(OutOfTime):
            values = self._window() if self._name else []
            for value in random.Random(0).sample(values, len(values)):
                if value not in found:
                    found[value] = self._sample(self._at(value), value, False)
        return tuple(found[value] for value in sorted(found))

    def _at(self, value: fmpq) -> dict[str, Any]:
        return {**self._anchor, self._name: value}

    def _window(self) -> list[fmpq]:
        """Values around the anchor, narrowed to where the domain is."""
        if self.logarithmic:
            middle = Magnitude.of(self._centre).log10
            reach = max(1.5, abs(middle) / 2)
        else:
            middle = float(self._centre)
            reach = max(2 * abs(middle), 30 if self._name in self._problem.integers else 3)
        low, high = middle - reach, middle + reach
        for _ in range(3):
            step = (high - low) / _SAMPLES
            grid = {low + i * step: self._value(low + i * step) for i in range(_SAMPLES + 1)}
            inside = [
                spot
                for spot, value in grid.items()
                if _inside(self._problem, self._evaluator, self._at(value))
            ]
            if len(inside) > _SAMPLES // 2:
                break
            low, high = min([middle, *inside]) - step, max([middle, *inside]) + step
        return list(dict.fromkeys(grid[spot] for spot in inside))

    def _value(self, spot: float) -> fmpq:
        value = fmpq(round(spot * 10**9), 10**9)
        if self.logarithmic:
            value = fmpq(round(10 ** (spot % 1 + 6))) * fmpq(10) ** (math.floor(spot) - 6)
        return fmpq(value.floor()) if self._name in self._problem.integers else value

    def _sample(self, point: Point, value: fmpq, witness: bool) -> Sample:
        evaluator = self._problem.evaluator(Budget(_WORK)) if witness else self._evaluator
        left, right = self._link.args
        values, fails = None, witness
        try:
            parts = (left, right, op("+", left, op("neg", right)))
            first, second, gap = (Magnitude.of(evaluator.value(part, point, bits=20)) for part in parts)
            values = first, second, gap
            fails = witness or not evaluator.holds(self._problem.show, point)
        except Undefined:
            fails = True
        except Undecided:
            pass
        return Sample(Magnitude.of(value), values, fails, witness)
