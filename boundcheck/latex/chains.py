"""Cutting a formula into chains of relations, across rows, decorations and trailing reasons."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from boundcheck.latex.stream import Stream, Tokens, Unclosed
from boundcheck.latex.tokens import Token, closing_brace, letters, spaced, written

_MEANINGS = {
    "==": r"= \equiv",
    ":=": r":= \coloneqq \coloneq \triangleq \doteq \defeq \colonequals \Coloneqq ≔ ≜",
    "=:": r"=: \eqqcolon \eqcolon",
    "<=": r"\le \leq \leqslant \leqq ≤ ⩽ <=",
    ">=": r"\ge \geq \geqslant \geqq ≥ ⩾ >=",
    "<": r"< \lt \lneq",
    ">": r"> \gt \gneq",
    "!=": r"\ne \neq ≠",
    "<~": r"\lesssim ≲",
    ">~": r"\gtrsim ≳",
    "in": r"\in ∈",
    "approximation": r"\approx \simeq \asymp \ll \gg \propto \lessapprox \gtrapprox \approxeq << >> ≈",
    "other": r"\sim \cong \subset \subseteq \supset \supseteq \subsetneq \preceq \succeq \prec \succ \notin "
    r"\preccurlyeq \succcurlyeq \nleq \ngeq \gets \leftarrow \to \rightarrow \longrightarrow \mapsto",
}
RELATIONS = {symbol: meaning for meaning, symbols in _MEANINGS.items() for symbol in symbols.split()}
"""For each symbol, the claim language's relation, or else what kind of thing it says."""

