"""Rows, columns and cells of a table that are no labels: identifiers, totals, and slips of the hand."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from boundcheck.papers.learnability.tables import GAPS, Grid, is_name_title, number_in, sample
from boundcheck.runtime.errors import BoundcheckError

_TOTAL = re.compile(r"(grand |row |column )?(totals?|sums?):?", re.IGNORECASE)
_FEW = 4


def labels_only(path: Path, grid: Grid, *, drop: Collection[str], keep_all: bool) -> Grid:
    """Without what `drop` names and, unless `keep_all`, without what is titled as identifiers or totals."""
    start, header, names = 1 + (grid.names is not None), grid.header, grid.names
    columns = {f"column:{start + x}": x for x in range(len(grid.cells[0]))}
    rows = {f"line:{line}": y for y, line in enumerate(grid.lines)}
    for name in drop:
        if name not in (*columns, *rows, *(header or ()), *(names or ())):
            raise BoundcheckError(f"{path} has no row or column '{name:.40}' to drop.")
    for places, titles in ((columns, header), (rows, names)):
        for place, index in list(places.items()):
            title = titles[index] if titles else ""
            if place in drop or title in drop or (not keep_all and _TOTAL.fullmatch(title)):
                del places[place]
    for place, x in list(columns.items()) if header and not keep_all else ():
        own = [grid.cells[y][x] for y in rows.values()]
        if header and header[x] and is_name_title(header[x]) and len(set(own)) == len(own) > 1:
            names = [row[x] for row in grid.cells]
            del columns[place]
    if not columns or not rows:
        raise BoundcheckError(f"{path} has names but no labels.")
    cells = [[grid.cells[y][x] for x in columns.values()] for y in rows.values()]
    kept = Grid(
        cells,
        [grid.lines[y] for y in rows.values()],
        header and [header[x] for x in columns.values()],
        names and [names[y] for y in rows.values()],
    )
    _refuse_slips(path, kept, [start + x for x in columns.values()])
    if not keep_all:
        counts = Counter(cell for row in cells for cell in row)
        _refuse_strays(path, list(columns), list(zip(*cells, strict=True)), counts)
        _refuse_strays(path, list(rows), cells, counts)
    return kept


def _refuse_strays(
    path: Path, places: list[str], lines: Sequence[Sequence[str]], counts: Counter[str]
) -> None:
    """`lines` are the rows, or the columns. Labels recur; identifiers and totals mostly do not."""

    def refuse(place: str, line: Sequence[str], why: str) -> BoundcheckError:
        return BoundcheckError(
            f"{path}, {place.replace(':', ' ')} ({sample(line)}) {why}. "
            f"Leave it out with --drop {place}, or read it as labels with --keep-all."
        )

    for place, line in zip(places, lines, strict=True) if len(lines) > 1 else ():
        if _FEW <= len(line) <= len(counts) and len(set(line)) == len(line):
            own = sum(counts[cell] == 1 for cell in line)
            if 2 * own >= len(line) > len(counts) - own:
                raise refuse(place, line, "has no value twice, so it may hold names")
    *others, last = lines
    if len(others) > 2 and any(counts[cell] == last.count(cell) for cell in set(last)):
        value = {cell: number_in(cell) for cell in counts}
        sums = (sum(value[cell] or 0 for cell in cells) for cells in zip(*others, strict=True))
        if all(total == value[cell] for total, cell in zip(sums, last, strict=True)):
            raise refuse(places[-1], last, "is the sum of the others")


def _refuse_slips(path: Path, grid: Grid, columns: list[int]) -> None:
    """Refuse cells that would silently become labels of their own."""
    counts = Counter(cell for row in grid.cells for cell in row)
    words = [cell for cell, _ in counts.most_common() if number_in(cell) is None]
    slips = {"": "is empty; every cell needs a label"}
    if len(words) < len(counts):  # among words alone, these could be labels
        damaged = (word for word in words if word.lower() in GAPS or re.search(r"^#|\d", word))
        slips |= {word: f"holds '{word:.40}' among numbers; every cell needs a label" for word in damaged}
    spellings: dict[str, str] = {}
    for word in words:
        usual = spellings.setdefault(word.casefold().removesuffix("."), word)
        if usual != word and len(word) > 2:
            slips[word] = (
                f"holds '{word:.40}' beside '{usual:.40}'. Spell them alike, or use JSON if they differ"
            )
    for line, row in zip(grid.lines, grid.cells, strict=True):
        if not slips.keys().isdisjoint(row):
            column, cell = next(
                (column, cell) for column, cell in zip(columns, row, strict=True) if cell in slips
            )
            corner = " If it is a header's corner, add --header --names." * (
                (line, column, cell) == (1, 1, "")
            )
            raise BoundcheckError(f"{path}, line {line}, column {column} {slips[cell]}.{corner}")
