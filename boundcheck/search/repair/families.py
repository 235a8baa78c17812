"""A claim with one number left open, and the values of that number that are worth a proof, the best first."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

from flint import arb, fmpq

from boundcheck.claims.problem import Problem
from boundcheck.exact.enclosure import dyadic
from boundcheck.exact.rationals import decimal_text
from boundcheck.language.tree import Expr, Num, Var, op, size_of, walk
from boundcheck.runtime.budget import SECOND
from boundcheck.search.refute.extremes import mildest_failure
from boundcheck.search.refute.simplicity import decimal_digits, recognised, roundings
from boundcheck.search.repair.drafts import exact
from boundcheck.search.repair.survey import BAD, FAILURES, Point, Survey

_GLANCE = SECOND // 25
_OPTIMISING = SECOND // 6
_PRECISION = fmpq(1, 10**12)
_MOST_BISECTIONS = 110
_ROUNDS = 4
_DIGITS = 4
_ERRORS = (1e-4, 1e-6, 1e-10)
_ROOMIER = (fmpq(1, 50), fmpq(1, 4), fmpq(1), fmpq(5))


@dataclass(frozen=True)
class Value:
    tree: Expr | None
    """None for a mere guess at where the best value lies."""
    near: fmpq
    plain: bool = False
    """It is a closed form such as 1/e, and no rounding."""
    room: int = 0
    """How many times the best value has been loosened, to make the proof easier."""

    @property
    def blemish(self) -> float:
        """What it adds to the distance of a change."""
        return 0.0 if self.tree is None else 0.4 * self.room + 0.25 * (not self.plain)


class Family:
    """`problem` has the number as its variable `name`. It fails at `bad`, and `steps` lead away from there."""

    def __init__(
        self,
        survey: Survey,
        problem: Problem,
        name: str,
        bad: fmpq,
        steps: Sequence[fmpq],
        *,
        moved: Callable[[Point, fmpq], Point | None] | None = None,
        optimise: bool = True,
    ) -> None:
        """For a bound on a variable, `moved` takes a point to where the bound with some value is tight."""
        self._survey, self._problem, self._name, self._moved = survey, problem, name, moved
        self._whole = name in problem.integers
        self._bad, self._steps = bad, list(steps)
        self._way = 1 if steps[-1] > bad else -1
        self._optimises = (
            optimise and not problem.sorts and not problem.classes and len(problem.variables) > 1
        )

    def values(self) -> Iterator[Value]:
        """Each is yielded once the last has failed. A witness against that one is then in the survey."""
        if not self._narrow():
            return
        yield Value(None, self._bad)
        for round_ in range(_ROUNDS):
            if not self._secure():
                return
            self._optimise()
            if not self._narrow():
                return
            yield Value(None, self._bad)
            yield from (best := list(self._best(_DIGITS if round_ < 2 else 2)))
            if not self._fails(best[-1].near):
                break
        last = best[-1].near
        for room, slack in enumerate(_ROOMIER, start=1):
            if self._narrow() and self._way * ((value := self._roomier(slack)) - last) > 0:
                yield Value(written(value), value, room=room)
                last = value

    def _fails(self, value: fmpq) -> bool:
        return self._survey.refutes(self._problem, {self._name: value})

    def _secure(self) -> bool:
        """Drop the steps that a short search refutes. False if that is all of them."""
        while self._steps and self._survey.glance(
            self._problem.at({self._name: Num(self._steps[0])}), _GLANCE
        ):
            self._bad = self._steps.pop(0)
            self._drop_failing_steps()
        return self._narrow()

    def _drop_failing_steps(self) -> None:
        while self._steps and (self._way * (self._steps[0] - self._bad) <= 0 or self._fails(self._steps[0])):
            self._bad = max(self._bad, self._steps.pop(0), key=lambda value: self._way * value)

    def _narrow(self) -> bool:
        """Move `bad` to the last value that a known point refutes. False if they refute every step."""
        self._drop_failing_steps()
        if not self._steps:
            return False
        good = self._steps[0]
        for attempt in range(8):
            if self._fails(self._beyond()):
                self._bad = self._beyond()
                # Bisecting at one point is cheap. Trying the middle first finds the worst of many sooner.
                self._fails(self._between(self._bad, good))
            elif attempt or not self._moved or not self._fails(self._bad):
                break
            self._bisect(self._survey.failing[0], good)
        return True

    def _beyond(self) -> fmpq:
        step = fmpq(1) if self._whole else 4 * _PRECISION * (abs(self._bad) or _PRECISION**3)
        return self._bad + self._way * step

    def _between(self, one: fmpq, other: fmpq) -> fmpq:
        small, large = sorted((abs(one), abs(other)))
        middle = (one + other) / 2
        if one * other >= 0 and large > 100 * small:  # by the number of digits
            size = dyadic(arb(small * large).sqrt().mid()) if small else large / 2**16
            middle = size if middle > 0 else -size
        elif one * other < 0:
            middle = fmpq(0)
        if self._whole:
            return min(max(fmpq(middle.floor()), min(one, other) + 1), max(one, other))
        return middle

    def _bisect(self, point: Point, good: fmpq) -> None:
        def fails(at: Point | None, value: fmpq) -> bool:
            return at is not None and self._survey.status(self._problem, {**at, self._name: value}) in BAD

        worst = point
        for _ in range(_MOST_BISECTIONS):
            if self._way * (good - self._beyond()) <= 0:
                break
            middle = self._between(self._bad, good)
            if fails(point, middle):
                self._bad = middle
            elif self._moved and fails(moved := self._moved(point, middle), middle):
                self._bad, worst = middle, moved or point
            else:
                good = middle
        if worst is not point:
            self._survey.learn_point(worst)

    def _optimise(self) -> None:
        if self._optimises:
            budget = self._survey.budget.part(_OPTIMISING * min(len(self._problem.variables) - 1, 3))
            point = mildest_failure(self._problem, self._name, -self._way, self._steps[0], budget)
            if point is not None:
                self._survey.learn_point({key: value for key, value in point.items() if key != self._name})

    def _best(self, digits: int) -> Iterator[Value]:
        """A closed form at the edge, if there is one; then the edge, rounded to the safe side."""
        if self._whole:
            yield Value(Num(self._beyond()), self._beyond(), plain=True)
            return
        if (guess := closed_form(self._bad)) is not None:
            with contextlib.suppress(*FAILURES):
                value = self._problem.evaluator().value(exact(guess), {})
                near = value if isinstance(value, fmpq) else dyadic(value.mid())
                yield Value(guess, near, plain=True)
        if (beyond := self._beyond()) != 0:
            rounded = roundings(beyond, digits)[self._way > 0]
            if guess != written(rounded):
                yield Value(written(rounded), rounded)

    def _roomier(self, slack: fmpq) -> fmpq:
        """The shortest decimal or fraction that is past the edge by at least a third of this share."""
        edge = self._beyond()
        grows = self._way * edge > 0
        low, high = sorted(edge * (1 + each if grows else 1 / (1 + each)) for each in (slack / 3, slack))
        if self._whole:
            return fmpq((high if self._way > 0 else low).floor())
        halves = (fmpq((low * scale).ceil(), scale) for scale in (1, 2, 3, 4))
        decimals = (roundings(low, digits)[1] for digits in range(1, 5))
        return next((each for each in (*halves, *decimals) if each <= high), high)


def closed_form(value: fmpq) -> Expr | None:
    """A formula that is too short to fit the value by chance."""
    if abs(value) < _PRECISION**3:
        return Num(fmpq(0))
    for error in _ERRORS:
        if (guess := recognised(value, error)) is not None:
            tree = Num(guess) if isinstance(guess, fmpq) else guess
            height = prod(
                int(abs(part.value.p) * part.value.q) for part in walk(tree) if isinstance(part, Num)
            )
            if height * size_of(tree) <= error**-0.4:
                return tree
    return None


def written(value: fmpq) -> Expr:
    """A short fraction stays one, and any other terminating decimal is written as such."""
    digits = decimal_digits(value)
    if digits is None or (value.q <= 4 and abs(value.p) < 10) or (value.q == 1 and abs(value) < 10**9):
        return Num(value)
    decimal = Var(decimal_text(abs(value), up=True, digits=len(digits[0])).replace("e+", "e"))
    return decimal if value > 0 else op("neg", decimal)
