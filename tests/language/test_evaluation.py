import contextlib
from fractions import Fraction
from unittest.mock import patch

import pytest
from expressions import conditions, exact, expected, numbers, points, within
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck.algebra.arithmetic import Balls
from boundcheck.algebra.evaluation import FULL, Evaluator, PrecisionLevel
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.exact.enclosure import Enclosure
from boundcheck.exact.outcomes import TooLarge, Undecided, Undefined
from boundcheck.language.parsing import parse
from boundcheck.language.signatures import Function, Kind
from boundcheck.language.tree import Var, number, op, substitute, variables
from boundcheck.runtime.budget import SECOND, Budget


def holds(text):
    return Evaluator(BUILTINS, budget=Budget(10 * SECOND)).holds(parse(text), {})


def assert_encloses(evaluator, expr, point):
    value = expected(expr, point)
    if value is None:
        with pytest.raises(Undefined):
            evaluator.value(expr, exact(point))
        return None
    enclosure = Enclosure.of(evaluator.value(expr, exact(point)))
    assert within(enclosure.low, value, enclosure.high)
    return enclosure


@settings(max_examples=400)
@given(numbers(), points)
def test_enclosures_hold_the_value_and_are_narrow(expr, point):
    if enclosure := assert_encloses(Evaluator(BUILTINS), expr, point):
        assert enclosure.high - enclosure.low <= abs(enclosure.high) / 10**15 + Fraction(1, 10**100)


@settings(max_examples=400)
@given(numbers(), points, st.sampled_from(FULL))
def test_each_rung_alone_is_right_or_silent(expr, point, level):
    try:
        assert_encloses(Evaluator(BUILTINS, ladder=(level,)), expr, point)
    except Undecided:
        return


@settings(max_examples=300)
@given(conditions(), points)
def test_truth_values_follow_the_definition(condition, point):
    try:
        found = Evaluator(BUILTINS).holds(condition, exact(point))
    except Undefined:
        found = None
    assert found is expected(condition, point)


@settings(max_examples=200)
@given(numbers(), numbers(("x", "y", "i", "X"), depth=1, binders=False), points)
def test_substitution_never_captures(expr, replacement, point):
    point = point | {"i": Fraction(2), "X": Fraction(1)}
    value = expected(replacement, point)
    substituted = substitute(expr, {"x": replacement})
    incoming = variables(replacement) if "x" in variables(expr) else set()
    assert variables(substituted) == variables(expr) - {"x"} | incoming
    if value is not None:
        assert expected(substituted, point) == expected(expr, point | {"x": value})


@pytest.mark.parametrize(
    "tie",
    [
        "sqrt(1/4) == 1/2",
        "log(9)/log(3) == 2",
        "log2(1024) == 10",
        "log(6) == log(2) + log(3)",
        "exp(log(7)) == 7",
        "log(e) == 1",
        "e^2 == exp(1)*exp(1)",
        "sqrt(2)*sqrt(3) == sqrt(6)",
        "8^(1/3) == 2",
        "2^(1/2)*2^(1/3) == 2^(5/6)",
        "2^log2(5) == 5",
        "2^log(3) == 3^log(2)",
        "1/(sqrt(2) - 1) == sqrt(2) + 1",
        "sqrt(3 + 2*sqrt(2)) == 1 + sqrt(2)",
        "sqrt(5 + 2*sqrt(6)) == sqrt(2) + sqrt(3)",
        "(2 + sqrt(5))^(1/3) == (1 + sqrt(5))/2",
        "pi*sqrt(7 + 4*sqrt(3)) + e == pi*(2 + sqrt(3)) + e",
        "cosh(1)^2 - sinh(1)^2 == 1",
        "tanh(log(2)) == 3/5",
        "floor(log(1000)/log(10)) == 3",
        "ceil(sqrt(2)^2) == 2",
        "floor(sqrt(3 + 2*sqrt(2)) - sqrt(2)) == 1",
        "kl(1/2, 1/2) == 0",
        "kl(1, 1/2) == log(2)",
        "kl(0, 0) == 0",
        "max(sqrt(8), 2*sqrt(2)) == sqrt(8)",
        "(-2)^(log(9)/log(3)) == 4",
        "factorial(sqrt(3)^2) == 6",
        "E[sqrt(2)*X + e; X ~ Binomial(30, 1/3)] == sqrt(200) + e",
        "E[X; X ~ Binomial(12, 1/e)] == 12/e",
        "sum(sqrt(2)*i, i, 1, 100) == 5050*sqrt(2)",
        "sum(log(i), i, 1, 30) == log(30!)",
    ],
)
def test_exact_ties_are_decided(tie):
    left, right = parse(tie).args
    assert Evaluator(BUILTINS).holds(op("==", left, right), {})
    assert Evaluator(BUILTINS).holds(op("<", left, op("+", right, parse("1e-400"))), {})
    assert Evaluator(BUILTINS).holds(op(">", left, op("+", right, parse("-1e-400"))), {})


