"""Reading and writing users' files."""

import os
import shutil
from pathlib import Path

from boundcheck.runtime.errors import BoundcheckError, LimitError

FilePath = str | os.PathLike[str]


def read_text(path: FilePath, *, max_bytes: int) -> str:
    """The text of a UTF-8 file, without a byte-order mark and with plain line ends."""
    file = Path(path)
    try:
        with file.open(encoding="utf-8-sig") as stream:
            # A pipe or a device does not tell its size.
            if file.stat().st_size > max_bytes or len(text := stream.read(max_bytes + 1)) > max_bytes:
                raise LimitError(f"{file} is larger than the limit of {max_bytes / 2**20:g} MiB.")
        return text
    except OSError as error:
        raise BoundcheckError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BoundcheckError(f"{file} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def require_writable(path: FilePath) -> None:
    """Refuse an output path before the work is done, so that the work is not lost."""
    file = Path(path)
    if file.is_dir():
        raise BoundcheckError(f"Cannot write {file}: it is a folder.")
    if file.exists() and file.suffix.lower() == ".toml":  # as in `check --html a.toml b.toml`
        raise BoundcheckError(f"Cannot write {file}: it would replace a claim file. Name another file.")
    if file.exists() and not os.access(file, os.W_OK):
        raise BoundcheckError(f"Cannot write {file}: it is read-only.")
    if not _is_stream(file) and not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise BoundcheckError(f"Cannot write {file}: its folder is missing or read-only.")


def _is_stream(file: Path) -> bool:
    """A device, a pipe or an open descriptor, which must be written to and not replaced."""
    return file.exists() and (not file.is_file() or str(file).startswith(("/dev/std", "/dev/fd/")))


def write_whole(path: FilePath, content: str | bytes) -> None:
    """Write a file so that it is either complete or left as it was."""
    file = Path(os.path.realpath(path))
    data = content.encode() if isinstance(content, str) else content
    draft = file.with_name(f".{os.urandom(16).hex()}.part")
    try:
        if _is_stream(Path(path)):
            with open(path, "ab") as stream:
                stream.write(data)
            return
        try:
            draft.write_bytes(data)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BoundcheckError(f"Cannot write {path}: {error.strerror}.") from None
