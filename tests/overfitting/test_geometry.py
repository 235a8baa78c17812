from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.overfitting import Support, attack, phi_integral, phi_min


def ball(x, halves):
    """Quarter steps reach every cell and tie, for whole points and a radius in halves."""
    return [x + step / 4 for step in range(-2 * halves, 2 * halves + 1)]


def nearest(places, x):
    least = min(abs(place - x) for place in places)
    return [j for j, place in enumerate(places) if abs(place - x) == least]


@settings(max_examples=40)
@given(
    st.lists(st.integers(0, 7), min_size=1, max_size=3, unique=True), *map(st.integers, (0, 1, 2), (6, 4, 3))
)
def test_both_phis_are_their_definitions(points, halves, n, m):
    support = Support.on_line(points, Fraction(halves, 2))
    robust, near_ties = [], []
    for places in product(points, repeat=n):
        balls = [[nearest(places, z) for z in ball(x, halves)] for x in points]
        near_ties.append(sum(any(len(tied) > 1 for tied in one) for one in balls))
        for labels in product(range(m), repeat=n):
            robust.append(sum(len({labels[tied[0]] for tied in one}) == 1 for one in balls))
    assert phi_min(support, n, m) == Fraction(min(robust), len(points))
    assert phi_integral(support, n) == Fraction(min(near_ties), len(points))


def test_the_two_phis_differ_on_three_points():
    support = Support.on_line([0, 1, 2], 2)
    assert (phi_integral(support, 8), phi_min(support, 8, 2)) == (1, 0)
    assert attack("small", 3, 8, 2, support=support).value == Fraction(269, 768)


def test_a_metric_space_has_no_places_between_its_points():
    table = [[0, 2], [2, 0]]
    assert phi_min(Support.in_metric_space(table, 1), 2, 2) == 1
    assert phi_min(Support.on_line([0, 2], 1), 2, 2) == Fraction(1, 2)
    with_midpoint = Support.in_metric_space([[0, 1, 2], [1, 0, 1], [2, 1, 0]], 1, ["1/2", 0, "1/2"])
    assert phi_min(with_midpoint, 2, 2) == Fraction(1, 2)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Support.on_line([], 1), "list of 1 to"),
        (lambda: Support.on_line([0, 0], 1), "twice"),
        (lambda: Support.on_line([0, "x"], 1), "must be a number"),
        (lambda: Support.on_line([0, 1], -1), "negative"),
        (lambda: Support.on_line([0, 1], 1, [1, 1]), "add up to 1"),
        (lambda: Support.in_metric_space([[0, 1]], 1), "square"),
        (lambda: Support.in_metric_space([[0, 1], [2, 0]], 1), "symmetric|triangle"),
        (lambda: Support.in_metric_space([[0, 1, 3], [1, 0, 1], [3, 1, 0]], 1), "triangle"),
        (lambda: phi_min(Support.on_line(range(20), 1), 20, 2), "too many test sets"),
    ],
)
def test_bad_supports_are_refused(build, message):
    with pytest.raises(BoundcheckError, match=message):
        build()
