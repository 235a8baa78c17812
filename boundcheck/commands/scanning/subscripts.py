"""A wrong subscript makes a new quantity, of which no edit of the claim knows the kin. So these edit the LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import replace

from boundcheck.latex.passages import Passage

_SUBSCRIPTED = re.compile(r"(\\?[A-Za-z]+) ?_ ?(?:\{([^{}]*)\}|(\w))")
_SHIFTED = re.compile(r"([a-z])[+-]1")


def _subscripted(text: str) -> list[tuple[str, str]]:
    return [(each[1], (each[2] or each[3] or "").replace(" ", "")) for each in _SUBSCRIPTED.finditer(text)]


def with_other_subscript(passage: Passage) -> Iterator[tuple[Passage, str]]:
    """The step with a lone subscript changed to one that the other side has, and that change in words.

    Variables with one law, or a martingale, give many true steps that such a change would make plain. So only a
    shift within an equation is undone, or a number that the paper never uses replaced by one that it defines.
    """
    said = {each for mention in passage.mentions for each in _subscripted(f"{mention.left} {mention.right}")}
    defined = {
        each
        for mention in passage.mentions
        if mention.meaning == "=="
        for each in _subscripted(mention.left)[:1]
    }
    for side, own, other in (("right", passage.right, passage.left), ("left", passage.left, passage.right)):
        here, there = _subscripted(own), _subscripted(other)
        for found, (base, old) in zip(_SUBSCRIPTED.finditer(own), here, strict=True):
            if [*here, *there].count((base, old)) > 1:
                continue
            if shifted := _SHIFTED.fullmatch(old):
                kin = [shifted[1]] * (passage.meaning == "==" and (base, shifted[1]) in there)
            else:
                unused = old.isdigit() and (base, old) not in said
                kin = [new for stem, new in defined & {*here, *there} if unused and stem == base]
            for new in sorted(kin):
                edited = f"{own[: found.start()]}{base}_{{{new}}}{own[found.end() :]}"
                if _plain(edited) != _plain(other):
                    changed = (
                        replace(passage, right=edited) if side == "right" else replace(passage, left=edited)
                    )
                    yield changed, f"it holds with {base}_{new} in place of {found[0]} on the {side}"


def _plain(text: str) -> str:
    return re.sub(r"[{}\s]|\\left|\\right", "", text)
