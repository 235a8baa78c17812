"""Goals in one variable that hold with equality at an end of the range, or that run to infinity.

If the first derivative that is not 0 at the end has the right sign, it keeps that sign for some way. There the mean
value theorem leads back from it to the target, one derivative at a time, and intervals settle the rest.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from boundcheck.algebra import taylor
from boundcheck.algebra.arithmetic import term_ball
from boundcheck.algebra.context import Fact
from boundcheck.algebra.elementary import PI
from boundcheck.algebra.enclosures import POSITIVE
from boundcheck.algebra.terms import Term, variable
from boundcheck.exact.enclosure import precision
from boundcheck.exact.rationals import to_fmpq
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import fresh_name
from boundcheck.search.floating import as_float
from boundcheck.search.prove import shapes
from boundcheck.search.prove.boxes import simplest_between
from boundcheck.search.prove.plans import Plan, chain, compared, split

_HIGHEST_ORDER = 24
_STATIONS = 8


def plans(goal: Goal, name: str, ends: list[int]) -> Iterator[Plan]:
    """For each of these ends, where -1 is the lower."""
    side = goal.context.ranges.of(variable(name))
    for way in ends:
        near, far = (side.high, side.low) if way == 1 else (side.low, side.high)
        if near is None:
            yield from _to_infinity(goal, name, way, far)
            continue
        room = 4.0 if far is None else abs(as_float(far - near))
        for anchor in _anchors(goal, name, near, -way):
            if plan := _from_contact(goal, name, anchor, -way, room, bounded=far is not None):
                yield plan
                break


def _anchors(goal: Goal, name: str, end: fmpq, way: int) -> list[Term]:
    """Exact values of which this end of the range may be a rounding."""
    turns = Fraction(as_float(end) / np.pi).limit_denominator(12)
    bounds = (bound for bound in shapes.bounds(goal, name, way) if not bound.variables)
    found = [*bounds, PI * to_fmpq(turns), Term.of(to_fmpq(Fraction(as_float(end)).limit_denominator(1000)))]
    return [each for each in dict.fromkeys(found) if abs(float(_ball(each)) - as_float(end)) < 1e-12]


def _ball(constant: Term) -> arb:
    with precision(taylor.BITS):
        return term_ball(constant, {})


def _from_contact(
    goal: Goal, name: str, anchor: Term, way: int, room: float, *, bounded: bool
) -> Plan | None:
    """The range lies above the anchor if `way` is 1."""
    target, (x,), start = goal.inequality, variable(name).atoms, _ball(anchor)
    series = taylor.coefficients(target.term, {x: start}, x, _HIGHEST_ORDER) or []
    order = next((order for order, each in enumerate(series) if not each.contains(0)), 0)
    if not order or not series[order] * way**order > 0:
        return None

    def keeps_sign(distance: float) -> bool:
        found = taylor.coefficients(target.term, {x: arb(float(start) + way * distance)}, x, order + 1)
        return bool(found and found[order] / series[order] > 0.01)

    reach = room
    while not all(keeps_sign(reach * step / _STATIONS) for step in range(_STATIONS, 0, -1)):
        reach /= 2
        if reach < room * 1e-6:
            return None
    relation, first = ">" if way == 1 else "<", None
    if reach < room or not bounded:
        low, high = sorted(Fraction(float(start) + way * reach * share) for share in (0.6, 1))
        cut = Term.of(to_fmpq(simplest_between(low, high)))
        first = Plan("cases", tuple(compared(name, how, cut) for how in (">=", "<=")[::way]))
    if target.signs != POSITIVE:
        relation += "="
    elif not goal.context.knows(away := Fact((variable(name) - anchor) * way, POSITIVE)):
        first = chain(first, split(away))
    steps = [Plan("monotone", (compared(name, relation, anchor),))] * order
    return chain(first, *steps)


def _to_infinity(goal: Goal, name: str, way: int, far: fmpq | None) -> Iterator[Plan]:
    """Bring the end to 0, if all that grows there is a power or a logarithm."""
    waves = (atom for atom in goal.inequality.term.all_atoms if atom.kind in ("exp", "sin", "cos"))
    if any(name in atom.variables and name not in atom.args[0].denominator.variables for atom in waves):
        return
    x, new = variable(name) * way, fresh_name("u", goal.variables)
    first = None
    if far is None or far * way <= 0:
        first = Plan("cases", tuple(compared(name, how, Term.of(way)) for how in ("<=", ">=")[::way]))
    equation = compared(name, "==", way / variable(new))
    yield chain(
        first,
        Plan("define", (compared(new, "==", 1 / x),)),
        Plan("have", (equation,)),
        Plan("eliminate", (equation,)),
    )
