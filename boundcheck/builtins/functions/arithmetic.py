"""The signs of arithmetic and of logic."""

from functools import reduce
from typing import NoReturn

from flint import arb, fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.algebra.piecewise import Piece
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Operator, slope
from boundcheck.algebra.terms import product, total
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Rejected, Undecided
from boundcheck.language.tree import PREDICATES, RELATIONS, Expr, Num, Op, minus, number, op, operators

_ZERO, _ONE = fmpq(0), fmpq(1)


def _add(run: Interpreter, first: Expr, *others: Expr) -> Value:
    value = run.value(first)
    for other in others:
        value = run.tidy(value + run.value(other))
    return value


def _multiply(run: Interpreter, first: Expr, *others: Expr) -> Value:
    value = run.value(first)
    for other in others:
        value = run.tidy(value * run.value(other))
    return value


def divide(run: Interpreter, top: Value, bottom: Value) -> Value:
    return run.tidy(run.arithmetic.divide(top, constant(bottom)))


def _power(run: Interpreter, base: Value, exponent: Value) -> Value:
    if isinstance(base, Piece):
        return base**exponent
    return run.tidy(run.arithmetic.power(base, constant(exponent)))


def _power_span(base: Interval, exponent: Interval) -> Interval:
    if exponent.low is not None and exponent.low == exponent.high and exponent.low.q == 1:
        return base ** int(exponent.low.p)
    if base.signs() == {1} or (-1 not in base.signs() and exponent.signs() == {1}):
        return (base.log() * exponent).exp()
    return Interval()


def _power_slopes(base: Expr, exponent: Expr) -> tuple[Expr, ...]:
    if isinstance(exponent, Num) and exponent.value.q == 1 and exponent.value >= 1:
        return op("*", exponent, op("^", base, Num(exponent.value - 1))), number(0)
    return slope("b*a^b/a", "a^b*log(a)", parameters="a, b")(base, exponent)


def _indicator(run: Interpreter, condition: Expr) -> Value:
    try:
        return _ONE if run.value(condition) else _ZERO
    except Undecided:
        if not run.arithmetic.hulls or not operators(condition).isdisjoint(PREDICATES):
            raise
    if not all(arb(run.value(side)).is_finite() for side in _differences(condition)):
        raise Undecided
    return arb(0).union(arb(1))


def _differences(condition: Expr) -> list[Expr]:
    assert isinstance(condition, Op)
    if condition.name in RELATIONS:
        return [minus(*condition.args)]
    return [each for part in condition.args for each in _differences(part)]


def no_number(*_: object) -> NoReturn:
    raise Rejected("a number was expected")


RECORDS = (
    Operator(
        name="+",
        parameters="a, …",
        lazy=True,
        evaluate=_add,
        read=lambda read, expr: total(list(map(read.term, expr.args))),
        span=lambda *parts: reduce(Interval.__add__, parts),
        slopes=lambda *parts: (number(1),) * len(parts),
        continuous=True,
        total=True,
        sympy="Add",
    ),
    Operator(
        name="*",
        parameters="a, …",
        lazy=True,
        evaluate=_multiply,
        read=lambda read, expr: product(list(map(read.term, expr.args))),
        span=lambda *parts: reduce(Interval.__mul__, parts),
        slopes=lambda *parts: tuple(op("*", *parts[:i], *parts[i + 1 :]) for i in range(len(parts))),
        continuous=True,
        total=True,
        sympy="Mul",
    ),
    Operator(
        name="neg",
        parameters="x",
        evaluate=lambda _, value: -value,
        read=lambda _, term: -term,
        span=Interval.__neg__,
        slopes=slope("-1"),
        continuous=True,
        total=True,
        sympy=lambda _, value: -value,
    ),
    Operator(
        name="/",
        parameters="a, b",
        evaluate=divide,
        read=Reader.divide,
        span=Interval.__truediv__,
        slopes=slope("1/b", "-a/b^2", parameters="a, b"),
        continuous=True,
        sympy=lambda _, top, bottom: top / bottom,
    ),
    Operator(
        name="^",
        parameters="a, b",
        evaluate=_power,
        read=lambda read, base, exponent: read.power(base, exponent),
        span=_power_span,
        slopes=_power_slopes,
        sympy="Pow",
    ),
    Operator(
        name="ind",
        parameters="condition",
        lazy=True,
        evaluate=_indicator,
        read=lambda read, expr: read.indicator(expr.args[0]),
        span=lambda _: Interval(_ZERO, _ONE),
        total=True,
        whole=True,
        sympy=lambda sympy, condition: sympy.Piecewise((1, condition), (0, True)),
        reserved=True,
    ),
    Operator(
        name="not",
        parameters="A",
        evaluate=lambda _, truth: not truth,
        read=no_number,
        total=True,
        sympy="Not",
    ),
    *(
        Operator(
            name=name,
            parameters="A, …",
            lazy=True,
            evaluate=lambda run, *conditions, join=join: join(map(run.value, conditions)),
            read=no_number,
            total=True,
            sympy=name.title(),
        )
        for name, join in (("and", all), ("or", any))
    ),
)
