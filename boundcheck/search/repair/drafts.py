"""A claim as it was typed, as trees that can be edited and written back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from flint import fmpq

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import Texts
from boundcheck.exact.rationals import read_rational, to_fmpq
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    ASYMPTOTIC,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    names_in,
    number,
    op,
    substitute,
    variables,
)

Place = tuple[int, ...]
"""The way from the root of a tree to one of its parts, as the index of each argument."""

_DECIMAL = re.compile(r"[\d.]")
_ONE = number(1)


class Draft:
    """`tree` holds the show, then the definitions, then the assumptions. A decimal in it is a `Var`."""

    def __init__(self, claim: Claim) -> None:
        table = claim.to_table(labels=False)
        self.claim = replace(Claim.from_table(table), hint={}, upto={})
        texts = Texts(claim, for_display=True)
        self.show = texts.parser.condition(claim.show)
        self.definitions = {key: texts.parser.expression(text) for key, text in claim.let.items()}
        self.assumptions = [texts.parser.condition(text) for text in claim.assume]
        self.tree = op("draft", self.show, *self.definitions.values(), *self.assumptions)
        self._taken = names_in(self.tree, *map(texts.parser.draw, claim.random)) | texts.declared

    def fresh(self, stem: str) -> Var:
        return Var(fresh_name(stem, self._taken))

    def is_assumed(self, place: Place) -> bool:
        return place[0] > len(self.definitions)

    def assuming(self, *conditions: Expr) -> Claim:
        return replace(self.claim, assume=(*self.claim.assume, *map(to_text, conditions)))

    def edited(self, changes: Mapping[Place, Expr]) -> Claim:
        """The texts that no change touches stay as they were typed."""
        tree = self.tree
        for place, new in changes.items():
            tree = _with_part(tree, place, new)
        texts = [self.claim.show, *self.claim.let.values(), *self.claim.assume]
        for index, *_ in changes:
            texts[index] = to_text(part_at(tree, (index,)))
        lets = dict(zip(self.claim.let, texts[1:], strict=False))
        return replace(self.claim, show=texts[0], let=lets, assume=tuple(texts[1 + len(lets) :]))

    def comparisons(self) -> Iterator[tuple[Place, Op]]:
        """Those that the claim concludes: not the premise of an implication, nor an event."""
        pending: list[tuple[Place, Expr]] = [((0,), self.show)]
        while pending:
            place, part = pending.pop(0)
            if not isinstance(part, Op):
                continue
            if part.name in RELATIONS or part.name in ASYMPTOTIC:
                yield place, part
            elif part.name in ("and", "or", "forall", "for_real"):
                pending += [((*place, index), arg) for index, arg in enumerate(part.args)]

    def written_out(self, expr: Expr) -> Expr:
        """With the definitions that take no arguments in place of their names."""
        for _ in self.definitions:
            expr = substitute(expr, self.definitions)
        return expr


def parts(expr: Expr, place: Place = ()) -> Iterator[tuple[Place, Expr]]:
    yield place, expr
    for index, arg in enumerate(expr.args if isinstance(expr, Op) else ()):
        yield from parts(arg, (*place, index))


def part_at(expr: Expr, place: Place) -> Expr:
    for index in place:
        assert isinstance(expr, Op)
        expr = expr.args[index]
    return expr


def _with_part(expr: Expr, place: Place, new: Expr) -> Expr:
    if not place:
        return new
    assert isinstance(expr, Op)
    args = list(expr.args)
    args[place[0]] = _with_part(args[place[0]], place[1:], new)
    match expr.name, args:
        case "*", _ if _ONE in args and len(args) > 1:
            args.remove(_ONE)
        case "/" | "^", [top, one] if one == _ONE:
            return top
        case "/", [top, Num(value)] if value.q != 1 and len(place) == 1 == place[0]:
            return times(Num(1 / value), top)
    return op(expr.name, *args)


def times(factor: Expr, expr: Expr) -> Expr:
    """The product, written as a person would: 3*x/2, and not 3/2*x."""
    match factor, expr:
        case _ if _ONE in (factor, expr):
            return expr if factor == _ONE else factor
        case Num(value), _ if value.q != 1:
            return _over(times(Num(fmpq(value.p)), expr), Num(fmpq(value.q)))
        case _, Op("neg", [inner]):
            return op("neg", times(factor, inner))
        case _, Op("*", [Op("neg", [first]), *rest]):
            return op("*", op("neg", factor), first, *rest)
        case Op("/", [top, bottom]), _:
            return _over(times(top, expr), bottom)
        case _, Op("/", [top, bottom]):
            return op("/", times(factor, top), bottom)
    return op("*", *(each for side in (factor, expr) for each in operands("*", side)))


def _over(top: Expr, bottom: Expr) -> Expr:
    if isinstance(top, Op) and top.name == "/":
        return op("/", top.args[0], times(bottom, top.args[1]))
    return op("/", top, bottom)


def operands(name: str, expr: Expr) -> tuple[Expr, ...]:
    """Its summands, for `+`, or its factors, for `*`."""
    return expr.args if isinstance(expr, Op) and expr.name == name else (expr,)


def negated(expr: Expr) -> Expr:
    return expr.args[0] if isinstance(expr, Op) and expr.name == "neg" else op("neg", expr)


def literal(expr: Expr) -> fmpq | None:
    """The value of a number as it was typed."""
    if isinstance(expr, Var) and _DECIMAL.match(expr.name):
        return to_fmpq(read_rational(expr.name, "a number"))
    return expr.value if isinstance(expr, Num) else None


def exact(expr: Expr) -> Expr:
    """With numbers for its decimals, so that it can be evaluated."""
    values = {name: literal(Var(name)) for name in variables(expr)}
    return substitute(expr, {name: Num(value) for name, value in values.items() if value is not None})
