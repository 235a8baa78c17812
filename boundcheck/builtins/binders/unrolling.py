"""Binders over a few integers, written out term by term."""

from collections.abc import Callable, Collection

from boundcheck.exact.outcomes import TooLarge, Undefined
from boundcheck.language.tree import OVER_INTEGERS, Expr, Op, body_at, infinity, mapped, number, op, variables

MOST_TERMS = 400
TRUE, FALSE = op("==", number(0), number(0)), op("==", number(0), number(1))
_JOINED = {"sum": "+", "prod": "*", "max_over": "max", "min_over": "min", "forall": "and"}
_EMPTY = {"sum": number(0), "prod": number(1), "forall": TRUE}
NO_VALUE = op("/", number(1), number(0))

Whole = Callable[[Expr], int | None]
"""The value of an index, or None if it has variables."""


def unrolled(expr: Expr, names: Collection[str], whole: Whole) -> Expr:
    """Each binder that mentions one of the names is written out, where its ends are known. So is each index."""
    if not isinstance(expr, Op) or variables(expr).isdisjoint(names):
        return expr
    if expr.name == "at" and (index := whole(expr.args[1])) is not None:
        return op("at", expr.args[0], number(index))
    if expr.name in OVER_INTEGERS and not infinity(expr.args[3]):
        try:
            low, high = map(whole, expr.args[2:])
        except Undefined:
            return op("==", NO_VALUE, NO_VALUE) if expr.name == "forall" else NO_VALUE
        if low is not None and high is not None:
            if high - low >= MOST_TERMS:
                raise TooLarge("a range has too many terms to write out")
            terms = [unrolled(body_at(expr, number(i)), names, whole) for i in range(low, high + 1)]
            return op(_JOINED[expr.name], *terms) if terms else _EMPTY.get(expr.name, NO_VALUE)
    return mapped(expr, lambda part, _: unrolled(part, names, whole))
