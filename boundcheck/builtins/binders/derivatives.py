"""diff(body, x): by the chain rule, from the slopes in the functions' records."""

from functools import lru_cache

from flint import fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.eventually import EventualReader, Frozen, undecided_if_rejected
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Operator, Vocabulary
from boundcheck.algebra.terms import Term
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.language.tree import (
    CONNECTIVES,
    RELATIONS,
    Expr,
    Op,
    Var,
    body_at,
    fresh_name,
    infinity,
    minus,
    names_in,
    number,
    op,
    substitute,
    variables,
)

_ZERO, _ONE = number(0), number(1)


@lru_cache(maxsize=2000)
def slope_tree(expr: Expr, name: str, vocabulary: Vocabulary) -> Expr:
    """Where both the tree and this one have values, the tree is smooth, and this is its derivative."""
    if name not in variables(expr) or not isinstance(expr, Op):
        return _ONE if expr == Var(name) else _ZERO
    if expr.name == "diff":
        return slope_tree(written_out(expr, vocabulary), name, vocabulary)
    if expr.name in RELATIONS:  # it keeps its truth nearby, unless its sides are equal
        gap = minus(*expr.args)
        return op("/", op("*", _ZERO, slope_tree(gap, name, vocabulary)), gap)
    if expr.name in ("ind", *CONNECTIVES):
        return op("+", *(slope_tree(arg, name, vocabulary) for arg in expr.args))
    if expr.name == "sum" and not any(infinity(end) or name in variables(end) for end in expr.args[2:]):
        index = Var(fresh_name("i", names_in(expr)))
        return op("sum", slope_tree(body_at(expr, index), name, vocabulary), index, *expr.args[2:])
    record = vocabulary.operators.get(expr.name)
    if record is not None and record.slopes is not None:
        pairs = zip(record.slopes(*expr.args), expr.args, strict=True)
        return op(
            "+",
            *(_times(own, slope_tree(arg, name, vocabulary)) for own, arg in pairs if name in variables(arg)),
        )
    if record is not None and record.definition:
        return slope_tree(record.written_out(*expr.args), name, vocabulary)
    raise Rejected(f"no derivative of {expr.name}(…) is known")


def _times(one: Expr, other: Expr) -> Expr:
    return other if one == _ONE else one if other == _ONE else op("*", one, other)


def written_out(binder: Op, vocabulary: Vocabulary) -> Expr:
    """A tree that equals the derivative wherever it has a value. The derivative may exist at more points."""
    body, index, point = binder.args
    assert isinstance(index, Var)
    both = op("+", op("*", _ZERO, body), slope_tree(body, index.name, vocabulary))
    return substitute(both, {index.name: point})


def _diff(run: Interpreter, *parts: Expr) -> Value:
    binder = op("diff", *parts)
    assert isinstance(binder, Op)
    run.value(body_at(binder, parts[2]))
    with undecided_if_rejected():
        try:
            tree = written_out(binder, run.vocabulary)
            run.afford(getattr(tree, "size", 1))
            return run.value(tree)
        except Undefined:
            return _by_definition(run, binder)


def _by_definition(run: Interpreter, binder: Op) -> Value:
    """The limit of the difference quotient, from both sides."""
    frozen, point, limits = Frozen(run, binder), binder.args[2], []
    run.afford(8000)
    for way in (1, -1):
        step = op("/", number(way), frozen.fresh)
        quotient = op("/", minus(body_at(binder, op("+", point, step)), body_at(binder, point)), step)
        read = EventualReader(frozen.reader, frozen.fresh.name, fmpq(3))
        term = read.term(frozen(quotient))
        if (limit := read.tail.limit(term)) is None:
            read.tail.sign(read.tail.of(term).limit)
            raise Undefined("the derivative is infinite")
        limits.append(frozen.value(limit))
    if run.sign(limits[0] - limits[1]):
        raise Undefined("the body has a corner, and so no derivative")
    return limits[0]


def _read(read: Reader, binder: Op) -> Term:
    try:
        return read.within(read.context).term(written_out(binder, read.scope.vocabulary))
    except Undefined:  # which says nothing about the derivative
        raise Undecided from None


class _Diff(Operator):
    def takes(self, count: int) -> bool:
        return count in (2, 3)


RECORDS = (
    _Diff(
        name="diff",
        parameters="body, x",
        lazy=True,
        evaluate=_diff,
        read=_read,
        sympy=lambda sympy, body, x, point: sympy.Subs(sympy.Derivative(body, x), x, point),
    ),
)
