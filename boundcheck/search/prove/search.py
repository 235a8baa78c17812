"""The search: deepen gradually, and try the moves at each goal from the easiest on."""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, islice

from boundcheck.algebra.context import Fact
from boundcheck.algebra.terms import Atom
from boundcheck.kernel.goals import FALSE, Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.kernel.rules.leaves import variable_box
from boundcheck.kernel.rules.logic import arbitrary_atoms, is_hypothesis
from boundcheck.language.tree import PREDICATES, Expr, Op, operators
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove import algebra, counting, scalars, sums
from boundcheck.search.prove.plans import (
    DEAD_ENDS,
    Move,
    Option,
    Plan,
    Sketch,
    looks_false,
    priced,
    samples,
    sketch,
    stated,
    theory_parts,
)
from boundcheck.search.prove.polynomials.algebraic import keeps_constraint
from boundcheck.search.prove.shadows import is_plausible

_ALLOWANCES = (2, 5, 8, 11, 14, 18, 22, 27, 33, 40)
_LONGEST_PATH = 200
_SIDE_GOAL = 400_000
_ROUTINE = ("assume", "ignore", "eliminate", "simplify", "forget", "instance", "identify")


@dataclass
class _Node:
    """What is known of one goal. Its options are worked out as they are needed."""

    options: Iterator[Option]
    ready: list[Option] = field(default_factory=list)
    proof: Step | None = None
    failed_with: float = -1
    busy: bool = False


