"""Which names are vectors, sequences and functions, from how the trees use them."""

from collections.abc import Collection, Iterable, Mapping

from boundcheck.language.reader.symbols import MATRIX_LETTERS
from boundcheck.language.tree import (
    BINDERS,
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    number,
    scoped,
    variables,
    walk,
)

_LINEAR = ("+", "neg", "==", "!=")
_SCALAR_LETTERS = (
    "eta",
    "alpha",
    "beta",
    "gamma",
    "lambda",
    "rho",
    "tau",
    "mu",
    "sigma",
    "eps",
    "epsilon",
    "L",
    "c",
)


class Mismatch(Exception):
    """A part is a vector where a number belongs, or the reverse. `parts` lead from it out to the whole tree."""

    def __init__(self, *parts: Expr) -> None:
        self.parts = list(parts)


def _head(expr: Expr) -> str:
    """The name of a variable, or of a term's sequence."""
    expr = expr.args[0] if isinstance(expr, Op) and expr.name == "at" else expr
    return expr.name if isinstance(expr, Var) else ""


class Vectors:
    """`names` gains each vector, sequence of vectors and function of a vector that the trees imply."""

    def __init__(self, names: Iterable[str], numbers: Collection[str], spellings: Mapping[str, str]) -> None:
        self.names, self._numbers, self._spellings = set(names), numbers, spellings

    def infer(self, trees: Collection[Expr], *, sides: bool) -> None:
        """With `sides`, the trees that are no conditions are of one kind."""
        for guess in (False, True):  # only guess which factor is the vector once nothing else tells
            known = -1
            while known < len(self.names):
                known = len(self.names)
                for tree in trees:
                    self._spread(tree, guess)
                if sides and any(map(self.is_vector, trees)):
                    for tree in trees:
                        self._want(tree, guess)
        for tree in trees:
            self._check(tree)

    def is_vector(self, expr: Expr) -> bool:
        if name := _head(expr):
            return name in self.names
        if not isinstance(expr, Op):
            return False
        if expr.name == "grad":
            return _head(expr.args[0]) in self.names
        parts = expr.args if expr.name in ("+", "neg", "*") else expr.args[:1] * (expr.name in ("/", "sum"))
        return any(map(self.is_vector, parts))

    def _spread(self, expr: Expr, guess: bool) -> None:
        if not isinstance(expr, Op):
            return
        try:
            if expr.name in ("norm", "dot") or (expr.name in _LINEAR and any(map(self.is_vector, expr.args))):
                for part in expr.args:
                    self._want(part, guess)
            elif expr.name in ("apply", "grad") and (name := _head(expr.args[0])):
                if name in self.names:
                    self._want(expr.args[1], guess)
                elif self.is_vector(expr.args[1]):
                    self.names.add(name)
            for part in expr.args[expr.name in ("apply", "grad", "at") :]:
                self._spread(part, guess)
        except Mismatch as error:
            error.parts.append(expr)
            raise

    def _want(self, expr: Expr, guess: bool) -> None:
        if name := _head(expr):
            if name in self._numbers:
                raise Mismatch(expr)
            self.names.add(name)
        elif isinstance(expr, Op) and expr.name == "grad" and _head(expr.args[0]):
            self.names.add(_head(expr.args[0]))
        elif isinstance(expr, Op) and expr.name in ("+", "neg", "/", "sum"):
            for part in expr.args if expr.name == "+" else expr.args[:1]:
                self._want(part, guess)
        elif isinstance(expr, Op) and expr.name == "*":
            if any(
                self._spellings.get(_head(part), "").split("_")[0] in _MATRICES for part in expr.args[:-1]
            ):
                raise Mismatch(expr)
            known = [part for part in expr.args if self.is_vector(part)]
            if known or guess:
                self._want((known or sorted(expr.args, key=self._likeness))[-1], guess)
        elif expr != number(0):
            raise Mismatch(expr)

    def _likeness(self, expr: Expr) -> int:
        """How much it looks like a vector. Among equals, the last factor is taken."""
        if name := _head(expr):
            return 0 if name in self._numbers else 1 if name.split("_")[0] in _SCALAR_LETTERS else 3
        match expr:
            case Op("+", parts):
                return min(map(self._likeness, parts))
            case Op("*", parts):
                return max(map(self._likeness, parts))
            case Op("neg" | "/" | "sum", [first, *_]):
                return self._likeness(first)
        return {"grad": 4, "apply": 2}.get(expr.name, 0) if isinstance(expr, Op) else 0

    def _check(self, expr: Expr) -> None:
        if not isinstance(expr, Op):
            return
        try:
            own = expr.args[expr.name in ("apply", "grad", "at") :]
            for part in own:
                self._check(part)
            vectors = [self.is_vector(part) for part in own]
            if expr.name in ("apply", "grad"):
                fits = vectors[0] == (_head(expr.args[0]) in self.names) or own[0] == number(0)
            elif expr.name in ("*", "/", "sum"):
                fits = sum(vectors) <= 1 and (expr.name == "*" or not any(vectors[1:]))
            else:
                fits = expr.name in (*_LINEAR, "norm", "dot", *_OF_FUNCTIONS) or not any(vectors)
            if not fits:
                raise Mismatch
        except Mismatch as error:
            error.parts.append(expr)
            raise


_OF_FUNCTIONS = ("convex", "concave", "lipschitz", "smooth", "strongly_convex")
_MATRICES = MATRIX_LETTERS | {rf"\mathbf{{{letter}}}" for letter in MATRIX_LETTERS}


def kinds_of(trees: Collection[Expr], vectors: Collection[str], counts: Collection[str]) -> dict[str, str]:
    """In the words of `declare`. `counts` are the names that take only integer values."""
    parts = [part for tree in trees for part in walk(tree) if isinstance(part, Op)]
    sequences = {_head(part) for part in parts if part.name == "at"}
    functions = {_head(part.args[0]) for part in parts if part.name in ("apply", "grad")}
    kinds = {}
    for name in frozenset().union(*map(variables, trees)):
        words = ["function of" if name in vectors else "function"] * (name in functions)
        words += ["vector"] * (name in vectors) + ["integer"] * (
            name in counts and name in sequences - functions
        )
        if words := words + ["sequence"] * (name in sequences):
            kinds[name] = " ".join(words)
    return kinds


def integers_of(expr: Expr, *, indices: bool) -> set[str]:
    """The free variables that are `indices` of a sequence, or else that a sum, n! or a binomial counts with."""
    if not isinstance(expr, Op):
        return set()
    own: tuple[Expr, ...] = ()
    if indices and expr.name == "at":
        own = expr.args[1:]
    elif not indices and expr.name in (*OVER_INTEGERS, "factorial", "binomial"):
        own = expr.args[2:] if expr.name in BINDERS else expr.args
    found = {name for part in own for name in _whole_names(part)}
    return found.union(*(integers_of(part, indices=indices) - bound for part, bound in scoped(expr)))


def _whole_names(expr: Expr) -> set[str]:
    parts = list(walk(expr))
    plain = all(
        part.name in ("+", "*", "neg", "^")
        if isinstance(part, Op)
        else not isinstance(part, Num) or part.value.q == 1
        for part in parts
    )
    return set(variables(expr)) if plain else set()
