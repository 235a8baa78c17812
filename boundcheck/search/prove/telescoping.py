"""Sums and integrals through a primitive: exactly, by comparing a sum with an integral, or by a potential."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.reading import Unsettled
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, monomial, total
from boundcheck.builtins.functions.objects import read_vector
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
    operators,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.budget import SECOND
from boundcheck.search.prove import primitives, shapes
from boundcheck.search.prove.additive import in_target
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.measures import Measure, Summands, binder_of, limits_of, measures, ways_for
from boundcheck.search.prove.phrases import readable
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, chain, samples
from boundcheck.search.prove.samples import is_arbitrary
from boundcheck.search.prove.vectors import Premise, linear_form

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
    for measure in (each.with_positive_bases() for each in measures(goal) if not each.is_mean):
        name, context = _index(measure), measure.point.goal.context
        undo = primitives.antiderivative if measure.frame.name == "integral" else primitives.antidifference
        for atom, body in measure.bodies.items():
            with suppress(*DEAD_ENDS):
                term = measure.on_its_branch(body)
                if _is_solved(goal, atom) or not _is_explicit(term, name):
                    continue
                if (found := undo(term, name, context.with_defined(term), search.budget)) is not None:
                    yield _telescope(measure, body, 0, measure.as_body(found))


def bounds(search: "Search", goal: Goal) -> Iterator[Plan]:
    yield from _enclosures(search, goal)
    for measure in (each.with_positive_bases() for each in measures(goal) if not each.is_mean):
        for atom in (atom for atom in in_target(goal, measure) if not _is_solved(goal, atom)):
            for way in ways_for(goal, atom):
                with suppress(*DEAD_ENDS):
                    yield from _by_comparison(search, measure, measure.bodies[atom], way)


def by_integrals(search: "Search", goal: Goal) -> Iterator[Plan]:
    """A sum of falling terms against their integral, for a primitive whose steps are hard to compare with them."""
    spoken = any(getattr(binder_of(each), "name", "") == "integral" for each in logic.arbitrary_atoms(goal))
    for measure in (each for each in measures(goal) if each.frame.name == "sum"):
        low, high = measure.frame.args[2:]
        name, ends = ("series", {}) if infinity(high) else ("sum", {"n": high})
        for atom in (atom for atom in in_target(goal, measure) if not _compared(goal, atom)):
            shape = substitute(measure.bodies[atom], {min(measure.bound): PLACE})
            used = operators(shape)
            if used.isdisjoint(("at", "factorial", "binomial")) and (spoken or used & {"exp", "log"}):
                for way in ways_for(goal, atom):
                    lemma = f"{name}_{'above' if way > 0 else 'below'}_integral"
                    if way < 0:  # the integral up to the first index may be infinite
                        rest = cited(lemma, a=shape, f=shape, m=op("+", low, number(1)), **ends)
                        yield _split(measure, shape, low) >> rest
                    yield cited(lemma, a=shape, f=shape, m=low, **ends)


def _compared(goal: Goal, atom: Atom) -> bool:
    return any(atom in fact.term.atoms and len(fact.term.atoms) > 1 for fact in goal.context.facts)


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
        if any(atom.kind == "erfc" for atom in integral.atoms):  # `by_integrals` has an easier way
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
    assert isinstance(goal.target, Fact)
    for measure in (each for each in measures(goal) if each.frame.name == "sum"):
        parts = measure.parts(goal.target.term)
        if parts and parts[0] and not infinity(measure.frame.args[3]) and goal.library.scope.sorts:
            yield from _by_potential(goal, measure, *parts)
            for (fact, first), step in product(_distances(goal), _step_sizes(goal)):
                if goal.context.signs(scale := parts[0][0][0] / (2 * step)) == {-1}:
                    plans = _by_potential(goal, measure, parts[0], parts[1] + fact.term * scale)
                    yield from (chain(first, plan) for plan in plans)


def _distances(goal: Goal) -> Iterator[Premise]:
    """D^2 - |v|^2 for each bound |v| <= D that is assumed of a term of a sequence."""
    for fact in goal.context.facts:
        if (form := linear_form(fact, goal)) and fact.signs != {0} and fact.term.atom is None:
            vectors = [atom for atom in form[0].term.all_atoms if atom.kind == "vector"]
            if len(vectors) > 1 and any(atom.args for atom in vectors):
                yield form


def _step_sizes(goal: Goal) -> Iterator[Term]:
    """Each eta of a hypothesis x[t + 1] == x[t] - eta*g[t]."""
    for hypothesis in goal.hypotheses:
        match hypothesis:
            case Op("forall", [Op("==", [Op("norm", [change]), _]), Var(index), *_]):
                read = goal.reader(assuming=True)
                vector = read_vector(
                    read.within(replace(read.context, integers=read.context.integers | {index})), change
                )
                sizes = (vector.partial(atom) for atom in vector.atoms if atom.kind == "vector")
                yield from (each for each in sizes if each.atoms and index not in each.variables)


def _by_potential(goal: Goal, measure: Measure, summands: Summands, rest: Term) -> Iterator[Plan]:
    """What the target has at the first index is a potential, which each term should lower.

    What it has besides, if that grows with the length, is shared out evenly among the terms.
    """
    read, index = goal.reader(), measure.frame.args[1]
    way = 0 if isinstance(goal.target, Fact) and goal.target.signs == {0} else 1
    pieces = [monomial(powers) * scale / rest.denominator for scale, powers in rest.monomials()]
    plain = total(each for each in pieces if not any(map(is_arbitrary, each.all_atoms)))
    shares: list[list[Expr]] = [[]]
    if measure.mass and plain.variables & measure.mass.variables:
        shares = [[op("*", term_tree(-plain / measure.mass), index)], []]
    terms = [part for part in walk(term_tree(rest)) if isinstance(part, Op) and part.name == "at"]
    for end, sign in ((read.term(measure.frame.args[2]), 1), (read.term(measure.frame.args[3]) + 1, -1)):
        near = {
            term: (read.term(term.args[1]) - end).rational for term in terms if term.free <= goal.variables
        }
        moved: dict[Expr, Expr] = {
            term: op("at", term.args[0], op("+", index, Num(gap)) if gap else index)
            for term, gap in near.items()
            if gap in (0, -1, 1)
        }
        trees = (readable(term_tree(piece)) for piece in pieces)
        potential = [op("*", number(sign), new) for tree in trees if (new := replaced(tree, moved)) != tree]
        if sign > 0:
            potential = [_discounted(measure, each) for each in potential]
        for share in shares if potential else ():
            body = measure.combined(summands)
            link = measure.termwise([(Term.of(-1), body), *summands], "==")
            yield _telescope(measure, body, way, op("+", *potential, *share)) >> link


def _discounted(measure: Measure, part: Expr) -> Expr:
    """r^n at the first index is r^(n - i) at the i-th, as in an unrolled recurrence."""
    index, low, high = measure.frame.args[1:]
    left = {name: minus(Var(name), minus(index, low)) for name in variables(high)}
    powers = (each for each in walk(part) if isinstance(each, Op) and each.name == "^")
    return replaced(part, {each: op("^", each.args[0], substitute(each.args[1], left)) for each in powers})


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


def at_corners(search: "Search", goal: Goal) -> Iterator[Plan]:
    """Cut an integral where its body changes its form, so that each piece may have a closed form."""
    for measure in (each for each in measures(goal) if each.frame.name == "integral"):
        for atom in (atom for atom in in_target(goal, measure) if not _is_solved(goal, atom)):
            shape = substitute(measure.bodies[atom], {min(measure.bound): PLACE})
            yield from (_split(measure, shape, point) for point in _corners(measure, measure.bodies[atom]))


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
