"""Random expressions, and their values by the definition."""

from fractions import Fraction

import by_definition
from hypothesis import reject
from hypothesis import strategies as st

from boundcheck.exact.outcomes import Undefined
from boundcheck.exact.rationals import to_fmpq
from boundcheck.language.tree import RELATIONS, Var, number, op

UNARY = ("neg", "exp", "log", "log2", "sqrt", "abs", "floor", "ceil", "factorial", "sinh", "cosh", "tanh")
BINARY = ("+", "+", "*", "*", "/", "^", "min", "max", "binomial", "kl")
SMALL = [
    Fraction(text) for text in ("1", "2", "0", "3", "1/2", "-1", "1/3", "4", "3/4", "-2", "9", "-5/2", "1/10")
]

rationals = st.sampled_from(SMALL)
points = st.fixed_dictionaries({"x": rationals, "y": rationals})


@st.composite
def numbers(draw, names=("x", "y"), depth=3, unary=UNARY, binary=BINARY, binders=True):
    def part(names=names):
        return draw(numbers(names, depth - 1, unary, binary, binders))

    def small():
        return draw(st.integers(0, 4).map(number) | st.sampled_from(names).map(Var))

    shapes = ["leaf", "unary", "unary", "binary", "binary", "binary", *["ind", "sum", "E", "P"] * binders]
    match draw(st.sampled_from(shapes)) if depth else "leaf":
        case "leaf":
            leaves = [*map(Var, names * 5), *map(number, SMALL), op("e"), op("pi")]
            return draw(st.sampled_from(leaves))
        case "unary":
            return op(draw(st.sampled_from(unary)), part())
        case "binary":
            return op(draw(st.sampled_from(binary)), part(), part())
        case "ind":
            return op("ind", draw(conditions(names, depth - 1)))
        case "sum":
            index = draw(st.sampled_from(["i", "x"]))
            return op("sum", part((*names, index)), Var(index), small(), small())
        case kind:
            name = draw(st.sampled_from(["X", "y"]))
            body = part((*names, name)) if kind == "E" else draw(conditions((*names, name), depth - 1))
            chance = draw(st.sampled_from([number(Fraction(1, 3)), number(0), number(1), Var(names[0])]))
            return op(kind, body, op("~", op("Binomial", small(), chance), Var(name)))


@st.composite
def conditions(draw, names=("x", "y"), depth=2):
    name = draw(st.sampled_from([*RELATIONS, *["and", "or", "not"] * bool(depth)]))
    if name in RELATIONS:
        return op(name, draw(numbers(names, depth)), draw(numbers(names, depth)))
    return op(name, *(draw(conditions(names, depth - 1)) for _ in range(1 if name == "not" else 2)))


def expected(expr, point):
    """The value by the definition, or None where there is none. Cases out of its reach are passed over."""
    try:
        return by_definition.value(expr, point)
    except Undefined:
        return None
    except by_definition.OutOfReach:
        reject()


def exact(point):
    return {name: to_fmpq(value) for name, value in point.items()}


def within(low, value, high):
    """Whether a value by the definition lies between two rationals, allowing for mpmath's rounding."""
    if isinstance(value, Fraction):
        return low <= value <= high
    slack = by_definition.mp.mpf(10) ** -120
    return by_definition.real(low) - slack <= value <= by_definition.real(high) + slack
