"""Comparisons, chains and lists of them, memberships, and the words that join them."""

import re
from itertools import pairwise, product

from boundcheck.language.reader.naming import symbol
from boundcheck.language.reader.nodes import (
    Node,
    Row,
    Unreadable,
    ends_operand,
    has,
    letters,
    rows_in,
    split,
    starts_operand,
    tex,
)
from boundcheck.language.reader.ranges import (
    Range,
    end_of_range,
    listed_range,
    named_range,
    variable_in_range,
)
from boundcheck.language.reader.state import Index, NoValue, State, is_use
from boundcheck.language.reader.symbols import BREAK, COMPARISONS, RELATIONS, TOUCHING, WIDE
from boundcheck.language.tree import PREDICATES, Expr, Op, Var, conjuncts, infinity, op, variables

_FOR_ALL = re.compile(r",? ?(?:for (?:all|any|every|each)|for)(?: (integer|real)s?(?: numbers?)?)?")
_PROVIDED = re.compile(r",? ?(if|when|whenever|where|provided( that)?|as long as|assuming( that)?|with)")
_LAWS = {
    **dict.fromkeys(("Bin", "Binom", "B"), "Binomial"),
    **dict.fromkeys(("Ber", "Bern"), "Bernoulli"),
    **dict.fromkeys(("N", "Ncal"), "Normal"),
    **dict.fromkeys(("U", "Ucal", "Unif"), "Uniform"),
    **dict.fromkeys(("Poi", "Pois"), "Poisson"),
    "Exp": "Exponential",
    "Lap": "Laplace",
    "Geom": "Geometric",
    "Rad": "Rademacher",
}


def is_condition(row: Row) -> bool:
    if (
        len(row) == 1
        and (row[0].fence in ("(", "[", r"\{") or row[0].kind == "group")
        and not row[0].scripted
    ):
        return is_condition(row[0].parts[0])
    if has(row, RELATIONS - {r"\mid"}) or has(row, (r"\neg", r"\forall")):
        return True
    parts = _split_at(row, "and", r"\wedge") + _split_at(row, "or", r"\vee") + split(row, (",",))
    joined = any(len(part) < len(row) and is_condition(part) for part in parts)
    return joined or (len(row) > 1 and row[0].word in PREDICATES and row[1].fence == "(")


def condition(state: State, row: Row) -> Expr:
    while row and row[-1].sign in (",", ";", "."):
        row = row[:-1]
    if not row:
        raise Unreadable("", "A comparison is missing.")
    if quantified := _quantified(state, row):
        return quantified
    for place, node in enumerate(row):
        if node.sign in (r"\implies", r"\iff"):
            a, b = condition(state, row[:place]), condition(state, row[place + 1 :])
            pairs = [(a, b), (b, a)][: 1 + (node.sign == r"\iff")]
            return op("and", *(op("or", op("not", one), other) for one, other in pairs))
    for name, sign in (("or", r"\vee"), ("and", r"\wedge")):
        if len(parts := _joined(row, name, sign)) > 1:
            return op(name, *(condition(state, part) for part in parts))
    if len(parts := _statements(state, row)) > 1:
        return op("and", *(condition(state, part) for part in parts))
    if row[0].sign == r"\neg" or (row[0].kind == "text" and row[0].text == "not"):
        return op("not", condition(state, row[1:]))
    if len(row) == 1 and is_condition(row) and row[0].parts:
        return condition(state, row[0].parts[0])
    if len(row) == 2 and row[0].word in PREDICATES and row[1].fence == "(" and state.scope.strict:
        return op(row[0].word, *map(state.expression, split(row[1].parts[0], (",",))))
    return _chain(state, row)


def _split_at(row: Row, word: str, sign: str) -> list[Row]:
    marked = tuple(
        Node("sign", sign) if node.kind == "text" and node.text.strip(", ") == word else node for node in row
    )
    return split(marked, (sign,))


