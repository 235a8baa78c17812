"""From LaTeX source to the nodes that it prints. Only what prints nothing is left out: spaces, sizes, labels."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from boundcheck.language.reader import symbols
from boundcheck.language.reader.bars import with_bars_paired
from boundcheck.language.reader.nodes import Node, Row, Unreadable, tex
from boundcheck.language.reader.symbols import BARS, BLANK, BRACKETS, BREAK, THIN, TOUCHING
from boundcheck.runtime.errors import LimitError

MAX_LENGTH = 20_000
MAX_NESTING = 60

_TOKEN = re.compile(
    r"(?<!\d)%[^\n]*|\\\\\*?(?:\[\s*-?[\d.]+\s*[a-z]{2}\s*\])?"
    r"|\\m?(?:kern|skip)\s*-?[\d.]+\s*[a-z]{2}"
    r"|\\(?:begin|end)\s*\{[^{}]*\}|\\(?:tag|[hv]space|operatorname)\*|\\[a-zA-Z]+|\\.|\s+|[<>:=]=|(?<=\s)!=|=:|\.\.\.|.",
    re.DOTALL,
)
_SENTENCE_WORDS = symbols.words(
    "and or not if for all any each every when whenever where with otherwise else then so by since as is"
)
_BLACKBOARD = {ord(letter): rf"\mathbb{{{unicodedata.normalize('NFKC', letter)}}}" for letter in "ℝℕℤ𝔼ℙ𝟙"}
_SCALE = re.compile(r"e(?!-[12](?!\d))-?\d+(?![\d^.])")
"""The end of 1e-3, as programmers write it. But 2e-1 is about Euler's number."""
_JOINING_WORDS = symbols.words("and or not if in for all when where with")
_NEGATED = {"=": r"\ne", r"\in": r"\notin", r"\le": ">", r"\ge": "<", "<": r"\ge", ">": r"\le"}
_LOOKS_LIKE_A_WORD = re.compile(r"[A-Z]?(?=[a-z]*[aeou])[a-z]{4,}")


class _Token(NamedTuple):
    text: str
    gap: int
    side: int = 0
    """For a delimiter, 1 if it is known to open and -1 if to close."""
    size: str = ""


@lru_cache(maxsize=4096)
def layout(source: str, words: frozenset[str] = frozenset()) -> Row:
    """`words` are runs of letters to take as one name. A sentence's last comma or full stop is no part of it."""
    if len(source) > MAX_LENGTH:
        raise LimitError(f"A formula in LaTeX may have at most {MAX_LENGTH:,} characters.")
    row = _Layout(_sided(_tokens(source)), words).row(())[0]
    while row and row[-1].sign in (".", ",", ";") and not row[-1].scripted:
        row = row[:-1]
    return row


def _tokens(source: str) -> list[_Token]:
    tokens: list[_Token] = []
    gap = TOUCHING
    for text in _TOKEN.findall(source.translate(_BLACKBOARD)):
        after_digit = text == "%" and bool(tokens) and tokens[-1].text.isdigit() and not gap
        if text.isspace() or (text[0] == "%" and not after_digit) or re.match(r"\\m?(kern|skip)\W*\d", text):
            gap = max(gap, BLANK)
            continue
        text = "\\\\" if text.startswith("\\\\") else "\\ " if text[1:].isspace() else re.sub(r"\s", "", text)
        text = text.replace("*", "") if len(text) > 2 else text
        if unicodedata.decomposition(text[0]).startswith(("<super>", "<sub>")):
            raise Unreadable(text, f"Write {text} with ^ or _ in LaTeX.")
        text = symbols.SYNONYMS.get(text) or unicodedata.normalize("NFKC", text)
        tokens.append(_Token(symbols.SYNONYMS.get(text, text), gap))
        gap = TOUCHING
    return tokens


