"""False or undefined claims that a rule could let through, each beside a true twin that takes the same steps."""

import math

import pytest
from proving import accepted, problem_of, searched, steps

import boundcheck
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove.attempts import Prover


@pytest.mark.parametrize(
    ("show", "random"),
    [
        ("E[Y*exp({}*X)] == 0", ["X ~ Exponential(1)", "Y ~ Rademacher()"]),
        ("E[Y*exp({}*X)] == 0", ["X ~ Exponential(1)", "Y ~ Normal(0, 1)"]),
        ("E[X[2]*exp({}*X[1]^2)] == 0", ["X[i] ~ Normal(0, 1)"]),
    ],
)
def test_an_inner_mean_does_not_cancel_what_diverges(show, random):
    true, divergent = (problem_of(show.format(rate), random=random) for rate in ("1/4", "1"))
    assert true.evaluator().holds(true.show, {})
    with pytest.raises((Undefined, Undecided, OutOfTime)):
        divergent.evaluator(Budget(SECOND // 10)).holds(divergent.show, {})
    assert searched(problem_of(show.format("s"), random=random, assume="s < 1/4"), 0.3)
    assert not searched(problem_of(show.format("s"), random=random, assume="s < 2"), 0.05)


def test_the_mean_of_a_normal_law_must_have_a_value():
    def problem(low):
        return problem_of(
            "P[X + Y > 0] <= 1", random=["Y ~ Any", "X ~ Normal(log(x), 1)"], assume=f"x > {low}"
        )

    proof, example = searched(problem(0), 0.3), {"x": "1", "Y": "0"}
    evidence = Prover(problem(0)).proved(proof, example, Budget(math.inf)).evidence
    with pytest.raises(Rejected):
        accepted(problem(-1), example=example, steps=evidence["steps"])


def lemma(example, show, **keys):
    problem = problem_of(show, **keys)
    finding = Prover(problem).proved(searched(problem, 1), example, Budget(math.inf))
    return {"claim": {"show": show, **keys}, "evidence": finding.evidence}


def test_a_function_put_into_a_lemma_does_not_hide_that_its_argument_has_no_value():
    """That f(log(x)) has a value shows x > 0. A sum of no terms has one whatever x is."""
    positive = lemma({"x": "1", "f": "x -> 1"}, "x > 0", declare="f: function", assume="f(log(x)) > 0")
    proof = steps(
        ("cite", 3, "lemma1", "x == x", "f == 1 + sum(_0, i, 1, 0)"),
        *(("unfold", 1), ("evident", 0)) * 2,
        *(("assume", 1), ("unfold", 1), ("evident", 0)),
    )
    with pytest.raises(Rejected, match="hide whether"):
        accepted(problem_of("x > 0"), lemmas=[positive], example={"x": "1"}, steps=proof)


def test_a_function_put_into_a_lemma_has_values_on_a_reversed_range():
    same = "integral(0*f(t), t, a, b) == 0"
    zero = lemma({"a": "0", "b": "0", "f": "x -> 1"}, same, declare="f: function", assume=same)
    proof = steps(("cite", 0, "lemma1", "a == 0", "b == -1", "f == sqrt(_0)"))
    with pytest.raises(Rejected, match="value everywhere"):
        accepted(problem_of("integral(0*sqrt(t), t, 0, -1) == 0"), lemmas=[zero], example={}, steps=proof)


@pytest.mark.parametrize(
    ("name", "own", "built_in"),
    [
        ("log", "log(i)", "ln(i)"),
        ("abs", "abs(i - 2)", "|i - 2|"),
        ("log", "log(i)/ln(i + 1)", "ln(i)/log(i + 1)"),
    ],
)
def test_an_unknown_function_is_not_the_built_in_one_of_its_name(name, own, built_in):
    def problem(other):
        left, right = (f"sum({body}, i, 1, n)" for body in (own, other))
        assume = [f"{left} > 0", f"{right} > -1"]
        return problem_of(f"{right} > 0", declare=f"{name}: function", int="n", assume=assume)

    proof = steps(("assume", 1), ("assume", 1), ("unfold", 1), ("evident", 0))
    example = {"n": "3", name: "x -> 1"}
    assert accepted(problem(own), example=example, steps=proof).verdict == "proved"
    with pytest.raises(Rejected, match="not evident"):
        accepted(problem(built_in), example=example, steps=proof)


@pytest.mark.parametrize(
    ("show", "keys", "verdict"),
    [
        ("forall(i >= 0, i, 1/2, inf)", {}, "undefined"),
        ("forall(i >= x, i, x, inf)", {}, "undefined"),
        ("forall(i >= n, i, n + 1, inf)", {"int": "n"}, "proved"),
        ("for_real(t^2 < x*t, t, 0, x)", {"assume": "x < 0"}, "proved"),
        ("for_real(t^2 < x*t, t, 0, x)", {}, "proved"),
        ("for_real(t^2 < t, t, 0, x)", {}, "refuted"),
        ("for_real(sin(t) > 0, t, 0, pi)", {}, "proved"),
    ],
)
def test_the_range_of_an_outer_quantifier_is_not_taken_for_an_assumption(show, keys, verdict):
    assert boundcheck.check(show, **keys).verdict == verdict


def test_a_telescoping_sum_is_refuted_where_its_range_is_reversed():
    result = boundcheck.check("sum(a_i - a_{i-1}, i, 1, n) == a_n - a_0", int="n")
    assert (result.verdict, result.witness["n"]) == ("refuted", "-1")
