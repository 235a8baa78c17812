"""The search: deepen gradually, and try the moves at each goal from the easiest on."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from boundcheck.formulas.tree import Expr
from boundcheck.kernel import leaves, logic
from boundcheck.kernel.context import Fact
from boundcheck.kernel.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.kernel.goals import FALSE, Goal, Step
from boundcheck.provers.proving import algebra, boxes, counting, shapes, slopes
from boundcheck.provers.proving.plans import (
    DEAD_ENDS,
    Move,
    Plan,
    Sketch,
    looks_false,
    samples,
    sketch,
    split_at,
    stated,
)
from boundcheck.runtime.budget import Budget

_ALLOWANCES = (3, 5, 7, 9, 11, 13, 16, 20, 25)
_LONGEST_PATH = 150


@dataclass
class _Node:
    """What is known of one goal. Its options are worked out as they are needed."""

    options: Iterator[tuple[int, Sketch | Step]]
    ready: list[tuple[int, Sketch | Step]] = field(default_factory=list)
    proof: Step | None = None
    failed_with: float = -1
    busy: bool = False


class Search:
    """An option has a price, which rises with its rank. A path of steps may spend only so much."""

    def __init__(self, budget: Budget, citations: Callable[[Goal], Iterator[Plan]]) -> None:
        self.budget = budget
        self._citations = citations
        self._claims: set[Expr | Fact] = set()
        """The targets on which lemmas and induction are tried."""
        self._nodes: dict[Goal, _Node] = {}
        self._cut_short = False

    def prove(self, goal: Goal) -> Step | None:
        """A proof, or None when the options run out. `OutOfTime` when the budget does."""
        self._claims.add(goal.target)
        for allowance in _ALLOWANCES:
            self._cut_short = False
            proof = self._prove(goal, allowance, 0)
            if proof or not self._cut_short:
                return proof
        return None

    def _prove(self, goal: Goal, allowance: int, length: int) -> Step | None:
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
                # The next option costs at least as much as the last one, plus one.
                if node.ready and node.ready[-1][0] >= allowance:
                    self._cut_short = True
                    return None
                if (option := next(node.options, None)) is None:
                    return None
                node.ready.append(option)
            price, option = node.ready[place]
            if isinstance(option, Step):
                return option
            if price > allowance:
                self._cut_short = True
                return None
            proofs = {}
            for hole in reversed(list(option.holes())):  # the last is the likeliest to fail
                if (proof := self._prove(hole, allowance - price, length + 1)) is None:
                    break
                proofs[hole] = proof
            else:
                return option.filled(proofs)
        return None

    def _options(self, goal: Goal) -> Iterator[tuple[int, Sketch | Step]]:
        if goal.context.impossible or (isinstance(goal.target, Fact) and goal.context.knows(goal.target)):
            yield 0, Step("evident")
            return
        plans: list[Plan | None] = (
            [Plan("assume"), Plan("ignore")] if goal.pending else [algebra.equation(goal)]
        )
        if not goal.pending and goal.target in self._claims and samples(goal).count:
            plans[:0] = self._citations(goal)
        if not goal.pending and isinstance(goal.target, Fact):
            plans.append(algebra.tidying(goal))
        for plan in filter(None, plans):
            if (forced := sketch(goal, plan, self.budget)) and goal not in forced.holes():
                yield 0, forced
                return
        if looks_false(goal):
            return
        if isinstance(goal.target, Fact):
            yield from self._for_fact(goal)
        else:
            yield from self._for_claim(goal)

    def _ranked(self, goal: Goal, *sources: Callable[[], Iterator[Move]]) -> Iterator[tuple[int, Sketch]]:
        moves: list[Move] = []
        for source in sources:
            with suppress(*DEAD_ENDS):
                moves.extend(source())
        self.budget.spend(500 * len(moves))
        plans = dict.fromkeys(move.plan for move in sorted(moves, key=lambda move: move.difficulty))
        sketches = (sketch(goal, plan, self.budget) for plan in plans)
        yield from enumerate((each for each in sketches if each and goal not in each.holes()), start=1)

    def _for_claim(self, goal: Goal) -> Iterator[tuple[int, Sketch | Step]]:
        direct = sketch(goal, Plan("unfold"), self.budget)
        if direct and direct.rule == "unfold" and (edge := counting.tail_edges(goal, list(direct.holes()))):
            direct = sketch(goal, edge, self.budget)
        if direct:
            yield 0, direct
        if not samples(goal).count:
            yield from self._for_empty_region(goal)
        elif goal.target in self._claims:
            yield from self._ranked(
                goal,
                lambda: counting.by_binomial_theorem(goal),
                lambda: counting.by_induction(goal),
                lambda: counting.by_small_cases(goal, 6),
            )

    def _for_empty_region(self, goal: Goal) -> Iterator[tuple[int, Sketch | Step]]:
        if not isinstance(goal.target, Fact):
            if absurd := sketch(goal, Plan("have", (stated(FALSE),)), self.budget):
                yield 0, absurd
        else:
            yield from self._ranked(goal, lambda: algebra.by_contradiction(goal))

    def _for_fact(self, goal: Goal) -> Iterator[tuple[int, Sketch | Step]]:
        assert isinstance(goal.target, Fact)
        term = goal.target.term
        if closed := self._by_z3(goal, 40_000 if shapes.transcendental(term) else 400_000):
            yield 0, closed
            return
        if not samples(goal).count:
            yield from self._for_empty_region(goal)
        if goal.target.signs not in (POSITIVE, NOT_NEGATIVE):
            return
        self.budget.spend(1500 + 250 * term.size * (1 + len(term.atoms) // 2))
        ends: list[int] = []
        touching: list[Move] = []
        if len(term.variables) == 1 and samples(goal).count and slopes.smooth_variables(goal):
            (name,) = term.variables
            ends = boxes.troubled_ends(goal)
            touching = [Move(0.1, split_at(name, point)) for point in boxes.touching_points(goal, name)]
            if not ends and not touching and (closed := boxes.cover(goal, 24, self.budget)):
                yield 0, closed
                return
        later = [] if ends or touching else [lambda: boxes.cover(goal, 400, self.budget)]
        if not shapes.transcendental(term):
            later.append(lambda: self._by_z3(goal, 4_000_000))
        price = 0
        for price, option in self._ranked(
            goal,
            lambda: iter(touching),
            *(partial(moves, goal) for moves in _MOVES),
            lambda: self._by_calculus(goal, ends),
            lambda: counting.by_small_cases(goal, shapes.difficulty(term, goal.context) + 6),
        ):
            yield price, option
            while price == 3 and later:
                if closed := later.pop()():
                    yield price, closed
        for attempt in later:
            if closed := attempt():
                yield price, closed

    def _by_calculus(self, goal: Goal, ends: list[int]) -> Iterator[Move]:
        for name in slopes.smooth_variables(goal):
            found = list(slopes.forms(goal, name))
            yield from (move for move in found if isinstance(move, Move))
            forms = sorted(
                (form for form in found if isinstance(form, slopes.Form)), key=lambda form: form.difficulty
            )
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


_MOVES = (
    algebra.by_factors,
    algebra.inner_signs,
    algebra.by_comparison,
    algebra.by_facts,
    algebra.by_tangents,
    counting.by_stirling,
    counting.by_markov,
    counting.by_naming_floors,
)
