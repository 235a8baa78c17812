"""The grammar's parse tree to our own, refusing what has two readings."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NoReturn

from lark import Token, Tree, v_args
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive

from boundcheck.exact.rationals import MAX_DIGITS, read_decimal
from boundcheck.language.names import BUILT_IN, EXPECTATIONS, Names, Place, normal_name, read_name
from boundcheck.language.printing import GREEK, to_text
from boundcheck.language.tree import (
    CONSTANTS,
    FUNCTIONS,
    LAWS,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    is_condition,
    op,
    variables,
)
from boundcheck.runtime.errors import LimitError, did_you_mean

MAX_TOTAL_DIGITS = 20 * MAX_DIGITS

_SPELLINGS = {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "=": "==", "ln": "log", "√": "sqrt"}
_DIGIT_COMMA_DIGIT = re.compile(r"\d,\d")
_BRACKET = re.compile(r"\s*[(\[{]")


@dataclass(frozen=True)
class Part:
    """A subtree, with what is needed of its spelling to spot a second reading."""

    expr: Expr
    place: Place
    first: Token
    """The token that it starts with; for a group, an opening bracket."""
    shape: str = ""
    """The grammar's rule, for the few that matter: name, number, power, adjacent, factorial."""
    pieces: "tuple[Part, ...]" = ()


def _number(part: Part) -> Expr:
    if is_condition(part.expr):
        part.place.refuse("A condition stands where a number belongs. Write ind(…) for its indicator.")
    return part.expr


def as_condition(part: Part) -> Expr:
    if not is_condition(part.expr):
        part.place.refuse("A comparison such as 'a <= b' belongs here, not a number.")
    return part.expr


