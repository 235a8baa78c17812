"""Run the method by sets. Its tasks are the *openings*: a first query, and an answer to it.

The first query asks label 0 of the first `asked` points, and abstains at the others.
"""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from math import comb
from typing import Any

from boundcheck.overfitting.optimum.job import Job, elsewhere
from boundcheck.overfitting.optimum.problem import Problem
from boundcheck.overfitting.optimum.strategy import Step, merged
from boundcheck.runtime.executors import gather

UNLIMITED = 2**31  # every loss is below this

_kernels = partial(elsewhere, "boundcheck.overfitting.optimum.sets.compiled")


def slots_per_point(problem: Problem) -> int:
    return min(problem.m, problem.k + 1)


def fits_in_words(problem: Problem) -> bool:
    """A labeling must fit in 63 bits, and every loss in 31."""
    return problem.n * slots_per_point(problem) < 64 and problem.n * problem.labelings < UNLIMITED


def solve_by_sets(job: Job) -> None:
    problem = job.problem
    perfect = problem.n * problem.labelings
    asked = _perfect_opening(job) if problem.abstain else None
    loss = 0
    if asked is None:
        asked = problem.n
        loss = _loss_of_asking_all(job)
        job.low = problem.accuracy(perfect - loss)
        others = range(problem.n - 1 if problem.abstain else 0, 0, -1)
        calls = [_task("opening_loss", job, fewer, _answers(problem, fewer), loss) for fewer in others]
        for index, other_loss in job.executor.run(calls):
            if other_loss < loss:
                asked, loss = others[index], other_loss
                job.low = problem.accuracy(perfect - loss)
    job.settle(perfect - loss)
    if job.wants_tree:
        steps = gather(
            job.executor, [_task("opening_tree", job, asked, answer) for answer in range(asked + 1)]
        )
        job.tree = Step(merged([(0, asked), (None, problem.n - asked)]), tuple(enumerate(steps)))


def _task(function: str, job: Job, *arguments: object) -> Callable[[], Any]:
    return _kernels(function, job.problem, job.memory_bytes, *arguments)


def _answers(problem: Problem, asked: int) -> dict[int, int]:
    """The answers to work on, likeliest first, and for how many answers each one stands."""
    answers = sorted(range(asked + 1), key=lambda a: -comb(asked, a) * (problem.m - 1) ** (asked - a))
    if problem.m > 2:
        return dict.fromkeys(answers, 1)
    # Swapping the two labels turns an answer into its mirror image.
    return {answer: 1 + (2 * answer < asked) for answer in answers if 2 * answer <= asked}


def _perfect_opening(job: Job) -> int | None:
    """A search that allows no loss at all prunes far more, so it goes first."""
    choices = range(job.problem.n, 0, -1)
    calls = [_task("opening_loss", job, asked, _answers(job.problem, asked), 1) for asked in choices]
    with closing(job.executor.run(calls)) as losses:
        return next((choices[index] for index, loss in losses if loss == 0), None)


def _loss_of_asking_all(job: Job) -> int:
    problem, total = job.problem, 0
    answers = _answers(problem, problem.n).items()
    for _, loss in job.executor.run(
        [_task("opening_loss", job, problem.n, dict([a]), UNLIMITED) for a in answers]
    ):
        total += loss
        if not problem.abstain:
            job.high = 1 - problem.accuracy(total)
    return total
