"""Factorials and binomial coefficients."""

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Operator
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undefined


def _factorial(run: Interpreter, value: Value) -> Value:
    n = run.arithmetic.integer(constant(value), "the argument of factorial")
    if n < 0:
        raise Undefined("the factorial of a negative number")
    return run.tidy(run.arithmetic.factorial(n))


def _binomial(run: Interpreter, *values: Value) -> Value:
    n, i = (run.arithmetic.integer(constant(value), "an argument of binomial") for value in values)
    return run.tidy(run.arithmetic.binomial(n, i))


RECORDS = (
    Operator(
        name="factorial",
        parameters="n",
        evaluate=_factorial,
        read=Reader.factorial,
        span=Interval.factorial,
        whole=True,
        sympy="factorial",
        reserved=True,
    ),
    Operator(
        name="binomial",
        parameters="n, k",
        evaluate=_binomial,
        read=Reader.binomial,
        whole=True,
        sympy="binomial",
        reserved=True,
    ),
)
