"""A replayed certificate, for the terminal and as JSON, and its polynomial leaves as files."""

import re
from collections.abc import Sequence
from pathlib import Path

from boundcheck.commands.verifying import Verification
from boundcheck.report.check import claim_lines, print_hanging, print_indented
from boundcheck.report.terminal import console, plain, print_json
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import require_writable, write_whole

_WIDTH = 9


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BoundcheckError(f"Cannot make the folder {folder}: {error.strerror}.") from None


def require_coq_file(file: Path) -> None:
    if not re.fullmatch(r"[^\W\d]\w*\.v", file.name):
        raise BoundcheckError(
            f"coqc would refuse the name {file.name}. Use letters, digits and _, from a letter on, as in proof.v."
        )
    require_writable(file)


def write_leaves(result: Verification, folder: Path) -> list[Path]:
    """One SMT-LIB file for each leaf. A solver confirms a leaf by answering `unsat`."""
    leaves = [(entry.id, leaf) for entry in result.entries for leaf in entry.leaves]
    paths = []
    for place, (name, leaf) in enumerate(leaves, start=1):
        stem = re.sub(r"[^\w-]+", "_", name)[:60]
        paths.append(folder / f"{place:03}-{stem}.smt2")
        write_whole(paths[-1], leaf)
    return paths


def print_verification(
    result: Verification, written: Sequence[Path] | None, coq: Path | None, *, as_json: bool
) -> None:
    if as_json:
        fields = ("id", "valid", "verdict", "scope", "trusts", "reason", *["no_export"] * bool(coq))
        print_json(
            {
                "valid": result.valid,
                "verdict": result.verdict,
                "trusts": result.trusts,
                "entries": [{name: getattr(entry, name) for name in fields} for entry in result.entries],
            }
            | ({} if written is None else {"smtlib": list(map(str, written))})
            | ({} if coq is None else {"coq": result.coq and str(coq)})
        )
        return
    out = console()
    for entry in result.entries:
        if entry.valid and entry.claim:
            scope = f" for {entry.scope}" * bool(entry.scope)
            print_hanging(
                out, plain("valid".ljust(_WIDTH), "bold green"), f"{entry.id}: {entry.verdict}{scope}"
            )
            # All of the claim, unabridged: a certificate may come from someone else.
            for key, text in claim_lines(entry.claim):
                print_hanging(out, plain(" " * _WIDTH + key.ljust(8), "dim"), text)
            print_indented(out, [f"Trusts: {', '.join(entry.trusts)}."], _WIDTH)
            print_indented(
                out, [f"Not for Coq: {entry.no_export}."] * bool(entry.no_export), _WIDTH, "yellow"
            )
        else:
            word, style = ("invalid", "bold red") if entry.finished else ("stopped", "bold yellow")
            print_hanging(out, plain(word.ljust(_WIDTH), style), f"{entry.id}: {entry.reason}")
    if written is not None:
        where = f" to {written[0].parent}" if written else ""
        print_indented(out, [f"Wrote {len(written)} SMT-LIB file{'s' * (len(written) != 1)}{where}."], 0)
    if coq is not None:
        count = sum(entry.valid and not entry.no_export for entry in result.entries)
        done = f"Wrote {count} theorem{'s' * (count != 1)} to {coq}. Check {'it' if count == 1 else 'them'} with coqc."
        print_indented(out, [done if count else f"{coq} was not written."], 0)
