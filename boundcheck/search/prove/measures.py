"""Sums, integrals and means in a goal, gathered by what they range over."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from boundcheck.algebra.context import Fact
from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.enclosures import NOT_ZERO, POSITIVE
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term
from boundcheck.builtins.laws.expectation import integrand
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules import logic
from boundcheck.kernel.rules.binders import ADDITIVE, bound_by, with_body
from boundcheck.kernel.rules.inside import Inside, inside
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    Expr,
    Op,
    Var,
    body_at,
    drawn,
    fresh_name,
    infinity,
    names_in,
    number,
    op,
    substitute,
    variables,
    walk,
)
from boundcheck.search.prove.phrases import readable
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, samples, with_assumptions

ONE = number(1)
Summands = list[tuple[Term, Expr]]
"""Coefficients and bodies."""


def binder_of(atom: Atom) -> Op | None:
    tree = atom_tree(atom) if atom.kind == "opaque" else None
    return tree if isinstance(tree, Op) else None


@dataclass(frozen=True, eq=False)
class Measure:
    goal: Goal
    frame: Op
    """A binder over the range, whose body does not matter."""
    bodies: dict[Atom, Expr]
    powers: bool = False
    """Bodies are written with b^i, not exp(i*log(b)), as b is only supposed to be positive."""

    def with_positive_bases(self) -> "Measure":
        """What is found for a positive base of a power usually holds at 0 too."""
        facts = []
        for part in (part for body in self.bodies.values() for part in walk(body)):
            if isinstance(part, Op) and part.name == "^" and variables(part.args[1]) & self.bound:
                with suppress(*DEAD_ENDS):
                    base = self.goal.reader().term(part.args[0])
                    if self.bound.isdisjoint(base.variables) and self.goal.context.signs(base) >= {0, 1}:
                        facts.append(Fact(base, POSITIVE))
        return replace(self, goal=self.goal.knowing(*facts), powers=True) if facts else self

    @property
    def is_mean(self) -> bool:
        return self.frame.name == "E"

    @property
    def bound(self) -> frozenset[str]:
        return bound_by(self.frame)

    def of(self, body: Expr) -> Expr:
        return with_body(self.frame, body)

    @cached_property
    def mass(self) -> Term | None:
        """What it makes of the body 1, if that is a term that is known to be positive."""
        with suppress(*DEAD_ENDS):
            if self.is_mean or not any(map(infinity, self.frame.args[2:])):
                mass = self.goal.reader().term(self.of(ONE))
                return mass if self.goal.context.signs(mass) == {1} else None
        return None

    def combined(self, summands: Summands) -> Expr:
        return op("+", *(op("*", term_tree(scale), body) for scale, body in summands if scale))

    def termwise(self, summands: Summands, relation: str = ">=") -> Plan:
        body = self.combined(summands or [(Term.of(1), number(0))])
        return Plan("termwise", (op(relation, op(self.frame.name, body, *self.frame.args[1:]), number(0)),))

    def parts(self, term: Term) -> tuple[Summands, Term] | None:
        """A term that is linear in these atoms, as its summands and the rest."""
        summands = []
        for atom in (atom for atom in term.all_atoms if atom in self.bodies):
            if (linear := term.linear(atom)) is None:
                return None
            summands.append((linear[0], self.bodies[atom]))
            term = linear[1]
        return summands, term

    @cached_property
    def point(self) -> Inside:
        """The goal at an arbitrary point, with those of its assumptions read that need no cases."""
        found = inside(self.goal, self.frame, *self.bodies.values())
        return Inside([], with_assumptions(found.goal), found.values)

    def at_point(self, body: Expr) -> Term:
        """Supposing that it has a value. What needs cases, such as |x|, is taken for a new unknown."""
        tree, goal = substitute(body, self.point.values), self.point.goal
        return read_roughly(goal.reader(assuming=True), tree)

    def on_its_branch(self, body: Expr) -> Term:
        """As `at_point`, but where one case seems to cover the whole range, in that case."""
        tree, goal = substitute(body, self.point.values), self.point.goal
        try:
            return goal.reader(assuming=True).term(tree)
        except Unsettled as unsettled:
            if way := samples(goal).direction(unsettled.fact.term):
                goal = goal.knowing(Fact(unsettled.fact.term, frozenset({way})))
        return read_roughly(goal.reader(assuming=True), tree)

    def varies(self, atom: Atom) -> bool:
        return not atom.variables.isdisjoint(
            name for value in self.point.values.values() for name in variables(value)
        )

    def as_body(self, term: Term) -> Expr:
        return substitute(
            readable(term_tree(term)) if self.powers else term_tree(term),
            {min(variables(new)): Var(old) for old, new in self.point.values.items()},
        )


def read_roughly(read: Reader, tree: Expr) -> Term:
    class Rough(Reader):
        def term(self, expr: Expr) -> Term:
            try:
                return super().term(expr)
            except Unsettled:
                if self._arguments:
                    raise
                atom = self.abstracted(expr)
                return Atom("piece", *atom.args, label=atom.label).term

    return Rough(read.context, read.scope, assuming=True, hypotheses=read.hypotheses).term(tree)


@lru_cache(maxsize=64)
def measures(goal: Goal) -> list[Measure]:
    """The target's come first."""
    atoms = list(dict.fromkeys([*_outermost(goal.target), *logic.arbitrary_atoms(goal)]))
    atoms += [inner for inner in dict.fromkeys(_inner_means(goal, atoms)) if inner not in atoms]
    index = Var(fresh_name("i", goal.variables.union(*(names_in(atom_tree(atom)) for atom in atoms))))
    groups: list[tuple[Op, dict[Atom, Expr]]] = []
    for atom in atoms:
        tree = binder_of(atom)
        if tree is None or tree.name not in ADDITIVE:
            continue
        for place, (frame, bodies) in enumerate([*groups, (_frame(tree, index), {})]):
            if (joined := _joined(frame, tree)) is not None:
                groups[place : place + 1] = [(joined[0], bodies | {atom: joined[1]})]
                break
    return [Measure(goal, frame, bodies) for frame, bodies in groups]


