"""Normal forms: ratios of polynomials with rational coefficients, whose unknowns are atoms.

An atom is a variable or a function of terms, such as log(1 + x). Wherever the operands of an
operation here are defined, so is its result, with the value that arithmetic gives. The result
may be defined at more points than that: x/x is 1. Two equal terms denote equal numbers; unequal
ones usually, but not always, differ.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

from boundcheck.exact.outcomes import TooLarge, Undefined
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Expr, Op, Var, variables, walk
from boundcheck.runtime.caching import cached_property

if TYPE_CHECKING:
    from boundcheck.algebra.analytic import Analytic

MAX_MONOMIALS = 4000
MAX_DEGREE = 1000


class Atom:
    """`kind` is var (named by `label`), pi, exp, log, root (of order `label`), floor or factorial.

    An atom with a `function`, such as sin, has that function's name as its kind.
    Any other is opaque: `label` is an expression whose variables _0, _1, … stand for `args`.
    """

    def __init__(
        self,
        kind: str,
        *args: "Term",
        label: str | int | Expr = "",
        function: "Analytic | None" = None,
        whole: bool = False,
    ) -> None:
        self.kind, self.args, self.label, self.function = kind, args, label, function
        self.whole = whole or kind in ("floor", "factorial")
        self.smooth = function is not None or kind in ("var", "pi", "exp", "log", "root")
        spelled = label if isinstance(label, str | int) else to_text(label)
        depth: int = 1 + max((atom.key[0] for arg in args for atom in arg.atoms), default=0) if args else 0
        # Caches outlive a claim, and the a[i] of the next one need not be an integer.
        text = f"{kind}:{spelled}({','.join(arg.key for arg in args)}){'#' * whole}{_shape(label)}"
        self.key: tuple[int, str] = (depth, text)
        names = [frozenset([str(label)])] if kind == "var" else [arg.variables for arg in args]
        if not isinstance(label, str | int):  # the sequences, functions and laws that it speaks of
            names.append(frozenset(name for name in variables(label) if not name.startswith("_")))
        self.variables: frozenset[str] = frozenset().union(*names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key[1])

    @property
    def order(self) -> int:
        assert isinstance(self.label, int)
        return self.label

    @cached_property
    def term(self) -> "Term":
        return Term((self,), _ring(1).gen(0), _one(1))


@lru_cache(maxsize=4096)
def _shape(label: str | int | Expr) -> str:
    """Which parts are names. An unknown function may be called log, and is then printed as the logarithm is."""
    return "".join(str(int(isinstance(part, Var))) for part in walk(label)) if isinstance(label, Op) else ""


class Term:
    """`top`/`bottom` in lowest terms over `atoms`. Build terms with `Term.of`, `variable` and arithmetic."""

    def __init__(self, atoms: tuple[Atom, ...], top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        self.atoms, self.top, self.bottom = atoms, top, bottom
        self.rational: fmpq | None = None if atoms else top.leading_coefficient()

    @staticmethod
    def of(value: "Term | fmpq | fmpz | int") -> "Term":
        if isinstance(value, Term):
            return value
        return Term((), _ring(0).constant(value), _one(0))

    @cached_property
    def key(self) -> str:
        return f"[{';'.join(atom.key[1] for atom in self.atoms)}|{self.top}|{self.bottom}]"

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(atom.variables for atom in self.atoms))

    @cached_property
    def all_atoms(self) -> tuple[Atom, ...]:
        """Its atoms, its numerator's and denominator's, and those inside them, innermost first."""
        inner = [inside for atom in self.atoms for arg in atom.args for inside in arg.all_atoms]
        if not self.bottom.is_one() and any(atom.kind == "root" and atom.order > 3 for atom in self.atoms):
            inner += self.numerator.atoms + self.denominator.atoms  # alone, they may need only a coarser root
        return _sorted([*self.atoms, *inner])

    @property
    def constant(self) -> fmpq:
        """The constant summand of the numerator."""
        return self.top[(0,) * len(self.atoms)] if self.atoms else self.top.leading_coefficient()

    @cached_property
    def atom(self) -> Atom | None:
        """The atom that this term is, if it is one."""
        alone = len(self.atoms) == 1 and self.bottom.is_one() and self.top == _ring(1).gen(0)
        return self.atoms[0] if alone else None

    @property
    def size(self) -> int:
        return len(self.top) + len(self.bottom)

    @cached_property
    def numerator(self) -> "Term":
        return self if self.bottom.is_one() else self._polynomial(self.top)

    @cached_property
    def denominator(self) -> "Term":
        return _ONE if self.bottom.is_one() else self._polynomial(self.bottom)

    def _polynomial(self, polynomial: fmpq_mpoly) -> "Term":
        return _normal(self.atoms, polynomial, _one(len(self.atoms)))

    def monomials(self) -> Iterator[tuple[fmpq, dict[Atom, int]]]:
        """The numerator, as coefficients and powers of atoms."""
        for powers, coefficient in self.top.terms():
            yield (
                coefficient,
                {atom: int(power) for atom, power in zip(self.atoms, powers, strict=True) if power},
            )

    def coefficients(self, atom: Atom) -> "dict[int, Term] | None":
        """The term as a polynomial in one atom, by degree; None when the atom is below the line."""
        if atom not in self.atoms:
            return {0: self}
        place = self.atoms.index(atom)
        if self.bottom.degrees()[place]:
            return None
        parts = _by_degree(self.top, place)
        return {degree: _normal(self.atoms, part, self.bottom) for degree, part in parts.items()}

    def linear(self, atom: Atom) -> "tuple[Term, Term] | None":
        """The slope and the rest, when the term is of degree 1 in an atom that is inside no other."""
        place = self.atoms.index(atom) if atom in self.atoms else None
        if place is None or self.top.degrees()[place] != 1 or self.bottom.degrees()[place]:
            return None
        if any(atom in arg.all_atoms for other in self.atoms for arg in other.args):
            return None
        rest = self.top.subs({place: 0})
        return self.partial(atom), _normal(self.atoms, rest, self.bottom)

    def partial(self, atom: Atom) -> "Term":
        """The derivative in one of its atoms, the others held still."""
        place = self.atoms.index(atom)
        top = self.top.derivative(place) * self.bottom - self.top * self.bottom.derivative(place)
        return _normal(self.atoms, top, self.bottom**2)

    def factors(self) -> "tuple[fmpq, tuple[tuple[Term, int], ...]]":
        """A rational, and the irreducible polynomials with their powers, whose product this is."""
        return _factors(self)

    def divide_out(self) -> "tuple[Term, Term]":
        """A polynomial and a remainder, whose sum this is."""
        quotient = self._polynomial(self.top // self.bottom)
        return quotient, self - quotient

    def replace(self, values: "Mapping[Atom, Term]") -> "Term":
        """The term with some of its own atoms replaced; atoms inside other atoms stay."""
        if not any(atom in values for atom in self.atoms):
            return self
        images = [values.get(atom, atom.term) for atom in self.atoms]
        return _compose(self.top, images) / _compose(self.bottom, images)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __neg__(self) -> "Term":
        return Term(self.atoms, -self.top, self.bottom)

    def __add__(self, other: "Term | fmpq | int") -> "Term":
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        if not self or not other:
            return self or Term.of(other)
        term, shift = _with_rational(self, other)
        if shift is not None and term.bottom.is_one():
            return Term(term.atoms, term.top + shift, term.bottom)
        atoms, (a, b), (c, d) = _together(self, Term.of(other))
        return _normal(atoms, a + c, b) if b == d else _normal(atoms, a * d + c * b, b * d)

    def __mul__(self, other: "Term | fmpq | int") -> "Term":
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        term, scale = _with_rational(self, other)
        if scale is not None:
            return term if scale == 1 else Term(term.atoms, term.top * scale, term.bottom) if scale else _ZERO
        atoms, (a, b), (c, d) = _together(self, Term.of(other))
        return _normal(atoms, a * c, b * d)

    def __truediv__(self, other: "Term | fmpq | int") -> "Term":
        other = Term.of(other)
        if other.rational:
            return self * (1 / other.rational)
        atoms, (a, b), (c, d) = _together(self, other)
        return _normal(atoms, a * d, b * c)

    def __pow__(self, exponent: int) -> "Term":
        if exponent == 1:
            return self
        times, longest = abs(exponent), max(len(self.top), len(self.bottom))
        degree = int(max(self.top.total_degree(), self.bottom.total_degree(), 0)) * times
        if degree > MAX_DEGREE or (
            not self.atoms and times * self.top.leading_coefficient().height_bits() > 2**24
        ):
            raise TooLarge
        if min(math.comb(times + longest - 1, times), (degree + 1) ** len(self.atoms)) > MAX_MONOMIALS:
            raise TooLarge
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return _normal(self.atoms, top**times, bottom**times)

    def __sub__(self, other: "Term | fmpq | int") -> "Term":
        return self + -other

    def __rsub__(self, other: fmpq | int) -> "Term":
        return -self + other

    def __rtruediv__(self, other: fmpq | int) -> "Term":
        return Term.of(other) / self

    __radd__ = __add__
    __rmul__ = __mul__


_OPERANDS = (Term, fmpq, fmpz, int)


@cache
def variable(name: str) -> Term:
    return Atom("var", label=name).term


def total(terms: Iterable[Term]) -> Term:
    return sum(terms, _ZERO)


def product(terms: Iterable[Term]) -> Term:
    return math.prod(terms, start=_ONE)


def monomial(powers: Mapping[Atom, int]) -> Term:
    return product(atom.term**power for atom, power in powers.items())


@cache
def _ring(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("v", size), "deglex")


@cache
def _one(size: int) -> fmpq_mpoly:
    return _ring(size).constant(1)


_ZERO, _ONE = Term.of(0), Term.of(1)


def _with_rational(one: Term, other: Term | fmpq | fmpz | int) -> tuple[Term, fmpq | fmpz | int | None]:
    """If either operand is a rational: the other, and that rational."""
    if not isinstance(other, Term):
        return one, other
    return (one, other.rational) if one.atoms else (other, one.rational)


def _moved(term: Term, atoms: tuple[Atom, ...]) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    if term.atoms == atoms:
        return term.top, term.bottom
    ring, one = _ring(len(atoms)), _one(len(atoms))
    if term.rational is not None:
        return one * term.rational, one
    new = {atom.key: place for place, atom in enumerate(atoms)}
    places: dict[str | int, str | int] = {
        old: new[atom.key] for old, atom in enumerate(term.atoms) if atom.key in new
    }
    top = term.top.project_to_context(ring, mapping=places)
    return top, one if term.bottom.is_one() else term.bottom.project_to_context(ring, mapping=places)


def _sorted(atoms: Iterable[Atom]) -> tuple[Atom, ...]:
    by_key = {atom.key: atom for atom in atoms}
    return tuple([by_key[key] for key in sorted(by_key)])


def _together(
    one: Term, other: Term
) -> tuple[tuple[Atom, ...], tuple[fmpq_mpoly, fmpq_mpoly], tuple[fmpq_mpoly, fmpq_mpoly]]:
    if one.size * other.size > 50 * MAX_MONOMIALS:
        raise TooLarge
    atoms = one.atoms if one.atoms == other.atoms or not other.atoms else _sorted(one.atoms + other.atoms)
    return atoms, _moved(one, atoms), _moved(other, atoms)


def _by_degree(polynomial: fmpq_mpoly, place: int) -> dict[int, fmpq_mpoly]:
    parts: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for powers, coefficient in polynomial.terms():
        rest = (*powers[:place], 0, *powers[place + 1 :])
        parts.setdefault(int(powers[place]), {})[rest] = coefficient
    return {degree: polynomial.context().from_dict(part) for degree, part in parts.items()}


def _compose(polynomial: fmpq_mpoly, images: list[Term]) -> Term:
    """The polynomial at the images, over one common denominator."""
    atoms = _sorted(atom for image in images for atom in image.atoms)
    ring, degrees = _ring(len(atoms)), [max(0, int(degree)) for degree in polynomial.degrees()]
    if (
        math.prod(math.comb(d + max(0, image.size - 2), d) for image, d in zip(images, degrees, strict=True))
        > 10**9
    ):
        raise TooLarge
    fractions = [_moved(image, atoms) for image in images]
    top = ring.constant(0)
    for powers, coefficient in polynomial.terms():
        parts = (a**p * b ** (d - p) for (a, b), p, d in zip(fractions, powers, degrees, strict=True))
        top += math.prod(parts, start=ring.constant(coefficient))
    bottom = math.prod((b**d for (_, b), d in zip(fractions, degrees, strict=True)), start=ring.constant(1))
    return _normal(atoms, top, bottom)


def _normal(atoms: tuple[Atom, ...], top: fmpq_mpoly, bottom: fmpq_mpoly) -> Term:
    if bottom.is_zero():
        raise Undefined("division by zero")
    if len(top) + len(bottom) > MAX_MONOMIALS:
        raise TooLarge
    if not bottom.is_one():
        if not (common := top.gcd(bottom)).is_one():
            top, bottom = top / common, bottom / common
        if (scale := bottom.leading_coefficient()) != 1:
            top, bottom = top / scale, bottom / scale
    term = Term(atoms, top, bottom)
    degrees = top.degrees() if bottom.is_one() else map(max, top.degrees(), bottom.degrees())
    used = tuple([atom for atom, degree in zip(atoms, degrees, strict=True) if degree > 0])
    if len(used) < len(atoms):
        term = Term(used, *_moved(term, used))
    return _with_roots_reduced(term)


def _with_roots_reduced(term: Term) -> Term:
    """Use root(b)^order = b, in the direction that leaves one way to write each power of b."""
    roots = [atom for atom in term.atoms if atom.kind == "root"]
    for root in reversed(roots):
        base, place = root.args[0], term.atoms.index(root)
        kin = [other for other in roots if other.args == root.args]
        if len(kin) > 1:
            finest = Atom("root", base, label=math.lcm(*(other.order for other in kin)))
            return _unreduced(term, {other: (finest, finest.order // other.order) for other in kin})
        if base.atom in term.atoms:  # x beside sqrt(x) is sqrt(x)^2, so that x - 1 can be factored
            assert base.atom is not None
            return _unreduced(term, {base.atom: (root, root.order)})
        step = math.gcd(
            root.order, *(int(powers[place]) for side in (term.top, term.bottom) for powers in side.monoms())
        )
        highest = max(term.top.degrees()[place], term.bottom.degrees()[place])
        if step > 1 or (base.atom is None and highest >= root.order):
            parts = _by_degree(term.top, place), _by_degree(term.bottom, place)
            order = root.order // step
            coarser = Atom("root", base, label=order).term if order > 1 else base
            top, bottom = (
                total(
                    term._polynomial(part)
                    * base ** (degree // root.order)
                    * coarser ** (degree // step % order)
                    for degree, part in side.items()
                )
                for side in parts
            )
            return top / bottom
    return term


def _unreduced(term: Term, powers: Mapping[Atom, tuple[Atom, int]]) -> Term:
    """Write some atoms as powers of others, and only then normalise."""
    images = [powers.get(atom, (atom, 1)) for atom in term.atoms]
    atoms = _sorted(atom for atom, _ in images)
    ring = _ring(len(atoms))
    generators = [ring.gen(atoms.index(atom)) ** power for atom, power in images]
    return _normal(atoms, term.top.compose(*generators, ctx=ring), term.bottom.compose(*generators, ctx=ring))


@lru_cache(maxsize=20_000)
def _factors(term: Term) -> tuple[fmpq, tuple[tuple[Term, int], ...]]:
    if term.atom is not None:
        return fmpq(1), ((term, 1),)
    (above, tops), (below, bottoms) = term.top.factor(), term.bottom.factor()
    powers = [*tops, *((factor, -power) for factor, power in bottoms)]
    return above / below, tuple((term._polynomial(factor), int(power)) for factor, power in powers)
