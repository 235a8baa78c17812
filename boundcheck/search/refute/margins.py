"""How near a claim is to failing at a point. Readings steer the search; they decide nothing.

The *margin* of a condition is positive where it holds, and falls through 0 where it starts to fail.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any, Literal, TypeVar

from flint import arb, fmpq

from boundcheck.algebra.arithmetic import Balls
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.problem import Problem
from boundcheck.exact.enclosure import dyadic, precision
from boundcheck.exact.outcomes import TooLarge, Undecided, Undefined
from boundcheck.language.tree import PREDICATES, RELATIONS, Expr, Num, Op, op, operators, size_of
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime

Value = fmpq | Expr
"""A rational, or a constant expression such as sqrt(2)."""

Point = Mapping[str, Value]
Status = Literal["outside", "holds", "fails", "tied", "doubtful", "too large"]
"""`tied`: the sides of a strict comparison seem equal, or something seems to be divided by 0.
`doubtful`: the sides seem equal, which is allowed."""

APART = 1e4
"""Margins are above this where the sides differ in sign, or one is 0. They say little there."""

OUTSIDE = 1e10
"""Margins outside the domain are above this, and fall towards the domain."""

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and"}
_BALLS = Balls(2**10)
_ACCURACY, _ROUGH = 36, 3
_LONGEST_NUMBER = 300_000

Answer = TypeVar("Answer")


class Scale(Enum):
    """What the gap between two sides is measured against. The margin has different local minima at each scale."""

    SIDES = "the smaller side"
    EXPONENTS = "the same, and then the size of their logarithms, which suits tail bounds"
    TERMS = "the terms that cancel"
    PLAIN = "nothing"


@dataclass(frozen=True)
class Objective:
    """A condition to be made false, and the scale of its margin."""

    condition: Expr
    scale: Scale = Scale.SIDES


@dataclass(frozen=True)
class Reading:
    status: Status
    margin: float
    inside: bool = False
    """Certainly in the domain."""


@lru_cache(maxsize=1024)
def without_not(condition: Expr, negate: bool = False) -> Expr:
    assert isinstance(condition, Op)
    if condition.name == "not":
        return without_not(condition.args[0], not negate)
    if condition.name in PREDICATES:
        return op("<" if negate else ">", op("ind", condition), Num(fmpq(1, 2)))
    args = (
        condition.args
        if condition.name in RELATIONS
        else [without_not(arg, negate) for arg in condition.args]
    )
    return op(_OPPOSITE[condition.name] if negate else condition.name, *args)


@dataclass
class _Comparison:
    relation: str
    left: list[Any]
    right: list[Any]
    gap: Any
    """Left minus right."""
    sign: int | None

    @property
    def truth(self) -> bool:
        """Sides that cannot be told apart are taken to be equal."""
        return (self.sign or 0) in RELATIONS[self.relation]

    def margin(self, scale: Scale) -> float:
        if not self.sign:
            return 0.0
        gap, way = abs(arb(self.gap)), 1 if self.truth else -1
        if scale in (Scale.SIDES, Scale.EXPONENTS) and self.left and self.right:
            left, right = arb(sum(self.left)), arb(sum(self.right))
            if not left * right > 0:
                return way * (APART + _squashed(gap))
            smaller, larger = sorted((abs(left).mid(), abs(right).mid()))
            if scale is Scale.SIDES:
                return way * _squashed(gap / smaller)
            return way * _squashed((gap / smaller).log1p() / (1 + abs(smaller.log()).min(abs(larger.log()))))
        if scale is not Scale.PLAIN:
            terms = (*self.left, *(-term for term in self.right))
            against = arb(sum(term for term in terms if term * self.sign < 0))
            if against != 0:
                return way * _squashed(gap / abs(against))
            return way * (APART + _squashed(gap)) if len(terms) > 1 else way * _squashed(gap)
        return way * _squashed(gap)


def _squashed(size: arb) -> float:
    """Small sizes stay as they are; astronomical ones stay finite and in order."""
    plain = float(size.mid())
    if plain < 1e300:
        return math.log1p(math.log1p(plain)) if plain > 0 else 0.0
    huge = float(size.mid().log().log1p())
    return huge if huge < APART else APART


class MarginEvaluator:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.budget = Budget(0)
        self.most_work = 0.0
        """The most that one evaluation may cost."""
        self._assumptions = tuple(map(without_not, problem.assumptions))
        self._show = without_not(problem.show)
        self._computed: dict[tuple[Any, ...], Any] = {}

    @contextlib.contextmanager
    def allowing(self, work: float) -> Iterator[None]:
        """The block ends quietly after so much work."""
        whole = self.budget
        self.budget = whole.part(work)
        try:
            with contextlib.suppress(OutOfTime):
                yield
        finally:
            self.budget = whole
        whole.spend(0)

    def read(self, point: Point, objective: Objective | None) -> Reading:
        """The claim's status, and the margin of the objective."""
        try:
            shortfall, sure = self._climb(point, self._shortfall)
        except Undecided:
            return Reading("too large", math.inf)
        if shortfall is not None:
            return Reading("outside", OUTSIDE * (2 + shortfall))
        try:
            return self._climb(point, lambda run, last: self._inside(run, last, objective, sure))
        except Undefined:
            return Reading("fails", math.inf, sure)
        except Undecided as error:
            return Reading("too large" if isinstance(error, TooLarge) else "tied", math.inf, sure)

    def holds(self, condition: Expr, point: Point) -> bool:
        """A quick guess."""
        try:
            return bool(self._once(point, 128, lambda run: run.value(condition), size_of(condition)))
        except (Undefined, Undecided):
            return False

    def number(self, expr: Expr, point: Point) -> tuple[fmpq, bool] | None:
        """A rational near the value, and whether it is the value itself."""
        if isinstance(expr, Num):
            return expr.value, True
        try:
            value = self._once(point, 256, lambda run: run.value(expr), size_of(expr))
        except (Undefined, Undecided):
            return None
        if isinstance(value, fmpq):
            return value, True
        if not value.is_finite() or abs(value.mid().man_exp()[1]) > _LONGEST_NUMBER:
            return None
        return dyadic(value.mid()), False

    def rationals(self, point: Point) -> dict[str, fmpq]:
        """A point of rationals at or next to this one."""
        return {
            name: value if isinstance(value, fmpq) else (self.number(value, {}) or (fmpq(0),))[0]
            for name, value in point.items()
        }

    def _shortfall(self, run: Interpreter, last: bool) -> tuple[float | None, bool]:
        """How far the point is from the domain (None inside it), and whether that is certain."""
        missed: list[float] = []
        seen: dict[Expr, _Comparison] = {}
        for assumption in self._assumptions:
            try:
                if not _truth(run, assumption, seen, last):
                    missed.append(abs(_margin(run, assumption, seen, Scale.TERMS)))
            except Undefined:
                missed.append(2 * APART)
        return sum(missed) if missed else None, all(each.sign is not None for each in seen.values())

    def _inside(self, run: Interpreter, last: bool, objective: Objective | None, sure: bool) -> Reading:
        seen: dict[Expr, _Comparison] = {}
        truth = _truth(run, self._show, seen, last)
        unsure = any(each.sign is None for each in seen.values())
        status: Status = ("doubtful" if truth else "tied") if unsure else "holds" if truth else "fails"
        return Reading(
            status,
            0.0 if objective is None else _margin(run, objective.condition, seen, objective.scale),
            sure,
        )

    def _climb(self, point: Point, read: Callable[[Interpreter, bool], Answer]) -> Answer:
        """Cancellation grows with the length of the point's numbers, and so does the precision tried."""
        longest = max((value.height_bits() for value in point.values() if isinstance(value, fmpq)), default=0)
        most = 640 + 6 * longest
        for bits in (192,) if longest < 200 else (192, 128 + 2 * longest):
            try:
                return self._once(point, bits, lambda run: read(run, False), 0)
            except TooLarge:
                raise
            except Undecided:
                continue
        return self._once(point, most, lambda run: read(run, True), 0)

    def _once(self, point: Point, bits: int, read: Callable[[Interpreter], Answer], size: int) -> Answer:
        slowness = 1 + (bits / 1000) ** 1.5
        self.budget.spend(12 + size * slowness)
        run = Interpreter(
            _BALLS, self.problem.vocabulary, self._computed, self.budget.part(self.most_work), slowness
        )
        run.values.update(self.problem.objects)
        try:
            with precision(bits):
                for name, value in point.items():
                    if not isinstance(value, fmpq):
                        run.afford(size_of(value))
                    run.values[name] = value if isinstance(value, fmpq) else run.value(value)
                return read(run)
        except (OutOfTime, RecursionError, OverflowError):
            self.budget.spend(0)
            raise TooLarge from None


