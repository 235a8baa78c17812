"""Verdicts that rest on evaluation alone: one bad point, or every point of a grid."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from flint import arb, fmpq

from boundcheck.algebra.evaluation import Evaluator, Point
from boundcheck.algebra.ranges import Box
from boundcheck.claims import domain
from boundcheck.claims.functions import read_object
from boundcheck.claims.problem import Problem, read_constant
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Finding, Rejected, Sides
from boundcheck.language.printing import number_text, to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, op
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime

_LONGEST_FRACTION = 160


def trusted(problem: Problem, *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(("arb", *more, *(f"function:{name}" for name in problem.functions_used))))


def write_point(point: Point) -> dict[str, str]:
    """A point of rationals and constant expressions, in the claim language."""
    return {name: str(value) if isinstance(value, fmpq) else to_text(value) for name, value in point.items()}


def read_point(problem: Problem, texts: Mapping[str, str]) -> dict[str, Any]:
    """A value of the right kind for every variable. A class is written as its JSON."""
    classes = {each.name: each for each in problem.classes}
    if set(texts) != {*problem.variables, *classes}:
        raise Rejected("the point does not give exactly the claim's variables")
    point: dict[str, Any] = {}
    for name in problem.variables:
        value = read_constant(texts[name])
        if name in problem.integers and not (isinstance(value, Num) and value.value.q == 1):
            raise Rejected(f"{name} is not an integer")
        if not isinstance(value, Num):
            Evaluator().sign(op("*", Num(fmpq(0)), value), {})  # it must have a value
        point[name] = value.value if isinstance(value, Num) else value
    for name, allowed in classes.items():
        kind, point[name] = read_object(json.loads(texts[name]))
        if kind is not Kind.CLASS or not allowed.admits(point[name]):
            raise Rejected(f"{name} is not a class of the kind that the claim is about")
    return point


def counterexample(problem: Problem, witness: Mapping[str, str], budget: Budget, method: str) -> Finding:
    """`refuted` or `undefined`, if evaluating the claim at the witness shows that."""
    evaluator = problem.evaluator(budget)
    try:
        point = {**problem.objects, **read_point(problem, witness)}
        if not domain.in_domain(problem, evaluator, point):
            raise Rejected("the witness does not satisfy the assumptions")
    except (Undefined, Undecided):
        raise Rejected("the witness could not be shown to satisfy the assumptions") from None
    common: dict[str, Any] = {
        "method": method,
        "witness": {name: witness[name] for name in point if name in witness},
        "trusts": trusted(problem),
        "evidence": {"kind": "counterexample", "witness": dict(witness)},
    }
    try:
        if evaluator.holds(problem.show, point):
            raise Rejected("the claim holds at the witness")
    except Undefined as reason:
        return Finding(verdict="undefined", detail=str(reason), **common)
    except Undecided:
        raise Rejected("the claim could not be decided at the witness") from None
    return Finding(verdict="refuted", sides=_sides(problem.show, evaluator, point), **common)


def _sides(show: Expr, evaluator: Evaluator, point: Point) -> Sides | None:
    try:
        failing = _decisive(show, evaluator, point, False)
        values = [evaluator.exact_value(side, point) for side in failing.args]
        texts = _value_texts(values, failing, evaluator, point)
    except (Undecided, OutOfTime):  # the verdict stands without them
        return None
    return Sides(to_text(failing.args[0]), failing.name, to_text(failing.args[1]), *texts)


def _decisive(condition: Expr, evaluator: Evaluator, point: Point, truth: bool) -> Op:
    """A comparison that gives the condition its truth value, turned so that it is false."""
    assert isinstance(condition, Op)
    if condition.name in RELATIONS:
        opposite = next(
            name for name, signs in RELATIONS.items() if signs == {-1, 0, 1} - RELATIONS[condition.name]
        )
        turned = op(opposite, *condition.args) if truth else condition
        assert isinstance(turned, Op)
        return turned
    if condition.name == "not":
        return _decisive(condition.args[0], evaluator, point, not truth)
    part = next(arg for arg in condition.args if evaluator.holds(arg, point) == truth)
    return _decisive(part, evaluator, point, truth)


def _value_texts(values: list[fmpq | arb], failing: Op, evaluator: Evaluator, point: Point) -> list[str]:
    """Each side, with as many digits as it takes to tell them apart, up to about a hundred."""
    gap = abs(arb(evaluator.value(op("+", failing.args[0], op("neg", failing.args[1])), point)))
    size = abs(arb(values[0])) + abs(arb(values[1]))
    digits = next((d for d in range(10, 100) if gap * 10 ** (d - 3) > size), 100) if gap > 0 else 10
    texts = []
    for side, value in zip(failing.args, values, strict=True):
        if isinstance(value, fmpq) and value.height_bits() <= _LONGEST_FRACTION:
            texts.append(number_text(value))
        else:
            texts.append("≈ " + evaluator.digits(side, point, digits))
    return texts


def enumerate_points(problem: Problem, budget: Budget, within: Box | None = None) -> Iterator[Finding]:
    """Evaluate a claim over integers, smallest first. Each finding says more than the one before.

    It ends at a bad point, at `upto` (or the box `within`), or when the budget does; `Undecided`
    is raised at a point that cannot be settled.
    """
    if problem.reals or problem.classes:
        raise Rejected("only integers can be enumerated")
    whole = domain.bounds(problem, budget)
    if whole is not None and within is not None and set(within) != problem.integers:
        raise Rejected("the grid does not give exactly the claim's integers")
    box = whole and domain.bounds(
        problem, budget, domain.limits(problem, whole) if within is None else within
    )
    evaluator, held, done = problem.evaluator(budget), 0, None
    for grid in domain.growing_grids(problem, box) if box is not None else ():
        assert whole is not None and box is not None
        for point in domain.new_points(problem, box, grid, done, budget):
            try:
                status = domain.status(problem, evaluator, point)
            except Undecided as error:
                where = ", ".join(f"{name} = {value}" for name, value in point.items())
                raise Undecided(f"{str(error) or 'too close to call'}{where and ' at '}{where}") from None
            if status in ("false", "undefined"):
                yield counterexample(problem, write_point(point), Budget(math.inf), _method(problem))
                return
            held += status == "true"
        done = grid
        scope = grid_scope(problem, whole, grid, budget)
        if held or not scope:
            yield _enumerated(problem, grid, scope, held)
        if not scope:
            return
    if whole is None:
        yield _enumerated(problem, {}, "", 0)


def _method(problem: Problem) -> str:
    return "enumeration" if problem.variables else "evaluation"


def _enumerated(problem: Problem, grid: domain.Grid, scope: str, held: int) -> Finding:
    exhaustive = bool(problem.variables)
    return Finding(
        verdict="checked" if scope else "proved" if held else "vacuous",
        method=_method(problem),
        scope=scope,
        detail=f"{held:,} point{'s' * (held != 1)}" if exhaustive and held else "",
        trusts=trusted(problem, *["enumeration"] * exhaustive),
        evidence={"kind": "enumeration", "grid": write_grid(grid)},
    )


def write_grid(grid: domain.Grid) -> dict[str, list[str]]:
    return {name: [str(fmpq(span[0])), str(fmpq(span[-1]))] for name, span in grid.items()}


def read_grid(problem: Problem, ends: Mapping[str, list[str]]) -> Box:
    if ends and set(ends) != problem.integers:
        raise Rejected("the grid does not give exactly the claim's integers")
    return {name: Interval(fmpq(low), fmpq(high)).integers() for name, (low, high) in ends.items()}


def grid_scope(problem: Problem, whole: Box, grid: domain.Grid, budget: Budget) -> str:
    """The part of the domain that the grid covers, without the limits that follow from the others.

    It is empty when the grid covers everything.
    """
    cuts = {name: Interval(fmpq(span[0]), fmpq(span[-1])) for name, span in grid.items()}
    for name in sorted(cuts, key=lambda name: (name in problem.upto, -problem.variables.index(name))):
        if cuts[name] == whole[name]:
            del cuts[name]
            continue
        others = {other: side for other, side in cuts.items() if other != name}
        implied = domain.bounds(problem, budget, {**whole, **others}) if others else whole
        if implied is None or implied[name] & cuts[name] == implied[name]:
            del cuts[name]
    return " and ".join(
        f"{side.low} <= " * (side.low != whole[name].low)
        + name
        + f" <= {side.high}" * (side.high != whole[name].high)
        for name, side in cuts.items()
    )
