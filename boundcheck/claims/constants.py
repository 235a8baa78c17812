"""Unnamed constants get names: `A <~ B`, `O(B)`, and the thresholds of `large` and `small`."""

from boundcheck.language.tree import ASYMPTOTIC, Expr, Op, Var, fresh_name, minus, number, op, operators
from boundcheck.runtime.errors import BoundcheckError

_MIRRORED = {"==": "==", "<=": ">=", ">=": "<="}


class Constants:
    def __init__(self, taken: set[str]) -> None:
        self._taken = taken
        self.names: list[str] = []

    def new(self, stem: str) -> Var:
        self.names.append(fresh_name(stem, self._taken))
        self._taken.add(self.names[-1])
        return Var(self.names[-1])

    def named(self, condition: Expr, stem: str) -> Expr:
        """The condition, with a new positive constant for each comparison that hides one."""
        if operators(condition).isdisjoint(("O", *ASYMPTOTIC)):
            return condition
        assert isinstance(condition, Op)
        if condition.name == "and":
            return op("and", *(self.named(part, stem) for part in condition.args))
        if condition.name in (
            "or",
            "forall",
            "for_real",
        ):  # the last alternative is what an implication concludes
            place = -1 if condition.name == "or" else 0
            args = list(condition.args)
            args[place] = self.named(args[place], stem)
            result = op(condition.name, *args)
        elif condition.name in ASYMPTOTIC:
            small, large = condition.args[:: 1 if condition.name == "<~" else -1]
            result = op("<=", small, op("*", self.new(stem), large))
        else:
            result = self._with_error_term(condition, stem)
        if not operators(result).isdisjoint(("O", *ASYMPTOTIC)):
            raise BoundcheckError(
                "Write A <~ B, A == D + O(B) or A <= D + O(B), and none of these under 'not'."
            )
        return result

    def _with_error_term(self, condition: Op, stem: str) -> Expr:
        if condition.name not in _MIRRORED:
            return condition
        relation, (left, right) = condition.name, condition.args
        if "O" in operators(left):
            relation, left, right = _MIRRORED[relation], right, left
        errors, rest = [], []
        for part in right.args if isinstance(right, Op) and right.name == "+" else [right]:
            match part:
                case Op("O", [size]) if relation != ">=":
                    errors.append(size)
                case Op("neg", [Op("O", [size])]) if relation != "<=":
                    errors.append(size)
                case _:
                    rest.append(part)
        if not errors:
            return condition
        error = op("*", self.new(stem), op("+", *errors))
        if relation == "==":
            return op("<=", op("abs", minus(left, op("+", *rest)) if rest else left), error)
        return op(relation, left, op("+", *rest, error if relation == "<=" else op("neg", error)))


def positive(name: str) -> Expr:
    return op(">", Var(name), number(0))
