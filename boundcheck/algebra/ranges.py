"""What an expression can be over a whole box of points, by interval arithmetic.

The answers are one-sided: a range holds every value that the expression takes, and `may_be` is
False only when it is certain. Whatever is not understood gets the whole line.
"""

from collections.abc import Mapping
from functools import reduce

from flint import arb, fmpq

from boundcheck.exact.interval import Interval
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var

Box = Mapping[str, Interval]

_UNIT = Interval(fmpq(0), fmpq(1))
_TWO = Interval.point(fmpq(2))


def may_be(truth: bool, condition: Expr, box: Box) -> bool:
    """Could the condition be defined, and have this truth value, somewhere in the box?"""
    assert isinstance(condition, Op)
    name, args = condition.name, condition.args
    if name == "not":
        return may_be(not truth, args[0], box)
    if name in RELATIONS:
        signs = (range_of(args[0], box) - range_of(args[1], box)).signs()
        return bool(signs & RELATIONS[name] if truth else signs - RELATIONS[name])
    answers = (may_be(truth, arg, box) for arg in args)
    return all(answers) if (name == "and") == truth else any(answers)


def range_of(expr: Expr, box: Box) -> Interval:
    if isinstance(expr, Num):
        return Interval.point(expr.value)
    if isinstance(expr, Var):
        return box.get(expr.name, Interval())
    if expr.name in ("ind", "P"):
        return _UNIT
    if expr.name in ("sum", "E"):
        return Interval()
    match expr.name, [range_of(arg, box) for arg in expr.args]:
        case "+", parts:
            return reduce(Interval.__add__, parts)
        case "*", parts:
            return reduce(Interval.__mul__, parts)
        case "neg", [inner]:
            return -inner
        case "/", [top, bottom]:
            return top / bottom
        case "^", [base, exponent]:
            return _power(base, exponent)
        case "e", _:
            return Interval.around(arb.const_e)
        case "pi", _:
            return Interval.around(arb.pi)
        case "exp", [inner]:
            return inner.exp()
        case "log", [inner]:
            return inner.log()
        case "log2", [inner]:
            return inner.log() / _TWO.log()
        case "sqrt", [inner]:
            return inner.root(2)
        case "abs", [inner]:
            return abs(inner)
        case "floor", [inner]:
            return inner.floor()
        case "ceil", [inner]:
            return -(-inner).floor()
        case "factorial", [inner]:
            return inner.factorial()
        case "max", parts:
            return _largest(parts)
        case "min", parts:
            return -_largest([-part for part in parts])
    return Interval()


def _largest(parts: list[Interval]) -> Interval:
    return reduce(Interval.__and__, (Interval(part.low) for part in parts), reduce(Interval.__or__, parts))


def _power(base: Interval, exponent: Interval) -> Interval:
    if exponent.low is not None and exponent.low == exponent.high and exponent.low.q == 1:
        return base ** int(exponent.low.p)
    if base.signs() == {1} or (-1 not in base.signs() and exponent.signs() == {1}):
        return (base.log() * exponent).exp()
    return Interval()
