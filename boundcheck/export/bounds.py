"""Interval arithmetic in which each end has a proof. Coq's `interval` is asked only about constants and boxes.

It would not do for the rest: its ends are rounded, so it cannot see that x y - 1 >= 0 where x, y >= 1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from flint import arb, fmpq

from boundcheck.algebra.context import Signs, linear_parts
from boundcheck.algebra.enclosures import ANY, NEGATIVE, NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.enclosure import dyadic, precision
from boundcheck.exact.interval import Interval
from boundcheck.export.identities import without_roots
from boundcheck.export.script import Proof, applied
from boundcheck.export.signed import Signed, added, number
from boundcheck.export.syntax import (
    argument,
    having,
    held,
    joined,
    natural,
    plain,
    raised,
    root_of,
    sign_name,
    to_coq,
)
from boundcheck.language.tree import Expr, Num, Op, op

if TYPE_CHECKING:
    from boundcheck.export.signs import Region

_BITS = 64
_LADDER = (30, 60, 120, 240, 480, 960, 1920)
_LARGEST_EXPONENT = fmpq(700)
_NAUGHT, _UNIT = fmpq(0), fmpq(1)
_EXACT = {
    "exp": (_NAUGHT, _UNIT, "exp_0"),
    "log": (_UNIT, _NAUGHT, "ln_1"),
    "atan": (_NAUGHT, _NAUGHT, "atan_0"),
}
"""Where each increasing function is rational, its value there, and Coq's name for that."""


@dataclass(frozen=True)
class End:
    """A lower bound on some number t. `above` shows that t - value is not negative."""

    value: fmpq
    above: Signed

    def lowered(self, value: fmpq) -> "End":
        return End(value, self.above + number(self.value - value))

    def shortened(self) -> "End":
        return self if self.value.height_bits() <= 4 * _BITS else self.lowered(_rounded_down(self.value))

    def itself(self) -> Signed:
        return self.above + number(self.value)


@dataclass(frozen=True)
class Span:
    low: End | None = None
    negated: End | None = None
    """The upper end, as a lower bound on -t."""

    @staticmethod
    def point(value: fmpq) -> "Span":
        return Span(End(value, number(_NAUGHT)), End(-value, number(_NAUGHT)))

    @property
    def interval(self) -> Interval:
        return Interval(self.low.value if self.low else None, -self.negated.value if self.negated else None)

    def signs(self) -> Iterator[Signed]:
        if self.low and self.low.value >= 0:
            yield self.low.itself()
        if self.negated and self.negated.value >= 0:
            yield -self.negated.itself()

    def __neg__(self) -> "Span":
        return Span(self.negated, self.low)

    def __and__(self, other: "Span") -> "Span":
        return Span(_greater(self.low, other.low), _greater(self.negated, other.negated))

    def __mul__(self, other: "Span") -> "Span":
        low, negated = _least_product(self, other), _least_product(self, -other)
        return Span(low and low.shortened(), negated and negated.shortened())


def _greater(one: End | None, other: End | None) -> End | None:
    return other if one is None or (other is not None and other.value > one.value) else one


def _sum(spans: Sequence[Span]) -> Span:
    def low(ends: list[End | None]) -> End | None:
        known = [end for end in ends if end]
        if len(known) < len(ends):
            return None
        return End(sum((end.value for end in known), _NAUGHT), added(end.above for end in known))

    return Span(low([span.low for span in spans]), low([span.negated for span in spans]))


def _scaled(span: Span, scale: fmpq) -> Span:
    ends = (span.low, span.negated) if scale > 0 else (span.negated, span.low)
    size = abs(scale)
    return Span(*(end and End(end.value * size, end.above * number(size)) for end in ends))


