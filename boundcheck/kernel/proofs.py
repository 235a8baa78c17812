"""The table of rules, and the replay of a proof against it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from boundcheck.algebra.context import Context, Fact
from boundcheck.claims.functions import FUNCTIONS
from boundcheck.claims.problem import Problem
from boundcheck.kernel import rules
from boundcheck.kernel.classical import CLASSICAL
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal, Lemma, Library, Step
from boundcheck.kernel.rules import leaves
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Expr, Var
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.discovery import modules_of

_MODULES = list(modules_of(rules))
RULES: Mapping[str, Callable[..., list[Goal]]] = {
    rule.__name__: rule for module in _MODULES for rule in module.RULES
}
assert len(RULES) == sum(len(module.RULES) for module in _MODULES), "two rules have one name"
_METHODS = {
    "induction": "induction",
    "cite": "lemmas",
    "monotone": "calculus",
    "concave": "calculus",
    "intervals": "intervals",
    "polynomial": "z3",
    "integer_polynomial": "z3",
} | {
    rule.__name__: module.METHOD for module in _MODULES if hasattr(module, "METHOD") for rule in module.RULES
}


def first_goal(problem: Problem, lemmas: Mapping[str, Lemma], target: Expr | Fact) -> Goal:
    if problem.classes:
        raise Rejected("there are no rules for classes")
    if any(name.startswith("_") for name in problem.objects):  # it could be taken for a place in an atom
        raise Rejected("the name of a given object must not start with _")
    return Goal(Library(lemmas, problem.objects), Context(problem.integers), target, problem.assumptions)


def replay(goal: Goal, step: Step, budget: Budget) -> Iterator[tuple[Goal, Step]]:
    """Each step of the proof with its goal, once its rule has accepted it."""
    open_goals = [(goal, step)]
    while open_goals:
        goal, step = open_goals.pop()
        budget.spend(0)
        if step.rule not in RULES:
            raise Rejected(f"there is no rule '{step.rule}'")
        try:
            left = RULES[step.rule](goal, *step.args)
        except Rejected as reason:
            raise Rejected(f"{step.rule}({', '.join(map(to_text, step.args))[:80]}): {reason}") from None
        if len(left) != len(step.premises):
            raise Rejected(f"{step.rule} leaves {len(left)} goal(s), and {len(step.premises)} are proved")
        yield goal, step
        open_goals += reversed(list(zip(left, step.premises, strict=True)))


@dataclass
class Reliance:
    """What the proofs replayed so far rest on, besides Arb."""

    trusts: list[str] = field(default_factory=list)
    leaves: list[str] = field(default_factory=list)
    rules: set[str] = field(default_factory=set)

    @property
    def method(self) -> str:
        """The kinds of argument used, in a few words."""
        return (
            ", ".join(dict.fromkeys(word for rule, word in _METHODS.items() if rule in self.rules))
            or "algebra"
        )

    def check(self, goal: Goal, steps: list[Any], budget: Budget) -> None:
        for current, step in replay(goal, read_steps(steps), budget):
            self.rules.add(step.rule)
            if step.rule.endswith("polynomial"):
                self.trusts.append("z3")
                self.leaves.append(leaves.script(current, integers=step.rule != "polynomial"))
            elif step.rule == "cite" and isinstance(cited := step.args[0], Var) and cited.name in CLASSICAL:
                self.trusts.append(f"fact:{cited.name.partition('_')[0]}")


def write_steps(step: Step) -> list[Any]:
    """A proof as a flat list, each step followed by the proofs of the goals that it leaves."""
    written, pending = [], [step]
    while pending:
        step = pending.pop()
        written.append(
            {"rule": step.rule, "with": list(map(to_text, step.args)), "goals": len(step.premises)}
        )
        pending += reversed(step.premises)
    return written


def read_steps(written: list[Any]) -> Step:
    done: list[Step] = []
    for entry in reversed(written):
        premises = tuple(done.pop() for _ in range(entry["goals"]))
        done.append(
            Step(entry["rule"], tuple(parse(text, functions=FUNCTIONS) for text in entry["with"]), premises)
        )
    (step,) = done
    return step
