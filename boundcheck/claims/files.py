"""Claim files: TOML with a `[[claim]]` table for each claim."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.pasted import read_claim
from boundcheck.language.names import normal_name
from boundcheck.runtime.errors import BoundcheckError, choose_from, did_you_mean
from boundcheck.runtime.files import FilePath, read_text

FORMAT = 1
MAX_FILE_BYTES = 16 * 2**20

STATUSES = ("true", "false", "checked", "gap", "misprint", "conditions", "cited", "remark")

_SECTIONS = ("format", "title", "let", "claim", "headline", "uncomputable")
_NEEDS = ("proved", "checked", "refuted", "undefined", "vacuous")
_NAME = re.compile(r"([^\W\d]\w*)\s*([(\[]?)")
_DRAWN = re.compile(r"(\w+|\([\w\s,]+\))\s*~")
_SLIPS = {
    r"=\s*\[?\s*[“”‘’]|[“”]\s*\]?$": 'Use straight quotes ("), not curly ones.',
    r"[^\S \t]": "Replace its no-break space with a plain one.",
    r"^```": "Leave out the Markdown fence.",
    r'".*\\': "A backslash needs single quotes around the text.",
    r"=\s*\[?\s*[^\W\d]": "Text needs quotes.",
}
"""What may be wrong with a line that TOML refuses."""


@dataclass(frozen=True)
class Unreadable:
    """A claim that could not be read. The others in its file are not lost."""

    id: str
    error: str
    statement: str = ""


@dataclass(frozen=True)
class Uncomputable:
    """A statement that no computation can settle, listed with the reason."""

    id: str
    statement: str
    reason: str


@dataclass(frozen=True)
class Headline:
    """What an audit says about a statement, provided that the claims in `needs` get the verdicts there."""

    statement: str
    status: str
    text: str
    needs: Mapping[str, str]


@dataclass(frozen=True)
class ClaimFile:
    title: str
    claims: tuple[Claim | Unreadable, ...]
    uncomputable: tuple[Uncomputable, ...]
    headlines: tuple[Headline, ...] = ()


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
    shared = read_claim({"show": "", "let": document.get("let", {})}).let
    claims = tuple(_claim(table, f"{stem}-{place}", shared) for place, table in enumerate(tables, start=1))
    counts = Counter(claim.id for claim in claims)
    uncomputable = tuple(map(_uncomputable, _tables(document, "uncomputable")))
    statements = {each.statement or each.id for each in (*claims, *uncomputable)}
    headlines = tuple(_headline(table, counts, statements) for table in _tables(document, "headline"))
    for statement, times in Counter(each.statement for each in headlines).items():
        if times > 1:
            raise BoundcheckError(f"'{statement}' has several headlines.")
    return ClaimFile(
        str(document.get("title", "")),
        tuple(
            claim
            if counts[claim.id] == 1
            else Unreadable(claim.id, "Several claims have this id.", claim.statement)
            for claim in claims
        ),
        uncomputable,
        headlines,
    )


def _tables(document: dict[str, Any], section: str) -> list[Any]:
    found = document.get(section, [])
    return found if isinstance(found, list) else [found]


def _claim(table: Any, default_id: str, shared: Mapping[str, str]) -> Claim | Unreadable:
    labels = {"id": default_id, **table} if isinstance(table, dict) else {"id": default_id}
    try:
        claim = read_claim(labels if isinstance(table, dict) else table, shared)
    except BoundcheckError as error:
        return Unreadable(str(labels["id"]), str(error), str(labels.get("statement", "")))
    return _with_shared(claim, shared) if shared else claim


def _with_shared(claim: Claim, shared: Mapping[str, str]) -> Claim:
    """The claim with those of the file's definitions that it uses, so that it stands alone.

    A name that the claim defines, declares or draws is its own.
    """
    texts = [claim.show, *claim.assume, *claim.random, *(text.partition("(")[2] for text in claim.using)]
    drawn = [names for text in (*texts, *claim.let.values()) for names in _DRAWN.findall(text)]
    own = {_head(text) for text in (*claim.let, *claim.int, *claim.given, *claim.classes, *claim.exists)}
    own |= {name for text in claim.declare for name, _ in _names(text.partition(":")[0])}
    own |= {name for names in drawn for name, _ in _names(names)}
    offered = {_head(key): key for key in shared if _head(key) not in own}
    used: set[str] = set()
    pending = [("", text) for text in texts] + [*claim.let.items()]
    while pending:
        defined, text = pending.pop()
        parameters = {name for name, _ in _names(defined.partition("(")[2])}
        for name, bracket in _names(text):
            key = offered.get(name)
            if key is None or key in used or name in parameters:
                continue
            if bracket == "(" or (not bracket and "(" not in key):  # a bare f is not f(x), nor is E[…] an E
                used.add(key)
                pending.append((key, shared[key]))
    return replace(claim, let={key: text for key, text in shared.items() if key in used} | dict(claim.let))


def _names(text: str) -> Iterator[tuple[str, str]]:
    """Each name in the text, with the bracket that follows it."""
    plain = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]", " ^ ", re.sub(r"_\{(\w+)\}", r"_\1", text))
    return ((normal_name(name), bracket) for name, bracket in _NAME.findall(plain))


def _head(text: str) -> str:
    return next(_names(text), ("", ""))[0]


def _headline(table: Any, ids: Collection[str], statements: Collection[str]) -> Headline:
    keys = ("statement", "status", "text")
    if not isinstance(table, dict) or not table.keys() >= set(keys):
        raise BoundcheckError("Each [[headline]] has the keys statement, status and text.")
    statement, status, text = (" ".join(str(table[key]).split()) for key in keys)
    about = f"The headline of '{statement}'"
    if statement not in statements:
        raise BoundcheckError(f"{about} is about no claim's statement.{did_you_mean(statement, statements)}")
    if status not in STATUSES:
        raise BoundcheckError(f"{about} cannot have the status '{status}'.{choose_from(status, STATUSES)}")
    needs: dict[str, str] = {}
    for verdict in (key for key in table if key not in keys):
        if verdict not in _NEEDS:
            raise BoundcheckError(f"{about} has the unknown key '{verdict}'.{choose_from(verdict, _NEEDS)}")
        for name in map(str, _tables(table, verdict)):
            if name not in ids:
                raise BoundcheckError(
                    f"{about} lists '{name}', which is no claim's id.{did_you_mean(name, ids)}"
                )
            if needs.setdefault(name, verdict) != verdict:
                raise BoundcheckError(f"{about} lists '{name}' under two verdicts.")
    if not needs:
        raise BoundcheckError(f'{about} must list the claims that bear it out, as in proved = ["an-id"].')
    return Headline(statement, status, text, needs)


def _uncomputable(table: Any) -> Uncomputable:
    if not isinstance(table, dict) or set(table) != {"id", "statement", "reason"}:
        raise BoundcheckError("Each [[uncomputable]] has the keys id, statement and reason.")
    return Uncomputable(**{key: str(value) for key, value in table.items()})
