"""Linear multiclass predictors, Eq. (3): x gets the label y whose score ⟨w_y, x⟩ is highest.

Labels run from 0 to k − 1. The paper leaves ties open, so the rule is a choice: under `"lowest"` the lowest
label wins, and under `"strict"` a tie gives no label. The least margin of y over j on the ball around x is
⟨w_y − w_j, x⟩ − r‖w_y − w_j‖ in the dual norm, so a robust label is a finite condition on the weights.
Z3 proposes weights, and each is re-checked in rationals; that there are none rests on Z3.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any

from flint import fmpq

from boundcheck.exact.rationals import rational_text, to_fmpq
from boundcheck.papers.learnability.classes import NO_LABEL, HypothesisClass, Table
from boundcheck.papers.learnability.definition import NOTIONS, patterns
from boundcheck.papers.learnability.geometry import Points, read_norm, read_points, read_radius
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer
from boundcheck.runtime.workers import Worker, WorkerLost

Weights = tuple[tuple[Fraction, ...], ...]
Demand = tuple[int, int, bool]  # a point, a label, and whether the point must have it or must not

_MAX_LABELS = 64
_MAX_POINTS = 200
_MAX_LABELLINGS = 100_000
_ALGEBRAIC_DIGITS = 30
_REMEMBERED = 64


@dataclass(frozen=True)
class LinearShattering:
    """Whether the points are shattered; None if Z3 could not tell in time.

    If they are, `labels` holds a label or a pair for each point, and `weights` pairs every pattern (True
    where a point gets its first label) with rational weights, a row for each label.
    """

    shattered: bool | None
    labels: tuple[int | tuple[int, int], ...] = ()
    weights: tuple[tuple[tuple[bool, ...], Weights], ...] = ()


class _Undecided(Exception):
    """Z3 gave no answer, or only irrational weights."""


@dataclass(frozen=True)
class _Setting:
    """`interior` stands for a ball that is small enough, in place of a radius."""

    points: Points
    k: int
    strict: bool
    radius: Fraction
    norm: int | None
    interior: bool = False

    def labels(self, weights: Weights) -> tuple[int, ...]:
        """For each point, the label that all of its ball gets, or NO_LABEL. Exact."""
        w, radius = [[*map(to_fmpq, row)] for row in weights], to_fmpq(self.radius)

        def beats(x: list[fmpq], y: int, j: int) -> bool:
            gap = [a - b for a, b in zip(w[y], w[j], strict=True)]
            margin = sum((g * c for g, c in zip(gap, x, strict=True)), fmpq(0))
            if self.norm == 2:
                surplus = margin * abs(margin) - radius**2 * sum((g * g for g in gap), fmpq(0))
            else:
                surplus = margin - radius * (
                    max(map(abs, gap)) if self.norm == 1 else sum(map(abs, gap), fmpq(0))
                )
            wins_ties = y < j and not self.strict and not (self.interior and any(gap))
            return bool(surplus > 0 or (surplus == 0 and wins_ties))

        def label(x: list[fmpq]) -> int:
            winners = (y for y in range(self.k) if all(beats(x, y, j) for j in range(self.k) if j != y))
            return next(winners, NO_LABEL)

        return tuple(label([*map(to_fmpq, point)]) for point in self.points)


class _Oracle:
    """Finds weights that meet demands, trying those it has found before it asks Z3."""

    def __init__(self, setting: _Setting) -> None:
        import z3

        self._setting = setting
        self._w = [[z3.Real(f"w_{y}_{i}") for i in range(len(setting.points[0]))] for y in range(setting.k)]
        self._nonlinear = setting.norm == 2 and setting.radius > 0
        self._solver = z3.SolverFor("QF_LRA")
        self._conditions: dict[Demand, Any] = {}
        self._switches: dict[Demand, Any] = {}  # assuming one of these turns its condition on
        for point, y in product(range(len(setting.points)), range(setting.k)):
            has = z3.And([self._beats(setting.points[point], y, j) for j in range(setting.k) if j != y])
            for demand, condition in ((point, y, True), has), ((point, y, False), z3.Not(has)):
                self._conditions[demand], self._switches[demand] = condition, z3.FreshBool()
                if not self._nonlinear:
                    self._solver.add(z3.Implies(self._switches[demand], condition))
        self._known: deque[tuple[tuple[int, ...], Weights]] = deque(maxlen=_REMEMBERED)

    def _beats(self, x: Sequence[Fraction], y: int, j: int) -> Any:
        import z3

        setting, radius = self._setting, z3.RealVal(rational_text(self._setting.radius))
        gap = [a - b for a, b in zip(self._w[y], self._w[j], strict=True)]
        margin = z3.Sum([g * z3.RealVal(rational_text(c)) for g, c in zip(gap, x, strict=True)])
        wins_ties = y < j and not setting.strict
        if setting.interior:
            return z3.Or(margin > 0, z3.And(wins_ties, *(g == 0 for g in gap)))
        if setting.radius == 0:
            surpluses = [margin]
        elif setting.norm == 1:
            surpluses = [margin - radius * sign * g for g in gap for sign in (1, -1)]
        elif setting.norm == 2:
            surpluses = [margin, margin * margin - radius * radius * z3.Sum([g * g for g in gap])]
        else:
            surpluses = [margin - radius * z3.Sum([z3.If(g < 0, -g, g) for g in gap])]
        return z3.And([surplus >= 0 if wins_ties else surplus > 0 for surplus in surpluses])

    def meet(self, demands: Sequence[Demand]) -> tuple[tuple[int, ...], Weights] | None:
        """Weights with their labels of all the points, or None if there are none."""
        import z3

        def meets(labels: tuple[int, ...]) -> bool:
            return all((labels[point] == y) == wanted for point, y, wanted in reversed(demands))

        for known in self._known:
            if meets(known[0]):
                return known
        if self._nonlinear:  # Z3's complete procedure for this is not incremental
            solver = z3.SolverFor("QF_NRA")
            solver.add([self._conditions[demand] for demand in demands])
            answer = solver.check()
        else:
            solver = self._solver
            answer = solver.check([self._switches[demand] for demand in demands])
        if answer == z3.unsat:
            return None
        if answer != z3.sat:
            raise _Undecided
        model = solver.model()
        values = [[model.eval(w, model_completion=True) for w in row] for row in self._w]
        weights = tuple(
            tuple((v.approx(_ALGEBRAIC_DIGITS) if z3.is_algebraic_value(v) else v).as_fraction() for v in row)
            for row in values
        )
        labels = self._setting.labels(weights)
        if not meets(labels):
            raise _Undecided
        self._known.appendleft((labels, weights))
        return labels, weights


def linear_shattering(
    points: Any,
    k: int,
    *,
    notion: str,
    ties: str,
    radius: object = 0,
    norm: object = "inf",
    timeout: float | None = None,
) -> LinearShattering:
    """Do linear predictors with k labels shatter all these rational points?

    `notion` is "natarajan", "graph", "an" or "ag"; the last two use balls of `radius` in `norm` (1, 2 or
    "inf"). `ties` is "lowest" or "strict". With ℓ2 balls the problem is not linear, so give a timeout.
    """
    if notion not in NOTIONS or notion == "vc":
        raise BoundcheckError(f"notion must be 'natarajan', 'graph', 'an' or 'ag', not '{notion}'.")
    setting = _setting(points, k, ties, radius, norm)
    if setting.radius and not NOTIONS[notion].adversarial:
        raise BoundcheckError("A radius applies to the notions 'an' and 'ag' only.")
    with suppress(OutOfTime, WorkerLost):
        return _in_worker(_decide, setting, NOTIONS[notion].paired, timeout=timeout)  # type: ignore[no-any-return]
    return LinearShattering(None)


def linear_class(
    points: Any, k: int, *, ties: str, radius: object = 0, norm: object = "inf", timeout: float | None = None
) -> HypothesisClass:
    """Every labelling that linear predictors give the points, as a finite class.

    With a radius it is the corrupted class, in which ⊥ is no label, so its graph and Natarajan dimensions
    are the predictors' AG and AN dimensions on these points. `radius="small"` gives a label to the points
    off the decision boundaries: these are the ones that are robust, for any ball, once scaled far enough.
    """
    setting = _setting(points, k, ties, radius, norm)
    try:
        table = _labellings(setting) if timeout is None else _in_worker(_labellings, setting, timeout=timeout)
    except (OutOfTime, WorkerLost, _Undecided):
        raise LimitError("Z3 could not list the labellings of these points.") from None
    return HypothesisClass(table, tuple(range(setting.k)))


def _setting(points: Any, k: int, ties: str, radius: object, norm: object) -> _Setting:
    if ties not in ("lowest", "strict"):
        raise BoundcheckError(f"ties must be 'lowest' or 'strict', not '{ties}'.")
    if (power := read_norm(norm)) not in (1, 2, None):
        raise BoundcheckError("norm must be 1, 2 or 'inf' for linear predictors.")
    exact, k = read_points(points), require_integer("k", k, at_least=2)
    if k > _MAX_LABELS or len(exact) > _MAX_POINTS:
        raise LimitError(f"Linear predictors take at most {_MAX_LABELS} labels and {_MAX_POINTS} points.")
    interior = isinstance(radius, str) and radius == "small"
    return _Setting(
        exact, k, ties == "strict", Fraction(0) if interior else read_radius(radius), power, interior
    )


def _in_worker(function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
    Deadline(timeout)  # refuses a bad timeout before a process is started
    worker = Worker()
    try:
        return worker.call(function, *arguments, seconds=timeout)
    finally:
        worker.kill()


def _decide(setting: _Setting, paired: bool) -> LinearShattering:
    """Choose labels point by point; a choice that does not shatter the first points cannot be extended."""
    oracle, undecided = _Oracle(setting), False

    def witnesses(choice: list[tuple[int, ...]]) -> Iterator[LinearShattering]:
        nonlocal undecided
        weights, doubtful = [], False
        for pattern in patterns(len(choice)):
            sides = enumerate(zip(choice, pattern, strict=True))
            demands = [
                (x, f[0], inside) if inside or not paired else (x, f[1], True) for x, (f, inside) in sides
            ]
            try:
                if (met := oracle.meet(demands)) is None:
                    return
                weights.append((pattern, met[1]))
            except _Undecided:
                doubtful = True
        if len(choice) < len(setting.points):
            for f in combinations(range(setting.k), 2 if paired else 1):
                yield from witnesses([*choice, f])
        elif doubtful:
            undecided = True
        else:
            yield LinearShattering(
                True, tuple((f[0], f[1]) if paired else f[0] for f in choice), tuple(weights)
            )

    return next(witnesses([]), None) or LinearShattering(None if undecided else False)


def _labellings(setting: _Setting) -> Table:
    oracle = _Oracle(setting)
    total = not (setting.strict or setting.radius or setting.interior)
    rows: list[tuple[int, ...]] = []

    def extend(row: tuple[int, ...], demands: list[Demand]) -> None:
        if oracle.meet(demands) is None:
            return
        if (x := len(row)) == len(setting.points):
            rows.append(row)
            if len(rows) > _MAX_LABELLINGS:
                raise LimitError(f"These points have more than {_MAX_LABELLINGS:,} linear labellings.")
            return
        for y in range(setting.k):
            extend((*row, y), [*demands, (x, y, True)])
        if not total:
            extend((*row, NO_LABEL), [*demands, *((x, y, False) for y in range(setting.k))])

    extend((), [])
    return tuple(rows)
