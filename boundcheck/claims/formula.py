"""A named formula with its side conditions, written once and used everywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from boundcheck.algebra.evaluation import Evaluator, Point
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.exact.enclosure import Enclosure
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.exact.rationals import read_rational, to_fmpq
from boundcheck.language.latex import to_latex
from boundcheck.language.parsing import parse_typed
from boundcheck.language.tree import Expr, Op, number, op, substitute, variables
from boundcheck.runtime.errors import BoundcheckError


@dataclass(frozen=True)
class Formula:
    """`text` and `conditions` are in the claim language, over `parameters`; they may call those in `uses`.

    In a claim, `name(…)` stands for the formula, and `name_applies(…) == 1` for its conditions.
    """

    name: str
    parameters: tuple[str, ...]
    text: str
    conditions: tuple[str, ...] = ()
    uses: "tuple[Formula, ...]" = ()

    @cached_property
    def _tree(self) -> Expr:
        return self._read(self.text)

    @cached_property
    def _condition_trees(self) -> tuple[Expr, ...]:
        return tuple(map(self._read, self.conditions))

    def _read(self, text: str) -> Expr:
        known = {formula.name: formula for formula in self.uses}
        tree = inline(parse_typed(text, {**BUILTINS.operators, **callees(known)}), known)
        assert variables(tree) <= set(self.parameters), self.name
        return tree

    def meaning(self, call: str) -> Expr:
        """What `name(…)` or `name_applies(…)` stands for, over the parameters."""
        conditions = self._condition_trees or (op("==", number(0), number(0)),)
        return self._tree if call == self.name else op("ind", op("and", *conditions))

    def evaluate(self, **values: object) -> Enclosure:
        """The value, whether or not the conditions hold."""
        try:
            return Evaluator(BUILTINS).enclose(self._tree, self._point(values))
        except (Undefined, Undecided) as error:
            raise BoundcheckError(f"{self.name} has no value here: {str(error) or 'undecided'}.") from None

    def unmet(self, **values: object) -> tuple[str, ...]:
        """The conditions that are not certainly true at these values."""
        point = self._point(values)
        return tuple(
            text
            for text, tree in zip(self.conditions, self._condition_trees, strict=True)
            if not _true(tree, point)
        )

    def sympy(self) -> Any:
        """The formula as a SymPy expression over real symbols."""
        from boundcheck.builtins.to_sympy import to_sympy

        return to_sympy(self._tree)

    def sympy_conditions(self) -> tuple[Any, ...]:
        from boundcheck.builtins.to_sympy import to_sympy

        return tuple(map(to_sympy, self._condition_trees))

    def latex(self) -> str:
        """The formula in LaTeX, in the order in which it is written."""
        return to_latex(self._tree)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    def _point(self, values: Mapping[str, object]) -> Point:
        if not set(self.parameters) <= set(values):
            raise BoundcheckError(f"{self.name} needs values for {', '.join(self.parameters)}.")
        return {name: to_fmpq(read_rational(values[name], name)) for name in self.parameters}


def _true(condition: Expr, point: Point) -> bool:
    try:
        return Evaluator(BUILTINS).holds(condition, point)
    except (Undefined, Undecided):
        return False


@dataclass(frozen=True)
class Macro:
    """How a formula or a `let` with arguments is called."""

    name: str
    parameters: tuple[str, ...]
    reserved: bool = True

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    def takes(self, count: int) -> bool:
        return count == len(self.parameters)


def callees(formulas: Mapping[str, Formula]) -> dict[str, Macro]:
    return {
        name: Macro(name, formulas[name.removesuffix("_applies")].parameters)
        for name in callable_names(formulas)
    }


def callable_names(formulas: Mapping[str, Formula]) -> set[str]:
    return {*formulas, *(f"{name}_applies" for name in formulas)}


def inline(expr: Expr, formulas: Mapping[str, Formula]) -> Expr:
    """Write out every call of a formula. `name_applies(…) == 1` becomes the conditions themselves."""
    if not isinstance(expr, Op):
        return expr
    match expr.name, [inline(arg, formulas) for arg in expr.args]:
        case "==", [Op("ind", [condition]), one] if one == number(1):
            return condition
        case name, args if name.removesuffix("_applies") in formulas:
            formula = formulas[name.removesuffix("_applies")]
        case name, args:
            return op(name, *args)
    return substitute(formula.meaning(name), dict(zip(formula.parameters, args, strict=True)))
