from math import comb

import pytest
from flint import arb, fmpq
from hypothesis import given
from hypothesis import strategies as st

from boundcheck.exact.binomial import binomial_between, binomial_between_ball
from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.rationals import to_fmpq, to_fraction

chances = st.fractions(0, 1, max_denominator=40).map(to_fmpq)
counts = st.integers(-3, 63)


def holds(ball, value):
    enclosure = Enclosure.of(ball)
    return enclosure.low <= to_fraction(value) <= enclosure.high


@given(st.integers(0, 60), chances, counts, counts)
def test_both_routes_agree_with_the_definition(n, p, low, high):
    terms = [comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(n + 1) if low <= i <= high]
    value = sum(terms, fmpq(0))
    assert binomial_between(n, p, low, high) == value
    with precision(64):
        ball = binomial_between_ball(n, p, low, high)
        assert holds(ball, value)
        assert value == 0 or ball.rel_accuracy_bits() >= 60


@given(st.integers(0, 60), chances, counts, counts, st.sampled_from([1e-30, 1e-3, 0.4, 2]))
def test_a_wide_chance_encloses_each_chance_inside_it(n, p, low, high, radius):
    with precision(64):
        ball = binomial_between_ball(n, arb(p) + arb(radius / 2, radius), low, high)
    assert holds(ball, binomial_between(n, p, low, high))


@pytest.mark.parametrize(("low", "high"), [(0, 5), (1990, 2010), (2001, 20_000), (9000, 20_000)])
@pytest.mark.parametrize("bits", [64, 2048])
def test_long_sums_keep_their_relative_accuracy(low, high, bits):
    with precision(bits):
        ball = binomial_between_ball(20_000, fmpq(1, 10), low, high)
        assert ball.rel_accuracy_bits() >= bits - 4
    assert holds(ball, binomial_between(20_000, fmpq(1, 10), low, high))


def test_half_of_an_odd_number_of_coins_at_ten_million():
    with precision(128):
        ball = binomial_between_ball(10**7 + 1, fmpq(1, 2), 0, 5 * 10**6)
        assert holds(ball, fmpq(1, 2))
        assert ball.rel_accuracy_bits() >= 120


def test_a_sum_cut_short_still_encloses(monkeypatch):
    monkeypatch.setattr("boundcheck.exact.series._MAX_TERMS", 5)
    assert holds(binomial_between_ball(1001, fmpq(1, 2), 501, 1001), fmpq(1, 2))
