"""Sine, cosine and their inverses. Sums of angles are taken apart, so that the addition theorems need no proof."""

import importlib
from collections.abc import Callable
from typing import Any

from flint import arb, fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.analytic import Analytic, SignsOf
from boundcheck.algebra.elementary import PI
from boundcheck.algebra.records import analytic, defined
from boundcheck.algebra.terms import Term, monomial
from boundcheck.exact.interval import Interval

_ZERO, _ONE, _HALF = Term.of(0), Term.of(1), fmpq(1, 2)
_UNIT = Interval(fmpq(-1), fmpq(1))
_PI = Interval.around(arb.pi)
_QUARTER_TURN = (_PI | -_PI) * Interval.point(_HALF)
_SQUARED_SINES = {fmpq(0): 0, fmpq(1, 6): 1, fmpq(1, 4): 2, fmpq(1, 3): 3, fmpq(1, 2): 4}
"""Four times the squared sine, at these multiples of pi."""
_MOST_PARTS, _LARGEST_MULTIPLE = 4, 6


def numpy(name: str) -> Callable[[Any], Any]:
    return lambda values: getattr(importlib.import_module("numpy"), name)(values)


def _root(term: Term, signs: SignsOf = lambda _: frozenset({-1, 0, 1})) -> Term:
    return elementary.power(term, _HALF, signs)


def _exact_sine(turns: fmpq) -> Term | None:
    """sin(turns pi), where it is a square root."""
    whole = turns.floor()
    square = _SQUARED_SINES.get(min(turns - whole, whole + 1 - turns))
    return None if square is None else _root(Term.of(square)) / (-2 if whole % 2 else 2)


def _sine_and_cosine(angle: Term, signs: SignsOf) -> tuple[Term, Term]:
    if len(angle.bottom) > 1 or len(angle.top) > _MOST_PARTS:
        return _of_multiple(angle.top.leading_coefficient(), angle / angle.top.leading_coefficient(), signs)
    sine, cosine = _ZERO, _ONE
    for scale, powers in angle.monomials():
        s, c = _of_multiple(scale, monomial(powers) / angle.denominator, signs)
        sine, cosine = sine * c + cosine * s, cosine * c - sine * s
    return sine, cosine


def _of_multiple(scale: fmpq, unit: Term, signs: SignsOf) -> tuple[Term, Term]:
    if unit == PI and (exact := _exact_sine(scale)) is not None:
        return exact, _exact_sine(scale + _HALF) or _ZERO
    if scale < 0:
        sine, cosine = _of_multiple(-scale, unit, signs)
        return -sine, cosine
    if scale.q != 1 or scale > _LARGEST_MULTIPLE or not unit.atoms:
        return SIN.atom(unit * scale), COS.atom(unit * scale)
    s, c = SIN.atom(unit), COS.atom(unit)
    if unit.atom is not None and unit.atom.function is ASIN:
        s, c = unit.atom.args[0], _root(1 - unit.atom.args[0] ** 2, signs)
    elif unit.atom is not None and unit.atom.function is ATAN:
        c = 1 / _root(1 + unit.atom.args[0] ** 2, signs)
        s = unit.atom.args[0] * c
    sine, cosine = _ZERO, _ONE
    for _ in range(int(scale.p)):
        sine, cosine = sine * c + cosine * s, cosine * c - sine * s
    return sine, cosine


def _wave(angles: Interval, function: Callable[[arb], arb], crest: fmpq) -> Interval:
    """Its values at the ends, and 1 or -1 if a crest or a trough may lie between. A crest is at `crest` pi."""
    if angles.low is None or angles.high is None:
        return _UNIT
    values = Interval.around(lambda: function(arb(angles.low))) | Interval.around(
        lambda: function(arb(angles.high))
    )
    for height, place in ((1, crest), (-1, crest + 1)):
        if not ((angles / _PI - Interval.point(place)) * Interval.point(_HALF)).integers().empty:
            values |= Interval.point(fmpq(height))
    return values & _UNIT


def _odd(function: Analytic, x: Term, angles: dict[Term, fmpq]) -> Term | None:
    """Values that are simple multiples of pi, and the sign taken out."""
    if x.top.leading_coefficient() < 0:
        return -function(-x)
    return PI * angles[x] if x in angles else None


SIN: Analytic = Analytic(
    name="sin",
    ball=lambda ball: ball.sin(),
    span=lambda angles: _wave(angles, arb.sin, _HALF),
    floats=numpy("sin"),
    slope=lambda x: COS(x),
    entire=True,
    normal=lambda x, signs: _sine_and_cosine(x, signs)[0],
    identities=lambda x: [SIN.atom(x) ** 2 + COS.atom(x) ** 2 - 1],
)
COS: Analytic = Analytic(
    name="cos",
    ball=lambda ball: ball.cos(),
    span=lambda angles: _wave(angles, arb.cos, fmpq(0)),
    floats=numpy("cos"),
    slope=lambda x: -SIN(x),
    entire=True,
    normal=lambda x, signs: _sine_and_cosine(x, signs)[1],
    identities=SIN.identities,
)
ASIN: Analytic = Analytic(
    name="asin",
    ball=lambda ball: ball.asin(),
    span=lambda values: (values & _UNIT).monotone(arb.asin, _QUARTER_TURN),
    floats=numpy("arcsin"),
    slope=lambda x: 1 / _root(1 - x**2),
    edges=lambda x: (1 - x, 1 + x),
    closed=True,
    normal=lambda x, _: _odd(ASIN, x, {_root(Term.of(s)) / 2: turns for turns, s in _SQUARED_SINES.items()}),
)
ATAN: Analytic = Analytic(
    name="atan",
    ball=lambda ball: ball.atan(),
    span=lambda values: values.monotone(arb.atan, _QUARTER_TURN),
    floats=numpy("arctan"),
    slope=lambda x: 1 / (1 + x**2),
    normal=lambda x, _: _odd(
        ATAN, x, {_root(Term.of(fmpq(s, 4 - s))): turns for turns, s in _SQUARED_SINES.items() if s < 4}
    ),
    asymptote=lambda x, way, _: (PI * way / 2 - 1 / x, x**-3),
)

RECORDS = (
    *(analytic(function, function.name) for function in (SIN, COS, ASIN, ATAN)),
    defined("tan", "x", "sin(x)/cos(x)", continuous=True, sympy="tan"),
    defined("acos", "x", "pi/2 - asin(x)", continuous=True, sympy="acos"),
)
