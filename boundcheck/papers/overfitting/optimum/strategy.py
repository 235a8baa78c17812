"""Decision trees: what to ask after each sequence of answers, and what to predict in the end."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from typing import Any, Protocol

from boundcheck.exact.rationals import rational_text, read_rational
from boundcheck.papers.overfitting.optimum.instance import Instance, Query
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer
from boundcheck.runtime.files import FilePath, read_text, write_whole

FORMAT = "boundcheck-strategy"
VERSION = 1
MAX_FILE_BYTES = 2**27
MAX_QUERIES = 100
MAX_POINTS = 10_000
MAX_LEAVES = 2_000_000

Runs = tuple[tuple[int | None, int], ...]  # (label, how many points in a row take it)


class Playable(Protocol):
    def ask(self, labels: Sequence[int | None], /) -> int: ...


def merged(runs: Iterable[tuple[int | None, int]]) -> Runs:
    """The same labels, in as few runs as possible."""
    groups = groupby((run for run in runs if run[1]), key=lambda run: run[0])
    return tuple((label, sum(length for _, length in group)) for label, group in groups)


@dataclass(frozen=True, slots=True)
class Node:
    """Labels to ask, with the next node for each possible answer; with no next node, labels to predict."""

    runs: Runs
    then: tuple[tuple[int, "Node"], ...] = ()

    @property
    def labels(self) -> Query:
        return tuple(label for label, length in self.runs for _ in range(length))

    def size(self) -> int:
        return 1 + sum(node.size() for _, node in self.then)


@dataclass(frozen=True, repr=False)
class Strategy:
    """An attack given as a decision tree. `value` is the accuracy claimed for it; replay it to check that."""

    k: int
    n: int
    m: int
    abstain: bool
    adaptive: bool
    value: Fraction
    tree: Node = field(hash=False)

    def __call__(self, game: Playable) -> list[int]:
        node = self.tree
        answers: list[int] = []
        while node.then:
            answers.append(game.ask(list(node.labels)))
            following = dict(node.then).get(answers[-1])
            if following is None:
                raise BoundcheckError(f"The strategy does not say what to do after the answers {answers}.")
            node = following
        return [label for label in node.labels if label is not None]

    def save(self, path: FilePath) -> None:
        """Write the JSON file that `load_strategy` and `boundcheck attack` read."""
        rules = {"k": self.k, "n": self.n, "m": self.m, "abstain": self.abstain, "adaptive": self.adaptive}
        data = {"format": FORMAT, "version": VERSION, **rules, "value": rational_text(self.value)}
        write_whole(path, json.dumps(data | {"tree": _node_data(self.tree)}, separators=(",", ":")) + "\n")

    def __repr__(self) -> str:
        return f"Strategy(k={self.k}, n={self.n}, m={self.m}, value={rational_text(self.value)})"


def _node_data(node: Node) -> dict[str, Any]:
    labels = [
        item
        for label, length in node.runs
        for item in ([[label, length]] if length > 3 else [label] * length)
    ]
    if not node.then:
        return {"predict": labels}
    return {"ask": labels, "then": {str(answer): _node_data(following) for answer, following in node.then}}


def load_strategy(path: FilePath) -> Strategy:
    """The strategy in a file that `boundcheck optimal --strategy` wrote."""
    text = read_text(path, max_bytes=MAX_FILE_BYTES)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BoundcheckError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise BoundcheckError(
            f"{path} is not a strategy. Make one with 'boundcheck optimal --strategy FILE'."
        )
    try:
        return _read_strategy(data)
    except BoundcheckError as error:
        raise type(error)(f"{path}: {error}") from None


def _read_strategy(data: dict[str, Any]) -> Strategy:
    if data.get("version") != VERSION:
        raise BoundcheckError(f"the format version is {data.get('version')!r}; only {VERSION} can be read.")
    for key in ("k", "n", "m", "abstain", "adaptive", "value", "tree"):
        if key not in data:
            raise BoundcheckError(f"'{key}' is missing.")
    if not (isinstance(data["abstain"], bool) and isinstance(data["adaptive"], bool)):
        raise BoundcheckError("'abstain' and 'adaptive' must be true or false.")
    problem = Instance.checked(data["k"], data["n"], data["m"], data["abstain"], data["adaptive"])
    if problem.n > MAX_POINTS:
        raise LimitError(f"a strategy may have at most {MAX_POINTS:,} points.")
    value = read_rational(data["value"], "value")
    tree = _read_node(data["tree"], problem, [])
    return Strategy(problem.k, problem.n, problem.m, problem.abstain, problem.adaptive, value, tree)


def _read_node(data: Any, problem: Instance, answers: list[int]) -> Node:
    def refuse(reason: str) -> BoundcheckError:
        return BoundcheckError(f"the step after the answers {answers} {reason}.")

    if not isinstance(data, dict) or set(data) not in ({"predict"}, {"ask", "then"}):
        raise refuse("must hold either 'predict', or 'ask' and 'then'")
    asks = "ask" in data
    runs = _read_runs(data["ask" if asks else "predict"])
    if sum(length for _, length in runs) != problem.n:
        raise refuse(f"must list {problem.n} labels")
    for label, _ in runs:
        if label is None and not (asks and problem.abstain):
            raise refuse("may not abstain")
        if label is not None and label >= problem.m:
            raise refuse(f"has the label {label}, but labels run from 0 to {problem.m - 1}")
    if not asks:
        return Node(runs)
    if len(answers) >= min(problem.k, MAX_QUERIES):
        raise refuse(f"asks more than {len(answers)} queries")
    then = data["then"]
    if not (isinstance(then, dict) and then and all(key.isdecimal() and len(key) < 10 for key in then)):
        raise refuse("must map answers to steps under 'then'")
    return Node(runs, tuple((int(key), _read_node(then[key], problem, [*answers, int(key)])) for key in then))


def _read_runs(items: Any) -> Runs:
    runs: list[tuple[int | None, int]] = []
    for item in items if isinstance(items, list) else []:
        label, length = item if isinstance(item, list) and len(item) == 2 else (item, 1)
        label = None if label is None else require_integer("a label", label, at_least=0)
        runs.append((label, require_integer("the length of a run", length, at_least=1)))
    return merged(runs)
