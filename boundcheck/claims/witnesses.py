"""Particular sequences, vectors, functions and laws as text that a person can read, and back.

(1, 1/2, 0)                                   a vector; or a sequence from index 1, whose other terms are 0
(1, 2) from 0                                 a sequence from another index
1/2^i for every i                             a sequence by its formula
x -> x^2/2 + max(0, x - 1)                    a function; (x1, x2) -> … in two dimensions
1 with chance 1/10, else -1/9                 a law; its outcomes are (1, 0) and so on if it is a joint one
"""

import re
from collections.abc import Callable, Iterator

from flint import fmpq

from boundcheck.algebra.context import Context
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Scope
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term as NormalForm
from boundcheck.algebra.terms import monomial, variable
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.claim import split_at_commas
from boundcheck.claims.concrete import ZERO, Concrete, FiniteLaw, Listed, Part, Separable, Term, Vector
from boundcheck.claims.problem import read_number
from boundcheck.claims.sorts import FUNCTIONS, Sorts, is_total
from boundcheck.exact.outcomes import Rejected
from boundcheck.language.printing import to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    minus,
    number,
    op,
    replaced,
    substitute,
    variables,
    walk,
)

_INDEX = Var("i")


def read_concrete(text: str, kind: Kind, dimension: int, width: int) -> Concrete:
    """`width` is the number of variables that a law draws."""
    if kind is Kind.LAW:
        return _law(text, width)
    if kind.term is None:
        value = _term(text, kind, dimension)
        assert isinstance(value, tuple | Separable)
        return value
    if (formula := text.removesuffix(" for every i")) != text:
        return Listed(rest=_formula(formula, kind.term, dimension))
    listed, _, start = text.rpartition(" from ") if re.search(r" from -?\d{1,9}$", text) else (text, "", "1")
    terms = [_term(item, kind.term, dimension) for item in _items(listed)]
    return Listed(dict(enumerate(terms, int(start))), lambda _: _zero(kind.term, dimension))


def dimension_in(text: str, kind: Kind) -> int:
    """How many coordinates the first vector, or function of a vector, in the text has. 0 if there is none."""
    if (kind.term or kind) not in (Kind.VECTOR, Kind.FUNCTION_OF_VECTOR):
        return 0
    if kind.term and not text.endswith(" for every i"):
        return max(
            (dimension_in(item, kind.term) for item in _items(re.sub(r" from -?\d+$", "", text))), default=0
        )
    head = text.removesuffix(" for every i").partition("->")[0].strip()
    return len(_items(head)) if head.startswith("(") else 1


def _zero(kind: Kind | None, dimension: int) -> Term:
    if kind in FUNCTIONS:
        of_vector = kind is Kind.FUNCTION_OF_VECTOR
        return Separable(ZERO, (Part(),) * (dimension if of_vector else 1), of_vector)
    return (ZERO,) * dimension if kind is Kind.VECTOR else ZERO


def _items(text: str) -> list[str]:
    inside = text.strip()
    if not (inside.startswith("(") and inside.endswith(")")):
        raise Rejected(f"a list in round brackets was expected, not '{text[:40]}'")
    return [item.strip() for item in split_at_commas(inside[1:-1])] if inside[1:-1].strip() else []


def _number(text: str) -> Expr:
    value = read_number(text)
    Evaluator(BUILTINS).sign(op("*", ZERO, value), {})  # it must have a value
    return value


def _term(text: str, kind: Kind, dimension: int) -> Term:
    if kind in FUNCTIONS:
        return _function(
            text, dimension if kind is Kind.FUNCTION_OF_VECTOR else 1, kind is Kind.FUNCTION_OF_VECTOR
        )
    if kind is Kind.VECTOR:
        return _vector(text, dimension)
    value = _number(text)
    if kind is Kind.INTEGER and not (isinstance(value, Num) and value.value.q == 1):
        raise Rejected("a term of an integer sequence is no integer")
    return value


def _vector(text: str, length: int) -> Vector:
    if len(items := _items(text)) != length:
        raise Rejected(f"'{text[:40]}' does not have {length} coordinate(s)")
    return tuple(map(_number, items))


def _formula(text: str, kind: Kind, dimension: int) -> Callable[[Expr], Term]:
    if not kind.numeric:
        term = _term(text, kind, dimension)
        return lambda _: term
    tree = read_number(text, frozenset({_INDEX.name}))
    plain = Sorts(BUILTINS, {_INDEX.name: Kind.INTEGER}).of(tree)
    if kind is Kind.INTEGER and plain is not Kind.INTEGER:
        raise Rejected("a term of an integer sequence is no integer")
    if not is_total(tree):
        Reader(Context(frozenset({_INDEX.name})), Scope(BUILTINS)).term(tree)  # it has a value at every index
    return lambda index: substitute(tree, {_INDEX.name: index})


def coordinates(count: int) -> list[str]:
    return ["x"] if count == 1 else [f"x{place}" for place in range(1, count + 1)]


