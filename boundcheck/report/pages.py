"""Verdicts as HTML: one self-contained page, or a fragment for a notebook."""

from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from boundcheck import __version__
from boundcheck.commands.auditing import Audit
from boundcheck.commands.results import Result, Results
from boundcheck.commands.scanning.results import Scan
from boundcheck.report.arguments import paragraphs
from boundcheck.report.audit import COVERS, STATUSES, on_paper, statement_text
from boundcheck.report.check import abridged, proof_lines, summary, verdict_lines
from boundcheck.report.terminal import printable
from boundcheck.report.typesetter import Typesetter


def page(run: Result | Results | Scan) -> str:
    """A page with the verdicts at a glance, and each claim or step with its witness or proof. It loads nothing."""
    if isinstance(run, Scan):
        from boundcheck.report.scan_page import contents

        return _templates().get_template("scan.html").render(contents(run)).lstrip()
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
        Typesetter=Typesetter,
        proof_lines=proof_lines,
        paragraphs=paragraphs,
        on_paper=on_paper,
        statement_text=statement_text,
        summary=summary,
        verdict_lines=verdict_lines,
    )
    return templates
