import random
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.overfitting import attack
from boundcheck.papers.overfitting.optimum.strategy import Node, Strategy
from boundcheck.papers.overfitting.replay import count_through


def random_tree(coins, k, n, m):
    if k == 0 or coins.random() < 0.1:
        return Node(tuple((label, 1) for label in coins.choices(range(m), k=n)))
    then = tuple((answer, random_tree(coins, k - 1, n, m)) for answer in range(n + 1))
    return Node(tuple((label, 1) for label in coins.choices([None, *range(m)], k=n)), then)


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(0, 3), st.integers(1, 5), st.integers(2, 4))
def test_counting_equals_listing(seed, k, n, m):
    strategy = Strategy(k, n, m, True, True, Fraction(0), random_tree(random.Random(seed), k, n, m))
    *_, last = count_through(strategy, limited=True)
    assert (last.covered, last.accuracy) == (1, attack(strategy).value)


def test_a_strategy_beyond_listing_is_counted():
    n, m = 90, 4
    then = tuple((answer, Node(((int(answer * m < n), n),))) for answer in range(n + 1))
    algorithm1 = Strategy(1, n, m, False, True, Fraction(0), Node(((0, n),), then))
    assert attack(algorithm1).value == attack("small", 1, n, m).value
    with pytest.raises(BoundcheckError, match=r"after the answers \[0\]"):
        attack(replace(algorithm1, tree=Node(((0, n),), then[1:])))
