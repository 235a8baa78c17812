"""What kind of thing each part of a tree is. A part of the wrong kind is an error that names both."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from boundcheck.algebra.records import Vocabulary
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.language.names import is_name, normal_name
from boundcheck.language.printing import to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    BINDERS,
    CONSTANTS,
    EXPECTATIONS,
    OVER_INTEGERS,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    infinity,
    mapped,
    minus,
    number,
    op,
)
from boundcheck.runtime.errors import BoundcheckError, choose_from

SEQUENCE = Kind.NUMBER.sequence()
DECLARABLE = {
    "sequence": SEQUENCE,
    "integer sequence": Kind.INTEGER.sequence(),
    "vector": Kind.VECTOR,
    "vector sequence": Kind.VECTOR.sequence(),
    "function": Kind.FUNCTION,
    "function sequence": Kind.FUNCTION.sequence(),
    "function of vector": Kind.FUNCTION_OF_VECTOR,
    "function of vector sequence": Kind.FUNCTION_OF_VECTOR.sequence(),
}
FUNCTIONS = (Kind.FUNCTION, Kind.FUNCTION_OF_VECTOR)
_OF_FUNCTIONS = ("convex", "concave", "lipschitz", "smooth", "strongly_convex")


def checked_name(text: str) -> str:
    name = normal_name(re.sub(r"_\{(\w+)\}", r"_\1", text.strip()))
    if name in CONSTANTS:
        raise BoundcheckError(f"'{name}' is a constant. Give the variable another name.")
    if not is_name(name):
        raise BoundcheckError(f"'{text}' is not a name.")
    return name


def read_declarations(texts: Iterable[str]) -> dict[str, Kind]:
    """`a, b: sequence` and its like."""
    sorts: dict[str, Kind] = {}
    for text in texts:
        names, colon, typed = text.partition(":")
        words = " ".join(
            word.removesuffix("s") for word in typed.lower().split() if word not in ("real", "a")
        )
        if not colon:
            raise BoundcheckError(f"Write 'a, b: sequence', not '{text}'.")
        if re.search("matri|martingale|filtration", words):
            raise BoundcheckError("Matrices, martingales and filtrations are not in the language.")
        if words not in DECLARABLE:
            raise BoundcheckError(
                f"Nothing can be declared '{typed.strip()}'.{choose_from(words, DECLARABLE)}"
            )
        for name in map(checked_name, names.split(",")):
            if name in sorts or name.startswith("_"):
                raise BoundcheckError(
                    f"'{name}' is declared twice." if name in sorts else "No name may start with _."
                )
            sorts[name] = DECLARABLE[words]
    return sorts


@dataclass(frozen=True)
class Sorts:
    vocabulary: Vocabulary
    kinds: Mapping[str, Kind]
    """Of the names that are not real numbers."""

    def _inside(self, expr: Op, bound: frozenset[str]) -> "Sorts":
        own = dict.fromkeys(bound, Kind.INTEGER if expr.name in OVER_INTEGERS else Kind.NUMBER)
        for draw in expr.args[1:] if expr.name in EXPECTATIONS else ():
            assert isinstance(draw, Op)
            law, names = drawn(draw)
            kind = Kind.INTEGER if self._law(law, len(names)) else Kind.NUMBER
            own |= {name: kind.sequence() if draw.name == "~[]" else kind for name in names if name in bound}
        return Sorts(self.vocabulary, {**self.kinds, **own})

    def _law(self, law: Op, count: int) -> bool:
        record = self.vocabulary.laws.get(law.name)
        if record is None:
            raise BoundcheckError(f"Unknown law '{law.name}'.{choose_from(law.name, self.vocabulary.laws)}")
        if not record.takes(len(law.args)):
            raise BoundcheckError(f"Write {record.usage}: it cannot take {len(law.args)} argument(s).")
        if (wanted := record.counts(len(law.args))) not in (None, count):
            advice = " Give each independent variable an entry of its own." * (wanted == 1)
            raise BoundcheckError(f"{record.usage} draws {wanted} variable(s) here, not {count}.{advice}")
        return record.whole

    def checked(self, expr: Expr) -> Expr:
        """The tree, with each equation between vectors as one about a norm."""
        self.of(expr)
        return self._rewritten(expr)

    def _rewritten(self, expr: Expr) -> Expr:
        if not isinstance(expr, Op) or not any(
            Kind.VECTOR in (kind, kind.term) for kind in self.kinds.values()
        ):
            return expr
        if expr.name in ("==", "!=") and Kind.VECTOR in map(self.of, expr.args):
            return op(expr.name, op("norm", self._rewritten(minus(*expr.args))), number(0))
        return mapped(
            expr, lambda part, bound: (self._inside(expr, bound) if bound else self)._rewritten(part)
        )

    def of(self, expr: Expr) -> Kind:
        """INTEGER only where that is plain. A condition counts as a number."""
        if not isinstance(expr, Op):
            whole = isinstance(expr, Num) and expr.value.q == 1
            return self.kinds.get(expr.name, Kind.NUMBER) if isinstance(expr, Var) else _numeric(whole)
        if expr.name in BINDERS or expr.name in EXPECTATIONS:
            return self._of_binder(expr)
        if infinity(expr):
            raise BoundcheckError("inf is only the end of a range.")
        kinds = list(map(self.of, expr.args))
        if (function := self.vocabulary.functions.get(expr.name)) is not None:
            self._require(expr, kinds, list(function.parameters.values()), function.usage)
            return function.result
        if (special := self._of_object(expr, kinds)) is not None:
            return special
        self._require(expr, kinds, [Kind.NUMBER] * len(kinds))
        record = self.vocabulary.operators.get(expr.name)
        closed = expr.name in ("+", "*", "neg", "abs", "min", "max", "mod") or (
            expr.name == "^" and isinstance(expr.args[1], Num) and expr.args[1].value >= 0
        )
        return _numeric(
            bool(record and record.whole) or (closed and all(kind is Kind.INTEGER for kind in kinds))
        )

    def _of_object(self, expr: Op, kinds: list[Kind]) -> Kind | None:
        """What an operator makes of sequences, vectors and functions; None if it is about numbers."""
        name, vectors = expr.name, [kind is Kind.VECTOR for kind in kinds]
        if name == "at":
            if kinds[0].term is None:
                self._refuse(expr, expr.args[0], kinds[0], "a sequence")
            if kinds[1] is not Kind.INTEGER:
                raise BoundcheckError(
                    f"The index in {_short(expr)} must be an integer. Declare its variables under int."
                )
            return kinds[0].term
        if name in ("apply", "grad", "supergrad", "increasing", "decreasing", *_OF_FUNCTIONS):
            if kinds[0] not in (FUNCTIONS if "creasing" not in name else FUNCTIONS[:1]):
                self._refuse(
                    expr, expr.args[0], kinds[0], "a function" + " of a number" * ("creasing" in name)
                )
            of_vector = kinds[0] is Kind.FUNCTION_OF_VECTOR and name in ("apply", "grad", "supergrad")
            self._require(expr, kinds, [kinds[0], Kind.VECTOR if of_vector else Kind.NUMBER][: len(kinds)])
            return Kind.VECTOR if of_vector and name != "apply" else Kind.NUMBER
        if name in ("dot", "norm") or (any(vectors) and name in ("+", "neg", "==", "!=")):
            self._require(expr, kinds, [Kind.VECTOR] * len(kinds))
            return Kind.VECTOR if name in ("+", "neg") else Kind.NUMBER
        if any(vectors) and name in ("*", "/"):
            first = vectors.index(True) if name == "*" else 0
            self._require(
                expr, kinds, [Kind.VECTOR if i == first else Kind.NUMBER for i in range(len(kinds))]
            )
            return Kind.VECTOR
        return None

    def _of_binder(self, expr: Op) -> Kind:
        found: list[Kind] = []

        def visit(part: Expr, bound: frozenset[str]) -> Expr:
            if found and expr.name in EXPECTATIONS:
                assert isinstance(part, Op)
                kinds = list(map(self._inside(expr, bound).of, part.args))
                self._require(part, kinds, [Kind.LAW if part.name == "Any" else Kind.NUMBER] * len(kinds))
            elif not (found and infinity(part)):
                found.append((self._inside(expr, bound) if bound else self).of(part))
                if not (found[-1].numeric or (found == [Kind.VECTOR] and expr.name == "sum")):
                    self._refuse(expr, part, found[-1], "a number")
            return part

        mapped(expr, visit)
        if expr.name in OVER_INTEGERS:
            low, high = map(infinity, expr.args[2:])
            if low or high < 0 or (high and (expr.name not in ("sum", "forall") or found[0] is Kind.VECTOR)):
                raise BoundcheckError(
                    f"{_short(expr)}: Only a sum of numbers and forall may run to inf, upward."
                )
            return found[0] if not high else Kind.NUMBER
        return Kind.NUMBER

    def _require(self, expr: Op, found: list[Kind], wanted: list[Kind], usage: str = "") -> None:
        for arg, kind, needed in zip(expr.args, found, wanted, strict=True):
            zero = needed is Kind.VECTOR and arg == number(0)
            if kind != needed and not (kind.numeric and needed.numeric) and not zero:
                self._refuse(expr, arg, kind, needed.value, usage)

    def _refuse(self, expr: Op, arg: Expr, kind: Kind, needed: str, usage: str = "") -> NoReturn:
        advice = ""
        if isinstance(arg, Var) and kind.numeric:
            advice = " Define it under `given` or `classes`." if usage else " Say what it is under `declare`."
        elif kind is Kind.VECTOR and expr.name in ("*", "^", "abs", *RELATIONS):
            advice = " Write dot(u, v) or norm(u)."
        said = "a number" if kind.numeric else kind.value
        raise BoundcheckError(
            f"{usage or _short(expr)} needs {needed}, but '{_short(arg)}' is {said}.{advice}"
        )


def _numeric(whole: bool) -> Kind:
    return Kind.INTEGER if whole else Kind.NUMBER


def _short(expr: Expr) -> str:
    text = to_text(expr) if getattr(expr, "size", 1) < 200 else f"{getattr(expr, 'name', '')}(…)"
    return text if len(text) <= 60 else text[:57] + "…"


def is_total(expr: Expr) -> bool:
    """Whether it plainly has a value everywhere."""
    match expr:
        case Op("^", [base, Num(times)]):
            return times.q == 1 and times >= 0 and is_total(base)
        case Op("/", [top, Num(bottom)]):
            return bottom != 0 and is_total(top)
        case Op(name, args):
            known = name in RELATIONS or (name in BUILTINS.operators and BUILTINS.operators[name].total)
            return known and all(map(is_total, args))
    return True
