"""Reading and writing users' files."""

import os
import uuid
from pathlib import Path

from boundcheck.runtime.errors import BoundcheckError, LimitError

FilePath = str | os.PathLike[str]


def read_text(path: FilePath, *, max_bytes: int) -> str:
    """The text of a UTF-8 file, without a byte-order mark and with plain line ends."""
    file = Path(path)
    try:
        if file.stat().st_size > max_bytes:
            raise LimitError(f"{file} is larger than the limit of {max_bytes / 2**20:g} MiB.")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BoundcheckError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BoundcheckError(f"{file} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def require_writable(path: FilePath) -> None:
    """Refuse an output path before the work is done, so that the work is not lost."""
    file = Path(path)
    if file.is_dir():
        raise BoundcheckError(f"Cannot write {file}: it is a folder.")
    if not os.access(file.parent, os.W_OK):
        raise BoundcheckError(f"Cannot write {file}: its folder is missing or read-only.")


def write_whole(path: FilePath, content: str | bytes) -> None:
    """Write a file so that it is either complete or left as it was."""
    file = Path(os.path.realpath(path))
    data = content.encode() if isinstance(content, str) else content
    draft = file.with_name(f".{uuid.uuid4().hex}.part")
    try:
        try:
            if file.exists() and not file.is_file():  # a device or a pipe must not be replaced
                file.write_bytes(data)
            else:
                draft.write_bytes(data)
                draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BoundcheckError(f"Cannot write {path}: {error.strerror}.") from None
