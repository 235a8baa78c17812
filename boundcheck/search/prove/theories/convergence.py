"""Showing that a sum, an integral, a mean or a supremum has a value."""

from collections.abc import Iterator
from contextlib import suppress

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term
from boundcheck.builtins.laws.expectation import mean_of
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.binders import ADDITIVE, EXTREMES
from boundcheck.kernel.rules.citing import PLACE
from boundcheck.kernel.rules.inside import converges
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    OVER_INTEGERS,
    Expr,
    Op,
    body_at,
    infinity,
    minus,
    number,
    op,
    replaced,
    variables,
    walk,
    with_standard_names,
)
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import extremes, lemma_uses
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import matches
from boundcheck.search.prove.measures import ONE, Measure, leaves_of, limits_of, measure_for
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, samples, sketch, split, stated


def definedness(goal: Goal, binder: Op, budget: Budget) -> Iterator[Plan]:
    if binder.name not in (*ADDITIVE, *EXTREMES, "prod"):
        return
    with suppress(*DEAD_ENDS):
        if binder.name in OVER_INTEGERS and not infinity(binder.args[3]):
            yield Plan("defined", (_shorter(goal, binder),))
            return
        if binder.name in ("E", "P") and converges(goal, binder):
            yield Plan("defined", (binder,))
            return
        if binder.name not in ("E", "P", "sum") and not any(map(infinity, binder.args[2:])):
            width = goal.reader().term(minus(binder.args[3], binder.args[2]))
            if goal.context.signs(width) != POSITIVE and binder.name == "integral":
                yield from _oriented(goal, binder, width)
                return
        for plan in _candidates(goal, binder, budget):
            if _goes_through(goal, plan, budget):
                yield plan
                return


def _goes_through(goal: Goal, plan: Plan, budget: Budget) -> bool:
    from boundcheck.search.prove.search import aside  # the search is built on the theories

    found = sketch(goal, plan, budget, detours=12)
    return found is not None and all(
        aside(hole, budget) for hole in found.holes() if hole.target != goal.target
    )


def _shorter(goal: Goal, binder: Op) -> Expr:
    """In a step of induction, a sum up to n + 1 is best known through that up to n."""
    read = goal.reader()
    low, high = (read.term(end) for end in binder.args[2:])
    least = 0 if binder.name in EXTREMES else -1
    if (
        high.variables
        and high.constant == 1
        and goal.context.knows(Fact(high - 1 - low - least, NOT_NEGATIVE))
    ):
        return op(binder.name, *binder.args[:3], term_tree(high - 1))
    return binder


def _oriented(goal: Goal, binder: Op, width: Term) -> Iterator[Plan]:
    signs = goal.context.signs(width)
    if signs == {-1}:
        yield cited("integral_reverse", f=body_at(binder, PLACE), a=binder.args[2], b=binder.args[3])
    elif samples(goal.aiming(Fact(width, POSITIVE))).seen(width) == {1} and 0 not in signs:
        yield Plan("have", (stated(Fact(width, POSITIVE)),))
    else:
        yield split(Fact(width, POSITIVE if 1 in signs else frozenset({-1})))


def _candidates(goal: Goal, binder: Op, budget: Budget) -> Iterator[Plan]:
    if binder.name in EXTREMES:
        yield from (Plan("bounded", (binder, bound)) for bound in extremes.ceilings(goal, binder))
        return
    if binder.name == "E":
        yield from _by_hypotheses(goal, binder)
    else:
        yield Plan("defined", (binder,))
    yield from lemma_uses.about(goal, binder)
    measure, body = measure_for(goal, binder)
    whole = op(measure.frame.name, body, *measure.frame.args[1:])
    if measure.is_mean and measure.of(body) != mean_of(body, measure.frame.args[1:]):
        measure.bodies.update(
            {
                atom: ONE
                for atom, own in measure.bodies.items()
                if not variables(own) & measure.bound <= variables(body)
            }
        )
        whole = measure.of(body)
    for majorant in _majorants(goal, measure, body):
        yield Plan("dominated", (whole, majorant))


def _by_hypotheses(goal: Goal, mean: Op) -> Iterator[Plan]:
    """One that says, for each point of a range, that this mean converges or is bounded."""
    for hypothesis in goal.hypotheses:
        if isinstance(hypothesis, Op) and hypothesis.name in ("forall", "for_real"):
            (index,) = variables(hypothesis.args[1])
            for pattern in (
                part for part in walk(hypothesis.args[0]) if isinstance(part, Op) and part.name == "E"
            ):
                found = matches(
                    pattern,
                    with_standard_names(mean),
                    {index: Kind.NUMBER} | dict.fromkeys(goal.library.scope.sorts, Kind.LAW),
                    {},
                )
                if found and index in found:
                    yield Plan("instance", (hypothesis, found[index])) >> Plan("assume")


def _majorants(goal: Goal, measure: Measure, body: Expr) -> Iterator[Expr]:
    """The body with a part that is hard to follow replaced by its bound, or a multiple of bodies that converge."""
    for part in dict.fromkeys(walk(body)):
        if isinstance(part, Op) and not measure.bound.isdisjoint(part.free):
            simpler = (
                part.args
                if part.name == "min"
                else [ONE]
                if part.name in ("ind", "sin", "cos", "sign")
                else []
            )
            yield from (op("*", ONE, replaced(body, {part: each})) for each in simpler)
    for leaf in leaves_of(body, measure.bound)[:1]:
        lows, highs = limits_of(goal, measure, leaf)
        if (lows and highs) and leaf not in measure.frame.args[1:2]:
            ends = [op("*", ONE, replaced(body, {leaf: end})) for end in (lows[0], highs[0])]
            yield op("+", *ends, *[op("*", ONE, ONE)] * measure.is_mean)
            size = op(
                "+",
                ONE,
                *(op("^", each, number(2)) for each in (lows[0], highs[0], *_constants(body, measure.bound))),
            )
            yield from [op("*", op("*", number(16), op("^", size, number(2))), ONE)] * measure.is_mean
    others = [
        own
        for own in measure.bodies.values()
        if own != ONE and not (isinstance(own, Op) and own.name == "ind")
    ]
    for own in sorted(others, key=lambda own: -getattr(own, "size", 1))[:3]:
        size = op(
            "+",
            ONE,
            *(op("^", each, number(2)) for tree in (own, body) for each in _constants(tree, measure.bound)),
        )
        for scale in (ONE, op("*", number(4), size)):
            yield op("+", op("*", scale, own), *[op("*", scale, ONE)] * (measure.mass is not None))
    if len(others) > 1:
        yield op(
            "+",
            *(op("*", number(2), own) for own in others[:4]),
            *[op("*", ONE, ONE)] * (measure.mass is not None),
        )


def _constants(body: Expr, bound: frozenset[str]) -> list[Expr]:
    if bound.isdisjoint(variables(body)):
        return [body] * bool(variables(body))
    parts = body.args if isinstance(body, Op) and body.name not in ADDITIVE else ()
    return list(dict.fromkeys(each for arg in parts for each in _constants(arg, bound)))
