"""What a term can be over a box, by interval arithmetic."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from flint import arb, fmpq

from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Rejected

POSITIVE, NEGATIVE, ZERO = frozenset({1}), frozenset({-1}), frozenset({0})
NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
ANY = POSITIVE | ZERO | NEGATIVE


def conditions(term: Term, *, smooth: bool = False) -> Iterator[tuple[Term, frozenset[int]]]:
    """The signs under which a term is defined, innermost first. It is `smooth` if no root is of zero."""
    for atom in term.all_atoms:
        for arg in atom.args:
            yield from ((factor, NOT_ZERO) for factor, _ in arg.denominator.factors()[1])
        if atom.kind == "log" or (atom.kind == "root" and smooth):
            yield atom.args[0], POSITIVE
        elif atom.kind in ("root", "factorial"):
            yield atom.args[0], NOT_NEGATIVE
        elif atom.function:
            yield from atom.function.conditions(atom.args[0], smooth=smooth)
    yield from ((factor, NOT_ZERO) for factor, _ in term.denominator.factors()[1])


class Enclosures:
    """Intervals for terms, wherever they are defined, given intervals for some atoms."""

    def __init__(self, box: Mapping[Atom, Interval]) -> None:
        self.box = box
        self._atoms: dict[Atom, Interval] = {}
        self._terms: dict[Term, Interval] = {}
        self._centre: Enclosures | None = None

    def of(self, term: Term) -> Interval:
        if (value := self._terms.get(term)) is None:
            scale, factors = term.factors()
            value = Interval.point(scale)
            for factor, times in factors:
                value *= self._polynomial(factor) ** times
            self._terms[term] = value
        return value

    def _polynomial(self, term: Term) -> Interval:
        value = Interval.point(fmpq(0))
        for coefficient, powers in monomials(term):
            summand = Interval.point(coefficient)
            for atom, times in powers.items():
                summand *= self.of_atom(atom) ** times if times > 1 else self.of_atom(atom)
            value += summand
        return value

    def of_atom(self, atom: Atom) -> Interval:
        if atom not in self._atoms:
            value = _applied(atom, self.of(atom.args[0]) if atom.args else Interval())
            self._atoms[atom] = value & self.box[atom] if atom in self.box else value
        return self._atoms[atom]

    def mean_value(self, term: Term, order: int) -> Interval:
        """f(box) lies in f(centre) + f'(box) (box - centre). The slopes are enclosed alike, `order` deep.

        The box must bound variables only. Where the term is not smooth on all of it, this is `of`.
        """
        smooth = all(atom.smooth for atom in term.all_atoms) and all(
            self.of(part).signs() <= signs for part, signs in conditions(term, smooth=True)
        )
        try:
            return self._mean_value(term, order if smooth else 0)
        except Rejected:  # a derivative is not known
            return self.of(term)

    def _mean_value(self, term: Term, order: int) -> Interval:
        if order == 0:
            return self.of(term)
        if self._centre is None:
            self._centre = Enclosures({atom: _middle(side) for atom, side in self.box.items()})
        value = self._centre.of(term)
        for atom in term.all_atoms:
            if atom.kind == "var":
                slope = self._mean_value(derivative(term, str(atom.label)), order - 1)
                value += slope * (self.of_atom(atom) - self._centre.of_atom(atom))
        return value & self.of(term)


def _middle(side: Interval) -> Interval:
    return side if side.low is None or side.high is None else Interval.point((side.low + side.high) / 2)


@lru_cache(maxsize=20_000)
def monomials(term: Term) -> list[tuple[fmpq, dict[Atom, int]]]:
    return list(term.monomials())


@lru_cache(maxsize=20_000)
def _applied(atom: Atom, inner: Interval) -> Interval:
    match atom.kind:
        case "pi":
            return Interval.around(arb.pi)
        case "exp":
            return inner.exp()
        case "log":
            return inner.log()
        case "root":
            return inner.root(atom.order)
        case "floor":
            return inner.floor()
        case "factorial":
            return inner.factorial()
        case "tail":
            return Interval(fmpq(0), fmpq(1))
    return atom.function.span(inner) if atom.function else Interval()
