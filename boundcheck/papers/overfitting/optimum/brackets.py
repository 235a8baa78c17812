"""Rigorous bounds on h where it has not been computed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.results import Optimum
from boundcheck.runtime.deadline import Deadline

_NON_ADAPTIVE_ATTACKS = ("guess", "one_query", "a_small", "a_big")
_SECONDS = 2  # for the general bounds, since the timeout may already have passed


def narrowed(result: Optimum, low: Fraction, high: Fraction) -> Optimum:
    return replace(result, low=max(result.low, low), high=min(result.high, high))


def bracketed(problems: Iterable[Instance], known: Iterable[Optimum]) -> Iterator[Optimum]:
    """The tightest of the known attacks, the proved bounds, and the results for related problems."""
    relatives = defaultdict(list)
    for result in known:
        relatives[result.n, result.m].append(result)
    patience = Deadline(_SECONDS)
    for problem in problems:
        result = Optimum.of(problem, Fraction(1, problem.m), Fraction(1), "bounds")
        if not patience.expired():
            result = narrowed(result, *_general_bounds(problem))
        for other in relatives[problem.n, problem.m]:
            if other.problem == problem and other.method != "file":
                result = replace(result, method=other.method, seconds=other.seconds)
            if _allows(problem, other.problem):
                result = narrowed(result, other.low, result.high)
            if _allows(other.problem, problem):
                result = narrowed(result, result.low, other.high)
        yield result


def _allows(wider: Instance, narrower: Instance) -> bool:
    """Is every attack under the narrower rules also one under the wider?"""
    return wider.k >= narrower.k and wider.abstain >= narrower.abstain and wider.adaptive >= narrower.adaptive


def _general_bounds(problem: Instance) -> tuple[Fraction, Fraction]:
    from boundcheck.papers.overfitting.bracket import bounds

    found = bounds(problem.k, problem.n, problem.m)
    if problem.adaptive:
        return found.bracket.low, found.bracket.high
    attacks = (bound for bound in found.bounds if bound.usable and bound.id in _NON_ADAPTIVE_ATTACKS)
    return max(bound.value.low for bound in attacks if bound.value), found.bracket.high
