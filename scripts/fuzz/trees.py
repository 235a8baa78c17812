"""Expressions as tuples, read by Python's parser. A tree is a Fraction, a name, or (operator, *arguments)."""

import ast
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

Tree = Any
RELATIONS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
OVER_INTEGERS = ("sum", "prod", "max_over", "min_over", "forall")
BINDERS = (*OVER_INTEGERS, "integral", "sup_over", "inf_over", "for_real")
MEANS = ("E", "P", "Var")
CONSTANTS = ("e", "pi", "euler_gamma", "inf")
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.And: "and", ast.Or: "or"}
_SIGNS |= {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_SIGNS |= {ast.Is: "<~", ast.USub: "neg", ast.Not: "not"}
_BINDING = {"or": 1, "and": 2, **dict.fromkeys([*RELATIONS, "<~"], 4), "+": 5, "-": 5, "*": 6, "/": 6, "^": 8}


@lru_cache(maxsize=4096)
def parse(text: str) -> Tree:
    text = re.sub(r"(?<![\w.])\d+(\.\d+)?(e-?\d+)?", r"'\g<0>'", text)  # so that no float is made
    return _tree(ast.parse(text.replace("^", "**").replace("<~", " is ").strip(), mode="eval").body)


def _tree(node: ast.AST) -> Tree:
    match node:
        case ast.Constant(value):
            return Fraction(value)
        case ast.Name(name):
            return name
        case ast.BinOp(left, sign, right):
            return _SIGNS[type(sign)], _tree(left), _tree(right)
        case ast.UnaryOp(sign, operand):
            return _SIGNS[type(sign)], _tree(operand)
        case ast.BoolOp(sign, parts):
            return _SIGNS[type(sign)], *map(_tree, parts)
        case ast.Compare(left, signs, rest):
            sides = list(map(_tree, [left, *rest]))
            links = [(_SIGNS[type(sign)], *sides[place : place + 2]) for place, sign in enumerate(signs)]
            return links[0] if len(links) == 1 else ("and", *links)
        case ast.Subscript(ast.Name(name), body) if name in MEANS:
            return name, _tree(body)
        case ast.Subscript(sequence, index):
            return "at", _tree(sequence), _tree(index)
        case ast.Call(ast.Name(name), args) if name not in ("f", "g", "h"):
            return name, *map(_tree, args)
        case ast.Call(function, [argument]):
            return "apply", _tree(function), _tree(argument)
        case ast.Tuple(items):
            return "tuple", *map(_tree, items)
    raise SyntaxError(ast.unparse(node))


def text(tree: Tree, around: int = 0) -> str:
    """In the claim language. `around` is how tightly the surrounding operator binds."""
    match tree:
        case str():
            return tree
        case Fraction():
            return f"({tree})" if around > 4 and (tree < 0 or tree.denominator > 1) else str(tree)
        case ("neg", inner):
            return f"(-{text(inner, 7)})" if around > 4 else f"-{text(inner, 7)}"
        case ("not", inner):
            return f"(not ({text(inner)}))"
        case ("at", sequence, index):
            return f"{sequence}[{text(index)}]"
        case ("apply", function, argument):
            return f"{text(function)}({text(argument)})"
        case (name, body) if name in MEANS:
            return f"{name}[{text(body)}]"
        case (name, first, *rest) if name in _BINDING:
            own = _BINDING[name]
            parts = [text(first, own + (name == "^")), *(text(each, own + 1) for each in rest)]
            joined = (name if own > 5 else f" {name} ").join(parts)
            return f"({joined})" if own < around else joined
    return f"{tree[0]}({', '.join(map(text, tree[1:]))})"


def parts(tree: Tree, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Tree]]:
    """Each part, with the places that lead to it."""
    yield path, tree
    for place, arg in enumerate(tree[1:] if isinstance(tree, tuple) else (), start=1):
        yield from parts(arg, (*path, place))


def put(tree: Tree, path: tuple[int, ...], new: Tree) -> Tree:
    return (*tree[: path[0]], put(tree[path[0]], path[1:], new), *tree[path[0] + 1 :]) if path else new


def free(tree: Tree) -> set[str]:
    if not isinstance(tree, tuple):
        return {tree} if isinstance(tree, str) and tree not in CONSTANTS else set()
    if tree[0] in BINDERS:
        return (free(tree[1]) - {tree[2]}) | free(tree[3]) | free(tree[4])
    return set().union(*map(free, tree[1:]))


def filled(tree: Tree, values: Mapping[str, Tree]) -> Tree:
    """Every occurrence is replaced, so a binder may capture a name."""
    if isinstance(tree, tuple):
        return tree[0], *(filled(arg, values) for arg in tree[1:])
    return values.get(tree, tree) if isinstance(tree, str) else tree


def conjuncts(tree: Tree) -> list[Tree]:
    return [each for part in tree[1:] for each in conjuncts(part)] if tree[0] == "and" else [tree]
