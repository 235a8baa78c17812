"""Verdicts on claims with unnamed constants: values that work, or a family of points that defeats every value."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from flint import fmpq

from boundcheck.algebra.context import Context
from boundcheck.algebra.eventually import EventualReader
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.problem import Problem, read_number
from boundcheck.claims.sorts import Sorts, is_total
from boundcheck.exact.outcomes import Undefined
from boundcheck.kernel import points
from boundcheck.kernel.evidence import part, texts
from boundcheck.kernel.findings import Evidence, Finding, Rejected
from boundcheck.kernel.proofs import Reliance, first_goal
from boundcheck.language.names import is_name
from boundcheck.language.parsing import parse
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import RELATIONS, Expr, Op, conjuncts, is_condition, op, substitute, variables
from boundcheck.runtime.budget import Budget

_MOST_SPLITS = 5
_STRICT = ("+", "*", "neg", "/", "abs", *RELATIONS)


def restrictions(problem: Problem) -> list[Expr]:
    """The assumptions about the constants alone."""
    fixed = problem.constants.keys() | problem.parameters
    return [
        each
        for each in problem.assumptions
        if variables(each) <= fixed and variables(each) & problem.constants.keys()
    ]


def with_values(problem: Problem, values: Mapping[str, Expr]) -> Problem:
    """The ordinary claim that these values of the constants work."""
    kinds = dict.fromkeys(problem.integers, Kind.INTEGER)
    own, moving = restrictions(problem), {name for name, value in values.items() if variables(value)}
    for name, value in values.items():
        if name in problem.integers and Sorts(BUILTINS, kinds).of(value) is not Kind.INTEGER:
            raise Rejected(f"{name} is not an integer")
        if not is_total(value):
            Reader(Context(), problem.scope).term(value)
    others = tuple(each for each in problem.assumptions if each not in own)
    if any(variables(each) & moving for each in others):
        raise Rejected("a constant that restricts the domain must be a number")
    return replace(problem, show=op("and", *own, problem.show), assumptions=others, constants={}).at(values)


def chosen(problem: Problem, evidence: Evidence, accept: Callable[[Problem, Evidence], Finding]) -> Finding:
    written = texts(evidence, "values")
    if written.keys() != problem.constants.keys():
        raise Rejected("the values are not exactly those of the claim's constants")
    values = {name: read_number(text, problem.parameters) for name, text in written.items()}
    finding = accept(with_values(problem, values), part(evidence, "evidence", dict))
    if finding.verdict != "proved":
        raise Rejected("the claim is not proved for these values")
    return replace(
        finding,
        evidence=evidence,
        constants={problem.constants[name]: written[name] for name in problem.constants},
    )


def family(problem: Problem, evidence: Evidence, budget: Budget) -> Finding:
    """Whatever the constants, for all large integers t the point is in the domain and the claim is false there.

    With `weaker` and its `steps`, it is a consequence of the claim that is false there.
    """
    t, written, reliance = part(evidence, "parameter", str), texts(evidence, "witness"), Reliance()
    if not is_name(t) or t in problem.constants or problem.sorts or problem.classes:
        raise Rejected("a family of points is for a claim about numbers, and needs a parameter of its own")
    if written.keys() != set(problem.variables) - problem.constants.keys():
        raise Rejected("the family does not give exactly the claim's variables")
    free = frozenset({t, *problem.constants})
    values = {
        name: read_number(text, frozenset() if name in problem.parameters else free)
        for name, text in written.items()
    }
    failing = problem.show
    if weaker := part(evidence, "weaker", str, ""):
        failing = parse(weaker, declared=problem.variables)
        if not is_condition(failing) or not variables(failing) <= set(problem.variables):
            raise Rejected("a condition on the claim's variables was expected")
        implied = op("or", op("not", problem.show), failing)
        reliance.check(
            first_goal(problem.with_free_constants(), {}, implied), part(evidence, "steps", list), budget
        )
    defeat(problem, values, t, failing, budget)
    return Finding(
        verdict="refuted",
        method="a family of points",
        witness={name: written[name] for name in problem.variables if name in written},
        detail=f"for all large integers {t}, whatever {', '.join(problem.constants)} may be",
        trusts=points.trusted(problem, *reliance.trusts),
        leaves=tuple(reliance.leaves),
        evidence=evidence,
    )


def defeat(problem: Problem, values: Mapping[str, Expr], t: str, failing: Expr, budget: Budget) -> None:
    """`Rejected`, unless in the end the family is in the domain and the condition is false on it."""
    whole = problem.integers.intersection(problem.constants)
    sorts = Sorts(BUILTINS, dict.fromkeys({t, *whole}, Kind.INTEGER))
    if any(sorts.of(value) is not Kind.INTEGER for name, value in values.items() if name in problem.integers):
        raise Rejected("an integer variable is not given an integer")
    own, given = restrictions(problem), Reader(Context(whole), problem.scope, assuming=True)
    for each in own:
        given.facts(substitute(each, values))

    def on(context: Context, splits: int) -> None:
        budget.spend(3000)
        read = EventualReader(Reader(context, problem.scope), t, fmpq(3), whole=True)
        try:
            for value in values.values():
                read.term(value)
            inside = all(
                read.truth(substitute(each, values)) for each in problem.assumptions if each not in own
            )
            if not inside or read.truth(substitute(failing, values)):
                raise Rejected("the family leaves the domain, or the claim holds on it")
        except Unsettled as unsettled:
            if not splits or t in unsettled.fact.term.variables:
                raise
            for fact in (unsettled.fact, unsettled.fact.negation()):
                if not (part := context.with_facts([fact])).impossible:
                    on(part, splits - 1)

    if given.context.impossible:
        raise Rejected("no value of the constants is allowed")
    on(given.context, _MOST_SPLITS)


def without_value(problem: Problem, witness: Mapping[str, str], budget: Budget, method: str) -> Finding:
    """`undefined` at a point, by a part of the claim that no constant enters, and in a domain that none changes."""
    own = restrictions(problem)
    if any(variables(each) & problem.constants.keys() for each in problem.assumptions if each not in own):
        raise Rejected("one point does not defeat every value of the constants")
    finding = points.counterexample(problem, witness, budget, method)
    at = points.Examined(problem, witness, {}, budget)
    for each in constant_free_parts(problem) if finding.verdict == "undefined" else ():
        try:
            at.evaluator.holds(op("==", op("*", each, _ZERO), _ZERO), at.point)
        except Undefined:
            return replace(
                finding, witness={k: v for k, v in finding.witness.items() if k not in problem.constants}
            )
    raise Rejected("one point does not defeat every value of the constants")


def constant_free_parts(problem: Problem) -> list[Expr]:
    """The largest parts without constants that must have values for the claim to hold."""
    found, pending = [], list(conjuncts(problem.show)[:1])
    while pending:
        each = pending.pop()
        if not is_condition(each) and variables(each).isdisjoint(problem.constants):
            found.append(each)
        elif isinstance(each, Op) and each.name in _STRICT:
            pending += each.args
    return found


_ZERO = parse("0")
