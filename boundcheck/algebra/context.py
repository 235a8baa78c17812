"""What is known about a region: facts on the signs of terms, and what plainly follows from them.

The region is the set of points at which every fact is defined and true, and every atom in
`defined` has a value. Only terms that are defined on the region are asked about.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache, reduce

from flint import fmpq

from boundcheck.algebra.enclosures import (
    ANY,
    NEGATIVE,
    NOT_NEGATIVE,
    NOT_POSITIVE,
    NOT_ZERO,
    POSITIVE,
    ZERO,
    Enclosures,
    conditions,
    monomials,
)
from boundcheck.algebra.terms import Atom, Term, product
from boundcheck.exact.interval import Interval
from boundcheck.runtime.caching import cached_property

Signs = frozenset[int]


@dataclass(frozen=True)
class Fact:
    """The sign of `term` is one of `signs`."""

    term: Term
    signs: Signs

    def negation(self) -> "Fact":
        return Fact(self.term, ANY - self.signs)

    def upright(self) -> "Fact":
        """The same fact, with > or >= in place of < or <=."""
        return (
            Fact(-self.term, times(self.signs, NEGATIVE)) if self.signs in (NEGATIVE, NOT_POSITIVE) else self
        )


@cache
def times(one: Signs, other: Signs) -> Signs:
    return frozenset(a * b for a in one for b in other)


@cache
def plus(one: Signs, other: Signs) -> Signs:
    return frozenset(c for a in one for b in other for c in (ANY if a * b < 0 else {a or b}))


def sign_of(value: fmpq) -> Signs:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO


@cache
def _raised(signs: Signs, power: int) -> Signs:
    return frozenset(sign ** abs(power) for sign in signs if sign or power > 0)


@lru_cache(maxsize=50_000)
def _core(polynomial: Term) -> tuple[fmpq, Term, fmpq]:
    """The polynomial as scale (core + offset), where the core has coprime integer coefficients and no constant."""
    varying = polynomial - polynomial.constant
    content = reduce(fmpq.gcd, varying.top.coeffs())
    scale = abs(content) if varying.top.leading_coefficient() > 0 else -abs(content)
    return scale, varying / scale, polynomial.constant / scale


@dataclass(frozen=True)
class Context:
    integers: frozenset[str] = frozenset()
    facts: tuple[Fact, ...] = ()
    """Polynomials in atoms, but for the denominators that a power of a root can bring, as sqrt(x/y)^2 does.

    A fact with no signs says that the region is empty.
    """
    defined: frozenset[Atom] = frozenset()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.integers, self.facts, self.defined))

    @cached_property
    def impossible(self) -> bool:
        return any(not fact.signs for fact in self.facts) or any(
            side.empty for side in self.ranges.box.values()
        )

    def knows(self, fact: Fact) -> bool:
        return self.signs(fact.term) <= fact.signs

    def is_integer(self, term: Term) -> bool:
        whole = (atom.whole or atom.label in self.integers for atom in term.atoms)
        return term.bottom.is_one() and all(whole) and all(number.q == 1 for number in term.top.coeffs())

    # Adding knowledge.

    def with_facts(self, facts: Iterable[Fact]) -> "Context":
        for fact in facts:
            self = _with_fact(self, fact)
        return self

    def with_defined(self, term: Term) -> "Context":
        """Also knowing that a term has a value."""
        return _with_defined(self, term)

    def _adding(self, fact: Fact) -> "Context":
        """Store a fact about a defined term, without the factors whose sign is known."""
        scale, factors = fact.term.factors()
        known, unknown = sign_of(scale), []
        if 0 not in fact.signs:
            for factor, _ in factors:
                self = self._storing(factor, NOT_ZERO)
        for factor, power in factors:
            signs = _raised(self.signs(factor), power)
            if signs in (POSITIVE, NEGATIVE) and (power > 0 or 0 not in self.signs(factor)):
                known = times(known, signs)
            else:
                unknown.append(factor ** (2 - power % 2))
        if known == ZERO:
            return self._storing(Term.of(0), fact.signs)
        return self._storing(product(unknown), times(known, fact.signs))

    def _storing(self, polynomial: Term, signs: Signs) -> "Context":
        before = self.signs(polynomial)
        if before and before <= signs:
            return self
        signs &= before
        if signs and polynomial.atoms and signs != NOT_ZERO:
            scale, core, offset = _core(polynomial)
            toward = times(signs, sign_of(scale))
            if self.is_integer(core) and (
                0 not in signs or offset.q != 1
            ):  # an integer above 0 is at least 1
                if toward == ZERO:
                    return self._storing(polynomial, frozenset())
                way = 1 if 1 in toward else -1
                return self._storing(core * way - fmpq((-offset * way).floor()) - 1, NOT_NEGATIVE)
        alone = Context(facts=(Fact(polynomial, signs),))
        others = tuple(
            fact for fact in self.facts if not (fact.term.atoms and alone._stated(fact.term) <= fact.signs)
        )
        return _interned(Context(self.integers, (*others, Fact(polynomial, signs).upright()), self.defined))

    # What follows.

    def signs(self, term: Term) -> Signs:
        """Every sign that the term takes on the region, and perhaps more."""
        if term.rational is not None:
            return sign_of(term.rational)
        if term not in self._signs:
            scale, factors = term.factors()
            known, rest, unknown = sign_of(scale), POSITIVE, []
            for factor, power in factors:
                signs = _raised(self._signs_of_factor(factor), power)
                if signs in (POSITIVE, NEGATIVE):
                    known = times(known, signs)
                else:
                    rest = times(rest, signs)
                    unknown.append(factor ** (2 - power % 2))
            if len(unknown) > 1:
                rest &= self._stated(product(unknown))
            found = times(known, rest)
            self._signs[term] = found & self._stated(term) if term.bottom.is_one() else found
        return self._signs[term]

    @cached_property
    def _signs(self) -> dict[Term, Signs]:
        return {}

    @cached_property
    def _factor_signs(self) -> dict[Term, Signs]:
        return {}

    def _signs_of_factor(self, polynomial: Term) -> Signs:
        if polynomial not in self._factor_signs:
            signs = self._at_sight(polynomial)
            for fact in self.facts:
                if len(signs) > 1 and (multiple := _shared_multiple(polynomial, fact.term)) is not None:
                    rest = self._at_sight(polynomial - fact.term * multiple)
                    signs &= plus(times(fact.signs, sign_of(multiple)), rest)
            self._factor_signs[polynomial] = signs
        return self._factor_signs[polynomial]

    def _at_sight(self, polynomial: Term) -> Signs:
        """From a fact about it, the signs of its summands, or an interval."""
        signs, summed = self._stated(polynomial), ZERO
        if len(signs) > 1 and polynomial.bottom.is_one():
            for coefficient, powers in monomials(polynomial):
                parts = (_raised(self._signs_of_atom(atom), power) for atom, power in powers.items())
                summed = plus(summed, reduce(times, parts, sign_of(coefficient)))
                if summed == ANY:
                    break
            signs &= summed
        if len(signs) > 1 and len(polynomial.atoms) == 1 and polynomial.atoms[0].kind == "exp":
            atom = polynomial.atoms[0]
            if polynomial in (atom.term - 1, 1 - atom.term):
                signs &= times(self.signs(atom.args[0]), sign_of(-polynomial.constant))
        return signs & self.ranges.of(polynomial).signs() if len(signs) > 1 else signs

    def _signs_of_atom(self, atom: Atom) -> Signs:
        if atom not in self._atom_signs:
            signs = self._stated(atom.term) & self.ranges.of_atom(atom).signs()
            if atom.kind == "exp":
                signs &= POSITIVE
            elif atom.kind == "root":
                signs &= self.signs(atom.args[0])
            elif atom.kind == "log" and len(signs) > 1:
                signs &= self.signs(atom.args[0] - 1)
            elif atom.kind == "dot" and atom.args[0] == atom.args[1]:
                signs &= NOT_NEGATIVE
            self._atom_signs[atom] = signs
        return self._atom_signs[atom]

    @cached_property
    def _atom_signs(self) -> dict[Atom, Signs]:
        return {}

    def _stated(self, polynomial: Term) -> Signs:
        """From the facts about the same polynomial, up to a factor and a constant."""
        if polynomial.rational is not None:
            return sign_of(polynomial.rational)
        scale, core, offset = _core(polynomial)
        signs = ANY
        for other_offset, other_signs in self._by_core.get(core, ()):
            signs &= plus(other_signs, sign_of(offset - other_offset))
        return times(signs, sign_of(scale))

    @cached_property
    def _by_core(self) -> dict[Term, list[tuple[fmpq, Signs]]]:
        table: dict[Term, list[tuple[fmpq, Signs]]] = {}
        for fact in self.facts:
            if fact.term.atoms:
                scale, core, offset = _core(fact.term)
                table.setdefault(core, []).append((offset, times(fact.signs, sign_of(scale))))
        return table

    @cached_property
    def ranges(self) -> Enclosures:
        """Bounds on atoms: each fact is solved for the atoms in which it is linear."""
        box: dict[Atom, Interval] = {}
        by_size = sorted(
            (fact for fact in self.facts if fact.signs != NOT_ZERO), key=lambda fact: len(fact.term.atoms)
        )
        for fact in [*by_size, *(fact for fact in by_size if len(fact.term.atoms) > 1)]:
            value = Interval(None if -1 in fact.signs else fmpq(0), None if 1 in fact.signs else fmpq(0))
            enclosures = Enclosures(box)
            for atom, slope, rest in linear_parts(fact.term):
                if 0 not in (slopes := enclosures.of(slope)).signs():
                    side = (value - enclosures.of(rest)) / slopes & box.get(atom, Interval())
                    box[atom] = side.integers() if self.is_integer(atom.term) else side
        return Enclosures(box)


@lru_cache(maxsize=20_000)
def linear_parts(term: Term) -> tuple[tuple[Atom, Term, Term], ...]:
    """Each atom with a variable in which the term is linear, with the slope and the rest."""
    return tuple((atom, *parts) for atom in term.atoms if atom.variables and (parts := term.linear(atom)))


@lru_cache(maxsize=100_000)
def _shared_multiple(polynomial: Term, other: Term) -> fmpq | None:
    """The multiple of `other` that cancels the first monomial which the two share."""
    # A fact about deeper atoms would lead back to this very question.
    if set(polynomial.atoms).isdisjoint(other.atoms) or not 0 <= _depth(other) <= _depth(polynomial):
        return None
    mine = {frozenset(powers.items()): coefficient for coefficient, powers in monomials(polynomial) if powers}
    shared = ((mine.get(frozenset(powers.items())), coefficient) for coefficient, powers in monomials(other))
    return next((own / coefficient for own, coefficient in shared if own is not None), None)


def _depth(term: Term) -> int:
    return max((atom.key[0] for atom in term.atoms if atom.variables), default=-1)


@lru_cache(maxsize=5000)
def _interned(context: Context) -> Context:
    """Equal contexts share what they have worked out."""
    return context


@lru_cache(maxsize=20_000)
def _with_fact(context: Context, fact: Fact) -> Context:
    return context.with_defined(fact.term)._adding(fact)


@lru_cache(maxsize=20_000)
def _with_defined(context: Context, term: Term) -> Context:
    new = [atom for atom in term.all_atoms if atom not in context.defined]
    if new:
        context = _interned(Context(context.integers, context.facts, context.defined.union(new)))
    for part, signs in conditions(term):
        context = context._adding(Fact(part, signs))
    for atom in new:
        if atom.kind == "floor":
            fraction = atom.args[0] - atom.term
            context = context._adding(Fact(fraction, NOT_NEGATIVE))._adding(Fact(1 - fraction, POSITIVE))
        for zero in atom.function.identities(atom.args[0]) if atom.function and atom.variables else ():
            context = context.with_defined(zero)._adding(Fact(zero, ZERO))
    return context
