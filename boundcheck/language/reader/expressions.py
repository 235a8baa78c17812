"""Rows to trees: sums, products, powers, and all that stands in delimiters."""

from dataclasses import replace

from boundcheck.exact.rationals import read_decimal
from boundcheck.language.reader import binders, conditions, functions, symbols
from boundcheck.language.reader.applications import gradient, is_transposed, raised
from boundcheck.language.reader.chance import indicator
from boundcheck.language.reader.naming import is_list, is_lone
from boundcheck.language.reader.nodes import (
    Node,
    Row,
    Unreadable,
    ends_operand,
    has,
    is_sum,
    run_end,
    split,
    starts_operand,
    term_end,
    tex,
)
from boundcheck.language.reader.state import NoValue, State
from boundcheck.language.reader.symbols import RELATIONS, SIGNS, THIN, TIMES, TOUCHING, WIDE
from boundcheck.language.tree import Expr, Num, Op, number, op

_OTHERWISE = ("otherwise", "else", "o.w", "o/w", "ow", "elsewhere", "if not")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


class Reader(State):
    def condition(self, row: Row) -> Expr:
        return conditions.condition(self, row)

    def expression(self, row: Row) -> Expr:
        if not row:
            raise Unreadable("", "A number or a formula is missing.")
        for node in row:
            if node.kind == "text":
                raise Unreadable(rf"\text{{{node.text}}}", f"Cannot read the words '{node.text[:60]}'.")
            if (
                node.sign in RELATIONS
                or node.sign in symbols.PUNCTUATION
                or node.sign in ("&", *symbols.BARS)
            ):
                bar = node.sign in symbols.BARS
                raise Unreadable(
                    node.text, f"This {node.text} {'has no partner' if bar else 'is out of place'}."
                )
            if node.sign in symbols.INFIX and node.scripted:
                return self.unknown(row, "operation")
        if has(row, symbols.OTHER_SUMS):
            return self.unknown(row, "operation")
        row = self._as_printed(row)
        for sign, name in ((r"\vee", "max"), (r"\wedge", "min"), (r"\bmod", "mod")):
            if len(parts := split(row, (sign,))) > 1 and self._is_loosest(row, sign, parts):
                return op(name, *map(self.expression, parts))
        if has(row, (r"\dots",)):
            return self.attempt(lambda: self._with_dots(row), lambda: self.unknown(row, "dots"))
        return op("+", *self._terms(row))

    def _is_loosest(self, row: Row, sign: str, parts: list[Row]) -> bool:
        if sign == r"\bmod" and len(parts) > 2:
            raise Unreadable(tex(row))
        if any(node.is_big for node in row):
            raise Unreadable(sign, f"Put brackets around the two sides of {sign}.")
        if not any(map(is_sum, parts)):
            return True
        return bool(self.choose(f"{sign} in {tex(row)}", "before + and -", "after + and -", doubt="real"))

    def _as_printed(self, row: Row) -> Row:
        """Braces print nothing, so {a + b} c shows a + bc. After a function they are its brackets."""
        printed: list[Node] = []
        for place, node in enumerate(row):
            before, after = row[max(place - 1, 0) : place], row[place + 1 : place + 2]
            apart = all(each.sign == "+" for each in before) and all(each.sign in SIGNS for each in after)
            called = any(each.word or each.is_big for each in before)
            if node.kind == "group" and is_sum(node.parts[0]) and not called and (node.scripted or not apart):
                usual = node.scripted or any(each.sign == "/" for each in (*before, *after))
                grouped = self.takes(
                    tex((node,)), "as if in brackets", "as printed", usual=usual, doubt="real"
                )
                last = node.parts[0][-1]
                if not grouped and not (node.scripted and last.scripted):
                    printed += (
                        *node.parts[0][:-1],
                        replace(last, sub=last.sub or node.sub, sup=last.sup or node.sup),
                    )
                    continue
            printed.append(node)
        return tuple(printed)

    def _with_dots(self, row: Row) -> Expr:
        before, after, *more = split(row, (r"\dots",))
        if not more and len(before) > 1 and len(after) > 1 and before[-1].sign == after[0].sign == "+":
            last, *rest = self._terms(after[1:])
            if terms := binders.with_dots_summed(self._terms(before[:-1]), last):
                return op("+", *terms, *rest)
        raise Unreadable(r"\dots", "Cannot tell what the dots stand for. Write a \\sum or a \\prod.")

    def _terms(self, row: Row) -> list[Expr]:
        terms, place = [], 0
        while place < len(row):
            term, place = self._signed(row, place, whole=True)
            terms.append(term)
        return terms

    def _signed(self, row: Row, place: int, *, whole: bool) -> tuple[Expr, int]:
        """A `whole` term, or else one factor, with any signs before it."""
        if place == len(row):
            raise Unreadable(row[-1].text, f"Nothing follows the last {row[-1].text}.")
        sign = row[place].sign
        if sign not in SIGNS:
            return self._term(row, place) if whole else self.factor(row, place)
        tree, end = self._signed(row, place + 1, whole=whole)
        if sign in (r"\pm", r"\mp"):
            raise NoValue(sign, f"{sign} stands for two formulas. Write one of them.")
        return op("neg", tree) if sign == "-" else tree, end

    def _term(self, row: Row, place: int) -> tuple[Expr, int]:
        term = row[place : term_end(row, place)]
        outer = term[: next((at for at, node in enumerate(term) if node.is_big), len(term))]
        for sign, name in ((r"\vee", "max"), (r"\wedge", "min"), (r"\bmod", "mod")):
            if len(parts := split(term, (sign,))) > 1:
                return op(name, *map(self.expression, parts)), place + len(term)
        if has(outer, symbols.OTHER_PRODUCTS) or (len(term) > 1 and tex(term) in self.scope.opaque):
            return self.unknown(term, "operation"), place + len(term)
        factors, end = self._factors(row, place)
        tree = self._with_transposes(factors) or self.unknown(row[place:end], "matrix")
        if len(term) > 1 and place + len(term) == end:
            self.sources.setdefault(tree, tex(term))
        return tree, end

    def _factors(self, row: Row, start: int) -> tuple[list[Expr], int]:
        first, place = self.factor(row, start)
        factors = [first]
        while place < len(row) and row[place].sign not in SIGNS:
            sign = row[place].sign
            if sign == "/":
                bottom, place = self._denominator(row, place, factors)
                top = self._with_transposes(factors)
                if top is None or _is_transposed(bottom):
                    return [op("transposed", bottom)], term_end(row, place - 1)
                factors = [op("/", top, bottom)]
                continue
            if sign not in TIMES:
                self._check_neighbours(row[place - 1], row[place])
            factor, place = self._signed(row, place + (sign in TIMES), whole=False)
            factors.append(factor)
        return factors, place

    def _check_neighbours(self, left: Node, right: Node) -> None:
        both = tex((left, right))
        if left.kind == right.kind == "number" and not (left.scripted or right.scripted):
            raise Unreadable(both, f"An operator is missing in {both}.")
        if right.gap >= WIDE and self.scope.strict:
            raise Unreadable(
                both, f"An operator is missing before {tex((right,))}. For a product, write \\cdot."
            )
        if (
            self.scope.strict
            and left.is_symbol
            and right.kind == "number"
            and not (left.scripted or right.sup)
        ):
            raise Unreadable(
                both, f"{both} has two readings. Write a subscript with _, or a product with \\cdot."
            )
        whole = left.text.isdigit() and not left.scripted and right.gap < THIN and self.scope.strict
        if whole and right.text == r"\frac" and all(tex(part).isdigit() for part in right.parts):
            self.choose(both, "as a product", "as a mixed number", doubt="real")

    def _denominator(self, row: Row, slash: int, top: list[Expr]) -> tuple[Expr, int]:
        """a/2b is a/(2b) to most writers, but 1/2 x is x/2."""
        first, short = self._signed(row, slash + 1, whole=False)
        long = next(
            (at for at in range(short, run_end(row, short)) if row[at].is_big or row[at].gap >= WIDE),
            run_end(row, short),
        )
        if long == short:
            return first, short
        after = row[short]
        numeric = isinstance(first, Num) and all(isinstance(each, Num) for each in top)
        outside = (
            after.gap >= THIN
            or after.text == r"\frac"
            or after.fence == r"\|"
            or (numeric and after.gap > TOUCHING)
        )
        outside = outside or (bool(after.word) and after.gap > TOUCHING)
        ends = [short, long] if outside else [long, short]
        meanings = [f"with the divisor {tex(row[slash + 1 : end])}" for end in ends]
        end = ends[self.choose(tex(row[slash - 1 : long]), *meanings, doubt="real")]
        return (first, short) if end == short else (self.expression(row[slash + 1 : end]), end)

    def _with_transposes(self, factors: list[Expr]) -> Expr | None:
        """x^T y is an inner product. Any other transpose belongs to a matrix."""
        places = [place for place, factor in enumerate(factors) if _is_transposed(factor)]
        if not places:
            return op("*", *factors)
        left = factors[places[0]]
        assert isinstance(left, Op)
        if places != [len(factors) - 2] or left.name != "transposed":
            return None
        return op("*", *factors[:-2], op("dot", left.args[0], factors[-1]))

    def factor(self, row: Row, place: int) -> tuple[Expr, int]:
        tree, end = self._operand(row, place)
        if end < len(row) and row[end].sign == "!":
            if row[end + 1 : end + 2] and row[end + 1].sign == "!":
                raise Unreadable("!!", "!! has two readings: (n!)!, or the double factorial.")
            if row[end].sub:
                raise Unreadable(tex(row[end : end + 1]))
            return raised(self, op("factorial", tree), row[end].sup), end + 1
        return tree, end

    def _operand(self, row: Row, place: int) -> tuple[Expr, int]:
        node = row[place]
        if node.is_big:
            return binders.big_operator(self, row, place)
        if node.is_symbol:
            return functions.named(self, row, place)
        if node.sign == r"\nabla":
            return gradient(self, row, place)
        if node.kind == "number" and (found := indicator(self, row, place)):
            return found
        if binders.is_derivative(node) and (len(node.parts[0]) > 1 or term_end(row, place) > place + 1):
            return binders.derivative(self, row, place)
        if node.kind == "sign":
            return self._command(row, place)
        if node.fence == "(" and not self.scope.strict and _is_argument(row[place + 1 : place + 2]):
            call = (node, replace(row[place + 1], sup=()))  # as in (f + g)(x)
            return raised(self, self.unknown(call, "application"), row[place + 1].sup), place + 2
        if node.fence == ".":
            return binders.evaluated_at(self, node), place + 1
        if node.sup and all(each.sign in symbols.MARKS for each in node.sup) and tex(node.sup) != "+":
            return self.unknown((node,), "script"), place + 1
        if tex(node.sup) == "+" and not node.sub:
            node = replace(node, sub=node.sup, sup=())
        base = self._scripted(replace(node, sup=()))
        if node.fence and is_transposed(self, node.sup, row, place):
            return op("transposed", base), place + 1
        if node.sub and node.sup and node.fence in ("[", "|") and tex(node.sub) != "+":
            return self.unknown((node,), "evaluation"), place + 1
        return self.attempt(
            lambda: raised(self, base, node.sup), lambda: self.unknown((node,), "script")
        ), place + 1

    def _command(self, row: Row, place: int) -> tuple[Expr, int]:
        """One that we do not know may act on all that follows it."""
        node = row[place]
        if node.sign == r"\infty":
            raise NoValue(node.sign, "\\infty is only the end of a range.")
        if not (node.sign[:1] == "\\" and node.sign[1:].isalpha() and starts_operand(node)):
            raise Unreadable(node.text, f"Unexpected {node.text}.")
        if node.sign in (r"\neg", r"\forall", r"\exists", r"\dots"):
            raise Unreadable(node.text, f"This {node.text} is out of place.")
        if self.scope.strict:
            self.unknown((node.bare,), "command")
        end = run_end(row, place + 1)
        if place and ends_operand(row[place - 1]) and end > place + 1 and not row[place + 1].parts:
            raise Unreadable(node.text, f"Cannot read {node.text}, which may be a relation.")
        return self.unknown(row[place:end], "command"), end

    def _scripted(self, node: Node) -> Expr:
        """A node that is no symbol, with its subscript."""
        if node.fence == r"\|" or (node.fence == "|" and tex(node.sub) == "2"):
            if tex(node.sub) not in ("", "2"):
                return self.unknown((node,), "norm", low=0)
            return self.unless_opaque(
                (node,), "norm", lambda: op("norm", self.expression(node.parts[0])), low=0
            )
        if tex(node.sub) == "+" and node.fence in ("(", "["):
            return op("max", self._plain(node.bare), number(0))
        if node.sub:
            return self.unknown((node,), "script", low=0 if node.fence == "|" else None)
        low = 0 if node.fence == "|" else None
        construct = (
            "inner product" if node.fence == r"\langle" else "matrix" if node.kind == "table" else "brackets"
        )
        if node.fence in ("|", r"\langle"):
            return self.unless_opaque((node,), construct, lambda: self._plain(node), low=low)
        if node.kind == "table" or node.fence:
            return self.attempt(lambda: self._plain(node), lambda: self.unknown((node,), construct))
        return self._plain(node)

    def _plain(self, node: Node) -> Expr:
        if node.kind == "number":
            return Num(read_decimal(node.text))
        if node.kind == "table":
            return self._cases(node) if node.text.endswith("cases") else self.unknown((node,), "matrix")
        inside = node.parts[0]
        if node.kind == "group":
            return _scientific(inside) or self.expression(inside)
        if node.fence:
            return self._fenced(node, inside)
        if node.text not in (r"\frac", r"\binom", r"\sqrt"):
            return self.unknown((node,), "accent")
        parts = list(map(self.expression, node.parts))
        if node.text == r"\sqrt":
            return (
                op("sqrt", parts[0]) if len(parts) == 1 else op("^", parts[0], op("/", number(1), parts[1]))
            )
        return op("/" if node.text == r"\frac" else "binomial", *parts)

    def _fenced(self, node: Node, inside: Row) -> Expr:
        if node.fence == r"\langle":
            sides = split(inside, (",", "|", r"\mid"))
            if len(sides) != 2:
                raise Unreadable(tex((node,)), "Write an inner product as \\langle u, v \\rangle.")
            return op("dot", *map(self.expression, sides))
        if node.fence in ("[", r"\llbracket") and conditions.is_condition(inside):
            return op("ind", self.condition(inside))
        if node.name != symbols.BRACKETS.get(node.fence, node.fence) or node.fence == r"\llbracket":
            raise Unreadable(tex((node,)), f"{node.fence} is closed by {node.name}.")
        tree = self.expression(inside)
        name = {"|": "abs", r"\lfloor": "floor", r"\lceil": "ceil"}.get(node.fence)
        return op(name, tree) if name else tree

    def _cases(self, node: Node) -> Expr:
        """The first case that applies gives the value. Where none does, there is no value."""
        terms: list[Expr] = []
        earlier: list[Expr] = []
        for place, row in enumerate(node.parts):
            cells = [cell for cell in split(row, ("&",)) if cell]
            value, when = cells[0] if cells else (), sum(cells[1:], ())
            value, when = (
                each[:-1] if each and each[-1].sign in (",", ".", ";") else each for each in (value, when)
            )
            words = (
                when[0].text.lower().strip(" .,")
                if when and when[0].kind == "text"
                else when[0].word
                if when
                else ""
            )
            last = words in _OTHERWISE and len(when) == 1 and place == len(node.parts) - 1
            own = [] if last else [self.condition(when[words in ("if", "for", "when") :])]
            event = op("and", *map(_negated, earlier), *own) if earlier or own else None
            terms.append(op("*", self.expression(value), *([op("ind", event)] if event else [])))
            if last or (len(earlier) == 1 and own == [_negated(earlier[0])] and place == len(node.parts) - 1):
                return op("+", *terms)
            earlier += own
        if not terms:
            raise Unreadable(tex((node,)))
        return op("/", op("+", *terms), op("ind", op("or", *earlier)))


