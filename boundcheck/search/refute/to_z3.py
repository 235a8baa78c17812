"""Trees as Z3 terms, for finding candidate points. No verdict rests on this translation.

Z3 makes every operation total, so each part comes with the condition under which it has a value.
"""

import operator
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import z3

from boundcheck.language.tree import Expr, Num, Var

_MAX_POWER = 24
_MAX_ROOT = 4

_TOTAL: dict[str, Callable[..., Any]] = {
    "+": lambda *parts: reduce(operator.add, parts),
    "*": lambda *parts: reduce(operator.mul, parts),
    "neg": operator.neg,
    "abs": lambda value: z3.If(value < 0, -value, value),
    "max": lambda *parts: reduce(lambda one, other: z3.If(one < other, other, one), parts),
    "min": lambda *parts: reduce(lambda one, other: z3.If(one < other, one, other), parts),
    "floor": lambda value: z3.ToReal(z3.ToInt(value)),
    "ceil": lambda value: -z3.ToReal(z3.ToInt(-value)),
    "ind": lambda truth: z3.If(truth, z3.RealVal(1, truth.ctx), z3.RealVal(0, truth.ctx)),
    "not": z3.Not,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class NotAlgebraic(Exception):
    """The expression has a part, such as exp or a sum, for which Z3 has no theory."""


class Translation:
    """In a context of its own, so that Z3's answers do not depend on what it was asked before."""

    def __init__(self, integers: Collection[str]) -> None:
        self.context = z3.Context()
        self.roots: list[Any] = []
        """What defines the unknowns that stand for roots."""
        self._integers = integers
        self._always = z3.BoolVal(True, self.context)
        self._done: dict[Expr, tuple[Any, Any]] = {}

    def variable(self, name: str) -> Any:
        return (z3.Int if name in self._integers else z3.Real)(name, self.context)

    def translate(self, expr: Expr) -> tuple[Any, Any]:
        """The term or condition, and the condition that it has a value."""
        if expr not in self._done:
            self._done[expr] = self._translate(expr)
        return self._done[expr]

    def _translate(self, expr: Expr) -> tuple[Any, Any]:
        if isinstance(expr, Num):
            return z3.RealVal(str(expr.value), self.context), self._always
        if isinstance(expr, Var):
            unknown = self.variable(expr.name)
            return z3.ToReal(unknown) if expr.name in self._integers else unknown, self._always
        if expr.name not in (*_TOTAL, "and", "or", "/", "^", "sqrt"):
            raise NotAlgebraic
        values, needs = zip(*map(self.translate, expr.args), strict=True)
        match expr.name, expr.args:
            case "and" | "or", _:
                goes_on = values if expr.name == "and" else list(map(z3.Not, values))
                reached = [
                    z3.Implies(z3.And(self._always, *goes_on[:i]), need) for i, need in enumerate(needs)
                ]
                return (z3.And if expr.name == "and" else z3.Or)(*values), z3.And(*reached)
            case "/", _:
                return values[0] / values[1], z3.And(*needs, values[1] != 0)
            case "sqrt", _:
                return self._root(values[0], 2), z3.And(*needs, values[0] >= 0)
            case "^", [_, Num(power)] if abs(power.p) <= _MAX_POWER and power.q <= _MAX_ROOT:
                base = values[0] if power.q == 1 else self._root(values[0], int(power.q))
                product = reduce(operator.mul, [base] * abs(int(power.p)), z3.RealVal(1, self.context))
                allowed = [values[0] >= 0] * (power.q != 1) + [values[0] != 0] * (power < 0)
                return 1 / product if power < 0 else product, z3.And(*needs, *allowed)
            case "^", _:
                raise NotAlgebraic
        return _TOTAL[expr.name](*values), z3.And(*needs)

    def _root(self, value: Any, order: int) -> Any:
        root = z3.Real(f"root {len(self.roots)}", self.context)
        self.roots.append(
            z3.Implies(value >= 0, z3.And(root >= 0, reduce(operator.mul, [root] * order) == value))
        )
        return root
