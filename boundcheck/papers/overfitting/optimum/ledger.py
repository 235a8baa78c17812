"""The CSV file of a table. Each row is written as it finishes, and a rerun takes up where it stopped."""

import csv
import io
import re
import tempfile
import uuid
from collections.abc import Iterable
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path

from filelock import FileLock
from flint import fmpq

from boundcheck.exact.rationals import decimal_text, rational_text, to_fraction
from boundcheck.papers.overfitting.optimum.brackets import narrowed
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.results import Optimum
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import FilePath, read_text, require_writable, write_whole

COLUMNS = ("k", "n", "m", "abstain", "adaptive", "low", "high", "decimal")
MAX_FILE_BYTES = 2**28
_DIGITS = 12

_TRUTH, _FRACTION = "0|1|false|true", r"\d+(/[1-9]\d*)?"
_START_OF_ROW = re.compile(r"(?:[\d/]+,){7}([\d.e-]*)|(?:[\d/]+,){0,6}[\d/]*")
_FORMS = {"abstain": _TRUTH, "adaptive": _TRUTH, "low": _FRACTION, "high": _FRACTION}


class Ledger:
    """A file that a spreadsheet has saved keeps its title, its delimiter and the order of its columns."""

    def __init__(self, path: FilePath) -> None:
        self._path = Path(path)
        require_writable(path)
        # The lock is not on the file itself, which is replaced whenever a row changes.
        name = uuid.uuid5(uuid.NAMESPACE_URL, ascii((Path.home(), self._path.resolve())))
        self._lock = FileLock(Path(tempfile.gettempdir(), f"boundcheck-{name}.lock"))
        with self._lock:
            self._load()

    def _stamp(self) -> tuple[int, ...]:
        status = self._path.stat() if self._path.is_file() else None
        return (status.st_ino, status.st_size, status.st_mtime_ns) if status else ()

    def _load(self) -> None:
        path = self._path
        text = read_text(path, max_bytes=MAX_FILE_BYTES) if path.is_file() else ""
        self._lines = text.splitlines() if text.strip() else [",".join(COLUMNS)]
        header, self._delimiter, self._columns = self._find_header()
        self._places: dict[Instance, int] = {}
        self.rows: dict[Instance, Optimum] = {}
        # A writer that is killed may leave the start of a row. It is whole if only the decimal is missing.
        if (
            not text.endswith("\n")
            and (start := _START_OF_ROW.fullmatch(self._lines[-1]))
            and self._columns == list(COLUMNS)
        ):
            self._lines[-1:] = [self._line(self._read(len(self._lines) - 1))] if start[1] is not None else []
        for place in range(header + 1, len(self._lines)):
            if any(_cells(self._lines[place], self._delimiter)):
                result = self._read(place)
                if self.rows.setdefault(result.problem, result) != result:
                    raise self._refusal(place, f"{result.problem} already has another value.")
                self._places[result.problem] = place
        if text != self._text():
            write_whole(path, self._text())
        self._seen = self._stamp()

    def record(self, results: Iterable[Optimum]) -> None:
        """Add rows, or replace intervals with what is now known. Another run may have written in between."""
        with self._lock:
            if self._stamp() != self._seen:
                self._load()
            self._merge(results)
            self._seen = self._stamp()

    def _merge(self, results: Iterable[Optimum]) -> None:
        known, rewrite = len(self._lines), False
        for result in results:
            old = self.rows.get(result.problem)
            if old is not None and max(old.low, result.low) <= min(old.high, result.high):
                result = narrowed(result, old.low, old.high)
            if old is None or (old.low, old.high) != (result.low, result.high):
                self.rows[result.problem] = result
                place = self._places.setdefault(result.problem, len(self._lines))
                self._lines[place : place + 1] = [self._line(result, *self._lines[place : place + 1])]
                rewrite |= place < known
        if rewrite:
            write_whole(self._path, self._text())
        elif len(self._lines) > known:
            try:
                with self._path.open("a", encoding="utf-8") as file:
                    file.write(self._text(known))
            except OSError as error:
                raise BoundcheckError(f"Cannot write {self._path}: {error.strerror}.") from None

    def _text(self, start: int = 0) -> str:
        return "".join(line + "\n" for line in self._lines[start:])

    def _line(self, result: Optimum, old: str = "") -> str:
        """The cells of the old line that are the user's own are kept."""
        cells = {name: str(int(getattr(result, name))) for name in COLUMNS[:5]}
        cells |= {"low": rational_text(result.low), "high": rational_text(result.high)}
        cells["decimal"] = decimal_text(result.low, up=False, digits=_DIGITS) if result.exact else ""
        kept = zip_longest(self._columns, _cells(old, self._delimiter), fillvalue="")
        line = io.StringIO()
        writer = csv.writer(line, delimiter=self._delimiter, lineterminator="")
        writer.writerow(cells.get(name, cell) for name, cell in kept)
        return line.getvalue()

    def _find_header(self) -> tuple[int, str, list[str]]:
        for place, line in enumerate(self._lines):
            for delimiter in ",;\t|":
                names = [name.lower() for name in _cells(line, delimiter)]
                if set(names) >= set(COLUMNS[:-1]):
                    return place, delimiter, names
        raise BoundcheckError(
            f"{self._path} is not a table from 'boundcheck optimal': no line names the columns "
            f"{', '.join(COLUMNS[:-1])}. Choose another file."
        )

    def _read(self, place: int) -> Optimum:
        try:
            return _result(
                dict(zip(self._columns, _cells(self._lines[place], self._delimiter), strict=False))
            )
        except BoundcheckError as error:
            raise self._refusal(place, str(error)) from None

    def _refusal(self, place: int, reason: str) -> BoundcheckError:
        return BoundcheckError(f"{self._path}, line {place + 1}: {reason} Mend or delete that line.")


def _cells(line: str, delimiter: str) -> list[str]:
    limit = csv.field_size_limit(MAX_FILE_BYTES)  # exact fractions can be longer than the default
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    finally:
        csv.field_size_limit(limit)


def _result(cells: dict[str, str]) -> Optimum:
    for name in COLUMNS[:-1]:
        text = cells.get(name, "")
        form = _FORMS.get(name, r"\d{1,12}")
        if not re.fullmatch(form, text, re.ASCII | re.IGNORECASE):
            hint = " A spreadsheet may have turned a fraction into a date or a decimal." * (
                name in ("low", "high")
            )
            raise BoundcheckError(f"'{text[:40]}' is not a value of {name}.{hint}")
    abstain, adaptive = (cells[name].lower() in ("1", "true") for name in ("abstain", "adaptive"))
    problem = Instance.checked(int(cells["k"]), int(cells["n"]), int(cells["m"]), abstain, adaptive)
    low, high = (to_fraction(fmpq(cells[name])) for name in ("low", "high"))
    if not Fraction(1, problem.m) <= low <= high <= 1:
        raise BoundcheckError(f"low and high must be in order between 1/{problem.m} and 1.")
    if low == high and problem.n * pow(problem.m, problem.n, low.denominator) % low.denominator:
        raise BoundcheckError(f"{problem} cannot be {cells['low'][:40]}, which is no multiple of 1/(n m^n).")
    return Optimum.of(problem, low, high, "file")
