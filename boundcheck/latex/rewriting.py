"""Changing a formula before it is read: a defined function is written out where it is applied."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from boundcheck.language.reader.layout import layout
from boundcheck.language.reader.naming import SEPARATORS, symbol
from boundcheck.language.reader.nodes import Node, Row, letters, rows_in, split, tex
from boundcheck.language.reader.symbols import WIDE
from boundcheck.language.tree import Expr, Op, Var, mapped, number, op

MARKER_TEX, MARKER = r"\aleph", "aleph"

Rule = Callable[[Row, int], tuple[Row, int] | None]
"""What to put in place of the nodes from this one on, and where those end."""


def rewritten(row: Row, rule: Rule, *, scripts: bool = True) -> Row:
    """What the rule puts in is left as it is."""
    done: list[Node] = []
    place = 0
    while place < len(row):
        if found := rule(row, place):
            done += found[0]
            place = found[1]
            continue
        node, place = row[place], place + 1
        node = replace(node, parts=tuple(rewritten(part, rule, scripts=scripts) for part in node.parts))
        done.append(
            replace(node, sub=rewritten(node.sub, rule), sup=rewritten(node.sup, rule)) if scripts else node
        )
    return tuple(done)


def bracketed(row: Row, power: Row = ()) -> Row:
    """In braces as well, so that a letter before it is not applied to it."""
    inner = Node("fence", "(", ")", (row,), sup=power)
    return (Node("group", "", parts=((Node("number", "1"), Node("sign", r"\cdot"), inner),)),)


@dataclass(frozen=True)
class Function:
    head: str
    fence: str
    parameters: tuple[str, ...]
    separators: tuple[str, ...]
    body: Row


def function_defined(left: str, right: str) -> Function | None:
    """If the left side is like f(x, y), and the right one uses x and y but not f."""
    row = layout(left)
    if len(row) != 2 or not row[0].is_symbol or row[1].fence not in ("(", "[") or row[1].scripted:
        return None
    body, arguments = layout(right), split(row[1].parts[0], SEPARATORS)
    if not all(len(each) == 1 and each[0].is_symbol and not each[0].scripted for each in arguments):
        return None
    parameters = tuple(each[0].text for each in arguments)
    nodes = [node for inner in rows_in(body) for node in inner]
    recursive = any(tex((node,)) == tex(row[:1]) for node in nodes) or row[0].name.endswith("bb")
    if recursive or len(set(parameters)) < len(parameters) or not set(parameters) <= letters(body):
        return None
    return Function(tex(row[:1]), row[1].fence, parameters, _separators(row[1]), body)


def _separators(bracket: Node) -> tuple[str, ...]:
    return tuple(node.sign for node in bracket.parts[0] if node.sign in SEPARATORS)


def unfolding(function: Function) -> Rule:
    def rule(row: Row, place: int) -> tuple[Row, int] | None:
        node, bracket = row[place], row[place + 1] if place + 1 < len(row) else None
        if (
            not (node.is_symbol and bracket and bracket.fence == function.fence)
            or bracket.sub
            or bracket.gap >= WIDE
        ):
            return None
        primed = [each.sign for each in node.sup] == [r"\prime"] and tex(
            (replace(node, sup=()),)
        ) == function.head
        if not (primed or tex((node,)) == function.head) or _separators(bracket) != function.separators:
            return None
        arguments = [rewritten(each, rule) for each in split(bracket.parts[0], SEPARATORS)]
        bound = {
            name
            for inner in rows_in(function.body)
            for each in inner
            if each.is_big
            for name in letters(each.sub[:1])
        }
        if not all(arguments) or any(letters(each) & bound for each in arguments):
            return None
        if not primed:
            values = dict(zip(function.parameters, arguments, strict=True))
            body = _substituted(function.body, values)
        elif len(arguments) == 1:
            slope = rf"\frac{{d}}{{d {function.parameters[0]}}}\left({tex(function.body)}\right)"
            same = tex(arguments[0]) == function.parameters[0]
            body = layout(
                slope
                if same
                else rf"\left. {slope}\right|_{{{function.parameters[0]} = {tex(arguments[0])}}}"
            )
        else:
            return None
        return (bracketed(body, bracket.sup), place + 2) if body else None

    return rule


def _substituted(body: Row, values: Mapping[str, Row]) -> Row:
    """Nothing if a parameter has a subscript or a prime, as that may or may not be a part of it."""
    values = {name: value for name, value in values.items() if tex(value) != name}
    uses = [node for inner in rows_in(body) for node in inner if node.is_symbol and node.text in values]
    if any(node.sub or symbol(node).stem != node.name for node in uses):
        return ()

    def rule(row: Row, place: int) -> tuple[Row, int] | None:
        node = row[place]
        if not node.is_symbol or node.text not in values:
            return None
        value, power = values[node.text], rewritten(node.sup, rule)
        if len(row) == 1 and not power:
            return value, place + 1
        if len(value) == 1 and value[0].is_symbol and not (power and value[0].sup):
            return (replace(value[0], sup=value[0].sup or power, gap=node.gap),), place + 1
        return bracketed(value, power), place + 1

    return rewritten(body, rule)


def variance(row: Row, place: int) -> tuple[Row, int] | None:
    """Var(X) as the mean square of X − E[X]."""
    node, bracket = row[place], row[place + 1] if place + 1 < len(row) else None
    if (
        node.name not in ("Var", "var", "Vbb")
        or node.scripted
        or not bracket
        or bracket.fence not in ("(", "[")
    ):
        return None
    inside = tex(bracket.parts[0])
    if bracket.scripted or len(split(bracket.parts[0], SEPARATORS)) > 1:
        return None
    return layout(rf"\mathbb{{E}}[({inside} - \mathbb{{E}}[{inside}])^2]"), place + 2


def unmarked(expr: Expr) -> Expr:
    """Without the marker of a frame, and without the factors 1 that `bracketed` puts in."""
    if not isinstance(expr, Op):
        return number(1) if expr == Var(MARKER) else expr
    expr = mapped(expr, lambda part, _: unmarked(part))
    if isinstance(expr, Op) and expr.name == "*":
        return op("*", *([part for part in expr.args if part != number(1)] or [number(1)]))
    return expr
