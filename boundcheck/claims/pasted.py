"""Claims with LaTeX in them. Each such text is rewritten in the plain form, which is all that the kernel sees."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from boundcheck.claims.claim import Claim
from boundcheck.runtime.errors import BoundcheckError

FORMULAS = ("show", "assume", "random", "let", "hint", "upto", "using")
NAMES = ("int", "exists", "large", "small", "declare")

_ESCAPED = re.compile(
    r"[\a\b\f\v][a-z]+|\t(au|heta|imes|ext|ilde|frac|op)\b|\n(eq|abla)\b|\r(ho|ight|floor|ceil|angle|[vV]ert)\b"
)
"""What \\frac, \\beta or \\tau has become after TOML or Python took its backslash."""
_BRACED_SCRIPT = re.compile(r"[_^]\{|\}[_^]")


def read_claim(table: object, shared: Mapping[str, str] | None = None) -> Claim:
    """`Claim.from_table`, for what a person wrote. `shared` are definitions that it may use."""
    return in_plain_form(Claim.from_table(table), shared or {})


def in_plain_form(claim: Claim, shared: Mapping[str, str]) -> Claim:
    for key, text in texts_of(claim):
        if lost := _ESCAPED.search(text):
            command = lost[0].encode("unicode_escape").decode()
            command = command.replace("x07", "a").replace("x08", "b").replace("x0c", "f").replace("x0b", "v")
            raise BoundcheckError(
                f"{key}: The backslash of {command} was taken for an escape. "
                "In TOML put single quotes around LaTeX, and in Python write r'…'."
            )
    texts = [text for _, text in texts_of(claim)]
    if not any(map(is_latex, texts)) and not any(map(_BRACED_SCRIPT.search, texts)):
        return claim

    from boundcheck.claims.translation import translated

    if any(map(is_latex, texts)):
        return translated(claim, shared)
    return _if_only_latex(claim, shared)


def plain_name(text: str) -> str:
    if not is_latex(text):
        return text

    from boundcheck.language import reader

    return ", ".join(reader.names(text.replace("$", ""), reader.Scope(strict=True)))


def is_latex(text: str) -> bool:
    return "\\" in text or "$" in text


def texts_of(claim: Claim) -> Iterator[tuple[str, str]]:
    for key in (*FORMULAS, *NAMES):
        value = getattr(claim, key)
        own = [*value, *value.values()] if isinstance(value, Mapping) else [value] if key == "show" else value
        yield from ((key, text) for text in own)


def _if_only_latex(claim: Claim, shared: Mapping[str, str]) -> Claim:
    """`2ab < a^{2} + {b}_{1}` has no backslash. It is LaTeX only if it is no plain text."""
    from boundcheck.claims.elaboration import Texts
    from boundcheck.claims.translation import translated

    formulas = (claim.show, *claim.assume)
    if any(re.search(r"\*|[A-Za-z]{3}", text) for text in formulas):
        return claim
    try:
        texts = Texts(replace(claim, let={**shared, **claim.let}))
        for text in formulas:
            texts.parser.condition(text)
        texts.parser.finish(texts.declared | (texts.parser.lexicon.alone - _run_together(formulas)))
    except BoundcheckError:
        marked = replace(claim, show=f"${claim.show}$", assume=tuple(f"${text}$" for text in claim.assume))
        try:
            return translated(marked, shared)
        except BoundcheckError:
            return claim  # elaborating it says what is wrong
    return claim


def _run_together(texts: tuple[str, ...]) -> set[str]:
    return {pair for text in texts for pair in re.findall(r"[A-Za-z]{2}", text)}
