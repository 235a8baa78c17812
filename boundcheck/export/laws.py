"""The laws by which normal forms take exponentials, logarithms, roots, floors and angles apart.

Each function gives a tree, and a proof that the call at the term's tree equals it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, monomial
from boundcheck.builtins.functions.trigonometric import ATAN, COS, SIN
from boundcheck.export.identities import Rewritten, chained, equal, literal
from boundcheck.export.script import Proof, applied, stated
from boundcheck.export.signs import Region
from boundcheck.export.syntax import ONE, ZERO, NoExport, argument, held, joined, raised
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Expr, Num, number, op, substitute

Guide = elementary.Signs


@dataclass(frozen=True)
class _Exponential:
    """tree = exp(exponent)."""

    tree: Expr
    exponent: Expr
    proof: Proof

    @staticmethod
    def itself(exponent: Term) -> "_Exponential":
        tree = op("exp", term_tree(exponent))
        return _Exponential(tree, term_tree(exponent), stated(f"(eq_refl {argument(tree)})"))

    @staticmethod
    def positive(region: Region, term: Term) -> "_Exponential":
        tree = term_tree(term)
        return _Exponential(
            tree, op("log", tree), applied("log_atom", lambda: region.sign_of_tree(tree, POSITIVE))
        )

    def __pow__(self, times: int) -> "_Exponential":
        if times == 1:
            return self
        proof = applied("log_pow", times, times, "eq_refl", self.proof)
        return _Exponential(raised(held(self.tree), times), joined("*", number(times), self.exponent), proof)

    def root(self, order: int) -> "_Exponential":
        proof = applied("log_root", order - 1, order, "eq_refl", self.proof)
        tree = op("^", held(self.tree), Num(fmpq(1, order)))
        return _Exponential(tree, joined("/", self.exponent, number(order)), proof)

    def rewritten(self, tree: Expr, proof: Proof | None) -> "_Exponential":
        """`proof` shows that the old tree equals the new one."""
        back = chained(proof and applied("eq_sym", proof), self.proof)
        return _Exponential(tree, self.exponent, back or self.proof)


def _product(powers: Iterable[tuple[_Exponential, int]]) -> _Exponential:
    whole = _Exponential(ONE, ZERO, stated("log_one"))
    for base, times in powers:
        part = base ** abs(times)
        product, total, lemma = ("*", "+", "log_mul") if times > 0 else ("/", "-", "log_div")
        whole = _Exponential(
            joined(product, whole.tree, part.tree),
            joined(total, whole.exponent, part.exponent),
            applied(lemma, whole.proof, part.proof),
        )
    return whole


def exp(region: Region, guide: Guide, term: Term) -> Rewritten:
    def power(scale: fmpq, unit: Term) -> tuple[_Exponential, int]:
        if not elementary._modest(scale):
            return _Exponential.itself(unit * abs(scale)), 1 if scale > 0 else -1
        if unit.atom is not None and unit.atom.kind == "log":
            value, base = unit.atom.args[0], _Exponential.positive(region, unit.atom.args[0])
        else:
            value, base = Atom("exp", unit).term, _Exponential.itself(unit)
        if scale.q != 1:
            base = base.root(int(scale.q)).rewritten(*root(region, guide, value, int(scale.q)))
        return base, int(scale.p)

    if elementary.exp(term, guide) == Atom("exp", term).term:
        return op("exp", term_tree(term)), None
    whole = _product(power(scale, unit) for scale, unit in elementary._summands(term))
    tree = term_tree(literal(whole.tree))
    exponents = applied("exp_of", whole.proof, equal(region, whole.exponent, term_tree(term)))
    return tree, chained(exponents, equal(region, whole.tree, tree))


def log(region: Region, guide: Guide, term: Term) -> Rewritten:
    if elementary.log(term, guide) == Atom("log", term).term:
        return op("log", term_tree(term)), None
    whole = _as_exponential(region, guide, term)
    return whole.exponent, applied("ln_of", whole.proof)


def _as_exponential(region: Region, guide: Guide, term: Term) -> _Exponential:
    def factor(part: Term) -> _Exponential:
        if part.atom is not None and part.atom.kind == "exp":
            return _Exponential.itself(part.atom.args[0])
        if part.atom is not None and part.atom.kind == "root":
            return _as_exponential(region, guide, part.atom.args[0]).root(part.atom.order)
        return _Exponential.positive(region, part)

    whole = _product((factor(part), times) for part, times in elementary._split(term, guide, {1}))
    return whole.rewritten(term_tree(term), equal(region, whole.tree, term_tree(term)))


def root(region: Region, guide: Guide, term: Term, order: int) -> Rewritten:
    value, inner = elementary.power(term, fmpq(1, order), guide), term_tree(term)
    tree = term_tree(value)
    if value == Atom("root", term, label=order).term:
        return tree, None
    if order <= elementary._LARGEST_ORDER and value**order == term:
        sign: Proof = lambda: region.sign_of_tree(tree, NOT_NEGATIVE)  # noqa: E731
        return tree, applied("root_unique", order - 1, sign, equal(region, raised(held(tree), order), inner))
    whole = _as_exponential(region, guide, term).root(order)
    exponent = literal(whole.exponent)
    tree, proof = exp(region, guide, exponent)
    return tree, chained(
        whole.proof, applied("f_equal exp", equal(region, whole.exponent, term_tree(exponent))), proof
    )


def floor(region: Region, term: Term) -> Rewritten:
    inner = term_tree(term)
    if region.is_integer(term):
        value = term
    elif (span := region.bounds.of(term).interval.floor()).low is not None and span.low == span.high:
        value = Term.of(span.low)
    elif shift := fmpq(term.constant.floor()) if term.bottom.is_one() else fmpq(0):
        value = Atom("floor", term - shift).term + shift
    else:
        return op("floor", inner), None
    tree = term_tree(value)
    return tree, applied(
        "floor_unique",
        lambda: region.whole(tree),
        lambda: region.sign_of_tree(joined("-", inner, tree), NOT_NEGATIVE),
        lambda: region.sign_of_tree(joined("-", joined("+", tree, ONE), inner), POSITIVE),
    )


_ANGLES = {
    ("sin", "a + b"): ("sin_plus", "sin(a)*cos(b) + cos(a)*sin(b)"),
    ("cos", "a + b"): ("cos_plus", "cos(a)*cos(b) - sin(a)*sin(b)"),
    ("sin", "-a"): ("sin_neg", "-sin(a)"),
    ("cos", "-a"): ("cos_neg", "cos(a)"),
    ("atan", "-a"): ("atan_opp", "-atan(a)"),
    ("sin", "atan(a)"): ("sin_of_atan", "a/sqrt(1 + a^2)"),
    ("cos", "atan(a)"): ("cos_of_atan", "1/sqrt(1 + a^2)"),
    ("sin", "0"): ("sin_0", "0"),
    ("cos", "0"): ("cos_0", "1"),
    ("atan", "0"): ("atan_0", "0"),
    ("atan", "1"): ("atan_1", "pi/4"),
    ("sin", "pi/6"): ("sin_PI6", "1/2"),
    ("cos", "pi/6"): ("cos_PI6", "sqrt(3)/2"),
    ("sin", "pi/4"): ("sin_PI4", "1/sqrt(2)"),
    ("cos", "pi/4"): ("cos_PI4", "1/sqrt(2)"),
    ("sin", "pi/3"): ("sin_PI3", "sqrt(3)/2"),
    ("cos", "pi/3"): ("cos_PI3", "1/2"),
    ("sin", "pi/2"): ("sin_PI2", "1"),
    ("cos", "pi/2"): ("cos_PI2", "0"),
}
"""For a function and the shape of its argument: Coq's lemma, and the value."""


