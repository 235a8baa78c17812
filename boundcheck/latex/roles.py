"""What the words around a formula make of it.

The last cue before a formula decides: "let" and "where" give it, "if" gives it for a while, "we show" only
wants it, and "hence" or no cue at all asserts it.
"""

import re
from enum import Enum

from boundcheck.latex.document import Formula, Sentence


class Role(Enum):
    GIVEN = "a hypothesis or a definition"
    CASE = "the hypothesis of a case"
    REASON = "a fact that is given as a reason"
    ASSERTED = "asserted"
    WANTED = "a goal, or an equation to be solved"
    DENIED = "stated in order to be denied"


_CUES = {
    Role.GIVEN: r"let(?:ting)?|suppos\w+|assum(?:e|ing)|given|fix(?:ed|ing)?|consider(?:ing)?|where|in which|take"
    r"|taking|choos\w+|choice|chosen|pick(?:ing)?|set(?:ting)?|defin(?:e|es|ed|ing)|denot\w+|put(?:ting)?"
    r"|writ(?:e|ing)|here|throughout|introduc\w+|abbreviat\w+|select(?:ing)?|substituting|plugging",
    Role.CASE: r"if|when(?:ever)?|case|provided|as long as|so long as|for|with|under|once|at|either|on the event"
    r"|such that|s\.t|satisfying|subject to|until|while|region|range|regime",
    Role.REASON: r"since|because|as|using|uses?|used|recall(?:ing)?|not(?:e|ing|ice)|observ\w+|fact|due to|thanks to",
    Role.ASSERTED: r"then|thus|hence|therefore|so|ha(?:ve|s)|gets?|obtains?|gives?|yields?|impl(?:y|ies|ying)"
    r"|follows|conclude|deduce|finds?|see|holds?|becomes?|leads? to|arrive|means|know|satisf(?:y|ies)|ensures?"
    r"|consequently|finally|moreover|furthermore|similarly|likewise|particular|indeed|guarantees?|exists?|shows"
    r"|proves|shown|proved|showing|proving|compute|bound(?:ed)?",
    Role.WANTED: r"show|prove|suffic\w+|enough|want|wish|needs?|claim|goal|aim|remains?|verify|check|establish"
    r"|equivalent(?:ly)?|iff|only if|solv\w+|solutions?|roots?|requir\w+|whether|would|must|should|amounts? to"
    r"|reduces? to|equation|condition|constraints?|seek|try|hope",
    Role.DENIED: r"not(?! hard| difficult| only)|cannot|never|unless|false|fails?|contrary|impossible|violat\w+"
    r"|wrong|incorrect|mistake|tempting",
}
_CUE = re.compile("|".join(rf"\b(?P<{role.name}>{words})\b" for role, words in _CUES.items()))
_DEFINES = re.compile(
    r"\b(?:defin\w+|denot\w+|let|set(?:ting)?|where|in which|writ(?:e|ing)|put|given by|here|introduc\w+|call\w*)\b"
)
_NO_CUES = re.compile(
    r"\b(?:by|from) (?:the )?(?:definition|assumption|choice|condition|equation|claim)s?(?: of| on)?"
    r"|\b(?:equation|condition|claim|assumption)s? +\(?#|\bfor (?:example|instance)|\bat (?:most|least)\b"
    r"|\b(?:easy|straightforward|hard|difficult|can|may) (?:\w+ )?(?:to )?(?:show|check|verify|prove)"
)
_DOUBTS = re.compile(
    r"contradict|absurd|impossible|\bfalse\b|\bwrong\b|incorrect|not (?:true|hold|necessarily|always|in general)"
    r"|\bif and only if|\biff\b|\bonly (?:if|when)|equivalent|\bsolv|\bsolution|\broots?\b|\bfixed.point"
)
_LIMITS = re.compile(
    r"(?:sufficiently|enough) (?:large|small)|(?:large|small|big) (?:\w+ )?enough|for (?:large|small)|asymptotic"
    r"|approximat|roughly|heuristic|up to|ignoring|neglect|for some|there (?:is|exists?)|suitabl|modulo"
    r"|with (?:high )?probability|constant|characteristic|\bmod\b"
)
_JOINS = re.compile(r"[\s,;(]*(?:and|and also|and that|as well as)?\s*|.*\band(?: that)?\s*", re.DOTALL)


