"""A variable that ranges over finite classes: `H: points=3, labels=2`, and the classes in its range."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, permutations, product

from boundcheck.papers.learnability.classes import HypothesisClass, Neighbours
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean

POINT_NAMES, LABEL_NAMES, ROW_ORDER, PERTURBATION = "point names", "label names", "row order", "perturbation"
ALL_SYMMETRIES = frozenset({POINT_NAMES, LABEL_NAMES, ROW_ORDER, PERTURBATION})
"""What may be changed in one class. A function is blind to such a change if its value stays the same or, where that
is a class, changes in the same way."""

_LARGEST = {"points": 64, "labels": 64, "hypotheses": 10**9}
_MOST_ORDERS = 120
_RESTRICTIONS = ("reflexive", "symmetric", "identity")
_EXAMPLE = "'H: points=3, labels=2' or 'H: points=3, labels=2, hypotheses=4, reflexive, symmetric'"


@dataclass(frozen=True)
class ClassRange:
    """The non-empty classes of at most these sizes, each with every perturbation of the kind named.

    Reflexive: x is in U(x). Symmetric: z is in U(x) when x is in U(z). Identity: U(x) = {x}.
    """

    name: str
    points: int
    labels: int
    hypotheses: int | None = None
    reflexive: bool = False
    symmetric: bool = False
    identity: bool = False

    def admits(self, candidate: HypothesisClass) -> bool:
        """Whether a class is one that the variable ranges over."""
        return (
            candidate.points <= self.points
            and len(candidate.labels) <= self.labels
            and len(set(candidate.table)) <= (self.hypotheses or candidate.hypotheses)
            and self._allows(tuple(map(candidate.neighbours, range(candidate.points))))
        )

    def _allows(self, U: Neighbours) -> bool:
        return all(
            (not self.identity or reached == (x,))
            and (not self.reflexive or x in reached)
            and (not self.symmetric or all(x in U[z] for z in reached))
            for x, reached in enumerate(U)
        )

    @property
    def restrictions(self) -> list[str]:
        return [word for word in _RESTRICTIONS if getattr(self, word)]

    def most_hypotheses(self, points: int, labels: int) -> int:
        everything: int = labels**points
        return min(everything, self.hypotheses or everything)

    def members(
        self, points: int, *, symmetries: frozenset[str], budget: Budget
    ) -> Iterator[HypothesisClass]:
        """Every class on exactly this many points, up to the symmetries, in the order of `size_of`."""
        plain = PERTURBATION in symmetries or self.identity
        perturbations = [None] if plain else self._perturbations(points, POINT_NAMES in symmetries, budget)
        tables = combinations if ROW_ORDER in symmetries else permutations
        for labels in range(1, self.labels + 1):
            budget.spend(labels**points)
            functions = list(product(range(labels), repeat=points))
            available = range(labels if LABEL_NAMES in symmetries else self.labels)
            for count, U in product(range(1, self.most_hypotheses(points, labels) + 1), perturbations):
                for table in tables(functions, count):
                    for names in combinations(available, labels):
                        budget.spend(2)
                        if len(set().union(*table)) == labels:
                            yield HypothesisClass(table, names, U)

    def _perturbations(self, points: int, up_to_names: bool, budget: Budget) -> list[Neighbours | None]:
        budget.spend(5 * min(2**points - 1, 10**6) ** points)
        subsets = [subset for size in range(1, points + 1) for subset in combinations(range(points), size)]
        seen: set[Neighbours] = set()
        kept = []
        for U in filter(self._allows, product(subsets, repeat=points)):
            if U not in seen:
                kept.append(U)
                seen.update(_renamed(U, order) for order in permutations(range(points)) if up_to_names)
        return [*sorted(kept, key=_reach)]


def _renamed(U: Neighbours, order: tuple[int, ...]) -> Neighbours:
    return tuple(tuple(sorted(map(order.index, U[x]))) for x in order)


def standard_form(H: HypothesisClass) -> HypothesisClass:
    """The class with its points in the order that sorts first, so that a solver's whims do not show."""
    orders = islice(permutations(range(H.points)), _MOST_ORDERS)
    U, table = min(
        (
            H.perturbation and _renamed(H.perturbation, order),
            sorted(tuple(h[x] for x in order) for h in H.table),
        )
        for order in orders
    )
    return HypothesisClass(tuple(table), H.labels, U)


def _reach(U: Neighbours) -> tuple[int, int]:
    return sum(map(len, U)), sum(x not in reached for x, reached in enumerate(U))


def size_of(H: HypothesisClass) -> tuple[int, ...]:
    """What "smaller" means: fewer points, labels, hypotheses, neighbours, and points outside their own U(x)."""
    return H.points, len(H.labels), H.hypotheses, *_reach(tuple(map(H.neighbours, range(H.points))))


def read_class_range(text: str) -> ClassRange:
    name, colon, rest = text.partition(":")
    sizes: dict[str, int] = {}
    restrictions: dict[str, bool] = {}
    for part in (
        re.split(r"[,\s]+", re.sub(r"\s*(<=|≤|=)\s*", "=", rest.lower()).strip(", ")) if colon else ()
    ):
        key, _, value = part.partition("=")
        if key == "perturbation":
            key, value = value, ""
        if key in sizes or key in restrictions:
            raise BoundcheckError(f"'{key}' is set twice in '{text}'.")
        if key in _RESTRICTIONS and value in ("", "true", "false"):
            restrictions[key] = value != "false"
        elif key in _LARGEST:
            sizes[key] = _size(key, value)
        elif key and key != "and":
            known = [*_LARGEST, *_RESTRICTIONS]
            raise BoundcheckError(f"Cannot read '{part[:40]}'.{did_you_mean(key, known)} Write {_EXAMPLE}.")
    if "points" not in sizes or "labels" not in sizes:
        raise BoundcheckError(f"Write {_EXAMPLE}, not '{text[:80]}'.")
    return ClassRange(name.strip(), sizes["points"], sizes["labels"], sizes.get("hypotheses"), **restrictions)


def _size(key: str, value: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]*", value):
        raise BoundcheckError(f"{key} must be a whole number of at least 1, not '{value[:40]}'.")
    if len(value) > 12 or int(value) > _LARGEST[key]:
        raise LimitError(f"{key} may be at most {_LARGEST[key]:,}.")
    return int(value)
