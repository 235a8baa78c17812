import by_definition
import expressions
import pytest
from hypothesis import assume, given

import boundcheck
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.tree import op
from boundcheck.search.prove.phrases import readable, without_leading_brackets

REWRITTEN = {
    "exp(y*log(x))": "x^y",
    "exp(-(2*y*log(x)/3))": "x^(-(2*y/3))",
    "sqrt(exp(x))": "exp(x/2)",
    "sqrt(exp(-(x/3)))^4": "exp(-(2*x/3))",
    "exp(3*x)^2": "exp(6*x)",
    "-floor(-x)": "ceil(x)",
    "-(2*x) - y": "-2*x - y",
    "-(x*y/3)": "-x*y/3",
}


def shown(expr):
    return without_leading_brackets(readable(expr))


@pytest.mark.parametrize("text", REWRITTEN)
def test_terms_are_written_as_an_author_would(text):
    assert to_text(shown(parse(text))) == REWRITTEN[text]


@given(expressions.numbers(unary=("neg", "exp", "log", "sqrt", "floor"), binary="*/^+"), expressions.points)
def test_rewriting_keeps_the_value(expr, point):
    for each in (expr, op("exp", op("*", expr, parse("log(x)"))), op("sqrt", op("exp", expr))):
        value = expressions.expected(each, point)
        assume(value is not None)
        again = expressions.expected(shown(each), point)
        assert by_definition.mp.almosteq(by_definition.real(again), by_definition.real(value), 1e-50)


def test_a_proof_by_a_derivative():
    result = boundcheck.check("log(1+x) >= 2x/(2+x)", assume="x >= 0")
    assert result.explanation == (
        "Consider the difference log(x + 1) - 2*x/(x + 2).",
        "As x tends to 0, it tends to 0.",
        "Its derivative in x is x^2/((x + 1)*(x + 2)^2), which is not negative for x > 0.",
    )


def test_a_proof_by_induction_names_its_start_and_hypothesis(cli):
    out = cli("check", "sum(1/i^2, i, 1, n) <= 2 - 1/n", "--int", "n", "--assume", "n >= 1", "--explain").out
    for words in ("induction on n", "holds at n = 1", "Suppose that it holds at n", "sum(1/i^2, i, 1, n)"):
        assert words in out


def test_an_identity_is_explained_case_by_case():
    lines = boundcheck.check("max(x, y) == (x + y)/2 + abs(x - y)/2").explanation
    assert [line.split()[0] for line in lines] == ["Case", "Case"]
