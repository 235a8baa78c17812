"""The facts that a step may use, read from the relations around it.

An earlier step may be wrong, so it is a fact only if it says something that cannot be checked: one of its sides has
a quantity that the other lacks. An equation among such facts only ever gives a value to one quantity. So a slip
above cannot pin the step's variables to the few points where a second slip does no harm.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from boundcheck.claims.sorts import read_declarations
from boundcheck.language.reader import Reading, Scope, read, survey
from boundcheck.language.tree import (
    OVER_INTEGERS,
    Expr,
    Op,
    Var,
    conjuncts,
    is_condition,
    op,
    operators,
    replaced,
    size_of,
    substitute,
    variables,
    walk,
)
from boundcheck.latex.passages import Mention, Passage
from boundcheck.latex.quantities import is_quantity, quantities
from boundcheck.latex.rewriting import Function, function_defined, unmarked
from boundcheck.latex.words import PROPERTIES
from boundcheck.runtime.errors import BoundcheckError

_MOST_READ = 48
_MOST_DEFINITIONS = 8
_MOST_FACTS = 12
_MOST_BRIDGES = 6
_LARGEST = 400
_SYMBOLS = {"==": "=", "<=": r"\le", ">=": r"\ge", "!=": r"\ne", "in": r"\in", "into": r"\in"}
_LETTER = re.compile(r"\\[A-Za-z]+|[A-Za-z]")
_MARKUP = re.compile(
    r"\\(?:left|right|[tdc]?frac|sqrt|math\w+|[bB]igg?[lr]?|cdot|sum|log|ln|exp|text\w*|operatorname|limits|hat|tilde|bar|in|le|ge)"
)


@dataclass(frozen=True)
class Fact:
    condition: Expr
    origin: int | str
    """Its place among the step's mentions; or "convention", or the frame whose index it bounds."""
    derived: bool = False
    """It is the result of another step."""
    pivot: Expr | None = None
    """For a definition: the quantity that it gives a value. That is the left side."""
    integer: str = ""
    """A variable that it says is an integer."""

    @property
    def value(self) -> Expr:
        assert isinstance(self.condition, Op)
        return self.condition.args[1]


def letters_of(text: str) -> set[str]:
    return {each for each in _LETTER.findall(text) if not _MARKUP.fullmatch(each)}


def as_text(mention: Mention) -> str:
    if mention.standing != "stated":
        return f"{mention.left} {_SYMBOLS.get(mention.meaning, mention.meaning)} {mention.right}"
    text = mention.left.strip("$ ")
    if mention.meaning == "int":
        return ", ".join(map(_typed_as_latex, re.findall(r"[^\s,$]+", text))) + r" \in \mathbb{Z}"
    return _typed_as_latex(text)


def _typed_as_latex(text: str) -> str:
    """A comment or a flag may be typed as a claim is, as in `0 < eta <= 1/L`."""
    from boundcheck.builtins.vocabulary import BUILTINS
    from boundcheck.language.latex import to_latex
    from boundcheck.language.parsing import parse_typed

    if "\\" not in text and "{" not in text:
        with suppress(BoundcheckError):
            return to_latex(parse_typed(text, BUILTINS.operators))
    return text


def fault_in(mention: Mention) -> str:
    """Why a comment or a flag cannot be used, if it cannot."""
    try:
        if mention.meaning == "declare":
            read_declarations([mention.left])
        elif not is_condition(read(as_text(mention)).trees[0]):
            return f"'{mention.left}' is no comparison."
    except BoundcheckError as error:
        return str(error)
    return ""


