"""The refuter's work, shared out among its ways of searching. It is seeded, and counted rather than timed."""

import contextlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from flint import fmpq

from boundcheck.builtins.ranges import Box
from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Finding, Rejected
from boundcheck.kernel.points import counterexample, read_point
from boundcheck.language.tree import Num, size_of
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.refute.chart import Atlas
from boundcheck.search.refute.margins import MarginEvaluator, Point, Reading, is_approximate
from boundcheck.search.refute.models import algebraic, model_points
from boundcheck.search.refute.search import Search
from boundcheck.search.refute.shrinking import Shrinker
from boundcheck.search.refute.simplicity import simplicity, value_text

_SHRINKING = 0.5 * SECOND
_CONFIRMING = 3 * SECOND
_HEAD_START = 0.01 * SECOND
"""Simple points come first, as they make the best witnesses."""
_BEFORE_Z3 = 0.1 * SECOND
_SHARES = {"simple points": 1.0, "samples": 2.0, "descent": 8.0, "far out": 1.5, "z3": 3.0, "evaluation": 1.0}
_FAR_SIZES = (10**4, 10**7)
_DEAR = SECOND
_SMALL_BITS = 14
_SHARE_OF_TIES = 0.2
_SHORT_BITS = 180
_EXAMPLES_COMPARED = 20
_MOST_UNDECIDED = 3


class _Found(Exception):
    def __init__(self, point: Point, finding: Finding) -> None:
        self.point, self.finding = point, finding


def _short(point: Point, bits: int) -> bool:
    return all(value.height_bits() <= bits for value in point.values() if isinstance(value, fmpq))


