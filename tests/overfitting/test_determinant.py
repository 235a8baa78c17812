"""The proof in docs/determinant.md, step by step, on attacks that are small enough to enumerate."""

import csv
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import e, log, pi
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import i0e

from boundcheck.exact.enclosure import precision
from boundcheck.overfitting import FORMULAS
from boundcheck.papers.overfitting import determinant
from boundcheck.papers.overfitting.determinant import BALLS, FLOATS, Box, Choice, Constants

ROUNDING = 1e-9
SIZES = [(1, 9, 2), (3, 9, 2), (4, 8, 2), (2, 6, 3), (3, 6, 3), (3, 5, 4), (2, 4, 6)]
CONSTANTS = Constants(start=0.3, slope=0.8, cap=0.9, level=0.5, beta=1, gamma=0.2)


def weight(c, constants=CONSTANTS):
    return np.minimum(constants.cap, constants.start + constants.slope * c)


def J(c, constants=CONSTANTS):
    corner = min(c, (constants.cap - constants.start) / constants.slope)
    return sum(
        quad(lambda t: constants.level / weight(t, constants) - 1, *ends)[0]
        for ends in ((0, corner), (corner, c))
    )


def K(c, s, m):
    return np.minimum(0.1615 * c, 0.182 * (m + 2) * c**2 / s)


@cache
def cells(k, n, m):
    """Every outcome of a random adaptive attack that sometimes abstains, with the quantities of the proof."""
    random = np.random.default_rng([k, n, m])
    plan = defaultdict(lambda: np.eye(m)[random.integers(m, size=n)] * (random.random((n, 1)) < 0.9))
    found = defaultdict(list)
    for labels in product(range(m), repeat=n):
        answers = ()
        for _ in range(k):
            answers += (int(plan[answers][range(n), labels].sum()),)
        found[answers].append(labels)
    return [
        cell([plan[answers[:i]] for i in range(k)], np.array(members)) for answers, members in found.items()
    ]


def cell(queries, members):
    n, m = queries[0].shape
    kept, residuals = [], []
    for query in queries:
        q = query - query.mean(axis=1, keepdims=True)
        r = q - sum(np.vdot(q, earlier) / np.vdot(earlier, earlier) * earlier for earlier in residuals)
        if np.vdot(r, r) >= 2 - ROUNDING:
            kept.append(query)
            residuals.append(r)
    kept = np.reshape(kept, (len(kept), n, m))
    edges = np.array(
        [[kept[:, j, y] - kept[:, j, z] for y, z in combinations(range(m), 2)] for j in range(n)]
    )
    M = np.einsum("jea,jeb->ab", edges, edges) / m**2
    weights = np.einsum("jea,ab,jeb->je", edges, np.linalg.inv(M), edges) / m**2
    return SimpleNamespace(
        members=members,
        chance=len(members) / m**n,
        Q=np.eye(m)[members].mean(axis=0),
        r=len(kept),
        lengths=[np.vdot(r, r) for r in residuals],
        c=sum(((r**2).sum(axis=1) / np.vdot(r, r) for r in residuals), np.zeros(n)),
        weights=weights,
        det_M=np.linalg.det(M),
        det_N=np.linalg.det(np.einsum("je,jea,jeb->ab", weights, edges, edges)),
    )


def product_laws(cell):
    """Each P, with the chance that it gives the cell."""
    n, m = cell.Q.shape
    for share in (1, 0.9, 0.5, 0.05):
        P = share / m + (1 - share) * cell.Q
        yield P, P[range(n), cell.members].prod(axis=1).sum()


@pytest.mark.parametrize(("k", "n", "m"), SIZES)
def test_leverages_and_determinants_are_as_stated(k, n, m):
    assert max(cell.r for cell in cells(k, n, m)) >= min(k, 2)
    for cell in cells(k, n, m):
        assert cell.c.sum() == pytest.approx(cell.r)
        assert cell.weights.sum(axis=1) == pytest.approx(cell.c, abs=ROUNDING)
        assert cell.det_M == pytest.approx(np.prod(cell.lengths) / m**cell.r)
        assert np.all(cell.c <= m - 1 + ROUNDING)


