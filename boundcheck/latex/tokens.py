"""A file's tokens, each with its line.

A token's text is a command with its backslash, a run of letters, one other character, " " for any white space,
or a whole `% boundcheck:` comment. Other comments and verbatim text are left out.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream

DIRECTIVE = "% boundcheck:"
PARAGRAPH = "\\par"

# pylatexenc reads prose a letter at a time, so it is asked only where a command or a comment starts.
_PLAIN = re.compile(r"[A-Za-z]+|\s+|.")
_DIRECTIVE = re.compile(r"[%\s]*boundcheck\s*:(.*)", re.IGNORECASE)
_NAME_GOES_ON = re.compile(r"(?:@[A-Za-z]*)+")
_VERBATIM = re.compile(
    r"\s*\{(verbatim\*?|Verbatim|lstlisting|minted|comment|filecontents\*?|pycode|sageblock|CCSXML|asy)\}"
)
_SHORT_VERBATIM = {
    "verb": re.compile(r"\*?([^\sA-Za-z]).*?\1"),
    "lstinline": re.compile(r"(?:\[.*?\])?(?:\{.*?\}|([^\sA-Za-z]).*?\1)"),
    "url": re.compile(r"\{[^{}\n]*\}"),
    "href": re.compile(r"\{[^{}\n]*\}"),
}
_BLANK = re.compile(r"[ \t]*(?:\n[ \t]*(?=\S))?")


class Token(NamedTuple):
    text: str
    file: str
    line: int

    def but(self, text: str) -> "Token":
        """Another text at the same place."""
        return Token(text, self.file, self.line)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def tokenize(text: str, file: str) -> list[Token]:
    walker, tokens = LatexWalker(text), list[Token]()
    position, line, size = 0, 1, len(text)
    at_is_letter = file.endswith((".sty", ".cls"))
    while position < size:
        start = position
        if text[start] not in "\\%":
            plain = _PLAIN.match(text, start)
            assert plain
            word, position = plain[0], plain.end()
            if not word.isspace():
                tokens.append(Token(word, file, line))
                continue
            starts_line = start > 0 and text[start - 1] == "\n"
            tokens.append(Token(PARAGRAPH if word.count("\n") + starts_line > 1 else " ", file, line))
        else:
            try:
                found = walker.get_token(start, environments=False)
            except LatexWalkerEndOfStream:
                break
            if found.tok == "comment":
                if directive := _DIRECTIVE.match(found.arg):
                    tokens.append(Token(DIRECTIVE + directive[1].rstrip(), file, line))
                position = _past_blanks(text, start + 1 + len(found.arg))
            else:
                name = found.arg if found.tok == "macro" else found.arg[1:]
                if at_is_letter and (name.isalpha() or name == "@"):
                    more = _NAME_GOES_ON.match(text, start + 1 + len(name.rstrip("@")))
                    name = name.rstrip("@") + more[0] if more else name
                at_is_letter = name == "makeatletter" or (at_is_letter and name != "makeatother")
                position = start + 1 + len(name)
                if (end := _end_of_verbatim(name, text, position)) is not None:
                    position = end
                else:
                    tokens.append(Token("\\ " if name.isspace() else "\\" + name, file, line))
                    position = _past_blanks(text, position) if is_word("\\" + name) else position
        line += text.count("\n", start, position)
    return tokens


def _past_blanks(text: str, position: int) -> int:
    blank = _BLANK.match(text, position)
    return blank.end() if blank else position


def _end_of_verbatim(name: str, text: str, position: int) -> int | None:
    if name == "begin" and (begun := _VERBATIM.match(text, position)):
        end = text.find(closing := f"\\end{{{begun[1]}}}", position)
        return len(text) if end < 0 else end + len(closing)
    if name in _SHORT_VERBATIM and (short := _SHORT_VERBATIM[name].match(text, position, position + 2000)):
        return short.end()
    return None


def is_word(text: str) -> bool:
    """Whether this is a command whose name would run on into a letter."""
    return text[0] == "\\" and (text[-1].isalpha() or text[-1] == "@")


def written(tokens: Iterable[Token]) -> str:
    """The tokens as LaTeX again."""
    parts = [""]
    for text, _, _ in tokens:
        if text[0].isalpha() and parts[-1] and is_word(parts[-1]):
            parts.append(" ")
        if text != " " or parts[-1] != " ":
            parts.append(text)
    whole = "".join(parts).strip()
    return whole + " " if whole.endswith("\\") and not whole.endswith("\\\\") else whole


def letters(tokens: Iterable[Token]) -> Iterator[Token]:
    """With each run of letters cut up, as mathematics reads it."""
    for token in tokens:
        if len(token.text) > 1 and token.text[0].isalpha():
            yield from map(token.but, token.text)
        else:
            yield token


def closing_brace(tokens: Sequence[Token], start: int) -> int | None:
    """The place of the brace that closes the one at `start`."""
    depth = 0
    for place in range(start, len(tokens)):
        depth += (tokens[place].text == "{") - (tokens[place].text == "}")
        if depth == 0:
            return place
    return None


def spaced(texts: str) -> frozenset[str]:
    """A set of tokens' texts, written with spaces between them."""
    return frozenset(texts.split())
