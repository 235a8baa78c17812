"""A proof without the steps that it turns out not to need."""

from contextlib import suppress

from boundcheck.algebra.context import Fact
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove.plans import DEAD_ENDS

_ADDING = (
    "have",
    "lemma",
    "cite",
    "termwise",
    "telescope",
    "instance",
    "member",
    "bounded",
    "coordinatewise",
)
"""These only add to what is known, and go on in their last goal."""
_DEAR = ("polynomial", "integer_polynomial", "intervals", "computed")


def shortened(goal: Goal, proof: Step, budget: Budget) -> Step:
    with suppress(OutOfTime, *DEAD_ENDS):
        return _shortened(goal, proof, budget)
    return proof


def _shortened(goal: Goal, step: Step, budget: Budget) -> Step:
    if goal.context.impossible or (isinstance(goal.target, Fact) and goal.context.knows(goal.target)):
        return Step("evident")
    if not step.premises:
        return step
    for rest in step.premises if step.rule == "cases" else step.premises[-1:] if step.rule in _ADDING else ():
        if step.rule in ("cite", "lemma", "instance", "member") and rest.rule == "assume":
            rest = rest.premises[0]
        if budget.left > 20_000 and _proves(goal, rest, budget):
            return _shortened(goal, rest, budget)
    left = zip(apply(goal, step.rule, step.args), step.premises, strict=True)
    return Step(step.rule, step.args, tuple(_shortened(each, proof, budget) for each, proof in left))


def _proves(goal: Goal, step: Step, budget: Budget) -> bool:
    """Z3 could take long to say no, so a proof that asks it is taken to need all that it has."""
    budget.spend(300)
    if step.rule in _DEAR or budget.left < 10_000:
        return False
    with suppress(*DEAD_ENDS):
        left = apply(goal, step.rule, step.args)
        pairs = list(zip(left, step.premises, strict=False))
        return len(left) == len(step.premises) and all(_proves(*pair, budget) for pair in reversed(pairs))
    return False
