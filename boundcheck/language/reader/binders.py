"""Sums, products, extremes, integrals and derivatives: what each ranges over, and where its body ends."""

import itertools
from dataclasses import replace

from boundcheck.language.reader.naming import symbol
from boundcheck.language.reader.nodes import Node, Row, Unreadable, has, rows_in, split, term_end, tex
from boundcheck.language.reader.ranges import Range, end_of_range, variable_in_range
from boundcheck.language.reader.state import Doubt, Index, NoValue, State, is_use
from boundcheck.language.reader.symbols import (
    EXTREMES,
    INDEX_LETTERS,
    RELATIONS,
    SIGNS,
    THIN,
    TIMES,
)
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    infinity,
    mapped,
    names_in,
    number,
    op,
    operators,
    replaced,
    substitute,
    variables,
    walk,
)

_GROWING = (r"\sum", *EXTREMES, "lim", "limsup", "liminf", "esssup")


def big_operator(state: State, row: Row, place: int) -> tuple[Expr, int]:
    node = row[place]
    if node.sign in (r"\int", r"\iint", r"\iiint", r"\oint"):
        return _integral(state, row, place)
    end = _body_end(state, row, place)
    body = row[place + 1 : end]
    if not body:
        raise Unreadable(tex((node,)), f"Nothing follows {tex((node,))}.")

    def whole() -> Expr:
        if (node.sign or node.word) not in _GROWING:
            return state.unknown(row[place:end], "operator")
        low = 0 if is_not_negative(state, body) else None
        return state.unknown(row[place:end], "operator", frame=tex((node,)), inside=tex(body), low=low)

    return state.attempt(lambda: _ranged(state, node, body) or whole(), whole), end


def _bound_nodes(below: Row) -> list[Node]:
    """The letters that a subscript such as 1 ≤ i < j ≤ n, or a: Δ_a > 0, binds."""
    sides = split(split(below, (":", r"\mid", "|"))[0], RELATIONS)
    own = sides[1:-1] if len(sides) > 2 and not has(below, (",", "=", r"\in")) else sides[:1]
    found = (
        node for side in own for inner in (side, *(p for each in side for p in each.parts)) for node in inner
    )
    return [node for node in found if node.is_symbol]


def _uses(row: Row, indices: list[Index]) -> bool:
    """Whether one of them is free in it. An operator that binds it again hides the rest of the row."""
    for node in row:
        if node.is_big:
            own = _bound_nodes(node.sub)
            indices = [index for index in indices if not any(is_use(each, index) for each in own)]
        if any(is_use(node, index) for index in indices):
            return True
        if any(_uses(inner, indices) for inner in (*node.parts, node.sub, node.sup)):
            return True
    return False


def _body_end(state: State, row: Row, place: int) -> int:
    """A body ends at the next plus or minus, unless the index comes again later."""
    node = row[place]
    indices = [Index(each, "", whole=True) for each in _bound_nodes(node.sub)]
    first = term_end(row, place + 1)
    if node.sign != r"\sum":
        for at in range(place + 2, first):
            parted = row[at].sign in (*TIMES, "/")
            if (parted or row[at].is_big) and not row[at - 1].is_big and not _uses(row[at:first], indices):
                if not (indices and _uses(row[place + 1 : at], indices)):
                    continue
                about = f"{tex(row[at:first])} after {tex((node,))}"
                if row[at + parted :][:1] and row[at + parted].is_big:
                    return at
                if not state.choose(about, "outside it", "inside it", doubt="real"):
                    return at
                break
    ends = [first]
    while ends[-1] < len(row):
        ends.append(term_end(row, ends[-1] + 1))
    needed = [end for start, end in itertools.pairwise(ends) if _uses(row[start:end], indices)]
    least = max([first, *needed])
    others = (start for start, end in itertools.pairwise(ends) if any(n.is_big for n in row[start:end]))
    most = max(least, min((start for start in others if start >= least), default=len(row)))
    if node.sign == r"\prod":
        most = least
    options = list(dict.fromkeys([least, most, first] if least > first else [first, most]))
    if len(options) == 1:
        return first
    meanings = [f"as ending with {_last_term(row, ends, end, place)}" for end in options]
    return options[state.choose(tex(row[place:first]), *meanings)]