def _inner_means(goal: Goal, atoms: list[Atom]) -> Iterator[Atom]:
    """Such as E[X + Y] in the variance of X + Y. A bare E[X] has nothing to be taken apart."""
    for tree in filter(None, map(binder_of, atoms)):
        for part in walk(tree.args[0]) if tree.name in ("E", "P") else ():
            if (
                isinstance(part, Op)
                and part.name == "E"
                and isinstance(part.args[0], Op)
                and part.free <= goal.variables
            ):
                with suppress(*DEAD_ENDS):
                    yield from filter(None, [goal.reader(assuming=True).term(part).atom])


def measure_for(goal: Goal, binder: Op) -> tuple[Measure, Expr]:
    """For a binder that is not yet an atom: its range, with the atoms that share it, and its body."""
    frame = _frame(binder, Var(fresh_name("i", goal.variables | names_in(binder))))
    frame, body = _joined(frame, binder) or (frame, ONE)
    bodies = {}
    for atom in sorted(goal.context.defined, key=lambda atom: atom.key):
        tree = binder_of(atom)
        if tree is not None and tree.name in ADDITIVE and (joined := _joined(frame, tree)) is not None:
            frame, bodies[atom] = joined
    return Measure(goal, frame, bodies), body


def _outermost(target: Expr | Fact) -> Iterator[Atom]:
    for atom in target.term.atoms if isinstance(target, Fact) else ():
        if atom.kind == "opaque":
            yield atom
        elif atom.smooth:
            yield from (inner for arg in atom.args for inner in _outermost(Fact(arg, NOT_ZERO)))


def _frame(binder: Op, index: Var) -> Op:
    frame = op("E", ONE) if binder.name in ("E", "P") else op(binder.name, ONE, index, *binder.args[2:])
    assert isinstance(frame, Op)
    return frame


