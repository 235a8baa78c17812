"""Trees as Coq text, and the conditions under which they have values.

Of what a user typed, only numbers and the names that `identifier` makes reach Coq's code.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from flint import fmpq

from boundcheck.algebra.context import Signs
from boundcheck.algebra.enclosures import ANY
from boundcheck.algebra.records import formula
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.language.printing import GREEK
from boundcheck.language.tree import (
    CONNECTIVES,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    chain,
    number,
    op,
    operators,
    substitute,
)


class NoExport(Exception):
    """The message names the construct, the rule or the step that cannot be given to Coq."""


ZERO, ONE = number(0), number(1)
LARGEST_EXPONENT = 1000
"""Coq counts the exponent of ^ in unary. A larger one is written with `power`."""

RELATION_OF = {signs: name for name, signs in RELATIONS.items()}
_SIGN_NAMES = {"<": "NEG", "==": "ZERO", ">": "POS", "<=": "NONPOS", ">=": "NONNEG", "!=": "NONZERO"}
_SYMBOLS = {"==": "=", "!=": "<>", "and": "/\\", "or": "\\/"}

_OWN = ("exp", "sqrt", "floor", "sin", "cos", "atan", "power", "ind", "whole", "relative_entropy")
_FUNCTIONS = {"log": "ln", "abs": "Rabs", "max": "Rmax", "min": "Rmin", "e": "exp 1", "pi": "PI"}
_FUNCTIONS |= {name: name for name in _OWN}
_CORE = {*_FUNCTIONS, *RELATIONS, *CONNECTIVES, "+", "*", "/", "^", "neg", "held"}


def _definitions() -> Iterator[tuple[str, tuple[list[str], Expr]]]:
    p, q = Var("p"), Var("q")
    others = (op("+", ONE, op("neg", each)) for each in (p, q))
    yield "kl", (["p", "q"], op("+", op("relative_entropy", p, q), op("relative_entropy", *others)))
    for name, record in BUILTINS.operators.items():
        if record.definition and operators(body := formula(record.definition)) <= _CORE:
            yield name, (record.names, body)


DEFINED = dict(_definitions())
"""The functions that are written in terms of others, with their parameters and bodies."""
_FUNCTIONS |= {name: name for name in DEFINED} | {"mod": "modulo"}


def require_exportable(*trees: Expr) -> None:
    if missing := sorted(operators(*trees) - _CORE - DEFINED.keys()):
        names = [{"E": "E[…]", "P": "P[…]", "Var": "Var[…]"}.get(name, f"{name}(…)") for name in missing]
        outer = [name for name, own in zip(names, missing, strict=True) if own not in BUILTINS.laws]
        raise NoExport(f"there is no export of {', '.join(name for name in outer if name[0] != '~')}")


def identifier(name: str) -> str:
    """A different Coq name for each variable, and never a keyword or a name that proofs use."""
    if not (match := re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)'*", name)):
        return name if name in GREEK.values() else "v'" + name.encode().hex()
    stem = re.fullmatch(r"([A-Za-z]+)[0-9]*(_[A-Za-z0-9]+)*", match[1])
    short = stem and (len(stem[1]) == 1 or stem[1] in GREEK)
    return name if short and not re.fullmatch(r"[RZI]|H[0-9]+", name) else name + "_"


def comment(text: str) -> str:
    """Text that can neither end a comment, nor open one or a string inside it."""
    printable = "".join(each if each.isprintable() else " " for each in text)
    return printable.replace('"', "''").replace("(*", "( *").replace("*)", "* )")


# Building trees.


def held(tree: Expr) -> Expr:
    """A number that stays as it is inside a larger tree, where `op` would fold 4/2 into 2."""
    return op("held", tree) if isinstance(tree, Num) else tree


def put(tree: Expr, values: Mapping[str, Expr]) -> Expr:
    """Substitution as Coq does it."""
    return substitute(tree, {name: held(value) for name, value in values.items()})


def joined(symbol: str, left: Expr, right: Expr) -> Expr:
    left, right = held(left), held(right)
    return op("+", left, op("neg", right)) if symbol == "-" else op(symbol, left, right)


def raised(base: Expr, times: int) -> Expr:
    return base if times == 1 else op("^", base, number(times))


def written_out(call: Op) -> Expr:
    names, body = DEFINED[call.name]
    return put(body, dict(zip(names, call.args, strict=True)))


# Taking trees apart as Coq will see them.


def plain(tree: Expr) -> Expr:
    """The same number, under an operator that Coq has: ^ takes a natural number, and max two arguments."""
    match tree:
        case Op("held", [inner]) | Op("max" | "min", [inner]):
            return plain(inner)
        case Op("max" | "min" as name, [*first, last]) if len(first) > 1:
            return op(name, op(name, *first), last)
        case Op("^", [base, Num(power)]) if max(abs(power.p), power.q) <= LARGEST_EXPONENT:
            if power.q == 1:
                return tree if power >= 0 else joined("/", ONE, op("^", base, Num(-power)))
            if power.p == 1:
                return op("sqrt", base) if power.q == 2 else op("root", base, Num(fmpq(power.q)))
    return op("power", *tree.args) if isinstance(tree, Op) and tree.name == "^" else tree


def operations(tree: Expr) -> tuple[Expr, list[tuple[str, Expr]]] | None:
    """A plain sum, product or quotient, as its first operand and the symbols and operands that follow."""
    if not (isinstance(tree, Op) and tree.name in ("+", "*", "/")):
        return None
    first, *rest = tree.args
    return first, [_summand(each) if tree.name == "+" else (tree.name, each) for each in rest]


def _summand(tree: Expr) -> tuple[str, Expr]:
    match tree:
        case Op("neg", [inner]):
            return "-", inner
        case Num(value) if value < 0:
            return "-", Num(-value)
    return "+", tree


def natural(tree: Expr) -> int:
    assert isinstance(tree, Num)
    return int(tree.value.p)


def root_of(tree: Expr) -> tuple[Expr, int] | None:
    """The base and the order of a plain root."""
    if isinstance(tree, Op) and tree.name in ("sqrt", "root"):
        return tree.args[0], 2 if tree.name == "sqrt" else natural(tree.args[1])
    return None


def call_of(tree: Op) -> tuple[str, tuple[Expr, ...]]:
    """A plain call, as Coq's function and its arguments."""
    if tree.name == "root":
        return f"(root {natural(tree.args[1])})", tree.args[:1]
    if tree.name not in _FUNCTIONS:
        raise NoExport(f"there is no export of {tree.name}(…)")
    return _FUNCTIONS[tree.name], tree.args


