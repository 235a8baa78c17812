"""The rules that move one variable: the mean value theorem, concavity and induction."""

from collections.abc import Callable
from dataclasses import replace

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.enclosures import NEGATIVE, NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, POSITIVE, conditions
from boundcheck.algebra.growth import Tail
from boundcheck.algebra.piecewise import degree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.claims.sorts import is_total
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.logic import substituted
from boundcheck.language.tree import (
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    infinity,
    number,
    op,
    substitute,
    variables,
)


def monotone(goal: Goal, bound: Expr) -> list[Goal]:
    """For x >= a: f starts at or above 0 as x leaves a, and does not fall on the way. Likewise for x <= a.

    When both the bound and the target are strict, it is the slope that must be, not the start.
    """
    target = goal.inequality
    name, way, anchor, strict = _bound(goal, bound)
    x, steep = variable(name), strict and target.signs == POSITIVE
    fixed, beyond = _inherited(goal, name, way)
    start = fixed.knowing(*(Fact(fact.term.replace({x.atoms[0]: anchor}), fact.signs) for fact in beyond))
    inside = _as_real(fixed, name).knowing(
        Fact((x - anchor) * way, POSITIVE), *_interior(goal, beyond, name, way)
    )
    obligations, inside = _smooth(inside, target.term, name)
    return [
        *obligations,
        start.aiming(
            Fact(_limit(start, target.term, name, anchor, way), NOT_NEGATIVE if steep else target.signs)
        ),
        inside.aiming(Fact(derivative(target.term, name) * way, POSITIVE if steep else NOT_NEGATIVE)),
    ]


def concave(goal: Goal, lower: Expr, upper: Expr) -> list[Goal]:
    """For a <= x <= b: the target holds at both ends, and f'' <= 0 between them."""
    target = goal.inequality
    (name, up, low, _), (same, down, high, _) = _bound(goal, lower), _bound(goal, upper)
    if (same, up, down) != (name, 1, -1):
        raise Rejected("a lower and an upper bound on one variable were expected")
    x, ends = variable(name), _inherited(goal, name, 1)[0].knowing(Fact(high - low, NOT_NEGATIVE))
    inside = _as_real(ends, name).knowing(Fact(x - low, POSITIVE), Fact(high - x, POSITIVE))
    obligations, inside = _smooth(inside, target.term, name)
    return [
        *obligations,
        *(
            ends.aiming(Fact(_limit(ends, target.term, name, end, way), target.signs))
            for end, way in ((low, 1), (high, -1))
        ),
        inside.aiming(Fact(derivative(derivative(target.term, name), name), NOT_POSITIVE)),
    ]


def vanishing(goal: Goal, variable_name: Var, direction: Num) -> list[Goal]:
    """f does not rise as x goes on to infinity (`direction` = 1) or minus infinity, and its limit is at least 0."""
    target, name, way = goal.inequality, variable_name.name, 1 if direction.value > 0 else -1
    if name in goal.library.scope:
        raise Rejected("a number was expected")
    fixed, behind = _inherited(goal, name, -way)
    obligations, ray = _smooth(_as_real(fixed, name).knowing(*behind), target.term, name)
    limit = _far_limit(fixed, target.term, name, lambda u: u * way)
    steep = target.signs == POSITIVE and not limit
    return [
        *obligations,
        fixed.aiming(Fact(limit, NOT_NEGATIVE if steep else target.signs)),
        ray.aiming(Fact(derivative(target.term, name) * -way, POSITIVE if steep else NOT_NEGATIVE)),
    ]


def induction(goal: Goal, bound: Expr) -> list[Goal]:
    """For integers n >= a: the claim holds at a, and passes from n to n + 1."""
    name, way, first, _ = _bound(goal, bound)
    if isinstance(goal.target, Fact) or way != 1 or name not in goal.context.integers:
        raise Rejected("induction needs a claim, and a lower bound on an integer")
    n = variable(name)
    fixed, beyond = _inherited(goal, name, 1)
    goal.reader().integer(first)
    step = fixed.knowing(Fact(n - first, NOT_NEGATIVE))
    step = step.knowing(*(Fact(fact.term.replace({n.atoms[0]: n + 1}), fact.signs) for fact in beyond))
    base = fixed.knowing(*(Fact(fact.term.replace({n.atoms[0]: first}), fact.signs) for fact in beyond))
    kept = tuple(each for each in goal.hypotheses if name in variables(each) and _shrinks(goal, each, name))
    later = tuple(substitute(each, {name: op("+", Var(name), number(1))}) for each in kept)
    base, step = (
        replace(base, hypotheses=(*fixed.hypotheses, *kept)),
        replace(step, hypotheses=(*fixed.hypotheses, *later)),
    )
    following = substitute(goal.target, {name: op("+", Var(name), number(1))})
    return [substituted(base, name, first), replace(step, target=following, pending=(goal.target,))]


def _shrinks(goal: Goal, hypothesis: Expr, name: str) -> bool:
    """Whether it is about a range that only gets shorter as the variable falls, so that it stays true."""
    if not (isinstance(hypothesis, Op) and hypothesis.name == "forall") or infinity(hypothesis.args[3]):
        return False
    if name in variables(op("forall", *hypothesis.args[:3], number(0))) or not is_total(hypothesis.args[3]):
        return False
    slope = goal.reader().term(hypothesis.args[3]).linear(variable(name).atoms[0])
    linear = degree(hypothesis.args[3], frozenset({name})) == 1
    return (
        linear
        and slope is not None
        and slope[0].rational is not None
        and slope[0].rational > 0
        and goal.context.is_integer(slope[0])
    )


