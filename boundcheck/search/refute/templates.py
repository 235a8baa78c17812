"""A claim with arbitrary objects at one small size, as a claim about numbers; and the sizes, smallest first."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from flint import fmpq

from boundcheck.algebra.context import Context
from boundcheck.algebra.piecewise import degree
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.term_trees import term_tree
from boundcheck.builtins.binders.approximating import middle, stretched, with_fresh_index
from boundcheck.builtins.binders.unrolling import TRUE
from boundcheck.claims import domain
from boundcheck.claims.concrete import ZERO, FiniteLaw, Listed, Part, Separable
from boundcheck.claims.instances import Instance
from boundcheck.claims.problem import Problem, read_constant
from boundcheck.claims.sorts import FUNCTIONS
from boundcheck.claims.witnesses import write_concrete
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel import points
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    conjuncts,
    infinity,
    mapped,
    minus,
    number,
    op,
    operators,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.errors import BoundcheckError

_FAILURES = (Rejected, Undecided, Undefined, BoundcheckError)
_SHAPES = ("b", "ab", "abck", "bdk", "bjk")
"""The coefficients of a `Part` that may be other than 0."""
_LENGTHS = (0, 1, 2, 3, 4, 6, 9, 14, 24)
_MOST_ENTRIES = 60


@dataclass(frozen=True)
class Size:
    integers: tuple[tuple[str, int], ...]
    dimension: int
    shape: str
    outcomes: int
    endless: int
    """Which form a sequence takes that is read without end."""


class Template:
    """The claim at one size, with a variable for each entry of its objects."""

    def __init__(self, problem: Problem, size: Size) -> None:
        self._problem, self._size = problem, size
        self._entries: dict[str, bool] = {}
        self._conditions: list[Expr] = []
        self.objects = {name: self._made(name, kind) for name, kind in problem.sorts.items()}
        self.solved: dict[str, Expr] = {name: number(value) for name, value in size.integers}
        fixed = problem.at(self.solved)
        show, *assumed = map(
            Instance(self.objects, size.dimension, counts_given=False), (fixed.show, *fixed.assumptions)
        )
        parts = [each for tree in (*self._conditions, *assumed) for each in _plain(tree)]
        show, parts = self._eliminated(show, parts, fixed)
        free = (
            frozenset().union(*map(variables, (show, *parts, *self.solved.values()))) - problem.objects.keys()
        )
        whole = [
            name
            for name in (*fixed.variables, *self._entries)
            if name in free and (name in fixed.integers or self._entries.get(name))
        ]
        if len(free) > _MOST_ENTRIES:
            raise Rejected("too many entries")
        names = (
            *whole,
            *(name for name in (*fixed.variables, *self._entries) if name in free and name not in whole),
        )
        self.scalar = replace(
            fixed,
            show=show,
            assumptions=tuple(parts),
            variables=names,
            integers=frozenset(whole),
            sorts={},
            laws={},
            hint={},
        )

    def _entry(self, *, whole: bool = False) -> Expr:
        name = f"entry{len(self._entries)}'"
        self._entries[name] = whole
        return Var(name)

    def _term(self, kind: Kind) -> Any:
        if kind is Kind.VECTOR:
            return tuple(self._entry() for _ in range(self._size.dimension))
        if kind not in FUNCTIONS:
            return self._entry(whole=kind is Kind.INTEGER)
        count = self._size.dimension if kind is Kind.FUNCTION_OF_VECTOR else 1
        parts = tuple(Part(**{letter: self._entry() for letter in self._size.shape}) for _ in range(count))
        return Separable(self._entry(), parts, kind is Kind.FUNCTION_OF_VECTOR)

    def _made(self, name: str, kind: Kind) -> Any:
        if kind is Kind.LAW:
            width = len(self._problem.laws[name])
            outcomes = tuple(tuple(self._entry() for _ in range(width)) for _ in range(self._size.outcomes))
            chances = [self._entry() for _ in outcomes[1:]]
            chances.append(minus(number(1), op("+", *chances)) if chances else number(1))
            self._conditions += [op(">", chance, ZERO) for chance in chances if variables(chance)]
            return FiniteLaw(outcomes, tuple(chances))
        if (term := kind.term) is None:
            return self._term(kind)
        if not is_endless(self._problem, name):
            return Listed(new=lambda _: self._term(term))
        first = self._term(term)
        if self._size.endless == 1 and term is Kind.NUMBER:
            ratio = self._entry()
            self._conditions.append(op(">", ratio, ZERO))
            return Listed(rest=lambda index: op("*", first, op("^", ratio, index)))
        if self._size.endless == 2 and term.numeric:
            return Listed({0: first, 1: self._term(term), 2: self._term(term)}, lambda _: ZERO)
        return Listed(rest=lambda _: first)

    def _eliminated(self, show: Expr, parts: list[Expr], fixed: Problem) -> tuple[Expr, list[Expr]]:
        """An equation that is linear in an entry fixes it, which no search by sampling would hit upon."""
        done: list[Expr] = []
        while parts:
            part, *parts = parts
            if (found := self._solution(part, fixed)) is None:
                done.append(part)
                continue
            self.solved = {name: substitute(value, found) for name, value in self.solved.items()} | found
            show, done, parts = (
                substitute(show, found),
                [substitute(each, found) for each in done],
                [substitute(each, found) for each in parts],
            )
        return show, [part for part in done if part != TRUE]

    def _solution(self, part: Expr, fixed: Problem) -> dict[str, Expr] | None:
        if not (isinstance(part, Op) and part.name == "=="):
            return None
        gap, found = minus(*part.args), []
        for name in reversed([*fixed.reals, *(name for name, whole in self._entries.items() if not whole)]):
            if name in variables(gap) and degree(gap, frozenset({name})) == 1:
                at_zero, at_one = (substitute(gap, {name: number(value)}) for value in (0, 1))
                slope, rest = self._tidy(minus(at_zero, at_one)), self._tidy(at_zero)
                if slope != ZERO:
                    found.append((len(variables(slope)), name, self._tidy(op("/", rest, slope))))
                    if not found[-1][0]:
                        break
        return dict([min(found, key=lambda each: each[0])[1:]]) if found else None

    def _tidy(self, tree: Expr) -> Expr:
        with contextlib.suppress(*_FAILURES):
            tidy = term_tree(Reader(Context(), self._problem.scope, assuming=True).term(tree))
            return tidy if getattr(tidy, "size", 1) <= getattr(tree, "size", 1) else tree
        return tree

    def witness(self, texts: Mapping[str, str]) -> dict[str, str]:
        """From values for the scalar problem's variables."""
        given = dict.fromkeys([*self._entries, *self._problem.variables], ZERO) | {
            k: read_constant(v) for k, v in texts.items()
        }
        evaluator = self._problem.evaluator(Budget(SECOND))

        def number_for(tree: Expr) -> Expr:
            tree = substitute(substitute(tree, self.solved), given)
            return Num(value) if isinstance(value := evaluator.exact_value(tree, {}), fmpq) else tree

        def filled(value: Any) -> Any:
            match value:
                case tuple():
                    return tuple(map(filled, value))
                case Part():
                    return Part(**{letter: number_for(tree) for letter, tree in vars(value).items()})
                case Separable(constant, parts, of_vector):
                    return Separable(number_for(constant), filled(parts), of_vector)
                case FiniteLaw(outcomes, chances):
                    return FiniteLaw(filled(outcomes), filled(chances))
                case Listed(terms, rest) if rest and not terms:
                    return Listed(rest=lambda index: _with_numbers(rest(index), filled))
                case Listed(terms):
                    return Listed({place: filled(term) for place, term in terms.items()})
            return number_for(value)

        keys = points.witness_keys(self._problem)
        numbers = {name: write_concrete(number_for(Var(name))) for name in self._problem.variables}
        return numbers | {keys[name]: write_concrete(filled(value)) for name, value in self.objects.items()}


