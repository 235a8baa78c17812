"""What a letter or a word starts, and how far the argument of a function such as log reaches."""

import re
from dataclasses import replace

from boundcheck.language.reader import symbols
from boundcheck.language.reader.applications import (
    application,
    applies,
    powered,
    raised,
    variable,
)
from boundcheck.language.reader.chance import chance, indicator, is_chance
from boundcheck.language.reader.naming import (
    bracket_after,
)
from boundcheck.language.reader.nodes import (
    Node,
    Row,
    Unreadable,
    letters,
    run_end,
    split,
    starts_operand,
    term_end,
    tex,
)
from boundcheck.language.reader.state import Doubt, NoValue, State
from boundcheck.language.reader.symbols import FUNCTIONS, RECIPROCALS, THIN, TOUCHING
from boundcheck.language.tree import Expr, number, op

_ASYMPTOTIC = re.compile(r"(O|o|Omega|Theta|Ocal)(tilde)?|Otildecal|poly|polylog")


def named(state: State, row: Row, place: int) -> tuple[Expr, int]:
    """The factor that starts with the letter or word here, and where it ends."""
    node, bracket = row[place], bracket_after(row, place)
    if node.word in FUNCTIONS or node.word in RECIPROCALS:
        return elementary(state, row, place)
    if node.word in symbols.EXTREMES:
        return extreme(state, row, place)
    if found := chance(state, row, place) or indicator(state, row, place):
        return found
    if bracket and bracket.fence == "(" and bracket.gap < THIN and (found := _asymptotic(state, row, place)):
        return found
    if bracket and applies(state, row, place):
        return application(state, row, place), place + 2
    if node.word and place + 1 < len(row) and _is_operator(state, node, row[place + 1]):
        end = run_end(row, place + 1)
        return state.unknown(row[place:end], "application"), end
    own = state.symbol(node)
    if node.text == r"\Delta" and not node.scripted and not state.scope.strict:
        after = state.symbol(row[place + 1]) if row[place + 1 :] and len(row[place + 1].text) == 1 else None
        if (
            after
            and after.node.kind == "letter"
            and after.node.gap < THIN
            and not bracket_after(row, place + 1)
        ) and not state.choose(tex((node, after.node.bare)), "as one symbol", "as a product"):
            return raised(state, state.unknown((node, after.node), "symbol"), after.power), place + 2
    return powered(state, variable(state, own), own.power, row, place), place + 1


def _is_operator(state: State, node: Node, after: Node) -> bool:
    """Whether a word acts on what follows it without brackets, as in tr A."""
    known = node.word in symbols.OPERATOR_NAMES or node.word in symbols.BARE_WORDS - {"OPT", "Reg", "err"}
    return (
        starts_operand(after) and (known or not state.scope.strict) and node.name not in state.scope.variables
    )


def _asymptotic(state: State, row: Row, place: int) -> tuple[Expr, int] | None:
    node, bracket = row[place : place + 2]
    known = (state.scope.variables, state.scope.functions, state.scope.alone)
    if not _ASYMPTOTIC.fullmatch(node.name) or any(node.name in names for names in known):
        return None
    if node.name in ("O", "Ocal") and not node.scripted and not bracket.scripted:
        return op("O", state.expression(bracket.parts[0])), place + 2
    raise NoValue(f"{node.text}(…)", f"{node.text}(…) is not in the language. Write O(…) or \\lesssim.")


def extreme(state: State, row: Row, place: int) -> tuple[Expr, int]:
    node, bracket = row[place], bracket_after(row, place)
    if not bracket:
        end = term_end(row, place)
        return state.unknown(row[place:end], "operator"), end
    members = split(bracket.parts[0], (",", ";"))
    name = "max" if node.word in ("max", "sup") else "min"
    call = (node, replace(bracket, sup=()))

    def read() -> Expr:
        if node.sup or bracket.sub or (len(members) == 1 and not state.scope.strict):
            return state.unknown(call, "operator")
        return op(name, *map(state.expression, members))

    return raised(state, state.attempt(read, lambda: state.unknown(call, "operator")), bracket.sup), place + 2


def elementary(state: State, row: Row, place: int) -> tuple[Expr, int]:
    node = row[place]
    if place + 1 == len(row) or not (starts_operand(row[place + 1]) or row[place + 1].sign == "-"):
        raise Unreadable(node.text, f"The argument of {node.text} is missing.")
    first = row[place + 1]
    brackets = first.fence in ("(", "[", r"\{") or first.kind == "group" or first.braced
    outer: Row = ()
    if brackets and not first.sub:
        end, argument = place + 2, first.parts[0] if first.kind == "group" else (first.bare,)
        if first.sup and _power_is_inside(state, node, first):
            argument = (first,)
        else:
            outer = first.sup
        if first.fence and len(members := split(first.parts[0], (",",))) == 2 and tex((node,)) == r"\log":
            return raised(
                state, op("/", *(op("log", state.expression(each)) for each in members)), outer
            ), end
    else:
        end = _argument_end(state, row, place)
        argument = row[place + 1 : end]

    def read() -> Expr:
        return raised(state, _called(state, node, state.expression(argument)), outer)

    if (node.sup and node.sup[-1].sign in ("*", r"\star", r"\prime")) or (node.sup and node.sup[0].fence):
        return state.unknown(row[place:end], "application"), end
    return read(), end


