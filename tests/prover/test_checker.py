"""Proofs that no search would write. Each false one comes with a true twin that the same steps prove."""

import subprocess
import sys

import pytest
from proving import accepted, problem_of, steps

from boundcheck.algebra.evaluation import Evaluator
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.kernel.findings import Rejected
from boundcheck.language.parsing import parse

UNFOLD, EVIDENT, Z3 = ("unfold", 1), ("evident", 0), ("polynomial", 0)
CHORD = [UNFOLD, ("concave", 3, "x >= -1", "x <= 0"), EVIDENT, EVIDENT, EVIDENT]

TWINS = {
    "a fact that is stored with a denominator": (
        ["(sqrt(x/y) - 1)/(sqrt(x/y) + z) >= 0", "y < 0", "x < 0", "z > 0"],
        ("z + z*sqrt(x/y) > 0", "x - z - sqrt(x/y) + z*sqrt(x/y) > 0"),
        [UNFOLD, EVIDENT],
    ),
    "cancelling hides a pole": (["x <= 0"], ("(x - 1)/(x - 1) >= 1", "x/x >= 1"), [UNFOLD, EVIDENT]),
    "zero times nothing": (["x <= 0"], ("0*log(1 - x) == 0", "0*log(-x) == 0"), [("unfold", 1), EVIDENT]),
    "or reads from the left": (["x < 0"], ("x < 0 or log(x) > 0", "log(x) > 0 or x < 0"), [("unfold", 0)]),
    "zero to the zero": (["x == -1"], ("(x + 1)^(x + 1) == 1", "(x + 1)^(x + 1) == 0"), [UNFOLD, EVIDENT]),
    "a negative base": (["x < 0"], ("x^3 < 0", "x^(1/3) < 0"), [UNFOLD, EVIDENT]),
    "the root of a square": (["x < 0"], ("sqrt(x^2) == -x", "sqrt(x^2) == x"), [UNFOLD, EVIDENT]),
    "an empty sum": (["n <= 0"], ("sum(1, i, 1, n) == 0", "sum(1, i, 1, n) == n"), [UNFOLD, EVIDENT]),
    "only integers round": (["n > -1", "y > -2"], ("n >= 0", "y >= -1"), [UNFOLD, EVIDENT]),
    "a gap between cases": (
        ["x <= 0", "y < 0"],
        ("(x - 1)^2*y < 0", "x^2*y < 0"),
        [("cases", 2, "x < 0", "x >= 0"), UNFOLD, EVIDENT, UNFOLD, Z3],
    ),
    "a strict target needs a strict start": (
        ["x <= 0"],
        ("exp(x) >= 1 + x", "exp(x) > 1 + x"),
        [UNFOLD, ("monotone", 2, "x <= 0"), EVIDENT, EVIDENT],
    ),
    "a pole on the way": (
        ["x < 0", "x != -2"],
        ("1/(x - 2) + 1/2 >= 0", "1/(x + 2) - 1/2 >= 0"),
        [UNFOLD, ("monotone", 3, "x < 0"), Z3, EVIDENT, Z3],
    ),
    "a step has no slope": (
        ["x < 0"],
        ("-x >= 0", "floor(x) - x >= 0"),
        [UNFOLD, ("monotone", 2, "x < 0"), EVIDENT, EVIDENT],
    ),
    "an integer moves through the reals": (
        ["n >= 0"],
        ("n^3 + n >= 0", "n^3 + 3*n^2 - 9*n/2 >= 0"),
        [UNFOLD, ("monotone", 2, "n >= 0"), EVIDENT, ("integer_polynomial", 0)],
    ),
    "induction starts where it says": (
        ["n >= 0"],
        ("n >= 0", "n >= 1"),
        [("induction", 2, "n >= 0"), UNFOLD, EVIDENT, ("assume", 1), UNFOLD, EVIDENT],
    ),
    "a defined name is new": (["x < 0"], ("x < 0", "x + y^2 < 0"), [("define", 1, "y == 0"), UNFOLD, Z3]),
    "induction takes the last step too": (
        ["0 <= n <= 3"],
        ("n <= 3", "n <= 2"),
        [("induction", 2, "n >= 0"), UNFOLD, EVIDENT, ("assume", 1), UNFOLD, EVIDENT],
    ),
    "a chord has a lower end": (["-1 <= x <= 0"], ("x^2 <= 1", "x^2 <= 1/2"), CHORD),
    "a chord has an upper end": (["-1 <= x <= 0"], ("(x + 1)^2 <= 1", "(x + 1)^2 <= 1/2"), CHORD),
    "a convex function sags": (["-1 <= x <= 0"], ("x^2 + x <= 0", "x^2 + x >= 0"), CHORD),
    "pieces cover the region": (
        ["-2 <= x <= 0"],
        ("exp(x) > 1/8", "exp(x) > 1/7"),
        [UNFOLD, ("intervals", 0, "-2 <= x <= -1", "-1 <= x <= 0")],
    ),
    "a count is not the variable of its name": (
        ["n >= 0", "0 <= z <= 1"],
        ("E[X + _X_; X ~ Binomial(n, z)] == n*z + _X_", "E[X + _X_; X ~ Binomial(n, z)] == 2*n*z + 0*_X_"),
        [UNFOLD, EVIDENT],
    ),
}


def by_hand(show, assume, lines, **keys):
    problem = problem_of(show, assume=assume, int="n", **keys)
    example = {name: {"n": "0", "z": "1"}.get(name, "-1") for name in problem.variables}
    return accepted(
        problem, example=example, steps=steps(*[("assume", 1)] * len(problem.assumptions), *lines)
    )


