"""Text to tree. Nothing that a user types is ever evaluated as Python."""

import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from itertools import pairwise, zip_longest
from typing import Any, NoReturn

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken, v_args
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive

from boundcheck.exact.rationals import read_decimal
from boundcheck.formulas.printing import GREEK, to_text
from boundcheck.formulas.tree import (
    CONSTANTS,
    FUNCTIONS,
    LAWS,
    MAX_DEPTH,
    Expr,
    Num,
    Op,
    Var,
    is_condition,
    op,
)
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean

MAX_LENGTH = 250_000

_SPELLINGS = {
    "≤": "<=",
    "⩽": "<=",
    "≥": ">=",
    "⩾": ">=",
    "≠": "!=",
    "=": "==",
    "ln": "log",
    "√": "sqrt",
    "π": "pi",
}
_EXPECTATIONS = {"E": "E", "𝔼": "E", "P": "P", "Pr": "P", "ℙ": "P"}
_BUILT_IN = frozenset(FUNCTIONS) | {"ln", "√"}
_ADVICE = {
    "|": "Write abs(x) for |x|, and 'or' for ||.",
    "\\": "LaTeX is not read: write sqrt(x), log(x), a/b and <=.",
    "&": "Write 'and'.",
    "%": "Write 5/100 for 5%, and a - b*floor(a/b) for a remainder.",
    "∞": "Leave out a bound at infinity.",
    ",": "Write decimals with a point, and join conditions with 'and'.",
}


@dataclass(frozen=True)
class Place:
    """A position in a user's text, for messages."""

    text: str
    offset: int

    def refuse(self, problem: str) -> NoReturn:
        start = max(0, self.offset - 50)
        excerpt = "".join(" " if char.isspace() else char for char in self.text[start : self.offset + 30])
        pointer = " " * (self.offset - start) + "^"
        raise BoundcheckError(f"column {self.offset + 1}: {problem}\n  {excerpt}\n  {pointer}")


@dataclass
class Reader:
    """Parses the texts of one claim, and then checks the readings that depend on all of them."""

    functions: Collection[str] = ()
    """Names that may be called, besides the built-in ones."""
    alone: dict[str, Place] = field(default_factory=dict)
    """Each variable that stands by itself somewhere."""
    applied: dict[str, Place] = field(default_factory=dict)
    """Each variable that stands where a function could, as in `m(m-1)`."""

    def expression(self, text: str) -> Expr:
        return self._read(text, "expression").expr

    def condition(self, text: str) -> Expr:
        return _condition(self._read(text, "expression"))

    def draw(self, text: str) -> Expr:
        return self._read(text, "draw").expr

    def finish(self, declared: Collection[str] = ()) -> None:
        """Refuse the names that have two readings."""
        known = {*self.alone, *declared}
        for name, place in self.applied.items():
            if name in _EXPECTATIONS and name not in known:
                place.refuse(f"Write {name}[…] with square brackets.")
            if name not in known:
                hint = did_you_mean(name, [*_BUILT_IN - {"√"}, *self.functions])
                place.refuse(f"Unknown function '{name}'.{hint} For a product, write {name}*(…).")
        for name, place in self.alone.items():
            parts = (
                None
                if name in declared or name in GREEK
                else _spelled_by(name, (known | set(CONSTANTS)) - {name})
            )
            if parts:
                place.refuse(
                    f"'{name}' has two readings: the product {'*'.join(parts)}, or a variable {name}"
                    " of its own. Write the product with *, or rename the variable."
                )
            spelled = unicodedata.name(name[0], "").removeprefix("GREEK SMALL LETTER ").lower()
            if len(name) == 1 and spelled.replace("lamda", "lambda") in known:
                place.refuse(f"'{name}' and its spelled-out name both appear. Use one, or rename the other.")

    def _read(self, text: str, start: str) -> "_Part":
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
        return _Builder(self, text).build(tree)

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
            elif token.type == "NAME" and after == "(" and (token in _BUILT_IN or token in self.functions):
                token = token.update(type="FUNCTION")
            elif token in _EXPECTATIONS and after == "[":
                token = token.update(type="EXPECTATION")
            yield token


def parse(text: str, *, functions: Collection[str] = ()) -> Expr:
    """One self-contained expression or condition."""
    reader = Reader(functions)
    expr = reader.expression(text)
    reader.finish(reader.alone)
    return expr


def normal_name(name: str) -> str:
    """One spelling for names that look the same, such as ϵ and ε."""
    return unicodedata.normalize("NFKC", name)


