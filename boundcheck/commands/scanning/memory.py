"""Results kept between runs. They are only a saving: where they cannot be read or written, the work is done again."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_VERSIONS_KEPT = 4


@cache
def version() -> str:
    """Changes with any file of the package, so that not even a working copy is shown an older result."""
    stamps = []
    for folder, _, names in sorted(os.walk(Path(__file__).parents[2])):
        for name in sorted(name for name in names if name.endswith((".py", ".toml", ".json", ".lark"))):
            stamps.append(f"{name} {hashlib.sha256(Path(folder, name).read_bytes()).hexdigest()}")
    return _digest(stamps)[:16]


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()


def memory_file() -> Path | None:
    """This version's own. Those of all but the latest few versions are removed."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "boundcheck")
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        file = folder / f"scan-{version()}.sqlite"
        file.touch()
        for old in sorted(folder.glob("scan-*.sqlite"), key=os.path.getmtime)[:-_VERSIONS_KEPT]:
            old.unlink()
        try:
            _connect(file).close()
        except sqlite3.OperationalError:
            return None
        except sqlite3.DatabaseError:  # it is damaged
            file.unlink()
        return file
    return None


def _connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, timeout=2, isolation_level=None)
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT)")
    return connection


class Memory:
    """Keys and values are what JSON can hold. With `fresh`, nothing is recalled that an earlier run kept."""

    def __init__(self, file: Path | None, *, fresh: bool = False) -> None:
        self._fresh = fresh
        self._seen: dict[str, str] = {}
        self._connection: sqlite3.Connection | None = None
        with suppress(sqlite3.Error):
            self._connection = _connect(file) if file else None

    def recall(self, key: object) -> Any:
        text = self._seen.get(digest := _digest(key))
        with suppress(sqlite3.Error, ValueError):
            if text is None and self._connection and not self._fresh:
                row = self._connection.execute(
                    "SELECT value FROM results WHERE key = ?", (digest,)
                ).fetchone()
                text = row and row[0]
            return text and json.loads(text)
        return None

    def keep(self, key: object, value: object) -> None:
        self._seen[digest := _digest(key)] = text = json.dumps(value)
        with suppress(sqlite3.Error):
            if self._connection:
                self._connection.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (digest, text))

    def remembered(self, key: object, compute: Callable[[], object]) -> Any:
        if (value := self.recall(key)) is None:
            self.keep(key, value := compute())
        return value

    def close(self) -> None:
        if self._connection:
            self._connection.close()
