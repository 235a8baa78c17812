"""E[…] and P[…], and the law `Any`. The mean over each draw is left to its law's record."""

from contextlib import suppress
from typing import NoReturn

from flint import fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.enclosures import POSITIVE
from boundcheck.algebra.eventually import Frozen, undecided_if_rejected
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.piecewise import NotPolynomial
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.algebra.records import Law, Operator
from boundcheck.algebra.terms import Term
from boundcheck.builtins.functions.arithmetic import no_number
from boundcheck.builtins.laws import copies
from boundcheck.builtins.laws.monomials import NoClosedForm
from boundcheck.builtins.laws.outcomes import over_draws
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.language.tree import Expr, Op, drawn, op, variables


def integrand(expr: Op) -> Expr:
    return op("ind", expr.args[0]) if expr.name == "P" else expr.args[0]


def mean_of(body: Expr, draws: tuple[Expr, ...]) -> Op:
    """E[body], or P[event] if the body is an indicator."""
    whole = (
        op("P", body.args[0], *draws)
        if isinstance(body, Op) and body.name == "ind"
        else op("E", body, *draws)
    )
    assert isinstance(whole, Op)
    return whole


def _copied(draws: tuple[Expr, ...]) -> Expr | None:
    return next((draw for draw in draws if isinstance(draw, Op) and draw.name == "~[]"), None)


def _evaluate(run: Interpreter, body: Expr, *draws: Expr) -> Value:
    whole = op("E", body, *draws)
    assert isinstance(whole, Op)
    if run.reads_piece(whole.free):
        raise NotPolynomial  # only one variable at a time is a piece
    if (draw := _copied(draws)) is None:
        return over_draws(run, body, draws)
    law = run.vocabulary.laws[drawn(draw)[0].name]
    reduced = copies.as_sum(whole, draw, law) or copies.as_extreme(whole, draw, law)
    if reduced and run.arithmetic.integer(run.value(reduced[0]), "an end of a range") >= 1:
        return run.value(reduced[1])

    def index_of(index: Expr) -> int | None:
        return None if variables(index) else int(run.arithmetic.integer(run.value(index), "an index"))

    frozen = Frozen(run, whole)(whole)
    assert isinstance(frozen, Op)
    with undecided_if_rejected():
        return run.value(copies.one_by_one(frozen, _copied(frozen.args[1:]) or draw, index_of))


def _read(read: Reader, expr: Op) -> Term:
    """A closed form shows on its way that the mean has a value, and assumes nothing."""
    body, draws = integrand(expr), expr.args[1:]
    laws = [read.scope.vocabulary.laws.get(drawn(draw)[0].name) for draw in draws]
    for draw, law in zip(draws, laws, strict=True):
        (tree, names), known = drawn(draw), law is not None
        if (
            law is None
            or not law.takes(len(tree.args))
            or law.counts(len(tree.args)) not in (None, len(names))
        ):
            raise Rejected("a law has the wrong parameters" if known else "a law is unknown")
    if all(law and law.finite for law in laws) and (value := read.closed(expr)) is not None:
        return value
    try:
        return _closed_form(read.within(read.context), body, draws)
    except Unsettled:
        raise
    except (Undefined, Rejected):
        return read.opaque(read.abstracted(mean_of(body, draws)), expr)


def _closed_form(read: Reader, body: Expr, draws: tuple[Expr, ...]) -> Term:
    if not draws:
        return read.term(body)
    laws = read.scope.vocabulary.laws
    if (draw := _copied(draws)) is None:
        term: Term = laws[drawn(draws[0])[0].name].read(read, body, list(draws))
        return term
    whole = op("E", body, *draws)
    assert isinstance(whole, Op)
    reduced = copies.as_sum(whole, draw, laws[drawn(draw)[0].name])
    if reduced and read.decide(read.integer(read.term(reduced[0])), POSITIVE):
        single = reduced[1]
    else:
        single = copies.one_by_one(whole, draw, lambda index: _whole(read, index))
    assert isinstance(single, Op)
    return _closed_form(read, single.args[0], single.args[1:])


def _whole(read: Reader, index: Expr) -> int | None:
    with suppress(Rejected):
        if not variables(index) and (value := read.integer(read.term(index)).rational) is not None:
            return int(value.p)
    return None


def _arbitrary(*_: object) -> NoReturn:
    raise Undecided("an arbitrary law has no one mean")


def _no_closed_form(*_: object) -> NoReturn:
    raise NoClosedForm


RECORDS = (
    Operator(name="E", parameters="body, …", lazy=True, evaluate=_evaluate, read=_read),
    Operator(
        name="P",
        parameters="event, …",
        lazy=True,
        evaluate=lambda run, event, *draws: _evaluate(run, op("ind", event), *draws),
        read=_read,
        span=lambda *_: Interval(fmpq(0), fmpq(1)),
    ),
    # converges(E[…]) says that the expectation has a value if its body has one almost surely.
    Operator(name="converges", parameters="mean", lazy=True, evaluate=_arbitrary, read=no_number),
    Law(
        name="Any",
        parameters="law",
        evaluate=_arbitrary,
        read=_no_closed_form,
        conditions=lambda _: [],
        support=lambda *_: [],
        counts=lambda _: None,
    ),
)
