"""Sums and integrals through a primitive: exactly, by comparing a sum with an integral, or by a potential."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.reading import Unsettled
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, monomial
from boundcheck.exact.enclosure import Enclosure
from boundcheck.exact.rationals import to_fmpq
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules import logic
from boundcheck.kernel.rules.citing import PLACE
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    infinity,
    minus,
    number,
    op,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.budget import SECOND
from boundcheck.search.prove import primitives, shapes
from boundcheck.search.prove.additive import in_target
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.measures import Measure, binder_of, limits_of, measures, ways_for
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, samples
from boundcheck.search.prove.theories.hypotheses import spoken_of

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

_RELATION = {1: ">=", -1: "<=", 0: "=="}
_HEADS = (1, 3, 10)


def _telescope(measure: Measure, body: Expr, way: int, primitive: Expr) -> Plan:
    return Plan("telescope", (op(_RELATION[way], measure.of(body), primitive),))


def _index(measure: Measure) -> str:
    return min(variables(next(iter(measure.point.values.values()))))


def _is_explicit(term: Term, name: str) -> bool:
    return all(atom.smooth or atom.kind == "factorial" for atom in term.all_atoms if name in atom.variables)


def _is_solved(goal: Goal, atom: Atom) -> bool:
    def simpler(other: Atom) -> bool:
        return other == atom or other.kind != "opaque"

    return any(
        f.signs == {0} and atom in f.term.atoms and all(map(simpler, f.term.atoms))
        for f in goal.context.facts
    )


def closed_forms(search: "Search", goal: Goal) -> Iterator[Plan]:
    for measure in (each for each in measures(goal) if not each.is_mean):
        name, context = _index(measure), measure.point.goal.context
        undo = primitives.antiderivative if measure.frame.name == "integral" else primitives.antidifference
        for atom, body in measure.bodies.items():
            with suppress(*DEAD_ENDS):
                term = measure.at_point(body)
                if _is_solved(goal, atom) or not _is_explicit(term, name):
                    continue
                if (found := undo(term, name, context.with_defined(term), search.budget)) is not None:
                    yield _telescope(measure, body, 0, measure.as_body(found))


def bounds(search: "Search", goal: Goal) -> Iterator[Plan]:
    yield from _enclosures(search, goal)
    for measure in (each for each in measures(goal) if not each.is_mean):
        for atom in (atom for atom in in_target(goal, measure) if not _is_solved(goal, atom)):
            for way in ways_for(goal, atom):
                with suppress(*DEAD_ENDS):
                    yield from _by_comparison(search, measure, measure.bodies[atom], way)


def _enclosures(search: "Search", goal: Goal) -> Iterator[Plan]:
    """A binder without variables is simply computed."""
    for atom in logic.arbitrary_atoms(goal):
        if (
            not atom.variables
            and (tree := binder_of(atom))
            and goal.context.ranges.of_atom(atom).high is None
        ):
            value = Evaluator(goal.library.scope.vocabulary, budget=search.budget.part(SECOND)).value(
                tree, {}, bits=20
            )
            low, high = (to_fmpq(end) for end in (Enclosure.of(value).low, Enclosure.of(value).high))
            scale = 10**9 if high - low < fmpq(1, 10**10) else 10**4
            ends = Num(fmpq((low * scale).floor() - 1, scale)), Num(fmpq((high * scale).ceil() + 1, scale))
            yield Plan("computed", (op("and", op("<=", ends[0], tree), op("<=", tree, ends[1])),)) >> Plan(
                "assume"
            )


def _simpler_bodies(measure: Measure, body: Expr, way: int) -> Iterator[Expr]:
    """The body, or one that may bound it: a branch of a minimum, a bounded part at its bound, an index at its start."""
    yield body
    for part in dict.fromkeys(walk(body)):
        if isinstance(part, Op) and not part.free.isdisjoint(measure.bound):
            if part.name in ("min", "max"):
                yield from (replaced(body, {part: each}) for each in part.args)
            elif part.name in ("sin", "cos", "ind"):
                yield from (replaced(body, {part: number(each)}) for each in (1, -1))
            elif part.name == "^" and part.args == (measure.frame.args[1], number(2)):
                yield replaced(body, {part: op("*", measure.frame.args[2], part.args[0])})
            elif part.name == "at":
                yield from (
                    replaced(body, {part: end})
                    for ends in limits_of(measure.goal, measure, part)
                    for end in ends
                )


def _by_comparison(search: "Search", measure: Measure, body: Expr, way: int) -> Iterator[Plan]:
    name = _index(measure)
    for simpler in list(_simpler_bodies(measure, body, way))[:5]:
        term = measure.at_point(simpler)
        if not _is_explicit(term, name):
            continue
        context = measure.point.goal.context.with_defined(term)
        if measure.frame.name == "sum" and simpler != body:
            exact = primitives.antidifference(term, name, context, search.budget)
            if exact is not None:
                yield _telescope(measure, body, way, measure.as_body(exact))
                continue
        if (integral := primitives.antiderivative(term, name, context, search.budget)) is None:
            continue
        whole, index = measure.as_body(integral), measure.frame.args[1]
        if measure.frame.name == "integral":
            yield _telescope(measure, body, way, whole)
            continue
        slopes = [term]
        for _ in range(3):
            slopes.append(elementary.derivative(slopes[-1], name))
        # The Euler–Maclaurin formula, cut off ever later. Its remainders alternate in sign for most summands.
        corrected = [integral, integral - term, integral - term / 2, integral - term / 2 + slopes[1] / 12]
        corrected.append(corrected[-1] - slopes[3] / 720)
        shifted = [
            substitute(whole, {x_name: minus(index, number(step))})
            for x_name in variables(index)
            for step in (1, fmpq(1, 2))
        ]
        for primitive in (
            *map(measure.as_body, corrected[:2]),
            *shifted,
            *map(measure.as_body, corrected[2:]),
        ):
            if _seems_to_bound(measure, term, primitive, way):
                yield _telescope(measure, body, way, primitive)


def _seems_to_bound(measure: Measure, term: Term, primitive: Expr, way: int) -> bool:
    with suppress(*DEAD_ENDS):
        index = measure.frame.args[1]
        step = measure.at_point(
            substitute(primitive, {min(variables(index)): op("+", index, number(1))})
        ) - measure.at_point(primitive)
        fact = Fact((term - step) * way, NOT_NEGATIVE)
        measure.goal.reader().term(substitute(primitive, {min(variables(index)): measure.frame.args[2]}))
        return not samples(measure.point.goal.aiming(fact)).failing(fact).any()
    return False


def by_potentials(search: "Search", goal: Goal) -> Iterator[Plan]:
    for measure in (each for each in measures(goal) if each.frame.name == "sum"):
        yield from _by_potential(goal, measure)


def _by_potential(goal: Goal, measure: Measure) -> Iterator[Plan]:
    """What the target has at the first index is a potential, which each term should lower."""
    parts = measure.parts(goal.target.term) if isinstance(goal.target, Fact) else None
    if not parts or not parts[0] or infinity(measure.frame.args[3]) or not goal.library.scope.sorts:
        return
    (summands, rest), read, index = parts, goal.reader(), measure.frame.args[1]
    way = 0 if isinstance(goal.target, Fact) and goal.target.signs == {0} else 1
    for end, sign in ((read.term(measure.frame.args[2]), 1), (read.term(measure.frame.args[3]) + 1, -1)):
        near = {
            term: (read.term(term.args[1]) - end).rational for term in spoken_of(goal) if term.name == "at"
        }
        moved: dict[Expr, Expr] = {
            term: op("at", term.args[0], op("+", index, Num(gap)))
            for term, gap in near.items()
            if gap in (0, -1, 1)
        }
        pieces = [
            term_tree(monomial(powers) * scale / rest.denominator) for scale, powers in rest.monomials()
        ]
        potential = [
            op("*", number(sign), new) for piece in pieces if (new := replaced(piece, moved)) != piece
        ]
        if potential:
            body = measure.combined(summands)
            link = measure.termwise([(Term.of(-1), body), *summands], "==")
            yield _telescope(measure, body, way, op("+", *potential)) >> link


def by_splitting(search: "Search", goal: Goal) -> Iterator[Plan]:
    """Cut a range where the body changes its form, take its first terms apart, or bring two ranges into line."""
    own = [
        (measure, atom)
        for measure in measures(goal)
        if not measure.is_mean
        for atom in in_target(goal, measure)
    ]
    for measure, atom in own:
        low = measure.frame.args[2]
        shape = substitute(measure.bodies[atom], {min(measure.bound): PLACE})
        if any(fact.signs == {0} and atom in fact.term.atoms for fact in goal.context.facts):
            continue
        for point in _corners(measure, measure.bodies[atom]):
            yield _split(measure, shape, point)
        if measure.frame.name == "integral":
            yield from _by_scaling(goal, measure, shape)
            continue
        for other, _ in own:
            if other.frame.name == "sum" and other.frame != measure.frame:
                yield from _aligned(goal, measure, shape, other.frame)
        if not goal.library.scope.sorts and isinstance(low, Num) and low.value <= 2:
            yield from (_split(measure, shape, Num(low.value + head - 1)) for head in _HEADS)


def _corners(measure: Measure, body: Expr) -> Iterator[Expr]:
    goal = measure.point.goal
    try:
        goal.reader(assuming=True).term(substitute(body, measure.point.values))
    except Unsettled as unsettled:
        for zero in shapes.zeros(unsettled.fact.term, _index(measure), goal.context):
            yield term_tree(zero) if measure.frame.name == "integral" else op("floor", term_tree(zero))


def _split(measure: Measure, shape: Expr, point: Expr) -> Plan:
    low, high = measure.frame.args[2:]
    if measure.frame.name == "sum":
        ends = {"m": low} if infinity(high) else {"m": low, "n": high}
        return cited("series_split" if infinity(high) else "sum_split", a=shape, k=point, **ends)
    if infinity(low):
        return cited("integral_split_line", f=shape, b=point)
    ends = {"a": low} if infinity(high) else {"a": low, "c": high}
    return cited("integral_split_right" if infinity(high) else "integral_split", f=shape, b=point, **ends)


def by_scaling(search: "Search", goal: Goal) -> Iterator[Plan]:
    """Where a change of scale leaves an integral without variables, which can be computed."""
    for measure in (each for each in measures(goal) if each.frame.name == "integral"):
        for atom in (atom for atom in in_target(goal, measure) if len(atom.variables) == 1):
            if not any(fact.signs == {0} and atom in fact.term.atoms for fact in goal.context.facts):
                yield from _by_scaling(
                    goal, measure, substitute(measure.bodies[atom], {min(measure.bound): PLACE})
                )


def _by_scaling(goal: Goal, measure: Measure, shape: Expr) -> Iterator[Plan]:
    low, high = measure.frame.args[2:]
    if not infinity(low) and not infinity(high) and variables(high):
        yield cited("integral_scale", f=shape, a=low, b=high, c=high)
    elif not infinity(low) and infinity(high):
        for name in sorted(variables(shape) - {PLACE.name} - goal.library.scope.sorts.keys())[:2]:
            yield from (
                cited("integral_scale_right", f=shape, a=low, c=c)
                for c in (Var(name), op("/", number(1), Var(name)))
            )


def _aligned(goal: Goal, measure: Measure, shape: Expr, other: Op) -> Iterator[Plan]:
    read = goal.reader()
    (low, high), (start, stop) = measure.frame.args[2:], other.args[2:]
    if infinity(stop):
        return
    first = read.term(start) - read.term(low)
    if infinity(high) or (last := read.term(high) - read.term(stop)) != -first:
        if goal.context.knows(Fact(first - 1, NOT_NEGATIVE)):
            yield _split(measure, shape, term_tree(read.term(start) - 1))
        elif not first and (infinity(high) or goal.context.knows(Fact(last, NOT_NEGATIVE))):
            yield _split(measure, shape, stop)
    elif first.rational is not None and first.rational < 0:
        yield cited("sum_shift", a=shape, m=low, n=high, d=term_tree(-first))
