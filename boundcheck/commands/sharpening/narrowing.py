"""From a family of claims to an enclosure of its best constant.

A survey of round values finds the direction. Minimising the constant over the points where the claim
fails, and then bisecting at the best such point, gives the failing end. A whole check, a tolerance
away, gives the other; if that finds a worse point, or covers only a scope, the search goes on from there.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

from flint import fmpq

from boundcheck.algebra.evaluation import Evaluator
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.claim import Claim
from boundcheck.claims.problem import read_constant
from boundcheck.commands.running import early_deadline
from boundcheck.commands.sharpening.family import BAD, Family, Witness
from boundcheck.commands.sharpening.result import Direction, End, Sharp
from boundcheck.commands.sharpening.trend import only_harder
from boundcheck.exact.interval import Interval
from boundcheck.exact.rationals import decimal_text, to_fmpq, to_fraction
from boundcheck.kernel.findings import Finding
from boundcheck.language.tree import Num
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.refute.extremes import mildest_failure
from boundcheck.search.refute.simplicity import decimal_digits, magnitude, recognised, value_text

_SIZES = [fmpq(10) ** power for power in (-9, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 9)]
_SIZES += [fmpq(1, 4), fmpq(1, 2), fmpq(3, 4), fmpq(3, 2), fmpq(2), fmpq(3), fmpq(5)]
_SURVEYED = sorted([fmpq(0), *_SIZES, *(-size for size in _SIZES)])
_SURVEY_GLANCE = 0.012 * SECOND
_BISECTION_GLANCE = 0.05 * SECOND
_LAST_GLANCE = 0.1 * SECOND
_APPROACHING = 4 * SECOND
_OPTIMISING = 0.3 * SECOND
_FINER = 10**7
"""How much more closely than the tolerance the constant is found at one point, to guess its closed form."""


def narrowings(
    claim: Claim,
    lemmas: Mapping[str, Claim],
    constant: str,
    direction: Direction | None,
    tolerance: Fraction,
    timeout: float,
) -> Iterator[Sharp]:
    """Ever better results; the last one stands."""
    family = Family(claim, constant, lemmas, Budget(timeout * SECOND, early_deadline(timeout)))
    result = Sharp(constant=constant)
    yield result
    try:
        for result in _Narrowing(family, direction, to_fmpq(tolerance)).results():
            yield result
    except OutOfTime:
        advice = ". To limit the integers, use upto" * bool(family.problem.integers and not claim.upto)
        yield replace(result, detail=f"the time ran out{advice}")


class _Narrowing:
    """Values are turned by `way`, so that the claim gets harder as they grow."""

    def __init__(self, family: Family, direction: Direction | None, tolerance: fmpq) -> None:
        self._family = self._whole = family
        self._tolerance = fmpq(1) if family.integer else tolerance
        self._unit = fmpq(1) if family.integer else fmpq(10) ** (magnitude(tolerance * fmpq(1001, 1000)) - 1)
        self._direction = direction
        self._result = Sharp(constant=family.constant)
        self._way = 1
        self._untouched: list[fmpq] = []
        """Surveyed values at which no failure has been seen, mildest first."""
        self._islands: list[fmpq] = []
        """Such values beyond the failing end, nearest first. The `_shore` is the last failing one before them."""
        self._shore = fmpq(0)
        self._receding = self._looked_between = False
        self._bad = fmpq(0)
        self._witness: Witness = {}

    def results(self) -> Iterator[Sharp]:
        started, setbacks = self._survey(), 0
        while started and self._approach():
            harder = (self._bad / self._unit).ceil() * self._unit
            if not self._family.fails(self._way * harder, self._witness):
                harder = self._bad
            self._record_failure(harder)
            yield self._result
            # Where ever larger cases keep moving the constant, only a scope will give it a place.
            scope = self._asked_scope() if self._receding or setbacks > 1 else ""
            if not scope:
                easier, end = self._check_below(harder)
                if end.finding.verdict in BAD:
                    self._bad, self._witness, setbacks = easier, end.finding.witness, setbacks + 1
                    continue
                if end.finding.verdict not in ("proved", "checked"):
                    tried = end.finding.detail or "the assumptions contradict each other"
                    yield replace(self._result, detail=f"with {self._family.constant} = {end.value}, {tried}")
                    return
                scope = end.finding.scope and self._narrower_scope(end.finding.scope, harder)
                if not scope:
                    yield self._qualified(self._enclosure(easier, harder, end))
                    return
            self._restrict(scope)
            started = self._survey()
        yield self._result

    def _survey(self, *extra: fmpq) -> bool:
        """Find a run of round values that seem to hold, next to one that fails."""
        family = self._family
        values = sorted({value for value in (*_SURVEYED, *extra) if value.q == 1 or not family.integer})
        witnesses: list[Finding] = []
        seen: dict[fmpq, Finding | bool] = {}
        for value in sorted(values, key=lambda value: (abs(abs(value) - 1), value < 0)):
            known = next((each for each in witnesses if family.status(value, each.witness) == "false"), None)
            seen[value] = known or family.glance(value, _SURVEY_GLANCE)
            if not known and isinstance(found := seen[value], Finding) and found.verdict == "refuted":
                witnesses.insert(0, found)
        runs = [list(run) for holds, run in groupby(values, key=lambda value: seen[value] is True) if holds]
        edges = []
        for run in runs:
            for way, name in ((1, "largest"), (-1, "smallest")):
                place = values.index(run[::way][-1]) + way
                failure = seen[values[place]] if 0 <= place < len(values) else None
                if isinstance(failure, Finding) and self._direction in (None, name):
                    merit = (failure.verdict == "refuted", values[place] > 0, len(run), way)
                    edges.append((merit, way, run, values[place], failure))
        if not edges:
            if not runs and any(seen.values()):
                return self._look_between()
            side = {None: "", "largest": " as it grows", "smallest": " as it falls"}[self._direction]
            why = f"no value was found to make it fail{side}" if runs else "no point meets the assumptions"
            self._result = replace(self._result, detail=why)
            return False
        _, self._way, run, bad, failure = max(edges, key=lambda edge: edge[0])
        self._direction = "largest" if self._way > 0 else "smallest"
        self._result = replace(self._result, direction=self._direction)
        self._untouched = sorted(self._way * value for value in run)
        self._bad, self._witness = self._way * bad, failure.witness
        self._islands = [
            value
            for other in runs[:: self._way]
            for value in other[:: self._way]
            if self._way * value > self._bad
        ]
        self._shore = values[values.index(self._islands[0]) - self._way] if self._islands else bad
        return True

    def _look_between(self) -> bool:
        """No round value holds. Ask whether any value does: only a proof that none does is a refutation."""
        self._result = replace(self._result, detail="it fails for every value that was tried")
        if self._looked_between:
            return False
        self._looked_between = True
        finding = self._family.for_some_value()
        if finding.verdict == "refuted":
            self._result = replace(self._result, hopeless=True, detail="it fails for every value")
        elif text := finding.constants.get(self._family.constant):
            value = read_constant(text)
            if isinstance(value, Num):
                self._result = replace(self._result, detail="")
                return self._survey(value.value)
            self._result = replace(self._result, holds=End(text, finding), detail="no other value was found")
        return False

    def _qualified(self, result: Sharp) -> Sharp:
        """An end is not the best value if the claim holds again beyond it, so say among which values it is."""
        if not self._islands:
            return result
        value = min(self._islands, key=lambda each: abs(abs(each) - 1))
        finding = self._family.check(value)
        if finding.verdict in (*BAD, "vacuous") and value == self._islands[0] == self._islands[-1]:
            return result
        return replace(
            result,
            among=f"{result.constant} {'<' if self._way > 0 else '>'} {_text(self._shore)}",
            elsewhere=End(_text(value), finding) if finding.verdict in ("proved", "checked") else None,
            monotone=False,
        )

    def _approach(self) -> bool:
        """Lower the failing value until a short search finds nothing a tolerance below it, or for a while."""
        budget = self._family.budget
        enough = budget.left - min(_APPROACHING, budget.left / 3)
        while self._tighten():
            self._receding = budget.left < enough
            if self._receding:
                return True
            start = self._untouched[-1]
            self._optimise(start)
            if not self._tighten() or self._untouched[-1] != start:
                continue
            if not self._refutes(max(self._bad - self._tolerance, start), _LAST_GLANCE):
                return True
            while budget.left > enough and self._bad - start > self._tolerance:
                middle = self._between(start, self._bad)
                if not self._refutes(middle, _BISECTION_GLANCE):
                    start = middle
        return self._look_between() and self._approach()

    def _optimise(self, start: fmpq) -> None:
        family, others = self._family, len(self._family.problem.variables) - 1
        if others and not family.problem.classes and not family.problem.sorts:
            budget = family.budget.part(_OPTIMISING * min(others, 4))
            point = (
                mildest_failure(family.problem, family.constant, self._way, self._way * start, budget) or {}
            )
            witness = {name: value_text(value) for name, value in point.items() if name != family.constant}
            if witness and family.fails(self._way * self._bad, witness):
                self._witness = witness

    def _refutes(self, value: fmpq, work: float) -> bool:
        found = self._family.glance(self._way * value, work, self._witness)
        if isinstance(found, Finding):
            self._bad, self._witness = value, found.witness
        return isinstance(found, Finding)

    def _between(self, low: fmpq, high: fmpq) -> fmpq:
        return fmpq(((low + high) / 2).floor()) if self._family.integer else (low + high) / 2

    def _tighten(self) -> bool:
        """Bisect at the witness alone. False if it fails at every value that is left."""

        def fails(value: fmpq) -> bool:
            return self._family.fails(self._way * value, self._witness)

        while self._untouched and (self._untouched[-1] >= self._bad or fails(self._untouched[-1])):
            self._bad = min(self._bad, self._untouched.pop())
        if not self._untouched:
            return False
        step = fmpq(1) if self._family.integer else self._tolerance / _FINER
        good = self._untouched[-1] if fails(self._bad - step) else self._bad - step
        while self._bad - good > step:
            middle = self._between(good, self._bad)
            good, self._bad = (good, middle) if fails(middle) else (middle, self._bad)
        return True

    def _record_failure(self, harder: fmpq) -> None:
        value = self._way * harder
        end = End(_text(value), self._family.refutation(value, self._witness))
        bound = to_fraction(value)
        self._result = replace(
            self._result,
            fails=end,
            low=bound if self._way < 0 else None,
            high=bound if self._way > 0 else None,
        )

    def _check_below(self, harder: fmpq) -> tuple[fmpq, End]:
        """Try a closed form such as 1/e, which says more and is often easier to prove; then a decimal."""
        family, easier, edge = self._family, harder - self._tolerance, self._way * self._bad
        if not family.integer and easier < self._untouched[0] < harder:  # it may hold at this value alone
            easier = self._untouched[0]
        guess = fmpq(0) if abs(edge) < self._unit / 100 else recognised(edge, 1e-9)
        if guess is not None and not family.integer:
            if isinstance(guess, fmpq):
                below = self._way * guess
            else:
                ends = Evaluator(BUILTINS).enclose(guess, {})
                below = (to_fmpq(ends.low if self._way > 0 else -ends.high) / self._unit).floor() * self._unit
            if easier <= below < harder:
                finding = family.check(value_text(guess))
                if finding.verdict in ("proved", "checked"):
                    return below, End(value_text(guess), finding)
        return easier, End(_text(self._way * easier), family.check(self._way * easier))

    def _asked_scope(self) -> str:
        """The limits under `upto`, unless they are in force already."""
        limits = {} if self._result.scope else self._family.problem.upto
        return " and ".join(
            f"{name} <= {end}" for name, end in limits.items() if name != self._family.constant
        )

    def _narrower_scope(self, scope: str, harder: fmpq) -> str:
        """The scope in which to start again, or nothing if the witness already lies in this one."""
        family = self._family
        if asked := self._asked_scope():
            return asked
        if family.problem.classes:  # their sizes bound the witness too
            return ""
        return "" if family.within(scope).fails(self._way * harder, self._result.witness or {}) else scope

    def _restrict(self, scope: str) -> None:
        scope = _both(self._result.scope, scope)
        self._family = self._whole.within(scope)
        beyond = self._result.beyond_scope or self._result.fails
        self._result = Sharp(
            constant=self._whole.constant, direction=self._direction, scope=scope, beyond_scope=beyond
        )

    def _enclosure(self, easier: fmpq, harder: fmpq, holds: End) -> Sharp:
        low, high = sorted((self._way * easier, self._way * harder))
        alike = Interval(fmpq(0) if low >= 0 else None, fmpq(0) if high <= 0 else None)
        family, beyond = self._family, self._result.beyond_scope
        if beyond is not None and not self._whole.fails(self._way * easier, beyond.finding.witness):
            beyond = None
        return replace(
            self._result,
            low=to_fraction(low),
            high=to_fraction(high),
            holds=holds,
            scope=_both(self._result.scope, holds.finding.scope),
            beyond_scope=beyond,
            monotone=only_harder(family.problem, family.constant, self._way, family.box(alike)),
        )


def _text(value: fmpq) -> str:
    """A decimal where that is exact."""
    digits = decimal_digits(value) if value.q != 1 else None
    return str(value) if digits is None else decimal_text(value, up=True, digits=len(digits[0]))


def _both(outer: str, inner: str) -> str:
    """Two scopes as one. A limit of the inner one replaces the same limit of the outer one."""
    limits = filter(None, [*outer.split(" and "), *inner.split(" and ")])
    return " and ".join({re.sub(r"(?<!\w)-?\d+", "", limit): limit for limit in limits}.values())
