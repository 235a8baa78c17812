"""The tree of an expression: numbers, variables, and operators applied to arguments.

Sums, products, `and` and `or` take any number of arguments, and `a - b` is `a + (-b)`.
Three operators bind variables:

    sum(body, index, low, high)
    E(body, draw...) and P(event, draw...), where a draw is  ~(law(parameter...), variable...)
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any

from flint import fmpq

from boundcheck.exact.rationals import Rational, to_fmpq
from boundcheck.runtime.errors import LimitError

MAX_DEPTH = 200
MAX_NODES = 200_000

RELATIONS = {
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
    "==": frozenset({0}),
    "!=": frozenset({-1, 1}),
}
"""Each relation, and the signs of left minus right that make it true."""

CONNECTIVES = ("and", "or", "not")
CONSTANTS = ("e", "pi")
LAWS = ("Binomial", "Multinomial", "Hypergeometric")
FUNCTIONS: Mapping[str, int | None] = {
    **dict.fromkeys(("exp", "log", "log2", "sqrt", "abs", "floor", "ceil", "factorial"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "ind"), 1),
    "binomial": 2,
    "kl": 2,
    "sum": 4,
    "min": None,
    "max": None,
}
"""The built-in functions and how many arguments each takes; None is two or more."""


@dataclass(frozen=True, slots=True)
class Num:
    value: fmpq


@dataclass(frozen=True, slots=True)
class Var:
    name: str


@dataclass(frozen=True, slots=True)
class Op:
    """Build these with `op`."""

    name: str
    args: "tuple[Expr, ...]"
    depth: int = field(compare=False, repr=False)
    size: int = field(compare=False, repr=False)
    free: frozenset[str] = field(compare=False, repr=False)
    _hash: int = field(compare=False, repr=False)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return op, (self.name, *self.args)  # the cached hash differs between processes


Expr = Num | Var | Op


def number(value: Rational) -> Num:
    return Num(to_fmpq(value))


def op(name: str, *args: Expr) -> Expr:
    """The one constructor of operators. It makes `-3` and `1/2` numbers, and holds the size limits."""
    match name, args:
        case "neg", [Num(value)]:
            return Num(-value)
        case "/", [Num(top), Num(bottom)] if bottom != 0:
            return Num(top / bottom)
        case (("+" | "*" | "and" | "or"), [only]):
            return only
    depth = 1 + max((arg.depth for arg in args if isinstance(arg, Op)), default=0)
    size = 1 + sum(map(size_of, args))
    if depth > MAX_DEPTH:
        raise LimitError(f"The expression is nested more than {MAX_DEPTH} deep.")
    if size > MAX_NODES:
        raise LimitError(
            f"The expression has more than {MAX_NODES:,} parts once its definitions are written out."
        )
    return Op(name, args, depth, size, _free_in(name, args), hash((name, args)))


def size_of(expr: Expr) -> int:
    return expr.size if isinstance(expr, Op) else 1


def variables(expr: Expr) -> frozenset[str]:
    """The variables that the expression does not bind itself."""
    if isinstance(expr, Op):
        return expr.free
    return frozenset({expr.name} if isinstance(expr, Var) else ())


def drawn(draw: Expr) -> tuple[Op, tuple[str, ...]]:
    """The law of a draw, and the names of its random variables."""
    assert isinstance(draw, Op) and isinstance(draw.args[0], Op)
    return draw.args[0], tuple(arg.name for arg in draw.args[1:] if isinstance(arg, Var))


def _free_in(name: str, args: tuple[Expr, ...]) -> frozenset[str]:
    if name == "sum":
        body, index, low, high = map(variables, args)
        return (body - index) | low | high
    if name in ("E", "P"):
        free = variables(args[0])
        for law, names in map(drawn, reversed(args[1:])):
            free = free.difference(names) | law.free
        return free
    return frozenset().union(*map(variables, args))


def is_condition(expr: Expr) -> bool:
    return isinstance(expr, Op) and (expr.name in RELATIONS or expr.name in CONNECTIVES)


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression and all of its parts, outermost first."""
    pending = [expr]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, Op):
            pending.extend(reversed(part.args))


def conjuncts(expr: Expr) -> tuple[Expr, ...]:
    """The conditions that `and` joins, in order."""
    if isinstance(expr, Op) and expr.name == "and":
        return tuple(part for arg in expr.args for part in conjuncts(arg))
    return (expr,)


def chain(conditions: tuple[Expr, ...]) -> list[Op]:
    """The conditions, if they are comparisons that follow on from each other as in `a < b <= c`; else none."""
    links = [link for link in conditions if isinstance(link, Op) and link.name in RELATIONS]
    joined = all(left.args[1] == right.args[0] for left, right in pairwise(links))
    return links if joined and len(links) == len(conditions) else []


def fresh_name(stem: str, taken: frozenset[str] | set[str]) -> str:
    return stem if stem not in taken else next(f"{stem}{i}" for i in count(1) if f"{stem}{i}" not in taken)


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace free variables, all at once. Bound variables are renamed where they would capture."""
    if isinstance(expr, Var):
        return values.get(expr.name, expr)
    if isinstance(expr, Num) or expr.free.isdisjoint(values):
        return expr
    inner = {name: value for name, value in values.items() if name in expr.free}
    incoming = frozenset().union(*map(variables, inner.values()))
    taken = (
        set(incoming).union(part.name for part in walk(expr) if isinstance(part, Var))
        if _binds(expr)
        else set()
    )

    def bind(name: str) -> Expr:
        renamed = fresh_name(name, taken) if name in incoming else name
        taken.add(renamed)
        inner[name] = Var(renamed)
        return inner[name]

    if expr.name == "sum":
        body, index, low, high = expr.args
        assert isinstance(index, Var)
        index = bind(index.name)
        return op("sum", substitute(body, inner), index, substitute(low, values), substitute(high, values))
    if expr.name in ("E", "P"):
        draws = [
            op("~", substitute(law, inner), *map(bind, names)) for law, names in map(drawn, expr.args[1:])
        ]
        return op(expr.name, substitute(expr.args[0], inner), *draws)
    return op(expr.name, *(substitute(arg, inner) for arg in expr.args))


def _binds(expr: Op) -> bool:
    return expr.name in ("sum", "E", "P")
