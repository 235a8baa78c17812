"""Certificates for polynomial steps, in which each atom counts as an unknown, and the use of symmetry."""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

from flint import fmpq, fmpq_poly

from boundcheck.algebra.context import Fact, Signs, plus, sign_of, times
from boundcheck.algebra.enclosures import NEGATIVE, NOT_NEGATIVE, POSITIVE, ZERO
from boundcheck.algebra.terms import Atom, Term, total, variable
from boundcheck.exact.enclosure import dyadic, precision
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import Expr, Num, Op, Var


def combination(goal: Goal, multiplier: Expr, *summands: Expr) -> list[Goal]:
    """m f = s_1 + … + s_k + r. Were the target false, the two sides would differ in sign.

    A summand is a product of squares and of terms whose sign is evident. The rest r, which is found by
    expanding, must have an evident sign too.
    """
    if not isinstance(target := goal.target, Fact):
        raise Rejected("the target must be unfolded first")
    read = goal.reader()
    rest = target.term * read.term(multiplier) - total(map(read.term, summands))

    def clash(signs: Callable[[Term], Signs], *, of_squares: bool) -> bool:
        left, *right = (
            _by_form(tree, lambda part: signs(read.term(part)), of_squares)
            for tree in (multiplier, *summands)
        )
        return not times(left, target.negation().signs) & reduce(plus, right, signs(rest))

    if clash(read.context.signs, of_squares=False):
        return []
    failing = read.context.with_facts([target.negation()])
    if clash(lambda term: read.context.signs(term) & failing.signs(term), of_squares=True):
        return []
    raise Rejected("the signs of the summands do not give the target")


def _by_form(tree: Expr, evident: Callable[[Expr], Signs], of_squares: bool) -> Signs:
    """The signs of a product, from those of its factors. `of_squares`: ask whether a square can be 0."""
    match tree:
        case Op("neg", [inner]):
            return times(NEGATIVE, _by_form(inner, evident, of_squares))
        case Op("^", [base, Num(power)]) if power.q == 1 and power > 0:
            if power.p % 2 == 0 and not of_squares:
                return NOT_NEGATIVE
            return frozenset(sign ** (2 - int(power.p) % 2) for sign in _by_form(base, evident, of_squares))
        case Op("*" | "/" | "+" as name, parts):
            own = (_by_form(part, evident, of_squares) for part in parts)
            signs = reduce(plus, own, ZERO) if name == "+" else reduce(times, own, POSITIVE)
            return signs & evident(tree) if signs >= {-1, 1} or (name == "+" and len(signs) > 1) else signs
    return evident(tree)


def roots(goal: Goal, *conditions: Expr) -> list[Goal]:
    """The target and some evident conditions are about one unknown. No sign changes between the real roots
    of their polynomials, so it is enough to look at each root, and at a point between each two.
    """
    if not isinstance(goal.target, Fact):
        raise Rejected("the target must be unfolded first")
    facts = [goal.reader().comparison(condition) for condition in conditions]
    for fact in facts:
        goal.require(fact.term, fact.signs)
    if have_common_point([goal.target.negation(), *facts]):
        raise Rejected("the target fails at or between the roots")
    return []


def have_common_point(facts: list[Fact]) -> bool:
    """Whether some real value of their one unknown makes all the facts true."""
    atoms = {atom for fact in facts for atom in fact.term.atoms}
    # Beside sqrt(x), x is its square.
    degrees = {atom.args[0].atom: atom.order for atom in atoms if atom.kind == "root"}
    if len(atoms - degrees.keys()) != 1 or len(atoms) > 2:
        raise Rejected("the polynomials must have one unknown")
    polynomials = [
        _univariate(fact.term.numerator, degrees) * _univariate(fact.term.denominator, degrees)
        for fact in facts
    ]
    factors = {str(factor): factor for each in polynomials for factor, _ in each.factor()[1]}.values()
    points = _separating(math.prod(factors, start=fmpq_poly([1])))
    rows = [[sign_of(each(point)) for each in polynomials] for point in points]
    for row, (low, high) in zip(list(rows), pairwise(points), strict=False):
        (vanishing,) = (factor for factor in factors if factor(low) * factor(high) < 0)
        rows.append(
            [ZERO if not each % vanishing else sign for each, sign in zip(polynomials, row, strict=True)]
        )
    return any(all(sign <= fact.signs for sign, fact in zip(row, facts, strict=True)) for row in rows)


def _univariate(polynomial: Term, degrees: Mapping[Atom | None, int]) -> fmpq_poly:
    if not polynomial.bottom.is_one():
        raise Rejected("a polynomial was expected")
    parts = (
        fmpq_poly([coefficient]).left_shift(
            sum(power * degrees.get(atom, 1) for atom, power in powers.items())
        )
        for coefficient, powers in polynomial.monomials()
    )
    return sum(parts, fmpq_poly())


def _separating(squarefree: fmpq_poly) -> list[fmpq]:
    """A point before the first real root, one between each two, and one after the last."""
    with precision(64):
        found: list[Any] = squarefree.numer().complex_roots()
        balls = [root.real for root, _ in found if root.imag.is_zero()]
    spans = sorted(
        (dyadic(ball.mid()) - dyadic(ball.rad()), dyadic(ball.mid()) + dyadic(ball.rad())) for ball in balls
    )
    between = [(high + low) / 2 for (_, high), (low, _) in pairwise(spans)]
    return [spans[0][0] - 1, *between, spans[-1][1] + 1] if spans else [fmpq(0)]


def symmetry(goal: Goal, first: Var, *others: Var) -> list[Goal]:
    """Renaming each of these variables to the next changes nothing, so the first may be taken to be the least."""
    names, context = [each.name for each in (first, *others)], goal.context
    if len(set(names)) != len(names) or len({name in context.integers for name in names}) != 1:
        raise Rejected("different variables of one kind were expected")
    if not is_symmetric(goal, dict(zip(names, [*names[1:], names[0]], strict=True))):
        raise Rejected("the goal is not symmetric in these variables")
    return [goal.knowing(*(Fact(variable(name) - variable(first.name), NOT_NEGATIVE) for name in names[1:]))]


def is_symmetric(goal: Goal, names: Mapping[str, str]) -> bool:
    """Whether the renaming keeps the target, and takes each point of the region to a point of the region."""
    context, target = goal.context, goal.inequality.term
    if goal.pending or goal.hypotheses or not all(atom.smooth for atom in context.defined):
        return False
    moved = (Fact(renamed(fact.term, names), fact.signs) for fact in context.facts)
    return (
        all(variable(name).atom in context.defined for name in names)
        and renamed(target, names) == target
        and all(renamed(atom.term, names).atom in context.defined for atom in context.defined)
        and all(fact.term.bottom.is_one() and context.knows(fact) for fact in moved)
    )


def renamed(term: Term, names: Mapping[str, str]) -> Term:
    def image(atom: Atom) -> Term:
        if atom.kind == "var":
            return variable(names.get(str(atom.label), str(atom.label)))
        args = (renamed(arg, names) for arg in atom.args)
        return Atom(atom.kind, *args, label=atom.label, function=atom.function).term

    return term.replace({atom: image(atom) for atom in term.atoms})


RULES = (combination, roots, symmetry)
