"""Candidate points from Z3, for claims and assumptions that are polynomial but for roots and cases."""

import contextlib
from collections.abc import Iterator
from typing import Any

from flint import fmpq, fmpz, fmpz_poly

from boundcheck.language.tree import CONNECTIVES, RELATIONS, Expr, Num, Op, Var, number, op, size_of, walk
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.refute.margins import MarginEvaluator, Value
from boundcheck.search.refute.solving import ZERO, solutions

_ALGEBRAIC = {
    *RELATIONS,
    *CONNECTIVES,
    "+",
    "*",
    "neg",
    "/",
    "^",
    "sqrt",
    "abs",
    "min",
    "max",
    "floor",
    "ceil",
    "ind",
}
_LARGEST = 400
_SET_UP = 15_000
_STEPS_PER_UNIT = 1.0
_DIGITS = 60


def algebraic(expr: Expr) -> bool:
    """Whether it is worth loading Z3 for."""
    parts = [part for part in walk(expr) if isinstance(part, Op)]
    return size_of(expr) <= _LARGEST and all(
        part.name in _ALGEBRAIC and (part.name != "^" or isinstance(part.args[1], Num)) for part in parts
    )


def model_points(evaluator: MarginEvaluator, work: float, *, failing: bool) -> list[dict[str, Value]] | None:
    """Points that satisfy the algebraic assumptions and, if `failing`, not the claim.

    The list is empty when there is none, and None when Z3 could not tell with so much work.
    """
    import z3

    from boundcheck.search.refute.to_z3 import NotAlgebraic, Translation

    problem = evaluator.problem
    translation = Translation(problem.integers)
    solver = z3.Solver(ctx=translation.context)
    for assumption in problem.assumptions:
        with contextlib.suppress(NotAlgebraic):
            solver.add(*translation.translate(assumption))
    if failing:
        try:
            solver.add(z3.Not(z3.And(*translation.translate(problem.show))))
        except NotAlgebraic:
            return []
    solver.add(*translation.roots)
    answer = _solve(solver, evaluator.budget, work)
    if answer != z3.sat:
        return [] if answer == z3.unsat else None
    model = solver.model()
    values = {
        name: model.eval(translation.variable(name), model_completion=True) for name in problem.variables
    }
    return list(_points(values, evaluator))


def _solve(solver: Any, budget: Budget, work: float) -> Any:
    solver.set(rlimit=int(max(1.0, min(work, budget.left)) * _STEPS_PER_UNIT))
    # Z3 does not count all of its work, and must leave time for the provers that come after it.
    solver.set(timeout=int(1 + 1000 * min(budget.deadline.remaining() / 8, 60)))
    answer = solver.check()
    statistics = solver.statistics()
    steps = statistics.get_key_value("rlimit count") if "rlimit count" in statistics.keys() else 0  # noqa: SIM118
    with contextlib.suppress(OutOfTime):  # a model that has been paid for is still tried
        budget.spend(_SET_UP + min(work, steps / _STEPS_PER_UNIT))
    return answer


def _points(values: dict[str, Any], evaluator: MarginEvaluator) -> Iterator[dict[str, Value]]:
    """Irrational values are tried rounded, and then in closed form."""
    rounded = {
        name: fmpq((value.approx(_DIGITS) if hasattr(value, "approx") else value).as_string())
        for name, value in values.items()
    }
    yield dict(rounded)
    roots = {
        name: _closed_form(value, rounded[name], evaluator)
        for name, value in values.items()
        if hasattr(value, "approx")
    }
    if roots:
        yield {**rounded, **roots}


def _closed_form(root: Any, near: fmpq, evaluator: MarginEvaluator) -> Value:
    """The root as an expression, if its minimal polynomial is of low degree or of the form x^k - c."""
    _, factors = fmpz_poly([fmpz(each.as_string()) for each in root.poly()]).factor()
    minimal = min((factor for factor, _ in factors), key=lambda factor: abs(factor(near)))
    terms = (
        op("*", number(int(coefficient)), op("^", Var("x"), number(power)))
        if power
        else number(int(coefficient))
        for power, coefficient in enumerate(minimal.coeffs())
        if coefficient
    )
    for solution in solutions(op("+", *terms), ZERO, "x") or ():
        if (value := evaluator.number(solution, {})) and abs(value[0] - near) < fmpq(1, 10 ** (_DIGITS // 2)):
            return solution
    return near
