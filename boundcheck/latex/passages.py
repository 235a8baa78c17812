"""Each step of a paper, with the relations around it that it may rest on. All of it is still text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import Literal

from boundcheck.latex.chains import Chain, chains
from boundcheck.latex.document import Block, Directive, Document, Formula, Kind, Sentence
from boundcheck.latex.roles import Role, defines, doubted, limited, roles
from boundcheck.latex.tokens import Token, written
from boundcheck.latex.words import in_words
from boundcheck.runtime.errors import did_you_mean

MOST_MENTIONS = 120
"""For one step. The nearest are kept."""

Standing = Literal["stated", "given", "reason", "result"]
"""By a comment or a flag; as a hypothesis or a definition; as the reason for a step; as the result of one."""

EXACT = ("==", "<=", ">=", "<", ">", "!=")
_STANDINGS: dict[Role, Standing] = {Role.REASON: "reason", Role.ASSERTED: "result"}
_DEFINING = (":=", "=:")
_ARROWS = ("implies", "iff")
_SECTION_REACH = 40
"""How many formulas of the running text before a step may be its context."""
_NAME = re.compile(
    r"(?:\\(?!frac|sum|int|prod|log|ln|exp|sqrt|left|max|min|sup|inf|lim)[A-Za-z]+ ?|[A-Za-z{}' ])+"
    r"(?:[_^](?:\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+|.) ?)*(?P<arguments>(?:\\left)?[(\[][^+=-]*[)\]])?"
)
_NEW_CASE = re.compile(r"\b(?:otherwise|else|case|other hand|now|next|conversely|remains|general|finally)\b")
_KEYWORDS = ("assume", "int", "let", "declare", "skip")


@dataclass(frozen=True)
class Mention:
    """A relation of the paper. One from a comment or a flag is all in `left`, and `meaning` is its keyword."""

    left: str
    meaning: str
    right: str
    standing: Standing
    origin: str = field(repr=False)
    """Left out of the `repr`, by which results are remembered, as an edit above it moves it."""


@dataclass(frozen=True)
class Passage:
    left: str
    meaning: str
    right: str
    role: Role
    defining: bool
    """Its sign or the words before it announce a definition."""
    first: bool
    """It is the first of its chain."""
    doubted: bool
    """It may be no claim about all values, for a reason that stands in words."""
    inline: bool
    home: Kind
    mentions: tuple[Mention, ...] = ()
    """The nearest first."""


@dataclass(frozen=True)
class Place:
    """A step, before its context is gathered."""

    formula: Formula
    chain: Chain | None
    link: int
    token: Token
    left: str = ""
    right: str = ""
    fault: str = ""


class Paper:
    def __init__(self, document: Document, stated: Sequence[Mention] = ()) -> None:
        self._document, self._stated = document, stated
        self._chains: dict[Formula, list[Chain]] = {}
        self._roles: dict[Formula, Role] = {}
        self._mentions: dict[Formula, list[tuple[Chain | None, Mention]]] = {}

    def chains(self, formula: Formula) -> list[Chain]:
        if formula not in self._chains:
            self._chains[formula] = chains(formula.tokens, formula.environment)
        return self._chains[formula]

    def role(self, formula: Formula) -> Role:
        if formula not in self._roles:
            self._roles |= zip(formula.sentence.formulas, roles(formula.sentence), strict=True)
        return self._roles[formula]

    def places(self, formula: Formula) -> Iterator[Place]:
        if any(each.text == "skip" for each in formula.directives):
            return
        if not formula.environment and (len(formula.tokens) < 12 or formula.fault):
            return
        found = [
            (chain, link)
            for chain in self.chains(formula)
            if not chain.aside
            for link in range(len(chain.links))
        ]
        if formula.fault and not found:
            yield Place(formula, None, 0, formula.start.but(""), fault=formula.fault)
        for chain, link in found:
            left, right = (
                written(chain.sides[link]) or self._carried(formula, link),
                written(chain.sides[link + 1]),
            )
            if formula.environment or self._is_inline_step(formula, chain, link):
                yield Place(formula, chain, link, chain.links[link].token, left, right, formula.fault)

    def _carried(self, formula: Formula, link: int) -> str:
        """The last side of the display just before, for one that starts with its relation."""
        before = self._document.formulas[formula.number - 1] if formula.number and not link else None
        if before and before.environment and before.sentence is formula.sentence:
            main = [chain for chain in self.chains(before) if not chain.aside]
            return written(main[-1].sides[-1]) if main else ""
        return ""

    def _is_inline_step(self, formula: Formula, chain: Chain, link: int) -> bool:
        """In the running text, a step is a calculation: both sides are worked, and they share a letter."""
        sides = [written(side) for side in chain.sides[link : link + 2]]
        letters = [set(re.findall(r"\\[A-Za-z]+|[A-Za-z]", side)) for side in sides]
        return (
            chain.links[link].meaning in EXACT[:-1]
            and not any(_NAME.fullmatch(side) or len(side) < 3 for side in sides)
            and bool(letters[0] & letters[1])
            and self.role(formula) in (Role.ASSERTED, Role.REASON)
            and not any(each.words in _ARROWS for each in self.chains(formula))
        )

    def passage(self, place: Place) -> Passage:
        formula, chain = place.formula, place.chain
        assert chain is not None
        meaning = chain.links[place.link].meaning
        arrows = any(each.words.endswith(_ARROWS) for each in self.chains(formula))
        context = dict.fromkeys(islice(self._context(formula, chain), 4 * MOST_MENTIONS))
        own = {place.left, place.right}
        mentions = [each for each in context if each.standing == "stated" or {each.left, each.right} != own]
        left, right = (place.right, place.left) if meaning == "=:" else (place.left, place.right)
        notes = " ".join([chain.words, chain.notes.get(place.link, "")])
        return Passage(
            *(left, "==" if meaning in _DEFINING else meaning, right, self.role(formula)),
            defining=meaning in _DEFINING or (meaning == "==" and not place.link and defines(formula)),
            first=place.link == 0,
            doubted=arrows
            or doubted(formula)
            or limited(formula)
            or bool(re.search(r"\b(?:if|for|when|mod)\b", notes)),
            inline=not formula.environment,
            home=formula.block.home.kind,
            mentions=tuple(mentions[:MOST_MENTIONS]),
        )

    def _context(self, formula: Formula, chain: Chain) -> Iterator[Mention]:
        yield from self._stated
        yield from self._commented(formula)
        yield from self._in_display(formula, chain)
        sentence, home = formula.sentence, formula.block.home
        near = [each for each in sentence.formulas if each is not formula]
        near.sort(key=lambda each: abs(each.number - formula.number))
        for other in near:
            if self.role(other) in (Role.GIVEN, Role.CASE, Role.REASON) or other.number < formula.number:
                yield from self._said(other)
        after = sentence.next if sentence.next and _explains(sentence.next) else None
        for other in after.formulas if after else ():
            if other.block.home is home and self.role(other) in (Role.GIVEN, Role.REASON):
                yield from self._said(other)
        yield from self._cited(formula, [*sentence.references, *(after.references if after else ())])
        yield from self._earlier(formula)
        yield from self._cited(formula, home.references)
        for other in reversed(self._standing_formulas):
            if other.number < formula.number and other.block.home is not home:
                yield from self._standing_mentions(other)

    def _commented(self, formula: Formula) -> Iterator[Mention]:
        proved = formula.block.home.proves
        inherited = proved.formulas[-1].directives if proved and proved.formulas else ()
        directives = reversed(dict.fromkeys([*inherited, *formula.directives]))
        yield from filter(None, (commented(each, {}) for each in directives))

    def _in_display(self, formula: Formula, chain: Chain) -> Iterator[Mention]:
        """The conditions beside the step's chain and at the display's end, and the chains above it."""
        every = self.chains(formula)
        place = next(place for place, each in enumerate(every) if each is chain)
        beside = list(takewhile(lambda each: each.aside, every[place + 1 :]))
        closing = list(takewhile(lambda each: each.aside, reversed(every)))
        if sum(each.aside for each in every) == len(closing):
            beside += closing
        for wanted in (*beside, *(each for each in reversed(every[:place]) if not each.aside)):
            for owner, mention in self._all_said(formula):
                if owner is wanted and (wanted.aside or self.role(formula) not in (Role.WANTED, Role.DENIED)):
                    yield mention

    def _earlier(self, formula: Formula) -> Iterator[Mention]:
        """What the blocks around the step say before it, and what the statement that is being proved supposes."""
        home, in_case = formula.block.home, True
        proved = {block.proves for block in formula.block.outwards() if block.proves}
        for block in dict.fromkeys(each.home for each in formula.block.outwards()):
            before = [each for each in block.formulas if each.number < formula.number]
            running = block.kind in ("section", "document")
            later = formula
            for other in reversed(before[-_SECTION_REACH:] if running else before):
                same = other.sentence.paragraph == formula.sentence.paragraph
                in_case = (
                    in_case
                    and same
                    and not _NEW_CASE.search(
                        " ".join(later.sentence.gaps[:1]) * (later.sentence is not other.sentence)
                    )
                )
                later, role = other, self.role(other)
                if block in proved:
                    break
                if role is Role.CASE:
                    if in_case or block.kind == "statement":
                        yield from self._said(other)
                elif block is home or role is Role.GIVEN or not running:
                    yield from self._said(other)
            if block.proves:
                yield from self._supposed(block.proves)

    def _supposed(self, statement: Block) -> Iterator[Mention]:
        """Its hypotheses. Once it has begun to conclude, only ranges and definitions are sure to be none of that."""
        concluding = False
        for other in statement.formulas:
            gap = other.sentence.gaps[other.sentence.formulas.index(other)]
            concluding = concluding or bool(re.search(r"\b(?:then|exists?|there (?:is|are))\b", gap))
            for chain, mention in self._all_said(other):
                supposed = self.role(other) in (Role.GIVEN, Role.CASE) or (chain and chain.aside)
                plain = mention.meaning == "in" or len(mention.left + mention.right) < 16
                named = mention.meaning == "==" and _NAME.fullmatch(mention.left) and "such that" not in gap
                if supposed and (not concluding or plain or named):
                    yield mention

    def _cited(self, formula: Formula, labels: Sequence[str]) -> Iterator[Mention]:
        own = {each for block in formula.block.outwards() for each in (block, block.proves) if each}
        for target in filter(None, map(self._document.labelled.get, labels)):
            if isinstance(target, Formula):
                home = target.block.home
                if home not in own or (target.number < formula.number and home.kind != "statement"):
                    yield from self._said(target)
            elif target not in own and target.kind in ("statement", "definition", "assumption"):
                for other in target.formulas:
                    if target.kind != "statement" or self.role(other) is Role.ASSERTED:
                        yield from self._said(other)

    @cached_property
    def _standing_formulas(self) -> list[Formula]:
        """Those that may hold for the rest of the paper."""
        return [
            formula
            for formula in self._document.formulas
            if formula.block.home.kind in ("assumption", "definition")
            or (formula.environment and formula.block.home.kind == "section" and defines(formula))
            or re.search(r"\bthroughout\b", formula.sentence.gaps[0])
        ]

    @cached_property
    def _times_defined(self) -> Counter[str]:
        said = (mention for formula in self._standing_formulas for mention in self._said(formula))
        return Counter(_head(mention.left) for mention in said if mention.meaning == "==")

    def _standing_mentions(self, formula: Formula) -> Iterator[Mention]:
        """A lone Latin letter means other things elsewhere, and so does a name that is defined twice."""
        assumed = formula.block.home.kind == "assumption" or "throughout" in formula.sentence.gaps[0]
        for mention in self._said(formula):
            head = _head(mention.left)
            named = mention.meaning == "==" and _NAME.fullmatch(mention.left) and len(head) > 1
            if assumed or (named and self._times_defined[head] == 1 and self.role(formula) is not Role.CASE):
                yield replace(mention, standing="given")

    def _said(self, formula: Formula) -> Iterator[Mention]:
        """What a formula tells the steps outside it."""
        if self.role(formula) not in (Role.WANTED, Role.DENIED):
            for chain, mention in self._all_said(formula):
                if not (chain and chain.aside):
                    yield mention

    def _all_said(self, formula: Formula) -> list[tuple[Chain | None, Mention]]:
        if formula not in self._mentions:
            every = [] if formula.fault else self.chains(formula)
            unsure = any(re.search(r"\b(?:implies|iff|or|exists|otherwise)\b", each.words) for each in every)
            said: list[tuple[Chain | None, Mention]] = [
                (None, Mention(*each, "given", formula.start.place)) for each in in_words(formula, every)
            ]
            for chain in every if not unsure else ():
                standing = _STANDINGS.get(self.role(formula), "given")
                if chain.aside:
                    standing = "reason" if re.search("since|because|by|as|using", chain.words) else "given"
                announced = defines(formula) or formula.block.home.kind == "definition"
                said += [(chain, each) for each in _in_chain(chain, standing, announced)]
            self._mentions[formula] = said
        return self._mentions[formula]


def commented(directive: Directive, warnings: dict[str, None]) -> Mention | None:
    keyword, _, rest = directive.text.partition(" ")
    if keyword in _KEYWORDS[:-1] and rest.strip():
        return Mention(rest.strip(), keyword, "", "stated", directive.token.place)
    if directive.text != "skip":
        advice = did_you_mean(keyword, set(_KEYWORDS) - {keyword}) or " Write assume …, int …, let … or skip."
        warnings[
            f"{directive.token.place}: '{directive.text[:40]}' is no comment that boundcheck knows.{advice}"
        ] = None
    return None


def _head(name: str) -> str:
    return re.split(r"\\left|[(\[]", name)[0].strip()


def _explains(sentence: Sentence) -> bool:
    """Whether it looks back on the display before it."""
    looks_back = (
        r"^\W*(?:here|where|in which|since|because)\b"
        r"|\b(?:inequalit|equalit|step|line|identit|this (?:is|uses|follows|holds))"
    )
    return bool(re.search(looks_back, sentence.gaps[0]))


def _in_chain(chain: Chain, standing: Standing, announced: bool) -> Iterator[Mention]:
    """Its ends first, as they are what it is there to say. Then its links."""
    sides = [written(side) for side in chain.sides]
    meanings = ["==" if link.meaning in _DEFINING else link.meaning for link in chain.links]
    ways = set(meanings) - {"=="}
    if len(meanings) > 1 and standing == "result" and (ways <= {"<=", "<"} or ways <= {">=", ">"}):
        yield Mention(sides[0], min(ways, default="=="), sides[-1], standing, chain.links[-1].token.place)
    for place, link in enumerate(chain.links):
        left, right = sides[place : place + 2][:: -1 if link.meaning == "=:" else 1]
        name, colon, argument = (part.strip() for part in left.replace("\\colon", ":").partition(":"))
        if colon and link.token.text == "\\mapsto":
            yield Mention(f"{name}({argument})", "==", right, "given", link.token.place)
        elif colon and link.token.text in ("\\to", "\\rightarrow"):
            yield Mention(name, "into", right, "given", link.token.place)
        elif left and right and meanings[place] in (*EXACT, "in"):
            given = link.meaning in _DEFINING or (announced and not place and link.meaning == "==")
            yield Mention(left, meanings[place], right, "given" if given else standing, link.token.place)