def _joined(row: Row, word: str, sign: str) -> list[Row]:
    """∧ and ∨ between numbers are a minimum and a maximum, and do not part the row."""
    parts: list[Row] = []
    for part in _split_at(row, word, sign):
        if parts and not (is_condition(parts[-1]) and is_condition(part)):
            if not has(row, (sign,)):
                raise Unreadable(word, f"The word '{word}' must join two comparisons.")
            parts[-1] += (Node("sign", sign), *part)
        else:
            parts.append(part)
    return parts


def _statements(state: State, row: Row) -> list[Row]:
    """The chains that commas, wide spaces and new lines part."""
    places = [place for place, node in enumerate(row) if node.sign in RELATIONS]
    if not places:
        parts = split(row, (",", ";"))
        return parts if all(map(is_condition, parts)) else [row]
    for left, right in pairwise(places):
        if cut := _cut(state, row, left, right):
            rest = row[cut + (row[cut].sign in (",", ";")) :]
            return [row[:cut], *_statements(state, rest)]
    return [row]


def _cut(state: State, row: Row, left: int, right: int) -> int:
    """Where a new statement starts between two relations, or 0."""
    between = range(left + 2, right)
    commas = [place for place in between if row[place].sign in (",", ";")]
    for place in between:
        node = row[place]
        if node.sign == ";" or (node.sign == "," and max(node.gap, row[place + 1].gap) >= WIDE):
            return place
        if not commas and node.gap >= WIDE and ends_operand(row[place - 1]):
            if starts_operand(node):
                return place
            if node.sign == "-" and node.gap == BREAK:
                meanings = ("as a new statement", "as the rest of the line before")
                return 0 if state.choose(tex(row[place:right]), *meanings, doubt="real") else place
    if not commas:
        return 0
    _refuse_commas_in_numbers(row[left:right])
    members = split(row[left + 1 : right], (",",))
    if has(row[left:right], (r"\dots",)) or not letters(members[-1]):
        return commas[-1]
    upward = {row[end].sign in ("<", r"\le") for end in (left, right)}
    ordered = all(row[end].sign in ("<", r"\le", ">", r"\ge") for end in (left, right)) and len(upward) == 1
    if not ordered or not all(len(member) == 1 and member[0].is_symbol for member in members):
        return commas[0]
    listed = not letters(row[:left]) or len(commas) > 1
    each = state.takes(tex(row), "as bounds on each", "as two conditions", usual=listed, doubt="real")
    return 0 if each else commas[0]


def _refuse_commas_in_numbers(row: Row) -> None:
    for a, comma, b in zip(row, row[1:], row[2:], strict=False):
        if (
            a.kind == b.kind == "number"
            and comma.sign == ","
            and b.gap == TOUCHING
            and not has(row, (r"\dots",))
        ):
            raise NoValue(
                tex((a, comma, b)), "Write decimals with a point, and large numbers without commas."
            )


def _chain(state: State, row: Row) -> Expr:
    signs = [node for node in row if node.sign in RELATIONS]
    if not signs:
        state.expression(row)
        raise Unreadable(tex(row), "A comparison such as a \\le b belongs here, not a number.")
    links: list[Expr] = []
    for sign, (left, right) in zip(signs, pairwise(split(row, RELATIONS)), strict=True):
        if sign.scripted or sign.text not in (*COMPARISONS, r"\in", r"\notin"):
            raise Unreadable(tex((sign,)), f"The relation {tex((sign,))} is not in the language.")
        if not (left and right):
            raise Unreadable(sign.text, f"One side of {sign.text} is missing.")
        if sign.text == "=" and has(right, (r"\dots",)) and (within := listed_range(state, right)):
            links += [limit for member in _members(state, left) for limit in within.holding(member)]
        elif sign.text in COMPARISONS:
            pairs = product(_members(state, left), _members(state, right))
            links += [op(COMPARISONS[sign.text], a, b) for a, b in pairs if not _says_finite(sign.text, a, b)]
        else:
            held = [_membership(state, member, right) for member in _members(state, left)]
            if sign.text == r"\notin":
                held = [op("not", each) for each in held]
            links += [link for each in held for link in conjuncts(each)]
    if not links:
        raise NoValue(r"\infty", "Leave out a bound at infinity: \\infty is only the end of a range.")
    return op("and", *links)


