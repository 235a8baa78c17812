"""Where things happen along one variable: equations solved on the tree.

A solution is an expression in the other variables. Some may be spurious or have no value; they
are only places to look.
"""

from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import combinations, zip_longest

from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var, number, op, substitute, variables, walk
from boundcheck.runtime.errors import LimitError

LEVEL = "#"
"""In a landmark, any integer: the level at which a floor jumps, or a random count."""

ZERO, ONE, _TWO = number(0), number(1), number(2)
_LARGEST_PART = 400
_MOST_SOLUTIONS = 8
_MOST_EVENTS = 60
_MAX_DEGREE = 6

_Polynomial = list[Expr]
"""Coefficients, lowest first."""


class _Unsolved(Exception):
    pass


@lru_cache(maxsize=4096)
def solutions(left: Expr, right: Expr, name: str) -> tuple[Expr, ...] | None:
    """All values of the variable at which the sides may be equal, or None if they cannot be written."""
    try:
        difference = minus(left, right)
        if not isinstance(difference, Op) or difference.size <= _LARGEST_PART:
            return tuple(dict.fromkeys(_solve(difference, ZERO, name)))[:_MOST_SOLUTIONS]
    except (_Unsolved, LimitError):
        pass
    return None


def hazards(expr: Expr) -> Iterator[Op]:
    """Comparisons with 0 that must hold for the parts of the expression to have a value."""
    for part in walk(expr):
        match part:
            case Op("/", [_, inner]):
                needs = [("!=", inner)]
            case Op("^", [inner, Num(power)]) if power.q == 1:
                needs = [("!=", inner)] * (power < 0)
            case Op("log" | "log2" | "^", [inner, *_]):
                needs = [(">", inner)]
            case Op("sqrt" | "factorial", [inner]):
                needs = [(">=", inner)]
            case Op("kl", chances) | Op("Binomial" | "Multinomial", [_, *chances]):
                needs = [(">", side) for chance in chances for side in (chance, minus(ONE, chance))]
            case _:
                continue
        conditions = (op(relation, inner, ZERO) for relation, inner in needs if variables(inner))
        yield from (condition for condition in conditions if isinstance(condition, Op))


def breakpoints(condition: Expr, name: str) -> tuple[Expr, ...] | None:
    """The values between which an assumption keeps its truth value, or None if they are not all known."""
    if not isinstance(condition, Op) or name not in condition.free:
        return ()
    if condition.name in RELATIONS:
        parts = [solutions(condition.args[0], condition.args[1], name)]
        parts += [
            solutions(each.args[0], ZERO, name) or () for each in hazards(condition) if name in each.free
        ]
    else:
        parts = [breakpoints(arg, name) for arg in condition.args]
    if None in parts:
        return None
    return tuple(
        dict.fromkeys(each for part in parts for each in part or () if variables(each) <= condition.free)
    )


def landmarks(condition: Expr, name: str) -> Iterator[Expr]:
    """Where sides meet, something vanishes, or a floor, an indicator or a maximum switches."""
    events = [
        event
        for event in dict.fromkeys(_events(condition))
        if name in variables(event[0]) | variables(event[1])
    ]
    for left, right in events[:_MOST_EVENTS]:
        bound = (variables(left) | variables(right)) - variables(condition)
        levels: dict[str, Expr] = dict.fromkeys(bound, Var(LEVEL))
        yield from solutions(substitute(left, levels), substitute(right, levels), name) or ()


def _events(condition: Expr) -> Iterator[tuple[Expr, Expr]]:
    yield from ((each.args[0], ZERO) for each in hazards(condition))
    for part in walk(condition):
        match part:
            case Op(name, sides) if name in (*RELATIONS, "min", "max", "kl"):
                yield from combinations(sides[:4], 2)
            case Op("abs", [inner]) | Op("^", [inner, Num()]):
                yield inner, ZERO
            case Op("log" | "log2", [inner]):
                yield inner, ONE
            case Op("floor" | "ceil", [inner]):
                yield inner, Var(LEVEL)


def _solve(expr: Expr, target: Expr, name: str) -> list[Expr]:
    if not isinstance(expr, Op) or name not in expr.free:
        return [target] if expr == Var(name) else []
    holders = [arg for arg in expr.args if name in variables(arg)]
    if expr.name in ("min", "max") or (expr.name == "*" and target == ZERO):
        return [root for holder in holders for root in _solve(holder, target, name)]
    if expr.name == "/" and target == ZERO:
        return _solve(expr.args[0], ZERO, name)
    if len(holders) == 1:
        return [
            root for value in _inverses(expr, holders[0], target) for root in _solve(holders[0], value, name)
        ]
    unknowns: list[Expr] = []
    top, _ = _fraction(minus(expr, target), name, unknowns)
    if unknowns[0] == expr:
        raise _Unsolved
    return [root for value in _zeros(top) for root in _solve(unknowns[0], value, name)]


