"""From a claim to evidence: a proof, a contradiction, or a proof for each integer case."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, product, repeat
from typing import Any

from flint import fmpq

from boundcheck.algebra.context import Fact
from boundcheck.claims import domain
from boundcheck.claims.claim import Claim
from boundcheck.claims.problem import Citation, Problem
from boundcheck.exact.outcomes import Undecided
from boundcheck.exact.rationals import to_fmpq
from boundcheck.kernel import points, theorems
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Evidence, Finding
from boundcheck.kernel.goals import FALSE, Goal, Step
from boundcheck.kernel.proofs import RULES, first_goal, write_steps
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Expr
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove.citing import citations
from boundcheck.search.prove.explanation import explain
from boundcheck.search.prove.phrases import Voice, open_goal
from boundcheck.search.prove.plans import DEAD_ENDS, samples
from boundcheck.search.prove.search import Search, without_z3
from boundcheck.search.prove.shortening import shortened

Example = Mapping[str, str]
_REPLACING = 2_000_000
_SHORTENING = 200_000


@dataclass(frozen=True)
class ProvedLemma:
    claim: Claim
    problem: Problem
    finding: Finding
    values: Mapping[str, Expr]


class Prover:
    """Its searches raise `OutOfTime` when their budget ends, and return None when their ideas do."""

    def __init__(
        self, problem: Problem, lemmas: Sequence[ProvedLemma] = (), facts: Sequence[Citation] = ()
    ) -> None:
        self._problem = problem
        self._lemmas, self._facts = lemmas, facts
        self.open_goal = ""
        """After a search for a proof has failed: the step that it could not close."""
        self._library = theorems.as_lemmas([(lemma.problem, lemma.finding) for lemma in lemmas])
        self._names = {name: lemma.claim.id for name, lemma in zip(self._library, lemmas, strict=True)}

    def search(self, budget: Budget, pause: Callable[[], None] = lambda: None) -> Step | None:
        """A proof of the claim. It says nothing until the domain is known not to be empty."""
        return self._search(self._problem, self._problem.show, budget, pause)

    def proved(
        self, proof: Step, example: Example, budget: Budget, proofs: Mapping[str, Any] = {}
    ) -> Finding:
        """`proofs` are of those assumptions that evaluation cannot confirm at the example."""
        more = {"proofs": dict(proofs)} if proofs else {}
        goal = first_goal(self._problem, self._library, self._problem.show)
        proof = without_z3(goal, proof, Budget(_REPLACING, budget.deadline).share(0.5))
        proof = shortened(goal, proof, Budget(_SHORTENING, budget.deadline))
        finding = self._accepted("proof", budget, example=dict(example), steps=write_steps(proof), **more)
        return self._explained(finding, self._problem.show, proof)

    def vacuous(self, searching: Budget, checking: Budget) -> Finding | None:
        proof = self._search(self._problem, FALSE, searching)
        if proof is None:
            return None
        finding = self._accepted("contradiction", checking, steps=write_steps(proof))
        return self._explained(finding, FALSE, proof)

    def example(self, budget: Budget) -> Example | None:
        """A point of the domain, from the samples of its region."""
        goal = first_goal(self._problem, {}, FALSE)
        while goal.pending:
            try:
                (goal,) = RULES["assume"](goal)
            except DEAD_ENDS:
                (goal,) = RULES["ignore"](goal)
        drawn = samples(goal)
        for place in range(min(drawn.count, 50)):
            values = {
                name: Fraction(column[place]).limit_denominator(10**6)
                for name, column in drawn.points.items()
            }
            point = {name: to_fmpq(values.get(name, 1)) for name in self._problem.variables}
            with contextlib.suppress(Undecided):
                if domain.in_domain(self._problem, self._problem.evaluator(budget), point):
                    return points.write_point(point)
        return None

    def integer_cases(self, searching: Budget, checking: Budget) -> Finding | None:
        """A proof over the reals for each integer case, smallest first, as far as the budget goes."""
        cases: dict[str, list[Any]] = {}
        covered = example = None
        with contextlib.suppress(OutOfTime):
            for grid, fresh in self._growing_cases(searching):
                for point in fresh:
                    case = theorems.at_integers(self._problem, point)
                    if (proof := self._search(case, case.show, searching)) is None:
                        raise OutOfTime
                    cases[theorems.case_name(point)] = write_steps(proof)
                    if example is None:
                        reals = Prover(replace(case, variables=self._problem.reals)).example(searching)
                        example = reals and {**points.write_point(point), **reals}
                covered = (grid, dict(cases), example) if example else None
        if covered is None:
            return None
        grid, cases, example = covered
        return self._accepted(
            "integer_cases", checking, grid=points.write_grid(grid), example=example, cases=cases
        )

    def small_sizes(self, example: Example | None, searching: Budget, checking: Budget) -> Finding | None:
        """A proof with arbitrary entries for each short length and low dimension, as far as the budget goes."""
        problem, cases, best = self._problem, dict[str, list[Any]](), None
        spatial = any(Kind.VECTOR in (kind, kind.term) for kind in problem.sorts.values())
        with contextlib.suppress(OutOfTime, *DEAD_ENDS):
            grids = (
                self._growing_cases(searching)
                if problem.integers
                else repeat(({}, [{}]), 4 if spatial else 1)
            )
            seen: list[dict[str, fmpq]] = []
            for rank, (grid, fresh) in enumerate(islice(grids, 7) if example else ()):
                seen += [point for point in fresh if point not in seen]
                most = 1 + (rank // 2 if problem.integers else rank) * spatial
                for dimension, point in product(range(1, most + 1), seen):
                    if (key := f"{dimension}: {theorems.case_name(point)}") not in cases:
                        case = theorems.with_entries(theorems.at_integers(problem, point), dimension)
                        if (proof := self._search(case, case.show, searching)) is None:
                            raise OutOfTime
                        cases[key] = write_steps(proof)
                best = {"grid": points.write_grid(grid), "dimension": most, "cases": dict(cases)}
        with contextlib.suppress(*DEAD_ENDS):
            return best and self._accepted("dimensions", checking, example=example, **best)  # type: ignore[return-value]
        return None

    def _growing_cases(self, budget: Budget) -> Iterator[tuple[domain.Grid, list[dict[str, fmpq]]]]:
        problem, done = self._problem, None
        whole = domain.bounds(problem, budget)
        box = whole and domain.bounds(problem, budget, domain.limits(problem, whole))
        for grid in domain.growing_grids(problem, box) if whole and box else ():
            yield grid, domain.new_points(problem, whole or {}, grid, done, budget)
            done = grid

    def _search(
        self, problem: Problem, target: Expr | Fact, budget: Budget, pause: Callable[[], None] = lambda: None
    ) -> Step | None:
        requests = [(fact.lemma, fact.values) for fact in self._facts]
        requests += [(name, lemma.values) for name, lemma in zip(self._library, self._lemmas, strict=True)]

        def lemma_plans(goal: Goal) -> Iterator[Any]:
            return citations(goal, problem, requests)

        search = Search(budget, lemma_plans, pause)
        try:
            return search.prove(first_goal(problem, self._library, target))
        finally:
            if problem is self._problem and target == problem.show:
                self.open_goal = open_goal(search.stuck(), Voice(problem))

    def _accepted(self, kind: str, budget: Budget, **parts: object) -> Finding:
        lemmas = [
            {"claim": each.claim.to_table(), "evidence": each.finding.evidence} for each in self._lemmas
        ]
        evidence: Evidence = {"kind": kind, "lemmas": lemmas, **parts}
        return accept(self._problem, evidence, budget)

    def _explained(self, finding: Finding, target: Expr | Fact, proof: Step) -> Finding:
        goal = first_goal(self._problem, self._library, target)
        return finding.explained(explain(self._problem, goal, proof, self._names))
