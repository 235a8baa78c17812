"""Using the lemmas that a claim cites: at which values, and on which part of the region."""

from collections.abc import Iterator, Mapping
from itertools import islice, permutations

from boundcheck.algebra.term_trees import term_tree
from boundcheck.claims.problem import Problem
from boundcheck.kernel.goals import Goal, Lemma
from boundcheck.kernel.library import CLASSICAL
from boundcheck.language.tree import Expr, Op, Var, fresh_name, substitute, variables, walk
from boundcheck.search.prove import shapes
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, samples, split

Values = dict[str, Expr]
Request = tuple[str, Mapping[str, Expr]]
"""A lemma's name in the library, and the values that the user gave for it."""

_MOST_INSTANCES = 4


def citations(goal: Goal, problem: Problem, requests: list[Request]) -> Iterator[Plan]:
    """For each likely instance: the citation, or a split on an assumption that holds only in part."""
    for name, given in requests:
        if (lemma := CLASSICAL.get(name) or goal.library.lemmas.get(name)) is None:
            continue
        plans = (_citation(goal, name, lemma, values) for values in _instances(goal, problem, lemma, given))
        yield from islice(dict.fromkeys(filter(None, plans)), _MOST_INSTANCES)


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
        if all(name in values and variables(values[name]) <= set(problem.variables) for name in names):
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
