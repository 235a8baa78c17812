"""The paper's constructions, the best proper learner and linear predictors."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.learnability import (
    adversarial_risk,
    all_functions,
    best_proper_failure,
    dims,
    hypothesis_class,
    lemma1_class,
    linear,
    linear_class,
    linear_shattering,
    theorem3_class,
    theorem5_class,
    theorem9_class,
    theorem9_repaired_class,
)
from boundcheck.papers.learnability.constructions import theorem9_touching_class
from boundcheck.papers.learnability.measure import dimension

SHATTERED_WITH_TIES = [[2, -1], [1, -1], [-2, 1], [-1, 1]]


def values(H):
    return [dims(H)[name].low for name in ("graph", "natarajan", "ag", "an")]


def test_the_constructions():
    assert (theorem3_class(2).points, theorem3_class(2).hypotheses) == (42, 18)
    assert values(theorem3_class(2)) == [1, 1, 3, 0]
    assert values(theorem3_class(3)) == [1, 1, 4, 0]
    assert values(theorem5_class(4, 3)) == [4, 4, 1, 1]
    assert values(theorem9_class(2))[2:] == [6, 0]
    assert values(theorem9_touching_class(2))[2:] == [4, 0]
    assert values(theorem9_repaired_class(3))[3] == 0


@pytest.mark.parametrize("build", [lemma1_class, theorem3_class, theorem9_class, theorem9_repaired_class])
@pytest.mark.parametrize("size", [0, 12, 10**30])
def test_a_construction_too_large_is_refused(build, size):
    with pytest.raises(BoundcheckError):
        build(size)


@pytest.mark.parametrize(("m", "failure"), [(1, "1/2"), (2, "17/20"), (3, "215/224")])
def test_the_best_proper_learner(m, failure):
    for build in (lemma1_class, theorem3_class, theorem9_repaired_class):
        assert best_proper_failure(build(m), m) == Fraction(failure)
    assert best_proper_failure(theorem9_class(m), m) == 0


@given(
    st.lists(st.tuples(*[st.integers(0, 1)] * 5), min_size=1, max_size=5),
    st.integers(1, 2),
    st.sampled_from([Fraction(1, 8), Fraction(1, 2)]),
)
@settings(max_examples=40)
def test_the_best_learner_is_the_best_reply_to_each_sample(rows, m, risk):
    H = hypothesis_class(rows, perturbation=[[0], [1], [2], [3], [0, 4]])
    supports = combinations(product(range(5), H.labels), 2 * m)
    risks = {s: [adversarial_risk(H, h, s) for h in range(H.hypotheses)] for s in supports}
    realisable = [support for support in risks if 0 in risks[support]]
    assume(realisable)
    causes = defaultdict(list)
    for support in realisable:
        for sample in product(support, repeat=m):
            causes[sample].append(support)
    failures = sum(
        min(sum(risks[s][h] >= risk for s in c) for h in range(H.hypotheses)) for c in causes.values()
    )
    assert best_proper_failure(H, m, risk=risk) == Fraction(failures, len(realisable) * (2 * m) ** m)


def test_the_game_needs_a_support():
    with pytest.raises(BoundcheckError, match="2m different points"):
        best_proper_failure(all_functions(1, 2), 1)


def winner(weights, x, ties):
    scores = [sum(w * c for w, c in zip(row, x, strict=True)) for row in weights]
    return None if ties == "strict" and scores.count(max(scores)) > 1 else scores.index(max(scores))


def test_ties_shatter_four_points_and_the_weights_show_it():
    found = linear_shattering(SHATTERED_WITH_TIES, 3, notion="natarajan", ties="lowest")
    assert found.shattered
    assert len(found.weights) == 16
    for pattern, weights in found.weights:
        wanted = [pair[not inside] for pair, inside in zip(found.labels, pattern, strict=True)]
        assert [winner(weights, x, "lowest") for x in SHATTERED_WITH_TIES] == wanted
    assert linear_shattering(SHATTERED_WITH_TIES, 3, notion="natarajan", ties="strict").shattered is False


@pytest.mark.parametrize(("norm", "shattered"), [(1, True), (2, True), ("inf", False)])
def test_the_norm_decides_whether_a_ball_reaches_the_origin(norm, shattered):
    found = linear_shattering([[3, 3]], 2, notion="an", ties="strict", radius=4, norm=norm, timeout=60)
    assert found.shattered is shattered


@given(
    st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=3),
    st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), min_size=3, max_size=3),
    st.sampled_from(["lowest", "strict"]),
    st.sampled_from([0, 1]),
    st.sampled_from([1, "inf"]),
)
@settings(max_examples=25)
def test_linear_classes_hold_what_given_weights_do_on_the_corners_of_the_balls(
    points, weights, ties, r, norm
):
    corners = [(r, 0), (-r, 0), (0, r), (0, -r)] if norm == 1 else list(product((r, -r), repeat=2))
    seen = [{winner(weights, (a + da, b + db), ties) for da, db in corners} for a, b in points]
    H = linear_class(points, 3, ties=ties, radius=r, norm=norm)
    assert [labels.pop() if len(labels) == 1 else None for labels in seen] in H.as_json()["hypotheses"]
    for name in ("graph", "natarajan"):
        found = linear._decide(linear._setting(points, 3, ties, r, norm), name == "natarajan")
        assert found.shattered == (dimension(H, name) == len(points))


def test_equal_weights_tie_on_a_whole_ball():
    """So under the lowest-index rule, points off the boundaries are more than the strict rule counts."""
    assert dimension(linear_class([1, -1], 3, ties="lowest", radius="small"), "natarajan") == 2
    assert dimension(linear_class([1, -1], 3, ties="strict"), "natarajan") == 1
    assert linear_shattering([2, -2], 3, notion="an", ties="lowest", radius=1).shattered


def test_a_timeout_is_not_an_answer():
    assert (
        linear_shattering(SHATTERED_WITH_TIES, 3, notion="ag", ties="strict", timeout=0.01).shattered is None
    )
