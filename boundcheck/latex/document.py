"""A paper's structure: its sections, theorems and proofs, and the formulas in their sentences."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from pylatexenc.latexwalker import get_default_latex_context_db

from boundcheck.latex.macros import BROKEN, Expander
from boundcheck.latex.sources import Source
from boundcheck.latex.stream import Stream, Tokens, Unclosed
from boundcheck.latex.tokens import DIRECTIVE, PARAGRAPH, Token, letters, spaced, written

MAX_FORMULA = 20_000
"""In tokens."""

Kind = Literal["document", "section", "statement", "definition", "assumption", "remark", "proof", "other"]

_DISPLAYS = re.compile(
    r"\\begin\{((?:equation|align|alignat|xalignat|flalign|gather|multline|eqnarray|displaymath|dmath|empheq"
    r"|IEEEeqnarray|mathpar)\*?)\}"
)
_CLOSERS = {"$": "$", "$$": "$$", "\\[": "\\]", "\\(": "\\)", "\\begin{math}": "\\end{math}"}
_INLINE = ("$", "\\(", "\\begin{math}")
_SECTIONS = ("\\part", "\\chapter", "\\section", "\\subsection", "\\subsubsection")
_REFERENCES = (
    "\\ref",
    "\\eqref",
    "\\cref",
    "\\Cref",
    "\\autoref",
    "\\pref",
    "\\prettyref",
    "\\uses",
    "\\labelcref",
)
_PICTURES = ("tikzpicture", "tikzcd", "picture", "thebibliography", "pspicture")
_KINDS: dict[Kind, str] = {
    "proof": r".*proof.*|pf|prf|pfof|sol(?:ution|n)?|answer|beweis|preuve|demo",
    "assumption": r"ass(?:um.*|m|n|u)?|asm.*|hyp.*|cond(?:ition)?",
    "definition": r"def(?:inition|n|i|in)?|dfn|notation|convention",
    "statement": r"th(?:eo(?:rem)?|e?r?m|r)|lem(?:ma?)?|lma?|prop(?:osition|n|erty)?|cor(?:ollary|o|ol|r)?|claim"
    r"|clm|fact|conj(?:ecture)?|obs(?:ervation)?|result|exercise|problem|question|restatable",
    "remark": r"rem(?:ark)?|rmk|ex(?:ample|mp|am)?|eg|note",
}
_ABBREVIATIONS = spaced(r"e g i cf eq eqn eqs resp al thm lem prop def sec fig ineq w r t l o s a d viz vs")
_SHAPES = {
    "\\tag": "*{",
    "\\lean": "{",
    "\\todo": "[{",
    "\\index": "{",
    "\\caption": "[{",
    "\\theoremstyle": "{",
}
_NO_PROSE = re.compile(
    r"\\(?:[Cc]ite.*|includegraphics|[hv]space|color|definecolor|setlength|setcounter|hypersetup)"
)


@dataclass(eq=False)
class Block:
    """A section or an environment."""

    kind: Kind
    name: str
    """As the paper heads it, such as "Lemma"."""
    start: Token
    parent: "Block | None" = None
    title: str = ""
    labels: list[str] = field(default_factory=list)
    proves: "Block | None" = None
    references: list[str] = field(default_factory=list)
    """What a proof says that it uses as a whole, or proves."""
    formulas: "list[Formula]" = field(default_factory=list)
    """Those that it is the `home` of."""

    def outwards(self) -> "Iterator[Block]":
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    @property
    def home(self) -> "Block":
        """Itself or the nearest block around it that is more than a list or a box."""
        return next(block for block in self.outwards() if block.kind != "other")


@dataclass(eq=False)
class Sentence:
    paragraph: int
    formulas: "list[Formula]" = field(default_factory=list)
    gaps: list[str] = field(default_factory=lambda: [""])
    """The words before each formula, and after the last, in lower case."""
    references: list[str] = field(default_factory=list)
    lead: "Sentence | None" = None
    """For an item of a list, the sentence that leads into the list."""
    next: "Sentence | None" = None


@dataclass(frozen=True)
class Directive:
    """A `% boundcheck:` comment."""

    text: str
    token: Token
    block: Block


@dataclass(eq=False)
class Formula:
    tokens: Tokens
    start: Token
    environment: str
    """Such as "align"; "" for a formula in the running text."""
    block: Block
    sentence: Sentence
    number: int
    """Its place among the paper's formulas."""
    directives: tuple[Directive, ...]
    fault: str = ""
    labels: list[str] = field(default_factory=list)


@dataclass
class Document:
    main: str
    title: str = ""
    formulas: list[Formula] = field(default_factory=list)
    labelled: dict[str, Block | Formula] = field(default_factory=dict)
    files: dict[str, int] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)


def read_document(source: Source, expander: Expander) -> Document:
    tokens = expander.document()
    document = Document(source.main, files=expander.files, warnings=expander.warnings)
    _Reader(document, tokens).read()
    return document


