"""A claim that only reads a few values of its functions and sequences is as good as one about numbers.

What stands on both sides is left out too.
"""

from collections import Counter

from boundcheck.claims.claim import Claim
from boundcheck.claims.problem import Problem
from boundcheck.language.printing import to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    RELATIONS,
    Expr,
    Op,
    Var,
    fresh_name,
    names_in,
    number,
    op,
    replaced,
    variables,
    walk,
)
from boundcheck.search.repair.drafts import operands


def about_numbers(problem: Problem) -> tuple[Claim, dict[str, Expr]] | None:
    """That claim, and the value for which each new variable stands. None if other objects would be left."""
    cancelled = _without_common_summands(problem.show)
    whole = op("and", cancelled, *problem.assumptions)
    scalar = {
        Var(name) for name, kind in problem.sorts.items() if kind in (Kind.FUNCTION, Kind.NUMBER.sequence())
    }
    names: dict[Expr, Expr] = {}
    for part in walk(whole):
        is_value = isinstance(part, Op) and part.name in ("at", "apply") and part.args[0] in scalar
        if is_value and part not in names and variables(part) <= variables(whole):
            names[part] = Var(fresh_name("value", names_in(whole, *names.values())))
    show, *assumptions = trees = [replaced(each, names) for each in (cancelled, *problem.assumptions)]
    left = variables(op("and", *trees))
    if not (names or cancelled != problem.show) or problem.constants or not left.isdisjoint(problem.sorts):
        return None
    table = {
        "show": to_text(show),
        "assume": list(map(to_text, assumptions)),
        "int": sorted(problem.integers & left),
    }
    return Claim.from_table(table), {min(variables(new)): old for old, new in names.items()}


def _without_common_summands(show: Expr) -> Expr:
    if not (isinstance(show, Op) and show.name in RELATIONS):
        return show
    left, right = (Counter(operands("+", side)) for side in show.args)
    sides = (op("+", *(list(rest.elements()) or [number(0)])) for rest in (left - right, right - left))
    return op(show.name, *sides) if left & right else show
