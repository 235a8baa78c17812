"""Using a lemma, at given values of its variables."""

from collections.abc import Mapping

from boundcheck.builtins.functions.objects import read_vector, sort_of_object
from boundcheck.claims.sorts import Sorts, is_total
from boundcheck.exact.outcomes import Rejected
from boundcheck.kernel.goals import Goal, Lemma
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.rules.inside import law_conditions
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    BINDERS,
    EXPECTATIONS,
    Expr,
    Op,
    Var,
    everywhere,
    mapped,
    op,
    operators,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.errors import BoundcheckError

PLACE = Var("_0")
"""A sequence or a function is given by its value here, as in a == g[_0]^2."""
_ABSTRACTION = "an abstraction"
_MAY_SKIP = (*BINDERS, *EXPECTATIONS, "and", "or")
"""These can have a value though one of their parts has none."""


def lemma_named(goal: Goal, name: str) -> Lemma:
    for lemmas in (CLASSICAL, goal.library.lemmas):
        if name in lemmas:
            return lemmas[name]
    raise Rejected(f"there is no lemma '{name}'")


def cite(goal: Goal, name: Var, *equations: Op) -> list[Goal]:
    """Use a classical fact or a proved claim at the given values, once its assumptions are shown."""
    lemma = lemma_named(goal, name.name)
    pairs = (equation.args for equation in equations if equation.name == "==")
    values = {left.name: right for left, right in pairs if isinstance(left, Var)}
    if set(values) != lemma.variables:
        raise Rejected(f"{name.name} needs a value for each of its variables")
    owed, show = instance(goal, lemma, values)
    return [*map(goal.showing, owed), goal.supposing(show)]


def instance(goal: Goal, lemma: Lemma, given: Mapping[str, Expr]) -> tuple[list[Expr], Expr]:
    """What must be shown first, and the conclusion."""
    values, owed = dict(given), list[Expr]()
    for name, value in given.items():
        if (kind := lemma.sorts.get(name)) is None:
            term = goal.reader().term(value)
            if name in lemma.integers:
                goal.reader().integer(term)
        elif kind is Kind.VECTOR:
            read_vector(goal.reader(), value)
        elif kind is Kind.LAW:
            owed += _law_conditions(goal, value, len(_drawn_from(lemma, name)))
        elif sort_of_object(value, goal.library.scope) == kind:
            for index in value.args[1:] if isinstance(value, Op) else ():
                goal.reader().integer(goal.reader().term(index))
        else:
            _require_sort(goal, value, kind)
            values[name] = op(_ABSTRACTION, value)
    partial = {
        name for name, value in values.items() if value is not given[name] and not is_total(given[name])
    }

    def has_value(part: Expr) -> Expr | None:
        """The lemma is about sequences and functions that have values everywhere. It must not notice a gap."""
        if isinstance(part, Op) and part.name in ("at", "apply") and variables(part.args[0]) & partial:
            own = op("norm", part) if lemma.sorts[min(variables(part.args[0]))].term is Kind.VECTOR else part
            return op("==", own, own)
        return None

    if partial and not lemma.source and "integral" in operators(lemma.show, *lemma.assumptions):
        # Values are asked for from the lower end up, and only the library is known to keep its ends in order.
        raise Rejected("a lemma about integrals needs a function that plainly has a value everywhere")
    defined = [each for tree in (*lemma.assumptions, lemma.show) for each in everywhere(tree, has_value)]
    *trees, show = (
        _reduced(substitute(tree, values))
        for tree in (*lemma.assumptions, *dict.fromkeys(defined), lemma.show)
    )
    if _ABSTRACTION in operators(*trees, show):
        raise Rejected("this function must be given by its name")
    return [*owed, *trees], show


def _drawn_from(lemma: Lemma, law: str) -> set[int]:
    draws = (part for tree in (lemma.show, *lemma.assumptions) for part in walk(tree) if isinstance(part, Op))
    return {
        place
        for draw in draws
        if draw.name[0] == "~" and law in variables(draw.args[0])
        for place in range(1, len(draw.args))
    }


def _law_conditions(goal: Goal, value: Expr, width: int) -> list[Expr]:
    scope = goal.library.scope
    if isinstance(value, Var) and scope.sorts.get(value.name) is Kind.LAW:
        return []
    law = scope.vocabulary.laws.get(value.name) if isinstance(value, Op) and value.name != "Any" else None
    if (
        not isinstance(value, Op)
        or law is None
        or not law.takes(len(value.args))
        or law.counts(len(value.args)) != width
    ):
        raise Rejected("a law was expected")
    return law_conditions(law, value)


def _require_sort(goal: Goal, body: Expr, kind: Kind) -> None:
    scope = goal.library.scope
    place = Kind.INTEGER if kind.term else Kind.VECTOR if kind is Kind.FUNCTION_OF_VECTOR else Kind.NUMBER
    kinds = dict.fromkeys(goal.context.integers, Kind.INTEGER) | dict(scope.sorts) | {PLACE.name: place}
    try:
        found, wanted = Sorts(scope.vocabulary, kinds).of(body), kind.term or Kind.NUMBER
    except BoundcheckError as error:
        raise Rejected(str(error)) from None
    if PLACE.name in goal.variables or not (found == wanted or (found.numeric and wanted is Kind.NUMBER)):
        raise Rejected(f"{kind.value} was expected")


def _reduced(expr: Expr) -> Expr:
    if not isinstance(expr, Op) or expr.name == _ABSTRACTION:
        return expr
    match mapped(expr, lambda part, _: _reduced(part)):
        case Op("at" | "apply", [Op(name, [body]), argument]) if name == _ABSTRACTION:
            strict = PLACE.name in variables(body) and operators(body).isdisjoint(_MAY_SKIP)
            if not strict and not is_total(argument):
                raise Rejected("this function could hide whether its argument has a value")
            return substitute(body, {PLACE.name: argument})
        case Op("Any", [Op() as law]):
            return law
        case reduced:
            return reduced


RULES = (cite,)
METHOD = "lemmas"
