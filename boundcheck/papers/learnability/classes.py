"""Finite hypothesis classes, and the checks that users' input passes on its way in.

A *table* has a row for each hypothesis and a column for each point. Its entries are *codes*: indices
into the class's `labels`, or `NO_LABEL` where a hypothesis gives none (the paper's ⊥).
"""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

from boundcheck.runtime.errors import BoundcheckError, LimitError

Label = int | str
Table = tuple[tuple[int, ...], ...]
Neighbours = tuple[tuple[int, ...], ...]

NO_LABEL = -1
MAX_ENTRIES = 20_000_000
LABEL_RULE = "a label is a whole number or a word, not a score"
_MAX_LABEL = 10**100


@dataclass(frozen=True, repr=False)
class HypothesisClass:
    """A non-empty finite class. Build one with `hypothesis_class` or `read_class`, which check it.

    `perturbation[x]` lists the points to which the adversary can move x; `None` is the identity.
    """

    table: Table
    labels: tuple[Label, ...]
    perturbation: Neighbours | None = None
    point_names: tuple[str, ...] | None = None
    hypothesis_names: tuple[str, ...] | None = None

    @property
    def points(self) -> int:
        return len(self.table[0])

    @property
    def hypotheses(self) -> int:
        return len(self.table)

    def neighbours(self, point: int) -> tuple[int, ...]:
        return (point,) if self.perturbation is None else self.perturbation[point]

    def label(self, code: int) -> Label | None:
        return None if code == NO_LABEL else self.labels[code]

    def point_name(self, point: int) -> int | str:
        return point if self.point_names is None else self.point_names[point]

    def hypothesis_name(self, hypothesis: int) -> int | str:
        return hypothesis if self.hypothesis_names is None else self.hypothesis_names[hypothesis]

    def as_json(self) -> dict[str, Any]:
        """The rows and the perturbation, in the form that `boundcheck dims` reads."""
        data: dict[str, Any] = {"hypotheses": [[self.label(code) for code in row] for row in self.table]}
        if self.perturbation is not None:
            data["perturbation"] = [list(reached) for reached in self.perturbation]
        return data

    def __repr__(self) -> str:
        perturbed = "" if self.perturbation is None else ", perturbed"
        shape = f"hypotheses={self.hypotheses}, points={self.points}, labels={len(self.labels)}"
        return f"<HypothesisClass {shape}{perturbed}>"


def hypothesis_class(
    hypotheses: Any,
    *,
    perturbation: Any = None,
    point_names: Iterable[object] | None = None,
    hypothesis_names: Iterable[object] | None = None,
) -> HypothesisClass:
    """A class from a row of labels for each hypothesis: lists, a NumPy array, or a mapping from names.

    Labels are whole numbers or words. `perturbation` gives, for each point, the points to which the
    adversary can move it, by 0-based index or by name. A `HypothesisClass` passes through.
    """
    if isinstance(hypotheses, HypothesisClass):
        table, labels = hypotheses.table, hypotheses.labels
        perturbation = hypotheses.perturbation if perturbation is None else perturbation
        point_names = hypotheses.point_names if point_names is None else point_names
        hypothesis_names = hypotheses.hypothesis_names if hypothesis_names is None else hypothesis_names
    else:
        if isinstance(hypotheses, Mapping):
            hypothesis_names, hypotheses = list(hypotheses), list(hypotheses.values())
        table, labels = _encode(hypotheses)
    points = _names(point_names, len(table[0]), "points")
    neighbours = None if perturbation is None else _neighbours(perturbation, len(table[0]), points)
    return HypothesisClass(
        table, labels, neighbours, points, _names(hypothesis_names, len(table), "hypotheses")
    )


def require_entries(hypotheses: int, points: int) -> None:
    if hypotheses * points > MAX_ENTRIES:
        raise LimitError(f"A class may have at most {MAX_ENTRIES:,} entries (hypotheses × points).")


def as_list(value: Any, what: str) -> Sequence[Any]:
    """A list, tuple, range, set or array as a sequence; anything else is an error about `what`."""
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if getattr(value, "ndim", 0) > 0:
        return list(value) if value.ndim > 1 or value.dtype.kind == "f" else value.tolist()
    if isinstance(value, set | frozenset):
        return list(value)
    if not isinstance(value, list | tuple | range):
        raise BoundcheckError(f"{what} must be a list, not {_shown(value)}.")
    return value


def _shown(value: object) -> str:
    if isinstance(value, int) and abs(value) > _MAX_LABEL:
        return "a very long number"
    return f"{value!r:.40}" if isinstance(value, str) else f"{value!s:.40}"