def _is_argument(after: Row) -> bool:
    inside = after[0].parts[0] if after and after[0].fence == "(" and after[0].gap < THIN else None
    return inside is not None and (
        is_list(inside) or (is_lone(inside) and inside[0].is_symbol and not after[0].sup)
    )


def _is_transposed(factor: Expr) -> bool:
    while isinstance(factor, Op) and factor.name in ("neg", "factorial", "^"):
        factor = factor.args[0]
    return isinstance(factor, Op) and factor.name == "transposed"


def _negated(condition: Expr) -> Expr:
    if isinstance(condition, Op) and condition.name in _OPPOSITES:
        return op(_OPPOSITES[condition.name], *condition.args)
    return op("not", condition)


def _scientific(row: Row) -> Expr | None:
    """{1.5 × 10^{-50}} in braces is one number."""
    digits, scale = row[:-1], row[-1]
    exponent = tex(scale.sup)
    if scale.text != "10" or scale.sub or not (exponent[:1] == "-" and exponent[1:].isdigit()):
        return None
    if digits and not (len(digits) == 2 and digits[0].kind == "number" and digits[1].sign in TIMES):
        return None
    return (
        None
        if digits and digits[0].scripted
        else Num(read_decimal(f"{digits[0].text if digits else 1}e{exponent}"))
    )