def _sided(tokens: list[_Token]) -> list[_Token]:
    """Each size becomes a mark on its delimiter. An empty delimiter only stays where a bar closes it."""
    found: list[_Token] = []
    lefts: list[int] = []
    stream = iter(tokens)
    for token in stream:
        size = token.text
        if size in symbols.SIZES or size in (r"\left", r"\right", r"\middle", r"\mleft", r"\mright"):
            text = next(stream, _Token(".", 0)).text
            text = {"<": r"\langle", ">": r"\rangle"}.get(text, text)
            side = 1 if size.endswith(("l", "left")) else -1 if size.endswith(("r", "right")) else 0
            token = _Token(
                r"\mid" if size.endswith(("m", "middle")) and text == "|" else text, token.gap, side, size
            )
        if token.text in symbols.SIDED_BARS:
            bar, side = symbols.SIDED_BARS[token.text]
            token = token._replace(text=bar, side=token.side or side)
        if size.endswith("left") and token.size:
            lefts.append(len(found))
        elif size.endswith("right") and token.size and lefts:
            left = lefts.pop()
            if found[left].text == r"\relax" and token.text == "|" and not _is_open(found[:left]):
                found[left] = found[left]._replace(text=".")
        found.append(token._replace(text=r"\relax") if token.text == "." and token.size else token)
    return found


def _is_open(tokens: list[_Token]) -> bool:
    return sum(token.side for token in tokens if token.text == "|") > 0


