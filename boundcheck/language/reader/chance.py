"""Expectations, probabilities, variances and indicators."""

from dataclasses import replace

from boundcheck.language.reader import conditions
from boundcheck.language.reader.applications import (
    GIVEN,
    is_event,
    raised,
)
from boundcheck.language.reader.binders import is_not_negative
from boundcheck.language.reader.naming import (
    SEPARATORS,
    bracket_after,
)
from boundcheck.language.reader.nodes import (
    Node,
    Row,
    Unreadable,
    has,
    run_end,
    split,
    starts_operand,
    term_end,
    tex,
)
from boundcheck.language.reader.state import State
from boundcheck.language.reader.symbols import THIN
from boundcheck.language.tree import Expr, op

_MEANS = ("Ebb", "Ebf")
_CHANCES = ("Pbb", "Pr", "Prob", "Pbf")
_VARIANCES = ("Var", "var", "Vbb")


def is_chance(row: Row, place: int) -> str:
    """E, P or Var, if that is what the symbol here is."""
    node, bracket = row[place], bracket_after(row, place)
    if not node.is_symbol or place + 1 == len(row) or not starts_operand(row[place + 1]):
        return ""
    upright = node.text.startswith(r"\mathrm")
    if node.name in _MEANS or (node.name == "E" and (upright or (bracket and bracket.fence == "["))):
        return "E"
    if node.name in _VARIANCES:
        return "Var"
    if bracket and (node.name in _CHANCES or (node.name == "P" and (upright or is_event(bracket.parts[0])))):
        return "P"
    return ""


def chance(state: State, row: Row, place: int) -> tuple[Expr, int] | None:
    if not (name := is_chance(row, place)):
        return None
    node, bracket = row[place], bracket_after(row, place)
    more = row[place + 2 : place + 3]
    loose = (
        name == "E" and bracket and bracket.fence == "(" and (bracket.sup or (more and more[0].fence == "("))
    )
    if bracket and loose and state.scope.strict:
        state.choose(
            tex(row[place : place + 3]), "as one mean", "as the mean of the bracket alone", doubt="real"
        )
    if bracket and not loose and not bracket.sub:
        end, inside, power = place + 2, bracket.parts[0], bracket.sup
    else:
        end = (
            term_end(row, place)
            if any(each.is_big for each in row[place : run_end(row, place)])
            else run_end(row, place)
        )
        end = next((at for at in range(place + 2, end) if is_chance(row, at) and not row[at - 1].is_big), end)
        inside, power = row[place + 1 : end], ()
    head = replace(node, sup=()) if tex(node.sup) == "2" else node
    body, *given = split(inside, GIVEN)
    call = (head, Node("fence", "[", "]", (inside,)))
    if state.scope.strict:
        tree = _drawn(state, name, head, inside) if not given else state.unknown(call, "conditioning")
    elif name == "E":
        frame = tex((head,)) + "".join(rf"[\cdot\mid {tex(each)}]" for each in given)
        low = 0 if is_not_negative(state, body) else None
        tree = state.unknown(call, "expectation", frame=frame, inside=tex(body), low=low)
    else:
        construct, high = ("probability", 1) if name == "P" else ("variance", None)
        tree = state.unknown(call, construct, low=0, high=high, head=tex((head,)), arguments=(tex(inside),))
    return raised(state, raised(state, tree, node.sup if head != node else ()), power), end


def _drawn(state: State, name: str, head: Node, inside: Row) -> Expr:
    body, *draws = split(inside, (";",))
    if head.sup or (head.sub and not has(head.sub, (r"\sim",))):
        raise Unreadable(
            tex((head,)), f"Cannot read {tex((head,))}. Leave out the script, or put a law there."
        )
    laws = [conditions.draw(state, each) for each in (*draws, head.sub) if each]
    return op(name, state.condition(body) if name == "P" else state.expression(body), *laws)


def indicator(state: State, row: Row, place: int) -> tuple[Expr, int] | None:
    """1{A}, 1_{A}, 1_A(x), or 𝕀(A)."""
    node, bracket = row[place], bracket_after(row, place)
    one = node.name in ("onebf", "onebb") or node.text == "1"
    if not (one or node.name in ("Ibb", "Ibf", "I", "chi", "ind")) or node.sup:
        return None
    power: Row
    below = node.sub[0].parts[0] if len(node.sub) == 1 and node.sub[0].fence == r"\{" else node.sub
    applied = bool(
        bracket and bracket.fence == "(" and not conditions.is_condition(below) and bracket.gap < THIN
    )
    if below and (conditions.is_condition(below) or (one and tex(below) not in ("n", "d"))):
        event, end, power = below, place + 1 + applied, ()
    elif bracket and not below and not bracket.sub:
        event, end, power = bracket.parts[0], place + 2, bracket.sup
        marked = node.name in ("onebf", "onebb", "Ibb") and not has(event, SEPARATORS)
        if not (marked or (conditions.is_condition(event) and not has(event, (";", ":", *GIVEN)))):
            return None
    else:
        return None
    call = (node, *(replace(each, sup=()) for each in row[place + 1 : end]))
    tree = state.attempt(
        lambda: op("ind", state.condition(event)), lambda: state.unknown(call, "indicator", low=0, high=1)
    )
    return raised(state, tree, power), end
