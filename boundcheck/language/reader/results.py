"""What the reader is told, and what it answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from boundcheck.language.tree import Expr, Op, Var, everywhere, number, op


@dataclass(frozen=True)
class Scope:
    """What is known of a formula's names. Each is spelled as in a claim: `\\hat\\mu` is `muhat`."""

    variables: frozenset[str] = frozenset()
    """Before a bracket, these multiply."""
    functions: frozenset[str] = frozenset()
    """Before a bracket, these are applied."""
    sequences: frozenset[str] = frozenset()
    vectors: frozenset[str] = frozenset()
    """Vectors, sequences of them, and functions of one."""
    integers: frozenset[str] = frozenset()
    strict: bool = False
    """For a claim: nothing becomes an unknown, E and P are the language's own, and a real doubt is an error."""
    words: frozenset[str] = frozenset()
    """Names of several letters that may be typed without a backslash."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names for letters, such as δ for `delta` where the rest of a claim has δ."""
    shown: bool = False
    """The text is what a claim shows, so its outermost conditions become `premises`."""
    choices: Mapping[str, int] = field(default_factory=dict)
    """The choices that are made already."""
    alone: frozenset[str] = frozenset()
    """Seen as numbers, which suggests that they multiply a bracket."""
    applied: frozenset[str] = frozenset()
    """Seen as in f(x), which suggests that they are functions."""
    iterates: frozenset[str] = frozenset()
    """Seen as in ‖x^k − x^*‖, which suggests that a superscript is an index."""
    opaque: frozenset[str] = frozenset()
    """Texts to take as unknowns, as they make no sense as vectors."""


@dataclass(frozen=True)
class Choice:
    """One way to read a piece that has several."""

    tex: str
    meaning: str
    usual: bool
    """It is the first that a mathematician would think of."""
    notable: bool
    """The writer may well have meant another."""

    def __str__(self) -> str:
        return f"{self.tex} is read {self.meaning}"


@dataclass(frozen=True)
class Unknown:
    """A part that was not understood. Under binders it is a sequence or a function of their variables."""

    name: str
    tex: str
    construct: str
    """Such as "expectation", "probability", "norm" or "application". A "symbol" is a name with odd scripts."""
    indices: tuple[str, ...] = ()
    low: int | None = None
    high: int | None = None
    head: str = ""
    arguments: tuple[str, ...] = ()
    """With `head`, the LaTeX of an application such as B(p, q)."""
    frame: str = ""
    inside: str = ""
    """With `frame`, the LaTeX of an operator that grows with what is inside it, such as a mean or a supremum."""


@dataclass(frozen=True)
class Reading:
    trees: tuple[Expr, ...]
    """One for each text."""
    premises: tuple[Expr, ...]
    choices: tuple[Choice, ...]
    unknowns: Mapping[str, Unknown]
    kinds: Mapping[str, str]
    """What is not a number, in the words of `declare`."""
    integers: frozenset[str]
    """The variables that the texts say are integers, or use as an index."""
    counts: frozenset[str]
    """Those that must be integers for a sum, a factorial or a binomial coefficient to have a value."""
    quantified: frozenset[str]
    """Those of a "for all" that became an implication, and so are free in the tree."""
    spellings: Mapping[str, str]
    """The LaTeX of each name."""
    scope: Scope
    """Read further texts with this, and their names and choices agree with these."""

    @property
    def declarations(self) -> list[str]:
        return [f"{name}: {kind}" for name, kind in sorted(self.kinds.items())]

    @property
    def facts(self) -> tuple[Expr, ...]:
        """What is evident about the unknowns, as conditions to assume."""
        return tuple(dict.fromkeys(fact for tree in self.trees for fact in self._facts(tree)))

    def _facts(self, tree: Expr) -> Iterator[Expr]:
        for relation in (">=", "<="):
            yield from everywhere(tree, partial(self._bound, relation=relation))

    def _bound(self, part: Expr, relation: str) -> Expr | None:
        head, depth = part, 0
        while isinstance(head, Op) and head.name in ("at", "apply"):
            head, depth = head.args[0], depth + 1
        unknown = self.unknowns.get(head.name) if isinstance(head, Var) else None
        if unknown is None or depth != len(unknown.indices):
            return None
        end = unknown.low if relation == ">=" else unknown.high
        return None if end is None else op(relation, part, number(end))
