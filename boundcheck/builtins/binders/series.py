"""sum(term, i, low, inf): some terms are added up, and the rest are bounded by their ratios or their growth."""

from flint import arb, fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.eventually import EventualReader, Frozen, undecided_if_rejected
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.terms import Term
from boundcheck.builtins.binders.adding import by_zeta, finite_sum
from boundcheck.builtins.binders.approximating import enclosed
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.language.tree import Op, Var, body_at, number

_LENGTHS = (8, 40, 256, 2048, 16384)
_DEARER = 100
"""About how much more the next length may cost, as its terms are longer too."""
_READING = 4000
_UNIT = Interval.point(fmpq(1))


def series(run: Interpreter, binder: Op) -> Value:
    body, index, first, _ = binder.args
    assert isinstance(index, Var)
    low = int(run.arithmetic.integer(run.value(first), "an end of a sum"))
    if (closed := by_zeta(run, body, index, low, None)) is not None:
        return closed
    frozen = Frozen(run, binder)

    def head(start: int, stop: int) -> Value:
        return finite_sum(run, body, index, number(start), number(stop - 1))

    def far(start: int) -> tuple[EventualReader, Term]:
        run.afford(_READING)
        read = EventualReader(frozen.reader, frozen.fresh.name, fmpq(start), whole=True)
        term = read.term(frozen(body_at(binder, frozen.fresh)))
        if not read.converges(term, series=True):
            raise Undefined("the series does not converge absolutely")
        return read, term

    starts = [max(low, 0) + length for length in _LENGTHS]
    with undecided_if_rejected():
        read, term = far(starts[0])
        ratio = read.ratio(term) if read.settled else None
        if read.settled and (not term or (ratio is not None and read.tail.name not in ratio.variables)):
            rest = head(starts[0], starts[0] + 1) / (1 - frozen.value(ratio or Term.of(0)))  # geometric
            return head(low, starts[0]) + rest

    def enclose(bits: int) -> arb:
        total, done, best, work = arb(0), low, arb.nan(), 0.0
        for start in starts:
            if best.is_finite() and start - low > _LENGTHS[-3] * (1 if bits < 64 else 64):
                break
            if best.is_finite() and _DEARER * work > run.budget.left:
                break  # a wide enclosure is better than none
            before = run.budget.left
            # One by one, as an exact sum of long fractions is dear.
            total, done = sum((head(i, i + 1) for i in range(done, start)), total), start
            work = before - run.budget.left
            best = total + _tail(*far(start)).ball()
            if best.is_finite() and best.rel_accuracy_bits() >= bits:
                break
        return best

    return enclosed(run, binder, enclose)


def _tail(read: EventualReader, term: Term) -> Interval:
    if not read.settled:
        return Interval()
    tail, size = read.tail, read.size(term)
    bound = Interval()
    try:
        if (ratio := read.ratio(size)) is not None and (ratios := tail.span(ratio)).high is not None:
            first = tail.context.ranges.of(
                elementary.rewrite(size, {tail.x.atoms[0]: Term.of(tail.start)}, read.context.signs)
            )
            if (room := _UNIT - abs(ratios)).signs() == {1}:
                bound = (first if size == term and -1 not in ratios.signs() else first | -first) / room
    except Undecided:
        pass
    if all(atom.kind != "factorial" for atom in size.all_atoms):
        growth = tail.of(term)
        bound &= growth.spread * tail.series(growth.scale)
    return bound
