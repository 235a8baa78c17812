"""A paper's own LaTeX as MathML, set from the nodes that the reader sees. Each leaf is escaped, so text stays text."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from markupsafe import Markup, escape
from pylatexenc.latex2text import get_default_latex_context_db

from boundcheck.language.printing import GREEK
from boundcheck.language.reader import symbols
from boundcheck.language.reader.layout import layout
from boundcheck.language.reader.nodes import Node, Row, ends_operand, rows_in, split
from boundcheck.report.mathml import to_mathml
from boundcheck.report.terminal import printable
from boundcheck.runtime.errors import BoundcheckError

_LONGEST_SOURCE = 2000
_MACROS = get_default_latex_context_db()
_ACCENTS = {
    **dict(zip((r"\hat", r"\tilde", r"\bar", r"\check", r"\vec", r"\dot"), "ˆ˜¯ˇ→˙", strict=True)),
    **dict(zip((r"\ddot", r"\breve", r"\acute", r"\grave", r"\mathring"), "¨˘´`˚", strict=True)),
}
_FONTS = {
    r"\mathbf": "BOLD",
    r"\mathcal": "SCRIPT",
    r"\mathscr": "SCRIPT",
    r"\mathbb": "DOUBLE-STRUCK",
    r"\mathfrak": "FRAKTUR",
}
_SIGNS = {
    "-": "−",
    "*": "∗",
    ".": "",
    ":=": "≔",
    r"\|": "‖",
    r"\cdot": "⋅",
    r"\mid": "∣",
    r"\bmod": "mod",
    r"\implies": "⟹",
    r"\iff": "⟺",
    r"\llbracket": "⟦",
    r"\rrbracket": "⟧",
    r"\epsilon": "ϵ",
    r"\phi": "ϕ",
    r"\varphi": "φ",
    r"\varepsilon": "ε",
    r"\prime": "′",
    r"\neg": "¬",
    r"\top": "⊤",
}
"""Those that pylatexenc lacks, or writes as running text would."""
_TABLE_FENCES = {"cases": ("{", ""), "dcases": ("{", ""), "pmatrix": "()", "bmatrix": "[]", "vmatrix": "||"}
_GAPS = {symbols.THIN: "0.2em", symbols.WIDE: "0.9em"}
_WRAPPED = re.compile(r"(\\[a-z]+)\{(.*)\}", re.DOTALL)
_MARKED_NAME = re.compile(rf"({'|'.join(GREEK)}|ell|[A-Za-z])(bf|cal|bb)?(hat|bar|tilde)?(star|plus)?")


def typeset(latex: str) -> Markup:
    """In pieces, since browsers break no line inside a formula. What cannot be laid out is shown as its source."""
    with suppress(BoundcheckError, RecursionError):
        pieces = _terms(layout(latex))
        return Markup("<wbr>").join(Markup(f'<math displaystyle="true">{each}</math>') for each in pieces)
    return Markup("<code>{}</code>").format(
        printable(latex[:_LONGEST_SOURCE] + "…" * bool(latex[_LONGEST_SOURCE:]))
    )


def typeset_words(text: str) -> Markup:
    """Words with formulas between dollars."""
    parts = enumerate(text.split("$"))
    return Markup().join(typeset(part) if place % 2 else escape(printable(part)) for place, part in parts)


def _name(word: str) -> str:
    """The reader calls x̂ xhat, and this turns that back."""
    parts = _MARKED_NAME.fullmatch(word)
    if not parts or word in GREEK or len(word) == 1:
        return to_mathml.word(word)
    latex = "\\" * (len(parts[1]) > 1) + ("varepsilon" if parts[1] == "eps" else parts[1])
    for command in filter(None, (parts[2] and f"math{parts[2]}", parts[3])):
        latex = f"\\{command}{{{latex}}}"
    return _row(layout(latex + {"star": "^*", "plus": "^+", None: ""}[parts[4]]))


with_marks = replace(to_mathml, word=_name)
"""For a tree that was read from LaTeX."""


def _terms(row: Row) -> Iterator[str]:
    start = 0
    for place, node in enumerate(row):
        if place and node.sign in symbols.SIGNS | symbols.RELATIONS and ends_operand(row[place - 1]):
            yield _row(row[start:place], goes_on=bool(start))
            start = place
    yield _row(row[start:], goes_on=bool(start))


def _row(row: Row, *, goes_on: bool = False) -> str:
    """With `goes_on`, a first minus is spaced as a difference."""
    parts = ["<mi></mi>"] * goes_on
    for place, node in enumerate(row):
        before = row[place - 1] if place else None
        named = before and (
            (node.kind in ("word", "text") and ends_operand(before))
            or (before.kind in ("word", "text") and node.sign not in symbols.INFIX and not node.fence)
        )
        if before and (width := _GAPS.get(node.gap) or ("0.2em" if named else "")):
            parts.append(f'<mspace width="{width}"></mspace>')
        if before and node.sign in symbols.SIGNS and not ends_operand(before):
            parts.append(_leaf("mo", _sign(node.text), ' form="prefix"'))
        else:
            parts.append(_scripted(node))
    return f"<mrow>{''.join(parts)}</mrow>"


def _scripted(node: Node) -> str:
    if not node.scripted:
        return _bare(node)
    limits = node.is_big and "int" not in node.text
    tags = ("munder", "mover", "munderover") if limits else ("msub", "msup", "msubsup")
    tag = tags[bool(node.sub) + 2 * bool(node.sup) - 1]
    return f"<{tag}>{_bare(node)}{''.join(_row(script) for script in (node.sub, node.sup) if script)}</{tag}>"


def _bare(node: Node) -> str:
    match node.kind:
        case "letter":
            return _letter(node.text)
        case "word":
            return _leaf("mi", node.name, ' mathvariant="normal"')
        case "number" | "text":
            return _leaf("mn" if node.kind == "number" else "mtext", node.text)
        case "group":
            return _row(node.parts[0])
        case "fence":
            tall = any(
                n.is_big or n.kind in ("command", "table") for row in rows_in(node.parts[0]) for n in row
            )
            return _fenced(_sign(node.text), _row(node.parts[0]), _sign(node.name), tall=tall)
        case "table":
            return _table(node)
        case "command":
            return _command(node.text, list(map(_row, node.parts)))
    sign = _sign(node.text) or node.text
    if len(sign) > 1 and sign[0] == "\\":
        return _leaf("mtext", sign, ' class="macro"')
    tight = node.sign in ("/", "*", ".", r"\nabla", r"\partial", r"\infty", r"\top", r"\prime", r"\star")
    return _leaf("mo", sign, ' stretchy="false"' + ' lspace="0" rspace="0"' * tight)


def _command(name: str, parts: list[str]) -> str:
    inside = "".join(parts)
    if name == r"\frac":
        return f"<mfrac>{inside}</mfrac>"
    if name == r"\binom":
        return _fenced("(", f'<mfrac linethickness="0">{inside}</mfrac>', ")")
    if name == r"\sqrt":
        return f"<mroot>{inside}</mroot>" if len(parts) == 2 else f"<msqrt>{inside}</msqrt>"
    return _accented(name, inside)


def _accented(name: str, inside: str) -> str:
    if name not in _ACCENTS:
        return f'<mrow class="under">{inside}</mrow>'
    return f'<mover accent="true">{inside}<mo stretchy="false">{_ACCENTS[name]}</mo></mover>'


def _table(node: Node) -> str:
    rows = []
    for row in node.parts:
        cells = (f"<mtd>{_row(cell)}</mtd>" for cell in split(row, ("&",)))
        rows.append(f"<mtr>{''.join(cells)}</mtr>")
    left, right = _TABLE_FENCES.get(node.text, ("", ""))
    return _fenced(left, f"<mtable>{''.join(rows)}</mtable>", right)


def _fenced(left: str, inside: str, right: str, *, tall: bool = True) -> str:
    keys = f' stretchy="{str(tall).lower()}" symmetric="true" lspace="0" rspace="0"'
    return f"<mrow>{_leaf('mo', left, keys)}{inside}{_leaf('mo', right, keys)}</mrow>"


def _letter(text: str, font: str = "") -> str:
    if wrapped := _WRAPPED.fullmatch(text):
        command, inside = wrapped.groups()
        if command in symbols.ACCENTS:
            return _accented(command, _letter(inside, font))
        return _letter(inside, font or command)
    letter = _sign(text)
    upright = font == r"\mathrm" or (letter.isupper() and not letter.isascii())
    return _leaf("mi", _in_font(letter, _FONTS.get(font, "")), ' mathvariant="normal"' * upright)


def _in_font(letter: str, font: str) -> str:
    """Browsers have one font for mathematics, in which each style of a letter is another character."""
    if font and len(letter) == 1:
        own = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
        for name in (f"MATHEMATICAL {font} {own}", f"{font} {own}"):
            with suppress(KeyError):
                return unicodedata.lookup(name)
    return letter


@lru_cache(maxsize=1024)
def _sign(text: str) -> str:
    if text in _SIGNS or text[:1] != "\\":
        return _SIGNS.get(text, text)
    known = _MACROS.get_macro_spec(text[1:])
    replacement = known.simplify_repl if known else None
    return replacement if isinstance(replacement, str) and len(replacement) == 1 else text


def _leaf(tag: str, text: str, keys: str = "") -> str:
    return f"<{tag}{keys}>{escape(printable(text))}</{tag}>"
