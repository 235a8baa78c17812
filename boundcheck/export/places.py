"""A step of a proof, with the kernel's goal and what Coq knows at that place."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from boundcheck.algebra.context import Fact
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term
from boundcheck.export.alternatives import plainer
from boundcheck.export.reading import Reading
from boundcheck.export.script import Script, for_all, introducing, names_in, stated
from boundcheck.export.signed import Known
from boundcheck.export.signs import Region
from boundcheck.export.syntax import NoExport, argument, defined_and_true, having, put, to_coq
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.language.tree import Expr, Op, Var, op

_REPLACEABLE = ("intervals", "polynomial", "integer_polynomial")


@dataclass(frozen=True)
class Theorem:
    """One that Coq has: for all values of the variables, the hypotheses imply the conclusion."""

    name: str
    variables: Sequence[str]
    hypotheses: Sequence[Expr | Fact]

    def at(self, reading: Reading, values: Mapping[str, Expr]) -> str:
        """A proof of the conclusion. A variable without a value stands for itself."""

        def proof(hypothesis: Expr | Fact) -> str:
            if isinstance(hypothesis, Fact):
                return reading.sign(put(term_tree(hypothesis.term), values), hypothesis.signs)
            return reading.settle(put(hypothesis, values))

        given = (argument(values.get(name, Var(name))) for name in self.variables)
        return f"({' '.join([self.name, *given, *map(proof, self.hypotheses)])})"


@dataclass(frozen=True)
class Walk:
    """What stays the same throughout one proof."""

    rules: Mapping[str, Callable[..., str]]
    cited: Callable[[str], Theorem]


@dataclass(frozen=True, eq=False)
class Place:
    """Where the goal has trees, so has this. They differ once a variable has been eliminated: Coq's keep it."""

    walk: Walk
    region: Region
    goal: Goal
    step: Step
    claim: Expr | None
    pending: tuple[Expr, ...]
    second_try: bool = False
    """The step is part of another proof, which was sought because the certificate's has no export."""

    @property
    def statement(self) -> Expr:
        if isinstance(target := self.goal.target, Fact):
            return having(term_tree(target.term), target.signs)
        assert self.claim is not None
        return defined_and_true(self.claim)

    @cached_property
    def reading(self) -> Reading:
        return Reading.like(self.region, self.goal.context)

    @cached_property
    def left(self) -> list["Place"]:
        """The goals that the step leaves, as yet with this place's region and trees."""
        goals = apply(self.goal, self.step.rule, self.step.args)
        return [
            replace(self, goal=goal, step=step, pending=self.pending[len(self.pending) - len(goal.pending) :])
            if len(goal.pending) <= len(self.pending)
            else replace(self, goal=goal, step=step)
            for goal, step in zip(goals, self.step.premises, strict=True)
        ]

    def evident(self, term: Term) -> Known:
        """Whatever the kernel sees of a term's sign."""
        return self.region.promised(term, self.goal.context.signs(term))

    def proof(self, region: Region | None = None) -> str:
        """The name of a proof of the statement."""
        here = replace(self, region=(region or self.region).like(self.goal.context))
        try:
            return here.region.script.named(to_coq(self.statement), self._rule(here))
        except NoExport:
            if self.second_try or self.step.rule not in _REPLACEABLE or not (other := plainer(self.goal)):
                raise
        return replace(here, step=other, second_try=True).proof()

    @property
    def _rule(self) -> Callable[..., str]:
        if self.step.rule not in self.walk.rules:
            raise NoExport(f"there is no export of the rule `{self.step.rule}`")
        return self.walk.rules[self.step.rule]

    def known(self, region: Region | None = None) -> Known:
        """For a target that is a sign."""
        target, name = self.goal.target, self.proof(region)
        assert isinstance(target, Fact)
        return Known(target.signs, lambda: (term_tree(target.term), name), target.term)

    def noted(self, region: Region) -> Region:
        """For a target that is a tree: the region, with each part of the proved statement."""
        return with_parts(region, self.statement, self.proof(region))


def with_parts(region: Region, condition: Expr, proof: str) -> Region:
    region = region.noting(condition, stated(proof))
    if isinstance(condition, Op) and condition.name == "and":
        first, *rest = condition.args
        return with_parts(with_parts(region, first, f"(proj1 {proof})"), op("and", *rest), f"(proj2 {proof})")
    return region


def separately(
    outer: Script,
    hypotheses: Iterable[Expr | Fact],
    conclusion: str,
    body: Callable[[Region], str],
    variables: Sequence[str] | None = None,
) -> Theorem:
    """A lemma with those of the hypotheses that its proof uses. It is how a variable comes to take other values."""
    script = Script(outer.variables if variables is None else variables, outer.lemmas)
    region, given = Region(script), {}
    for hypothesis in dict.fromkeys(hypotheses):
        if isinstance(hypothesis, Fact):
            text = to_coq(having(term_tree(hypothesis.term), hypothesis.signs))
            name = script.given(text)
            region = region.supposed(hypothesis.term, hypothesis.signs, stated(name))
        else:
            name = script.given(text := to_coq(hypothesis))
            region = with_parts(region, hypothesis, name)
        given[name] = hypothesis, text
    proof = script.finish(body(region))
    needed = names_in(proof)
    used = [name for name in given if name in needed]
    statement = for_all(script.variables) + " ->\n  ".join([*(given[name][1] for name in used), conclusion])
    name = script.lemmas.add(statement, introducing(script.variables, used) + proof)
    return Theorem(name, script.variables, [given[name][0] for name in used])


def hypotheses_of(goal: Goal) -> list[Expr | Fact]:
    return [*(op("whole", Var(name)) for name in sorted(goal.context.integers)), *goal.context.facts]
