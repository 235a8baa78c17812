"""Using the lemmas that a claim cites: at which values, and on which part of the region."""

from collections.abc import Iterator, Mapping
from itertools import islice, permutations, product

from boundcheck.algebra.term_trees import term_tree
from boundcheck.claims.problem import Problem
from boundcheck.kernel.goals import Goal, Lemma
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.rules.logic import is_hypothesis
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import OVER_INTEGERS, Expr, Op, Var, fresh_name, op, substitute, variables, walk
from boundcheck.search.prove import shapes
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import matches
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, samples, split

Values = dict[str, Expr]
Request = tuple[str, Mapping[str, Expr]]
"""A lemma's name in the library, and the values that the user gave for it."""

_MOST_INSTANCES = 4
_MOST_PARTS = 60
_TELLING = 4
"""A smaller part would match by chance."""


def citations(goal: Goal, problem: Problem, requests: list[Request]) -> Iterator[Plan]:
    """For each likely instance: the citation, or a split on an assumption that holds only in part."""
    for name, given in requests:
        if (lemma := CLASSICAL.get(name) or goal.library.lemmas.get(name)) is None:
            continue
        found = (_with_objects if lemma.sorts else _instances)(goal, problem, lemma, given)
        plans = (
            _citation(goal, name, lemma, values)
            if _names(values) <= goal.variables | set(problem.variables)
            else _at_every_index(goal, problem, lemma, values)
            for values in found
        )
        yield from islice(dict.fromkeys(filter(None, plans)), _MOST_INSTANCES)


def _names(values: Values) -> frozenset[str]:
    return frozenset[str]().union(*map(variables, values.values()))


def _at_every_index(goal: Goal, problem: Problem, lemma: Lemma, values: Values) -> Plan | None:
    """For values such as x[t], where t is an index of the claim: first the conclusion for each t of its range."""
    indices = _names(values) - goal.variables
    for part in (part for tree in (*problem.assumptions, problem.show) for part in walk(tree)):
        if isinstance(part, Op) and part.name in OVER_INTEGERS and variables(part.args[1]) == indices:
            statement = op("forall", substitute(lemma.show, values), *part.args[1:])
            known = is_hypothesis(goal.target) if isinstance(goal.target, Op) else False
            return (
                None
                if known or statement in goal.hypotheses
                else Plan("lemma", (statement,)) >> Plan("assume")
            )
    return None


def _with_objects(goal: Goal, problem: Problem, lemma: Lemma, given: Mapping[str, Expr]) -> Iterator[Values]:
    """The user's values; then those that make the lemma's parts the claim's; then the claim's own names."""
    kinds = dict.fromkeys(lemma.variables, Kind.NUMBER) | dict(lemma.sorts)
    same = {
        name: problem.definitions.get(name, Var(name))
        for name in kinds
        if name in problem.definitions
        or (name in goal.variables and problem.sorts.get(name, Kind.NUMBER) == kinds[name])
    }
    if kinds.keys() <= {*same, *given}:
        yield {name: (same | dict(given))[name] for name in sorted(kinds)}
    patterns, parts = (
        sorted(
            dict.fromkeys(part for tree in trees for part in walk(tree) if isinstance(part, Op)),
            key=lambda part: -part.size,
        )
        for trees in ((lemma.show, *lemma.assumptions), (problem.show, *problem.assumptions))
    )
    values = dict(given)
    for pattern, part in product(patterns[:_MOST_PARTS], parts[:_MOST_PARTS]):
        if pattern.name == part.name and pattern.size >= _TELLING and not pattern.free <= values.keys():
            values = matches(pattern, part, kinds, values) or values
    if kinds.keys() <= {*same, *values}:
        yield {name: (same | values)[name] for name in sorted(kinds)}


def _citation(goal: Goal, name: str, lemma: Lemma, values: Values) -> Plan | None:
    partly = None
    for assumption in lemma.assumptions:
        try:
            facts = goal.reader().facts(substitute(assumption, values))
        except DEAD_ENDS:
            continue
        for fact in facts:
            failing = samples(goal.aiming(fact)).failing(fact)
            if failing.all():
                return None
            partly = partly or (split(fact) if failing.any() else None)
    return partly or cited(name, **values)


def _instances(goal: Goal, problem: Problem, lemma: Lemma, given: Mapping[str, Expr]) -> Iterator[Values]:
    """The user's values; then the claim's own names; then whatever makes parts of the two look alike."""
    names = sorted(lemma.variables)
    own = {**{name: Var(name) for name in problem.variables}, **problem.definitions, **given}
    known = {*problem.variables, *problem.sorts}
    guesses: list[Values] = [{}]
    if not given:
        parts = [part for expr in (problem.show, *problem.assumptions) for part in walk(expr)]
        calls = [
            part
            for part in walk(lemma.show)
            if isinstance(part, Op)
            and (part.name == "^" or (part.name.isidentifier() and part.name != "neg"))
        ]
        # A lemma that is written in the claim's own terms is meant as it stands.
        if not (set(names) <= set(own) and not set(calls).isdisjoint(parts)):
            guesses += filter(None, (_alike(goal, call, part) for call in calls for part in parts))
        if not set(names) <= set(own):
            orders = islice(permutations(problem.variables, len(names)), 24)
            guesses += (dict(zip(names, map(Var, order), strict=True)) for order in orders)
    for guess in guesses:
        values = own | guess
        if all(name in values and (name in given or variables(values[name]) <= known) for name in names):
            yield {name: values[name] for name in names}


def _alike(goal: Goal, pattern: Op, part: Expr) -> Values:
    """Values that make the arguments of two calls of one function equal, each solved for its one variable."""
    if not (isinstance(part, Op) and (part.name, len(part.args)) == (pattern.name, len(pattern.args))):
        return {}
    values: Values = {}
    for own, other in zip(pattern.args, part.args, strict=True):
        if len(variables(own)) == 1:
            (name,), unknown = variables(own), fresh_name("unknown", goal.variables)
            read = goal.reader(assuming=True)
            try:
                gap = read.term(substitute(own, {name: Var(unknown)})) - read.term(other)
            except DEAD_ENDS:
                continue
            for zero in shapes.zeros(gap, unknown, read.context)[:1]:
                values[name] = term_tree(zero)
    return values
