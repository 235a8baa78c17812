"""Trees to normal forms as `algebra/reading.py` takes them, with a proof of each equation on the way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Signs
from boundcheck.algebra.enclosures import ANY, NOT_NEGATIVE, NOT_POSITIVE, POSITIVE, ZERO
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term
from boundcheck.export import laws
from boundcheck.export.identities import Rewritten, chained, congruence, equal, literal
from boundcheck.export.script import Proof, applied, stated
from boundcheck.export.signed import Known, Signed
from boundcheck.export.signs import Region
from boundcheck.export.syntax import (
    DEFINED,
    LARGEST_EXPONENT,
    ONE,
    NoExport,
    argument,
    call_of,
    having,
    held,
    joined,
    raised,
    root_of,
    sign_name,
    to_coq,
    written_out,
)
from boundcheck.language.printing import to_text
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var, number, op

_SAME = stated("eq_refl")
_LONGEST_POWER = 2000
"""In bits. Beyond that, a power of a number is compared through its logarithm."""


@dataclass(frozen=True, eq=False)
class Reading:
    region: Region
    guide: Callable[[Term], Signs] | None = None
    """The signs by which logarithms and roots are taken apart. Without it they stay whole."""
    kept: frozenset[str] = frozenset()
    """The atoms that are left as they are, by their Coq text."""
    _done: dict[Expr, tuple[Term, Proof | None]] = field(default_factory=dict, init=False)

    @staticmethod
    def like(region: Region, context: Context, kept: Iterable[Atom] | None = None) -> "Reading":
        """One that comes to the normal forms at which the kernel arrives in this context."""

        def guide(term: Term) -> Signs:
            floors = [atom.term for atom in term.all_atoms if atom.kind == "floor"]
            return reduce(Context.with_defined, floors, context).signs(term)

        atoms = context.defined if kept is None else kept
        return Reading(region, guide, frozenset(to_coq(atom_tree(atom)) for atom in atoms))

    def within(self, region: Region) -> "Reading":
        return replace(self, region=region)

    # Numbers.

    def read(self, tree: Expr) -> tuple[Term, Proof | None]:
        """The term, and a proof that the tree equals the term's tree, unless it is that tree."""
        if tree not in self._done:
            new, proof = congruence(self.region, tree, self._call)
            term = literal(new)
            self._done[tree] = term, self._equation(tree, term, chained(proof, self._tidied(new, term)))
        return self._done[tree]

    def _tidied(self, tree: Expr, term: Term) -> Proof | None:
        return None if to_coq(tree) == to_coq(term_tree(term)) else equal(self.region, tree, term_tree(term))

    def _equation(self, tree: Expr, term: Term, proof: Proof | None) -> Proof | None:
        if to_coq(tree) == to_coq(term_tree(term)):
            return None
        return lambda: self.region.script.exact(to_coq(op("==", tree, term_tree(term))), proof or _SAME)

    def about_tree(self, known: Known, tree: Expr) -> Signed:
        """From the sign of a term, that of a tree which has the same value."""
        equation = self.equated(tree, known.term)
        if equation is None:
            return known
        proof = applied("sign_back", sign_name(known.signs), known.proof, equation)
        statement = to_coq(having(tree, known.signs))
        return Signed(known.signs, lambda: (tree, self.region.script.exact(statement, proof)))

    def about_term(self, signed: Signed, tree: Expr, term: Term) -> Known:
        """The other way round."""

        def proof() -> str:
            return applied(
                "sign_eq", sign_name(signed.signs), signed.proof, self.equated(tree, term) or _SAME
            )()

        return self.region.by_lemma(term, term_tree(term), signed.signs, proof)

    def equated(self, tree: Expr, term: Term) -> Proof | None:
        """That the tree equals the term. Where the two are normalised differently, both are taken apart in full."""
        own, proof = self.read(tree)
        if own == term:
            return proof
        full = Reading(self.region, self.region.sign_set)
        (one, forth), (other, back) = full.read(term_tree(own)), full.read(term_tree(term))
        if one != other:
            raise NoExport(f"{to_text(tree)[:80]} was not shown to equal {to_text(term_tree(term))[:80]}")
        return self._equation(tree, term, chained(proof, forth, back and applied("eq_sym", back)))

    def sign(self, tree: Expr, signs: Signs) -> str:
        """A proof that the tree has one of these signs."""
        known = self.region.require(self.read(tree)[0], signs)
        return self.about_tree(known, tree).widened(signs).proof()

    def _choice(self, term: Term, *options: Signs) -> Signs:
        """The first of these that is known of the term's sign."""
        guided = self.guide(term) if self.guide else ANY
        for test in (guided.issubset, lambda signs: self.region.find(term, signs)):
            if found := next(filter(test, options), None):
                return found
        raise NoExport(f"no reason was found for the sign of {to_text(term_tree(term))[:200]}")

    # Calls.

    def _call(self, call: Expr) -> Rewritten:
        text = to_coq(call)
        if text in self.region.values:
            return self._through(call, *self.region.values[text])
        if isinstance(call, Var) or text in self.kept or text == "PI":
            return call, None
        assert isinstance(call, Op)
        if call.name == "e":
            return call, None
        if call.name in DEFINED:
            return self._through(call, written_out(call), None)
        if call.name in _CHOICES:
            return self._through(call, *_CHOICES[call.name](self, *call.args))
        function, (inner,) = call_of(call)
        term, proof = self.read(inner)
        new, law = self.applied(call, term)
        value = literal(new)
        whole = chained(proof and applied("f_equal", function, proof), law, self._tidied(new, value))
        return term_tree(value), self._equation(call, value, whole)

    def _through(self, call: Expr, tree: Expr, proof: Proof | None) -> Rewritten:
        """`proof` is of call = tree, and None where that is so by definition."""
        term, rest = self.read(tree)
        first = lambda: self.region.script.exact(to_coq(op("==", call, tree)), proof or _SAME)  # noqa: E731
        return term_tree(term), self._equation(call, term, chained(first, rest))

    def applied(self, call: Op, term: Term) -> Rewritten:
        """The function of this call, at a term."""
        whole = op(call.name, term_tree(term), *call.args[1:])
        if call.name == "floor":
            return laws.floor(self.region, term)
        if self.guide is None or (call.name == "log" and not term):
            return whole, None
        if root := root_of(call):
            return laws.root(self.region, self.guide, term, root[1])
        if call.name in ("exp", "log"):
            return (laws.exp if call.name == "exp" else laws.log)(self.region, self.guide, term)
        step = laws.angle(self.region, self.guide, call.name, term)
        return (whole, None) if step is None else self._through(whole, *step)

    # Each of these gives a simpler tree, and a proof that the call equals it.

    def _abs(self, inner: Expr) -> Rewritten:
        signs = self._choice(self.read(inner)[0], NOT_POSITIVE, NOT_NEGATIVE)
        lemma, tree = ("abs_right", inner) if signs == NOT_NEGATIVE else ("abs_left", op("neg", held(inner)))
        return tree, applied(lemma, lambda: self.sign(inner, signs))

    def _extreme(self, name: str, one: Expr, other: Expr) -> Rewritten:
        gap, second = joined("-", one, other), NOT_POSITIVE if name == "max" else NOT_NEGATIVE
        signs = self._choice(self.read(gap)[0], second, ANY - second | ZERO)
        side, tree = ("right", other) if signs == second else ("left", one)
        return tree, applied(f"{name}_{side}", lambda: self.sign(gap, signs))

    def _indicator(self, condition: Expr) -> Rewritten:
        if (truth := self.truth(condition)) is None:
            raise NoExport(f"no reason was found for or against {to_text(condition)[:200]}")
        lemma = "ind_true" if truth else "ind_false"
        return number(int(truth)), applied(lemma, lambda: self.settle(condition, truth))

    def _relative_entropy(self, p: Expr, q: Expr) -> Rewritten:
        if self._choice(self.read(p)[0], POSITIVE, ZERO) == ZERO:
            return number(0), applied("relative_entropy_zero", argument(q), lambda: self.sign(p, ZERO))
        return joined("*", p, joined("-", op("log", p), op("log", q))), None

    def _power(self, base: Expr, exponent: Expr) -> Rewritten:
        (low, _), (high, equation) = self.read(base), self.read(exponent)
        value = high.rational
        if value is not None and _is_short(low, value):
            fixed = applied("f_equal", f"(power {argument(base)})", equation or _SAME)
            if value.q == 1:
                whole = applied("power_whole", argument(base), f"({value.p})")
                own = raised(held(base), abs(int(value.p))) if abs(value) != 1 else op("^", held(base), ONE)
                if value >= 0:
                    return own, chained(fixed, whole)
                return joined("/", ONE, own), chained(fixed, whole, applied("eq_sym", "(Rmult_1_l _)"))
            if value > 0 and (elementary._modest(value) or not self.region.find(low, POSITIVE)):
                root = op("^", held(base), Num(fmpq(1, value.q)))
                p, q = int(value.p), int(value.q)
                fraction = equal(self.region, Num(value), joined("/", number(p), number(q)))
                domain: Proof = lambda: self.sign(base, NOT_NEGATIVE)  # noqa: E731
                proof = applied("power_root", q - 1, p - 1, domain, fraction)
                return op("^", root, number(p)), chained(fixed, proof)
        signs = self._choice(low, POSITIVE, ZERO, ANY - POSITIVE)
        if signs == POSITIVE:
            proof = applied("power_exp", argument(exponent), lambda: self.sign(base, POSITIVE))
            return op("exp", joined("*", exponent, op("log", base))), proof
        if signs != ZERO:
            raise NoExport("there is no export of a negative number to a variable power")
        if self._choice(high, POSITIVE, ZERO) == ZERO:
            return ONE, applied("power_zero", argument(base), lambda: self.sign(exponent, ZERO))
        return number(0), applied(
            "power_of_zero", lambda: self.sign(base, ZERO), lambda: self.sign(exponent, POSITIVE)
        )

    # Conditions.

    def truth(self, condition: Expr) -> bool | None:
        for truth in (True, False):
            if self._attempt(condition, truth):
                return truth
        return None

    def _attempt(self, condition: Expr, truth: bool) -> str | None:
        try:
            return self.settle(condition, truth)
        except NoExport:
            return None

    def settle(self, condition: Expr, truth: bool = True) -> str:
        """A proof of the condition, or of its negation."""
        assert isinstance(condition, Op)
        statement = to_coq(condition if truth else op("not", condition))
        if noted := self.region.conditions.get(statement):
            return noted()
        return self.region.script.exact(statement, lambda: self._settled(condition, truth))

    def _settled(self, condition: Op, truth: bool) -> str:
        first, *others = condition.args
        if condition.name == "whole":
            term, equation = self.read(first)
            return applied("whole_eq", self.region.whole(term_tree(term)), equation or _SAME)()
        if condition.name in RELATIONS:
            signs = RELATIONS[condition.name]
            proof = self.sign(joined("-", *condition.args), signs if truth else ANY - signs)
            return f"(proj2 {_related(condition, truth)} {proof})"
        if condition.name == "not":
            return self.settle(first, False) if truth else f"(proj2 not_not {self.settle(first)})"
        rest = op(condition.name, *others)
        if (condition.name == "and") == truth:
            both = f"(conj {self.settle(first, truth)} {self.settle(rest, truth)})"
            return both if truth else f"(proj2 neither {both})"
        if proof_of_part := self._attempt(first, truth):
            return f"(or_introl {proof_of_part})" if truth else f"(fun both => {proof_of_part} (proj1 both))"
        if proof_of_part := self._attempt(rest, truth):
            return f"(or_intror {proof_of_part})" if truth else f"(fun both => {proof_of_part} (proj2 both))"
        given, wanted = (op("not", first), rest) if truth else (first, op("not", rest))
        implication = self.region.script.suppose(
            [to_coq(given)], to_coq(wanted), lambda proof: self.learning(given, proof).settle(rest, truth)
        )
        return f"(or_else {implication})" if truth else f"(proj2 not_both {implication})"

    def learning(self, condition: Expr, proof: Proof, truth: bool = True) -> "Reading":
        """Also knowing the signs that come of the condition, or of its negation, as far as it can be read."""
        assert isinstance(condition, Op)
        statement = condition if truth else op("not", condition)
        named: Proof = lambda: self.region.script.exact(to_coq(statement), proof)  # noqa: E731
        noted = self.within(self.region.noting(statement, named))
        try:
            return noted._learnt(condition, named, truth)
        except NoExport:
            return noted

    def _learnt(self, condition: Op, proof: Proof, truth: bool) -> "Reading":
        first, *others = condition.args
        if condition.name in RELATIONS:
            gap = joined("-", *condition.args)
            signs = RELATIONS[condition.name] if truth else ANY - RELATIONS[condition.name]
            signed = Signed(signs, lambda: (gap, f"(proj1 {_related(condition, truth)} {proof()})"))
            return self.within(self.region.knowing(self.about_term(signed, gap, self.read(gap)[0])))
        if condition.name == "not":
            return self.learning(first, proof if truth else applied("proj1 not_not", proof), not truth)
        rest = op(condition.name, *others)
        if (condition.name == "and") == truth:
            both = proof if truth else applied("proj1 neither", proof)
            return self.learning(first, applied("proj1", both), truth).learning(
                rest, applied("proj2", both), truth
            )
        if self.truth(first) == (not truth):
            lemma = "or_rest" if truth else "proj1 not_both"
            return self.learning(rest, applied(lemma, proof, lambda: self.settle(first, not truth)), truth)
        return self


def _related(comparison: Op, truth: bool) -> str:
    """The lemma by which a comparison, or its negation, is a sign of the difference."""
    sides = " ".join(map(argument, comparison.args))
    return f"({'related_sign' if truth else 'related_not'} {sign_name(RELATIONS[comparison.name])} {sides})"


def _is_short(base: Term, exponent: fmpq) -> bool:
    """Whether the power is multiplied out."""
    if max(abs(exponent.p), exponent.q) > LARGEST_EXPONENT:
        return False
    value = base.rational
    return value is None or value <= 0 or value.height_bits() * abs(exponent.p) <= _LONGEST_POWER


_CHOICES: dict[str, Callable[..., Rewritten]] = {
    "abs": Reading._abs,
    "max": lambda reading, *args: reading._extreme("max", *args),
    "min": lambda reading, *args: reading._extreme("min", *args),
    "ind": Reading._indicator,
    "relative_entropy": Reading._relative_entropy,
    "power": Reading._power,
}
