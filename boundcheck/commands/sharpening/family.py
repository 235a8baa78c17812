"""A claim for each value of its constant."""

import contextlib
import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from flint import fmpq

from boundcheck.builtins.ranges import range_of
from boundcheck.claims import domain
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Finding, Rejected
from boundcheck.kernel.points import counterexample, enumerate_points, read_point
from boundcheck.language.names import normal_name
from boundcheck.language.tree import Op, Var
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError, did_you_mean
from boundcheck.search.order import findings, refuter_for
from boundcheck.search.refute import Refuter

Witness = Mapping[str, str]
"""Values for every variable but the constant."""

BAD = ("refuted", "undefined")
_ONE_CHECK = 10 * SECOND
_MOST_POINTS = 10**6
_CLASS_FACTOR = 20
_PATIENCE = (0.3, 2, 8, 16)


class Family:
    def __init__(self, claim: Claim, constant: str, lemmas: Mapping[str, Claim], budget: Budget) -> None:
        self.claim, self.constant, self.budget = claim, constant, budget
        self.problem = elaborate(claim)
        """With the constant as one more variable."""
        self._lemmas = lemmas
        if self.problem.constants:
            raise BoundcheckError(
                "sharpen needs a claim with no other unnamed constant. Write A <= C*B for A <~ B."
            )
        if constant not in self.problem.variables:
            advice = did_you_mean(constant, self.problem.variables)
            raise BoundcheckError(f"The claim has no variable '{constant}' to sharpen.{advice}")
        self.integer = constant in self.problem.integers

    def within(self, scope: str) -> "Family":
        claim = replace(self.claim, assume=(*self.claim.assume, scope))
        return Family(claim, self.constant, self._lemmas, self.budget)

    def at(self, value: fmpq | str, hint: Witness | None = None) -> Claim:
        def others(table: Mapping[str, str]) -> dict[str, str]:
            return {name: text for name, text in table.items() if normal_name(name) != self.constant}

        return replace(
            self.claim,
            let={**self.claim.let, self.constant: str(value)},
            int=tuple(name for name in self.claim.int if normal_name(name) != self.constant),
            upto=others(self.claim.upto),
            hint=others(
                self.claim.hint if hint is None or self.problem.classes or self.problem.sorts else hint
            ),
        )

    def status(self, value: fmpq, witness: Witness) -> domain.Status | None:
        try:
            point = read_point(self.problem, {**witness, self.constant: str(value)})
            return domain.status(self.problem, self.problem.evaluator(self.budget.part(SECOND)), point)
        except (Undecided, Undefined, Rejected, OutOfTime):
            self.budget.spend(0)
            return None

    def fails(self, value: fmpq, witness: Witness) -> bool:
        return self.status(value, witness) in ("false", "undefined")

    def refutation(self, value: fmpq, witness: Witness) -> Finding:
        """The kernel's finding at the simplest witness that this one leads to."""
        problem = elaborate(self.at(value, witness))
        found = deque(refuter_for(problem).run(self.budget.part(SECOND)), 1)
        return found[0] if found else counterexample(problem, witness, Budget(math.inf), "sharpening")

    def glance(self, value: fmpq, work: float, hint: Witness | None = None) -> Finding | bool:
        """A bad point from a short search; failing that, whether the domain has a point at all."""
        claim = self.at(value, hint)
        if self.problem.classes or self.problem.sorts:
            *_, finding = findings(claim, self.budget.part(_CLASS_FACTOR * work))
            return finding if finding.verdict in BAD else finding.verdict != "vacuous"
        refuter = Refuter(elaborate(claim), shrink=False)
        self.budget.spend(1000)
        for factor in _PATIENCE:  # the work counts only once the search has reached the domain
            reached = refuter.example is not None
            if found := next(refuter.run(self.budget.part(work if reached else factor * work)), None):
                return found
            if reached:
                break
        return refuter.example is not None

    def check(self, value: fmpq | str) -> Finding:
        """A whole check. Enumerating a finite domain cannot fail, so that is tried before any prover."""
        claim = self.at(value)
        problem = elaborate(claim)
        finding = None
        if self._enumerable(problem):
            with contextlib.suppress(OutOfTime, Undecided):
                for finding in enumerate_points(problem, self.budget.part(self.budget.left / 2)):  # noqa: B007
                    pass
        if finding is not None and finding.verdict != "checked":
            return finding
        *_, other = findings(claim, self.budget.part(min(_ONE_CHECK, self.budget.left / 2)), self._lemmas)
        return finding if finding is not None and other.verdict in ("checked", "unknown") else other

    def for_some_value(self) -> Finding:
        claim = replace(self.claim, exists=(self.constant,))
        *_, finding = findings(claim, self.budget.part(min(_ONE_CHECK, self.budget.left / 2)), self._lemmas)
        return finding

    def _enumerable(self, problem: Problem) -> bool:
        if problem.reals or problem.classes or problem.sorts:
            return False
        sides = (domain.bounds(problem, self.budget) or {}).values()
        widths = [
            side.high - side.low + 1 for side in sides if side.low is not None and side.high is not None
        ]
        return len(widths) == len(sides) and math.prod(widths) <= _MOST_POINTS

    def box(self, values: Interval) -> dict[str, Interval]:
        box = domain.bounds(self.problem, Budget(math.inf), {self.constant: values}) or {}
        # That box reaches past a closed end, and so would lose the sign in x >= 0.
        for assumption in self.problem.assumptions if box else ():
            match assumption:
                case Op("<" | "<=", [small, large]) | Op(">" | ">=", [large, small]):
                    if isinstance(small, Var):
                        box[small.name] &= Interval(None, range_of(large, box).high)
                    if isinstance(large, Var):
                        box[large.name] &= Interval(range_of(small, box).low)
        return box
