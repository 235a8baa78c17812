"""What a tree speaks of, and what it needs in order to have a value."""

from collections.abc import Collection, Iterator

from boundcheck.language.tree import Expr, Num, Op, Var, everywhere, number, op, scoped, variables

_TERMS = ("at", "apply", "grad")
_ZERO, _ONE = number(0), number(1)


def is_quantity(expr: Expr) -> bool:
    """A variable, a term of a sequence, or the value of an unknown function."""
    return isinstance(expr, Var) or (isinstance(expr, Op) and expr.name in _TERMS)


def quantities(*exprs: Expr, nested: bool = False) -> set[Expr]:
    """One that changes under a binder counts as its sequence or function. `nested` adds the x of f(x)."""
    return {each for expr in exprs for each in _quantities(expr, frozenset(), nested)}


def _quantities(expr: Expr, bound: frozenset[str], nested: bool) -> Iterator[Expr]:
    if isinstance(expr, Num):
        return
    if is_quantity(expr) and bound.isdisjoint(variables(expr)):
        yield expr
        if nested and isinstance(expr, Op):
            yield from _quantities(expr.args[1], bound, nested)
    elif isinstance(expr, Op):
        for part, own in scoped(expr):
            yield from _quantities(part, bound | own, nested)


def is_positive(expr: Expr, positive: Collection[Expr]) -> bool:
    """By its form, given some positive parts."""
    match expr:
        case Num(value):
            return bool(value > 0)
        case _ if expr in positive:
            return True
        case Op("e" | "pi" | "exp" | "cosh" | "factorial"):
            return True
        case Op("+" | "*" | "/" | "sqrt" | "min" | "max", parts):
            return all(is_positive(part, positive) for part in parts)
        case Op("^", [base, _]):
            return is_positive(base, positive)
    return False


def factors(expr: Expr) -> Iterator[Expr]:
    match expr:
        case Op("*" | "/" | "neg", parts):
            yield from (factor for part in parts for factor in factors(part))
        case Op("^", [base, _]):
            yield from factors(base)
        case _:
            yield expr


def _is_whole(expr: Expr, integers: Collection[str]) -> bool:
    if isinstance(expr, Op):
        closed = expr.name in ("+", "*", "neg") and all(_is_whole(part, integers) for part in expr.args)
        return closed or expr.name in ("floor", "ceil", "ind")
    return expr.value.q == 1 if isinstance(expr, Num) else expr.name in integers


def needs_for_a_value(expr: Expr, positive: Collection[Expr], integers: Collection[str]) -> list[Expr]:
    """Innermost first. What is plain from the positive parts is left out."""
    integers = {*integers, *_indices(expr)}

    def asked(part: Expr) -> Iterator[tuple[str, Expr]]:
        match part:
            case Op("/", [_, bottom]):
                for factor in factors(bottom):
                    root = isinstance(factor, Op) and factor.name == "sqrt"
                    yield (">", factor.args[0]) if root and isinstance(factor, Op) else ("!=", factor)
            case Op("log" | "log2" | "Gamma", [inner]):
                yield ">", inner
            case Op("sqrt" | "factorial", [inner]):
                yield ">=", inner
            case Op("^", [base, Num(power)]):
                yield from (
                    [("!=", base)] * (power < 0) if power.q == 1 else [(">=" if power > 0 else ">", base)]
                )
            case Op("^", [base, power]):
                yield from [("!=" if _is_whole(power, integers) else ">", base)] * (
                    not (_is_whole(power, integers) and is_positive(power, positive))
                )
            case Op("kl", chances):
                yield from (
                    (">", side) for each in chances for side in (each, op("+", _ONE, op("neg", each)))
                )
            case Op("asin" | "acos" | "atanh" as name, [inner]):
                yield ">" if name == "atanh" else ">=", op("+", _ONE, op("neg", op("abs", inner)))
            case Op("max_over" | "min_over", [_, _, low, high]):
                yield ">=", op("+", high, op("neg", low))

    def condition(part: Expr) -> Expr | None:
        own = [
            op(relation, inner, _ZERO)
            for relation, inner in asked(part)
            if variables(inner)
            and not is_positive(inner, positive)
            and not (relation == ">=" and _is_square(inner))
        ]
        return op("and", *dict.fromkeys(own)) if own else None

    return list(dict.fromkeys(reversed(list(everywhere(expr, condition)))))


def _is_square(expr: Expr) -> bool:
    match expr:
        case Op("abs" | "norm"):
            return True
        case Op("^", [_, Num(power)]):
            return bool((power / 2).q == 1)
        case Op("+" | "*", parts):
            return all(_is_square(part) or is_positive(part, ()) for part in parts)
        case Op("sum" | "E", [body, *_]):
            return _is_square(body)
    return False


def _indices(expr: Expr) -> set[str]:
    if not isinstance(expr, Op):
        return set()
    own = variables(expr.args[1]) if expr.name in ("sum", "prod", "max_over", "min_over") else set()
    return set(own).union(*map(_indices, expr.args))
