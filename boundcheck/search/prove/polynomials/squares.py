"""Sums of squares, by semidefinite programming.

The target is sought as a sum of blocks: a product of hypotheses times v'Qv, where v lists some polynomials and the
Gram matrix Q is positive definite. Where the target is 0, every square must be, and no such Q exists. Then the
solver's Q has a kernel, and v is replaced by the integer combinations that avoid it (facial reduction). At last Q is
rounded to squares with short coefficients, and linear programming makes up the difference exactly.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, islice
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpz_mat

from boundcheck.runtime.budget import Budget
from boundcheck.search.floating import as_float
from boundcheck.search.prove.polynomials.semidefinite import Matrix, most_definite
from boundcheck.search.prove.polynomials.systems import DENIAL, Monomial, Summand, System, is_homogeneous
from boundcheck.search.prove.polynomials.weights import weights

_CLEAR = 2e-7
"""A least eigenvalue above this survives rounding."""
_MOST_REDUCTIONS = 4
_MOST_ENTRIES = 9000


@dataclass(frozen=True)
class _Block:
    places: tuple[int, ...]
    basis: tuple[fmpq_mpoly, ...]
    table: Matrix
    """Entry (k, i, j) is the coefficient of monomial k in the product with basis[i]*basis[j]."""

    def restricted(self, rows: Sequence[Sequence[int]]) -> "_Block":
        change = np.array(rows, dtype=float).reshape(len(rows), len(self.basis))
        basis = tuple(_combined(row, self.basis) for row in rows)
        return _Block(self.places, basis, change @ self.table @ change.T)

    def only(self, kept: Any) -> "_Block":
        basis = tuple(each for each, keep in zip(self.basis, kept, strict=True) if keep)
        return _Block(self.places, basis, self.table[:, kept][:, :, kept])


def by_squares(system: System, lift: int, budget: Budget) -> list[Summand] | None:
    """`lift` raises the degree: by a multiplier where all is homogeneous, and otherwise by longer squares."""
    values = [system.target, *system.equations, *(system.hypotheses[place].base for place in system.others)]
    homogeneous = all(map(is_homogeneous, values))
    multiplier = _multiplier(system, lift if homogeneous else 0)
    target = -sum(map(system.value, multiplier), system.ring.constant(0))
    degree = int(target.total_degree())
    if not homogeneous:
        degree = max(degree, *(int(each.total_degree()) for each in values)) + lift
        degree += degree % 2 * (not system.signed)
    shapes = list(islice(_shapes(system, degree, homogeneous), 80))
    if not shapes or sum(len(basis) ** 2 for _, basis in shapes) > _MOST_ENTRIES:
        return None
    target = system.reduced(target)
    blocks, monomials = _blocks(system, shapes, target, budget)
    wanted = np.array([as_float(target[each]) for each in monomials])
    sizes = _typical_sizes(monomials, wanted)
    blocks = [replace(block, table=block.table / sizes[:, None, None]) for block in blocks]
    wanted /= sizes
    for _ in range(_MOST_REDUCTIONS + 1):
        if not (blocks := _pruned(blocks, wanted)):
            return None
        scales = [_scales(block) for block in blocks]
        tables = [block.table * np.outer(own, own) for block, own in zip(blocks, scales, strict=True)]
        found = most_definite(tables, wanted, budget)
        if found is None or found[0] < -100 * _CLEAR:
            return None
        margin, grams = found
        if margin > _CLEAR:
            squares = _rounded(system, blocks, scales, grams, margin, target, budget)
            return squares and [*multiplier, *squares]
        if (smaller := _on_face(blocks, scales, grams)) is None:
            return None
        blocks = smaller
    return None


def _multiplier(system: System, lift: int) -> list[Summand]:
    """The denial, times a power of the sum of the unknowns or of their squares."""
    size = len(system.unknowns)
    step = 1 if len(system.signed) == size else 2
    picks = combinations_with_replacement(range(size), lift)
    found = (system.as_summand([step * each.count(place) for place in range(size)]) for each in picks)
    return [replace(each, places=(DENIAL, *each.places)) for each in found if each]


def _shapes(
    system: System, degree: int, homogeneous: bool
) -> Iterator[tuple[tuple[int, ...], list[Monomial]]]:
    """Each product of hypotheses, with the monomials whose squares bring it to the degree."""
    signs, others, size = list(system.signed.values()), system.others, len(system.unknowns)
    leads = [each.monomial(0) for each in system.equations]
    for length in range(5):
        for places in combinations([*signs, *others], length):
            room = degree - int(system.product(places).total_degree())
            plain = set(places) <= set(signs)
            if room < 0 or (homogeneous and room % 2) or (length > 2 and not plain):
                continue
            if math.comb(room // 2 + size - homogeneous, size - homogeneous) > 300:
                yield places, [()] * 300
                return
            lengths = [room // 2] if homogeneous else range(room // 2 + 1)
            picks = (each for n in lengths for each in combinations_with_replacement(range(size), n))
            monomials = (tuple(each.count(place) for place in range(size)) for each in picks)
            yield (
                places,
                [m for m in monomials if not any(all(map(int.__ge__, m, map(int, lead))) for lead in leads)],
            )


def _blocks(
    system: System, shapes: list[tuple[tuple[int, ...], list[Monomial]]], target: fmpq_mpoly, budget: Budget
) -> tuple[list[_Block], list[Monomial]]:
    rows = {monomial: row for row, monomial in enumerate(target.monoms())}
    listed = []
    for places, basis in shapes:
        budget.spend(200 + 6 * len(basis) ** 2)
        weight, pairs = system.product(places), dict[Monomial, list[tuple[int, int]]]()
        for i, one in enumerate(basis):
            for j, other in enumerate(basis):
                pairs.setdefault(tuple(map(int.__add__, one, other)), []).append((i, j))
        listed.append(
            [
                (rows.setdefault(monomial, len(rows)), where, float(coefficient))
                for powers, where in pairs.items()
                for monomial, coefficient in system.reduced(weight * system.monomial(powers)).terms()
            ]
        )
    blocks = []
    for (places, basis), entries in zip(shapes, listed, strict=True):
        table = np.zeros((len(rows), len(basis), len(basis)))
        for row, where, coefficient in entries:
            table[row][tuple(zip(*where, strict=True))] = coefficient
        blocks.append(_Block(places, tuple(map(system.monomial, basis)), table))
    return blocks, list(rows)


def _typical_sizes(monomials: list[Monomial], coefficients: Matrix) -> Matrix:
    """A smooth fit to the sizes of the coefficients, so that the solver sees numbers near 1."""
    powers = np.array([list(map(int, each)) for each in monomials], dtype=float)
    spread = np.vectorize(math.lgamma)(powers + 1).sum(axis=1)
    features = np.column_stack([np.ones(len(powers)), powers, spread])
    own, logs = features[coefficients != 0], np.log(abs(coefficients[coefficients != 0]))
    damping = np.diag([1e-9, *[3.0] * (features.shape[1] - 1)])
    return np.exp(features @ np.linalg.solve(own.T @ own + damping, own.T @ logs))


def _pruned(blocks: list[_Block], wanted: Matrix) -> list[_Block]:
    """If a monomial that is not wanted comes only from squares, all with one sign, none of them can be used."""
    while blocks := [block for block in blocks if block.basis]:
        diagonals = [np.einsum("kii->ki", block.table) for block in blocks]
        mixed = sum(
            np.count_nonzero(block.table, axis=(1, 2)) - np.count_nonzero(own, axis=1)
            for block, own in zip(blocks, diagonals, strict=True)
        )
        every = np.hstack(diagonals)
        rows = (wanted == 0) & (mixed == 0) & ((every > 0).any(axis=1) != (every < 0).any(axis=1))
        if not rows.any():
            break
        blocks = [block.only(~own[rows].any(axis=0)) for block, own in zip(blocks, diagonals, strict=True)]
    return blocks


def _scales(block: _Block) -> Matrix:
    """Powers of 2 that bring the square of each polynomial of the basis near size 1."""
    sizes = np.linalg.norm(np.einsum("kii->ki", block.table), axis=0)
    return 2.0 ** np.round(-np.log2(np.where(sizes > 0, sizes, 1)) / 2)


def _on_face(blocks: list[_Block], scales: list[Matrix], grams: list[Matrix]) -> list[_Block] | None:
    """The blocks without the directions in which their Gram matrices vanish."""
    spectra = [np.linalg.eigh(gram) for gram in grams]
    values = np.sort(np.maximum(np.concatenate([[1.0], *(own for own, _ in spectra)]), 1e-9))
    gaps = np.where(values[:-1] < 1e-4, values[1:] / values[:-1], 0)
    if gaps.max() < 8:
        return None
    cut, accuracy = values[gaps.argmax()], min(gaps.max() ** 0.75, 1e5)
    found = []
    for block, scale, (own, vectors) in zip(blocks, scales, spectra, strict=True):
        kernel = np.linalg.qr(vectors[:, own <= cut] / scale[:, None])[0]
        found.append(block.restricted(_orthogonal(kernel, accuracy)) if kernel.size else block)
    return found


def _orthogonal(kernel: Matrix, accuracy: float) -> list[list[int]]:
    """Short integer vectors that are orthogonal to the columns. There are fewer if those are irrational."""
    size, rank = kernel.shape
    lattice = np.hstack([16 * np.eye(size), np.round(16 * accuracy * kernel)]).astype(int)
    rows = np.array([list(map(int, row)) for row in fmpz_mat(lattice.tolist()).lll().tolist()])
    rows = rows[np.argsort(np.linalg.norm(rows, axis=1), kind="stable")]
    lengths = np.concatenate([[64], np.linalg.norm(rows, axis=1)])
    count = int((lengths[1:] / lengths[:-1])[: size - rank + 1].argmax())
    found: list[list[int]] = (rows[:count, :size] // 16).tolist()
    return found


def _combined(row: Sequence[int | fmpq], basis: Sequence[fmpq_mpoly]) -> fmpq_mpoly:
    return sum((each * weight for weight, each in zip(row, basis, strict=True) if weight), basis[0] * 0)


def _rounded(
    system: System,
    blocks: list[_Block],
    scales: list[Matrix],
    grams: list[Matrix],
    margin: float,
    target: fmpq_mpoly,
    budget: Budget,
) -> list[Summand] | None:
    """Take off the large squares, rounded. What is left is close to a multiple of the identity matrix."""
    large, small = list[Summand](), list[Summand]()
    for block, scale, gram in zip(blocks, scales, grams, strict=True):
        size = len(gram)
        basis = [
            each * fmpq(2) ** round(math.log2(own)) for each, own in zip(block.basis, scale, strict=True)
        ]
        rest = gram - 0.7 * margin * np.eye(size)
        for _ in range(size):
            pivot = int(rest.diagonal().argmax())
            if (abs(rest).sum(axis=1) <= 2 * rest.diagonal() + margin / 4).all():
                break
            row = rest[pivot] / math.sqrt(rest[pivot, pivot])
            unit = fmpq(2) ** math.floor(math.log2(margin / (4 * abs(row).sum() * math.sqrt(size))))
            whole = np.round(row / float(unit))
            root = _combined([int(each) for each in whole], basis)
            content = abs(_content(root))
            large.append(Summand(block.places, root / content, (unit * content) ** 2))
            rest = rest - np.outer(row, row)
        roots = [*basis, *(one + other * way for one, other in combinations(basis, 2) for way in (1, -1))]
        small += (Summand(block.places, root) for root in roots)
        if not system.hypotheses[DENIAL].strict and system.is_strict(block.places):
            sliver = fmpq(2) ** math.floor(math.log2(margin / 4))
            large += (Summand(block.places, each, sliver) for each in basis if len(each) == 1)
    budget.spend(40 * len(small))
    left = system.reduced(target - sum(map(system.value, large), target * 0))
    chosen = weights([system.reduced(system.value(each)).to_dict() for each in small], left.to_dict(), budget)
    return chosen and [*large, *(replace(small[at], weight=own) for at, own in chosen.items())]  # type: ignore[return-value]


def _content(polynomial: fmpq_mpoly) -> fmpq:
    found = fmpq(0)
    for coefficient in polynomial.coeffs():
        found = found.gcd(coefficient)
    return found
