"""The grammar's parse tree to our own, refusing what has two readings."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NoReturn

from lark import Token, Tree, v_args
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive

from boundcheck.exact.rationals import MAX_DIGITS, read_decimal
from boundcheck.language.names import (
    EXPECTATION_NAMES,
    INFINITY,
    SPELLINGS,
    Names,
    Place,
    normal_name,
    read_name,
    refuse_unknown_function,
)
from boundcheck.language.printing import GREEK, number_text, to_text
from boundcheck.language.tokens import LOG_TO_BASE, Lexicon
from boundcheck.language.tree import (
    ASYMPTOTIC,
    BINDERS,
    CONNECTIVES,
    CONSTANTS,
    EXPECTATIONS,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    infinity,
    is_condition,
    op,
    variables,
)
from boundcheck.runtime.errors import LimitError

MAX_TOTAL_DIGITS = 20 * MAX_DIGITS

_SIGNS = {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "=": "==", "≲": "<~", "≳": ">~"}
_JOINING = (*RELATIONS, *CONNECTIVES, *ASYMPTOTIC)
_OVER_CONDITIONS = ("ind", "forall", "for_real")
_FUNCTION_LETTERS = ("f", "g", "h", "F", "phi", "psi", "φ", "ψ", "Phi", "Φ", "ell")
_LIKE_EULERS_NUMBER = re.compile(r"([2-9]|[1-9]\d)e([-+−])([12])")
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

    def __init__(self, names: Names, lexicon: Lexicon, text: str, for_display: bool) -> None:
        super().__init__(visit_tokens=False)
        self._lexicon = lexicon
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
            if name == "∞":
                Place(self._text, offset).refuse(
                    "Leave out a bound at infinity: ∞ is only the end of a range."
                )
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
            last, following = _end(left.expr, -1), _end(right.expr, 0)
            bracketed = (
                "membership" in (left.shape, right.shape) or is_condition(last) or is_condition(following)
            )
            if variables(last) and variables(following) and not bracketed:
                place.refuse("This comma has two readings: 'and', or a list as in '0 < x, y < 1'. Use 'and'.")
        return self._at(first.first, op("and", *(part.expr for part in parts)))

    def implication(self, premise: Part, arrow: Token, conclusion: Part) -> Part:
        if not (is_condition(premise.expr) and is_condition(conclusion.expr)):
            self._at(arrow, premise.expr).place.refuse(
                f"'{arrow}' joins two conditions. For 'at least', write >=."
            )
        pairs = [(premise.expr, conclusion.expr), (conclusion.expr, premise.expr)][
            : 1 + (arrow.type == "IFF")
        ]
        return self._at(premise.first, op("and", *(op("or", op("not", a), b) for a, b in pairs)))

    def membership(self, member: Part, _: Token, start: Token, parts: tuple[Part, ...], stop: Token) -> Part:
        x = _number(member)
        if (start, stop) == ("{", "}"):
            return self._at(member.first, op("or", *(op("==", x, _number(part)) for part in parts)))
        if len(parts) != 2 or start == "{" or stop == "}":
            self._at(start, x).place.refuse("Write a range as x in [0, 1), or a set as x in {0, 1}.")
        low, high = map(self._limit, parts)
        limits = [op("<=" if start == "[" else "<", low, x)] * (infinity(low) != -1)
        limits += [op("<=" if stop == "]" else "<", x, high)] * (infinity(high) != 1)
        if infinity(low) == 1 or infinity(high) == -1:
            self._at(start, x).place.refuse("This range is empty.")
        return self._at(member.first, op("and", *limits) if limits else op("==", x, x), "membership")

    def _limit(self, part: Part) -> Expr:
        """The end of a range, which may be infinite."""
        match part.expr:
            case Var(name) | Op("neg", [Var(name)]) if (
                name in INFINITY and name not in self._lexicon.declared
            ):
                offset = min(
                    at for at, each in self._names.items() if each == name and at >= part.place.offset
                )
                del self._names[offset]
                self._used.infinite.setdefault(name, part.place)
                return op("inf") if isinstance(part.expr, Var) else op("neg", op("inf"))
        return _number(part)

    def disjunction(self, *parts: Part) -> Part:
        return self._at(parts[0].first, op("or", *map(as_condition, parts)))

    def conjunction(self, *parts: Part) -> Part:
        return self._at(parts[0].first, op("and", *map(as_condition, parts)))

    def negation(self, word: Token, part: Part) -> Part:
        return self._at(word, op("not", as_condition(part)))

    def comparison(self, *children: Any) -> Part:
        sides = pairwise(map(_number, children[::2]))
        links = [
            op(_SIGNS.get(sign, str(sign)), *pair) for sign, pair in zip(children[1::2], sides, strict=True)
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
            callee = (self._lexicon.functions or {}).get(SPELLINGS.get(name, name))
            if name.type == "NAME" and callee and callee.reserved and name not in self._lexicon.declared:
                left.place.refuse(
                    f"Write {SPELLINGS.get(name, name)}(…) with its argument in round brackets."
                )
        if left.shape == "name" and right.first == "(":
            lone = isinstance(right.expr, Var | Num) and right.shape == "group"
            if lone or left.first in _FUNCTION_LETTERS:
                self._used.slips[
                    f"{left.first}(…) is read as a product, as {left.first} is a variable. "
                    f"For a function, declare '{left.first}: function'."
                ] = None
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
        if slip := _LIKE_EULERS_NUMBER.fullmatch(token):
            self._used.slips[
                f"{token} is read as {number_text(value)}. For Euler's number, write {slip[1]}*e {slip[2]} {slip[3]}."
            ] = None
        self._digits += value.height_bits() * 3 // 10
        if self._digits > MAX_TOTAL_DIGITS:
            raise LimitError(f"The numbers of an expression may have {MAX_TOTAL_DIGITS:,} digits in all.")
        spelled = self._for_display and not token.isdigit()
        return self._at(token, Var(token.replace("−", "-").lower()) if spelled else Num(value), "number")

    def name(self, token: Token) -> Part:
        place = Place(self._text, token.start_pos or 0)
        name = "∞" if token == "∞" else read_name(str(token), place)
        if name in CONSTANTS or (name == "euler_gamma" and name not in self._lexicon.declared):
            return self._at(token, op(name))
        if _BRACKET.match(self._text, token.end_pos or 0):
            self._used.note(name, place, alone=False)
        else:
            self._names[place.offset] = name
        return self._at(token, Var(name), "name")

    def group(self, bracket: Token, part: Part) -> Part:
        return self._at(bracket, part.expr, "group")

    def bars(self, bar: Token, part: Part, _: Token) -> Part:
        return self._at(bar, op("abs" if bar == "|" else "norm", _number(part)))

    def term(self, token: Token, bracket: Token, parts: tuple[Part, ...]) -> Part:
        place = Place(self._text, token.start_pos or 0)
        if len(parts) > 1:
            place.refuse("A sequence has one index. Matrices are not in the language.")
        name = read_name(token.removesuffix("_") if bracket == "{" else str(token), place)
        if name == "log":
            place.refuse("Write log(x, b) for the logarithm to the base b.")
        return self._at(token, op("at", Var(name), _number(parts[0])))

    def application(self, term: Part, _: Token, parts: tuple[Part, ...]) -> Part:
        if len(parts) > 1:
            term.place.refuse("An unknown function takes one argument.")
        return self._at(term.first, op("apply", term.expr, _number(parts[0])))

    def arguments(self, *children: Any) -> tuple[Part, ...]:
        return children[::2]

    def call(self, token: Token, bracket: Token, parts: tuple[Part, ...]) -> Part:
        name, place = normal_name(token), Place(self._text, token.start_pos or 0)
        functions = self._lexicon.functions
        if name in self._lexicon.unknown_functions:
            return self.application(self._at(token, Var(name)), bracket, parts)
        name = name if functions and name in functions else SPELLINGS.get(name, name)
        if name in EXPECTATION_NAMES and name not in (functions or ()):
            refuse_unknown_function(name, place, ())
        if name == "log" and len(parts) == 2:
            return self._at(token, op("/", *(op("log", _number(part)) for part in parts)))
        if functions is not None and name not in functions:
            if not (base := LOG_TO_BASE.fullmatch(name)) or len(parts) > 1:
                refuse_unknown_function(name, place, functions)
            spelled = token.update(value=base[1] or base[2])
            below = self.number(spelled) if spelled.isdigit() else self.name(spelled)
            return self._at(token, op("/", op("log", _number(parts[0])), op("log", below.expr)))
        if functions is not None and not functions[name].takes(len(parts)):
            place.refuse(f"Write {functions[name].usage}: it cannot take {len(parts)} argument(s).")
        first = as_condition(parts[0]) if name in _OVER_CONDITIONS else _number(parts[0])
        if name not in BINDERS:
            return self._at(token, op(name, first, *map(_number, parts[1:])))
        if len(parts) not in ((2, 3) if name == "diff" else (4,)) or parts[1].shape != "name":
            usage = "diff(body, x)" if name == "diff" else f"{name}(body, i, low, high)"
            parts[:2][-1].place.refuse(f"The index belongs here: write {usage}.")
        ends = [_number(parts[-1])] if name == "diff" else map(self._limit, parts[2:])
        return self._at(token, op(name, first, parts[1].expr, *ends))

    def expectation(self, token: Token, _: Token, body: Part, *draws: Part) -> Part:
        name = EXPECTATION_NAMES[token]
        inside = as_condition(body) if name == "P" else _number(body)
        random = [each for draw in draws for each in drawn(draw.expr)[1]]
        if len(set(random)) < len(random):
            draws[-1].place.refuse("A random variable is drawn twice.")
        return self._at(token, op(name, inside, *(draw.expr for draw in draws)))

    def law(self, name: Token, *rest: Any) -> Part:
        if name in (*BINDERS, *EXPECTATIONS, "neg"):
            self._at(name, Var(name)).place.refuse(f"Unknown law '{name}'.")
        return self._at(name, op(str(name), *map(_number, rest[1] if len(rest) > 1 else ())))

    def draw(self, *children: Any) -> Part:
        return self._drawn("~", children[:-1:2], children[-1])

    def copies(self, *children: Any) -> Part:
        return self._drawn("~[]", children[:-1:4], children[-1])

    def _drawn(self, how: str, tokens: tuple[Token, ...], law: Part) -> Part:
        names = [read_name(str(token), law.place) for token in tokens]
        if len(set(names) - set(CONSTANTS)) < len(names):
            law.place.refuse("Each random variable needs a name of its own.")
        for name in names:
            self._used.note(name, law.place, alone=True)
        return self._at(tokens[0], op(how, law.expr, *map(Var, names)))


def _end(expr: Expr, side: int) -> Expr:
    """The first (0) or the last (-1) number in a condition."""
    return _end(expr.args[side], side) if isinstance(expr, Op) and expr.name in _JOINING else expr


def _two_readings(part: Part, one: Expr, other: Expr) -> NoReturn:
    part.place.refuse(
        f"This has two readings: {to_text(one)} or {_left_first(other)}. Write the one you mean."
    )


def _left_first(product: Expr) -> str:
    assert isinstance(product, Op)
    return f"({to_text(product.args[0])})*{to_text(op('*', op('pi'), *product.args[1:])).removeprefix('pi*')}"
