"""One pass over a tree, in one arithmetic. What an operator means is in its record."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from flint import fmpq

from boundcheck.algebra.analytic import Analytic
from boundcheck.algebra.arithmetic import Arithmetic, Value
from boundcheck.algebra.piecewise import NotPolynomial, Piece, pieces
from boundcheck.algebra.records import Vocabulary
from boundcheck.algebra.terms import Term
from boundcheck.exact.outcomes import Rejected, TooLarge, Undecided, Undefined
from boundcheck.exact.rationals import to_fmpq, to_fraction
from boundcheck.language.signatures import Function, Kind
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError, LimitError

_FOREVER = 10**13
_ORDINARY_BITS = 1000


class Interpreter:
    def __init__(
        self,
        arithmetic: Arithmetic,
        vocabulary: Vocabulary,
        computed: dict[tuple[Any, ...], Any],
        budget: Budget,
        slowness: float,
    ) -> None:
        self.arithmetic = arithmetic
        self.budget = budget
        self.values: dict[str, Any] = {}
        self.vocabulary = vocabulary
        self.computed = computed
        self._operators = vocabulary.operators
        self._slowness = slowness

    def in_arithmetic(self, arithmetic: Arithmetic) -> "Interpreter":
        other = Interpreter(arithmetic, self.vocabulary, self.computed, self.budget, 1)
        other.values = self.values
        return other

    def value(self, expr: Expr) -> Any:
        """A number, or a `bool` for a condition."""
        if type(expr) is Var:
            return self.values[expr.name]
        if type(expr) is Num:
            return expr.value
        assert type(expr) is Op
        name, args = expr.name, expr.args
        if (record := self._operators.get(name)) is not None:
            return record.evaluate(self, *(args if record.lazy else map(self.value, args)))
        if name in RELATIONS:
            return self.compare(self.value(args[0]) - self.value(args[1]), RELATIONS[name])
        if name not in self.vocabulary.functions:
            raise Rejected(f"'{name}' is no function")
        return self._call(self.vocabulary.functions[name], list(map(self.value, args)))

    def formula(self, expr: Expr, values: Mapping[str, Value]) -> Value:
        """A record's own formula, which sees these variables and no others."""
        outer, self.values = self.values, dict(values)
        try:
            return self.value(expr)
        finally:
            self.values = outer

    def given(self, name: str, value: Value, body: Callable[[], Value]) -> Value:
        """The body, with a variable bound."""
        outer = self.values
        self.values = {**outer, name: value}
        try:
            return body()
        finally:
            self.values = outer

    def pieces(self, name: str, low: int, high: int, body: Callable[[], Value], size: int) -> list[Piece]:
        """The body as polynomials in a variable, or `NotPolynomial`."""
        halvings = (high - low).bit_length()

        def at(value: Value) -> Value:
            self.afford(3 * size // 2 + halvings * (1 + halvings // 500))
            return self.given(name, value, body)

        return list(pieces(low, high, at))

    def reads_piece(self, names: Iterable[str]) -> bool:
        return any(type(self.values.get(name)) is Piece for name in names)

    def sign(self, value: Value) -> int:
        return value.sign(self.arithmetic) if type(value) is Piece else self.arithmetic.sign(value)

    def apply(self, function: Analytic, value: Value) -> Value:
        self.afford(12)
        return self.arithmetic.apply(function, constant(value))

    def afford(self, operations: float) -> None:
        """Count work before doing it. What the budget cannot cover is too large, here and now."""
        if operations > _FOREVER or operations * self._slowness > self.budget.left > 0:
            raise TooLarge("more work than the budget allows")
        self.budget.spend(operations * self._slowness)

    def tidy(self, value: Value) -> Value:
        """Count the work that a long rational brings, and keep it from growing without end."""
        if type(value) is not fmpq or value.height_bits() <= _ORDINARY_BITS:
            return value
        self.budget.spend(value.height_bits() ** 1.25 / 1000)
        return self.arithmetic.shortened(value)

    def compare(self, difference: Value, signs: frozenset[int]) -> bool:
        if type(difference) is Piece:
            return difference.has_sign(signs, self.arithmetic)
        return self.arithmetic.sign(difference) in signs

    def _call(self, function: Function, values: list[Any]) -> Any:
        kinds = function.parameters.items()
        args = tuple(
            self._argument(value, kind, f"{name} in {function.usage}")
            for value, (name, kind) in zip(values, kinds, strict=True)
        )
        key = (function.name, *args)
        if key not in self.computed:
            try:
                self.afford(function.cost(*args) / self._slowness)
                result = function.compute(*args)
            except (LimitError, OverflowError) as error:
                raise TooLarge(str(error) if isinstance(error, LimitError) else function.usage) from None
            except BoundcheckError as error:
                raise Undefined(f"{function.usage}: {error}") from None
            self.computed[key] = to_fmpq(result) if function.result.numeric else result
        return self.computed[key]

    def _argument(self, value: Any, kind: Kind, role: str) -> Any:
        if kind is Kind.INTEGER:
            return int(self.arithmetic.integer(constant(value), role))
        if kind is Kind.NUMBER:
            rational = value.rational if isinstance(value, Term) else constant(value)
            if not isinstance(rational, fmpq):
                raise Undecided(f"{role} must be rational")
            return to_fraction(rational)
        return value


def constant(value: Value) -> Value:
    """The value, for an operator that makes no polynomial of a polynomial."""
    if isinstance(value, Piece):
        raise NotPolynomial
    return value
