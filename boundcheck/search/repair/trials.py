"""From ideas to proved repairs: the nearest proposal is always tried next."""

import contextlib
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from boundcheck.claims import domain
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.kernel.findings import Finding
from boundcheck.language.tree import Expr, Op, number, op
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.search.floating import Array
from boundcheck.search.order import findings_on, proof_findings, refuter_for
from boundcheck.search.repair.proposals import Idea, Proposal, Repair
from boundcheck.search.repair.survey import FAILURES, Survey

_GLANCE = SECOND // 25
_SETBACK = 0.4
"""Each proposal that could not be decided puts off the others with its approach by so much."""
_SLOWEST = 2.5
"""How many times its share of the time a proof may take. Some steps count too little work."""
_SECOND_TRY = 1.2
_MOST = {"condition": 2, "constant": 2}
"""How many repairs of one kind are worth showing. Of any other kind, one is."""


@dataclass(order=True)
class _Entry:
    priority: float
    order: int
    idea: Idea = field(compare=False)
    proposal: Proposal | None = field(compare=False, default=None)
    attempt: int = field(compare=False, default=0)


class Trials:
    """`efforts` is the work for a proof at the first attempt, at the second, and so on."""

    def __init__(
        self, survey: Survey, ideas: Iterable[Idea], efforts: tuple[float, ...], lemmas: Mapping[str, Claim]
    ) -> None:
        self.farthest = float("inf")
        """Proposals beyond this distance are left alone."""
        self._survey, self._efforts, self._lemmas = survey, efforts, lemmas
        self._order = count()
        self._queue = [_Entry(0.0, next(self._order), idea) for idea in ideas]
        self._setbacks = defaultdict[str, float](float)
        self._pace = _SLOWEST * survey.budget.deadline.remaining() / max(1, survey.budget.left)
        self._proved: dict[Idea, Repair] = {}
        self._narrowed: list[Problem] = []
        """The repairs that change only the assumptions."""
        self._tried: set[tuple[str, int]] = set()

    def repairs(self) -> Iterator[list[Repair]]:
        """All that have been found, the nearest first, whenever there is a new one."""
        with contextlib.suppress(OutOfTime):
            while self._queue and (entry := heapq.heappop(self._queue)).priority <= self.farthest:
                self._survey.budget.spend(10)
                done = self._proved.get(entry.idea)
                with contextlib.suppress(*FAILURES):
                    if entry.proposal is None:
                        self._advance(entry)
                    elif entry.priority < (due := self._due(entry.proposal, entry.attempt)):
                        self._push(due, entry.idea, entry.proposal, entry.attempt)
                    elif (done is None or entry.proposal.distance < done.distance) and self._try(entry):
                        yield sorted(self._proved.values(), key=lambda each: each.distance)

    def _due(self, proposal: Proposal, attempt: int) -> float:
        return proposal.distance + attempt * _SECOND_TRY + self._setbacks[proposal.approach]

    def _push(self, priority: float, idea: Idea, proposal: Proposal | None = None, attempt: int = 0) -> None:
        heapq.heappush(self._queue, _Entry(priority, next(self._order), idea, proposal, attempt))

    def _advance(self, entry: _Entry) -> None:
        match None if entry.idea in self._proved else next(entry.idea, None):
            case Proposal() as proposal:
                self._push(proposal.distance, entry.idea, proposal)
            case float() | int() as distance:
                self._push(distance, entry.idea)

    def _try(self, entry: _Entry) -> bool:
        idea, proposal = entry.idea, entry.proposal
        assert proposal is not None
        table = proposal.claim.to_table(labels=False)
        rivals = [
            each for other, each in self._proved.items() if other is not idea and each.kind == proposal.kind
        ]
        if sum(each.distance <= proposal.distance for each in rivals) >= _MOST.get(proposal.kind, 1):
            return False
        if (key := (str(table), entry.attempt)) in self._tried:
            return False
        self._tried.add(key)
        finding = self._decided(proposal.claim, self._efforts[entry.attempt])
        if finding is not None and finding.verdict == "proved":
            self._proved[idea] = Repair(
                proposal.kind, proposal.text, table, proposal.condition, proposal.distance, finding
            )
            if (problem := elaborate(proposal.claim)).show == self._survey.problem.show:
                self._narrowed.append(problem)
            return True
        if finding is not None:
            self._setbacks[proposal.approach] += _SETBACK
            if entry.attempt + 1 < len(self._efforts):
                self._push(proposal.distance + _SECOND_TRY, idea, proposal, entry.attempt + 1)
        if not entry.attempt:
            self._push(proposal.distance, idea)
        return False

    def _decided(self, claim: Claim, work: float) -> Finding | None:
        """None for a claim that is false or trivial; otherwise as much as was established."""
        survey = self._survey
        survey.budget.spend(3000)
        try:
            problem = elaborate(claim)
        except FAILURES:
            return None
        if (
            not _same_subject(problem, survey.problem)
            or survey.refutes(problem)
            or not self._has_room(problem)
        ):
            return None
        if self._is_covered(problem):
            return None
        finding = Finding(verdict="unknown", method="none")
        search = findings_on if _has_few_cases(problem, survey.budget) else proof_findings
        budget = survey.budget.part(work)
        if work * self._pace < budget.deadline.remaining():
            budget.deadline = Deadline(work * self._pace)
        for finding in search(problem, budget, self._lemmas):
            if finding.verdict in ("refuted", "undefined", "vacuous"):
                survey.learn(finding.witness)
                return None
        return finding

    def _is_covered(self, problem: Problem) -> bool:
        """Whether it seems to keep next to nothing that an earlier repair has not kept."""
        survey = self._survey
        if problem.show != survey.problem.show or not self._narrowed:
            return False
        kept = [self._kept(each) for each in self._narrowed]
        own = self._kept(problem)
        if any((own >= each).all() and (own > each).any() for each in kept):
            return False
        return bool(10 * (own & ~np.any(kept, axis=0)).sum() <= len(survey.points))

    def _kept(self, problem: Problem) -> Array:
        added = [each for each in problem.assumptions if each not in self._survey.problem.assumptions]
        return self._survey.truths(op("and", *added))

    def _has_room(self, problem: Problem) -> bool:
        """Whether the new assumptions can hold strictly, so that they pin nothing to a point."""
        survey = self._survey
        added = [_strict(each) for each in problem.assumptions if each not in survey.problem.assumptions]
        if not added or problem.classes:
            return True
        if survey.truths(op("and", *added)).any():
            return True
        outside = replace(problem.with_free_constants(), show=op("not", op("and", *added)))
        found = next(refuter_for(outside).run(survey.budget.part(3 * _GLANCE)), None)
        return found is not None and found.verdict == "refuted"


def _has_few_cases(problem: Problem, budget: Budget) -> bool:
    """Then a proof for one integer case after another may cover them all."""
    box = domain.bounds(problem, budget) if problem.integers else None
    return box is not None and all(None not in (box[name].low, box[name].high) for name in problem.integers)


def _same_subject(problem: Problem, original: Problem) -> bool:
    return (set(problem.variables), problem.sorts) == (set(original.variables), original.sorts)


def _strict(condition: Expr) -> Expr:
    match condition:
        case Op("<=" | ">=" as relation, sides):
            return op(relation[0], *sides)
        case Op("and", parts):
            return op("and", *map(_strict, parts))
        case Op("forall", [inner, index, low, high]):
            return op("and", op("<=", low, high), op("forall", _strict(inner), index, low, high))
        case Op("==", [Op("P", [event, *draws]), one]) if one == number(1):
            return op(">", op("P", _strict(event), *draws), number(0))
    return condition
