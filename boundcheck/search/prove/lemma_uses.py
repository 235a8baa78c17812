"""Citing the library: a lemma is tried where its parts look like the goal's."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

from flint import fmpq

from boundcheck.algebra.context import Fact
from boundcheck.algebra.evaluation import QUICK, Evaluator
from boundcheck.algebra.term_trees import atom_tree
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.exact.outcomes import Undecided
from boundcheck.kernel.goals import Goal, Lemma
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.rules import logic
from boundcheck.kernel.rules.citing import instance
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    BINDERS,
    Expr,
    Op,
    Var,
    number,
    op,
    operators,
    replaced,
    scoped,
    variables,
    walk,
)
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import Values, matches
from boundcheck.search.prove.plans import DEAD_ENDS, Plan

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

_HEADS = ({*BINDERS, "E", "P"} - {"forall", "for_real"}) | {
    "erfc",
    "log_gamma",
    "digamma",
    "trigamma",
    "zeta",
}
_BY_OTHER_MOVES = (
    "sum_",
    "series_",
    "integral_",
    "term_",
    "markov",
    "stirling",
    "product_positive",
    "product_not",
    "binomial_sum",
)
"""These take a point or a shift that no match gives."""
_MOST_MATCHES = 120


def parts_of(expr: Expr, heads: set[str] = _HEADS) -> list[Op]:
    """The outermost binders and special functions."""
    if not isinstance(expr, Op) or expr.name in ("forall", "for_real"):
        return []
    if expr.name in heads:
        return [expr]
    return list(dict.fromkeys(each for part, _ in scoped(expr) for each in parts_of(part, heads)))


@cache
def _mentioning(head: str) -> list[str]:
    """Without parsing the whole library."""
    word = {"E": "E[", "P": "P["}.get(head, f"{head}(")
    return [
        name
        for name, claim in CLASSICAL.claims.items()
        if word in claim.show and not name.startswith(_BY_OTHER_MOVES)
    ]


def _kinds(lemma: Lemma) -> dict[str, Kind]:
    return dict.fromkeys(lemma.variables, Kind.NUMBER) | dict(lemma.sorts)


def instances(lemma: Lemma, wanted: list[Op], others: list[Op], heads: set[str] = _HEADS) -> Iterator[Values]:
    """Values under which one of the conclusion's parts is a wanted one, and its other parts are known ones."""
    kinds, shown = _kinds(lemma), parts_of(lemma.show, heads)
    patterns = list(
        dict.fromkeys([*shown, *(part for each in lemma.assumptions for part in parts_of(each, heads))])
    )

    def completed(values: Values, left: list[Op], used: list[Op]) -> Iterator[Values]:
        left = [pattern for pattern in left if not pattern.free <= values.keys()]
        if not left:
            yield values
            return
        plain = left[0].name == "sum" and used[0].name == "sum"
        for tree in (*wanted, *others, *([op("sum", number(1), *used[0].args[1:])] if plain else [])):
            if tree not in used and (found := matches(left[0], tree, kinds, values)) is not None:
                assert isinstance(tree, Op)
                yield from completed(found, left[1:], [*used, tree])

    for pattern in shown:
        for tree in wanted:
            if (values := matches(pattern, tree, kinds, {})) is not None:
                yield from completed(values, patterns, [tree])


def _plans(goal: Goal, wanted: list[Op], others: list[Op]) -> Iterator[Plan]:
    names = dict.fromkeys(name for tree in wanted for name in _mentioning(tree.name))
    seen: list[tuple[str, Values]] = []
    for name in names:
        lemma = CLASSICAL[name]
        for values in islice(instances(lemma, wanted, others), _MOST_MATCHES):
            if (
                values.keys() == lemma.variables
                and (name, values) not in seen
                and seems_to_apply(goal, lemma, values)
            ):
                seen.append((name, values))
                yield cited(name, **values)


def about(goal: Goal, binder: Op) -> Iterator[Plan]:
    return _plans(goal, [binder], [])


def on_binders(search: "Search", goal: Goal) -> Iterator[Plan]:
    assert isinstance(goal.target, Fact)
    trees = {
        atom: tree
        for atom in logic.arbitrary_atoms(goal)
        if isinstance(tree := atom_tree(atom), Op) and tree.name in _HEADS
    }
    wanted = [tree for atom, tree in trees.items() if atom in goal.target.term.all_atoms] or list(
        trees.values()
    )
    search.budget.spend(5000 * len(trees))
    yield from _plans(goal, wanted, [tree for tree in trees.values() if tree not in wanted])


def on_functions(goal: Goal) -> Iterator[Plan]:
    assert isinstance(goal.target, Fact)
    atoms = [
        atom
        for atom in goal.target.term.all_atoms
        if atom.function and atom.kind in _HEADS and atom.variables
    ]
    yield from _plans(goal, [tree for tree in map(atom_tree, atoms) if isinstance(tree, Op)], [])


def seems_to_apply(goal: Goal, lemma: Lemma, values: Mapping[str, Expr]) -> bool:
    """Whether what the lemma asks of each term holds when the terms of the sequences are numbers between 0 and 1."""
    with suppress(*DEAD_ENDS):
        owed, _ = instance(goal, lemma, values)
        conditions = (each.args[0] for each in owed if isinstance(each, Op) and each.name == "forall")
        return all(map(_seems_true, conditions))
    return False


def _seems_true(condition: Expr) -> bool:
    terms = [
        part
        for part in dict.fromkeys(walk(condition))
        if isinstance(part, Op) and part.name in ("at", "norm", "dot")
    ]
    if len({term.args[0] for term in terms}) < len(terms) or operators(condition) & {
        *BINDERS,
        "E",
        "P",
        "apply",
    }:
        return True
    plain, random = (
        replaced(condition, {term: Var(f" {place}") for place, term in enumerate(terms)}),
        Random(0),
    )
    if sum(isinstance(part, Op) and part.name in ("==", "<=", ">=", "<", ">") for part in walk(plain)) < 3:
        return True  # a lone condition is likely to be a hypothesis
    for _ in range(5):
        point = {name: fmpq(random.randrange(1, 100), 101) for name in sorted(variables(plain))}
        with suppress(Undecided):
            if not Evaluator(BUILTINS, ladder=QUICK[:1]).holds(plain, point):
                return False
    return True
