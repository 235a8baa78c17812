"""The ways on from a goal about numbers alone, in the order in which they are tried."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import TYPE_CHECKING

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.kernel.goals import Goal, Step
from boundcheck.search.prove import algebra, boxes, counting, shapes, slopes
from boundcheck.search.prove.plans import DEAD_ENDS, Move, Option, Sketch, priced, samples, sketch, split_at
from boundcheck.search.prove.polynomials import closing
from boundcheck.search.prove.samples import needs_analysis

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search


def options(search: "Search", goal: Goal) -> Iterator[Option]:
    assert isinstance(goal.target, Fact)
    term = goal.target.term
    if not needs_analysis(goal.context, goal.target) and (
        closed := closing.by_certificate(goal, range(3), search.budget)
        or closing.by_z3(goal, 20_000 if shapes.transcendental(term) else 200_000, search.budget)
    ):
        yield 0, closed
    if not samples(goal).count:
        yield from priced(search.ranked(goal, algebra.by_contradiction), 1)
    if goal.target.signs not in (POSITIVE, NOT_NEGATIVE) or not term.atoms:
        return
    ends: list[int] = []
    touching: list[Move] = []
    if len(term.variables) == 1 and samples(goal).count and slopes.smooth_variables(goal):
        (name,) = term.variables
        ends = boxes.troubled_ends(goal)
        touching = [Move(0.1, split_at(name, point)) for point in boxes.touching_points(goal, name)]
        if not ends and not touching and (closed := boxes.cover(goal, 24, search.budget)):
            yield 0, closed
    first = 1
    for plan in filter(None, (algebra.plain_factor(goal), algebra.product_against_product(goal))):
        if lossless := sketch(goal, plan, search.budget):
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
    for price, way in priced(_ways(search, goal, touching, ends), first):
        easier = isinstance(way, Sketch) and all(_difficulty(hole) < now - 0.5 for hole in way.holes())
        yield price - easier, way


def _ways(search: "Search", goal: Goal, touching: list[Move], ends: list[int]) -> Iterator[Sketch | Step]:
    term = goal.inequality.term
    search.budget.spend(6000 + 300 * term.size * (1 + len(term.atoms) // 2))
    likely = search.ranked(goal, lambda _: touching, *_LIKELY, lambda _: _by_calculus(search, goal, ends))
    yield from islice(likely, 2)
    for pair in zip_longest(_fallback(search, goal, bisect=not ends and not touching), likely):
        yield from filter(None, pair)


def _fallback(search: "Search", goal: Goal, *, bisect: bool) -> Iterator[Sketch | Step]:
    term = goal.inequality.term
    if bisect and (closed := boxes.cover(goal, 400, search.budget)):
        yield closed
    if not shapes.transcendental(term) and (closed := closing.by_z3(goal, 2_000_000, search.budget)):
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
)
