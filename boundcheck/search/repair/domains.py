"""The domain of a repair: whether it has room, whether it adds to an earlier one, and its first integer cases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boundcheck.claims import domain
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.language.tree import Expr, Op, number, op
from boundcheck.runtime.budget import SECOND
from boundcheck.search.order import refuter_for
from boundcheck.search.repair.proposals import Idea, Proposal
from boundcheck.search.repair.survey import Survey

_GLANCE = SECOND // 8
_CASES = (5, 3)
_FOR_FEW_CASES = 3.0
"""What it adds to the distance of a change, that it is proved for a few integers only."""


def _added(problem: Problem, survey: Survey) -> list[Expr]:
    return [each for each in problem.assumptions if each not in survey.problem.assumptions]


def has_room(problem: Problem, survey: Survey) -> bool:
    """Whether the new assumptions can hold strictly, so that they pin nothing to a point."""
    if not (added := _added(problem, survey)):
        return True
    strict = op("and", *map(_strict, added))
    if survey.truths(strict).any():
        return True
    outside = replace(problem.with_free_constants(), show=op("not", strict))
    found = next(refuter_for(outside).run(survey.budget.part(_GLANCE)), None)
    return found is not None and found.verdict == "refuted"


def _strict(condition: Expr) -> Expr:
    match condition:
        case Op("<=" | ">=" as relation, sides):
            return op(relation[0], *sides)
        case Op("and", parts):
            return op("and", *map(_strict, parts))
        case Op("forall", [inner, index, low, high]):
            return op("and", op("<=", low, high), op("forall", _strict(inner), index, low, high))
        case Op("==", [Op("P", [event, *draws]), one]) if one == number(1):
            return op(">", op("P", _strict(event), *draws), number(0))
    return condition


def is_covered(problem: Problem, earlier: Sequence[Problem], survey: Survey) -> bool:
    """Whether a narrower domain seems to have next to nothing that the earlier ones have not."""
    narrowed = [
        each for each in (problem, *earlier) if each.show == survey.problem.show and _added(each, survey)
    ]
    if len(narrowed) < 2 or narrowed[0] is not problem:
        return False
    own, *others = (survey.truths(op("and", *_added(each, survey))) for each in narrowed)
    if any((own >= each).all() and (own > each).any() for each in others):
        return False
    return bool(10 * (own & ~np.any(others, axis=0)).sum() <= len(survey.points))


def first_cases(proposal: Proposal, survey: Survey) -> Idea:
    """The proposal for the first few values of its integers, which can be proved one by one."""
    problem = elaborate(proposal.claim)
    box = domain.bounds(problem, survey.budget) or {}
    least = {
        name: low
        for name in problem.variables
        if name in problem.integers & box.keys() and (low := box[name].low) is not None
    }
    if not least or least.keys() != problem.integers or problem.constants:
        return
    for cases in _CASES if problem.reals or problem.sorts else (100 // len(least) ** 2,):
        upto = {name: str(low + cases - 1) for name, low in least.items()}
        limits = [f"{name} <= {most}" for name, most in upto.items()]
        yield replace(
            proposal,
            text=f"{proposal.text}, for {' and '.join(limits)} only",
            claim=replace(proposal.claim, assume=(*proposal.claim.assume, *limits), upto=upto),
            distance=proposal.distance + _FOR_FEW_CASES,
        )
