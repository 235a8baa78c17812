"""Each function of a class is blind to what it says that it is blind to."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.learnability import HypothesisClass, dims, hypothesis_class
from boundcheck.papers.learnability.claims import ranges
from boundcheck.papers.learnability.claims.vocabulary import FUNCTIONS

POINTS = st.integers(0, 2)
CLASSES = st.builds(
    lambda rows, U: hypothesis_class(rows, perturbation=U),
    st.lists(st.tuples(POINTS, POINTS, POINTS), min_size=1, max_size=6, unique=True),
    st.lists(st.sets(POINTS, min_size=1), min_size=3, max_size=3),
)
CHANGES = {
    ranges.POINT_NAMES: lambda H: hypothesis_class(
        [(*h[1:], h[0]) for h in H.as_json()["hypotheses"]],
        perturbation=[[(z - 1) % 3 for z in H.neighbours((x + 1) % 3)] for x in range(3)],
    ),
    ranges.LABEL_NAMES: lambda H: hypothesis_class(
        [[7 - y for y in h] for h in H.as_json()["hypotheses"]], perturbation=H.perturbation
    ),
    ranges.ROW_ORDER: lambda H: replace(H, table=H.table[::-1]),
    ranges.PERTURBATION: lambda H: replace(H, perturbation=None),
}


def observed(function, H):
    try:
        value = function.compute(H, *[2] * (len(function.parameters) - 1))
    except BoundcheckError:
        return None
    return (
        [dims(value)[name].low for name in ("graph", "natarajan")]
        if isinstance(value, HypothesisClass)
        else value
    )


@pytest.mark.parametrize(
    "function", [each for each in FUNCTIONS if each.symmetries], ids=lambda each: each.name
)
@settings(max_examples=25)
@given(H=CLASSES)
def test_declared_symmetries_hold(function, H):
    for name in function.symmetries:
        assert observed(function, CHANGES[name](H)) == observed(function, H), name
