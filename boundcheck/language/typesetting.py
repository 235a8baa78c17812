"""Trees as typeset mathematics, in the order in which they were written and with nothing simplified."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from boundcheck.language.printing import number_text, spelled_out
from boundcheck.language.tree import (
    ASYMPTOTIC,
    BINDERS,
    EXPECTATIONS,
    OVER_INTEGERS,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    chain,
    drawn,
    number,
    op,
)

# How tightly each form holds together; a part is bracketed when its place asks for more.
_OR, _AND, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(7)
_SUBSCRIPTED = re.compile(r"(.+?)_?((?<=_).+|\d*)")


class _Set(NamedTuple):
    markup: str
    strength: int
    numeric: bool = False
    """It starts with a number or a fraction, so a product needs a dot before it."""


@dataclass(frozen=True)
class Notation:
    """A markup language. `forms` has a `%s` template for each layout, and for each operator with its own sign."""

    forms: Mapping[str, str]
    word: Callable[[str], str]
    """A variable's name, or its subscript. Greek letters arrive spelled out."""
    function: Callable[[str], str]

    def __call__(self, expr: Expr) -> str:
        return self._set(expr).markup

    def _form(self, name: str, *parts: str) -> str:
        return self.forms[name] % parts

    def _joined(self, name: str, parts: list[str]) -> str:
        return reduce(lambda left, right: self._form(name, left, right), parts)

    def _at(self, level: int, expr: Expr) -> _Set:
        part = self._set(expr)
        return part if part.strength >= level else _Set(self._form("brackets", part.markup), _ATOM)

    def _set(self, expr: Expr) -> _Set:
        match expr:
            case Num():
                return self._number(expr)
            case Var(name):
                return self._decimal(name) if name[0] in ".0123456789" else _Set(self._name(name), _ATOM)
            case Op("and", args) if links := chain(args):
                markup = self(links[0].args[0])
                for link in links:
                    markup = self._form(link.name, markup, self(link.args[1]))
                return _Set(markup, _RELATION)
            case Op("and" | "or" as name, args):
                parts = [self._at(_AND, arg).markup for arg in args]
                return _Set(self._joined(name, parts), _AND if name == "and" else _OR)
            case Op("not", [inner]):
                return _Set(self._form("not", self._at(_ATOM, inner).markup), _RELATION)
            case Op("+", [first, *rest]):
                markup = self._set(first).markup
                for term in rest:
                    markup = self._plus(markup, term)
                return _Set(markup, _SUM)
            case Op("neg", [inner]):
                return _Set(self._form("neg", self._at(_PRODUCT, inner).markup), _SUM)
            case Op("*", [Op("neg", [first]), *rest]):
                return self._set(op("neg", op("*", first, *rest)))
            case Op("*", [Num(value), *rest]) if value < 0:
                return self._set(op("neg", op("*", Num(-value), *rest)))
            case Op("*", [first, *rest]):
                markup, _, numeric = self._at(_PRODUCT, first)
                for arg in rest:
                    factor = self._at(_PRODUCT, arg)
                    markup = self._form("times" if factor.numeric else "beside", markup, factor.markup)
                return _Set(markup, _PRODUCT, numeric)
            case Op("/", [top, bottom]):
                return _Set(self._form("/", self._set(top).markup, self._set(bottom).markup), _POWER, True)
            case Op("^" | "factorial" as name, [first, *rest]):
                base = self._at(_ATOM, first)
                return _Set(
                    self._form(name, base.markup, *[self._set(arg).markup for arg in rest]),
                    _POWER,
                    base.numeric,
                )
            case Op(name, [body, index, low, high]) if name in BINDERS:
                return self._binder(name, body, self(index), self(low), self(high))
            case Op("diff", [body, name, at]):
                slope = self._form("diff", self(name), self._at(_POWER, body).markup)
                return _Set(slope if name == at else self._form("where", slope, self(name), self(at)), _SUM)
            case Op("~" | "~[]" as how):
                law, names = drawn(expr)
                listed = [self._name(name if how == "~" else f"{name}_i") for name in names]
                return _Set(self._form("~", self._joined(",", listed), self(law)), _ATOM)
            case Op("at", [sequence, index]):
                stem = self._form("group", self(sequence))
                return _Set(self._form("subscript", stem, self(index)), _ATOM)
            case Op("apply", [function, argument]):
                return _Set(self._form("call", self(function), self(argument)), _ATOM)
        parts = [self._set(arg).markup for arg in expr.args]
        if expr.name in EXPECTATIONS:
            return _Set(self._form(expr.name, self._joined(";", parts)), _ATOM)
        if expr.name in self.forms:
            return _Set(
                self._form(expr.name, *parts), _RELATION if expr.name in (*RELATIONS, *ASYMPTOTIC) else _ATOM
            )
        if not parts:
            return _Set(self.function(expr.name), _ATOM)
        return _Set(self._form("call", self.function(expr.name), self._joined(",", parts)), _ATOM)

    def _binder(self, name: str, body: Expr, index: str, low: str, high: str) -> _Set:
        if name in ("forall", "for_real"):
            relation = "<=" if name == "forall" else "<"
            within = self._form(relation, self._form(relation, low, index), high)
            return _Set(self._form("forall", self._at(_RELATION, body).markup, within), _OR)
        inner = self._at(_SUM if isinstance(body, Op) and body.name == name else _PRODUCT, body).markup
        if name == "integral":
            return _Set(self._form(name, low, high, inner, index), _SUM)
        if name in ("sum", "prod"):
            return _Set(self._form(name, index, low, high, inner), _SUM)
        relation = "<=" if name in OVER_INTEGERS else "<"
        within = self._form(relation, self._form(relation, low, index), high)
        return _Set(self._form("under", self.function(name.removesuffix("_over")), within, inner), _SUM)

    def _plus(self, before: str, term: Expr) -> str:
        match term:
            case Op("neg", [inner]):
                return self._form("-", before, self._at(_PRODUCT, inner).markup)
            case Num(value) if value < 0:
                return self._form("-", before, self(Num(-value)))
        level = _SUM if isinstance(term, Op) and term.name in BINDERS else _PRODUCT
        return self._form("+", before, self._at(level, term).markup)

    def _number(self, literal: Num) -> _Set:
        if literal.value < 0:
            return _Set(self._form("neg", self(Num(-literal.value))), _SUM)
        text = number_text(literal.value)
        if "/" in text:
            return _Set(
                self._form("/", *(self._form("number", part) for part in text.split("/"))), _POWER, True
            )
        return self._decimal(text)

    def _decimal(self, text: str) -> _Set:
        digits, _, exponent = text.partition("e")
        if not exponent:
            return _Set(self._form("number", text), _ATOM, True)
        scale = self._form("^", self._form("number", "10"), self(number(int(exponent))))
        if digits == "1":
            return _Set(scale, _POWER, True)
        return _Set(self._form("times", self._form("number", digits), scale), _PRODUCT, True)

    def _name(self, name: str) -> str:
        parts = _SUBSCRIPTED.fullmatch(name)
        assert parts is not None
        stem, index = self.word(spelled_out(parts[1])), parts[2]
        if not index:
            return stem
        return self._form(
            "subscript", stem, self._form("number", index) if index.isdigit() else self.word(index)
        )
