"""Z3 on one question: is there a class on n points and k labels whose measures lie within limits?

There is a Boolean for each of the k^n functions (is it in the class?) and for each pair of points (is z in
U(x)?). Limits on dimensions are asserted only as models break them. A lower limit becomes slots that pick a
shattered set; an upper limit forbids the one shattered set that the model has. Every assertion follows from
the limits, so "none" is sound however few were made; a class is returned only once it has been measured.
Limits on the Littlestone dimension, and lower ones on the DS dimension, are small enough to assert whole.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, permutations, product
from typing import Any

from boundcheck.exact.outcomes import TooLarge
from boundcheck.papers.learnability.brackets import Found
from boundcheck.papers.learnability.claims.gates import FALSE, TRUE, Gates
from boundcheck.papers.learnability.claims.profiles import DIMENSIONS, Limits, Measure
from boundcheck.papers.learnability.claims.ranges import PERTURBATION, ClassRange
from boundcheck.papers.learnability.claims.vocabulary import FUNCTIONS
from boundcheck.papers.learnability.classes import HypothesisClass, Table
from boundcheck.papers.learnability.cubes import cube_on, find_cube
from boundcheck.papers.learnability.definition import ALL_NOTIONS, NOTIONS
from boundcheck.papers.learnability.items import PlainSearch, Problem
from boundcheck.papers.learnability.robust import corrupted_table
from boundcheck.runtime.budget import Budget

MAX_FUNCTIONS = 4096
_MOST_CHOICES = 256
_UNPERTURBED = {each.name for each in FUNCTIONS if PERTURBATION in each.symmetries}

Option = tuple[int, tuple[int, ...]]
"""A point, and its label or pair of labels."""


@dataclass(frozen=True)
class _Unknown:
    """A class in terms of the Booleans. Row r is what becomes of the r-th function."""

    has: Callable[[int, int, int], int]  # does this row give this point this label?
    keeps: Callable[[int, int, int], int]  # and all of its U(x)?
    labels: int
    origins: tuple[int, ...]
    """The variable's point behind each point. Two with one origin are never shattered together."""


