"""Expanding macros, following \\input, and taking the branches of conditionals. Nothing is ever run.

In what comes out, `\\begin{name}`, `\\end{name}` and `$$` are single tokens.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from boundcheck.latex.definitions import DEFINERS, NO_VALUE, TRUE, Macro, body_of
from boundcheck.latex.sources import Source
from boundcheck.latex.stream import Stream, Tokens, Unclosed
from boundcheck.latex.tokens import DIRECTIVE, PARAGRAPH, Token, tokenize, written
from boundcheck.runtime.errors import BoundcheckError, LimitError

MAX_EXPANSION = 300_000
"""The tokens that the macros called on one line may make."""
MAX_TOKENS = 6_000_000
"""Those of all files and all macros together."""
MAX_INPUT_DEPTH = 40
BROKEN = "% broken:"
"""Starts a token that stands for a macro which could not be expanded, and says why."""

_CALL_COST = 8
_END_OF_FILE = "% end of file"
_KEPT = re.compile(
    r"\\(?:left|right|(?:sub)*section|chapter|paragraph|label|(?:eq|auto|c|C)?ref|cite[pt]?|item|frac|sqrt|par"
    r"|input|include|begin|end|footnote|text|tag|proof|endproof|newtheorem|\[|\]|\\|uses"
    r"|(?:begin|end)\{(?:proof|document|(?:equation|align|gather|multline|eqnarray)\*?|cases)\})"
)
"""Styles redefine these for their looks. Their meaning stays."""
_FALLBACKS = r"""
\providecommand\ensuremath[1]{\ifmmode{#1}\else$#1$\fi} \def\xspace{} \def\protect{} \def\relax{} \def\noexpand{}
\def\global{} \def\long{} \def\unskip{} \def\ignorespaces{}
\let\bgroup={ \let\egroup=} \def\texorpdfstring#1#2{#1} \def\mathchoice#1#2#3#4{#1} \def\AtBeginDocument#1{#1}
\def\@firstoftwo#1#2{#1} \def\@secondoftwo#1#2{#2} \def\@gobble#1{} \def\@empty{} \def\empty{}
\def\IfBooleanT#1#2{\IfBooleanTF{#1}{#2}{}} \def\IfBooleanF#1#2{\IfBooleanTF{#1}{}{#2}}
\def\IfValueTF#1#2#3{\IfNoValueTF{#1}{#3}{#2}} \def\IfValueT#1#2{\IfNoValueTF{#1}{}{#2}}
\def\IfNoValueT#1#2{\IfNoValueTF{#1}{#2}{}} \def\IfNoValueF#1#2{\IfNoValueTF{#1}{}{#2}}
\def\@ifstar{\@ifnextchar@taken*} \def\import#1#2{\input{#1/#2}} \let\subimport\import
\def\subfile#1{\input{#1}} \def\endproof{\end{proof}} \def\proof{\begin{proof}}
\def\newtoggle#1{\csdef{toggle #1}{0}} \def\toggletrue#1{\csdef{toggle #1}{1}} \let\togglefalse\newtoggle
\def\csdef#1{\expandafter\def\csname#1\endcsname} \def\iftoggle#1{\ifthenelse{\equal{\csname toggle #1\endcsname}{1}}}
\def\makeatletter{} \def\makeatother{}
"""
_NOT_CONDITIONALS = (
    "\\iff",
    "\\ifthenelse",
    "\\iftoggle",
    "\\ifstrempty",
    "\\ifblank",
    "\\ifstrequal",
    "\\ifbool",
)
_MATH = re.compile(
    r"\\(begin|end)\{(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath)\*?\}"
)


@cache
def _fallbacks() -> Tokens:
    return tokenize(_FALLBACKS, ".sty")


class Expander:
    def __init__(self, source: Source) -> None:
        self.warnings: dict[str, None] = dict.fromkeys(source.warnings)
        self.files: dict[str, int] = {}
        """Those that were read, each with its number of lines."""
        self._source = source
        self._stream = Stream()
        self._macros: dict[str, Macro] = {}
        self._outer: list[list[tuple[str, Macro | None]]] = []
        """For each open environment, the meanings that its definitions hide."""
        self._flags: dict[str, bool] = {"\\iftrue": True, "\\iffalse": False}
        self._branches: list[bool] = []
        """For each open conditional, whether it was decided."""
        self._open_files: list[str] = []
        self._math = ""
        """What opened the formula that is being read."""
        self._kept_too = False
        self._made: Counter[tuple[str, int]] = Counter()
        self._endless: set[str] = set()
        self._commands: dict[str, Callable[[Token], Tokens | None]] = {
            **dict.fromkeys(DEFINERS, self._define),
            **dict.fromkeys(("\\input", "\\include"), self._input),
            **dict.fromkeys(("\\usepackage", "\\RequirePackage", "\\documentclass"), self._package),
            **dict.fromkeys(("\\begin", "\\end"), self._environment),
            **dict.fromkeys(("\\else", "\\fi"), self._end_branch),
            **dict.fromkeys(("\\ifx", "\\ifdefined", "\\ifmmode", *self._flags), self._conditional),
            **dict.fromkeys(("\\ifnum", "\\ifdim", "\\ifcase", "\\if", "\\ifcsname"), self._conditional),
            **dict.fromkeys(("\\IfBooleanTF", "\\IfNoValueTF", "\\ifstrempty", "\\ifblank"), self._choice),
            **dict.fromkeys(
                ("\\ifthenelse", "\\@ifnextchar", "\\@ifnextchar@taken", "\\@ifmtarg"), self._choice
            ),
            "\\let": self._let,
            "\\newif": self._newif,
            "\\csname": self._csname,
            "\\expandafter": self._expandafter,
            "\\foreach": self._foreach,
            "\\endinput": self._endinput,
        }

    def document(self) -> Tokens:
        self._kept_too = True
        self.expanded(_fallbacks())
        self._kept_too = False
        self._open(self._source.main, self._source.text(self._source.main))
        return list(self._run())

    def expanded(self, tokens: Tokens) -> Tokens:
        """Other tokens, with the macros as they now stand."""
        stream, self._stream = self._stream, Stream(tokens)
        try:
            return list(self._run())
        finally:
            stream.moved += self._stream.moved
            self._stream = stream

    def _run(self) -> Iterator[Token]:
        pending = self._stream.pending
        while pending:
            token = pending.pop()
            text = token.text
            if text[0] == "\\" and (text in self._macros or text in self._commands):
                yield from self._step(token)
                if self._stream.moved > MAX_TOKENS:
                    raise LimitError(
                        f"{token.place}: With its macros and inputs written out, the source passes the limit "
                        f"of {MAX_TOKENS:,} tokens."
                    )
            elif text == _END_OF_FILE:
                del self._open_files[-1:]
            elif text.startswith(DIRECTIVE):
                inner = [token.but(each.text) for each in tokenize(text.removeprefix(DIRECTIVE), "")]
                yield token.but(f"{DIRECTIVE} {written(self.expanded(inner))}")
            else:
                if text == "$" and self._math != "$" and pending and pending[-1].text == "$":
                    token = pending.pop().but("$$")
                if token.text in ("$", "$$") and self._math in ("", token.text):
                    self._math = "" if self._math else token.text
                elif text in ("\\[", "\\]", "\\(", "\\)", PARAGRAPH):
                    self._math = text if text in ("\\[", "\\(") else ""
                yield token

    def _step(self, token: Token) -> Tokens:
        """Carry out one command. What it returns is final, and what it puts back is read again."""
        try:
            if token.text in self._macros:
                return self._call(token, self._macros[token.text])
            return self._commands[token.text](token) or []
        except Unclosed:
            return self._broken(
                token, f"an argument of {token.text} is missing, or its braces do not balance"
            )
        except RecursionError:
            return self._broken(token, f"{token.text} is nested too deeply")

    def _broken(self, token: Token, why: str) -> Tokens:
        if not token.file.endswith((".sty", ".cls")):  # their tricks are no fault of the author
            self._warn(token, why[0].upper() + why[1:] + ".")
        return [token.but(BROKEN + why)]

    def _warn(self, token: Token, message: str) -> None:
        self.warnings[f"{token.place}: {message}"] = None

    def _call(self, token: Token, macro: Macro) -> Tokens:
        place = token.file, token.line
        if token.text in self._endless or self._made[place] > MAX_EXPANSION:
            return self._broken(token, f"{token.text} expands past the limit of {MAX_EXPANSION:,} tokens")
        if macro.final:
            return self._finally(token.but(macro.body[0]))
        tokens = macro.called(token, self._stream)
        self._stream.push(tokens)
        self._stream.moved += _CALL_COST
        self._made[place] += len(tokens) + _CALL_COST
        if self._made[place] > MAX_EXPANSION and (circle := self._circle(token.text)):
            # The fault is found, so the other macros of this line may go on.
            self._endless |= circle
            self._made[place] = 0
        return []

    def _finally(self, token: Token) -> Tokens:
        return (self._commands[token.text](token) or []) if token.text in self._commands else [token]

    def _circle(self, name: str) -> set[str]:
        """The macros that call themselves, among this one and those that are waiting."""

        def reached(start: str) -> set[str]:
            seen, pending = set[str](), [start]
            while pending:
                macro = self._macros.get(pending.pop())
                new = set(macro.body) - seen if macro and not macro.final else set()
                seen |= new
                pending += new
            return seen

        waiting = {name, *(token.text for token in self._stream.pending[-200:])}
        return {each for each in waiting - self._endless if each in reached(each)}

    def _set(self, name: str, macro: Macro, *, everywhere: bool = False) -> None:
        if (
            name.startswith("\\")
            and name not in self._commands
            and (self._kept_too or not _KEPT.fullmatch(name))
        ):
            if self._outer and not everywhere:
                self._outer[-1].append((name, self._macros.get(name)))
            self._macros[name] = macro
            self._endless.discard(name)

    def _define(self, token: Token) -> None:
        for name, macro in DEFINERS[token.text](self._stream):
            if token.text in ("\\edef", "\\xdef") and not macro.parameters:
                macro = Macro(body_of(self.expanded([token.but(text) for text in macro.body])))
            if not (token.text.lower().startswith("\\provide") and name in self._macros):
                self._set(name, macro, everywhere=token.text in ("\\gdef", "\\xdef"))

    def _let(self, token: Token) -> None:
        name = self._stream.name()
        self._stream.accept("=")
        self._stream.skip_spaces()
        target = self._stream.single().text
        if target in ("\\relax", "\\undefined", "\\@undefined"):
            self._macros.pop(name, None)
        elif target in self._flags:
            self._flags[name], self._commands[name] = self._flags[target], self._conditional
        else:
            self._set(name, self._macros.get(target) or Macro((target,), final=target[0] == "\\"))

    def _environment(self, token: Token) -> Tokens:
        name = written(self.expanded(self._stream.argument()))
        marker = token.but(f"{token.text}{{{name}}}")
        if found := _MATH.fullmatch(marker.text):
            self._math = marker.text if found[1] == "begin" else ""
        if name == "document":
            if token.text == "\\end":
                self._endinput(token)
            return [marker] if len(self._open_files) <= 1 or token.text == "\\begin" else []
        macro = self._macros.get(marker.text)
        if token.text == "\\begin":
            self._outer.append([])
            return [marker, *(self._call(marker, macro) if macro else ())]
        ending = self.expanded([marker]) if macro else []
        for hidden, meaning in reversed(self._outer.pop() if self._outer else []):
            if meaning:
                self._macros[hidden] = meaning
            else:
                self._macros.pop(hidden, None)
        return [*ending, marker]

    def _input(self, token: Token) -> None:
        if self._stream.peek() == "{":
            name = written(self.expanded(self._stream.argument()))
        else:
            self._stream.skip_spaces()
            taken, pending = Tokens(), self._stream.pending
            while pending and pending[-1].text[0] not in " \\}%":
                taken.append(pending.pop())
            name = written(taken)
        if (name := name.strip('"')).startswith("|"):
            self._warn(token, f"{token.text} asks for the output of a program, and nothing is run.")
        elif not self._include(token, name, (".tex", "")):
            self._warn(token, f"The file '{name}' of {token.text} was not found.")

    def _package(self, token: Token) -> None:
        self._stream.optional()
        for name in reversed(self._stream.name().split(",")):
            self._include(
                token, name.strip(), (".cls" if token.text == "\\documentclass" else ".sty",), once=True
            )

    def _include(self, token: Token, name: str, endings: tuple[str, ...], *, once: bool = False) -> bool:
        folders = ("", posixpath.dirname(token.file))
        paths = (
            posixpath.normpath(posixpath.join(folder, name + end)) for folder in folders for end in endings
        )
        path = next(filter(self._source.has, paths), None)
        if path is None or (once and path in self.files):
            return False
        if path in self._open_files:
            circle = " → ".join([*self._open_files[self._open_files.index(path) :], path])
            self._warn(token, f"These files input each other in a circle, so each was read once: {circle}.")
        elif len(self._open_files) >= MAX_INPUT_DEPTH:
            self._warn(token, f"{path} was not read: inputs are nested past the limit of {MAX_INPUT_DEPTH}.")
        else:
            try:
                self._open(path, self._source.text(path))
            except BoundcheckError as error:
                self._warn(token, str(error))
        return True

    def _open(self, name: str, text: str) -> None:
        self.files[name] = text.count("\n") + 1
        self._open_files.append(name)
        self._stream.push([*tokenize(text, name), Token(_END_OF_FILE, name, self.files[name])])
        self._stream.moved += 100 + len(text) // 8

    def _endinput(self, token: Token) -> None:
        pending = self._stream.pending
        while pending and pending[-1].text != _END_OF_FILE:
            pending.pop()

    def _newif(self, token: Token) -> None:
        name = self._stream.name()
        self._flags[name], self._commands[name] = False, self._conditional
        for value in ("true", "false"):
            self._set(f"\\{name[3:]}{value}", Macro(("\\let", name, f"\\if{value}")), everywhere=True)

    def _conditional(self, token: Token) -> Tokens:
        """One that cannot be decided stays in the text with both its branches, so a formula with it is unread."""
        truth = self._flags.get(token.text)
        if token.text == "\\ifx":
            one, other = (self._macros.get(text, text) for text in (self._stream.single().text for _ in "12"))
            undefined = all(isinstance(each, str) and each[0] == "\\" for each in (one, other))
            truth = one == other or (undefined and "undefined" in f"{one}{other}")
        elif token.text == "\\ifdefined":
            truth = self._stream.single().text in self._macros
        elif token.text == "\\ifmmode":
            truth = bool(self._math)
        elif token.text in ("\\ifnum", "\\if"):
            truth = self._comparison(token.text == "\\ifnum")
        if truth is not False or self._skip_branch():
            self._branches.append(truth is not None)
        return [token] if truth is None else []

    def _comparison(self, of_numbers: bool) -> bool | None:
        """`\\ifnum\\version=1` and `\\if0`, as authors switch between versions."""
        ahead = self._stream.pending[:-9:-1]
        plain = (self._macros.get(token.text) for token in ahead)
        texts = [
            "".join(m.body) if m and not m.parameters else t.text for t, m in zip(ahead, plain, strict=True)
        ]
        found = re.match(r"(\d{1,9}) ?([<=>]) ?(\d{1,9})" if of_numbers else r"(\d)()(.)", "".join(texts))
        if not found:
            return None
        taken = next(count for count in range(9) if len("".join(texts[:count])) >= found.end())
        del self._stream.pending[-taken:]
        if not of_numbers:
            return found[1] == found[3]
        left, right = int(found[1]), int(found[3])
        return {"<": left < right, "=": left == right, ">": left > right}[found[2]]

    def _skip_branch(self) -> bool:
        """Whether it ended at an \\else."""
        depth, pending = 0, self._stream.pending
        while pending and pending[-1].text != _END_OF_FILE:
            text = pending.pop().text
            if depth == 0 and text in ("\\else", "\\fi"):
                return text == "\\else"
            depth += (text.startswith("\\if") and text not in _NOT_CONDITIONALS) - (text == "\\fi")
        return False

    def _end_branch(self, token: Token) -> Tokens:
        decided = self._branches[-1] if self._branches else False
        if token.text == "\\else" and decided:
            self._skip_branch()
        if self._branches and (decided or token.text == "\\fi"):
            self._branches.pop()
        return [] if decided else [token]

    def _choice(self, token: Token) -> Tokens:
        test, yes, no = self._stream.arguments("{{{")
        text = written(test)
        if token.text.startswith("\\@ifnextchar"):
            truth = self._stream.accept(text) if token.text.endswith("taken") else self._stream.peek() == text
        elif token.text == "\\ifthenelse":
            text = written(self.expanded(test))
            if not (found := re.fullmatch(r"\\(?:equal\{(.*)\} ?\{(.*)\}|isempty\{(.*)\})", text)):
                self._stream.push([*yes, *no])
                return [token]
            truth = found[1] == found[2] and not found[3]
        else:
            truth = text == {"\\IfBooleanTF": TRUE, "\\IfNoValueTF": NO_VALUE}.get(token.text, "")
        self._stream.push(yes if truth else no)
        return []

    def _csname(self, token: Token) -> None:
        name = written(self.expanded(self._stream.until(["\\endcsname"])))
        self._stream.push([token.but("\\" + (name or "relax"))])

    def _expandafter(self, token: Token) -> None:
        held, following = self._stream.single(), self._stream.single()
        expandable = following.text in self._macros or following.text in (
            "\\csname",
            "\\expandafter",
            "\\else",
            "\\fi",
        )
        self._stream.push([held, *(self._step(following) if expandable else [following])])

    def _foreach(self, token: Token) -> Tokens:
        """Over the alphabet, which is how preambles define \\cA to \\cZ. Other loops draw pictures."""
        head = "".join(each.text for each in self._stream.pending[:-18:-1]).replace(" ", "")
        if not (found := re.match(r"(\\[A-Za-z]+)in\{([A-Za-z]),\.\.\.,([A-Za-z])\}", head)):
            return [token]
        self._stream.until(["{"])
        self._stream.until(["}"])
        body = self._stream.argument()
        for code in reversed(range(ord(found[2]), ord(found[3]) + 1)):
            self._stream.push([each.but(chr(code)) if each.text == found[1] else each for each in body])
        return []