_LOGIC = spaced(
    r"\implies \Rightarrow \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow \impliedby \Leftarrow "
    r"\Longleftarrow \therefore \leftrightarrow \longleftrightarrow"
)
_WORDS = {"\\forall": "for all", "\\exists": "exists", "\\because": "since", "\\land": "and", "\\lor": "or"}
_OPENING = spaced(r"( [ \{ \langle \lfloor \lceil \lbrace \lbrack \llbracket { ⟨")
_CLOSING = spaced(r") ] \} \rangle \rfloor \rceil \rbrace \rbrack \rrbracket } ⟩")
_SIGNS = spaced(r"+ - − \pm \mp \times \cdot / \div \circ \otimes \cup \cap \wedge \vee *")
_WIDE = ("\\quad", "\\qquad")
_SPACES = spaced(r"~ \, \; \: \! \> \thinspace \enspace \medspace \thickspace \hfill") | {" ", "\\ "}
_TEXTS = spaced(r"\text \mbox \textrm \textit \textnormal \hbox \textup \textbf \emph \textsf \mathrm")
_ROWS = re.compile(
    r"\\(?:begin|end)\{(?:aligned|alignedat|split|gathered|multlined|lgathered|subequations)\}"
)
_TABLE = re.compile(r"\\begin\{(?:array|d?cases\*?|rcases)\}")
_DROPPED = {
    **dict.fromkeys(
        spaced(r"\nonumber \notag \qedhere \qed \displaystyle \textstyle \numberthis \allowbreak"),
        "",
    ),
    **dict.fromkeys(spaced(r"\small \footnotesize \scriptsize \normalsize \allowdisplaybreaks \nobreak"), ""),
    **dict.fromkeys(
        spaced(r"\IEEEnonumber \IEEEyesnumber \leanok \mathstrut \strut \noindent \hline"),
        "",
    ),
    **dict.fromkeys(spaced(r"\label \phantom \hphantom \vphantom \mspace \noalign \stepcounter"), "{"),
    **dict.fromkeys([r"\tag", r"\hspace", r"\vspace"], "*{"),
    "\\color": "[{",
    "\\textcolor": "[{",
    "\\footnote": "[{",
    "\\addtocounter": "{{",
    "\\displaybreak": "[",
    "\\MoveEqLeft": "[",
    "\\smash": "[",
    "\\boxed": "",
    "\\mathclap": "",
}
"""What only changes the look, with the arguments that go with it."""
_UNWRAPPED = ("\\lefteqn", "\\shoveleft", "\\shoveright", "\\mathrel", "\\Aboxed", "\\mathrlap")
_PROSE = re.compile(
    r"(?:for|if|and|or|where|with|by|since|as|so|then|when|whenever|otherwise|else|because|using|from|on|in|at"
    r"|but|hence|thus|while|provided|iff|a\.s|a\.e|s\.t|w\.p|w\.h\.p|i\.e)\b\.?,?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Link:
    """A relation's symbol."""

    token: Token
    meaning: str
    note: str = ""
    """What is written above or below it."""


@dataclass
class Chain:
    """Sides with relations between them. The first side is empty when the chain goes on from an earlier display."""

    sides: list[Tokens] = field(default_factory=lambda: [[]])
    links: list[Link] = field(default_factory=list)
    words: str = ""
    """What stands before it in the display, such as "for all", in lower case. An arrow is "implies" or "iff"."""
    aside: bool = False
    """It stands beside another chain, as a condition or a reason."""
    notes: dict[int, str] = field(default_factory=dict)
    """The words beside each link's row."""


@dataclass(frozen=True)
class _Item:
    kind: Literal["term", "sign", "link", "tab", "gap", "comma", "words", "row"]
    tokens: Tokens
    link: Link | None = None
    words: str = ""


def chains(tokens: Sequence[Token], environment: str = "") -> list[Chain]:
    found: list[Chain] = []
    main: Chain | None = None
    closed = False
    for row in _rows(list(_items(_cleaned(tokens)))):
        for place, (words, clause, bracketed) in enumerate(_clauses(row)):
            solid = [item for item in clause if item.kind not in ("tab", "gap")]
            if main and words and words not in ("and", ","):
                main.notes[len(main.links) - 1] = f"{main.notes.get(len(main.links) - 1, '')} {words}".strip()
            if not solid:
                continue
            if (
                main
                and not bracketed
                and _goes_on(main, clause, solid, place == 0, words, closed, environment)
            ):
                chain = main
            else:
                aside = bracketed or (main is not None and _is_aside(words, solid, place, found[-1]))
                found.append(chain := Chain(words=words, aside=aside))
                main = main if aside else chain
            for item in solid:
                if item.link:
                    chain.links.append(item.link)
                    chain.sides.append([])
                else:
                    chain.sides[-1] += item.tokens
        ends = [item for item in row if item.kind not in ("tab", "gap")]
        closed = bool(ends) and ends[-1].kind in ("comma", "words")
    for chain in found:
        chain.sides = [_trimmed(side) for side in chain.sides]
    return found


def _goes_on(
    main: Chain,
    clause: list[_Item],
    solid: list[_Item],
    first: bool,
    words: str,
    closed: bool,
    environment: str,
) -> bool:
    """Whether a row's first clause belongs to the chain of the rows above."""
    if solid[0].link:
        return words not in ("implies", "iff")
    if not first or words or closed:
        return False
    last = _trimmed(main.sides[-1])
    if not main.links or not last or last[-1].text in _SIGNS or not any(item.link for item in solid):
        return True
    indented = clause[0].kind in ("tab", "gap") or environment == "multline"
    return solid[0].kind == "sign" and (indented or solid[0].tokens[0].text not in "-−")


def _is_aside(words: str, solid: list[_Item], place: int, previous: Chain) -> bool:
    if re.search(
        r"\b(?:for|if|where|with|since|as|when|whenever|because|provided|using|by|s\.t|subject)\b", words
    ):
        return True
    if words in ("and", ",") and previous.aside:
        return True
    terms = [item for item in solid if item.kind != "link"]
    ranges = any(item.link and item.link.meaning != "==" for item in solid) and len(terms) <= 6
    listed = any(item.kind == "comma" for item in solid) or len(terms) == len(solid)
    return place > 0 and words in ("", ",") and (listed or (ranges and _size(solid) < 14))


def _size(items: Sequence[_Item]) -> int:
    return sum(token.text != " " for item in items for token in item.tokens)


def _rows(items: list[_Item]) -> Iterator[list[_Item]]:
    start = 0
    for place, item in enumerate([*items, _Item("row", [])]):
        if item.kind == "row":
            if place > start:
                yield items[start:place]
            start = place + 1


def _clauses(row: list[_Item]) -> Iterator[tuple[str, list[_Item], bool]]:
    """The parts of a row that say different things: each with the words before it, and whether it is in brackets."""
    clause, words = list[_Item](), ""
    for place, item in enumerate(row):
        solid = [each for each in clause if each.kind not in ("tab", "gap")]
        rest = [each for each in row[place + 1 : place + 400] if each.kind not in ("tab", "gap")]
        whole = bool(solid) and solid[-1].kind == "term"
        related = any(each.link for each in solid) or (bool(solid) and solid[0].kind == "sign")
        if item.kind == "words":
            if solid:
                yield words, clause, False
            clause, words = [], item.words if solid else f"{words.strip(',')} {item.words}".strip()
        elif item.kind == "comma" and (not rest or rest[0].kind == "words"):
            continue
        elif item.kind == "comma" and related and (_has_link_next(rest) or _is_remark(rest)):
            yield words, clause, False
            clause, words = [], ","
        elif item.kind in ("gap", "tab") and (whole or (not solid and words)) and _is_remark(rest):
            yield words, clause, False
            inner = list(_items(_without_brackets(rest[0].tokens)))
            yield from ((said, part, True) for said, part, _ in _clauses(inner))
            return
        elif item.kind in ("gap", "tab") and whole and related and _starts_anew(item, row[place + 1 :], rest):
            yield words, clause, False
            clause, words = [], ""
        else:
            clause.append(item)
    yield words, clause, False


def _has_link_next(items: Sequence[_Item]) -> bool:
    """Whether a relation comes before any words. `x = 1, \\dots, n, y = 2` is cut at its last comma."""
    for place, item in enumerate(items):
        if item.link or item.kind == "words":
            dots = any(
                "dots" in token.text or token.text == "." for each in items[:place] for token in each.tokens
            )
            listed = any(each.kind == "comma" for each in items[:place])
            return bool(item.link) and not (listed and dots)
    return False


def _starts_anew(gap: _Item, following: Sequence[_Item], rest: Sequence[_Item]) -> bool:
    if not rest or rest[0].link:
        return False
    if rest[0].kind == "sign":
        wide = gap.kind == "gap" or (bool(following) and following[0].kind == "tab")
        return wide and rest[0].tokens[0].text == "-" and len(rest) < 8 and _has_link_next(rest)
    return _has_link_next(rest)


def _is_remark(items: Sequence[_Item]) -> bool:
    """Whether all that is left of a row is one bracket with words, a relation or a number in it."""
    terms = [item for item in items if item.kind != "comma"]
    if len(terms) != 1 or (inner := _without_brackets(terms[0].tokens)) == terms[0].tokens:
        return False
    marks = re.fullmatch(r"[0-9.]+|[a-z]|[ivx]+|\*+|\\(?:ast|star|dagger)", written(inner))
    return bool(marks) or any(
        item.link or item.kind == "words" or item.tokens[0].text in _TEXTS or "ref" in item.tokens[0].text
        for item in _items(inner)
        if item.tokens or item.kind == "words"
    )


def _without_brackets(tokens: Tokens) -> Tokens:
    inner = [token for token in _trimmed(tokens) if not _is_size(token.text)]
    return inner[1:-1] if len(inner) > 1 and inner[0].text + inner[-1].text in ("()", "[]") else tokens


def _is_size(text: str) -> bool:
    return text in ("\\left", "\\right") or bool(re.fullmatch(r"\\[bB]igg?[lr]?", text))


def _trimmed(tokens: Tokens) -> Tokens:
    """Without the spaces, empty groups and punctuation at its ends."""
    start, end = 0, len(tokens)
    while start < end:
        texts = [token.text for token in tokens[max(start, end - 2) : end]]
        if tokens[start].text in _SPACES:
            start += 1
        elif (
            texts[-1] in _SPACES
            or (texts[-1] in ".,;" and texts[0] not in ("\\right", "."))
            or texts == ["."]
        ):
            end -= 1
        elif written(tokens[start : start + 2]) == "{}" and written(tokens[start + 2 : start + 3]) not in (
            "_",
            "^",
        ):
            start += 2
        elif texts == ["{", "}"] and (end - start == 2 or tokens[end - 3].text[0] not in "\\_^"):
            end -= 2
        else:
            break
    return tokens[start:end]


def _cleaned(tokens: Sequence[Token]) -> Tokens:
    """Without what only changes the look, and without the wrappers of a whole formula."""
    stream, kept = Stream(tokens), Tokens()
    while stream.pending:
        token = stream.pending.pop()
        text = token.text
        with suppress(Unclosed):
            if text in _DROPPED:
                stream.arguments(_DROPPED[text])
                kept += [token.but("\\quad")] if text == "\\hspace" else []
                continue
            if text in _UNWRAPPED:
                stream.push(stream.argument())
                continue
            if text in ("\\intertext", "\\shortintertext"):
                kept += [token.but("\\\\"), *map(token.but, ("\\text", "{", " ")), *stream.argument()]
                kept += [token.but("}"), token.but("\\\\")]
                continue
            if _ROWS.fullmatch(text):
                stream.arguments("[{" if "begin{alignedat" in text else "")
                if [each.text for each in stream.pending[:-4:-1]] in (["[", where, "]"] for where in "tbc"):
                    stream.optional()
                continue
            if text in ("\\left", "\\right") and stream.peek() == "." and _is_row_break(kept, stream, text):
                stream.accept(".")
                continue
            if text in ("\\\\", "\\cr"):
                token = token.but("\\\\")
                stream.accept("*")
                if re.match(r"\[-?[\d.]+ ?[a-z\\]", "".join(each.text for each in stream.pending[:-9:-1])):
                    stream.optional()
        kept.append(token)
    return _unwrapped(_trimmed(_with_angles(kept)))


def _is_row_break(kept: Tokens, stream: Stream, size: str) -> bool:
    """Whether an invisible bracket only lets a visible one reach across rows."""
    near = reversed(kept[-12:]) if size == "\\left" else reversed(stream.pending[-14:])
    ignored = {*_SPACES, *_WIDE, *_SIGNS, *_DROPPED, "&", ".", "\\left", "\\right"}
    return next((token.text for token in near if token.text not in ignored), "") == "\\\\"


def _with_angles(tokens: Tokens) -> Tokens:
    """`<x, y>` where a term must start is an inner product."""
    before, opened = "=", None
    for place, token in enumerate(tokens):
        if token.text == "<" and (
            before in _SIGNS or before in ("\\left", "(") or RELATIONS.get(before) not in (None, "<")
        ):
            opened = place
        elif token.text == ">" and opened is not None and any(t.text == "," for t in tokens[opened:place]):
            tokens[opened], tokens[place] = tokens[opened].but("\\langle"), token.but("\\rangle")
            opened = None
        elif token.text in RELATIONS:
            opened = None
        before = before if token.text in _SPACES or token.text == "&" else token.text
    return tokens


def _unwrapped(tokens: Tokens) -> Tokens:
    for _ in range(8):
        texts = [token.text for token in tokens]
        if texts[:1] == ["{"] and closing_brace(tokens, 0) == len(tokens) - 1:
            tokens = tokens[1:-1]
        elif texts[:2] == ["\\left", "\\{"] and texts[-2:] == ["\\right", "."]:
            tokens = tokens[2:-2]
        elif texts and _TABLE.fullmatch(texts[0]) and texts[-1] == texts[0].replace("begin", "end"):
            columns = closing_brace(tokens, 1) if "array" in texts[0] else 0
            if sum(text == texts[0] for text in texts) > 1 or columns is None:
                break
            tokens = tokens[columns + 1 : -1]
        else:
            break
        tokens = _trimmed(tokens)
    return tokens


def _partners(tokens: Sequence[Token]) -> dict[int, int]:
    """Where each bracket closes. One that is never closed is left out, and hides no later row."""
    partners: dict[int, int] = {}
    steps = [
        (text in _OPENING or text.startswith("\\begin{")) - (text in _CLOSING or text.startswith("\\end{"))
        for text, _, _ in tokens
    ]
    opened: list[int] = []
    unbalanced = sum(steps) != 0
    for place, step in enumerate(steps):
        text = tokens[place].text
        firm = text == "}" or text.startswith("\\end{")
        if step > 0:
            opened.append(place)
        elif step < 0:
            while firm and opened and not _is_firm(tokens[opened[-1]]):
                opened.pop()
            if opened and firm == _is_firm(tokens[opened[-1]]):
                partners[opened.pop()] = place
        elif (
            unbalanced
            and text in RELATIONS
            and any(t.text == "&" for t in tokens[max(0, place - 2) : place + 3])
        ):
            while opened and not _is_firm(tokens[opened[-1]]):
                opened.pop()
    return partners


def _is_firm(token: Token) -> bool:
    return token.text == "{" or token.text.startswith("\\begin{")


def _items(tokens: Tokens) -> Iterator[_Item]:
    """The formula's outermost parts. A bracket with all that is in it is one term."""
    partners, place = _partners(tokens), 0
    last = "row"
    while place < len(tokens):
        item, place = _item(tokens, place, partners, last)
        if item.kind == "term" and item.tokens[0].text in _SPACES and last != "term":
            continue
        last = last if item.kind == "term" and item.tokens[0].text in _SPACES else item.kind
        yield item
        if item.kind == "words":
            yield from _inner_formulas(item.tokens)


def _item(tokens: Tokens, start: int, partners: dict[int, int], last: str) -> tuple[_Item, int]:
    token = tokens[start]
    text = token.text
    if link := _link(tokens, start):
        return _Item("link", tokens[start : link[1]], link[0]), link[1]
    if text in _LOGIC:
        return _Item("words", [], words="iff" if re.search("iff|(?i:leftr)", text) else "implies"), start + 1
    if text in _WORDS:
        return _Item("words", [], words=_WORDS[text]), start + 1
    if text == "\\\\":
        return _Item("row", []), start + 1
    if text == "&" or text in _WIDE:
        return _Item("tab" if text == "&" else "gap", []), start + 1
    if text in ",;:" or text in _SIGNS:
        return _Item("sign" if text in _SIGNS else "comma", [token]), start + 1
    end = start + (_is_size(text) or text in "^_") * (start + 1 < len(tokens))
    if text in _TEXTS:
        end += 1 + (written(tokens[start + 1 : start + 2]) == "")
        if end in partners and _is_prose(tokens, start, end, partners[end], last):
            inner = tokens[end + 1 : partners[end]]
            words = re.sub(r"\\[A-Za-z]+|[{}()~]", " ", written(inner).partition("$")[0]).lower()
            return _Item("words", inner, words=" ".join(words.split()) or ","), _past(
                tokens, partners[end] + 1
            )
        end = end if end in partners else start
    end = _past(tokens, partners.get(end, end) + 1)
    return _Item("term", tokens[start:end]), end


def _past(tokens: Tokens, place: int) -> int:
    while place < len(tokens) and tokens[place].text in _SPACES:
        place += 1
    return place


def _is_prose(tokens: Tokens, command: int, opening: int, closing: int, last: str) -> bool:
    """Words such as \\text{ for all }, and not a name such as \\text{Var}."""
    inner = "".join(token.text for token in tokens[opening + 1 : closing])
    words = inner.replace("\\ ", " ").replace("~", " ").strip()
    after = _past(tokens, closing + 1)
    following = tokens[after].text if after < len(tokens) else "\\\\"
    if _PROSE.fullmatch(words) or not words.strip(".,;"):
        return following not in "_^"
    if tokens[command].text == "\\mathrm" or last in ("link", "sign"):
        return False
    if following in RELATIONS or following in _SIGNS or following in "(_^[":
        return bool(_PROSE.match(words)) and " " in inner
    if last in ("gap", "tab", "comma", "words") or (last == "row" and following != "&"):
        return following in ("\\\\", ".", ",", "&") or " " in inner
    return last == "term" and (inner != inner.strip() or words[:1] in "([" or " " in words)


def _inner_formulas(words: Tokens) -> Iterator[_Item]:
    """The formulas in \\text{since $x > 0$}."""
    marks = [place for place, token in enumerate(words) if token.text == "$"]
    for start, end in zip(marks[::2], marks[1::2], strict=False):
        inner = list(_items(list(letters(words[start + 1 : end]))))
        if any(item.link for item in inner):
            if start > marks[0] or not _PROSE.search(written(words[:start])):
                yield _Item("words", [], words="by")
            yield from inner
            yield _Item("words", [], words=",")


def _link(tokens: Tokens, start: int, depth: int = 0) -> tuple[Link, int] | None:
    """The relation that starts here with all its decorations, and where it ends."""
    token = tokens[start]
    text, note, end = token.text, "", start + 1
    pair = text + (tokens[end].text if end < len(tokens) else "")
    if pair in (":=", "=:", "<=", ">=", "<<", ">>", "\\vcentcolon=", "\\colon=", "\\not="):
        symbol = "\\neq" if text == "\\not" else ":=" if text[0] == "\\" else pair
        link, end = Link(token.but(symbol), RELATIONS[symbol]), end + 1
    elif text in RELATIONS:
        link = Link(token, RELATIONS[text])
    elif text == "\\not" and end < len(tokens) and tokens[end].text in RELATIONS:
        link, end = Link(token.but(pair), "other"), end + 1
    elif depth < 4 and text in ("\\stackrel", "\\overset", "\\underset", "\\mathop", "\\underbrace", "{"):
        stream = Stream(tokens[start + (text != "{") : start + (12 if text == "{" else 400)])
        size = len(stream.pending)
        try:
            note = stream.name() if text.endswith(("rel", "set")) else ""
            inner = _trimmed(stream.argument())
        except Unclosed:
            return None
        found = _link(inner, 0, depth + 1) if inner else None
        if not found or found[1] < len(inner):
            return None
        link, end = found[0], start + (text != "{") + size - len(stream.pending)
    else:
        return None
    while written(tokens[end : end + 1]) in ("^", "_", "\\limits") and end + 1 < len(tokens):
        last = end if tokens[end].text == "\\limits" else closing_brace(tokens, end + 1) or end + 1
        note, end = note + written(tokens[end + 1 : last + 1]), last + 1
    return Link(link.token, _decorated(link.meaning, note), link.note + note), end


def _decorated(meaning: str, note: str) -> str:
    word = re.sub(
        r"\\(?:text\w*|math\w+|rm|mbox|tiny|scriptsize|small|scriptscriptstyle)|[{}\s.]", "", note
    ).lower()
    if meaning == "==" and word in ("def", "\\triangle", "\\delta", "df", "\\vartriangle"):
        return ":="
    return "other" if word in ("d", "law", "dist", "st", "?", "!", "p", "l") or "\\cdot" in word else meaning