def _label(value: Any) -> Label:
    """3, 3.0 and NumPy's 3 are one label. The error's text continues a sentence that names the place."""
    if isinstance(value, str) and value.strip():
        return str(value)
    if value is None or isinstance(value, str) or (isinstance(value, float) and math.isnan(value)):
        raise BoundcheckError("has no label")
    if isinstance(value, bytes):
        return _label(value.decode(errors="backslashreplace"))
    try:
        if -_MAX_LABEL < value < _MAX_LABEL and value == int(value):
            return int(value)
    except (TypeError, ValueError, ArithmeticError):
        pass
    raise BoundcheckError(f"holds {_shown(value)}; {LABEL_RULE}")


def _encode(hypotheses: Any) -> tuple[Table, tuple[Label, ...]]:
    rows = as_list(hypotheses, "The hypotheses")
    if not rows:
        raise BoundcheckError("The class has no hypotheses.")
    width = len(as_list(rows[0], "Hypothesis 0"))
    if width == 0:
        raise BoundcheckError("The class has no points: hypothesis 0 is empty.")
    require_entries(len(rows), width)
    rows = [
        as_list(row.tolist() if hasattr(row, "tolist") else row, f"Hypothesis {h}")
        for h, row in enumerate(rows)
    ]
    label_of: dict[Any, Label] = {}
    for h, row in enumerate(rows):
        if len(row) != width:
            raise BoundcheckError(f"Hypothesis {h} has {len(row)} labels, but hypothesis 0 has {width}.")
        with contextlib.suppress(TypeError):  # an entry that cannot be hashed is named below
            if label_of.keys() >= set(row):
                continue
        for x, value in enumerate(row):
            try:
                label_of[value] = _label(value)
            except TypeError:
                raise BoundcheckError(f"Hypothesis {h}, point {x} holds a list, not a label.") from None
            except BoundcheckError as error:
                raise BoundcheckError(f"Hypothesis {h}, point {x} {error}.") from None
    labels = sorted(set(label_of.values()), key=lambda label: (isinstance(label, str), label))
    words = {label for label in labels if isinstance(label, str)}
    for label in labels:
        if isinstance(label, int) and str(label) in words:
            raise BoundcheckError(f'Both the number {label} and the text "{label}" occur. Write them alike.')
    position = {label: code for code, label in enumerate(labels)}
    code_of = {value: position[label] for value, label in label_of.items()}
    return tuple(tuple(map(code_of.__getitem__, row)) for row in rows), tuple(labels)


def _names(names: Iterable[object] | None, count: int, what: str) -> tuple[str, ...] | None:
    if names is None:
        return None
    texts = tuple(map(str, names))
    if len(texts) != count:
        raise BoundcheckError(f"There are {len(texts)} names for {count} {what}.")
    seen: set[str] = set()
    for text in texts:
        if text in seen and what == "points":
            raise BoundcheckError(f"Two points are named '{text:.40}'.")
        seen.add(text)
    return texts


def _neighbours(lists: Any, points: int, names: tuple[str, ...] | None) -> Neighbours:
    index_of = {name: x for x, name in enumerate(names or map(str, range(points)))}
    by_name = isinstance(lists, Mapping)
    if by_name:
        keyed = {str(key): reached for key, reached in lists.items()}
        for key in [*keyed, *index_of]:
            if key not in index_of:
                raise BoundcheckError(f"The perturbation has a list for '{key:.40}', which is not a point.")
            if key not in keyed:
                raise BoundcheckError(f"The perturbation has no list for point '{key:.40}'.")
        lists = [keyed[name] for name in index_of]
    lists = as_list(lists, "The perturbation")
    if len(lists) != points:
        raise BoundcheckError(
            f"The perturbation has {len(lists)} neighbour lists, but there are {points} points."
        )

    # Points may be named by numbers. Those in the lists are names too if the keys are, or if they are no indices.
    lists = [as_list(reached, f"The neighbour list of point {x}") for x, reached in enumerate(lists)]
    listed = {str(entry) for reached in lists for entry in reached}
    by_name = listed <= index_of.keys() and (by_name or not listed <= set(map(str, range(points))))

    def index(entry: Any, place: str) -> int:
        if by_name or (isinstance(entry, str) and entry in index_of):
            return index_of[str(entry)]
        if isinstance(entry, bool) or not isinstance(entry, Real | Decimal):
            raise BoundcheckError(f"{place} holds {_shown(entry)}, which is not a point's index or name.")
        number: Any = entry
        if not 0 <= number < points or number != int(number):
            raise BoundcheckError(f"{place} holds {_shown(entry)}, out of the range 0 to {points - 1}.")
        return int(number)

    checked = []
    for x, entries in enumerate(lists):
        place = f"The neighbour list of point {x}"
        if not entries:
            raise BoundcheckError(f"{place} is empty. Write [{x}] for a point that cannot be moved.")
        checked.append(tuple(sorted({index(entry, place) for entry in entries})))
    return tuple(checked)
