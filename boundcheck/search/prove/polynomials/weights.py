"""Linear programming: weights, none of them negative, with which some polynomials add up to another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from boundcheck.runtime.budget import Budget
from boundcheck.search.floating import as_float

Column = Mapping[Any, fmpq]
_SMALL = 90
"""With up to so many rows, NumPy is done before SciPy is imported."""


def weights(columns: Sequence[Column], wanted: Column, budget: Budget) -> dict[int, fmpq] | None:
    """Exact weights, by the place of the column. Few of them are not 0."""
    places = useful(columns, wanted)
    rows = {key: row for row, key in enumerate(dict.fromkeys(k for p in places for k in columns[p]))}
    if not places or not wanted.keys() <= rows.keys():
        return None
    budget.spend(300 + len(rows) * len(places) * (1 + len(rows) // 100) // 3)
    matrix = np.zeros((len(rows), len(places) + 1))
    for place, column in enumerate([*(columns[place] for place in places), wanted]):
        for key, value in column.items():
            matrix[rows[key], place] = float(value) if value.height_bits() < 900 else as_float(value)
    with np.errstate(all="ignore"):
        for _ in range(2):
            matrix /= np.sqrt(abs(matrix).max(axis=1, keepdims=True))
            matrix /= np.linalg.norm(matrix, axis=0)
    if not np.isfinite(matrix).all():
        return None
    support = (_by_least_squares if len(rows) <= _SMALL else _by_highs)(matrix[:, :-1], matrix[:, -1])
    return None if support is None else _exact({places[at]: columns[places[at]] for at in support}, wanted)


def useful(columns: Sequence[Column], wanted: Column) -> list[int]:
    """A column is of no use if it has an entry that nothing else can cancel."""
    signed = {
        place: [(key, value > 0) for key, value in column.items()]
        for place, column in enumerate(columns)
        if column
    }
    while True:
        present = {entry for entries in signed.values() for entry in entries}
        present.update((key, value < 0) for key, value in wanted.items())
        lonely = {(key, way) for key, way in present if (key, not way) not in present}
        kept = {place: entries for place, entries in signed.items() if lonely.isdisjoint(entries)}
        if len(kept) == len(signed):
            return list(kept)
        signed = kept


def _by_least_squares(matrix: Any, wanted: Any) -> list[int] | None:
    """Lawson and Hanson's method. It takes the column that helps most, so it ends with few of them."""
    support, values, rest = list[int](), np.zeros(0), wanted
    for _ in range(3 * len(wanted) + 5):
        size = np.linalg.norm(rest)
        if size < 1e-13:
            break
        gains = rest @ matrix
        gains[support] = 0
        if gains.max() < 1e-7 * size:
            break
        support, values = [*support, int(gains.argmax())], np.append(values, 0.0)
        while support:
            best = np.linalg.lstsq(matrix[:, support], wanted, rcond=None)[0]
            if (blocked := best <= 0).any():
                values += (best - values) * (values[blocked] / (values - best + 1e-300)[blocked]).min()
            else:
                values = best
            support, values = (
                [at for at, value in zip(support, values, strict=True) if value > 1e-14],
                values[values > 1e-14],
            )
            if not blocked.any():
                break
        rest = wanted - matrix[:, support] @ values
    return support if np.linalg.norm(rest) < 1e-9 else None


def _by_highs(matrix: Any, wanted: Any) -> list[int] | None:
    from scipy.optimize import linprog
    from scipy.sparse import csc_matrix

    found = linprog(
        np.ones(matrix.shape[1]),
        A_eq=csc_matrix(matrix),
        b_eq=wanted * 1000,
        method="highs-ds",
        options={"maxiter": 20 * len(wanted)},
    )
    return [int(at) for at in np.argsort(-found.x) if found.x[at] > 0] if found.status == 0 else None


def _exact(columns: Mapping[int, Column], wanted: Column) -> dict[int, fmpq] | None:
    table = [*columns.values(), wanted]
    keys = dict.fromkeys(key for column in table for key in column)
    echelon, rank = fmpq_mat([[column.get(key, 0) for column in table] for key in keys]).rref()
    found, places, pivot = {}, list(columns), 0
    for row in range(rank):
        while not echelon[row, pivot]:
            pivot += 1
        if pivot == len(places) or (weight := echelon[row, len(places)]) < 0:
            return None
        if weight:
            found[places[pivot]] = weight
    return found
