"""A goal as polynomials in its atoms, and a contradiction among them as a step of a proof.

The *hypotheses* are the facts, the signs and bounds of the atoms, and the denial of the target. A *summand* is a
product of hypotheses and a square. Summands that add up to 0, though one is positive, refute the denial.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import groupby

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.rationals import to_fmpq
from boundcheck.kernel.goals import Goal, Step
from boundcheck.language.tree import Expr, Num, Var, number, op

Monomial = tuple[int, ...]
DENIAL = 0
"""The place of the target's denial among the hypotheses."""


@dataclass(frozen=True)
class Hypothesis:
    """`base`^`power` is positive or, unless `strict`, zero."""

    base: fmpq_mpoly
    strict: bool
    power: int = 1

    @cached_property
    def value(self) -> fmpq_mpoly:
        return self.base**self.power


@dataclass(frozen=True)
class Summand:
    """`weight` times the hypotheses at these places, times the square of `root`."""

    places: tuple[int, ...]
    root: fmpq_mpoly
    weight: fmpq = fmpq(1)  # noqa: RUF009


class System:
    def __init__(self, unknowns: Sequence[Expr], denial: Hypothesis, clearing: Expr | None) -> None:
        """`clearing` is the positive factor that made a polynomial of the target."""
        self.unknowns, self.clearing = unknowns, clearing
        self.ring = denial.base.context()
        self.one = self.ring.constant(1)
        self.target = -denial.base
        self.hypotheses = [denial]
        self.signed: dict[int, int] = {}
        """For each unknown whose sign is known, the place of that hypothesis."""
        self.equations: list[fmpq_mpoly] = []
        self.stated: list[fmpq_mpoly] = []
        """The equations that are facts. The others define roots, and expanding uses them unasked."""

    def add_sign(self, place: int, way: int, *, strict: bool) -> None:
        self.signed[place] = len(self.hypotheses)
        self.hypotheses.append(Hypothesis(self.ring.gen(place) * way, strict))

    def add(self, value: fmpq_mpoly, signs: frozenset[int]) -> None:
        if signs == ZERO:
            lead = value.monomial(0)
            if all(not any(map(min, lead, other.monomial(0))) for other in self.equations):
                self.equations.append(value)
                self.stated.append(value)
            elif self.reduced(value):  # division by it would not be unique
                self.hypotheses += [Hypothesis(value, False), Hypothesis(-value, False)]
        elif signs == NOT_ZERO:
            self.hypotheses.append(Hypothesis(value, True, 2))
        elif all(each.base != value or each.strict < (0 not in signs) for each in self.hypotheses[1:]):
            self.hypotheses.append(Hypothesis(value, 0 not in signs))

    @property
    def others(self) -> list[int]:
        """The places of the hypotheses that are neither the sign of an unknown nor the denial."""
        return [place for place in range(1, len(self.hypotheses)) if place not in self.signed.values()]

    def reduced(self, value: fmpq_mpoly, quotients: list[fmpq_mpoly] | None = None) -> fmpq_mpoly:
        """The remainder under the equations. `quotients` gains the multiples that were taken off."""
        changed = bool(self.equations)
        while changed:
            changed = False
            for place, equation in enumerate(self.equations):
                quotient, value = divmod(value, equation)
                changed |= bool(quotient) and len(self.equations) > 1
                if quotients is not None:
                    quotients[place] += quotient
        return value

    def product(self, places: Sequence[int]) -> fmpq_mpoly:
        return math.prod((self.hypotheses[place].value for place in places), start=self.one)

    def value(self, summand: Summand) -> fmpq_mpoly:
        return self.product(summand.places) * summand.root**2 * summand.weight

    def is_strict(self, places: Sequence[int]) -> bool:
        return all(self.hypotheses[place].strict for place in places)

    def monomial(self, powers: Sequence[int]) -> fmpq_mpoly:
        return self.ring.term(exp_vec=tuple(map(int, powers)))

    def as_summand(self, powers: Sequence[int]) -> Summand | None:
        """The monomial, or minus it, as a product of signed unknowns and a square."""
        if any(power % 2 and place not in self.signed for place, power in enumerate(powers)):
            return None
        places = [
            self.signed[place]
            for place, power in enumerate(powers)
            if place in self.signed
            for _ in range(power)
        ]
        halves = [0 if place in self.signed else power // 2 for place, power in enumerate(powers)]
        return Summand(tuple(places), self.monomial(halves))

    def step(self, summands: Sequence[Summand]) -> Step:
        """The rule's arguments, from summands whose sum the equations reduce to 0."""
        factors, others = [], []
        for each in summands:
            if DENIAL in each.places:
                rest = list(each.places)
                rest.remove(DENIAL)
                factors.append(Summand(tuple(rest), each.root, each.weight))
            else:
                others.append(each)
        scale = reduce(fmpq.gcd, (each.weight for each in factors or others))
        quotients = [self.ring.constant(0) for _ in self.equations]
        self.reduced(-sum(map(self.value, summands), self.ring.constant(0)) / scale, quotients)
        trees = [self._product_tree(each, scale) for each in others]
        if len(plain := [each for each in others if self._is_monomial(each)]) > 6 and not self.equations:
            trees = [tree for tree, each in zip(trees, others, strict=True) if each not in plain]
        trees += [
            _scaled(fmpq(1), [self.tree(each) for each in (quotient, equation) if not each.is_one()])
            for quotient, equation in zip(quotients, self.equations, strict=True)
            if quotient and equation in self.stated
        ]
        multiplier = op("+", *(self._product_tree(each, scale) for each in factors)) if factors else number(0)
        if factors and self.clearing:
            multiplier = self.clearing if multiplier == number(1) else op("*", multiplier, self.clearing)
        return Step("combination", (multiplier, *trees))

    def _is_monomial(self, summand: Summand) -> bool:
        """Many of these are left to the rule, which sees their signs."""
        plain = all(isinstance(tree, Var) for tree in self.unknowns)
        return plain and len(summand.root) == 1 and set(summand.places) <= set(self.signed.values())

    def _product_tree(self, summand: Summand, scale: fmpq) -> Expr:
        parts = [
            (self.hypotheses[place].base, self.hypotheses[place].power * len(list(same)))
            for place, same in groupby(sorted(summand.places))
        ]
        content, factors = summand.root.factor() if len(summand.root) <= 6 else (fmpq(1), [(summand.root, 1)])
        parts += [(factor, 2 * int(times)) for factor, times in factors]
        parts.sort(key=lambda part: (len(part[0]), part[0].monomial(0) if part[0] else ()))
        trees = [_raised(tree, times) for base, times in parts if (tree := self.tree(base)) != number(1)]
        return _scaled(summand.weight * content**2 / scale, trees)

    def tree(self, polynomial: fmpq_mpoly) -> Expr:
        terms = sorted(polynomial.terms(), key=lambda term: (term[1] < 0, -sum(term[0]), term[0]))
        trees = [_scaled(coefficient, self._factors(powers)) for powers, coefficient in terms]
        return op("+", *trees) if trees else number(0)

    def _factors(self, powers: Sequence[int]) -> list[Expr]:
        pairs = reversed(list(zip(self.unknowns, powers, strict=True)))
        return [_raised(tree, int(power)) for tree, power in pairs if power and tree != number(1)]


def ring_of(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("u", size), "lex")


def is_homogeneous(polynomial: fmpq_mpoly) -> bool:
    return len(set(map(sum, polynomial.monoms()))) <= 1


@lru_cache(maxsize=64)
def system_of(goal: Goal) -> System:
    """Of a goal whose target is an inequality."""
    target, context, facts = goal.inequality, goal.context, related_facts(goal)
    every = unknowns([target, *facts])
    # Beside sqrt(x), x is its square. Deep atoms come first, so that equations reduce their powers.
    roots = {atom.args[0].atom: atom for atom in every if atom.kind == "root" and atom.args[0].atom}
    atoms = [atom for atom in reversed(every) if atom not in roots]
    ring = ring_of(len(atoms))

    def unknown(atom: Atom) -> fmpq_mpoly:
        return unknown(roots[atom]) ** roots[atom].order if atom in roots else ring.gen(atoms.index(atom))

    def numerator(term: Term) -> fmpq_mpoly:
        return (
            term.top.compose(*map(unknown, term.atoms), ctx=ring)
            if term.atoms
            else ring.constant(term.constant)
        )

    value, clearing = numerator(target.term), None
    if not target.term.bottom.is_one():
        bottom = target.term.denominator
        if len(signs := context.signs(bottom)) == 1:
            value, clearing = value * min(signs), term_tree(bottom * min(signs))
        else:
            value, clearing = value * numerator(bottom), op("^", term_tree(bottom), number(2))
    system = System(list(map(atom_tree, atoms)), Hypothesis(-value, 0 in target.signs), clearing)
    for place, atom in enumerate(atoms):
        if way := sum(signs := context.signs(atom.term)) or int(signs == ZERO):
            system.add_sign(place, way, strict=0 not in signs)
        if atom.kind == "root" and not (base := atom.args[0]).atom:
            system.equations.append(
                ring.gen(place) ** atom.order * numerator(base.denominator) - numerator(base)
            )
    for fact in (*facts, *(each for atom in atoms for each in bounds_of(goal, atom))):
        system.add(numerator(fact.term), fact.signs)
    return system


def _raised(base: Expr, times: int) -> Expr:
    return base if times == 1 else op("^", base, number(times))


def _scaled(scale: fmpq, factors: list[Expr]) -> Expr:
    if scale < 0:
        return op("neg", _scaled(-scale, factors))
    top = op("*", *[Num(fmpq(scale.p))] * (scale.p != 1 or not factors), *factors)
    return top if scale.q == 1 else op("/", top, Num(fmpq(scale.q)))


def unknowns(facts: Sequence[Fact]) -> list[Atom]:
    """Their atoms, and those under their roots."""
    found: set[Atom] = set()
    pending = [fact.term for fact in facts]
    while pending:
        term = pending.pop()
        for atom in {*term.atoms, *term.numerator.atoms, *term.denominator.atoms} - found:
            found.add(atom)
            pending += atom.args if atom.kind == "root" else ()
    return sorted(found, key=lambda atom: atom.key)


def related_facts(goal: Goal) -> list[Fact]:
    """Those that a chain of shared unknowns ties to the target, or all where the target has none."""
    assert isinstance(goal.target, Fact)
    facts = {
        fact: set(unknowns([fact]))
        for fact in goal.context.facts
        if fact.term.bottom.is_one() and fact.signs in (POSITIVE, NOT_NEGATIVE, ZERO, NOT_ZERO)
    }
    reached = set(unknowns([goal.target]))
    while new := [atoms for atoms in facts.values() if atoms & reached and not atoms <= reached]:
        reached.update(*new)
    return [fact for fact, atoms in facts.items() if atoms & reached or not reached]


def bounds_of(goal: Goal, atom: Atom) -> Iterator[Fact]:
    """What is evident of an atom that is no variable, with short numbers."""
    if atom.kind == "var":
        return
    side = goal.context.ranges.of_atom(atom)
    for way, end in ((1, side.low), (-1, (-side).low)):
        if end and fmpq(1, 10**12) < abs(end) < 10**12 and not (atom.kind == "exp" and end * way == 1):
            yield _with_signs(goal, atom.term * way - _just_below(end))
    if atom.kind == "exp" and len(goal.context.signs(atom.term - 1) - ZERO) == 1:
        yield _with_signs(goal, (atom.term - 1) * sum(goal.context.signs(atom.term - 1)))


def _with_signs(goal: Goal, term: Term) -> Fact:
    return Fact(term, NOT_NEGATIVE if 0 in goal.context.signs(term) else POSITIVE)


def _just_below(value: fmpq) -> fmpq:
    if value.height_bits() <= 40:
        return value
    unit = Fraction(10) ** (math.floor(math.log10(abs(value))) - 4)
    return (value / to_fmpq(unit)).floor() * to_fmpq(unit)
