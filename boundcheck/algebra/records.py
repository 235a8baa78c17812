"""What a function, a binder or a law is. The core knows none by name: it is given a `Vocabulary` of these records."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from boundcheck.algebra.analytic import Analytic
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import variable
from boundcheck.exact.interval import Interval
from boundcheck.language.parsing import parse
from boundcheck.language.signatures import Function, Kind
from boundcheck.language.tree import Expr, substitute

formula = cache(parse)
"""Records hold their formulas as text, which is parsed when it is first needed."""


@dataclass(frozen=True, kw_only=True)
class _Called:
    name: str
    parameters: str
    """As in "n, k". A last "…" stands for any number more."""

    @property
    def usage(self) -> str:
        return f"{self.name}({self.parameters})"

    @property
    def names(self) -> list[str]:
        return self.parameters.split(", ") if self.parameters else []

    def takes(self, count: int) -> bool:
        return count >= len(self.names) - 1 if self.parameters.endswith("…") else count == len(self.names)


@dataclass(frozen=True, kw_only=True)
class Operator(_Called):
    """A built-in function, sign or binder.

    `evaluate` gets an `Interpreter` and the arguments' values, and `read` a `Reader` and their terms. If the
    operator is `lazy`, `evaluate` gets the arguments' trees instead, and `read` the whole tree.
    """

    evaluate: Callable[..., Any]
    read: Callable[..., Any]
    lazy: bool = False
    span: Callable[..., Interval] | None = None
    """An interval for its values, from intervals for its arguments."""
    slopes: Callable[..., tuple[Expr, ...]] | None = None
    """Its partial derivatives, from its arguments' trees. Where it and they have values, it is smooth."""
    definition: str = ""
    continuous: bool = False
    """Wherever it has a value."""
    total: bool = False
    """It has a value wherever its arguments do."""
    whole: bool = False
    """Its values are integers."""
    sympy: str | Callable[..., Any] = ""
    """Its name in SymPy, or a function of that module and the arguments."""
    reserved: bool = False
    """Before a bracket it is a call even if a variable has its name, as in the first release."""

    def written_out(self, *args: Expr) -> Expr:
        return substitute(formula(self.definition), dict(zip(self.names, args, strict=True)))


def defined(name: str, parameters: str, definition: str, **more: Any) -> Operator:
    """A function in terms of others. It has a value exactly where its definition has."""

    def apply(machine: Any, *args: Any) -> Any:
        return machine.formula(formula(definition), dict(zip(parameters.split(", "), args, strict=True)))

    ways: dict[str, Any] = {"evaluate": apply, "read": apply} | more
    return Operator(name=name, parameters=parameters, definition=definition, **ways)


def analytic(function: Analytic, sympy: str | Callable[..., Any] = "") -> Operator:
    """The operator for a function that is an atom of normal forms."""
    x = variable("x")

    def slopes(argument: Expr) -> tuple[Expr, ...]:
        assert function.slope is not None
        return (substitute(term_tree(function.slope(x)), {"x": argument}),)

    return Operator(
        name=function.name,
        parameters="x",
        evaluate=lambda run, value: run.apply(function, value),
        read=lambda read, term: read.apply(function, term),
        span=function.span,
        slopes=slopes if function.slope else None,
        continuous=True,
        total=not list(function.edges(x)),
        sympy=sympy,
    )


def slope(*texts: str, parameters: str = "x") -> Callable[..., tuple[Expr, ...]]:
    """`Operator.slopes`, from a formula for each partial derivative."""
    return lambda *args: tuple(
        substitute(formula(text), dict(zip(parameters.split(", "), args, strict=True))) for text in texts
    )


@dataclass(frozen=True, kw_only=True)
class Law(_Called):
    """`evaluate(run, body, draws)` and `read(reader, body, draws)` take the mean over the first draw, of this law."""

    evaluate: Callable[..., Any]
    read: Callable[..., Any]
    conditions: Callable[..., list[Expr]]
    """From the parameters' trees: what makes it a law."""
    support: Callable[..., list[Expr]]
    """From the parameters' trees and the variables: conditions that hold almost surely."""
    whole: bool = False
    """Its outcomes are integers."""
    counts: Callable[[int], int | None] = lambda _: 1
    """How many variables it draws, given how many parameters it has. None is any number."""
    finite: bool = False
    """It has finitely many outcomes, so that no expectation diverges."""
    summed: str = ""
    """The sum of `count` >= 1 independent copies, as E[value; z ~ law]."""
    as_binder: Callable[..., Expr] | None = None
    """From the draw and a body: the mean as an integral or a series, in the variable `z`."""
    below: str = ""
    """For an integral: the chance of an outcome below that at `z`."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    operators: Mapping[str, Operator]
    laws: Mapping[str, Law]
    functions: Mapping[str, Function] = field(default_factory=dict)
    """Those that plug-ins compute."""

    def with_functions(self, functions: Mapping[str, Function]) -> "Vocabulary":
        return Vocabulary(self.operators, self.laws, {**self.functions, **functions}) if functions else self


@dataclass(frozen=True, eq=False)
class Scope:
    """What the names in a tree mean, where they are not numbers."""

    vocabulary: Vocabulary
    objects: Mapping[str, Any] = field(default_factory=dict)
    """Given ones, such as a class."""
    sorts: Mapping[str, Kind] = field(default_factory=dict)
    """Arbitrary ones, such as a sequence."""
    declared: frozenset[str] = frozenset()
    """Variables whose names might be taken for constants, such as `inf`."""

    def __contains__(self, name: object) -> bool:
        return name in self.objects or name in self.sorts