# Printing. A smaller level holds together more tightly, as in Coq.

_ATOM, _CALL, _POWER, _SIGNED, _PRODUCT, _SUM, _RELATION, _NOT, _AND, _OR = range(10)


def to_coq(tree: Expr) -> str:
    return _written(tree)[0]


def argument(tree: Expr) -> str:
    return _at(_ATOM, tree)


def premise(condition: Expr) -> str:
    """As one of several conditions that are joined by /\\."""
    return _at(_NOT, condition)


def _at(level: int, tree: Expr) -> str:
    text, own = _written(tree)
    return text if own <= level else f"({text})"


@lru_cache(maxsize=50_000)
def _written(tree: Expr) -> tuple[str, int]:
    tree = plain(tree)
    if isinstance(tree, Num):
        if tree.value.q != 1:
            return f"{tree.value.p} / {tree.value.q}", _PRODUCT
        return str(tree.value.p), _SIGNED if tree.value < 0 else _ATOM
    if isinstance(tree, Var):
        return identifier(tree.name), _ATOM
    if parts := operations(tree):
        own, inner = (_SUM, _PRODUCT) if tree.name == "+" else (_PRODUCT, _POWER)
        return _at(own, parts[0]) + "".join(f" {sign} {_at(inner, each)}" for sign, each in parts[1]), own
    match tree.name, tree.args:
        case "neg", [inside]:
            return f"- {_at(_POWER, inside)}", _SIGNED
        case "^", [base, times]:
            return f"{_at(_CALL, base)} ^ {natural(times)}", _POWER
        case "not", [inside]:
            return f"~ {argument(inside)}", _NOT
        case "and", args if len(links := chain(args)) == 2 and {each.name for each in links} <= {"<", "<="}:
            return f"{to_coq(links[0])} {links[1].name} {to_coq(links[1].args[1])}", _RELATION
        case (("and" | "or") as name, args):
            return f" {_SYMBOLS[name]} ".join(map(premise, args)), _AND if name == "and" else _OR
        case name, [left, right] if name in RELATIONS:
            return f"{to_coq(left)} {_SYMBOLS.get(name, name)} {to_coq(right)}", _RELATION
    function, args = call_of(tree)
    return " ".join([function.strip("()"), *map(argument, args)]), _ATOM if function == "PI" else _CALL


