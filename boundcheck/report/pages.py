"""Verdicts as HTML: one self-contained page, or a fragment for a notebook."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from boundcheck import __version__
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import Texts
from boundcheck.commands.auditing import Audit
from boundcheck.commands.results import Result, Results
from boundcheck.language.parsing import Parser
from boundcheck.language.tree import Expr, Op, Var, op, walk
from boundcheck.report.audit import COVERS, STATUSES, on_paper, statement_text
from boundcheck.report.check import abridged, proof_lines, summary, verdict_lines
from boundcheck.report.mathml import to_mathml
from boundcheck.report.terminal import printable
from boundcheck.runtime.errors import BoundcheckError

_LONGEST_FORMULA = 1000
_LONGEST_SIDE = 160


def page(run: Result | Results) -> str:
    """A page with the verdicts at a glance, and each claim with its witness or proof. It loads nothing."""
    return _render("page.html", run)


def fragment(run: Result | Results) -> str:
    """The claims alone. Its styles reach no further than itself."""
    return _render("fragment.html", run)


def _render(template: str, run: Result | Results) -> str:
    run = Results((run,)) if isinstance(run, Result) else run
    anchors = {id(result): f"claim-{place}" for place, result in enumerate(run.results, start=1)}

    def related(result: Result) -> Iterator[tuple[str, Result]]:
        for other in run.results:
            if _repairs(other, result):
                yield "Repaired by", other
            elif _repairs(result, other):
                yield "Repairs", other

    return (
        _templates()
        .get_template(template)
        .render(
            run=run,
            papers=run.papers if isinstance(run, Audit) else (),
            anchor=lambda result: anchors[id(result)],
            related=related,
        )
    )


def _repairs(repair: Result, broken: Result) -> bool:
    paper = repair.id.removesuffix(repair.claim.id)
    return bool(repair.claim.repairs) and broken.id in (repair.claim.repairs, paper + repair.claim.repairs)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("boundcheck.report"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        version=__version__,
        STATUSES=STATUSES,
        COVERS=COVERS,
        abridged=abridged,
        Typesetter=_Typesetter,
        proof_lines=proof_lines,
        on_paper=on_paper,
        statement_text=statement_text,
        summary=summary,
        verdict_lines=verdict_lines,
    )
    return templates


def _typeset(expr: Expr) -> Markup:
    return Markup(f'<math displaystyle="true">{to_mathml(expr)}</math>')


def _verbatim(text: str) -> Markup:
    return Markup("<code>{}</code>").format(printable(abridged(text, _LONGEST_FORMULA)))


class _Typesetter:
    """The texts of one claim, whose declarations say what its names mean."""

    def __init__(self, claim: Claim) -> None:
        self._claim, self._texts = claim, Texts(claim, for_display=True)

    def _tree(self, text: str) -> Expr | None:
        """None for what is no formula, such as a class, or is too long to typeset."""
        reader = Parser(self._texts.parser.lexicon, for_display=True)
        for read in (reader.expression, reader.draw) if len(text) <= _LONGEST_FORMULA else ():
            with suppress(BoundcheckError):
                return read(text)
        return None

    def formula(self, text: str) -> Markup:
        tree = self._tree(text)
        return _verbatim(text) if tree is None else _typeset(tree)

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
        return number if len(text) > _LONGEST_SIDE else self.formula(text) + " " + number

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
        trees = filter(None, map(self._tree, (claim.show, *claim.assume, *claim.let.values())))
        called = dict.fromkeys(part.name for tree in trees for part in walk(tree) if isinstance(part, Op))
        yield (
            "Where",
            [
                _typeset(op("==", op(name, *map(Var, known.parameters)), known.meaning(name)))
                for name in called
                if (known := self._texts.formulas.get(name.removesuffix("_applies")))
            ],
        )
