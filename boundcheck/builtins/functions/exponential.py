"""The exponential, and what is made of it. Normal forms know these by their own laws: see `algebra/elementary.py`."""

from flint import arb, fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Operator, defined, slope
from boundcheck.algebra.terms import Term, total
from boundcheck.builtins.functions.arithmetic import divide
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undefined
from boundcheck.language.tree import Expr, Num, Op

_ONE, _HALF = fmpq(1), fmpq(1, 2)
_UNIT = Num(_ONE)


def _log(run: Interpreter, argument: Expr) -> Value:
    """log(1 + x) keeps an x that is too small to change a ball around 1."""
    summands = list(argument.args) if isinstance(argument, Op) and argument.name == "+" else []
    if _UNIT not in summands:
        return run.arithmetic.log(constant(run.value(argument)))
    summands.remove(_UNIT)
    rest = constant(run.tidy(sum(map(run.value, summands), fmpq(0))))
    return rest.log1p() if type(rest) is arb and abs(rest) < 0.5 else run.arithmetic.log(rest + 1)


def _sqrt(run: Interpreter, value: Value) -> Value:
    if run.arithmetic.sign(constant(value)) < 0:
        raise Undefined("the square root of a negative number")
    return run.arithmetic.power(value, _HALF)


def _kl(run: Interpreter, p: Value, q: Value) -> Value:
    divergence: Value = fmpq(0)
    for mass, other in ((p, q), (1 - p, 1 - q)):
        if run.sign(mass) < 0 or run.sign(other) < 0:
            raise Undefined("an argument of kl is not a probability")
        if run.sign(mass) > 0:
            if run.sign(other) == 0:
                raise Undefined("kl is infinite")
            divergence = divergence + mass * run.arithmetic.log(constant(divide(run, mass, other)))
    return divergence


def _read_kl(read: Reader, p: Term, q: Term) -> Term:
    for mass in (p, q, 1 - p, 1 - q):
        read.need(mass, NOT_NEGATIVE)
    pairs = ((p, q), (1 - p, 1 - q))
    return total(
        mass * (read.log(mass) - read.log(other)) for mass, other in pairs if read.decide(mass, POSITIVE)
    )


_SMOOTH = {"continuous": True, "reserved": True}
RECORDS = (
    Operator(
        name="e",
        parameters="",
        evaluate=lambda run: run.arithmetic.exp(_ONE),
        read=lambda read: read.exp(Term.of(1)),
        span=lambda: Interval.around(arb.const_e),
        total=True,
        sympy=lambda sympy: sympy.E,
    ),
    Operator(
        name="pi",
        parameters="",
        evaluate=lambda run: run.arithmetic.pi(),
        read=lambda _: elementary.PI,
        span=lambda: Interval.around(arb.pi),
        total=True,
        sympy=lambda sympy: sympy.pi,
    ),
    Operator(
        name="exp",
        parameters="x",
        evaluate=lambda run, value: run.arithmetic.exp(constant(value)),
        read=Reader.exp,
        span=Interval.exp,
        slopes=slope("exp(x)"),
        continuous=True,
        total=True,
        sympy="exp",
        reserved=True,
    ),
    Operator(
        name="log",
        parameters="x",
        lazy=True,
        evaluate=_log,
        read=lambda read, call: read.log(read.term(call.args[0])),
        span=Interval.log,
        slopes=slope("1/x"),
        continuous=True,
        sympy="log",
        reserved=True,
    ),
    Operator(
        name="sqrt",
        parameters="x",
        evaluate=_sqrt,
        read=lambda read, term: read.power(term, Term.of(_HALF)),
        span=lambda inner: inner.root(2),
        slopes=slope("1/(2*sqrt(x))"),
        continuous=True,
        sympy="sqrt",
        reserved=True,
    ),
    defined("log2", "x", "log(x)/log(2)", **_SMOOTH),
    defined("sinh", "x", "(exp(x) - exp(-x))/2", total=True, sympy="sinh", **_SMOOTH),
    defined("cosh", "x", "(exp(x) + exp(-x))/2", total=True, sympy="cosh", **_SMOOTH),
    defined(
        "tanh",
        "x",
        "1 - 2/(exp(2*x) + 1)",
        read=lambda read, term: 1 - 2 / (read.exp(term * 2) + 1),
        total=True,
        sympy="tanh",
        **_SMOOTH,
    ),
    defined("asinh", "x", "log(x + sqrt(x^2 + 1))", continuous=True, total=True, sympy="asinh"),
    defined("atanh", "x", "(log(1 + x) - log(1 - x))/2", continuous=True, sympy="atanh"),
    Operator(
        name="kl",
        parameters="p, q",
        evaluate=_kl,
        read=_read_kl,
        slopes=slope(
            "log(p/q) - log((1 - p)/(1 - q))", "(q - p)/(q*(1 - q)) + 0*log(p*(1 - p))", parameters="p, q"
        ),
        sympy=lambda sympy, p, q: sympy.log(p**p * (1 - p) ** (1 - p) / (q**p * (1 - q) ** (1 - p))),
        reserved=True,
    ),
)