@pytest.mark.parametrize(("k", "n", "m"), SIZES)
def test_step_1_changes_the_measure(k, n, m):
    for cell in cells(k, n, m):
        for P, chance in product_laws(cell):
            assert np.vdot(cell.Q, np.log(m * P)) <= log(chance / cell.chance) + ROUNDING


@pytest.mark.parametrize(("k", "n", "m"), SIZES)
def test_step_2_bounds_the_entropy(k, n, m):
    entropy = bound = 0
    for cell in cells(k, n, m):
        entropy -= cell.chance * log(cell.chance)
        bound += cell.chance * (
            cell.r / 2 * log(pi * m / CONSTANTS.level)
            + log(cell.det_M) / 2
            + (k - cell.r) / 2 * log(2 * pi / CONSTANTS.start)
            + weight(cell.c) @ ((cell.Q - 1 / m) ** 2).sum(axis=1)
            - sum(determinant.credit(c, CONSTANTS, FLOATS)[0] for c in cell.c)
        )
    assert entropy <= bound + 1e-8 * k < 2 * entropy


@pytest.mark.parametrize(("k", "n", "m"), SIZES)
def test_step_3_bounds_the_chance_of_a_cell(k, n, m):
    for cell in cells(k, n, m):
        points, edges = np.nonzero(cell.weights > ROUNDING)
        weights = cell.weights[points, edges]
        assert weights @ np.log(m**2 * weights) <= log(cell.det_N / cell.det_M) + ROUNDING
        assert np.all((cell.weights**2).sum(axis=1) <= (m + 2) * cell.c**2 / m**2 + ROUNDING)
        for P, chance in product_laws(cell):
            s = m * P.min(axis=1)
            by_hoelder = weights @ np.log(i0e(s[points] / (m**2 * weights)))
            bound = log(cell.det_N / cell.det_M / (2 * pi) ** cell.r) / 2
            bound += np.sum(K(cell.c, s, m) - cell.c / 2 * np.log(s))
            assert log(chance) <= by_hoelder + ROUNDING <= bound + 2 * ROUNDING


@pytest.mark.parametrize(("k", "n", "m"), SIZES)
def test_step_4_bounds_the_determinant(k, n, m):
    zeta = float(determinant.zeta(m))
    for cell in cells(k, n, m):
        r = cell.r
        sharp = r**2 * (zeta * r**2 / (r - 1)) ** (r - 1) if r > 1 else 1
        assert cell.det_N <= min(r**r, sharp) + ROUNDING
        assert sharp <= e * k / zeta * (zeta * k) ** r


@pytest.mark.parametrize("m", [2, 3, 10, 50])
def test_zeta_bounds_a_points_share_of_the_trace_and_is_nearly_reached(m):
    random, ratios = np.random.default_rng(m), []
    halves = np.eye(m)[0] / 2 + np.eye(m)[1] / 2
    trials = [(random.dirichlet([0.2] * (m + 1))[:m], random.normal(size=m) ** 5) for _ in range(300)]
    for a, f in [*trials, (halves, np.eye(m)[0] - np.eye(m)[1])]:
        squares, g = np.subtract.outer(f, f) ** 2, a * (1 - a)
        ratios.append(np.vdot(squares, np.add.outer(g, g) + 2 * np.outer(a, a)) / squares.sum())
    assert 0.95 * determinant.zeta(m) <= max(ratios) <= determinant.zeta(m) + ROUNDING


def kappa_is_below(most, most_times_x):
    """A proof by intervals up to 32. On each, g is at most its value at the left end."""
    pieces = [(fmpq(0), fmpq(32))]
    with precision(64):
        most, most_times_x = BALLS.number(most), BALLS.number(most_times_x)
        while pieces:
            low, high = pieces.pop()
            above = ((2 * arb.pi() * high).sqrt() * arb(low).bessel_i(0, scaled=True)).log()
            if not (above < most and above * high < most_times_x):
                if high - low < fmpq(1, 10**6):
                    return False
                pieces += [(low, (low + high) / 2), ((low + high) / 2, high)]
        # Beyond, x ln κ(x) <= 0.15 + x sqrt(2πx) exp(-0.4x), which falls.
        tail = arb(3) / 20 + 32 * (64 * arb.pi()).sqrt() * (arb(-64) / 5).exp()
        return tail < most_times_x and tail / 32 < most


