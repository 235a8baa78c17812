"""A claim as mathematics: parsed, with its definitions written out. This is all that provers see."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from boundcheck.algebra.evaluation import FULL, Evaluator, PrecisionLevel
from boundcheck.claims.claim import Claim, definitions
from boundcheck.claims.formula import callable_names, inline
from boundcheck.claims.functions import FORMULAS, FUNCTIONS, read_object
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.language.names import normal_name
from boundcheck.language.parsing import Parser, parse
from boundcheck.language.signatures import Kind, kind_of
from boundcheck.language.tree import (
    CONSTANTS,
    MAX_NODES,
    Expr,
    Num,
    Op,
    Var,
    conjuncts,
    drawn,
    is_condition,
    op,
    size_of,
    variables,
    walk,
)
from boundcheck.papers.learnability.claims.ranges import ClassRange, read_class_range
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean

MAX_VARIABLES = 50
MAX_PARTS = 2 * MAX_NODES

CALLABLE = {*FUNCTIONS, *callable_names(FORMULAS)}


@dataclass(frozen=True)
class Citation:
    """`using = ["id(p = 1/m)"]`: a lemma, and what to put for some of its variables."""

    lemma: str
    values: Mapping[str, Expr]


@dataclass(frozen=True)
class Problem:
    show: Expr
    assumptions: tuple[Expr, ...]
    variables: tuple[str, ...]
    """The numeric variables: the integers as they were declared, then the reals by name."""
    integers: frozenset[str]
    classes: tuple[ClassRange, ...]
    objects: Mapping[str, Any]
    upto: Mapping[str, int]
    hint: Mapping[str, Expr]
    definitions: Mapping[str, Expr]
    citations: tuple[Citation, ...]

    @property
    def reals(self) -> tuple[str, ...]:
        return tuple(name for name in self.variables if name not in self.integers)

    @property
    def functions_used(self) -> tuple[str, ...]:
        """The papers' functions that it calls."""
        parts = (part for expr in (self.show, *self.assumptions) for part in walk(expr))
        return tuple(sorted({part.name for part in parts if isinstance(part, Op) and part.name in FUNCTIONS}))

    def evaluator(self, budget: Budget | None = None, ladder: tuple[PrecisionLevel, ...] = FULL) -> Evaluator:
        return Evaluator(FUNCTIONS, budget=budget, ladder=ladder)


@contextmanager
def _in(key: str) -> Iterator[None]:
    """Name the key in the message of any error."""
    try:
        yield
    except BoundcheckError as error:
        raise type(error)(f"{key}{', ' if str(error).startswith('column') else ': '}{error}") from None


def read_constant(text: str) -> Expr:
    """A number in the claim language, such as `1/3` or `sqrt(2)`."""
    expr = parse(text)
    if variables(expr) or is_condition(expr):
        raise BoundcheckError(f"'{text[:40]}' is not a number.")
    return expr


def elaborate(claim: Claim) -> Problem:
    """Parse a claim. Every fault in it is a `BoundcheckError` that names the key."""
    reader = Parser(CALLABLE)
    with _in("show"):
        show = reader.condition(claim.show)
    with _in("assume"):
        assumed = [reader.condition(text) for text in claim.assume]
    with _in("random"):
        draws = [reader.draw(text) for text in claim.random]
    lets = {}
    for name, text in claim.let.items():
        with _in(f"let.{name}"):
            lets[_name(name)] = _numeric(reader.expression(text))
    with _in("int"):
        integers = [_name(name) for name in claim.int]
    with _in("classes"):
        classes = tuple(map(read_class_range, claim.classes))
        kinds = {_name(each.name): Kind.CLASS for each in classes}
    objects = {}
    for name, table in claim.given.items():
        with _in(f"given.{name}"):
            kinds[_name(name)], objects[_name(name)] = read_object(table)
    randoms = [name for draw in draws for name in drawn(draw)[1]]
    defined = [*map(_name, (*claim.let, *claim.given, *(each.name for each in classes))), *randoms]
    reader.finish([*integers, *defined])
    _refuse_double_definitions(defined, set(integers) & set(lets))

    writer = _Writer(lets, draws)
    show, *assumed = (writer.written_out(expr) for expr in (show, *assumed))
    free = frozenset().union(*map(variables, (show, *assumed)))
    writer.refuse_misplaced(free)
    for expr in (show, *assumed):
        kind_of(expr, FUNCTIONS, kinds)
    numeric = free - set(kinds)
    if len(numeric) > MAX_VARIABLES:
        raise LimitError(f"A claim may have at most {MAX_VARIABLES} variables.")
    whole = [name for name in dict.fromkeys(integers) if name in numeric]
    return Problem(
        show=show,
        assumptions=tuple(part for expr in assumed for part in conjuncts(expr)),
        variables=(*whole, *sorted(numeric - set(whole))),
        integers=frozenset(whole),
        classes=classes,
        objects=objects,
        upto={name: _limit(name, expr, whole) for name, expr in _values("upto", claim.upto, numeric).items()},
        hint=_values("hint", claim.hint, numeric),
        definitions={name: expr for name, expr in writer.lets.items() if variables(expr) <= free},
        citations=tuple(_citation(text, writer) for text in claim.using),
    )


def _name(text: str) -> str:
    name = normal_name(text.strip())
    if name in CONSTANTS:
        raise BoundcheckError(f"'{name}' is a constant. Give the variable another name.")
    if not name.isidentifier() or name in ("and", "or", "not"):
        raise BoundcheckError(f"'{text}' is not a name.")
    return name


