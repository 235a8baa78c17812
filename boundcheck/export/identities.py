"""Equations that Coq's `ring` and `field` can check, to which every logarithm or root is just an unknown."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from typing import TYPE_CHECKING

from flint import fmpq

from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, product, total, variable
from boundcheck.builtins.functions.trigonometric import ATAN, COS, SIN
from boundcheck.export.script import Proof, applied, stated
from boundcheck.export.syntax import (
    ONE,
    NoExport,
    argument,
    call_of,
    held,
    joined,
    natural,
    operations,
    plain,
    put,
    raised,
    root_of,
    to_coq,
)
from boundcheck.language.tree import Expr, Num, Op, Var, op, walk

if TYPE_CHECKING:
    from boundcheck.export.signs import Region

Rewritten = tuple[Expr, Proof | None]
"""A tree, and a proof that another one equals it. None stands for no change."""

_ANALYTIC = {function.name: function for function in (SIN, COS, ATAN)}
_CONGRUENCE = {"+": "eq_add", "-": "eq_sub", "*": "eq_mul", "/": "eq_div"}
_SAME = stated("eq_refl")


def _value(tree: Expr, of_part: Callable[[Expr], Term]) -> Term | None:
    """Of a plain tree whose outermost operator is one of arithmetic."""
    match tree:
        case Num(value):
            return Term.of(value)
        case Op("+" | "*" as name, args):
            return (total if name == "+" else product)(map(of_part, args))
        case Op("/", [top, bottom]):
            return of_part(top) / of_part(bottom)
        case Op("neg", [inner]):
            return -of_part(inner)
        case Op("^", [base, times]):
            return of_part(base) ** natural(times)
    return None


@lru_cache(maxsize=50_000)
def literal(tree: Expr) -> Term:
    """The tree as a ratio of polynomials in its calls, none of which is taken apart."""
    tree = plain(tree)
    if (value := _value(tree, literal)) is not None:
        return value
    if isinstance(tree, Var):
        return variable(tree.name)
    assert isinstance(tree, Op)
    if root := root_of(tree):
        return Atom("root", literal(root[0]), label=root[1]).term
    if tree.name == "e":
        return Atom("exp", Term.of(1)).term
    if tree.name not in ("exp", "log", "floor", "pi", *_ANALYTIC):
        raise NoExport(f"there is no export of {tree.name}(…)")
    return Atom(tree.name, *map(literal, tree.args), function=_ANALYTIC.get(tree.name)).term


class _Unknowns:
    """Trees as `field` sees them: unlike `literal`, it does not know that sqrt(x)^2 is x."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self.trees: dict[str, Expr] = {}

    def term(self, tree: Expr) -> Term:
        tree = plain(tree)
        if (value := _value(tree, self.term)) is not None:
            return value
        name = self._names.setdefault(to_coq(tree), f"u{len(self._names)}")
        self.trees[name] = tree
        return variable(name)

    def tree(self, term: Term) -> Expr:
        return put(term_tree(term), self.trees)

    def roots(self, term: Term) -> dict[Atom, tuple[Expr, int]]:
        found = ((atom, root_of(self.trees[str(atom.label)])) for atom in term.atoms)
        return {atom: root for atom, root in found if root}


