"""What a name or a bar is, told by its neighbours and by what the claim declares."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from lark import Token

from boundcheck.language.names import EXPECTATION_NAMES, SPELLINGS, Place, normal_name
from boundcheck.language.tree import CONSTANTS, MAX_DEPTH
from boundcheck.runtime.errors import LimitError

_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_OPERAND_ENDS = ("NAME", "NUMBER", "RPAR", "RSQB", "RBRACE", "BANG", "SUPERSCRIPT", "CLOSE")
LOG_TO_BASE = re.compile(r"log_(\w+)|log(10)")
BAR_ADVICE = "Write 'or' for ||. Conditioning is not in the language: write P[A and B]/P[B] for P[A | B]."


class Callee(Protocol):
    """What the parser needs to know of a function."""

    @property
    def usage(self) -> str: ...

    @property
    def reserved(self) -> bool:
        """Before a round bracket it is a call, even where a variable has its name."""

    def takes(self, count: int) -> bool: ...


@dataclass
class Lexicon:
    """The meanings that names have in one claim."""

    functions: Mapping[str, Callee] | None = None
    """None for the plain form that `to_text` writes: there, every name before a bracket is applied."""
    declared: Collection[str] = ()
    """Variables, definitions and objects that the claim names outside its formulas."""
    alone: set[str] = field(default_factory=set)
    """The names that stand by themselves somewhere in the claim."""
    sequences: Collection[str] = ()
    unknown_functions: Collection[str] = ()

    def is_variable(self, name: str) -> bool:
        return name in self.declared or name in self.alone

    def calls(self, name: str, *, several: bool) -> bool:
        """Whether `name(…)` is a call. A list of several arguments is never a factor."""
        if name in self.unknown_functions or self.functions is None:
            return name not in CONSTANTS
        callee = self.functions.get(SPELLINGS.get(name, name))
        if callee is None:
            return several or (bool(LOG_TO_BASE.fullmatch(name)) and not self.is_variable(name))
        return callee.reserved or several or not self.is_variable(name)

    def indexes(self, name: str) -> bool:
        """Whether `name[…]` is a term of a sequence, and no product."""
        if name in self.sequences or self.functions is None:
            return name not in CONSTANTS
        return not (
            name in CONSTANTS or self.is_variable(name) or SPELLINGS.get(name, name) in self.functions
        )


def joined_subscripts(tokens: list[Token]) -> list[Token]:
    """`w_{1}` is the name w_1."""
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        if token == "}" and len(joined) >= 4:
            stem, brace, index = joined[-4:-1]
            if (
                _has_subscript(stem, brace)
                and re.fullmatch(r"\w+", index)
                and (index.isdigit() or index.type == "NAME")
            ):
                joined[-4:] = [stem.update(value=stem + index)]
                joined[-1].end_pos = token.end_pos
    return joined


def _has_subscript(name: Token, after: Token | None) -> bool:
    return name.type == "NAME" and after == "{" and len(name) > 1 and name.endswith("_")


def standing_alone(tokens: list[Token]) -> Iterator[str]:
    for token, after in zip(tokens, [*tokens[1:], None], strict=False):
        if token.type == "NAME" and after not in ("(", "["):
            yield normal_name(token)


def applied(tokens: list[Token]) -> Iterator[tuple[str, bool]]:
    """The names before a round bracket, and whether a list follows."""
    lists = _lists(tokens)
    for place, token in enumerate(tokens[:-1]):
        if token.type == "NAME" and tokens[place + 1] == "(" and not (place and tokens[place - 1] == "~"):
            yield from (
                []
                if _is_membership(tokens, place, lists)
                else [(normal_name(token), lists.get(place + 1, (0, False))[1])]
            )


def _lists(tokens: list[Token]) -> dict[int, tuple[int, bool]]:
    """For each opening bracket that is closed: where, and whether a comma stands directly inside."""
    found: dict[int, tuple[int, bool]] = {}
    opened: list[tuple[int, bool]] = []
    for place, token in enumerate(tokens):
        if token in _OPENING:
            opened.append((place, False))
            if len(opened) > MAX_DEPTH:
                raise LimitError(
                    f"column {(token.start_pos or 0) + 1}: More than {MAX_DEPTH} nested brackets."
                )
        elif token == "," and opened:
            opened[-1] = (opened[-1][0], True)
        elif token in _CLOSING and opened:
            start, several = opened.pop()
            found[start] = place, several
    return found


def _is_membership(tokens: list[Token], place: int, lists: dict[int, tuple[int, bool]]) -> bool:
    return place + 1 in lists and (tokens[place] == "∈" or (tokens[place] == "in" and lists[place + 1][1]))


def classified(text: str, tokens: list[Token], lexicon: Lexicon) -> Iterator[Token]:
    lists, types = _lists(tokens), dict[int, str]()
    bars: list[list[Token]] = [[]]
    """The bars that are open, inside each bracket that is."""
    before = ""
    for place, token in enumerate(tokens):
        after = tokens[place + 1] if place + 1 < len(tokens) else None
        kind = types.get(place, token.type)
        if token in _OPENING:
            bars.append([])
        elif token in _CLOSING and len(bars) > 1:
            _refuse_open(text, bars.pop())
        elif kind == "BAR":
            closes = before in _OPERAND_ENDS and bars[-1][-1:] == [token]
            kind, bars[-1] = ("CLOSE", bars[-1][:-1]) if closes else ("OPEN", [*bars[-1], token])
            if len(bars[-1]) > MAX_DEPTH:
                raise LimitError(f"More than {MAX_DEPTH} nested bars.")
            if kind == "OPEN" and all(later != token for later in tokens[place + 1 :]):
                _refuse_open(text, bars[-1])
        elif kind == "NAME":
            name = normal_name(token)
            end, several = lists.get(place + 1, (len(tokens), False))
            if before == "TILDE":
                kind = "LAW"
            elif _is_membership(tokens, place, lists):
                kind, types[place + 1], types[end] = "IN", "FROM", "TO"
            elif after == "(" and lexicon.calls(name, several=several):
                kind = "FUNCTION"
            elif after == "[" and token in EXPECTATION_NAMES and name not in lexicon.sequences:
                kind = "NAME" if token == "Var" and lexicon.is_variable(name) else "EXPECTATION"
            elif (after == "[" and lexicon.indexes(name)) or _has_subscript(token, after):
                kind = "SEQUENCE"
                takes = lexicon.functions is None or name.removesuffix("_") in lexicon.unknown_functions
                if takes and tokens[end + 1 : end + 2] == ["("]:
                    types[end + 1] = "APPLY"
        before = kind
        yield token if kind == token.type else token.update(type=kind)
    _refuse_open(text, bars[0])


def _refuse_open(text: str, bars: list[Token]) -> None:
    if bars:
        Place(text, bars[-1].start_pos or 0).refuse(f"This '{bars[-1]}' has no partner. {BAR_ADVICE}")