def _numeric(expr: Expr) -> Expr:
    if is_condition(expr):
        raise BoundcheckError("A definition must be a number. Write ind(…) for the indicator of a condition.")
    return expr


def _refuse_double_definitions(defined: list[str], integer_lets: set[str]) -> None:
    for name, times in Counter(defined).items():
        if times > 1:
            raise BoundcheckError(f"'{name}' is defined twice.")
    if integer_lets:
        raise BoundcheckError(
            f"'{min(integer_lets)}' is under both int and let. A definition is no variable."
        )


def _values(key: str, table: Mapping[str, str], known: frozenset[str]) -> dict[str, Expr]:
    values = {}
    for name, text in table.items():
        with _in(f"{key}.{name}"):
            if normal_name(name) not in known:
                raise BoundcheckError(f"The claim has no such variable.{did_you_mean(name, known)}")
            values[normal_name(name)] = read_constant(text)
    return values


def _limit(name: str, expr: Expr, integers: list[str]) -> int:
    with _in(f"upto.{name}"):
        if name not in integers:
            raise BoundcheckError("Only integers can be enumerated. Declare it under int.")
        try:
            value = Evaluator(budget=Budget(SECOND)).value(op("floor", expr), {})
        except (Undefined, Undecided):
            raise BoundcheckError("It must be a number of ordinary size.") from None
        return int(value.numerator)  # type: ignore[union-attr]


def _citation(text: str, writer: "_Writer") -> Citation:
    lemma, bracket, rest = text.strip().partition("(")
    with _in(f"using '{lemma}'"):
        table = definitions("its values", [rest.removesuffix(")")]) if bracket else {}
        values = {_name(name): _numeric(parse(value, functions=CALLABLE)) for name, value in table.items()}
        return Citation(lemma.strip(), {name: writer.written_out(expr) for name, expr in values.items()})


class _Writer:
    """Writes out `let` definitions and the papers' formulas, and gives each E and P its laws."""

    def __init__(self, lets: Mapping[str, Expr], draws: list[Expr]) -> None:
        self.lets: dict[str, Expr] = {}
        self._captured: set[str] = set()
        self._size = 0
        needs = {name: variables(expr) & set(lets) for name, expr in lets.items()}
        try:
            for name in TopologicalSorter(needs).static_order():
                self.lets[name] = self._counted(self._with_lets(lets[name], frozenset()))
        except CycleError as error:
            raise BoundcheckError(
                f"let: These define each other in a circle: {' → '.join(error.args[1])}."
            ) from None
        self._draws = [self._with_lets(draw, frozenset()) for draw in draws]
        for place, draw in enumerate(self._draws):
            later = {name for other in self._draws[place:] for name in drawn(other)[1]}
            if later & drawn(draw)[0].free or any(_is_expectation(part) for part in walk(draw)):
                raise BoundcheckError("random: A law may use only the random variables listed before it.")
        self.lets = {name: self._with_laws(inline(expr, FORMULAS)) for name, expr in self.lets.items()}

    def written_out(self, expr: Expr) -> Expr:
        return self._with_laws(inline(self._counted(self._with_lets(expr, frozenset())), FORMULAS))

    def _counted(self, expr: Expr) -> Expr:
        self._size += size_of(expr)
        if self._size > MAX_PARTS:
            raise LimitError(
                f"A claim may have {MAX_PARTS:,} parts in all, once its definitions are written out."
            )
        return expr

    def refuse_misplaced(self, free: frozenset[str]) -> None:
        if outside := free & {name for draw in self._draws for name in drawn(draw)[1]}:
            raise BoundcheckError(f"'{min(outside)}' is random, so it belongs inside E[…] or P[…].")
        if twice := free & self._captured:
            raise BoundcheckError(
                f"'{min(twice)}' has two readings in a definition or a law: the index of a sum, or the variable. "
                "Rename the index."
            )

    def _with_lets(self, expr: Expr, indices: frozenset[str]) -> Expr:
        """A definition may use the index of the sum in which it stands, as in t = "1/i"."""
        if isinstance(expr, Num):
            return expr
        if isinstance(expr, Var):
            if expr.name in indices or expr.name not in self.lets:
                return expr
            self._captured |= variables(self.lets[expr.name]) & indices
            return self.lets[expr.name]
        if expr.name == "sum":
            body, index, *ends = expr.args
            inside = self._with_lets(body, indices | variables(index))
            return op("sum", inside, index, *(self._with_lets(end, indices) for end in ends))
        if expr.name == "~" and any(name in self.lets for name in drawn(expr)[1]):
            raise BoundcheckError("A random variable has the name of a definition.")
        return op(expr.name, *(self._with_lets(arg, indices) for arg in expr.args))

    def _with_laws(self, expr: Expr, indices: frozenset[str] = frozenset()) -> Expr:
        """Like a definition, a law may use the index of the sum in which it stands."""
        if not isinstance(expr, Op):
            return expr
        inside = indices | variables(expr.args[1]) if expr.name == "sum" else indices
        args = [self._with_laws(arg, indices if place else inside) for place, arg in enumerate(expr.args)]
        if _is_expectation(expr) and len(args) == 1:
            needed = set(variables(args[0]))
            for draw in reversed(self._draws):
                law, names = drawn(draw)
                if needed.intersection(names):
                    args.insert(1, inline(draw, FORMULAS))
                    needed |= law.free
                    self._captured |= law.free & indices
            if len(args) == 1 and not self._draws:
                raise BoundcheckError(
                    f"{expr.name}[…] needs a random variable, such as 'X ~ Binomial(n, p)'."
                )
        return op(expr.name, *args)


def _is_expectation(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.name in ("E", "P")
