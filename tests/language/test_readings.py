"""Texts that could be read in a way that their writer did not mean."""

import pytest
import sympy

from boundcheck import BoundcheckError, check


def test_a_subscript_under_its_binder_is_a_term_of_a_sequence():
    result = check("sum(a_i, i, 1, n)^2 >= n*sum(a_i^2, i, 1, n)", int="n", assume="n >= 1")
    assert (result.verdict, result.witness["n"]) == ("refuted", "2")


@pytest.mark.parametrize(
    ("show", "reading", "note"),
    [
        ("E^x >= 1 + x", "for all real E, x", "Euler's number is e"),
        ("Pi > 3", "for all real Pi", "The constant is pi"),
        ("EulerGamma < 1", "for all real EulerGamma", "euler_gamma"),
        ("w1 == w_1", "for all real w1, w_1", "different variables"),
        ("2e-1 > 1", "", "2e-1"),
    ],
)
def test_a_likely_slip_gets_a_note(cli, show, reading, note):
    (result,) = cli("check", show, "--json").json["results"]
    assert result["reading"] == reading
    assert any(note in each for each in result["notes"])
    assert "note: " in cli("check", show).out


def test_a_product_that_looks_like_a_call_is_noted():
    result = check("f(x+y) == f(x) + f(y)", assume="f > 0")
    assert result.verdict == "proved"
    assert "product" in result.notes[0]


@pytest.mark.parametrize("show", ["E[m; k ~ Binomial(2, 1/2)] == m", "P[m > 0; k ~ Binomial(2, 1/2)] == m"])
def test_a_draw_captures_no_variable_of_a_definition(show):
    with pytest.raises(BoundcheckError, match="k"):
        check(show, let="m=k")


@pytest.mark.parametrize(
    ("show", "absent"),
    [("w_{1} + foo(x, y) > 0", "a_big"), ("Var(X) > 0", "linear"), ("prd(a, i, 1, n) > 0", "decimal")],
)
def test_only_what_is_close_is_suggested(show, absent):
    with pytest.raises(BoundcheckError) as refusal:
        check(show)
    assert absent not in str(refusal.value)


def test_a_misspelt_law_gets_the_nearest():
    with pytest.raises(BoundcheckError, match="'Binomial'"):
        check("E[X; X ~ Binomal(3, p)] > 0")


def test_both_readings_keep_their_brackets():
    with pytest.raises(BoundcheckError, match=r"\(1/p\)\*\(1 - p\)"):
        check("1/p(1-p) >= 4", assume="0 < p < 1")


def test_a_definition_takes_arguments():
    assert check("g(x, 2) >= 0", let="g(a, b) = a^2 + b").verdict == "proved"


def test_sympy_expressions_bring_their_assumptions():
    x = sympy.Symbol("x", positive=True)
    assert check(sympy.log(1 + x) <= x).verdict == "proved"


def test_a_function_without_symmetries_is_checked_at_every_order_of_rows():
    classes = ["H: points=1, labels=2", "G: points=1, labels=2"]
    assert (
        check("risk_gap(H, G) == 0", classes=classes, assume="hypotheses(H) == hypotheses(G)").verdict
        == "refuted"
    )


def test_a_perturbation_that_nobody_mentioned_is_pointed_out():
    assert "identity" in check("ag(H) == graph(H)", classes="H: points=2, labels=2").notes[0]
