"""What the binders that can only be enclosed have in common."""

from collections.abc import Callable
from typing import Any

from flint import acb, arb, ctx, fmpq

from boundcheck.algebra.arithmetic import Balls, Value
from boundcheck.algebra.eventually import undecided_if_rejected
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.exact.enclosure import precision
from boundcheck.exact.outcomes import TooLarge, Undecided, Undefined
from boundcheck.language.tree import (
    Expr,
    Op,
    Var,
    body_at,
    fresh_name,
    infinity,
    is_condition,
    mapped,
    minus,
    names_in,
    number,
    op,
    substitute,
    variables,
)
from boundcheck.runtime.errors import LimitError

HULLS = Balls(2**10, hulls=True)


def enclosed(run: Interpreter, binder: Op, enclose: Callable[[int], arb]) -> Value:
    """`enclose(bits)` aims at so many bits. Few precisions are told apart, so that results can be used again."""
    bits = 36 if ctx.prec <= 1000 else 100
    values = [constant(run.values[name]) for name in sorted(binder.free)]
    if any(isinstance(value, acb) for value in values):  # an integral around this one has left the real line
        raise Undecided

    def computed() -> arb:
        key = (binder, bits, *values) if all(type(value) is fmpq for value in values) else None
        if (ball := run.computed.get(key)) is None:  # type: ignore[arg-type]
            try:
                with precision(bits + 128), undecided_if_rejected():
                    ball = enclose(bits)
            except LimitError as error:
                raise TooLarge(str(error)) from None
            if not ball.is_finite():
                raise Undecided(f"this {binder.name}(…) could not be enclosed")
            if key:
                run.computed[key] = ball
        return arb(ball)

    return run.arithmetic.approximate(computed)


def with_fresh_index(binder: Op) -> tuple[Expr, str]:
    """The body, and an index that the ends do not mention."""
    name = fresh_name("x", names_in(binder))
    return body_at(binder, Var(name)), name


def orientation(run: Interpreter, low: Expr, high: Expr) -> int:
    if infinity(low) or infinity(high):
        for end in (low, high):
            if not infinity(end):
                run.value(end)
        return max(-1, min(1, infinity(high) - infinity(low)))
    return run.sign(constant(run.value(minus(high, low))))


def middle(low: Expr, high: Expr) -> Expr:
    if not (infinity(low) or infinity(high)):
        return op("/", op("+", low, high), number(2))
    if infinity(low) and infinity(high):
        return number(0)
    return op("+", low, number(1)) if infinity(high) else minus(high, number(1))


def stretched(body: Expr, name: str, start: Expr, end: Expr) -> tuple[Expr, Expr]:
    """The body as the same variable runs from 1 to infinity, in place of from `start` to `end`; and the slope."""
    u = Var(name)
    if way := infinity(end):
        return substitute(body, {name: op("+", start, op("*", number(way), minus(u, number(1))))}), number(1)
    width = minus(start, end)
    return substitute(body, {name: op("+", end, op("/", width, u))}), op(
        "/", op("abs", width), op("^", u, number(2))
    )


class Body:
    """A tree as a function of one variable. The parts that do not vary are worked out once."""

    def __init__(self, run: Interpreter, tree: Expr, name: str) -> None:
        self._run, self._name, self._taken = run.in_arithmetic(HULLS), name, names_in(tree)
        self._values: dict[str, Any] = dict(run.values)
        self.tree = self._hoisted(tree, frozenset({name}))

    def _hoisted(self, expr: Expr, varying: frozenset[str]) -> Expr:
        if not isinstance(expr, Op):
            return expr
        if varying.isdisjoint(variables(expr)) and expr.name in self._run.vocabulary.operators:
            if is_condition(expr) or infinity(expr):
                return expr
            try:
                value = self._run.value(expr)
            except (Undefined, Undecided):  # a condition may keep it from being reached
                return expr
            name = fresh_name("c", self._taken)
            self._taken.add(name)
            self._values[name] = value
            return Var(name)
        return mapped(expr, lambda part, bound: self._hoisted(part, varying | bound))

    def at(self, x: Value, arithmetic: Any = HULLS, tree: Expr | None = None) -> Value:
        """Its value, or nan where that is not known."""
        run, tree = self._run.in_arithmetic(arithmetic), tree or self.tree
        run.budget.spend(12 + 2 * getattr(tree, "size", 1))
        run.values = {**self._values, self._name: x}
        try:
            return run.value(tree)
        except Undecided:
            return arb.nan()
