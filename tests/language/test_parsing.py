import pickle

import pytest
from expressions import conditions, numbers
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import Texts
from boundcheck.language.latex import to_latex
from boundcheck.language.parsing import MAX_LENGTH, parse
from boundcheck.language.printing import number_text, to_text
from boundcheck.language.tree import MAX_DEPTH, Num
from boundcheck.runtime.errors import LimitError


def read(text):
    reader = Texts(Claim(show=text)).parser
    expr = reader.expression(text)
    reader.finish()
    return expr


@settings(max_examples=400)
@given(numbers(depth=4) | conditions())
def test_print_then_parse_is_the_identity(expr):
    assert parse(to_text(expr)) == expr


@given(st.integers(), st.integers(0, 80), st.integers(0, 80), st.sampled_from([1, 3]))
def test_numbers_are_printed_exactly(top, twos, fives, other):
    value = fmpq(top, 2**twos * 5**fives * other)
    assert parse(number_text(value)) == Num(value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2m", "2*m"),
        ("m(m-1)", "m*(m - 1)"),
        ("(n+1)(n+2)", "(n + 1)*(n + 2)"),
        ("2 sqrt(n) log(m)", "2*sqrt(n)*log(m)"),
        ("n!", "factorial(n)"),
        ("-n!^2", "-(factorial(n)^2)"),
        ("-x^2", "-(x^2)"),
        ("a^b^c", "a^(b^c)"),
        ("a**-b", "a^(-b)"),
        ("a/b/c", "(a/b)/c"),
        ("a/b*c", "(a/b)*c"),
        ("e^{-2x}", "e^(-(2*x))"),
        ("x² + x⁻¹", "x^2 + x^(-1)"),
        ("x ≤ 1 − δ", "x <= 1 - δ"),
        ("a × b · c ÷ d ≥ 𝜋", "a*b*c/d >= pi"),
        ("√(x) ≠ ln(x)", "sqrt(x) != log(x)"),
        ("ϵ + x₁", "ε + x1"),
        ("x\xa0=\t1", "x == 1"),
        ("0 < x <= 1", "0 < x and x <= 1"),
        ("a < b or c < d and not x < y", "a < b or (c < d and (not (x < y)))"),
        ("1e-3 + .5 + 2.", "1/1000 + 1/2 + 2"),
        ("2e^x", "2*(e^x)"),
        ("0 < x < 1, y > 0,n >= 1 or n < 0", "(0 < x < 1) and y > 0 and (n >= 1 or n < 0)"),
        ("Pr[X > 1]", "P[X > 1]"),
    ],
)
def test_what_people_type(typed, meant):
    assert read(typed) == read(meant)


@pytest.mark.parametrize(
    "name", ["N", "S", "E", "I", "beta", "lambda", "gamma", "h", "an", "min", "n_1", "δ"]
)
def test_a_name_that_is_never_called_is_a_variable(name):
    assert to_text(read(f"{name} + 1")) == f"{name} + 1"


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("n/2m", 4, ["n/(2*m)", "(n/2)*m"]),
        ("1/2 x", 5, ["1/(2*x)", "(1/2)*x"]),
        ("n/m(m-1)", 4, ["two readings"]),
        ("e^2x", 4, ["e^(2*x)", "(e^2)*x"]),
        ("m + n < mn", 9, ["m*n", "variable mn"]),
        ("(en/d)^d < n", 2, ["e*n"]),
        ("n < 2πn", 6, ["π*n"]),
        ("n < logn", 5, ["log(n)"]),
        ("x < ln2", 5, ["ln(2)"]),
        ("δ < delta", 5, ["Both 'delta' and 'δ'"]),
        ("n!!", 3, ["double factorial"]),
        ("lg(x)", 1, ["Unknown function 'lg'", "'log'"]),
        ("1 + sqr(x)", 5, ["'sqrt'"]),
        ("2^lg(x)", 3, ["Unknown function 'lg'"]),
        ("e^-sec(x)", 4, ["Unknown function 'sec'"]),
        ("sin x", 1, ["round brackets"]),
        ("log x", 1, ["round brackets"]),
        ("log^2(x)", 1, ["round brackets"]),
        ("2^log x", 1, ["round brackets"]),
        ("E(X)", 1, ["E[…]"]),
        ("2ⁿ", 2, ["with ^"]),
        ("½x", 1, ["not a name"]),
        ("1_000", 2, ["separators"]),
        ("1 000", 3, ["operator is missing"]),
        ("0,5", 2, ["decimals with a point"]),
        ("x < 1,000 < y", 6, ["without commas"]),
        ("x, y > 0", 2, ["its own comparison"]),
        ("0 < x, y < 1", 6, ["two readings"]),
        (r"x \leq 1", 3, ["LaTeX"]),
        ("x + * 2", 5, ["Unexpected '*'"]),
        ("(x + 1", 7, ["')' is missing"]),
        ("x <", 4, ["ends too early"]),
        ("", 1, ["ends too early"]),
        ("1 + (x < 2)", 5, ["ind(…)"]),
        ("x and y < 1", 1, ["comparison"]),
        ("exp(x, 2)", 1, ["Write exp(x)"]),
        ("sum(i, 1, 2, 3)", 8, ["index"]),
        ("E[X; X ~ Binomial(3, p); X ~ Binomial(3, p)]", 26, ["twice"]),
        ("__import__('os')", 12, ["Unexpected"]),
    ],
)
def test_a_refusal_points_at_its_column(text, column, words):
    with pytest.raises(BoundcheckError) as refusal:
        read(text)
    message = str(refusal.value)
    assert message.startswith(f"column {column}: ")
    assert message.endswith("\n  " + " " * (column - 1) + "^")
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "text",
    [
        "(" * 20_000 + "1" + ")" * 20_000,
        "-" * 5000 + "x",
        "x" + "^x" * 5000,
        "x" + "/x" * 5000,
        "1" * (MAX_LENGTH + 1),
        "1e100001",
        "1e99999999999999999999",
        "1e99999+" * 100 + "1",
        "+".join(f"x{i}" for i in range(2000)),
    ],
    ids=lambda text: text[:12],
)
def test_limits(text):
    with pytest.raises(LimitError):
        read(text)


def test_long_numbers_and_long_sums_are_within_the_limits():
    assert read("9" * 20_000) == Num(fmpq(10**20_000 - 1))
    assert len(read("+".join(["x"] * 3000)).args) == 3000


@pytest.mark.parametrize("shell", ["sqrt({})", "x + ({})", "x*({})", "x^({})", "-({})", "max(x, {})"])
def test_the_deepest_trees_can_be_printed_compared_and_pickled(shell):
    text = "x"
    for _ in range(MAX_DEPTH):
        text = shell.format(text)
    expr = read(text)
    assert read(to_text(expr)) == pickle.loads(pickle.dumps(expr))
    assert to_latex(expr).count("x") >= 1


WORDS = (
    "x m 2 0.5 1e e pi E P log sum ind min Binomial and or not ( ) ( ) [ ] { } , ; ~ + - * / ^ ! < == ² √ _"
)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*WORDS.split(), " "]), max_size=9).map("".join) | st.text(max_size=6))
def test_any_text_is_read_or_refused(text):
    try:
        expr = read(text)
    except BoundcheckError:
        return
    assert parse(to_text(expr)) == expr
