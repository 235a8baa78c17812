"""Goals, and the steps of a proof."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.algebra.records import Scope
from boundcheck.algebra.terms import Term
from boundcheck.claims.problem import Problem
from boundcheck.kernel.findings import Rejected
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Expr, Op, Var, is_condition, variables

FALSE = Fact(Term.of(0), POSITIVE)
"""The target that only an empty region meets."""


@dataclass(frozen=True)
class Lemma:
    """For all values of its variables that meet the assumptions, `show` is defined and true."""

    integers: frozenset[str]
    assumptions: tuple[Expr, ...]
    show: Expr
    sorts: Mapping[str, Kind] = field(default_factory=dict)
    source: str = ""
    """What an author would call it, as in "by Stirling's series"."""
    trust: str = ""
    """The name under which a verdict lists it, if it is taken as given."""

    @staticmethod
    def of(problem: Problem, source: str = "", trust: str = "") -> "Lemma":
        return Lemma(problem.integers, problem.assumptions, problem.show, problem.sorts, source, trust)

    @property
    def variables(self) -> frozenset[str]:
        return variables(self.show).union(*map(variables, self.assumptions))


@dataclass(frozen=True, eq=False)
class Library:
    """What stays the same throughout one proof, but for the sequences that copies of a random variable become."""

    scope: Scope
    lemmas: Mapping[str, Lemma] = field(default_factory=dict)


@lru_cache(maxsize=256)
def declaring(library: Library, name: str, kind: Kind) -> Library:
    return replace(library, scope=replace(library.scope, sorts={**library.scope.sorts, name: kind}))


@dataclass(frozen=True)
class Goal:
    """Wherever the context and the `pending` assumptions hold, the target does.

    A target that is still a tree must also be shown to be defined. One that is a fact is about
    a term which the context knows to be defined.
    """

    library: Library
    context: Context
    target: Expr | Fact
    pending: tuple[Expr, ...] = ()
    hypotheses: tuple[Expr, ...] = ()
    """Assumptions that are no signs of terms: forall(…), convex(f), or that something holds almost surely."""

    def reader(self, *, assuming: bool = False) -> Reader:
        return Reader(self.context, self.library.scope, assuming=assuming, hypotheses=self.hypotheses)

    def aiming(self, fact: Fact) -> "Goal":
        """The same region with another target, whose term must be defined there."""
        return replace(self, context=self.context.with_defined(fact.term), target=fact.upright())

    def knowing(self, *facts: Fact) -> "Goal":
        return replace(self, context=self.context.with_facts(facts))

    def require(self, term: Term, signs: frozenset[int]) -> None:
        if not self.context.knows(Fact(term, signs)):
            raise Unsettled(Fact(term, signs), required=True)

    @property
    def inequality(self) -> Fact:
        """The target, when it is `f >= 0` or `f > 0`."""
        if not (isinstance(self.target, Fact) and self.target.signs in (POSITIVE, NOT_NEGATIVE)):
            raise Rejected("the rule applies to an inequality")
        return self.target

    @property
    def variables(self) -> frozenset[str]:
        own = self.target.term.variables if isinstance(self.target, Fact) else variables(self.target)
        known = (atom.variables for atom in self.context.defined)
        scope, trees = self.library.scope, map(variables, (*self.pending, *self.hypotheses))
        return own.union(*known, *trees, self.context.integers, scope.objects, scope.sorts)

    def supposing(self, *conditions: Expr) -> "Goal":
        return replace(self, pending=(*conditions, *self.pending))

    def showing(self, condition: Expr) -> "Goal":
        if not is_condition(condition):
            raise Rejected("a condition was expected")
        return replace(self, target=condition)

    def about_variable(self, condition: Expr) -> tuple[str, str, Term]:
        """`x >= t` as the variable, the relation and the term, which must be free of the variable."""
        match condition:
            case Op(relation, [Var(name), other]) if name not in self.library.scope:
                term = self.reader().term(other)
                if name not in term.variables:
                    return name, relation, term
        raise Rejected("a variable, compared with something free of it, was expected")


@dataclass(frozen=True)
class Step:
    """A rule, its arguments, and a proof for each goal that it leaves."""

    rule: str
    args: tuple[Expr, ...] = ()
    premises: "tuple[Step, ...]" = ()
