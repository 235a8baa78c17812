"""Trees as SymPy expressions and back, for display and for users' own algebra. No verdict rests on SymPy."""

from collections.abc import Collection
from fractions import Fraction
from typing import Any

import sympy

from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.exact.rationals import read_rational
from boundcheck.language.tree import Expr, Num, Var, number, op
from boundcheck.runtime.errors import BoundcheckError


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
    record = BUILTINS.operators.get(expr.name)
    if expr.name in _RELATIONS:
        return _RELATIONS[expr.name](*args)
    if record and record.sympy:
        return (
            getattr(sympy, record.sympy)(*args)
            if isinstance(record.sympy, str)
            else record.sympy(sympy, *args)
        )
    if record and record.definition:
        return to_sympy(record.written_out(*expr.args), integers=integers)
    return sympy.Function(expr.name)(*args)


def from_sympy(value: Any) -> Expr:
    """SymPy has simplified the expression already: its x/x is 1, and no longer excludes 0."""
    if value.is_Rational:
        return number(Fraction(int(value.p), int(value.q)))
    if value.is_Float:
        return number(read_rational(repr(float(value)), "A number"))
    if value.is_Symbol:
        return Var(value.name)
    constants = {sympy.E: "e", sympy.pi: "pi", sympy.EulerGamma: "euler_gamma", sympy.oo: "inf"}
    if value in constants or value == -sympy.oo:
        return op(constants[value]) if value in constants else op("neg", op("inf"))
    if isinstance(value, sympy.Sum | sympy.Product | sympy.Integral) and all(
        len(each) == 3 for each in value.limits
    ):
        tree = from_sympy(value.function)
        for limits in value.limits:
            name = {"Sum": "sum", "Product": "prod", "Integral": "integral"}[type(value).__name__]
            tree = op(name, tree, *map(from_sympy, limits))
        return tree
    if isinstance(value, sympy.Implies):
        return op("or", op("not", from_sympy(value.args[0])), from_sympy(value.args[1]))
    if value.is_Pow and value.exp == sympy.S.Half:
        return op("sqrt", from_sympy(value.base))
    names = {kind: name for name, kind in _RELATIONS.items()} | {
        getattr(sympy, record.sympy): name
        for name, record in BUILTINS.operators.items()
        if record.sympy and isinstance(record.sympy, str)
    }
    if type(value) not in names:
        raise BoundcheckError(f"SymPy's {type(value).__name__} is not in the language.")
    return op(names[type(value)], *map(from_sympy, value.args))


_RELATIONS = {"<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge, "==": sympy.Eq, "!=": sympy.Ne}
