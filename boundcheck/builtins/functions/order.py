"""Functions with corners and jumps."""

from functools import reduce

from flint import arb, fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.algebra.records import Operator, defined, slope
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided
from boundcheck.language.tree import RELATIONS, Expr, number, op

_AT_LEAST = RELATIONS[">="]


def _abs(run: Interpreter, value: Value) -> Value:
    return abs(value) if isinstance(value, arb) else value if run.compare(value, _AT_LEAST) else -value


def larger(run: Interpreter, one: Value, other: Value) -> Value:
    try:
        return one if run.compare(one - other, _AT_LEAST) else other
    except Undecided:
        if not isinstance(one - other, arb):
            raise
        return arb(one).max(arb(other))


def _largest(*parts: Interval) -> Interval:
    return reduce(Interval.__and__, (Interval(part.low) for part in parts), reduce(Interval.__or__, parts))


def _choice_slopes(name: str, parts: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """1 for the argument that is chosen, 0 for the others, and no value at a tie."""
    chosen = [op("ind", op("==", part, op(name, *parts))) for part in parts]
    alone = op("ind", op("==", op("+", *chosen), number(1)))
    return tuple(op("/", each, alone) for each in chosen)


def _floor(run: Interpreter, value: Value) -> Value:
    if run.arithmetic.hulls and isinstance(value, arb):
        return value.floor()
    return fmpq(run.arithmetic.floor(constant(value)))


RECORDS = (
    Operator(
        name="abs",
        parameters="x",
        evaluate=_abs,
        read=lambda read, term: read.larger(term, -term),
        span=abs,
        slopes=slope("x/abs(x)"),
        continuous=True,
        total=True,
        sympy="Abs",
        reserved=True,
    ),
    Operator(
        name="max",
        parameters="a, …",
        evaluate=lambda run, *values: reduce(lambda one, other: larger(run, one, other), values),
        read=lambda read, *terms: reduce(read.larger, terms),
        span=_largest,
        slopes=lambda *parts: _choice_slopes("max", parts),
        continuous=True,
        total=True,
        sympy="Max",
        reserved=True,
    ),
    Operator(
        name="min",
        parameters="a, …",
        evaluate=lambda run, *values: (
            -reduce(lambda one, other: larger(run, one, other), [-v for v in values])
        ),
        read=lambda read, *terms: -reduce(read.larger, [-term for term in terms]),
        span=lambda *parts: -_largest(*(-part for part in parts)),
        slopes=lambda *parts: _choice_slopes("min", parts),
        continuous=True,
        total=True,
        sympy="Min",
        reserved=True,
    ),
    Operator(
        name="floor",
        parameters="x",
        evaluate=_floor,
        read=lambda read, term: read.floor(term),
        span=Interval.floor,
        slopes=slope("0/(x - floor(x))"),
        total=True,
        whole=True,
        sympy="floor",
        reserved=True,
    ),
    defined("ceil", "x", "-floor(-x)", total=True, whole=True, sympy="ceiling", reserved=True),
    defined("sign", "x", "ind(x > 0) - ind(x < 0)", total=True, whole=True, sympy="sign"),
    defined("mod", "a, b", "a - b*floor(a/b)", sympy="Mod"),
)
