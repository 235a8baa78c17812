"""The functions of the language, from docs/language.md. A number is a Fraction if it is known exactly, else an mpf."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath import mp, mpf

Number = Any
ZERO, ONE = Fraction(0), Fraction(1)


class NoValue(Exception):
    """The expression is undefined."""


class Unsure(Exception):
    """This evaluator cannot tell."""


def inexact(x: Number) -> Any:
    return mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def alike(a: Number, b: Number) -> tuple[Number, Number]:
    return (a, b) if type(a) is type(b) else (inexact(a), inexact(b))


def add(a: Number, b: Number) -> Number:
    a, b = alike(a, b)
    total = a + b
    if isinstance(total, Fraction):
        return total if total.denominator.bit_length() < 2000 else inexact(total)
    # What is left when all the digits cancel is noise, whose sign must not be believed.
    return total if not total or mp.mag(total) > mp.mag(a) - mp.prec + 12 else mpf(0)


def multiply(a: Number, b: Number) -> Number:
    if (isinstance(a, Fraction) and not a) or (isinstance(b, Fraction) and not b):
        return ZERO
    a, b = alike(a, b)
    return a * b


def sign(x: Number) -> int:
    if not x and not isinstance(x, Fraction):
        raise Unsure("a tie")
    return (x > 0) - (x < 0)


def compare(a: Number, b: Number) -> int:
    return sign(add(a, -b))


def require(condition: bool) -> None:
    if not condition:
        raise NoValue


def modest(x: Number, limit: float = 1e60) -> Any:
    if abs(x := inexact(x)) > limit:
        raise Unsure("too large")
    return x


def floor(x: Number) -> Fraction:
    if isinstance(x, Fraction):
        return Fraction(math.floor(x))
    compare(modest(x, 1e20), mp.nint(x))
    return Fraction(int(mp.floor(x)))


def integer(x: Number) -> int:
    require(floor(x) == x if isinstance(x, Fraction) else floor(x) is None)
    return int(x)


def divide(a: Number, b: Number) -> Number:
    require(sign(b) != 0)
    return multiply(a, 1 / b)


def power(base: Number, exponent: Number) -> Number:
    if isinstance(exponent, Fraction) and exponent.denominator == 1:
        require(exponent >= 0 or sign(base) != 0)
        if isinstance(base, Fraction) and (
            base in (-1, 0, 1) or abs(exponent) * (base.numerator * base.denominator).bit_length() < 1500
        ):
            return base ** int(exponent)
        return inexact(base) ** int(modest(exponent) and exponent) if exponent else ONE
    if sign(base) < 0:
        integer(exponent)
    if not base:
        require(sign(exponent) > 0)
        return ZERO
    if isinstance(base, Fraction) and base == 1:
        return ONE
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 2:
        root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
        if root**2 == base:
            return power(root, 2 * exponent)
    return inexact(base) ** modest(exponent)


def factorial(x: Number) -> Number:
    require((n := integer(x)) >= 0)
    return Fraction(math.factorial(n)) if n < 300 else mp.factorial(modest(x))


def binomial(top: Number, bottom: Number) -> Number:
    n, k = integer(top), integer(bottom)
    if not 0 <= k <= n:
        return ZERO
    if n < 1000 or min(k, n - k) < 20:
        return Fraction(math.comb(n, k))
    return mp.binomial(modest(top, 1e20), k)


def _function(
    value: Callable[[Any], Any], exact: dict[int, Any], inside: Callable[[Number], bool] = lambda _: True
) -> Callable[[Number], Number]:
    """`exact` has its rational values at integers."""

    def function(x: Number) -> Number:
        require(inside(x))
        return Fraction(exact[x]) if isinstance(x, Fraction) and x in exact else value(inexact(x))

    return function


def _bounded(value: Callable[[Any], Any], limit: float = 1e60) -> Callable[[Any], Any]:
    return lambda x: value(modest(x, limit))


def _wave(value: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A rounded argument leaves noise at a zero or a pole."""

    def wave(x: Any) -> Any:
        y = value(modest(x, 1e25))
        return mpf(0) if abs(y) < abs(x) * mp.eps * 4096 else y

    return wave


def _erfc(x: Any) -> Any:
    return (
        mp.erfc(x) if abs(x) < 1e8 else mpf(2) if x < 0 else mp.exp(-(modest(x) ** 2)) / (x * mp.sqrt(mp.pi))
    )


log = _function(mp.log, {1: 0}, lambda x: sign(x) > 0)
_sin, _cos = _function(_wave(mp.sin), {0: 0}), _function(_wave(mp.cos), {0: 1})


def _kl(p: Number, q: Number) -> Number:
    total = ZERO
    for own, other in ((p, q), (add(ONE, -p), add(ONE, -q))):
        require(sign(own) >= 0 and sign(other) >= 0)
        total = add(total, multiply(own, log(divide(own, other)))) if own else total
    return total


FUNCTIONS: dict[str, Callable[..., Number]] = {
    "^": power,
    "sqrt": lambda x: power(x, Fraction(1, 2)),
    "exp": _function(_bounded(mp.exp, 1e130), {0: 1}),
    "log": log,
    "log2": lambda x: divide(log(x), log(Fraction(2))),
    "sinh": _function(_bounded(mp.sinh), {0: 0}),
    "cosh": _function(_bounded(mp.cosh), {0: 1}),
    "tanh": _function(_bounded(mp.tanh), {0: 0}),
    "asinh": _function(mp.asinh, {0: 0}),
    "atanh": _function(mp.atanh, {0: 0}, lambda x: compare(abs(x), ONE) < 0),
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: divide(_sin(x), _cos(x)),
    "asin": _function(mp.asin, {0: 0}, lambda x: compare(abs(x), ONE) <= 0),
    "acos": _function(mp.acos, {1: 0}, lambda x: compare(abs(x), ONE) <= 0),
    "atan": _function(mp.atan, {0: 0}),
    "erf": _function(_bounded(mp.erf), {0: 0}),
    "erfc": _function(_erfc, {0: 1}),
    "normal_cdf": _function(lambda x: _erfc(-x / mp.sqrt(2)) / 2, {0: Fraction(1, 2)}),
    "Gamma": _function(_bounded(mp.gamma), {1: 1, 2: 1, 3: 2, 4: 6}, lambda x: sign(x) > 0),
    "zeta": _function(_bounded(mp.zeta, 1e6), {}, lambda x: compare(x, ONE) > 0),
    "lambertw": _function(lambda x: mp.lambertw(x).real, {0: 0}, lambda x: compare(x, -mp.exp(-1)) >= 0),
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "sign": lambda x: Fraction(sign(x)),
    "mod": lambda a, b: add(a, -multiply(b, floor(divide(a, b)))),
    "factorial": factorial,
    "binomial": binomial,
    "kl": _kl,
}
