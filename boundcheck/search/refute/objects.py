"""Counterexamples among sequences, vectors, functions and laws.

The sizes are tried from the smallest, again and again with more work, so the first witness is about the smallest.
"""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from boundcheck.claims.problem import Problem, read_constant
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel import points
from boundcheck.kernel.findings import Finding
from boundcheck.kernel.proofs import write_steps
from boundcheck.language.tree import (
    operators,
)
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.prove.search import aside
from boundcheck.search.refute.floats import float_candidates
from boundcheck.search.refute.schedule import Refuter
from boundcheck.search.refute.templates import Size, Template, sizes

_FAILURES = (Rejected, Undecided, Undefined, BoundcheckError)
_FIRST_TURN = SECOND // 40


class ObjectRefuter:
    """As `Refuter`, for a claim with arbitrary objects, or with an assumption that only a proof can confirm."""

    def __init__(self, problem: Problem) -> None:
        self.example: dict[str, str] | None = None
        self.proofs: dict[str, Any] = {}
        """Of those assumptions, at the example."""
        self._problem = problem
        self._turns: Iterator[tuple[Size, int]] | None = None
        self._started: dict[Size, tuple[Template, Refuter] | None] = {}
        self._over = False

    def _schedule(self, budget: Budget) -> Iterator[tuple[Size, int]]:
        listed = sizes(self._problem, budget)
        for round_ in range(100):
            yield from ((size, round_) for size in listed[: 6 * 3**round_])

    def run(self, budget: Budget) -> Iterator[Finding]:
        self._turns = self._turns or self._schedule(Budget(SECOND))
        with contextlib.suppress(OutOfTime):
            while not self._over and (turn := next(self._turns, None)):
                budget.spend(200)
                with contextlib.suppress(*_FAILURES):
                    yield from self._turn(*turn, budget)

    def _turn(self, size: Size, round_: int, budget: Budget) -> Iterator[Finding]:
        if size not in self._started:
            self._started[size] = None
            template = Template(self._problem, size)
            budget.spend(
                3000
                + 30
                * sum(
                    getattr(each, "size", 1) for each in (template.scalar.show, *template.scalar.assumptions)
                )
            )
            self._started[size] = template, Refuter(template.scalar)
        if (started := self._started[size]) is None:
            return
        template, refuter = started
        work = _FIRST_TURN * 1.6**round_
        for candidate, fails in float_candidates(template.scalar, budget, round_):
            if not fails:
                self._keep_example(template, candidate, budget)
            elif (finding := self._confirmed(template, candidate, budget)) is not None:
                self._over = True
                yield finding
                refuter = Refuter(
                    replace(template.scalar, hint={k: read_constant(v) for k, v in candidate.items()})
                )
                work = SECOND
                break
        for found in (
            refuter.run(budget.part(work)) if len(template.scalar.variables) <= 8 or self._over else ()
        ):
            if (finding := self._confirmed(template, found.witness, budget)) is not None:
                self._over = True
                yield finding
        if refuter.example is not None:
            self._keep_example(template, refuter.example, budget)

    def _keep_example(self, template: Template, values: Mapping[str, str], budget: Budget) -> None:
        if self.example is None:
            with contextlib.suppress(*_FAILURES):
                texts = template.witness(values)
                proofs = self._proofs(texts, budget)
                if points.Examined(self._problem, texts, proofs, Budget(SECOND)).in_domain():
                    self.example, self.proofs = texts, proofs

    def _confirmed(self, template: Template, values: Mapping[str, str], budget: Budget) -> Finding | None:
        with contextlib.suppress(*_FAILURES):
            texts = template.witness(values)
            budget.spend(0)
            return points.counterexample(
                self._problem,
                texts,
                Budget(3 * SECOND, budget.deadline),
                "small instances",
                self._proofs(texts, budget),
            )
        return None

    def _proofs(self, texts: Mapping[str, str], budget: Budget) -> dict[str, Any]:
        at, proofs = points.Examined(self._problem, texts, {}, Budget(SECOND)), {}
        for place, assumption in enumerate(self._problem.assumptions):
            if "for_real" in operators(assumption):
                try:
                    at.evaluator.holds(assumption, at.point)
                except Undecided:
                    if (proof := aside(at.goal(assumption), budget, SECOND / 2)) is None:
                        raise
                    proofs[str(place)] = write_steps(proof)
        return proofs
