"""The ways on from a goal about numbers alone, in the order in which they are tried."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import TYPE_CHECKING

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.kernel.goals import Goal, Step
from boundcheck.search.prove import algebra, boxes, contacts, counting, shapes, slopes
from boundcheck.search.prove.plans import DEAD_ENDS, Move, Option, Sketch, priced, samples, sketch, split_at
from boundcheck.search.prove.polynomials import algebraic, closing
from boundcheck.search.prove.samples import needs_analysis

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search


def options(search: "Search", goal: Goal) -> Iterator[Option]:
    assert isinstance(goal.target, Fact)
    term, budget = goal.target.term, search.budget
    is_inequality = goal.target.signs in (POSITIVE, NOT_NEGATIVE) and bool(term.atoms)
    several = is_inequality and len(term.variables) > 1 and algebraic.is_algebraic(term)
    if not needs_analysis(goal.context, goal.target):
        yield from ((0, closed) for closed in _as_polynomials(search, goal, several=several) if closed)
    if not samples(goal).count:
        yield from priced(search.ranked(goal, algebra.by_contradiction), 1)
    if not is_inequality:
        return
    yield from ((0, way) for way in islice(search.ranked(goal, algebra.first_steps), 2))
    ends: list[int] = []
    touching: list[Move] = []
    if len(term.variables) == 1 and samples(goal).count and slopes.smooth_variables(goal):
        (name,) = term.variables
        ends = boxes.troubled_ends(goal)
        touching = [Move(0.1, split_at(name, point)) for point in boxes.touching_points(goal, name)]
        if not ends and not touching and (closed := boxes.cover(goal, 150, budget)):
            yield 0, closed
    elif boxes.has_room(goal) and (closed := boxes.cover(goal, 60, budget)):
        yield 0, closed
    if several and (closed := algebraic.proof(goal, 1, budget)):
        yield 0, closed
    first = 1
    for plan in filter(None, (algebra.plain_factor(goal), algebra.product_against_product(goal))):
        if lossless := sketch(goal, plan, budget):
            yield first - 1, lossless
            first += 5
    if any(not atom.smooth for atom in term.all_atoms):
        sources = (
            algebra.by_rough_facts,
            counting.by_naming_floors,
            counting.by_stirling,
            counting.by_markov,
        )
        for price, way in priced(islice(search.ranked(goal, *sources), 3), first - 1):
            yield price, way
            first = first if way is None else price + 5
    now = shapes.difficulty(term)
    for price, way in priced(_ways(search, goal, touching, ends, several=several), first):
        easier = isinstance(way, Sketch) and all(_difficulty(hole) < now - 0.5 for hole in way.holes())
        yield price - easier, way


def _as_polynomials(search: "Search", goal: Goal, *, several: bool) -> Iterator[Step | None]:
    assert isinstance(goal.target, Fact)
    term, budget = goal.target.term, search.budget
    yield closing.by_certificate(goal, range(3 if term.size <= 12 else 2 if term.size <= 40 else 1), budget)
    if several:
        yield algebraic.proof(goal, 0, budget)
    if not search.asks_z3:
        yield closing.by_harder_certificate(goal, budget)
    elif len(term.atoms) < 3 or term.size * term.top.total_degree() <= 60:
        yield closing.by_z3(goal, 20_000 if several or shapes.transcendental(term) else 200_000, budget)


def _ways(
    search: "Search", goal: Goal, touching: list[Move], ends: list[int], *, several: bool
) -> Iterator[Sketch | Step]:
    term, budget = goal.inequality.term, search.budget
    if several and (closed := algebraic.proof(goal, 2, budget)):
        yield closed
    if len(term.variables) > 1 and boxes.has_room(goal) and (closed := boxes.cover(goal, 600, budget)):
        yield closed
    plans = contacts.plans(goal, min(term.variables), ends) if ends and not touching else ()
    at_ends = islice(filter(None, (sketch(goal, plan, budget) for plan in plans)), 1)
    # Derivatives soon rid a short term of its logarithms and exponentials, but never of a sine.
    if term.size > 12 or any(atom.kind in ("sin", "cos") for atom in term.atoms):
        yield from at_ends
    budget.spend(6000 + 300 * term.size * (1 + len(term.atoms) // 2))
    likely = search.ranked(goal, lambda _: touching, *_LIKELY, lambda _: _by_calculus(search, goal, ends))
    yield from islice(likely, 1)
    yield from at_ends
    yield from islice(likely, 1)
    for pair in zip_longest(_fallback(search, goal, bisect=not ends and not touching), likely):
        yield from filter(None, pair)


def _fallback(search: "Search", goal: Goal, *, bisect: bool) -> Iterator[Sketch | Step]:
    term = goal.inequality.term
    if (
        bisect
        and len(term.variables) <= 2
        and (closed := boxes.cover(goal, 600 if len(term.variables) < 2 else 75, search.budget))
    ):
        yield closed
    if (
        search.asks_z3
        and not shapes.transcendental(term)
        and (closed := closing.by_z3(goal, 2_000_000, search.budget))
    ):
        yield closed
    search.budget.spend(4000 * len(shapes.transcendental(term)))
    yield from search.ranked(goal, algebra.by_tangents, algebra.by_contraposition, counting.by_small_cases)


def _by_calculus(search: "Search", goal: Goal, ends: list[int]) -> Iterator[Move]:
    for name in slopes.smooth_variables(goal):
        found = list(slopes.forms(goal, name))
        yield from (move for move in found if isinstance(move, Move))
        forms = sorted(
            (form for form in found if isinstance(form, slopes.Form)), key=lambda form: form.difficulty
        )
        search.budget.spend(sum(20 * form.slope.size * len(form.slope.atoms) for form in forms[3:]))
        for form in forms[:3]:
            search.budget.spend(1500 + 100 * form.slope.size)
            with suppress(*DEAD_ENDS):
                yield from slopes.by_slopes(goal, form)
                yield from boxes.by_cutting(goal, form, ends)


def _difficulty(goal: Goal) -> float:
    return shapes.difficulty(goal.target.term) if isinstance(goal.target, Fact) else 0


_LIKELY = (
    algebra.by_factors,
    algebra.inner_signs,
    algebra.by_comparison,
    algebra.by_facts,
    algebra.by_like_atoms,
    algebra.by_either_root,
)
