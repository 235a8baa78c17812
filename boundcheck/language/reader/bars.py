"""Which of the bars in a row are partners, when their sizes do not say."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from boundcheck.language.reader.nodes import Node, Row, ends_operand, starts_operand
from boundcheck.language.reader.symbols import BARS, PUNCTUATION, RELATIONS, TOUCHING

_MAX_STEPS = 5000
_MAX_PAIRINGS = 50
Pairs = tuple[tuple[int, int], ...]


def with_bars_paired(row: Row) -> Row:
    """Bars that have no partners, such as that of a conditional probability, stay signs."""
    paired: list[Node] = []
    start = 0
    for end in range(len(row) + 1):
        if end == len(row) or row[end].sign in RELATIONS or row[end].sign in PUNCTUATION:
            paired += (*_paired(row[start:end]), *row[end : end + 1])
            start = end + 1
    return tuple(paired)


def _paired(row: Row) -> Row:
    if not any(node.sign in BARS for node in row):
        return row
    pairs = min(islice(_pairings(row), _MAX_PAIRINGS), key=lambda each: _oddness(row, each), default=())
    opening, closing = {start for start, _ in pairs}, {end: start for start, end in pairs}
    rows: list[list[Node]] = [[]]
    for place, node in enumerate(row):
        if place in opening:
            rows.append([])
        elif place in closing:
            inside, first = tuple(rows.pop()), row[closing[place]]
            fence = Node("fence", node.text, node.text, (inside,), node.sub, node.sup, first.gap)
            doubled = closing.get(place - 1) == closing[place] + 1 and not inside[0].scripted
            if doubled and node.text == inside[0].text == "|" and node.gap == inside[0].gap == TOUCHING:
                fence = replace(fence, text=r"\|", name=r"\|", parts=inside[0].parts)
            rows[-1].append(fence)
        else:
            rows[-1].append(node)
    return tuple(rows[0])


def _pairings(row: Row) -> Iterator[Pairs]:
    """Those that close each bar soonest come first."""
    places = [place for place, node in enumerate(row) if node.sign in BARS]
    pending: list[tuple[int, tuple[int, ...], Pairs]] = [(0, (), ())]
    for _ in range(_MAX_STEPS):
        if not pending:
            return
        done, opened, pairs = pending.pop()
        if len(opened) > len(places) - done:
            continue
        if done == len(places):
            yield pairs
            continue
        place = places[done]
        bar, after = row[place], row[place + 1 : place + 2]
        if not bar.scripted and after and (starts_operand(after[0]) or after[0].sign in ("-", r"\cdot")):
            pending.append((done + 1, (*opened, place), pairs))
        partner = opened and opened[-1] < place - 1 and row[opened[-1]].text == bar.text
        if partner and (ends_operand(row[place - 1]) or opened[-1] == place - 2):
            pending.append((done + 1, opened[:-1], (*pairs, (opened[-1], place))))


def _oddness(row: Row, pairs: Pairs) -> int:
    """Few write |2| or |-x|, and none give partners two sizes. So |2|x| - 1| is nested."""
    return sum(
        3 * (row[start].name != row[end].name)
        + (row[start + 1].sign == "-")
        + (end == start + 2 and row[start + 1].kind == "number")
        for start, end in pairs
    )
