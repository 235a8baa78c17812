"""Run the method by sets. Its tasks are the *openings*: a first query, and an answer to it.

The first query asks label 0 of the first `asked` points, and abstains at the others.
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from math import comb

from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.job import Computation, elsewhere
from boundcheck.papers.overfitting.optimum.strategy import Node, merged
from boundcheck.runtime.executors import Result, gather
from boundcheck.runtime.workers import available_cores

UNLIMITED = 2**31  # every loss is below this

_compiled = partial(elsewhere, "boundcheck.papers.overfitting.optimum.sets.compiled")


def slots_per_point(problem: Instance) -> int:
    return min(problem.m, problem.k + 1)


def fits_in_words(problem: Instance) -> bool:
    """A labeling must fit in 63 bits, and every loss in 31."""
    return problem.n * slots_per_point(problem) < 64 and problem.n * problem.labelings < UNLIMITED


def solve_by_sets(job: Computation) -> None:
    problem = job.problem
    perfect = problem.n * problem.labelings
    asked, loss = _perfect_opening(job) if problem.abstain else None, 0
    if asked is None:
        asked, loss = problem.n, _loss_of_asking_all(job)
        job.low = problem.accuracy(perfect - loss)
        others = range(problem.n - 1 if problem.abstain else 0, 0, -1)
        # Each task is made when its turn comes, with the least loss so far as its budget.
        for index, other_loss in _run(
            job, (_loss_task(job, fewer, _answers(problem, fewer), loss) for fewer in others)
        ):
            if other_loss < loss:
                asked, loss = others[index], other_loss
                job.low = problem.accuracy(perfect - loss)
    job.settle(perfect - loss)
    if job.wants_tree:
        tasks = (
            _compiled("opening_tree", problem, job.memory_bytes, asked, answer) for answer in range(asked + 1)
        )
        steps = dict(_run(job, tasks))
        job.tree = Node(merged([(0, asked), (None, problem.n - asked)]), tuple(sorted(steps.items())))


def _loss_task(job: Computation, asked: int, answers: dict[int, int], budget: int) -> Callable[[], int]:
    threads = min(job.executor.slots, available_cores()) if job.executor.on_one_machine else 1
    return _compiled("opening_loss", job.problem, job.memory_bytes, threads, asked, answers, budget)


def _run(
    job: Computation, tasks: Iterable[Callable[[], Result]]
) -> Generator[tuple[int, Result], None, None]:
    """Openings share most of their sets. So on one machine they take turns, on threads with one memo."""
    if job.executor.on_one_machine:
        for index, task in enumerate(tasks):
            yield index, gather(job.executor, [task])[0]
    else:
        yield from job.executor.run(list(tasks))


def _answers(problem: Instance, asked: int) -> dict[int, int]:
    """The answers to work on, likeliest first, and for how many answers each one stands."""
    answers = sorted(range(asked + 1), key=lambda a: -comb(asked, a) * (problem.m - 1) ** (asked - a))
    if problem.m > 2:
        return dict.fromkeys(answers, 1)
    # Swapping the two labels turns an answer into its mirror image.
    return {answer: 1 + (2 * answer < asked) for answer in answers if 2 * answer <= asked}


def _perfect_opening(job: Computation) -> int | None:
    """A search that allows no loss at all prunes far more, so it goes first."""
    choices = range(job.problem.n, 0, -1)
    tasks = (_loss_task(job, asked, _answers(job.problem, asked), 1) for asked in choices)
    with closing(_run(job, tasks)) as losses:
        return next((choices[index] for index, loss in losses if loss == 0), None)


def _loss_of_asking_all(job: Computation) -> int:
    problem, total = job.problem, 0
    answers = _answers(problem, problem.n)
    for _, loss in _run(
        job, (_loss_task(job, problem.n, {a: times}, UNLIMITED) for a, times in answers.items())
    ):
        total += loss
        if not problem.abstain:
            job.high = 1 - problem.accuracy(total)
    return total
