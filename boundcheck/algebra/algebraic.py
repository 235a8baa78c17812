"""Ties between nested roots, such as sqrt(3 + 2 sqrt(2)) = 1 + sqrt(2), which normal forms miss.

A number built from rationals and roots is U/L for algebraic integers U and L. If their conjugates
are at most u and l in size, and the field has degree at most D, then the number is 0 or at least
1/(l u^(D-1)) in size, as the product of U's conjugates is an integer (Burnikel, Funke, Mehlhorn,
Schirra and Schmitt, "A separation bound for real algebraic expressions", 2001).
"""

import math
from collections import defaultdict
from functools import reduce

from flint import fmpq_mpoly, fmpz

from boundcheck.algebra.terms import Atom, Term, monomial, total


def algebraic_coefficients(term: Term) -> list[Term]:
    """The numerator's coefficients as a polynomial in all but its roots of rationals. If they are 0, so is it."""
    groups: dict[frozenset[tuple[Atom, int]], list[Term]] = defaultdict(list)
    for coefficient, powers in term.monomials():
        roots = {atom: power for atom, power in powers.items() if _is_algebraic(atom)}
        groups[frozenset(powers.items() - roots.items())].append(monomial(roots) * coefficient)
    return [total(parts) for parts in groups.values()]


def _is_algebraic(atom: Atom) -> bool:
    return all(inner.kind == "root" for inner in atom.term.all_atoms)


def separation_bits(term: Term) -> int:
    """A term of rationals and roots that is smaller than 2^-bits is 0."""
    upper, lower = _heights(term)
    degree = math.prod(atom.order for atom in term.all_atoms)
    return lower + upper * (degree - 1) + 1


def _heights(term: Term) -> tuple[int, int]:
    """Upper bounds on log2(u) and log2(l)."""
    roots = []
    for atom in term.atoms:
        upper, lower = _heights(atom.args[0])  # the k-th root of U/L is (U L^(k-1))^(1/k) / L
        roots.append((-(-(upper + (atom.order - 1) * lower) // atom.order), lower))
    (top, under_top), (bottom, under_bottom) = (
        _of_polynomial(part, roots) for part in (term.top, term.bottom)
    )
    return top + under_bottom, under_top + bottom


def _of_polynomial(polynomial: fmpq_mpoly, roots: list[tuple[int, int]]) -> tuple[int, int]:
    """Over one denominator: that of the coefficients, times each root's L to its degree."""
    scale = reduce(fmpz.lcm, (coefficient.q for coefficient in polynomial.coeffs()), fmpz(1))
    below = sum(
        max(0, int(degree)) * lower for degree, (_, lower) in zip(polynomial.degrees(), roots, strict=True)
    )
    sizes = (
        (coefficient * scale).p.bit_length()
        + sum(int(power) * (upper - lower) for power, (upper, lower) in zip(powers, roots, strict=True))
        for powers, coefficient in polynomial.terms()
    )
    return max(sizes, default=0) + below + len(polynomial).bit_length(), below + scale.bit_length()