def _power_is_inside(state: State, node: Node, first: Node) -> bool:
    about = tex((node, first))
    if not first.fence:  # nobody sees the braces
        return not state.choose(about, "with the power inside", "with the power outside", doubt="real")
    if FUNCTIONS.get(node.word) not in ("log", "log2"):
        return False
    return bool(state.choose(about, "as a power of the logarithm", "as the logarithm of a power"))


def _called(state: State, node: Node, argument: Expr) -> Expr:
    name, power, base = FUNCTIONS.get(node.word, ""), node.sup, node.sub
    if tex(power) == "-1" and name in ("sin", "cos", "tan", "sinh", "tanh"):
        name, power = "a" + name, ()
    positive = name == "log" and "+" in (tex(power), tex(base))
    power, base = (() if positive and tex(each) == "+" else each for each in (power, base))
    if base and name != "log":
        raise Unreadable(tex((node,)))
    if node.word == "log" and not base and not state.scope.strict:
        name = ("log", "log2")[state.choose(r"\log", "as natural", "to the base 2", doubt="none")]
    tree = op(name, argument) if name else op("/", number(1), op(RECIPROCALS[node.word], argument))
    if node.word == "cot":
        tree = op("/", op("cos", argument), op("sin", argument))
    if base and tex(base) != "e":
        tree = op("log2", argument) if tex(base) == "2" else op("/", tree, op("log", state.expression(base)))
    return raised(state, op("max", tree, number(0)) if positive else tree, power)


def _operand_end(state: State, row: Row, place: int) -> int:
    node = row[place]
    if node.is_big or node.sign == r"\nabla" or node.word in symbols.OPERATOR_NAMES or is_chance(row, place):
        choices = dict(state.choices)
        end = state.factor(row, place)[1]
        state.choices = choices
        return end
    end = place + 1 + (node.is_symbol and applies(state, row, place))
    return end + (end < len(row) and row[end].sign == "!")


def _is_simple(row: Row, place: int) -> bool:
    """Whether it may be a further factor in an argument without brackets."""
    node = row[place]
    factor = (
        node.kind in ("letter", "number") or node.text in (r"\frac", r"\sqrt") or node.fence in ("(", "|")
    )
    return factor and node.gap < THIN and not is_chance(row, place) and not node.name.startswith("one")


def _argument_end(state: State, row: Row, place: int) -> int:
    """Of a function without brackets: log 2q is log(2q), and log n log m is two factors."""
    node, start = row[place], place + 1 + (row[place + 1].sign == "-")
    if start == len(row):
        raise Unreadable(node.text, f"The argument of {node.text} is missing.")
    if row[start].word in FUNCTIONS and run_end(row, start) == start + 2 == len(row):
        return len(row)
    short = long = _operand_end(state, row, start)
    while long < len(row) and _is_simple(row, long):
        long = _operand_end(state, row, long)
    first, end = row[start], short
    if long > short:
        after = row[short]
        joined = first.kind == "number" and not first.sup and after.kind == "letter"
        angle = FUNCTIONS.get(node.word) not in ("log", "log2") and after.fence != "("
        touching = first.kind == after.kind == "letter" and after.gap == TOUCHING and not first.sup
        ends = [long, short] if joined or angle or touching else [short, long]
        meanings = [f"with the argument {tex(row[place + 1 : each])}" for each in ends]
        doubt: Doubt = (
            "real" if after.kind == "letter" and first.kind == "letter" and not touching else "some"
        )
        end = ends[state.choose(tex(row[place:long]), *meanings, doubt=doubt)]
    if (
        end + 1 < len(row)
        and row[end].sign == "/"
        and row[end + 1].kind != "word"
        and starts_operand(row[end + 1])
    ):
        over = _operand_end(state, row, end + 1)
        while over < len(row) and _is_simple(row, over) and row[over].kind == "letter" and not row[over].gap:
            over = _operand_end(state, row, over)
        top, bottom = row[place + 1 : end], row[end + 1 : over]
        if tex(top) == "1" and FUNCTIONS.get(node.word) in ("log", "log2"):
            return over
        outside = bool(letters(top) & letters(bottom)) or bottom[0].kind != "letter"
        ends = [end, over] if outside else [over, end]
        meanings = [f"with the argument {tex(row[place + 1 : each])}" for each in ends]
        end = ends[state.choose(tex(row[place:over]), *meanings, doubt="real")]
    return end
