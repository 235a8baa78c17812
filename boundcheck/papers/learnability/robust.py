"""The adversary's side of the paper: corrupted classes, risks, AERM, the loss class and Lemma 3's growth."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product
from typing import Any

from boundcheck.exact.rationals import rational_text, read_rational
from boundcheck.papers.learnability.classes import NO_LABEL, HypothesisClass, Label, Table, require_entries
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.errors import BoundcheckError, require_integer

Example = tuple[int, Label]
BOTTOM = "⊥"
_FOREVER = Deadline(None)


def corrupted_table(H: HypothesisClass, deadline: Deadline = _FOREVER) -> Table:
    """Eq. (1): a hypothesis keeps a label at x only if it gives that label to all of U(x)."""
    if H.perturbation is None:
        return H.table
    columns = list(zip(*H.table, strict=True))
    corrupted = {}
    for reached in set(H.perturbation):
        deadline.check()
        seen = zip(*(columns[z] for z in reached), strict=True)
        corrupted[reached] = [codes[0] if codes.count(codes[0]) == len(codes) else NO_LABEL for codes in seen]
    return tuple(zip(*(corrupted[reached] for reached in H.perturbation), strict=True))


def corrupt(H: HypothesisClass, *, bottom_is_label: bool = True) -> HypothesisClass:
    """The corrupted class, row for row, with no perturbation of its own.

    By default ⊥ is one more label, which a shattering witness may take like any other. With
    `bottom_is_label=False` it is no label at all: it differs from every label, and is never taken.
    """
    table = corrupted_table(H)
    if not bottom_is_label:
        return replace(H, table=table, perturbation=None)
    bottom = BOTTOM
    while bottom in H.labels:
        bottom += "′"
    table = tuple(tuple(len(H.labels) if code == NO_LABEL else code for code in row) for row in table)
    return replace(H, table=table, labels=(*H.labels, bottom), perturbation=None)


def loss_class(H: HypothesisClass) -> HypothesisClass:
    """The binary class in Theorem 4's proof: 1 at (x, y) exactly where all of U(x) gets the label y.

    Its points are the pairs (x, y), with y running fastest.
    """
    require_entries(H.hypotheses, H.points * len(H.labels))
    examples = list(product(range(H.points), range(len(H.labels))))
    table = tuple(tuple(int(all(h[z] == y for z in H.neighbours(x))) for x, y in examples) for h in H.table)
    return HypothesisClass(table, (0, 1), hypothesis_names=H.hypothesis_names)


def adversarial_risk(
    H: HypothesisClass, hypothesis: int, distribution: Mapping[Example, Any] | Iterable[Example]
) -> Fraction:
    """The exact chance that the adversary can make row `hypothesis` err.

    `distribution` maps examples (point, label) to their probabilities; a list of examples stands for
    its empirical distribution. Without a perturbation this is the standard risk.
    """
    return _risk(H, H.table[_index("hypothesis", hypothesis, H.hypotheses)], _masses(H, distribution))


def aerm(H: HypothesisClass, sample: Mapping[Example, Any] | Iterable[Example]) -> tuple[int, ...]:
    """All the rows whose adversarial risk on the sample is least."""
    masses = _masses(H, sample)
    risks = [_risk(H, h, masses) for h in H.table]
    least = min(risks)
    return tuple(row for row, risk in enumerate(risks) if risk == least)


def risk_gap(H: HypothesisClass, G: HypothesisClass) -> Fraction:
    """The most by which the risks of two classes differ, row for row, over all distributions on H's labels.

    Risk is linear in the distribution, so the most is reached at a single example.
    """
    if (H.hypotheses, H.points) != (G.hypotheses, G.points):
        raise BoundcheckError("The two classes differ in shape.")
    certain = [{example: Fraction(1)} for example in product(range(H.points), H.labels)]
    pairs = zip(H.table, G.table, strict=True)
    return max(abs(_risk(H, h, masses) - _risk(G, g, masses)) for h, g in pairs for masses in certain)


def restriction_size(H: HypothesisClass, points: Sequence[int]) -> int:
    """Lemma 3's count: the most patterns of robust agreement with one labelling f of the points."""
    return _restriction_size(corrupted_table(H), [_index("point", x, H.points) for x in points])


def growth(H: HypothesisClass, m: int) -> int:
    """The growth function of Lemma 3: the largest `restriction_size` over sets of at most m points."""
    size = min(require_integer("m", m, at_least=0), H.points)
    table = corrupted_table(H)
    return max(_restriction_size(table, points) for points in combinations(range(H.points), size))


def _restriction_size(table: Table, points: Sequence[int]) -> int:
    rows = {tuple(h[x] for x in points) for h in table}
    # A label that no row takes separates no rows, so it is needed only where there is no other.
    taken = [set(column) - {NO_LABEL} or {0} for column in zip(*rows, strict=True)]
    return max(len({tuple(map(int.__eq__, row, f)) for row in rows}) for f in product(*taken))


def _risk(H: HypothesisClass, h: Sequence[int], masses: Mapping[Example, Fraction]) -> Fraction:
    lost = (mass for (x, y), mass in masses.items() if any(H.label(h[z]) != y for z in H.neighbours(x)))
    return sum(lost, Fraction(0))


def _index(name: str, value: object, count: int) -> int:
    index = require_integer(name, value, at_least=0)
    if index >= count:
        raise BoundcheckError(f"{name} {index} is out of the range 0 to {count - 1}.")
    return index


def _masses(H: HypothesisClass, given: Mapping[Example, Any] | Iterable[Example]) -> dict[Example, Fraction]:
    if isinstance(given, Mapping):
        masses = {example: read_rational(mass, "A probability") for example, mass in given.items()}
    else:
        counts = Counter(tuple(example) if isinstance(example, Iterable) else example for example in given)
        masses = {example: Fraction(count, counts.total()) for example, count in counts.items()}
    if not masses:
        raise BoundcheckError("There are no examples.")
    for example in masses:
        if not isinstance(example, tuple) or len(example) != 2:
            raise BoundcheckError(f"An example is a pair (point, label), not {example!r:.40}.")
        _index("point", example[0], H.points)
    if min(masses.values()) < 0:
        raise BoundcheckError("A probability cannot be negative.")
    if (total := sum(masses.values())) != 1:
        raise BoundcheckError(f"The probabilities must add up to 1, not {rational_text(total):.40}.")
    return masses
