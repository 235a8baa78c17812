import math
from fractions import Fraction

import pytest
from flint import fmpq

from boundcheck import check, sharpen
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.commands.sharpening.trend import only_harder
from boundcheck.exact.interval import Interval

LEMMA_1 = {
    "show": "E[N1*ind(N1 >= n/m) + N2*ind(N1 < n/m)] >= n/m + c*sqrt(n/m)",
    "int": "n, m",
    "random": "N1, N2 ~ Multinomial(n, 1/m, 1/m)",
}
THEOREM_3 = {"show": "a_small(k, n, m) >= theorem3(k, n, m, 1, c)", "int": "k, n, m"}


def encloses(result, value, width=Fraction(1, 10**6)):
    return result.low <= value <= result.high and result.high - result.low <= width


@pytest.mark.parametrize(
    ("show", "assume", "monotone"),
    [
        ("x^2 <= c*x", "0 <= x <= 1", True),
        ("x^2 + c*x <= 0", "0 >= x >= -1", True),
        ("c*x <= 1", "-1/2 <= x <= 1, c >= 0", False),
        ("c*x <= 1", "-1e-50 <= x <= 1, c >= 0", False),
    ],
)
def test_a_closed_end_at_zero_gives_a_sign(show, assume, monotone):
    result = sharpen(show, constant="c", assume=assume)
    assert encloses(result, 1)
    assert result.monotone == monotone


def test_a_limit_that_is_not_attained(cli):
    outcome = cli("sharpen", "(1-1/x)^(x-1) >= c", "--assume", "x > 1", "--constant", "c", "--json")
    data = outcome.json
    assert (outcome.code, data["scope"], data["direction"], data["monotone"]) == (0, None, "largest", True)
    assert (
        Fraction(data["low"])
        < 1 / math.e
        < Fraction(data["high"])
        <= Fraction(data["low"]) + Fraction(1, 10**6)
    )
    assert data["holds"]["value"] == "1/e"
    at_witness = check("(1-1/x)^(x-1) >= c", let={"c": data["high"], **data["witness"]})
    assert at_witness.verdict == "refuted"


def test_lemma_1_on_a_finite_domain():
    result = sharpen(**LEMMA_1, assume="20 >= n >= m >= 2", constant="c")
    assert encloses(result, Fraction(19, 20) ** 19)
    assert (result.witness, result.scope) == ({"n": "20", "m": "20"}, "")


@pytest.mark.parametrize(
    ("limit", "value", "witness"),
    [
        ("k >= 1", Fraction(59, 60) ** 59, {"k": "1", "n": "60", "m": "60"}),
        ("k >= 2", Fraction(3, 8), {"k": "2", "n": "4", "m": "2"}),
    ],
)
def test_theorem_3(limit, value, witness):
    assume = ["m >= 2", "theorem3_applies(k, n, m, 1, 1/8) == 1", "n <= 60", limit]
    result = sharpen(**THEOREM_3, assume=assume, constant="c")
    assert encloses(result, value)
    assert result.witness == witness


def test_both_ends_refer_to_the_scope():
    result = sharpen(
        "tail_bound(1, n, 2) >= c", int="n", assume="n >= 1", upto="n=6", constant="c", timeout=20
    )
    assert (result.scope, result.witness, result.exit_code) == ("n <= 6", {"n": "6"}, 3)
    assert check("a <= tail_bound(1, 6, 2) < b", let={"a": result.low, "b": result.high}).verdict == "proved"
    assert int(result.beyond_scope.finding.witness["n"]) > 6


@pytest.mark.parametrize(
    ("show", "options", "direction", "value"),
    [
        ("log(x) <= c*sqrt(x)", {"assume": "x > 0"}, "smallest", 2 / math.e),
        ("cosh(x) <= exp(x^2/c)", {}, "largest", 2),
        ("x^3 <= 5", {"assume": "x <= c"}, "largest", 5 ** (1 / 3)),
        ("x^2 + c*x + 1 >= 0", {"direction": "smallest"}, "smallest", -2),
    ],
)
def test_the_direction_is_worked_out(show, options, direction, value):
    result = sharpen(show, constant="c", **options)
    assert result.direction == direction
    assert encloses(result, value)


def test_a_finer_tolerance_and_an_integer_constant():
    fine = sharpen("c^3 <= 7/3", constant="c", tolerance="1e-20")
    assert fine.low**3 < Fraction(7, 3) < fine.high**3
    assert fine.high - fine.low <= Fraction(1, 10**20)
    whole = sharpen("n^2 >= 10*n + 100", int="n, c", assume=["n >= c", "n >= 0"], constant="c")
    assert (whole.low, whole.high) == (16, 17)


@pytest.mark.parametrize(("show", "code"), [("x <= c", 1), ("x^2 + c^2 >= 0", 3)])
def test_no_enclosure_is_made_up(cli, show, code):
    outcome = cli("sharpen", show, "--constant", "c", "--json")
    assert (outcome.code, outcome.json["low"], outcome.json["high"]) == (code, None, None)
    assert outcome.json["detail"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--constant", "cc"], "Did you mean 'c'"),
        (["--constant", "c", "--tolerance", "0"], "at least"),
        ([], "--constant"),
    ],
)
def test_bad_options_are_errors(cli, flags, words):
    outcome = cli("sharpen", "x^2 >= c", *flags)
    assert outcome.code == 2
    assert words in outcome.err


@pytest.mark.parametrize(
    ("show", "way"),
    [
        ("x >= c*sqrt(x)", 1),
        ("log(1 + x) <= x^2/c", 1),
        ("x <= exp(c*x) + c", -1),
        ("P[X >= c; X ~ Binomial(5, 1/2)] <= 1/2", -1),
        ("sum(c*x, x, -3, 3) <= 1", 0),
        ("x >= c*(x - 1)", 0),
        ("c*(1 - c) <= x", 0),
    ],
)
def test_monotonicity_is_claimed_only_where_it_is_shown(show, way):
    box = dict.fromkeys("xc", Interval(fmpq(0)))
    shown = [each for each in (1, -1) if only_harder(elaborate(Claim(show=show)), "c", each, box)]
    assert shown == [way] * abs(way)


@pytest.mark.parametrize(("show", "value"), [("exp(x) >= 1 + c*x", "1"), ("exp(7*x) >= 1 + c*x", "7")])
def test_a_claim_that_holds_at_one_value_is_not_called_refuted(show, value):
    result = sharpen(show, constant="c")
    assert not result.hopeless
    assert (result.holds.value, result.holds.finding.verdict) == (value, "proved")


def test_an_end_is_not_called_the_best_when_values_beyond_it_work(cli):
    outcome = cli("sharpen", "x/c <= 1", "--assume", "1 <= x <= 2", "--constant", "c")
    assert outcome.out.startswith("The smallest c > 0 is between")
    assert "also holds with c = -1" in outcome.out