@pytest.mark.parametrize(
    "truth",
    [
        "0^0 == 1",
        "-2^2 == -4",
        "2^3^2 == 512",
        "0.1 + 0.2 == 0.3",
        "(-2)^-3 == -1/8",
        "binomial(5, 6) == 0 == binomial(5, -1) == binomial(-1, 0)",
        "sum(1/0, i, 3, 2) == 0",
        "1 < 2 or 1/0 < 1",
        "not (2 < 1 and 1/0 < 1)",
        "not 3 < 2 < 1/0",
        "E[1/X; X ~ Binomial(3, 1)] == 1/3",
        "E[1/X; X ~ Hypergeometric(4, 3, 2)] == 3/4",
        "E[1/(X + Y); X, Y ~ Multinomial(9, 1/3, 2/3)] == 1/9",
        "exp(3893924827815215/2^50) > 8942259269491753/2^48",
        "exp(pi*sqrt(163)) < 262537412640768744",
        "sqrt(10^400 + 1) > 10^200",
        "sqrt(10^40 + sqrt(10^40 + 1)) != sqrt(10^40 + 10^20)",
        "log(1 + 1e-10000) < 1e-10000",
        "factorial(10^30) > 10^(10^30)",
        "binomial(10^30, 10^29) > 2^(10^29)",
        "(1 + 1/10^30)^(10^30) < e",
        "(-1)^(10^50 + 1) == -1",
        "sum(i^2, i, 1, 10^15) == 10^15*(10^15 + 1)*(2*10^15 + 1)/6",
        "sum(abs(i - 5), i, -10^20, 10^20) == 10^40 + 10^20 + 25",
        "35.1 < sum(1/i, i, 1, 10^15) < 35.2",
        "3.35e16 < sum(log(i), i, 1, 10^15) < 3.36e16",
        "33.9 < sum(1/(i + 1), i, 1, 10^15) < 34.3",
        "1.644 < sum(1/i^2, i, 1, 10^15) < pi^2/6",
        "P[X >= 25500; X ~ Binomial(50000, 1/2)] < exp(-10)",
        "P[X >= 5000; X ~ Binomial(9999, 1/2)] == 1/2",
    ],
)
def test_true(truth):
    assert holds(truth)


@pytest.mark.parametrize(
    "text",
    [
        "1/0",
        "0/0",
        "0*(1/0)",
        "0^-2",
        "log(0)",
        "log(-1)",
        "sqrt(-1e-50)",
        "(-8)^(1/3)",
        "(-2)^pi",
        "(1/0)^0",
        "1/(sqrt(2)^2 - 2)",
        "log(log(9)/log(3) - 2)",
        "1/(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2))",
        "factorial(-1)",
        "factorial(1/2)",
        "kl(1/2, 0)",
        "kl(1/2, 1)",
        "kl(2, 1/2)",
        "sum(i, i, 1, 5/2)",
        "sum(1/(i - 70), i, 1, 100)",
        "sum(1/(i - 10^9), i, 1, 10^15)",
        "sum(ind(i < 90 or 1/0 < 1), i, 1, 100)",
        "ind(1/0 < 1 or 1 < 2)",
        "E[1/X; X ~ Binomial(30, 1/2)]",
        "E[X; X ~ Binomial(3, 2)]",
        "E[X; X ~ Binomial(-1, 1/2)]",
        "E[X; X, Y ~ Multinomial(3, 2/3, 2/3)]",
        "E[X; X ~ Hypergeometric(3, 4, 1)]",
    ],
)
def test_undefined(text):
    with pytest.raises(Undefined):
        holds(f"{text} >= 0")


@pytest.mark.parametrize(
    "text",
    ["9^9^9^9 < 5", "sum((-1)^i/i, i, 1, 10^15) < 0", "E[sqrt(X); X ~ Binomial(10^12, 1/2)] < 1"],
)
def test_what_is_too_large_is_left_undecided(text):
    with pytest.raises(Undecided):
        holds(text)


