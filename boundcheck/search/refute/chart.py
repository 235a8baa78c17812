"""Coordinates on a claim's domain, in which its ends, its landmarks and infinity are all within reach.

A *chart* fixes the variables one after another. Given the earlier ones, the assumptions leave each
variable a *span*. Its *coordinate* names an anchor in that span and a distance from the anchor, on a
logarithmic scale. So a search can slide along a tight assumption, or along p = q, by moving one number.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

from flint import fmpq

from boundcheck.builtins.ranges import Box
from boundcheck.exact.interval import Interval
from boundcheck.language.tree import Expr, Num, Op, Var, size_of, substitute, variables
from boundcheck.search.refute.margins import MarginEvaluator, Point, Value, without_not
from boundcheck.search.refute.solving import LEVEL, ONE, ZERO, breakpoints, landmarks

END = -1
"""The anchor that is the span's own end."""

_MOST_LANDMARKS = 24
_MOST_CHARTS = 6
_ORDERS_TRIED = 30
_LONGEST_SYMBOL = 200
_NEXT_TO = 45.0
_MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_NOTHING, _UNIT = fmpq(0), fmpq(1)


class Coordinate(NamedTuple):
    """From the anchor, in direction `way`: a share 1/(1 + e^-u) of what is left of the span, or e^u if
    that is infinite (times the anchor's size, if `relative`). u = -inf is the anchor itself.
    """

    anchor: int
    way: int
    u: float
    relative: bool = False
    level: int = 0
    shift: int = 0
    """Added to an integer after rounding."""
    pinned: fmpq | None = None
    """A value that takes the place of all this."""

    @staticmethod
    def at(value: fmpq) -> "Coordinate":
        return Coordinate(END, 1, math.inf, pinned=value)


class Mark(NamedTuple):
    """A place in a span. Where it is irrational, `near` is close to the value of `exact`."""

    near: fmpq
    exact: Expr | None = None
    closed: bool = True


class Span(NamedTuple):
    low: Mark | None = None
    high: Mark | None = None
    only: tuple[Mark, ...] = ()
    """The solutions of an equation, if one holds the variable to them."""

    def __and__(self, other: "Span") -> "Span":
        lows = [end for end in (self.low, other.low) if end is not None]
        highs = [end for end in (self.high, other.high) if end is not None]
        return Span(
            max(lows, key=lambda end: (end.near, not end.closed), default=None),
            min(highs, key=lambda end: (end.near, end.closed), default=None),
            self.only or other.only,
        )

    def holds(self, value: fmpq) -> bool:
        low, high = self.low, self.high
        return (low is None or low.near < value or (low.closed and low.near == value)) and (
            high is None or value < high.near or (high.closed and high.near == value)
        )

    def inner(self) -> fmpq | None:
        """Some value strictly between the ends."""
        low, high = self.low, self.high
        if low is not None and high is not None:
            return (low.near + high.near) / 2 if low.near < high.near else None
        return low.near + abs(low.near) + 1 if low else high.near - abs(high.near) - 1 if high else _NOTHING

    def integers(self) -> "Span":
        low, high = self.low, self.high
        return Span(
            low and Mark(fmpq(low.near.ceil() if low.closed else low.near.floor() + 1)),
            high and Mark(fmpq(high.near.floor() if high.closed else high.near.ceil() - 1)),
            self.only,
        )


@dataclass(frozen=True)
class Axis:
    name: str
    integer: bool
    limits: tuple[tuple[Op, tuple[Expr, ...]], ...]
    """The assumptions whose last variable this is, each with its breakpoints."""
    landmarks: tuple[Expr, ...]
    reads: tuple[str, ...]
    """The earlier variables on which the span depends."""

    @property
    def open_ended(self) -> bool:
        return not self.integer and all(each.name in ("<", ">") for each, _ in self.limits)


