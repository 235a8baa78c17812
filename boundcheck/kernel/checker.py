"""The one door through which evidence becomes a verdict."""

from collections import deque

from boundcheck.claims.claim import Claim
from boundcheck.claims.problem import Problem, elaborate
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel import points, theorems
from boundcheck.kernel.findings import Evidence, Finding, Rejected
from boundcheck.papers.learnability.claims.evidence import accept_classes
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError

_THEOREMS = {
    "proof": theorems.proof,
    "contradiction": theorems.contradiction,
    "integer_cases": theorems.integer_cases,
}


def accept(problem: Problem, evidence: Evidence, budget: Budget) -> Finding:
    """The finding that the evidence establishes, or `Rejected`. Nothing is searched for."""
    try:
        match evidence:
            case {"kind": "counterexample", "witness": dict(witness)}:
                return points.counterexample(problem, witness, budget, "counterexample")
            case {"kind": "enumeration", "grid": dict(grid)}:
                return deque(points.enumerate_points(problem, budget, points.read_grid(problem, grid)), 1)[0]
            case {"kind": "classes"}:
                return accept_classes(problem, evidence, budget)
            case {"kind": "proof" | "contradiction" | "integer_cases" as kind, "lemmas": list(lemmas)}:
                cited = [elaborate(Claim.from_table(lemma["claim"])) for lemma in lemmas]
                proved = [
                    (each, accept(each, lemma["evidence"], budget))
                    for each, lemma in zip(cited, lemmas, strict=True)
                ]
                return _THEOREMS[kind](problem, evidence, proved, budget)
    except (Undefined, Undecided, BoundcheckError) as error:
        raise Rejected(str(error) or "a comparison could not be decided") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        AssertionError,
        RecursionError,
    ):
        raise Rejected("the evidence is malformed") from None
    raise Rejected("the evidence is of no known kind")