@pytest.mark.parametrize("name", TWINS)
def test_the_steps_prove_the_true_twin_only(name):
    assume, (true, false), lines = TWINS[name]
    assert by_hand(true, assume, lines).verdict == "proved"
    with pytest.raises(Rejected):
        by_hand(false, assume, lines)


@pytest.mark.parametrize(
    "lines",
    [
        [("cases", 0)],
        [("cases", 1, "x < 0"), UNFOLD, EVIDENT],
        [("cases", 2, "x < 0", "x^2 > -1"), UNFOLD, EVIDENT, EVIDENT],
        [("have", 1, "x < 0"), UNFOLD, EVIDENT],
        [("have", 2, "log(-x) > log(-x) - 1"), EVIDENT, UNFOLD, EVIDENT],
        [("lemma", 2, "x"), EVIDENT, EVIDENT],
        [("cite", 1, "tangent", "u == log(-x)"), ("assume", 1), UNFOLD, EVIDENT],
        [("cite", 1, "tangent_strict", "u == 0"), ("assume", 1), EVIDENT],
        [("cite", 1, "lemma1"), ("assume", 1), UNFOLD, EVIDENT],
        [("define", 1, "x == -1"), UNFOLD, EVIDENT],
        [("define", 1, "t == 1/x"), UNFOLD, EVIDENT],
        [("define", 1, "t == t + 1"), EVIDENT],
        [("eliminate", 1, "x == -1"), UNFOLD, EVIDENT],
        [("contradict", 1, "x > 0"), EVIDENT],
        [("induction", 2, "x <= 0"), EVIDENT, EVIDENT],
        [UNFOLD, ("factor", 1, "x"), EVIDENT],
        [UNFOLD, ("factor", 1, "0"), EVIDENT],
        [UNFOLD, ("powers", 1, "-x", "0"), EVIDENT],
        [UNFOLD, ("summands", 2, "-x != 0"), EVIDENT, EVIDENT],
        [UNFOLD, ("monotone", 2, "x < 0"), EVIDENT, EVIDENT],
        [UNFOLD, ("intervals", 0)],
        [UNFOLD, ("intervals", 0, "x <= -1/1000")],
        [UNFOLD, ("intervals", 0, "x <= -1/1000", "1 <= y <= 0")],
        [("unfold", 0)],
        [("unfold", -1)],
        [("trust", 0)],
        [],
    ],
    ids=str,
)
def test_no_odd_argument_makes_a_weak_inequality_strict(lines):
    with pytest.raises(Rejected):
        by_hand("x < 0", ["x <= 0"], lines)


@pytest.mark.parametrize(
    "line", [("powers", 1, "x", "2"), ("logarithms", 1, "x - 1"), ("factor", 1, "x"), ("factor", 1, "-1")]
)
def test_a_negative_side_is_not_taken_for_a_positive_one(line):
    with pytest.raises(Rejected):
        by_hand("x > 0", ["x < 0"], [UNFOLD, line, EVIDENT])


def test_a_claim_about_nothing_is_not_proved_and_one_about_something_is_not_vacuous():
    with pytest.raises(Rejected, match="example"):
        by_hand("x > 5", ["x < 0", "x > 0"], [EVIDENT])
    lines = steps(("assume", 1), ("assume", 1), EVIDENT)
    assert (
        accepted(problem_of("x > 5", assume="0 < x < 1", int="x"), "contradiction", steps=lines).verdict
        == "vacuous"
    )
    with pytest.raises(Rejected):
        accepted(problem_of("x > 5", assume="0 < x < 1"), "contradiction", steps=lines)


def test_a_given_object_is_no_number_and_no_place_in_an_atom():
    table = {"hypotheses": [[0], [1]]}
    assert by_hand("x < vc(H)", ["x < 0"], [UNFOLD, EVIDENT], given={"H": table}).verdict == "proved"
    with pytest.raises(Rejected, match="not a number"):
        by_hand(
            "x < vc(H)",
            ["x < 0"],
            [("cases", 2, "H < 0", "H >= 0"), *[UNFOLD, EVIDENT] * 2],
            given={"H": table},
        )
    with pytest.raises(Rejected, match="must not start"):
        by_hand("x < vc(_0)", ["x < 0"], [UNFOLD, EVIDENT], given={"_0": table})


def test_integer_cases_need_every_case_and_say_how_far_they_go():
    problem = problem_of("n*x <= 2*x", int="n", assume=["n >= 0", "x >= 0"])
    case = steps(("assume", 1), ("assume", 1), UNFOLD, EVIDENT)

    def up_to(last, proved):
        cases = {f"n = {n}": case for n in proved}
        return accepted(
            problem, "integer_cases", grid={"n": ["0", last]}, example={"n": "0", "x": "0"}, cases=cases
        )

    assert (up_to("2", range(3)).verdict, up_to("2", range(3)).scope) == ("checked", "n <= 2")
    for last, proved in (("3", range(3)), ("3", range(4)), ("2", [0, 2]), ("-1", [])):
        with pytest.raises(Rejected):
            up_to(last, proved)


def test_the_checker_imports_no_prover():
    script = """
import importlib, pkgutil, sys
import boundcheck.kernel as kernel
for module in pkgutil.iter_modules(kernel.__path__, "boundcheck.kernel."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "boundcheck.kernel.checker" in loaded
    assert not [name for name in loaded if name.startswith(("boundcheck.search", "sympy", "mpmath"))]


def test_a_numerator_may_need_a_coarser_root_than_its_fraction():
    assert Evaluator(BUILTINS).holds(parse("1/sinh(1/4) == 2/(exp(1/4) - exp(-1/4))"), {})
    show = "(sqrt(z + 1) - 1)/((z + 1)^(1/4) + 2) >= 0"
    assert by_hand(show, ["z >= 0"], [UNFOLD, Z3]).verdict == "proved"