class Search:
    """An option has a price, which rises with its rank. A path of steps may spend only so much."""

    def __init__(
        self,
        budget: Budget,
        citations: Callable[[Goal], Iterator[Plan]] = lambda _: iter(()),
        pause: Callable[[], None] = lambda: None,
        *,
        is_aside: bool = False,
        outer: Collection[Atom] = (),
        asks_z3: bool = True,
        bounded: bool = False,
    ) -> None:
        """`pause` is called before each goal, and may end the search by raising.

        With `bounded`, the rule `intervals` gets no piece that reaches to infinity.
        """
        self._bounded = bounded
        self.outer = outer
        """For a side goal: the sums and means on which the search that asks is at work itself."""
        self.budget, self.asks_z3 = budget, asks_z3
        self._citations = citations
        self._pause, self.is_aside = pause, is_aside
        self.claims: set[Expr | Fact] = set()
        """The targets on which lemmas and induction are tried."""
        self._strengthened: set[Expr | Fact] = set()
        self._nodes: dict[Goal, _Node] = {}
        self._cut_short = self._cites = False

    def prove(self, goal: Goal) -> Step | None:
        """A proof, or None when the options run out. `OutOfTime` when the budget does."""
        self.claims.add(goal.target)
        for allowance in _ALLOWANCES:
            self._cut_short = False
            proof = self._prove(goal, allowance, 0)
            if proof or not self._cut_short:
                return proof
        return None

    def stuck(self) -> Goal | None:
        """Where the most natural way ends: the first goal without a proof that offers a real choice."""
        goal = next(iter(self._nodes), None)
        for _ in range(_LONGEST_PATH):
            if goal is None:
                break
            ways = [way for _, way in self._nodes[goal].ready if isinstance(way, Sketch)]
            if not ways or (isinstance(goal.target, Fact) and ways[0].rule not in _ROUTINE):
                break
            holes = (hole for hole in ways[0].holes() if hole in self._nodes and not self._nodes[hole].proof)
            if (following := next(holes, None)) is None:
                break
            goal = following
        return goal

    def settled(self, goal: Goal, plan: Plan, work: float = _SIDE_GOAL) -> Sketch | None:
        """The plan with its side goals proved, so that only goals with this one's target are left."""
        found = sketch(goal, plan, self.budget)
        if found is None or goal in found.holes() or not is_plausible(goal, found):
            return None
        proofs, outer = {}, {*self.outer, *arbitrary_atoms(goal)}
        for hole in found.holes():
            if hole.target != goal.target:
                if (proof := aside(hole, self.budget, work, outer)) is None:
                    return None
                proofs[hole] = proof
        return found.partly_filled(proofs)

    def with_asides(self, found: Sketch) -> Sketch:
        """With those of its holes filled that have been proved as side goals."""
        return found.partly_filled(
            {hole: proof for hole in found.holes() if (proof := _asides.get(hole, (None,))[0])}
        )

    def _prove(self, goal: Goal, allowance: int, length: int) -> Step | None:
        self._pause()
        if goal not in self._nodes:
            self._nodes[goal] = _Node(self._options(goal))
        node = self._nodes[goal]
        if node.proof or node.busy or length > _LONGEST_PATH:
            return node.proof
        if allowance <= node.failed_with:
            self._cut_short |= node.failed_with != math.inf
            return None
        outer, self._cut_short, node.busy = self._cut_short, False, True
        try:
            node.proof = self._first_that_works(goal, node, allowance, length)
        finally:
            node.busy = False
        node.failed_with = allowance if self._cut_short else math.inf
        self._cut_short |= outer
        return node.proof

    def _first_that_works(self, goal: Goal, node: _Node, allowance: int, length: int) -> Step | None:
        for place in count():
            if place == len(node.ready):
                with suppress(*DEAD_ENDS, OverflowError):
                    node.ready += islice(node.options, 1)
                if place == len(node.ready):
                    return None
            price, option = node.ready[place]
            if isinstance(option, Step):
                if self._bounded and _is_unbounded(goal, option):
                    continue
                return option
            if price > allowance:
                self._cut_short = True
                return None
            if option is None:
                continue
            proofs = {}
            for hole in reversed(list(option.holes())):  # the last is the likeliest to fail
                if (proof := self._prove(hole, allowance - price, length + 1)) is None:
                    break
                proofs[hole] = proof
            else:
                return option.filled(proofs)
        return None

    def _options(self, goal: Goal) -> Iterator[Option]:
        if goal.context.impossible or (isinstance(goal.target, Fact) and goal.context.knows(goal.target)):
            yield 0, Step("evident")
            return
        plans: list[Plan | None] = (
            [Plan("assume"), Plan("ignore")]
            if goal.pending
            else [None if keeps_constraint(goal) else algebra.equation(goal)]
        )
        if not goal.pending and isinstance(goal.target, Op) and is_hypothesis(goal.target):
            plans = [Plan("assumed"), Plan("arbitrary")]
        if not goal.pending and goal.target in self.claims and samples(goal).count:
            if not goal.library.scope.sorts:
                plans[:0] = self._citations(goal)
            elif way := self._cited_about_objects(goal):
                yield 0, way
        if not goal.pending and isinstance(goal.target, Fact):
            plans.append(algebra.tidying(goal))
        for plan in filter(None, plans):
            if (forced := sketch(goal, plan, self.budget)) and goal not in forced.holes():
                if plan.rule == "arbitrary" and goal.target in self.claims and self._cites:
                    self.claims.update(hole.target for hole in forced.holes())
                yield 0, forced
                return
        if looks_false(goal):
            return
        for forced_step in theory_parts("forced"):
            with suppress(*DEAD_ENDS):
                if forced := forced_step(self, goal):
                    yield 0, forced
                    return
        sources = [options(self, goal) for options in theory_parts("options")]
        if not isinstance(goal.target, Fact):
            sources.insert(0, self._for_claim(goal))
        elif not arbitrary_atoms(goal):
            sources.insert(0, scalars.options(self, goal))
        elif not goal.library.scope.sorts:  # what is known of sums comes before calculus around them
            sources.append((price + 2, way) for price, way in chain([(0, None)], scalars.options(self, goal)))
        yield from _merged(sources)

    def _cited_about_objects(self, goal: Goal) -> Sketch | None:
        """Samples cannot tell whether a lemma's assumptions hold of objects, so they are proved first."""
        for plan in self._citations(goal):
            self._cites = True
            if plan.rule == "lemma":
                self.claims.add(plan.args[0])
            way = self.settled(goal, plan) if plan.rule == "cite" else sketch(goal, plan, self.budget)
            if way and goal not in way.holes():
                return way
        return None

    def ranked(self, goal: Goal, *sources: Callable[[Goal], Iterable[Move]]) -> Iterator[Sketch]:
        """The moves that go through, easiest first."""
        moves: list[Move] = []
        for source in sources:
            with suppress(*DEAD_ENDS):
                moves.extend(source(goal))
        self.budget.spend(500 * len(moves))
        plans = dict.fromkeys(move.plan for move in sorted(moves, key=lambda move: move.difficulty))
        sketches = (sketch(goal, plan, self.budget) for plan in plans)
        yield from (each for each in sketches if each and goal not in each.holes())

    def _for_claim(self, goal: Goal) -> Iterator[Option]:
        assert not isinstance(goal.target, Fact)
        if parts := logical_step(goal):
            if goal.target in self.claims:
                self.claims.update(hole.target for hole in parts.holes())
            yield 0, parts
            if not operators(goal.target).isdisjoint(PREDICATES):
                return
        if (
            goal.target in self.claims
            and not self.is_aside
            and (counting.has_explicit_sum(goal) or counting.has_factorials(goal))
        ):
            for way in self.ranked(
                goal, counting.by_binomial_theorem, counting.by_induction, self._by_stronger_claims
            ):
                if proof := self.briefly(way):
                    yield 0, proof
        direct = sketch(goal, Plan("unfold"), self.budget)
        if direct and direct.rule == "unfold" and (edge := counting.tail_edges(goal, list(direct.holes()))):
            direct = sketch(goal, edge, self.budget)
        if self.is_aside and goal.library.scope.sorts and not counting.has_running_sum(goal):
            self.claims.discard(goal.target)  # induction over an arbitrary index is a long way to nowhere
        elif direct and goal.target in self.claims and counting.has_running_sum(goal):
            yield 0, self.briefly(direct) if goal.library.scope.sorts else None
        fresh = (
            self.is_aside
            and counting.has_explicit_sum(goal)
            and not any(atom.kind == "opaque" for atom in goal.context.defined)
        )
        if goal.target in self.claims and (
            fresh or goal.target in self._strengthened or counting.is_recursive(goal)
        ):
            yield from ((0, way) for way in self.ranked(goal, counting.by_induction))
            parts = parts or direct
        if direct:
            yield 2 * bool(parts), direct
        if not samples(goal).count:
            if absurd := sketch(goal, Plan("have", (stated(FALSE),)), self.budget):
                yield 0, absurd
        elif goal.target in self.claims and (not direct or direct.rule != "cases"):
            sources = (counting.by_binomial_theorem, counting.by_induction, self._by_stronger_claims)
            yield from priced(self.ranked(goal, *sources), 2 if direct and direct.rule == "unfold" else 1)
            if direct or any(counting.by_induction(goal)):
                yield from priced(self.ranked(goal, counting.by_small_cases), 6)

    def briefly(self, way: Sketch, work: float = _SIDE_GOAL) -> Step | None:
        """The finished proof, if each hole takes little work."""
        proofs = {}
        for hole in reversed(list(way.holes())):
            if (proof := aside(hole, self.budget, work)) is None:
                return None
            proofs[hole] = proof
        return way.filled(proofs)

    def _by_stronger_claims(self, goal: Goal) -> Iterator[Move]:
        for claim in counting.with_last_term(goal) if goal.target not in self._strengthened else ():
            self.claims.add(claim)
            self._strengthened.add(claim)
            yield Move(3, Plan("lemma", (claim,)))
        if not any(atom.kind == "opaque" for atom in goal.context.defined):
            for claim in sums.stronger_claims(goal):
                self.claims.add(claim)
                yield Move(
                    3.5 if isinstance(claim, Op) and claim.name == "==" else 4.5, Plan("lemma", (claim,))
                )