class Context:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self.mentions = dict(_related(passage))
        self._read: dict[int, list[Reading | None]] = {}
        texts = [
            passage.left,
            passage.right,
            *(
                as_text(each)
                for each in self.mentions.values()
                if each.meaning not in ("declare", *PROPERTIES)
            ),
        ]
        stated = [each for each in self.mentions.values() if each.meaning == "declare" and not fault_in(each)]
        declared = {name: kind for each in stated for name, kind in read_declarations([each.left]).items()}
        self.scope = survey(
            texts,
            Scope(
                vectors=frozenset(name for name, kind in declared.items() if "vector" in kind.value),
                functions=frozenset(name for name, kind in declared.items() if "function" in kind.value),
                sequences=frozenset(name for name, kind in declared.items() if kind.term),
            ),
        )

    @cached_property
    def functions(self) -> list[tuple[int, Function]]:
        """The nearest definition of each."""
        found: dict[str, tuple[int, Function]] = {}
        for place, mention in self.mentions.items():
            left, _, right = (
                as_text(mention).partition("=")
                if mention.meaning == "let"
                else (mention.left, "", mention.right)
            )
            if mention.meaning == "let" or (mention.meaning == "==" and mention.standing == "given"):
                with suppress(BoundcheckError):
                    if function := function_defined(left, right):
                        found.setdefault(function.head, (place, function))
        return list(found.values())

    def readings(self, scope: Scope) -> Iterator[tuple[int, Reading]]:
        """Of the mentions that can be read, with the choices that the step was read with."""
        for place, mention in self.mentions.items():
            if mention.meaning in PROPERTIES:
                continue
            known = self._read.setdefault(place, [])
            fits = (each for each in known if each is None or _agrees(each.scope, scope))
            if (reading := next(fits, False)) is False:
                try:
                    reading = read(as_text(mention), scope)
                except BoundcheckError:
                    reading = None
                known.append(reading)
            if isinstance(reading, Reading) and is_condition(reading.trees[0]):
                yield place, reading

    def facts(self, reading: Reading) -> tuple[list[Fact], Reading]:
        """The nearest first, and the reading with their unknowns and kinds."""
        facts: list[Fact] = []
        kinds, unknowns, spellings = dict(reading.kinds), dict(reading.unknowns), dict(reading.spellings)
        names, counts = set(variables(op("+", *reading.trees))), set(reading.counts)
        for place, said in self.readings(reading.scope):
            tree, mention = unmarked(said.trees[0]), self.mentions[place]
            if mention.meaning == "into":
                facts += _ranges_of_values(tree, reading, place)
            if any(
                kinds.get(name) != said.kinds.get(name) for name in variables(tree) & names
            ) or "O" in operators(tree):
                continue
            names |= variables(tree)
            kinds, unknowns, spellings = (
                {**said.kinds, **kinds},
                {**said.unknowns, **unknowns},
                {**said.spellings, **spellings},
            )
            counts |= said.counts | (said.integers if mention.meaning not in ("in", "int") else set())
            if mention.meaning in ("in", "int", "assume") or r"\dots" in mention.right.replace(
                "ldots", "dots"
            ):
                facts += [
                    Fact(op("==", Var(name), op("floor", Var(name))), place, integer=name)
                    for name in sorted(said.integers)
                ]
            derived = mention.standing in ("result", "reason")
            facts += [
                Fact(part, place, derived)
                for part in conjuncts(tree)
                if _says_something(part, mention.standing == "result")
            ]
        facts += self._properties(reading)
        facts = [fact for place, fact in enumerate(facts) if not _is_widened(fact, facts[:place])]
        unique = {fact.condition: fact for fact in reversed(facts)}
        merged = replace(
            reading, kinds=kinds, unknowns=unknowns, spellings=spellings, counts=frozenset(counts)
        )
        return [fact for fact in facts if unique[fact.condition] is fact], merged

    def _properties(self, reading: Reading) -> Iterator[Fact]:
        """What the words say of the step's unknown functions."""
        functions = {
            text: name
            for name, text in reading.spellings.items()
            if reading.kinds.get(name, "").startswith("function")
        }
        for place, mention in self.mentions.items():
            name = functions.get(mention.left, "") if mention.meaning in PROPERTIES else ""
            if name and not reading.kinds[name].endswith("sequence"):
                with suppress(BoundcheckError):
                    constants = read(mention.right, reading.scope).trees if mention.right else ()
                    if all(variables(each).isdisjoint(reading.kinds) for each in constants):
                        yield Fact(op(mention.meaning, Var(name), *constants), place)


