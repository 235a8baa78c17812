"""The search: deepen gradually, and try the moves at each goal from the easiest on."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, islice, zip_longest

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.kernel.goals import FALSE, Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.kernel.rules import leaves, logic
from boundcheck.kernel.rules.logic import arbitrary_atoms, is_hypothesis
from boundcheck.language.tree import PREDICATES, Expr, Op, operators
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove import algebra, boxes, counting, shapes, slopes, sums
from boundcheck.search.prove.plans import (
    DEAD_ENDS,
    Move,
    Plan,
    Sketch,
    looks_false,
    samples,
    sketch,
    split_at,
    stated,
    theory_parts,
)

_ALLOWANCES = (2, 5, 8, 11, 14, 18, 22, 27, 33, 40)
_LONGEST_PATH = 200
_SIDE_GOAL = 400_000
_ROUTINE = ("assume", "ignore", "eliminate", "simplify", "forget", "instance", "identify")

Option = tuple[int, Sketch | Step | None]
"""A price, and a way on from a goal: one with holes, or a finished proof.

None announces the price of what follows, so that it is not worked out before it can be afforded.
"""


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
    ) -> None:
        """`pause` is called before each goal, and may end the search by raising."""
        self.budget = budget
        self._citations = citations
        self._pause, self._is_aside = pause, is_aside
        self.claims: set[Expr | Fact] = set()
        """The targets on which lemmas and induction are tried."""
        self._nodes: dict[Goal, _Node] = {}
        self._cut_short = False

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
        if found is None or goal in found.holes():
            return None
        proofs = {}
        for hole in found.holes():
            if hole.target != goal.target:
                if (proof := aside(hole, self.budget, work)) is None:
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
            node.proof = self._first_that_works(node, allowance, length)
        finally:
            node.busy = False
        node.failed_with = allowance if self._cut_short else math.inf
        self._cut_short |= outer
        return node.proof

    def _first_that_works(self, node: _Node, allowance: int, length: int) -> Step | None:
        for place in count():
            if place == len(node.ready):
                with suppress(*DEAD_ENDS, OverflowError):
                    node.ready += islice(node.options, 1)
                if place == len(node.ready):
                    return None
            price, option = node.ready[place]
            if isinstance(option, Step):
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
            [Plan("assume"), Plan("ignore")] if goal.pending else [algebra.equation(goal)]
        )
        if not goal.pending and isinstance(goal.target, Op) and is_hypothesis(goal.target):
            plans = [Plan("assumed"), Plan("arbitrary")]
        if not goal.pending and goal.target in self.claims and samples(goal).count:
            plans[:0] = self._citations(goal)
        if not goal.pending and isinstance(goal.target, Fact):
            plans.append(algebra.tidying(goal))
        for plan in filter(None, plans):
            if (forced := sketch(goal, plan, self.budget)) and goal not in forced.holes():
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
            sources.insert(0, self._for_fact(goal))
        elif not goal.library.scope.sorts:  # what is known of sums comes before calculus around them
            sources.append((price + 2, way) for price, way in chain([(0, None)], self._for_fact(goal)))
        yield from _merged(sources)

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
        if goal.target in self.claims and not self._is_aside and counting.has_explicit_sum(goal):
            for way in self.ranked(
                goal, counting.by_binomial_theorem, counting.by_induction, self._by_stronger_claims
            ):
                if proof := self._briefly(way):
                    yield 0, proof
        direct = sketch(goal, Plan("unfold"), self.budget)
        if direct and direct.rule == "unfold" and (edge := counting.tail_edges(goal, list(direct.holes()))):
            direct = sketch(goal, edge, self.budget)
        fresh = (
            self._is_aside
            and counting.has_explicit_sum(goal)
            and not any(atom.kind == "opaque" for atom in goal.context.defined)
        )
        if goal.target in self.claims and (fresh or counting.is_recursive(goal)):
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

    def _briefly(self, way: Sketch) -> Step | None:
        """The finished proof, if each hole takes little work."""
        proofs = {}
        for hole in reversed(list(way.holes())):
            if (proof := aside(hole, self.budget)) is None:
                return None
            proofs[hole] = proof
        return way.filled(proofs)

    def _by_stronger_claims(self, goal: Goal) -> Iterator[Move]:
        if not any(atom.kind == "opaque" for atom in goal.context.defined):
            for claim in sums.stronger_claims(goal):
                self.claims.add(claim)
                yield Move(
                    3.5 if isinstance(claim, Op) and claim.name == "==" else 4.5, Plan("lemma", (claim,))
                )

    def _for_fact(self, goal: Goal) -> Iterator[Option]:
        assert isinstance(goal.target, Fact)
        term = goal.target.term
        if closed := self._by_z3(goal, 20_000 if shapes.transcendental(term) else 200_000):
            yield 0, closed
        if not samples(goal).count:
            yield from priced(self.ranked(goal, algebra.by_contradiction), 1)
        if goal.target.signs not in (POSITIVE, NOT_NEGATIVE) or not term.atoms:
            return
        ends: list[int] = []
        touching: list[Move] = []
        if len(term.variables) == 1 and samples(goal).count and slopes.smooth_variables(goal):
            (name,) = term.variables
            ends = boxes.troubled_ends(goal)
            touching = [Move(0.1, split_at(name, point)) for point in boxes.touching_points(goal, name)]
            if not ends and not touching and (closed := boxes.cover(goal, 24, self.budget)):
                yield 0, closed
        first = 1
        for plan in filter(None, (algebra.plain_factor(goal), algebra.product_against_product(goal))):
            if lossless := sketch(goal, plan, self.budget):
                yield first - 1, lossless
                first += 5
        if any(not atom.smooth for atom in term.all_atoms):
            sources = (
                algebra.by_rough_facts,
                counting.by_naming_floors,
                counting.by_stirling,
                counting.by_markov,
            )
            for price, way in priced(islice(self.ranked(goal, *sources), 3), first - 1):
                yield price, way
                first = first if way is None else price + 5
        now = shapes.difficulty(term)
        for price, way in priced(self._ways(goal, touching, ends), first):
            easier = isinstance(way, Sketch) and all(_difficulty(hole) < now - 0.5 for hole in way.holes())
            yield price - easier, way

    def _ways(self, goal: Goal, touching: list[Move], ends: list[int]) -> Iterator[Sketch | Step]:
        term = goal.inequality.term
        self.budget.spend(6000 + 300 * term.size * (1 + len(term.atoms) // 2))
        likely = self.ranked(goal, lambda _: touching, *_LIKELY, lambda _: self._by_calculus(goal, ends))
        yield from islice(likely, 2)
        for pair in zip_longest(self._fallback(goal, bisect=not ends and not touching), likely):
            yield from filter(None, pair)

    def _fallback(self, goal: Goal, *, bisect: bool) -> Iterator[Sketch | Step]:
        term = goal.inequality.term
        if bisect and (closed := boxes.cover(goal, 400, self.budget)):
            yield closed
        if not shapes.transcendental(term) and (closed := self._by_z3(goal, 2_000_000)):
            yield closed
        self.budget.spend(4000 * len(shapes.transcendental(term)))
        yield from self.ranked(goal, algebra.by_tangents, algebra.by_contraposition, counting.by_small_cases)

    def _by_calculus(self, goal: Goal, ends: list[int]) -> Iterator[Move]:
        for name in slopes.smooth_variables(goal):
            found = list(slopes.forms(goal, name))
            yield from (move for move in found if isinstance(move, Move))
            forms = sorted(
                (form for form in found if isinstance(form, slopes.Form)), key=lambda form: form.difficulty
            )
            self.budget.spend(sum(20 * form.slope.size * len(form.slope.atoms) for form in forms[3:]))
            for form in forms[:3]:
                self.budget.spend(1500 + 100 * form.slope.size)
                with suppress(*DEAD_ENDS):
                    yield from slopes.by_slopes(goal, form)
                    yield from boxes.by_cutting(goal, form, ends)

    def _by_z3(self, goal: Goal, effort: int) -> Step | None:
        assert isinstance(goal.target, Fact)
        term = goal.target.term
        if term.size > 400 or (len(term.atoms) > 1 and term.top.total_degree() > 24):
            return None
        focused = logic.focus(goal)[0] if goal.target.signs in (POSITIVE, NOT_NEGATIVE) else goal
        for each in dict.fromkeys([focused, goal]):
            whole = not shapes.transcendental(term) and not each.context.integers.isdisjoint(each.variables)
            for rule in ("polynomial", "integer_polynomial")[: 1 + whole]:
                answer, steps = leaves.ask_z3(
                    leaves.script(each, integers=rule != "polynomial"),
                    effort,
                    self.budget.deadline.remaining(),
                )
                self.budget.spend(8000 + steps)
                if answer == "unsat":
                    return Step(rule) if each == goal else Step("focus", (), (Step(rule),))
        return None


_asides: dict[Goal, tuple[Step | None, float]] = {}


def aside(goal: Goal, budget: Budget, work: float = _SIDE_GOAL) -> Step | None:
    """A proof of a side goal, if so much work finds one. The answer is remembered."""
    proof, tried = _asides.get(goal, (None, 0.0))
    if proof is None and tried < work:
        with suppress(OutOfTime):
            proof = Search(budget.part(work), is_aside=True).prove(goal)
        budget.spend(0)
        if len(_asides) > 5000:
            _asides.clear()
        _asides[goal] = proof, work
    return proof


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


def priced(ways: Iterable[Sketch | Step], first: int) -> Iterator[Option]:
    """The best guess is usually right, so following it far is cheaper than doubting it once."""
    ways = iter(ways)
    for price in chain([first], count(first + 3, 2)):
        yield price - 1, None
        if (way := next(ways, None)) is None:
            return
        yield price, way


def _difficulty(goal: Goal) -> float:
    return shapes.difficulty(goal.target.term) if isinstance(goal.target, Fact) else 0


_LIKELY = (
    algebra.by_factors,
    algebra.inner_signs,
    algebra.by_comparison,
    algebra.by_facts,
)
