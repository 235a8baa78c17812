"""The error function, Gamma, Lambert's W and zeta, all from Arb."""

import importlib
import math
from collections.abc import Callable
from typing import Any

from flint import acb, arb, fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.analytic import Analytic, SignsOf
from boundcheck.algebra.elementary import PI
from boundcheck.algebra.records import Operator, analytic, defined
from boundcheck.algebra.terms import Term, total
from boundcheck.exact.interval import Interval

_ZERO, _HALF = Term.of(0), fmpq(1, 2)
_LARGEST_SHIFT = 12
_LARGEST_EXACT = 200
_GAMMA_TURNS = Interval(fmpq(146, 100), fmpq(147, 100))
"""Gamma falls before this, and rises after it."""


def _scipy(name: str, *more: int) -> Callable[[Any], Any]:
    return lambda values: getattr(importlib.import_module("scipy.special"), name)(*more, values).real


def _no_signs(term: Term) -> frozenset[int]:
    return frozenset({1} if term == PI else {-1, 0, 1})


def _exp(term: Term) -> Term:
    return elementary.exp(term, _no_signs)


def _density(x: Term) -> Term:
    return _exp(-(x**2)) / elementary.power(PI, _HALF, _no_signs)


ERFC: Analytic = Analytic(
    name="erfc",
    ball=lambda ball: ball.erfc(),
    span=lambda values: _erfc_span(values),
    floats=_scipy("erfc"),
    slope=lambda x: -2 * _density(x),
    entire=True,
    normal=lambda x, _: Term.of(1) if not x else 2 - ERFC(-x) if x.top.leading_coefficient() < 0 else None,
    asymptote=lambda x, way, _: (1 - way + _density(x) / x, _density(x) / (2 * x**3)),
)


def _erfc_span(values: Interval) -> Interval:
    """Beyond 100 its values are too small to write out, so a larger argument is taken for less."""
    far = fmpq(100)
    low = None if values.low is None else min(values.low, far)
    high = None if values.high is None or values.high > far else values.high
    return Interval(low, high).monotone(arb.erfc, Interval(fmpq(0), fmpq(2)), -1)


def _shifted(x: Term, signs: SignsOf) -> tuple[Term, list[Term]]:
    """A positive x - n for a whole n >= 0, and the steps x - n, …, x - 1 that lead back."""
    most = int(x.constant.floor()) if x.bottom.is_one() else 0
    for steps in range(most, 0, -1) if most <= (_LARGEST_SHIFT if x.atoms else _LARGEST_EXACT) else ():
        core = x - steps
        if (core.rational or 0) > 0 or (core.atoms and signs(core) == {1}):
            return core, [core + step for step in range(steps)]
    return x, []


def _log_gamma(x: Term, signs: SignsOf) -> Term:
    core, steps = _shifted(x, signs)
    known = {Term.of(1): _ZERO, Term.of(_HALF): elementary.log(PI, _no_signs) / 2}
    return known.get(core, LOG_GAMMA.atom(core)) + total(elementary.log(step, signs) for step in steps)


def _log_gamma_span(values: Interval) -> Interval:
    least = Interval(fmpq(-1, 8))
    falling = (values & Interval(None, _GAMMA_TURNS.low), -1), (values & Interval(_GAMMA_TURNS.high), 1)
    parts = [part.monotone(_positive(arb.lgamma), least, way) for part, way in falling if not part.empty]
    if not (values & _GAMMA_TURNS).empty:
        parts.append(Interval.around(lambda: (values & _GAMMA_TURNS).ball().lgamma()))
    return _hull(parts)


def _hull(parts: list[Interval]) -> Interval:
    return parts[0] | _hull(parts[1:]) if parts[1:] else parts[0] if parts else Interval()


def _positive(function: Callable[[arb], arb], edge: int = 0) -> Callable[[arb], arb]:
    """Arb continues these functions beyond the domain that they have here."""
    return lambda ball: function(ball) if ball > edge else arb.nan()