def _with_numbers(term: Any, filled: Callable[[Any], Any]) -> Any:
    """All but the index."""
    if isinstance(term, Op) and "i" in term.free:
        return mapped(term, lambda part, _: _with_numbers(part, filled))
    return term if term == Var("i") else filled(term)


def _plain(condition: Expr) -> Iterator[Expr]:
    """Its conjuncts, in forms that a search can meet. A witness must then be shown to meet the original."""
    for part in conjuncts(condition):
        match part:
            case Op("==", [Op("abs", [inner]), zero]) if zero == ZERO:
                yield op("==", inner, ZERO)
            case Op("==", [Op("sqrt", [Op("+", squares)]), zero]) if zero == ZERO:
                yield from (op("==", each.args[0], ZERO) for each in squares if isinstance(each, Op))
            case Op("==", [mean, one]) if one == number(1) and (events := _events(mean)):
                yield from (each for event in events for each in _plain(event))
            case Op("for_real", [_, _, low, high]):
                body, name = with_fresh_index(part)
                halves = [stretched(body, name, middle(low, high), end)[0] for end in (low, high)]
                yield from (
                    each
                    for half in halves
                    for u in (fmpq(5, 4), 2, 4, 12)
                    for each in _plain(substitute(half, {name: number(u)}))
                )
            case _:
                yield part


