"""A formula as it is printed: rows of nodes, each with its scripts."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from boundcheck.language.reader.symbols import BIG_OPERATORS, EXTREMES, INFIX, LIMITS, SIGNS, TOUCHING
from boundcheck.runtime.errors import BoundcheckError


class Unreadable(BoundcheckError):
    """LaTeX that has no reading. `construct` is the part that stopped the reader."""

    def __init__(self, construct: str, problem: str = "") -> None:
        self.construct = construct if len(construct) <= 60 else construct[:59] + "…"
        super().__init__(problem or f"Cannot read {self.construct}.")


@dataclass(frozen=True, slots=True)
class Node:
    kind: str
    """letter, word, number, text, sign (any other symbol), group (invisible braces), fence, command or table."""
    text: str
    """Its usual spelling. For a fence, the opening delimiter."""
    name: str = ""
    """For a letter or word, its name in a claim. For a fence, the closing delimiter."""
    parts: "tuple[Row, ...]" = ()
    sub: "Row" = ()
    sup: "Row" = ()
    gap: int = TOUCHING
    """The space before it."""
    braced: bool = False
    """It stood alone in braces."""

    @property
    def sign(self) -> str:
        return self.text if self.kind == "sign" else ""

    @property
    def word(self) -> str:
        return self.name if self.kind == "word" else ""

    @property
    def fence(self) -> str:
        return self.text if self.kind == "fence" else ""

    @property
    def is_symbol(self) -> bool:
        return self.kind in ("letter", "word")

    @property
    def scripted(self) -> bool:
        return bool(self.sub or self.sup)

    @property
    def bare(self) -> "Node":
        return replace(self, sub=(), sup=())

    @property
    def is_big(self) -> bool:
        """Whether it is an operator over a range, as a sum is."""
        return self.sign in BIG_OPERATORS or self.word in LIMITS or (self.word in EXTREMES and bool(self.sub))


Row = tuple[Node, ...]


def tex(row: Row, rename: Callable[[Node], str] = lambda node: node.text) -> str:
    """One spelling for all rows that print alike. It can be read again."""
    pieces = [_tex(node, rename) for node in row]
    return "".join(pieces[:1]) + "".join(
        " " * (left[-1:].isalnum() and right[:1].isalnum()) + right for left, right in pairwise(pieces)
    )


def _tex(node: Node, rename: Callable[[Node], str]) -> str:
    parts = [tex(part, rename) for part in node.parts]
    match node.kind:
        case "letter":
            text = rename(node)
        case "text":
            text = rf"\text{{ {node.text} }}"
        case "fence" if node.text in ("(", "[", r"\{"):
            text = node.text + parts[0] + node.name
        case "fence":
            text = rf"\left{node.text} {parts[0]}\right{node.name}"
        case "table":
            text = rf"\begin{{{node.text}}}" + r"\\ ".join(parts) + rf"\end{{{node.text}}}"
        case "command" if node.text == r"\sqrt" and len(parts) == 2:
            text = rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
        case _:
            text = node.text + "".join(f"{{{part}}}" for part in parts)
    for mark, script in (("_", node.sub), ("^", node.sup)):
        text += f"{mark}{{{tex(script, rename)}}}" if script else ""
    return text


def rows_in(row: Row) -> Iterator[Row]:
    """The row, and every row inside it."""
    pending = [row]
    while pending:
        yield (row := pending.pop())
        pending += [inner for node in row for inner in (*node.parts, node.sub, node.sup) if inner]


def letters(row: Row) -> set[str]:
    return {node.text for inner in rows_in(row) for node in inner if node.is_symbol}


def has(row: Row, signs: Collection[str]) -> bool:
    return any(node.sign in signs for node in row)


def split(row: Row, signs: Collection[str]) -> list[Row]:
    cuts = [-1, *(place for place, node in enumerate(row) if node.sign in signs), len(row)]
    return [row[start + 1 : end] for start, end in pairwise(cuts)]


def ends_operand(node: Node) -> bool:
    return (
        node.sign not in INFIX and node.sign not in ("&", r"\neg") and not node.is_big and node.kind != "text"
    )


def starts_operand(node: Node) -> bool:
    return node.sign not in INFIX and node.sign not in ("&", "!") and node.kind != "text"


def term_end(row: Row, start: int) -> int:
    """Where the term that starts here meets a plus or a minus."""
    for place in range(start + 1, len(row)):
        if row[place].sign in SIGNS and ends_operand(row[place - 1]):
            return place
    return len(row)


def run_end(row: Row, start: int) -> int:
    """Where the factors that stand side by side from here on end."""
    ends = (
        place for place in range(start, len(row)) if row[place].sign in INFIX or row[place].kind == "text"
    )
    return next(ends, len(row))


def is_sum(row: Row) -> bool:
    return term_end(row, 0) < len(row)
