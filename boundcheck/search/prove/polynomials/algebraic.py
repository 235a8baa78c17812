"""Inequalities between polynomials and roots in several variables.

Roots are bounded by rational functions, a constraint makes the target homogeneous, and symmetry orders the variables.
What is left is certified as it stands, or cone by cone.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import permutations

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, monomial, total
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.kernel.rules.polynomials import is_symmetric, renamed
from boundcheck.language.tree import Var, op
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import algebra
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, Sketch, chain, samples, sketch, stated, with_sign
from boundcheck.search.prove.polynomials import closing, radicals
from boundcheck.search.prove.polynomials.cones import by_cones
from boundcheck.search.prove.polynomials.squares import by_squares
from boundcheck.search.prove.polynomials.systems import is_homogeneous, system_of

EFFORTS = 3
_DEEPEST = 12


def is_algebraic(term: Term) -> bool:
    return all(atom.kind in ("var", "root") for atom in term.all_atoms)


def keeps_constraint(goal: Goal) -> bool:
    """Whether solving an equation for one variable would spoil a symmetry that is worth more."""
    equations = [fact.term for fact in goal.context.facts if fact.signs == ZERO]
    if len(equations) != 1 or len(names := sorted(equations[0].variables)) < 3 or goal.library.scope.sorts:
        return False
    turned = renamed(equations[0], dict(zip(names, [*names[1:], names[0]], strict=True)))
    if turned != equations[0] or not all(atom.kind in ("var", "root") for atom in goal.context.defined):
        return False
    return not isinstance(goal.target, Fact) or goal.target.signs in (POSITIVE, NOT_NEGATIVE)


def proof(goal: Goal, effort: int, budget: Budget, depth: int = 0) -> Step | None:
    assert isinstance(goal.target, Fact)
    if goal.context.impossible or goal.context.knows(goal.target):
        return Step("evident")
    if depth > _DEEPEST or goal.target.signs not in (POSITIVE, NOT_NEGATIVE):
        return None
    with suppress(*DEAD_ENDS, OverflowError):
        for way in _ways(goal, effort, budget, depth):
            if isinstance(way, Step):
                return way
            if way and goal not in way.holes() and (found := _filled(way, effort, budget, depth + 1)):
                return found
    return None


def _filled(way: Sketch, effort: int, budget: Budget, depth: int) -> Step | None:
    proofs = {}
    for hole in sorted(way.holes(), key=lambda hole: hole.inequality.term.size):
        if (found := proof(hole, effort, budget, depth)) is None:
            return None
        proofs[hole] = found
    return way.filled(proofs)


def _ways(goal: Goal, effort: int, budget: Budget, depth: int) -> Iterator[Sketch | Step | None]:
    term = goal.inequality.term
    if plan := algebra.tidying(goal) or algebra.plain_factor(goal):
        yield sketch(goal, plan, budget)
        return
    if depth and term.size <= 40 and (found := closing.by_certificate(goal, range(2), budget)):
        yield found
    for factor, _ in term.denominator.factors()[1][:1]:
        if sign := samples(goal).direction(factor):
            yield sketch(goal, chain(with_sign(goal, factor, sign, strict=True)), budget)
        return
    if any(atom.kind == "root" for atom in term.atoms):
        yield from radicals.ways(goal, effort, budget)
    else:
        if not is_homogeneous(term.top):
            for fact in _constraints(goal):
                if (way := _homogenising(goal, fact, budget)) and (
                    found := _filled(way, effort, budget, depth + 1)
                ):
                    yield found
            if plan := algebra.equation(goal):
                yield sketch(goal, plan, budget)
        ordered, steps = _ordered(goal)
        if found := closing.valid(ordered, by_cones(system_of(ordered), effort, budget), budget):
            for args in reversed(steps):
                found = Step("symmetry", args, (found,))
            yield found
    system = system_of(goal)
    if effort and (system.equations or len(system.signed) < len(system.unknowns) or system.others):
        for lift in ((), (0,), (1, 2))[effort]:
            yield closing.checked(goal, system, by_squares(system, lift, budget), budget)


def _constraints(goal: Goal) -> list[Fact]:
    """The facts whose terms have two degrees, equations first."""
    own = goal.inequality.term.variables
    facts = (fact for fact in goal.context.facts if fact.term.variables == own and fact.signs != NOT_ZERO)
    found = sorted(
        (fact for fact in facts if len(_by_degree(fact.term)) == 2), key=lambda fact: fact.signs != ZERO
    )
    return found[:1]


def _by_degree(polynomial: Term) -> dict[int, Term]:
    parts: dict[int, list[Term]] = {}
    for coefficient, powers in polynomial.monomials():
        degree = sum(power for atom, power in powers.items() if atom.variables)
        parts.setdefault(degree, []).append(monomial(powers) * coefficient)
    return {degree: total(own) for degree, own in sorted(parts.items())}


def _homogenising(goal: Goal, fact: Fact, budget: Budget) -> Sketch | None:
    """The constraint says that some t of degree 1 is 1. Powers of t bring each term to the highest degree."""
    target, context = goal.inequality, goal.context
    if any(atom.args and atom.variables for atom in fact.term.atoms):
        return None
    (low, lower), (high, higher) = _by_degree(fact.term).items()
    parts, order, unit = _by_degree(target.term), high - low, -higher / lower
    whole = all((max(parts) - degree) % order == 0 for degree in parts)
    if 0 in context.signs(lower) or not (whole or (order == 2 and -1 not in context.signs(unit))):
        return None
    t = elementary.power(unit, fmpq(1, 1 if whole else order), context.signs)
    even = total(
        part * t ** ((max(parts) - degree) // (order if whole else 1)) for degree, part in parts.items()
    )
    multiplier = Term.of(1) if whole else 1 + t
    cofactor = (target.term - even) * multiplier / fact.term
    own = Fact(even, target.signs)
    summands = [
        term_tree(even) if whole else op("*", term_tree(multiplier), term_tree(even)),
        op("*", term_tree(fact.term), term_tree(cofactor)),
    ]
    first = None if fact.signs == ZERO else with_sign(goal, cofactor, 1, strict=False)
    closed = Plan("combination", (term_tree(multiplier), *summands))
    return sketch(goal, chain(first, Plan("have", (stated(own),)), closed), budget)


@lru_cache(maxsize=64)
def _ordered(goal: Goal) -> tuple[Goal, list[tuple[Var, ...]]]:
    """With as much order among the variables as symmetry gives, and the arguments of those steps."""
    names, steps = sorted(goal.inequality.term.variables), []
    for length in range(min(len(names), 5), 1, -1):
        for cycle in permutations(names[:5], length):
            if cycle[0] == min(cycle) and is_symmetric(
                goal, dict(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
            ):
                with suppress(*DEAD_ENDS):
                    (goal,) = apply(goal, "symmetry", args := tuple(map(Var, cycle)))
                    steps.append(args)
    return goal, steps
