"""Points at which evaluation cannot decide a claim, as when a series equals its bound. A proof may."""

import contextlib
from collections.abc import Iterable, Mapping

from boundcheck.claims.problem import Problem
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel import points
from boundcheck.kernel.findings import Finding
from boundcheck.kernel.proofs import write_steps
from boundcheck.language.tree import op
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.prove.search import aside

_ONE_POINT = SECOND


def disproof(problem: Problem, undecided: Iterable[Mapping[str, str]], budget: Budget) -> Finding | None:
    """A refutation at the first of these points where the claim's negation is proved."""
    for texts in undecided:
        with contextlib.suppress(Rejected, Undecided, Undefined, BoundcheckError):
            goal = points.Examined(problem, texts, {}, budget).goal(op("not", problem.show))
            if (proof := aside(goal, budget, min(_ONE_POINT, budget.left / 2))) is not None:
                checking, proofs = Budget(10 * SECOND, budget.deadline), {"not show": write_steps(proof)}
                return points.counterexample(problem, texts, checking, "a proof at one point", proofs)
    return None