def test_repeated_squaring_does_not_fill_the_memory():
    expr = Var("x")
    for _ in range(15):
        expr = op("*", expr, expr)
    assert Evaluator(BUILTINS, budget=Budget(5 * SECOND)).holds(
        op(">", expr, Var("x")), {"x": fmpq(3) ** 2000}
    )


def test_a_function_of_endless_cost_is_not_started_even_without_a_budget():
    endless = Function("f", {"n": Kind.INTEGER}, Kind.NUMBER, lambda n: pytest.fail(), lambda n: float("inf"))
    with pytest.raises(TooLarge):
        Evaluator(BUILTINS.with_functions({"f": endless})).value(parse("f(3)"), {})


def polynomials_in_pieces(names):
    lines = st.builds(
        "({}*{} + {})".format,
        st.sampled_from(["1", "-1", "2/3", "sqrt(2)"]),
        st.sampled_from(names),
        st.integers(-9, 9),
    )
    leaves = st.sampled_from([*names, "2", "1/3"]) | lines
    relations = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])
    return st.recursive(
        leaves | st.builds("ind({} {} {})".format, leaves, relations, leaves),
        lambda part: (
            st.builds("({} {} {})".format, part, st.sampled_from("+-**/"), part)
            | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), part, part)
            | st.builds("abs({})".format, part)
            | st.builds("({})^2".format, part)
        ),
        max_leaves=5,
    )


chances = st.sampled_from(["1/3", "1/2", "0", "1/4", "1/e", "2/3", "1"])


@settings(max_examples=150)
@given(polynomials_in_pieces(["X"]), st.integers(0, 25), chances)
def test_binomial_expectations_equal_the_plain_sum(body, n, p):
    assert_encloses(Evaluator(BUILTINS), parse(f"E[{body}; X ~ Binomial({n}, {p})]"), {})


@settings(max_examples=150)
@given(
    polynomials_in_pieces(["X", "Y", "Z"]), st.integers(0, 9), chances, chances, st.sampled_from(["0", "1/6"])
)
def test_multinomial_expectations_equal_the_plain_sum(body, n, p, q, r):
    assert_encloses(Evaluator(BUILTINS), parse(f"E[{body}; X, Y, Z ~ Multinomial({n}, {p}, {q}, {r})]"), {})


@settings(max_examples=100)
@given(
    polynomials_in_pieces(["X", "Y"]),
    st.sampled_from(
        [
            "E[{}; X ~ Binomial(8, 1/3); Y ~ Binomial(X + 3, 1/4)]",
            "E[{}; X ~ Hypergeometric(12, 7, 8); Y ~ Binomial(9, 1/2)]",
            "E[X*E[{}; Y ~ Binomial(8, 1/2)]; X ~ Binomial(8, 1/3)]",
            "E[sum({}, Y, -2, 25); X ~ Binomial(8, 1/3)]",
            "sum(E[{}; X ~ Binomial(7, 1/3)], Y, 0, 25)",
            "sum(sum({}, X, 0, 26), Y, -13, 13)",
        ]
    ),
)
def test_nested_sums_and_expectations_equal_the_plain_ones(body, template):
    assert_encloses(Evaluator(BUILTINS), parse(template.format(body)), {})


@settings(max_examples=60)
@given(numbers(("x",), depth=2, binders=False), st.integers(-3, 3))
def test_a_sum_enclosed_in_blocks_holds_the_plain_sum(body, low):
    expr = op("sum", body, Var("x"), number(low), number(60))
    with (
        patch.multiple("boundcheck.builtins.binders.adding", _PATIENT_BITS=0, MAX_TERMS=9),
        contextlib.suppress(Undecided),
    ):
        assert_encloses(Evaluator(BUILTINS, ladder=(PrecisionLevel(30, Balls(99), 1),)), expr, {})


def test_a_law_reads_the_outer_variable_that_a_later_draw_hides():
    text = "E[A + B + y; A ~ Binomial(2, 1/2); B ~ Binomial(y, 1/2); y ~ Binomial(3, 1/2)]"
    assert Evaluator(BUILTINS).value(parse(text), {"y": fmpq(10)}) == fmpq(15, 2)


def test_an_expectation_that_is_linear_in_one_count_takes_no_sum_over_outcomes():
    text = "E[N*ind(N >= 500) + M*ind(N < 500); N, M ~ Multinomial(5000, 1/10, 1/10)]"
    closed = "500*(1 + P[X == 500; X ~ Binomial(4999, 1/10)])"
    assert Evaluator(BUILTINS, budget=Budget(SECOND)).holds(parse(f"{text} == {closed}"), {})
