"""Verdicts as LaTeX to paste into a paper: a lemma and its proof, or a counterexample."""

import re
from collections.abc import Iterable, Iterator

from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.readings import reading
from boundcheck.commands.results import Result, Results
from boundcheck.language.latex import to_latex
from boundcheck.report.arguments import paragraphs, pieces
from boundcheck.report.check import proof_lines, verdict_lines
from boundcheck.report.terminal import printable
from boundcheck.report.typesetter import Typesetter

_SPECIAL = {
    **{each: "\\" + each for each in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "|": r"\textbar{}",
    "–": "--",
    "ö": r"\"o",
    "é": r"\'e",
    "\n": " ",
}
_FALLBACKS = {
    r"\begin{lemma}": r"\ifdefined\lemma\else\newtheorem{lemma}{Lemma}\fi",
    r"\mathbb": r"\providecommand{\mathbb}{\mathbf}",
    r"\lesssim": r"\providecommand{\lesssim}{\mathrel{\substack{<\\\sim}}}",
    r"\gtrsim": r"\providecommand{\gtrsim}{\mathrel{\substack{>\\\sim}}}",
}
"""What a paper usually has, but amsmath and amsthm do not."""
_DISPLAYED = range(55, 130)
"""The lengths of a formula that gets a line of its own. A longer one stays in the text, where it can be broken."""


def lemmas(run: Results, *, explain: bool) -> str:
    body = "\n\n".join("\n".join(_Lemma(result).lines(explain)) for result in run.results)
    text = "\n".join([*(line for needed, line in _FALLBACKS.items() if needed in body), body])
    return re.sub(r"[^\n -~]", lambda found: rf"\mbox{{U+{ord(found[0]):04X}}}", text)


def _words(text: str) -> str:
    return "".join(_SPECIAL.get(each, each) for each in printable(text))


def _listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


class _Lemma:
    def __init__(self, result: Result) -> None:
        self._result, self._claim = result, result.claim
        self._tree = Typesetter(result.claim).tree

    def _math(self, text: str) -> str:
        tree = self._tree(text)
        return rf"\texttt{{{_words(text)}}}" if tree is None else f"${to_latex(tree)}$"

    def _sentence(self, text: str, displayed: range = _DISPLAYED) -> str:
        def formula(part: str) -> str:
            inline = self._math(part)
            return f"\n\\[ {inline[1:-1]} \\]\n" if len(part) in displayed and inline[0] == "$" else inline

        written = "".join(pieces(text, _words, formula))
        return re.sub(r" \\\]\n([.,:]?) ?", r"\1 \\]\n", written).replace(" \n", "\n").strip()

    def _setting(self) -> Iterator[str]:
        claim = self._claim
        if claim.random:
            yield f"Let {_listed(map(self._math, claim.random))}."
        if claim.let:
            yield f"Write {_listed(self._math(f'{name} = {text}') for name, text in claim.let.items())}."
        if opening := reading(elaborate(claim), "`").removeprefix("for "):
            yield self._sentence(f"For {opening}" + ("" if claim.assume else ","))
        if claim.assume:
            yield f"{'with' if opening else 'Given'} {_listed(map(self._math, claim.assume))},"
        for names_listed, how in ((claim.large, "large"), (claim.small, "small")):
            if names_listed:
                yield f"and {_listed(map(self._math, names_listed))} {how} enough,"

    def _statement(self) -> Iterator[str]:
        yield from self._setting()
        yield self._sentence(f"`{self._claim.show}`.", range(_DISPLAYED.stop * 2))

    def lines(self, explain: bool) -> Iterator[str]:
        result = self._result
        yield f"% {printable(result.id)}: {result.verdict}. {' '.join([*proof_lines(result)][-1:])}".replace(
            "\n", " "
        )
        if result.verdict == "proved":
            yield r"\begin{lemma}" + f"[{_words(self._claim.statement)}]" * bool(self._claim.statement)
            yield from self._statement()
            yield r"\end{lemma}"
            yield from self._proof() if explain else ()
            return
        yield r"\paragraph{Claim.}"
        yield from self._statement()
        if result.verdict == "refuted" and (sides := result.sides):
            point = [self._math(f"{name} = {value}") for name, value in result.witness.items()]
            left, right = (
                f"about ${value[2:]}$" if value.startswith("≈") else self._math(value)
                for value in (sides.left_value, sides.right_value)
            )
            yield f"This is false{f' at {_listed(point)}' if point else ''}:"
            yield f"{self._math(sides.left)} is {left}, and {self._math(sides.right)} is {right}."
        else:
            yield _words(f"The verdict is {result.verdict}: {'; '.join(verdict_lines(result))}.")

    def _proof(self) -> Iterator[str]:
        yield r"\begin{proof}"
        argument = self._result.argument or [f"By {self._result.method}."]
        for place, (depth, text) in enumerate(paragraphs(argument)):
            sentence = self._sentence(text)
            if depth:
                yield rf"\par{{\leftskip={1.5 * depth:g}em\noindent {sentence}\par}}"
            else:
                yield r"\par\noindent " * bool(place) + sentence
        yield r"\end{proof}"