def _function(text: str, dimension: int, of_vector: bool) -> Separable:
    names, (head, _, body) = coordinates(dimension), text.partition("->")
    if re.findall(r"\w+", head) != names:
        raise Rejected(f"a function of {', '.join(names)} was expected")
    tree, read = read_number(body, frozenset(names)), Reader(Context(), Scope(BUILTINS))
    knots = {name: next(_knots(tree, name), ZERO) for name in names}
    for name, k in knots.items():
        tree = replaced(
            tree,
            {
                _hinge(Var(name), k): Var(f"{name} hinge"),
                op("ind", op(">=", Var(name), k)): Var(f"{name} step"),
            },
        )
    rest = read.term(tree)
    parts = []
    for name, k in knots.items():
        x, hinge, step = (variable(name + suffix) for suffix in ("", " hinge", " step"))
        own = {}
        for letter, shape in (("b", x), ("a", x**2 / 2), ("d", hinge), ("c", hinge**2 / 2), ("j", step)):
            coefficient = _coefficient(rest, shape)
            own[letter], rest = term_tree(coefficient), rest - coefficient * shape
        parts.append(Part(**own, k=k))
    if rest.variables:
        raise Rejected("a function must be made of two parabolas in each coordinate")
    return Separable(term_tree(rest), tuple(parts), of_vector)


def _hinge(x: Expr, k: Expr) -> Expr:
    shifted = x if k == ZERO else minus(x, k)
    return op("max", ZERO, shifted)


def _knots(tree: Expr, name: str) -> Iterator[Expr]:
    for part in walk(tree):
        match part:
            case Op("max", [_, Op("+", [Var(own), Num(value)])]) if own == name:
                yield Num(-value)
            case Op("ind", [Op(">=", [Var(own), Num() as k])]) if own == name:
                yield k


def _coefficient(polynomial: NormalForm, shape: NormalForm) -> NormalForm:
    if polynomial.denominator.variables:
        raise Rejected("a function must be made of two parabolas in each coordinate")
    quotients = (
        monomial(powers) * scale / polynomial.denominator / shape for scale, powers in polynomial.monomials()
    )
    return sum((each for each in quotients if not each.variables), NormalForm.of(0))


def _law(text: str, width: int) -> FiniteLaw:
    *first, last = (item.strip() for item in split_at_commas(text))
    pairs = [item.partition(" with chance ")[::2] for item in first]
    chances = [_number(chance) for _, chance in pairs]
    chances.append(minus(number(1), op("+", *chances)) if chances else number(1))
    if not all(Evaluator(BUILTINS).sign(chance, {}) > 0 for chance in chances):
        raise Rejected("the chances of a law must be positive, and add up to 1")
    values = [value for value, _ in pairs] + [last.removeprefix("else ")]
    return FiniteLaw(
        tuple(_vector(value if width > 1 else f"({value})", width) for value in values), tuple(chances)
    )


def write_concrete(value: Concrete | Expr) -> str:
    """Of an object whose entries are numbers."""
    match value:
        case tuple():
            return f"({', '.join(map(to_text, value))})"
        case FiniteLaw(outcomes, chances):
            *first, last = (write_concrete(each if len(each) > 1 else each[0]) for each in outcomes)
            listed = (
                f"{each} with chance {to_text(chance)}" for each, chance in zip(first, chances, strict=False)
            )
            return ", ".join([*listed, "else " * bool(first) + last])
        case Listed(terms, rest) if not terms and rest:
            return f"{write_concrete(rest(_INDEX))} for every i"
        case Listed(terms):
            zero = _zero_like(next(iter(terms.values()), ZERO))
            places = range(min(terms, default=1), max(terms, default=0) + 1)
            items = ", ".join(write_concrete(terms.get(place, zero)) for place in places)
            return f"({items})" + f" from {places.start}" * (places.start != 1)
        case Separable(constant, parts):
            names = coordinates(len(parts))
            summands = [
                each for name, part in zip(names, parts, strict=True) for each in _summands(Var(name), part)
            ]
            body = op("+", *summands, *[constant] * (constant != ZERO or not summands))
            return f"{names[0] if len(names) == 1 else '(' + ', '.join(names) + ')'} -> {to_text(body)}"
    return to_text(value)


def _zero_like(term: Term) -> Term:
    if isinstance(term, Separable):
        return Separable(ZERO, (Part(),) * len(term.parts), term.of_vector)
    return (ZERO,) * len(term) if isinstance(term, tuple) else ZERO


def _summands(x: Expr, part: Part) -> Iterator[Expr]:
    hinge, two = _hinge(x, part.k), number(2)
    shapes = (
        (part.a, op("^", x, two), 2),
        (part.b, x, 1),
        (part.c, op("^", hinge, two), 2),
        (part.d, hinge, 1),
        (part.j, op("ind", op(">=", x, part.k)), 1),
    )
    for coefficient, shape, below in shapes:
        if not isinstance(coefficient, Num) or variables(coefficient):
            yield op("/", op("*", coefficient, shape), number(below))
        elif scale := coefficient.value / below:
            top = shape if abs(scale.p) == 1 else op("*", Num(fmpq(abs(scale.p))), shape)
            size = top if scale.q == 1 else op("/", top, Num(fmpq(scale.q)))
            yield size if scale > 0 else op("neg", size)
