"""Rigorous evaluation at a point: exact where it can be, else by a capped ladder of precisions.

Every method either returns what is certain, or raises `Undefined` (certainly no value) or
`Undecided` (nothing is known).
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from flint import arb, fmpq

from boundcheck.algebra.arithmetic import Arithmetic, Balls, Symbols
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.records import Vocabulary
from boundcheck.algebra.terms import Term
from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.outcomes import Postponed, TooLarge, Undecided
from boundcheck.language.tree import Expr, Num, Op, Var, size_of
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime

Point = Mapping[str, Any]
"""For each variable an `fmpq`, a constant expression such as sqrt(2), or an object such as a class."""

Answer = TypeVar("Answer")

_TREES = (Num, Var, Op)
_BRIEF = SECOND // 10
_UNSETTLED_TIE = 10_000
"""The work of enclosing a normal form ever more tightly, in vain."""


@dataclass(frozen=True)
class PrecisionLevel:
    bits: int
    arithmetic: Arithmetic
    slowness: float
    """The work of one operation, for budgets."""


QUICK = (PrecisionLevel(96, Balls(2**12), 1), PrecisionLevel(512, Balls(2**14), 1.5))
"""For searches, which can afford to pass over a close call."""

FULL = (
    *QUICK,
    PrecisionLevel(512, Symbols(2**22, ladder=(128, 2**10, 2**13, 2**16, 2**19)), 30),
    PrecisionLevel(2**12, Balls(2**20), 15),
    PrecisionLevel(2**14, Balls(2**22), 100),
)


class Evaluator:
    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        budget: Budget | None = None,
        ladder: tuple[PrecisionLevel, ...] = FULL,
    ) -> None:
        self.budget = budget or Budget(math.inf)
        self._vocabulary = vocabulary
        self._ladder = ladder
        self._computed: dict[tuple[Any, ...], Any] = {}

    def holds(self, condition: Expr, point: Point) -> bool:
        return self._climb(condition, point, lambda truth, _: bool(truth))

    def sign(self, expr: Expr, point: Point) -> int:
        return self._climb(expr, point, lambda value, arithmetic: arithmetic.sign(value))

    def value(self, expr: Expr, point: Point, *, bits: int = 56) -> fmpq | arb:
        """A rational, or a finite ball that is good to so many bits if the ladder reaches that."""
        rough: list[arb] = []

        def accurate(value: Any, arithmetic: Arithmetic) -> fmpq | arb:
            value = value.rational if isinstance(value, Term) and value.rational is not None else value
            if isinstance(value, fmpq):
                return value
            ball = arithmetic.ball(value)
            if ball.is_finite():
                rough.append(ball)
                if ball.rel_accuracy_bits() >= bits:
                    return ball
            raise Undecided

        try:
            return self._climb(expr, point, accurate)
        except Undecided:
            if rough:
                return rough[-1]
            raise

    def exact_value(self, expr: Expr, point: Point) -> fmpq | arb:
        """As `value`, and rational where a little work shows that, as for log(9)/log(3)."""
        value = self.value(expr, point)
        if isinstance(value, fmpq):
            return value
        symbolic = tuple(level for level in FULL if isinstance(level.arithmetic, Symbols))
        brief = Evaluator(self._vocabulary, budget=self.budget.part(_BRIEF), ladder=symbolic)
        brief._computed = self._computed
        try:
            exact = brief._climb(expr, point, lambda value, _: Term.of(value).rational)
        except (Undecided, OutOfTime):
            return value
        return value if exact is None else exact

    def digits(self, expr: Expr, point: Point, count: int) -> str:
        """The value as a decimal of `count` significant digits, for display."""
        value = self.value(expr, point, bits=4 * count)
        with precision(4 * count + 20):
            return str(arb(value).str(count, radius=False))

    def enclose(self, expr: Expr, point: Point) -> Enclosure:
        return Enclosure.of(self.value(expr, point))

    def _climb(self, expr: Expr, point: Point, read: Callable[[Any, Arithmetic], Answer]) -> Answer:
        failure = Undecided()
        for level in self._ladder:
            self.budget.spend(5 + size_of(expr) * level.slowness)
            run = Interpreter(level.arithmetic, self._vocabulary, self._computed, self.budget, level.slowness)
            try:
                with precision(level.bits):
                    for name, value in point.items():
                        run.values[name] = run.value(value) if isinstance(value, _TREES) else value
                    return read(run.value(expr), level.arithmetic)
            except RecursionError:
                raise TooLarge("an expression that is nested too deeply") from None
            except Postponed as postponed:
                failure = postponed
            except TooLarge:
                if isinstance(level.arithmetic, Balls):
                    raise
            except Undecided as undecided:
                failure = undecided
                self.budget.spend(_UNSETTLED_TIE * isinstance(level.arithmetic, Symbols))
        raise failure
