"""Trees for all large values of a variable, and trees at the point that an interpreter is at."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flint import acb, arb, fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.context import Context, Fact, Signs
from boundcheck.algebra.enclosures import NEGATIVE, NOT_NEGATIVE
from boundcheck.algebra.growth import Tail
from boundcheck.algebra.interpreter import Interpreter, constant
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Scope
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.exact.enclosure import dyadic
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    names_in,
    number,
    op,
    substitute,
    variables,
)
from boundcheck.runtime.errors import LimitError


class EventualReader(Reader):
    """Reads a tree in the form that it takes in the end. While `settled`, it has that form from the start on."""

    def __init__(self, outer: Reader, name: str, start: fmpq, *, whole: bool = False) -> None:
        """`name` must be new to the outer reader."""
        old = outer.context
        context = Context(old.integers | ({name} if whole else set()), old.facts, old.defined)
        self.tail = Tail(context, name, start)
        super().__init__(self.tail.context, outer.scope, hypotheses=outer.hypotheses)
        self.settled = True
        self._parities: list[Atom] = []

    def _learn(self, term: Term) -> None:
        if self.tail.name in term.variables and len(self.context.signs(term)) > 1:
            growth = self.tail.of(term)
            signs = frozenset({self.tail.sign(growth.limit)})
            self.settled &= growth.spread.signs() == signs
            self.context = self.context.with_facts([Fact(term, signs)])

    def need(self, term: Term, signs: Signs) -> None:
        if not self.context.knows(Fact(term, signs)):
            self._learn(term)
            if self.tail.name in term.variables and not self.context.signs(term) & signs:
                raise Undefined("the body has no value near an end of its range")
        super().need(term, signs)

    def decide(self, term: Term, signs: Signs) -> bool:
        if not self.context.knows(Fact(term, signs)):
            self._learn(term)
        return super().decide(term, signs)

    def power(self, base: Term, exponent: Term) -> Term:
        if self.tail.name not in exponent.variables or self.context.signs(base) != NEGATIVE:
            return super().power(base, exponent)
        parity = self.tail.unknown(None, Interval(fmpq(-1), fmpq(1)))
        self._parities += parity.atoms
        return parity * super().power(-base, self.integer(exponent))

    def size(self, term: Term) -> Term:
        """A term with the same absolute value: without the factors (-1)^x."""
        for factor, power in term.factors()[1]:
            if factor.atom in self._parities:
                term /= factor**power
        return term

    def ratio(self, term: Term) -> Term | None:
        """The next term of a series over this one, if that is an ordinary function."""
        x = self.tail.x
        if not term or any(atom.kind == "remainder" for atom in term.all_atoms):
            return None
        return elementary.rewrite(term, {x.atoms[0]: x + 1}, self.context.signs) / term

    def converges(self, term: Term, *, series: bool) -> bool:
        """Whether the far part of a series or an integral converges absolutely."""
        tail, size = self.tail, self.size(term)
        if series and any(atom.kind == "factorial" for atom in size.all_atoms):
            ratio = self.ratio(size)
            if ratio is not None and (limit := tail.limit(ratio)) is not None and tail.sign(1 - limit**2) > 0:
                return True
        growth = tail.of(size)
        if not size or tail.integrable(growth.scale):
            return True
        tail.sign(growth.limit)
        return False


def toward(body: Expr, name: str, end: Expr, way: int, u: Var) -> tuple[Expr, Expr]:
    """The body as its variable rises (`way` = 1) or falls to an end, which it does as u grows; and |dx/du|."""
    if isinstance(end, Op) and op("inf") in (end, *end.args):
        return substitute(body, {name: u if way == 1 else op("neg", u)}), number(1)
    near = op("+", end, op("/", number(-way), u))
    return substitute(body, {name: near}), op("^", u, number(-2))


class Frozen:
    """Some trees at an interpreter's point: exact values are put in, and balls become variables with bounds."""

    def __init__(self, run: Interpreter, *exprs: Expr) -> None:
        self._run = run
        self.fresh = Var(fresh_name("u", names_in(*exprs)))
        self._values: dict[str, Expr] = {}
        self._balls: dict[Atom, arb] = {}
        objects: dict[str, Any] = {}
        facts: list[Fact] = []
        for name in sorted(frozenset().union(*map(variables, exprs))):
            value, x = constant(run.values[name]), variable(name)
            if isinstance(value, fmpq | Term):
                self._values[name] = Num(value) if isinstance(value, fmpq) else term_tree(value)
            elif isinstance(value, arb) and value.is_finite():
                self._balls[x.atoms[0]] = value
                try:
                    ends = x - dyadic(value.lower()), dyadic(value.upper()) - x
                except LimitError as limit:
                    raise Undecided(str(limit)) from None
                facts += (Fact(end, NOT_NEGATIVE) for end in ends)
            elif isinstance(value, arb | acb):
                raise Undecided
            else:
                objects[name] = value
        self.reader = Reader(Context().with_facts(facts), Scope(run.vocabulary, objects))

    def __call__(self, expr: Expr) -> Expr:
        return substitute(expr, self._values)

    def value(self, term: Term) -> Value:
        if any(not atom.smooth and atom.kind not in ("floor", "factorial") for atom in term.all_atoms):
            raise Undecided
        return self._run.arithmetic.of_term(term, dict(self._balls))


@contextmanager
def undecided_if_rejected() -> Iterator[None]:
    """What a proof would have to show first is, to an evaluation, simply not known."""
    try:
        yield
    except Rejected as reason:
        raise Undecided(str(reason)) from None
