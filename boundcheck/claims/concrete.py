"""Particular sequences, vectors, functions and laws. Their entries are trees: numbers in a witness, and
variables in a search."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from boundcheck.algebra.records import formula
from boundcheck.builtins.binders.unrolling import TRUE
from boundcheck.language.tree import Expr, Num, number, op, substitute

ZERO = number(0)
Vector = tuple[Expr, ...]


@dataclass(frozen=True)
class Part:
    """b x + a x^2/2 + d max(0, x - k) + c max(0, x - k)^2/2 + j ind(x >= k): two parabolas that meet at k."""

    b: Expr = ZERO
    a: Expr = ZERO
    d: Expr = ZERO
    c: Expr = ZERO
    j: Expr = ZERO
    k: Expr = ZERO

    def filled(self, text: str, **more: Expr) -> Expr:
        return substitute(formula(text), vars(self) | more)

    def combined(self, shapes: Mapping[str, str], x: Expr) -> Expr:
        """Without the summands whose coefficient is 0, but for one that keeps x's having a value."""
        kept = (text for name, text in shapes.items() if name == "b" or getattr(self, name) != ZERO)
        return op("+", *(self.filled(text, x=x) for text in kept))


VALUE = {"a": "a*x^2/2", "b": "b*x", "c": "c*max(0, x - k)^2/2", "d": "d*max(0, x - k)", "j": "j*ind(x >= k)"}
_RIGHT_SLOPE = {"a": "a*x", "b": "b + 0*x", "c": "c*max(0, x - k)", "d": "d*ind(x >= k)"}
_PROPERTIES = {
    "convex": "a >= 0 and a + c >= 0 and d >= 0 and j == 0",
    "concave": "a <= 0 and a + c <= 0 and d <= 0 and j == 0",
    "strongly_convex": "a >= bound and a + c >= bound and d >= 0 and j == 0",
    "smooth": "abs(a) <= bound and abs(a + c) <= bound and d == 0 and j == 0",
    "increasing": "a <= 0 and a + c >= 0 and b + a*k >= 0 and b + a*k + d >= 0 and j >= 0",
    "decreasing": "a >= 0 and a + c <= 0 and b + a*k <= 0 and b + a*k + d <= 0 and j <= 0",
    "lipschitz": "a == 0 and c == 0 and j == 0",
}
"""Each holds if and only if the part has that property on the whole line; but lipschitz needs a slope too."""


@dataclass(frozen=True)
class Separable:
    """A constant, and a `Part` of each coordinate."""

    constant: Expr
    parts: tuple[Part, ...]
    of_vector: bool

    def value(self, x: Vector) -> Expr:
        return op(
            "+", self.constant, *(part.combined(VALUE, own) for part, own in zip(self.parts, x, strict=True))
        )

    def gradient(self, x: Vector, shape: str) -> Vector:
        """At a corner, the slopes to the right: a subgradient if it is convex, a supergradient if concave."""
        pairs = list(zip(self.parts, x, strict=True))
        rough = [
            part.filled("x != k or (d == 0 and j == 0)", x=own)
            for part, own in pairs
            if {part.d, part.j} != {ZERO}
        ]
        slopes = tuple(part.combined(_RIGHT_SLOPE, own) for part, own in pairs)
        if not rough:
            return slopes
        exists = op("ind", op("or", self.has(shape), op("and", *rough)))
        return tuple(op("/", slope, exists) for slope in slopes)

    def has(self, name: str, bound: Expr = ZERO) -> Expr:
        conditions = [op("==", bound, bound)] * (not isinstance(bound, Num))
        conditions += [part.filled(_PROPERTIES[name], bound=bound) for part in self.parts]
        if name == "lipschitz":
            steepest = op("+", *(part.filled("max(b^2, (b + d)^2)") for part in self.parts))
            conditions += [op(">=", bound, ZERO), op("<=", steepest, op("^", bound, number(2)))]
        return op("and", *conditions or [TRUE])


Term = Expr | Vector | Separable


@dataclass
class Listed:
    """A sequence: some terms by index, and `rest` for any other index."""

    terms: dict[int, Term] = field(default_factory=dict)
    rest: Callable[[Expr], Term] | None = None
    new: Callable[[int], Term] | None = None
    """In a search: makes a term when it is first asked for."""


@dataclass(frozen=True)
class FiniteLaw:
    outcomes: tuple[Vector, ...]
    """Each gives every variable of the law a value."""
    chances: tuple[Expr, ...]
    """Positive, and adding up to 1."""


Concrete = Vector | Separable | Listed | FiniteLaw
CONCRETE = (tuple, Separable, Listed, FiniteLaw)
