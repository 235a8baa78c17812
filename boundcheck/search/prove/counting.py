"""Moves for integers: Stirling's series, tails of binomials, floors, small cases and induction."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

import numpy as np
from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.builtins.laws.moments import TAILS
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.library import CLASSICAL
from boundcheck.language.tree import (
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    infinity,
    minus,
    number,
    op,
    ranged,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.search.prove import shapes
from boundcheck.search.prove.algebra import bounding, cited
from boundcheck.search.prove.plans import DEAD_ENDS, Move, Plan, chain, compared, samples, split, stated

_MOST_SMALL_CASES = 12


def _instance(goal: Goal, name: str, values: dict[str, Term]) -> Fact:
    """What a classical fact says at these values, supposing that it applies."""
    trees = {key: term_tree(value) for key, value in values.items()}
    read = goal.reader(assuming=True)
    for assumption in CLASSICAL[name].assumptions:
        read.facts(substitute(assumption, trees))
    return read.comparison(substitute(CLASSICAL[name].show, trees)).upright()


def _small_case(goal: Goal, term: Term) -> Plan | None:
    """Set apart the least value of an integer."""
    least = goal.context.ranges.of(term).low
    values = samples(goal).value(term)
    if not len(values) or not np.isfinite(values.min()) or values.min() == values.max():
        return None
    cut = fmpq(round(float(values.min()))) if least is None else least
    return split(Fact(term - cut, POSITIVE))


def by_stirling(goal: Goal) -> Iterator[Move]:
    """Replace every log n! by a partial sum of Stirling's series, on the safe side."""
    term = goal.inequality.term
    logs = {
        atom: inner.args[0]
        for atom in term.atoms
        if atom.kind == "log" and (inner := atom.args[0].atom) is not None and inner.kind == "factorial"
    }
    for count in logs.values():
        if not goal.context.knows(Fact(count, POSITIVE)):
            yield Move(4, split(Fact(count, POSITIVE)))
            return
    for orders in ((0, 1), (2, 1), (2, 3)) if logs else ():
        rest, steps, parts = term, [], []
        for atom, count in logs.items():
            for name in (f"stirling_{order}" for order in orders):
                if found := bounding(goal, rest, _instance(goal, name, {"n": count}), atom):
                    parts.append(found[0])
                    steps.append(cited(name, n=count))
                    rest = found[1]
                    break
        if len(parts) < len(logs):
            return
        failing = samples(goal).failing(Fact(rest, NOT_NEGATIVE))
        if not failing.any():
            yield Move(sum(orders) / 2, chain(*steps, *(Plan("summands", (stated(part),)) for part in parts)))
            continue
        for count in logs.values():
            last = samples(goal).value(count)[failing].max()
            if last <= _MOST_SMALL_CASES and (plan := _small_case(goal, count)):
                yield Move(sum(orders) / 2 + last / 4, plan)


def by_markov(goal: Goal) -> Iterator[Move]:
    """Chernoff's method: bound a tail through t^X, at the best t or at one of the textbook ones."""
    term = goal.inequality.term
    for atom in [atom for atom in term.atoms if atom.kind == "tail"][:1]:
        n, p, threshold = atom.args
        if atom.label == TAILS[">"]:
            uses = [("markov_passes", threshold), ("markov_within", threshold)]
        else:
            uses = [("markov_reaches", threshold), ("markov_below", threshold)]
            uses += [("markov_within", threshold - 1)] * goal.context.is_integer(threshold)
        for name, c in uses:
            for t in _markov_bases(goal, n, p, c):
                with suppress(*DEAD_ENDS):
                    values = {"n": n, "p": p, "c": c, "t": t}
                    found = bounding(goal, term, _instance(goal, name, values), atom)
                    if found and -1 not in samples(goal).seen(found[1]):
                        plan = cited(name, **values) >> Plan("summands", (stated(found[0]),))
                        yield Move(len(found[1].all_atoms) / 10, plan)


def _markov_bases(goal: Goal, n: Term, p: Term, c: Term) -> Iterator[Term]:
    """Chernoff's multiplicative choice of t, Hoeffding's, and the best one."""
    with suppress(*DEAD_ENDS):
        yield c / (n * p)
        yield elementary.exp((c / n - p) * 4, goal.context.signs)
        yield c * (1 - p) / (p * (n - c))


def tail_edges(goal: Goal, unfolded: list[Goal]) -> Plan | None:
    """Set apart the cases in which a tail has a closed form, before it is read as an atom."""
    for atom in (atom for each in unfolded for atom in _new_tails(goal, each)):
        n, p, threshold = atom.args
        edges = [p, 1 - p, n - threshold, threshold, *[threshold - 1] * goal.context.is_integer(threshold)]
        for edge in edges:
            if goal.context.signs(edge) >= {0, 1} and samples(goal.aiming(Fact(edge, POSITIVE))).seen(
                edge
            ) - {1}:
                return split(Fact(edge, POSITIVE))
    return None


def _new_tails(goal: Goal, unfolded: Goal) -> list[Atom]:
    """Those that no lemma has spoken of."""
    new = unfolded.context.defined - goal.context.defined
    return sorted((atom for atom in new if atom.kind == "tail"), key=lambda atom: atom.key)


