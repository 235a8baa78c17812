"""sup_over, inf_over and for_real, on an open interval: by branch and bound, with the ends bounded by their growth."""

import heapq
from contextlib import suppress
from functools import partial

from flint import arb, fmpq

from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import POSITIVE
from boundcheck.algebra.eventually import EventualReader, Frozen, undecided_if_rejected
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.records import Operator
from boundcheck.algebra.terms import variable
from boundcheck.builtins.binders.approximating import (
    Body,
    enclosed,
    middle,
    orientation,
    stretched,
    with_fresh_index,
)
from boundcheck.builtins.binders.derivatives import slope_tree
from boundcheck.builtins.binders.integrals import read_over_reals
from boundcheck.builtins.functions.arithmetic import no_number
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.language.tree import Expr, Op, Var, infinity, op, substitute

_STARTS = [fmpq(2) ** power for power in (4, 12, 40, 90)]
_TRIED = [fmpq(1), fmpq(5, 4), fmpq(2), fmpq(3), *(fmpq(4) ** power for power in range(1, 12))]


def _supremum(name: str, way: int, run: Interpreter, *parts: Expr) -> Value:
    binder, (low, high) = op(name, *parts), parts[2:]
    assert isinstance(binder, Op)
    if orientation(run, low, high) <= 0:
        raise Undefined("the supremum or infimum over an empty range")
    body, index = with_fresh_index(binder)
    halves = [
        stretched(body if way == 1 else op("neg", body), index, middle(low, high), end)[0]
        for end in (low, high)
    ]
    return enclosed(run, binder, lambda bits: _largest(run, halves, index, bits) * way)


def _largest(run: Interpreter, halves: list[Expr], name: str, bits: int) -> arb:
    """Of functions on [1, inf). Each is searched in the logarithm of its variable."""
    search = _Search(bits)
    bodies = [Body(run, substitute(half, {name: op("exp", Var(name))}), name) for half in halves]
    for body in bodies:
        search.add(body, _slope(run, body, name), arb(0), arb(_STARTS[0]).log())
    above = arb.neg_inf()
    for half, body in zip(halves, bodies, strict=True):
        frozen, done, far = (
            Frozen(run, op("sup_over", half, Var(name), op("pi"), op("pi"))),
            _STARTS[0],
            arb.nan(),
        )
        for start in _STARTS:
            run.afford(4000)
            read = EventualReader(frozen.reader, name, start)
            term = read.term(frozen(half))
            growth = read.tail.of(term)
            if read.tail.direction(growth.scale) > 0 and read.tail.sign(growth.limit) > 0:
                raise Undefined("the supremum or infimum is infinite")
            if (limit := read.tail.limit(term)) is not None:
                search.reach(arb(frozen.value(limit)))
            if start != done:
                search.add(body, _slope(run, body, name), arb(done).log(), arb(start).log())
            done, highest = start, read.tail.span(term).high
            far = arb(highest) if read.settled and highest is not None else arb.nan()
            if search.is_close(far):
                break
        above = above.max(far)
    return search.result(above)


def _slope(run: Interpreter, body: Body, name: str) -> Expr | None:
    with suppress(Rejected):
        return slope_tree(body.tree, name, run.vocabulary)
    return None


class _Search:
    def __init__(self, bits: int) -> None:
        self._bits, self._reached = bits, arb.neg_inf()
        self._boxes: list[tuple[float, int, arb, Body, Expr | None, arb, arb]] = []
        self._count = 0

    def reach(self, value: arb) -> None:
        if value.is_finite() and value.lower() > self._reached:
            self._reached = value.lower()

    def is_close(self, upper: arb) -> bool:
        return bool(
            upper <= self._reached + (abs(self._reached) + arb(2) ** -self._bits) * arb(2) ** -self._bits
        )

    def add(self, body: Body, slope: Expr | None, low: arb, high: arb) -> None:
        box = low.union(high)
        centre, upper = arb(body.at(box.mid())), arb(body.at(box))
        self.reach(centre)
        if slope is not None and upper.is_finite():
            with suppress(Undefined):
                tighter = centre + arb(body.at(box, tree=slope)) * (box - box.mid())
                upper = tighter if tighter.upper() < upper.upper() else upper
        upper = upper.upper() if upper.is_finite() else arb.pos_inf()
        self._count += 1
        heapq.heappush(self._boxes, (-float(upper), self._count, upper, body, slope, low, high))

    def result(self, above: arb) -> arb:
        for _ in range(8 * self._bits):
            if self.is_close(self._boxes[0][2]):
                break
            *_, body, slope, low, high = heapq.heappop(self._boxes)
            centre = ((low + high) / 2).mid()
            self.add(body, slope, low, centre)
            self.add(body, slope, centre, high)
        for box in self._boxes:
            above = above.max(box[2]) if box[2].is_finite() else arb.nan()
        return self._reached.union(above)


def _for_real(run: Interpreter, *parts: Expr) -> bool:
    """False at one of a few points, or plainly true. Anything more takes a proof."""
    binder, (low, high) = op("for_real", *parts), parts[2:]
    assert isinstance(binder, Op)
    if orientation(run, low, high) <= 0:
        return True
    body, name = with_fresh_index(binder)
    for end in (low, high):
        half = stretched(body, name, middle(low, high), end)[0]
        for u in _TRIED:
            with suppress(Undecided):
                if not run.given(name, u, partial(run.value, half)):
                    return False
    frozen = Frozen(run, binder)
    with undecided_if_rejected():
        read = frozen.reader
        ends = ((way, read.term(frozen(end))) for way, end in ((1, low), (-1, high)) if not infinity(end))
        inside = read.context.with_facts([Fact((variable(name) - end) * way, POSITIVE) for way, end in ends])
        return read.within(inside).truth(frozen(body))


_USAGE = "body, x, low, high"
RECORDS = (
    *(
        Operator(
            name=name,
            parameters=_USAGE,
            lazy=True,
            evaluate=partial(_supremum, name, way),
            read=read_over_reals,
        )
        for name, way in (("sup_over", 1), ("inf_over", -1))
    ),
    Operator(name="for_real", parameters=_USAGE, lazy=True, evaluate=_for_real, read=no_number),
)
