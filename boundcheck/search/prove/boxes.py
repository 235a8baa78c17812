"""Interval arithmetic on pieces of the region, and the splits that keep it away from equality and infinity."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np
from flint import fmpq

from boundcheck.algebra.elementary import PI, derivative
from boundcheck.algebra.enclosures import Enclosures
from boundcheck.algebra.taylor import lowest_face
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Rejected
from boundcheck.exact.rationals import to_fmpq, to_fraction
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.rules.leaves import Box, settled_on, variable_box
from boundcheck.language.tree import Expr, Num, Var, op
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import DEAD_ENDS, Move, samples, split_at
from boundcheck.search.prove.slopes import Form

_DEEPEST = 60
_MOST_VARIABLES = 10
_CLOSE, _FAR = fmpq(1, 2**50), fmpq(2**50)


def cover(goal: Goal, most: int, budget: Budget) -> Step | None:
    """Bisect until every piece is settled. Give up at a piece whose centre is not."""
    term, whole = goal.inequality.term, _box(goal)
    if len(whole) > _MOST_VARIABLES:
        return None
    pending: list[tuple[Box, int]] = [(whole, 0)]
    pieces = []
    while pending:
        piece, depth = pending.pop()
        budget.spend(300 + 40 * sum(each.size for each in _parts(term)) * len(whole) ** 2)
        if settled_on(goal, piece, quickly=True):
            pieces.append(_written(piece))
            continue
        if depth >= _DEEPEST or len(pieces) + len(pending) >= most or not whole:
            return None
        if depth % 4 == 3 and not settled_on(goal, _centre(piece), quickly=True):
            return None
        atom = _widest(term, piece, depth)
        side, middle = piece[atom], _middle(piece[atom])
        halves = (Interval(middle, side.high), Interval(side.low, middle))
        pending += [({**piece, atom: half}, depth + 1) for half in halves]
    return Step("intervals", tuple(filter(None, pieces))) if all(pieces) else None


def _parts(term: Term) -> list[Term]:
    return [term, *(arg for atom in term.all_atoms for arg in atom.args)]


def _centre(piece: Box) -> Box:
    return {atom: Interval.point(_middle(side)) for atom, side in piece.items()}


def _widest(term: Term, piece: Box, depth: int) -> Atom:
    """The variable whose width adds most to the error. Each gets its turn where that cannot be told."""
    atoms = list(piece)
    with suppress(*DEAD_ENDS, TypeError):
        if len(atoms) > 1 and (depth % 5 < 4 or len(atoms) > 3):
            face = lowest_face(term, piece)
            slopes = (Enclosures(face).of(derivative(term, str(atom.label))) for atom in atoms)
            errors = [_width(slope) * _width(face[atom]) for atom, slope in zip(atoms, slopes, strict=True)]
            if max(errors) > 0:
                return atoms[errors.index(max(errors))]
    return atoms[depth % len(atoms)]


def _width(side: Interval) -> fmpq:
    if side.low is None or side.high is None:
        raise Rejected("the interval is not bounded")
    return side.high - side.low


def has_room(goal: Goal) -> bool:
    """Whether the variables are bounded, and the target seems to stay clear of 0, even on the region's edge."""
    box = _box(goal)
    if len(box) > _MOST_VARIABLES or any(None in (side.low, side.high) for side in box.values()):
        return False
    values = abs(samples(goal).value(goal.inequality.term))
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 1e-5 * np.median(values))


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
    if side.low == side.high:
        return side.low
    # A cut with a short denominator reads better, and is cheaper to compute with.
    low, high = map(to_fraction, (side.low, side.high))
    return to_fmpq(simplest_between(low + (high - low) * 2 / 5, high - (high - low) * 2 / 5))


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
        if not settled_on(goal, {atom: near if way == 1 else -near}, quickly=True):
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
        guesses = [Term.of(to_fmpq(Fraction(x[dip]).limit_denominator(most))) for most in (1, 4, 20, 200)]
        if any(atom.kind in ("sin", "cos") for atom in term.all_atoms):
            guesses += [PI * to_fmpq(Fraction(x[dip] / np.pi).limit_denominator(most)) for most in (2, 6)]
        for guess in guesses:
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
                cut = Term.of(to_fmpq(simplest_between(Fraction(low), Fraction(high))))
                yield Move(form.difficulty + 1, split_at(form.name, cut))


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest_between(-high, -low)
    whole = low.__floor__()
    if low == whole or whole + 1 <= high:
        return Fraction(low.__ceil__())
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))