def _members(state: State, side: Row) -> list[Expr]:
    """The x and y of x, y > 0."""
    _refuse_commas_in_numbers(side)
    members = split(side, (",",))
    if len(members) > 1 and not all(len(member) == 1 and member[0].is_symbol for member in members):
        raise Unreadable(tex(side), f"Cannot read the list {tex(side)}. Give each member its own comparison.")
    return [end_of_range(state, member) for member in members]


def _says_finite(sign: str, a: Expr, b: Expr) -> bool:
    if not (infinity(a) or infinity(b)):
        return False
    if (infinity(b) - infinity(a)) * {"<": 1, r"\le": 1, ">": -1, r"\ge": -1}.get(sign, 0) > 0:
        return True
    raise NoValue(r"\infty", "\\infty is only the end of a range.")


def _membership(state: State, member: Expr, among: Row) -> Expr:
    if infinity(member):
        raise NoValue(r"\infty", "\\infty is only the end of a range.")
    if within := named_range(state, among):
        return op("and", *(within.holding(member) or [op("==", member, member)]))
    node = among[0]
    if len(among) == 1 and node.fence == r"\{" and not node.scripted:
        if tex(node.parts[0]) in (r"\pm1", r"\pm 1"):
            return op("==", op("abs", member), state.expression(node.parts[0][1:]))
        return op("or", *(op("==", member, state.expression(each)) for each in split(node.parts[0], (",",))))
    euclidean = len(among) == 1 and node.name == "Rbb" and len(node.sup) == 1 and node.sup[0].is_symbol
    if (
        euclidean
        and not node.sub
        and (isinstance(member, Var) or (isinstance(member, Op) and member.name == "at"))
    ):
        state.vectors |= variables(member if isinstance(member, Var) else member.args[0])
        return op("==", member, member)
    raise Unreadable(tex(among), f"Cannot read the set {tex(among)}. Write an interval, such as [0, 1).")


def shown(state: State, row: Row) -> Expr:
    """What a claim shows. An outermost "for all" or "where" gives its domain, which goes to `state.premises`."""
    return _quantified(state, row, outermost=True) or condition(state, row)


def _quantified(state: State, row: Row, *, outermost: bool = False) -> Expr | None:
    """A statement with "for all" or "if" before or after it."""
    for place, node in enumerate(row):
        words = _FOR_ALL.fullmatch(node.text.lower()) if node.kind == "text" else None
        provided = node.kind == "text" and _PROVIDED.fullmatch(node.text.lower())
        if not (words or provided or node.sign == r"\forall"):
            continue
        body, premise = row[:place], row[place + 1 :]
        if not place:
            ends = [at for at, each in enumerate(premise) if _ends_premise(premise, at)]
            if not ends:
                raise Unreadable(node.text, f"Cannot tell where the condition after '{node.text}' ends.")
            body = premise[ends[0] + (premise[ends[0]].kind in ("sign", "text")) :]
            premise = premise[: ends[0]]
        if outermost and not _counted(state, premise, body, words[1] if words else None):
            found = variable_in_range(state, premise)
            if found and words and words[1] == "integer":
                state.premises += found[1]._replace(whole=True).holding(state.expression(found[:1]))
            elif is_condition(premise) or provided or (words and words[1] == "integer"):
                state.premises.append(condition(state, premise))
            else:
                _members(state, premise)
            return shown(state, body)
        if provided:
            return op("or", op("not", condition(state, premise)), condition(state, body))
        return _for_all(state, premise, body, words[1] if words else None)
    return None


