"""Trees as SymPy expressions, for display and for users' own algebra. No verdict rests on SymPy."""

from collections.abc import Callable, Collection
from typing import Any

import sympy

from boundcheck.language.tree import Expr, Num, Var


def to_sympy(expr: Expr, *, integers: Collection[str] = ()) -> Any:
    """Variables become real symbols, or integer ones. What SymPy lacks becomes an unevaluated function."""
    if isinstance(expr, Num):
        return sympy.Rational(int(expr.value.p), int(expr.value.q))
    if isinstance(expr, Var):
        return (
            sympy.Symbol(expr.name, integer=True)
            if expr.name in integers
            else sympy.Symbol(expr.name, real=True)
        )
    args = [to_sympy(arg, integers=integers) for arg in expr.args]
    return _OPERATORS.get(expr.name, sympy.Function(expr.name))(*args)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "^": sympy.Pow,
    "neg": lambda value: -value,
    "/": lambda top, bottom: top / bottom,
    "e": lambda: sympy.E,
    "pi": lambda: sympy.pi,
    **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "floor", "factorial", "binomial")},
    **{name: getattr(sympy, name) for name in ("sinh", "cosh", "tanh")},
    **{name: getattr(sympy, name.title()) for name in ("abs", "min", "max", "and", "or", "not")},
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "==": sympy.Eq,
    "!=": sympy.Ne,
    "log2": lambda value: sympy.log(value, 2),
    "ceil": sympy.ceiling,
    "kl": lambda p, q: sympy.log(p**p * (1 - p) ** (1 - p) / (q**p * (1 - q) ** (1 - p))),
    "ind": lambda condition: sympy.Piecewise((1, condition), (0, True)),
    "sum": lambda body, *limits: sympy.Sum(body, limits),
}
