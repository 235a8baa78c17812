import operator
from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.interval import Interval
from boundcheck.exact.rationals import decimal_text, rational_text, read_rational, to_fmpq, to_fraction


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("1/3", "1/3"),
        (" 0.756 ", "189/250"),
        ("75.6%", "189/250"),
        ("−1e-3", "-1/1000"),
        (0.1, "1/10"),
        (7, "7"),
    ],
)
def test_numbers_are_read_exactly(typed, value):
    assert read_rational(typed, "p") == Fraction(value)


@pytest.mark.parametrize(
    "typed", ["", ".", "1/0", "nan", float("inf"), "1,5", "1/2/3", True, None, "1e1000000"]
)
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(BoundcheckError):
        read_rational(typed, "p")


@given(st.fractions(), st.integers(-400, 400), st.integers(1, 20))
def test_decimals_are_rounded_outward_and_no_further(fraction, exponent, digits):
    value = fraction * Fraction(10) ** exponent
    low, high = (Fraction(decimal_text(value, up=up, digits=digits)) for up in (False, True))
    assert low <= value <= high
    assert high - low <= abs(value) * Fraction(10) ** (1 - digits)
    assert to_fraction(to_fmpq(value)) == value


def test_long_numbers_can_be_written():
    value = Fraction(10**5000 + 1, 3)
    assert read_rational(rational_text(value), "x") == value
    assert len(repr(Enclosure.of(value))) > 10_000


def test_an_enclosure_holds_its_ball():
    with precision(64):
        enclosure = Enclosure.of(arb(2).sqrt())
    assert enclosure.low**2 < 2 < enclosure.high**2
    assert enclosure.texts() == ("1.41421356237309", "1.41421356237310")


def test_precision_is_restored_after_an_error():
    before = ctx.prec
    with pytest.raises(ZeroDivisionError), precision(999):
        fmpq(1, 0)
    assert ctx.prec == before


@st.composite
def members(draw):
    """An interval, and a number in it."""
    ends = st.sampled_from([0, 1, -1, 10**40]) | st.fractions(-9, 9, max_denominator=6)
    low, member, high = sorted(to_fmpq(draw(ends)) for _ in range(3))
    interval = Interval(
        draw(st.sampled_from([low, member, None])), draw(st.sampled_from([high, member, None]))
    )
    return interval, member


def holds(interval, value):
    """For a ball: that it is not certainly outside."""
    return not (
        (interval.low is not None and value < interval.low)
        or (interval.high is not None and value > interval.high)
    )


@settings(max_examples=300)
@given(members(), members(), st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]))
def test_interval_arithmetic_holds_every_value(one, other, operation):
    if operation is not operator.truediv or other[1] != 0:
        assert holds(operation(one[0], other[0]), operation(one[1], other[1]))


@settings(max_examples=200)
@given(members(), st.integers(-4, 5) | st.sampled_from([-1001, 1000, 1001]))
def test_interval_functions_hold_every_value(case, exponent):
    interval, x = case
    assert holds(abs(interval), abs(x))
    assert holds(interval.floor(), x.floor())
    assert x.q != 1 or holds(interval.integers(), x)
    assert (x == 0 and exponent < 0) or holds(interval**exponent, x**exponent)
    with precision(400):
        assert holds(interval.exp(), arb(x).exp())
        assert x <= 0 or holds(interval.log(), arb(x).log())
        assert x < 0 or holds(interval.root(2), arb(x).sqrt())
        assert x < 0 or x.q != 1 or holds(interval.factorial(), arb(x + 1).gamma())


def test_intervals_are_tight_where_balls_spill_over():
    around_zero = Interval(fmpq(-1), fmpq(2))
    assert around_zero**2 == Interval(fmpq(0), fmpq(4))
    assert around_zero * Interval(fmpq(3), fmpq(5)) == Interval(fmpq(-5), fmpq(10))
    assert Interval(fmpq(0), fmpq(2)) ** -1 == Interval(fmpq(1, 2))
    assert around_zero.root(2).low == 0
