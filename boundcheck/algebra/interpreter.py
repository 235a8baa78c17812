"""What each operator means: one pass over a tree, in one arithmetic."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

from flint import arb, fmpq

from boundcheck.algebra.arithmetic import Arithmetic, Value
from boundcheck.algebra.piecewise import NotPolynomial, Piece, pieces
from boundcheck.algebra.terms import Term
from boundcheck.builtins.binders.adding import summation
from boundcheck.builtins.laws.outcomes import expectation
from boundcheck.exact.outcomes import TooLarge, Undecided, Undefined
from boundcheck.exact.rationals import to_fmpq, to_fraction
from boundcheck.language.signatures import Function, Kind
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var, op
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError, LimitError

_FOREVER = 10**13
_ORDINARY_BITS = 1000
_AT_LEAST = RELATIONS[">="]
_ZERO, _ONE, _HALF, _TWO = fmpq(0), fmpq(1), fmpq(1, 2), fmpq(2)


class Interpreter:
    def __init__(
        self,
        arithmetic: Arithmetic,
        functions: Mapping[str, Function],
        computed: dict[tuple[Any, ...], Any],
        budget: Budget,
        slowness: float,
    ) -> None:
        self.arithmetic = arithmetic
        self.budget = budget
        self.values: dict[str, Any] = {}
        self._functions = functions
        self._computed = computed
        self._slowness = slowness

    def value(self, expr: Expr) -> Any:
        """A number, or a `bool` for a condition."""
        if type(expr) is Var:
            return self.values[expr.name]
        if type(expr) is Num:
            return expr.value
        assert type(expr) is Op
        name, args = expr.name, expr.args
        if name in _LAZY:
            return _LAZY[name](self, *args)
        if name in RELATIONS:
            return self._compare(self.value(args[0]) - self.value(args[1]), RELATIONS[name])
        if name in _STRICT:
            return _STRICT[name](self, *map(self.value, args))
        return self._call(self._functions[name], list(map(self.value, args)))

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

    def _compare(self, difference: Value, signs: frozenset[int]) -> bool:
        if type(difference) is Piece:
            return difference.has_sign(signs, self.arithmetic)
        return self.arithmetic.sign(difference) in signs

    def _add(self, first: Expr, *others: Expr) -> Value:
        total = self.value(first)
        for other in others:
            total = self.tidy(total + self.value(other))
        return total

    def _multiply(self, first: Expr, *others: Expr) -> Value:
        product = self.value(first)
        for other in others:
            product = self.tidy(product * self.value(other))
        return product

    def _divide(self, top: Value, bottom: Value) -> Value:
        return self.tidy(self.arithmetic.divide(top, _constant(bottom)))

    def _power(self, base: Value, exponent: Value) -> Value:
        if isinstance(base, Piece):
            return base**exponent
        return self.tidy(self.arithmetic.power(base, _constant(exponent)))

    def _exp(self, value: Value) -> Value:
        return self.arithmetic.exp(_constant(value))

    def _log(self, value: Value) -> Value:
        return self.arithmetic.log(_constant(value))

    def _sqrt(self, value: Value) -> Value:
        if self.arithmetic.sign(_constant(value)) < 0:
            raise Undefined("the square root of a negative number")
        return self.arithmetic.power(value, _HALF)

    def _abs(self, value: Value) -> Value:
        return abs(value) if isinstance(value, arb) else value if self._compare(value, _AT_LEAST) else -value

    def _larger(self, one: Value, other: Value) -> Value:
        try:
            return one if self._compare(one - other, _AT_LEAST) else other
        except Undecided:
            if not isinstance(one - other, arb):
                raise
            return arb(one).max(arb(other))

    def _floor(self, value: Value) -> Value:
        return fmpq(self.arithmetic.floor(_constant(value)))

    def _factorial(self, value: Value) -> Value:
        n = self.arithmetic.integer(_constant(value), "the argument of factorial")
        if n < 0:
            raise Undefined("the factorial of a negative number")
        return self.tidy(self.arithmetic.factorial(n))

    def _binomial(self, *values: Value) -> Value:
        n, i = (self.arithmetic.integer(_constant(value), "an argument of binomial") for value in values)
        return self.tidy(self.arithmetic.binomial(n, i))

    def _kl(self, p: Value, q: Value) -> Value:
        divergence: Value = _ZERO
        for mass, other in ((p, q), (1 - p, 1 - q)):
            if self.sign(mass) < 0 or self.sign(other) < 0:
                raise Undefined("an argument of kl is not a probability")
            if self.sign(mass) > 0:
                if self.sign(other) == 0:
                    raise Undefined("kl is infinite")
                divergence = divergence + mass * self._log(self._divide(mass, other))
        return divergence

    def _hyperbolic(self, value: Value, sign: int) -> Value:
        return (self._exp(value) + self._exp(-value) * sign) / _TWO

    def _call(self, function: Function, values: list[Any]) -> Any:
        kinds = function.parameters.items()
        args = tuple(
            self._argument(value, kind, f"{name} in {function.usage}")
            for value, (name, kind) in zip(values, kinds, strict=True)
        )
        key = (function.name, *args)
        if key not in self._computed:
            try:
                self.afford(function.cost(*args) / self._slowness)
                result = function.compute(*args)
            except (LimitError, OverflowError) as error:
                raise TooLarge(str(error) if isinstance(error, LimitError) else function.usage) from None
            except BoundcheckError as error:
                raise Undefined(f"{function.usage}: {error}") from None
            self._computed[key] = to_fmpq(result) if function.result.numeric else result
        return self._computed[key]

    def _argument(self, value: Any, kind: Kind, role: str) -> Any:
        if kind is Kind.INTEGER:
            return int(self.arithmetic.integer(_constant(value), role))
        if kind is Kind.NUMBER:
            rational = value.rational if isinstance(value, Term) else _constant(value)
            if not isinstance(rational, fmpq):
                raise Undecided(f"{role} must be rational")
            return to_fraction(rational)
        return value


def _constant(value: Value) -> Value:
    if isinstance(value, Piece):
        raise NotPolynomial
    return value


_STRICT: dict[str, Callable[..., Any]] = {
    "neg": lambda _, value: -value,
    "/": Interpreter._divide,
    "^": Interpreter._power,
    "e": lambda run: run._exp(_ONE),
    "pi": lambda run: run.arithmetic.pi(),
    "exp": Interpreter._exp,
    "log": Interpreter._log,
    "log2": lambda run, value: run._divide(run._log(value), run._log(_TWO)),
    "sqrt": Interpreter._sqrt,
    "abs": Interpreter._abs,
    "max": lambda run, *values: reduce(run._larger, values),
    "min": lambda run, *values: -reduce(run._larger, [-value for value in values]),
    "floor": Interpreter._floor,
    "ceil": lambda run, value: -run._floor(-value),
    "factorial": Interpreter._factorial,
    "binomial": Interpreter._binomial,
    "sinh": lambda run, value: run._hyperbolic(value, -1),
    "cosh": lambda run, value: run._hyperbolic(value, 1),
    "tanh": lambda run, value: 1 - _TWO / (run._exp(value * 2) + 1),
    "kl": Interpreter._kl,
    "ind": lambda _, truth: _ONE if truth else _ZERO,
    "not": lambda _, truth: not truth,
}
"""Operators whose arguments are all evaluated first."""

_LAZY: dict[str, Callable[..., Any]] = {
    "+": Interpreter._add,
    "*": Interpreter._multiply,
    "and": lambda run, *conditions: all(map(run.value, conditions)),
    "or": lambda run, *conditions: any(map(run.value, conditions)),
    "sum": summation,
    "E": expectation,
    "P": lambda run, event, *draws: expectation(run, op("ind", event), *draws),
}
"""Operators that evaluate their own arguments."""
