"""The order in which the provers are tried, and the work that each may do."""

from collections.abc import Iterator, Mapping

from boundcheck.claims.claim import Claim
from boundcheck.claims.problem import elaborate
from boundcheck.exact.outcomes import Undecided
from boundcheck.kernel.findings import Finding
from boundcheck.kernel.points import enumerate_points
from boundcheck.provers.class_search import class_findings
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime


def findings(claim: Claim, budget: Budget, lemmas: Mapping[str, Claim] | None = None) -> Iterator[Finding]:
    """Ever better findings about a claim; the last one stands. There is always at least one."""
    problem = elaborate(claim)
    yield Finding(verdict="unknown", method="none")
    if problem.classes:
        yield from class_findings(problem, budget)
    elif not problem.reals:
        try:
            yield from enumerate_points(problem, budget)
        except (OutOfTime, Undecided):
            return
