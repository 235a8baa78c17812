"""Dimensions and their shattered tables, for the terminal and as JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.cells import cell_len
from rich.text import Text

from boundcheck.papers.learnability import Dimension, Dimensions, HypothesisClass, Realisation
from boundcheck.papers.learnability.definition import ALL_NOTIONS
from boundcheck.papers.learnability.robust import BOTTOM
from boundcheck.report.terminal import console, plain, print_json

_MOST_ROWS = 16
_MOST_LISTED = 10
_UPPER_SIDE = {
    "counting": "counting: {next} points would need {rows} hypotheses that differ on them",
    "search": "exhausted search",
    "z3": "Z3",
}
_STOPS = {
    "timeout": "Stopped at the timeout",
    "interrupt": "Interrupted",
    "memory": "Stopped for lack of memory",
}


@contextmanager
def progress_line() -> Iterator[Callable[[Mapping[str, tuple[int, int]]], None] | None]:
    """A line with the intervals so far, on a terminal only."""
    errors = console(stderr=True)
    if not errors.is_terminal:
        yield None
        return
    with errors.status("Searching") as status:

        def show(intervals: Mapping[str, tuple[int, int]]) -> None:
            known = ", ".join(
                f"{ALL_NOTIONS[name].title} {_interval(*ends)}" for name, ends in intervals.items()
            )
            status.update(plain(f"Searching: {known}. Ctrl-C keeps this."))

        yield show


def dimensions_json(result: Dimensions) -> dict[str, object]:
    return {
        "hypotheses": result.hypotheses,
        "points": result.points,
        "labels": result.labels,
        "dimensions": {
            dimension.name: {
                "low": dimension.low,
                "high": dimension.high,
                "basis": dimension.basis,
                "points": dimension.points,
                "labels": dimension.labels,
                "realisations": [
                    {"pattern": [*map(int, row.pattern)], "hypothesis": row.hypothesis, "labels": row.labels}
                    | ({"points": row.points} if dimension.name == "littlestone" else {})
                    for row in dimension.realisations
                ],
            }
            for dimension in result.dimensions
        },
        "stopped": result.stopped,
        "seconds": round(result.seconds, 3),
    }


def print_dimensions(
    result: Dimensions, H: HypothesisClass | None, *, as_json: bool, rows_assumed: bool
) -> None:
    if as_json:
        print_json(dimensions_json(result))
        return
    lines = [] if H is None else [plain(line) for line in _shape(H, rows_assumed)]
    for dimension in result.dimensions:
        lines += [Text(), _headline(dimension, result.points)]
        lines += (_shattered_tree if dimension.name == "littlestone" else _shattered_table)(dimension)
    if result.stopped:
        lines += [
            Text(),
            plain(f"{_STOPS[result.stopped]}: both ends of each interval are proved.", "yellow"),
        ]
    console().print(Text("\n").join(lines), soft_wrap=True)


def _interval(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _listed(values: Sequence[object], most: int) -> str:
    return ", ".join(f"{value!s:.30}" for value in values[:most]) + (", …" if len(values) > most else "")


def _shape(H: HypothesisClass, rows_assumed: bool) -> Iterator[str]:
    hypotheses, points = (
        _counted(H.hypotheses, "hypothesis", "hypotheses"),
        _counted(H.points, "point", "points"),
    )
    labels = f"{_counted(len(H.labels), 'label', 'labels')} ({_listed(H.labels, _MOST_LISTED)})"
    yield f"Read {hypotheses} on {points}, with {labels}{' and a perturbation' if H.perturbation else ''}."
    if H.hypothesis_names:
        yield f"Hypotheses: {_listed(H.hypothesis_names, 3)}"
    if H.point_names:
        yield f"Points: {_listed(H.point_names, 3)}"
    if rows_assumed:
        yield "Each row was taken as a hypothesis. If the rows are points, add --rows points."


def _headline(dimension: Dimension, points: int) -> Text:
    title = ALL_NOTIONS[dimension.name].title
    reason = _UPPER_SIDE[dimension.basis].format(next=dimension.high + 1, rows=2 ** (dimension.high + 1))
    if dimension.name == "littlestone" and dimension.basis == "counting":
        reason = f"counting: a tree of depth {dimension.high + 1} would need {2 ** (dimension.high + 1)} hypotheses"
    if dimension.high == points:
        reason = "counting: there are no more points"
    value = _interval(dimension.low, dimension.high)
    return Text.assemble(
        (f"{title[0].upper()}{title[1:]} dimension: {value}", "bold"),
        f"  (at most {dimension.high} by {reason})",
    )


def witness_texts(dimension: Dimension) -> list[str]:
    return ["/".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in dimension.labels]


def _shattered_table(dimension: Dimension) -> list[Text]:
    """A row for each pattern, with a star where the hypothesis gives the (first) witness label."""
    if not dimension.points:
        return []
    rows = [["point", *map(str, dimension.points)], ["witness", *witness_texts(dimension)]]
    for row in dimension.realisations[:_MOST_ROWS]:
        marked = zip(row.labels, row.pattern, strict=True)
        star = "*" * (dimension.name != "ds")
        rows.append(
            [_name(row), *(f"{BOTTOM if label is None else label}{star * hit}" for label, hit in marked)]
        )
    return _aligned(rows, 2, len(dimension.realisations), "rows" if dimension.name == "ds" else "patterns")


def _shattered_tree(dimension: Dimension) -> list[Text]:
    """A row for each path, with `point → label` at each level. What a path shares with the one above is left blank."""
    if not dimension.points:
        return []
    rows = [["depth", *(str(level + 1) for level in range(dimension.low))]]
    for place, row in enumerate(dimension.realisations[:_MOST_ROWS]):
        steps = enumerate(zip(row.points, row.labels, strict=True), start=1)
        rows.append(
            [
                _name(row),
                *(f"{x} → {y}" * (place % 2 ** (dimension.low - level) == 0) for level, (x, y) in steps),
            ]
        )
    return _aligned(rows, 1, len(dimension.realisations), "paths")


def _name(row: Realisation) -> str:
    return row.hypothesis if isinstance(row.hypothesis, str) else f"hypothesis {row.hypothesis}"


def _aligned(rows: list[list[str]], headings: int, count: int, what: str) -> list[Text]:
    cells = [[plain(cell.replace("\n", "\\n")).plain for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "".join(f"  {cell}{' ' * (width - cell_len(cell))}" for cell, width in zip(row, widths, strict=True))
        for row in cells
    ]
    if (hidden := count - _MOST_ROWS) > 0:
        lines.append(f"  … and {hidden:,} more {what}, which --json lists")
    return [Text(line.rstrip(), style="cyan" if index < headings else "") for index, line in enumerate(lines)]
