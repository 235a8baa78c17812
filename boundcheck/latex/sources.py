"""The files of a paper. An archive is read in memory, so nothing of it reaches the disk."""

import gzip
import io
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from boundcheck.runtime.errors import BoundcheckError, LimitError
from boundcheck.runtime.files import FilePath, read_text

MAX_FILE_BYTES = 8 * 2**20
MAX_ARCHIVE_BYTES = 256 * 2**20
"""Once it is unpacked."""
MAX_MEMBERS = 10_000

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz")
_USUAL_NAMES = ("main", "paper", "ms", "arxiv", "print", "thesis")
_CLASS = re.compile(r"^[^%\n]*?\\document(?:class|style)(?![^%\n]*\{(?:standalone|subfiles)\})", re.MULTILINE)

_Members = dict[str, Callable[[], bytes]]


class Source:
    """Files are named by their paths from the main file's folder."""

    def __init__(self, path: FilePath, main: str | None = None) -> None:
        self.warnings: list[str] = []
        self._path = Path(path)
        self._members = _unpacked(self._path) if _is_archive(self._path) else None
        if self._members is None and not os.path.isdir(self._path):
            if main is not None:
                raise BoundcheckError(f"main names a file in a folder or an archive, and {path} is neither.")
            self._path, main = self._path.parent, self._path.name
        self._folder = ""
        self.main_path = posixpath.normpath(main or self._find_main())
        """From the top of the folder or the archive."""
        self._folder, self.main = posixpath.split(self.main_path)

    def has(self, name: str) -> bool:
        if self._members is None:
            return os.path.isfile(self._path / self._folder / name)
        return self._member(name) in self._members

    def is_at(self, name: str, path: str) -> bool:
        """Whether a path from the working folder, or from the archive's top, leads to this file."""
        if self._members is None and os.path.abspath(path) == os.path.abspath(
            self._path / self._folder / name
        ):
            return True
        return path == self._member(name)

    def text(self, name: str) -> str:
        if self._members is None:
            return read_text(self._path / self._folder / name, max_bytes=MAX_FILE_BYTES)
        if not self.has(name):
            raise BoundcheckError(f"{self._path} holds no file {name}.")
        try:
            data = self._members[self._member(name)]()
            if len(data) > MAX_FILE_BYTES:
                raise LimitError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
            return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
        except UnicodeDecodeError as error:
            raise BoundcheckError(
                f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8."
            ) from None
        except _DAMAGE as error:
            raise BoundcheckError(f"Cannot unpack {name} from {self._path}: {error}.") from None

    def _member(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, name))

    def _tex_files(self) -> list[str]:
        names = _walk(self._path) if self._members is None else iter(self._members)
        return sorted(
            name
            for name in names
            if name.lower().endswith(".tex") and not any(part[:1] == "." for part in name.split("/"))
        )

    def _find_main(self) -> str:
        files, whole, unread = self._tex_files(), [], None
        for name in files:
            try:
                if _CLASS.search(self.text(name)):
                    whole.append(name)
            except BoundcheckError as error:
                unread = unread or error
        if not whole and len(files) == 1:
            return files[0]
        if not whole:
            raise unread or BoundcheckError(
                f"{self._path} holds no .tex file with \\documentclass. Name the main file with --main."
            )
        whole.sort(key=lambda name: (Path(name).stem.lower() not in _USUAL_NAMES, name.count("/")))
        if others := whole[1:]:
            listed = ", ".join(others[:5]) + ", …" * (len(others) > 5)
            self.warnings.append(f"{whole[0]} was taken as the main file. For {listed}, use --main.")
        return whole[0]


_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


def _walk(folder: Path) -> Iterator[str]:
    count = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if (count := count + len(folders) + len(files)) > 10 * MAX_MEMBERS:
            raise LimitError(f"{folder} holds more than {10 * MAX_MEMBERS:,} files. Name the main file.")
        paths = (Path(parent, name) for name in files)
        yield from (path.relative_to(folder).as_posix() for path in paths if path.is_file())


def _is_archive(path: Path) -> bool:
    """arXiv's downloads may have no ending, so the first bytes count too."""
    if not os.path.isfile(path):
        return False
    with suppress(OSError), path.open("rb") as stream:
        return path.suffix.lower() in _ARCHIVES or stream.read(4).startswith((_ZIP, _GZIP))
    return False


def _unpacked(path: Path) -> _Members:
    """The regular files. Links, and names that lead out of the archive, are left out."""
    try:
        with path.open("rb") as stream:
            data = _bounded(path, stream.read)
        members = _from_zip(path, data) if data.startswith(b"PK") else _from_tar(path, data)
    except BoundcheckError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise BoundcheckError(f"Cannot read the archive {path}: {error}.") from None
    named = {posixpath.normpath(name.replace("\\", "/")): read for name, read in members.items()}
    return {name: read for name, read in named.items() if not name.startswith(("/", "../"))}


def _bounded(path: Path, read: Callable[[int], bytes]) -> bytes:
    _require_small(path, 0, len(data := read(MAX_ARCHIVE_BYTES + 1)))
    return data


def _require_small(path: Path, members: int, size: int) -> None:
    if members > MAX_MEMBERS:
        raise LimitError(f"{path} holds more than the limit of {MAX_MEMBERS:,} files.")
    if size > MAX_ARCHIVE_BYTES:
        raise LimitError(f"{path} unpacks to more than the limit of {MAX_ARCHIVE_BYTES >> 20} MiB.")


def _from_zip(path: Path, data: bytes) -> _Members:
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = archive.infolist()
    _require_small(path, len(entries), sum(entry.file_size for entry in entries))

    def read(entry: zipfile.ZipInfo) -> bytes:
        with archive.open(entry) as stream:
            return stream.read(MAX_FILE_BYTES + 1)

    return {entry.filename: partial(read, entry) for entry in entries if not entry.is_dir()}


def _from_tar(path: Path, data: bytes) -> _Members:
    if data.startswith(_GZIP):
        data = _bounded(path, gzip.GzipFile(fileobj=io.BytesIO(data)).read)
        if data[257:262] != b"ustar":  # arXiv sends a paper of one file without tar
            return {path.stem.removesuffix(".tex") + ".tex": lambda: data}
    archive = tarfile.TarFile(fileobj=io.BytesIO(data))

    def read(entry: tarfile.TarInfo) -> bytes:
        stream = archive.extractfile(entry)
        return stream.read(MAX_FILE_BYTES + 1) if stream else b""

    members: _Members = {}
    for count, entry in enumerate(archive, start=1):
        _require_small(path, count, entry.size)
        if entry.isfile():
            members[entry.name] = partial(read, entry)
    return members
