import csv
from fractions import Fraction
from math import comb
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.papers.overfitting import FORMULAS, attack, bounds
from boundcheck.papers.overfitting.counting import tail_bound, tail_bound_ball
from boundcheck.papers.overfitting.information import information_bound, kl_bound
from boundcheck.papers.overfitting.optimum import optimal_value

with (Path(__file__).parents[1] / "reference" / "optimal.csv").open() as table:
    OPTIMA = [
        (int(row["k"]), int(row["n"]), int(row["m"]), row["abstain"] == "1", Fraction(row["value"]))
        for row in csv.DictReader(table)
    ]


@given(st.integers(0, 12), st.integers(1, 40), st.integers(2, 12))
def test_the_tail_bound_is_the_mean_of_the_top_quantile(k, n, m):
    left, total = Fraction(1, (n + 1) ** k), 0
    for right in range(n, -1, -1):
        taken = min(left, Fraction(comb(n, right) * (m - 1) ** (n - right), m**n))
        left, total = left - taken, total + taken * right
    value = total * (n + 1) ** k / n
    assert tail_bound(k, n, m) == value
    with precision(96):
        ball = Enclosure.of(tail_bound_ball(k, n, m))
    assert ball.low <= value <= ball.high < ball.low + Fraction(1, 10**18)


@pytest.mark.parametrize(("k", "n", "m"), [(1, 4, 2), (2, 9, 4), (3, 2, 2)])
def test_the_tail_formula_has_the_tail_bound_as_its_least_value(k, n, m):
    assert min(FORMULAS["tail_at"].evaluate(k=k, n=n, m=m, s=s).low for s in range(n + 1)) == tail_bound(
        k, n, m
    )


@settings(max_examples=25)
@given(st.integers(1, 2), st.integers(1, 6), st.integers(2, 4))
def test_attack_below_optimum_below_tail_below_kl(k, n, m):
    assert (
        attack("small", k, n, m).value
        <= optimal_value(k, n, m)
        <= tail_bound(k, n, m)
        <= kl_bound(k, n, m).high
    )


def test_the_information_inequality_holds_at_every_known_optimum():
    excess = FORMULAS["information_excess"]
    could_have_failed = 0
    for k, n, m, _, h in OPTIMA:
        for w in (Fraction(n * (m - 1), 2 * m), n, 4 * n):
            assert excess.evaluate(k=k, n=n, m=m, x=h, w=w).high <= 0
            could_have_failed += excess.evaluate(k=k, n=n, m=m, x=1, w=w).low > 0
    assert could_have_failed > len(OPTIMA)


@pytest.mark.parametrize(("k", "n", "m", "abstain", "h"), [row for row in OPTIMA if not row[3]][::8])
def test_the_bracket_holds_the_optimum(k, n, m, abstain, h):
    bracket = bounds(k, n, m).bracket
    assert bracket.low <= h <= bracket.high


def test_the_bracket_closes_on_the_optimum_for_one_query():
    for _, n, m, _, h in (row for row in OPTIMA if row[0] == 1):
        assert bounds(1, n, m).bracket == Enclosure(h, h)


def test_the_information_bound_allows_reading_every_label():
    # Coin weighing finds 12 binary labels with 7 abstaining queries, and a third of 36 is then known.
    assert information_bound(7, 12, 2).high == 1
    assert information_bound(7, 36, 2).low > Fraction(2, 3)


def test_values_at_the_size_of_cifar_10():
    result = bounds(100, 10_000, 10)
    known = {
        "theorem3": 0.103953,
        "a_small": 0.117663,
        "tail": 0.249452,
        "kl": 0.249793,
        "corollary1": 0.286151,
    }
    assert {id: round(float(result[id].value.low), 6) for id in known} == known
    assert (result.lower, result.upper) == ("knockout", "determinant")
    assert (result.bracket.high - Fraction(1, 10)) / (result.bracket.low - Fraction(1, 10)) < 4.5


def test_the_race_is_shown_apart_and_never_enters_the_bracket():
    result = bounds(20, 400, 4, simulate=300)
    race = result["race"]
    assert (race.status, race.usable, race.runs, race.confidence) == (
        "simulated",
        False,
        300,
        Fraction(99, 100),
    )
    assert race.value.low < race.mean < race.value.high
    assert result["a_small"].value.high < race.mean < result.bracket.high
    assert result.bracket == bounds(20, 400, 4).bracket


def test_refuted_bounds_stay_out_of_the_bracket():
    result = bounds(55, 10_000, 10)
    assert result["corollary1"].value.high < result["tail"].value.low
    assert result["information"].value.high < result["corollary1"].value.low
    assert result["corollary1"].status == bounds(54, 10_000, 10)["corollary1"].status == "proved"
    result = bounds(50, 1, 2)
    assert result["theorem4"].applies and result["theorem4"].value.low > 1
    assert result.bracket == Enclosure.of(1)


def test_without_separated_points_only_constant_classifiers_count():
    result = bounds(100, 10_000, 10, phi="1/2")
    assert (result.lower, result["theorem3"].status, result["a_small"].applies) == (
        "one_query",
        "refuted",
        False,
    )


@pytest.mark.parametrize(
    "sizes", [(0, 1, 2), (1, 1, 2), (3, 3, 4), (10**9, 5, 3), (1, 10**6, 10**9), (30_000, 10**7, 2)]
)
def test_odd_sizes_give_a_bracket(sizes):
    bracket = bounds(*sizes).bracket
    assert Fraction(1, sizes[2]) <= bracket.low <= bracket.high <= 1


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_sympy_agrees_with_the_evaluator(formula):
    at = {"k": 3, "n": 50, "m": 4, "delta": "1/10", "C": "9/10", "epsilon": "1/7", "phi": "2/3", "c": "1/8"}
    at |= {"b": 5, "s": 20, "x": "1/2", "w": 60, "t": 2}
    expression = formula.sympy()
    value = expression.subs({symbol: sympy.Rational(at[symbol.name]) for symbol in expression.free_symbols})
    assert float(value.doit()) == pytest.approx(float(formula.evaluate(**at).low), rel=1e-12)
    assert len(formula.sympy_conditions()) == len(formula.conditions)


def test_the_command(cli):
    sizes = ("bounds", "-k", 1, "-n", 4, "-m", 2)
    rows = {row["id"]: row for row in cli(*sizes, "--json").json["bounds"]}
    assert (rows["tail"]["low"], rows["tail"]["high"], rows["a_small"]["low"]) == ("53/64", "53/64", "11/16")
    assert Fraction(rows["kl"]["low"]) < Fraction(rows["kl"]["high"])
    assert not rows["theorem4"]["applies"] and "18*m*log(m)" in rows["theorem4"]["note"]
    assert cli(*sizes).out.startswith("0.687500 ≤ h(1, 4, 2) ≤ 0.687500")
    assert r"\sqrt" in cli(*sizes, "--latex").out
    assert [cli(*sizes, *flags).code for flags in (("--phi", 2), ("--delta", 0), ("--delta", "x"))] == [
        2,
        2,
        2,
    ]
