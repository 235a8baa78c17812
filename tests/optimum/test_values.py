"""The methods agree with the definition, with each other and with the reference table."""

import csv
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product
from math import comb
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck.papers.overfitting.counting import tail_bound
from boundcheck.papers.overfitting.optimum import methods, optimal_value
from boundcheck.papers.overfitting.optimum.definition import by_definition
from boundcheck.papers.overfitting.optimum.designs.arithmetic import NumberFormat, arithmetic_for
from boundcheck.papers.overfitting.optimum.designs.method import solve_by_types, solve_in_python
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.job import Computation
from boundcheck.papers.overfitting.optimum.sets import memo
from boundcheck.papers.overfitting.optimum.sets.method import solve_by_sets
from boundcheck.runtime.errors import BoundcheckError, LimitError
from boundcheck.runtime.executors import InlineExecutor

with (Path(__file__).parents[1] / "reference" / "optimal.csv").open() as table:
    REFERENCE = {
        Instance(int(row["k"]), int(row["n"]), int(row["m"]), row["abstain"] == "1"): Fraction(row["value"])
        for row in csv.DictReader(table)
    }

# Floats with a margin so wide that big integers have to decide among many survivors.
BLURRED = NumberFormat("float64", margin=0.99, exact_below=0.0)


def value(solve, problem, *, slots=1, memory=2**26, one_machine=True):
    executor = InlineExecutor()
    executor.slots, executor.on_one_machine = slots, one_machine
    job = Computation(problem, executor, memory)
    solve(job)
    assert job.low == job.high
    return job.low


def by_types(problem, arithmetic=None, **options):
    return value(
        partial(solve_by_types, arithmetic=arithmetic or arithmetic_for(problem)), problem, **options
    )


@st.composite
def problems(draw, largest_n, adaptive=(True, False)):
    """`largest_n` maps k to the largest n without abstention, and with it."""
    k, abstain = draw(st.sampled_from(list(largest_n))), draw(st.booleans())
    n, m = draw(st.integers(1, largest_n[k][abstain])), draw(st.sampled_from([2, 2, 3, 4, 5, 11]))
    return Instance(k, n, m, abstain, draw(st.sampled_from(adaptive)))


@pytest.mark.parametrize(
    "problem",
    [
        Instance(k, n, m, abstain, adaptive)
        for k, n, m, abstain, adaptive in product(
            range(5), range(1, 6), range(2, 6), (False, True), (True, False)
        )
        if ((m + abstain) ** n) ** (min(k, 2) if adaptive else k) * m**n * k <= 100_000 and m**n <= 64
    ],
    ids=str,
)
def test_every_method_equals_the_definition(problem):
    h = by_definition(problem)
    assert (
        optimal_value(problem.k, problem.n, problem.m, abstain=problem.abstain, adaptive=problem.adaptive)
        == h
    )
    if problem.k >= 2:
        assert value(solve_in_python, problem) == by_types(problem) == h
        assert not problem.adaptive or value(solve_by_sets, problem) == h


def test_the_reference_table():
    quick = [problem for problem in REFERENCE if methods.best_method(problem).seconds < 0.2]
    assert len(quick) > 380
    for problem in quick:
        assert (
            optimal_value(problem.k, problem.n, problem.m, abstain=problem.abstain) == REFERENCE[problem]
        ), problem


@settings(max_examples=40)
@given(
    problems({2: (12, 7), 3: (6, 3), 4: (3, 2)}),
    st.sampled_from([None, NumberFormat("int32"), BLURRED]),
    st.integers(1, 3),
)
def test_the_compiled_loops_equal_plain_python(problem, arithmetic, shards):
    if arithmetic == NumberFormat("int32"):
        arithmetic = arithmetic_for(problem, narrow=True)
    assert by_types(problem, arithmetic, slots=shards) == value(solve_in_python, problem)


@settings(max_examples=40)
@given(
    problems({2: (8, 7), 3: (7, 5), 4: (5, 4), 5: (3, 2)}, adaptive=[True]), st.integers(1, 3), st.booleans()
)
def test_sets_equal_types(problem, threads, one_machine):
    assert value(solve_by_sets, problem, slots=threads, one_machine=one_machine) == by_types(problem)


@pytest.mark.parametrize(
    "problem", [Instance(2, 14, 2, True), Instance(4, 11, 2), Instance(5, 9, 2), Instance(4, 5, 10)], ids=str
)
def test_both_methods_match_the_reference_at_larger_sizes(problem):
    h = by_types(problem)
    assert value(solve_by_sets, problem, slots=2) == h == REFERENCE.get(problem, h)


def test_a_memo_that_keeps_filling_up_changes_nothing():
    problem = Instance(4, 10, 2)
    assert value(solve_by_sets, problem, slots=2, memory=2**19) == REFERENCE[problem]


