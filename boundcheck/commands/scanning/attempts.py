"""One claim, with little work. A paper has hundreds of steps, and a step has many claims.

Each answer depends only on its claim and its allowance of work, so it is remembered under those.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.commands.scanning.memory import Memory
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel.findings import Finding
from boundcheck.language.tree import Expr, Op, number, op, size_of
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError

Table = Mapping[str, Any]
FAILURES = (OutOfTime, Rejected, Undecided, Undefined, BoundcheckError)

_GLANCE = SECOND // 60
_READING = SECOND // 200
_CHECKING = 3 * SECOND


@dataclass(frozen=True)
class Answer:
    verdict: str
    """As `check` has them; `unknown` also for a claim that is proved but has no room, and `error`."""
    detail: str = ""
    witness: Mapping[str, str] = field(default_factory=dict)
    sides: Mapping[str, str] | None = None
    proof: tuple[str, ...] = ()
    claim: Table | None = None
    """For a repair, the claim that was proved."""


class Attempts:
    def __init__(self, memory: Memory, work: float) -> None:
        self._memory, self.left = memory, work

    def _remembered(
        self, question: str, claim: Table, work: float, answer: Callable[[Budget], Answer]
    ) -> Answer:
        """What was spent is remembered too, so that a later run takes the same turns."""

        def compute() -> tuple[dict[str, Any], float]:
            budget = Budget(work)
            try:
                found = answer(budget)
            except BoundcheckError as error:
                found = Answer("error", str(error).partition("\n")[0])
            return asdict(found), _READING + min(work - budget.left, 2 * work)

        fields, spent = self._memory.remembered([question, claim, work], compute)
        self.left -= spent
        return Answer(**fields)

    def decide(self, claim: Table, work: float) -> Answer:
        """`proved` here is the search's word. Only `proof` has the kernel's."""
        return self._remembered("decide", claim, work, lambda budget: _decided(claim, budget, check=False))

    def proof(self, claim: Table, work: float) -> Answer:
        return self._remembered("proof", claim, work, lambda budget: _decided(claim, budget, check=True))

    def has_room(self, claim: Table) -> bool:
        """Whether the assumptions can all hold strictly, so that they pin nothing to a point."""
        if not claim.get("assume"):
            return True
        return (
            self._remembered("room", claim, SECOND / 8, lambda budget: _room(claim, budget)).verdict
            == "refuted"
        )

    def witness(self, claim: Table, work: float) -> Answer:
        """The simplest."""

        def answer(budget: Budget) -> Answer:
            from boundcheck.search.order import refuter_for

            found = list(refuter_for(_problem(claim)).run(budget))
            return _answer(found[-1]) if found else Answer("unknown")

        return self._remembered("witness", claim, work, answer)

    def condition(self, claim: Table, work: float, witness: Mapping[str, str]) -> Answer:
        def answer(budget: Budget) -> Answer:
            from boundcheck.search.repair import side_condition

            found = side_condition(Claim.from_table(claim), budget, witness)
            if found is None:
                return Answer("unknown")
            return Answer(
                "proved",
                found.condition,
                proof=found.proof.argument,
                claim=found.claim,
                witness={"distance": str(found.distance)},
            )

        return self._remembered("condition", claim, work, answer)

    def repair(self, claim: Table, work: float, witness: Mapping[str, str]) -> Answer:
        def answer(budget: Budget) -> Answer:
            from boundcheck.search.repair import repairs

            found = next(repairs(Claim.from_table(claim), budget, witness), None)
            return Answer("proved", found[0].text) if found else Answer("unknown")

        return self._remembered("repair", claim, work, answer)

    def survivors(
        self, claim: Table, shows: list[str], screen: Callable[[Problem, Budget], list[int]]
    ) -> list[int]:
        """The places of those variants of the claim's `show` that the screen lets through."""

        def answer(budget: Budget) -> Answer:
            return Answer("unknown", " ".join(map(str, screen(_problem(claim), budget))))

        found = self._remembered("screen", {**claim, "variants": shows}, SECOND / 5, answer)
        return list(map(int, found.detail.split())) if found.verdict != "error" else []


def _problem(claim: Table) -> Problem:
    return elaborate(Claim.from_table(claim))


def _answer(finding: Finding) -> Answer:
    sides = asdict(finding.sides) if finding.sides else None
    return Answer(finding.verdict, finding.detail, dict(finding.witness), sides, finding.argument)


def _decided(claim: Table, budget: Budget, *, check: bool) -> Answer:
    """A glance for a counterexample, a search for a proof, and a longer search for a counterexample."""
    from boundcheck.search.order import findings_on, refuter_for
    from boundcheck.search.prove.attempts import Prover

    problem = _problem(claim)
    if problem.constants or not (problem.variables or problem.sorts):
        findings = [Finding(verdict="unknown", method="none"), *findings_on(problem, budget)]
        return _answer(findings[-1]) if findings[-1].verdict != "checked" else Answer("unknown")
    refuter, prover, proof = refuter_for(problem), Prover(problem), None
    glance = (_GLANCE + 100 * size_of(problem.show)) * (2 if problem.sorts else 1)
    with suppress(*FAILURES):
        if not check and (found := next(refuter.run(budget.part(glance)), None)):
            return _answer(found)
    with suppress(*FAILURES):
        proof = prover.search(budget.part(0.7 * budget.left))
    if proof is not None and not check:
        return Answer("proved")
    with suppress(*FAILURES):
        for _ in range(1 if proof is None else 8):
            if found := next(
                refuter.run(budget.part(budget.left) if proof is None else Budget(glance)), None
            ):
                return _answer(found)
            example = refuter.example or (None if problem.sorts else prover.example(Budget(_CHECKING)))
            if proof is not None and example is not None:
                return _answer(
                    prover.proved(proof, example, Budget(_CHECKING), getattr(refuter, "proofs", {}))
                )
    return Answer("unknown")


def _strict(condition: Expr) -> Expr:
    match condition:
        case Op("<=" | ">=" as relation, sides):
            return op(relation[0], *sides)
        case Op("and", parts):
            return op("and", *map(_strict, parts))
        case Op("forall", [inner, index, low, high]):
            return op("and", op("<", low, high), op("forall", _strict(inner), index, low, high))
    return condition


def _room(claim: Table, budget: Budget) -> Answer:
    """A point where they do is a counterexample to 0 = 1. Bounds on integers stay as they are."""
    from boundcheck.search.order import refuter_for

    problem = _problem(claim).with_free_constants()
    counted = [
        each
        for each in problem.assumptions
        if isinstance(each, Op) and each.free <= problem.integers and each.free
    ]
    loose = tuple(each if each in counted else _strict(each) for each in problem.assumptions)
    inner = replace(problem, show=op("==", number(0), number(1)), assumptions=loose)
    with suppress(*FAILURES):
        if found := next(refuter_for(inner).run(budget), None):
            return Answer(found.verdict)
    return Answer("unknown")
