"""Writing a claim out: its definitions, its subscripts, and the laws of its expectations."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from boundcheck.claims.formula import Formula, inline
from boundcheck.language.tree import (
    EXPECTATIONS,
    MAX_NODES,
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    fresh_name,
    mapped,
    minus,
    names_in,
    number,
    op,
    operators,
    scoped,
    size_of,
    substitute,
    variables,
)
from boundcheck.runtime.errors import BoundcheckError, LimitError

MAX_PARTS = 2 * MAX_NODES


@dataclass(frozen=True)
class Definition:
    parameters: tuple[str, ...]
    body: Expr

    @property
    def free(self) -> frozenset[str]:
        return variables(self.body) - set(self.parameters)


class Writer:
    """A definition or a law may use a variable that is bound where it stands, as in t = "1/i"."""

    def __init__(
        self,
        lets: Mapping[str, Definition],
        draws: list[Expr],
        formulas: Mapping[str, Formula],
        sequences: Collection[str],
    ) -> None:
        self.lets: dict[str, Definition] = {}
        self.sequences = set(sequences)
        """It gains each a of an a_i under a binder of i."""
        self.laws: dict[str, tuple[str, ...]] = {}
        """The name given to each arbitrary law, with its random variables."""
        self._formulas = formulas
        self._captured: set[str] = set()
        self._size = 0
        needs = {name: (each.free | operators(each.body)) & set(lets) for name, each in lets.items()}
        try:
            for name in TopologicalSorter(needs).static_order():
                own = frozenset(lets[name].parameters)
                self.lets[name] = Definition(
                    lets[name].parameters, self._counted(self._with_lets(lets[name].body, own))
                )
        except CycleError as error:
            raise BoundcheckError(
                f"let: These define each other in a circle: {' → '.join(error.args[1])}."
            ) from None
        self._draws = [self._named(inline(self._with_lets(draw), formulas)) for draw in draws]
        self.random = {name: draw for draw in self._draws for name in drawn(draw)[1]}
        self.sequences |= {
            name for name, draw in self.random.items() if isinstance(draw, Op) and draw.name == "~[]"
        }
        for place, draw in enumerate(self._draws):
            later = {name for other in self._draws[place:] for name in drawn(other)[1]}
            if later & drawn(draw)[0].free or not operators(draw).isdisjoint(EXPECTATIONS):
                raise BoundcheckError("random: A law may use only the random variables listed before it.")

    def expanded(self, expr: Expr) -> Expr:
        return inline(self._counted(self._with_lets(expr)), self._formulas)

    def finished(self, expanded: Expr) -> Expr:
        """Call `find_sequences` on every tree first."""
        return self._with_laws(self._with_terms(expanded), frozenset())

    def _counted(self, expr: Expr) -> Expr:
        self._size += size_of(expr)
        if self._size > MAX_PARTS:
            raise LimitError(
                f"A claim may have {MAX_PARTS:,} parts in all, once its definitions are written out."
            )
        return expr

    def refuse_misplaced(self, free: frozenset[str]) -> None:
        if outside := free & self.random.keys():
            raise BoundcheckError(f"'{min(outside)}' is random, so it belongs inside E[…] or P[…].")
        if twice := free & self._captured:
            raise BoundcheckError(
                f"'{min(twice)}' has two readings in a definition or a law: the variable that a sum, an "
                "expectation or another binder binds, or the claim's own. Rename the bound one."
            )

    def _with_lets(self, expr: Expr, bound: frozenset[str] = frozenset()) -> Expr:
        if isinstance(expr, Num):
            return expr
        if expr.name in self.lets and bool(self.lets[expr.name].parameters) == isinstance(expr, Op):
            if isinstance(expr, Var) and expr.name in bound:
                return expr
            definition = self.lets[expr.name]
            self._captured |= definition.free & bound
            values = [self._with_lets(arg, bound) for arg in expr.args] if isinstance(expr, Op) else []
            return substitute(definition.body, dict(zip(definition.parameters, values, strict=True)))
        if isinstance(expr, Var):
            if expr.name in self.lets and expr.name not in bound:
                raise BoundcheckError(f"'{expr.name}' needs its arguments.")
            return expr
        draws = expr.args[1:] if expr.name in EXPECTATIONS else [expr] * expr.name.startswith("~")
        if any(name in self.lets for draw in draws for name in drawn(draw)[1]):
            raise BoundcheckError("A random variable has the name of a definition.")
        if expr.name == "diff" and expr.args[1] == expr.args[2]:  # the same x inside and out
            if variables(expr.args[1]) <= self.lets.keys() - bound:
                raise BoundcheckError("diff needs a variable, not a definition.")
            return op("diff", self._with_lets(expr.args[0], bound), *expr.args[1:])
        return mapped(expr, lambda part, inner: self._with_lets(part, bound | inner))

    def find_sequences(self, expr: Expr, indices: frozenset[str] = frozenset()) -> None:
        if isinstance(expr, Var):
            stem, _, subscript = expr.name.rpartition("_")
            if stem and subscript in indices:
                self.sequences.add(stem)
        elif isinstance(expr, Op):
            if expr.name == "at":
                self.sequences |= variables(expr.args[0])
            for part, bound in scoped(expr):
                if expr.name not in OVER_INTEGERS and expr.name != "diff":
                    _refuse_subscripts(part, bound, expr.name)
                self.find_sequences(part, indices | bound if expr.name in OVER_INTEGERS else indices - bound)

    def _with_terms(self, expr: Expr, bound: frozenset[str] = frozenset()) -> Expr:
        """a_i is a[i] for a sequence a."""
        if isinstance(expr, Op):
            return mapped(expr, lambda part, inner: self._with_terms(part, bound | inner))
        stem, _, subscript = expr.name.rpartition("_") if isinstance(expr, Var) else ("", "", "")
        if (
            stem in self.sequences
            and subscript
            and getattr(expr, "name", "") not in {*bound, *self.sequences}
        ):
            return op(
                "at",
                Var(stem),
                number(int(subscript)) if subscript.isdecimal() else self._with_lets(Var(subscript), bound),
            )
        return expr

    def _named(self, draw: Expr) -> Expr:
        """An arbitrary law is an object of the claim, and has a name."""
        law, names = drawn(draw)
        assert isinstance(draw, Op)
        if law.name != "Any":
            return draw
        name = "law_of_" + "_".join(names).replace("'", "ʹ")
        if law.args and law.args != (Var(name),):
            raise BoundcheckError("Write Any with no arguments.")
        self.laws[name] = names
        return op(draw.name, op("Any", Var(name)), *draw.args[1:])

    def _with_laws(self, expr: Expr, bound: frozenset[str]) -> Expr:
        """Each E and P draws the random variables that it mentions, unless it names its own draws."""
        if not isinstance(expr, Op):
            return expr
        if expr.name not in EXPECTATIONS:
            same = expr.name == "diff" and expr.args[1] == expr.args[2]
            return mapped(expr, lambda part, inner: self._with_laws(part, bound if same else bound | inner))
        whole = op(expr.name, expr.args[0], *map(self._named, expr.args[1:]))
        assert isinstance(whole, Op)
        whole = mapped(whole, lambda part, inner: self._with_laws(part, bound | inner))
        assert isinstance(whole, Op)
        body, *draws = whole.args
        if not draws:
            if not self._draws:
                raise BoundcheckError(
                    f"{expr.name}[…] needs a random variable, such as 'X ~ Binomial(n, p)'."
                )
            draws = self.draws_for(body)
            self._captured |= {name for draw in draws for name in drawn(draw)[0].free & bound}
            self._captured |= {name for draw in draws for name in drawn(draw)[1] if name in bound}
        body, draws = with_bare_copies(body, draws)
        if expr.name == "Var":
            mean = op("E", body, *draws)
            return op("E", op("^", minus(body, mean), number(2)), *draws)
        return op(expr.name, body, *draws)

    def draws_for(self, body: Expr) -> list[Expr]:
        needed, draws = set(variables(body)), list[Expr]()
        for draw in reversed(self._draws):
            law, names = drawn(draw)
            if needed.intersection(names):
                draws.insert(0, draw)
                needed |= law.free
        return draws


def _refuse_subscripts(body: Expr, bound: frozenset[str], binder: str) -> None:
    for name in variables(body) - bound:
        stem, _, subscript = name.rpartition("_")
        if stem and subscript in bound and binder not in EXPECTATIONS:
            raise BoundcheckError(
                f"'{name}' has two readings inside {binder}(…): a constant, or a function of {subscript}. "
                f"Rename it, or declare '{stem}: function' and write {stem}({subscript})."
            )


def with_bare_copies(body: Expr, draws: list[Expr]) -> tuple[Expr, list[Expr]]:
    """Beside X[1], X[2], … a bare X is one more copy, and gets a draw of its own."""
    result: list[Expr] = []
    for draw in draws:
        law, names = drawn(draw)
        if not (isinstance(draw, Op) and draw.name == "~[]"):
            result.append(draw)
            continue
        taken = names_in(body, *draws)
        bare = {name: Var(fresh_name(name, taken)) for name in names}
        marked = _bare_renamed(body, bare)
        if variables(marked).isdisjoint(names):
            result.append(op("~", law, *draw.args[1:]))
            continue
        result += [draw, *[op("~", law, *bare.values())] * (marked != body)]
        body = marked
    return body, result


def _bare_renamed(expr: Expr, names: Mapping[str, Var]) -> Expr:
    if not isinstance(expr, Op):
        return names.get(expr.name, expr) if isinstance(expr, Var) else expr
    if expr.name == "at":
        return op("at", expr.args[0], _bare_renamed(expr.args[1], names))
    return mapped(
        expr, lambda part, bound: _bare_renamed(part, {k: v for k, v in names.items() if k not in bound})
    )
