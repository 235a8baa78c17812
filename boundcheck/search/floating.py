"""Trees in floating point, at many points at once. It guides searches, and proves nothing."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, fmpq

from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.language.tree import PREDICATES, RELATIONS, Expr, Num, Op, drawn, infinity, ranged

Array = Any
_LONGEST_RANGE = 48
_FACTORIALS = np.array([1.0, *np.cumprod(np.arange(1.0, 171)), np.nan])
_OPERATORS: dict[str, Callable[..., Array]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "*": lambda *parts: reduce(np.multiply, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "min": lambda *parts: reduce(np.minimum, parts),
    "neg": np.negative,
    "/": lambda top, bottom: np.where(bottom == 0, np.nan, np.divide(top, bottom)),
    "^": np.power,
    "log": lambda x: np.where(x > 0, np.log(x), np.nan),
    "kl": lambda p, q: p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q)),
    "e": lambda: np.e,
    "pi": lambda: np.pi,
    **{name: getattr(np, name) for name in ("exp", "sqrt", "abs", "floor", "sin", "cos")},
    "factorial": lambda n: np.where(
        n < 0, np.nan, _FACTORIALS[np.clip(np.nan_to_num(n), 0, 171).astype(int)]
    ),
    "binomial": lambda n, k: np.where((k < 0) | (k > n), 0.0, np.round(_choices(n, k))),
    "atan": np.arctan,
    "asin": np.arcsin,
}


def _choices(n: Array, k: Array) -> Array:
    factorial = _OPERATORS["factorial"]
    return factorial(n) / factorial(k) / factorial(n - k)


def as_float(value: fmpq) -> float:
    return float(arb(value))


class NoFloats(Exception):
    pass


class Floats:
    def __init__(self, values: dict[str, Array]) -> None:
        self._values, self._known = values, dict[Expr, Array]()

    def __call__(self, expr: Expr) -> Array:
        if not isinstance(expr, Op):
            return np.float64(as_float(expr.value)) if isinstance(expr, Num) else self._values[expr.name]
        if expr not in self._known:
            self._known[expr] = self._computed(expr)
        return self._known[expr]

    def _computed(self, expr: Op) -> Array:
        if expr.name in _OPERATORS:
            return _OPERATORS[expr.name](*map(self, expr.args))
        if expr.name == "ind":
            shortfall = self.shortfall(expr.args[0])
            return np.where(np.isnan(shortfall), np.nan, shortfall <= 0)
        if expr.name == "E" and len(expr.args) == 2 and (law := drawn(expr.args[1])[0]).name == "Binomial":
            trials = law.args[0]
            if isinstance(trials, Num) and trials.value <= 64:
                n, p, total, ways = int(trials.value.p), self(law.args[1]), 0.0, 1.0
                for k in range(n + 1):
                    body = Floats({**self._values, drawn(expr.args[1])[1][0]: np.float64(k)})(expr.args[0])
                    total, ways = total + ways * p**k * (1 - p) ** (n - k) * body, ways * (n - k) / (k + 1)
                return total
        if expr.name in ("sum", "prod") and not any(map(infinity, expr.args[2:])):
            return self._over_range(expr)
        if (record := BUILTINS.operators.get(expr.name)) and record.definition:
            return self(record.written_out(*expr.args))
        raise NoFloats

    def _over_range(self, binder: Op) -> Array:
        """The index runs along a new first axis. A range that is too long gives nan."""
        body, name, start, stop = ranged(binder)
        low, high = self(start), self(stop)
        rank = max(map(np.ndim, (low, high, *self._values.values())))
        if rank > 2:
            raise NoFloats
        index = low + np.arange(_LONGEST_RANGE).reshape(-1, *[1] * rank)
        terms = Floats({**self._values, name: index})(body)
        combine = np.add if binder.name == "sum" else np.multiply
        whole = combine.reduce(np.where(index <= high, terms, combine.identity), axis=0)
        return np.where(high - low < _LONGEST_RANGE, whole, np.nan)

    def shortfall(self, condition: Expr) -> Array:
        """Positive where the condition fails, relative to the size of its sides. nan where it has no value."""
        assert isinstance(condition, Op)
        if condition.name == "not":
            return -self.shortfall(condition.args[0])
        if condition.name in PREDICATES:
            raise NoFloats
        if condition.name not in RELATIONS:
            return reduce(
                np.maximum if condition.name == "and" else np.minimum, map(self.shortfall, condition.args)
            )
        left, right = map(self, condition.args)
        gap = (left - right) / (abs(left) + abs(right) + 1e-3)
        if condition.name in ("==", "!="):
            return abs(gap) - 1e-12 if condition.name == "==" else 1e-12 - abs(gap)
        return (gap if "<" in condition.name else -gap) + (-1e-13 if "=" in condition.name else 1e-13)
