"""integral(body, x, low, high): by Arb's integration, with singular and infinite ends bounded by their growth."""

from fractions import Fraction

from flint import acb, arb, fmpq

from boundcheck.algebra.arithmetic import Discs, Value
from boundcheck.algebra.eventually import EventualReader, Frozen
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Operator
from boundcheck.algebra.terms import Term
from boundcheck.builtins.binders.approximating import (
    HULLS,
    Body,
    enclosed,
    middle,
    orientation,
    stretched,
    with_fresh_index,
)
from boundcheck.builtins.binders.indexed import with_ends
from boundcheck.exact.enclosure import dyadic
from boundcheck.exact.outcomes import Undefined
from boundcheck.exact.rationals import to_fraction
from boundcheck.language.tree import Expr, Op, Var, infinity, number, op, ranged, substitute, variables
from boundcheck.runtime.errors import LimitError

_DISCS = Discs(2**10)
_STARTS = [fmpq(2) ** power for power in (3, 6, 12, 32, 90)]
_READING = 4000
_MOST_CUTS = 3
_FAR = 2**20


def _integral(run: Interpreter, *parts: Expr) -> Value:
    binder = op("integral", *parts)
    assert isinstance(binder, Op)
    if not (way := orientation(run, *parts[2:])):
        return fmpq(0)
    (body, name), (low, high) = with_fresh_index(binder), parts[2:][::way]
    return enclosed(
        run, binder, lambda bits: _Integration(run, body, name, bits).between(low, high, _MOST_CUTS) * way
    )


class _Integration:
    def __init__(self, run: Interpreter, body: Expr, name: str, bits: int) -> None:
        self._run, self._tree, self._name, self._bits = run.in_arithmetic(HULLS), body, name, bits
        self._body = Body(run, body, name)

    def between(self, low: Expr, high: Expr, cuts: int) -> arb:
        """A point inside at which the body is unbounded becomes an end, if it is a simple fraction."""
        if self._is_regular(low) and self._is_regular(high):
            value = self._proper(self._body, self._ball(low), self._ball(high))
        else:
            centre = middle(low, high)
            value = self._half(centre, low) + self._half(centre, high)
        if value.is_finite() or not cuts or (cut := self._trouble(low, high)) is None:
            return value
        return self.between(low, cut, cuts - 1) + self.between(cut, high, cuts - 1)

    def _ball(self, end: Expr) -> arb:
        return arb(self._run.value(end))

    def _is_regular(self, end: Expr) -> bool:
        try:
            return not infinity(end) and arb(self._body.at(self._ball(end) + arb(0, 2**-30))).is_finite()
        except Undefined:
            return False

    def _half(self, centre: Expr, end: Expr) -> arb:
        if self._is_regular(end):
            way = orientation(self._run, centre, end)
            return self._proper(self._body, self._ball(centre), self._ball(end)) * way
        far = op("*", *stretched(self._tree, self._name, centre, end))
        growing = op("exp", Var(self._name))  # in which powers are smooth, and the range is short
        near = Body(self._run, op("*", substitute(far, {self._name: growing}), growing), self._name)
        frozen = Frozen(self._run, substitute(far, {self._name: number(1)}))
        total, done, best = arb(0), fmpq(1), arb.nan()
        for start in _STARTS:
            self._run.afford(_READING)
            read = EventualReader(frozen.reader, self._name, start)
            term = read.term(frozen(far))
            if not read.converges(term, series=False):
                raise Undefined("the integral does not converge absolutely")
            total, done = total + self._proper(near, arb(done).log(), arb(start).log()), start
            if read.settled:
                growth = read.tail.of(term)
                best = total + (growth.spread * read.tail.integral(growth.scale)).ball() if term else total
            if not total.is_finite() or (
                best.is_finite() and best.rad() <= 4 * total.rad() + abs(best) / 2**self._bits
            ):
                break
        return best

    def _proper(self, body: Body, low: arb, high: arb) -> arb:
        raised: list[Exception] = []

        def at(z: acb, holomorphic: bool) -> acb:
            try:
                if not raised:
                    return acb(body.at(z, _DISCS) if holomorphic else body.at(z.real))
            except Undefined as error:  # on the real line, this is so on a whole piece of the range
                raised.extend([error] * (not holomorphic and z.real.rad() > 0))
            except Exception as error:  # Arb cannot pass it on
                raised.append(error)
            return acb(arb.nan(), arb.nan())

        tolerance = arb(2) ** -self._bits
        size = abs(at(acb((low + high) / 2), False)).mid() + abs(at(acb(low), False)).mid()
        least = tolerance * (size.min(arb(1)) if size > 0 else tolerance)
        value = acb.integral(
            at, low, high, rel_tol=tolerance, abs_tol=least, eval_limit=self._bits**2, use_heap=True
        )
        if raised:
            raise raised[0]
        return value.real if value.is_finite() else arb.nan()

    def _trouble(self, low: Expr, high: Expr) -> Expr | None:
        ends = [arb(_FAR * infinity(end)) if infinity(end) else self._ball(end) for end in (low, high)]
        if not ends[0] < ends[1]:
            return None
        try:
            left, right = dyadic(ends[0].upper()), dyadic(ends[1].lower())
        except LimitError:  # an end is too far out for bisection
            return None
        margin = min(right - left, fmpq(1)) / 2**12
        pending = [(left + margin, right - margin)]
        for _ in range(600):
            if not pending:
                break
            left, right = pending.pop()
            if not arb(self._body.at(arb(left).union(arb(right)))).is_finite():
                if right - left < margin**3:
                    guess = Fraction(to_fraction(left)).limit_denominator(1000)
                    return number(guess) if ends[0] < arb(number(guess).value) < ends[1] else None
                pending += [(left, (left + right) / 2), ((left + right) / 2, right)]
        return None


def read_over_reals(read: Reader, binder: Op) -> Term:
    body, name, low, high = ranged(binder)
    ends = [read.term(end) for end in (low, high) if not infinity(end)]
    if binder.name == "integral" and len(ends) == 2:
        if read.context.signs(ends[1] - ends[0]) == {0}:
            return Term.of(0)
        if name not in variables(body):
            return read.within(read.context).term(body) * (ends[1] - ends[0])
    return read.opaque(with_ends(read, binder, ends), binder)


RECORDS = (
    Operator(
        name="integral",
        parameters="body, x, low, high",
        lazy=True,
        evaluate=_integral,
        read=read_over_reals,
        sympy=lambda sympy, body, *limits: sympy.Integral(body, limits),
    ),
)
