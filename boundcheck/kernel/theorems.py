"""Verdicts that rest on proofs: of a whole claim, of each integer case, or that the domain is empty."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flint import fmpq

from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.kernel import points
from boundcheck.kernel.findings import Evidence, Finding, Rejected, Verdict
from boundcheck.kernel.goals import FALSE, Lemma
from boundcheck.kernel.proofs import Reliance, first_goal
from boundcheck.language.tree import Num, substitute
from boundcheck.runtime.budget import Budget

Proved = list[tuple[Problem, Finding]]
"""The lemmas that a proof may cite, as lemma1, lemma2 and so on."""


def as_lemmas(proved: Proved) -> dict[str, Lemma]:
    if any(finding.verdict != "proved" or problem.objects or problem.classes for problem, finding in proved):
        raise Rejected("a lemma must be proved, and be about numbers only")
    return {
        f"lemma{place}": Lemma(problem.integers, problem.assumptions, problem.show)
        for place, (problem, _) in enumerate(proved, start=1)
    }


def proof(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    reliance = Reliance()
    _require_example(problem, evidence["example"], budget)
    reliance.check(first_goal(problem, as_lemmas(proved), problem.show), evidence["steps"], budget)
    return _finding("proved", problem, evidence, proved, reliance)


def contradiction(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    reliance = Reliance()
    reliance.check(first_goal(problem, as_lemmas(proved), FALSE), evidence["steps"], budget)
    return _finding("vacuous", problem, evidence, proved, reliance)


def integer_cases(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    """A proof over all the reals for each integer point of a grid."""
    sides = points.read_grid(problem, evidence["grid"])
    example, whole = _require_example(problem, evidence["example"], budget), domain.bounds(problem, budget)
    grid = {name: range(int(side.low or 0), int(side.high or 0) + 1) for name, side in sides.items()}
    if whole is None or not grid or not all(int(example[name]) in span for name, span in grid.items()):
        raise Rejected("the example lies outside the grid")
    reliance, lemmas = Reliance(), as_lemmas(proved)
    for point in domain.new_points(problem, whole, grid, None, budget):
        case = at_integers(problem, point)
        reliance.check(first_goal(case, lemmas, case.show), evidence["cases"][case_name(point)], budget)
    scope = points.grid_scope(problem, whole, grid, budget)
    finding = _finding("checked" if scope else "proved", problem, evidence, proved, reliance)
    return replace(finding, scope=scope, method="a proof for each integer case")


def at_integers(problem: Problem, point: Mapping[str, fmpq]) -> Problem:
    values = {name: Num(value) for name, value in point.items()}
    assumptions = tuple(substitute(assumption, values) for assumption in problem.assumptions)
    return replace(
        problem, show=substitute(problem.show, values), assumptions=assumptions, integers=frozenset()
    )


def case_name(point: Mapping[str, fmpq]) -> str:
    return ", ".join(f"{name} = {point[name]}" for name in sorted(point))


def _require_example(problem: Problem, texts: Mapping[str, str], budget: Budget) -> dict[str, Any]:
    """A claim about nothing is not proved."""
    example = points.read_point(problem, texts)
    if not domain.in_domain(problem, problem.evaluator(budget), example):
        raise Rejected("the example does not satisfy the assumptions")
    return example


def _finding(
    verdict: Verdict, problem: Problem, evidence: Evidence, proved: Proved, reliance: Reliance
) -> Finding:
    inherited = [finding for _, finding in proved]
    return Finding(
        verdict=verdict,
        method=reliance.method,
        trusts=points.trusted(
            problem, *reliance.trusts, *(name for each in inherited for name in each.trusts)
        ),
        evidence=evidence,
        leaves=tuple(
            dict.fromkeys([*reliance.leaves, *(leaf for each in inherited for leaf in each.leaves)])
        ),
    )
