"""The order in which the provers are tried, and the share of the work that each may do."""

import contextlib
import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

from boundcheck.claims import domain, plugins
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Citation, Problem
from boundcheck.exact.outcomes import Undecided
from boundcheck.kernel.findings import Finding, Rejected
from boundcheck.kernel.goals import Step
from boundcheck.kernel.points import enumerate_points
from boundcheck.language.tree import operators
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import LimitError
from boundcheck.search.constants import findings_with_constants
from boundcheck.search.prove.attempts import Example, ProvedLemma, Prover
from boundcheck.search.refute import Refuter
from boundcheck.search.refute.disproofs import disproof
from boundcheck.search.refute.objects import ObjectRefuter

_GLANCE = SECOND // 8
_FIRST_GLANCE = SECOND // 150
"""Most proofs take less work than a whole glance, so only this much comes before the search for one."""
_CHECKPOINTS = (SECOND // 8, SECOND // 2, SECOND, 2 * SECOND)
"""A proof that is still not found after so much work is suspect, and the refuter gets a turn."""
_TURN = SECOND // 3
_SMALL_DOMAIN = 20_000
_FINAL = ("proved", "refuted", "undefined", "vacuous")
_NOTHING_YET = Finding(verdict="unknown", method="none")

_proved_lemmas: dict[str, Finding] = {}
"""By the lemma's text, since many claims may cite one."""


def remember_lemma(claim: Claim, finding: Finding) -> None:
    """Spare the search for it. The kernel still checks its proof where it is cited."""
    _proved_lemmas[_key(claim)] = finding


def _key(claim: Claim) -> str:
    return json.dumps(claim.to_table(labels=False))


def findings(claim: Claim, budget: Budget, lemmas: Mapping[str, Claim] | None = None) -> Iterator[Finding]:
    """Ever better findings about a claim; the last one stands. There is always at least one."""
    problem = elaborate(claim)
    for finding in chain([_NOTHING_YET], findings_on(problem, budget, lemmas or {})):
        yield replace(finding, reading=problem.reading, notes=(*problem.notes, *finding.notes))


def findings_on(problem: Problem, budget: Budget, lemmas: Mapping[str, Claim] = {}) -> Iterator[Finding]:
    if problem.classes:
        search = plugins.with_ranges().plugin.search
        yield from search(problem, budget) if search else ()
    elif problem.constants:
        yield from findings_with_constants(
            problem,
            budget,
            lambda each, part: refuter_for(each).run(part),
            lambda each, part: _Run(each, part, lemmas).proving(),
        )
    else:
        run = _Run(problem, budget, lemmas)
        yield from run.through(run.glance, run.prove, run.refute, run.cover)


def proof_findings(problem: Problem, budget: Budget, lemmas: Mapping[str, Claim]) -> Iterator[Finding]:
    """For a claim that is thought to be true: nearly all of the work goes to a proof, or with `upto` to the cases."""
    if problem.classes or problem.constants:
        return findings_on(problem, budget, lemmas)
    run = _Run(problem, budget, lemmas)
    return run.through(run.glance, run.cover) if problem.upto else run.proving()


def _settles(found: list[Finding]) -> bool:
    return bool(found) and found[-1].verdict in _FINAL


def refuter_for(problem: Problem) -> Refuter | ObjectRefuter:
    return (
        ObjectRefuter(problem)
        if problem.sorts or "for_real" in operators(*problem.assumptions)
        else Refuter(problem)
    )


class _Run:
    """The stages for one claim. Each ends quietly, or with `OutOfTime`, when it has nothing more."""

    def __init__(self, problem: Problem, budget: Budget, lemmas: Mapping[str, Claim]) -> None:
        self._problem, self._budget, self._lemmas = problem, budget, lemmas
        self._work = budget.left
        self._checking = Budget(math.inf, budget.deadline)
        """A proof that has been found is always worth checking."""
        self._refuter = refuter_for(problem)
        self._searchable = bool(problem.variables or problem.sorts)
        self._prover = Prover(problem)
        self._proof: Step | None = None
        self._grids_done = 0
        self._glanced = 0.0
        self._proof_share = 0.6
        self._tried: list[str] = []
        self._unproved: list[str] = []

    def through(self, *stages: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
        best = _NOTHING_YET
        for stage in stages:
            try:
                for best in stage():
                    yield best
            except (OutOfTime, Undecided):
                pass
            except LimitError as limit:  # another stage may have no need of so large a number
                self._tried.append(str(limit))
            except Rejected as reason:
                self._tried.append(f"the checker refused a proof ({reason})")
            if best.verdict in _FINAL:
                return
        notes = self._tried if best.verdict == "unknown" else [best.detail]
        open_goal = self._prover.open_goal if self._proof is None else ""
        yield replace(best, detail="; ".join(filter(None, [*self._unproved, *notes])), open_goal=open_goal)

    def glance(self) -> Iterator[Finding]:
        return self._glance(_GLANCE if self._problem.sorts else _FIRST_GLANCE)

    def _glance(self, work: float = _GLANCE) -> Iterator[Finding]:
        """The smallest cases and the simplest points, which settle most false claims."""
        if self._glanced >= work:
            return
        self._glanced = work
        if self._is_countable:
            with contextlib.suppress(OutOfTime, Undecided):
                if small := self._is_small():
                    self._glanced = work = _GLANCE
                budget = self._budget.share(0.7) if small else self._budget.part(work)
                for finding in islice(enumerate_points(self._problem, budget), self._grids_done, None):
                    self._grids_done += 1
                    yield finding
                    if finding.verdict in _FINAL:
                        return
        if self._searchable:
            yield from self._refuter.run(self._budget.part(work))

    def proving(self) -> Iterator[Finding]:
        """With all the work for a proof."""
        self._proof_share = 0.95
        return self.through(self.glance, self.prove)

    @property
    def _is_countable(self) -> bool:
        return not self._problem.reals and not self._problem.sorts

    def _is_small(self) -> bool:
        """Whether the domain is finite, and enumerating it the surest way to a verdict."""
        sides = (domain.bounds(self._problem, self._budget) or {}).values()
        sizes = [
            math.inf if side.low is None or side.high is None else int(side.high - side.low) + 1
            for side in sides
        ]
        return math.inf not in sizes and (math.prod(sizes) <= _SMALL_DOMAIN or self._only_computed)

    @property
    def _only_computed(self) -> bool:
        """No rule says anything about the papers' functions, except a lemma."""
        return bool(self._problem.functions_used) and not self._problem.reals and not self._problem.citations

    def prove(self) -> Iterator[Finding]:
        self._tried.append("no proof was found")
        if self._problem.citations or self._example() is None:
            yield from (found := list(self._glance()))
            if _settles(found):
                return
        self._prover = Prover(self._problem, list(self._cited()), self._facts)
        budget = self._budget.share(
            0.02 if self._only_computed else 0.25 if self._problem.upto else self._proof_share
        )
        if self._example() is None and self._problem.sorts:
            yield from (found := list(self._refuter.run(self._budget.part(_TURN))))
            if found:
                return
        if self._example() is None:
            with contextlib.suppress(OutOfTime):
                if empty := self._prover.vacuous(
                    budget.share(0.15 if self._problem.sorts else 0.5), self._checking
                ):
                    yield empty
                    return
        marks, witnesses = [budget.left - work for work in _CHECKPOINTS], list[Finding]()

        def refuter_turn() -> None:
            if marks and budget.left < marks[0] and self._searchable:
                del marks[0]
                first = len(marks) == len(_CHECKPOINTS) - 1
                witnesses.extend(self._glance() if first else self._refuter.run(self._budget.part(_TURN)))
                if _settles(witnesses):
                    raise OutOfTime

        with contextlib.suppress(OutOfTime):
            self._proof = self._prover.search(budget, refuter_turn)
        yield from witnesses
        if self._proof is None and not _settles(witnesses):
            yield from self._glance()
        if self._proof is not None:
            self._tried[-1] = "it holds wherever the assumptions do, but no point that meets them was found"
            yield from self._concluded()

    def refute(self) -> Iterator[Finding]:
        undecided = getattr(self._refuter, "undecided", []) if self._searchable else [{}]
        with contextlib.suppress(OutOfTime):
            if self._proof is None and (found := disproof(self._problem, undecided, self._budget.share(0.3))):
                yield found
                return
        if self._searchable:
            # What is left goes to the integer cases, and `upto` asks for most of it.
            share = (
                0.75
                if self._problem.sorts
                else 0.95
                if not self._problem.integers
                else 0.15
                if self._problem.upto
                else 0.5
            )
            self._tried.append("no counterexample was found")
            yield from self._refuter.run(self._budget.share(share))
            yield from self._concluded()

    def cover(self) -> Iterator[Finding]:
        """As much of the domain as can be had, one integer point after another."""
        if self._problem.sorts:
            if finding := self._prover.small_sizes(self._example(), self._budget, self._checking):
                yield finding
        elif not self._problem.reals:
            try:
                yield from islice(enumerate_points(self._problem, self._budget), self._grids_done, None)
            except Undecided as reason:
                self._tried.append(f"evaluation stopped: {reason}")
        elif self._problem.integers:
            self._tried.append("the first integer cases could not be proved either")
            if finding := self._prover.integer_cases(self._budget.share(0.6), self._checking):
                yield finding

    def _example(self) -> Example | None:
        return self._refuter.example or (
            None if self._problem.sorts else self._prover.example(self._checking)
        )

    def _concluded(self) -> Iterator[Finding]:
        if self._proof is not None and (example := self._example()) is not None:
            yield self._prover.proved(
                self._proof, example, self._checking, getattr(self._refuter, "proofs", {})
            )

    @property
    def _facts(self) -> list[Citation]:
        return [each for each in self._problem.citations if each.lemma not in self._lemmas]

    def _cited(self) -> Iterator[ProvedLemma]:
        """Those of the claim's lemmas that can be proved. Each has work of its own, but shares the clock."""
        for citation in self._problem.citations:
            if (claim := self._lemmas.get(citation.lemma)) is None:  # a fact
                continue
            problem, key = elaborate(claim), _key(claim)
            if key not in _proved_lemmas and not problem.classes and not problem.objects:
                run = _Run(problem, Budget(self._work, self._budget.deadline).share(0.7), self._lemmas)
                *_, finding = run.through(run.glance, run.prove, run.cover)
                if finding.verdict == "proved":
                    remember_lemma(claim, finding)
            if key in _proved_lemmas and not (problem.classes or problem.objects or problem.constants):
                yield ProvedLemma(claim, problem, _proved_lemmas[key], citation.values)
            else:
                self._unproved.append(
                    f"'{citation.lemma}' was not used, as it is not a proved claim about numbers"
                )
