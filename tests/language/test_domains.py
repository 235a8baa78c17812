import math
from fractions import Fraction
from itertools import product

import pytest
from by_definition import real
from expressions import conditions, expected, numbers, points
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck.builtins.ranges import may_be, range_of
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.exact.interval import Interval
from boundcheck.exact.rationals import to_fmpq, to_fraction
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.points import counterexample, enumerate_points
from boundcheck.language.parsing import parse
from boundcheck.runtime.budget import SECOND, Budget

reaches = st.sampled_from([fmpq(0), fmpq(1, 3), fmpq(1), fmpq(7), None])


@st.composite
def boxes_with_points(draw):
    def around(value):
        below, above = draw(reaches), draw(reaches)
        return Interval(None if below is None else value - below, None if above is None else value + above)

    point = draw(points)
    return {name: around(to_fmpq(value)) for name, value in point.items()}, point


@settings(max_examples=400)
@given(numbers(), boxes_with_points())
def test_a_range_holds_every_value(expr, case):
    box, point = case
    value, found = expected(expr, point), range_of(expr, box)
    if value is not None:
        assert found.low is None or real(to_fraction(found.low)) <= real(value) + real(Fraction(1, 10**120))
        assert found.high is None or real(to_fraction(found.high)) >= real(value) - real(Fraction(1, 10**120))


@settings(max_examples=200)
@given(conditions(), boxes_with_points())
def test_what_happens_at_a_point_may_be(condition, case):
    box, point = case
    truth = expected(condition, point)
    assert truth is None or may_be(truth, condition, box)


def problem_of(**table):
    return elaborate(Claim.from_table(table))


def enumerated(**table):
    findings = list(enumerate_points(problem_of(**table), Budget(20 * SECOND)))
    return findings[-1] if findings else None


terms = st.sampled_from(
    ["n", "m", "n + m", "n*m", "n^2", "2*m - 3", "0", "5", "-2", "abs(m)", "n/m", "2^n", "n!"]
)
comparisons = st.builds("{} {} {}".format, terms, st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), terms)
assumptions = st.lists(comparisons | st.builds("{} or not {}".format, comparisons, comparisons), max_size=3)


def satisfying(texts, span):
    trees = [parse(text) for text in texts]
    grid = ({"n": Fraction(n), "m": Fraction(m)} for n, m in product(span, span))
    return [point for point in grid if all(expected(tree, point) for tree in trees)]


@settings(max_examples=50)
@given(assumptions, comparisons)
def test_pruned_enumeration_equals_brute_force(assumed, show):
    assumed = ["-4 <= n <= 8", "-3 <= m <= 7", *assumed]
    domain = satisfying(assumed, range(-4, 9))
    bad = [point for point in domain if not expected(parse(show), point)]
    finding = enumerated(show=show, int="n, m", assume=assumed)
    if bad:
        witness = {name: Fraction(text) for name, text in finding.witness.items()}
        assert witness in bad
        assert finding.verdict == ("undefined" if expected(parse(show), witness) is None else "refuted")
    elif domain:
        assert (finding.verdict, int(finding.detail.split()[0])) == ("proved", len(domain))
    else:
        assert finding.verdict == "vacuous"


@settings(max_examples=40)
@given(assumptions)
def test_a_scope_names_exactly_the_points_that_were_evaluated(assumed):
    table = {"show": "n + m == m + n", "int": "n, m", "assume": assumed, "upto": {"n": 5, "m": 4}}
    finding = enumerated(**table)
    if finding is None:
        assert not satisfying([*assumed, "n <= 5", "m <= 4"], range(-4, 6))
        return
    in_scope = satisfying([*assumed, finding.scope or "0 == 0"], range(-9, 10))
    assert len(in_scope) == int(finding.detail.split()[0] if finding.detail else 0)
    assert accept(problem_of(**table), finding.evidence, Budget(20 * SECOND)) == finding


@pytest.mark.parametrize(
    ("assume", "upto", "verdict", "scope"),
    [
        ("n >= m >= 2", {"n": 20}, "checked", "n <= 20"),
        ("n >= m > n/3", {"n": 100}, "checked", "1 <= n <= 100"),
        ("n >= 1 and m >= 1", {"n": 3, "m": 4}, "checked", "n <= 3 and m <= 4"),
        ("n^2 + m^2 <= 50", {}, "proved", ""),
        ("1 <= m <= n <= 9", {"n": 20}, "proved", ""),
        ("10^20 <= n <= 10^20 + 3 and m == 1", {}, "proved", ""),
        ("0 < n < 1 and m > 0", {}, "vacuous", ""),
    ],
)
def test_scopes(assume, upto, verdict, scope):
    finding = enumerated(show="n^2 + m^2 >= 2*n*m", int="n, m", assume=assume, upto=upto)
    assert (finding.verdict, finding.scope) == (verdict, scope)


def test_the_smallest_counterexample_is_found():
    finding = enumerated(show="2^n >= n^2", int="n", assume="n >= 0")
    assert finding.witness == {"n": "3"}
    assert (finding.sides.left_value, finding.sides.right_value) == ("8", "9")


def test_sides_are_shown_with_enough_digits_to_differ():
    sides = enumerated(show="exp(pi*sqrt(163)) >= 262537412640768744").sides
    assert sides.left_value.startswith("≈ 262537412640768743.99999999999")


@pytest.mark.parametrize("witness", [{"n": "2"}, {"n": "-1"}, {"n": "7/2"}, {}, {"n": "3", "m": "1"}])
def test_a_wrong_witness_is_rejected(witness):
    with pytest.raises(Rejected):
        counterexample(problem_of(show="2^n >= n^2", int="n", assume="n >= 0"), witness, Budget(math.inf), "")


def test_a_grid_that_leaves_out_the_integers_is_rejected():
    with pytest.raises(Rejected):
        accept(problem_of(show="n^2 >= 0", int="n"), {"kind": "enumeration", "grid": {}}, Budget(SECOND))