def _is_widened(fact: Fact, nearer: Sequence[Fact]) -> bool:
    """After "β = 1/2", the words "for some β ≤ 1/2" set β free again."""
    match fact.condition:
        case Op("==", [Var(), value] as sides) if not variables(value):
            ranges = (each.condition for each in nearer if isinstance(each.condition, Op))
            return any(each.name in ("<=", ">=") and set(each.args) == set(sides) for each in ranges)
    return False


def is_property(fact: Fact) -> bool:
    return isinstance(fact.condition, Op) and fact.condition.name in PROPERTIES


def _related(passage: Passage) -> Iterator[tuple[int, Mention]]:
    """Those that share a letter with the step, or with the nearest that do."""
    own = letters_of(passage.left + " " + passage.right)
    each = [letters_of(mention.left + " " + mention.right) for mention in passage.mentions]
    near = own.union(*[found for found in each if found & own][:12])
    kept = [
        (place, mention)
        for place, mention in enumerate(passage.mentions)
        if mention.standing == "stated" or each[place] & own or (each[place] and each[place] <= near)
    ]
    short = [pair for pair in kept[_MOST_READ:] if len(pair[1].left) < 20 and pair[1].standing == "given"]
    yield from (*kept[:_MOST_READ], *short[: _MOST_READ // 2])


def _agrees(one: Scope, other: Scope) -> bool:
    return all(other.choices.get(question, pick) == pick for question, pick in one.choices.items())


def _says_something(condition: Expr, is_result: bool) -> bool:
    if not isinstance(condition, Op) or not variables(condition) or size_of(condition) > _LARGEST:
        return False
    if len(condition.args) != 2 or is_condition(condition.args[0]):
        return not is_result
    left, right = condition.args
    return left != right and not (is_result and quantities(left) == quantities(right))


def _ranges_of_values(tree: Expr, reading: Reading, place: int) -> Iterator[Fact]:
    """From f: X → [0, 1], the range of each f(x) in the step."""
    for name in variables(tree):
        own = name.removesuffix("bare")
        for value in quantities(*reading.trees):
            if isinstance(value, Op) and value.name == "apply" and value.args[0] == Var(own):
                limits = (part for part in conjuncts(tree) if _says_something(part, False))
                yield from (Fact(substitute(part, {name: value}), place) for part in limits)


def nearest(show: Expr, facts: Sequence[Fact]) -> list[Fact]:
    """The ranges and inequalities among the step's own quantities."""
    own = quantities(show, nested=True)
    kept = [
        fact
        for fact in _for_each_term(show, facts)
        if quantities(fact.condition) <= own and (fact.integer or not _is_equation(fact.condition))
    ]
    return kept[:_MOST_FACTS]


def widest(show: Expr, facts: Sequence[Fact]) -> list[Fact]:
    """With definitions, and with the inequalities that join the step's quantities through others."""
    definitions = _definitions(show, facts)
    own = quantities(show, *(each.value for each in definitions), nested=True)
    used = {frozenset(each.condition.args) for each in definitions if isinstance(each.condition, Op)}
    others = [
        fact
        for fact in _for_each_term(unfolded(show, definitions), facts)
        if fact.integer or not _is_equation(fact.condition) or _is_constraint(fact, used)
    ]
    sizes = {fact: quantities(fact.condition) for fact in others}
    bridges = [fact for fact in others if sizes[fact] & own and not sizes[fact] <= own][: 2 * _MOST_BRIDGES]
    beyond = own.union(*(sizes[fact] for fact in bridges))
    bridges += [fact for fact in others if sizes[fact] <= beyond - own]
    for _ in range(3):  # a quantity that only one inequality speaks of can always satisfy it
        counts = [each for fact in bridges for each in sizes[fact] - own]
        bridges = [fact for fact in bridges if all(counts.count(each) > 1 for each in sizes[fact] - own)]
    inner = [fact for fact in others if sizes[fact] <= own or is_property(fact)]
    bridges = [fact for fact in bridges if not is_property(fact)]
    return [*definitions, *inner[:_MOST_FACTS], *bridges[:_MOST_BRIDGES]]


def _is_equation(condition: Expr) -> bool:
    return isinstance(condition, Op) and condition.name == "=="


def _is_constraint(fact: Fact, used: set[frozenset[Expr]]) -> bool:
    """A supposed equation that defines nothing, such as p + q = 1."""
    assert isinstance(fact.condition, Op)
    return (
        not fact.derived
        and not any(map(is_quantity, fact.condition.args))
        and frozenset(fact.condition.args) not in used
    )


def _definitions(show: Expr, facts: Sequence[Fact]) -> list[Fact]:
    """For each quantity, the nearest equation that gives it a value without going in a circle."""
    found: list[Fact] = []
    equations = [fact for fact in facts if _is_equation(fact.condition) and not fact.integer]
    fixed = {part.args[1] for part in walk(show) if isinstance(part, Op) and part.name == "diff"}
    for turned in (False, False, False, True):
        for fact in list(equations):
            assert isinstance(fact.condition, Op)
            pivot, value = fact.condition.args[:: -1 if turned else 1]
            current = unfolded(show, found)
            if len(found) == _MOST_DEFINITIONS or pivot not in quantities(current, nested=True) - fixed:
                continue
            value_now = unfolded(value, found)
            if pivot in walk(value_now) or size_of(current) + size_of(value_now) > _LARGEST:
                continue
            if not turned or quantities(value_now) & quantities(current):
                found.append(replace(fact, condition=op("==", pivot, value), pivot=pivot))
                equations.remove(fact)
    return found


def unfolded(expr: Expr, facts: Sequence[Fact]) -> Expr:
    """With each defined quantity replaced by its value."""
    values = {fact.pivot: fact.value for fact in facts if fact.pivot is not None}
    for _ in range(len(values)):
        expr, before = replaced(expr, values), expr
        if expr == before or size_of(expr) > 10 * _LARGEST:
            break
    return expr


def _for_each_term(show: Expr, facts: Sequence[Fact]) -> Iterator[Fact]:
    """A supposed range such as a_i > 0, where the step has no i, is one for each term that the step uses."""
    free = variables(show)
    binders = [
        part
        for part in walk(show)
        if isinstance(part, Op) and part.name in OVER_INTEGERS and part.free <= free
    ]
    terms = [part for part in quantities(show, nested=True) if isinstance(part, Op) and part.name == "at"]
    for fact in facts:
        yield fact
        own = [part for part in walk(fact.condition) if isinstance(part, Op) and part.name == "at"]
        indices = {part.args[1] for part in own}
        if len(indices) != 1 or _is_equation(fact.condition) or fact.derived or size_of(fact.condition) > 9:
            continue
        (index,) = indices
        if isinstance(index, Var):
            sequences = {part.args[0] for part in own}
            for binder in dict.fromkeys(binders):
                if sequences <= set(walk(binder.args[0])) and variables(binder.args[1]).isdisjoint(
                    variables(fact.condition) - {index.name}
                ):
                    each = substitute(fact.condition, {index.name: binder.args[1]})
                    yield replace(fact, condition=op("forall", each, *binder.args[1:]))
            for term in sorted(terms, key=str):
                if term.args[0] in sequences and term.args[1] != index and len(own) == 1:
                    yield replace(fact, condition=substitute(fact.condition, {index.name: term.args[1]}))
