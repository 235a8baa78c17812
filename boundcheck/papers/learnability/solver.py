"""The Z3 engine. It shares no code with the search: it works from the table, not from items.

A set of d points is d *slots*, each holding one point and its label or pair of labels.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations

from boundcheck.papers.learnability.brackets import Bracket
from boundcheck.papers.learnability.classes import NO_LABEL, Table
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import LimitError
from boundcheck.runtime.workers import Worker, WorkerLost

Option = tuple[int, tuple[int, ...]]

_MEMORY_BYTES = 4 * 2**30
_MAX_ENTRIES = 1_000_000


def narrow_by_z3(tables: Mapping[Bracket, Table], deadline: Deadline) -> None:
    """Close the brackets, giving each an equal share of the time that is left."""
    if any(len(table) * len(table[0]) > _MAX_ENTRIES for table in tables.values()):
        raise LimitError(f"The Z3 engine takes at most {_MAX_ENTRIES:,} entries. Use the search engine.")
    worker = None
    try:
        for index, (bracket, table) in enumerate(tables.items()):
            if not bracket.open:
                continue
            deadline.check()
            if worker is None or not worker.alive:
                worker = Worker(memory_bytes=_MEMORY_BYTES)
            sizes = range(bracket.low + 1, bracket.high + 1)
            share = deadline.remaining() / (len(tables) - index)
            with suppress(OutOfTime, WorkerLost, MemoryError):
                for found in worker.stream(ascend, table, bracket.paired, sizes, seconds=share):
                    if found is None:
                        bracket.at_most(bracket.low, "z3")
                    else:
                        bracket.shattered(found)
    finally:
        if worker is not None:
            worker.kill()


def ascend(table: Table, paired: bool, sizes: range) -> Iterator[list[Option] | None]:
    """A shattered set of each size in turn, then None if Z3 refutes one. "Unknown" just ends the stream."""
    import z3

    rows = list(dict.fromkeys(table))
    options = [
        (point, codes)
        for point, column in enumerate(zip(*rows, strict=True))
        for codes in combinations(sorted(set(column) - {NO_LABEL}), 2 if paired else 1)
    ]
    for size in sizes:
        solver = z3.SolverFor("QF_FD")
        try:
            solver.from_string(_encode(rows, options, size))
            answer = solver.check()
        except z3.Z3Exception:  # out of memory
            return
        if answer != z3.sat:
            if answer == z3.unsat:
                yield None
            return
        model = solver.model()
        yield [
            next(
                option for o, option in enumerate(options) if z3.is_true(model[z3.Bool(f"holds_{slot}_{o}")])
            )
            for slot in range(size)
        ]


def _encode(rows: list[tuple[int, ...]], options: list[Option], size: int) -> str:
    """SMT-LIB text, which Z3 reads far faster than its Python terms are built."""
    names: list[str] = []
    facts: list[str] = []

    def booleans(stem: str, count: int) -> list[str]:
        names.extend(new := [f"{stem}_{index}" for index in range(count)])
        return new

    def any_of(terms: list[str]) -> str:
        return f"(or false {' '.join(terms)})"

    def on_side(row: tuple[int, ...], option: Option, inside: bool) -> bool:
        point, codes = option
        if inside or len(codes) == 2:
            return row[point] == codes[0 if inside else 1]
        return row[point] != codes[0]

    cells = [["true"] * len(rows)]
    earlier: list[str] = []
    for slot in range(size):
        holds = booleans(f"holds_{slot}", len(options))
        facts += [any_of(holds), f"((_ at-most 1) false {' '.join(holds)})"]
        if slot:  # the slots are in the order of their points
            for held, (point, _) in zip(holds, options, strict=True):
                before = [name for name, option in zip(earlier, options, strict=True) if option[0] < point]
                facts.append(f"(=> {held} {any_of(before)})")
        earlier = holds
        sides = [booleans(f"side_{slot}_{inside}", len(rows)) for inside in (True, False)]
        for side, inside in zip(sides, (True, False), strict=True):
            for name, row in zip(side, rows, strict=True):
                putting = [
                    held for held, option in zip(holds, options, strict=True) if on_side(row, option, inside)
                ]
                facts.append(f"(= {name} {any_of(putting)})")
        parents, cells = cells, []
        for parent in parents:
            for side in sides:
                cell = booleans(f"cell_{slot}_{len(cells)}", len(rows))
                facts += [f"(= {name} (and {a} {b}))" for name, a, b in zip(cell, parent, side, strict=True)]
                # Room to split: a cell that j more slots must split needs 2^j hypotheses.
                facts.append(f"((_ at-least {2 ** (size - slot - 1)}) {' '.join(cell)})")
                cells.append(cell)
    return "\n".join([*(f"(declare-const {name} Bool)" for name in names), *(f"(assert {f})" for f in facts)])