@v_args(inline=True)
class Builder(Transformer_NonRecursive[Token, Part]):
    """One method for each rule of the grammar."""

    def __init__(self, names: Names, text: str, for_display: bool) -> None:
        super().__init__(visit_tokens=False)
        self._used = names
        self._text = text
        self._names: dict[int, str] = {}
        self._digits = 0
        self._for_display = for_display

    def build(self, tree: Tree[Token]) -> Part:
        try:
            part = self.transform(tree)
        except VisitError as error:
            raise error.orig_exc from None
        for offset, name in sorted(self._names.items()):
            self._used.note(name, Place(self._text, offset), alone=True)
        return part

    def _at(self, token: Token, expr: Expr, shape: str = "") -> Part:
        return Part(expr, Place(self._text, token.start_pos or 0), token, shape)

    def expression(self, first: Part, *rest: Any) -> Part:
        """A comma between conditions is `and`, unless it may be part of a number or of a list of variables."""
        parts = [first, *rest[1::2]]
        for comma, (left, right) in zip(rest[::2], pairwise(parts), strict=True):
            place = Place(self._text, comma.start_pos)
            if _DIGIT_COMMA_DIGIT.match(self._text, place.offset - 1):
                place.refuse("Write decimals with a point, and large numbers without commas.")
            if not (is_condition(left.expr) and is_condition(right.expr)):
                place.refuse("Give each variable its own comparison, as in 'x > 0, y > 0'.")
            if variables(_end(left.expr, -1)) and variables(_end(right.expr, 0)):
                place.refuse("This comma has two readings: 'and', or a list as in '0 < x, y < 1'. Use 'and'.")
        return self._at(first.first, op("and", *(part.expr for part in parts)))

    def disjunction(self, *parts: Part) -> Part:
        return self._at(parts[0].first, op("or", *map(as_condition, parts)))

    def conjunction(self, *parts: Part) -> Part:
        return self._at(parts[0].first, op("and", *map(as_condition, parts)))

    def negation(self, word: Token, part: Part) -> Part:
        return self._at(word, op("not", as_condition(part)))

    def comparison(self, *children: Any) -> Part:
        sides = pairwise(map(_number, children[::2]))
        links = [
            op(_SPELLINGS.get(sign, str(sign)), *pair)
            for sign, pair in zip(children[1::2], sides, strict=True)
        ]
        return self._at(children[0].first, op("and", *links))

    def sum(self, first: Part, *rest: Any) -> Part:
        terms = [self.signed(sign, part).expr for sign, part in zip(rest[::2], rest[1::2], strict=True)]
        return self._at(first.first, op("+", _number(first), *terms))

    def product(self, first: Part, *rest: Any) -> Part:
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

    def signed(self, sign: Token, part: Part) -> Part:
        expr = op("neg", _number(part)) if sign.type == "MINUS" else _number(part)
        if part.shape == "adjacent":
            return replace(part, expr=expr, pieces=(self.signed(sign, part.pieces[0]), *part.pieces[1:]))
        return self._at(sign, expr, "number" if part.shape == "number" else "")

    def adjacent(self, *parts: Part) -> Part:
        for left, right in pairwise(parts):
            self._check_neighbours(left, right)
        return replace(self._at(parts[0].first, op("*", *map(_number, parts)), "adjacent"), pieces=parts)

    def _check_neighbours(self, left: Part, right: Part) -> None:
        last = left
        while last.shape == "power":
            last = last.pieces[1]
        for name in (left.first, last.first):
            if name.type == "NAME" and name in BUILT_IN:
                left.place.refuse(
                    f"Write {_SPELLINGS.get(name, name)}(…) with its argument in round brackets."
                )
        if right.first.type == "NUMBER":
            right.place.refuse("An operator is missing before this number.")
        if left.shape == "power" and left.pieces[1].shape == "number" and right.first.type == "NAME":
            base, exponent = (piece.expr for piece in left.pieces)
            if not self._text[right.place.offset - 1].isspace():
                _two_readings(
                    right, op("^", base, op("*", exponent, right.expr)), op("*", left.expr, right.expr)
                )
        # `sin x` and `sin^2(x)` are products only if the name is a variable elsewhere too.
        name = left.first
        word = len(name) > 1 and name.isascii() and name.isalpha() and name.lower() not in GREEK
        if word and left.place.offset in self._names:
            self._used.note(self._names.pop(left.place.offset), left.place, alone=False)

    def power(self, base: Part, _: Token, exponent: Part) -> Part:
        part = self._at(base.first, op("^", _number(base), _number(exponent)), "power")
        return replace(part, pieces=(base, exponent))

    def factorial(self, part: Part, bang: Token) -> Part:
        if part.shape == "factorial":
            self._at(bang, part.expr).place.refuse("'!!' has two readings: (n!)!, or the double factorial.")
        return self._at(part.first, op("factorial", _number(part)), "factorial")

    def superscript(self, base: Part, digits: Token) -> Part:
        exponent = read_decimal(normal_name(digits).replace("−", "-"))
        return self._at(base.first, op("^", _number(base), Num(exponent)))

    def number(self, token: Token) -> Part:
        value = read_decimal(token.replace("−", "-"))
        self._digits += value.height_bits() * 3 // 10
        if self._digits > MAX_TOTAL_DIGITS:
            raise LimitError(f"The numbers of an expression may have {MAX_TOTAL_DIGITS:,} digits in all.")
        spelled = self._for_display and not token.isdigit()
        return self._at(token, Var(token.replace("−", "-").lower()) if spelled else Num(value), "number")

    def name(self, token: Token) -> Part:
        place = Place(self._text, token.start_pos or 0)
        name = read_name(str(token), place)
        if name in CONSTANTS:
            return self._at(token, op(name))
        if _BRACKET.match(self._text, token.end_pos or 0):
            self._used.note(name, place, alone=False)
        else:
            self._names[place.offset] = name
        return self._at(token, Var(name), "name")

    def group(self, bracket: Token, part: Part) -> Part:
        return self._at(bracket, part.expr)

    def arguments(self, *children: Any) -> tuple[Part, ...]:
        return children[::2]

    def call(self, token: Token, _: Token, parts: tuple[Part, ...]) -> Part:
        name, place = _SPELLINGS.get(token, str(token)), Place(self._text, token.start_pos or 0)
        wanted = FUNCTIONS.get(name, len(parts))
        if len(parts) != (wanted or max(2, len(parts))):
            place.refuse(f"{token} takes {wanted or 'at least 2'} argument(s), not {len(parts)}.")
        if name == "sum" and parts[1].shape != "name":
            parts[1].place.refuse("The index belongs here: write sum(term, i, low, high).")
        return self._at(token, op(name, *map(as_condition if name == "ind" else _number, parts)))

    def expectation(self, token: Token, _: Token, body: Part, *draws: Part) -> Part:
        name = EXPECTATIONS[token]
        inside = as_condition(body) if name == "P" else _number(body)
        random = [each for draw in draws for each in drawn(draw.expr)[1]]
        if len(set(random)) < len(random):
            draws[-1].place.refuse("A random variable is drawn twice.")
        return self._at(token, op(name, inside, *(draw.expr for draw in draws)))

    def draw(self, *children: Any) -> Part:
        *tokens, law, _, parts = children
        place = Place(self._text, law.start_pos)
        if law not in LAWS:
            place.refuse(f"Unknown law '{law}'.{did_you_mean(law, LAWS)}")
        names = [self.name(token).expr for token in tokens[::2]]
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


def _end(expr: Expr, side: int) -> Expr:
    """The first (0) or the last (-1) number in a condition."""
    return _end(expr.args[side], side) if isinstance(expr, Op) and is_condition(expr) else expr


def _two_readings(part: Part, one: Expr, other: Expr) -> NoReturn:
    part.place.refuse(
        f"This has two readings: {to_text(one)} or {_left_first(other)}. Write the one you mean."
    )


def _left_first(product: Expr) -> str:
    assert isinstance(product, Op)
    return f"({to_text(product.args[0])})*{to_text(op('*', *product.args[1:]))}"