def test_the_bounds_on_kappa_are_proved_and_nearly_sharp():
    assert kappa_is_below(determinant.LOG_KAPPA, determinant.X_LOG_KAPPA)
    assert not kappa_is_below(Fraction("0.161"), determinant.X_LOG_KAPPA)
    assert not kappa_is_below(determinant.LOG_KAPPA, Fraction("0.18"))


def margin_by_definition(Q, c, p, tau, constants):
    """The left side of (*) minus its right side, at alpha = 0. Q's largest entry comes first."""
    m = len(Q)
    P = np.array([p, *(1 - p) * (tau * Q[1:] / Q[1:].sum() + (1 - tau) / (m - 1))])
    s = m * P.min()
    left = Q @ np.log(m * P) + c / 2 * log(s) - K(c, s, m) - weight(c, constants) * np.sum((Q - 1 / m) ** 2)
    return left - J(c, constants) / 2 - constants.beta * (Q[0] - 1 / m) + constants.gamma * c


def unevenness(Q):
    return float(np.linalg.norm(Q[1:] / Q[1:].sum() - 1 / (len(Q) - 1)))


@settings(max_examples=150)
@given(
    st.lists(st.floats(1e-6, 1), min_size=2, max_size=12),
    st.floats(0, 3),
    st.builds(Choice, st.floats(0.01, 0.99), st.floats(0, 0.99), st.booleans(), st.booleans()),
    st.lists(st.sampled_from([0, 0, 0.1, 0.9]), min_size=6, max_size=6),
)
def test_the_corners_of_a_box_bound_the_margin_of_every_law_in_it(masses, c, choice, widths):
    Q = np.sort(masses)[::-1] / sum(masses)
    x, d = float(Q[0]), unevenness(Q)
    assert d <= determinant.widest(x, len(Q)) + 1e-7
    box = Box(
        *(
            (at * (1 - below), at + (top - at) * above)
            for at, top, below, above in zip((c, x, d), (3, 1, 1), widths[:3], widths[3:], strict=True)
        )
    )
    with precision(96):
        least = min(float(ball) for ball in determinant.margins(box, choice, len(Q), CONSTANTS, BALLS))
    assert least <= margin_by_definition(Q, c, choice.p, choice.tau, CONSTANTS) + 1e-7


def test_the_certified_alpha_serves_sampled_laws_and_is_nearly_needed():
    constants, random = Constants(0.5, 9.6, 0.84, 0.59, 0.624, 0.201), np.random.default_rng(0)
    with precision(96):
        alpha = float(determinant.certified_alpha(constants, 10, 1e-4))
    margins = []
    for _ in range(150):
        x, c = random.uniform(0.15, 0.3), 10 ** random.uniform(-3, 0)
        Q = np.sort([x, *(1 - x) * random.dirichlet([10 ** random.uniform(0, 4)] * 9)])[::-1]
        p = max(0.1, Q[0] / (1 + c / 2))
        margins.append(max(margin_by_definition(Q, c, p, tau, constants) for tau in determinant._TAUS))
    assert 0 <= min(margins) + alpha < 5e-4


def test_the_bound_at_the_size_of_cifar_10():
    assert Fraction("0.189") < determinant.determinant_bound(100, 10_000, 10).high <= Fraction("0.1896")


def test_known_optima_satisfy_the_closed_form():
    with (Path(__file__).parents[1] / "reference" / "optimal.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["k"] != "0"]
    assert len(rows) > 300
    for row in rows:
        at = {name: int(row[name]) for name in "knm"}
        assert FORMULAS["determinant_excess"].evaluate(**at, x=Fraction(row["value"])).high <= 0
