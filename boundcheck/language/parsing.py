"""Text to tree. Nothing that a user types is ever evaluated as Python."""

import os
import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib.util import cache_from_source
from pathlib import Path
from typing import NoReturn

import lark
from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from boundcheck.language.building import Builder, Part, as_condition
from boundcheck.language.names import Names, Place
from boundcheck.language.tokens import (
    BAR_ADVICE,
    Callee,
    Lexicon,
    applied,
    classified,
    joined_subscripts,
    standing_alone,
)
from boundcheck.language.tree import Expr
from boundcheck.runtime.errors import LimitError

MAX_LENGTH = 250_000

_ADVICE = {
    "|": BAR_ADVICE,
    **dict.fromkeys("⌊⌋⌈⌉", "Write floor(x) or ceil(x)."),
    "∑": "Write sum(term, i, low, high).",
    "∏": "Write prod(factor, i, low, high).",
    "∫": "Write integral(body, x, low, high).",
    **dict.fromkeys("$\\", "LaTeX is not read here: write sqrt(x), log(x), a/b and <=."),
    "&": "Write 'and'.",
    "%": "Write 5/100 for 5%, and mod(a, b) for a remainder.",
    ",": "Write decimals with a point, and join conditions with 'and'.",
    "@": "Matrices are not in the language. Write dot(u, v) for an inner product.",
}


@dataclass
class Parser:
    """Parses the texts of one claim, and then checks the readings that depend on all of them."""

    lexicon: Lexicon = field(default_factory=Lexicon)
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
        self.names.refuse_second_readings(declared, self.lexicon.functions or ())

    def _read(self, text: str, start: str) -> Part:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"An expression may have at most {MAX_LENGTH:,} characters.")
        parser = _grammar().parse_interactive(start=start)
        try:
            for token in classified(text, _lexed(text), self.lexicon):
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
        return Builder(self.names, self.lexicon, text, self.for_display).build(tree)


def survey(texts: Iterable[str]) -> tuple[set[str], set[tuple[str, bool]]]:
    """The names that stand alone, and those before a round bracket, each with whether a list follows."""
    alone: set[str] = set()
    called: set[tuple[str, bool]] = set()
    for text in texts:
        try:
            tokens = _lexed(text[:MAX_LENGTH])
            alone.update(standing_alone(tokens))
            called.update(applied(tokens))
        except (UnexpectedCharacters, LimitError):
            continue  # parsing the text says what is wrong with it
    return alone, called


def parse(text: str, *, declared: Collection[str] = (), unknown_functions: Collection[str] = ()) -> Expr:
    """The plain form that `to_text` writes, in which every name before a bracket is applied."""
    return Parser(Lexicon(declared=declared, unknown_functions=unknown_functions)).expression(text)


def parse_typed(text: str, functions: Mapping[str, Callee]) -> Expr:
    """One self-contained text as a person types it, in which `m(m - 1)` is a product."""
    parser = Parser(Lexicon(functions, alone=survey([text])[0]))
    expr = parser.expression(text)
    parser.finish(parser.names.alone)
    return expr


@lru_cache(maxsize=64)
def _lexed(text: str) -> list[Token]:
    # `Lark.lex` would build a new lexer for each text.
    return joined_subscripts(list(_grammar().parse_interactive(text, "expression").lexer_thread.lex(None)))


@cache
def _grammar() -> Lark:
    """Building its tables takes longer than most proofs, so they are kept beside Python's bytecode."""
    source = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    build = partial(Lark, source, parser="lalr", lexer="basic", start=["expression", "draw", "bar"])
    version = zlib.crc32(f"{source}{lark.__version__}".encode())
    kept = Path(cache_from_source(__file__)).with_suffix(f".{version}.lark")
    if os.path.exists(kept):
        return build(cache=str(kept))
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
    grammar = build(cache=(own := f"{kept}.{os.getpid()}"))
    with suppress(OSError):
        os.replace(own, kept)  # so that no other process reads half of it
    return grammar


def _unexpected(text: str, offset: int, found: str) -> NoReturn:
    Place(text, offset).refuse(f"Unexpected '{found[:20]}'. {_ADVICE.get(found, '')}".strip())