class Atlas:
    """A few charts of one domain, in the orders that leave the fewest assumptions unsolved."""

    def __init__(self, evaluator: MarginEvaluator, random: Random, *, last: str = "") -> None:
        problem = evaluator.problem
        self._integers = problem.integers
        shortest_first = sorted(map(without_not, problem.assumptions), key=size_of)
        self._assumptions = [each for each in shortest_first if isinstance(each, Op)]
        self._cuts = {
            (each, name): breakpoints(each, name) for each in self._assumptions for name in each.free
        }
        self._landmarks = {
            name: [
                *(ZERO, ONE),
                *islice(landmarks(problem.show, name), _MOST_LANDMARKS - 4),
                *(Var(other) for other in problem.variables if other != name),
                *(each for assumption in self._assumptions for each in landmarks(assumption, name)),
            ]
            for name in problem.variables
        }
        orders = [problem.variables]
        for attempt in range(_ORDERS_TRIED):
            order = random.sample(problem.variables, len(problem.variables))
            orders.append(
                tuple(sorted(order, key=lambda name: attempt % 3 < 2 and name not in self._integers))
            )
        orders = [tuple(sorted(order, key=lambda name: name == last)) for order in orders]
        scores = {order: self._unsolved(order) for order in orders}
        best = [order for order, score in scores.items() if score == min(scores.values())]
        self.walled = min(scores.values()) > 0
        """Some assumption is no end of a span, so a search meets it as a wall."""
        self.orders = [self._axes(order) for order in best[:_MOST_CHARTS]]

    def _unsolved(self, order: Sequence[str]) -> int:
        score = 0
        for assumption in self._assumptions:
            if last := max(assumption.free & set(order), key=order.index, default=None):
                equation = assumption.name == "=="
                score += (self._cuts[assumption, last] is None) * (1 + 9 * equation)
                score += equation and last in self._integers and not assumption.free <= self._integers
        return score

    def _axes(self, order: Sequence[str]) -> tuple[Axis, ...]:
        axes = []
        for place, name in enumerate(order):
            later = set(order[place + 1 :])
            limits = tuple(
                (each, cuts)
                for each in self._assumptions
                if name in each.free and not each.free & later and (cuts := self._cuts[each, name])
            )
            usable = (each for each in self._landmarks[name] if not variables(each) & later)
            reads = tuple(other for other in order[:place] if any(other in each.free for each, _ in limits))
            marks = tuple(dict.fromkeys(usable))[:_MOST_LANDMARKS]
            axes.append(Axis(name, name in self._integers, limits, marks, reads))
        return tuple(axes)


