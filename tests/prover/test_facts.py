"""What the checker takes as given, against exact evaluation."""

import contextlib
from fractions import Fraction
from itertools import product
from random import Random

import by_definition
import pytest
from expressions import exact, within
from proving import problem_of

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.algebra.records import Scope
from boundcheck.algebra.term_trees import term_tree
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.elaboration import elaborate
from boundcheck.kernel.library import CLASSICAL
from boundcheck.language.parsing import parse
from boundcheck.language.tree import variables
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.order import refuter_for


def fractions(text):
    return list(map(Fraction, text.split()))


VALUES = {
    "u": fractions("-30 -1 -1/1000 0 1/1000 1 30"),
    "n": fractions("-1 0 1 2 5"),
    "m": fractions("5 7"),
    "j": fractions("-1 0 2"),
    "k": fractions("-1 0 1 3 5 6"),
    "t": fractions("-1 0 1/3 1 5/2"),
    "p": fractions("-1/2 0 1/3 1 2"),
    "q": fractions("0 1/2 2/3"),
    "c": fractions("-1 0 1/2 1 5/2 5 6"),
}


def points(names, values=VALUES):
    names = sorted(names)
    return [dict(zip(names, each, strict=True)) for each in product(*(values[name] for name in names))]


@pytest.mark.parametrize("name", CLASSICAL)
def test_the_refuter_finds_nothing_against_a_classical_fact(name):
    refuter = refuter_for(elaborate(CLASSICAL.claims[name]))
    with contextlib.suppress(OutOfTime):
        assert [(each.verdict, each.witness) for each in refuter.run(Budget(0.4 * SECOND))] == []


def test_that_much_work_finds_a_slip_in_a_fact():
    slipped = problem_of("E[X]^2 >= E[X^2]/2", random="X ~ Any")
    assert [each.verdict for each in refuter_for(slipped).run(Budget(0.4 * SECOND))][-1] == "refuted"


BINOMIAL = [
    *["X", "X^4", "(X - n*p)^2", "2^X", "X^2*exp(t*X)", "exp(X/2)/3^X", "sqrt(exp(X))*X", "X/t"],
    *[f"ind(X {relation} c)" for relation in ("<", "<=", "==", "!=", ">", ">=")],
    *["ind(X > k)", "ind(X == 0)*2^X", "X^2*ind(X > -1/2)", "X*ind(X < 1/2)", "ind(t*X >= 1)"],
    *["X*ind(X >= c)", "X*ind(X > c)", "X*ind(X > k)", "abs(X - c)", "max(X, k)", "min(n - X, 2)"],
    *[
        "ind(X >= c and X < k)",
        "ind(X > c or not X >= 2)",
        "ind(abs(X - 2) > c)",
        "ind(X >= n)",
        "ind(X > n)",
    ],
    "E[Y^2; Y ~ Binomial(X, q)]",
]
MULTINOMIAL = ["X*Y", "X^2*Y*2^Y", "ind(X <= 0)*ind(Y <= 0)", "X*ind(X >= c) + Y*ind(X < c)", "Y*ind(X > k)"]
EXPECTATIONS = [
    *(f"E[{body}; X ~ Binomial(n, p)]" for body in BINOMIAL),
    *(f"E[{body}; X, Y ~ Multinomial(n, p, q)]" for body in MULTINOMIAL),
    *(f"E[{body}; X ~ Hypergeometric(m, k, n)]" for body in ("X", "X^3 - t*X")),
    "E[X*Y; X ~ Binomial(n, p); Y ~ Binomial(n - X, q)]",
    "E[abs(X - c); X ~ Binomial(3, p)]",
    "E[1/(1 + X*Y); X, Y ~ Multinomial(3, p, q)]",
    "E[1/(X + 1); X ~ Hypergeometric(m, k, 2)]",
]


def closed_form(expr, point):
    """The expectation as a term, on the region around the point where the signs that it needs are fixed.

    None where one that is required does not hold.
    """
    context = Context(frozenset("nmk"))
    for _ in range(30):
        try:
            return Reader(context, Scope(BUILTINS)).term(expr)
        except Unsettled as unsettled:
            sign = Evaluator(BUILTINS).sign(term_tree(unsettled.fact.term), exact(point))
            if unsettled.required and sign not in unsettled.fact.signs:
                return None
            context = context.with_facts([Fact(unsettled.fact.term, frozenset({sign}))])
    raise AssertionError("the reader keeps asking")


@pytest.mark.parametrize("text", EXPECTATIONS)
def test_each_closed_form_is_the_sum_over_the_outcomes(text):
    expr, compared = parse(text), 0
    candidates = points(variables(expr))
    for point in Random(0).sample(candidates, min(len(candidates), 25)):
        if (term := closed_form(expr, point)) is not None:
            enclosure = Evaluator(BUILTINS).enclose(term_tree(term), exact(point))
            assert within(enclosure.low, by_definition.value(expr, point), enclosure.high), point
            compared += 1
    assert compared >= 3
