"""The search for the smallest class that breaks a claim: by Z3 where it can, else by enumeration."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from flint import fmpq

from boundcheck.algebra.evaluation import Point
from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.exact.outcomes import Undecided
from boundcheck.kernel.findings import Finding, Rejected
from boundcheck.kernel.points import counterexample
from boundcheck.papers.learnability.claims import evidence as checks
from boundcheck.papers.learnability.claims.encoding import Question, Questions
from boundcheck.papers.learnability.claims.profiles import Case, NoEncoding
from boundcheck.papers.learnability.claims.ranges import ClassRange, size_of, standard_form
from boundcheck.papers.learnability.classes import HypothesisClass
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime

_MOST_GRID_POINTS = 2000
_MOST_POINTS_UNBOUNDED = 50
_MOST_SAMPLES = 200
_SAMPLES = tuple(
    fmpq(*ratio) for ratio in [(1, 2), (1, 1), (0, 1), (2, 1), (-1, 1), (1, 100), (99, 100), (100, 1)]
)


def class_findings(problem: Problem, budget: Budget) -> Iterator[Finding]:
    """Ever better findings about a claim with class variables; the last one stands."""
    best = Finding(verdict="unknown", method="class search")
    reason = "no class of these sizes satisfies the assumptions"
    if problem.reals:
        reason = "no counterexample at sample values; a claim about classes is checked over integers only"
    try:
        for finding in _search(problem, budget):
            yield (best := replace(finding, notes=tuple(_unasked_perturbations(problem, finding))))
    except OutOfTime:
        reason = "the time ran out"
    except (Undecided, Rejected) as error:
        reason = str(error) or "a comparison could not be decided"
    else:
        if best.verdict != "unknown":
            return
    if best.verdict == "checked":
        reason = f"with more points, {reason}"
    elif best.verdict != "unknown":
        reason = "there may be a smaller class"
    yield replace(best, detail="; ".join(filter(None, [best.detail, reason])))


def _unasked_perturbations(problem: Problem, finding: Finding) -> Iterator[str]:
    for allowed in problem.classes:
        reached = json.loads(finding.witness.get(allowed.name, "{}")).get("perturbation") or ()
        if not allowed.restrictions and any(own != [x] for x, own in enumerate(reached)):
            yield (
                f"This {allowed.name} has a perturbation, since a class ranges over all of them. "
                f"For ordinary classes, add 'identity' to the declaration of {allowed.name}."
            )


def _search(problem: Problem, budget: Budget) -> Iterator[Finding]:
    if (grid := _grid(problem, budget)) is None:
        return
    samples = product(checks.grid_points(grid, budget), product(_SAMPLES, repeat=len(problem.reals)))
    numbers: list[Point] = [
        {**integers, **dict(zip(problem.reals, reals, strict=True))}
        for integers, reals in islice(samples, _MOST_SAMPLES if problem.reals else None)
    ]
    reached = 0
    with suppress(NoEncoding):
        questions = Questions(budget)
        for level in range(1, checks.top_level(problem) + 1):
            listed = checks.all_cases(problem, numbers, level, budget)
            bad = {case: point for case, point in listed.items() if case.status in ("false", "undefined")}
            refuted = False
            for finding in _refutations(problem, bad, level, questions, budget):
                refuted = True
                yield finding
            if refuted:
                return
            if not problem.reals:
                with suppress(checks.NoneInDomain):
                    yield checks.check_by_z3(problem, grid, level, questions, budget)
            reached = level
        return
    if problem.reals:
        yield from _sample(problem, numbers, budget)
        return
    for finding in checks.enumerate_classes(problem, grid, checks.top_level(problem), budget):
        if finding.verdict != "checked" or (finding.evidence or {})["points"] > reached:
            yield finding


def _grid(problem: Problem, budget: Budget) -> domain.Grid | None:
    """All the integers' values if they are few enough, and otherwise the smallest."""
    whole = domain.bounds(problem, budget)
    box = None if whole is None else domain.bounds(problem, budget, domain.limits(problem, whole))
    if box is None:
        return None
    bounded = all(box[name].low is not None and box[name].high is not None for name in problem.integers)
    chosen = None
    for grid in domain.growing_grids(problem, box):
        count = math.prod(map(len, grid.values()))
        if chosen is not None and count > (_MOST_GRID_POINTS if bounded else _MOST_POINTS_UNBOUNDED):
            break
        chosen = grid
    return chosen


def _sample(problem: Problem, numbers: list[Point], budget: Budget) -> Iterator[Finding]:
    for level in range(1, checks.top_level(problem) + 1):
        for classes in checks.new_classes(problem, level, budget):
            evaluator = problem.evaluator(budget)
            for point in numbers:
                if domain.status(problem, evaluator, {**point, **classes}) in ("false", "undefined"):
                    yield counterexample(problem, checks.write_witness(point, classes), budget, "enumeration")
                    return


def _refutations(
    problem: Problem, bad: dict[Case, Point], level: int, questions: Questions, budget: Budget
) -> Iterator[Finding]:
    """Ever smaller counterexamples at this level, ending with a smallest. Nothing, if there is none."""
    smallest: tuple[int, ...] | None = None

    def offer(point: Point, classes: checks.Classes) -> Iterator[Finding]:
        nonlocal smallest
        size = tuple(map(sum, zip(*map(size_of, classes.values()), strict=True)))
        if smallest is None or size < smallest:
            smallest = size
            witness = checks.write_witness(point, {name: standard_form(H) for name, H in classes.items()})
            yield counterexample(problem, witness, budget, "z3")

    for labels in range(1, max(allowed.labels for allowed in problem.classes) + 1):
        inhabited = []
        for case, point in bad.items():
            found = {each.name: _first(each, case, level, labels, questions) for each in problem.classes}
            if len(classes := {name: H for name, H in found.items() if H}) == len(found):
                inhabited.append((case, point, classes))
                yield from offer(point, classes)
        for case, point, classes in inhabited:
            for allowed in problem.classes:
                H = classes[allowed.name]
                question = questions.pose(allowed, H.points, len(H.labels), case.on(allowed.name))
                if smallest and len(classes) == 1 and question.fewest_members > smallest[2]:
                    continue
                for classes[allowed.name] in _shrink(question, H):
                    yield from offer(point, classes)
        if inhabited:
            return


def _first(
    allowed: ClassRange, case: Case, level: int, labels: int, questions: Questions
) -> HypothesisClass | None:
    """A class in the case with the fewest points, and then labels."""
    sizes = product(range(1, min(level, allowed.points) + 1), range(1, min(labels, allowed.labels) + 1))
    return next(
        filter(None, (questions.example(allowed, *size, case.on(allowed.name)) for size in sizes)), None
    )


def _shrink(question: Question, H: HypothesisClass) -> Iterator[HypothesisClass]:
    """Bisect on the hypotheses, then the neighbours, then the points outside their own neighbourhoods."""
    arcs = [arc for row in question.arcs for arc in row]
    strays = [-row[x] for x, row in enumerate(question.arcs)]
    settled: list[int] = []
    counts = [(question.members, question.fewest_members), (arcs, H.points), (strays, 0)]
    for place, (literals, least) in enumerate(counts, start=2):
        trial = least  # the least value is often attained
        while least < size_of(H)[place]:
            if smaller := question.find(*settled, question.gates.between(literals, 0, trial)):
                yield (H := smaller)
            else:
                least = trial + 1
            trial = (least + size_of(H)[place] - 1) // 2
        settled.append(question.gates.between(literals, 0, size_of(H)[place]))
