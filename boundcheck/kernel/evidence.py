"""Evidence arrives as JSON. Its parts are taken out by type, so that any other error is the checker's own."""

from collections.abc import Mapping
from typing import Any, TypeVar

from boundcheck.exact.outcomes import Rejected

Part = TypeVar("Part")
_WORDS = {str: "text", int: "a whole number", list: "a list", dict: "a table", bool: "true or false"}


def part(table: object, key: str, kind: type[Part], default: Part | None = None) -> Part:
    value = table.get(key, default) if isinstance(table, Mapping) else None
    if type(value) is not kind:
        raise Rejected(f"the evidence is malformed: '{key}' must be {_WORDS[kind]}")
    assert isinstance(value, kind)
    return value


def texts(table: object, key: str, default: dict[str, str] | None = None) -> dict[str, str]:
    """A table of texts."""
    found: dict[Any, Any] = part(table, key, dict, default)
    return {name: part(found, name, str) for name in found}


def text_list(table: object, key: str) -> list[str]:
    found: list[Any] = part(table, key, list)
    return [part({key: item}, key, str) for item in found]
