from fractions import Fraction
from itertools import count
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck.papers.overfitting import budget

IMAGENET = ("budget", "-n", 50_000, "--accuracy", "75.6%", "--tolerance", 0.01, "--delta", 0.05)


def twentieths(low, high):
    return st.integers(low, high).map(lambda top: Fraction(top, 20))


def stray(n, p, tolerance):
    far = [i for i in range(n + 1) if abs(Fraction(i, n) - p) >= tolerance]
    return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in far)


@given(
    st.integers(1, 80), twentieths(0, 20), twentieths(1, 20), twentieths(1, 19), st.sampled_from([None, 2, 7])
)
def test_the_counts_are_their_definitions(n, p, tolerance, delta, answers):
    result = budget(n=n, accuracy=p, tolerance=tolerance, delta=delta, answers=answers)
    if stray(n, p, tolerance) == 0:
        assert (result.fixed_models, result.adaptive_queries) == (None, None)
        return
    assert result.fixed_models == delta // stray(n, p, tolerance)
    models = [sum(result.answers**i for i in range(result.adaptive_queries + more)) for more in (0, 1)]
    assert models[0] <= result.fixed_models < models[1]


def test_an_exact_tie_counts():
    result = budget(n=5, accuracy="1/2", tolerance="1/2", delta="3/16", answers=2)
    assert (result.fixed_models, result.adaptive_queries) == (3, 2)


@settings(max_examples=25)
@given(twentieths(0, 20), twentieths(4, 20), twentieths(1, 10), st.integers(1, 3), st.sampled_from([None, 2]))
def test_solving_for_n_finds_the_least(p, tolerance, delta, k, answers):
    def bears(n):
        return stray(n, p, tolerance) * sum((answers or n + 1) ** i for i in range(k)) <= delta

    assert budget(accuracy=p, tolerance=tolerance, delta=delta, k=k, answers=answers).n == next(
        filter(bears, count(1))
    )


@pytest.mark.parametrize(("n", "k"), [(50_000, 17), (10_000, 1), (30, 3), (3, 50)])
def test_solving_for_the_tolerance_finds_the_least(n, k):
    def bears(tolerance):
        queries = budget(n=n, accuracy=0.756, tolerance=tolerance).adaptive_queries
        return queries is None or queries >= k

    tolerance = budget(n=n, accuracy=0.756, k=k).tolerance
    assert bears(tolerance) and not bears(tolerance - Fraction(1, 10**6))


def test_the_command(cli):
    data = cli(*IMAGENET, "--json").json
    assert (data["fixed_models"], data["adaptive_queries"]) == (251_165, 2)
    assert cli(*IMAGENET, "--answers", 2, "--json").json["adaptive_queries"] == 17
    assert "worst case" in cli(*IMAGENET).out
    assert "does not cover 3" in cli(*IMAGENET, "-k", 3).out


def test_astronomical_counts_are_capped_and_printable(cli):
    line = ("budget", "-n", 10**9, "--accuracy", 0.5, "--tolerance", 0.1)
    data = cli(*line, "--json").json
    assert data["capped"] and data["fixed_models"] == 10**4000
    assert data["adaptive_queries"] == pytest.approx(971_638, abs=5)
    assert "or more" in cli(*line).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-n 100 --accuracy 75.6 --tolerance 0.01", "75.6%"),
        ("-n 100 --accuracy 0.5", "--tolerance"),
        ("-k 3 --accuracy 0.5", "one of them"),
        ("-n 100 --accuracy 0.5 --tolerance 0", "above 0"),
        ("-n 100 --accuracy 0.5 --tolerance 0.1 --delta 1", "below 1"),
        ("-n 100 --accuracy 0.5 --tolerance 0.1 --answers 1", "at least 2"),
        ("-k 1000000000 --accuracy 0.5 --tolerance 0.01", "more than"),
    ],
)
def test_bad_input_is_refused(cli, line, message):
    outcome = cli("budget", *line.split())
    assert outcome.code == 2
    assert message in outcome.err
