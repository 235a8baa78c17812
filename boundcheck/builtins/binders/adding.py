"""sum(term, i, low, high): in closed form where there is one, else term by term, else enclosed in blocks."""

import contextlib
import heapq
from collections.abc import Callable

from flint import arb, ctx, fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.piecewise import NotPolynomial
from boundcheck.exact.enclosure import precision
from boundcheck.exact.outcomes import Postponed, TooLarge, Undecided
from boundcheck.language.tree import Expr, Num, Op, Var, size_of, variables

MAX_TERMS = 2 * 10**6
_FEW_TERMS = 24
_LONG_SUM = 2000
_PATIENT_BITS = 2**20
"""An arithmetic that writes out rationals this long has the time for blocks."""
_TOO_LONG = "a sum has too many terms to add up"
_ZERO, _ONE, _HALF = fmpq(0), fmpq(1), fmpq(1, 2)


def finite_sum(run: Interpreter, body: Expr, index: Var, *ends: Expr) -> Value:
    if run.reads_piece(variables(ends[0]) | variables(ends[1])):
        raise NotPolynomial
    low, high = (int(run.arithmetic.integer(run.value(end), "an end of a sum")) for end in ends)
    size, alone = size_of(body), not run.reads_piece(variables(body) - {index.name})

    def term() -> Value:
        return run.value(body)

    if high - low > _FEW_TERMS and alone:
        with contextlib.suppress(NotPolynomial):
            return run.tidy(
                sum((part.total() for part in run.pieces(index.name, low, high, term, size)), _ZERO)
            )
        if high - low > _LONG_SUM and (closed := by_zeta(run, body, index, low, high)) is not None:
            return closed
    work = max(0, high - low + 1) * (size + 3)
    if high - low >= MAX_TERMS or (high - low > _LONG_SUM and work > run.budget.left):
        if not alone:
            raise NotPolynomial
        if run.arithmetic.exact_bits < _PATIENT_BITS:
            raise Postponed(_TOO_LONG)

        def term_at(where: Value) -> Value:
            run.budget.spend(2 * size + 10)
            return run.given(index.name, where, term)

        return run.arithmetic.approximate(lambda: _by_blocks(term_at, low, high))
    run.afford(work)
    total: Value = _ZERO
    for i in range(low, high + 1):
        total = run.tidy(total + run.given(index.name, fmpq(i), term))
        if i % 1024 == 0:
            run.budget.spend(0)  # looks at the clock
    return total


def by_zeta(run: Interpreter, body: Expr, index: Var, low: int, high: int | None) -> Value | None:
    """Sums of c/i^s, through the digamma and Hurwitz zeta functions."""
    match body:
        case Op("/", [scale, Op("^", [base, Num(order)])]):
            pass
        case Op("/", [scale, Op("sqrt", [base])]):
            order = _HALF
        case Op("/", [scale, base]):
            order = _ONE
        case _:
            return None
    if base != index or index.name in variables(scale) or low < 1 or not 0 < order < 100:
        return None
    if high is None:
        run.afford(100)
        return (
            run.value(scale) * run.arithmetic.approximate(lambda: arb(order).zeta(arb(low)))
            if order > 1
            else None
        )
    if (
        run.arithmetic.exact_bits > 2 * order * high and high - low < MAX_TERMS
    ):  # short enough to have exactly
        return None
    first, after = arb(low), arb(high + 1)
    run.afford(200)
    return run.value(scale) * run.arithmetic.approximate(
        lambda: (
            after.digamma() - first.digamma()
            if order == 1
            else arb(order).zeta(first) - arb(order).zeta(after)
        )
    )


def _by_blocks(term: Callable[[Value], Value], low: int, high: int) -> arb:
    """A term at a ball encloses every term in it. The widest block is halved, once for each bit of precision."""

    def block(first: int, last: int) -> tuple[arb, int, int, arb]:
        try:
            ball = arb(term(fmpq(first) if first == last else arb(first).union(arb(last)))) * (
                last - first + 1
            )
        except Undecided:
            ball = arb.nan()
        return -ball.rad() if ball.is_finite() else arb.neg_inf(), first, last, ball

    halvings, total = ctx.prec, arb(0)
    with precision(64 + min(halvings, max(abs(low), abs(high)).bit_length())):
        blocks = [block(low, high)]
        for _ in range(min(halvings, high - low)):
            _, first, last, ball = heapq.heappop(blocks)
            if first == last:
                total += ball
                continue
            heapq.heappush(blocks, block(first, (first + last) // 2))
            heapq.heappush(blocks, block((first + last) // 2 + 1, last))
        total = sum((ball for *_, ball in blocks), total)
    if not total.is_finite():  # some term may have no value
        raise TooLarge(_TOO_LONG)
    return total