def _bound(goal: Goal, bound: Expr) -> tuple[str, int, Term, bool]:
    """A known bound on a variable: its name, the side on which it lies, the bound, and whether it is strict."""
    name, relation, anchor = goal.about_variable(bound)
    if relation not in ("<", "<=", ">", ">="):
        raise Rejected("an inequality was expected")
    goal.require(variable(name) - anchor, RELATIONS[relation])
    return name, 1 if ">" in relation else -1, anchor, "=" not in relation


def _inherited(goal: Goal, name: str, way: int) -> tuple[Goal, list[Fact]]:
    """What stays true as the variable moves back against `way`: the goal without it, and its far bounds."""
    old, x = goal.context, variable(name).atoms[0]
    context = Context(
        old.integers,
        tuple(fact for fact in old.facts if name not in fact.term.variables),
        frozenset(atom for atom in old.defined if name not in atom.variables),
    )
    beyond = []
    for fact in old.facts:
        parts = fact.term.linear(x) if fact.signs in (POSITIVE, NOT_NEGATIVE) else None
        if parts and old.signs(parts[0] * way) <= NOT_POSITIVE:
            beyond.append(fact)
    # The signs of the slopes are worth keeping: they may have followed from facts now dropped.
    slopes = [fact.term.partial(x) for fact in beyond]
    hypotheses = tuple(each for each in goal.hypotheses if name not in variables(each))
    context = context.with_facts(Fact(s, old.signs(s)) for s in slopes)
    return replace(goal, context=context, pending=(), hypotheses=hypotheses), beyond


def _interior(goal: Goal, beyond: list[Fact], name: str, way: int) -> list[Fact]:
    """The far bounds, at points strictly before the one at which they hold."""
    x = variable(name).atoms[0]
    falling = (goal.context.signs(fact.term.partial(x) * way) == NEGATIVE for fact in beyond)
    return [Fact(fact.term, POSITIVE) if falls else fact for fact, falls in zip(beyond, falling, strict=True)]


def _as_real(goal: Goal, name: str) -> Goal:
    return replace(goal, context=replace(goal.context, integers=goal.context.integers - {name}))


def _smooth(inside: Goal, term: Term, name: str) -> tuple[list[Goal], Goal]:
    """The goals that show the term to be smooth in the variable, and the region once they are shown."""
    if any(not atom.smooth for atom in term.all_atoms if name in atom.variables):
        raise Rejected("the term is not differentiable")
    obligations = []
    for part, signs in dict.fromkeys(conditions(term, smooth=True)):
        if name in part.variables:
            obligations.append(inside.aiming(Fact(part, signs)))
            inside = inside.knowing(Fact(part, signs))
    return obligations, inside


class _Indeterminate(Rejected):
    pass


def _limit(at: Goal, term: Term, name: str, anchor: Term, way: int) -> Term:
    """The limit as x tends to a, from above (`way` = 1) or below, where the term is defined."""
    try:
        return _plain_limit(at, term, name, anchor)
    except _Indeterminate:
        return _far_limit(at, term, name, lambda u: anchor + way / u)


def _far_limit(at: Goal, term: Term, name: str, path: Callable[[Term], Term]) -> Term:
    tail = Tail(at.context, fresh_name("u", at.variables | term.variables), fmpq(3))
    limit = tail.limit(elementary.rewrite(term, {variable(name).atoms[0]: path(tail.x)}, tail.context.signs))
    if limit is None:
        raise Rejected("no finite limit is found")
    return limit


def _plain_limit(at: Goal, term: Term, name: str, anchor: Term) -> Term:
    """By continuity. Each limit found here is approached at least as fast as some power of |x - a|. That is why a
    coefficient that tends to 0 beats any power of log|x - a|.
    """
    x = variable(name).atoms[0]

    def vanishing_log(atom: Atom) -> bool:
        inner = atom.args[0] if atom.kind == "log" else None
        return inner is not None and inner.linear(x) is not None and not inner.replace({x: anchor})

    def of_atom(atom: Atom) -> Term:
        if atom.kind == "var":
            return anchor
        inner = atom.args[0]
        for log in filter(vanishing_log, inner.atoms):
            if atom.kind == "exp" and name not in (exponent := inner / log.term).variables:
                at.require(exponent, POSITIVE)  # a positive power of |x - a|
                return Term.of(0)
        value = of_term(inner)
        if atom.kind == "exp":
            return elementary.exp(value, at.context.signs)
        if atom.kind == "root":
            return elementary.power(value, 1 / fmpq(atom.order), at.context.signs)
        edges = list(atom.function.conditions(value)) if atom.function else [(value, POSITIVE)]
        for edge, signs in edges:
            if not edge and 0 not in signs:
                raise _Indeterminate
            at.require(edge, signs)
        return elementary.rebuilt(atom, [value], at.context.signs)

    def of_term(term: Term) -> Term:
        logs = [atom for atom in term.atoms if vanishing_log(atom)]
        values = {atom: of_atom(atom) for atom in term.atoms if name in atom.variables and atom not in logs}
        top, bottom = term.numerator.replace(values), term.denominator.replace(values)
        if name in top.variables | bottom.variables or any(log in term.denominator.atoms for log in logs):
            raise _Indeterminate
        if not bottom:
            raise _Indeterminate
        at.require(bottom, NOT_ZERO)
        return top / bottom

    return of_term(term)


RULES = (monotone, concave, vanishing, induction)
