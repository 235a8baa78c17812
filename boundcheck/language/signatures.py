"""Functions that the language can call besides its built-in ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from boundcheck.language.tree import Expr, Num, Op, Var
from boundcheck.runtime.errors import BoundcheckError


class Kind(Enum):
    INTEGER = "an integer"
    NUMBER = "a number"
    CLASS = "a class"
    SUPPORT = "a support"
    POINTS = "a set of points"

    @property
    def numeric(self) -> bool:
        return self in (Kind.INTEGER, Kind.NUMBER)


@dataclass(frozen=True)
class Function:
    """A function that a program computes exactly.

    `compute` gets an `int` for INTEGER, a `Fraction` for NUMBER, and a hashable object otherwise.
    It raises `LimitError` at a size that it cannot finish, and `BoundcheckError` where it has no value.
    `cost` gets the same arguments, however absurd, and guesses the work in microseconds.
    """

    name: str
    parameters: Mapping[str, Kind]
    result: Kind
    compute: Callable[..., Any]
    cost: Callable[..., float]

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


def kind_of(expr: Expr, functions: Mapping[str, Function], objects: Mapping[str, Kind]) -> Kind:
    """The kind of value that an expression has; an error if a part of it has the wrong one."""
    if isinstance(expr, Num):
        return Kind.NUMBER
    if isinstance(expr, Var):
        return objects.get(expr.name, Kind.NUMBER)
    function = functions.get(expr.name)
    wanted = list(function.parameters.values()) if function else [Kind.NUMBER] * len(expr.args)
    if function and len(wanted) != len(expr.args):
        raise BoundcheckError(
            f"Write {function.usage}: it takes {len(wanted)} argument(s), not {len(expr.args)}."
        )
    for kind, arg in zip(wanted, expr.args, strict=True):
        found = kind_of(arg, functions, objects)
        if found != kind and not (found.numeric and kind.numeric):
            user = function.usage if function else f"'{expr.name}'"
            culprit = f"'{arg.name}'" if isinstance(arg, Var | Op) else "its argument"
            advice = (
                " Define it under `given` or `classes`." if isinstance(arg, Var) and found.numeric else ""
            )
            raise BoundcheckError(f"{user} needs {kind.value}, but {culprit} is {found.value}.{advice}")
    return function.result if function else Kind.NUMBER