def angle(region: Region, guide: Guide, name: str, term: Term) -> Rewritten | None:
    """One step for sin, cos or atan, whose tree is yet to be read. None for an atom."""
    function = {"sin": SIN, "cos": COS, "atan": ATAN}[name]
    if function(term, guide) == function.atom(term):
        return None
    shape, *parts = _shape(name, term)
    if (name, shape) not in _ANGLES:
        raise NoExport(f"there is no export of the exact value of {name}({to_text(term_tree(term))[:80]})")
    lemma, value = _ANGLES[name, shape]
    trees = dict(zip("ab", (held(term_tree(part)) for part in parts), strict=False))
    shaped = applied("f_equal", name, equal(region, term_tree(term), substitute(parse(shape), trees)))
    return substitute(parse(value), trees), chained(shaped, applied(lemma, *map(argument, trees.values())))


def _shape(name: str, term: Term) -> tuple[str, *tuple[Term, ...]]:
    scale = term.top.leading_coefficient()
    if scale < 0:
        return "-a", -term
    if name == "atan" or not term:
        return (to_text(term_tree(term)),)
    if term.bottom.is_one() and 1 < len(term.top) <= 4:
        coefficient, powers = next(term.monomials())
        return "a + b", monomial(powers) * coefficient, term - monomial(powers) * coefficient
    unit = term / scale
    step = unit / 2 if unit == elementary.PI else unit
    if (term / step).constant > 1:
        return "a + b", step, term - step
    if term.atom is not None and term.atom.kind == "atan":
        return "atan(a)", term.atom.args[0]
    return (to_text(term_tree(term)),)