@cache
def _grammar() -> Lark:
    source = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(source, parser="lalr", lexer="basic", start=["expression", "draw"])


def _unexpected(text: str, offset: int, found: str) -> NoReturn:
    Place(text, offset).refuse(f"Unexpected '{found[:20]}'. {_ADVICE.get(found, '')}".strip())


def _spelled_by(name: str, others: set[str]) -> list[str] | None:
    """Other names that, written side by side, spell this one."""
    spellings: dict[int, list[str]] = {0: []}
    for start in range(len(name)):
        for other in sorted(others) if start in spellings else ():
            if name.startswith(other, start):
                spellings.setdefault(start + len(other), [*spellings[start], other])
    return spellings.get(len(name))


@dataclass(frozen=True)
class _Part:
    """A subtree, with what is needed of its spelling to spot a second reading."""

    expr: Expr
    place: Place
    first: Token
    """The token that it starts with; for a group, an opening bracket."""
    shape: str = ""
    """The grammar's rule, for the few that matter: name, number, power, adjacent, factorial."""
    pieces: "tuple[_Part, ...]" = ()


def _number(part: _Part) -> Expr:
    if is_condition(part.expr):
        part.place.refuse("A condition stands where a number belongs. Write ind(…) for its indicator.")
    return part.expr


def _condition(part: _Part) -> Expr:
    if not is_condition(part.expr):
        part.place.refuse("A comparison such as 'a <= b' belongs here, not a number.")
    return part.expr


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, _Part]):
    """One method for each rule of the grammar."""

    def __init__(self, reader: Reader, text: str) -> None:
        super().__init__(visit_tokens=False)
        self._reader = reader
        self._text = text
        self._names: dict[int, str] = {}

    def build(self, tree: Tree[Token]) -> _Part:
        try:
            part = self.transform(tree)
        except VisitError as error:
            raise error.orig_exc from None
        for offset, name in sorted(self._names.items()):
            self._reader.alone.setdefault(name, Place(self._text, offset))
        return part

    def _at(self, token: Token, expr: Expr, shape: str = "") -> _Part:
        return _Part(expr, Place(self._text, token.start_pos or 0), token, shape)

    def expression(self, part: _Part) -> _Part:
        return part

    def disjunction(self, *parts: _Part) -> _Part:
        return self._at(parts[0].first, op("or", *map(_condition, parts)))

    def conjunction(self, *parts: _Part) -> _Part:
        return self._at(parts[0].first, op("and", *map(_condition, parts)))

    def negation(self, word: Token, part: _Part) -> _Part:
        return self._at(word, op("not", _condition(part)))

    def comparison(self, *children: Any) -> _Part:
        sides = pairwise(map(_number, children[::2]))
        links = [
            op(_SPELLINGS.get(sign, str(sign)), *pair)
            for sign, pair in zip(children[1::2], sides, strict=True)
        ]
        return self._at(children[0].first, op("and", *links))

    def sum(self, first: _Part, *rest: Any) -> _Part:
        terms = [self.signed(sign, part).expr for sign, part in zip(rest[::2], rest[1::2], strict=True)]
        return self._at(first.first, op("+", _number(first), *terms))

    def product(self, first: _Part, *rest: Any) -> _Part:
        factors = [_number(first)]
        for sign, part in zip(rest[::2], rest[1::2], strict=True):
            if sign.type == "TIMES":
                factors.append(_number(part))
                continue
            top = op("*", *factors)
            factors = [op("/", top, _number(part))]
            if part.shape == "adjacent":
                head, *tail = (piece.expr for piece in part.pieces)
                _two_readings(part.pieces[1], factors[0], op("*", op("/", top, head), *tail))
        return self._at(first.first, op("*", *factors))

    def signed(self, sign: Token, part: _Part) -> _Part:
        expr = op("neg", _number(part)) if sign.type == "MINUS" else _number(part)
        if part.shape == "adjacent":
            return replace(part, expr=expr, pieces=(self.signed(sign, part.pieces[0]), *part.pieces[1:]))
        return self._at(sign, expr, "number" if part.shape == "number" else "")

    def adjacent(self, *parts: _Part) -> _Part:
        for left, right in pairwise(parts):
            self._check_neighbours(left, right)
        return replace(self._at(parts[0].first, op("*", *map(_number, parts)), "adjacent"), pieces=parts)

    def _check_neighbours(self, left: _Part, right: _Part) -> None:
        name, opens = left.first, right.first in ("(", "[", "{")
        if name.type == "NAME" and name in _BUILT_IN:
            left.place.refuse(f"Write {_SPELLINGS.get(name, name)}(…) with its argument in round brackets.")
        if right.first.type == "NUMBER":
            right.place.refuse("An operator is missing before this number.")
        if left.shape == "power" and left.pieces[1].shape == "number" and right.first.type == "NAME":
            base, exponent = (piece.expr for piece in left.pieces)
            if not self._text[right.place.offset - 1].isspace():
                _two_readings(
                    right, op("^", base, op("*", exponent, right.expr)), op("*", left.expr, right.expr)
                )
        # `f(x)`, `sin x` and `sin^2(x)` are products only if the name is a variable elsewhere too.
        word = len(name) > 1 and name.isascii() and name.isalpha() and name.lower() not in GREEK
        if left.place.offset in self._names and (word or (opens and left.shape == "name")):
            self._reader.applied.setdefault(self._names.pop(left.place.offset), left.place)

    def power(self, base: _Part, _: Token, exponent: _Part) -> _Part:
        part = self._at(base.first, op("^", _number(base), _number(exponent)), "power")
        return replace(part, pieces=(base, exponent))

    def factorial(self, part: _Part, bang: Token) -> _Part:
        if part.shape == "factorial":
            self._at(bang, part.expr).place.refuse("'!!' has two readings: (n!)!, or the double factorial.")
        return self._at(part.first, op("factorial", _number(part)), "factorial")

    def superscript(self, base: _Part, digits: Token) -> _Part:
        exponent = read_decimal(normal_name(digits).replace("−", "-"))
        return self._at(base.first, op("^", _number(base), Num(exponent)))

    def number(self, token: Token) -> _Part:
        return self._at(token, Num(read_decimal(token.replace("−", "-"))), "number")

    def name(self, token: Token) -> _Part:
        name = "pi" if token == "π" else normal_name(token)
        if name in CONSTANTS:
            return self._at(token, op(name))
        self._names[token.start_pos or 0] = name
        return self._at(token, Var(name), "name")

    def group(self, bracket: Token, part: _Part) -> _Part:
        return self._at(bracket, part.expr)

    def arguments(self, *parts: _Part) -> tuple[_Part, ...]:
        return parts

    def call(self, token: Token, _: Token, parts: tuple[_Part, ...]) -> _Part:
        name, place = _SPELLINGS.get(token, str(token)), Place(self._text, token.start_pos or 0)
        wanted = FUNCTIONS.get(name, len(parts))
        if len(parts) != (wanted or max(2, len(parts))):
            place.refuse(f"{token} takes {wanted or 'at least 2'} argument(s), not {len(parts)}.")
        if name == "sum" and parts[1].shape != "name":
            parts[1].place.refuse("The index belongs here: write sum(term, i, low, high).")
        return self._at(token, op(name, *map(_condition if name == "ind" else _number, parts)))

    def expectation(self, token: Token, _: Token, body: _Part, *draws: _Part) -> _Part:
        name = _EXPECTATIONS[token]
        inside = _condition(body) if name == "P" else _number(body)
        return self._at(token, op(name, inside, *(draw.expr for draw in draws)))

    def draw(self, *children: Any) -> _Part:
        *tokens, law, _, parts = children
        place = Place(self._text, law.start_pos)
        if law not in LAWS:
            place.refuse(f"Unknown law '{law}'.{did_you_mean(law, LAWS)}")
        names = [self.name(token).expr for token in tokens]
        usage, fits = {
            "Binomial": ("X ~ Binomial(n, p)", (len(names), len(parts)) == (1, 2)),
            "Hypergeometric": (
                "X ~ Hypergeometric(population, marked, draws)",
                (len(names), len(parts)) == (1, 3),
            ),
            "Multinomial": (
                "X, Y ~ Multinomial(n, p, q), one probability for each name",
                len(parts) == len(names) + 1,
            ),
        }[law]
        if not fits or len({name for name in names if isinstance(name, Var)}) < len(names):
            place.refuse(f"Write {usage}.")
        return self._at(tokens[0], op("~", op(str(law), *map(_number, parts)), *names))


def _two_readings(part: _Part, one: Expr, other: Expr) -> NoReturn:
    part.place.refuse(
        f"This has two readings: {to_text(one)} or {_left_first(other)}. Write the one you mean."
    )


def _left_first(product: Expr) -> str:
    assert isinstance(product, Op)
    return f"({to_text(product.args[0])})*{to_text(op('*', *product.args[1:]))}"