class Question:
    """`find` may be asked again with other extra conditions; what Z3 has learnt is kept."""

    def __init__(self, allowed: ClassRange, points: int, labels: int, limits: Limits, gates: Gates) -> None:
        if labels**points > MAX_FUNCTIONS:
            raise TooLarge(f"more than {MAX_FUNCTIONS:,} functions from points to labels")
        self.gates, self._points, self._labels = gates, points, labels
        self._functions = list(product(range(labels), repeat=points))
        self.members = [gates.fresh() for _ in self._functions]
        self._perturbed = not allowed.identity and any(
            measure.of.steps or measure.function not in _UNPERTURBED for measure, _, _ in limits
        )
        self.arcs = self._make_arcs(allowed)
        self._dimensions = sorted(
            (limit for limit in limits if limit[0].function in DIMENSIONS),
            key=lambda limit: (-limit[1], not ALL_NOTIONS[limit[0].function].paired),
        )
        self.fewest_members = 2 ** self._dimensions[0][1] if self._dimensions else 1
        self._derived, self._tree = cache(self._derive), cache(self._has_tree)

        gates.require(gates.between(self.members, 1, allowed.most_hypotheses(points, labels)))
        for measure, low, high in limits:
            if measure.function not in DIMENSIONS:
                gates.require(gates.between(self._counted(measure), low, high))
            elif measure.function == "littlestone":
                gates.require(self._tree(measure.of.steps, low, frozenset()))
                gates.require(-self._tree(measure.of.steps, high + 1, frozenset()))
            elif measure.function == "ds":
                self._require_pseudo_cube(measure, low)
        if sets := [limit for limit in self._dimensions if limit[0].function in NOTIONS]:
            plain = not self._perturbed and all(
                m.function != "labels" and not m.of.steps for m, _, _ in limits
            )
            self._require_first_points_shattered(*sets[0][:2], independent_labels=plain)

    def find(self, *conditions: int) -> HypothesisClass | None:
        """A class within the limits for which these literals hold too, or None if there is none."""
        while (holds := self.gates.solve(conditions)) is not None:
            table = tuple(
                row for row, member in zip(self._functions, self.members, strict=True) if holds(member)
            )
            U = tuple(tuple(z for z, arc in enumerate(row) if holds(arc)) for row in self.arcs)
            H = HypothesisClass(table, tuple(range(self._labels)), U if self._perturbed else None)
            if all(self._meets(H, *limit) for limit in sorted(self._dimensions, key=lambda limit: limit[2])):
                return H
        return None

    def _make_arcs(self, allowed: ClassRange) -> list[list[int]]:
        arcs = [[TRUE if x == z else FALSE for z in range(self._points)] for x in range(self._points)]
        for x, z in product(range(self._points), repeat=2) if self._perturbed else ():
            if x != z or not allowed.reflexive:
                arcs[x][z] = arcs[z][x] if allowed.symmetric and z < x else self.gates.fresh()
        for row in arcs:
            self.gates.require(self.gates.any_of(row))
        return arcs

    def _derive(self, steps: tuple[str, ...]) -> _Unknown:
        gates = self.gates
        if not steps:

            def gives(row: int, x: int, y: int) -> int:
                return TRUE if self._functions[row][x] == y else FALSE

            @cache
            def keeps(row: int, x: int, y: int) -> int:
                return gates.all_of(
                    -arc for z, arc in enumerate(self.arcs[x]) if self._functions[row][z] != y
                )

            return _Unknown(gives, keeps, self._labels, tuple(range(self._points)))

        inner = self._derived(steps[:-1])

        @cache
        def corrupted(row: int, x: int, y: int) -> int:
            if y < inner.labels:
                return inner.keeps(row, x, y)
            return gates.all_of(-inner.keeps(row, x, label) for label in range(inner.labels))

        def loss(row: int, example: int, right: int) -> int:
            return inner.keeps(row, *divmod(example, inner.labels)) * (1 if right else -1)

        if steps[-1] == "loss_class":
            return _Unknown(loss, loss, 2, tuple(x for x in inner.origins for _ in range(inner.labels)))
        return replace(inner, has=corrupted, keeps=corrupted, labels=inner.labels + (steps[-1] == "corrupt"))

    def _counted(self, measure: Measure) -> list[int]:
        """Literals, of which the measure is the number that hold."""
        if measure.function != "labels":
            return self.members if measure.function == "hypotheses" else [TRUE] * self._points
        has, places = (
            self._derived(measure.of.steps).has,
            [*product(range(len(self.members)), range(self._points))],
        )
        return [
            self.gates.any_of(self.gates.all_of((self.members[row], has(row, x, y))) for row, x in places)
            for y in range(self._derived(measure.of.steps).labels)
        ]

    def _options(self, measure: Measure) -> list[Option]:
        unknown, paired = self._derived(measure.of.steps), NOTIONS[measure.function].paired
        # In a loss class, 0 against the rest is 1 against the rest with the patterns renamed.
        labels = 1 if measure.of.steps[-1:] == ("loss_class",) and not paired else unknown.labels
        return list(product(range(len(unknown.origins)), combinations(range(labels), 1 + paired)))

    def _sides(self, measure: Measure, option: Option) -> list[tuple[int, int]]:
        """For each row: does it do what a point of T asks, and what a point outside T asks?"""
        unknown, (x, f) = self._derived(measure.of.steps), option
        gives = unknown.keeps if NOTIONS[measure.function].adversarial else unknown.has
        return [
            (gives(row, x, f[0]), gives(row, x, f[1]) if len(f) == 2 else -gives(row, x, f[0]))
            for row in range(len(self.members))
        ]

    def _shattered(self, sides: Iterable[Sequence[tuple[int, int]]]) -> int:
        """Every pattern is realised by a member."""
        cells = [list(enumerate(self.members))]
        for of_row in sides:
            cells = [
                [
                    (row, both)
                    for row, held in cell
                    if (both := self.gates.all_of((held, of_row[row][side]))) != FALSE
                ]
                for cell in cells
                for side in (0, 1)
            ]
        return self.gates.all_of(self.gates.any_of(held for _, held in cell) for cell in cells)

    def _require_first_points_shattered(
        self, measure: Measure, size: int, *, independent_labels: bool
    ) -> None:
        """Symmetry: points and labels can be renamed, so one shattered set may be put in a standard form."""
        gates, origins = self.gates, self._derived(measure.of.steps).origins
        slots = [
            [option for option in self._options(measure) if origins[option[0]] == x] for x in range(size)
        ]
        if independent_labels:
            # Nothing ties one point's labels to another's. So f is 0, and where T is empty, g is 1.
            slots = [options[:1] for options in slots]
            rows = zip(self._functions, self.members, strict=True)
            gates.require(gates.any_of(member for row, member in rows if row[:size] == (1,) * size))
        if math.prod(map(len, slots)) > _MOST_CHOICES:
            self._require_shattered(measure, slots)
            return
        # Spelt out, each choice shares its gates with the assertion that will forbid it.
        choices = (choice for choice in product(*slots) if measure.of.steps or _labels_in_order(choice))
        gates.require(
            gates.any_of(self._shattered(self._sides(measure, o) for o in choice) for choice in choices)
        )

    def _require_shattered(self, measure: Measure, slots: list[list[Option]]) -> None:
        gates, sides = self.gates, []
        for options in slots:
            picked = [gates.fresh() if len(options) > 1 else TRUE for _ in options]
            gates.require(gates.between(picked, 1, 1))
            offers = [
                (pick, self._sides(measure, option)) for pick, option in zip(picked, options, strict=True)
            ]

            def side(row: int, which: int, offers: Any = offers) -> int:
                return gates.any_of(gates.all_of((pick, of_row[row][which])) for pick, of_row in offers)

            sides.append([(side(row, 0), side(row, 1)) for row in range(len(self.members))])
        gates.require(self._shattered(sides))

    def _realised(self, steps: tuple[str, ...], examples: Collection[tuple[int, int]]) -> int:
        """Some member gives each of these points its label."""
        gates, has = self.gates, self._derived(steps).has
        gates.budget.spend(len(self.members))
        return gates.any_of(
            gates.all_of((member, *(has(row, x, y) for x, y in examples)))
            for row, member in enumerate(self.members)
        )

    def _has_tree(self, steps: tuple[str, ...], depth: int, path: frozenset[tuple[int, int]]) -> int:
        """The members that follow the path shatter a tree of this depth."""
        if depth == 0:
            return self._realised(steps, path)
        gates, unknown, used = self.gates, self._derived(steps), {x for x, _ in path}
        return gates.any_of(
            gates.all_of(self._tree(steps, depth - 1, path | {(x, y)}) for y in pair)
            for x in range(len(unknown.origins))
            if x not in used
            for pair in combinations(range(unknown.labels), 2)
        )

    def _require_pseudo_cube(self, measure: Measure, size: int) -> None:
        """On some set of this size, a variable for each labelling says whether it is in the pseudo-cube."""
        gates, unknown, chosen = self.gates, self._derived(measure.of.steps), list[Any]()
        for points in combinations(range(len(unknown.origins)), size):
            cube = {h: gates.fresh() for h in product(range(unknown.labels), repeat=size)}
            for h, inside in cube.items():
                neighbours = (
                    gates.any_of(cube[(*h[:i], y, *h[i + 1 :])] for y in range(unknown.labels) if y != h[i])
                    for i in range(size)
                )
                given = self._realised(measure.of.steps, list(zip(points, h, strict=True)))
                gates.require(gates.any_of((-inside, gates.all_of((given, *neighbours)))))
            chosen += cube.values()
        gates.require(gates.any_of(chosen))

    def _has_no_pseudo_cube(self, measure: Measure, problem: Problem, table: Table, size: int) -> bool:
        """If the class has one on so many points, forbid it."""
        search = find_cube(problem, size)
        try:
            while True:
                next(search)
        except StopIteration as end:
            found: Found | None = end.value
        if found is not None:
            points = [point for point, _ in found]
            examples = (list(zip(points, h, strict=True)) for h in cube_on(table, found))
            self.gates.require(
                -self.gates.all_of(self._realised(measure.of.steps, each) for each in examples)
            )
        return found is None

    def _meets(self, H: HypothesisClass, measure: Measure, low: int, high: int) -> bool:
        """Whether the class is within this limit. If not, assert a consequence of the limit that rules it out."""
        if measure.function == "littlestone":  # both of its limits were asserted at the start
            return True
        for step in measure.of.steps:
            H = next(each for each in FUNCTIONS if each.name == step).compute(H)
        notion, budget = ALL_NOTIONS[measure.function], self.gates.budget
        budget.spend(100 + 4 * H.hypotheses * H.points)
        table = corrupted_table(H) if notion.adversarial else H.table
        problem, search = Problem(table, paired=notion.paired, deadline=budget.deadline), PlainSearch(2**62)
        if measure.function == "ds":
            return self._has_no_pseudo_cube(measure, problem, table, high + 1)
        if excess := search.find(sorted(problem.items(high + 1), key=lambda item: item.point), high + 1):
            self.gates.require(
                -self._shattered(self._sides(measure, (item.point, item.codes)) for item in excess)
            )
            return False
        if low and not search.find(problem.items(low), low):
            self._require_shattered(measure, [self._options(measure)] * low)
            return False
        return True


