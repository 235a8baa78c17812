"""Whether a claim only gets harder as a constant moves one way, read from the shape of its tree."""

from collections.abc import Iterable

from boundcheck.builtins.ranges import Box, range_of
from boundcheck.claims.problem import Problem
from boundcheck.language.tree import BINDERS, EXPECTATIONS, Expr, Op, op, scoped, variables

_INCREASING = {"+", "min", "max", "and", "or", "ind"}
_INCREASING |= {"exp", "log", "log2", "sqrt", "floor", "ceil", "sinh", "tanh", "factorial"}
_KEEP_ORDER = {"sum", "E", "P", "max_over", "min_over", "sup_over", "inf_over", "forall", "for_real"}


def only_harder(problem: Problem, constant: str, way: int, box: Box) -> bool:
    """Within the box, and wherever the claim has a value. False means only that this was not shown."""
    about_points = (each for each in problem.assumptions if variables(each) != {constant})
    return _trend(problem.show, constant, box) in (0, -way) and all(
        _trend(assumption, constant, box) in (0, way) for assumption in about_points
    )


def _trend(expr: Expr, name: str, box: Box) -> int | None:
    """1 if it never falls as the variable grows (false is below true), -1 if it never rises, 0 for both."""
    if name not in variables(expr):
        return 0
    if not isinstance(expr, Op):
        return 1
    if expr.name in BINDERS or expr.name in EXPECTATIONS:
        if expr.name not in _KEEP_ORDER or any(name in variables(part) for part, _ in [*scoped(expr)][1:]):
            return None
        bound = next(scoped(expr))[1]
        return _trend(expr.args[0], name, {other: side for other, side in box.items() if other not in bound})
    trends = [_trend(arg, name, box) for arg in expr.args]

    def sign(part: Expr) -> int | None:
        return _agreed(range_of(part, box).signs())

    match expr.name, expr.args:
        case kind, _ if kind in _INCREASING:
            return _agreed(trends)
        case "neg" | "not", _:
            return _times(-1, trends[0])
        case ">" | ">=", _:
            return _agreed([trends[0], _times(-1, trends[1])])
        case "<" | "<=", _:
            return _agreed([_times(-1, trends[0]), trends[1]])
        case "*", factors:
            return _agreed(
                _times(trend, *map(sign, factors[:place] + factors[place + 1 :]))
                for place, trend in enumerate(trends)
            )
        case "/", [top, bottom] if sign(bottom):
            return _agreed([_times(trends[0], sign(bottom)), _times(-1, trends[1], sign(top))])
        case "^", [base, exponent] if sign(base) == 1:
            return _agreed([_times(trends[0], sign(exponent)), _times(trends[1], sign(op("log", base)))])
    return None


def _times(*signs: int | None) -> int | None:
    if 0 in signs:
        return 0
    return None if None in signs else (-1) ** signs.count(-1)


def _agreed(signs: Iterable[int | None]) -> int | None:
    others = set(signs) - {0}
    return None if len(others) > 1 else next(iter(others), 0)
