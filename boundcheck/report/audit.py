"""The audit: a table by statement, or one claim in full."""

from dataclasses import asdict

from rich.console import Console
from rich.text import Text

from boundcheck.claims.files import Uncomputable
from boundcheck.commands.auditing import Audit, Paper, Statement
from boundcheck.commands.results import Result
from boundcheck.report.check import (
    STYLES,
    VERDICT_WIDTH,
    claim_lines,
    errors_json,
    print_errors,
    print_hanging,
    print_indented,
    proof_lines,
    result_json,
    summary,
    verdict_lines,
)
from boundcheck.report.terminal import console, plain, print_json

COVERS = {
    "statement": "the statement itself",
    "instance": "a finite case or truncation of the statement",
    "step": "a step of the proof, or the proof's own model",
    "sufficient": "a stronger fact, from which the statement follows",
}
CONCLUSIONS = {
    "true": ("TRUE", "bold green"),
    "false": ("FALSE as printed", "bold red"),
    "ill-posed": ("ILL-POSED as printed", "bold red"),
    "checked": ("CHECKED", "bold cyan"),
    "open": ("OPEN", "bold yellow"),
}
_COVERS_WIDTH = 2 + max(map(len, COVERS))
_KEY_WIDTH = 11
_LONGEST_SIDE = 44


def audit_json(audit: Audit, *, explain: bool) -> dict[str, object]:
    return errors_json(audit.errors) | {
        "results": [
            result_json(result, explain=explain)
            | {"statement": result.claim.statement, "covers": result.claim.covers}
            | {"repairs": result.claim.repairs or None, "negation": result.claim.negation}
            | {"note": result.claim.note}
            for result in audit.results
        ],
        "statements": [
            {
                "paper": paper.name,
                "statement": each.name,
                "conclusion": each.conclusion,
                "reason": each.reason,
            }
            for paper in audit.papers
            for each in paper.statements
        ],
        "uncomputable": [asdict(each) for paper in audit.papers for each in paper.uncomputable],
    }


def print_audit(audit: Audit, *, as_json: bool, in_full: bool) -> None:
    if as_json:
        print_json(audit_json(audit, explain=in_full))
        return
    out = console()
    if in_full:
        parts: list[Result | Uncomputable] = [*audit.results]
        parts += [each for paper in audit.papers for each in paper.uncomputable]
        for place, part in enumerate(parts):
            if place:
                out.print()
            _print_in_full(out, part)
    else:
        for paper in audit.papers:
            _print_paper(out, paper)
        print_indented(out, [summary(audit.results), "To explain one: boundcheck audit --only ID"], 0)
    print_errors(audit.errors)


def _print_paper(out: Console, paper: Paper) -> None:
    print_indented(out, [f"{paper.name}: {paper.title}" if paper.title else paper.name], 0, "bold underline")
    for statement in paper.statements:
        out.print()
        _print_statement(out, statement)
    if paper.uncomputable:
        out.print()
        out.print(plain("Beyond computation", "bold"))
    for each in paper.uncomputable:
        print_indented(out, [f"{each.statement} ({each.id.partition('/')[2]})"], 2)
        print_indented(out, [each.reason], 4, "dim")
    out.print()


def _print_statement(out: Console, statement: Statement) -> None:
    word, style = CONCLUSIONS[statement.conclusion]
    heading = Text.assemble(
        plain(statement.name, "bold"), ": ", (word, style), plain(f" ({statement.reason})")
    )
    for line in heading.wrap(out, out.width):
        line.rstrip()
        out.print(line)
    for result in statement.results:
        claim = result.claim
        lead = Text.assemble(
            "  ",
            (result.verdict.ljust(VERDICT_WIDTH), STYLES[result.verdict]),
            claim.covers.ljust(_COVERS_WIDTH),
        )
        role = f" (repairs {claim.repairs})" if claim.repairs else " (its negation)" * claim.negation
        print_hanging(out, lead, claim.id + role)
        print_indented(out, verdict_lines(result, longest=_LONGEST_SIDE), 2 + VERDICT_WIDTH, "dim")


def _print_in_full(out: Console, part: Result | Uncomputable) -> None:
    def row(key: str, text: str, style: str = "") -> None:
        if text:
            print_hanging(out, plain(key.ljust(_KEY_WIDTH), "dim"), text, style)

    out.print(plain(part.id, "bold"))
    if isinstance(part, Uncomputable):
        row("statement", part.statement)
        row("verdict", f"none, for it is beyond computation. {part.reason}")
        return
    claim = part.claim
    row("statement", claim.statement + " (this claim is its negation)" * claim.negation)
    row("covers", f"{claim.covers}: {COVERS[claim.covers]}")
    row("repairs", claim.repairs)
    for key, text in claim_lines(claim):
        row(key, text)
    row("verdict", part.verdict, STYLES[part.verdict])
    print_indented(out, [*verdict_lines(part), *proof_lines(part)], _KEY_WIDTH)
    row("note", " ".join(claim.note.split()))
