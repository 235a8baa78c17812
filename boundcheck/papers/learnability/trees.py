"""The Littlestone dimension: the depth of the deepest complete binary tree that the class shatters.

Each node has a point, and its two edges have different labels. The tree is shattered when every path from the root
is followed by some hypothesis. A tree is listed level by level, so node i has the children 2i + 1 and 2i + 2.
"""

from collections.abc import Generator, Iterator, Sequence

from boundcheck.papers.learnability.brackets import Bracket, Found
from boundcheck.papers.learnability.items import Column, Problem

Levels = list[Found]

_MOST_REMEMBERED_BYTES = 2**27
_COLUMNS_PER_PAUSE = 16


def narrow_littlestone(bracket: Bracket, problem: Problem) -> Iterator[None]:
    """Close the bracket, pausing often."""
    search = TreeSearch(problem)
    while bracket.open:
        bracket.record(bracket.low + 1, (yield from search.find(bracket.low + 1)))


class TreeSearch:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._too_deep: dict[int, int] = {}
        """For a bitset of rows, a depth that they do not reach."""
        self._room = _MOST_REMEMBERED_BYTES // (128 + problem.rows // 8)

    def find(self, depth: int) -> Generator[None, None, Found | None]:
        """The nodes of a shattered tree of this depth, or None if there is none."""
        levels = yield from self._tree((1 << self._problem.rows) - 1, self._problem.columns(1), depth)
        return None if levels is None else [node for level in levels for node in level]

    def _tree(self, rows: int, columns: Sequence[Column], depth: int) -> Generator[None, None, Levels | None]:
        if depth == 0:
            return []
        if self._too_deep.get(rows, depth + 1) <= depth:
            return None
        # Points that cut these rows alike are one, and a point that does not cut them is of no use further down.
        cuts: dict[frozenset[int], Column] = {}
        for place, (point, blocks) in enumerate(columns):
            if place % _COLUMNS_PER_PAUSE == 0:
                yield
            parts = [(code, part) for code, block in blocks if (part := rows & block)]
            if len(parts) > 1:
                if depth == 1:
                    return [[(point, tuple(sorted(code for code, _ in parts[:2])))]]
                parts.sort(key=lambda each: -each[1].bit_count())
                cuts.setdefault(frozenset(part for _, part in parts), Column(point, parts))
        useful = list(cuts.values())
        # Room to split: each side needs 2^(depth - 1) rows. The most balanced points go first.
        need = 1 << (depth - 1)
        for point, parts in sorted(useful, key=lambda column: -column.blocks[1][1].bit_count()):
            large = [(code, part) for code, part in reversed(parts) if part.bit_count() >= need]
            below: dict[int, Levels] = {}
            for place, (code, part) in enumerate(large):
                if len(below) + len(large) - place < 2:
                    break
                if (levels := (yield from self._tree(part, useful, depth - 1))) is not None:
                    below[code] = levels
                if len(below) == 2:
                    first, second = sorted(below)
                    pairs = zip(below[first], below[second], strict=True)
                    return [[(point, (first, second))], *(left + right for left, right in pairs)]
        if len(self._too_deep) > self._room:
            self._too_deep.clear()
        self._too_deep[rows] = depth
        return None
