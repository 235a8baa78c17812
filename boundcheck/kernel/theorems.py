"""Verdicts that rest on proofs: of a whole claim, of each integer case, or that the domain is empty."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from flint import fmpq

from boundcheck.claims import domain
from boundcheck.claims.concrete import Listed
from boundcheck.claims.instances import Instance, dimension_of
from boundcheck.claims.problem import Problem
from boundcheck.kernel import points
from boundcheck.kernel.evidence import part, texts
from boundcheck.kernel.findings import Evidence, Finding, Rejected, Verdict
from boundcheck.kernel.goals import FALSE, Lemma
from boundcheck.kernel.proofs import Reliance, first_goal
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Num, Var, conjuncts, fresh_name, names_in, substitute, variables
from boundcheck.runtime.budget import Budget

_LARGEST_DIMENSION = 100
Proved = list[tuple[Problem, Finding]]
"""The lemmas that a proof may cite, as lemma1, lemma2 and so on."""


def as_lemmas(proved: Proved) -> dict[str, Lemma]:
    if any(
        finding.verdict != "proved" or problem.objects or problem.classes or problem.constants
        for problem, finding in proved
    ):
        raise Rejected("a lemma must be proved, and have no class, given object or unnamed constant")
    return {f"lemma{place}": Lemma.of(problem) for place, (problem, _) in enumerate(proved, start=1)}


def proof(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    reliance = Reliance()
    _require_example(problem, evidence, reliance, budget)
    reliance.check(
        first_goal(problem, as_lemmas(proved), problem.show), part(evidence, "steps", list), budget
    )
    return _finding("proved", problem, evidence, proved, reliance)


def contradiction(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    reliance = Reliance()
    reliance.check(first_goal(problem, as_lemmas(proved), FALSE), part(evidence, "steps", list), budget)
    return _finding("vacuous", problem, evidence, proved, reliance)


def integer_cases(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    """A proof over all the reals for each integer point of a grid."""
    sides, reliance = points.read_grid(problem, evidence), Reliance()
    example, whole = _require_example(problem, evidence, reliance, budget), domain.bounds(problem, budget)
    grid = {name: range(int(side.low or 0), int(side.high or 0) + 1) for name, side in sides.items()}
    if whole is None or not grid or not all(int(example[name]) in span for name, span in grid.items()):
        raise Rejected("the example lies outside the grid")
    lemmas, cases = as_lemmas(proved), part(evidence, "cases", dict)
    for point in domain.new_points(problem, whole, grid, None, budget):
        case = at_integers(problem, point)
        reliance.check(first_goal(case, lemmas, case.show), part(cases, case_name(point), list), budget)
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


def dimensions(problem: Problem, evidence: Evidence, proved: Proved, budget: Budget) -> Finding:
    """A proof for each of the first few dimensions, and for each integer point of a grid, with arbitrary entries."""
    most, sides, reliance = part(evidence, "dimension", int), points.read_grid(problem, evidence), Reliance()
    example, whole = _require_example(problem, evidence, reliance, budget), domain.bounds(problem, budget)
    grid = {name: range(int(side.low or 0), int(side.high or 0) + 1) for name, side in sides.items()}
    if (
        whole is None
        or set(grid) != problem.integers
        or not all(int(example[k]) in span for k, span in grid.items())
    ):
        raise Rejected("the example lies outside the grid")
    if not dimension_of(example) <= most <= _LARGEST_DIMENSION:
        raise Rejected("the example lies outside these dimensions")
    cases = part(evidence, "cases", dict)
    for dimension, point in product(
        range(1, most + 1), domain.new_points(problem, whole, grid, None, budget)
    ):
        case = with_entries(at_integers(problem, point), dimension)
        reliance.check(
            first_goal(case, {}, case.show), part(cases, f"{dimension}: {case_name(point)}", list), budget
        )
    spatial = any(Kind.VECTOR in (kind, kind.term) for kind in problem.sorts.values())
    scope = " and ".join(
        filter(None, [points.grid_scope(problem, whole, grid, budget), f"dimension <= {most}" * spatial])
    )
    finding = _finding("checked" if scope else "proved", problem, evidence, [], reliance)
    return replace(finding, scope=scope, method="a proof for each small size")


def with_entries(problem: Problem, dimension: int) -> Problem:
    """With a new variable for each term of a sequence and each coordinate of a vector that the claim reads."""
    taken, integers = names_in(problem.show, *problem.assumptions), set(problem.integers)

    def entry(stem: str, kind: Kind | None) -> Any:
        if kind is Kind.VECTOR:
            return tuple(entry(f"{stem}_{place + 1}", Kind.NUMBER) for place in range(dimension))
        if kind is None or not kind.numeric:
            raise Rejected("a function or a law has no finite list of entries")
        name = fresh_name(stem.replace("-", "m").replace("'", "p"), taken)
        taken.add(name)
        integers.update([name] * (kind is Kind.INTEGER))
        return Var(name)

    def listed(name: str, kind: Kind) -> Listed:
        return Listed(new=lambda index: entry(f"{name}_{index}", kind.term))

    objects = {
        name: listed(name, kind) if kind.term else entry(name, kind) for name, kind in problem.sorts.items()
    }
    show, *assumptions = map(Instance(objects, dimension), (problem.show, *problem.assumptions))
    names = tuple(sorted(frozenset().union(*map(variables, (show, *assumptions))) - problem.objects.keys()))
    parts = tuple(each for assumption in assumptions for each in conjuncts(assumption))
    return replace(
        problem, show=show, assumptions=parts, variables=names, integers=frozenset(integers), sorts={}
    )


def _require_example(
    problem: Problem, evidence: Evidence, reliance: Reliance, budget: Budget
) -> dict[str, Any]:
    """A claim about nothing is not proved."""
    at = points.Examined(problem, texts(evidence, "example"), part(evidence, "proofs", dict, {}), budget)
    if not at.in_domain():
        raise Rejected("the example does not satisfy the assumptions")
    reliance.trusts += at.reliance.trusts
    return at.point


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