def test_sets_with_one_hash_are_told_apart():
    table = memo.new_memo(2**20)
    members = np.array([5, 6, 9], np.int64)
    memo.remember(table, members, 0, 2, 17, 5)
    digest = memo._digest(members, 0, 2)
    stripe = table[(digest >> 32) % len(table)]
    assert stripe[memo._locate(stripe, digest, members, 0, 2)] != 0
    for impostor in [(np.array([5, 6, 10]), 0, 2), (members[:2], 0, 2), (members, 1, 2), (members, 0, 3)]:
        assert stripe[memo._locate(stripe, digest, *impostor)] == 0


@pytest.mark.parametrize(
    "problem",
    [
        Instance(2, 45, 3),
        Instance(2, 70, 2),
        Instance(2, 30, 10, adaptive=False),
        Instance(2, 8, 1000, True),
        Instance(3, 8, 1000),
        Instance(3, 7, 10**9, adaptive=False),
        Instance(4, 3, 10**9),
        Instance(2, 36, 10**9),
    ],
    ids=str,
)
def test_values_past_64_bits_equal_big_integers_throughout(problem):
    assert problem.n * problem.labelings > 2**64
    assert by_types(problem) == value(solve_in_python, problem)


@pytest.mark.parametrize("adaptive", [True, False])
def test_rescaled_floats_give_the_same_value(adaptive):
    rescaled = arithmetic_for(Instance(2, 700, 10))
    assert rescaled.rescaled
    for problem in (Instance(2, 90, 7, adaptive=adaptive), Instance(2, 91, 2, adaptive=adaptive)):
        assert by_types(problem, rescaled) == by_types(problem)


def test_counts_beyond_the_range_of_floats():
    """With a billion classes the counts of 70 points pass 2^2044, and most probabilities underflow."""
    problem = Instance(2, 70, 10**9)
    assert arithmetic_for(problem).rescaled
    assert by_types(problem) == by_types(problem, replace(arithmetic_for(problem), margin=0.0))


@pytest.mark.parametrize(
    "problem",
    [Instance(2, 600, 2), Instance(2, 400, 3), Instance(2, 44, 10, True), Instance(3, 26, 10)],
    ids=str,
)
def test_the_longest_reference_values(problem):
    assert by_types(problem, slots=2) == REFERENCE[problem]


@pytest.mark.parametrize(("n", "dtype"), [(26, "int32"), (27, "float64")])
def test_the_edge_of_32_bits(n, dtype):
    problem = Instance(3, n, 2)
    arithmetic = arithmetic_for(problem, narrow=True)
    assert arithmetic.dtype == dtype
    assert by_types(problem, arithmetic) == REFERENCE[problem]


@given(st.integers(1, 300), st.integers(2, 40), st.booleans())
def test_one_query(n, m, abstain):
    v = n // m + 1
    assert optimal_value(1, n, m, abstain=abstain) == Fraction(1, m) + Fraction(
        v * comb(n, v) * (m - 1) ** (n - v), n * m**n
    )


@settings(max_examples=40)
@given(problems({1: (12, 12), 2: (8, 8), 3: (4, 4)}))
def test_more_freedom_never_hurts_and_the_tail_bound_holds(problem):
    k, n, m = problem.k, problem.n, problem.m
    assert (
        optimal_value(k, n, m, adaptive=False)
        <= optimal_value(k, n, m)
        <= optimal_value(k, n, m, abstain=True)
    )
    assert optimal_value(k, n, m, abstain=True) <= tail_bound(k, n, m)
    h, more = optimal_value(k, n, m), optimal_value(k + 1, n, m)
    assert h < more or h == more == 1


def test_weighing_coins_without_adapting():
    """Four weighings tell five coins apart but not six, and seven coins need more than five."""
    assert optimal_value(4, 5, 2, adaptive=False) == 1 > optimal_value(4, 6, 2, adaptive=False)
    assert optimal_value(5, 7, 2, adaptive=False) < 1 == optimal_value(5, 7, 2)


@pytest.mark.parametrize(
    "sizes", [(9, 60, 10), (2, 10**9, 2), (1, 10**9, 3), (60, 4000, 10**9), (3, 500, 3), (10**6, 10**6, 9)]
)
def test_a_hopeless_size_is_refused_at_once(sizes):
    with pytest.raises(LimitError):
        optimal_value(*sizes)


@pytest.mark.parametrize("sizes", [(-1, 3, 2), (1, 0, 2), (1, 3, 1), (1.5, 3, 2), (True, 3, 2)])
def test_bad_sizes(sizes):
    with pytest.raises(BoundcheckError, match="must be an integer"):
        optimal_value(*sizes)
