"""A function of one variable that normal forms keep as an atom, such as sin or erfc."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.interval import Interval

SignsOf = Callable[[Term], frozenset[int]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Analytic:
    """It is continuous on its domain, which is an interval, and analytic inside it."""

    name: str
    ball: Callable[[Any], Any]
    """At a ball inside the domain. A complex one has its real part there, and |Im| < 1 unless `entire`."""
    span: Callable[[Interval], Interval]
    floats: Callable[[Any], Any]
    """On a NumPy array, for searches."""
    slope: Callable[[Term], Term] | None
    edges: Callable[[Term], Iterable[Term]] = lambda _: ()
    """Terms that are positive inside the domain."""
    closed: bool = False
    """It has a value where one of those is 0."""
    entire: bool = False
    normal: Callable[[Term, SignsOf], Term | None] = lambda *_: None
    """Its value in other terms, where an identity gives one."""
    identities: Callable[[Term], Iterable[Term]] = lambda _: ()
    """From its argument: terms that are 0."""
    asymptote: Callable[[Term, int, SignsOf], tuple[Term, Term]] | None = None
    """For an argument of the given sign: an approximation, and a term at least as large as its error."""

    def __call__(self, argument: Term, signs: SignsOf = lambda _: frozenset({-1, 0, 1})) -> Term:
        """The caller answers for the argument's being in the domain."""
        known = self.normal(argument, signs)
        return self.atom(argument) if known is None else known

    def atom(self, argument: Term) -> Term:
        return Atom(self.name, argument, function=self).term

    def conditions(self, argument: Term, *, smooth: bool = False) -> Iterator[tuple[Term, frozenset[int]]]:
        signs = frozenset({0, 1} if self.closed and not smooth else {1})
        return ((edge, signs) for edge in self.edges(argument))
