"""The tree of an expression: numbers, variables, and operators applied to arguments.

Sums, products, `and` and `or` take any number of arguments, and `a - b` is `a + (-b)`.
Variables are bound in two shapes, and only `scoped` and `substitute` need to know them:

    sum(body, index, low, high) and its like: the index is bound in the body, and not in the ends
    E(body, draw...) and its like, where a draw is  ~(law(parameter...), variable...)

`a[i]` is at(a, i), `f(x)` for an unknown function is apply(f, x), and `A => B` is `not A or B`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any

from flint import fmpq

from boundcheck.exact.rationals import Rational, rational_hash, to_fmpq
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
ASYMPTOTIC = ("<~", ">~")
PREDICATES = (
    *("forall", "for_real", "convex", "concave", "increasing", "decreasing"),
    *("lipschitz", "smooth", "strongly_convex", "converges"),
)
"""The calls that are conditions."""
CONSTANTS = ("e", "pi")
"""The names that are never variables."""
OVER_INTEGERS = ("sum", "prod", "max_over", "min_over", "forall")
BINDERS = (*OVER_INTEGERS, "integral", "sup_over", "inf_over", "for_real", "diff")
"""Their second argument is a variable, bound in the first. diff(body, x, at) has one end."""
EXPECTATIONS = ("E", "P", "Var")
DRAWS = ("~", "~[]")
"""X ~ law, and X[i] ~ law for independent copies."""


@dataclass(frozen=True, slots=True)
class Num:
    value: fmpq

    def __hash__(self) -> int:
        return rational_hash(self.value)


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


def _bound_in(name: str, args: tuple[Expr, ...]) -> Iterator[tuple[Expr, frozenset[str]]]:
    if name in BINDERS:
        yield args[0], variables(args[1])
        yield from ((end, frozenset()) for end in args[2:])
    elif name in EXPECTATIONS:
        draws = list(map(drawn, args[1:]))
        yield args[0], frozenset(each for _, names in draws for each in names)
        for place, (law, _) in enumerate(draws):
            yield law, frozenset(each for _, names in draws[:place] for each in names)
    else:
        yield from ((arg, frozenset()) for arg in args)


def scoped(expr: Op) -> Iterator[tuple[Expr, frozenset[str]]]:
    """Each part, with the names that the operator binds in it. Those names are no parts, nor is a draw: its law is."""
    return _bound_in(expr.name, expr.args)


def mapped(expr: Op, change: Callable[[Expr, frozenset[str]], Expr]) -> Expr:
    """The operator over `change(part, the names bound in it)`. Nothing is renamed."""
    parts = [change(part, bound) for part, bound in scoped(expr)]
    if expr.name in BINDERS:
        parts.insert(1, expr.args[1])
    elif expr.name in EXPECTATIONS:
        draws = (draw for draw in expr.args[1:] if isinstance(draw, Op))
        parts[1:] = (op(draw.name, law, *draw.args[1:]) for draw, law in zip(draws, parts[1:], strict=True))
    return op(expr.name, *parts)


def _free_in(name: str, args: tuple[Expr, ...]) -> frozenset[str]:
    if name in BINDERS or name in EXPECTATIONS:
        return frozenset().union(*(variables(part) - bound for part, bound in _bound_in(name, args)))
    return frozenset().union(*map(variables, args))


_CONDITIONS = frozenset((*RELATIONS, *CONNECTIVES, *ASYMPTOTIC, *PREDICATES))


def is_condition(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.name in _CONDITIONS


def infinity(end: Expr) -> int:
    """1 for `inf`, -1 for `-inf`, and 0 for any other end."""
    match end:
        case Op("inf"):
            return 1
        case Op("neg", [Op("inf")]):
            return -1
    return 0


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

    if expr.name in BINDERS:
        body, index, *ends = expr.args
        assert isinstance(index, Var)
        index = bind(index.name)
        return op(expr.name, substitute(body, inner), index, *(substitute(end, values) for end in ends))
    if expr.name in EXPECTATIONS:
        draws = [
            op(draw.name, substitute(drawn(draw)[0], inner), *map(bind, drawn(draw)[1]))
            for draw in expr.args[1:]
            if isinstance(draw, Op)
        ]
        return op(expr.name, substitute(expr.args[0], inner), *draws)
    return op(expr.name, *(substitute(arg, inner) for arg in expr.args))


def _binds(expr: Op) -> bool:
    return expr.name in BINDERS or expr.name in EXPECTATIONS


def minus(one: Expr, other: Expr) -> Expr:
    return op("+", one, op("neg", other))


def operators(*exprs: Expr) -> set[str]:
    return {part.name for expr in exprs for part in walk(expr) if isinstance(part, Op)}


def names_in(*exprs: Expr) -> set[str]:
    """Every name, bound or free."""
    return {part.name for expr in exprs for part in walk(expr) if isinstance(part, Var)}


def ranged(binder: Op) -> tuple[Expr, str, Expr, Expr]:
    """The body, the index and the ends."""
    body, index, low, high = binder.args
    assert isinstance(index, Var)
    return body, index.name, low, high


def body_at(binder: Op, where: Expr) -> Expr:
    return substitute(binder.args[0], dict.fromkeys(variables(binder.args[1]), where))


def replaced(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """With whole parts replaced, except where one of their variables, or of the new ones, is bound."""
    if expr in values or not isinstance(expr, Op):
        return values.get(expr, expr)

    def inside(part: Expr, bound: frozenset[str]) -> Expr:
        kept = {old: new for old, new in values.items() if bound.isdisjoint(variables(old) | variables(new))}
        return replaced(part, kept)

    return mapped(expr, inside)


def everywhere(expr: Expr, condition: Callable[[Expr], Expr | None]) -> Iterator[Expr]:
    """For each part that `condition` asks something of: that this holds wherever the part is evaluated."""
    if (asked := condition(expr)) is not None:
        yield asked
    for place, (part, bound) in enumerate(scoped(expr)) if isinstance(expr, Op) else ():
        assert isinstance(expr, Op)
        for inner in everywhere(part, condition):
            if bound.isdisjoint(variables(inner)):
                yield inner
            elif expr.name in EXPECTATIONS:
                yield op("==", op("P", inner, *expr.args[1 : place or None]), number(1))
            elif expr.name == "diff":
                yield op("for_real", inner, expr.args[1], op("neg", op("inf")), op("inf"))
            else:
                yield op("forall" if expr.name in OVER_INTEGERS else "for_real", inner, *expr.args[1:])


def with_standard_names(expr: Expr, taken: frozenset[str] = frozenset()) -> Expr:
    """Trees that differ only in the names of bound variables become the same."""
    return _standard(expr, taken | variables(expr))[0]


def _standard(expr: Expr, taken: frozenset[str]) -> tuple[Expr, int]:
    """Also how deeply binders are nested in it. Each depth has names of its own, so none captures another."""
    if not isinstance(expr, Op):
        return expr, 0
    binder = expr.name
    if expr.name in BINDERS:
        own = [min(variables(expr.args[1]))]
    else:
        own = [name for draw in expr.args[1:] for name in drawn(draw)[1]] if expr.name in EXPECTATIONS else []
    depths = [0]

    def inner(part: Expr, _: frozenset[str]) -> Expr:
        part, depth = _standard(part, taken)
        depths.append(depth)
        return part

    hidden = {name: Var(f" {name} {expr.depth}") for name in own}
    expr = mapped(_rebound(expr, hidden), inner)
    depth = max(depths)
    stems = "ijk" if binder in OVER_INTEGERS else "xyz" if binder in BINDERS else "XYZ"
    names = (
        fresh_name(
            stems[place % 3] + f"_{depth}_{place}" * (place > 2) + f"_{depth}" * (place <= 2 and depth > 0),
            taken,
        )
        for place in range(len(own))
    )
    assert isinstance(expr, Op)
    return _rebound(
        expr, {old.name: Var(name) for old, name in zip(hidden.values(), names, strict=True)}
    ), depth + bool(own)


def _rebound(expr: Op, names: Mapping[str, Var]) -> Op:
    """With other names for the variables that it binds."""
    if not names:
        return expr
    new = mapped(expr, lambda part, bound: substitute(part, {name: names[name] for name in bound}))
    assert isinstance(new, Op)
    if expr.name in BINDERS:
        new = op(expr.name, new.args[0], substitute(new.args[1], names), *new.args[2:])
    else:
        draws = (draw for draw in new.args[1:] if isinstance(draw, Op))
        new = op(
            expr.name,
            new.args[0],
            *(op(d.name, d.args[0], *(substitute(v, names) for v in d.args[1:])) for d in draws),
        )
    assert isinstance(new, Op)
    return new