def _joined(frame: Op, binder: Op) -> tuple[Op, Expr] | None:
    """A frame for both, and the binder's body in it. Draws of one law are taken for the same, in their order."""
    if frame.name != "E" or binder.name not in ("E", "P"):
        same = (frame.name, frame.args[2:]) == (binder.name, binder.args[2:])
        return (frame, body_at(binder, frame.args[1])) if same else None
    draws, names, used = list(frame.args[1:]), dict[str, Expr](), set()
    for draw in binder.args[1:]:
        assert isinstance(draw, Op)
        law = substitute(draw.args[0], names)
        alike = (
            d
            for d in draws
            if isinstance(d, Op) and (d.name, d.args[0], len(d.args)) == (draw.name, law, len(draw.args))
        )
        if (own := next((each for each in alike if each not in used), None)) is None:
            taken = names_in(frame, *draws) | binder.free
            new = op(
                draw.name, law, *(Var(fresh_name(name.partition("_")[0], taken)) for name in drawn(draw)[1])
            )
            assert isinstance(new, Op)
            draws.append(own := new)
        used.add(own)
        names |= dict(zip(drawn(draw)[1], own.args[1:], strict=True))
    if all(drawn(draw)[0].name == "Any" for draw in draws):  # as a claim's own means list them
        draws.sort(key=lambda draw: to_text(drawn(draw)[0]))
    joined = op("E", ONE, *draws)
    assert isinstance(joined, Op)
    return joined, substitute(integrand(binder), names)


def leaves_of(body: Expr, bound: frozenset[str]) -> list[Expr]:
    """The random variables, terms of sequences, or the index, through which the body varies."""
    if isinstance(body, Var):
        return [body] * (body.name in bound)
    if not isinstance(body, Op) or body.free.isdisjoint(bound):
        return []
    if body.name in ("at", "norm", "dot") or body.name in ADDITIVE:
        return [body]
    return list(dict.fromkeys(leaf for arg in body.args for leaf in leaves_of(arg, bound)))


def limits_of(goal: Goal, measure: Measure, leaf: Expr) -> tuple[list[Expr], list[Expr]]:
    """Lower and upper bounds on a part of the body that the hypotheses or the laws state."""
    point = inside(goal, measure.frame, *measure.bodies.values())
    own, fresh = (
        substitute(leaf, point.values),
        {name for value in point.values.values() for name in variables(value)},
    )
    stated = list(point.goal.pending)
    for hypothesis in goal.hypotheses if not measure.is_mean else ():
        if isinstance(hypothesis, Op) and hypothesis.name in ("forall", "for_real"):
            stated.append(body_at(hypothesis, *point.values.values()))
    lows, highs = [], []
    for condition in (part for each in stated for part in walk(each) if isinstance(part, Op)):
        if condition.name in ("<", "<=", ">", ">=", "=="):
            small, large = condition.args[:: -1 if ">" in condition.name else 1]
            if small == op("abs", own) and fresh.isdisjoint(variables(large)):
                lows.append(op("neg", large))
                highs.append(large)
            elif condition == op("==", op("^", own, number(2)), ONE):
                lows.append(number(-1))
                highs.append(ONE)
            lows += [small] * (large == own and fresh.isdisjoint(variables(small)))
            highs += [large] * (small == own and fresh.isdisjoint(variables(large)))
    return list(dict.fromkeys(lows)), list(dict.fromkeys(highs))


def slope_sign(goal: Goal, atom: Atom) -> int:
    """1 if the target seems to grow with the atom, -1 if it falls, and 0 if that is not clear."""
    with suppress(*DEAD_ENDS):
        (plain,) = logic.generalize(goal)
        assert isinstance(plain.target, Fact)
        flipped = isinstance(goal.target, Fact) and goal.target.signs == {0}
        return (
            0
            if flipped
            else samples(plain).direction(derivative(plain.target.term, logic.names_for(goal)[atom]))
        )
    return 0


def ways_for(goal: Goal, atom: Atom) -> Iterable[int]:
    """1 if a lower bound on the atom would help, -1 for an upper one."""
    return [way] if (way := slope_sign(goal, atom)) else [-1, 1]
