"""The claim language evaluated slowly, from its definition: Fractions where they suffice, else mpmath."""

import math
from fractions import Fraction
from itertools import product

import mpmath

from boundcheck.exact.outcomes import Undefined
from boundcheck.exact.rationals import to_fraction
from boundcheck.language.tree import RELATIONS, Num, Var, drawn

mp = mpmath.mp.clone()
mp.dps = 250


class OutOfReach(Exception):
    """A tie or a size that this evaluator cannot judge."""


def real(number):
    return mp.mpf(number.numerator) / number.denominator if isinstance(number, Fraction) else number


def alike(*numbers):
    return numbers if all(isinstance(number, Fraction) for number in numbers) else tuple(map(real, numbers))


def minus(one, other):
    one, other = alike(one, other)
    return one - other


def sign(number):
    if not isinstance(number, Fraction) and abs(number) < 1e-100:
        raise OutOfReach
    return (number > 0) - (number < 0)


def floor(number):
    whole = math.floor(number) if isinstance(number, Fraction) else int(mp.floor(number))
    sign(minus(number, Fraction(whole))), sign(minus(number, Fraction(whole + 1)))
    return Fraction(whole)


def integer(number):
    if sign(minus(number, floor(number))):
        raise Undefined
    if abs(number) > 300:
        raise OutOfReach
    return int(number)


def require(condition):
    if not condition:
        raise Undefined


def divide(top, bottom):
    require(sign(bottom))
    top, bottom = alike(top, bottom)
    return top / bottom


def power(base, exponent):
    if abs(exponent) > 300:
        raise OutOfReach
    if sign(base) == 0:
        require(sign(exponent) >= 0)
        return Fraction(sign(exponent) == 0)
    if sign(base) < 0 or (isinstance(exponent, Fraction) and exponent.denominator == 1):
        return base ** integer(exponent)
    return real(base) ** real(exponent)


def log(number):
    require(sign(number) > 0)
    return mp.log(real(number))


def growing(function):
    def apply(number):
        if abs(number) > 300:
            raise OutOfReach
        return function(real(number))

    return apply


def factorial(number):
    require(integer(number) >= 0)
    return Fraction(math.factorial(int(number)))


def binomial(n, i):
    n, i = integer(n), integer(i)
    return Fraction(math.comb(n, i) if 0 <= i <= n else 0)


def kl(p, q):
    pairs = [(p, q), (1 - p, 1 - q)]
    require(all(sign(a) >= 0 and sign(b) >= 0 and (sign(b) or not sign(a)) for a, b in pairs))
    return sum((real(a) * log(divide(a, b)) for a, b in pairs if sign(a)), mp.mpf(0))


def total(numbers):
    return sum(alike(Fraction(0), *numbers))


def times(*numbers):
    return math.prod(alike(*numbers))


OPERATORS = {
    "+": lambda *numbers: total(numbers),
    "*": times,
    "neg": lambda number: -number,
    "/": divide,
    "^": power,
    "e": lambda: +mp.e,
    "pi": lambda: +mp.pi,
    "log": log,
    "log2": lambda number: log(number) / mp.log(2),
    "sqrt": lambda number: power(number, Fraction(1, 2)),
    "abs": abs,
    "min": lambda *numbers: min(alike(*numbers)),
    "max": lambda *numbers: max(alike(*numbers)),
    "floor": floor,
    "ceil": lambda number: -floor(-number),
    "factorial": factorial,
    "binomial": binomial,
    "kl": kl,
    "ind": Fraction,
    "not": lambda truth: not truth,
    **{name: growing(getattr(mp, name)) for name in ("exp", "sinh", "cosh", "tanh")},
}


def outcomes(law, parameters):
    """Each tuple of counts that has positive probability, with that probability."""
    if law == "Hypergeometric":
        population, marked, draws = map(integer, parameters)
        require(0 <= marked <= population and 0 <= draws <= population)
        for i in range(draws + 1):
            if ways := math.comb(marked, i) * math.comb(population - marked, draws - i):
                yield (i,), Fraction(ways, math.comb(population, draws))
        return
    n, chances = integer(parameters[0]), [*parameters[1:], 1 - total(parameters[1:])]
    require(n >= 0 and all(sign(chance) >= 0 for chance in chances))
    for named in product(range(n + 1), repeat=len(chances) - 1):
        counts = [*named, n - sum(named)]
        if counts[-1] >= 0 and all(sign(p) or not count for p, count in zip(chances, counts, strict=True)):
            ways = Fraction(math.factorial(n), math.prod(map(math.factorial, counts)))
            yield named, times(ways, *(p**count for p, count in zip(chances, counts, strict=True)))


def mean(body, draws, point):
    if not draws:
        found = value(body, point)
        return Fraction(found) if isinstance(found, bool) else found
    law, names = drawn(draws[0])
    return total(
        times(mass, mean(body, draws[1:], point | dict(zip(names, map(Fraction, counts), strict=True))))
        for counts, mass in outcomes(law.name, [value(arg, point) for arg in law.args])
    )


def value(expr, point):
    """A Fraction, an mpf or a bool; or `Undefined`."""
    if isinstance(expr, Num):
        return to_fraction(expr.value)
    if isinstance(expr, Var):
        return point[expr.name]
    if expr.name in ("and", "or"):
        return (all if expr.name == "and" else any)(value(arg, point) for arg in expr.args)
    if expr.name in ("E", "P"):
        return mean(expr.args[0], expr.args[1:], point)
    if expr.name == "sum":
        body, index, *ends = expr.args
        low, high = (integer(value(end, point)) for end in ends)
        return total(value(body, point | {index.name: Fraction(i)}) for i in range(low, high + 1))
    args = [value(arg, point) for arg in expr.args]
    if expr.name in RELATIONS:
        return sign(minus(*args)) in RELATIONS[expr.name]
    result = OPERATORS[expr.name](*args)
    if abs(result) > 1e60 or (result and abs(result) < 1e-60):
        raise OutOfReach
    return result
