"""The ways of looking for a bad point: simple points, samples on a logarithmic scale, and descents."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from random import Random

from flint import fmpq

from boundcheck.builtins.ranges import Box
from boundcheck.language.parsing import parse
from boundcheck.language.tree import Expr, Op, Var, conjuncts, variables, walk
from boundcheck.search.refute import descent
from boundcheck.search.refute.chart import END, Atlas, Axis, Chart, Coordinate, Mark, Span, point_key
from boundcheck.search.refute.margins import (
    APART,
    OUTSIDE,
    MarginEvaluator,
    Objective,
    Point,
    Reading,
    Scale,
    Value,
    without_not,
)
from boundcheck.search.refute.simplicity import SMALL, real_simplicity, recognised, simplest_near
from boundcheck.search.refute.solving import hazards

Observer = Callable[[Point, Reading], None]
"""Sees every new point. It may end the search by raising."""

_Niche = tuple[Objective, str, int]

_SPREADS = (1.5, 4.0, 15.0, 80.0, 2000.0)
_SPREAD_WEIGHTS = (45, 30, 18, 6, 1)
_BESIDE = (fmpq(1, 10**9), fmpq(1, 10**40))
_FAR_OUT = [fmpq(10) ** power for power in (3, 6, 12, 30, 100, 1000, 10_000)]
_HUGE = [parse("10^(10^10)"), parse("10^(10^100)")]
_TINY = [parse("10^(-10^10)"), parse("10^(-10^100)")]
_FARTHEST = 100_000.0
_MOST_REMEMBERED = 50_000
_HOLDING = 0.5
_RETURNING = 0.3
_DESCENT = 70_000
_TOLERANCE = 0.01
_COUNTING = ("P", "E", "binomial", "factorial")
_MOST_SAMPLES = 16
_SWEPT_RANKS = 6
_STALE = 2000
_TOUCHING = 1e-7


class Search:
    """Looks within a box. Each public method does one short stint, and later stints go elsewhere."""

    def __init__(
        self, atlas: Atlas, evaluator: MarginEvaluator, box: Box, observe: Observer, seed: int = 0
    ) -> None:
        self.charts = [Chart(axes, evaluator, box) for axes in atlas.orders]
        self._walled = atlas.walled
        self._evaluator = evaluator
        self._observe = observe
        self._random = Random(seed)
        show = without_not(evaluator.problem.show)
        counting = any(isinstance(part, Op) and part.name in _COUNTING for part in walk(show))
        self._scale_weights = (4, 6, 1, 1) if counting else (6, 1, 2, 1)
        self._goals = conjuncts(show)
        self._hazards = [each for each in dict.fromkeys(hazards(show)) if _intricate(each, show)]
        self._seen: dict[tuple[object, ...], tuple[Objective | None, float]] = {}
        self._repeats = self._descents = 0
        self._elite: dict[_Niche, tuple[float, Chart, list[Coordinate]]] = {}
        self._visits = Counter[_Niche]()
        self._choices: dict[tuple[object, ...], list[Value]] = {}
        self._ranks = (ranks for total in count() for ranks in _compositions(total, len(self.charts[0].axes)))
        self._sweeps = (
            (axis.name, ranks)
            for total in range(_SWEPT_RANKS)
            for ranks in _compositions(total, len(self.charts[0].axes))
            for axis, rank in zip(self.charts[0].axes, ranks, strict=True)
            if rank == 0 and axis.name in box and box[axis.name].high is None
        )

    @property
    def exhausted(self) -> bool:
        """Nothing new has turned up for a long time, as in a small finite domain."""
        return self._repeats > _STALE or (not self.charts[0].axes and bool(self._seen))

    def probe(self, point: Point, objective: Objective | None = None) -> float:
        key = point_key(point)
        self._evaluator.budget.spend(12 + 2 * len(point))
        known = self._seen.get(key)
        self._repeats = self._repeats + 1 if known else 0
        if known and objective in (None, known[0]):
            return known[1]
        reading = self._evaluator.read(point, objective)
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        self._seen[key] = objective, reading.margin
        self._observe(point, reading)
        return reading.margin

    def simple_points(self, objective: Objective | None = None) -> None:
        """The next few combinations of small numbers, ends and landmarks, simplest first."""
        for ranks in islice(self._ranks, 8 if self.charts[0].axes else 1):
            for chart in self.charts[:2]:
                point: dict[str, Value] = {}
                for axis, rank in zip(chart.axes, ranks, strict=True):
                    self._evaluator.budget.spend(5)
                    choices = self._simple_values(chart, axis, point)
                    if rank >= len(choices):
                        break
                    point[axis.name] = choices[rank]
                else:
                    self.probe(point, objective)

    def sweep(self) -> None:
        """An unbounded variable through the powers of ten, with the others at their next simple values."""
        chart = self.charts[0]
        for name, ranks in islice(self._sweeps, 6):
            point: dict[str, Value] = {}
            for axis, rank in zip(chart.axes, ranks, strict=True):
                if rank >= len(choices := self._simple_values(chart, axis, point)):
                    break
                point[axis.name] = choices[rank]
            else:
                for power in range(0 if name in self._evaluator.problem.integers else -4, 9):
                    self.probe(point | {name: fmpq(10) ** power})

    def _simple_values(self, chart: Chart, axis: Axis, earlier: Point) -> list[Value]:
        key = (id(chart), axis.name, point_key(earlier))
        if key not in self._choices:
            self._evaluator.budget.spend(300)
            span = chart.span(axis, earlier)
            marks = span.only or list(chart.marks(axis, span, earlier, (1, 2, 3, 0)))
            values = (
                _simple_integers(span, marks)
                if axis.integer
                else _simple_reals(span, marks, [chart.value(mark, earlier) for mark in marks])
            )
            self._choices[key] = list({point_key({"": value}): value for value in values}.values())
        return self._choices[key]

    def _height(self, chart: Chart, coordinates: list[Coordinate], objective: Objective) -> float:
        """The margin at some coordinates. The best place of each order of magnitude is kept, to start from."""
        point = chart.point(coordinates)
        margin = self.probe(point, objective)
        if 0 < margin < APART:
            niche = (objective, *_order_of_magnitude(point))
            if niche not in self._elite or margin < self._elite[niche][0]:
                self._elite[niche] = margin, chart, coordinates
        return margin or 3 * OUTSIDE  # an exact tie is a local minimum: nothing leads on from it

    def samples(self, objective: Objective | None = None, size: int = 12) -> tuple[Chart, list[Coordinate]]:
        """A few random points, and the one with the least margin."""
        objective = objective or self.random_objective()
        chart = self._random.choice(self.charts)
        spread = self._spread()
        diagonal = len(chart.axes) > 2 and self._random.random() < 0.1  # symmetric claims are tight there
        best: tuple[float, list[Coordinate]] | None = None
        for tries in range(1, _MOST_SAMPLES + 1):
            drawn = [self._coordinate(axis, spread) for axis in chart.axes]
            if diagonal:
                drawn[1:] = (_at_landmark(axis, Var(chart.axes[0].name)) for axis in chart.axes[1:])
            margin = self._height(chart, drawn, objective)
            if best is None or margin < best[0]:
                best = margin, drawn
            if tries >= size and best[0] < APART:
                break
        assert best is not None
        return chart, best[1]

    def _spread(self) -> float:
        return self._random.choices(_SPREADS, _SPREAD_WEIGHTS)[0]

    def _coordinate(self, axis: Axis, spread: float) -> Coordinate:
        random = self._random
        anchor = END if random.random() < 0.6 else random.randrange(len(axis.landmarks))
        u = random.gauss(0, spread if random.random() < 0.6 else _SPREADS[0])
        if axis.reads and random.random() < 0.25:
            anchor, u = END, -math.inf  # an assumption that ties variables together is made tight
        elif random.random() < 0.15:
            u = -math.inf
        elif not axis.integer and random.random() < 0.1:
            u = 0.0  # the middle of the span
        elif axis.integer and random.random() < 0.6:
            u = abs(u) + 1
        if u == -math.inf and anchor == END and axis.open_ended:
            u = -random.expovariate(1 / 30)
        level = (
            round(math.exp(abs(random.gauss(0, 1.5)))) - 1 if random.random() < 0.9 else -random.randrange(4)
        )
        return Coordinate(anchor, random.choice((1, -1)), u, random.random() < 0.5, level)

    def random_objective(self) -> Objective:
        hazard = self._hazards and self._random.random() < 0.15
        condition: Expr = self._random.choice(self._hazards if hazard else self._goals)
        return Objective(condition, self._random.choices(list(Scale), self._scale_weights)[0])

    def descent(self, objective: Objective | None = None, tolerance: float = _TOLERANCE) -> None:
        """Go downhill from the best of a few samples, or from a good place seen before. Most descents are short."""
        objective = objective or self.random_objective()
        niches = [niche for niche in self._elite if niche[0] == objective]
        if niches and self._random.random() < _RETURNING:
            weights = [1 / (1 + self._visits[niche]) ** 2 for niche in niches]
            niche = self._random.choices(niches, weights)[0]
            self._visits[niche] += 1
            _, chart, start = self._elite[niche]
        else:
            chart, start = self.samples(objective, self._random.choice((1, 2, 4, 10)))
        self._descents += 1
        with self._evaluator.allowing(_DESCENT * (self._descents & -self._descents) ** 0.7):
            self.descend(chart, start, objective, tolerance)

    def descend(
        self, chart: Chart, start: Sequence[Coordinate], objective: Objective, tolerance: float = _TOLERANCE
    ) -> None:
        here = list(start)
        margin = self._height(chart, here, objective)
        if len(here) > 1 and self._random.random() < _HOLDING:
            # Margins often shrink with the scale, towards a local minimum. Holding one variable fixes the scale.
            widths = [abs(each.u) if math.isfinite(each.u) else 0.0 for each in here]
            held = self._random.choices(range(len(here)), [width + 0.1 for width in widths])[0]
            for _ in range(2):
                here, margin = self._slide(chart, here, objective, tolerance, held)
                here, margin = self._hop(chart, here, margin, objective, held)
        for leg in range(3):
            before = margin
            here, margin = self._slide(chart, here, objective, tolerance)
            here, margin = self._hop(chart, here, margin, objective)
            if (
                len(here) == 1
                or margin == math.inf
                or (leg and not before - margin > 20 * tolerance * abs(margin))
            ):
                break
        if margin < OUTSIDE:
            self._snap(chart, here, objective, symbolic=margin < _TOUCHING)

    def _slide(
        self,
        chart: Chart,
        start: list[Coordinate],
        objective: Objective,
        tolerance: float,
        held: int | None = None,
    ) -> tuple[list[Coordinate], float]:
        def placed(us: Sequence[float]) -> list[Coordinate]:
            return [Coordinate(old[0], old[1], u, *old[3:]) for old, u in zip(start, us, strict=True)]

        def height(us: Sequence[float]) -> float:
            return self._height(chart, placed(us), objective)

        us = [coordinate.u for coordinate in start]
        free = [place for place, u in enumerate(us) if math.isfinite(u) and place != held]
        self._random.shuffle(free)
        widest = max((abs(us[place]) for place in free), default=0.0)
        reach = min(_FARTHEST, 2 * widest + self._random.choices((3, 12, 50, 600), (3, 4, 3, 1))[0])
        rounds = self._random.choice((2, 4, 12))
        nested = 2 <= len(free) <= 3 and self._random.random() < (0.5 if self._walled else 0.05)
        us, margin = (descent.floor_minimum if nested else descent.minimum)(
            height, us, free, reach=reach, rounds=rounds, tolerance=tolerance
        )
        return placed(us), margin

    def _hop(
        self,
        chart: Chart,
        here: list[Coordinate],
        margin: float,
        objective: Objective,
        held: int | None = None,
    ) -> tuple[list[Coordinate], float]:
        """Change one coordinate at a time: to its ends, off an end, to a neighbour, or to anywhere."""
        for place, axis in enumerate(chart.axes):
            if place == held:
                continue
            old = here[place]
            if math.isfinite(old.u):
                options = [old._replace(u=math.copysign(math.inf, old.u))]
            else:
                options = [
                    old._replace(u=math.copysign(u, old.u), way=way) for u in (1, 6) for way in (1, -1)
                ]
            if axis.integer:
                options += [old._replace(shift=old.shift + step) for step in (1, -1, 2, -2)]
            options += [self._coordinate(axis, self._spread()) for _ in range(3)]
            for option in options:
                trial = [*here[:place], option, *here[place + 1 :]]
                if (height := self._height(chart, trial, objective)) < margin:
                    here, margin = trial, height
        return here, margin

    def _snap(self, chart: Chart, here: list[Coordinate], objective: Objective, *, symbolic: bool) -> None:
        """A claim that fails only at one point, such as x = e, is approached but never hit."""
        if all(axis.integer for axis in chart.axes):
            return
        for error in (1e-2, 1e-5, 1e-9):
            self._evaluator.budget.spend(30 * len(here))
            self.probe(chart.point(here, partial(simplest_near, error=error)), objective)
        if symbolic and _strict(objective.condition):
            self._evaluator.budget.spend(500 * len(here))
            self.probe(chart.point(here, _closed_form), objective)
            free = [place for place, each in enumerate(here) if math.isfinite(each.u)]
            if len(free) > 1:  # the sides may touch along a curve: make all but one variable simple
                rounded = self._evaluator.rationals(chart.point(here, partial(simplest_near, error=0.05)))
                moving = self._random.choice(free)
                for place in set(free) - {moving}:
                    here[place] = Coordinate.at(rounded[chart.axes[place].name])
                self.probe(
                    chart.point(self._slide(chart, here, objective, _TOLERANCE)[0], _closed_form), objective
                )


def _at_landmark(axis: Axis, landmark: Expr) -> Coordinate:
    return Coordinate(axis.landmarks.index(landmark) if landmark in axis.landmarks else END, 1, -math.inf)


def _order_of_magnitude(point: Point) -> tuple[str, int]:
    """The variable that is farthest from 1, and roughly how far."""
    sizes = (
        (abs(value.p.bit_length() - value.q.bit_length()), name)
        for name, value in point.items()
        if isinstance(value, fmpq)
    )
    bits, name = max(sizes, default=(0, ""))
    return (name, int(2 * math.log2(min(bits, 300)))) if bits > 3 else ("", 0)


def _simple_integers(span: Span, marks: Sequence[Mark]) -> list[Value]:
    at_marks = [fmpq(mark.near.floor()) for mark in marks]
    if span.only:
        return [value for value in at_marks if span.holds(value)]
    ends = (end.near for end in (span.low, span.high) if end is not None)
    least = fmpq(0) if span.holds(fmpq(0)) else min(ends, key=abs)
    small = [value for step in range(24) for way in (1, -1) if span.holds(value := least + way * step)]
    return [*small[:6], *filter(span.holds, at_marks), *small[6:], *_far_out(span)]


def _simple_reals(span: Span, marks: Sequence[Mark], at_marks: list[Value]) -> list[Value]:
    if span.only:
        return at_marks
    small = list(islice(filter(span.holds, SMALL), 12))
    ends = [end for end in (span.low, span.high) if end is not None]
    middle = [(ends[0].near + ends[1].near) / 2] if len(ends) == 2 else []
    places = [mark.near for mark in (*(end for end in ends if not end.closed), *marks) if mark.exact is None]
    beside = [
        value
        for step in _BESIDE
        for place in places
        for way in (1, -1)
        if span.holds(value := place + way * step)
    ]
    towers = _HUGE * (span.high is None) + _TINY * (span.low is not None and span.low.near == 0)
    at_marks = sorted(at_marks, key=real_simplicity)
    return [*small[:3], *at_marks, *middle, *small[3:5], *beside, *small[5:], *_far_out(span), *towers]


def _far_out(span: Span) -> list[fmpq]:
    return [way * size for size in _FAR_OUT for way, end in ((1, span.high), (-1, span.low)) if end is None]


def _closed_form(value: fmpq) -> Value:
    if abs(value) < fmpq(1, 10**9):
        return fmpq(0)
    guess = recognised(value, 1e-7)
    return value if guess is None else guess


def _strict(condition: Expr) -> bool:
    return any(isinstance(part, Op) and part.name in ("<", ">", "!=") for part in walk(condition))


def _intricate(hazard: Op, show: Expr) -> bool:
    """Landmarks already cover where a short expression vanishes."""
    return hazard.size > 6 and hazard.free <= variables(show)


def _compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    if parts <= 1:
        yield (total,) * parts
        return
    for first in range(total + 1):
        yield from ((first, *rest) for rest in _compositions(total - first, parts - 1))
