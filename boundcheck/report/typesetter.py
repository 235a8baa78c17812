"""The texts of a claim as MathML."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from markupsafe import Markup, escape

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import Texts
from boundcheck.language.parsing import Parser
from boundcheck.language.tree import Expr, Op, Var, op, walk
from boundcheck.language.typesetting import Notation
from boundcheck.report.arguments import pieces
from boundcheck.report.check import abridged
from boundcheck.report.mathml import to_mathml
from boundcheck.report.terminal import printable
from boundcheck.runtime.errors import BoundcheckError

_LONGEST_FORMULA = 1000
_LONGEST_SIDE = 160


def _verbatim(text: str) -> Markup:
    return Markup("<code>{}</code>").format(printable(abridged(text, _LONGEST_FORMULA)))


class Typesetter:
    """The texts of one claim, whose declarations say what its names mean."""

    def __init__(self, claim: Claim, notation: Notation = to_mathml) -> None:
        self._claim, self._texts, self._notation = claim, Texts(claim, for_display=True), notation

    def _typeset(self, expr: Expr) -> Markup:
        return Markup(f'<math displaystyle="true">{self._notation(expr)}</math>')

    def tree(self, text: str) -> Expr | None:
        """None for what is no formula, such as a class, or is too long to typeset."""
        reader = Parser(self._texts.parser.lexicon, for_display=True)
        for read in (reader.expression, reader.draw) if len(text) <= _LONGEST_FORMULA else ():
            with suppress(BoundcheckError):
                return read(text)
        return None

    def formula(self, text: str) -> Markup:
        tree = self.tree(text)
        return _verbatim(text) if tree is None else self._typeset(tree)

    def sentence(self, text: str) -> Markup:
        """With formulas between backticks."""
        return Markup().join(pieces(text, lambda words: escape(printable(words)), self.formula))

    def side(self, text: str, value: str) -> Markup:
        """One side of a failed comparison, with its value. A long side is in the claim above it already."""
        digits, _, exponent = value.removeprefix("≈ ").partition("e")
        if value.startswith("≈"):
            number = Markup("≈ {} ⋅ 10<sup>{}</sup>" if exponent else "≈ {}{}").format(
                digits, exponent.lstrip("+").replace("-", "−")
            )
        else:
            number = Markup("= ") + self.formula(value)
        if text == value:
            return self.formula(value)
        return number if not 0 < len(text) <= _LONGEST_SIDE else self.formula(text) + " " + number

    def rows(self) -> Iterator[tuple[str, Sequence[Markup]]]:
        """The claim as it was typed, and then the papers' formulas that it calls by name."""
        claim, formula = self._claim, self.formula
        yield "Integers", [formula(name) for name in claim.int]
        yield "Declare", [_verbatim(text) for text in claim.declare]
        yield "Classes", [_verbatim(text) for text in claim.classes]
        yield "Given", [_verbatim(f"{name} = {table}") for name, table in claim.given.items()]
        yield "Random", [formula(text) for text in claim.random]
        yield "Let", [formula(f"{name} = {text}") for name, text in claim.let.items()]
        yield "For some", [formula(name) for name in claim.exists]
        yield "For large", [formula(name) for name in claim.large]
        yield "For small", [formula(name) for name in claim.small]
        yield "Assume", [formula(text) for text in claim.assume]
        yield "Show", [formula(claim.show)]
        yield "Using", [_verbatim(text) for text in claim.using]
        trees = filter(None, map(self.tree, (claim.show, *claim.assume, *claim.let.values())))
        called = dict.fromkeys(part.name for tree in trees for part in walk(tree) if isinstance(part, Op))
        yield (
            "Where",
            [
                self._typeset(op("==", op(name, *map(Var, known.parameters)), known.meaning(name)))
                for name in called
                if (known := self._texts.formulas.get(name.removesuffix("_applies")))
            ],
        )
