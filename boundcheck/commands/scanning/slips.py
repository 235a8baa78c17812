"""The small edits that undo a slip of the pen. If one makes a refuted step true, a slip is the likely cause."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from flint import fmpq

from boundcheck.algebra.evaluation import QUICK
from boundcheck.claims.problem import Problem
from boundcheck.claims.sorts import Sorts
from boundcheck.commands.scanning.attempts import FAILURES
from boundcheck.exact.outcomes import Undefined
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import BINDERS, Expr, Num, Op, Var, infinity, is_condition, number, op
from boundcheck.latex.quantities import is_quantity, quantities
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.search.repair.survey import Point, Survey

_TURNED = {"<=": ">=", ">=": "<=", "<": ">", ">": "<"}
_MOST_SLIPS = 400
_POINTS = 10
_TWO = number(2)


@dataclass(frozen=True)
class Slip:
    show: Expr
    """The step after the edit."""
    kind: str
    old: Expr | None = None
    new: Expr | None = None
    side: int = 1


def slips(show: Expr) -> list[Slip]:
    """The likeliest first. The right side is the newer, so it comes before the left."""
    assert isinstance(show, Op)
    found = []
    for side in (1, 0):
        others = sorted(quantities(show), key=str)
        for kind, old, new, whole in _edits(show.args[side], others):
            sides = (show.args[0], whole) if side else (whole, show.args[1])
            found.append(Slip(op(show.name, *sides), kind, old, new, side))
    order = ("sign", "constant", "fraction", "index", "factor", "power", "name")
    found.sort(key=lambda each: order.index(each.kind))
    turned = [Slip(op(_TURNED[show.name], *show.args), "direction")] if show.name in _TURNED else []
    weak = [Slip(op(show.name + "=", *show.args), "strictness")] if show.name in ("<", ">") else []
    unique = {each.show: each for each in reversed([*weak, *turned, *found[:_MOST_SLIPS]])}
    unique.pop(show, None)
    return list(reversed(unique.values()))


def _edits(expr: Expr, others: list[Expr], is_term: bool = True) -> Iterator[tuple[str, Expr, Expr, Expr]]:
    """Each with its kind, the part before and after it, and the whole after it."""
    for kind, new in _own_edits(expr, others, is_term):
        yield kind, expr, new, new
    if not isinstance(expr, Op):
        return
    for place, part in enumerate(expr.args):
        if (expr.name in BINDERS and place == 1) or (
            is_quantity(expr) and place == 0 and isinstance(part, Var)
        ):
            continue
        counts = (expr.name == "at" and place == 1) or (expr.name in ("sum", "prod") and place > 1)
        inner = (
            (("index", part, new, new) for new in _shifts(part))
            if counts
            else _edits(
                part, others, expr.name not in ("*", "neg") and not (expr.name in "/^" and place == 0)
            )
        )
        for kind, old, new, changed in inner:
            yield kind, old, new, op(expr.name, *expr.args[:place], changed, *expr.args[place + 1 :])


def _shifts(index: Expr) -> Iterator[Expr]:
    match index:
        case Num(value):
            yield from (Num(value + 1), Num(value - 1))
        case Op("+", [first, Num(value)]):
            for step in dict.fromkeys([value - 1, value + 1, -value]):
                yield op("+", first, Num(step)) if step else first
        case Op("inf"):
            return
        case _:
            yield from (op("+", index, number(step)) for step in (1, -1))


def _own_edits(expr: Expr, others: list[Expr], is_term: bool) -> Iterator[tuple[str, Expr]]:
    if is_condition(expr) and isinstance(expr, Op):
        yield from [("sign", op(_TURNED[expr.name], *expr.args))] if expr.name in _TURNED else ()
        return
    if is_term:
        yield "sign", expr.args[0] if isinstance(expr, Op) and expr.name == "neg" else op("neg", expr)
    match expr:
        case Num(value):
            top, bottom, sign = int(abs(value.p)), int(value.q), -1 if value < 0 else 1
            near = [fmpq(top + step, bottom) for step in (-1, 1)] + [
                fmpq(top, bottom + 1),
                fmpq(top, max(bottom - 1, 1)),
            ]
            near += [abs(value) * scale for scale in (2, fmpq(1, 2), 4, fmpq(1, 4))]
            yield from (("constant", Num(sign * each)) for each in near)
            return
        case Op("sum", [body, index, low, high]) if not infinity(high):
            for step in map(number, (-1, 1)):
                yield "index", op("sum", body, index, op("+", low, step), op("+", high, step))
        case Op("/", [top, bottom]):
            yield "fraction", op("/", bottom, top)
        case Op("norm" | "abs") | Var():
            yield "power", op("^", expr, _TWO)
        case Op("sqrt", [inner]):
            yield "power", inner
    if is_term:
        negative = isinstance(expr, Op) and expr.name == "neg"
        size = expr.args[0] if negative and isinstance(expr, Op) else expr
        doubled = op("*", _TWO, *(size.args if isinstance(size, Op) and size.name == "*" else [size]))
        yield from (
            ("factor", op("neg", each) if negative else each) for each in (doubled, op("/", size, _TWO))
        )
    if is_quantity(expr):
        yield from (("name", other) for other in others if other != expr)


def screened(problem: Problem, variants: list[Expr], budget: Budget) -> list[int]:
    """The places of the variants of a claim's `show` that hold at some points of its domain, and fail at none."""
    kinds = dict.fromkeys(problem.integers, Kind.INTEGER) | dict(problem.sorts)
    survey = Survey(problem, budget, SECOND / (12 if problem.sorts else 40))
    if not survey.failing:
        survey.glance(problem, SECOND / 20)
    # The last points are the least simple, so the fewest variants hold there by chance.
    points = [*survey.failing[-_POINTS // 2 :], *survey.failing[:2], *survey.points[-_POINTS:]]
    kept: dict[int, int] = {}
    for place, variant in enumerate(variants):
        with suppress(*FAILURES):
            if held := _times_held(
                problem, Sorts(problem.vocabulary, kinds).checked(variant), points, budget
            ):
                kept[place] = held
    return sorted(kept, key=lambda place: 2 * kept[place] <= len(points))


def _times_held(problem: Problem, variant: Expr, points: list[Point], budget: Budget) -> int:
    """0 if it fails at a point, which then moves to the front. A tie that stays undecided counts as held."""
    held = 0
    for rank, point in enumerate(points):
        try:
            if not problem.evaluator(budget.part(SECOND / 200), QUICK).holds(variant, point):
                points.insert(0, points.pop(rank))
                return 0
        except (Undefined, KeyError):  # an edit may narrow the domain
            continue
        except FAILURES:
            budget.spend(0)
        held += 1
    return held