def _events(mean: Expr) -> list[Expr]:
    """A sum of positive chances times indicators is 1 when each of the events holds."""
    match mean:
        case Op("ind", [event]):
            return [event]
        case Op("*", [*_, last]):
            return _events(last)
        case Op("+", parts) if all(found := list(map(_events, parts))):
            return [event for events in found for event in events]
    return []


def is_endless(problem: Problem, name: str) -> bool:
    parts = (
        part for tree in (problem.show, *problem.assumptions) for part in walk(tree) if isinstance(part, Op)
    )
    return any(
        part.name in ("sum", "forall") and infinity(part.args[3]) and name in part.free for part in parts
    )


def _indices(problem: Problem) -> list[str]:
    """The integers that say how long a sequence is, or which term is meant."""
    found: set[str] = set()
    for part in (
        part for tree in (problem.show, *problem.assumptions) for part in walk(tree) if isinstance(part, Op)
    ):
        if part.name == "at" or (
            part.name in ("sum", "prod", "max_over", "min_over", "forall") and "at" in operators(part)
        ):
            found |= frozenset().union(*map(variables, part.args[1:] if part.name == "at" else part.args[2:]))
    return [name for name in problem.variables if name in found & problem.integers]


def sizes(problem: Problem, budget: Budget) -> list[Size]:
    kinds = {kind.term or kind for kind in problem.sorts.values()}
    box, names = domain.bounds(problem, budget) or {}, _indices(problem)
    ranges = []
    for name in names if box else ():
        low, high = box[name].low, box[name].high
        least = int(low) if low is not None else min(0, int(high or 0))
        own = [least + step for step in _LENGTHS[: 9 if len(names) == 1 else 4]]
        own = [value for value in own if high is None or value <= high]
        if low is None:  # a forgotten n >= 0 reverses a range
            own.insert(min(3, len(own)), least - 1)
        ranges.append([(rank, (name, value)) for rank, value in enumerate(own)])
    choices: tuple[list[tuple[int, Any]], ...] = (
        [
            (sum(rank for rank, _ in each), tuple(pair for _, pair in each))
            for each in islice(product(*ranges), 300)
        ],
        list(enumerate((1, 2, 3, 4))) if kinds & {Kind.VECTOR, Kind.FUNCTION_OF_VECTOR} else [(0, 1)],
        [(min(rank, 2), shape) for rank, shape in enumerate(_SHAPES)]
        if kinds & set(FUNCTIONS)
        else [(0, "")],
        [(0, 1), (0, 2), (2, 3), (4, 4)] if Kind.LAW in kinds else [(0, 1)],
        list(enumerate(range(3))) if any(is_endless(problem, name) for name in problem.sorts) else [(0, 0)],
    )
    ranked = sorted(product(*choices), key=lambda each: sum(rank for rank, _ in each))
    return [Size(*(value for _, value in each)) for each in ranked[:40]]
