"""The DS dimension: the most points on which the class contains a pseudo-cube.

A *pseudo-cube* is a non-empty set of labellings, in which each has a *neighbour* at every point: another that differs
from it there and nowhere else. Fixing the labels of all but j points leaves a pseudo-cube on those j, and a
pseudo-cube on j points has at least 2^j labellings.
"""

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence

from boundcheck.papers.learnability.brackets import Bracket, Found
from boundcheck.papers.learnability.classes import Table
from boundcheck.papers.learnability.items import Column, Problem

Labelling = tuple[int, ...]
Cells = dict[Labelling, int]
"""For each labelling of the points chosen so far, the bitset of the rows that give it."""

_MOST_SHRUNK = 256


def largest_cube(labellings: Collection[Labelling]) -> set[Labelling]:
    """What is left once no labelling lacks a neighbour. It holds every pseudo-cube among them, and may be empty."""
    left, before = set(labellings), -1
    while left and len(left) != before:
        before = len(left)
        for place in range(len(next(iter(left)))):
            lines = Counter(each[:place] + each[place + 1 :] for each in left)
            left = {each for each in left if lines[each[:place] + each[place + 1 :]] > 1}
    return left


def cube_on(table: Table, found: Found) -> list[Labelling]:
    """A small pseudo-cube on these points, with these labels."""
    seen = {tuple(row[point] for point, _ in found) for row in table}
    cube = largest_cube(
        [each for each in seen if all(y in codes for y, (_, codes) in zip(each, found, strict=True))]
    )
    for labelling in sorted(cube, reverse=True) if 2 ** len(found) < len(cube) <= _MOST_SHRUNK else ():
        cube = largest_cube(cube - {labelling}) or cube
    return sorted(cube)


def narrow_ds(bracket: Bracket, problem: Problem) -> Iterator[None]:
    """Close the bracket, pausing often. Meanwhile other searches may narrow it too."""
    while bracket.open:
        size = bracket.low + 1
        search = find_cube(problem, size)
        try:
            while bracket.low < size <= bracket.high:
                yield next(search)
        except StopIteration as end:
            bracket.record(size, end.value)


def find_cube(problem: Problem, size: int) -> Generator[None, None, Found | None]:
    """So many points that are DS-shattered, with the labels of the pseudo-cube, or None if there are none."""
    return _extend([], {(): (1 << problem.rows) - 1}, problem.columns(size), size)


def _extend(
    points: list[int], cells: Cells, candidates: Sequence[Column], missing: int
) -> Generator[None, None, Found | None]:
    if missing == 0:
        return [(point, tuple(sorted({each[i] for each in cells}))) for i, point in enumerate(points)]
    # Cliques: a point that cannot join these points cannot join more of them.
    joining = []
    for column in candidates:
        yield
        if parts := _split(cells, column, 1 << (missing - 1)):
            joining.append((column, parts))
            if missing == 1:
                break
    later = [column for column, _ in joining]
    for place, (column, parts) in enumerate(joining[: max(0, len(joining) - missing + 1)]):
        if found := (yield from _extend([*points, column.point], parts, later[place + 1 :], missing - 1)):
            return found
    return None


def _split(cells: Cells, column: Column, need: int) -> Cells:
    """The cells with one more point. Room to split: each must keep `need` rows for the points still to come."""
    parts: Cells = {}
    for labelling, rows in cells.items():
        own = {
            (*labelling, code): part
            for code, block in column.blocks
            if (part := rows & block).bit_count() >= need
        }
        if len(own) > 1:
            parts |= own
    if not parts or len(parts) < 2 ** len(next(iter(parts))):
        return {}
    cube = largest_cube(parts)
    return {labelling: rows for labelling, rows in parts.items() if labelling in cube}
