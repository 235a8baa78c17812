"""The binders over a range of integers."""

from collections.abc import Callable, Iterator
from functools import reduce

from flint import fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.enclosures import NOT_NEGATIVE
from boundcheck.algebra.eventually import EventualReader, Frozen, undecided_if_rejected
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.algebra.reading import MOST_SUMMANDS, Reader
from boundcheck.algebra.records import Operator
from boundcheck.algebra.terms import Atom, Term, product, total
from boundcheck.builtins.binders.adding import MAX_TERMS, finite_sum
from boundcheck.builtins.binders.series import series
from boundcheck.builtins.functions.arithmetic import no_number
from boundcheck.builtins.functions.order import larger
from boundcheck.exact.outcomes import Rejected, TooLarge, Undecided, Undefined
from boundcheck.language.tree import Expr, Op, Var, body_at, infinity, number, op, ranged, size_of, variables

_LONGEST_STEP = 4
_USAGE = "body, i, low, high"


def _sum(run: Interpreter, body: Expr, index: Var, low: Expr, high: Expr) -> Value:
    if not infinity(high):
        return finite_sum(run, body, index, low, high)
    binder = op("sum", body, index, low, high)
    assert isinstance(binder, Op)
    return series(run, binder)


def _each(run: Interpreter, body: Expr, index: Var, *ends: Expr) -> Iterator[Value]:
    low, high = (int(run.arithmetic.integer(constant(run.value(end)), "an end of a range")) for end in ends)
    if high - low >= MAX_TERMS:
        raise TooLarge("a range has too many terms to go through")
    run.afford(max(0, high - low + 1) * (size_of(body) + 3))
    return (run.given(index.name, fmpq(i), lambda: run.value(body)) for i in range(low, high + 1))


def _largest(run: Interpreter, values: Iterator[Value]) -> Value:
    if (first := next(values, None)) is None:
        raise Undefined("the maximum or minimum of no terms")
    return reduce(lambda one, other: larger(run, one, other), values, first)


def _forall(run: Interpreter, body: Expr, index: Var, low: Expr, high: Expr) -> bool:
    if not infinity(high):
        return all(_each(run, body, index, low, high))
    binder = op("forall", body, index, low, high)
    assert isinstance(binder, Op)
    frozen, first = Frozen(run, binder), int(run.arithmetic.integer(run.value(low), "an end of a range"))
    for start in (max(first, 0) + 8, max(first, 0) + 1000):
        if not all(_each(run, body, index, low, number(start))):
            return False
        with undecided_if_rejected():
            read = EventualReader(frozen.reader, frozen.fresh.name, fmpq(start), whole=True)
            if not (truth := read.truth(frozen(body_at(binder, frozen.fresh)))) or read.settled:
                return truth
    raise Undecided


def with_ends(read: Reader, binder: Op, ends: list[Term], kind: str = "opaque") -> Atom:
    """The binder as an atom, whose last arguments are its finite ends."""
    shape = read.abstracted(op(binder.name, *binder.args[:2], number(0), number(0)))
    assert isinstance(shape.label, Op)
    places = (Var(f"_{len(shape.args) + place}") for place in (0, 1))
    label = op(
        binder.name,
        *shape.label.args[:2],
        *(end if infinity(end) else next(places) for end in binder.args[2:]),
    )
    return Atom(kind, *shape.args, *ends, label=label)


def read_indexed(read: Reader, binder: Op, value: Callable[[Expr], Term], kind: str = "opaque") -> Term:
    """Written out if it is short; else an atom, or a known atom and a few more terms."""
    body, name, *ends = ranged(binder)
    if infinity(ends[1]) == 1 and binder.name == "sum":
        return read.opaque(with_ends(read, binder, [read.integer(read.term(ends[0]))], kind), binder)
    if (closed := read.closed(binder)) is not None:
        return closed
    low, high = (read.integer(read.term(end)) for end in ends)
    if binder.name.endswith("_over"):
        read.need(high - low, NOT_NEGATIVE)

    def terms(end: Expr, shifts: range) -> list[Term]:
        return [value(body_at(binder, op("+", end, number(shift)))) for shift in shifts]

    length = (high - low + 1).rational
    if length is not None and length <= MOST_SUMMANDS:
        return _joined(read, binder.name, terms(ends[0], range(int(length.p))))
    if name not in variables(body):
        if not read.decide(high - low, NOT_NEGATIVE):
            return _joined(read, binder.name, [])
        if binder.name == "prod":
            return read.power(value(body), high - low + 1)
        return value(body) * (high - low + 1 if binder.name == "sum" else 1)
    for extra in range(_LONGEST_STEP + 1):
        shorter = with_ends(read, binder, [low, high - extra], kind)
        if shorter in read.context.defined and (
            not extra or read.decide(high - extra - low + 1, NOT_NEGATIVE)
        ):
            return _joined(read, binder.name, [shorter.term, *terms(ends[1], range(0, -extra, -1))])
    return read.opaque(with_ends(read, binder, [low, high], kind), binder)


def _joined(read: Reader, name: str, terms: list[Term]) -> Term:
    if name in ("sum", "prod"):
        return total(terms) if name == "sum" else product(terms)
    if not terms:
        raise Rejected("the maximum or minimum of no terms")
    way = 1 if name == "max_over" else -1
    return reduce(read.larger, [term * way for term in terms]) * way


def _record(name: str, evaluate: Callable[..., Value], **more: object) -> Operator:
    ways = {"read": lambda read, binder: read_indexed(read, binder, read.term)} | more
    return Operator(name=name, parameters=_USAGE, lazy=True, evaluate=evaluate, **ways)  # type: ignore[arg-type]


RECORDS = (
    _record("sum", _sum, reserved=True, sympy=lambda sympy, body, *limits: sympy.Sum(body, limits)),
    _record(
        "prod",
        lambda run, *parts: reduce(lambda one, other: run.tidy(one * other), _each(run, *parts), fmpq(1)),
        sympy=lambda sympy, body, *limits: sympy.Product(body, limits),
    ),
    _record("max_over", lambda run, *parts: _largest(run, _each(run, *parts))),
    _record("min_over", lambda run, *parts: -_largest(run, (-value for value in _each(run, *parts)))),
    _record("forall", _forall, read=no_number),
)