class _Layout:
    def __init__(self, tokens: list[_Token], words: frozenset[str]) -> None:
        self._tokens, self._words = tokens, words
        self._at = self._depth = 0

    def _peek(self, ahead: int = 0) -> str:
        place = self._at + ahead
        return self._tokens[place].text if place < len(self._tokens) else ""

    def _take(self, owner: str) -> _Token:
        if self._at >= len(self._tokens):
            raise Unreadable(owner, f"The formula ends before {owner} is complete.")
        self._at += 1
        return self._tokens[self._at - 1]

    def row(self, closers: tuple[str, ...], opener: str = "", *, cells: bool = False) -> tuple[Row, str]:
        """The nodes up to one of the closers, and which it was. With `cells`, & is a sign."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"A formula in LaTeX may be nested at most {MAX_NESTING} deep.")
        nodes: list[Node] = []
        gap, closer = TOUCHING, ""
        while self._at < len(self._tokens):
            token = self._take(opener)
            gap = max(gap, token.gap)
            if token.text in closers and (token.text not in BARS or token.side < 0):
                closer = token.text
                break
            if token.text in symbols.SPACES and not (cells and token.text == "&"):
                gap = max(gap, symbols.SPACES[token.text])
            elif token.text in ("^", "_", "'"):
                self._attach(token.text, nodes)
                gap = TOUCHING
            elif token.text in symbols.SWITCHES and "}" in closers:
                rest, closer = self.row(closers, opener)
                nodes += _in_font(symbols.SWITCHES[token.text], rest)
                break
            elif new := self._nodes(token, whole=True):
                nodes += (replace(new[0], gap=max(gap, new[0].gap)), *new[1:])
                gap = TOUCHING
        if closers and not closer:
            raise Unreadable(opener, f"This {opener} is never closed.")
        self._depth -= 1
        return _finished(tuple(nodes)), closer

    def _attach(self, mark: str, nodes: list[Node]) -> None:
        script = (Node("sign", r"\prime"),) if mark == "'" else self._argument(mark)
        if not nodes:
            if [node.sign for node in script] != [r"\prime"] or mark != "'":
                raise Unreadable(
                    f"{mark}{{{tex(script)}}}", f"The script {mark}{{{tex(script)}}} is on nothing."
                )
            nodes += script
            return
        base = nodes[-1]
        if base.sub if mark == "_" else base.sup and base.sup[-1].sign != r"\prime":
            if not base.braced and mark != "'":
                raise Unreadable(tex((base,)) + mark, f"{tex((base,))} has a second {mark}. Add braces.")
            base = Node("group", "", parts=((base,),), gap=base.gap)
        nodes[-1] = replace(base, sub=script) if mark == "_" else replace(base, sup=base.sup + script)

    def _argument(self, owner: str) -> Row:
        """What is in braces, or else one token with its own arguments."""
        token = self._take(owner)
        if token.text == "{":
            row = self.row(("}",), "{")[0]
            while len(row) == 1 and row[0].kind == "group" and not row[0].scripted and owner == "_":
                row = row[0].parts[0]
            return row
        if token.text in BRACKETS and not token.size:
            raise Unreadable(owner + token.text, f"Put what follows {owner} in braces: {owner}{{…}}.")
        if (
            token.text.isdigit()
            and self._peek().isdigit()
            and not self._tokens[self._at].gap
            and owner in "^_"
        ):
            digits = owner + token.text + self._peek()
            raise Unreadable(digits, f"In {digits}, LaTeX takes only the first digit. Add braces.")
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"A formula in LaTeX may be nested at most {MAX_NESTING} deep.")
        row = self._nodes(token, whole=False)
        self._depth -= 1
        return row

    def _nodes(self, token: _Token, *, whole: bool) -> Row:
        """What starts with this token. Without `whole`, a digit or a letter is taken alone."""
        text = token.text
        if text in ("{", r"\bgroup"):
            return _grouped(self.row(("}", r"\egroup"), "{")[0])
        if text in BRACKETS or (token.side > 0 and text in (*BARS, ".")):
            closers = (")", "]") if text in "([" else (BRACKETS.get(text, "|" if text == "." else text),)
            inside, closer = self.row(closers, text)
            return (Node("fence", text, closer, (inside,)),)
        if text == "}" or text in BRACKETS.values():
            raise Unreadable(text, f"This {text} closes nothing.")
        if _is_digit(text) or (text == "." and _is_digit(self._peek()) and whole):
            return (Node("number", self._number(text) if whole else text),)
        if len(text) == 1 and text.isalpha():
            return self._letters(text) if whole else (Node("letter", text, text),)
        if text in symbols.LETTERS:
            return (Node("letter", text, symbols.LETTERS[text]),)
        if text.startswith((r"\begin{", r"\end{")):
            return self._environment(text)
        return self._command(text, token.size) if text[0] in "\\$" else (Node("sign", text, token.size),)

    def _number(self, text: str) -> str:
        while True:
            ahead = [self._peek(place) for place in range(7)]
            scale = _SCALE.match("".join(ahead))
            if scale and not any(token.gap for token in self._tokens[self._at : self._at + scale.end()]):
                self._at += scale.end()
                return text + scale[0]
            skip = 3 if ahead[:3] == ["{", ",", "}"] else 1 if ahead[0] == r"\," else 0
            if skip and all(map(_is_digit, ahead[skip : skip + 3])) and not _is_digit(ahead[skip + 3]):
                self._at += skip  # it separates thousands
            elif (
                not (_is_digit(ahead[0]) or (ahead[0] == "." and "." not in text and _is_digit(ahead[1])))
                or self._tokens[self._at].gap
            ):
                return text
            text += self._take(text).text

    def _letters(self, run: str) -> Row:
        while len(self._peek()) == 1 and self._peek().isalpha() and not self._tokens[self._at].gap:
            run += self._take(run).text
        apart = self._tokens[self._at - len(run)].gap or self._at == len(run)
        if apart and self._peek() not in ("^", "_") and run in _JOINING_WORDS:
            return (Node("sign", r"\in") if run == "in" else Node("text", run),)
        if len(run) > 1 and (
            run in symbols.BARE_WORDS or run in self._words or _LOOKS_LIKE_A_WORD.fullmatch(run)
        ):
            return (_word(run),)
        start = re.fullmatch(r"(.+?)(log|ln|exp|max|min)", run) if self._peek() in ("(", r"\{") else None
        own = tuple(Node("letter", letter, letter) for letter in (start[1] if start else run))
        return (*own, _word(start[2])) if start else own

    def _environment(self, text: str) -> Row:
        name = text.partition("{")[2][:-1]
        if name in symbols.DISPLAYS:
            if name in ("alignat", "alignedat", "subarray") and text.startswith(r"\begin"):
                self._argument(text)
            return ()
        if text.startswith(r"\end"):
            raise Unreadable(text, f"This {text} closes nothing.")
        rows, closer = [], "\\\\"
        while closer == "\\\\":
            row, closer = self.row(("\\\\", rf"\end{{{name}}}"), text, cells=True)
            rows += [row] if row else []
        return (Node("table", name, parts=tuple(rows)),)

    def _command(self, text: str, size: str) -> Row:
        if text in symbols.INVISIBLE:
            return ()
        if text in symbols.INVISIBLE_WITH_ARGUMENT:
            self._raw(text)
            return ()
        if text[1:] in symbols.OPERATOR_NAMES:
            return (_word(text[1:]),)
        if text in (r"\frac", r"\binom"):
            return (Node("command", text, parts=(self._argument(text), self._argument(text))),)
        if text == r"\sqrt":
            degree = (self.row(("]",), self._take(text).text)[0],) if self._peek() == "[" else ()
            return (Node("command", text, parts=(self._argument(text), *degree)),)
        if text == r"\text":
            return self._text(self._raw(text))
        if text in symbols.FONTS or text in symbols.WORD_FONTS:
            return _in_font(text, self._argument(text))
        if text in symbols.ACCENTS:
            return _accented(text, self._argument(text))
        if text == r"\not" and self._peek() in _NEGATED:
            return (Node("sign", _NEGATED[self._take(text).text]),)
        return self._annotated(text) or (Node("sign", text, size),)

    def _annotated(self, text: str) -> Row:
        """What a remark, a colour or a box is put on."""
        if text in (r"\stackrel", r"\overset", r"\textcolor"):
            self._raw(text)
        elif text == r"\underset":
            below, row = self._argument(text), self._argument(text)
            row = row if len(row) == 1 else _grouped(row)
            return row if row[0].sign in symbols.RELATIONS else (replace(row[0], sub=below),)
        elif text in (r"\underbrace", r"\overbrace"):
            row = self._argument(text)
            if self._peek() == ("_" if text == r"\underbrace" else "^"):
                self._raw(self._take(text).text)
            return (Node("fence", "(", ")", (row,), gap=THIN),)
        elif text not in symbols.WRAPPERS:
            return ()
        row = self._argument(text)
        return row if text == r"\lefteqn" else _grouped(row)

    def _raw(self, owner: str) -> list[_Token]:
        """The tokens of an argument that is not mathematics."""
        tokens = [self._take(owner)]
        depth = int(tokens[0].text == "{")
        if not depth:
            takes_one = tokens[0].text == r"\text" or tokens[0].text in symbols.WORD_FONTS
            return self._raw(owner) if takes_one else tokens
        while depth:
            tokens.append(self._take(owner))
            depth += (tokens[-1].text == "{") - (tokens[-1].text == "}")
        return tokens[1:-1]

    def _text(self, tokens: list[_Token]) -> Row:
        """Words, and the mathematics between dollars among them."""
        pieces: list[list[_Token]] = [[]]
        for token in tokens:
            if token.text in ("$", r"\(", r"\)"):
                pieces.append([])
            else:
                pieces[-1].append(token)
        nodes: list[Node] = []
        for place, piece in enumerate(pieces):
            if place % 2:
                nodes += _Layout(piece, self._words).row(())[0]
                continue
            shown = (each for each in piece if each.text not in ("{", "}", r"\text", *symbols.SWITCHES))
            words = "".join(
                " " if each.text in symbols.SPACES else " " * each.gap + each.text for each in shown
            )
            words = " ".join(words.split())
            if re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", words) and words.lower() not in _SENTENCE_WORDS:
                nodes.append(_word(words))
            elif words:
                nodes.append(Node("sign" if words in symbols.PUNCTUATION else "text", words))
        return tuple(nodes)


def _is_digit(text: str) -> bool:
    return len(text) == 1 and text in "0123456789"


def _word(word: str, font: str = r"\mathrm") -> Node:
    if len(word) == 1:
        return Node(
            "letter", rf"\mathrm{{{word}}}" if word not in "ed" and font != r"\mathit" else word, word
        )
    spelled = word.replace("_", r"\_")
    if font == r"\mathit" and word not in symbols.BARE_WORDS:
        return Node("letter", rf"\mathit{{{spelled}}}", word.replace("-", ""))
    known = word in symbols.OPERATOR_NAMES
    return Node("word", "\\" + word if known else rf"\mathrm{{{spelled}}}", word.replace("-", ""))


def _grouped(row: Row) -> Row:
    if len(row) == 1 and (row[0].kind == "sign" or all(each.sign == r"\prime" for each in row[0].sup)):
        return (replace(row[0], braced=True, gap=TOUCHING),)
    return (Node("group", "", parts=(row,)),) if row else ()


def _in_font(font: str, row: Row) -> Row:
    plain = all(not node.scripted for node in row[:-1]) and all(
        node.kind in ("word", "number")
        or node.text in (r"\_", "-")
        or (node.is_symbol and len(node.text) == 1)
        for node in row
    )
    spelled = "".join(node.name if node.is_symbol else node.text.lstrip("\\") for node in row)
    if (
        plain
        and re.fullmatch(r"[^\W\d_][\w-]*", spelled)
        and (font in symbols.WORD_FONTS or len(spelled) > 2)
    ):
        if spelled in _SENTENCE_WORDS and font != r"\mathit":
            return (Node("text", spelled),)
        if not re.fullmatch("d[a-z]", spelled) or font != r"\mathrm":
            return (replace(_word(spelled, font), sub=row[-1].sub, sup=row[-1].sup),)
    if font in symbols.WORD_FONTS:
        return row
    return tuple(
        replace(
            node,
            kind="letter",
            text=f"{font}{{{node.text}}}",
            name=(node.name or "one") + symbols.FONTS[font],
        )
        if node.is_symbol or (node.text == "1" and len(row) == 1)
        else node
        for node in row
    )


def _accented(accent: str, row: Row) -> Row:
    if len(row) != 1 or not row[0].is_symbol:
        return (Node("command", accent, parts=(row,)),)
    node = row[0]
    text, name = f"{accent}{{{node.text}}}", node.name + symbols.ACCENTS[accent]
    if any(each.sign not in symbols.MARKS for each in node.sup):  # the mean of squares is no square of a mean
        return (Node("command", accent, parts=(row,)),)
    return (replace(node, kind="letter", text=text, name=name, gap=TOUCHING, braced=node.scripted),)


def _finished(row: Row) -> Row:
    for place, node in enumerate(row):
        if node.sign in (r"\over", r"\choose"):
            parts = (with_bars_paired(row[:place]), with_bars_paired(row[place + 1 :]))
            return (Node("command", r"\frac" if node.sign == r"\over" else r"\binom", parts=parts),)
    nodes: list[Node] = []
    for node in row:
        if nodes and nodes[-1].word == "arg" and node.word in ("min", "max"):
            node = replace(_word("arg" + node.word), sub=node.sub, gap=nodes.pop().gap)
        elif nodes and nodes[-1].kind == node.kind == "text":
            node = replace(nodes[-1], text=f"{nodes.pop().text} {node.text}")
        elif nodes and nodes[-1].sign == ":" and node.sign == "=" and node.gap < BREAK:
            node = replace(nodes.pop(), text=":=")
        nodes.append(node)
    return with_bars_paired(tuple(nodes))
