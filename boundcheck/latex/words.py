"""Hypotheses that stand in words, as in "let $n$ be a positive integer" or "suppose that $f$ is $L$-smooth"."""

import re
from collections.abc import Iterator

from boundcheck.latex.chains import Chain
from boundcheck.latex.document import Formula
from boundcheck.latex.tokens import written

Said = tuple[str, str, str]
"""A left side, a meaning and a right side. The meaning may be a property of a function, with its constant."""

_NUMBER_WORDS = (
    r"(positive|non-?negative|natural)? ?(integer|natural number|(?:real )?number|real|constant|scalar)?s?"
)
_BEFORE_NAME = re.compile(rf"\b{_NUMBER_WORDS} *$")
_AFTER_NAME = re.compile(
    rf"\s*(?:be|is|are) (?:an? |any |some )?(?:strictly )?{_NUMBER_WORDS}\b(?! ?-?(?:semi|def|op|mat|mea))"
)
_CONSTANT = r"\$([^$]{1,30})\$ ?-? ?"
PROPERTIES = {
    "convex": r"(?<!non-)(?<!not )(?<!quasi-)\bconvex\b(?! (?:set|hull|comb|conj|sub|body))()",
    "concave": r"(?<!non-)(?<!not )(?<!log-)(?<!exp-)\bconcave\b()",
    "strongly_convex": rf"{_CONSTANT}strongly[ -]convex",
    "smooth": rf"{_CONSTANT}(?:smooth|lipschitz(?:[ -]continuous)? gradient)",
    "lipschitz": rf"{_CONSTANT}lipschitz(?!(?:[ -]continuous)? (?:gradient|hessian))",
}
_PREDICATE = re.compile(
    r"\s*(?:be|is|are|has) (?:(?!\b(?:then|where|if|let|is|be|that|on|over)\b)[^.;])*", re.IGNORECASE
)


def in_words(formula: Formula, every: list[Chain]) -> Iterator[Said]:
    if formula.environment or len(every) != 1 or len(formula.tokens) > 30:
        return
    sentence = formula.sentence
    place, names = sentence.formulas.index(formula), written(every[0].sides[0])
    before = sentence.gaps[place][-40:]
    for found in (_BEFORE_NAME.search(before), _AFTER_NAME.match(sentence.gaps[place + 1])):
        sign, kind = found.groups("") if found else ("", "")
        if names and (kind in ("integer", "natural number") or sign == "natural"):
            yield names, "in", r"\mathbb{Z}" if kind == "integer" else r"\mathbb{N}"
        if names and sign in ("positive", "nonnegative", "non-negative") and not every[0].links:
            yield names, ">" if sign == "positive" else ">=", "0"
    later = zip(sentence.formulas[place + 1 : place + 5], sentence.gaps[place + 2 :], strict=False)
    after = sentence.gaps[place + 1] + "".join(f"${written(each.tokens)}${gap}" for each, gap in later)
    predicate = found[0] if (found := _PREDICATE.match(after)) else ""
    name = re.split(r":|\\colon", names)[0].strip()
    if re.search(r"probability (?:measure|distribution)", predicate):
        yield from ((each.strip(), "into", "[0, 1]") for each in name.split(","))
    # The norm may be another than the Euclidean one.
    if name and not re.search(r"with respect to|w\.r\.t|\bnorm\b", after):
        epithets = (
            found[0] if (found := re.search(r"\b(?:an?|any|every) [\w ,-]*function *$", before)) else ""
        )
        for meaning, pattern in PROPERTIES.items():
            if found := re.search(pattern, predicate + epithets, re.IGNORECASE):
                if not name.startswith(r"\nabla"):
                    yield name, meaning, found[1]
                elif meaning == "lipschitz":
                    yield name.removeprefix(r"\nabla").strip(), "smooth", found[1]
