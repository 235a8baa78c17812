"""The audit: a screen of statements, a table of their claims, or one claim in full."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.console import Console
from rich.text import Text

from boundcheck.claims.files import Uncomputable
from boundcheck.commands.auditing import Audit, Paper
from boundcheck.commands.results import Result
from boundcheck.commands.statements import Statement
from boundcheck.report.check import (
    STYLES,
    VERDICT_WIDTH,
    abridged,
    claim_lines,
    errors_json,
    print_errors,
    print_hanging,
    print_indented,
    proof_lines,
    reading_lines,
    result_json,
    summary,
    verdict_lines,
    witness_text,
)
from boundcheck.report.terminal import console, plain, print_json

COVERS = {
    "statement": "the statement itself",
    "instance": "a finite case or truncation of the statement",
    "step": "a step of the proof, or the proof's own model",
    "sufficient": "a stronger fact, from which the statement follows",
}
STATUSES = {
    "true": ("bold green", "The statement is proved."),
    "checked": ("bold cyan", "It holds on the cases that its claims name. Nothing is said about the rest."),
    "false": ("bold red", "It fails as its authors meant it, at a witness."),
    "gap": ("bold yellow", "A step of its proof fails. The statement itself is not refuted."),
    "misprint": ("bold yellow", "What is printed is not what was meant."),
    "conditions": ("bold yellow", "It needs a condition or a convention that is not printed."),
    "cited": ("bold cyan", "It is cited, or follows from results that are."),
    "remark": ("bold", "It is about a reading that the paper does not intend."),
    "ill-posed": ("bold red", "As printed it has no value somewhere, or no case at all."),
    "open": ("bold yellow", "Its claims neither prove nor refute it."),
}
"""The style and the meaning of each status."""
_STATUS_WIDTH = 1 + max(map(len, STATUSES))
_COVERS_WIDTH = 2 + max(map(len, COVERS))
_KEY_WIDTH = 11
_LONGEST_SIDE = 44
_LONGEST_WITNESS = 120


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
                "status": each.status,
                "headline": each.headline or None,
                "withheld": each.withheld or None,
                "evidence": [result.id for result in each.evidence],
                "on_paper": on_paper(each),
            }
            for paper in audit.papers
            for each in paper.statements
        ],
        "uncomputable": [asdict(each) for paper in audit.papers for each in paper.uncomputable],
    }


def on_paper(statement: Statement) -> list[str]:
    """The lemmas, argued on paper, that its evidence trusts."""
    return list(
        dict.fromkeys(name for each in statement.evidence for name in each.trusts if "on paper" in name)
    )


def statement_text(statement: Statement) -> str:
    """Its headline; or else the reason for its conclusion, where "false" says at which witness."""
    text = statement.headline
    if not text:
        witness = statement.evidence[0].witness if statement.conclusion == "false" else {}
        where = f", at {abridged(witness_text(witness.items()), _LONGEST_WITNESS)}" if witness else ""
        text = f"{statement.reason[0].upper()}{statement.reason[1:]}{where}."
    return text + f" The file's headline is withheld: {statement.withheld}." * bool(statement.withheld)


def print_audit(audit: Audit, *, as_json: bool, in_full: bool, with_claims: bool = False) -> None:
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
            print_indented(out, [f"{paper.name}: {paper.title}" if paper.title else paper.name], 0, "bold")
            (_print_claims if with_claims else _print_headlines)(out, paper)
            out.print()
        if not with_claims and any(on_paper(each) for paper in audit.papers for each in paper.statements):
            print_indented(out, ["† It trusts a lemma that is argued on paper."], 0)
        more = "--only ID explains one." if with_claims else "--claims lists them."
        print_indented(out, [f"{summary(audit.results)} {more}"], 0)
    print_errors(audit.errors)


def _rows(paper: Paper) -> Iterator[tuple[str, str, str]]:
    """A status, names and a text. Statements of which the same is said share a row."""
    rows: dict[tuple[str, str], list[str]] = {}
    for each in paper.statements:
        plainly_true = each.status == "true" and not each.headline and not each.withheld
        text = "Proved." if plainly_true else statement_text(each)
        rows.setdefault((each.status, text), []).append(each.name + "†" * bool(on_paper(each)))
    yield from ((status, ", ".join(names), text) for (status, text), names in rows.items())
    concluded = {each.name for each in paper.statements}
    if names := [each.statement for each in paper.uncomputable if each.statement not in concluded]:
        yield "", ", ".join(dict.fromkeys(names)), "Beyond computation."


def _print_row(out: Console, status: str, names: str, text: str) -> None:
    lead = plain(status.ljust(_STATUS_WIDTH), STATUSES[status][0] if status else "")
    print_hanging(out, lead, Text.assemble(plain(names, "bold"), ": ", plain(text)))


def _print_headlines(out: Console, paper: Paper) -> None:
    for row in _rows(paper):
        _print_row(out, *row)


def _print_claims(out: Console, paper: Paper) -> None:
    for statement in paper.statements:
        out.print()
        _print_statement(out, statement)
    if paper.uncomputable:
        out.print()
        out.print(plain("Beyond computation", "bold"))
    for each in paper.uncomputable:
        print_indented(out, [f"{each.statement} ({each.id.partition('/')[2]})"], 2)
        print_indented(out, [each.reason], 4, "dim")


def _print_statement(out: Console, statement: Statement) -> None:
    _print_row(out, statement.status, statement.name, statement_text(statement))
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
        lemmas = [f"trusts {name}" for name in result.trusts if "on paper" in name]
        print_indented(out, lemmas, 2 + VERDICT_WIDTH, "dim")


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
    print_indented(out, [*verdict_lines(part), *reading_lines(part), *proof_lines(part)], _KEY_WIDTH)
    row("note", " ".join(claim.note.split()))