def _compare(run: Interpreter, condition: Op, seen: dict[Expr, _Comparison], last: bool) -> _Comparison:
    if condition not in seen:
        run.afford(8 + 1.2 * condition.size)
        left, right = ([run.value(term) for term in _terms(side)] for side in condition.args)
        gap = sum(left, fmpq(0)) - sum(right, fmpq(0))
        if isinstance(gap, arb) and not gap.is_finite():
            raise TooLarge if last else Undecided
        if isinstance(gap, arb) and not last and gap.rel_accuracy_bits() < _accuracy(condition):
            raise Undecided
        sign = 1 if gap > 0 else -1 if gap < 0 else 0 if gap == 0 else None
        seen[condition] = _Comparison(condition.name, left, right, gap, sign)
    return seen[condition]


@lru_cache(maxsize=1024)
def _accuracy(condition: Op) -> int:
    """Integrals and series gain little from a higher precision."""
    return _ROUGH if is_approximate(condition) else _ACCURACY


def is_approximate(*exprs: Expr) -> bool:
    laws = {name for name, law in BUILTINS.laws.items() if not law.finite}
    return not operators(*exprs).isdisjoint({"inf", "integral", "sup_over", "inf_over", *laws})


def _terms(side: Expr) -> tuple[Expr, ...]:
    if isinstance(side, Op):
        return side.args if side.name == "+" else (side,)
    return () if isinstance(side, Num) and side.value == 0 else (side,)


def _truth(run: Interpreter, condition: Expr, seen: dict[Expr, _Comparison], last: bool) -> bool:
    assert isinstance(condition, Op)
    if condition.name in RELATIONS:
        return _compare(run, condition, seen, last).truth
    parts = (_truth(run, arg, seen, last) for arg in condition.args)
    return all(parts) if condition.name == "and" else any(parts)


def _margin(run: Interpreter, condition: Expr, seen: dict[Expr, _Comparison], scale: Scale) -> float:
    """Parts that `and` and `or` did not reach count too, where they have a value."""
    assert isinstance(condition, Op)
    if condition.name in RELATIONS:
        try:
            run.budget.spend(12)
            return _compare(run, condition, seen, True).margin(scale)
        except (Undefined, Undecided):
            return math.inf
    margins = [margin for arg in condition.args if (margin := _margin(run, arg, seen, scale)) < math.inf]
    return (min if condition.name == "and" else max)(margins, default=math.inf)
