"""Verdicts that rest on evaluation alone: one bad point, or every point of a grid."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from flint import arb, fmpq, fmpz

from boundcheck.algebra.context import Context
from boundcheck.algebra.evaluation import Evaluator, Point
from boundcheck.algebra.records import Scope
from boundcheck.builtins.ranges import Box
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims import domain, plugins
from boundcheck.claims.instances import instance_at
from boundcheck.claims.problem import Problem, read_constant
from boundcheck.claims.witnesses import dimension_in, read_concrete
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.evidence import part, text_list
from boundcheck.kernel.findings import Finding, Rejected, Sides
from boundcheck.kernel.goals import Goal, Library
from boundcheck.kernel.proofs import Reliance
from boundcheck.language.printing import number_text, to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import CONNECTIVES, DRAWS, RELATIONS, Expr, Num, Op, body_at, drawn, op
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime

_LONGEST_FRACTION = 160


def trusted(problem: Problem, *more: str) -> tuple[str, ...]:
    called = (f"function:{name}" for name in problem.functions_used)
    return tuple(dict.fromkeys(("arb", *more, *called, *(f"plugin:{name}" for name in problem.plugins))))


def write_point(point: Point) -> dict[str, str]:
    """A point of rationals and constant expressions, in the claim language."""
    return {name: str(value) if isinstance(value, fmpq) else to_text(value) for name, value in point.items()}


def read_point(problem: Problem, texts: Mapping[str, str]) -> dict[str, Any]:
    """A value of the right kind for every variable. A class is written as its JSON."""
    classes, keys = {each.name: each for each in problem.classes}, witness_keys(problem)
    if set(texts) != {*problem.variables, *classes, *keys.values()}:
        raise Rejected("the point does not give exactly the claim's variables")
    point: dict[str, Any] = {}
    for name in problem.variables:
        value = read_constant(texts[name])
        if name in problem.integers and not (isinstance(value, Num) and value.value.q == 1):
            raise Rejected(f"{name} is not an integer")
        if not isinstance(value, Num):
            Evaluator(BUILTINS).sign(op("*", Num(fmpq(0)), value), {})  # it must have a value
        point[name] = value.value if isinstance(value, Num) else value
    dimension = max([1, *(dimension_in(texts[keys[name]], kind) for name, kind in problem.sorts.items())])
    for name, kind in problem.sorts.items():
        point[name] = read_concrete(texts[keys[name]], kind, dimension, len(problem.laws.get(name, ())))
    for name, allowed in classes.items():
        try:
            table = json.loads(texts[name])
        except (ValueError, RecursionError):
            table = None
        kind, point[name] = plugins.read_object(part({name: table}, name, dict))
        if kind is not Kind.CLASS or not allowed.admits(point[name]):
            raise Rejected(f"{name} is not a class of the kind that the claim is about")
    return point


def witness_keys(problem: Problem) -> dict[str, str]:
    """A law goes by the names of its random variables."""
    return {name: ", ".join(problem.laws.get(name, [name])) for name in problem.sorts}


class Examined:
    """A point, at which conditions are settled by evaluation or, where that cannot, by a proof.

    `proofs` has the steps for "not show", or for an assumption under its place in the list.
    """

    def __init__(
        self, problem: Problem, texts: Mapping[str, str], proofs: Mapping[str, Any], budget: Budget
    ) -> None:
        self._problem, self._proofs, self._budget = problem, proofs, budget
        self.evaluator, self.reliance = problem.evaluator(budget), Reliance()
        self.point = {**problem.objects, **read_point(problem, texts)}

    def goal(self, condition: Expr) -> Goal:
        closed = instance_at(condition, self.point)
        scope = Scope(self._problem.vocabulary, self._problem.objects)
        return Goal(Library(scope), Context(), closed)

    def proves(self, key: str, condition: Expr) -> bool:
        if key in self._proofs:
            self.reliance.check(self.goal(condition), part(self._proofs, key, list), self._budget)
        return key in self._proofs

    def in_domain(self) -> bool:
        assumptions = enumerate(self._problem.assumptions)
        left = tuple(each for place, each in assumptions if not self.proves(str(place), each))
        return domain.in_domain(replace(self._problem, assumptions=left), self.evaluator, self.point)


def counterexample(
    problem: Problem, witness: Mapping[str, str], budget: Budget, method: str, proofs: Mapping[str, Any] = {}
) -> Finding:
    """`refuted` or `undefined`, if evaluating the claim at the witness shows that."""
    try:
        at = Examined(problem, witness, proofs, budget)
        if not at.in_domain():
            raise Rejected("the witness does not satisfy the assumptions")
    except (Undefined, Undecided):
        raise Rejected("the witness could not be shown to satisfy the assumptions") from None
    disproved = at.proves("not show", op("not", problem.show))
    order = [*problem.variables, *witness_keys(problem).values(), *(each.name for each in problem.classes)]
    common: dict[str, Any] = {
        "method": method,
        "witness": {name: witness[name] for name in order},
        "trusts": trusted(problem, *at.reliance.trusts),
        "leaves": tuple(at.reliance.leaves),
        "evidence": {"kind": "counterexample", "witness": dict(witness)}
        | ({"proofs": proofs} if proofs else {}),
    }
    try:
        if not disproved and at.evaluator.holds(problem.show, at.point):
            raise Rejected("the claim holds at the witness")
    except Undefined as reason:
        return Finding(verdict="undefined", detail=str(reason), **common)
    except Undecided:
        raise Rejected("the claim could not be decided at the witness") from None
    return Finding(verdict="refuted", sides=_sides(problem.show, at.evaluator, at.point), **common)


def _sides(show: Expr, evaluator: Evaluator, point: Point) -> Sides | None:
    try:
        failing = _decisive(show, evaluator, point, False)
        values = [evaluator.exact_value(side, point) for side in failing.args]
        texts = _value_texts(values, failing, evaluator, point)
    except (Undecided, OutOfTime):  # the verdict stands without them
        return None
    left, right = (to_text(_without_any(side)) for side in failing.args)
    return Sides(left, failing.name, right, *texts)


def _without_any(expr: Expr) -> Expr:
    """E[X] for E[X; X ~ Any(law_of_X)], as the witness names the law after X."""
    if not isinstance(expr, Op):
        return expr
    kept = (
        arg
        for arg in expr.args
        if not (isinstance(arg, Op) and arg.name in DRAWS and drawn(arg)[0].name == "Any")
    )
    return op(expr.name, *map(_without_any, kept))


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
    parts: Iterable[Expr] = condition.args
    if condition.name == "forall" and not truth:
        first = evaluator.value(condition.args[2], point)
        parts = (body_at(condition, Num(first + step)) for step in range(1000) if isinstance(first, fmpq))
    elif condition.name not in CONNECTIVES:
        raise Undecided
    for each in parts:
        if evaluator.holds(each, point) == truth:
            return _decisive(each, evaluator, point, truth)
    raise Undecided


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
    if problem.reals or problem.classes or problem.sorts or problem.constants:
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


def read_grid(problem: Problem, evidence: object) -> Box:
    table = part(evidence, "grid", dict)
    if table and set(table) != problem.integers:
        raise Rejected("the grid does not give exactly the claim's integers")
    ends = {name: text_list(table, name) for name in table}
    if not all(
        len(pair) == 2 and all(re.fullmatch(r"-?[0-9]+", end) for end in pair) for pair in ends.values()
    ):
        raise Rejected("the evidence is malformed: a side of the grid is not two integers")
    return {name: Interval(fmpq(fmpz(low)), fmpq(fmpz(high))) for name, (low, high) in ends.items()}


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
