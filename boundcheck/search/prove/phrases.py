"""Terms and goals as an author would write them. Normal forms suit the checker, and read badly."""

from flint import fmpq

from boundcheck.algebra.context import Fact
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, monomial, total
from boundcheck.kernel.goals import Goal
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    is_condition,
    number,
    op,
    substitute,
    variables,
    walk,
)
from boundcheck.search.prove.plans import relation

_MIRRORED = str.maketrans("<>", "><")


def written(term: Term) -> str:
    return to_text(without_leading_brackets(readable(term_tree(term))))


def statement(target: Expr | Fact) -> str:
    if not isinstance(target, Fact):
        return to_text(readable(target)).replace("==", "=")
    term, sign = target.term, relation(target.signs).replace("==", "=") if target.signs else ""
    if not sign or (term.rational == 0 and 0 not in target.signs):
        return "the assumptions contradict each other"
    linear = term.bottom.is_one() and term.top.total_degree() == 1
    if not linear or any(atom.variables and atom.args for atom in term.atoms):
        return f"{written(term)} {sign} 0"
    # x <= 1 reads better than 1 - x >= 0.
    larger = total(monomial(powers) * scale for scale, powers in term.monomials() if scale > 0)
    if term.variables and not larger.variables:
        return f"{written(larger - term)} {sign.translate(_MIRRORED)} {written(larger)}"
    return f"{written(larger)} {sign} {written(larger - term)}"


def readable(expr: Expr) -> Expr:
    """A tree with the same value wherever this one has a value."""
    if not isinstance(expr, Op):
        return expr
    expr = op(expr.name, *map(readable, expr.args))
    match expr:
        case Op("exp", [inner]) if power := _as_power(inner):
            return op("^", *power)
        case Op("sqrt", [Op("exp", [inner])]):
            return op("exp", _times(inner, fmpq(1, 2)))
        case Op("^", [Op("exp", [inner]), Num(exponent)]):
            return op("exp", _times(inner, exponent))
        case Op("neg", [Op("floor", [Op("neg", [inner])])]):
            return op("ceil", inner)
        case Op("sum", [body, Var("_i"), *ends]):
            index = Var(fresh_name("i", {part.name for part in walk(expr) if isinstance(part, Var)}))
            return op("sum", substitute(body, {"_i": index}), index, *ends)
    return expr


def without_leading_brackets(expr: Expr) -> Expr:
    """-2*x + 1 for -(2*x) + 1."""
    match expr:
        case Op("+", [first, *rest]):
            return op("+", without_leading_brackets(first), *rest)
        case Op("neg", [Op("*" | "/" as name, [first, *rest])]):
            return op(name, without_leading_brackets(op("neg", first)), *rest)
    return expr


def _as_power(exponent: Expr) -> tuple[Expr, Expr] | None:
    """(b, a) for a product a*log(b)."""
    match exponent:
        case Op("log", [base]):
            return base, number(1)
        case Op("*", [*others, Op("log", [base])]):
            return base, op("*", *others)
        case Op("neg" | "/" as name, [inner, *below]) if power := _as_power(inner):
            return power[0], op(name, power[1], *below)
    return None


def _times(expr: Expr, scale: fmpq) -> Expr:
    match expr:
        case Op("neg", [inner]):
            return op("neg", _times(inner, scale))
        case Op("/", [top, Num(bottom)]):
            return _times(top, scale / bottom)
        case Op("*", [Num(own), *others]):
            return _times(op("*", *others), scale * own)
    top = expr if scale.p == 1 else op("*", Num(fmpq(scale.p)), expr)
    return top if scale.q == 1 else op("/", top, Num(fmpq(scale.q)))


def open_goal(goal: Goal | None) -> str:
    """As a claim that a user could state: the target, and what is known of its variables."""
    if goal is None or not (isinstance(goal.target, Fact) or is_condition(goal.target)):
        return ""
    own = goal.target.term.variables if isinstance(goal.target, Fact) else variables(goal.target)
    known = [statement(fact) for fact in goal.context.facts if fact.signs and fact.term.variables & own]
    return statement(goal.target) + f", where {' and '.join(known[:8])}" * bool(known)