def _ends_premise(row: Row, place: int) -> bool:
    node = row[place]
    if node.kind == "text":
        return node.text.strip(", ") in ("then", "we have")
    parted = (
        node.sign == "," and (has(row[:place], RELATIONS) or place == 1) and is_condition(row[place + 1 :])
    )
    listed = node.sign == "," and (has(row[place:][:5], (r"\dots",)) or row[place - 1].sign == r"\dots")
    if place == 1 and node.sign == "," and len(row) > 3 and row[3].sign in (",", ":", r"\in", *COMPARISONS):
        return not any(each.sign in (",", ":") or each.gap >= WIDE for each in row[3:])
    return (
        node.sign in (":", ".")
        or (parted and not listed)
        or (node.gap >= WIDE and starts_operand(node) and place > 0)
    )


def _counted(state: State, premise: Row, body: Row, kind: str | None) -> tuple[Index, Range] | None:
    """The index and its range, if this "for all" counts through the terms of a sequence, or from 1 to n."""
    found = variable_in_range(state, premise) if kind != "real" else None
    if not found or infinity(found[1].low):
        return None
    index = Index(found[0], state.name(symbol(found[0])), whole=True)
    subscripts = (node.sub for inner in rows_in(body) for node in inner if not node.is_big)
    indexes = any(is_use(node, index) for sub in subscripts for node in sub)
    listed = has(premise, (r"\dots",)) or (found[1].whole and not infinity(found[1].high))
    return (index, found[1]) if indexes or listed else None


def _for_all(state: State, premise: Row, body: Row, kind: str | None) -> Expr:
    if counted := _counted(state, premise, body, kind):
        with state.binding(counted[0]):
            return op("forall", condition(state, body), Var(counted[0].name), *counted[1].integer_ends)
    if kind == "integer":
        raise Unreadable(tex(premise), f"Cannot read the range {tex(premise)}. Write it as i = 1, \\dots, n.")
    sides = split(premise, RELATIONS)
    own = split(sides[len(sides) == 3], (",",))
    if not all(len(each) == 1 and each[0].is_symbol for each in own):
        raise Unreadable(tex(premise), f"Cannot tell which variables '{tex(premise)}' is for.")
    names = [state.name(symbol(each[0])) for each in own]
    tree, found = condition(state, body), variable_in_range(state, premise)
    whole = [op("whole", Var(name)) for name in names if name in state.scope.integers and state.scope.strict]
    if found and state.scope.strict and not (whole or found[1].whole or any(found[1].closed)):
        return op("for_real", tree, Var(names[0]), found[1].low, found[1].high)
    if assumed := whole + [condition(state, premise) for _ in sides[1:2]]:
        tree = op("or", op("not", op("and", *assumed)), tree)
    if not state.scope.strict:
        state.quantified.update(names)
    for name in names if state.scope.strict else ():
        tree = op("for_real", tree, Var(name), *Range()[:2])
    return tree


def draw(state: State, row: Row) -> Expr:
    """X ∼ Bin(n, p), or X_i ∼ … for independent copies."""
    sides = split(row, (r"\sim",))
    names = split(sides[0], (",",))
    law = sides[-1]
    if len(sides) != 2 or not all(len(each) == 1 and each[0].is_symbol for each in names) or not law:
        raise Unreadable(tex(row), "Write a law as X \\sim \\mathrm{Binomial}(n, p).")
    bracket = law[-1] if law[-1].fence == "(" and not law[-1].scripted else None
    spelled = law[:-1] if bracket else law
    name = "".join(node.name for node in spelled)
    arguments = [each for each in split(bracket.parts[0], (",",)) if each] if bracket else []
    if name == "chi" and tex(spelled[0].sup) == "2":
        name, arguments = "ChiSquared", [spelled[0].sub] if spelled[0].sub else arguments
    elif not name or not all(node.is_symbol and not node.scripted for node in spelled):
        raise Unreadable(tex(law), f"Cannot read the law {tex(law)}.")
    if not name[0].isupper() or name in ("E", "P", "Var"):
        raise Unreadable(name, f"Unknown law '{name}'.")
    own = [symbol(each[0]) for each in names]
    copies = all(tex(each.below) in ("i", "j", "k", "t") for each in own)
    drawn = (Var(each.stem if copies else state.name(each)) for each in own)
    return op("~[]" if copies else "~", op(_LAWS.get(name, name), *map(state.expression, arguments)), *drawn)