def _last_term(row: Row, ends: list[int], end: int, place: int) -> str:
    start = max((each for each in ends if each < end), default=place + 1)
    return tex(row[start:end])


def _ranged(state: State, node: Node, body: Row) -> Expr | None:
    name = node.word or node.sign[1:]
    if name not in ("sum", "prod", *EXTREMES):
        return None
    if node.sup and len(sides := split(node.sub, ("=",))) == 2 and has(sides[0], (",",)):
        nested = [
            replace(node, sub=(*each, Node("sign", "="), *sides[1])) for each in split(sides[0], (",",))
        ]
        return state.expression((*nested, *body))
    found = variable_in_range(state, node.sub, node.sup)
    if not found:
        return _over_a_set(state, name, node, body)
    own, within = found
    whole = name in ("sum", "prod") or _over_integers(state, node, own, within, body)
    index = _index(state, own, whole)
    if whole and (infinity(within.low) or (infinity(within.high) and name != "sum")):
        return None
    if name in ("sum", "prod") and within.whole is False:
        return None
    with state.binding(index):
        inside = state.expression(body)
    largest = name in ("max", "sup")
    if whole:
        binder = name if name in ("sum", "prod") else "max_over" if largest else "min_over"
        return op(binder, inside, Var(index.name), *within.integer_ends)
    ends = zip((within.low, within.high), within.closed, strict=True)
    at_ends = [substitute(inside, {index.name: end}) for end, closed in ends if closed and not infinity(end)]
    between = op("sup_over" if largest else "inf_over", inside, Var(index.name), within.low, within.high)
    return op("max" if largest else "min", between, *at_ends) if at_ends else between


def _index(state: State, node: Node, whole: bool, among: Row = ()) -> Index:
    own = symbol(node)
    if own.power or own.stem in ("e", "pi") or (own.below and own.stem in state.scope.sequences):
        raise Unreadable(tex((node,)), f"{tex((node,))} cannot be a bound variable.")
    return Index(node, state.name(own), whole, among)


def _over_integers(state: State, node: Node, own: Node, within: Range, body: Row) -> bool:
    if within.whole is not None:
        return within.whole
    index = Index(own, "", whole=True)
    if (
        any(_uses(each.sub, [index]) for inner in rows_in(body) for each in inner if not each.is_big)
        and own.text in INDEX_LETTERS
    ):
        return True
    if own.name in state.scope.integers:
        return True
    if own.text not in INDEX_LETTERS or (node.word in ("sup", "inf") and not any(within.closed)):
        return False
    usual = own.text in "ijklmn"
    doubt: Doubt = "some" if usual else "real"
    return state.takes(tex((node,)), "over the integers", "over the reals", usual=usual, doubt=doubt)


def _over_a_set(state: State, name: str, node: Node, body: Row) -> Expr | None:
    """The members of a set that we do not know are numbered from 1, and all that mentions one is unknown."""
    own = _bound_nodes(node.sub)
    if name not in ("sum", "prod") or len(own) != 1 or state.scope.strict:
        return None
    index = _index(state, own[0], True, node.sub + node.sup)
    if any(each.name == index.name for each in state.bound):
        return None
    with state.binding(index):
        inside = state.expression(body)
    named = len(node.sub) > 2 and node.sub[1].sign == r"\in" and not _uses(node.sub[2:], [index])
    size = Node("command", r"\#", parts=(node.sub[2 * named :] + node.sup,))
    return op(name, inside, Var(index.name), number(1), state.unknown((size,), "count", low=0))


