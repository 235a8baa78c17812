"""The text of one Coq proof: a list of assertions, each of which names all that it uses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from textwrap import indent

from boundcheck.export.syntax import NoExport, identifier

Proof = Callable[[], str]
"""Writes the assertions that it needs, and returns a Coq term. Most are never called, and so cost nothing."""

_MOST_RETURNS = 12
"""A statement may be passed on from one of its proofs to another, but not without end."""
_NAME = re.compile(r"\bH[0-9]+\b(?!['_])")


@dataclass
class _Block:
    known: dict[str, str]
    """The name of each statement that is in reach."""
    variables: tuple[str, ...]
    lines: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Lemmas:
    """Those that one theorem needs, in the order of their proofs."""

    stem: str
    texts: list[str] = field(default_factory=list)

    def add(self, statement: str, proof: str) -> str:
        name = f"{self.stem}_step_{len(self.texts) + 1}"
        self.texts.append(f"Lemma {name} :\n  {statement}.\nProof.\n{indent(proof, '  ')}\nQed.")
        return name


class Script:
    def __init__(self, variables: Sequence[str], lemmas: "Lemmas") -> None:
        self._blocks, self._numbers = [_Block({}, tuple(variables))], count(1)
        self._open = Counter[str]()
        self.lemmas = lemmas

    @property
    def variables(self) -> tuple[str, ...]:
        """Those that are in reach."""
        return self._blocks[-1].variables

    def given(self, statement: str) -> str:
        """The name of a new hypothesis."""
        self._blocks[-1].known[statement] = name = f"H{next(self._numbers)}"
        return name

    def have(self, statement: str, tactic: Callable[[], str]) -> str:
        block = self._blocks[-1]
        if statement not in block.known:
            if self._open[statement] == _MOST_RETURNS:
                raise NoExport("the reasons for a sign go in a circle")
            self._open[statement] += 1
            try:
                text = tactic()
            finally:
                self._open[statement] -= 1
            if statement in block.known:  # it was proved on the way
                return block.known[statement]
            name = self.given(statement)
            block.lines.append((name, f"assert ({name} : {statement}) by ({text})."))
        return block.known[statement]

    def exact(self, statement: str, proof: Proof) -> str:
        return self.have(statement, lambda: f"exact {proof()}")

    def named(self, statement: str, proof: str) -> str:
        return proof if _NAME.fullmatch(proof) else self.exact(statement, stated(proof))

    def suppose(
        self, hypotheses: Sequence[str], goal: str, body: Callable[..., str], variables: Sequence[str] = ()
    ) -> str:
        """A proof of `forall variables, hypotheses -> goal`. `body` gets a `Proof` of each hypothesis."""
        self._blocks.append(_Block(dict(self._blocks[-1].known), (*self.variables, *variables)))
        try:
            names = list(map(self.given, hypotheses))
            text = self.finish(body(*(stated(name) for name in names)))
        finally:
            self._blocks.pop()
        statement = for_all(variables) + " -> ".join([*hypotheses, goal])
        name = f"H{next(self._numbers)}"
        inside = indent(introducing(variables, names) + text, "  ")
        self._blocks[-1].lines.append((name, f"assert ({name} : {statement}).\n{{{inside[1:]} }}"))
        return name

    def finish(self, proof: str) -> str:
        """The innermost block, without the assertions that the proof does not come to use."""
        kept = [f"exact {proof}."]
        needed = names_in(proof)
        for name, line in reversed(self._blocks[-1].lines):
            if name in needed:
                kept.append(line)
                needed |= names_in(line)
        return "\n".join(reversed(kept))


def for_all(variables: Sequence[str]) -> str:
    return f"forall {' '.join(map(identifier, variables))} : R, " if variables else ""


def introducing(variables: Sequence[str], hypotheses: Sequence[str]) -> str:
    names = [*map(identifier, variables), *hypotheses]
    return f"intros {' '.join(names)}.\n" if names else ""


def stated(name: str) -> Proof:
    return lambda: name


def applied(function: str, *args: Proof | str | int) -> Proof:
    return lambda: f"({' '.join([function, *(arg() if callable(arg) else str(arg) for arg in args)])})"


def names_in(text: str) -> set[str]:
    return set(_NAME.findall(text))
