"""Boolean circuits for Z3, with its work counted against a budget.

A *literal* is a positive number for a variable or gate, and its negative for the negation. Gates are written
as SMT-LIB text, which Z3 reads far faster than its Python terms are built.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime

TRUE, FALSE = 1, -1

_WORK = {"rlimit count": 1 / 8, "sat conflicts": 100}
"""What each of Z3's own counters costs."""
_LARGEST_SETTING = 2**31 - 1


class Gates:
    def __init__(self, context: Any, budget: Budget) -> None:
        import z3

        self.budget = budget
        self._solver = z3.SolverFor("QF_FD", ctx=context)
        self._term = cache(lambda number: z3.Bool(f"v{number}", context))
        self._unsent = ["(define-fun v1 () Bool true)"]
        self._count = TRUE
        self._conjunctions: dict[frozenset[int], int] = {}
        self._requests = 0

    def fresh(self) -> int:
        self._count += 1
        self._unsent.append(f"(declare-const v{self._count} Bool)")
        return self._count

    def all_of(self, literals: Iterable[int]) -> int:
        self._requests += 1
        parts = frozenset(literals) - {TRUE}
        if FALSE in parts:
            return FALSE
        if len(parts) <= 1:
            return next(iter(parts), TRUE)
        if parts not in self._conjunctions:
            self._conjunctions[parts] = self._define(f"(and {_text(sorted(parts))})")
        return self._conjunctions[parts]

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of(-literal for literal in literals)

    def between(self, literals: Sequence[int], low: int, high: int) -> int:
        """At least `low` and at most `high` of the literals hold."""
        parts = [f"((_ at-least {low}) false {_text(literals)})" if low > 1 else "true"]
        parts += [f"((_ at-most {high}) false {_text(literals)})"] * (high < len(literals))
        return self.all_of((self._define(f"(and {' '.join(parts)})"), self.any_of(literals) if low else TRUE))

    def require(self, literal: int) -> None:
        self._unsent.append(f"(assert {_text([literal])})")

    def solve(self, assumed: Iterable[int]) -> Callable[[int], bool] | None:
        """A model, as a test for variables and constants, or None if there is none. Else `OutOfTime`."""
        import z3

        switch = self.fresh()
        self.require(self.any_of((-switch, self.all_of(assumed))))
        self.budget.spend(1000 + self._requests + 10 * len(self._unsent))
        self._solver.from_string("\n".join(self._unsent))
        self._unsent, self._requests = [], 0
        for setting, most in [
            ("rlimit", self.budget.left / _WORK["rlimit count"]),
            ("max_conflicts", self.budget.left / _WORK["sat conflicts"]),
            ("timeout", self.budget.deadline.remaining() * 1000),
        ]:
            self._solver.set(setting, int(min(most + 1, _LARGEST_SETTING)))
        before = self._counters()
        answer = self._solver.check(self._term(switch))
        after = self._counters()
        self.budget.spend(sum((after[key] - before[key]) % 2**32 * work for key, work in _WORK.items()))
        if answer == z3.unsat:
            return None
        if answer != z3.sat:
            raise OutOfTime
        model = self._solver.model()

        def holds(variable: int) -> bool:
            self._requests += 15
            return variable == TRUE or (variable != FALSE and z3.is_true(model[self._term(variable)]))

        return holds

    def _counters(self) -> dict[str, int]:
        statistics = dict(iter(self._solver.statistics()))
        return {key: int(statistics.get(key, 0)) for key in _WORK}

    def _define(self, body: str) -> int:
        self._count += 1
        self._unsent.append(f"(define-fun v{self._count} () Bool {body})")
        if len(self._unsent) % 4096 == 0:
            self.budget.spend(4096 * 4)
        return self._count


def _text(literals: Iterable[int]) -> str:
    return " ".join(f"v{literal}" if literal > 0 else f"(not v{-literal})" for literal in literals)
