"""Trees to normal forms, inside a region. This is where definedness is settled.

A tree is read only if the context shows that it is defined on the whole region, and which way each
abs, min, max and indicator goes. Otherwise `Unsettled` names the sign that a proof has to
establish, or split on, first.
"""

from collections.abc import Mapping

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.analytic import Analytic
from boundcheck.algebra.context import Context, Fact, Signs
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.records import Scope
from boundcheck.algebra.term_trees import atom_tree
from boundcheck.algebra.terms import Atom, Term, product, variable
from boundcheck.exact.outcomes import Rejected, TooLarge, Undecided, Undefined
from boundcheck.language.tree import (
    BINDERS,
    CONNECTIVES,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    body_at,
    is_condition,
    op,
    operators,
    substitute,
    variables,
    walk,
    with_standard_names,
)
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime

MOST_SUMMANDS = 300


class Unsettled(Rejected):
    """The context does not show `fact`. Unless it is `required`, its negation would serve as well."""

    def __init__(self, fact: Fact, *, required: bool) -> None:
        super().__init__("a sign that the step depends on has not been established")
        self.fact, self.required = fact, required


class Unexplained(Rejected):
    """Nothing shows that this sum, expectation or call has a value."""

    def __init__(self, expr: Op) -> None:
        super().__init__(f"nothing shows that a {expr.name}(…) is defined")
        self.expr = expr


