"""Terms and goals as an author would write them. Normal forms suit the checker, and read badly."""

from contextlib import suppress

from flint import fmpq

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, monomial
from boundcheck.claims.problem import Problem
from boundcheck.kernel.goals import Goal
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    BINDERS,
    EXPECTATIONS,
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    fresh_name,
    is_condition,
    names_in,
    number,
    op,
    replaced,
    substitute,
    variables,
)
from boundcheck.search.prove.plans import DEAD_ENDS, relation

_MIRRORED = str.maketrans("<>", "><")


def written(term: Term) -> str:
    return to_text(tidy(term))


def statement(target: Expr | Fact) -> str:
    return to_text(sides(target))


def tidy(term: Term) -> Expr:
    """Over a product of exponentials, each summand is divided by itself, and its exponentials are merged."""
    below = term.denominator
    if len(below.top) == 1 and any(_exponent(atom) is not None and atom.variables for atom in term.atoms):
        groups: dict[Term, Term] = {}
        for scale, powers in term.monomials():
            part, exponent = monomial(powers) * scale / below, Term.of(0)
            for factor, power in part.factors()[1]:
                if factor.atom is not None and (own := _exponent(factor.atom)) is not None:
                    part, exponent = part / factor**power, exponent + own * power
            groups[exponent] = groups.get(exponent, Term.of(0)) + part
        summands = [_times_exponential(rest, exponent) for exponent, rest in groups.items() if rest]
        if summands and len(summands) <= 6:
            return without_leading_brackets(readable(op("+", *sorted(summands, key=_is_negative))))
    return without_leading_brackets(readable(term_tree(term)))


def _exponent(atom: Atom) -> Term | None:
    """u, if the atom is exp(u) and reads well so. A power such as 2^n does not."""
    if atom.kind == "root" and atom.args[0].atom is not None:
        inner = _exponent(atom.args[0].atom)
        return None if inner is None else inner / atom.order
    plain = atom.kind == "exp" and all(each.kind != "log" for each in atom.args[0].atoms)
    return atom.args[0] if plain else None


def _times_exponential(rest: Term, exponent: Term) -> Expr:
    tree = term_tree(rest)
    if not exponent:
        return tree
    if _is_negative(tree):
        return op("neg", _times_exponential(-rest, exponent))
    power = op("e") if exponent == Term.of(1) else op("exp", without_leading_brackets(term_tree(exponent)))
    factors = tree.args if isinstance(tree, Op) and tree.name == "*" else [tree]
    return power if rest == Term.of(1) else op("*", *factors, power)


def _is_negative(expr: Expr) -> bool:
    return expr.value < 0 if isinstance(expr, Num) else isinstance(expr, Op) and expr.name == "neg"


def _summands(expr: Expr) -> list[Expr]:
    if isinstance(expr, Op) and expr.name == "+":
        return [each for arg in expr.args for each in _summands(arg)]
    match expr:  # as `without_leading_brackets` leaves it
        case Op("*" | "/" as name, [first, *rest]) if len(own := _summands(first)) == 1 and _is_negative(
            own[0]
        ):
            return [op("neg", op(name, _opposite(own[0]), *rest))]
    return [expr]


def _opposite(expr: Expr) -> Expr:
    return expr.args[0] if isinstance(expr, Op) else op("neg", expr)


def sides(target: Expr | Fact) -> Expr:
    """A comparison with no subtracted summand on either side: x <= 1 reads better than 1 - x >= 0."""
    if not isinstance(target, Fact):
        return readable(target)
    if not target.signs or len(target.signs) == 3:
        return op(">", number(0), number(0))
    parts, sign = _summands(tidy(target.term)), relation(target.signs)
    larger, smaller = (
        op("+", *own) if own else number(0)
        for own in (
            [p for p in parts if not _is_negative(p)],
            [_opposite(p) for p in parts if _is_negative(p)],
        )
    )
    if variables(smaller) and not variables(larger):
        return op(sign.translate(_MIRRORED), smaller, larger)
    return op(sign, larger, smaller)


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
        case Op("floor", [Op("neg", [inner])]):
            return op("neg", op("ceil", inner))
        case Op("neg", [Op("neg", [inner])]):
            return inner
        case Op("dot", [one, other]) if one == other:
            return op("^", op("norm", one), number(2))
        case Op("sqrt", [Op("^", [Op("norm") as length, Num(exponent)])]) if exponent == 2:
            return length
        case Op("==", [Op("norm", [Op("+", [one, Op("neg", [other])])]), Num(zero)]) if not zero:
            return op("==", one, other)
        case Op("digamma", [Num(value)]) if value == 1:
            return op("neg", op("euler_gamma"))
        case Op("*", [Num(value), *rest]) if abs(value) == 1:
            return op("*", *rest) if value > 0 else op("neg", op("*", *rest))
        case Op("*", [Op("neg", [first]), *rest]):
            return op("neg", op("*", first, *rest))
        case Op("*", [Num(value), *rest]) if value < 0:
            return op("neg", op("*", Num(-value), *rest))
        case Op("*", [*rest, Num(value)]) if value == 1:
            return op("*", *rest)
        case Op(name, [body, Var("_i"), *ends]) if name in BINDERS:
            index = Var(fresh_name("i" if name in OVER_INTEGERS else "u", names_in(expr)))
            return op(name, substitute(body, {"_i": index}), index, *ends)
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


class Voice:
    """Writes formulas with the names of the claim: its definitions, and its random variables."""

    def __init__(self, problem: Problem) -> None:
        self._laws = problem.laws
        self._names: dict[Expr, Expr] = {}
        for name, tree in problem.definitions.items():
            if isinstance(tree, Op) and tree.size > 2:
                self._names[readable(tree)] = Var(name)
                with suppress(*DEAD_ENDS):
                    self._names[tidy(Reader(Context(), problem.scope, assuming=True).term(tree))] = Var(name)

    def __call__(self, formula: Expr | Fact | Term) -> str:
        tree = tidy(formula) if isinstance(formula, Term) else sides(formula)
        named: dict[Expr, Expr] = {old: new for old, new in self._names.items() if isinstance(old, Op)}
        return to_text(self._with_own_variables(replaced(tree, named)))

    def _with_own_variables(self, expr: Expr) -> Expr:
        """E[X] for E[X_1; X_1 ~ Any(law_of_X)]."""
        if not isinstance(expr, Op):
            return expr
        expr = op(expr.name, *map(self._with_own_variables, expr.args))
        if isinstance(expr, Op) and expr.name in EXPECTATIONS:
            draws = list(map(drawn, expr.args[1:]))
            laws = [min(law.free) for law, _ in draws if law.name == "Any" and law.free <= self._laws.keys()]
            if len(set(laws)) == len(draws):
                pairs = (
                    zip(names, self._laws[law], strict=False)
                    for law, (_, names) in zip(laws, draws, strict=True)
                )
                return op(
                    expr.name, substitute(expr.args[0], {old: Var(new) for own in pairs for old, new in own})
                )
        return expr


def open_goal(goal: Goal | None, say: Voice) -> str:
    """As a claim that a user could state: the target, and what is known of its variables."""
    if goal is None or not (isinstance(goal.target, Fact) or is_condition(goal.target)):
        return ""
    own = goal.target.term.variables if isinstance(goal.target, Fact) else variables(goal.target)
    known = [say(fact) for fact in goal.context.facts if fact.signs and fact.term.variables & own]
    return say(goal.target) + f", where {' and '.join(known[:8])}" * bool(known)
