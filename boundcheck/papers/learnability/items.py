"""One search problem serves the VC, graph, Natarajan, AG and AN dimensions. Here it is, with a plain solver.

An *item* is a pair of disjoint sets of hypotheses, held as bitsets: at one point, those with the label y
against the rest, or against those with the label y′. Choosing a side of each of d items leaves a *cell*,
and the items are *shattered* when all 2^d cells are non-empty. Two items at one point never are.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from boundcheck.papers.learnability.classes import NO_LABEL, Table
from boundcheck.runtime.deadline import Deadline

_MAX_ITEM_BYTES = 2**27
_PYTHON_BYTES_PER_ITEM = 128
_ROWS_WORTH_NUMPY = 2048


class Item(NamedTuple):
    inside: int
    outside: int
    balance: int  # the size of the smaller side
    point: int
    codes: tuple[int, ...]


class Column(NamedTuple):
    point: int
    blocks: list[tuple[int, int]]  # each label's code, with the bitset of the rows that have it


class TooManyItems(Exception):
    """The items for one size would not fit in the memory set aside for them."""


class OutOfSteps(Exception):
    """The search in Python has used its allowance."""


class Problem:
    """The items of one table. Repeated rows are dropped: they fill no cell that was empty."""

    def __init__(self, table: Table, *, paired: bool, deadline: Deadline) -> None:
        rows = list(dict.fromkeys(table))
        self.rows = len(rows)
        self._paired = paired
        self._deadline = deadline
        self._columns: dict[int, list[tuple[int, int]]] = {}
        partitions = set()
        for point, column in enumerate(zip(*rows, strict=True)):
            deadline.check()
            blocks = _blocks(column)
            partition = frozenset(blocks.values())
            if partition not in partitions:
                partitions.add(partition)
                self._columns[point] = sorted(blocks.items())
        self._listed: list[Item] = []
        self._listed_for = self.rows  # no size asks for sides this large

    def columns(self, size: int) -> list[Column]:
        """The points that could be among `size` shattered ones, with their usable labels, the most balanced first."""
        need = 2 ** (size - 1)
        large = (
            Column(point, [(code, block) for code, block in blocks if block.bit_count() >= need])
            for point, blocks in self._columns.items()
        )
        return sorted(
            (column for column in large if len(column.blocks) > 1),
            key=lambda column: -sorted(block.bit_count() for _, block in column.blocks)[-2],
        )

    def sample(self, size: int) -> list[Item]:
        """The first thousand of `items(size)` to be generated, repeats included."""
        return sorted(islice(self._generate(2 ** (size - 1)), 1000), key=lambda item: -item.balance)

    def items(self, size: int) -> list[Item]:
        """The distinct items that could be among `size` shattered ones, the most balanced first."""
        if size == 1:  # any one will do, and with many labels there are millions
            return list(islice(self._generate(1), 1))
        need = 2 ** (size - 1)
        if need < self._listed_for:
            room = _MAX_ITEM_BYTES // (_PYTHON_BYTES_PER_ITEM + self.rows // 4)
            distinct: dict[tuple[int, int], Item] = {}
            for item in self._generate(need):
                distinct.setdefault(item[:2] if item[0] < item[1] else (item[1], item[0]), item)
                if len(distinct) > room:
                    raise TooManyItems
            self._listed = sorted(distinct.values(), key=lambda item: -item.balance)
            self._listed_for = need
        return [item for item in self._listed if item.balance >= need]

    def _generate(self, need: int) -> Iterator[Item]:
        everyone = (1 << self.rows) - 1
        for point, blocks in self._columns.items():
            self._deadline.check()
            large = [(code, block, count) for code, block in blocks if (count := block.bit_count()) >= need]
            if self._paired:
                for (code, block, count), (other, other_block, other_count) in combinations(large, 2):
                    yield Item(block, other_block, min(count, other_count), point, (code, other))
            else:
                for code, block, count in large:
                    if self.rows - count >= need:
                        yield Item(block, everyone ^ block, min(count, self.rows - count), point, (code,))


def _blocks(column: Sequence[int]) -> dict[int, int]:
    """For each label in the column, the bitset of the rows that have it."""
    if len(column) > _ROWS_WORTH_NUMPY:  # setting the bits of a long integer one by one is quadratic
        import numpy as np

        codes = np.array(column)
        packed = {code: np.packbits(codes == code, bitorder="little").tobytes() for code in set(column)}
        blocks = {code: int.from_bytes(bits, "little") for code, bits in packed.items()}
    else:
        blocks = {}
        for row, code in enumerate(column):
            blocks[code] = blocks.get(code, 0) | 1 << row
    blocks.pop(NO_LABEL, None)
    return blocks


class PlainSearch:
    """The search in Python: it starts at once, and gives up after `steps` tests of an item on a cell."""

    def __init__(self, steps: int) -> None:
        self._steps = steps

    def find(self, items: list[Item], size: int) -> list[Item] | None:
        """`size` shattered items, or None if there are none. `items` is `Problem.items(size)`."""
        return self._extend([-1], items, size)

    def _extend(self, cells: list[int], candidates: list[Item], missing: int) -> list[Item] | None:
        if missing == 1:
            return candidates[:1] or None
        # Room to split: a cell that j more items must split needs 2^j hypotheses.
        need = 1 << (missing - 2)
        for index in range(len(candidates) - missing + 1):
            chosen = candidates[index]
            parts = sorted([cell & half for cell in cells for half in chosen[:2]], key=int.bit_count)
            later = candidates[index + 1 :]
            for part in parts:
                self._steps -= len(later) + 4
                if self._steps < 0:
                    raise OutOfSteps
                later = [
                    item
                    for item in later
                    if (part & item[0]).bit_count() >= need and (part & item[1]).bit_count() >= need
                ]
                if len(later) < missing - 1:
                    break
            else:
                if rest := self._extend(parts, later, missing - 1):
                    return [chosen, *rest]
        return None