_asides: dict[Goal, tuple[Step | None, float]] = {}


def aside(goal: Goal, budget: Budget, work: float = _SIDE_GOAL, outer: Collection[Atom] = ()) -> Step | None:
    """A proof of a side goal, if so much work finds one. The answer is remembered."""
    proof, tried = _asides.get(goal, (None, 0.0))
    if proof is None and tried < work:
        with suppress(OutOfTime):
            proof = Search(budget.part(work), is_aside=True, outer=outer).prove(goal)
        budget.spend(0)
        if len(_asides) > 5000:
            _asides.clear()
        _asides[goal] = proof, work
    return proof


def without_z3(goal: Goal, proof: Step, budget: Budget) -> Step:
    """The proof, with other proofs for those of Z3's steps that have one within the budget."""
    if not _asks_z3(proof):
        return proof
    if proof.rule in ("focus", "polynomial", "integer_polynomial"):
        with suppress(OutOfTime):
            return Search(budget.share(0.6), is_aside=True, asks_z3=False).prove(goal) or proof
        return proof
    left = zip(apply(goal, proof.rule, proof.args), proof.premises, strict=True)
    return Step(proof.rule, proof.args, tuple(without_z3(each, own, budget) for each, own in left))


def _is_unbounded(goal: Goal, step: Step) -> bool:
    if step.rule != "intervals":
        return False
    box, atoms = variable_box(goal), [atom for atom in goal.inequality.term.all_atoms if atom.kind == "var"]
    return any(atom not in box or box[atom].low is None or box[atom].high is None for atom in atoms)


def _asks_z3(proof: Step) -> bool:
    return proof.rule.endswith("polynomial") or any(map(_asks_z3, proof.premises))


def logical_step(goal: Goal) -> Sketch | None:
    """A conjunction or an implication is taken apart before its sides are looked at."""
    rule = {"and": "both", "or": "suppose"}.get(getattr(goal.target, "name", ""))
    with suppress(*DEAD_ENDS):
        return Sketch(rule, (), tuple(apply(goal, rule, ()))) if rule else None
    return None


def _merged(sources: list[Iterator[Option]]) -> Iterator[Option]:
    """Options by rising price. A source is asked for its next only when its last has been tried."""
    waiting: list[tuple[int, int, Sketch | Step | None]] = [(0, place, None) for place in range(len(sources))]
    while waiting:
        price, place, way = heapq.heappop(waiting)
        yield price, way
        with suppress(StopIteration, *DEAD_ENDS, OverflowError):
            price, way = next(sources[place])
            heapq.heappush(waiting, (0 if isinstance(way, Step) else price, place, way))
