"""Maxima and suprema: above, by a bound on every value; below, by the value at a good point."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.eventually import EventualReader, toward
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.binders import EXTREMES
from boundcheck.kernel.rules.inside import in_range, inside
from boundcheck.language.tree import (
    OVER_INTEGERS,
    Expr,
    Op,
    Var,
    body_at,
    fresh_name,
    infinity,
    number,
    op,
    ranged,
    variables,
    walk,
)
from boundcheck.search.prove import shapes
from boundcheck.search.prove.additive import needed_of
from boundcheck.search.prove.measures import binder_of, ways_for
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, samples, split, with_assumptions

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search


def stationary(term: Term, name: str, context: Context) -> list[Term]:
    """Where the slope vanishes, as far as that can be solved."""
    with suppress(*DEAD_ENDS):
        slope = elementary.derivative(term, name)
        return [*shapes.zeros(slope, name, context), *shapes.quadratic_zeros(slope, name, context)]
    return []


def _turning_points(goal: Goal, binder: Op) -> Iterator[tuple[Expr, Fact | None]]:
    """Those that lie in the range, each with a condition for that if it is so only in part."""
    with suppress(*DEAD_ENDS):
        point = inside(goal, binder)
        (x,), read = point.values.values(), with_assumptions(point.goal).reader(assuming=True)
        term = read.term(body_at(binder, x))
        for zero in stationary(term, min(variables(x)), read.context):
            with suppress(*DEAD_ENDS):
                tree = term_tree(zero)
                facts = [goal.reader(assuming=True).comparison(each) for each in in_range(binder, tree)]
                failing = [samples(goal.aiming(fact)).failing(fact) for fact in facts]
                if not any(len(each) and each.all() for each in failing):
                    yield (
                        tree,
                        next((fact for fact, each in zip(facts, failing, strict=True) if each.any()), None),
                    )


def ceilings(goal: Goal, binder: Op) -> Iterator[Expr]:
    """Guesses at a bound on every value, for showing that a supremum is finite."""
    yield from (body_at(binder, point) for point, _ in _turning_points(goal, binder))
    body, name, *ends = ranged(binder)
    parts = body.args if isinstance(body, Op) and body.name == "+" else ()
    for part in (body, *parts):
        for end, way in zip(ends, (-1, 1), strict=True):
            with suppress(*DEAD_ENDS):
                u = Var(fresh_name("u", goal.variables | variables(body)))
                read = EventualReader(goal.reader(), u.name, fmpq(3))
                if (limit := read.tail.limit(read.term(toward(part, name, end, way, u)[0]))) is not None:
                    yield term_tree(limit)
    for relation in walk(goal.target) if isinstance(goal.target, Op) else ():
        if isinstance(relation, Op) and len(relation.args) == 2 and binder in relation.args:
            yield from (side for side in relation.args if side != binder)
    yield number(0)


def bounds(search: "Search", goal: Goal) -> Iterator[Plan]:
    assert isinstance(goal.target, Fact)
    for atom in goal.target.term.all_atoms:
        binder = binder_of(atom)
        if binder is None or binder.name not in EXTREMES:
            continue
        for way in ways_for(goal, atom):
            if way != EXTREMES[binder.name]:
                with suppress(*DEAD_ENDS):
                    if (bound := needed_of(goal, atom)) is not None:
                        yield Plan("bounded", (binder, term_tree(bound)))
            elif binder.name in OVER_INTEGERS:
                yield from (Plan("member", (binder, end)) >> Plan("assume") for end in binder.args[2:])
            else:
                for point, condition in _turning_points(goal, binder):
                    yield split(condition) if condition else Plan("member", (binder, point)) >> Plan("assume")
                yield from (Plan("member", (binder, end)) for end in binder.args[2:])
                yield from (
                    Plan("member", (binder, point)) >> Plan("assume") for point in _guesses(goal, binder)
                )


def _guesses(goal: Goal, binder: Op) -> Iterator[Expr]:
    """A step of Newton's method from the lower end, and the best point for each pair of summands."""
    body, _, low, high = ranged(binder)
    parts = list(body.args) if isinstance(body, Op) and body.name == "+" and len(body.args) > 2 else []
    for left_out in range(len(parts)):
        fewer = op(binder.name, op("+", *parts[:left_out], *parts[left_out + 1 :]), *binder.args[1:])
        assert isinstance(fewer, Op)
        yield from (point for point, condition in _turning_points(goal, fewer) if condition is None)
    with suppress(*DEAD_ENDS):
        point = inside(goal, binder)
        (x,), read = point.values.values(), with_assumptions(point.goal).reader(assuming=True)
        name, start = min(variables(x)), Term.of(0) if infinity(low) else read.term(low)
        slope = elementary.derivative(read.term(body_at(binder, x)), name)
        step = shapes.at(slope / elementary.derivative(slope, name), name, start, read.context)
        yield from [] if step is None else [term_tree(start - step), term_tree(start - step / 2)]
    if not infinity(low) and not infinity(high):
        yield op("/", op("+", low, high), number(2))
