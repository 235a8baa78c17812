"""The one door through which evidence becomes a verdict."""

import json
from collections import deque

from boundcheck.claims import plugins
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel import constants, points, theorems
from boundcheck.kernel.evidence import part, texts
from boundcheck.kernel.findings import Evidence, Finding, Rejected
from boundcheck.kernel.recording import Blank, steps_in
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError

_THEOREMS = {
    "proof": theorems.proof,
    "contradiction": theorems.contradiction,
    "integer_cases": theorems.integer_cases,
    "dimensions": theorems.dimensions,
}


def accept(problem: Problem, evidence: Evidence, budget: Budget) -> Finding:
    """The finding that the evidence establishes, or `Rejected`. Nothing is searched for."""
    try:
        return _accepted(problem, evidence, part(evidence, "kind", str), budget)
    except (Undefined, Undecided, BoundcheckError) as error:
        raise Rejected(str(error) or "a comparison could not be decided") from None
    except RecursionError:
        raise Rejected("the evidence is nested too deeply") from None


_lemmas: dict[str, tuple[Problem, Finding]] = {}
"""By their whole text, evidence included, since many proofs may cite one."""


def _lemma(lemma: Evidence, budget: Budget) -> tuple[Problem, Finding]:
    fills_in = any(isinstance(step.get("goal"), Blank) for step in steps_in(lemma))
    if (text := json.dumps(lemma)) not in _lemmas or fills_in:
        cited = elaborate(Claim.from_table(part(lemma, "claim", dict)))
        checked = cited, accept(cited, part(lemma, "evidence", dict), budget)
        return checked if fills_in else _lemmas.setdefault(text, checked)
    return _lemmas[text]


def _accepted(problem: Problem, evidence: Evidence, kind: str, budget: Budget) -> Finding:
    if problem.constants:
        if kind == "constants":
            return constants.chosen(
                problem, evidence, lambda instance, inner: accept(instance, inner, budget)
            )
        if kind == "family":
            return constants.family(problem, evidence, budget)
        if kind == "counterexample":
            return constants.without_value(problem, texts(evidence, "witness"), budget, kind)
        if kind == "contradiction":  # for every value, the domain is empty
            return _accepted(problem.with_free_constants(), evidence, kind, budget)
    elif kind == "counterexample":
        return points.counterexample(
            problem, texts(evidence, "witness"), budget, kind, part(evidence, "proofs", dict, {})
        )
    elif kind == "enumeration":
        if last := deque(points.enumerate_points(problem, budget, points.read_grid(problem, evidence)), 1):
            return last[0]
        raise Rejected("no point of the grid is in the domain")
    elif kind in _THEOREMS:
        proved = [_lemma(lemma, budget) for lemma in part(evidence, "lemmas", list)]
        return _THEOREMS[kind](problem, evidence, proved, budget)
    elif problem.classes and (checker := plugins.with_ranges().plugin.checkers.get(kind)):
        finding: Finding = checker(problem, evidence, budget)
        return finding
    raise Rejected("the evidence is of no kind that fits this claim")
