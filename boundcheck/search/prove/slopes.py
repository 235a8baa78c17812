"""Moves of calculus: follow the sign of a derivative from an end, a point of equality or a limit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, islice
from itertools import product as pairs

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.enclosures import POSITIVE
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, product, variable
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import Var, fresh_name, number
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import (
    DEAD_ENDS,
    Move,
    Plan,
    chain,
    compared,
    samples,
    split,
    split_at,
    stated,
)

_LANDMARKS = tuple(Term.of(fmpq(top, bottom)) for top, bottom in ((0, 1), (1, 1), (1, 2), (-1, 1), (2, 1)))


@dataclass(frozen=True)
class Form:
    """The target over a positive divisor, chosen so that its derivative in `name` is simple."""

    name: str
    term: Term
    divisor: Term
    slope: Term
    difficulty: float

    def division(self, goal: Goal) -> Plan | None:
        if not self.divisor.atoms:
            return None
        positive = Fact(self.divisor, POSITIVE)
        if goal.context.knows(positive):
            first = None
        else:
            first = (
                split(positive)
                if 0 in samples(goal).seen(self.divisor)
                else Plan("have", (stated(positive),))
            )
        return chain(first, Plan("factor", (term_tree(self.divisor),)))


def forms(goal: Goal, name: str) -> Iterator[Form | Move]:
    """The target itself, and with each function isolated. A divisor that changes sign asks for a split."""
    term = goal.inequality.term
    special = [atom for atom in term.atoms if name in atom.variables and atom.args]
    divisors = [Term.of(1)]
    for atom in special:
        by_degree = term.coefficients(atom) or {}
        for degree in {max(by_degree, default=0), min(by_degree, default=0)} if by_degree else ():
            if degree or atom.kind == "exp":
                divisors.append(by_degree[degree])
            if degree and atom.kind != "log":
                divisors.append(by_degree[degree] * atom.term**degree)
    logs = [term.partial(atom) for atom in term.atoms if atom.kind == "log" and atom.variables]
    if len(logs) > 1:
        divisors += [*logs, reduce(_common_factor, logs)]
    for divisor in dict.fromkeys(_varying_part(divisor, name) for divisor in divisors):
        try:
            way = samples(goal).direction(divisor) if divisor.atoms else 1
            quotient = term / divisor * (way or 1)
            slope = derivative(quotient, name)
            difficulty = shapes.difficulty(slope) + 0.2 * bool(divisor.atoms) + _rounds(slope, name)
        except DEAD_ENDS:
            continue
        if way:
            yield Form(name, quotient, divisor * way, slope, difficulty)
        else:
            for zero in _inside(goal, name, shapes.zeros(divisor, name, goal.context)):
                yield Move(difficulty + 1.5, split_at(name, zero))


def _common_factor(one: Term, other: Term) -> Term:
    return one / (one / other).numerator


def _rounds(slope: Term, name: str) -> float:
    """Each logarithm takes one more derivative for each power of the variable in front of it."""
    x = variable(name).atoms[0]
    monomials = [powers for _, powers in slope.monomials()]
    logs = (atom for atom in slope.atoms if atom.kind == "log" and atom.variables)
    degrees = ([powers.get(x, 0) for powers in monomials if log in powers] or [0] for log in logs)
    return sum(1 + (max(each) - min(each)) / 2 for each in degrees)


def _varying_part(term: Term, name: str) -> Term:
    return product(factor**power for factor, power in term.factors()[1] if name in factor.variables)


def smooth_variables(goal: Goal) -> list[str]:
    term = goal.inequality.term
    rough = {name for atom in term.all_atoms if not atom.smooth for name in atom.variables}
    return sorted(term.variables - rough)


def by_slopes(goal: Goal, form: Form) -> Iterator[Move]:
    name, context = form.name, goal.context
    seen = samples(goal).seen(form.slope) - {0}
    special = [*_LANDMARKS, *(variable(other) for other in sorted(form.term.variables - {name}))]
    special += shapes.zeros(form.slope, name, context)
    if any(atom.kind in ("sin", "cos") for atom in form.term.all_atoms):
        special += [elementary.PI * fmpq(quarters, 4) for quarters in (2, 4, -2, -4, 1, -1, 8)]
    special += [
        zero
        for atom in form.term.atoms
        if atom.kind == "log"
        for zero in shapes.zeros(atom.args[0] - 1, name, context)
    ]
    if len(seen) == 2:
        special += _centres(goal, form)
        turning = (
            p
            for p in _inside(goal, name, special)
            if any(shapes.vanishes_at(t, name, p, context) for t in (form.slope, form.term))
        )
        for point in turning:
            value = shapes.at(form.term, name, point, context)
            left = 20 if value is None else shapes.difficulty(value)
            yield Move(max(form.difficulty, left) + 0.3 + 0.5 * bool(value), split_at(name, point))
        yield from _by_concavity(goal, form)
        return
    for way in seen or {1, -1}:
        x = variable(name)
        ends = list(shapes.bounds(goal, name, way))
        beyond = [
            p
            for p in special
            if samples(goal).direction(x - p) == way and shapes.vanishes_at(form.term, name, p, context)
        ]
        for anchor in dict.fromkeys([*ends, *beyond]):
            yield from _from_anchor(goal, form, way, anchor)
        for one, other in combinations(shapes.tight_bounds(goal, name, way)[:3], 2):
            if samples(goal).seen(one - other) >= {1, -1}:
                yield Move(form.difficulty + 3, split(Fact(one - other, POSITIVE)))
        if not ends:
            yield from _from_infinity(goal, form, way)


def _centres(goal: Goal, form: Form) -> list[Term]:
    """Where the slope changes its bend, which is often a centre of symmetry, and the mirror image of 0."""
    if form.slope.size > 20 or not any(atom.kind == "exp" for atom in form.slope.atoms):
        return []
    centres = shapes.zeros(derivative(derivative(form.slope, form.name), form.name), form.name, goal.context)
    return [centre * times for centre in centres for times in (1, 2)]


def _from_anchor(goal: Goal, form: Form, way: int, anchor: Term) -> Iterator[Move]:
    if samples(goal).is_negative_at(form.term, form.name, anchor):
        return
    value = shapes.at(form.term, form.name, anchor, goal.context)
    left = 2.0 if value is None else shapes.difficulty(value) + bool(value) / 2
    difficulty = max(form.difficulty, left) + min(form.difficulty, left) / 5
    step = variable(form.name) - anchor
    relation = ">" if way == 1 else "<"
    if goal.inequality.signs == POSITIVE and not (value and samples(goal).seen(value) == {1}):
        if 0 not in samples(goal).seen(step):
            yield Move(
                difficulty,
                chain(form.division(goal), Plan("monotone", (compared(form.name, relation, anchor),))),
            )
        difficulty += 1
    yield Move(
        difficulty,
        chain(form.division(goal), Plan("monotone", (compared(form.name, relation + "=", anchor),))),
    )


def _from_infinity(goal: Goal, form: Form, way: int) -> Iterator[Move]:
    """The target falls toward an infinite end. A new variable brings that end to 0."""
    x, name = variable(form.name) * -way, fresh_name("u", goal.variables)
    u, signs = variable(name), goal.context.signs
    if any(atom.function for atom in form.term.all_atoms):
        yield Move(
            form.difficulty + 0.5,
            chain(form.division(goal), Plan("vanishing", (Var(form.name), number(-way)))),
        )
    if samples(goal).seen(x - 1) >= {-1} and samples(goal).seen(x) != {1}:
        yield Move(form.difficulty + 2, split_at(form.name, Term.of(-way)))
        return
    changes = [(1 / x, 1 / u)]
    if any(atom.kind == "exp" and form.name in atom.variables for atom in form.term.all_atoms):
        changes.insert(0, (elementary.exp(-x, signs), -Atom("log", u).term))
    for rank, (forward, backward) in enumerate(changes):
        equation = compared(form.name, "==", backward * -way)
        plan = (
            Plan("define", (compared(name, "==", forward),))
            >> Plan("have", (equation,))
            >> Plan("eliminate", (equation,))
        )
        yield Move(form.difficulty + 1 + rank, plan)


def _by_concavity(goal: Goal, form: Form) -> Iterator[Move]:
    lows, highs = (
        [
            end
            for end in shapes.tight_bounds(goal, form.name, way)
            if not samples(goal).is_negative_at(form.term, form.name, end)
        ]
        for way in (1, -1)
    )
    for low, high in islice(pairs(lows, highs), 4):
        bend = derivative(form.slope, form.name)
        if samples(goal).direction(bend) == -1:
            ends = (shapes.at(form.term, form.name, end, goal.context) for end in (low, high))
            left = [2.0 if value is None else shapes.difficulty(value) for value in ends]
            plan = Plan("concave", (compared(form.name, ">=", low), compared(form.name, "<=", high)))
            yield Move(max(shapes.difficulty(bend), *left) + 0.5, chain(form.division(goal), plan))


def _inside(goal: Goal, name: str, points: list[Term]) -> list[Term]:
    """Those that have samples on both sides."""
    return [point for point in dict.fromkeys(points) if samples(goal).seen(variable(name) - point) >= {1, -1}]
