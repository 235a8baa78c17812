import math
from fractions import Fraction

import pytest
import z3
from expressions import exact, expected, numbers, points
from flint import fmpq
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from boundcheck.algebra.evaluation import Evaluator
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.search.refute import descent
from boundcheck.search.refute.simplicity import recognised, simplicity, value_text
from boundcheck.search.refute.solving import solutions
from boundcheck.search.refute.to_z3 import NotAlgebraic, Translation


@pytest.mark.parametrize(
    ("equation", "roots"),
    [
        ("2*x + 1 == y", [3]),
        ("x^2 - 3*x == y - 9", [1, 2]),
        ("abs(x - y) == 2", [5, 9]),
        ("(x + 1)/(x - 1) == y", [4 / 3]),
        ("log(1/x) == y", [math.exp(-7)]),
        ("log(x)^2 + log(x) == 2", [math.exp(-2), math.e]),
        ("2^(-x) == 1/8", [3]),
        ("(x - 1)*(exp(x) - y) == 0", [1, math.log(7)]),
    ],
)
def test_equations_are_solved_for_one_variable(equation, roots):
    found = solutions(*parse(equation).args, "x")
    values = sorted(float(Evaluator(BUILTINS).enclose(root, {"y": fmpq(7)}).low) for root in found)
    assert values == pytest.approx(roots)


def test_an_equation_without_a_closed_form_is_said_to_be_unsolved():
    assert solutions(*parse("x*exp(x) == 1").args, "x") is None


@settings(max_examples=150)
@given(
    numbers(unary=("neg", "abs", "floor", "ceil"), binary=("+", "*", "/", "min", "max", "^"), binders=False),
    points,
)
def test_z3_terms_agree_with_the_definition(expr, point):
    translation = Translation(())
    try:
        term, defined = translation.translate(expr)
    except NotAlgebraic:
        reject()
    if translation.roots:
        reject()
    values = [
        (translation.variable(name), z3.RealVal(str(v), translation.context))
        for name, v in exact(point).items()
    ]
    value = expected(expr, point)
    assert z3.is_true(z3.simplify(z3.substitute(defined, *values))) == (value is not None)
    if value is not None:
        assert Fraction(z3.simplify(z3.substitute(term, *values)).as_string()) == value


def test_descent_follows_a_valley_and_a_curved_wall():
    options = {"reach": 10, "rounds": 40, "tolerance": 1e-9}
    _, valley = descent.minimum(
        lambda v: 100 * (v[1] - v[0] ** 2) ** 2 + (1 - v[0]) ** 2, [-1, 1], [0, 1], **options
    )
    assert valley < 1e-12
    _, wall = descent.floor_minimum(
        lambda v: 2 - v[0] - v[1] if math.hypot(*v) <= 1 else 1e10 * math.hypot(*v), [0, 0], [0, 1], **options
    )
    assert wall == pytest.approx(2 - math.sqrt(2), abs=1e-6)


def test_points_are_ordered_by_integers_and_then_by_digits():
    in_order = [(1, "1"), (1, "1/2"), (1, "1/1000"), (1, "17/23"), (1, "17933/10000"), (-1, "0"), (2, "0")]
    keys = [simplicity({"n": fmpq(n), "x": fmpq(x)}, {"n"}) for n, x in in_order]
    assert keys == sorted(keys)


@pytest.mark.parametrize("text", ["3/8", "1/e", "sqrt(2)", "-log(3)", "2*pi/3", "1/(2*log(2))"])
def test_closed_forms_are_recognised(text):
    low = Evaluator(BUILTINS).enclose(parse(text), {}).low
    guess = recognised(fmpq(low.numerator, low.denominator), 1e-9)
    assert (str(guess) if isinstance(guess, fmpq) else to_text(guess)) == text


@given(st.integers(-999, 999), st.integers(1, 999), st.integers(-6000, 6000))
def test_a_value_reads_back_from_its_text(top, bottom, power):
    value = fmpq(top, bottom) * fmpq(10) ** power
    assert parse(value_text(value)).value == value
