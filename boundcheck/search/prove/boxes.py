"""Interval arithmetic on pieces of the region, and the splits that keep it away from equality and infinity."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq

from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.exact.interval import Interval
from boundcheck.exact.rationals import to_fmpq
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.rules.leaves import Box, settled_on, variable_box
from boundcheck.language.tree import Expr, Num, Var, op
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import Move, samples, split_at
from boundcheck.search.prove.slopes import Form

_DEEPEST = 48
_CLOSE, _FAR = fmpq(1, 2**50), fmpq(2**50)


def cover(goal: Goal, most: int, budget: Budget) -> Step | None:
    """Bisect until every piece is settled."""
    term = goal.inequality.term
    whole = _box(goal)
    if len(whole) > 1 and (len(whole) > 3 or any(None in (side.low, side.high) for side in whole.values())):
        return None
    pending: list[tuple[Box, int]] = [(whole, 0)]
    pieces = []
    while pending:
        piece, depth = pending.pop()
        budget.spend(200 + 200 * term.size)
        if settled_on(goal, piece):
            pieces.append(_written(piece))
        elif depth >= _DEEPEST or len(pieces) + len(pending) >= most or not whole:
            return None
        else:
            atom = list(whole)[depth % len(whole)]
            side, middle = piece[atom], _middle(piece[atom])
            pending += [
                ({**piece, atom: half}, depth + 1)
                for half in (Interval(middle, side.high), Interval(side.low, middle))
            ]
    return (
        Step("intervals", tuple(piece for piece in pieces if piece is not None))
        if None not in pieces
        else None
    )


def _box(goal: Goal) -> dict[Atom, Interval]:
    """The variables' ranges, with long ends rounded outward."""
    known = variable_box(goal)
    atoms = [variable(name).atoms[0] for name in sorted(goal.inequality.term.variables)]
    return {atom: _shortened(known.get(atom, Interval())) for atom in atoms}


def _shortened(side: Interval) -> Interval:
    def down(end: fmpq | None) -> fmpq | None:
        return end if end is None or end.height_bits() < 64 else fmpq((end * 2**30).floor(), 2**30)

    return Interval(down(side.low), (-Interval(down((-side).low))).high)


def _middle(side: Interval) -> fmpq:
    if side.low is None or side.high is None:
        end = side.high if side.low is None else side.low
        return fmpq(0) if end is None else end + (abs(end) * 3 + 1) * (-1 if side.low is None else 1)
    return (side.low + side.high) / 2


def _written(piece: Box) -> Expr | None:
    limits = []
    for atom, side in piece.items():
        limits += [] if side.low is None else [op("<=", Num(side.low), Var(str(atom.label)))]
        limits += [] if side.high is None else [op("<=", Var(str(atom.label)), Num(side.high))]
    return op("and", *limits) if limits else None


def troubled_ends(goal: Goal) -> list[int]:
    """Of one variable's range, the ends (-1 is the lower) next to which intervals settle nothing."""
    ((atom, _),) = _box(goal).items()
    side = variable_box(goal).get(atom, Interval())
    troubled = []
    for way in (-1, 1):
        end = (side if way == 1 else -side).high
        near = Interval(_FAR) if end is None else Interval(end - _CLOSE, end)
        if not settled_on(goal, {atom: near if way == 1 else -near}):
            troubled.append(way)
    return troubled


def touching_points(goal: Goal, name: str) -> list[Term]:
    """Simple fractions inside the range at which the target is exactly 0."""
    term, points = goal.inequality.term, samples(goal)
    order = np.argsort(points.points[name])
    x, value = points.points[name][order], np.nan_to_num(points.value(term)[order], nan=np.inf)
    dips = np.flatnonzero((value[1:-1] < value[:-2]) & (value[1:-1] <= value[2:])) + 1
    found = []
    for dip in sorted(dips, key=lambda dip: value[dip])[:6]:
        for largest in (1, 4, 20, 200):
            guess = Term.of(to_fmpq(Fraction(x[dip]).limit_denominator(largest)))
            if points.seen(variable(name) - guess) >= {1, -1} and shapes.vanishes_at(
                term, name, guess, goal.context
            ):
                found.append(guess)
                break
    return list(dict.fromkeys(found))


def by_cutting(goal: Goal, form: Form, ends: list[int]) -> Iterator[Move]:
    """Cut off a troubled end, short enough that the slope keeps one sign on it."""
    points = samples(goal)
    signs = points.signs(form.slope)
    clear = np.isin(signs, (-1, 1))
    for way in ends:
        order = np.argsort(points.points[form.name][clear] * -way)
        x, slope = points.points[form.name][clear][order], signs[clear][order]
        changes = np.flatnonzero(slope != slope[:1])
        if len(changes) and changes[0] > 1:
            last = x[changes[0] - 1]
            room = min(abs(x[0] - last), max(1.0, abs(last)))
            low, high = sorted((last + way * room / 20, last + way * room / 2))
            if low < high:
                cut = Term.of(to_fmpq(_simplest_between(Fraction(low), Fraction(high))))
                yield Move(form.difficulty + 1, split_at(form.name, cut))


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -_simplest_between(-high, -low)
    whole = low.__floor__()
    if low == whole or whole + 1 <= high:
        return Fraction(low.__ceil__())
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))
