"""Special functions of numbers: by the library's bounds, or by taking the function's value for the variable."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.terms import variable
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import fresh_name
from boundcheck.search.prove import algebra, lemma_uses, shapes
from boundcheck.search.prove.plans import DEAD_ENDS, Move, Option, Plan, compared, sketch

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search


def options(search: "Search", goal: Goal) -> Iterator[Option]:
    if not (isinstance(goal.target, Fact) and goal.target.signs in (POSITIVE, NOT_NEGATIVE)):
        return
    if not any(atom.function and atom.variables for atom in goal.target.term.all_atoms):
        return
    yield 0, None
    ways = search.ranked(goal, _by_inverting, lambda _: _by_library(search, goal))
    yield from ((2 * rank, way) for rank, way in enumerate(ways))


def _by_library(search: "Search", goal: Goal) -> Iterator[Move]:
    """Cite a bound, and at once put it in the place of the function."""
    atoms = [atom for atom in goal.inequality.term.atoms if atom.function]
    for plan in lemma_uses.on_functions(goal):
        if found := sketch(goal, plan, search.budget):
            after = list(found.holes())[-1]
            for fact in (fact for fact in after.context.facts if fact not in goal.context.facts):
                for atom in (
                    atom for atom in atoms if atom in fact.term.atoms and after.target == goal.target
                ):
                    with suppress(*DEAD_ENDS):
                        yield from algebra.bounded_by(after, fact, atom, plan, 0)


def _by_inverting(goal: Goal) -> Iterator[Move]:
    """With w = W(x), x is w exp(w)."""
    for atom in goal.inequality.term.all_atoms:
        if atom.kind == "lambertw" and len(atom.variables) >= 1:
            name = fresh_name("w", goal.variables)
            w = variable(name)
            for old in sorted(atom.variables - goal.context.integers):
                for value in shapes.zeros(
                    atom.args[0] - w * elementary.exp(w, goal.context.signs), old, goal.context
                ):
                    yield Move(
                        0,
                        Plan("define", (compared(name, "==", atom.term),))
                        >> Plan("eliminate", (compared(old, "==", value),)),
                    )
