"""Values for a lemma's variables that make one of its parts the same tree as a part of the goal."""

from collections.abc import Mapping

from boundcheck.kernel.rules.citing import PLACE
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import BINDERS, Expr, Num, Op, Var, drawn, number, op, replaced, variables

Values = dict[str, Expr]


def matches(pattern: Expr, tree: Expr, unknown: Mapping[str, Kind], known: Values) -> Values | None:
    values = dict(known)
    return values if _Matcher(unknown, values).fits(pattern, tree, {}) else None


class _Matcher:
    def __init__(self, unknown: Mapping[str, Kind], values: Values) -> None:
        self._unknown, self._values = unknown, values

    def _takes(self, name: str, value: Expr, bound: Mapping[str, Expr]) -> bool:
        inner = frozenset().union(*map(variables, bound.values()))
        return inner.isdisjoint(variables(value)) and self._values.setdefault(name, value) == value

    def fits(self, pattern: Expr, tree: Expr, bound: Mapping[str, Expr]) -> bool:
        """`bound` has the tree's name for each variable that the pattern has bound."""
        if isinstance(pattern, Var) and pattern.name in bound:
            return bound[pattern.name] == tree
        if isinstance(pattern, Var) and pattern.name in self._unknown:
            return self._takes(pattern.name, tree, bound)
        if not isinstance(pattern, Op):
            return pattern == tree
        head = pattern.args[0] if pattern.name in ("at", "apply") else None
        if isinstance(head, Var) and head.name in self._unknown and head.name not in bound:
            place = _renamed(pattern.args[1], bound)
            if variables(pattern.args[1]) <= bound.keys():
                body = replaced(tree, {place: PLACE})
                plain = (
                    isinstance(body, Op) and body.name == pattern.name == "apply" and body.args[1] == PLACE
                )
                return self._takes(head.name, body.args[0] if plain and isinstance(body, Op) else body, bound)
        if isinstance(tree, Op) and (pattern.name, len(pattern.args)) == (tree.name, len(tree.args)):
            before = dict(self._values)
            for args in (tree.args, *[tree.args[::-1]] * (tree.name in ("+", "*"))):
                if self._parts_fit(pattern, args, bound):
                    return True
                self._values.clear()
                self._values.update(before)
        return self._fits_by_default(pattern, tree, bound)

    def _parts_fit(self, pattern: Op, args: tuple[Expr, ...], bound: Mapping[str, Expr]) -> bool:
        if pattern.name in BINDERS:
            inner = {**bound, min(variables(pattern.args[1])): args[1]}
            ends = zip(pattern.args[2:], args[2:], strict=True)
            return all(self.fits(*pair, bound) for pair in ends) and self.fits(
                pattern.args[0], args[0], inner
            )
        if pattern.name not in ("E", "P"):
            return all(self.fits(*pair, bound) for pair in zip(pattern.args, args, strict=True))
        inner = dict(bound)
        for own, other in zip(pattern.args[1:], args[1:], strict=True):
            assert isinstance(own, Op) and isinstance(other, Op)
            law, given = drawn(own)[0], drawn(other)[0]
            if (own.name, len(own.args)) != (other.name, len(other.args)):
                return False
            if not (
                self.fits(law.args[0], law_value(given), {})
                if law.name == "Any"
                else self.fits(law, given, {})
            ):
                return False
            inner |= dict(zip(drawn(own)[1], other.args[1:], strict=True))
        return self.fits(pattern.args[0], args[0], inner)

    def _fits_by_default(self, pattern: Op, tree: Expr, bound: Mapping[str, Expr]) -> bool:
        """x is x^1, 1*x and x/1, where the pattern has a variable for that 1."""
        for name, place in (("^", 1), ("/", 1), ("*", 0)):
            if (
                pattern.name == name
                and len(pattern.args) == 2
                and isinstance(own := pattern.args[place], Var)
            ):
                free = own.name in self._unknown and own.name not in bound and not isinstance(tree, Num)
                if free and self.fits(pattern.args[1 - place], tree, bound):
                    return self._takes(own.name, number(1), bound)
        return False


def law_value(law: Op) -> Expr:
    return law.args[0] if law.name == "Any" else law


def _renamed(expr: Expr, bound: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, Op):
        return op(expr.name, *(_renamed(arg, bound) for arg in expr.args))
    return bound.get(expr.name, expr) if isinstance(expr, Var) else expr
