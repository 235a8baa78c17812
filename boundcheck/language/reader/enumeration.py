"""All the natural readings of some formulas, the most usual first."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from boundcheck.language.printing import GREEK, to_text
from boundcheck.language.reader import conditions
from boundcheck.language.reader.expressions import Reader
from boundcheck.language.reader.kinds import Mismatch, Vectors, integers_of, kinds_of
from boundcheck.language.reader.layout import layout
from boundcheck.language.reader.naming import name_of, respelled, surveyed, symbol
from boundcheck.language.reader.nodes import Row, Unreadable, has
from boundcheck.language.reader.results import Reading, Scope
from boundcheck.language.tree import (
    Expr,
    Op,
    Var,
    conjuncts,
    is_condition,
    mapped,
    names_in,
    op,
    operators,
    variables,
)
from boundcheck.runtime.errors import BoundcheckError, LimitError

MAX_READINGS = 32
_MAX_RETRIES = 40


def survey(texts: Iterable[str], scope: Scope | None = None) -> Scope:
    """The scope, with what these texts suggest about their names. A text that cannot be read suggests nothing."""
    scope, rows = scope or Scope(), []
    for text in texts:
        try:
            rows.append(_row(text, scope))
        except (BoundcheckError, RecursionError):
            continue
    return surveyed(rows, scope)


def _row(text: str, scope: Scope) -> Row:
    row = layout(text, scope.words.union(GREEK) if scope.strict else scope.words)
    return respelled(row, scope.aliases) if scope.aliases else row


def names(text: str, scope: Scope) -> list[str]:
    """Those in a list such as `n, \\ell`."""
    nodes = [node for node in _row(text, scope) if node.sign != ","]
    if not all(node.is_symbol and not symbol(node, literal=True).power for node in nodes):
        raise Unreadable(text, f"'{text}' is not a list of names.")
    return [name_of(symbol(node, literal=True), replace(scope, sequences=frozenset())) for node in nodes]


def read(texts: str | Sequence[str], scope: Scope | None = None) -> Reading:
    """The most usual reading."""
    return next(readings(texts, scope))


def readings(texts: str | Sequence[str], scope: Scope | None = None) -> Iterator[Reading]:
    """Those with fewer unusual choices come first. If there is none, the first step raises `Unreadable`."""
    scope, found = scope or Scope(), set[tuple[Expr, ...]]()
    failure: Unreadable | None = None
    try:
        rows = [_row(text, scope) for text in ([texts] if isinstance(texts, str) else texts)]
        scope = surveyed(rows, scope)
        pending, seen = deque[dict[str, int]]([{}]), set[frozenset[tuple[str, int]]]()
        for _ in range(1 if scope.strict else MAX_READINGS):
            if not pending:
                break
            picks = pending.popleft()
            reader, outcome = _settled(rows, scope, picks)
            if isinstance(outcome, Unreadable):
                failure = failure or outcome
            elif outcome.trees not in found:
                found.add(outcome.trees)
                yield outcome
            for question, (_, _, count) in sorted(
                reader.choices.items(), key=lambda item: not item[1][0].notable
            ):
                for pick in (
                    range(1, count) if question not in picks and question not in scope.choices else ()
                ):
                    if (key := frozenset({**picks, question: pick}.items())) not in seen:
                        seen.add(key)
                        pending.append(dict(key))
    except RecursionError:
        failure = Unreadable("nesting", "The formula is nested too deeply.")
    except Unreadable as error:
        failure = error
    except BoundcheckError as error:
        failure = Unreadable("size" if isinstance(error, LimitError) else "number", str(error))
    if failure and not found:
        raise failure


def _settled(rows: list[Row], scope: Scope, picks: Mapping[str, int]) -> tuple[Reader, Reading | Unreadable]:
    """Read again until no name is both a number and a function, and each vector stands where one may."""
    functions: set[str] = set()
    for _ in range(_MAX_RETRIES):
        reader = Reader(scope, picks)
        reader.functions |= functions
        try:
            trees = [_tree(reader, row) for row in rows]
            if not reader.sequences <= scope.sequences:
                scope = replace(scope, sequences=scope.sequences | reader.sequences)
                continue
            if not scope.strict and (reader.functions - functions) & reader.numbers:
                functions = reader.functions
                continue
            return reader, _reading(reader, trees)
        except Unreadable as error:
            return reader, error
        except Mismatch as error:
            texts = [reader.sources[part] for part in error.parts if part in reader.sources]
            texts = [text for text in texts if text not in scope.opaque]
            if not texts:  # a vector stands where only a number may, so give up what made it one
                culprits = (part for part in reader.sources if operators(part) & {"norm", "dot"})
                texts = [
                    reader.sources[part] for part in culprits if reader.sources[part] not in scope.opaque
                ]
            if scope.strict or not texts:
                part = to_text(error.parts[0])
                return reader, Unreadable(
                    part, f"Cannot tell what is a vector in {part}. Say so under declare."
                )
            scope = replace(scope, opaque=scope.opaque | {texts[0]})
    return reader, Unreadable("vectors", "Cannot tell what is a vector here.")


def _tree(reader: Reader, row: Row) -> Expr:
    if reader.scope.strict and has(row, (r"\sim",)):
        return conditions.draw(reader, row)
    if reader.scope.shown:
        tree = conditions.shown(reader, row)
    else:
        tree = reader.condition(row) if conditions.is_condition(row) else reader.expression(row)
    if "transposed" in operators(tree):
        raise Unreadable(r"\top", "Matrices are not in the language.")
    return tree


def _reading(reader: Reader, trees: list[Expr]) -> Reading:
    scope, integers = reader.scope, set[str]()
    count = len(trees)
    trees = [
        _with_floors(tree if scope.shown and place < count else _without_integrality(tree, integers))
        for place, tree in enumerate((*trees, *reader.premises))
    ]
    integers.update(*(integers_of(tree, indices=True) for tree in trees))
    counts = set[str]().union(*(integers_of(tree, indices=False) for tree in trees))
    sizes = {name for name, unknown in reader.unknowns.items() if unknown.construct == "count"}
    bounded = {name for name, unknown in reader.unknowns.items() if unknown.low is not None}
    numbers = (integers | counts | bounded | scope.integers) - scope.vectors
    vectors = Vectors(scope.vectors | reader.vectors, numbers, {} if scope.strict else reader.spellings)
    sides = not any(map(is_condition, trees))
    if not scope.strict:
        vectors.infer(trees, sides=sides)
    elif not any(isinstance(tree, Op) and tree.name.startswith("~") for tree in trees):
        vectors.infer(trees, sides=False)
    kinds, used = kinds_of(trees, vectors.names, sizes), names_in(*trees)
    free = frozenset().union(*map(variables, trees))
    return Reading(
        trees=tuple(trees[:count]),
        premises=tuple(trees[count:]),
        choices=tuple(choice for choice, _, _ in reader.choices.values()),
        unknowns={name: unknown for name, unknown in reader.unknowns.items() if name in used},
        kinds=kinds,
        integers=frozenset((integers | (sizes & free)) - kinds.keys()),
        counts=frozenset(counts - kinds.keys()),
        quantified=frozenset(reader.quantified),
        spellings={name: text for name, text in reader.spellings.items() if name in used},
        scope=replace(
            scope,
            functions=scope.functions | (reader.functions & free) - scope.alone,
            vectors=frozenset(vectors.names),
            choices={
                **scope.choices,
                **{question: pick for question, (_, pick, _) in reader.choices.items()},
            },
        ),
    )


def _without_integrality(tree: Expr, integers: set[str]) -> Expr:
    """Where a text says outright that n is an integer, that goes to `integers`. What is left may be n == n."""
    kept = []
    for part in conjuncts(tree):
        match part:
            case Op("whole", [Var(name)]):
                integers.add(name)
            case _:
                kept.append(part)
    if len(kept) == len(conjuncts(tree)):
        return tree
    return op("and", *kept) if kept else op("==", Var(name), Var(name))


def _with_floors(tree: Expr) -> Expr:
    if not isinstance(tree, Op) or "whole" not in operators(tree):
        return tree
    if tree.name == "whole":
        return op("==", tree.args[0], op("floor", tree.args[0]))
    return mapped(tree, lambda part, _: _with_floors(part))