class Reader:
    """With `assuming`, the tree is taken to be defined, and `context` gains what follows from that."""

    def __init__(
        self, context: Context, scope: Scope, *, assuming: bool = False, hypotheses: tuple[Expr, ...] = ()
    ) -> None:
        self.context, self.scope, self.assuming = context, scope, assuming
        self.hypotheses = hypotheses
        """What is known that is no sign of a term, such as convex(f)."""
        self._arguments: Mapping[str, Term] = {}
        # Two atoms can share a tree. Which one is read must not depend on the order of a set.
        atoms = sorted(context.defined, key=lambda atom: atom.key)
        self._known = {atom_tree(atom): atom.term for atom in atoms if atom.args and atom.kind != "vector"}

    def need(self, term: Term, signs: Signs) -> None:
        fact = Fact(term, signs)
        if self.assuming:
            self.context = self.context.with_facts([fact])
        elif not self.context.knows(fact):
            raise Unsettled(fact, required=True)

    def learn(self, term: Term, signs: Signs) -> None:
        """Something that is true whatever the point, as that a squared length is not negative."""
        self.context = self.context.with_facts([Fact(term, signs)])

    def decide(self, term: Term, signs: Signs) -> bool:
        found = self.context.signs(term)
        if found <= signs or not found & signs:
            return found <= signs
        raise Unsettled(Fact(term, signs), required=False)

    def comparison(self, condition: Expr) -> Fact:
        if not (isinstance(condition, Op) and condition.name in RELATIONS):
            raise Rejected("a comparison was expected")
        left, right = condition.args
        return Fact(self.term(left) - self.term(right), RELATIONS[condition.name])

    def truth(self, condition: Expr) -> bool:
        condition = _plain(condition)
        if condition.name in RELATIONS:
            fact = self.comparison(condition)
            return self.decide(fact.term, fact.signs)
        if condition.name == "not":
            return not self.truth(condition.args[0])
        return (all if condition.name == "and" else any)(self.truth(arg) for arg in condition.args)

    def facts(self, condition: Expr, truth: bool = True) -> list[Fact]:
        """Facts that together say that the condition has this truth value."""
        condition = _plain(condition)
        if condition.name in RELATIONS:
            fact = self.comparison(condition)
            fact = fact if truth else fact.negation()
            if self.assuming:
                self.context = self.context.with_facts([fact])
            return [fact]
        if condition.name == "not":
            return self.facts(condition.args[0], not truth)
        if (condition.name == "and") == truth:
            return [fact for arg in condition.args for fact in self.facts(arg, truth)]
        *first, last = condition.args
        return [] if any(self.truth(arg) == truth for arg in first) else self.facts(last, truth)

    def term(self, expr: Expr) -> Term:
        if isinstance(expr, Num):
            return Term.of(expr.value)
        if isinstance(expr, Var):
            if self._arguments:
                return self._arguments[expr.name]
            if expr.name in self.scope:
                raise Rejected(f"'{expr.name}' is not a number")
            return variable(expr.name)
        if expr in self._known and not self._arguments:
            return self._known[expr]
        vocabulary = self.scope.vocabulary
        if expr.name in vocabulary.functions:
            value = self.closed(expr)
            return self.opaque(self.abstracted(expr), expr) if value is None else value
        record = vocabulary.operators.get(expr.name)
        if record is None or is_condition(expr) or not record.takes(len(expr.args)):
            raise Rejected(f"this {expr.name}(…) is not a number")
        term: Term = record.read(self, expr) if record.lazy else record.read(self, *map(self.term, expr.args))
        return term

    def formula(self, expr: Expr, values: Mapping[str, Term]) -> Term:
        """A record's own formula, which has these variables and no binder."""
        outer, self._arguments = self._arguments, values
        try:
            return self.term(expr)
        finally:
            self._arguments = outer

    def within(self, context: Context) -> "Reader":
        """A plain reader, which assumes nothing."""
        return Reader(context, self.scope, hypotheses=self.hypotheses)

    def indicator(self, condition: Expr) -> Term:
        return Term.of(int(self.truth(condition)))

    def larger(self, one: Term, other: Term) -> Term:
        if self.context.signs(one - other) <= NOT_POSITIVE:
            return other
        return one if self.decide(one - other, NOT_NEGATIVE) else other

    def apply(self, function: Analytic, argument: Term) -> Term:
        for edge, signs in function.conditions(argument):
            self.need(edge, signs)
        return function(argument, self.context.signs)

    def divide(self, top: Term, bottom: Term) -> Term:
        for factor, power in bottom.factors()[1]:
            if power > 0:
                self.need(factor, NOT_ZERO)
        return top / bottom

    def exp(self, term: Term) -> Term:
        return elementary.exp(term, self.context.signs)

    def log(self, term: Term) -> Term:
        self.need(term, POSITIVE)
        return elementary.log(term, self.context.signs)

    def power(self, base: Term, exponent: Term) -> Term:
        constant = exponent.rational
        if constant is not None:
            if constant.q != 1:
                self.need(base, NOT_NEGATIVE)
            base = self.divide(Term.of(1), base) if constant < 0 else base
            try:
                return elementary.power(base, abs(constant), self.context.signs)
            except TooLarge:
                exponent = Term.of(abs(constant))
        if self.decide(base, POSITIVE):
            return self.exp(exponent * self.log(base))
        if self.decide(base, ZERO):
            self.need(exponent, NOT_NEGATIVE)
            return Term.of(int(self.decide(exponent, ZERO)))
        even = self.decide(self.integer(exponent) - self.floor(exponent / 2) * 2, ZERO)
        return self.exp(exponent * self.log(-base)) * (1 if even else -1)

    def integer(self, term: Term) -> Term:
        if not self.context.is_integer(term):
            raise Rejected("an argument is not plainly an integer")
        return term

    def floor(self, term: Term) -> Term:
        if self.context.is_integer(term):
            return term
        span = self.context.ranges.of(term).floor()
        if span.low is not None and span.low == span.high:
            return Term.of(span.low)
        whole = fmpq(term.constant.floor()) if term.bottom.is_one() else fmpq(0)
        floor = Atom("floor", term - whole).term
        self.context = self.context.with_defined(floor)
        return floor + whole

    def factorial(self, term: Term) -> Term:
        self.need(self.integer(term), NOT_NEGATIVE)
        return elementary.factorial(term, self.context.signs)

    def binomial(self, n: Term, i: Term) -> Term:
        for count in (self.integer(i), self.integer(n) - i):
            if count.rational is not None and 0 <= count.rational <= 20 and self.decide(n, NOT_NEGATIVE):
                return product((n - step) / (step + 1) for step in range(int(count.rational.p)))
        if not (self.decide(i, NOT_NEGATIVE) and self.decide(n - i, NOT_NEGATIVE)):
            return Term.of(0)
        return product(
            elementary.factorial(t, self.context.signs) ** way for t, way in ((n, 1), (i, -1), (n - i, -1))
        )

    def closed(self, expr: Op) -> Term | None:
        """The value of a tree without variables, when it is rational."""
        if not variables(expr) <= set(self.scope.objects):
            return None
        try:
            evaluator = Evaluator(self.scope.vocabulary, budget=Budget(5 * SECOND))
            value = evaluator.exact_value(expr, self.scope.objects)
        except (Undefined, Undecided, OutOfTime):
            return None
        return Term.of(value) if isinstance(value, fmpq) else None

    def abstracted(self, expr: Expr) -> Atom:
        """The tree as an atom over its variables, with its own index under a standard name."""
        found = (part.name for part in walk(expr) if isinstance(part, Var))
        names = [name for name in dict.fromkeys(found) if name in variables(expr) and name not in self.scope]
        label = substitute(expr, {name: Var(f"_{place}") for place, name in enumerate(names)})
        if self.scope.sorts or "~[]" in operators(label):
            label = with_standard_names(label)
        if isinstance(label, Op) and label.name in BINDERS:
            label = op(label.name, body_at(label, Var("_i")), Var("_i"), *label.args[2:])
        return Atom("opaque", *map(variable, names), label=label)

    def opaque(self, atom: Atom, expr: Op) -> Term:
        """An atom for a tree that is assumed, or already known, to have a value."""
        if self.assuming:
            self.context = self.context.with_defined(atom.term)
        elif atom not in self.context.defined:
            raise Unexplained(expr)
        return atom.term


def _plain(condition: Expr) -> Op:
    if not (isinstance(condition, Op) and (condition.name in RELATIONS or condition.name in CONNECTIVES)):
        raise Rejected("comparisons, joined by and, or and not, were expected")
    return condition