def _labels_in_order(choice: Iterable[Option]) -> bool:
    """Whether labels first appear in the order 0, 1, 2, …, as renaming them can always arrange."""
    seen = list(dict.fromkeys(code for _, codes in choice for code in codes))
    return seen == list(range(len(seen)))


class Questions:
    """The questions about one claim, each put once."""

    def __init__(self, budget: Budget) -> None:
        import z3

        self._context, self._budget = z3.Context(), budget  # its own, so that earlier claims change nothing
        self._answers: dict[tuple[ClassRange, int, int, Limits], HypothesisClass | None] = {}

    def pose(self, allowed: ClassRange, points: int, labels: int, limits: Limits) -> Question:
        return Question(allowed, points, labels, limits, Gates(self._context, self._budget))

    def example(
        self, allowed: ClassRange, points: int, labels: int, limits: Limits
    ) -> HypothesisClass | None:
        """A class on exactly this many points and at most this many labels, or None if there is none."""
        key = (allowed, points, labels, limits)
        if key not in self._answers:
            too_few = any(low > points for m, low, _ in limits if m.function in (*DIMENSIONS, "points"))
            # Most cases are empty because one dimension cannot exceed another. Many share that one question.
            weaker = (
                ((larger, high + 1, points), (smaller, 0, high))
                for (larger, low, _), (smaller, _, high) in permutations(limits, 2)
                if low > high and larger.function in DIMENSIONS and smaller.function in DIMENSIONS
            )
            empty = too_few or any(
                w != limits and not self.example(allowed, points, labels, w) for w in weaker
            )
            self._answers[key] = None if empty else self.pose(*key).find()
        return self._answers[key]
