"""Text to tree. Nothing that a user types is ever evaluated as Python."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import NoReturn

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from boundcheck.language.building import Builder, Part, as_condition
from boundcheck.language.names import BUILT_IN, EXPECTATIONS, Names, Place
from boundcheck.language.tree import MAX_DEPTH, Expr
from boundcheck.runtime.errors import LimitError

MAX_LENGTH = 250_000

_ADVICE = {
    "|": "Write abs(x) for |x|, 'or' for ||, and P[A and B]/P[B] for P[A | B].",
    **dict.fromkeys("⌊⌋⌈⌉", "Write floor(x) or ceil(x)."),
    "∑": "Write sum(term, i, low, high).",
    "∈": "Write the range as a chain, such as 0 < x <= 1.",
    "$": "Leave out the dollar signs.",
    "\\": "LaTeX is not read: write sqrt(x), log(x), a/b and <=.",
    "&": "Write 'and'.",
    "%": "Write 5/100 for 5%, and a - b*floor(a/b) for a remainder.",
    "∞": "Leave out a bound at infinity.",
    ",": "Write decimals with a point, and join conditions with 'and'.",
}


@dataclass
class Parser:
    """Parses the texts of one claim, and then checks the readings that depend on all of them."""

    functions: Collection[str] = ()
    """Names that may be called, besides the built-in ones."""
    for_display: bool = False
    """Decimals stay as they were typed, as names. Such a tree can be printed, but not evaluated."""
    names: Names = field(default_factory=Names)

    def expression(self, text: str) -> Expr:
        return self._read(text, "expression").expr

    def condition(self, text: str) -> Expr:
        return as_condition(self._read(text, "expression"))

    def draw(self, text: str) -> Expr:
        return self._read(text, "draw").expr

    def finish(self, declared: Collection[str] = ()) -> None:
        """Refuse the names that have two readings."""
        self.names.refuse_second_readings(declared, self.functions)

    def _read(self, text: str, start: str) -> Part:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"An expression may have at most {MAX_LENGTH:,} characters.")
        parser = _grammar().parse_interactive(start=start)
        try:
            for token in self._tokens(text):
                parser.feed_token(token)
            tree = parser.feed_eof()
        except UnexpectedCharacters as error:
            _unexpected(text, error.pos_in_stream or 0, error.char)
        except UnexpectedToken as error:
            if error.token.type != "$END":
                _unexpected(text, error.token.start_pos or 0, error.token)
            closers = {"RPAR": ")", "RSQB": "]", "RBRACE": "}"}
            missing = [closers[name] for name in closers if name in parser.accepts()]
            problem = f"A '{missing[0]}' is missing." if missing else "The text ends too early."
            Place(text, len(text.rstrip())).refuse(problem)
        return Builder(self.names, text, self.for_display).build(tree)

    def _tokens(self, text: str) -> Iterator[Token]:
        tokens = list(_grammar().lex(text))
        depth = 0
        for before, token, after in zip_longest([None, *tokens[:-1]], tokens, tokens[1:]) if tokens else ():
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            if depth > MAX_DEPTH:
                raise LimitError(
                    f"column {(token.start_pos or 0) + 1}: More than {MAX_DEPTH} nested brackets."
                )
            if token.type == "NAME" and before == "~":
                token = token.update(type="LAW")
            elif token.type == "NAME" and after == "(" and (token in BUILT_IN or token in self.functions):
                token = token.update(type="FUNCTION")
            elif token in EXPECTATIONS and after == "[":
                token = token.update(type="EXPECTATION")
            yield token


def parse(text: str, *, functions: Collection[str] = ()) -> Expr:
    """One self-contained expression or condition."""
    reader = Parser(functions)
    expr = reader.expression(text)
    reader.finish(reader.names.alone)
    return expr


@cache
def _grammar() -> Lark:
    source = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(source, parser="lalr", lexer="basic", start=["expression", "draw"])


def _unexpected(text: str, offset: int, found: str) -> NoReturn:
    Place(text, offset).refuse(f"Unexpected '{found[:20]}'. {_ADVICE.get(found, '')}".strip())