def sign_name(signs: Signs) -> str:
    return _SIGN_NAMES[RELATION_OF[signs]] if signs in RELATION_OF else "ANY" if signs else "NONE"


def having(tree: Expr, signs: Signs) -> Expr:
    """That the sign of the tree is one of these, in the form to which the prelude's `has` unfolds."""
    if signs in RELATION_OF:
        return op(RELATION_OF[signs], tree, ZERO)
    return op("==" if signs == ANY else "!=", tree, tree)


def definition(name: str) -> str:
    names, body = DEFINED[name]
    return f"Definition {_FUNCTIONS[name]} ({' '.join(names)} : R) : R := {to_coq(body)}."


# Definedness. In Coq, 1/0 and ln 0 are numbers.


def defined(tree: Expr, *, true: bool = False) -> list[Expr]:
    """Conditions that together say that the tree has a value, innermost first.

    `and` and `or` stop early. A conjunction that is also said to be `true` does not.
    """
    if not isinstance(tree, Op):
        return []
    if tree.name in ("and", "or"):
        first, rest = tree.args[0], op(tree.name, *tree.args[1:])
        true = true and tree.name == "and"
        stops = first if tree.name == "or" else op("not", first)
        later = (each if true else op("or", stops, each) for each in defined(rest, true=true))
        found = [*defined(first, true=true), *later]
    else:
        found = [*(each for arg in tree.args for each in defined(arg)), *_domain(tree)]
    return list(dict.fromkeys(each for each in found if not _is_trivial(each)))


def _domain(call: Op) -> list[Expr]:
    match call.name, call.args:
        case "/", [_, bottom]:
            return [op("!=", bottom, ZERO)]
        case "log", [inner]:
            return [op(">", inner, ZERO)]
        case "sqrt", [inner]:
            return [op(">=", inner, ZERO)]
        case "^", [base, Num(power)] if power.q == 1:
            return [op("!=", base, ZERO)] if power < 0 else []
        case "^", [base, Num(power)]:
            return [op(">" if power < 0 else ">=", base, ZERO)]
        case "^", [base, power]:
            zero = op("and", op("==", base, ZERO), op(">=", power, ZERO))
            negative = op("and", op("<", base, ZERO), op("==", op("floor", power), power))
            return [] if _is_trivial(op(">", base, ZERO)) else [op("or", op(">", base, ZERO), zero, negative)]
        case "kl", [p, q]:
            within = (op("and", op("<=", ZERO, each), op("<=", each, ONE)) for each in (p, q))
            finite = (op("or", op("==", p, end), op("!=", q, end)) for end in (ZERO, ONE))
            return [*within, *finite]
    if call.name in DEFINED and not BUILTINS.operators[call.name].total:
        inner_conditions = {each for arg in call.args for each in defined(arg)}
        return [each for each in defined(written_out(call)) if each not in inner_conditions]
    return []


def _is_trivial(condition: Expr) -> bool:
    """Such as 2 != 0, which would only clutter a statement."""
    match condition:
        case Op(">" | ">=" | "!=", [left, right]) if right == ZERO:
            left = plain(left)
            return left.value > 0 if isinstance(left, Num) else left in (op("e"), op("pi"))
    return False


def defined_and_true(condition: Expr) -> Expr:
    return op("and", *defined(condition, true=True), condition)
