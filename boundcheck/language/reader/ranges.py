"""Sets of numbers, as they are written after ∈ and under an operator."""

from typing import NamedTuple

from boundcheck.language.reader.nodes import Node, Row, has, split, tex
from boundcheck.language.reader.state import State
from boundcheck.language.reader.symbols import RELATIONS
from boundcheck.language.tree import Expr, Num, infinity, number, op

INFINITE = op("inf")
_POSITIVE = ("++", ">0", "*", "+*", "*+")
_NOT_NEGATIVE = ("0", r"\ge0", r"\ge 0")


class Range(NamedTuple):
    low: Expr = op("neg", INFINITE)
    high: Expr = INFINITE
    closed: tuple[bool, bool] = (False, False)
    whole: bool | None = None
    """None if the text does not say whether it holds only integers."""

    def holding(self, member: Expr) -> list[Expr]:
        """The operator `whole` lasts only until the reading is finished."""
        limits = [op("whole", member)] if self.whole else []
        limits += [op("<=" if self.closed[0] else "<", self.low, member)] * (not infinity(self.low))
        return limits + [op("<=" if self.closed[1] else "<", member, self.high)] * (not infinity(self.high))

    @property
    def integer_ends(self) -> tuple[Expr, Expr]:
        ends = zip((self.low, self.high), self.closed, (1, -1), strict=True)
        low, high = (end if closed or infinity(end) else _moved(end, step) for end, closed, step in ends)
        return low, high


def _moved(end: Expr, step: int) -> Expr:
    return Num(end.value + step) if isinstance(end, Num) else op("+", end, number(step))


def end_of_range(state: State, row: Row) -> Expr:
    match [node.sign for node in row]:
        case [r"\infty"] | ["+", r"\infty"]:
            return INFINITE
        case ["-", r"\infty"]:
            return op("neg", INFINITE)
    return state.expression(row)


def listed_range(state: State, row: Row) -> Range | None:
    """1, 2, …, n. A second member must show steps of one."""
    members = split(row, (",",))
    dots = [place for place, member in enumerate(members) if [node.sign for node in member] == [r"\dots"]]
    if len(dots) != 1 or not dots[0] or len(members) > dots[0] + 2 or not all(members):
        return None
    first = [state.expression(member) for member in members[: dots[0]]]
    if any(member != _moved(first[place], 1) for place, member in enumerate(first[1:])):
        return None
    high = end_of_range(state, members[-1]) if len(members) == dots[0] + 2 else INFINITE
    return Range(first[0], high, (True, True), True)


def named_range(state: State, row: Row) -> Range | None:
    """[0, 1), {1, …, n}, [n], ℕ and their like."""
    if len(row) != 1:
        return None
    node = row[0]
    if node.kind == "letter":
        return _number_system(state, node)
    if node.scripted or node.fence not in ("(", "[", r"\{", r"\llbracket"):
        return None
    ends = split(node.parts[0], (",", ";"))
    if node.fence == r"\{" or has(node.parts[0], (r"\dots",)):
        return listed_range(state, node.parts[0])
    if len(ends) == 1 and node.fence != "(":
        return Range(number(1), state.expression(ends[0]), (True, True), True)
    if len(ends) != 2:
        return None
    low, high = (end_of_range(state, end) for end in ends)
    return Range(low, high, (node.fence != "(", node.name != ")"), node.fence == r"\llbracket")


def _number_system(state: State, node: Node) -> Range | None:
    if node.name not in ("Rbb", "Nbb", "Zbb", "Rbf", "Nbf", "Zbf"):
        return None
    mark, whole = tex(node.sub + node.sup), node.name[0] != "R"
    if not mark and node.name[0] != "N":
        return Range(whole=whole)
    if mark in _POSITIVE or (node.name[0] == "N" and mark == "+") or (whole and mark in (r"\ge1", r"\ge 1")):
        return None if mark == "*" and node.name[0] != "N" else Range(number(0), whole=whole)
    if mark in _NOT_NEGATIVE:
        return Range(number(0), closed=(True, False), whole=whole)
    if mark not in ("", "+"):
        return None
    with_zero = state.takes(tex((node,)), "with 0", "without 0", usual=not whole)
    if whole and not with_zero:
        return Range(number(1), closed=(True, False), whole=True)
    return Range(number(0), closed=(with_zero, False), whole=whole)


def variable_in_range(state: State, row: Row, above: Row = ()) -> tuple[Node, Range] | None:
    """i = 1 with n above; i = 1, …, n; 0 < x ≤ 1; x > 0; x ∈ [0, 1]."""
    sides, signs = split(row, RELATIONS), [node.sign for node in row if node.sign in RELATIONS]
    own = sides[len(sides) == 3]
    if len(own) != 1 or not own[0].is_symbol or not all(sides) or (above and signs != ["="]):
        return None
    found: Range | None = None
    match signs:
        case ["="] if above:
            found = Range(end_of_range(state, sides[1]), end_of_range(state, above), (True, True), True)
        case ["="]:
            found = listed_range(state, sides[1])
        case [r"\in"]:
            found = named_range(state, sides[1])
        case [">" | r"\ge"]:
            found = Range(end_of_range(state, sides[1]), closed=(signs[0] != ">", False))
        case ["<" | r"\le", "<" | r"\le"]:
            low, high = end_of_range(state, sides[0]), end_of_range(state, sides[2])
            found = Range(low, high, (signs[0] != "<", signs[1] != "<"))
    return (own[0], found) if found else None