class Refuter:
    """Each `run` goes on from where the last one stopped. Claims about classes are left alone."""

    def __init__(self, problem: Problem, *, shrink: bool = True, seed: int = 0) -> None:
        self.example: dict[str, str] | None = None
        """A simple point that is certainly in the domain, once one has been seen."""
        self.undecided: list[dict[str, str]] = []
        """The first simple points at which a series, an integral or a supremum left the claim open."""
        self._problem = problem
        self._approximate = is_approximate(problem.show)
        self._shrinks = shrink
        self._evaluator = MarginEvaluator(problem)
        self._random = Random(seed)
        self._atlas = Atlas(self._evaluator, self._random)
        self._postponed: list[tuple[Any, str, Point]] = []
        self._put_off: set[str] = set()
        self._box: Box = {}
        self._search: Search | None = None
        self._slices: list[Search] = []
        self._spent = Counter[str]()
        self._method = "hint"
        self._examples: list[Point] = []
        self._z3_work = 0.05 * SECOND
        self._z3_done = False
        self._last_kernel_work = 0.0
        self._over = bool(problem.classes)

    def run(self, budget: Budget) -> Iterator[Finding]:
        """Search until the budget is spent. A witness is yielded at once, and again when it has been shrunk.

        Confirming and shrinking a witness have allowances of their own: no other prover will need the work.
        """
        self._evaluator.budget = budget
        try:
            while not self._over:
                self._stint()
        except OutOfTime:
            return
        except _Found as found:
            self._over = True
            yield found.finding
            if self._shrinks and (simpler := self._shrunk(found)) is not found.finding:
                yield simpler

    def _stint(self) -> None:
        total = self._spent.total()
        # Most stints keep to cheap points, so that a few dear ones cannot use up the work.
        allowance = (5_000 + total / 20) / self._random.choice((1, 4, 16))
        self._evaluator.most_work = max(allowance, 2_000 + 20 * size_of(self._problem.show))
        if self._search is None:
            self._charge("hint", self._begin)
            return
        search = self._search
        ways: dict[str, Callable[[], object]] = {}
        if not search.exhausted:
            ways = {
                "simple points": search.simple_points,
                "samples": search.samples,
                "descent": search.descent,
            }
        if total > _BEFORE_Z3 and self._slices:
            ways["far out"] = self._descend_in_slice
        if (total > _BEFORE_Z3 or not ways) and self._z3_may_help():
            ways["z3"] = self._ask_z3
        if self._postponed and (total > _BEFORE_Z3 or not ways) and self._evaluator.budget.left > _DEAR / 2:
            ways["evaluation"] = self._try_postponed
        if not ways:
            raise OutOfTime
        method = min(
            ways, key=lambda way: (self._spent[way] - _HEAD_START * (way == "simple points")) / _SHARES[way]
        )
        self._charge(method, ways[method])

    def _descend_in_slice(self) -> None:
        """A rate that is wrong by a hair shows only at a large size, from which a free descent slides away."""
        self._slices.append(search := self._slices.pop(0))
        search.sweep()
        search.descent()

    def _try_postponed(self) -> None:
        """The simplest of the points that were too dear."""
        self._evaluator.most_work = min(_DEAR, self._evaluator.budget.left / 2)
        *_, point = heapq.heappop(self._postponed)
        if (reading := self._evaluator.read(point, None)).status != "too large":
            self._observe(point, reading)

    def _charge(self, method: str, work: Callable[[], object]) -> None:
        whole, self._method = self._evaluator.budget, method
        part = self._evaluator.budget = whole.part(1000 * SECOND)
        before = part.left
        try:
            part.spend(5)
            work()
        finally:
            self._evaluator.budget = whole
            self._spent[method] += int(before - part.left)

    def _begin(self) -> None:
        problem, evaluator = self._problem, self._evaluator
        if set(problem.hint) == set(problem.variables):
            hinted = {
                name: value.value if isinstance(value, Num) else value for name, value in problem.hint.items()
            }
            self._method = "hint" if hinted else "evaluation"
            self._accuse(hinted, _CONFIRMING)
        box = domain.bounds(problem, evaluator.budget)
        if box is None:
            self._over = True
            return
        self._box = box
        search = self._search = Search(
            self._atlas, evaluator, box, self._observe, self._random.getrandbits(32)
        )
        endless = [name for name in problem.variables if name in problem.integers and box[name].high is None]
        self._slices = [
            Search(self._atlas, evaluator, box | {name: Interval.point(fmpq(size))}, self._observe, size)
            for name in endless[:2]
            for size in _FAR_SIZES
            if len(problem.variables) > 1 and size > (box[name].low or 0)
        ]
        near = {
            name: found[0] for name, value in problem.hint.items() if (found := evaluator.number(value, {}))
        }
        if near and len(near) == len(problem.variables):
            search.descend(search.charts[0], search.charts[0].locate(near), search.random_objective())
        elif near:
            pinned = box | {name: Interval.point(value) for name, value in near.items()}
            search = Search(self._atlas, evaluator, pinned, self._observe)
            for _ in range(6):
                search.simple_points()
                search.descent()

    def _z3_may_help(self) -> bool:
        problem = self._problem
        lost = self.example is None and any(map(algebraic, problem.assumptions))
        return not self._z3_done and bool(problem.variables) and (lost or algebraic(problem.show))

    def _ask_z3(self) -> None:
        """For a bad point if the claim is algebraic; failing that, for any point of the domain."""
        assert self._search is not None
        work, self._z3_work = self._z3_work, 3 * self._z3_work
        self._z3_done = True
        for failing in (True, False):
            if algebraic(self._problem.show) if failing else self.example is None:
                points = model_points(self._evaluator, work, failing=failing)
                self._z3_done &= points is not None
                for point in points or ():
                    if failing:
                        self._accuse(point, _CONFIRMING)
                    self._keep_example(point)
                    self._search.probe(point)

    def _observe(self, point: Point, reading: Reading) -> None:
        if reading.status == "outside":
            return
        if reading.status == "too large" and reading.inside and _short(point, _SMALL_BITS):
            entry = simplicity(point, self._problem.integers), str(sorted(point.items())), point
            if entry[1] not in self._put_off:
                self._put_off.add(entry[1])
                heapq.heappush(self._postponed, entry)
        unsure = reading.status in ("tied", "doubtful", "too large") and self._method == "simple points"
        if unsure and self._approximate and reading.inside and len(self.undecided) < _MOST_UNDECIDED:
            self.undecided.append(self._texts(point))
        if reading.status == "fails" and reading.inside:
            self._accuse(point, _CONFIRMING)
        elif reading.status in ("fails", "tied") or (
            reading.status == "doubtful" and self._method == "simple points"
        ):
            self._settling_tie(point, lambda: self._accuse(point, 10 * self._evaluator.most_work))
        if reading.inside and (
            self.example is None
            or (self._method == "simple points" and len(self._examples) < _EXAMPLES_COMPARED)
        ):
            self._keep_example(point)
        elif self.example is None and reading.status != "too large":
            self._settling_tie(point, lambda: self._keep_example(point))

    def _settling_tie(self, point: Point, settle: Callable[[], None]) -> None:
        """Settling a tie is slow, so it is kept for short points, and to a share of the work."""
        affordable = self._spent["ties"] <= 2 * _HEAD_START + _SHARE_OF_TIES * self._spent.total()
        if affordable and _short(point, _SHORT_BITS):
            before = self._spent["kernel"]
            settle()
            self._spent["ties"] += self._spent["kernel"] - before

    def _keep_example(self, point: Point) -> None:
        integers = self._problem.integers
        self._evaluator.budget.spend(40 * len(point))
        ordered = {name: point[name] for name in self._problem.variables}
        if self._examples and simplicity(self._examples[-1], integers) <= simplicity(ordered, integers):
            self._examples.append(self._examples[-1])
            return
        texts = self._texts(point)
        with self._kernel_work(10 * self._evaluator.most_work) as budget:
            if domain.in_domain(
                self._problem, self._problem.evaluator(budget), read_point(self._problem, texts)
            ):
                self.example = texts
                self._examples.append(ordered)

    def _texts(self, point: Point) -> dict[str, str]:
        return {name: value_text(point[name]) for name in self._problem.variables}

    @contextlib.contextmanager
    def _kernel_work(self, work: float) -> Iterator[Budget]:
        """An allowance for the kernel. If it refuses, or cannot finish, the block just ends."""
        allowance = Budget(work, self._evaluator.budget.deadline)
        with contextlib.suppress(Rejected, Undecided, Undefined, OutOfTime, BoundcheckError):
            yield allowance
        spent = 100 + 60 * len(self._problem.variables) + work - allowance.left
        self._spent["kernel"] += int(spent)
        self._last_kernel_work = spent
        with contextlib.suppress(OutOfTime):  # the next step notices
            self._evaluator.budget.spend(spent)

    def _verdict(self, point: Point, work: float) -> Finding | None:
        with self._kernel_work(work) as budget:
            return counterexample(self._problem, self._texts(point), budget, self._method)
        return None

    def _accuse(self, point: Point, work: float) -> None:
        if finding := self._verdict(point, work):
            raise _Found(point, finding)

    def _shrunk(self, found: _Found) -> Finding:
        """A refutation says more than an undefined value, so it never shrinks into one."""
        best = found.finding

        def confirm(point: Point) -> bool:
            nonlocal best
            finding = self._verdict(point, _SHRINKING / 4)
            if finding is None or (best.verdict, finding.verdict) == ("refuted", "undefined"):
                return False
            best = finding
            return True

        # What was hard to find is hard to shrink.
        work = _SHRINKING + min(2 * _SHRINKING, 3 * self._spent.total())
        self._evaluator.budget = Budget(work, self._evaluator.budget.deadline)
        # A smaller point may be dearer, as a sum is that is too short for a closed form.
        self._evaluator.most_work = max(work / 25, 3 * self._last_kernel_work)
        with contextlib.suppress(OutOfTime):
            box = self._box or domain.bounds(self._problem, self._evaluator.budget)
            Shrinker(self._atlas, self._evaluator, box or {}, found.point, confirm).shrink()
        return best
