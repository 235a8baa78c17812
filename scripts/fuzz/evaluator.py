"""The meaning of a claim at a point, from the definitions in docs/language.md."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product
from typing import Any, NamedTuple

from mpmath import mp

from . import limits
from .arithmetic import (
    FUNCTIONS,
    ONE,
    ZERO,
    NoValue,
    Number,
    Unsure,
    add,
    compare,
    divide,
    inexact,
    integer,
    multiply,
    require,
    sign,
)
from .trees import RELATIONS, Tree, free, parse, parts, text

Point = Mapping[Any, Any]
"""A vector is a tuple, a sequence a Python function, a function a `Function`, and a random variable a `Draw`."""
_CONSTANTS = {"e": mp.e, "pi": mp.pi, "euler_gamma": mp.euler}
_LONGEST = 400
_SHAPES = ("convex", "concave", "increasing", "decreasing", "lipschitz", "smooth", "strongly_convex")
LAWS = {  # parameters, their conditions, and the mean of `outcome(x)`
    "Bernoulli": ("p", "0 <= p <= 1", "sum(weighted(p^x*(1 - p)^(1 - x), x), x, 0, 1)"),
    "Rademacher": ("", "0 == 0", "sum(weighted(1/2, 2*x - 1), x, 0, 1)"),
    "Binomial": (
        "n p",
        "factorial(n) > 0 and 0 <= p <= 1",
        "sum(weighted(binomial(n, x)*p^x*(1 - p)^(n - x), x), x, 0, n)",
    ),
    "Hypergeometric": (
        "n m d",
        "factorial(n - m)*factorial(m)*factorial(d)*factorial(n - d) > 0",
        "sum(weighted(binomial(m, x)*binomial(n - m, d - x)/binomial(n, d), x), x, 0, d)",
    ),
    "Poisson": ("m", "m > 0", "sum(weighted(exp(-m)*m^x/factorial(x), x), x, 0, inf)"),
    "Geometric": ("p", "0 < p <= 1", "sum(weighted(p*(1 - p)^(x - 1), x), x, 1, inf)"),
    "Uniform": ("a b", "a < b", "integral(weighted(1, a + (b - a)*x), x, 0, 1)"),
    "Exponential": ("r", "r > 0", "integral(weighted(exp(-x), x/r), x, 0, inf)"),
    "Laplace": ("m s", "s > 0", "integral(weighted(exp(-abs(x))/2, m + s*x), x, -inf, inf)"),
    "Normal": ("m v", "v > 0", "integral(weighted(exp(-x^2/2)/sqrt(2*pi), m + sqrt(v)*x), x, -inf, inf)"),
    "ChiSquared": (
        "k",
        "k > 0",
        "integral(weighted((x/2)^(k/2 - 1)*exp(-x/2)/(2*Gamma(k/2)), x), x, 0, inf)",
    ),
}


class Function(NamedTuple):
    names: tuple[str, ...]
    body: Tree


class Draw(NamedTuple):
    names: tuple[str, ...]
    law: Any
    """A tree, or a list of outcomes with their chances."""


class Undrawn(Exception):
    """A random variable was read. The mean around it goes through its outcomes, and starts again."""


class Evaluator:
    def __init__(self, effort: int = 0) -> None:
        self.effort, self.work = effort, 0
        self.tolerance = 0.0
        """Sides that are closer than this, for their size, count as a tie. Numerical analysis raises it."""
        self._branches: list[object] = []
        self._means: dict[object, Number] = {}

    def truth(self, condition: Tree, point: Point) -> bool:
        """A random variable outside a mean is taken almost surely."""
        with mp.workdps(40 * 2**self.effort):
            try:
                return bool(self.value(condition, point))
            except Undrawn:
                return not self.value(("P", ("not", condition)), point)

    def value(self, tree: Tree, point: Point) -> Any:
        if isinstance(tree, Fraction):
            return tree
        if isinstance(tree, str):
            return +_CONSTANTS[tree] if tree in _CONSTANTS else self._read(point, tree, None)
        self.work += 1
        if self.work > 30_000 * 6**self.effort:
            raise Unsure("too much work")
        name, *args = tree
        if special := getattr(self, f"_on_{name}", None):
            return special(point, *args)
        if name == "O":
            raise Unsure("an error term in a place for which there is no reading here")
        if name == "^" and args[1] == 2 and isinstance(args[0], tuple) and args[0][0] == "norm":
            return self.value(("dot", args[0][1], args[0][1]), point)  # exact, where the root is not
        values = [self.value(arg, point) for arg in args]
        if name in RELATIONS:
            self._branches.append(order := self._order(*values))
            return order in RELATIONS[name]
        if name in _SHAPES:
            return has_shape(name, *values)
        return self._operation(name, *values)

    def _order(self, a: Any, b: Any) -> int:
        if isinstance(a, tuple):
            return int(any(map(self._order, a, b)))
        gap = add(a, -b)
        if not isinstance(gap, Fraction) and abs(gap) <= self.tolerance * (1e-3 + abs(inexact(a))):
            raise Unsure("a tie")
        return sign(gap)

    def _operation(self, name: str, a: Any, b: Any = None, *more: Any) -> Any:
        if name in ("dot", "norm"):
            if not isinstance(a, tuple) or not isinstance(b or a, tuple) or b == 0:
                return ZERO  # the only number that stands for a vector
            total = reduce(add, map(multiply, a, b or a))
            return total if name == "dot" else FUNCTIONS["sqrt"](total)
        if name == "tuple":
            return a, *[b] * (b is not None), *more
        if isinstance(a, tuple) or isinstance(b, tuple):
            size = len(a if isinstance(a, tuple) else b)
            spread = (each if isinstance(each, tuple) else (each,) * size for each in (a, b))
            return tuple(self._operation(name, *pair) for pair in zip(*spread, strict=True))
        match name:
            case "+" | "-":
                return add(a, b if name == "+" else -b)
            case "*":
                return multiply(a, b)
            case "neg":
                return -a
            case "not":
                return not a
            case "ind":
                return Fraction(a)
            case "/":
                self._branches.append(b > 0)
                return divide(a, b)
            case "min" | "max":
                self._branches.append(larger := add(a, -b) > 0)
                chosen = a if larger == (name == "max") else b
                chosen = chosen if add(a, -b) or type(a) is type(b) else inexact(chosen)
                return self._operation(name, chosen, *more) if more else chosen
        if name in ("abs", "sign", "^", "log"):
            self._branches.append(a > 0)
        result = abs(a) if name == "abs" else FUNCTIONS[name](*[a] if b is None else [a, b])
        if name in ("floor", "ceil", "mod", "tan"):
            self._branches.append(
                FUNCTIONS["floor"](divide(a, b)) if name == "mod" else result > 0 if name == "tan" else result
            )
        return result

    def _on_and(self, point: Point, *args: Tree) -> bool:
        return all(self.value(arg, point) for arg in args)

    def _on_or(self, point: Point, *args: Tree) -> bool:
        return any(self.value(arg, point) for arg in args)

    def _on_at(self, point: Point, name: str, index: Tree) -> Any:
        return self._read(point, name, integer(self.value(index, point)))

    def _on_apply(self, point: Point, function: Tree, argument: Tree) -> Number:
        return self.call(self.value(function, point), self.value(argument, point))

    def call(self, function: Function, x: Any) -> Number:
        return self.value(
            function.body, dict(zip(function.names, x if isinstance(x, tuple) else (x,), strict=True))
        )

    def _on_grad(self, point: Point, function: Tree, argument: Tree) -> Any:
        """At a corner of a convex function, the slopes to the right."""
        f, x = self.value(function, point), self.value(argument, point)
        place = x if isinstance(x, tuple) else (x,)
        if not all(isinstance(each, Fraction) for each in place):
            self.tolerance = max(self.tolerance, 1e-12)
        right, left = ([_slope(f, place, axis, way) for axis in range(len(place))] for way in (1, -1))
        require(
            all(abs(add(a, -b)) < 1e-9 for a, b in zip(right, left, strict=True)) or has_shape("convex", f)
        )
        return tuple(right) if isinstance(x, tuple) else right[0]

    # Binders over integers

    def _indices(self, point: Point, low: Tree, high: Tree) -> list[Fraction]:
        first, last = (integer(self.value(end, point)) for end in (low, high))
        if last - first > _LONGEST * 10**self.effort:
            raise Unsure("too long")
        return list(map(Fraction, range(first, last + 1)))

    def _terms(self, point: Point, body: Tree, index: str, low: Tree, high: Tree) -> list[Any]:
        return [self.value(body, {**point, index: k}) for k in self._indices(point, low, high)]

    def _on_sum(self, point: Point, body: Tree, index: str, low: Tree, high: Tree) -> Any:
        if high == "inf":
            first = integer(self.value(low, point))
            return self._rough(
                limits.series(lambda k: self.value(body, {**point, index: k}), first, self.effort)
            )
        if terms := self._terms(point, body, index, low, high):
            return reduce(lambda a, b: self._operation("+", a, b), terms)
        return (ZERO,) * int(point["dimension"]) if self._is_vector(body, point) else ZERO

    def _is_vector(self, tree: Tree, point: Point) -> bool:
        match tree:
            case str(name) | ("at", name, _):
                return name in point.get("vectors", ())
            case ("grad", _, inner) | ("sum", inner, *_):
                return self._is_vector(inner, point)
            case ("+" | "-" | "*" | "/" | "neg", *args):
                return any(self._is_vector(arg, point) for arg in args)
        return False

    def _on_prod(self, point: Point, *args: Tree) -> Number:
        return reduce(multiply, self._terms(point, *args), ONE)

    def _on_max_over(self, point: Point, *args: Tree) -> Number:
        require(bool(terms := self._terms(point, *args)))
        return reduce(lambda a, b: self._operation("max", a, b), terms)

    def _on_min_over(self, point: Point, body: Tree, *args: Tree) -> Number:
        return -self._on_max_over(point, ("neg", body), *args)

    def _on_forall(self, point: Point, body: Tree, index: str, low: Tree, high: Tree) -> bool:
        """An endless range is only sampled."""
        low = Fraction(-20) if low == ("neg", "inf") else low
        indices = self._indices(point, low, ("+", low, Fraction(40)) if high == "inf" else high)
        return all(self.value(body, {**point, index: k}) for k in indices)

    # Binders over reals

    def _rough(self, value: Any) -> Any:
        self.tolerance = max(self.tolerance, 1e-6)
        return value

    def _along(self, point: Point, body: Tree, name: str, *ends: Tree) -> tuple[limits.Body, Any, Any]:
        low, high = (
            mp.inf if end == "inf" else -mp.inf if end == ("neg", "inf") else inexact(self.value(end, point))
            for end in ends
        )
        return lambda x: inexact(self.value(body, {**point, name: x})), low, high

    def _cuts(self, body: limits.Body, low: Any, high: Any) -> list[Any]:
        def branches(x: Any) -> object:
            self._branches, tolerance, self.tolerance = [], self.tolerance, 0.0
            try:
                body(x)
            except Unsure as reason:
                if reason.args != ("a tie",):
                    raise
                return branches(x + 1e-21 * (1 + abs(x))) if self._branches else None
            finally:
                self.tolerance = max(tolerance, self.tolerance)
            return self._branches

        outer = self._branches
        try:
            return limits.breaks(branches, limits.grid(low, high, 12 * 3**self.effort))
        finally:
            self._branches = outer

    def _on_integral(self, point: Point, *args: Tree) -> Number:
        body, a, b = self._along(point, *args)
        if a == b:
            return ZERO
        low, high, known = min(a, b), max(a, b), len(self._branches)
        value = limits.integral(body, low, high, self._cuts(body, low, high), self.effort)
        del self._branches[known:]
        return self._rough(value if a < b else -value)

    def _on_sup_over(self, point: Point, *args: Tree) -> Number:
        (body, low, high), known = self._along(point, *args), len(self._branches)
        require(low < high)
        value = limits.supremum(body, low, high, self._cuts(body, low, high), self.effort)
        del self._branches[known:]
        return self._rough(value)

    def _on_inf_over(self, point: Point, body: Tree, *args: Tree) -> Number:
        return -self._on_sup_over(point, ("neg", body), *args)

    def _on_for_real(self, point: Point, body: Tree, name: str, *ends: Tree) -> bool:
        _, low, high = self._along(point, body, name, *ends)
        for x in limits.grid(low, high, 30 * 4**self.effort) if low < high else ():
            with suppress(Unsure):
                if not self.value(body, {**point, name: x}):
                    return False
        return True

    def _on_diff(self, point: Point, body: Tree, name: str) -> Number:
        step = Fraction(1, 10 ** (mp.dps // 4))
        with mp.workdps(2 * mp.dps):
            before, here, after = (
                inexact(self.value(body, {**point, name: add(point[name], k * step)})) for k in (-1, 0, 1)
            )
            slope = (after - before) / (2 * inexact(step))
            if abs(after - 2 * here + before) > 1e-4 * inexact(step) * (1 + abs(slope)):
                raise NoValue if self.effort else Unsure("a corner")
        return self._rough(slope)

    # Chance

    def _read(self, point: Point, name: str, index: int | None) -> Any:
        value = point[name]
        if not isinstance(value, Draw):
            return value if index is None else value(index)
        if (name, index) not in point:
            raise Undrawn(value, index)
        return point[name, index]

    def _on_E(self, point: Point, body: Tree) -> Number:
        fresh = {key: value for key, value in point.items() if isinstance(key, str)}
        key = body, tuple(id(value) if isinstance(value, Draw) else value for value in fresh.values())
        if key not in self._means:
            known = len(self._branches)
            self._means[key] = self._mean(body, fresh)
            del self._branches[known:]
        return self._means[key]

    def _on_P(self, point: Point, event: Tree) -> Number:
        return self._on_E(point, ("ind", event))

    def _on_Var(self, point: Point, body: Tree) -> Number:
        return self._on_E(point, ("^", ("-", body, ("E", body)), Fraction(2)))

    def _mean(self, body: Tree, point: Point) -> Number:
        try:
            return self.value(body, point)
        except Undrawn as undrawn:
            draw, index = undrawn.args
        while not isinstance(draw.law, list):
            try:
                parameters = [self.value(arg, point) for arg in draw.law[1:]]
                break
            except Undrawn as earlier:
                draw, index = earlier.args

        def given(*outcome: Number) -> Number:
            return self._mean(
                body, {**point, **{(name, index): x for name, x in zip(draw.names, outcome, strict=True)}}
            )

        if isinstance(draw.law, list):
            return reduce(add, (multiply(chance, given(*outcome)) for outcome, chance in draw.law))
        if draw.law[0] == "Multinomial":
            return self._multinomial(given, *parameters)
        names, conditions, mean = LAWS[draw.law[0]]
        own = dict(zip(names.split(), parameters, strict=True))
        require(self.value(parse(conditions), own))
        return self.value(parse(mean), {**own, "outcome": given})

    def _on_weighted(self, point: Point, mass: Tree, outcome: Tree) -> Number:
        """An outcome of chance 0 is skipped."""
        chance = self.value(mass, point)
        return multiply(chance, point["outcome"](self.value(outcome, point))) if chance else ZERO

    def _multinomial(self, given: Callable[..., Number], n: Number, p: Number, q: Number) -> Number:
        mean = "sum(sum(weighted(binomial(n, x)*binomial(n - x, y)*p^x*q^y*(1 - p - q)^(n - x - y), (x, y)), y, 0, n - x), x, 0, n)"  # noqa: E501
        own = {"n": n, "p": p, "q": q, "outcome": lambda pair: given(*pair)}
        require(self.value(parse("factorial(n) > 0 and p >= 0 and q >= 0 and p + q <= 1"), own))
        return self.value(parse(mean), own)


_STEP = Fraction(1, 10**15)


def _moved(f: Function, x: tuple[Number, ...], direction: tuple[int, ...], steps: int) -> Number:
    return Evaluator().call(
        f, tuple(add(own, steps * way * _STEP) for own, way in zip(x, direction, strict=True))
    )


def _slope(f: Function, x: tuple[Number, ...], axis: int, way: int) -> Number:
    """From one side. It is exact for a parabola."""
    direction = tuple(way * (place == axis) for place in range(len(x)))
    here, near, far = (_moved(f, x, direction, steps) for steps in range(3))
    return divide(add(add(multiply(here, Fraction(-3)), multiply(near, Fraction(4))), -far), 2 * way * _STEP)


@lru_cache(maxsize=1000)
def _shape(f: Function) -> tuple[list[Number], list[Number], list[Number]]:
    """The curvatures, slopes and squared gradients of a piecewise quadratic, at and beside its knots, and far out."""
    knots = {Evaluator().value(part, {}) for _, part in parts(f.body) if not free(part)}
    if not all(isinstance(knot, Fraction) for knot in knots):
        raise Unsure(f"irrational: {text(f.body)}")
    values = {way * (k + shift) for k in {ZERO, *knots} for way in (1, -1) for shift in (0, _STEP, -_STEP)}
    size, far = len(f.names), Fraction(10**9)
    points = [*((x,) * size for x in values), *product((far, -far), repeat=size)]
    directions = [each for each in product((0, 1, -1), repeat=size) if each > (0,) * size]
    curvatures = [
        (_moved(f, x, way, 1) - 2 * _moved(f, x, way, 0) + _moved(f, x, way, -1))
        / _STEP**2
        / sum(map(abs, way))
        for x in points
        for way in directions
    ]
    slopes = [(_moved(f, x, (1,) * size, 1) - _moved(f, x, (1,) * size, 0)) / _STEP for x in points]
    steepness = [sum(_slope(f, x, axis, 1) ** 2 for axis in range(size)) for x in points]
    return curvatures, slopes, steepness


def has_shape(name: str, f: Function, bound: Number = ZERO) -> bool:
    curvatures, slopes, steepness = _shape(f)
    if name == "lipschitz":
        return sign(bound) >= 0 and compare(max(steepness), multiply(bound, bound)) <= 0
    if name == "smooth":
        return compare(max(map(abs, curvatures)), bound) <= 0
    if name == "strongly_convex":
        return compare(min(curvatures), bound) >= 0
    numbers = curvatures if name in ("convex", "concave") else slopes
    return min(numbers) >= 0 if name in ("convex", "increasing") else max(numbers) <= 0
