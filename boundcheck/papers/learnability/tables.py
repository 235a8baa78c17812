"""Delimited text as people save it: which cells are data, and which are a header or a column of names.

A first row or column is taken for names only when it cannot well be labels. Where it could be either,
the reader stops and names the flag that settles it.
"""

import csv
import io
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from boundcheck.papers.learnability.classes import require_entries
from boundcheck.runtime.errors import BoundcheckError

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d{1,6})?", re.ASCII)
GAPS = frozenset({"nan", "na", "n/a", "#n/a", "<na>", "null", "inf", "-inf", "infinity", "?", "-"})
_CORNERS = frozenset({"", "id", "index", "name", "model", "hypothesis", "classifier", "point", "example"})
_COLUMN_TITLES = _CORNERS | {"label", "labels", "class", "prediction", "predictions", "predicted", "pred"}
_ID_TITLE = re.compile(
    r"[a-z]I[dD]$|(?i:[_. -](id|idx|index|name)$|^(idx|uid|uuid|file|filename|unnamed: \d+)$)"
)
_SAMPLED_LINES = 50
_MANY_UNSEEN = 4


@dataclass(frozen=True)
class Grid:
    """The data cells of a table, with the line of each row, and the names that were set apart."""

    cells: list[list[str]]
    lines: list[int]
    header: list[str] | None
    names: list[str] | None


def number_in(cell: str) -> Decimal | None:
    """The number in a cell, which may have a decimal comma."""
    text = cell.replace("−", "-")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def is_name_title(cell: str) -> bool:
    """Whether it could head a column of names, as `id` and `ImageId` do."""
    return cell.lower().lstrip("# ") in _CORNERS or bool(_ID_TITLE.search(cell))


def split_grid(path: Path, text: str, *, header: bool | None, names: bool | None) -> Grid:
    """Split a table of labels. `header` and `names` say whether it has them; None is to find out."""
    lines, rows = split_rows(path, text)
    if header is not False and _lacks_corner(rows):
        rows[0].insert(0, "")
    require_rectangle(path, lines, rows)
    top, left = rows[0], [row[0] for row in rows]
    if len(top) == 1 and names is None:
        names = False
    if len(rows) == 1 and header is None:
        header = False
    if header is None or names is None:
        header, names = _find_margins(path, lines[0], rows, header, names)
    skip, start = int(header), int(names)
    cells = [row[start:] for row in rows[skip:]]
    if not cells or not cells[0]:
        raise BoundcheckError(f"{path} has names but no labels.")
    return Grid(cells, lines[skip:], top[start:] if header else None, left[skip:] if names else None)


def split_rows(path: Path, text: str) -> tuple[list[int], list[list[str]]]:
    """The rows that hold anything, with their line numbers, without titles or empty margins."""
    text = unicodedata.normalize("NFKC", text)
    delimiter = _delimiter(path, text)
    if delimiter == " ":
        text = re.sub(r"(?m)^ +| +$", "", text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
    lines, rows, entries = [], [], 0
    try:
        for row in reader:
            if any(cells := [sys.intern(cell.strip()) for cell in row]):
                lines.append(reader.line_num)
                rows.append(cells)
                require_entries(1, entries := entries + len(cells) - 1)
    except csv.Error as error:
        raise BoundcheckError(f"{path}, line {reader.line_num}: {error}.") from None
    if not rows:
        raise BoundcheckError(f"{path} is empty.")
    titles = _count_titles(rows)
    lines, rows = lines[titles:], rows[titles:]
    first = min(next(index for index, cell in enumerate(row) if cell) for row in rows)
    end = max(len(row) - next(index for index, cell in enumerate(reversed(row)) if cell) for row in rows)
    return lines, [row[first:end] for row in rows]


def require_rectangle(path: Path, lines: list[int], rows: list[list[str]]) -> None:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    model = next(line for line, row in zip(lines, rows, strict=True) if len(row) == width)
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width:
            cells = "1 cell" if len(row) == 1 else f"{len(row)} cells"
            raise BoundcheckError(f"{path}, line {line} has {cells}, but line {model} has {width}.")


def _delimiter(path: Path, text: str) -> str:
    """The mark that most lines have. A comma comes last, since beside another it is a decimal comma."""
    lines = [re.sub(r'"[^"]*"', "0", line) for line in text.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES]]
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    counts = {mark: sum(mark in line.strip(" ") for line in lines) for mark in "\t;|,"}
    best = max(counts, key=counts.__getitem__)
    if 2 * counts[best] >= len(lines) > 0:
        return best
    spaced = path.suffix.lower() not in (".csv", ".tsv")
    if lines and (spaced or all(number_in(cell) is not None for cell in lines[-1].split())):
        return " "
    return best if counts[best] else ","


