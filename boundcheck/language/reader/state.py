"""What one reading has chosen, bound and named so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from boundcheck.language.reader.naming import Symbol, attached, digest, name_of, symbol
from boundcheck.language.reader.nodes import Node, Row, Unreadable, rows_in, tex
from boundcheck.language.reader.results import Choice, Scope, Unknown
from boundcheck.language.tree import Expr, Var, op

Doubt = Literal["none", "some", "real"]
"""How likely a writer is to mean another reading than the first. A claim gets a note for some, an error for real."""

_ADVICE = {
    "norm": " Only the Euclidean norm is in the language.",
    "matrix": " Matrices are not in the language.",
    "conditioning": " Conditioning is not in the language: write P[A and B]/P[B].",
    "operator": " Give it a range of numbers, as in \\sum_{i=1}^n or \\sup_{0<x<1}.",
    "command": " If it is a macro of your own, write out what it stands for.",
    "derivative": " Write a derivative as \\frac{d}{dx} before a formula.",
}


class NoValue(Unreadable):
    """It is no number, so no unknown may stand for it, or for anything around it."""


class Index(NamedTuple):
    """A bound variable."""

    node: Node
    name: str
    whole: bool
    among: Row = ()
    """The set that it ranges over, if it only numbers that set's members."""


class State(ABC):
    def __init__(self, scope: Scope, picks: Mapping[str, int]) -> None:
        self.scope, self._picks = scope, picks
        self.choices: dict[str, tuple[Choice, int, int]] = {}
        """For each question: the choice, its place among the answers, and how many there are."""
        self.bound: list[Index] = []
        self.unknowns: dict[str, Unknown] = {}
        self.spellings: dict[str, str] = {}
        self.sources: dict[Expr, str] = {}
        """The text of each part that may turn out to make no sense as a vector."""
        self.premises: list[Expr] = []
        self.quantified: set[str] = set()
        self.vectors: set[str] = set()
        self.sequences: set[str] = set()
        self.functions: set[str] = set()
        self.numbers: set[str] = set()
        """The names that have been applied, and those that have stood as a number."""
        self._keys: dict[str, str] = {}

    @abstractmethod
    def expression(self, row: Row) -> Expr: ...

    @abstractmethod
    def condition(self, row: Row) -> Expr: ...

    @abstractmethod
    def factor(self, row: Row, place: int) -> tuple[Expr, int]:
        """The factor that starts here, and where it ends."""

    def choose(self, about: str, *meanings: str, doubt: Doubt = "some") -> int:
        """Which of the meanings this reading takes. The usual one comes first."""
        if self.scope.strict and doubt == "real":
            problem = f"{about} has two readings: {meanings[0]}, or {meanings[1]}. Write the one you mean."
            raise NoValue(about, problem)
        question = f"{about}: {' | '.join(meanings)}"
        pick = self.scope.choices.get(question, self._picks.get(question, 0))
        self.choices[question] = Choice(about, meanings[pick], not pick, doubt != "none"), pick, len(meanings)
        return pick

    def takes(self, about: str, one: str, other: str, *, usual: bool = True, doubt: Doubt = "some") -> bool:
        """Whether this reading takes the one meaning, which is the `usual` one or not."""
        return bool(self.choose(about, *((one, other) if usual else (other, one)), doubt=doubt)) != usual

    @contextmanager
    def binding(self, *indices: Index) -> Iterator[None]:
        self.bound += indices
        try:
            yield
        finally:
            del self.bound[len(self.bound) - len(indices) :]

    def attempt(self, read: Callable[[], Expr], otherwise: Callable[[], Expr]) -> Expr:
        """A claim has no unknowns to fall back on, so there the first error stands."""
        choices = dict(self.choices)
        try:
            return read()
        except Unreadable as error:
            if self.scope.strict or isinstance(error, NoValue):
                raise
        self.choices = choices
        return otherwise()

    def symbol(self, node: Node) -> Symbol:
        own = symbol(node, literal=self.scope.strict)
        if self.scope.strict:
            if len(own.power) == 1 and own.power[0].fence == "(" and node.text != "e":
                self.choose(tex((node,)), "as a power", "as a term of a sequence", doubt="real")
            return own
        other = symbol(node, iterate=node.name in self.scope.iterates)
        if other.stem == own.stem or tex(other.below) in ("2", "3", "4", "-1", "T", r"\top"):
            return own
        return other if self.takes(f"the superscript of {node.text}", "as an index", "as a power") else own

    def name(self, own: Symbol) -> str:
        return name_of(own, self.scope)

    def indices_in(self, row: Row) -> list[Index]:
        """The bound variables that it depends on. A member of a set depends on what the set does."""
        found: list[Index] = []
        pending = [row]
        while pending:
            for node in (node for inner in rows_in(pending.pop()) for node in inner):
                index = next((each for each in reversed(self.bound) if is_use(node, each)), None)
                if index and index not in found:
                    found.append(index)
                    pending.append(index.among)
        return found

    def unknown(self, row: Row, construct: str, **known: Any) -> Expr:
        """Equal text gets the same unknown, whatever its bound variables are called."""
        text = tex(row)
        if self.scope.strict:
            raise Unreadable(text, f"Cannot read {Unreadable(text).construct}.{_ADVICE.get(construct, '')}")
        indices = sorted(self.indices_in(row), key=lambda index: not index.whole)
        if len(indices) > 1 + (bool(indices) and indices[0].whole):
            raise Unreadable(text, f"{text} depends on too many bound variables.")

        def renamed(node: Node) -> str:
            return next((f"#{n}" for n, each in enumerate(indices) if is_use(node, each)), node.text)

        key = (
            tex(row, renamed)
            if not known.get("frame") or indices
            else f"{known['frame']}{{{known['inside']}}}"
        )
        key += "".join(f" {each.whole} {tex(each.among, renamed)}" for each in indices) + f" {construct}"
        stem = _STEMS.get(construct) or (
            row[0].name if row[0].is_symbol else row[0].text[1:] if row[0].is_big else "u"
        ).removesuffix("bb")
        name = attached(stem, digest(key), self.scope)
        while self._keys.setdefault(name, key) != key:
            name += "x"
        self.unknowns.setdefault(
            name, Unknown(name, text, construct, tuple(each.name for each in indices), **known)
        )
        self.spellings.setdefault(name, text)
        tree: Expr = Var(name)
        for place, index in enumerate(indices):
            tree = op("at" if index.whole and not place else "apply", tree, Var(index.name))
        return tree

    def unless_opaque(self, row: Row, construct: str, read: Callable[[], Expr], **known: Any) -> Expr:
        """What `read` gives, or an unknown if that fails now or has failed as a vector before."""
        text = tex(row)
        if text in self.scope.opaque:
            return self.unknown(row, construct, **known)
        tree = self.attempt(read, lambda: self.unknown(row, construct, **known))
        self.sources.setdefault(tree, text)
        return tree


_STEMS = {"norm": "norm", "inner product": "dot", "count": "count", "indicator": "ind", "sign": "sign"}


def is_use(node: Node, index: Index) -> bool:
    """x' and x_0 are other symbols than x. But x_i is a coordinate of x, unless x is an integer."""
    if not node.is_symbol or node.text != index.node.text:
        return False
    own, bound = symbol(replace(node, sub=())), symbol(replace(index.node, sub=()))
    if own.stem != bound.stem:
        return bool(index.among) and own.stem == bound.stem + "up"
    if tex(node.sub) == tex(index.node.sub):
        return True
    labelled = len(node.sub) == 1 and (node.sub[0].text == "0" or bool(node.sub[0].word))
    return not index.node.sub and not labelled and (bool(index.among) or not index.whole)