def by_binomial_theorem(goal: Goal) -> Iterator[Move]:
    """Compare two binomial coefficients. Bound one, or a partial sum of them, by (1 + t)^n / t^k."""
    assert not isinstance(goal.target, Fact)
    binomials = [
        part for part in dict.fromkeys(walk(goal.target)) if isinstance(part, Op) and part.name == "binomial"
    ]
    for one, other in permutations(
        [each for each in binomials if each.free <= variables(goal.target)][:3], 2
    ):
        (n, k), (m, j) = one.args, other.args
        if k == j:
            yield Move(2, cited("binomial_monotone", n=n, m=m, k=k))
        elif n == m:
            yield Move(2, cited("binomial_unimodal", n=n, k=k, j=j))
    for part in dict.fromkeys(walk(goal.target)):
        match part:
            case Op("sum", [Op("/", [Op("^", [x, i]), Op("factorial", [j])]), index, Num(low), n]) if (
                i == j == index and not low and not infinity(n)
            ):
                yield Move(2, cited("exponential_remainder", x=x, n=n))
                continue
            case Op("sum", [Op("binomial", [n, i]), index, low, k]) if i == index and variables(i).isdisjoint(
                variables(n)
            ):
                name, values = "binomial_sum", {"n": n, "j": low, "k": k}
            case Op("binomial", [n, k]) if variables(part) <= variables(goal.target):
                name, values = "binomial_term", {"n": n, "k": k}
            case _:
                continue
        for t in (op("/", k, n), op("/", k, op("+", n, op("neg", k))), op("/", n, n)):
            yield Move(3 if name == "binomial_sum" else 5, cited(name, **values, t=t) >> Plan("unfold"))


def by_naming_floors(goal: Goal) -> Iterator[Move]:
    """An integer variable takes the place of a floor; only its two bounds are kept."""
    floors = [atom for atom in goal.inequality.term.all_atoms if atom.kind == "floor"]
    for atom in floors[:1]:
        way = samples(goal).direction(atom.term) or 1
        name = fresh_name("j", goal.variables)
        yield Move(1, Plan("define", (compared(name, "==", atom.term * way),)))


def by_small_cases(goal: Goal) -> Iterator[Move]:
    """What is false over the reals, or too tight, is often so only at the first few integers."""
    own = goal.target.term.variables if isinstance(goal.target, Fact) else variables(goal.target)
    for name in sorted(own & goal.context.integers):
        side = goal.context.ranges.of(variable(name))
        if side.low is not None and (plan := _small_case(goal, variable(name))):
            few = side.high is not None and side.high - side.low <= _MOST_SMALL_CASES
            yield Move(2 if few else 50, plan)


def by_induction(goal: Goal) -> Iterator[Move]:
    assert not isinstance(goal.target, Fact)
    counted = {
        name
        for part in walk(goal.target)
        if isinstance(part, Op) and part.name in (*OVER_INTEGERS, "at", "factorial", "binomial", "^")
        for name in variables(part.args[1] if part.name == "^" else part)
    }
    for name in sorted(counted & goal.context.integers):
        last = any(
            isinstance(part, Op) and part.name in OVER_INTEGERS and name in variables(part.args[3])
            for part in walk(goal.target)
        )
        for first in shapes.bounds(goal, name, 1):
            yield Move(4 - last / 10, Plan("induction", (compared(name, ">=", first),)))


def has_explicit_sum(goal: Goal) -> bool:
    """Whether the claim has a sum of a formula, whose length varies."""
    assert not isinstance(goal.target, Fact)
    return not goal.library.scope.sorts and any(
        isinstance(part, Op) and part.name == "sum" and variables(part.args[3]) for part in walk(goal.target)
    )


def has_factorials(goal: Goal) -> bool:
    """Whether two of them vary, so that induction or a comparison may cancel them where Stirling's series would not."""
    assert not isinstance(goal.target, Fact)
    parts = {
        part for part in walk(goal.target) if isinstance(part, Op) and part.name in ("factorial", "binomial")
    }
    return sum(bool(part.free) for part in parts) > 1


def has_running_sum(goal: Goal) -> bool:
    assert not isinstance(goal.target, Fact)
    return any(
        isinstance(part, Op) and part.name in ("sum", "prod") and variables(part.args[3])
        for part in walk(goal.target)
    ) and is_recursive(goal)


def is_recursive(goal: Goal) -> bool:
    """Whether terms are defined by earlier ones, or the claim has a product or a running sum: signs for induction."""
    assert not isinstance(goal.target, Fact)
    binders = [part for part in walk(goal.target) if isinstance(part, Op) and part.name in OVER_INTEGERS]
    for binder in binders:
        inner = (part for part in walk(binder.args[0]) if isinstance(part, Op) and part.name in OVER_INTEGERS)
        if binder.name == "prod" or any(
            variables(binder.args[1]) & variables(part.args[3]) for part in inner
        ):
            return not infinity(binder.args[3])
    summed = frozenset().union(*(variables(binder.args[0]) for binder in binders))
    for hypothesis in goal.hypotheses:
        terms = [part for part in set(walk(hypothesis)) if isinstance(part, Op) and part.name == "at"]
        names = [min(variables(term.args[0])) for term in terms]
        if any(names.count(name) > 1 and name not in summed for name in names):
            return True
    return False


def with_last_term(goal: Goal) -> Iterator[Expr]:
    """A sum that nearly telescopes leaves its last term over. Induction needs the claim that keeps that term."""
    claim = goal.target
    if not (isinstance(claim, Op) and claim.name in ("<=", ">=")):
        return
    for part in walk(claim):
        if isinstance(part, Op) and part.name == "sum" and variables(part.args[3]):
            body, index, _, high = ranged(part)
            terms = [each for each in set(walk(body)) if isinstance(each, Op) and each.name == "at"]
            later = {each for each in terms if each.args[1] == op("+", Var(index), number(1))}
            if any(op("at", each.args[0], Var(index)) in terms for each in later):
                last = minus(body, replaced(body, dict.fromkeys(later, number(0))))
                yield replaced(claim, {part: minus(part, substitute(last, {index: high}))})
