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
    names_in,
    number,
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

    def _inside(self, name: str, level: int, expr: Expr) -> _Set:
        """An invisible group keeps (a*b)*c apart from a*b*c, for whoever reads the markup back."""
        part = self._at(level, expr)
        nested = isinstance(expr, Op) and expr.name == name and part.strength < _ATOM
        return part._replace(markup=self._form("group", part.markup)) if nested else part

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
                parts = [self._inside(name, _AND, arg).markup for arg in args]
                return _Set(self._joined(name, parts), _AND if name == "and" else _OR)
            case Op("not", [inner]):
                return _Set(self._form("not", self._at(_ATOM, inner).markup), _RELATION)
            case Op("+", [first, *rest]):
                markup = self._term(first, rest)
                for place, term in enumerate(rest, start=1):
                    markup = self._plus(markup, term, rest[place:] if _binds(term) else [])
                return _Set(markup, _SUM)
            case Op("neg", [inner]):
                return _Set(self._form("neg", self._at(_PRODUCT, inner).markup), _SUM)
            case Op("*", [first, *rest]):
                signed = (
                    first.value < 0
                    if isinstance(first, Num)
                    else isinstance(first, Op) and first.name == "neg"
                )
                markup, _, numeric = self._inside("*", _SUM if signed else _PRODUCT, first)
                markup = self._form("group", markup) if signed else markup
                for arg in rest:
                    factor = self._inside("*", _PRODUCT, arg)
                    markup = self._form("times" if factor.numeric else "beside", markup, factor.markup)
                return _Set(markup, _SUM if signed else _PRODUCT, numeric)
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
        within = self._form("<", self._form("<", low, index), high)
        if name in OVER_INTEGERS:
            within = self._form("==", index, self._joined(",", [low, self.forms["dots"], high]))
        if name in ("forall", "for_real"):
            return _Set(self._form("forall", self._at(_RELATION, body).markup, within), _OR)
        level = _SUM if isinstance(body, Op) and body.name == name else _PRODUCT
        inner = self._inside("" if name in ("sum", "integral") else "*", level, body).markup
        if name == "integral":
            return _Set(self._form(name, low, high, inner, index), _SUM)
        if name in ("sum", "prod"):
            return _Set(self._form(name, index, low, high, inner), _SUM)
        return _Set(self._form("under", self.function(name.removesuffix("_over")), within, inner), _SUM)

    def _term(self, term: Expr, later: list[Expr]) -> str:
        """A sum's body would seem to reach a later term that has its index."""
        if _binds(term) and isinstance(term, Op) and names_in(term.args[1]) & names_in(*later):
            return self._form("group", self(term))
        return self._inside("+", _SUM, term).markup

    def _plus(self, before: str, term: Expr, later: list[Expr]) -> str:
        match term:
            case Op("neg", [inner]):
                return self._form("-", before, self._at(_PRODUCT, inner).markup)
            case Num(value) if value < 0:
                return self._form("-", before, self(Num(-value)))
        return self._form(
            "+", before, self._term(term, later) if _binds(term) else self._at(_PRODUCT, term).markup
        )

    def _number(self, literal: Num) -> _Set:
        if literal.value < 0:
            return _Set(self._form("neg", self(Num(-literal.value))), _SUM)
        text = number_text(literal.value)
        if "/" in text:
            return _Set(
                self._form("/", *(self._form("number", part) for part in text.split("/"))), _POWER, True
            )
        decimal = self._decimal(text)
        return decimal._replace(markup=self._form("group", decimal.markup)) if "e" in text else decimal

    def _decimal(self, text: str) -> _Set:
        digits, _, exponent = text.partition("e")
        if not exponent:
            return _Set(self._form("number", text), _ATOM, True)
        scale = self._form("^", self._form("number", "10"), self(number(int(exponent))))
        if digits == "1":
            return _Set(scale, _POWER, True)
        return _Set(self._form("times", self._form("number", digits), scale), _PRODUCT, True)

    def _name(self, name: str) -> str:
        if name.endswith("'"):
            return self._form("primed", self._name(name[:-1]))
        parts = _SUBSCRIPTED.fullmatch(name)
        assert parts is not None
        stem, index = self.word(spelled_out(parts[1])), parts[2]
        if not index:
            return stem
        return self._form(
            "subscript", stem, self._form("number", index) if index.isdigit() else self.word(index)
        )


def _binds(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.name in BINDERS
