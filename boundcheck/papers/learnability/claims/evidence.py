"""The verdict `checked` for claims about classes: no class up to some size breaks the claim.

A *level* is a number of points. At a level, each class variable ranges over its classes with at most that
many points, and the integer variables over a grid.
"""

import json
import math
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import product

from flint import fmpq

from boundcheck.algebra.evaluation import Point
from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.kernel import points
from boundcheck.kernel.evidence import part
from boundcheck.kernel.findings import Evidence, Finding, Rejected
from boundcheck.language.signatures import Kind
from boundcheck.papers.learnability.claims.encoding import Questions
from boundcheck.papers.learnability.claims.profiles import Case, NoEncoding, cases
from boundcheck.papers.learnability.claims.ranges import ALL_SYMMETRIES, ClassRange
from boundcheck.papers.learnability.classes import HypothesisClass
from boundcheck.runtime.budget import Budget

Classes = Mapping[str, HypothesisClass]


class NoneInDomain(Rejected):
    """No class at this level satisfies the assumptions, so nothing was checked."""


def top_level(problem: Problem) -> int:
    return max(int(allowed.points) for allowed in problem.classes)


def grid_points(grid: domain.Grid, budget: Budget) -> list[Point]:
    """The grid's points, smallest first."""
    budget.spend(10 * math.prod(span.stop - span.start for span in grid.values()))
    ordered = sorted(product(*grid.values()), key=lambda values: sum(map(abs, values)))
    return [dict(zip(grid, map(fmpq, values), strict=True)) for values in ordered]


def write_witness(point: Point, classes: Classes) -> dict[str, str]:
    return points.write_point(point) | {name: json.dumps(H.as_json()) for name, H in classes.items()}


def all_cases(problem: Problem, numbers: list[Point], level: int, budget: Budget) -> dict[Case, Point]:
    """Each case, with the first values of the numeric variables at which it arises."""
    found: dict[Case, Point] = {}
    for point in numbers:
        for case in cases(problem, point, level, budget):
            found.setdefault(case, point)
    return found


def check_by_z3(
    problem: Problem, grid: domain.Grid, level: int, questions: Questions, budget: Budget
) -> Finding:
    """`checked`, if Z3 shows every case that is not true to be empty, and a class satisfies the assumptions."""

    def example(allowed: ClassRange, case: Case, most: int) -> HypothesisClass | None:
        sizes = range(1, min(most, allowed.points) + 1)
        found = (questions.example(allowed, size, allowed.labels, case.on(allowed.name)) for size in sizes)
        return next(filter(None, found), None)

    def examples(case: Case, most: int) -> Classes | None:
        classes = {}
        for allowed in problem.classes:
            if (H := example(allowed, case, most)) is None:
                return None
            classes[allowed.name] = H
        return classes

    listed = all_cases(problem, grid_points(grid, budget), level, budget)
    if any(examples(case, level) for case in listed if case.status not in ("true", "outside")):
        raise Rejected("there is a class at which the claim fails or cannot be decided")
    for most, (case, point) in product(range(1, level + 1), listed.items()):
        if case.status == "true" and (classes := examples(case, most)):
            at = points.read_point(problem, write_witness(point, classes))
            if domain.status(problem, problem.evaluator(budget), at) != "true":
                raise Rejected("Z3's class does not satisfy the claim")
            return _checked(problem, grid, level, "z3", "", budget)
    raise NoneInDomain("no class of these sizes satisfies the assumptions")


def enumerate_classes(problem: Problem, grid: domain.Grid, top: int, budget: Budget) -> Iterator[Finding]:
    """Evaluate the claim at every class, smallest first: a finding for each level, up to a bad class."""
    numbers, held = grid_points(grid, budget), 0
    for level in range(1, top + 1):
        for classes in new_classes(problem, level, budget):
            evaluator = problem.evaluator(budget)
            for point in numbers:
                budget.spend(30)
                status = domain.status(problem, evaluator, {**point, **classes})
                if status in ("false", "undefined"):
                    yield points.counterexample(
                        problem, write_witness(point, classes), Budget(math.inf), "enumeration"
                    )
                    return
                held += status == "true"
        if held:
            yield _checked(problem, grid, level, "enumeration", f"{held:,} case{'s' * (held != 1)}", budget)


def new_classes(problem: Problem, level: int, budget: Budget) -> Iterator[Classes]:
    """The values of the class variables at this level that were not at the one before."""
    called = (problem.vocabulary.functions[name] for name in problem.functions_used)
    shared = ALL_SYMMETRIES.intersection(
        *(f.symmetries for f in called if Kind.CLASS in f.parameters.values())
    )

    def assign(rest: tuple[ClassRange, ...], sizes: tuple[int, ...]) -> Iterator[Classes]:
        if not rest:
            yield {}
            return
        for H in rest[0].members(sizes[0], symmetries=shared, budget=budget):
            for others in assign(rest[1:], sizes[1:]):
                yield {rest[0].name: H, **others}

    for sizes in product(*(range(1, min(level, allowed.points) + 1) for allowed in problem.classes)):
        budget.spend(1)
        if max(sizes) == level:
            yield from assign(problem.classes, sizes)


def accept_classes(problem: Problem, evidence: Evidence, budget: Budget) -> Finding:
    """Do again the check that the evidence names."""
    level, box = part(evidence, "points", int), points.read_grid(problem, evidence)
    if not problem.classes or set(box) != problem.integers:
        raise Rejected("the evidence does not fit the claim's variables")
    if not 1 <= level <= top_level(problem):
        raise Rejected("the number of points is outside the claim's range")
    grid = {
        name: range(int(side.low or 0), int(side.high or 0) + 1)
        for name, side in box.items()
        if not side.empty
    }
    if len(grid) != len(box):
        raise Rejected("the grid is empty")
    if part(evidence, "by", str) == "z3":
        try:
            return check_by_z3(problem, grid, level, Questions(budget), budget)
        except NoEncoding:
            raise Rejected("the claim uses a function of which Z3 cannot speak") from None
    if part(evidence, "by", str) == "enumeration":
        last = deque(enumerate_classes(problem, grid, level, budget), 1)
        if last and last[0].verdict == "checked":
            return last[0]
    raise Rejected("the classes do not all satisfy the claim, or none was checked")


def _checked(
    problem: Problem, grid: domain.Grid, level: int, method: str, detail: str, budget: Budget
) -> Finding:
    if problem.reals or problem.sorts or problem.constants:
        raise Rejected("real variables cannot be enumerated")
    limits = [
        f"{size}({allowed.name}) <= {most}"
        for allowed in problem.classes
        for size, most in [
            ("points", min(level, allowed.points)),
            ("labels", allowed.labels),
            ("hypotheses", allowed.hypotheses),
        ]
        if most is not None
    ]
    whole = domain.bounds(problem, budget)
    if whole and (integers := points.grid_scope(problem, whole, grid, budget)):
        limits.append(integers)
    kinds = [
        f" ({allowed.name}'s perturbation: {', '.join(allowed.restrictions)})"
        for allowed in problem.classes
        if allowed.restrictions
    ]
    return Finding(
        verdict="checked",
        method=method,
        detail=detail,
        scope=" and ".join(limits) + "".join(kinds),
        trusts=points.trusted(problem, method),
        evidence={"kind": "classes", "by": method, "points": level, "grid": points.write_grid(grid)},
    )
