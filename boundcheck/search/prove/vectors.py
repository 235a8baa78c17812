"""Moves for vectors. A goal that is linear in inner products and function values is a non-negative combination
of the hypotheses plus a sum of squared norms, if it holds in every dimension. The multipliers are found exactly,
as formulas in the parameters: where a form that is never negative has a zero on its diagonal, that row is zero.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, ZERO
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term, total, variable
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.proofs import apply
from boundcheck.kernel.rules.citing import PLACE
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Op, number, op, substitute
from boundcheck.search.prove import linear
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, Sketch, chain, stated
from boundcheck.search.prove.samples import Samples, samples_of
from boundcheck.search.prove.theories.hypotheses import function_facts

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

_MOST_USED = 4
_MOST_SUBSETS = 500
Premise = tuple[Fact, Plan | None]


def _is_dot(atom: Atom) -> bool:
    return atom.kind == "dot"


def vector_with_square(square: Term) -> Term | None:
    """A vector whose squared length is a multiple of this term."""
    dots = [atom for atom in square.atoms if _is_dot(atom)]
    if not dots or any(
        len(key) != 1 or next(iter(key))[1] != 1 for key in linear.by_monomial(square.numerator, _is_dot)
    ):
        return None
    shadow = square.replace({atom: atom.args[0] * atom.args[1] for atom in dots})
    own = [
        (factor, power)
        for factor, power in shadow.factors()[1]
        if any(a.kind == "vector" for a in factor.atoms)
    ]
    return own[0][0] if len(own) == 1 and own[0][1] == 2 else None


def _squares(fact: Fact) -> Term:
    """norm(v) == 0 is about the square."""
    root = fact.term.atom or (-fact.term).atom
    return root.args[0] if root is not None and root.kind == "root" else fact.term


def identifications(goal: Goal, *, of_gradients: bool = False) -> Iterator[tuple[Atom, Term, Sketch]]:
    """An equation between vectors removes one of them: the latest term of a sequence, or a plain variable.

    A gradient is removed last, as each lemma about its function would bring it back.
    """
    for fact in goal.context.facts:
        square = _squares(fact)
        if fact.signs == ZERO and (vector := vector_with_square(square)) is not None:
            atoms = [
                atom
                for atom in vector.atoms
                if atom.kind == "vector" and 0 not in goal.context.signs(vector.partial(atom))
            ]
            inner = {inner for atom in vector.atoms for arg in atom.args for inner in arg.all_atoms}
            atoms = [atom for atom in atoms if atom not in inner]
            for atom in sorted(atoms, key=_lateness)[-1:]:
                if (getattr(atom.label, "name", "") == "grad") == of_gradients:
                    value = atom.term - vector / vector.partial(atom)
                    with suppress(*DEAD_ENDS):
                        yield atom, value, _identifying(goal, fact, atom, value)


def _identifying(goal: Goal, equation: Fact, atom: Atom, value: Term) -> Sketch:
    zero = Fact(elementary.dot(atom.term - value, atom.term - value), NOT_POSITIVE)
    args = (atom_tree(atom), term_tree(value))
    if goal.context.knows(zero):
        return Sketch("identify", args, tuple(apply(goal, "identify", args)))
    side, rest = apply(goal, "have", (stated(zero),))
    norms = [term_tree(equation.term)] * (1 if _squares(equation) == equation.term else 2)
    scale = side.inequality.term / equation.term ** len(norms)
    reason = Step("combination", (number(1), op("*", term_tree(scale), *norms)))
    apply(side, reason.rule, reason.args)
    return Sketch(
        "have", (stated(zero),), (reason, Sketch("identify", args, tuple(apply(rest, "identify", args))))
    )


def _lateness(atom: Atom) -> tuple[object, ...]:
    index = atom.args[0] if atom.args and getattr(atom.label, "name", "") == "at" else None
    return (
        getattr(atom.label, "name", "") not in ("grad", "sum"),
        index.constant if index is not None else 0,
        atom.key,
    )


def by_squaring(search: "Search", goal: Goal) -> Iterator[Plan]:
    target = goal.inequality
    norms = [
        atom for atom in target.term.atoms if atom.kind == "root" and any(map(_is_dot, atom.args[0].atoms))
    ]
    for norm in norms[:1] if len(norms) <= 2 else ():
        if (parts := target.term.linear(norm)) is not None:
            larger = parts[1] if -1 in goal.context.signs(parts[0]) else parts[0] * norm.term
            yield Plan("powers", (term_tree(larger), number(2)))


def linear_form(fact: Fact, goal: Goal) -> Premise | None:
    """The fact, or what squaring makes of a bound on a norm, if that is linear in inner products and values."""
    term, first = fact.term, None
    roots = [atom for atom in term.atoms if atom.kind == "root" and any(map(_is_dot, atom.args[0].atoms))]
    if len(roots) == 1 and (parts := term.linear(roots[0])) and fact.signs != NOT_ZERO and parts[1]:
        if 1 in goal.context.signs(parts[0]) and fact.signs != ZERO:
            return None
        term = parts[1] ** 2 - parts[0] ** 2 * roots[0].args[0]
        first = Plan("have", (stated(Fact(term, ZERO if fact.signs == ZERO else NOT_NEGATIVE)),))
    keys = linear.by_monomial(term.numerator, _is_unknown)
    plain = all(len(key) <= 1 and all(power == 1 for _, power in key) for key in keys) and any(keys)
    hidden = any(_is_unknown(inner) for atom in term.atoms if atom.smooth for inner in atom.term.all_atoms)
    return (Fact(term, fact.signs), first) if plain and not hidden and fact.signs != NOT_ZERO else None


def _is_unknown(atom: Atom) -> bool:
    return atom.kind in ("dot", "value", "opaque")


def by_multipliers(search: "Search", goal: Goal) -> Iterator[Plan]:
    assert isinstance(goal.target, Fact)
    lemmas, known, last = (
        list(function_facts(goal, Kind.FUNCTION_OF_VECTOR)),
        dict[Atom, Term](),
        list[Plan](),
    )
    while found := next(identifications(goal, of_gradients=True), None):
        atom, known[atom], way = found
        last += [Plan("have", way.args)] * (way.rule == "have")
        last.append(Plan("identify", (atom_tree(atom), term_tree(known[atom]))))
        (goal,) = way.holes()
    assert isinstance(goal.target, Fact)
    target = goal.target.term
    if linear_form(goal.target, goal) != (
        goal.target,
        None,
    ):
        return
    premises = [
        each
        for fact in goal.context.facts
        if vector_with_square(fact.term) is None and (each := linear_form(fact, goal))
    ]
    if not lemmas and not any(
        map(
            _is_dot,
            (atom for each in (goal.target, *(fact for fact, _ in premises)) for atom in each.term.atoms),
        )
    ):
        return
    for name, values in lemmas:
        with suppress(*DEAD_ENDS):
            search.budget.spend(3000)
            fact, *_ = goal.reader(assuming=True).facts(substitute(CLASSICAL[name].show, values))
            fact = Fact(elementary.rewrite(fact.term, known, goal.context.signs), fact.signs).upright()
            if linear_form(fact, goal) == (fact, None):
                premises.append((fact, cited(name, **values)))
    points = samples_of(goal.context.with_defined(total([target, *(fact.term for fact, _ in premises)])))
    needed = {atom for atom in target.atoms if _is_unknown(atom) and not _is_dot(atom)}
    subsets = (chosen for size in range(_MOST_USED + 1) for chosen in combinations(premises, size))
    tried = 0
    for chosen in subsets:
        used = [
            atom for fact, _ in chosen for atom in fact.term.atoms if _is_unknown(atom) and not _is_dot(atom)
        ]
        if not needed <= set(used) or any(used.count(atom) == 1 for atom in set(used) - needed):
            continue
        if (tried := tried + 1) > _MOST_SUBSETS:
            return
        with suppress(*DEAD_ENDS):
            for weights in _Multipliers(search, target, [fact for fact, _ in chosen], points).solutions():
                yield _plan(goal, chosen, weights, last)
                break


def _plan(goal: Goal, chosen: tuple[Premise, ...], weights: list[Term], last: list[Plan]) -> Plan:
    rest = goal.inequality.term - total(
        weight * fact.term for weight, (fact, _) in zip(weights, chosen, strict=True)
    )
    summands = [
        op("*", term_tree(rest.partial(atom)), op("dot", *map(term_tree, atom.args)))
        for atom in rest.atoms
        if _is_dot(atom)
    ]
    firsts = [first for _, first in chosen if first]
    steps = (
        [each for each in firsts if each.rule == "cite"]
        + last
        + [each for each in firsts if each.rule != "cite"]
    )
    steps += [Plan("coordinatewise", tuple(summands))] * bool(summands)
    return chain(*steps) if steps else Plan("generalize")


class _Multipliers:
    def __init__(self, search: "Search", target: Term, facts: list[Fact], points: Samples) -> None:
        self._budget, self._facts, self._points = search.budget, facts, points
        self._unknown = [variable(f" weight {place}") for place in range(len(facts))]
        rest = target - total(weight * fact.term for weight, fact in zip(self._unknown, facts, strict=True))
        self._budget.spend(1500)
        keyed = {
            (next(iter(key))[0] if key else None): value / rest.denominator
            for key, value in linear.by_monomial(rest.numerator, _is_unknown).items()
        }
        self._equations = [value for atom, value in keyed.items() if atom is not None and not _is_dot(atom)]
        self._constant = keyed.get(None, Term.of(0))
        dots = {atom: value for atom, value in keyed.items() if atom is not None and _is_dot(atom)}
        vectors = list(dict.fromkeys(arg for atom in dots for arg in atom.args))
        self._matrix = [[Term.of(0)] * len(vectors) for _ in vectors]
        for atom, value in dots.items():
            i, j = map(vectors.index, atom.args)
            self._matrix[i][j] = self._matrix[j][i] = value if i == j else value / 2

    def solutions(self) -> Iterator[list[Term]]:
        return self._solved(self._equations, self._unknown, self._matrix, self._constant, [], 0)

    def _free(self, term: Term) -> list[Atom]:
        return [atom for atom in term.atoms if atom.term in self._unknown]

    def _solved(
        self,
        equations: list[Term],
        weights: list[Term],
        matrix: list[list[Term]],
        constant: Term,
        pivots: list[Term],
        depth: int,
    ) -> Iterator[list[Term]]:
        self._budget.spend(300 + 60 * len(matrix) ** 2)
        equations = [each for each in equations if each]
        equations += [entry for i, row in enumerate(matrix) if not row[i] for entry in row if entry]
        if equations:
            factors = [factor for factor, power in equations[0].factors()[1] if power > 0]
            for factor, atom in [(each, own) for each in factors for own in self._free(each)[-1:]]:
                if (parts := factor.linear(atom)) is not None:
                    value = {atom: -parts[1] / parts[0]}
                    others, own, kept = (
                        [each.replace(value) for each in terms] for terms in (equations[1:], weights, pivots)
                    )
                    if all(own):
                        rows = [[entry.replace(value) for entry in row] for row in matrix]
                        yield from self._solved(others, own, rows, constant.replace(value), kept, depth)
            return
        signed = [weight for weight, fact in zip(weights, self._facts, strict=True) if fact.signs != ZERO]
        diagonal = [row[i] for i, row in enumerate(matrix)]
        if any(
            -1 in self._points.seen(each)
            for each in (*signed, *diagonal, constant, *pivots)
            if not self._free(each)
        ):
            return
        fixed = [i for i, entry in enumerate(diagonal) if entry and not self._free(entry)]
        varying = [entry for entry in (constant, *diagonal) if self._free(entry)]
        if not any(map(self._free, weights)) and not fixed:
            yield weights
        for entry in list(dict.fromkeys(varying))[:4] if depth < 4 else ():
            yield from self._solved([entry], weights, matrix, constant, pivots, depth + 1)
            if (
                entry.top.total_degree() > 1
                and (slope := entry.partial(self._free(entry)[0]))
                and self._free(slope)
            ):
                yield from self._solved([slope], weights, matrix, constant, pivots, depth + 1)
        for p in fixed[:1]:
            rest = [i for i in range(len(matrix)) if i != p]
            schur = [[matrix[i][j] - matrix[i][p] * matrix[p][j] / matrix[p][p] for j in rest] for i in rest]
            yield from self._solved([], weights, schur, constant, [*pivots, matrix[p][p]], depth)


def by_cauchy_schwarz(search: "Search", goal: Goal) -> Iterator[Plan]:
    """For the vectors whose norms the goal speaks of, and for those of its inner products."""
    assert isinstance(goal.target, Fact)
    terms = [goal.target.term, *(fact.term for fact in goal.context.facts)]
    roots = (atom.args[0] for term in terms for atom in term.all_atoms if atom.kind == "root")
    normed = list(dict.fromkeys(filter(None, map(vector_with_square, roots))))[:4]
    plain = list(
        dict.fromkeys(arg for atom in goal.target.term.all_atoms if _is_dot(atom) for arg in atom.args)
    )
    lipschitz = [
        cited(name, **values)
        for name, values in function_facts(goal, Kind.FUNCTION_OF_VECTOR)
        if name in ("lipschitz", "smooth", "convex", "subgradient_bound")
    ]
    pairs = [cited("dot_norms", u=u, v=v) for u, v in combinations(normed, 2)]
    yield from pairs
    if len(pairs) > 1:
        yield chain(*pairs)
    if 2 <= len(plain) <= 4:
        yield chain(*(cited("dot_bound", u=u, v=v) for u, v in combinations(plain, 2)))
    if 0 < len(lipschitz) <= 8:
        yield chain(*lipschitz, *pairs)
    for atom in (atom for atom in goal.target.term.all_atoms if atom.kind == "vector"):
        if isinstance(tree := atom_tree(atom), Op) and tree.name == "sum":
            shape = {"v": substitute(tree.args[0], {"_i": PLACE}), "m": tree.args[2], "n": tree.args[3]}
            yield cited("triangle_sum", **shape)
            yield from [chain(*(cited("dot_sum", u=u, **shape) for u in plain))] if plain else ()
            for each in goal.hypotheses:
                if isinstance(each, Op) and each.name == "convex":
                    yield cited("jensen_sum", f=each.args[0], **shape)
