"""Looking at terms: how hard they are, where they vanish, and what bounds a variable has."""

import math
from contextlib import suppress
from functools import lru_cache

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.terms import Atom, Term, monomial, total, variable
from boundcheck.kernel.goals import Goal
from boundcheck.search.prove.plans import DEAD_ENDS, samples
from boundcheck.search.prove.samples import samples_of

_WEIGHTS = {"log": 3.0, "exp": 3.0, "root": 1.0, "floor": 3.0, "factorial": 8.0, "tail": 12.0, "opaque": 12.0}


@lru_cache(maxsize=20_000)
def difficulty(term: Term) -> float:
    """A guess at the work that settling the term's sign takes. Lone atoms and linear factors are free."""
    odd = (factor for factor, power in term.factors()[1] if power % 2 and factor.atom is None)
    hard = [
        factor
        for factor in odd
        if factor.top.total_degree() > 1 or any(atom.args and atom.variables for atom in factor.atoms)
    ]
    atoms = {atom for factor in hard for atom in factor.all_atoms if atom.variables and atom.args}
    names = frozenset().union(*(factor.variables for factor in hard))
    size = sum(factor.size for factor in hard)
    return (
        sum((3.0 if atom.function else _WEIGHTS.get(atom.kind, 2.0)) * _nesting(atom) for atom in atoms)
        + 1.5 * len(names)
        + math.log2(1 + size) / 2
    )


def _nesting(atom: Atom) -> float:
    inner = any(
        (each.kind in ("log", "exp") or each.function) and each.variables
        for arg in atom.args
        for each in arg.all_atoms
    )
    return 1.7 if inner and not (atom.kind == "root" and atom.args[0].atom) else 1.0


def transcendental(term: Term) -> list[Atom]:
    """Its atoms, at any depth, that vary and that Z3 does not understand."""
    return [atom for atom in term.all_atoms if atom.variables and atom.kind not in ("var", "root", "floor")]


def at(term: Term, name: str, value: Term, context: Context) -> Term | None:
    """The term with a value put for the variable, if that makes sense."""
    try:
        return elementary.rewrite(term, {variable(name).atoms[0]: value}, context.signs)
    except DEAD_ENDS:
        return None


def vanishes_at(term: Term, name: str, value: Term, context: Context) -> bool:
    found = at(term, name, value, context) if samples_of(context).may_vanish_at(term, name, value) else None
    return found is not None and not found


def solve(polynomial: Term, name: str, context: Context) -> Term | None:
    """Where a polynomial in atoms vanishes, when the variable sits in one of them and can be dug out."""
    holders = [atom for atom in polynomial.atoms if name in atom.variables]
    by_degree = polynomial.coefficients(holders[0]) if len(holders) == 1 else None
    if not by_degree or len(by_degree.keys() - {0}) != 1:
        return None
    atom, degree = holders[0], max(by_degree)
    value = -by_degree.get(0, Term.of(0)) / by_degree[degree]
    try:
        if (degree > 1 or atom.kind in ("exp", "root")) and 1 not in context.signs(value):
            return None
        value = elementary.power(value, fmpq(1, degree), context.signs)
        match atom.kind:
            case "var":
                return value
            case "exp":
                inner = elementary.log(value, context.signs)
            case "log":
                inner = elementary.exp(value, context.signs)
            case "root":
                inner = value**atom.order
            case _:
                return None
        return solve((atom.args[0] - inner).numerator, name, context)
    except DEAD_ENDS:
        return None


def quadratic_zeros(term: Term, name: str, context: Context) -> list[Term]:
    """Of the factors of degree 2 in the variable. They may be no real numbers."""
    found = []
    for factor, power in term.factors()[1]:
        x = variable(name).atoms[0]
        plain = all(atom == x or name not in atom.variables for atom in factor.atoms)
        if power > 0 and plain and (by_degree := factor.coefficients(x) or {}).keys() == {0, 1, 2}:
            with suppress(*DEAD_ENDS):
                c, b, a = (by_degree[degree] for degree in range(3))
                root = elementary.power(b**2 - 4 * a * c, fmpq(1, 2), context.signs)
                found += [(-b + root * way) / (2 * a) for way in (1, -1)]
    return found


def zeros(term: Term, name: str, context: Context) -> list[Term]:
    found = (solve(factor, name, context) for factor, power in term.factors()[1] if power > 0)
    return [zero for zero in found if zero is not None]


@lru_cache(maxsize=256)
def bounds(goal: Goal, name: str, way: int) -> tuple[Term, ...]:
    """Terms that the facts put below (`way` = 1) or above the variable."""
    facts = (fact for fact in goal.context.facts if fact.signs in (POSITIVE, NOT_NEGATIVE))
    found = (solve(fact.term, name, goal.context) for fact in facts if name in fact.term.variables)
    return tuple(
        bound
        for bound in found
        if bound is not None and samples(goal).direction(variable(name) - bound) == way
    )


def tight_bounds(goal: Goal, name: str, way: int) -> list[Term]:
    """Those that no other bound improves on throughout."""
    found, points = bounds(goal, name, way), samples(goal)
    return [bound for bound in found if not any(points.direction(other - bound) == way for other in found)]


def by_sign(polynomial: Term, goal: Goal) -> tuple[list[Term], list[Term]]:
    """Its summands: those that are never negative, and the rest."""
    parts = [monomial(powers) * coefficient for coefficient, powers in polynomial.monomials()]
    positive = [part for part in parts if samples(goal).direction(part) == 1]
    return positive, [part for part in parts if part not in positive]


def grouped(polynomial: Term, atoms: list[Atom]) -> list[Term]:
    """Its summands, gathered by their powers of these atoms."""
    groups: dict[tuple[int, ...], list[Term]] = {}
    for coefficient, powers in polynomial.monomials():
        groups.setdefault(tuple(powers.get(atom, 0) for atom in atoms), []).append(
            monomial(powers) * coefficient
        )
    return [total(parts) for _, parts in sorted(groups.items(), reverse=True)]
