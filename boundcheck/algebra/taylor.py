"""Lower bounds of a term on a box that are sharper than plain interval arithmetic.

A *box* gives an interval for each variable.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from flint import arb, arb_series, ctx, fmpq

from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, Enclosures, conditions
from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.enclosure import precision
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Rejected

Box = Mapping[Atom, Interval]
Monomials = Sequence[tuple[fmpq, Mapping[Atom, int]]]
BITS, ORDER = 256, 16


def coefficients(term: Term, point: Mapping[Atom, arb], along: Atom, count: int) -> list[arb] | None:
    """The first Taylor coefficients in one variable, enclosed for every point of the balls.

    None unless the term is analytic there: at a pole or a branch point, Arb's series are not finite.
    """

    def ratio(term: Term) -> arb_series:
        top, bottom = (
            sum((_monomial(*each, known, count) for each in _monomials(part)), arb_series([], prec=count))
            for part in (term.numerator, term.denominator)
        )
        if bottom[0].contains(0):
            raise ValueError
        return top if term.bottom.is_one() else top / bottom

    known: dict[Atom, arb_series] = {}
    with precision(BITS):
        cap, ctx.cap = ctx.cap, count
        try:
            for atom in term.all_atoms:
                if atom.args:
                    known[atom] = _applied(atom, ratio(atom.args[0]))
                else:
                    value = arb.pi() if atom.kind == "pi" else point[atom]
                    known[atom] = arb_series([value, int(atom == along)], prec=count)
            found = ratio(term)
        except (ValueError, AttributeError, TypeError, KeyError):  # Arb has no series of some function
            return None
        finally:
            ctx.cap = cap
    finite = all(each.is_finite() for series in (found, *known.values()) for each in series.coeffs())
    return [found[place] for place in range(count)] if finite and found.prec >= count else None


@lru_cache(maxsize=2000)
def _monomials(term: Term) -> Monomials:
    return list(term.monomials())


def _monomial(
    scale: fmpq, powers: Mapping[Atom, int], known: Mapping[Atom, arb_series], count: int
) -> arb_series:
    value = arb_series([scale], prec=count)
    for atom, times in powers.items():
        base = known[atom]
        while times:
            value = value * base if times % 2 else value
            times //= 2
            base = base * base if times else base
    return value


def _applied(atom: Atom, inner: arb_series) -> arb_series:
    if atom.kind in ("log", "root") and inner[0] > 0:
        return inner.log() if atom.kind == "log" else (inner.log() / atom.order).exp()
    if atom.kind == "exp":
        return inner.exp()
    if atom.function and atom.kind in ("sin", "cos", "atan", "asin", "erfc"):
        series: arb_series = atom.function.ball(inner)
        return series
    raise ValueError


def taylor_bound(term: Term, box: Box, along: Atom) -> Interval:
    """Taylor's theorem about the middle of one side, with Lagrange's remainder, at the best order."""
    side = box[along]
    if side.low is None or side.high is None:
        return Interval()
    with precision(BITS):
        balls = {atom: each.ball() for atom, each in box.items()}
        wide = coefficients(term, balls, along, ORDER + 1)
        middle = wide and coefficients(term, {**balls, along: arb((side.low + side.high) / 2)}, along, ORDER)
        if not (wide and middle):
            return Interval()
        radius = arb((side.high - side.low) / 2)

        def least(coefficient: arb, order: int) -> arb:
            """Of its product with h^order, for |h| <= radius."""
            worst = -coefficient.abs_upper() if order % 2 else coefficient.lower().min(arb(0))
            return worst * radius**order

        best, known = wide[0].lower(), middle[0]
        for order in range(1, ORDER + 1):
            best = best.max((known + least(wide[order], order)).lower()).lower()
            known += least(middle[order], order) if order < ORDER else 0
    return Interval(Interval.around(lambda: best).low)


def lowest_face(term: Term, box: Box) -> Box:
    """The part of the box that holds the least value: each variable with a slope of one sign goes to its lower end."""
    whole = Enclosures(box)
    if not all(atom.smooth for atom in term.all_atoms) or not all(
        whole.of(part).signs() <= signs for part, signs in conditions(term, smooth=True)
    ):
        return box
    face, moved = dict(box), True
    while moved:
        moved, enclosures = False, Nested(dict(face))
        for atom in (atom for atom in term.all_atoms if atom in face and face[atom].low != face[atom].high):
            try:
                signs = enclosures.of(derivative(term, str(atom.label))).signs()
            except Rejected:
                return box
            end = (
                face[atom].low
                if signs <= NOT_NEGATIVE
                else face[atom].high
                if signs <= NOT_POSITIVE
                else None
            )
            if end is not None:
                face[atom], moved = Interval.point(end), True
    return face


class Nested(Enclosures):
    """By Horner's rule, with the widest atom outermost. So x^2 - x is positive on [2, inf)."""

    def _polynomial(self, term: Term) -> Interval:
        def width(atom: Atom) -> tuple[bool, fmpq]:
            side = self.of_atom(atom)
            return (False, fmpq(0)) if side.low is None or side.high is None else (True, side.low - side.high)

        return self._horner(_monomials(term), sorted(term.atoms, key=width))

    def _horner(self, monomials: Monomials, atoms: list[Atom]) -> Interval:
        if not atoms:
            return Interval.point(sum((scale for scale, _ in monomials), fmpq(0)))
        groups: dict[int, list[tuple[fmpq, Mapping[Atom, int]]]] = {}
        for each in monomials:
            groups.setdefault(each[1].get(atoms[0], 0), []).append(each)
        degrees, value = sorted(groups, reverse=True), Interval.point(fmpq(0))
        for degree, following in zip(degrees, [*degrees[1:], 0], strict=True):
            value += self._horner(groups[degree], atoms[1:])
            value *= self.of_atom(atoms[0]) ** (degree - following)
        return value