def plain_words(tokens: Sequence[Token]) -> str:
    """A heading, without its markup. Its formulas stay as they were typed."""
    text = re.sub(r"\\(?:label|cite\w*|thanks|footnote)(?:\[[^]]*\])*\{[^{}]*\}", "", written(tokens))
    pieces = text.split("$")
    pieces[::2] = (re.sub(r"\\[A-Za-z]+|\\.|[{}]", "", piece.replace("\\\\", " ")) for piece in pieces[::2])
    return " ".join("$".join(pieces).replace("~", " ").split())


class _Reader:
    def __init__(self, document: Document, tokens: Tokens) -> None:
        self._document, self._stream = document, Stream(tokens)
        self._in_preamble = any(token.text == "\\begin{document}" for token in tokens)
        self._block = Block("document", "", Token(" ", document.main, 1))
        self._open: list[tuple[str, Block, Sentence]] = []
        """Each open environment's name, with the block and the sentence in which it began."""
        self._names: dict[str, str] = {}
        self._statement: Block | None = None
        self._proofs: list[Block] = []
        self._directives: list[Directive] = []
        self._paragraph = 0
        self._sentence = Sentence(0)
        self._macros = get_default_latex_context_db()

    def read(self) -> None:
        pending = self._stream.pending
        while pending:
            token = pending.pop()
            text = token.text
            if text[0] in "\\$%":
                with suppress(Unclosed):
                    self._command(token)
            elif text in ".?!" and not self._is_abbreviation():
                self._end_sentence()
            elif text not in "{}":
                self._sentence.gaps[-1] += " " if text == "~" else text.lower()
        for proof in self._proofs:
            named = (self._document.labelled.get(label) for label in proof.references[: bool(proof.title)])
            proof.proves = next((each for each in named if isinstance(each, Block)), proof.proves)

    def _is_abbreviation(self) -> bool:
        word = re.search(r"(?<![a-z])[a-z]+$", self._sentence.gaps[-1][-8:])
        ahead = self._stream.pending[-1].text if self._stream.pending else " "
        return ahead.isalnum() or bool(word and word[0] in _ABBREVIATIONS)

    def _end_sentence(self, lead: Sentence | None = None) -> None:
        following = Sentence(self._paragraph, lead=lead)
        self._sentence.next, self._sentence = following, following

    def _command(self, token: Token) -> None:
        text, stream = token.text, self._stream
        if text.startswith(DIRECTIVE):
            self._directive(token)
        elif text in ("\\newtheorem", "\\spnewtheorem", "\\declaretheorem", "\\newtcbtheorem"):
            name, *heading = stream.arguments("[{" if text == "\\declaretheorem" else "*[{[{")
            self._names[written(name)] = plain_words(heading[0] if heading else name)
        elif text == "\\title":
            self._document.title = plain_words(stream.arguments("[{")[0])
        elif self._in_preamble:
            self._in_preamble = text != "\\begin{document}"
        elif text in _CLOSERS or _DISPLAYS.fullmatch(text):
            self._formula(token)
        elif text.startswith("\\begin{"):
            self._begin(token, text[7:-1])
        elif text.startswith("\\end{"):
            self._end(text[5:-1])
        elif text in _SECTIONS:
            self._section(token)
        elif text in (PARAGRAPH, "\\paragraph"):
            self._paragraph += 1
            if not self._sentence.formulas and not self._sentence.gaps[0].strip():
                self._sentence.paragraph = self._paragraph
        elif text == "\\item":
            self._paragraph += 1
            self._end_sentence(self._open[-1][2] if self._open else None)
        elif text == "\\label":
            self._block.home.labels.append(label := stream.name())
            self._document.labelled.setdefault(label, self._block.home)
        elif text in _REFERENCES:
            labels = [label.strip() for label in written(stream.arguments("*{")[0]).split(",")]
            (self._block.home if text == "\\uses" else self._sentence).references += labels
            self._sentence.gaps[-1] += " " if text == "\\uses" else " # "
        elif text == "\\footnote":
            stream.arguments("[{")
        elif text in _SHAPES:
            stream.arguments(_SHAPES[text])
        else:
            if _NO_PROSE.fullmatch(text) and (known := self._macros.get_macro_spec(text[1:])):
                stream.arguments(getattr(known.args_parser, "argspec", ""))
            self._sentence.gaps[-1] += " "

    def _directive(self, token: Token) -> None:
        self._directives.append(Directive(token.text.removeprefix(DIRECTIVE).strip(), token, self._block))

    def _section(self, token: Token) -> None:
        title = self._stream.arguments("*[{")[0]
        heading, words = plain_words(title), written(title)
        self._open.clear()
        *_, root = self._block.outwards()
        self._block = Block("section", "Section", token, root, heading)
        if heading.lower().startswith("proof of"):
            self._block.kind, self._block.name = "proof", "Section"
            self._block.references += re.findall(r"ref\*?\{([^{}]*)\}", words)
            self._proofs.append(self._block)
        self._paragraph += 1
        self._end_sentence()

    def _begin(self, token: Token, name: str) -> None:
        if name in _PICTURES:
            pending = self._stream.pending
            while pending and pending.pop().text != f"\\end{{{name}}}":
                pass
            return
        if name == "document":
            return
        heading = self._names.get(name, name.rstrip("*"))
        kind = _kind(heading) or _kind(name.rstrip("*")) or ("statement" if name in self._names else "other")
        self._open.append((name, self._block, self._sentence))
        self._block = block = Block(kind, heading[:1].upper() + heading[1:], token, self._block)
        if kind == "other":
            return
        self._paragraph += 1
        self._end_sentence()
        title = self._stream.optional() or []
        if name.startswith("restatable"):
            inner = written(self._stream.arguments("{{")[0])
            block.name = self._names.get(inner, inner.title())
        elif kind == "proof" and not title and name != "proof" and self._stream.peek() == "{":
            title = self._stream.argument()
        block.title = plain_words(title)
        if kind == "proof":
            block.references += re.findall(r"ref\*?\{([^{}]*)\}", written(title))
            self._proofs.append(block)
            around = block.parent.home if block.parent else block
            block.proves = around if around.kind == "statement" else self._statement

    def _end(self, name: str) -> None:
        if name not in (names := [each[0] for each in self._open]):
            return
        ended = self._block
        place = len(names) - 1 - names[::-1].index(name)
        self._block = self._open[place][1]
        del self._open[place:]
        if ended.kind != "other":
            self._statement = ended if ended.kind == "statement" else self._statement
            self._paragraph += 1
            self._end_sentence()

    def _formula(self, opening: Token) -> None:
        display = _DISPLAYS.fullmatch(opening.text)
        closing = f"\\end{{{display[1]}}}" if display else _CLOSERS[opening.text]
        environment = display[1].rstrip("*") if display else "" if opening.text in _INLINE else "equation"
        if environment in ("alignat", "xalignat", "empheq", "IEEEeqnarray"):
            self._stream.arguments("[{")
        tokens, fault = self._formula_tokens(opening, closing, inline=not environment)
        if fault:
            self._document.warnings[f"{opening.place}: In this formula {fault}."] = None
        fault = fault or next((t.text.removeprefix(BROKEN) for t in tokens if t.text.startswith(BROKEN)), "")
        inner = len(self._directives)
        for token in tokens:
            if token.text.startswith(DIRECTIVE):
                self._directive(token)
        around = set(self._block.outwards())
        directives = tuple(each for each in self._directives if each.block in around or _is_text(each.block))
        del self._directives[inner:]
        sentence, text = self._sentence, written(tokens)
        formula = Formula(
            list(letters(token for token in tokens if token.text[0] != "%" and token.text != PARAGRAPH)),
            *(opening, environment, self._block, sentence, len(self._document.formulas), directives, fault),
        )
        formula.labels += re.findall(r"\\label\{([^{}]*)\}", text)
        sentence.references += re.findall(r"ref\*?\{([^{}]*)\}", text)
        self._document.labelled |= dict.fromkeys(formula.labels, formula)
        self._document.formulas.append(formula)
        self._block.home.formulas.append(formula)
        sentence.formulas.append(formula)
        sentence.gaps.append("")
        ending = re.sub(
            r"\\(?:label|tag\*?|end)\{[^{}]*\}|\\(?:[,:;! \\]|nonumber|notag|qedhere)|[\s~}]", "", text
        )
        if ending.endswith(".") and not ending.endswith(("\\right.", "..")):
            self._end_sentence()
        elif ending.endswith(","):
            sentence.gaps[-1] = ","

    def _formula_tokens(self, opening: Token, closing: str, *, inline: bool) -> tuple[Tokens, str]:
        """A formula that is not closed ends where the next thing begins, so that it loses no other."""
        tokens, pending, depth, inner = Tokens(), self._stream.pending, 0, list[str]()
        while pending:
            token = pending.pop()
            text = token.text
            if text == closing and (depth <= 0 or closing != "$"):
                if len(tokens) > MAX_FORMULA:
                    return [], f"there are more than {MAX_FORMULA:,} tokens"
                return tokens, "the braces do not balance" * (depth != 0)
            if text.startswith("\\begin{"):
                inner.append(text[7:])
            strays = text.startswith("\\end{") and not (inner and inner.pop() == text[5:])
            begins = text in ("\\[", "$$", *_SECTIONS) or _DISPLAYS.fullmatch(text)
            if strays or begins or (inline and text == PARAGRAPH):
                pending.append(token)
                break
            depth += (text == "{") - (text == "}")
            tokens.append(token)
        cut = next((place for place, token in enumerate(tokens) if token.text == PARAGRAPH), len(tokens))
        self._stream.push(tokens[cut:])
        return tokens[: min(cut, MAX_FORMULA)], f"{opening.text} is not closed"


def _kind(name: str) -> Kind | None:
    word = re.sub(r"^(?:my|main|inner|custom|re)(?=the|thm|lem|pro|cor|def|cla)", "", name.lower())
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, word)), None)


def _is_text(block: Block) -> bool:
    """Whether it lies in no environment, so that a comment in it holds to the end of the paper."""
    return block.start.text in _SECTIONS
