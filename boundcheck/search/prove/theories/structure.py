"""Goals with sums, integrals, means and vectors in them.

Bounds on those are gathered from the other modules until the goal, with a new variable for each, is true of numbers.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, ZERO
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.logic import arbitrary_atoms
from boundcheck.search.prove import additive, extremes, interpolation, lemma_uses, tails, telescoping, vectors
from boundcheck.search.prove.plans import DEAD_ENDS, Option, Plan, Sketch, chain, sketch, stated
from boundcheck.search.prove.shadows import fails_in_shadow
from boundcheck.search.prove.theories.hypotheses import terms_below_sums

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

Source = Callable[["Search", Goal], Iterator[Plan]]
_MOST_OF_A_KIND = 24
_PLAIN, _SIDE_GOAL = 150_000, 400_000
_GENERALIZE = Plan("generalize")


def forced(search: "Search", goal: Goal) -> Sketch | None:
    if not isinstance(goal.target, Fact) and not search.is_aside and arbitrary_atoms(goal):
        # The claim may have a value only because a sum among the assumptions has a sign.
        for plan in _safely(additive.signs, search, goal):
            if found := search.settled(goal, plan):
                return found
    if isinstance(goal.target, Fact) and arbitrary_atoms(goal):
        for _, _, found in vectors.identifications(goal):
            return found if goal not in found.holes() else None
    return None


def options(search: "Search", goal: Goal) -> Iterator[Option]:
    if not isinstance(goal.target, Fact) or not arbitrary_atoms(goal):
        return
    price = 0
    if plain := sketch(goal, _GENERALIZE, search.budget):
        yield 0, (search.briefly(plain) if goal.library.scope.sorts else None) or plain
        price = 3
        yield price, None
    search.budget.spend(10_000)
    pointwise = search.is_aside and all(
        atom.kind != "opaque" or atom in search.outer for atom in goal.target.term.all_atoms
    )
    if pointwise and not plain and fails_in_shadow(goal):
        return
    for plan in islice(_safely(vectors.by_multipliers, search, goal), 3):
        if closing := sketch(goal, plan >> _GENERALIZE, search.budget):
            yield price, search.briefly(closing) or closing
    # What is plainly true of the parts costs nothing, and many later steps need it.
    for cheap in () if pointwise else (additive.signs, additive.identities, telescoping.closed_forms):
        for plan in _safely(cheap, search, goal):
            if found := search.settled(goal, plan, _PLAIN if cheap is additive.signs else _SIDE_GOAL):
                yield price, found
                return
    if goal.target.signs == ZERO:
        for plan in () if pointwise else islice(_safely(telescoping.at_corners, search, goal), 1):
            yield price, search.settled(goal, plan)
        yield price + 2, None
    for source in () if pointwise else _LIKELY:
        for plan in islice(_safely(source, search, goal), 3):
            if (found := sketch(goal, plan, search.budget)) and (proof := search.briefly(found)):
                yield price, proof
    for plan in islice(_safely(telescoping.by_integrals, search, goal), 0 if pointwise else 1):
        yield price, sketch(goal, plan, search.budget)
    unfinished: list[Plan] = []
    for source in _POINTWISE if pointwise else _BOUNDS:
        for plan in islice(_safely(source, search, goal), _MOST_OF_A_KIND):
            if closing := sketch(goal, plan >> _GENERALIZE, search.budget):
                if search.settled(goal, plan, 2 * _SIDE_GOAL):
                    # What is left looks true, so it deserves more than its place in the queue would give it.
                    closing = search.with_asides(closing)
                    yield price, search.briefly(closing) or closing
                    price += 1
            else:
                unfinished.append(plan)
    if goal.target.signs == ZERO:
        halves = (
            Plan("have", (stated(Fact(goal.target.term, signs)),)) for signs in (NOT_NEGATIVE, NOT_POSITIVE)
        )
        yield price, sketch(goal, chain(*halves), search.budget)
    for source in (
        _REDUCTIONS[: 1 if pointwise else None] if goal.target.signs not in (ZERO, NOT_ZERO) else ()
    ):
        for plan in _safely(source, search, goal):
            if found := sketch(goal, plan, search.budget):
                price += 1
                yield price, found
    for plan in unfinished:
        yield price + 3, None
        if found := search.settled(goal, plan):
            yield price + 3, found
            price += 1


def _safely(source: Source, search: "Search", goal: Goal) -> Iterator[Plan]:
    with suppress(*DEAD_ENDS):
        yield from source(search, goal)


_LIKELY: tuple[Source, ...] = (
    tails.by_hoeffdings_lemma,
    lemma_uses.on_rare_shapes,
    telescoping.by_potentials,
    additive.by_tangents,
    tails.by_independence,
    additive.by_substitution,
    telescoping.by_scaling,
)
"""These seldom apply, and then are usually right."""
_POINTWISE: tuple[Source, ...] = (
    vectors.by_cauchy_schwarz,
    lambda _, goal: terms_below_sums(goal),
)
"""For a side goal about single terms, where more talk of the sums around them would only lead in a circle."""
_BOUNDS: tuple[Source, ...] = (
    *_POINTWISE,
    tails.bounds,
    additive.by_termwise,
    extremes.bounds,
    additive.by_expansion,
    lemma_uses.on_binders,
    interpolation.by_interpolation,
    additive.by_cauchy_schwarz,
    telescoping.bounds,
)
"""Each adds facts about the atoms."""
_REDUCTIONS: tuple[Source, ...] = (
    vectors.by_squaring,
    telescoping.by_potentials,
    additive.by_tangents,
    tails.by_independence,
    additive.by_substitution,
    telescoping.by_integrals,
    telescoping.by_splitting,
)
"""Each leaves another goal with such atoms."""
