"""From a bad point to the simplest bad point that can be found."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import combinations, islice

from flint import fmpq

from boundcheck.builtins.ranges import Box
from boundcheck.exact.interval import Interval
from boundcheck.search.refute.chart import Atlas, Chart, Coordinate, point_key
from boundcheck.search.refute.margins import MarginEvaluator, Point, Reading, Status, Value
from boundcheck.search.refute.search import Search
from boundcheck.search.refute.simplicity import (
    SMALL,
    convergents,
    magnitude,
    real_simplicity,
    recognised,
    roundings,
    simplicity,
)

_WINDOW = 24
_MOST_DIGITS = 40
_SHORT = 4
_PLAIN = (fmpq(1), fmpq(1, 2), fmpq(1, 10), fmpq(1, 1000))
_LEAST_STINT = 30_000.0
_ON_ANCHOR = 100


class _Improved(Exception):
    pass


class Shrinker:
    """`confirm` asks the kernel whether a point is as bad as the first. `best` has always passed it."""

    def __init__(
        self,
        atlas: Atlas,
        evaluator: MarginEvaluator,
        box: Box,
        start: Point,
        confirm: Callable[[Point], bool],
        suspect: tuple[Status, ...] = ("fails", "tied"),
    ) -> None:
        self._atlas = atlas
        self._evaluator = evaluator
        self._box = box
        self._confirm = confirm
        self._suspect = suspect
        self._names = evaluator.problem.variables
        self._integers = [name for name in self._names if name in evaluator.problem.integers]
        self._charts = [Chart(axes, evaluator, box) for axes in atlas.orders]
        self._stint = _LEAST_STINT
        self._tried: set[tuple[object, ...]] = set()
        self.best = {name: start[name] for name in self._names}

    def shrink(self) -> None:
        """It ends when nothing helps, or by `OutOfTime`."""
        self._stint = max(_LEAST_STINT, self._evaluator.budget.left / 20)
        if len(self._names) > 1:
            for phase, share in ((self._one_by_one, 0.2), (self._cap_integers, 0.6), (self._pin_reals, 0.7)):
                with self._evaluator.allowing(share * self._evaluator.budget.left):
                    phase()
        self._one_by_one()

    def _offer(self, changes: Point, reading: Reading | None = None) -> bool:
        point = {name: changes.get(name, self.best[name]) for name in self._names}
        self._evaluator.budget.spend(25 * len(point))
        if (key := point_key(point)) in self._tried:
            return False
        if not simplicity(point, self._integers) < simplicity(self.best, self._integers):
            return False
        self._tried.add(key)
        if (reading or self._evaluator.read(point, None)).status in self._suspect and self._confirm(point):
            self.best = point
            return True
        return False

    def _near(self, name: str) -> fmpq:
        return self._evaluator.rationals({name: self.best[name]})[name]

    def _one_by_one(self) -> None:
        before = None
        while before != self.best:
            before = self.best
            for name in self._names:
                if name not in self._integers:
                    self._simplify_real(name)
            self._scale_integers()
            for name in self._integers:
                self._lower_integer(name)

    def _simplify_real(self, name: str) -> None:
        options = self._simpler_reals(name)
        if not any(self._offer({name: value}) for value in options) and options:
            for chart, coordinates, place in self._with_followers(name):
                for value in (value for value in options if isinstance(value, fmpq)):
                    coordinates[place] = Coordinate.at(value)
                    if self._offer(chart.point(coordinates)):
                        return

    def _with_followers(self, name: str) -> Iterator[tuple[Chart, list[Coordinate], int]]:
        """Charts in which a later variable is on an equation or a tight assumption, and so moves along."""
        values = self._evaluator.rationals(self.best)
        for chart in self._charts:
            place = [axis.name for axis in chart.axes].index(name)
            coordinates = [
                located
                if i > place and axis.reads and abs(located.u) > _ON_ANCHOR
                else Coordinate.at(values[axis.name])
                for i, (axis, located) in enumerate(zip(chart.axes, chart.locate(values), strict=True))
            ]
            if any(each.pinned is None for each in coordinates):
                yield chart, coordinates, place
                return

    def _least(self, name: str) -> fmpq:
        return abs(self._box[name]).low or fmpq(0)

    def _lower_integer(self, name: str) -> None:
        """The smallest few, then bisection (first on the number of digits), then the few just below."""
        least, sign = self._least(name), -1 if self._near(name) < 0 else 1
        if any(self._offer({name: way * (least + step)}) for step in range(_WINDOW) for way in (1, -1)):
            return
        good = least
        while (bad := abs(self._near(name))) - good > 1:
            if bad > 100 * (good + 1):
                middle = fmpq(10) ** ((magnitude(good + 1) + magnitude(bad) + 1) // 2)
            elif bad > 10**_MOST_DIGITS:  # a round number will do
                middle = roundings((good + bad) / 2, _SHORT)[0]
            else:
                middle = fmpq(((good + bad) / 2).floor())
            if not good < middle < bad:
                return
            if not self._offer({name: sign * middle}):
                good = middle
        while any(self._offer({name: self._near(name) - sign * step}) for step in range(_WINDOW, 0, -1)):
            pass

    def _scale_integers(self) -> None:
        """Integers that must keep their ratio, or their difference, fall together."""
        groups = dict.fromkeys([tuple(self._integers), *islice(combinations(self._integers, 2), 10)])
        for group in (group for group in groups if len(group) > 1):
            for share in (fmpq(1, 10**6), fmpq(1, 10), fmpq(1, 2), fmpq(9, 10)):
                while self._offer({name: fmpq((self._near(name) * share).ceil()) for name in group}):
                    pass
            step = min(abs(self._near(name)) for name in group)
            for _ in range(_MOST_DIGITS):
                if step >= 1 and not self._offer({name: self._near(name) - step for name in group}):
                    step = fmpq((step / 2).floor())

    def _simpler_reals(self, name: str) -> list[Value]:
        near, side = self._near(name), self._box[name]
        if isinstance(self.best[name], fmpq) and near in SMALL:
            return list(SMALL[: SMALL.index(near)])
        options = {*SMALL, *self._nearby(near)} if near else set(SMALL)
        self._evaluator.budget.spend(len(options) * (12 + near.height_bits() // 50))
        ceiling = real_simplicity(self.best[name])
        fitting = (value for value in options if not (side & Interval.point(value)).empty)
        ranked = sorted((real_simplicity(value), value) for value in fitting)
        simpler: list[Value] = [value for rank, value in ranked if rank < ceiling]
        tidier = None if isinstance(self.best[name], fmpq) else recognised(near, 1e-12)
        return simpler if tidier is None else [*simpler, tidier]

    def _nearby(self, near: fmpq) -> Iterator[fmpq]:
        """Roundings, convergents, and the same with the distance from a short number made rounder."""
        for digits in range(1, min(_MOST_DIGITS, 2 + near.height_bits() // 3)):
            yield from roundings(near, digits)
        yield from islice(convergents(near), 12)
        for base in (fmpq(0), *islice(convergents(near), 3)):
            if offset := near - base:
                power, sign = magnitude(offset), 1 if offset > 0 else -1
                powers = {
                    power - 1,
                    power,
                    power + 1,
                    *(power - power * share // 16 for share in range(1, 17)),
                }
                yield from (base + sign * fmpq(10) ** each for each in powers)
                yield from (base + sign * digit * fmpq(10) ** (power - (power > 0)) for digit in (2, 3, 5, 9))

    def _cap_integers(self) -> None:
        """Search again with all integers under a cap, which is bisected."""
        good = max(map(self._least, self._integers), default=fmpq(0)) - 1
        while self._integers:
            bad = max(abs(self._near(name)) for name in self._integers)
            if bad - good <= 1 or 50 * (bad - good) <= bad:
                return
            middle = ((good + 2) * bad).p.isqrt() if bad > 4 * (good + 2) else ((good + bad) / 2).floor()
            cap = fmpq(min(middle, 30 * (good.p + 2)))
            if not self._search({name: Interval(-cap, cap) for name in self._integers}):
                good = cap

    def _pin_reals(self) -> None:
        """Make one real simpler, and let the later ones follow."""
        reals = [name for name in self._names if name not in self._integers]
        for place, name in enumerate(reals[:-1]):
            if all(real_simplicity(self.best[other])[0] <= _SHORT for other in reals[place:]):
                return
            fixed = {other: Interval.point(self._near(other)) for other in (*self._integers, *reals[:place])}
            near = self._near(name)
            options = {each for digits in (1, 2, 3) for each in roundings(near, digits)} if near else set()
            rounded = sorted({*options, *islice(convergents(near), 3)} - {fmpq(0)}, key=real_simplicity)[:4]
            for value in (*(size if near > 0 else -size for size in _PLAIN), *rounded):
                simpler = real_simplicity(value) < real_simplicity(self.best[name])
                if simpler and self._search(fixed | {name: Interval.point(value)}):
                    break

    def _search(self, limits: Box) -> bool:
        """Whether a short search of a smaller box, which starts from the best point, improves on it."""
        box = {name: side & limits.get(name, Interval()) for name, side in self._box.items()}
        if any(side.empty for side in box.values()):
            return False
        before, found = self.best, []

        def observe(point: Point, reading: Reading) -> None:
            if reading.status == "fails" or (reading.status == "tied" and self._offer(point, reading)):
                found.append(point)
                raise _Improved

        search = Search(self._atlas, self._evaluator, box, observe, seed=len(self._tried))
        with self._evaluator.allowing(self._stint), contextlib.suppress(_Improved):
            values = self._evaluator.rationals(self.best)
            for chart, whole in zip(search.charts[:2], self._charts, strict=False):
                # The same place in the whole box keeps the relations between the variables.
                start = whole.locate(values)
                clamped = chart.locate(values)
                start = [clamped[i] if axis.integer else start[i] for i, axis in enumerate(chart.axes)]
                search.descend(chart, start, search.random_objective())
                search.simple_points()
            while not search.exhausted:
                search.simple_points()
                search.descent()
        if found:
            self._follow(found[0])
        return self.best is not before

    def _follow(self, point: Point) -> None:
        """A fresh witness is long, so it is shrunk on the evaluator's word before it is compared with the best."""
        rival = Shrinker(self._atlas, self._evaluator, self._box, point, lambda _: True, ("fails",))
        with self._evaluator.allowing(self._stint):
            rival._one_by_one()
        self._offer(rival.best)
