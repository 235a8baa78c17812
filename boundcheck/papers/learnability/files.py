"""Classes, perturbations and coordinates from JSON, NPY and delimited text."""

import difflib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from boundcheck.papers.learnability.classes import (
    LABEL_RULE,
    HypothesisClass,
    hypothesis_class,
    require_entries,
)
from boundcheck.papers.learnability.geometry import balls
from boundcheck.papers.learnability.strays import labels_only
from boundcheck.papers.learnability.tables import Grid, number_in, require_rectangle, split_grid, split_rows
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import FilePath, read_text

FORMAT_VERSION = 1

_MAX_BYTES = 256 * 2**20
_KEYS = ("hypotheses", "perturbation", "coordinates", "points")
_SUFFIXES = (".json", ".npy", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class _Source:
    """What one file holds."""

    H: HypothesisClass
    coordinates: Any = None


def read_class(
    files: FilePath | Iterable[FilePath],
    *,
    rows: str | None = None,
    header: bool | None = None,
    names: bool | None = None,
    drop: str | Iterable[str] = (),
    keep_all: bool = False,
    perturbation: FilePath | None = None,
    coordinates: FilePath | None = None,
    radius: object = None,
    norm: object = None,
) -> HypothesisClass:
    """The class in one file, or in several files or a folder with a hypothesis each.

    `rows` says whether a table's rows are `"hypotheses"` (the default) or `"points"`. `header` and `names`
    say whether delimited text has a header and a first column of names, where that is not evident.
    `drop` names rows and columns that hold no labels. With `keep_all`, no other is suspected of that.
    The perturbation comes from the class's own file, from the file `perturbation`, or from balls of
    `radius` in `norm` (2 by default) around coordinates.
    """
    if rows not in (None, "hypotheses", "points"):
        raise BoundcheckError(f"--rows must be 'hypotheses' or 'points', not '{rows}'.")
    if radius is None and (norm is not None or coordinates is not None):
        raise BoundcheckError("--coordinates and --norm describe balls, so they need --radius.")
    if radius is not None and perturbation is not None:
        raise BoundcheckError("Give either --perturbation or --radius, not both.")
    paths = _paths(files)
    dropped = [drop] if isinstance(drop, str) else list(drop)

    def read_grid(path: Path, text: str) -> Grid:
        grid = split_grid(path, text, header=header, names=names)
        return labels_only(path, grid, drop=dropped, keep_all=keep_all)

    sources = [_read_source(path, rows, read_grid, alone=len(paths) == 1) for path in paths]
    H = sources[0].H if len(paths) == 1 else _stack(paths, [source.H for source in sources])
    if perturbation is not None:
        lists = _read_json(Path(perturbation))
        with _about(perturbation):
            lists = lists.get("perturbation", lists) if isinstance(lists, dict) else lists
            return hypothesis_class(H, perturbation=[] if lists is None else lists)
    if radius is not None:
        points = sources[0].coordinates if coordinates is None else _read_coordinates(Path(coordinates))
        if points is None:
            raise BoundcheckError(
                '--radius needs coordinates: --coordinates FILE, or "coordinates" in the JSON.'
            )
        neighbours = balls(points, radius=radius, norm=2 if norm is None else norm)
        if len(neighbours) != H.points:
            raise BoundcheckError(
                f"There are coordinates for {len(neighbours)} points, but the class has {H.points}."
            )
        return replace(H, perturbation=neighbours)
    return H


@contextmanager
def _about(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BoundcheckError as error:
        raise type(error)(f"{path}: {error}") from None


def _paths(files: FilePath | Iterable[FilePath]) -> list[Path]:
    paths: list[Path] = []
    for path in map(Path, [files] if isinstance(files, str | os.PathLike) else files):
        if not os.path.isdir(path):
            paths.append(path)
        elif inside := sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in _SUFFIXES):
            paths += inside
        else:
            raise BoundcheckError(f"The folder {path} holds no file that ends in {', '.join(_SUFFIXES)}.")
    if not paths:
        raise BoundcheckError("Name at least one file.")
    return paths


def _read_source(
    path: Path, rows: str | None, read_grid: Callable[[Path, str], Grid], *, alone: bool
) -> _Source:
    fields: dict[str, Any] = {}
    row_names = column_names = None
    data = _read_data(path)
    if isinstance(data, str):
        grid = read_grid(path, data)
        values = {cell: number_in(cell) for row in grid.cells for cell in row}
        for line, row in zip(grid.lines, grid.cells, strict=True):
            for cell in dict.fromkeys(row):
                if (number := values[cell]) is not None and number != number.to_integral_value():
                    raise BoundcheckError(f"{path}, line {line} holds {cell:.40}; {LABEL_RULE}.")
        labels = {cell: cell if number is None else number for cell, number in values.items()}
        data = [[labels[cell] for cell in row] for row in grid.cells]
        row_names, column_names = grid.names, grid.header
        if not alone and len(data[0]) == 1:  # one model's predictions, down a column
            rows, column_names = "points", None
    elif isinstance(data, dict):
        fields = _fields(path, data)
        data = fields["hypotheses"]
        if rows == "points":
            raise BoundcheckError(f"{path} lists its hypotheses by key, so --rows points does not apply.")
    elif not isinstance(data, list):
        raise BoundcheckError(f'{path} must hold a list of labels, a list of such lists, or "hypotheses".')
    elif data and not any(isinstance(entry, list | dict) for entry in data):
        data, rows = [data], "hypotheses"
    elif not alone and all(isinstance(entry, list) and len(entry) == 1 for entry in data):
        rows = "points"

    points, coordinates = fields.get("points"), fields.get("coordinates")
    if isinstance(points, list) and all(isinstance(name, str) for name in points):
        column_names = points
    elif coordinates is None and isinstance(points, list):
        coordinates = points
    with _about(path):
        if rows == "points":
            data, row_names, column_names = _transposed(data), column_names, row_names
        perturbation = fields.get("perturbation")
        H = hypothesis_class(
            data, perturbation=perturbation, point_names=column_names, hypothesis_names=row_names
        )
    return _Source(H, coordinates)


def _transposed(data: list[Any]) -> list[Any]:
    for x, row in enumerate(data):
        if not isinstance(row, list) or len(row) != len(data[0]):
            raise BoundcheckError(f"Point {x} does not have one label for each hypothesis, as point 0 has.")
    return list(zip(*data, strict=True))


def _fields(path: Path, data: dict[str, Any]) -> dict[str, Any]:
    """A JSON object: the keys of a class, or else one hypothesis under each key."""
    for key in data:
        if key not in _KEYS and (
            near := difflib.get_close_matches(key.lower(), set(_KEYS) - set(data), 1, 0.85)
        ):
            raise BoundcheckError(f'{path} has the key "{key}". Did you mean "{near[0]}"?')
    if "hypotheses" in data:
        if data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise BoundcheckError(
                f"{path} is not in version {FORMAT_VERSION} of the format, which this reads."
            )
        return data
    if not data.keys().isdisjoint(_KEYS) or not all(isinstance(row, list) for row in data.values()):
        raise BoundcheckError(f'{path} has no "hypotheses".')
    return {"hypotheses": data}


def _stack(paths: list[Path], parts: list[HypothesisClass]) -> HypothesisClass:
    """One class from several files. Where they name their points, the names line them up."""
    first, point_names = parts[0], next((part.point_names for part in parts if part.point_names), None)
    require_entries(sum(part.hypotheses for part in parts), first.points)
    stems = [path.stem for path in paths]
    rows, row_names = [], []
    for path, part, stem in zip(paths, parts, stems if len(set(stems)) == len(stems) else paths, strict=True):
        if part.points != first.points:
            raise BoundcheckError(f"{path} has {part.points} points, but {paths[0]} has {first.points}.")
        if part.perturbation is not None:
            raise BoundcheckError(
                f"{path} has a perturbation of its own. With several files, use --perturbation."
            )
        order: Iterable[int] = range(part.points)
        if part.point_names and point_names:
            index_of = {name: x for x, name in enumerate(part.point_names)}
            if missing := [name for name in point_names if name not in index_of]:
                raise BoundcheckError(f"{path} has no point '{missing[0]:.40}', which another file has.")
            order = [index_of[name] for name in point_names]
        for h, row in enumerate(part.table):
            rows.append([part.labels[row[x]] for x in order])
            row_names.append(f"{stem}" if part.hypotheses == 1 else f"{stem}:{part.hypothesis_name(h)}")
    return hypothesis_class(rows, point_names=point_names, hypothesis_names=row_names)


def _read_data(path: Path) -> Any:
    """Lists from NPY, the value in JSON, and delimited text as a string."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _read_array(path).tolist()
    if suffix in (".xlsx", ".xls", ".ods", ".npz", ".parquet", ".pkl", ".gz", ".zip"):
        raise BoundcheckError(f"Cannot read {suffix} files such as {path}. Save it as CSV, JSON or NPY.")
    text = read_text(path, max_bytes=_MAX_BYTES)
    if suffix != ".json" and (suffix in (".csv", ".tsv") or not text.lstrip().startswith(("[", "{"))):
        return text
    data = _parse_json(path, text)
    return None if isinstance(data, str) else data


def _read_json(path: Path) -> Any:
    return _parse_json(path, read_text(path, max_bytes=_MAX_BYTES))


def _parse_json(path: Path, text: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for key, value in pairs:
            if key in data:
                raise ValueError(f'the key "{key:.40}" occurs twice')
            data[key] = value
        return data

    try:
        return json.loads(text, parse_float=Decimal, object_pairs_hook=unique)
    except RecursionError:
        raise BoundcheckError(f"{path} is nested too deeply.") from None
    except (ValueError, ArithmeticError) as error:
        raise BoundcheckError(f"{path} is not valid JSON: {error}.") from None


def _read_array(path: Path) -> Any:
    import numpy as np

    try:
        array = np.lib.format.open_memmap(path, mode="r")  # the shape is checked before anything is read
    except OSError as error:
        raise BoundcheckError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, EOFError, SyntaxError, OverflowError) as error:
        raise BoundcheckError(f"{path} is not an NPY array of numbers or words: {error}") from None
    if array.ndim not in (1, 2):
        raise BoundcheckError(f"{path} has the shape {array.shape}; it must have one or two axes.")
    require_entries(1, array.size)
    return array


def _read_coordinates(path: Path) -> Any:
    """A row for each point, in the class's order. A header and a column of names are passed over."""
    if path.suffix.lower() == ".npy":
        return _read_array(path)  # not as lists: a float32 0.1 prints as 0.1 only while it is one
    data = _read_data(path)
    if isinstance(data, dict):
        return data.get("coordinates", data.get("points", data))
    if not isinstance(data, str):
        return [] if data is None else data
    lines, rows = split_rows(path, data)
    require_rectangle(path, lines, rows)

    def is_word(cell: str) -> bool:
        return any(number_in(part.strip()) is None for part in cell.split("/"))

    indexed = len(rows[0]) > 1 and rows[0][0].lower() in ("", "id", "index", "name", "point")
    rows = rows[indexed or all(map(is_word, rows[0])) :]
    named = indexed or all(len(row) > 1 and is_word(row[0]) for row in rows)
    return [[cell.replace(",", ".") for cell in row[named:]] for row in rows]
