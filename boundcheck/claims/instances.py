"""A claim about sequences, vectors, functions or laws becomes one about numbers, once those are particular ones."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

from flint import fmpq

from boundcheck.algebra.arithmetic import Arithmetic
from boundcheck.algebra.evaluation import Answer, Evaluator, Point
from boundcheck.builtins.binders.unrolling import TRUE, unrolled
from boundcheck.builtins.laws import copies
from boundcheck.builtins.laws.expectation import integrand
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.concrete import (
    CONCRETE,
    ZERO,
    Concrete,
    FiniteLaw,
    Listed,
    Separable,
    Term,
    Vector,
)
from boundcheck.exact.outcomes import Rejected, TooLarge, Undecided
from boundcheck.language.tree import (
    PREDICATES,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    fresh_name,
    infinity,
    mapped,
    minus,
    names_in,
    number,
    op,
    ranged,
    replaced,
    substitute,
    variables,
)
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.errors import LimitError

_MOST_OUTCOMES = 300
_ONE = number(1)


def whole(index: Expr) -> int | None:
    if isinstance(index, Num) and index.value.q == 1:
        return int(index.value.p)
    if variables(index):
        return None
    value = Evaluator(BUILTINS, budget=Budget(SECOND)).exact_value(index, {})
    return int(value.p) if isinstance(value, fmpq) and value.q == 1 else None


class Instance:
    """A tree that it gives has a value, and the same one, exactly where the original has."""

    def __init__(self, objects: Mapping[str, Concrete], dimension: int, *, counts_given: bool = True) -> None:
        """Without `counts_given`, a number of copies may be a variable, which the caller keeps positive."""
        self._objects, self._dimension, self._counts_given = objects, dimension, counts_given
        self._indexed = [name for name, each in objects.items() if isinstance(each, Listed)]

    def __call__(self, expr: Expr) -> Expr:
        if not names_in(substitute(expr, dict.fromkeys(self._objects, ZERO))).isdisjoint(self._objects):
            raise Rejected("an index has the name of a declared object")
        return self._number(unrolled(expr, self._indexed, whole))

    def _number(self, expr: Expr) -> Expr:
        value = self._value(expr)
        assert isinstance(value, Num | Var | Op)
        return value

    def _vector(self, expr: Expr) -> Vector:
        value = self._value(expr)
        return (
            value if isinstance(value, tuple) else (self._number(expr),) * self._dimension
        )  # 0, or no value

    def _function(self, expr: Expr) -> Separable:
        value = self._value(expr)
        assert isinstance(value, Separable)
        return value

    def _value(self, expr: Expr) -> Any:
        if not isinstance(expr, Op):
            return self._objects.get(expr.name, expr) if isinstance(expr, Var) else expr
        if expr.free.isdisjoint(self._objects):
            return expr
        name, args = expr.name, expr.args
        match name:
            case "at" if isinstance(listed := self._value(args[0]), Listed):
                return self._term(listed, self._number(args[1]))
            case "apply" | "grad" | "supergrad":
                function, x = self._function(args[0]), self._value(args[1])
                point = x if isinstance(x, tuple) else (x,) * len(function.parts)
                if name == "apply":
                    return function.value(point)
                slopes = function.gradient(point, "convex" if name == "grad" else "concave")
                return slopes if function.of_vector else slopes[0]
            case "dot" | "norm":
                u, v = self._vector(args[0]), self._vector(args[-1])
                if name == "dot":
                    return op("+", *(op("*", *pair) for pair in zip(u, v, strict=True)))
                return (
                    op("abs", *u) if len(u) == 1 else op("sqrt", op("+", *(op("^", x, number(2)) for x in u)))
                )
            case "^" if isinstance(args[0], Op) and args[0].name == "norm" and args[1] == number(2):
                return op("+", *(op("^", x, number(2)) for x in self._vector(args[0].args[0])))
            case "converges":
                return TRUE if self._is_finite(args[0]) else expr
            case "E" | "P":
                return self._mean(integrand(expr), args[1:])
            case "+" | "*" | "neg" | "/" | "sum":
                parts = [
                    self._value(arg) if place != 1 or name != "sum" else arg for place, arg in enumerate(args)
                ]
                if not any(isinstance(part, tuple) for part in parts):
                    return op(name, *parts)
                own = (
                    tuple(p[i] if isinstance(p, tuple) else p for p in parts) for i in range(self._dimension)
                )
                return tuple(op(name, *each) for each in own)
        if name in PREDICATES and not name.startswith("for"):
            return self._function(args[0]).has(name, *map(self._number, args[1:]))
        return mapped(expr, lambda part, _: self._number(part))

    def _term(self, listed: Listed, index: Expr) -> Term:
        if (place := whole(index)) is not None:
            if place not in listed.terms and listed.new:
                listed.terms[place] = listed.new(place)
            if place in listed.terms:
                return listed.terms[place]
        elif listed.new or any(isinstance(term, Separable) for term in listed.terms.values()):
            raise Rejected("an index is not a given number")
        assert listed.rest is not None
        value = listed.rest(index)
        for own, term in listed.terms.items() if place is None else ():
            here = op("ind", op("==", index, number(own)))
            value = _each(partial(_overwritten, here), value, term)
        return (
            value
            if isinstance(value, Separable) or place is not None
            else _each(lambda own, _: op("+", own, op("*", ZERO, index)), value, value)
        )

    def _law(self, draw: Expr) -> FiniteLaw | None:
        law = drawn(draw)[0]
        found = self._value(law.args[0]) if law.name == "Any" else None
        return found if isinstance(found, FiniteLaw) else None

    def _is_finite(self, mean: Expr) -> bool:
        assert isinstance(mean, Op)
        return all(self._law(draw) or BUILTINS.laws[drawn(draw)[0].name].finite for draw in mean.args[1:])

    def _mean(self, body: Expr, draws: tuple[Expr, ...]) -> Expr:
        if not draws:
            return self._number(body)
        first, rest = draws[0], draws[1:]
        assert isinstance(first, Op)
        inner = op("E", body, *rest) if rest else body
        if (law := self._law(first)) is None:
            return op("E", self._number(inner), op(first.name, self._number(first.args[0]), *first.args[1:]))
        if first.name == "~":
            outcomes = (dict(zip(drawn(first)[1], outcome, strict=True)) for outcome in law.outcomes)
            means = (self._mean(substitute(inner, outcome), ()) for outcome in outcomes)
            return op("+", *(op("*", *pair) for pair in zip(law.chances, means, strict=True)))
        if (counted := self._counted(inner, first, law)) is not None:
            return counted
        whole_mean = op("E", inner, first)
        assert isinstance(whole_mean, Op)
        single = copies.one_by_one(whole_mean, first, whole)
        assert isinstance(single, Op)
        if len(law.outcomes) ** len(single.args[1:]) > _MOST_OUTCOMES:
            raise TooLarge("too many outcomes to write out")
        terms = []
        for choice in product(range(len(law.outcomes)), repeat=len(single.args) - 1):
            pairs = zip(single.args[1:], choice, strict=True)
            values = {k: v for draw, i in pairs for k, v in zip(drawn(draw)[1], law.outcomes[i], strict=True)}
            terms.append(
                op("*", *(law.chances[i] for i in choice), self._number(substitute(single.args[0], values)))
            )
        return op("+", *terms)

    def _counted(self, body: Expr, draw: Op, law: FiniteLaw) -> Expr | None:
        """With two outcomes, a body that is symmetric in the copies depends only on how many take the first."""
        names, hits = (
            drawn(draw)[1],
            Var(fresh_name("hits", names_in(body, draw, *law.chances, *sum(law.outcomes, ())))),
        )
        ends: set[tuple[Expr, Expr]] = set()

        def visit(expr: Expr, bound: frozenset[str]) -> Expr:
            if not isinstance(expr, Op) or expr.free.isdisjoint(names) or not bound.isdisjoint(names):
                return expr
            if expr.name in _BY_COUNT and not infinity(expr.args[3]):
                term, index, low, high = ranged(expr)
                one, other = (
                    replaced(
                        term, {op("at", Var(n), Var(index)): v for n, v in zip(names, outcome, strict=True)}
                    )
                    for outcome in law.outcomes
                )
                if variables(one).isdisjoint({index, *names}) and bound.isdisjoint(
                    variables(minus(high, low))
                ):
                    ends.add((low, high))
                    return _BY_COUNT[expr.name](
                        one, other, hits, minus(op("+", minus(high, low), _ONE), hits)
                    )
            return mapped(expr, lambda part, inner: visit(part, bound | inner))

        body = visit(body, frozenset()) if len(law.outcomes) == 2 else body
        if len(ends) != 1 or not variables(body).isdisjoint(names):
            return None
        ((low, high),) = ends
        count = op("+", minus(high, low), _ONE)
        if (whole(count) or 0) < 1 and (self._counts_given or not variables(count)):
            return None
        return op("E", self._number(body), op("~", op("Binomial", count, law.chances[0]), hits))


def _extreme(name: str) -> Callable[..., Expr]:
    def chosen(one: Expr, other: Expr, hits: Expr, misses: Expr) -> Expr:
        both = op(name, one, other)
        lone = (
            (op("ind", op("==", count, ZERO)), minus(only, both))
            for count, only in ((misses, one), (hits, other))
        )
        return op("+", both, *(op("*", *pair) for pair in lone))

    return chosen


_BY_COUNT: dict[str, Callable[..., Expr]] = {
    "sum": lambda one, other, hits, misses: op("+", op("*", hits, one), op("*", misses, other)),
    "prod": lambda one, other, hits, misses: op("*", op("^", one, hits), op("^", other, misses)),
    "max_over": _extreme("max"),
    "min_over": _extreme("min"),
}


def _each(combine: Callable[[Expr, Expr], Expr], one: Any, other: Any) -> Any:
    return tuple(map(combine, one, other)) if isinstance(one, tuple) else combine(one, other)


def dimension_of(objects: Mapping[str, Any]) -> int:
    """The same for all."""
    parts = [
        t for each in objects.values() for t in (_some_terms(each) if isinstance(each, Listed) else [each])
    ]
    found = {len(part) for part in parts if isinstance(part, tuple)}
    found |= {len(part.parts) for part in parts if isinstance(part, Separable) and part.of_vector}
    if len(found) > 1:
        raise Rejected("the vectors differ in length")
    return max(found, default=1)


def _some_terms(listed: Listed) -> list[Term]:
    return [*listed.terms.values(), *([listed.rest(ZERO)] if listed.rest else [])]


def _overwritten(where: Expr, old: Expr, new: Expr) -> Expr:
    return op("+", old, op("*", where, minus(new, old)))


class InstanceEvaluator(Evaluator):
    """For points that give particular sequences, vectors, functions and laws."""

    def _climb(self, expr: Expr, point: Point, read: Callable[[Any, Arithmetic], Answer]) -> Answer:
        try:
            concrete = instance_at(expr, point)
        except (Rejected, LimitError) as reason:
            raise Undecided(str(reason)) from None
        return super()._climb(concrete, {k: v for k, v in point.items() if not isinstance(v, CONCRETE)}, read)


def instance_at(expr: Expr, point: Point) -> Expr:
    """A tree with none of the point's numbers and particular objects left in it."""
    objects = {name: value for name, value in point.items() if isinstance(value, CONCRETE)}
    numbers = {
        name: Num(value) if isinstance(value, fmpq) else value
        for name, value in point.items()
        if isinstance(value, fmpq | Num | Op)
    }
    return Instance(objects, dimension_of(objects))(substitute(expr, numbers))
