"""From ideas to proved repairs: the nearest proposal is always tried next."""

import contextlib
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.kernel.findings import Finding
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.search.order import proof_findings
from boundcheck.search.repair.domains import first_cases, has_room, is_covered
from boundcheck.search.repair.proposals import Idea, Proposal, Repair
from boundcheck.search.repair.survey import FAILURES, Survey

_SETBACK = 0.4
"""Each proposal that could not be decided puts off the others with its approach by so much."""
_SECOND_TRY = 1.2
_SLOWEST = 2.5
"""How many times its share of the time a proof may take. Some steps count too little work."""
_PATIENCE = 4
"""After so many proposals that could not be decided, the nearest is tried on the first integer cases alone."""
_MOST = {"condition": 2, "constant": 2}
"""How many repairs with one approach are worth showing. With any other, one is."""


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
        self._undecided: list[Proposal] = []
        self._survey, self._efforts, self._lemmas = survey, efforts, lemmas
        self._pace = _SLOWEST * survey.budget.deadline.remaining() / max(1, survey.budget.left)
        self._order = count()
        self._queue = [_Entry(0.0, next(self._order), idea) for idea in ideas]
        self._setbacks = defaultdict[str, float](float)
        self._proved: dict[Idea, tuple[Proposal, Problem, Finding]] = {}
        self._tried: set[tuple[str, int]] = set()
        self._hurried: set[Idea] = set()
        self._fallbacks = 0

    def repairs(self) -> Iterator[list[Repair]]:
        """All that have been found, the nearest first, whenever there is a new one."""
        with contextlib.suppress(OutOfTime):
            while self._queue or self._fall_back():
                if (entry := heapq.heappop(self._queue)).priority > self.farthest:
                    return
                self._survey.budget.spend(10)
                with contextlib.suppress(*FAILURES):
                    if entry.proposal is None:
                        self._advance(entry.idea)
                    elif entry.priority < (due := self._due(entry.idea, entry.proposal, entry.attempt)):
                        self._push(due, entry.idea, entry.proposal, entry.attempt)
                    elif self._try(entry.idea, entry.proposal, entry.attempt):
                        found = (proposal.proved(finding) for proposal, _, finding in self._proved.values())
                        yield sorted(found, key=lambda each: each.distance)

    def _due(self, idea: Idea, proposal: Proposal, attempt: int) -> float:
        if idea in self._hurried and not attempt:
            return 0.0
        return proposal.distance + attempt * _SECOND_TRY + self._setbacks[proposal.approach]

    def _push(self, priority: float, idea: Idea, proposal: Proposal | None = None, attempt: int = 0) -> None:
        heapq.heappush(self._queue, _Entry(priority, next(self._order), idea, proposal, attempt))

    def _advance(self, idea: Idea) -> None:
        match None if idea in self._proved else next(idea, None):
            case Proposal() as proposal:
                self._push(0.0, idea, proposal)
            case float() | int() as distance:
                self._push(distance, idea)

    def _fall_back(self) -> bool:
        if self._proved or len(self._efforts) == 1 or self._fallbacks >= len(self._undecided):
            return False
        idea = first_cases(self._undecided[self._fallbacks], self._survey)
        self._fallbacks += 1
        self._hurried.add(idea)
        self._push(0.0, idea)
        return True

    def _is_outdone(self, idea: Idea, proposal: Proposal) -> bool:
        nearer = {key: each for key, (each, *_) in self._proved.items() if each.distance <= proposal.distance}
        alike = sum(each.approach == proposal.approach for each in nearer.values())
        return idea in nearer or alike >= _MOST.get(proposal.approach, 1)

    def _try(self, idea: Idea, proposal: Proposal, attempt: int) -> bool:
        key = (str(proposal.claim), attempt)
        if self._is_outdone(idea, proposal):
            return False
        if not attempt:
            self._push(0.0 if idea in self._hurried else proposal.distance, idea)
        if key in self._tried:
            return False
        self._tried.add(key)
        self._survey.budget.spend(3000)
        problem = elaborate(proposal.claim)
        if not self._is_promising(problem) or not (finding := self._decided(problem, self._efforts[attempt])):
            return False
        if finding.verdict == "proved":
            self._proved[idea] = proposal, problem, finding
            return True
        self._setbacks[proposal.approach] += _SETBACK
        if attempt + 1 < len(self._efforts):
            self._push(0.0, idea, proposal, attempt + 1)
        if not attempt and proposal.approach != "cases":
            self._undecided.append(proposal)
            self._undecided[self._fallbacks :] = sorted(
                self._undecided[self._fallbacks :], key=lambda each: each.distance
            )
            if len(self._undecided) % _PATIENCE == 0:
                self._fall_back()
        return False

    def _is_promising(self, problem: Problem) -> bool:
        survey, original = self._survey, self._survey.problem
        return (
            (set(problem.variables), problem.sorts) == (set(original.variables), original.sorts)
            and not survey.refutes(problem)
            and has_room(problem, survey)
            and not is_covered(problem, [each for _, each, _ in self._proved.values()], survey)
        )

    def _decided(self, problem: Problem, work: float) -> Finding | None:
        """None for a claim that is false; otherwise as much as was established."""
        budget = self._survey.budget.part(work)
        if 0 < work * self._pace < budget.deadline.remaining():
            budget.deadline = Deadline(work * self._pace)
        finding = Finding(verdict="unknown", method="none")
        for finding in proof_findings(problem, budget, self._lemmas):
            if finding.verdict in ("refuted", "undefined", "vacuous"):
                self._survey.learn(finding.witness)
                return None
        return finding
