"""A claim as mathematics: parsed, with its definitions written out. This is all that provers see."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from boundcheck.algebra.evaluation import FULL, Evaluator, PrecisionLevel
from boundcheck.algebra.records import Scope, Vocabulary
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.instances import InstanceEvaluator
from boundcheck.language.parsing import parse_typed
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Expr, is_condition, operators, substitute, variables
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError


@dataclass(frozen=True)
class Citation:
    """`using = ["id(p = 1/m)"]`: a lemma, and what to put for some of its variables."""

    lemma: str
    values: Mapping[str, Expr]


@dataclass(frozen=True, kw_only=True)
class Problem:
    show: Expr
    assumptions: tuple[Expr, ...] = ()
    variables: tuple[str, ...] = ()
    """The numeric variables: the integers as they were declared, then the reals by name."""
    integers: frozenset[str] = frozenset()
    sorts: Mapping[str, Kind] = field(default_factory=dict)
    """The arbitrary sequences, vectors, functions and laws."""
    laws: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each arbitrary law, its random variables."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Those variables that need have only some value, each with the name under which it is reported."""
    parameters: frozenset[str] = frozenset()
    """Those variables on which the constants may depend."""
    classes: tuple[Any, ...] = ()
    objects: Mapping[str, Any] = field(default_factory=dict)
    vocabulary: Vocabulary = BUILTINS
    plugins: tuple[str, ...] = ()
    """Those from other packages that it uses."""
    upto: Mapping[str, int] = field(default_factory=dict)
    hint: Mapping[str, Expr] = field(default_factory=dict)
    definitions: Mapping[str, Expr] = field(default_factory=dict)
    citations: tuple[Citation, ...] = ()
    reading: str = ""
    notes: tuple[str, ...] = ()

    @property
    def reals(self) -> tuple[str, ...]:
        return tuple(name for name in self.variables if name not in self.integers)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.vocabulary, self.objects, self.sorts, frozenset(self.variables))

    @property
    def functions_used(self) -> tuple[str, ...]:
        """The plug-ins' functions that it calls."""
        return tuple(sorted(operators(self.show, *self.assumptions) & self.vocabulary.functions.keys()))

    def evaluator(self, budget: Budget | None = None, ladder: tuple[PrecisionLevel, ...] = FULL) -> Evaluator:
        kind = InstanceEvaluator if self.sorts else Evaluator
        return kind(self.vocabulary, budget=budget, ladder=ladder)

    def with_free_constants(self) -> "Problem":
        """The claim for every value of its constants."""
        return replace(self, constants={}, parameters=frozenset())

    def at(self, values: Mapping[str, Expr]) -> "Problem":
        """With these trees in place of some variables."""
        left = tuple(name for name in self.variables if name not in values)
        return replace(
            self,
            show=substitute(self.show, values),
            assumptions=tuple(substitute(each, values) for each in self.assumptions),
            variables=left,
            integers=self.integers.intersection(left),
            upto={name: most for name, most in self.upto.items() if name in left},
            hint={name: value for name, value in self.hint.items() if name in left},
        )


def read_number(text: str, allowed: frozenset[str] = frozenset()) -> Expr:
    """A number in the claim language, in terms of these variables at most."""
    expr = parse_typed(text, BUILTINS.operators)
    plain = operators(expr) <= BUILTINS.operators.keys() - {
        "at",
        "apply",
        "grad",
        "supergrad",
        "dot",
        "norm",
        "E",
        "P",
    }
    if not variables(expr) <= allowed or is_condition(expr) or not plain:
        raise BoundcheckError(f"'{text[:40]}' is not a number.")
    return expr


def read_constant(text: str) -> Expr:
    """Such as `1/3` or `sqrt(2)`."""
    return read_number(text)