def identity(region: "Region", left: Expr, right: Expr) -> str:
    """A tactic for left = right. The multiples of root(b)^k - b that make up their difference are given to Coq."""
    unknowns, tactic, trees = _Unknowns(), "", [left, right]
    difference = unknowns.term(left) - unknowns.term(right)
    rest, done = difference.numerator, set[Atom]()
    while rest:
        roots = {atom: root for atom, root in unknowns.roots(rest).items() if atom not in done}
        if not roots:
            raise NoExport("two forms of a term were not shown to be equal")
        # An outer root goes first, since its base may bring in others.
        atom = max(roots, key=lambda each: (len(to_coq(roots[each][0])), -roots[each][1]))
        base, order = roots[atom]
        own = unknowns.trees[str(atom.label)]
        finest = math.lcm(*(k for other, k in roots.values() if to_coq(other) == to_coq(base)))
        if finest == order:
            times, image, equation = order, base, _root_power(region, own)
            done.add(atom)
        else:
            times, (image, equation) = 1, _finer(region, own, finest)
        value, parts = unknowns.term(image), rest.coefficients(atom) or {}
        reduced = total(part * value ** (n // times) * atom.term ** (n % times) for n, part in parts.items())
        if reduced != rest:
            multiple = unknowns.tree((rest - reduced) / (atom.term**times - value) / difference.denominator)
            tactic += f"refine (eq_modulo {argument(multiple)} {equation()} _); "
            trees += [multiple, image]
        rest = reduced
    divisors = {to_coq(each): each for tree in trees for each in _divisors(tree)}
    names = [region.nonzero(each) for each in divisors.values() if not isinstance(each, Num)]
    if not divisors:
        return tactic + "ring"
    return tactic + (f"clear - {' '.join(names)}; field; nonzero" if names else "field")


def _root_power(region: "Region", root: Expr) -> Proof:
    base, order = root_of(root) or (root, 1)
    proof = applied("root_power", order - 1, lambda: region.sign_of_tree(base, NOT_NEGATIVE))
    return lambda: region.script.exact(to_coq(op("==", raised(root, order), base)), proof)


def _finer(region: "Region", root: Expr, finest: int) -> tuple[Expr, Proof]:
    """A root as a power of a root of higher order."""
    base, order = root_of(root) or (root, 1)
    image = raised(op("^", base, Num(fmpq(1, finest))), finest // order)
    sign = (
        f"(Rle_ge _ _ (pow_le _ {finest // order} (Rge_le _ _ (root_nonneg {finest - 1} {argument(base)}))))"
    )
    proof = applied("root_unique", order - 1, sign, equal(region, raised(image, order), base))
    return image, lambda: region.script.exact(to_coq(op("==", root, image)), proof)


def _divisors(tree: Expr, *, below: bool = False) -> Iterator[Expr]:
    """What `field` will ask to be other than 0: the factors of the denominators."""
    match tree := plain(tree):
        case Op("/", [top, bottom]):
            yield from _divisors(top, below=below)
            yield from _divisors(bottom, below=True)
        case Op("*" | "neg", args):
            yield from (each for arg in args for each in _divisors(arg, below=below))
        case Op("^", [base, _]):
            yield from _divisors(base, below=below)
        case _:
            if below or (isinstance(tree, Num) and tree.value.q != 1):
                yield tree
            if isinstance(tree, Op) and tree.name == "+":
                yield from (each for arg in tree.args for each in _divisors(arg))


def equal(region: "Region", left: Expr, right: Expr) -> Proof:
    return lambda: (
        f"(eq_refl {argument(left)})"
        if to_coq(left) == to_coq(right)
        else region.script.have(to_coq(op("==", left, right)), lambda: identity(region, left, right))
    )


def chained(*equations: Proof | None) -> Proof | None:
    """From a = b, b = c and so on. None stands for no change."""
    real = [each for each in equations if each]
    return reduce(lambda first, second: applied("eq_trans", first, second), real) if real else None


def reciprocal(region: "Region", tree: Expr) -> tuple[Expr, Proof]:
    """A tree whose product with this one is 1. `field` copes with that better than with a nested fraction."""
    inverse = term_tree(1 / literal(tree))
    return inverse, equal(region, joined("*", tree, inverse), ONE)


def congruence(region: "Region", tree: Expr, change: Callable[[Expr], Rewritten]) -> Rewritten:
    """The tree with each variable and outermost call changed, and with no fraction left inside a denominator."""
    tree = plain(tree)
    if isinstance(tree, Num):
        return held(tree), None
    if parts := operations(tree):
        assert isinstance(tree, Op)
        first, proof = congruence(region, parts[0], change)
        operands = [first]
        for symbol, part in parts[1]:
            new, own = congruence(region, part, change)
            if symbol == "/" and _is_nested(new):
                inverse, unit = reciprocal(region, new)
                unit = applied("eq_trans", applied("eq_mul", own or _SAME, _SAME), unit)
                return op("*", first, held(inverse)), applied("eq_ratio", proof or _SAME, unit)
            operands.append(op("neg", new) if symbol == "-" else new)
            if proof or own:
                proof = applied(_CONGRUENCE[symbol], proof or _SAME, own or _SAME)
        return op(tree.name, *operands), proof
    if isinstance(tree, Op) and tree.name in ("neg", "^"):
        new, proof = congruence(region, tree.args[0], change)
        lemma = "f_equal Ropp" if tree.name == "neg" else f"eq_pow {natural(tree.args[1])}"
        return op(tree.name, new, *tree.args[1:]), proof and applied(lemma, proof)
    new, proof = change(tree)
    return held(new), proof


def _is_nested(denominator: Expr) -> bool:
    return any(not isinstance(each, Num) for each in _divisors(denominator))


def without_roots(region: "Region", tree: Expr) -> Rewritten:
    """With exp(log(b)/k) for each root beyond the second, which Coq's `interval` does not know."""

    def change(call: Expr) -> Rewritten:
        if not isinstance(call, Op) or not any(_is_high_root(part) for part in walk(call)):
            return call, None
        function, (inner,) = call_of(call)
        new, proof = without_roots(region, inner)
        if call.name != "root":
            return op(call.name, new), proof and applied("f_equal", function, proof)
        order = natural(call.args[1])
        positive = region.sign_of_tree(inner, NOT_NEGATIVE & NOT_ZERO)
        outer = applied("f_equal exp", applied("eq_div", applied("f_equal ln", proof or _SAME), _SAME))
        first = applied("root_exp", order - 1, order, "eq_refl", positive)
        return op("exp", op("/", op("log", new), call.args[1])), applied("eq_trans", first, outer)

    return congruence(region, tree, change) if any(map(_is_high_root, walk(tree))) else (tree, None)


def _is_high_root(tree: Expr) -> bool:
    return (root := root_of(plain(tree))) is not None and root[1] > 2
