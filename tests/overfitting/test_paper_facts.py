"""The lemmas that are argued on paper, against the programs that compute the paper's functions."""

from contextlib import suppress
from itertools import product

import pytest
from flint import fmpq

from boundcheck.claims import domain
from boundcheck.claims.elaboration import elaborate
from boundcheck.exact.outcomes import Undecided
from boundcheck.kernel.proofs import plugin_facts

VALUES = {
    "k": [0, 1, 2, 3],
    "n": [1, 2, 3, 4],
    "m": [2, 3],
    "t": [1, 2, 4],
    "b": [1, 2, 3],
    "c": [0, fmpq(1, 2), fmpq(9, 10), 1],
    "w": [fmpq(1, 2), fmpq(4, 3), 9],
}


@pytest.mark.parametrize("name", plugin_facts())
def test_a_lemma_holds_at_small_sizes(name):
    problem, held = elaborate(plugin_facts().claims[name]), 0
    evaluator = problem.evaluator()
    for values in product(*(VALUES[each] for each in problem.variables)):
        point = dict(zip(problem.variables, map(fmpq, values), strict=True))
        with suppress(Undecided):
            if domain.in_domain(problem, evaluator, point):
                assert evaluator.holds(problem.show, point), point
                held += 1
    assert held >= 8