class Chart:
    def __init__(self, axes: tuple[Axis, ...], evaluator: MarginEvaluator, box: Box) -> None:
        self.axes = axes
        self._evaluator = evaluator
        self._box = {name: _box_span(side) for name, side in box.items()}
        self._spans: dict[tuple[object, ...], Span] = {}

    def point(
        self, coordinates: Sequence[Coordinate], snap: Callable[[fmpq], Value] | None = None
    ) -> dict[str, Value]:
        """`snap` may replace each free real value by one nearby."""
        point: dict[str, Value] = {}
        for axis, coordinate in zip(self.axes, coordinates, strict=True):
            self._evaluator.budget.spend(14 + min(abs(coordinate.u), 1e6) / 20 * math.isfinite(coordinate.u))
            span = self.span(axis, point)
            mark = self._place(axis, span, coordinate, point)
            if axis.integer:
                whole = (mark.near + fmpq(1, 2)).floor() + coordinate.shift
                point[axis.name] = _clamped(Mark(fmpq(whole)), span).near
            elif snap is not None and not span.only and math.isfinite(coordinate.u):
                point[axis.name] = snap(mark.near)
            else:
                point[axis.name] = self.value(mark, point)
        return point

    def locate(self, values: Mapping[str, fmpq]) -> list[Coordinate]:
        """Coordinates of about this point, each anchored at what is nearest."""
        coordinates = []
        for axis in self.axes:
            span, value = self.span(axis, values), values[axis.name]
            starts = [Coordinate(END, way, 0.0) for way in (1, -1)]
            starts += [Coordinate(place, 1, 0.0) for place in range(len(span.only or axis.landmarks))]
            anchored = [(self._anchor(axis, span, start, values), start) for start in starts]
            (anchor, way), start = min(anchored, key=lambda pair: abs(pair[0][0].near - value))
            way = way if value == anchor.near else 1 if value > anchor.near else -1
            far, distance = span.high if way > 0 else span.low, abs(value - anchor.near)
            relative = far is None and anchor.near != 0
            unit = abs(far.near - value) if far is not None else abs(anchor.near) or _UNIT
            u = -math.inf if not distance else math.inf if not unit else logarithm(distance / unit)
            coordinates.append(Coordinate(start.anchor, way, u, relative))
        return coordinates

    def span(self, axis: Axis, earlier: Point) -> Span:
        key = (axis.name, *(_key(earlier[name]) for name in axis.reads))
        if key not in self._spans:
            span = self._box.get(axis.name, Span())
            known = {name: earlier[name] for name in axis.reads}
            for assumption, cuts in axis.limits:
                span &= self._allowed(assumption, cuts, axis.name, known, span)
            self._spans[key] = span.integers() if axis.integer else span
        return self._spans[key]

    def marks(self, axis: Axis, span: Span, earlier: Point, levels: Sequence[int]) -> Iterator[Mark]:
        """The span's closed ends, and the landmarks within it."""
        yield from (end for end in (span.low, span.high) if end is not None and end.closed)
        for landmark in axis.landmarks:
            for level in levels if LEVEL in variables(landmark) else (0,):
                if (mark := self._landmark(landmark, level, earlier)) and span.holds(mark.near):
                    yield mark

    def value(self, mark: Mark, earlier: Point) -> Value:
        if mark.exact is None:
            return mark.near
        self._evaluator.budget.spend(4 * size_of(mark.exact))
        known = {name: Num(value) if isinstance(value, fmpq) else value for name, value in earlier.items()}
        exact = substitute(mark.exact, known)
        return exact if size_of(exact) <= _LONGEST_SYMBOL else mark.near

    def _mark(self, expr: Expr, earlier: Point) -> Mark | None:
        found = self._evaluator.number(
            expr, {name: earlier[name] for name in variables(expr) if name in earlier}
        )
        return found and Mark(found[0], None if found[1] else expr)

    def _landmark(self, landmark: Expr, level: int, earlier: Point) -> Mark | None:
        mark = self._mark(landmark, {**earlier, LEVEL: fmpq(level)})
        if mark is not None and mark.exact is not None:
            return mark._replace(exact=substitute(landmark, {LEVEL: Num(fmpq(level))}))
        return mark

    def _allowed(self, assumption: Op, cuts: Sequence[Expr], name: str, earlier: Point, within: Span) -> Span:
        """The least span that holds all the values which one assumption allows, `within` the others' span."""
        self._evaluator.budget.spend(12)
        left, right = assumption.args[0], assumption.args[-1]
        if assumption.name in _MIRROR and Var(name) in (left, right):
            relation, bound = (
                (assumption.name, right) if left == Var(name) else (_MIRROR[assumption.name], left)
            )
            if name not in variables(bound):
                end = self._mark(bound, earlier)
                if end is None or relation == "==":
                    return Span(only=(end,) if end else ())
                end = end._replace(closed="=" in relation)
                return Span(low=end) if ">" in relation else Span(high=end)
        found = {mark.near: mark for cut in cuts if (mark := self._mark(cut, earlier))}
        marks = [found[near] for near in sorted(found)]
        if not marks:
            return Span()

        def allows(value: fmpq) -> bool:
            return self._evaluator.holds(assumption, {**earlier, name: value})

        def end_at(mark: Mark) -> Mark:
            return mark._replace(closed=allows(mark.near) if mark.exact is None else "=" in assumption.name)

        sides = pairwise([None, *marks, None]) if assumption.name != "==" else ()
        trials = [(Span(*ends) & within).inner() for ends in sides]
        pieces = [place for place, trial in enumerate(trials) if trial is not None and allows(trial)]
        if not pieces:
            return Span(only=tuple(mark for mark in marks if end_at(mark).closed) or tuple(marks))
        return Span(
            end_at(marks[pieces[0] - 1]) if pieces[0] > 0 else None,
            end_at(marks[pieces[-1]]) if pieces[-1] < len(marks) else None,
        )

    def _anchor(self, axis: Axis, span: Span, coordinate: Coordinate, earlier: Point) -> tuple[Mark, int]:
        """The anchor and the direction. A landmark outside the span gives way to the span's end."""
        way = coordinate.way
        if span.only:
            fitting = [mark for mark in span.only if span.holds(mark.near)] or span.only
            return fitting[coordinate.anchor % len(fitting)], way
        if coordinate.anchor != END:
            mark = self._landmark(axis.landmarks[coordinate.anchor], coordinate.level, earlier)
            far = span.high if way > 0 else span.low
            if mark is not None and span.holds(mark.near) and (far is None or far.near != mark.near):
                return mark, way
        behind, ahead = (span.low, span.high)[::way]
        return (behind, way) if behind else (ahead, -way) if ahead else (Mark(_NOTHING), way)

    def _place(self, axis: Axis, span: Span, coordinate: Coordinate, earlier: Point) -> Mark:
        if coordinate.pinned is not None:
            return Mark(coordinate.pinned)
        anchor, way = self._anchor(axis, span, coordinate, earlier)
        far, u = span.high if way > 0 else span.low, coordinate.u
        if span.only or (u == -math.inf and anchor.closed):
            return anchor
        if u == math.inf and far is not None and far.closed:
            return far
        u = u if math.isfinite(u) else math.copysign(_NEXT_TO, u)
        if far is None:
            unit = abs(anchor.near) if coordinate.relative and anchor.near else _UNIT
            return Mark(anchor.near + way * unit * _exp(u))
        share = (far.near - anchor.near) * _exp(-abs(u) - math.log1p(math.exp(-abs(u))))
        return Mark(anchor.near + share if u < 0 else far.near - share)


def _key(value: Value) -> object:
    """Hashing an `fmpq` is slow."""
    return (value.p, value.q) if isinstance(value, fmpq) else value


def point_key(point: Point) -> tuple[object, ...]:
    return tuple(_key(point[name]) for name in sorted(point))


def _box_span(side: Interval) -> Span:
    low, high = (None if end is None else Mark(end) for end in (side.low, side.high))
    return Span(low, high, (low,) if low is not None and low == high else ())


def _clamped(mark: Mark, span: Span) -> Mark:
    if span.high is not None and mark.near > span.high.near:
        mark = span.high
    return span.low if span.low is not None and mark.near < span.low.near else mark


def _exp(u: float) -> fmpq:
    """A short dyadic rational near e^u, however large or small."""
    whole, part = divmod(u / math.log(2), 1)
    return round(2 ** (part + 48)) * fmpq(2) ** (int(whole) - 48)


def logarithm(value: fmpq) -> float:
    return math.log(int(value.p)) - math.log(int(value.q))
