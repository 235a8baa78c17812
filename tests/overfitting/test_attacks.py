"""The built-in attacks: closed forms, enumeration and outside values."""

import json
from fractions import Fraction
from itertools import product
from math import comb
from pathlib import Path

import pytest
from flint import fmpq

from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.rationals import to_fmpq, to_fraction
from boundcheck.papers.overfitting import FORMULAS, Support, attack
from boundcheck.papers.overfitting.algorithms import attacked_points, block_edges
from boundcheck.papers.overfitting.closed_forms import block_max, small_value, small_value_ball
from boundcheck.papers.overfitting.counting import tail_bound

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "attacks.json").read_text())
COMPUTE = {
    "lemma1": lambda n, m: FORMULAS["lemma1_mean"].evaluate(n=n, m=m).low,
    "a_small": lambda k, n, m, C=None: attack("small", k, n, m, mask=C).value,
    "a_big": lambda k, n, m, t: attack("big", k, n, m, t=t).value,
    "block_max": lambda b, p: to_fraction(block_max(b, to_fmpq(Fraction(p)))),
    "tail_bound": tail_bound,
}


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: row["quantity"])
def test_outside_values(row):
    sizes = {name: value for name, value in row.items() if name not in ("quantity", "value")}
    assert COMPUTE[row["quantity"]](**sizes) == Fraction(row["value"])


def agree(*arguments, **options):
    closed, enumerated = attack(*arguments, **options), attack(*arguments, **options, exhaustive=True)
    assert (closed.method, enumerated.method) == ("closed form", "enumeration")
    assert closed.accuracy.low <= enumerated.value <= closed.accuracy.high
    return closed


@pytest.mark.parametrize("mask", [None, "2/7", 0])
@pytest.mark.parametrize(("n", "m"), list(product(range(1, 6), [2, 3, 4])))
def test_small_equals_its_enumeration(n, m, mask):
    for k in range(1, n + 2):
        assert agree("small", k, n, m, mask=mask).exact


@pytest.mark.parametrize("options", [{}, {"abstain": True}, {"mask": "1/3"}])
@pytest.mark.parametrize(
    ("k", "n", "m", "t"),
    [
        (2, 1, 2, 1),
        (2, 3, 2, 2),
        (2, 4, 2, 4),
        (4, 3, 2, 2),
        (4, 3, 2, 3),
        (6, 2, 2, 2),
        (3, 3, 3, 2),
        (4, 2, 4, 1),
    ],
)
def test_big_equals_its_enumeration(k, n, m, t, options):
    assert agree("big", k, n, m, t=t, **options).exact


def test_big_equals_its_enumeration_with_four_labels():
    assert agree("big", 4, 2, 4, t=2).value == Fraction(5, 8)


@pytest.mark.parametrize(("n", "m"), [(1, 2), (7, 2), (2, 3), (7, 3), (9, 3), (6, 4), (4, 6), (3, 12)])
def test_knockout_encloses_its_enumeration(n, m):
    for k in (2, 3, 4, 5, 7, 8):
        enclosure = agree("knockout", k, n, m).accuracy
        assert enclosure.high - enclosure.low < 1e-15


def test_knockout_with_two_labels_is_algorithm_2_even_where_counts_are_cut_off():
    enclosure = attack("knockout", 5, 901, 2).accuracy
    assert enclosure.low <= attack("small", 5, 901, 2).value <= enclosure.high < enclosure.low + 1e-12


@pytest.mark.parametrize(("k", "n", "m"), [(40, 600, 10), (60, 200, 40)])
def test_knockout_agrees_with_simulation_beyond_enumeration(k, n, m):
    sampled = attack("knockout", k, n, m, simulate=500)
    assert abs(sampled.mean - attack("knockout", k, n, m).accuracy.low) < 4 * sampled.standard_error
    assert sampled.mean - attack("small", k, n, m).value > 4 * sampled.standard_error


@pytest.mark.parametrize(("k", "n", "m"), [(1, 5, 3), (2, 5, 2), (3, 4, 2), (3, 5, 3), (4, 3, 4)])
def test_closed_forms_on_a_point_mass(k, n, m):
    point = Support.on_line([0], 1)
    agree("small", k, n, m, support=point)
    if k % m == 0:
        agree("big", k, n, m, t=2 if k < 4 else 1, support=point)


@pytest.mark.parametrize(
    ("k", "n", "m"), [(1, 1, 2), (1, 3001, 7), (2, 3000, 2), (2, 3000, 3), (9, 3001, 1000), (6, 5, 3)]
)
def test_the_ball_encloses_the_fraction(k, n, m):
    with precision(80):
        ball = Enclosure.of(small_value_ball(k, n, m))
    assert ball.low <= to_fraction(small_value(k, n, m)) <= ball.high < ball.low + Fraction(1, 10**20)


def test_block_max_is_its_definition():
    for size, p in product(range(8), [fmpq(0), fmpq(2, 9), fmpq(1, 2)]):
        outcomes = [(a, b) for a in range(size + 1) for b in range(size + 1 - a)]
        assert block_max(size, p) == sum(
            max(a, b) * comb(size, a) * comb(size - a, b) * p ** (a + b) * (1 - 2 * p) ** (size - a - b)
            for a, b in outcomes
        )


def test_blocks_are_as_equal_as_possible():
    assert block_edges(11, 4) == [0, 3, 6, 9, 11]


def test_the_default_t():
    assert attacked_points(26, 10, 2) == 5
    assert attacked_points(50, 1, 2) == 1
    assert attack("big", 26, 10, 2, mask="1/2").t == 3


def test_a_size_beyond_fractions_is_enclosed():
    result = attack("small", 2, 10**7, 10)
    assert result.complete and not result.exact
    assert result.accuracy.low == pytest.approx(0.1 + (3.14159265 * 10**8) ** -0.5, abs=1e-9)
