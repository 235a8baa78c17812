"""The signs of terms on a region, each with a proof for Coq. It sees what `algebra/context.py` sees."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from flint import fmpq

from boundcheck.algebra.context import Context, Fact, Signs, _core, _shared_multiple
from boundcheck.algebra.enclosures import ANY, NEGATIVE, NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term, product
from boundcheck.export.bounds import Bounds, of_constant
from boundcheck.export.identities import identity, literal
from boundcheck.export.script import Proof, Script, applied
from boundcheck.export.signed import Known, Signed, added, multiplied, number
from boundcheck.export.syntax import (
    ONE,
    NoExport,
    argument,
    having,
    joined,
    natural,
    operations,
    plain,
    raised,
    sign_name,
    to_coq,
)
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Expr, Num, Op, Var, op

_WHOLE = {"+": "whole_add", "-": "whole_sub", "*": "whole_mul"}


@dataclass(frozen=True, eq=False)
class Region:
    """What is known at one place of a script."""

    script: Script
    facts: tuple[Known, ...] = ()
    """Polynomials, without the factors whose sign is known."""
    given: tuple[Known, ...] = ()
    """The facts as they came."""
    conditions: Mapping[str, Proof] = field(default_factory=dict)
    """Whatever else is known, by its Coq text."""
    values: Mapping[str, tuple[Expr, Proof]] = field(default_factory=dict)
    """What some variables and atoms equal, by their Coq text. Reading puts that in their place."""
    outer: "Region | None" = None
    """A larger region, to be asked when these facts do not suffice."""
    described: frozenset[Atom] = frozenset()
    """Those whose `properties` are among the facts."""

    # One number, written in another way.

    def restated(self, signed: Signed, tree: Callable[[], Expr]) -> Signed:
        def tactic() -> str:
            own, proof = signed.build()
            if to_coq(own) == to_coq(tree()):
                return f"exact {proof}"
            return f"refine (sign_eq {sign_name(signed.signs)} {proof} _); {identity(self, own, tree())}"

        return Signed(
            signed.signs, lambda: (tree(), self.script.have(to_coq(having(tree(), signed.signs)), tactic))
        )

    def settled(self, signed: Signed, term: Term) -> Known:
        if signed.signs == ANY:
            return _unknown(term)
        if isinstance(signed, Known) and signed.term == term:
            return signed
        return Known(signed.signs, self.restated(signed, lambda: term_tree(term)).build, term)

    def by_lemma(self, term: Term, tree: Expr, signs: Signs, proof: Proof) -> Known:
        """From a proof about a tree whose value is the term."""
        statement = to_coq(having(tree, signs))
        return self.settled(Signed(signs, lambda: (tree, self.script.exact(statement, proof))), term)

    def proof_about(self, signed: Signed, tree: Expr, signs: Signs) -> Proof:
        return self.restated(signed.widened(signs), lambda: tree).proof

    def sign_of_tree(self, tree: Expr, signs: Signs) -> str:
        return self.proof_about(self.require(literal(tree), signs), tree, signs)()

    def nonzero(self, tree: Expr) -> str:
        return self.sign_of_tree(tree, NOT_ZERO)

    def meet(self, known: Known, other: Signed) -> Known:
        """What two proofs about one term give together."""
        if known.signs <= other.signs:
            return known
        second = self.settled(other, known.term)
        if second.signs <= known.signs:
            return second
        proof = applied(
            "sign_meet", sign_name(known.signs), sign_name(second.signs), known.proof, second.proof
        )
        return self.by_lemma(known.term, term_tree(known.term), known.signs & second.signs, proof)

    def clash(self, one: Signed, other: Signed) -> Signed:
        """A number without a sign, from two forms of it whose signs differ."""
        second = self.restated(other, lambda: one.build()[0])
        proof = applied("sign_meet", sign_name(one.signs), sign_name(other.signs), one.proof, second.proof)
        return Signed(one.signs & other.signs, lambda: (one.build()[0], proof()))

    def promised(self, term: Term, signs: Signs) -> Known:
        """A sign that the kernel sees. Its reasons are looked for only if the proof comes to use it."""
        if signs == ANY:
            return _unknown(term)
        return Known(signs, lambda: self.require(term, signs).widened(signs).build(), term)

    # Adding knowledge.

    def like(self, context: Context) -> "Region":
        """With just the facts of a goal's context, so that the same things are evident."""
        own = {Fact(fact.term, fact.signs): fact for fact in self.facts}
        if tuple(own) == context.facts:
            return self
        facts = tuple(own.get(fact) or self.promised(fact.term, fact.signs) for fact in context.facts)
        return replace(self, facts=facts, given=facts, described=frozenset(), outer=self)

    def noting(self, condition: Expr, proof: Proof) -> "Region":
        return replace(self, conditions={**self.conditions, to_coq(condition): proof})

    def knowing(self, *facts: Known) -> "Region":
        for fact in facts:
            if fact.signs != ANY:
                self = replace(self.about(fact.term)._adding(fact), given=(*self.given, fact))
        return self

    def also(self, *facts: Known) -> "Region":
        """With facts that are only looked up, and from which nothing is concluded."""
        return replace(
            self, given=(*facts, *(self.settled(-fact, -fact.term) for fact in facts), *self.given)
        )

    def about(self, term: Term) -> "Region":
        """With what is always true of its floors, sines and cosines."""
        for atom in term.all_atoms:
            if atom.kind in ("floor", "sin", "cos") and atom not in self.described:
                self = replace(self, described=self.described | {atom})
                self = reduce(Region._adding, self.properties(atom), self)
        return self

    def properties(self, atom: Atom) -> Iterator[Known]:
        inner, own = term_tree(atom.args[0]), atom_tree(atom)
        if atom.kind == "floor":
            rows = [
                ("floor_below", joined("-", inner, own), NOT_NEGATIVE),
                ("floor_above", joined("-", joined("+", own, ONE), inner), POSITIVE),
            ]
        else:
            squares = joined("+", *(raised(op(name, inner), 2) for name in ("sin", "cos")))
            rows = [("sin_cos", joined("-", squares, ONE), ZERO)]
        for lemma, tree, signs in rows:
            yield self.by_lemma(literal(tree), tree, signs, applied(lemma, argument(inner)))

    def _adding(self, fact: Known) -> "Region":
        scale, factors = fact.term.factors()
        for factor, power in factors if 0 not in fact.signs and fact.signs else ():
            if power > 0:
                both = joined("*", term_tree(factor), term_tree(fact.term / factor))
                proof = applied("nonzero_factor", self.proof_about(fact, both, NOT_ZERO))
                self = self._storing(self.by_lemma(factor, term_tree(factor), NOT_ZERO, proof))
        if not scale:
            return self._storing(fact)
        signed, rest = fact * number(1 / scale), fact.term / scale
        for factor, power in factors:
            own = self.signs(factor)
            if 0 not in own.signs:
                spare = power if (own**power).signs in (POSITIVE, NEGATIVE) else power - (2 - power % 2)
                signed, rest = signed * own**-spare, rest / factor**spare
                continue
            for _ in range((power - 1) // 2):
                rest, square = rest / factor**2, raised(term_tree(factor), 2)
                left = joined("*", term_tree(factor), term_tree(rest / factor))
                whole = self.proof_about(signed, joined("*", left, square), signed.signs)
                signed = self.by_lemma(
                    rest, left, signed.signs, applied("sign_strip", sign_name(signed.signs), whole)
                )
        return self._storing(
            fact if rest.rational is None and rest * scale == fact.term else self.settled(signed, rest)
        )

    def _storing(self, fact: Known) -> "Region":
        before = self.signs(fact.term)
        if before.signs and before.signs <= fact.signs:
            return self
        fact = self.meet(before, fact)
        if fact.signs in (NEGATIVE, NOT_POSITIVE):
            fact = self.settled(-fact, -fact.term)
        region = replace(self, facts=(*self.facts, fact))
        if fact.signs in (POSITIVE, NOT_NEGATIVE, ZERO) and fact.term.atoms:
            scale, core, offset = _core(fact.term)
            if self.is_integer(core) and (fact.signs == POSITIVE or offset.q != 1):
                for way in (1, -1) if fact.signs == ZERO else (1,):
                    turn = way if scale > 0 else -way
                    value, signed = self.rounded(core * turn, -offset * turn, fact * number(way / abs(scale)))
                    region = region._storing(self.settled(signed, core * turn - value))
        return region

    # Integers.

    def is_integer(self, term: Term) -> bool:
        whole = (atom.whole or to_coq(op("whole", atom_tree(atom))) in self.conditions for atom in term.atoms)
        return term.bottom.is_one() and all(each.q == 1 for each in term.top.coeffs()) and all(whole)

    def whole(self, tree: Expr) -> str:
        """A proof that a tree is an integer, by its form."""
        tree = plain(tree)
        if parts := operations(tree):
            proof = self.whole(parts[0])
            for symbol, each in parts[1]:
                proof = f"({_WHOLE[symbol]} {proof} {self.whole(each)})"
            return proof
        match tree:
            case Num(value) if value.q == 1:
                return f"(whole_IZR ({value.p}))"
            case Op("neg", [inner]):
                return f"(whole_opp {self.whole(inner)})"
            case Op("^", [base, times]):
                return f"(whole_pow {natural(times)} {self.whole(base)})"
            case Op("floor", [inner]):
                return f"(whole_floor {argument(inner)})"
            case Var() if proof_of := self.conditions.get(to_coq(op("whole", tree))):
                return proof_of()
        raise NoExport(f"{to_text(tree)[:80]} was not shown to be an integer")

    def rounded(self, term: Term, low: fmpq, above: Signed) -> tuple[fmpq, Signed]:
        """From the sign of term - low, for an integer term: an integer bound k, and the sign of term - k."""
        below = fmpq(low.floor())
        strict = above + number(low - below)
        if strict.signs != POSITIVE:
            return low, above
        tree = term_tree(term - below)
        proof = applied("whole_above", lambda: self.whole(tree), self.proof_about(strict, tree, POSITIVE))
        return below + 1, self.by_lemma(term - below - 1, joined("-", tree, ONE), NOT_NEGATIVE, proof)

    # What follows.

    @cached_property
    def absurd(self) -> Signed | None:
        """A number that has no sign, if the region is seen to be empty."""
        return (
            next((fact for fact in self.facts if not fact.signs), None)
            or self.bounds.absurd
            or next(
                (
                    met
                    for fact in self.facts
                    if not fact.term.atoms and not (met := self.meet(fact, self.signs(fact.term))).signs
                ),
                None,
            )
        )

    def anything(self, statement: Expr) -> Proof | None:
        return applied("sign_none", argument(statement), self.absurd.proof) if self.absurd else None

    def require(self, term: Term, signs: Signs) -> Known:
        if (found := self.find(term, signs)) is None:
            raise NoExport(f"no reason was found for {to_text(having(term_tree(term), signs))[:200]}")
        return found

    def find(self, term: Term, signs: Signs) -> Known | None:
        for fact in self.given:
            if fact.term == term and fact.signs <= signs:
                return fact
        if (known := self.signs(term)).signs <= signs:
            return known
        if (region := self.about(term)) is not self:
            return region.find(term, signs)
        for fact in self.given:
            if fact.term.atoms and (known := self.meet(known, self._as_multiple(term, fact))).signs <= signs:
                return known
        if proof := self.anything(having(term_tree(term), signs)):
            return self.by_lemma(term, term_tree(term), signs, proof)
        return self.outer.find(term, signs) if self.outer else None

    def _as_multiple(self, term: Term, fact: Known) -> Signed:
        quotient = term / fact.term
        if any(0 in self.signs(part).signs for part, power in quotient.factors()[1] if power < 0):
            return _unknown(term)
        return self.signs(quotient) * fact

    def sign_set(self, term: Term) -> Signs:
        return self.signs(term).signs

    def signs(self, term: Term) -> Known:
        if term.rational is not None:
            return Known(number(term.rational).signs, number(term.rational).build, term)
        if term not in self._signs:
            scale, factors = term.factors()
            parts = [(self._of_factor(factor), power) for factor, power in factors]
            whole = multiplied([number(scale), *(own**power for own, power in parts)])
            found = self.settled(whole, term)
            kept = {own.term: 2 - power % 2 for own, power in parts if len((own**power).signs) > 1}
            if len(kept) > 1:
                stated = self._stated(product(factor**power for factor, power in kept.items()))
                spare = (own ** (power - kept.get(own.term, 0)) for own, power in parts)
                found = self.meet(found, multiplied([number(scale), stated, *spare]))
            self._signs[term] = self.meet(found, self._stated(term)) if term.bottom.is_one() else found
        return self._signs[term]

    @cached_property
    def _signs(self) -> dict[Term, Known]:
        return {}

    @cached_property
    def _factor_signs(self) -> dict[Term, Known]:
        return {}

    def _of_factor(self, polynomial: Term) -> Known:
        if polynomial not in self._factor_signs:
            self._factor_signs[polynomial] = _unknown(polynomial)  # should the question lead back to itself
            known = self._at_sight(polynomial)
            for fact in self.facts:
                if len(known.signs) > 1 and (multiple := _shared_multiple(polynomial, fact.term)) is not None:
                    rest = self._at_sight(polynomial - fact.term * multiple)
                    known = self.meet(known, fact * number(multiple) + rest)
            self._factor_signs[polynomial] = known
        return self._factor_signs[polynomial]

    def _at_sight(self, polynomial: Term) -> Known:
        known = self._stated(polynomial)
        if len(known.signs) > 1 and polynomial.bottom.is_one():
            known = self.meet(known, added(self._monomials(polynomial)))
        if (
            len(known.signs) > 1
            and len(polynomial.atoms) == 1
            and (atom := polynomial.atoms[0]).kind == "exp"
            and polynomial in (atom.term - 1, 1 - atom.term)
        ):
            inner = self.signs(atom.args[0])
            proof = applied("sign_exp", sign_name(inner.signs), inner.proof)
            own = self.by_lemma(atom.term - 1, joined("-", atom_tree(atom), ONE), inner.signs, proof)
            known = self.meet(known, own * number(-polynomial.constant))
        if len(known.signs) > 1 and not polynomial.variables:
            known = self.meet(known, of_constant(self, term_tree(polynomial)))
        if len(known.signs) > 1:
            known = reduce(self.meet, self.bounds.of(polynomial).signs(), known)
        return known

    def _monomials(self, polynomial: Term) -> Iterator[Signed]:
        for coefficient, powers in polynomial.monomials():
            yield multiplied([number(coefficient), *(self._of_atom(atom) ** n for atom, n in powers.items())])

    @cached_property
    def _atom_signs(self) -> dict[Atom, Known]:
        return {}

    def _of_atom(self, atom: Atom) -> Known:
        if atom not in self._atom_signs:
            self._atom_signs[atom] = known = self._stated(atom.term)
            for signs, proof in self._by_kind(atom) if len(known.signs) > 1 else ():
                known = self.meet(known, self.by_lemma(atom.term, atom_tree(atom), signs, proof))
                if len(known.signs) <= 1:
                    break
            if len(known.signs) > 1:
                known = reduce(self.meet, self.bounds.of_atom(atom).signs(), known)
            self._atom_signs[atom] = known
        return self._atom_signs[atom]

    def _by_kind(self, atom: Atom) -> Iterable[tuple[Signs, Proof]]:
        if atom.kind == "pi":
            yield POSITIVE, lambda: "PI_RGT_0"
        elif atom.kind == "exp":
            yield POSITIVE, lambda: f"(exp_pos {argument(term_tree(atom.args[0]))})"
        elif atom.kind == "root":
            yield NOT_NEGATIVE, lambda: f"(root_nonneg {atom.order - 1} {argument(term_tree(atom.args[0]))})"
            if (inner := self.signs(atom.args[0])).signs <= NOT_NEGATIVE:
                domain = inner.widened(NOT_NEGATIVE).proof
                yield (
                    inner.signs,
                    applied("sign_root", sign_name(inner.signs), atom.order - 1, domain, inner.proof),
                )
        elif atom.kind == "log":
            tree, excess = term_tree(atom.args[0]), self.signs(atom.args[0] - 1)
            own = self.proof_about(excess, joined("-", tree, ONE), excess.signs)
            positive: Proof = lambda: self.sign_of_tree(tree, POSITIVE)  # noqa: E731
            yield excess.signs, applied("sign_ln", sign_name(excess.signs), positive, own)

    def _stated(self, polynomial: Term) -> Known:
        """From the facts about the same polynomial, up to a factor and a constant."""
        if polynomial.rational is not None:
            return self.signs(polynomial)
        known, (scale, core, offset) = _unknown(polynomial), _core(polynomial)
        for fact, own_scale, own_offset in self._by_core.get(core, ()):
            known = self.meet(known, fact * number(scale / own_scale) + number(scale * (offset - own_offset)))
        return known

    @cached_property
    def _by_core(self) -> dict[Term, list[tuple[Known, fmpq, fmpq]]]:
        table: dict[Term, list[tuple[Known, fmpq, fmpq]]] = {}
        for fact in self.facts:
            if fact.term.atoms:
                scale, core, offset = _core(fact.term)
                table.setdefault(core, []).append((fact, scale, offset))
        return table

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self)

    # Cases.

    def supposed(self, term: Term, signs: Signs, proof: Proof) -> "Region":
        return self.knowing(Known(signs, lambda: (term_tree(term), proof()), term))

    def split(
        self,
        term: Term,
        signs: Signs,
        goal: Expr,
        then: Callable[[Known], str],
        otherwise: Callable[[Known], str],
    ) -> str:
        """A proof of the goal from one where the term has one of these signs, and one where it has not."""
        tree = term_tree(term)

        def branch(own: Signs, body: Callable[[Known], str]) -> str:
            return self.script.suppose(
                [to_coq(having(tree, own))],
                to_coq(goal),
                lambda proof: body(Known(own, lambda: (tree, proof()), term)),
            )

        cases = branch(signs, then), branch(ANY - signs, otherwise)
        return f"(sign_split {sign_name(signs)} {argument(tree)} {' '.join(cases)})"


def _unknown(term: Term) -> Known:
    return Known(ANY, lambda: (term_tree(term), f"(sign_any {argument(term_tree(term))})"), term)
