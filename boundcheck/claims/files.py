"""Claim files: TOML with a `[[claim]]` table for each claim."""

import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.runtime.errors import BoundcheckError, did_you_mean
from boundcheck.runtime.files import FilePath, read_text

FORMAT = 1
MAX_FILE_BYTES = 16 * 2**20

_SECTIONS = ("format", "title", "claim", "uncomputable")
_SLIPS = {
    r"=\s*\[?\s*[“”‘’]|[“”]\s*\]?$": 'Use straight quotes ("), not curly ones.',
    r"[^\S \t]": "Replace its no-break space with a plain one.",
    r"^```": "Leave out the Markdown fence.",
    r'".*\\': "A backslash needs single quotes around the text. LaTeX is not read in a claim.",
    r"=\s*\[?\s*[^\W\d]": "Text needs quotes.",
}
"""What may be wrong with a line that TOML refuses."""


@dataclass(frozen=True)
class Unreadable:
    """A claim that could not be read. The others in its file are not lost."""

    id: str
    error: str


@dataclass(frozen=True)
class Uncomputable:
    """A statement that no computation can settle, listed with the reason."""

    id: str
    statement: str
    reason: str


@dataclass(frozen=True)
class ClaimFile:
    title: str
    claims: tuple[Claim | Unreadable, ...]
    uncomputable: tuple[Uncomputable, ...]


def read_claims(path: FilePath) -> ClaimFile:
    text = read_text(path, max_bytes=MAX_FILE_BYTES)
    try:
        return _from_document(tomllib.loads(text, parse_float=Decimal), Path(path).stem)
    except RecursionError:
        raise BoundcheckError(f"{path}: Its brackets are nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        raise BoundcheckError(f"{path} is not valid TOML: {error}.{_culprit(text, str(error))}") from None
    except BoundcheckError as error:
        raise BoundcheckError(f"{path}: {error}") from None
    except ArithmeticError:
        raise BoundcheckError(f"{path}: A number's exponent is too large.") from None
    except ValueError:  # Python refuses to read an integer this long
        raise BoundcheckError(f"{path}: Put a number of more than 4,300 digits in quotes.") from None


def _culprit(text: str, error: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:200]
    advice = next((f" {advice}" for slip, advice in _SLIPS.items() if re.search(slip, line)), "")
    return f"{advice}\n  {line}".rstrip()


def _from_document(document: dict[str, Any], stem: str) -> ClaimFile:
    if "show" in document and "claim" not in document:  # one claim, without its heading
        document = {"claim": document}
    for key in document:
        if key not in _SECTIONS:
            raise BoundcheckError(f"Unknown key '{key}' outside any [[claim]].{did_you_mean(key, _SECTIONS)}")
    if document.get("format", FORMAT) != FORMAT:
        raise BoundcheckError(
            f"This release reads format {FORMAT}, not {document['format']}. Upgrade boundcheck."
        )
    tables = _tables(document, "claim")
    if not tables:
        raise BoundcheckError("It holds no [[claim]].")
    claims = tuple(_claim(table, f"{stem}-{place}") for place, table in enumerate(tables, start=1))
    counts = Counter(claim.id for claim in claims)
    return ClaimFile(
        str(document.get("title", "")),
        tuple(
            claim if counts[claim.id] == 1 else Unreadable(claim.id, "Several claims have this id.")
            for claim in claims
        ),
        tuple(map(_uncomputable, _tables(document, "uncomputable"))),
    )


def _tables(document: dict[str, Any], section: str) -> list[Any]:
    found = document.get(section, [])
    return found if isinstance(found, list) else [found]


def _claim(table: Any, default_id: str) -> Claim | Unreadable:
    table = {"id": default_id, **table} if isinstance(table, dict) else table
    try:
        return Claim.from_table(table)
    except BoundcheckError as error:
        return Unreadable(str(table["id"]) if isinstance(table, dict) else default_id, str(error))


def _uncomputable(table: Any) -> Uncomputable:
    if not isinstance(table, dict) or set(table) != {"id", "statement", "reason"}:
        raise BoundcheckError("Each [[uncomputable]] has the keys id, statement and reason.")
    return Uncomputable(**{key: str(value) for key, value in table.items()})
