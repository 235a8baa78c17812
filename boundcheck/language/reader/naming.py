"""The name that a symbol has in a claim, and what a formula's symbols suggest about each other."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from boundcheck.language.reader.nodes import Node, Row, has, is_sum, rows_in, split, tex
from boundcheck.language.reader.results import Scope
from boundcheck.language.reader.symbols import (
    INDEX_LETTERS,
    INFIX,
    MARKS,
    OTHER_PRODUCTS,
    OTHER_SUMS,
    RELATIONS,
    SIGNS,
    THIN,
    TIMES,
)
from boundcheck.language.tree import CONSTANTS

SEPARATORS = frozenset((",", ";", ":", "|", r"\|", r"\mid", r"\parallel"))
_NOT_IN_FACTORS = SEPARATORS | RELATIONS | OTHER_SUMS | OTHER_PRODUCTS


class Symbol(NamedTuple):
    """A letter or word with its scripts taken apart."""

    stem: str
    """With its accents, and the superscripts that are labels, such as a star."""
    below: Row
    """The subscript, or the t of x^{(t)}."""
    power: Row
    node: Node
    """Without the power."""
    odd: bool
    """It has scripts that `stem` and `below` do not tell."""


def symbol(node: Node, *, iterate: bool = False, literal: bool = False) -> Symbol:
    """For an `iterate`, a superscript is an index. If `literal`, all that can be a power is one."""
    marks = 0
    while marks < len(node.sup) and node.sup[marks].sign in MARKS and not node.sup[marks].scripted:
        if node.sup[marks].sign in SIGNS and marks + 1 < len(node.sup):
            break
        marks += 1
    labels = [MARKS[each.sign] for each in node.sup[:marks]]
    index, power, odd = node.sub, node.sup[marks:], False
    if literal and not (len(power) == 1 and power[0].word):
        pass
    elif len(power) == 1 and not power[0].scripted and _is_label(node, power[0]):
        labels, power = [*labels, "" if power[0].word else "up", power[0].name or power[0].text], ()
    elif iterate or (
        len(power) == 1 and power[0].fence == "(" and not power[0].scripted and node.text != "e"
    ):
        raised = power[0].parts[0] if len(power) == 1 and power[0].fence == "(" else power
        if raised and not any(each.parts or each.sign == "/" for each in raised):
            labels, index, power, odd = [*labels, "up"], raised, (), bool(node.sub)
    stem = node.name + "".join(label for label in labels if label != "'") + "'" * labels.count("'")
    return Symbol(stem, index, power, replace(node, sup=node.sup[: len(node.sup) - len(power)]), odd)


def _is_label(base: Node, raised: Node) -> bool:
    if raised.kind == "word" or (raised.text == r"\pi" and base.name[0].isupper()):
        return True
    return base.name != "e" and (
        raised.text == "0" or (raised.text in ("c", r"\mathrm{c}") and base.name.isupper())
    )


def spelled(row: Row) -> str:
    """A subscript of letters, digits and commas as part of a name; otherwise nothing."""
    if any(node.scripted or "'" in node.name for node in row):
        return ""
    parts = ["_" if node.sign == "," else node.name if node.is_symbol else node.text for node in row]
    return "".join(parts) if all(re.fullmatch(r"\w+", part) for part in parts) else ""


def digest(key: str) -> str:
    """The same text gets the same name in every call, so that claims can be joined and remembered."""
    value = int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:8])
    return "".join("bcdfghjkmpqrstvwxz23456789"[value // 26**place % 26] for place in range(5))


def attached(stem: str, subscript: str, scope: Scope) -> str:
    """A claim would take x_max for a term if x is a sequence, so then it is x_sub_max."""
    base = stem.rstrip("'")
    return base + ("_sub_" if base in scope.sequences else "_") + subscript + stem[len(base) :]


def suffixed(stem: str, ending: str) -> str:
    base = stem.rstrip("'")
    return base + ending + stem[len(base) :]


def sequence_name(stem: str) -> str:
    return suffixed(stem, "seq") if stem in CONSTANTS else stem


def is_term(own: Symbol, scope: Scope) -> bool:
    if own.odd or sequence_name(own.stem) not in scope.sequences:
        return False
    if scope.strict:
        return bool(own.below) and not has(own.below, SEPARATORS) and not any(node.word for node in own.below)
    return is_index(own.below, scope.integers)


def name_of(own: Symbol, scope: Scope) -> str:
    """For a term, the name of its sequence."""
    if is_term(own, scope):
        return sequence_name(own.stem)
    if own.below:
        return attached(own.stem, (not own.odd and spelled(own.below)) or digest(tex((own.node,))), scope)
    return suffixed(own.stem, "bare") if own.stem in scope.sequences else own.stem


def is_index(row: Row, integers: Iterable[str]) -> bool:
    """Whether it looks like 3, t, 2k or T - t + 1."""
    terms = split(row, ("+", "-"))
    for term in terms[1:] if len(terms) > 1 and not terms[0] else terms:
        rest = term[1:] if term and term[0].text.isdigit() and not term[0].scripted else term
        if not term or len(rest) > 1 or not all(_counts(node, integers) for node in rest):
            return False
    return True


def _counts(node: Node, integers: Iterable[str]) -> bool:
    plain = not node.sub and all(each.sign == r"\prime" for each in node.sup)
    return node.kind == "letter" and plain and (node.text in INDEX_LETTERS or node.name in integers)


def bracket_after(row: Row, place: int) -> Node | None:
    """The bracket that the symbol here may be applied to."""
    after = row[place + 1] if place + 1 < len(row) else None
    return after if after and after.fence in ("(", "[", r"\{") and after.name != "." else None


def is_list(row: Row) -> bool:
    """Whether a bracket that holds this cannot be a factor."""
    return not row or has(row, _NOT_IN_FACTORS)


def is_lone(row: Row) -> bool:
    """Whether nobody would put this in brackets to multiply by it."""
    if len(row) == 2 and row[0].is_symbol and row[1].fence == "(" and not row[1].sup:
        return is_lone(row[1].parts[0]) or is_list(row[1].parts[0])
    return len(row) == 1 and (row[0].is_symbol or row[0].kind == "number")


def surveyed(rows: Iterable[Row], scope: Scope) -> Scope:
    """The scope, with what these formulas suggest."""
    rows = list(rows)
    inner = [each for row in rows for each in rows_in(row)]
    ranges = (node.sub for row in inner for node in row if node.is_big and node.sub)
    indices = {name for below in ranges for name in _indices(below)} | scope.integers
    iterates = scope.iterates | (set() if scope.strict else _iterates(inner))
    sequences = set(scope.sequences)
    for row in inner:
        dotted = has(row, (r"\dots",))
        for node in (node for node in row if node.is_symbol and not node.is_big and node.word != "log"):
            own = symbol(node, iterate=node.name in iterates, literal=scope.strict)
            names = {each.name for each in own.below if each.is_symbol}
            moves = bool(names & (indices - scope.integers)) or len(own.below) > 1 or dotted
            if (
                names
                and moves
                and not own.odd
                and is_index(own.below, indices)
                and not node.name.endswith("bb")
            ):
                sequences.add(sequence_name(own.stem))
    scope = replace(scope, sequences=frozenset(sequences), iterates=iterates)
    if scope.strict:
        graded = (
            node for row in inner for sign, node in pairwise(row) if sign.sign == r"\nabla" and node.is_symbol
        )
        scope = replace(scope, functions=scope.functions | {name_of(symbol(node), scope) for node in graded})
    alone, applied = set(scope.alone), set(scope.applied)
    for row in rows:
        _find_uses(row, scope, alone, applied)
    return replace(scope, alone=frozenset(alone), applied=frozenset(applied))


def respelled(row: Row, aliases: Mapping[str, str]) -> Row:
    return tuple(
        replace(
            node,
            name=aliases.get(node.name, node.name) if node.is_symbol else node.name,
            parts=tuple(respelled(part, aliases) for part in node.parts),
            sub=respelled(node.sub, aliases),
            sup=respelled(node.sup, aliases),
        )
        for node in row
    )


def _indices(below: Row) -> set[str]:
    """The letters that an operator with this subscript may run over the integers."""
    sides = split(below, RELATIONS)
    side = sides[1] if len(sides) == 3 else sides[0]
    whole = len(sides) != 2 or has(below, ("=",)) or any(node.fence in ("[", r"\{") for node in sides[1])
    return {node.name for node in side if node.kind == "letter" and (whole or node.text in INDEX_LETTERS)}


def _iterates(rows: list[Row]) -> set[str]:
    inside = [node.parts[0] for row in rows for node in row if node.fence in (r"\|", r"\langle")]
    starred = {
        node.name for row in rows for node in row if node.is_symbol and has(node.sup[:1], ("*", r"\star"))
    }
    candidates = [
        node for row in inside for node in row if node.name[:1] in "gmuvwxyz" or node.name in starred
    ]
    candidates += [node for row in rows for node in row if node.name in starred and node.name[:1] in "wxyz"]
    return {
        node.name
        for node in candidates
        if node.is_symbol
        and any(each.text in ("k", "t", "n") for each in node.sup)
        and is_index(node.sup, ())
    }


def _find_uses(row: Row, scope: Scope, alone: set[str], applied: set[str], *, listed: bool = False) -> None:
    """A whole argument, as in KL(μ, ν), is no sign of a number; nor is the d of dμ."""
    for place, node in enumerate(row):
        before = row[place - 1] if place else None
        if node.is_symbol:
            name = name_of(symbol(node, iterate=node.name in scope.iterates, literal=scope.strict), scope)
            bracket = bracket_after(row, place)
            beside = [*row[max(place - 1, 0) : place], *row[place + 1 : place + 2]]
            if before and before.sign == r"\nabla":
                applied.add(name)
            elif bracket and bracket.gap < THIN:
                if is_list(bracket.parts[0]) or is_lone(bracket.parts[0]):
                    applied.add(name)
            elif not (listed and all(each.sign in INFIX - SIGNS - TIMES - {"/"} for each in beside)):
                alone.update([] if before and before.text in ("d", r"\partial") else [name])
        for part in (*node.parts, node.sup, *[node.sub] * node.is_big):
            argument = bool(node.fence and before and before.is_symbol and not is_sum(part) and is_list(part))
            _find_uses(part, scope, alone, applied, listed=argument)