def _count_titles(rows: list[list[str]]) -> int:
    """A title is a comment, or a lone piece of text, above a wider table and found nowhere in it."""

    def is_title(row: list[str]) -> bool:
        first, *others = filter(None, row)
        if others:
            return first.startswith("#") and len(row) != len(rows[-1])
        return number_in(first) is None and not (len(row) == len(rows[-1]) == 2 and not row[0])

    count = next((index for index, row in enumerate(rows) if not is_title(row)), 0)
    titles = {cell for row in rows[:count] for cell in row if cell}
    return count if titles and all(titles.isdisjoint(row) for row in rows[count:]) else 0


def _lacks_corner(rows: list[list[str]]) -> bool:
    """R writes a header and a column of names, and no cell where they meet."""
    top, *rest = rows
    if not rest or any(len(row) != len(top) + 1 for row in rest):
        return False
    return _all_words(top) and _distinct([row[0] for row in rest]) and all(map(set(top).isdisjoint, rest))


def _distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells)


def _all_words(cells: Iterable[str]) -> bool:
    return all(cell and number_in(cell) is None for cell in cells)


def _counts_up(cells: Sequence[str]) -> bool:
    return any([*map(number_in, cells)] == [*range(start, start + len(cells))] for start in (0, 1))


def _are_names(
    margin: Sequence[str], body: Collection[str], body_cells: int, other: Collection[str] = ()
) -> bool | None:
    """Is this first row or column made of names? None when it has two readings.

    A word that the `other` margin has too is a label, since a point and a hypothesis share no name.
    """
    body = {*body, *(cell for cell in other if cell in margin and number_in(cell) is None)}
    known = {number_in(cell) if number_in(cell) is not None else cell for cell in body}
    unseen = [cell for cell in margin if cell not in known and number_in(cell) not in known]
    if not unseen and len(margin) > 2 and _counts_up(margin) and number_in(margin[0]) == 0:
        return None  # pandas numbers its rows and columns so
    if not unseen or not all(margin):
        return False
    numeric_body = any(isinstance(label, Decimal) for label in known)
    if _all_words(margin) and numeric_body and len(unseen) == len(margin):
        return not GAPS.issuperset(cell.lower() for cell in margin)
    if not _distinct(margin):
        return None if len(set(unseen)) >= max(_MANY_UNSEEN, 2 * len(known)) else False
    labels_recur = 2 * len(known) <= body_cells
    if not any(number_in(cell) is None for cell in margin):
        if not numeric_body:
            return True
        if _counts_up(margin) and len(margin) > 2:
            return True if labels_recur and len(unseen) >= _MANY_UNSEEN else None
        return None if labels_recur and len(unseen) >= max(_MANY_UNSEEN, len(known)) else False
    if len(unseen) < len(margin):
        return None if len(unseen) > 1 and labels_recur else False
    stem, *other_stems = {re.sub(r"\d+", "", cell) for cell in margin}
    if not other_stems and stem != margin[0] and stem not in {re.sub(r"\d+", "", cell) for cell in body}:
        return True  # x1, x2, x3
    if len(margin) == 1:  # the top of a lone column, or the start of a lone row
        return margin[0].lower() in _COLUMN_TITLES or (None if body_cells >= 8 * len(known) else False)
    return True if labels_recur and len(margin) > 2 else None


def _find_margins(
    path: Path, line: int, rows: list[list[str]], header: bool | None, names: bool | None
) -> tuple[bool, bool]:
    corner, top, left = rows[0][0], rows[0], [row[0] for row in rows]
    inner = [row[names is not False :] for row in rows[header is not False :]]
    body, body_cells = {cell for row in inner for cell in row}, sum(map(len, inner))
    # The corner belongs to both margins, so each is judged without it where the other may exist.
    across, down = top[names is not False :], left[header is not False :]
    titled = is_name_title(corner) and corner not in body and corner not in down
    named = all(m and _distinct(m) and (corner or _all_words(m) or _counts_up(m)) for m in (across, down))
    titled = titled or (_all_words([corner]) and corner not in body and all(map(_counts_up, (across, down))))
    if titled and named and header is not False and names is not False:
        return True, True
    has_header = _are_names(across, body, body_cells, down) if header is None else header
    has_names = _are_names(down, body, body_cells, across) if names is None else names
    if header is None and has_names is False:
        rest = {cell for row in rows[1:] for cell in row}
        has_header = _are_names(top, rest, (len(rows) - 1) * len(top))
    if names is None and has_header is False:
        rest = {cell for row in rows for cell in row[1:]}
        has_names = _are_names(left, rest, len(rows) * (len(top) - 1))
    if has_header is None:
        raise BoundcheckError(
            f"{path}, line {line} ({sample(top)}) could be a header or a row of labels. "
            "Say which with --header or --no-header."
        )
    if has_names is None:
        raise BoundcheckError(
            f"The first column of {path} ({sample(left)}) could hold names or labels. "
            "Say which with --names or --no-names."
        )
    return has_header, has_names


def sample(cells: Sequence[str]) -> str:
    return ", ".join(cell[:20] for cell in cells[:4]) + (", …" if len(cells) > 4 else "")