def _differential(row: Row, place: int) -> int:
    """Where the dx, dμ(x) or μ(dx) that starts here ends, or 0."""
    node, after = row[place], row[place + 1 : place + 3]
    starts = node.text in ("d", r"\partial") and not node.scripted and after and after[0].gap < THIN
    if starts and (after[0].is_symbol or (after[0].fence == "(" and node.text != "d")):
        return place + 2 + (len(after) == 2 and after[1].fence == "(" and after[1].gap < THIN)
    if node.is_symbol and after and after[0].fence == "(":
        last = split(after[0].parts[0], (",",))[-1]
        return place + 2 if len(last) == 2 and last[0].text == "d" and last[1].is_symbol else 0
    return 0


def _integral(state: State, row: Row, place: int) -> tuple[Expr, int]:
    node, waiting = row[place], 1
    start = end = term_end(row, place + 1)
    for at in range(place + 1, len(row)):
        waiting += (row[at].sign == r"\int") - bool(_differential(row, at))
        if not waiting:
            start, end = at, _differential(row, at)
            break
    body, measure = row[place + 1 : start], row[start:end]
    if (
        not measure
        and body
        and body[-1].text == r"\frac"
        and [n.text for n in body[-1].parts[0][-2:-1]] == ["d"]
    ):
        top, bottom = body[-1].parts
        body, measure = (
            (*body[:-1], replace(body[-1], parts=(top[:-2] or (Node("number", "1"),), bottom))),
            top[-2:],
        )
    if not body and measure and end < len(row) and row[end].sign not in SIGNS:
        body, end = row[end : term_end(row, end)], term_end(row, end)
    body = body[:-1] if body and body[-1].sign in TIMES else body or (Node("number", "1"),)

    def whole() -> Expr:
        low = 0 if not node.sup and is_not_negative(state, body) else None
        return state.unknown(
            row[place:end], "operator", frame=tex((node, *measure)), inside=tex(body), low=low
        )

    def read() -> Expr:
        line = node.sub[0].name == "Rbb" and not node.sub[0].scripted if len(node.sub) == 1 else False
        if (
            node.sign != r"\int"
            or len(measure) != 2
            or measure[0].text != "d"
            or not (line or (node.sub and node.sup))
        ):
            return whole()
        if (
            not state.scope.strict
            and measure[1].name[0] in "BFPW"
            and not _uses(body, [Index(measure[1], "", False)])
        ):
            return whole()  # a law, or a Brownian motion
        ends = Range()[:2] if line else (end_of_range(state, node.sub), end_of_range(state, node.sup))
        index = _index(state, measure[1], whole=False)
        with state.binding(index):
            return op("integral", state.expression(body), Var(index.name), *ends)

    return state.attempt(read, whole), end


def is_derivative(node: Node) -> bool:
    """dy/dx or d/dx, and not d/(d + 1) or dn/(dk + 1)."""
    if node.text != r"\frac" or not all(node.parts):
        return False
    top, bottom = node.parts
    if top[0].sign == bottom[0].sign == r"\partial":
        return True
    spaced = any(len(part) > 1 and part[1].gap >= THIN for part in node.parts)
    plain = not has(top + bottom, (*SIGNS, *TIMES)) and len(bottom) > 1 and not bottom[0].scripted
    return top[0].text == bottom[0].text == "d" and plain and not spaced and not any(n.word for n in bottom)


def derivative(state: State, row: Row, place: int) -> tuple[Expr, int]:
    node = row[place]
    top, bottom = node.parts
    if len(top) > 1:
        applied = place + 1 < len(row) and row[place + 1].fence == "(" and row[place + 1].gap < THIN
        return state.unknown(row[place : place + 1 + applied], "derivative"), place + 1 + applied
    end = term_end(row, place)
    order = tex(top[0].sup) or "1"

    def read() -> Expr:
        if len(bottom) != 2 or not bottom[1].is_symbol or order not in ("1", "2", "3") or node.scripted:
            return state.unknown(row[place:end], "derivative")
        index = _index(state, replace(bottom[1], sup=()) if order != "1" else bottom[1], whole=False)
        with state.binding(index):
            tree = state.expression(row[place + 1 : end])
        if index.name not in variables(tree) and not state.scope.strict:  # the y of d/dx y depends on x
            return state.unknown(row[place:end], "derivative")
        for _ in range(int(order)):
            tree = op("diff", tree, Var(index.name), Var(index.name))
        return tree

    return state.attempt(read, lambda: state.unknown(row[place:end], "derivative")), end