def _digamma(x: Term, signs: SignsOf) -> Term:
    core, steps = _shifted(x, signs)
    return DIGAMMA.atom(core) + total(1 / step for step in steps)


def _trigamma(ball: Any) -> Any:
    value = acb(2).zeta(acb(ball))
    return value if isinstance(ball, acb) else value.real


LOG_GAMMA: Analytic = Analytic(
    name="log_gamma",
    ball=lambda ball: ball.lgamma(),
    span=_log_gamma_span,
    floats=_scipy("gammaln"),
    slope=lambda x: DIGAMMA(x),
    edges=lambda x: [x],
    normal=_log_gamma,
)
DIGAMMA: Analytic = Analytic(
    name="digamma",
    ball=lambda ball: ball.digamma(),
    span=lambda values: values.monotone(_positive(arb.digamma), Interval()),
    floats=_scipy("digamma"),
    slope=lambda x: TRIGAMMA(x),
    edges=lambda x: [x],
    normal=_digamma,
)
TRIGAMMA: Analytic = Analytic(
    name="trigamma",
    ball=_trigamma,
    span=lambda values: values.monotone(_positive(_trigamma), Interval(fmpq(0)), -1),
    floats=_scipy("polygamma", 1),
    slope=None,
    edges=lambda x: [x],
)


def _lambert(x: Term, signs: SignsOf) -> Term | None:
    """W(w exp(w)) = w for w >= -1."""
    exponents = [atom.args[0] for atom in x.all_atoms if atom.kind == "exp"]
    for w in (_ZERO, *exponents, *(-each for each in exponents)):
        if w * elementary.exp(w, signs) == x and (
            (w.rational or 0) >= -1 if not w.atoms else -1 not in signs(w + 1)
        ):
            return w
    return None


LAMBERT: Analytic = Analytic(
    name="lambertw",
    ball=lambda ball: ball.lambertw(),
    span=lambda values: values.monotone(arb.lambertw, Interval(fmpq(-1))),
    floats=_scipy("lambertw"),
    slope=lambda x: _exp(-LAMBERT(x)) / (1 + LAMBERT(x)),
    edges=lambda x: [x + _exp(Term.of(-1))],
    closed=True,
    normal=_lambert,
    identities=lambda x: [LAMBERT.atom(x) * _exp(LAMBERT.atom(x)) - x],
)


def _zeta(x: Term, _: SignsOf) -> Term | None:
    """Euler's values at the even integers."""
    n = x.rational
    if n is None or n.q != 1 or n.p % 2 or n > _LARGEST_SHIFT:
        return None
    return (2 * PI) ** int(n.p) * abs(fmpq.bernoulli(int(n.p))) / (2 * math.factorial(int(n.p)))


ZETA = Analytic(
    name="zeta",
    ball=lambda ball: ball.zeta(),
    span=lambda values: values.monotone(_positive(arb.zeta, 1), Interval(fmpq(1)), -1),
    floats=_scipy("zeta"),
    slope=None,
    edges=lambda x: [x - 1],
    normal=_zeta,
)

RECORDS = (
    analytic(ERFC, "erfc"),
    defined("erf", "x", "1 - erfc(x)", continuous=True, total=True, sympy="erf"),
    defined("normal_cdf", "x", "erfc(-x/sqrt(2))/2", continuous=True, total=True),
    analytic(LOG_GAMMA, "loggamma"),
    defined("Gamma", "x", "exp(log_gamma(x))", continuous=True, sympy="gamma"),
    analytic(DIGAMMA, "digamma"),
    analytic(TRIGAMMA, "trigamma"),
    Operator(
        name="euler_gamma",
        parameters="",
        evaluate=lambda run: -run.apply(DIGAMMA, fmpq(1)),
        read=lambda _: -DIGAMMA(Term.of(1)),
        span=lambda: Interval.around(arb.const_euler),
        total=True,
        sympy=lambda sympy: sympy.EulerGamma,
    ),
    analytic(LAMBERT, "LambertW"),
    analytic(ZETA, "zeta"),
)