def roles(sentence: Sentence) -> list[Role]:
    """One for each of its formulas."""
    found: list[Role] = []
    role = _last_cue(" ".join(sentence.lead.gaps), None) if sentence.lead else None
    governing = role
    for place, formula in enumerate(sentence.formulas):
        gap = sentence.gaps[place]
        cue = _last_cue(gap, governing)
        ends = place == len(sentence.formulas) - 1 and not _last_cue(sentence.gaps[-1], None)
        after_comma = "," in gap and not re.search(r"\band\b[^,]*$", gap)
        if cue and not (formula.environment and cue in (Role.GIVEN, Role.CASE) and _has_passed(gap)):
            role = cue
        elif place and (formula.environment or (ends and after_comma)) and role is not Role.WANTED:
            joined = bool(re.search(r"\band\s*$", gap)) and _JOINS.fullmatch(gap)
            role = role if joined else None
        elif cue:
            role = None
        if cue is Role.CASE and governing in (Role.WANTED, Role.DENIED) and formula.environment:
            role = governing
        if role is None and governing in (Role.WANTED, Role.DENIED):
            role = governing
        governing = _governing(gap, governing)
        found.append(role or Role.ASSERTED)
    return found


def _has_passed(words: str) -> bool:
    """Whether the last cue has had an object of its own, as in "taking expectations, …"."""
    *_, last = _CUE.finditer(words := _NO_CUES.sub(" ", words))
    rest = words[last.end() :]
    if re.match(r"let|suppos|assum|defin|denot|where|such that|consider", last[0]):
        return bool(re.search(r"\w.*,\s*$", rest))
    return bool(re.search(r"\w", re.sub(r"\b(?:that|also|now|instead|the following)\b", "", rest)))


def _cues(words: str) -> list[tuple[Role, str]]:
    return [(Role[cue.lastgroup or ""], cue[0]) for cue in _CUE.finditer(_NO_CUES.sub(" ", words))]


def _governing(words: str, governing: Role | None) -> Role | None:
    """The cue that rules the clause. "For" and "with" only start a phrase inside it."""
    for role, word in _cues(words):
        if word in ("if", "when", "whenever", "provided") or role is not Role.CASE:
            weak = word in ("have", "has", "satisfy", "satisfies", "holds", "hold", "exists", "as", "bounded")
            governing = governing if weak and governing else role
    return governing


def _last_cue(words: str, governing: Role | None) -> Role | None:
    if not (cues := _cues(words)):
        return None
    role, word = cues[-1]
    governing = _governing(words, governing)
    if word in ("have", "has", "satisfy", "satisfies", "holds", "hold", "exists", "as", "bounded"):
        # "Suppose that we have" gives, and "if x > 0 we have" asserts.
        own = any(each is governing for each, _ in cues) or word not in ("have", "has", "holds", "hold")
        return governing if own and governing and "," not in words.strip(", ") else role
    if role is Role.CASE and word in ("with", "such that", "s.t", "satisfying") and governing is Role.GIVEN:
        return Role.GIVEN
    return role


def defines(formula: Formula) -> bool:
    """Whether the words just before it announce a definition."""
    sentence = formula.sentence
    return bool(_DEFINES.search(sentence.gaps[sentence.formulas.index(formula)][-80:]))


def doubted(formula: Formula) -> bool:
    """Whether the words near it allow that it is no claim for all values, as on the way to a contradiction."""
    sentence = formula.sentence
    return bool(
        _DOUBTS.search(" ".join([*sentence.gaps, *(sentence.next.gaps[:1] if sentence.next else ())]))
    )


def limited(formula: Formula) -> bool:
    """Whether its sentence may limit it in a way that is not read, as "for large n" does."""
    return bool(_LIMITS.search(" ".join(formula.sentence.gaps)))
