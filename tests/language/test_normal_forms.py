"""Normal forms, derivatives and rewriting keep the value."""

from fractions import Fraction
from functools import reduce
from operator import add, mul

from by_definition import mp, real
from expressions import exact, expected, numbers, points, within
from flint import arb, fmpq
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

from boundcheck.algebra import elementary
from boundcheck.algebra.algebraic import separation_bits
from boundcheck.algebra.arithmetic import term_ball
from boundcheck.algebra.context import Context
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Scope
from boundcheck.algebra.terms import Term, variable
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.outcomes import Rejected, TooLarge, Undecided, Undefined
from boundcheck.language.parsing import parse
from boundcheck.language.tree import Num, Var, op, walk
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove.attempts import Prover

smooth = numbers(unary=("neg", "exp", "log", "sqrt"), binary=("+", "+", "*", "/", "^"), binders=False)


def ball_at(term, point):
    with precision(600):
        return term_ball(term, {variable(name).atom: arb(value) for name, value in exact(point).items()})


def signs_at(point, informed):
    """What a prover may know about signs near the point: everything, or only those of constants."""

    def signs(term):
        ball = ball_at(term, point)
        known = informed or not term.variables
        return frozenset({1} if known and ball > 0 else {-1} if known and ball < 0 else {-1, 0, 1})

    return signs


def normal_form(expr, signs):
    if isinstance(expr, Num):
        return Term.of(expr.value)
    if isinstance(expr, Var):
        return variable(expr.name)
    try:
        match expr.name, [normal_form(arg, signs) for arg in expr.args]:
            case "+" | "*" as name, args:
                return reduce(add if name == "+" else mul, args)
            case "neg", [inner]:
                return -inner
            case "/", [top, bottom]:
                return top / bottom
            case "pi", _:
                return elementary.PI
            case "e", _:
                return elementary.exp(Term.of(1), signs)
            case "sqrt", [inner]:
                return elementary.power(inner, fmpq(1, 2), signs)
            case "^", [base, exponent] if exponent.rational is not None:
                return elementary.power(base, exponent.rational, signs)
            case "^", [base, exponent]:
                return elementary.exp(exponent * elementary.log(base, signs), signs)
            case name, [inner]:
                return getattr(elementary, name)(inner, signs)
    except TooLarge:
        reject()


def interior_value(expr, point):
    """The value at a point around which the expression is smooth."""
    value = expected(expr, point)
    assume(value is not None)
    for part in walk(expr):
        if getattr(part, "name", "") in ("sqrt", "^"):
            whole = part.name == "^" and isinstance(part.args[1], Num) and part.args[1].value.q == 1
            assume(whole or expected(part.args[0], point) > 1e-50)
    return value


def assert_value(term, point, value):
    enclosure = Enclosure.of(ball_at(term, point))
    assert within(enclosure.low, value, enclosure.high)
    assert enclosure.high - enclosure.low < Fraction(1, 10**40)


@settings(max_examples=250)
@given(smooth, points, st.booleans())
def test_normal_forms_keep_the_value(expr, point, informed):
    value = interior_value(expr, point)
    assert_value(normal_form(expr, signs_at(point, informed)), point, value)


@settings(max_examples=150)
@given(smooth, points, st.booleans())
def test_derivatives_match_difference_quotients(expr, point, informed):
    interior_value(expr, point)
    step = Fraction(1, 10**45)
    after, before = (real(expected(expr, point | {"x": point["x"] + way * step})) for way in (1, -1))
    slope = ball_at(elementary.derivative(normal_form(expr, signs_at(point, informed)), "x"), point)
    assert mp.almosteq(real(Enclosure.of(slope).low), (after - before) / real(2 * step), 1e-25, 1e-25)


@settings(max_examples=150)
@given(smooth, points, st.sampled_from(["y", "2*y + 1", "y^2", "exp(y)", "1/2"]))
def test_rewriting_keeps_the_value(expr, point, text):
    value = interior_value(expr, point | {"x": expected(parse(text), point)})
    signs = signs_at(point, informed=True)
    term = normal_form(expr, signs_at(point, informed=False))
    try:
        rewritten = elementary.rewrite(term, {variable("x").atom: normal_form(parse(text), signs)}, signs)
    except TooLarge:
        reject()
    assert_value(rewritten, point, value)


@settings(max_examples=100)
@given(st.integers(2, 10**6), st.integers(1, 10**6), st.integers(2, 3), st.integers(1, 40))
def test_close_rationals_keep_their_distance_from_nested_roots(a, b, order, digits):
    root = parse(f"(1/{a} + sqrt({b}))^(1/{order})")
    near = Fraction(mp.nstr(real(expected(root, {})), digits))
    difference = op("+", root, Num(-fmpq(near.numerator, near.denominator)))
    term = normal_form(difference, signs_at({}, informed=True))
    assume(term)
    assert abs(ball_at(term, {})) > arb(2) ** -separation_bits(term)


def test_an_integer_sequence_lends_nothing_to_a_real_one_of_its_name():
    def is_proved(declared):
        claim = Claim.from_table({"show": "a[1] >= 1", "declare": [declared], "assume": ["a[1] > 0"]})
        return Prover(elaborate(claim)).search(Budget(200_000)) is not None

    assert [is_proved("a: integer sequence"), is_proved("a: sequence")] == [True, False]


@given(smooth, st.fractions(-3, 3, max_denominator=3))
def test_arithmetic_with_a_rational_takes_a_shortcut_to_the_same_term(expr, value):
    try:
        term = Reader(Context(), Scope(BUILTINS, {}, {}), assuming=True).term(expr)
    except (Rejected, Undecided, Undefined):
        reject()
    c, t = fmpq(value.numerator, value.denominator), variable("fresh")
    assert term + c == (term + t) + (c - t)
    assert term * c == (term * t) * (c * t) / t**2
    assert not c or term / c == (term * t) / (c * t)
