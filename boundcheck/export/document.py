"""A file for Coq: the statements first, then as much of the prelude as their proofs need, then the proofs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import indent

from boundcheck.claims.claim import Claim
from boundcheck.export.syntax import DEFINED, comment, definition
from boundcheck.export.theorems import Exported

_WORD = re.compile(r"[^\W\d][\w']*")
_COMMENT = re.compile(r"\(\*.*?\*\)", re.DOTALL)
_DECLARED = re.compile(r"^(?:Definition|Fixpoint|Inductive|Lemma|Ltac) (\S+)", re.MULTILINE)
_PREFACE = """\
(* Written by boundcheck. Check it with coqc.

   The statements come first, and each is proved by a theorem at the end of the file. Coq gives 1/0, ln 0 and
   sqrt (-1) values, so a statement also says that the claim is defined. An assumption holds only where it is. *)"""
_LIBRARIES = {
    "Coquelicot": "From Coquelicot Require Derive.",
    "interval": "From Interval Require Import Tactic.",
}


@dataclass(frozen=True)
class Item:
    name: str
    claim: Claim
    verdict: str
    exported: Exported


def document(items: Sequence[Item]) -> str:
    statements = [
        f"{_typed(item)}\nDefinition {item.name} : Prop :=\n{item.exported.statement}." for item in items
    ]
    proofs = [text for item in items for text in (*item.exported.lemmas, _theorem(item))]
    vocabulary = _needed(statements)
    tools = [paragraph for paragraph in _needed(proofs) if paragraph not in vocabulary]
    words = _words([*tools, *proofs])
    return (
        "\n\n".join(
            [
                _PREFACE,
                "From Coq Require Import Reals.\nOpen Scope R_scope.",
                *vocabulary,
                *statements,
                "(* The rest is for Coq to read. *)",
                "\n".join(
                    [
                        "From Coq Require Import Lia Lra Psatz.\nFrom Coq Require Classical_Prop.",
                        *(line for word, line in _LIBRARIES.items() if word in words),
                        "Unset Lia Cache.\nUnset Nra Cache.",
                    ]
                ),
                *tools,
                *proofs,
            ]
        )
        + "\n"
    )


def _typed(item: Item) -> str:
    claim = item.claim
    rows = [
        ("show", claim.show),
        *(("let", f"{name} = {text}") for name, text in claim.let.items()),
        *(("assume", text) for text in claim.assume),
        *([("int", ", ".join(claim.int))] if claim.int else []),
    ]
    lines = [f"{claim.id}: {item.verdict}", *(f"  {key:7}{text}" for key, text in rows)]
    return "(* " + "\n   ".join(map(comment, lines)) + " *)"


def _theorem(item: Item) -> str:
    proof = indent(f"cbv delta [{item.name}] zeta.\n{item.exported.proof}", "  ")
    return f"Theorem {item.name}_holds : {item.name}.\nProof.\n{proof}\nQed."


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(_COMMENT.sub("", text))}


@cache
def paragraphs() -> dict[str, str]:
    """The prelude, by the names that it declares. Each paragraph uses only those before it."""
    text = Path(__file__).with_name("prelude.v").read_text(encoding="utf-8")
    parts = [*text.strip().split("\n\n"), *map(definition, DEFINED)]
    return {found[1]: part for part in parts if (found := _DECLARED.search(part))}


def _needed(texts: Iterable[str]) -> list[str]:
    table, words = paragraphs(), _words(texts)
    while more := _words(table[name] for name in words & table.keys()) - words:
        words |= more
    return [paragraph for name, paragraph in table.items() if name in words]
