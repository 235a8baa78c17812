"""Repairs of a false claim, for the terminal and as JSON."""

from collections.abc import Iterator

from boundcheck.claims.claim import Claim
from boundcheck.commands.repairing import Repairs
from boundcheck.commands.results import Results
from boundcheck.report.check import (
    STYLES,
    VERDICT_WIDTH,
    abridged,
    print_hanging,
    print_indented,
    print_results,
    result_json,
    witness_text,
)
from boundcheck.report.terminal import console, plain, print_json
from boundcheck.search.repair import Repair

_WITHOUT_REPAIRS = {
    "proved": "No repair is needed.",
    "vacuous": "No repair was looked for: drop or correct an assumption first.",
    **dict.fromkeys(("checked", "unknown"), "No repair was looked for, as the claim was not refuted."),
    **dict.fromkeys(("refuted", "undefined"), "No repair could be proved."),
}


def print_repairs(result: Repairs, *, as_json: bool, explain: bool = False) -> None:
    original = result.original
    if as_json:
        print_json(
            {
                "repairs": [_repair_json(each, explain) for each in result.repairs],
                "original": result_json(original, explain=explain),
                "detail": result.detail,
            }
        )
        return
    print_results(Results((original,)), as_json=False, explain=explain and not result.repairs, named=False)
    out = console()
    out.print()
    heading = "Repairs, the smallest change first:" if result.repairs else _WITHOUT_REPAIRS[original.verdict]
    print_indented(out, [heading], 0, "bold")
    for each in result.repairs:
        print_hanging(out, plain("proved".ljust(VERDICT_WIDTH), STYLES["proved"]), abridged(each.text))
        print_indented(out, _changed_lines(each, original.claim), VERDICT_WIDTH)
        if explain:
            print_indented(out, each.proof.explanation, VERDICT_WIDTH, "dim")
    if result.detail:
        print_indented(out, [f"The search ended early: {result.detail}."], 0)


def _repair_json(repair: Repair, explain: bool) -> dict[str, object]:
    data: dict[str, object] = {
        "kind": repair.kind,
        "text": repair.text,
        "claim": dict(repair.claim),
        "trusts": repair.proof.trusts,
    }
    return data | {"explanation": repair.proof.explanation} if explain else data


def _changed_lines(repair: Repair, original: Claim) -> Iterator[str]:
    claim = Claim.from_table(repair.claim)
    if claim.show != original.show:
        yield abridged(claim.show)
    yield from (
        f"let {name} = {abridged(text)}" for name, text in claim.let.items() if text != original.let[name]
    )
    yield from (
        f"assume {abridged(new)}"
        for new, old in zip(claim.assume, original.assume, strict=False)
        if new != old
    )
    if repair.proof.constants:
        yield f"with {witness_text(repair.proof.constants.items())}"
