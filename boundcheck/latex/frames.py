"""Taking off what both sides share. A step holds if what is inside does, so a counterexample there shows little.

A mean, a measure, an integral and a sum are linear and keep order. Each use of one is replaced by its inside times a
marker, and the frame comes off if both sides are then linear in the marker. A supremum only keeps order, so it
comes off when it is the whole of each side.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from boundcheck.language.reader import Reading, Unknown, Unreadable, read
from boundcheck.language.reader.conditions import is_condition
from boundcheck.language.reader.layout import layout
from boundcheck.language.reader.nodes import Node, Row, has, rows_in, split, tex
from boundcheck.language.tree import (
    Expr,
    Op,
    Var,
    body_at,
    infinity,
    mapped,
    minus,
    names_in,
    number,
    op,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.latex.rewriting import MARKER, MARKER_TEX, bracketed, rewritten, unmarked

_MEAN = r"\mathbb{E}"
_SET_SIGNS = (r"\cap", r"\cup", r"\setminus")
_GIVEN = ("|", r"\mid")
_EXTREMES = ("max_over", "min_over", "sup_over", "inf_over")
_DEEPEST = 3


@dataclass(frozen=True)
class Sides:
    reading: Reading
    """Its trees are the two sides."""
    texts: tuple[str, ...] = ()
    """Their LaTeX, unless the trees have been changed since it was read."""
    notes: tuple[str, ...] = ()
    ranges: tuple[Expr, ...] = ()
    """Of the indices that are now free."""
    random: tuple[str, ...] = ()
    """The variables of one arbitrary joint law."""


def insides(sides: Sides, relation: str, depth: int = 0) -> Iterator[Sides]:
    """With one frame taken off, and then with more."""
    for way in (_off_binders, _off_linear, _off_whole, _as_random) if depth < _DEEPEST else ():
        with suppress(Unreadable):
            for inner in way(sides, relation):
                yield inner
                yield from insides(inner, relation, depth + 1) if not inner.random else ()


def _off_whole(sides: Sides, relation: str) -> Iterator[Sides]:
    left, right = (sides.reading.unknowns.get(getattr(tree, "name", "")) for tree in sides.reading.trees)
    shared = left and right and left.frame and left.frame == right.frame and not _linear_frame(left)
    if left and right and shared and relation in ("==", "<=", ">="):
        texts = (left.inside, right.inside)
        inner = _within(sides, read(texts, sides.reading.scope), f"what is inside {left.frame} on both sides")
        yield replace(inner, texts=texts)


def _within(sides: Sides, inner: Reading, note: str, *ranges: Expr) -> Sides:
    outer = sides.reading
    inner = replace(
        inner,
        choices=tuple(dict.fromkeys([*outer.choices, *inner.choices])),
        unknowns={**outer.unknowns, **inner.unknowns},
        integers=inner.integers | outer.integers,
        counts=inner.counts | outer.counts,
    )
    return Sides(inner, (), (*sides.notes, note), (*sides.ranges, *ranges))


def _degrees(expr: Expr) -> set[int]:
    """Of its terms in the marker. 2 stands for anything that is not linear."""
    if MARKER not in variables(expr):
        return set() if expr == number(0) else {0}
    match expr:
        case Var():
            return {1}
        case Op("+" | "neg", parts):
            return set().union(*map(_degrees, parts))
        case Op("*", parts):
            marked = [part for part in parts if MARKER in variables(part)]
            return _degrees(marked[0]) if len(marked) == 1 else {2}
        case Op("/" | "sum", [first, *rest]) if not any(MARKER in variables(part) for part in rest):
            return _degrees(first)
    return {2}


def _addends(expr: Expr) -> list[Expr]:
    return (
        [each for part in expr.args for each in _addends(part)]
        if isinstance(expr, Op) and expr.name == "+"
        else [expr]
    )


def _without_common(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    ours, theirs = Counter(_addends(left)), Counter(_addends(right))
    left, right = (
        op("+", *rest.elements()) if rest else number(0) for rest in (ours - theirs, theirs - ours)
    )
    return left, right


def _off_binders(sides: Sides, relation: str) -> Iterator[Sides]:
    """Sums over one range term by term, and extremes over one range point by point."""
    reading = sides.reading
    trees = _without_common(*reading.trees)
    binders = [
        part
        for tree in trees
        for part in walk(tree)
        if isinstance(part, Op) and part.name in ("sum", *_EXTREMES)
    ]
    if not binders or relation not in ("==", "<=", ">="):
        return
    first = binders[0]
    index, low, high = first.args[1:]
    if not isinstance(index, Var) or index.name in variables(op("+", *trees)):
        return

    def marked(expr: Expr) -> Expr:
        if isinstance(expr, Op) and expr.name == first.name and expr.args[2:] == (low, high):
            return op("*", Var(MARKER), body_at(expr, index))
        arithmetic = isinstance(expr, Op) and expr.name in ("+", "neg", "*", "/")
        return mapped(expr, lambda part, _: marked(part)) if arithmetic and isinstance(expr, Op) else expr

    inner = list(map(marked, trees))
    whole = first.name in ("sum", "max_over", "min_over")
    note = f"each {'term of the sum' if first.name == 'sum' else 'point of the extremum'} over {index.name}"
    if first.name != "sum":
        if not all(
            isinstance(tree, Op) and tree.name == first.name and tree.args[2:] == (low, high)
            for tree in trees
        ):
            return
    elif any(_degrees(term) == {0} for tree in inner for term in _addends(tree)) and not infinity(high):
        count = high if low == number(1) else op("+", minus(high, low), number(1))
        inner = [
            op(
                "+",
                *(
                    op("/", op("*", Var(MARKER), term), count) if _degrees(term) == {0} else term
                    for term in _addends(tree)
                ),
            )
            for tree in inner
        ]
        note += ", which is not empty"
    if any(_degrees(tree) - {1} for tree in inner):
        return
    ends = [
        op("<=" if whole else "<", *pair)
        for pair in ((low, index), (index, high))
        if not any(map(infinity, pair))
    ]
    freed = replace(
        reading,
        trees=tuple(map(unmarked, inner)),
        integers=reading.integers | ({index.name} if whole else set()),
    )
    yield _within(sides, _with_plain_unknowns(freed, index, whole), note, *ends)


def _with_plain_unknowns(reading: Reading, index: Var, whole: bool) -> Reading:
    """An unknown that was a sequence under its binder gets the name that its text has elsewhere."""
    for unknown in list(reading.unknowns.values()):
        term = op("at" if whole else "apply", Var(unknown.name), index)
        if unknown.indices == (index.name,) and any(term in walk(tree) for tree in reading.trees):
            plain = read(unknown.tex, reading.scope)
            trees = tuple(replaced(tree, {term: plain.trees[0]}) for tree in reading.trees)
            new = isinstance(plain.trees[0], Var) and plain.trees[0].name not in names_in(*reading.trees)
            if new and unknown.name not in names_in(*trees):
                is_vector = "vector" in reading.kinds.get(unknown.name, "")
                kind = dict.fromkeys(names_in(plain.trees[0]), "vector") if is_vector else {}
                reading = replace(
                    reading,
                    trees=trees,
                    unknowns={**reading.unknowns, **plain.unknowns},
                    kinds={**reading.kinds, **kind},
                    spellings={**reading.spellings, **plain.spellings},
                )
    return reading


def _linear_frame(unknown: Unknown) -> str:
    if unknown.construct == "expectation" or unknown.frame.startswith((r"\int", r"\sum")):
        return unknown.frame
    if unknown.construct == "probability":
        head, given = layout(unknown.head)[0], split(layout(unknown.arguments[0]), _GIVEN)[1:]
        mean = tex((replace(layout(_MEAN)[0], sub=head.sub, sup=head.sup),))
        return mean + "".join(rf"[\cdot\mid {tex(each)}]" for each in given)
    return ""


def _off_linear(sides: Sides, relation: str) -> Iterator[Sides]:
    reading = sides.reading
    if not sides.texts or relation not in ("==", "<=", ">="):
        return
    rows = [layout(text) for text in sides.texts]
    present = [unknown for unknown in reading.unknowns.values() if unknown.name in names_in(*reading.trees)]
    for frame in list(dict.fromkeys([*filter(None, map(_linear_frame, present)), *_measures(rows)]))[:2]:
        own = [unknown for unknown in present if _linear_frame(unknown) == frame]
        texts = [
            tex(rewritten(row, lambda row, place, f=frame, o=own: _opened(row, place, f, o), scripts=False))  # type: ignore[misc]
            for row in rows
        ]
        inner = read(texts, reading.scope)
        trees = _without_common(*inner.trees)
        degrees = set().union(*map(_degrees, trees))
        hidden = any(MARKER_TEX in unknown.tex for unknown in inner.unknowns.values())
        is_mean = any(unknown.construct in ("expectation", "probability") for unknown in own)
        if hidden or 1 not in degrees or degrees - ({0, 1} if is_mean else {1}) or _drops_a_mean(trees):
            continue
        note = f"what is inside {frame}, for which all that stands outside is constant"
        opened = _within(sides, replace(inner, trees=tuple(map(unmarked, trees))), note)
        yield replace(opened, texts=tuple(text.replace(MARKER_TEX, "1") for text in texts))


def _drops_a_mean(trees: tuple[Expr, Expr]) -> bool:
    """As in E[X] = X, where all that is inside stands outside too."""
    marked = [
        part for tree in trees for part in walk(tree) if isinstance(part, Op) and Var(MARKER) in part.args
    ]
    outside = variables(op("+", *(replaced(tree, dict.fromkeys(marked, number(1))) for tree in trees)))
    inside = variables(op("+", number(0), *marked)) - {MARKER}
    return bool(inside) and inside <= outside


def _measures(rows: list[Row]) -> Iterator[str]:
    """The letters that are applied to a set."""
    for row in (inner for side in rows for inner in rows_in(side)):
        for node, bracket in pairwise(row):
            if node.kind == "letter" and node.text in (
                r"\mu",
                r"\nu",
                r"\pi",
                r"\rho",
                r"\lambda",
                r"\xi",
                "P",
                "Q",
            ):
                inside = bracket.parts[0] if bracket.fence else ()
                indicated = any(_is_indicator(each) for each in inside) and bracket.fence == "["
                if inside and (is_condition(inside) or has(inside, _SET_SIGNS) or indicated):
                    yield tex((node,))


def _is_indicator(node: Node) -> bool:
    return node.name in ("Ibb", "onebb", "onebf", "ind") and not node.sup


def _opened(row: Row, place: int, frame: str, own: list[Unknown]) -> tuple[Row, int] | None:
    """The marker times what is inside the frame that starts here."""
    node, bracket = row[place], row[place + 1] if row[place + 1 :] and row[place + 1].fence else None
    if not (node.is_symbol or node.is_big):
        return None
    inside: Row = ()
    end = place + 2
    if not own and bracket and tex((node,)) == frame and not bracket.scripted:
        plain = bracket.fence == "[" and not is_condition(bracket.parts[0])
        inside = bracket.parts[0] if plain else _indicator(bracket.parts[0])
    for unknown in own:
        called = layout(unknown.tex)
        if tex(called[:1]) != tex((node,)):
            continue
        if unknown.construct == "operator":
            if tex(row[place : place + len(called)]) == unknown.tex:
                inside, end = layout(unknown.inside), place + len(called)
            continue
        whole = called[1].parts[0]
        body = (
            split(whole, _GIVEN)[0]
            if unknown.construct == "expectation"
            else _indicator(split(whole, _GIVEN)[0])
        )
        if bracket and not bracket.scripted and tex(bracket.parts[0]) == tex(whole):
            inside, end = body, place + 2
        elif tex(row[place + 1 : place + 1 + len(whole)]) == tex(whole):
            inside, end = body, place + 1 + len(whole)
    if not inside:
        return None
    inside = rewritten(inside, _set_indicator, scripts=False)
    return bracketed((*layout(MARKER_TEX), Node("sign", r"\cdot"), *bracketed(inside))), end


def _set_indicator(row: Row, place: int) -> tuple[Row, int] | None:
    node, after = row[place], row[place + 1 : place + 2]
    if node.name.startswith(("Ebb", "Pbb")) and after and after[0].fence:  # another mean stays as it is
        return row[place : place + 2], place + 2
    if _is_indicator(node) and node.sub and not (after and after[0].fence == "("):
        return bracketed(_indicator(node.sub)), place + 1
    if _is_indicator(node) and not node.sub and after and after[0].fence and not after[0].scripted:
        return bracketed(_indicator(after[0].parts[0])), place + 2
    return None


def _indicator(event: Row) -> Row:
    """Of an event made of sets and comparisons, in terms of theirs."""
    if not event:
        raise Unreadable("{}", "An event is missing.")
    if not is_condition(event) or len(event) == 1:
        for sign, form in (
            (r"\cup", r"\max\left({}, {}\right)"),
            (r"\cap", r"{} \cdot {}"),
            (r"\setminus", r"{} \cdot (1 - {})"),
        ):
            parts = split(event, (sign,))
            if (
                len(parts) > 1
                and sum(has(event, (each,)) for each in _SET_SIGNS) == 1
                and not any(n.is_big for n in event)
            ):
                text = tex(bracketed(_indicator(parts[0])))
                for part in parts[1:]:
                    text = form.format(text, tex(bracketed(_indicator(part))))
                return layout(text)
        node = event[0]
        if len(event) == 1 and tex(node.sup) in ("c", r"\mathrm{c}", r"\complement"):
            return layout(f"1 - {tex(bracketed(_indicator((replace(node, sup=()),))))}")
        if (
            len(event) == 1
            and not node.scripted
            and (node.fence == "(" or (node.fence == r"\{" and is_condition(event)))
        ):
            return _indicator(node.parts[0])
    return layout(rf"\mathbb{{1}}\{{{tex(event)}\}}")


def _as_random(sides: Sides, relation: str) -> Iterator[Sides]:
    """Means and variances as the claim language has them, where a step is not linear in them."""
    reading = sides.reading
    free = variables(op("+", *reading.trees))
    own = [
        each
        for each in reading.unknowns.values()
        if each.name in free and not each.indices and _is_plain_mean(each)
    ]
    marked = op("+", *(substitute(tree, {each.name: Var(MARKER) for each in own}) for tree in reading.trees))
    if not own or (2 not in _degrees(marked) and all(each.construct != "variance" for each in own)):
        return
    means: dict[str, Expr] = {}
    for _ in range(2):  # a mean inside a mean, as in a variance
        texts = [each.inside or each.arguments[0] for each in own]
        inner = read(texts, reading.scope)
        nested = [each for each in inner.unknowns.values() if _is_plain_mean(each) and each not in own]
        if not nested:
            break
        own += nested
    else:
        return
    names = {"expectation": "E", "probability": "P", "variance": "Var"}
    if inner.kinds or any(
        (each.construct == "probability") != is_condition(layout(text))
        for each, text in zip(own, texts, strict=True)
    ):
        return
    for each, tree in reversed(list(zip(own, inner.trees, strict=True))):
        means[each.name] = op(names[each.construct], substitute(tree, means))
    random = variables(op("+", *inner.trees)) - free - means.keys() - inner.integers
    random = frozenset(name for name in random if name[0].isupper()) or random
    if 0 < len(random) <= 3 and all(variables(tree) & random for tree in means.values()):
        trees = tuple(substitute(tree, means) for tree in reading.trees)
        merged = replace(
            reading,
            trees=trees,
            unknowns={**reading.unknowns, **inner.unknowns},
            spellings={**reading.spellings, **inner.spellings},
        )
        if not names_in(*trees) & means.keys():
            yield replace(sides, reading=merged, random=tuple(sorted(random)))


def _is_plain_mean(unknown: Unknown) -> bool:
    if unknown.construct == "variance":
        return not layout(unknown.head)[0].scripted and not has(layout(unknown.arguments[0]), _GIVEN)
    return unknown.construct in ("expectation", "probability") and _linear_frame(unknown) in (
        _MEAN,
        r"\mathrm{E}",
        "E",
    )