def _least_product(one: Span, other: Span) -> End | None:
    for a, b in ((one, other), (other, one), (-one, -other), (-other, -one)):
        if a.low and a.low.value >= 0:  # a b = a (b - low) + low a
            if not (
                b.low and (rest := _scaled(a, b.low.value).low if b.low.value else Span.point(_NAUGHT).low)
            ):
                return None
            return End(rest.value, a.low.itself() * b.low.above + rest.above)
    if not (one.low and one.negated and other.low and other.negated):
        return None
    # Both may have either sign. A product is a mean of its values at the four corners.
    corners = [
        (a * b, x.above * y.above)
        for a, x in ((one.low.value, one.negated), (-one.negated.value, one.low))
        for b, y in ((other.low.value, other.negated), (-other.negated.value, other.low))
    ]
    least = min(value for value, _ in corners)
    area = (one.low.value + one.negated.value) * (other.low.value + other.negated.value)
    return End(
        least, added(weight * number((value - least) / area) for value, weight in corners if value > least)
    )


def _rounded_down(value: fmpq) -> fmpq:
    scale = fmpq(2) ** (_BITS - value.p.bit_length() + value.q.bit_length())
    return fmpq((value * scale).floor()) / scale


class Bounds:
    """Each fact of the region is solved for the atoms in which it is linear."""

    def __init__(self, region: "Region") -> None:
        self.region = region
        self.box: dict[Atom, Span] = {}
        self._atoms: dict[Atom, Span] = {}
        facts = [fact for fact in region.facts if fact.signs in (POSITIVE, NOT_NEGATIVE, ZERO)]
        facts.sort(key=lambda fact: len(fact.term.atoms))
        for fact in [*facts, *(fact for fact in facts if len(fact.term.atoms) > 1)]:
            for atom, slope, rest in linear_parts(fact.term):
                for way in (1, -1) if fact.signs == ZERO else (1,):
                    self._solve(atom, slope * way, rest * way, fact * number(fmpq(way)))

    def _solve(self, atom: Atom, slope: Term, rest: Term, fact: Signed) -> None:
        """slope atom + rest >= 0."""
        slopes, floor = self.of(slope), self.of(-rest).low
        way = -1 if slopes.interval.signs() == NEGATIVE else 1
        slopes, own = (slopes if way > 0 else -slopes), atom.term * way
        if not (floor and slopes.low and slopes.low.value > 0):
            return
        far = slopes.interval.high if floor.value > 0 else slopes.low.value
        value = floor.value / far if far else _NAUGHT
        # (atom - value) slope = fact + (-rest - value slope), and the last part is not negative.
        spare = _scaled(slopes, -value).low if value else Span.point(_NAUGHT).low
        assert spare is not None
        product = fact + floor.above + spare.above + number(floor.value + spare.value)
        if (constant := (slope * way).rational) is not None:
            above = product * number(1 / constant)
        else:
            left, right = term_tree(own - value), term_tree(slope * way)
            positive = self.region.proof_about(slopes.low.itself(), right, POSITIVE)
            whole = self.region.proof_about(product, joined("*", left, right), NOT_NEGATIVE)
            above = self.region.by_lemma(
                own - value, left, NOT_NEGATIVE, applied("sign_cancel NONNEG", positive, whole)
            )
        end = End(value, self.region.settled(above, own - value))
        if self.region.is_integer(own):
            end = End(*self.region.rounded(own, value, end.above))
        before = self.box.get(atom, Span())
        self.box[atom] = before & (Span(end) if way > 0 else -Span(end))
        if self.box[atom] != before:
            self._atoms.clear()

    @property
    def absurd(self) -> Signed | None:
        for span in [*self.box.values(), *map(self.of_atom, list(self.box))]:
            if span.low and span.negated and span.interval.empty:
                gap = span.low.above + span.negated.above + number(span.low.value + span.negated.value)
                return self.region.meet(self.region.signs(Term.of(0)), gap)
        return None

    def of(self, term: Term) -> Span:
        if term.rational is not None:
            return Span.point(term.rational)
        scale, factors = term.factors()
        parts = (self._power(self._polynomial(factor), factor, times) for factor, times in factors)
        return _scaled(reduce(Span.__mul__, parts), scale)

    def _polynomial(self, term: Term) -> Span:
        if not term.bottom.is_one():
            return Span()
        summands = []
        for coefficient, powers in term.monomials():
            parts = [self._power(self.of_atom(atom), atom.term, times) for atom, times in powers.items()]
            summands.append(
                _scaled(reduce(Span.__mul__, parts), coefficient) if parts else Span.point(coefficient)
            )
        return _sum(summands)

    def _power(self, span: Span, base: Term, times: int) -> Span:
        if times < 0:
            return self._reciprocal(self._power(span, base, -times), base, -times)
        return span if times == 1 else self._raised(span, term_tree(base), times)

    def _raised(self, span: Span, tree: Expr, times: int) -> Span:
        if times % 2 == 0:
            return self._raised(self._squared(span, tree), raised(tree, 2), times // 2)

        def low(end: End, base: Expr) -> End:
            at = held(Num(end.value))
            above = self.region.proof_about(end.above, joined("-", base, at), NOT_NEGATIVE)
            proof = applied("odd_rises", times // 2, times, "eq_refl", above)
            own = joined("-", raised(base, times), raised(at, times))
            return End(end.value**times, Signed(NOT_NEGATIVE, lambda: (own, proof()))).shortened()

        if times == 1:
            return span
        return Span(span.low and low(span.low, tree), span.negated and low(span.negated, op("neg", tree)))

    def _squared(self, span: Span, tree: Expr) -> Span:
        if span.negated and span.negated.value >= 0:
            span = -span
        if span.low and span.low.value >= 0:
            return span * span
        square = End(_NAUGHT, Signed(ANY, lambda: (tree, f"(sign_any {argument(tree)})")) ** 2)
        if not (span.low and span.negated):
            return Span(square)
        least = min(span.low.value, span.negated.value)
        return Span(
            square, End(-(least**2), span.low.lowered(least).above * span.negated.lowered(least).above)
        )

    def _reciprocal(self, span: Span, base: Term, times: int) -> Span:
        turned = span.negated is not None and span.negated.value >= 0
        low, negated = (span.negated, span.low) if turned else (span.low, span.negated)
        if not (low and low.value >= 0):
            return Span()
        region, own = self.region, base**times * (-1 if turned else 1)

        def build() -> tuple[Expr, str]:
            known = region.settled(low.itself(), own)
            return (
                known if known.signs == POSITIVE else region.meet(known, region.require(own, NOT_ZERO))
            ).build()

        inverse = Signed(POSITIVE, build) ** -1
        result = Span(
            End(-1 / negated.value, negated.above * inverse * number(-1 / negated.value))
            if negated and negated.value < 0
            else End(_NAUGHT, inverse),
            End(-1 / low.value, low.above * inverse * number(1 / low.value)) if low.value else None,
        )
        return -result if turned else result

    def of_atom(self, atom: Atom) -> Span:
        if atom not in self._atoms:
            self._atoms[atom] = self.box.get(atom, Span()) & self._applied(atom)
        return self._atoms[atom]

    def _applied(self, atom: Atom) -> Span:
        if atom.kind == "var":
            return Span()
        if not atom.variables and all(inner.kind != "floor" for inner in atom.term.all_atoms):
            return Span(*(self._constant(atom_tree(atom), way) for way in (1, -1)))
        inner = self.of(atom.args[0])
        if atom.kind in ("sin", "cos"):
            return Span(*(self._wave(atom, inner, way) for way in (1, -1)))
        method = {"root": self._root, "floor": self._floor}.get(atom.kind, self._increasing)
        return Span(method(atom, inner.low, 1), method(atom, inner.negated, -1))

    def _constant(self, tree: Expr, way: int) -> End | None:
        """A lower bound on way times a tree without variables."""
        with precision(4 * _BITS):
            ball = _ball(tree) * way
            if not ball.is_finite() or ball.contains(0) or abs(abs(ball).log()) > 2 * arb(_LARGEST_EXPONENT):
                return None
            low = dyadic(ball.lower())
        value = _rounded_down(low - abs(low) / 2**_BITS)
        own = joined("-", tree if way > 0 else op("neg", tree), Num(value))
        above = of_constant(self.region, own)
        return End(value, above) if above.signs == POSITIVE else None

    # Each of these takes a lower bound on way times the argument to one on way times the atom.

    def _increasing(self, atom: Atom, end: End | None, way: int) -> End | None:
        inner, own = term_tree(atom.args[0]), atom_tree(atom)
        if atom.kind == "exp" and end and end.value > _LARGEST_EXPONENT:
            end = end.lowered(_LARGEST_EXPONENT)
        if end is None or (atom.kind == "exp" and end.value < -_LARGEST_EXPONENT):
            if atom.kind == "exp" and way > 0:
                return End(_NAUGHT, Signed(POSITIVE, lambda: (own, f"(exp_pos {argument(inner)})")))
            return None
        at, signs = end.value * way, NOT_NEGATIVE if way > 0 else NOT_POSITIVE
        if atom.kind == "log" and at <= 0:
            return None
        edge, (place, height, lemma) = op(atom.kind, Num(at)), _EXACT[atom.kind]
        if at == place:
            exact = Signed(ZERO, lambda: (joined("-", edge, Num(height)), f"(Rminus_diag_eq _ _ {lemma})"))
            first: End | None = End(height * way, exact * number(fmpq(way)))
        else:
            first = self._constant(edge, way)
        if first is None:
            return None
        if atom.kind == "log":
            positive: Proof = lambda: self.region.sign_of_tree(inner, POSITIVE)  # noqa: E731
            compare = applied("ln_compare", sign_name(signs), positive, number(at).proof)
        else:
            compare = applied(f"{atom.kind}_compare", sign_name(signs), argument(inner), argument(Num(at)))
        moved = self.region.proof_about(end.above * number(fmpq(way)), joined("-", inner, Num(at)), signs)
        rise = Signed(signs, lambda: (joined("-", own, edge), applied("proj2", compare, moved)()))
        above = rise * number(fmpq(way)) + first.above
        return End(first.value, self.region.settled(above, atom.term * way - first.value))

    def _root(self, atom: Atom, end: End | None, way: int) -> End | None:
        region, inner, order = self.region, term_tree(atom.args[0]), atom.order
        if way > 0 and (end is None or end.value <= 0):
            proof = applied("root_nonneg", order - 1, argument(inner))
            return End(_NAUGHT, region.by_lemma(atom.term, atom_tree(atom), NOT_NEGATIVE, proof))
        if end is None:
            return None
        end = end.lowered(_NAUGHT) if end.value * way < 0 else end
        at = end.value * way
        root = fmpq(at.p.root(order), at.q.root(order))
        if root**order != at:
            around = Interval.point(at).root(order)
            root = _rounded_down((around if way > 0 else -around).low or _NAUGHT) * way
        signs, end = NOT_NEGATIVE if way > 0 else NOT_POSITIVE, end.lowered(root**order * way)
        gap = joined("-", inner, raised(held(Num(root)), order))
        proof = applied(
            f"root_compare {sign_name(signs)} {order - 1}",
            lambda: region.sign_of_tree(inner, NOT_NEGATIVE),
            number(root).widened(NOT_NEGATIVE).proof,
            region.proof_about(end.above * number(fmpq(way)), gap, signs),
        )
        known = region.by_lemma(atom.term - root, joined("-", atom_tree(atom), Num(root)), signs, proof)
        return End(root * way, known * number(fmpq(way)))

    def _floor(self, atom: Atom, end: End | None, way: int) -> End | None:
        if end is None:
            return None
        below, above = self.region.properties(atom)
        fraction, value = (above, end.value - 1) if way > 0 else (below, end.value)
        return End(*self.region.rounded(atom.term * way, value, fraction + end.above))

    def _wave(self, atom: Atom, inner: Span, way: int) -> End:
        region, angle, own = self.region, term_tree(atom.args[0]), atom.term * way
        assert atom.function is not None
        values = atom.function.span(inner.interval)
        least = (values if way > 0 else -values).low or _NAUGHT
        value = _rounded_down(least - fmpq(1, 2**20))
        if value <= -1 or not (inner.low and inner.negated):
            tree = term_tree(own + 1)
            tactic = f"generalize ({atom.kind.upper()}_bound {argument(angle)}); clear; lra"
            return End(
                -_UNIT,
                Signed(
                    NOT_NEGATIVE,
                    lambda: (tree, region.script.have(to_coq(having(tree, NOT_NEGATIVE)), lambda: tactic)),
                ),
            )
        tree, options = term_tree(own - value), "i_bisect z, i_depth 60"

        def by_interval() -> str:
            alone = f"generalize {within(region, angle, inner)}; generalize {argument(angle)}; clear"
            return f"{alone}; intros z ?; interval with ({options})"

        return End(
            value,
            Signed(POSITIVE, lambda: (tree, region.script.have(to_coq(having(tree, POSITIVE)), by_interval))),
        )


def within(region: "Region", tree: Expr, span: Span) -> str:
    """A hypothesis `low <= tree <= high`, as `interval` wants it."""
    assert span.low and span.negated
    low, high = Num(span.low.value), Num(-span.negated.value)
    ends = ((span.low, joined("-", tree, low)), (span.negated, joined("-", high, tree)))
    proofs = [region.proof_about(end.above, gap, NOT_NEGATIVE) for end, gap in ends]
    statement = to_coq(op("and", op("<=", low, tree), op("<=", tree, high)))
    return region.script.have(statement, lambda: f"generalize {proofs[0]()} {proofs[1]()}; clear; lra")


def by_interval(region: "Region", tree: Expr, signs: Signs, tactic: Proof) -> Signed:
    def whole() -> str:
        new, equation = without_roots(region, tree)
        if equation is None:
            return tactic()
        proof = region.script.have(to_coq(having(new, signs)), tactic)
        same = region.script.exact(to_coq(op("==", tree, new)), equation)
        return f"exact (sign_back {sign_name(signs)} {proof} {same})"

    return Signed(signs, lambda: (tree, region.script.have(to_coq(having(tree, signs)), whole)))


def of_constant(region: "Region", tree: Expr) -> Signed:
    """The sign of a tree without variables, at a precision that is found here."""
    for bits in _LADDER:
        with precision(bits):
            ball = _ball(tree)
            if ball > 0 or ball < 0:
                tactic = f"clear; interval with (i_prec {bits + 20})"
                return by_interval(region, tree, POSITIVE if ball > 0 else NEGATIVE, lambda: tactic)  # noqa: B023
    return Signed(ANY, lambda: (tree, f"(sign_any {argument(tree)})"))


def _ball(tree: Expr) -> arb:
    tree = plain(tree)
    if root := root_of(tree):
        return _ball(root[0]).root(root[1])
    match tree:
        case Num(value):
            return arb(value)
        case Op("+" | "*" as name, args):
            return reduce(arb.__add__ if name == "+" else arb.__mul__, map(_ball, args))
        case Op("/", [top, bottom]):
            return _ball(top) / _ball(bottom)
        case Op("^", [base, times]):
            return _ball(base) ** natural(times)
        case Op("neg", [inner]):
            return -_ball(inner)
        case Op("e" | "pi" as name):
            return arb.const_e() if name == "e" else arb.pi()
        case Op("exp" | "log" | "sin" | "cos" | "atan" as name, [inner]):
            image: arb = getattr(_ball(inner), name)()
            return image
    return arb.nan()
