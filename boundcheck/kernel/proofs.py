"""The table of rules, and the replay of a proof against it."""

import inspect
import math
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, repeat
from typing import Any

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.records import Scope
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims import plugins
from boundcheck.claims.problem import Problem
from boundcheck.claims.sorts import FUNCTIONS
from boundcheck.kernel import rules
from boundcheck.kernel.evidence import part, text_list
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal, Lemma, Library, Step
from boundcheck.kernel.library import CLASSICAL, Facts, stored_proofs
from boundcheck.kernel.recording import check_record
from boundcheck.kernel.rules import leaves
from boundcheck.kernel.rules.citing import lemma_named
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.tree import DRAWS, RELATIONS, Expr, Var, operators
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.discovery import modules_of

_MODULES = list(modules_of(rules))
RULES: Mapping[str, Callable[..., list[Goal]]] = {
    rule.__name__: rule for module in _MODULES for rule in module.RULES
}
assert len(RULES) == sum(len(module.RULES) for module in _MODULES), "two rules have one name"
_SYNTAX = (*RELATIONS, *DRAWS, "inf")
_METHODS = {
    "induction": "induction",
    "cite": "lemmas",
    "vanishing": "calculus",
    "monotone": "calculus",
    "concave": "calculus",
    "intervals": "intervals",
    "polynomial": "z3",
    "integer_polynomial": "z3",
} | {
    rule.__name__: module.METHOD for module in _MODULES if hasattr(module, "METHOD") for rule in module.RULES
}


def first_goal(problem: Problem, lemmas: Mapping[str, Lemma], target: Expr | Fact) -> Goal:
    if problem.classes or problem.constants:
        raise Rejected("there are no rules for classes or unnamed constants")
    if any(name.startswith("_") for name in problem.objects):  # it could be taken for a place in an atom
        raise Rejected("the name of a given object must not start with _")
    scope = problem.scope
    called = operators(*(tree for lemma in lemmas.values() for tree in (lemma.show, *lemma.assumptions)))
    if problem.functions_used or not called <= {
        *scope.vocabulary.operators,
        *scope.vocabulary.laws,
        *_SYNTAX,
    }:
        scope = replace(scope, vocabulary=scope.vocabulary.with_functions(plugins.functions()))
        lemmas = ChainMap(dict(lemmas), plugin_facts())  # type: ignore[arg-type]
    return Goal(Library(scope, lemmas), Context(problem.integers), target, problem.assumptions)


@cache
def plugin_facts() -> Facts:
    return Facts(*(each.plugin.facts for each in plugins.installed()))


def apply(goal: Goal, rule: str, args: tuple[Expr, ...]) -> list[Goal]:
    """The goals that a rule leaves, if its arguments are of the types that it takes."""
    if rule not in RULES:
        raise Rejected(f"there is no rule '{rule}'")
    fixed, rest = _parameters(rule)
    if len(args) < len(fixed) or (len(args) > len(fixed) and rest is None):
        raise Rejected("the number of arguments is wrong")
    if not all(isinstance(arg, kind) for arg, kind in zip(args, chain(fixed, repeat(rest)), strict=False)):
        raise Rejected("an argument is of the wrong kind")
    return RULES[rule](goal, *args)


@cache
def _parameters(rule: str) -> tuple[list[Any], Any]:
    _, *own = inspect.signature(RULES[rule]).parameters.values()
    rest = own.pop().annotation if own and own[-1].kind is inspect.Parameter.VAR_POSITIONAL else None
    return [parameter.annotation for parameter in own], rest


def replay(goal: Goal, step: Step, budget: Budget) -> Iterator[tuple[Goal, Step]]:
    """Each step of the proof with its goal, once its rule has accepted it."""
    open_goals = [(goal, step)]
    while open_goals:
        goal, step = open_goals.pop()
        budget.spend(0)
        try:
            left = apply(goal, step.rule, step.args)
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
    cited: set[str] = field(default_factory=set)

    @property
    def method(self) -> str:
        """The kinds of argument used, in a few words."""
        return (
            ", ".join(dict.fromkeys(word for rule, word in _METHODS.items() if rule in self.rules))
            or "algebra"
        )

    def check(self, goal: Goal, steps: list[Any], budget: Budget) -> None:
        replayed = replay(goal, read_steps(steps, goal.library.scope), budget)
        for (current, step), written in zip(replayed, steps, strict=True):
            if "goal" in written:
                check_record(current, written["goal"], parser_for(current.library.scope))
            self.rules.add(step.rule)
            if step.rule.endswith("polynomial"):
                self.trusts.append("z3")
                self.leaves.append(leaves.script(current, integers=step.rule != "polynomial"))
            elif step.rule == "cite" and isinstance(cited := step.args[0], Var):
                self.cited.add(cited.name)
                if cited.name in CLASSICAL and cited.name in stored_proofs():
                    own = _classical(cited.name)
                    self.trusts += own.trusts
                    self.leaves += own.leaves
                elif trust := lemma_named(current, cited.name).trust:
                    self.trusts.append(trust)


def lemma_goal(lemma: Lemma) -> Goal:
    return Goal(
        Library(Scope(BUILTINS, {}, lemma.sorts)), Context(lemma.integers), lemma.show, lemma.assumptions
    )


@cache
def _classical(name: str) -> Reliance:
    """The stored proof of a lemma of the library, replayed. It may cite only those before it."""
    reliance, order = Reliance(), list(CLASSICAL)
    steps = stored_proofs()[name]
    if any(order.index(step["with"][0]) >= order.index(name) for step in steps if step["rule"] == "cite"):
        raise Rejected(f"the proof of {name} goes in a circle")
    reliance.check(lemma_goal(CLASSICAL[name]), steps, Budget(math.inf))
    return reliance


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


def parser_for(scope: Scope) -> Callable[[str], Expr]:
    functions = [name for name, kind in scope.sorts.items() if (kind.term or kind) in FUNCTIONS]
    return partial(parse, declared=scope.declared, unknown_functions=functions)


def read_steps(written: list[Any], scope: Scope) -> Step:
    done: list[Step] = []
    for entry in reversed(written):
        if not 0 <= (count := part(entry, "goals", int)) <= len(done):
            raise Rejected("the evidence is malformed: a step's goals are not all proved")
        args = tuple(map(parser_for(scope), text_list(entry, "with")))
        done.append(Step(part(entry, "rule", str), args, tuple(done.pop() for _ in range(count))))
    if len(done) != 1:
        raise Rejected("the evidence is malformed: its steps are not one proof")
    return done[0]
