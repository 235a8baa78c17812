"""The one semidefinite program that sums of squares need."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boundcheck.runtime.budget import Budget

Matrix = Any


def most_definite(
    tables: Sequence[Matrix], wanted: Matrix, budget: Budget
) -> tuple[float, list[Matrix]] | None:
    """Matrices Q with sum(table[k]*Q) == wanted[k] for each k, whose least eigenvalue is greatest, and that."""
    import clarabel
    from scipy.sparse import csc_matrix

    corners = [np.tril_indices(table.shape[1]) for table in tables]
    factors = [np.where(i == j, 1, np.sqrt(2)) for i, j in corners]
    rows = np.hstack(
        [table[:, i, j] * own for table, (i, j), own in zip(tables, corners, factors, strict=True)]
    )
    traces = sum(np.einsum("kii->k", table) for table in tables)
    budget.spend(5000 + sum(len(own) ** 3 // 1000 + 30 * len(own) for own in factors) + rows.size // 3)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    settings.chordal_decomposition_enable = False
    settings.direct_solve_method = "faer"
    cones = [clarabel.ZeroConeT(1), *(clarabel.PSDTriangleConeT(table.shape[1]) for table in tables)]
    limits = np.zeros(1 + rows.shape[1])
    limits[0] = -1
    solution = clarabel.DefaultSolver(
        csc_matrix((len(wanted),) * 2),
        wanted,
        csc_matrix(-np.vstack([traces, rows.T])),
        limits,
        cones,
        settings,
    ).solve()
    if "Infeasible" in str(solution.status):
        return None
    margin, *entries = solution.z
    grams = []
    for table, (i, j), own in zip(tables, corners, factors, strict=True):
        gram = np.zeros(table.shape[1:])
        gram[i, j] = gram[j, i] = np.array(entries[: len(own)]) / own
        grams.append(gram + margin * np.eye(len(gram)))
        del entries[: len(own)]
    return margin, grams