def _inverses(expr: Op, holder: Expr, target: Expr) -> list[Expr]:
    """What the one argument that holds the variable must be."""
    others = [arg for arg in expr.args if arg != holder]
    first = expr.args[0] == holder
    match expr.name:
        case "neg":
            return [_negated(target)]
        case "+":
            return [reduce(minus, others, target)]
        case "*":
            return [_over(target, reduce(_times, others))]
        case "/":
            return [_times(target, others[0]) if first else _over(others[0], target)]
        case "^" if first:
            root = op("sqrt", target) if others[0] == _TWO else op("^", target, _over(ONE, others[0]))
            if not isinstance(others[0], Num) or others[0].value.q != 1 or target == ZERO:
                return [ZERO if target == ZERO else root]
            odd = others[0].value.p % 2
            return [root, _negated(op("^", _negated(target), _over(ONE, others[0])) if odd else root)]
        case "^":
            return [_over(op("log", target), op("log", others[0]))]
        case "exp":
            return [op("log", target)]
        case "log":
            return [ONE if target == ZERO else op("e") if target == ONE else op("exp", target)]
        case "log2":
            return [op("^", _TWO, target)]
        case "sqrt":
            return [_times(target, target)]
        case "abs":
            return [target, _negated(target)]
        case "floor" | "ceil":
            whole = op(expr.name, target)
            return [whole, _plus(whole, ONE if expr.name == "floor" else number(-1))]
    raise _Unsolved


def _fraction(expr: Expr, name: str, unknowns: list[Expr]) -> tuple[_Polynomial, _Polynomial]:
    """The expression as a ratio of polynomials in one unknown: the variable, or a part such as log(x)."""
    if name not in variables(expr):
        return [expr], [ONE]
    match expr:
        case Op("neg", [inner]):
            top, bottom = _fraction(inner, name, unknowns)
            return list(map(_negated, top)), bottom
        case Op("^", [base, Num(power)]) if power.q == 1 and 0 < power <= _MAX_DEGREE:
            return _fraction(op("*", *[base] * int(power.p)), name, unknowns)
        case Op("+" | "*" | "/" as kind, args):
            top, bottom = _fraction(args[0], name, unknowns)
            for above, below in (_fraction(arg, name, unknowns) for arg in args[1:]):
                if kind == "+":
                    pairs = zip_longest(_product(top, below), _product(above, bottom), fillvalue=ZERO)
                    top, bottom = [_plus(*pair) for pair in pairs], _product(bottom, below)
                else:
                    top = _product(top, above if kind == "*" else below)
                    bottom = _product(bottom, below if kind == "*" else above)
            return top, bottom
    if unknowns and unknowns[0] != expr:
        raise _Unsolved
    unknowns.append(expr)
    return [ZERO, ONE], [ONE]


def _product(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    if len(left) + len(right) > _MAX_DEGREE + 2:
        raise _Unsolved
    product: _Polynomial = [ZERO] * (len(left) + len(right) - 1)
    for i, one in enumerate(left):
        for j, other in enumerate(right):
            product[i + j] = _plus(product[i + j], _times(one, other))
    return product


def _zeros(polynomial: _Polynomial) -> list[Expr]:
    match polynomial:
        case [] | [_]:
            return []
        case [*lower, top] if top == ZERO:
            return _zeros(lower)
        case [constant, *higher] if constant == ZERO:
            return [ZERO, *_zeros(higher)]
        case [b, a]:
            return [_over(_negated(b), a)]
        case [c, b, a]:
            root = op("sqrt", minus(_times(b, b), _times(number(4), _times(a, c))))
            return [_over(minus(side, b), _times(_TWO, a)) for side in (root, _negated(root))]
    raise _Unsolved


def minus(left: Expr, right: Expr) -> Expr:
    return _plus(left, _negated(right))


def _plus(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Num) and isinstance(right, Num):
        return Num(left.value + right.value)
    return right if left == ZERO else left if right == ZERO else op("+", left, right)


def _times(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Num) and isinstance(right, Num):
        return Num(left.value * right.value)
    if ZERO in (left, right):
        return ZERO
    return right if left == ONE else left if right == ONE else op("*", left, right)


def _over(top: Expr, bottom: Expr) -> Expr:
    return top if top == ZERO or bottom == ONE else op("/", top, bottom)


def _negated(expr: Expr) -> Expr:
    return expr.args[0] if isinstance(expr, Op) and expr.name == "neg" else op("neg", expr)
