"""Citing the library: a lemma is tried where its parts look like the goal's."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from boundcheck.algebra.context import Fact
from boundcheck.algebra.term_trees import atom_tree
from boundcheck.kernel.goals import Goal, Lemma
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.rules import logic
from boundcheck.kernel.rules.citing import PLACE
from boundcheck.language.parsing import parse
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    BINDERS,
    Expr,
    Op,
    Var,
    body_at,
    fresh_name,
    names_in,
    number,
    op,
    operators,
    replaced,
    scoped,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import Values, matches
from boundcheck.search.prove.plans import Plan
from boundcheck.search.prove.shadows import fails_in_shadow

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
    "jensen_",
    "one_copy",
    "two_copies",
    "markov",
    "stirling",
    "product_positive",
    "product_not",
    "binomial_sum",
)
"""These take a point or a shift that no match gives."""
_TELLING = {"prod", "max_over"}
"""A lemma about one of these is of no use to a goal without it."""
_RARE = 13
"""A pattern with so many parts does not match by chance."""
_MOST_MATCHES = 120


def parts_of(expr: Expr) -> list[Op]:
    """The outermost binders and special functions."""
    if not isinstance(expr, Op) or expr.name in ("forall", "for_real"):
        return []
    if expr.name in _HEADS:
        return [expr]
    return list(dict.fromkeys(each for part, _ in scoped(expr) for each in parts_of(part)))


@cache
def _mentioning(head: str) -> list[str]:
    """Without parsing the whole library."""
    word = {"E": "E[", "P": "P["}.get(head, f"{head}(")
    return [
        name
        for name, claim in CLASSICAL.claims.items()
        if word in claim.show and not name.startswith(_BY_OTHER_MOVES)
    ]


@cache
def _detail(name: str) -> int:
    return max((each.size for each in parts_of(parse(CLASSICAL.claims[name].show))), default=0)


def _has_vectors(sorts: Mapping[str, Kind]) -> bool:
    return any(Kind.VECTOR in (kind, kind.term) for kind in sorts.values())


def _kinds(lemma: Lemma) -> dict[str, Kind]:
    return dict.fromkeys(lemma.variables, Kind.NUMBER) | dict(lemma.sorts)


def instances(lemma: Lemma, wanted: list[Op], others: list[Op], least: int = 0) -> Iterator[Values]:
    """Values under which one of the conclusion's parts is a wanted one, and its other parts are known ones."""
    kinds, shown = _kinds(lemma), parts_of(lemma.show)
    patterns = list(dict.fromkeys([*shown, *(part for each in lemma.assumptions for part in parts_of(each))]))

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

    for pattern in (each for each in shown if each.size >= least):
        for tree in wanted:
            if (values := matches(pattern, tree, kinds, {})) is not None:
                yield from completed(values, patterns, [tree])


def _plans(
    goal: Goal, wanted: list[Op], others: list[Op], budget: Budget | None = None, least: int = 0
) -> Iterator[Plan]:
    mentioning = dict.fromkeys(name for tree in wanted for name in _mentioning(tree.name))
    names = sorted((name for name in mentioning if _detail(name) >= least), key=lambda name: -_detail(name))
    present = operators(*wanted, *others)
    seen: list[tuple[str, Values]] = []
    for name in names:
        lemma = CLASSICAL[name]
        if operators(lemma.show, *lemma.assumptions) & (_TELLING - present):
            continue
        if _has_vectors(lemma.sorts) and not _has_vectors(goal.library.scope.sorts):
            continue
        for values in islice(instances(lemma, wanted, others, least), _MOST_MATCHES):
            if values.keys() == lemma.variables and (name, values) not in seen:
                seen.append((name, values))
                if budget:
                    budget.spend(1000)
                if seems_to_apply(goal, lemma, values):
                    yield cited(name, **values)


def about(goal: Goal, binder: Op) -> Iterator[Plan]:
    return _plans(goal, [binder], [])


def on_rare_shapes(search: "Search", goal: Goal) -> Iterator[Plan]:
    return on_binders(search, goal, _RARE)


def on_binders(search: "Search", goal: Goal, least: int = 0) -> Iterator[Plan]:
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
    others = [tree for tree in trees.values() if tree not in wanted]
    yield from _plans(goal, wanted, others, search.budget, least)


def on_functions(goal: Goal) -> Iterator[Plan]:
    assert isinstance(goal.target, Fact)
    atoms = [
        atom
        for atom in goal.target.term.all_atoms
        if atom.function and atom.kind in _HEADS and atom.variables
    ]
    yield from _plans(goal, [tree for tree in map(atom_tree, atoms) if isinstance(tree, Op)], [])


def seems_to_apply(goal: Goal, lemma: Lemma, values: Mapping[str, Expr]) -> bool:
    """Whether what the lemma asks of each term has no plain counterexample."""
    for each in lemma.assumptions:
        if isinstance(each, Op) and each.name == "forall":
            index = Var(fresh_name("i", goal.variables | names_in(each, *values.values())))
            condition = body_at(each, index)
            terms: dict[Expr, Expr] = {
                part: substitute(values[min(variables(part.args[0]))], {PLACE.name: part.args[1]})
                for part in walk(condition)
                if isinstance(part, Op) and part.name == "at"
            }
            ends = (substitute(end, values) for end in each.args[2:])
            if fails_in_shadow(goal.showing(op("forall", replaced(condition, terms), index, *ends))):
                return False
    return True