def evaluated_at(state: State, node: Node) -> Expr:
    """The formula before a bar with x = a below it."""
    sides = split(node.sub, ("=",))
    if len(sides) != 2 or len(sides[0]) != 1 or not sides[0][0].is_symbol:
        return state.unknown((node,), "evaluation")
    index = _index(state, sides[0][0], whole=False)
    with state.binding(index):
        tree = state.expression(node.parts[0])
    at_low = substitute(tree, {index.name: state.expression(sides[1])})
    if isinstance(tree, Op) and tree.name == "diff" and tree.args[1:] == (Var(index.name),) * 2:
        at_low = op("diff", *tree.args[:2], state.expression(sides[1]))
    if not node.sup:
        return at_low
    return op(
        "+", substitute(tree, {index.name: state.expression(split(node.sup, ("=",))[-1])}), op("neg", at_low)
    )


def with_dots_summed(before: list[Expr], last: Expr) -> list[Expr] | None:
    """The terms of a_1 + a_2 + … + a_n as one sum, if those shown go in steps of one."""
    index = Var(fresh_name("i", names_in(*before, last)))
    for high in dict.fromkeys(part for part in walk(last) if _is_count(part)):
        body = replaced(last, {high: index})
        for low in range(5):
            shown = 0
            while shown < len(before) and _tidied(before[-1 - shown]) == _term(body, index, low - shown):
                shown += 1
            if shown >= 2 or (shown and ("at" in operators(body) or len(before) == 1 == low)):
                return [*before[:-shown], op("sum", body, index, number(low - shown + 1), high)]
    return None


def _is_count(part: Expr) -> bool:
    match part:
        case Var() | Op("+", [Var(), Num()]):
            return True
    return False


def _term(body: Expr, index: Var, value: int) -> Expr:
    return _tidied(substitute(body, {index.name: number(value)}))


def _tidied(expr: Expr) -> Expr:
    """With x for x^1, and arithmetic on numbers done."""
    expr = mapped(expr, lambda part, _: _tidied(part)) if isinstance(expr, Op) else expr
    match expr:
        case Op("^", [Num(base), Num(times)]) if times.q == 1 and 0 <= times <= 9:
            return Num(base ** int(times))
        case Op("^", [base, Num(times)]) if times in (0, 1):
            return base if times else number(1)
        case Op("*", [Num(a), Num(b)]):
            return Num(a * b)
        case Op("+", [Num(a), Num(b)]):
            return Num(a + b)
    return expr


def is_not_negative(state: State, row: Row) -> bool:
    """Whether that is evident from its form."""
    choices = dict(state.choices)
    try:
        return _not_negative(state, state.expression(row))
    except NoValue:
        raise
    except Unreadable:
        return False
    finally:
        state.choices = choices


def _not_negative(state: State, expr: Expr) -> bool:
    match expr:
        case Num(value):
            return bool(value >= 0)
        case Var(name):
            return name in state.unknowns and state.unknowns[name].low == 0
        case Op("abs" | "norm" | "exp" | "sqrt" | "ind" | "e" | "pi" | "cosh"):
            return True
        case Op("^", [base, times]):
            return (isinstance(times, Num) and (times.value / 2).q == 1) or _not_negative(state, base)
        case Op("+" | "*" | "/" | "min", parts):
            return all(_not_negative(state, part) for part in parts)
        case Op("max", parts):
            return any(_not_negative(state, part) for part in parts)
        case Op(
            "sum" | "prod" | "max_over" | "min_over" | "sup_over" | "inf_over" | "at" | "apply", [body, *_]
        ):
            return _not_negative(state, body)
    return False
