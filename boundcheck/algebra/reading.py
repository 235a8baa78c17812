"""Trees to normal forms, inside a region. This is where definedness is settled.

A tree is read only if the context shows that it is defined on the whole region, and which way each
abs, min, max and indicator goes. Otherwise `Unsettled` names the sign that a proof has to
establish, or split on, first.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact, Signs
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.term_trees import atom_tree
from boundcheck.algebra.terms import Atom, Term, product, total, variable
from boundcheck.claims.functions import FUNCTIONS
from boundcheck.exact.outcomes import TooLarge, Undecided, Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var, number, op, substitute, variables, walk
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime

MOST_SUMMANDS = 300
_LONGEST_STEP = 4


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

    def __init__(self, context: Context, objects: Mapping[str, Any], *, assuming: bool = False) -> None:
        self.context, self.objects, self.assuming = context, objects, assuming
        # Two atoms can share a tree. Which one is read must not depend on the order of a set.
        atoms = sorted(context.defined, key=lambda atom: atom.key)
        self._known = {atom_tree(atom): atom.term for atom in atoms if atom.args}

    def need(self, term: Term, signs: Signs) -> None:
        fact = Fact(term, signs)
        if self.assuming:
            self.context = self.context.with_facts([fact])
        elif not self.context.knows(fact):
            raise Unsettled(fact, required=True)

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
        assert isinstance(condition, Op)
        if condition.name in RELATIONS:
            fact = self.comparison(condition)
            return self.decide(fact.term, fact.signs)
        if condition.name == "not":
            return not self.truth(condition.args[0])
        return (all if condition.name == "and" else any)(self.truth(arg) for arg in condition.args)

    def facts(self, condition: Expr, truth: bool = True) -> list[Fact]:
        """Facts that together say that the condition has this truth value."""
        assert isinstance(condition, Op)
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
            if expr.name in self.objects:
                raise Rejected(f"'{expr.name}' is not a number")
            return variable(expr.name)
        if expr in self._known:
            return self._known[expr]
        if expr.name in _STRICT:
            return _STRICT[expr.name](self, *map(self.term, expr.args))
        if expr.name == "ind":
            return self.indicator(expr.args[0])
        if expr.name not in ("sum", "E", "P") and expr.name not in FUNCTIONS:
            raise Rejected(f"'{expr.name}' is not a number")
        if (value := self._closed(expr)) is not None:
            return Term.of(value)
        if expr.name == "sum":
            return self._sum(expr)
        if expr.name in ("E", "P"):
            from boundcheck.builtins.laws.moments import expectation  # it builds on this class

            if (term := expectation(self.context, self.objects, expr)) is not None:
                return term
        return self._opaque(self._abstracted(expr), expr)

    def indicator(self, condition: Expr) -> Term:
        return Term.of(int(self.truth(condition)))

    def larger(self, one: Term, other: Term) -> Term:
        if self.context.signs(one - other) <= NOT_POSITIVE:
            return other
        return one if self.decide(one - other, NOT_NEGATIVE) else other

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

    def _kl(self, p: Term, q: Term) -> Term:
        pairs = ((p, q), (1 - p, 1 - q))
        for mass in (p, q, 1 - p, 1 - q):
            self.need(mass, NOT_NEGATIVE)
        return total(
            mass * (self.log(mass) - self.log(other)) for mass, other in pairs if self.decide(mass, POSITIVE)
        )

    def _closed(self, expr: Op) -> fmpq | None:
        """The value of a tree without variables, when it is rational."""
        if not variables(expr) <= set(self.objects):
            return None
        try:
            value = Evaluator(FUNCTIONS, budget=Budget(5 * SECOND)).exact_value(expr, self.objects)
        except (Undefined, Undecided, OutOfTime):
            return None
        return value if isinstance(value, fmpq) else None

    def _sum(self, expr: Op) -> Term:
        body, index, *ends = expr.args
        assert isinstance(index, Var)
        low, high = (self.integer(self.term(end)) for end in ends)

        def summand(end: Expr, shift: int) -> Term:
            return self.term(substitute(body, {index.name: op("+", end, number(shift))}))

        length = (high - low + 1).rational
        if length is not None and length <= MOST_SUMMANDS:
            return total(summand(ends[0], shift) for shift in range(int(length.p)))
        if index.name not in variables(body):
            return self.term(body) * (high - low + 1) if self.decide(high - low, NOT_NEGATIVE) else Term.of(0)
        shape = self._abstracted(op("sum", body, index, number(0), number(0)))
        assert isinstance(shape.label, Op)
        places = [Var(f"_{len(shape.args) + end}") for end in (0, 1)]
        label = op("sum", *shape.label.args[:2], *places)
        for extra in range(_LONGEST_STEP + 1):  # a known sum, and a few more summands
            shorter = Atom("opaque", *shape.args, low, high - extra, label=label)
            if shorter in self.context.defined and (
                not extra or self.decide(high - extra - low + 1, NOT_NEGATIVE)
            ):
                return shorter.term + total(summand(ends[1], -shift) for shift in range(extra))
        return self._opaque(Atom("opaque", *shape.args, low, high, label=label), expr)

    def _abstracted(self, expr: Expr) -> Atom:
        """The tree as an atom over its variables, with its own index under a standard name."""
        found = (part.name for part in walk(expr) if isinstance(part, Var))
        names = [
            name for name in dict.fromkeys(found) if name in variables(expr) and name not in self.objects
        ]
        label = substitute(expr, {name: Var(f"_{place}") for place, name in enumerate(names)})
        if isinstance(label, Op) and label.name == "sum":
            body, index, *ends = label.args
            label = op("sum", substitute(body, dict.fromkeys(variables(index), Var("_i"))), Var("_i"), *ends)
        return Atom("opaque", *map(variable, names), label=label)

    def _opaque(self, atom: Atom, expr: Op) -> Term:
        if self.assuming:
            self.context = self.context.with_defined(atom.term)
        elif atom not in self.context.defined:
            raise Unexplained(expr)
        return atom.term


_ONE, _TWO = Term.of(1), Term.of(2)

_STRICT: dict[str, Callable[..., Term]] = {
    "+": lambda _, *terms: total(terms),
    "*": lambda _, *terms: product(terms),
    "neg": lambda _, term: -term,
    "/": Reader.divide,
    "^": Reader.power,
    "e": lambda read: read.exp(_ONE),
    "pi": lambda _: elementary.PI,
    "exp": Reader.exp,
    "log": Reader.log,
    "log2": lambda read, term: read.log(term) / read.log(_TWO),
    "sqrt": lambda read, term: read.power(term, _ONE / 2),
    "abs": lambda read, term: read.larger(term, -term),
    "max": lambda read, *terms: reduce(read.larger, terms),
    "min": lambda read, *terms: -reduce(read.larger, [-term for term in terms]),
    "floor": Reader.floor,
    "ceil": lambda read, term: -read.floor(-term),
    "factorial": Reader.factorial,
    "binomial": Reader.binomial,
    "sinh": lambda read, term: (read.exp(term) - read.exp(-term)) / 2,
    "cosh": lambda read, term: (read.exp(term) + read.exp(-term)) / 2,
    "tanh": lambda read, term: 1 - 2 / (read.exp(term * 2) + 1),
    "kl": Reader._kl,
}
"""Operators that are defined only where all their arguments are."""
