"""Run the method by types. The compiled loops are imported only in the process that runs them."""

from collections import defaultdict
from functools import partial
from itertools import product

from boundcheck.papers.overfitting.optimum.designs.arithmetic import NumberFormat
from boundcheck.papers.overfitting.optimum.designs.plain import solve_plainly
from boundcheck.papers.overfitting.optimum.designs.rows import Rows
from boundcheck.papers.overfitting.optimum.designs.trees import tree_of
from boundcheck.papers.overfitting.optimum.designs.vocabulary import (
    Answers,
    Design,
    Policy,
    Shortlist,
    blank_design,
    queries_in,
)
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.job import Computation, elsewhere
from boundcheck.runtime.executors import gather

RowScores = dict[tuple[Design, Answers], int]

_compiled = partial(elsewhere, "boundcheck.papers.overfitting.optimum.designs.compiled")


def solve_in_python(job: Computation) -> None:
    ((score, policy),) = gather(job.executor, [partial(solve_plainly, job.problem)])
    job.settle(score)
    grow_tree(job, policy)


def solve_by_types(job: Computation, arithmetic: NumberFormat, most_shards: int = 1024) -> None:
    problem, executor, shards = job.problem, job.executor, min(job.executor.slots, most_shards)
    offers = gather(
        executor, [_compiled("score_shard", problem, arithmetic, shard, shards) for shard in range(shards)]
    )
    if arithmetic.exact and not job.wants_tree:
        job.settle(*gather(executor, [_compiled("exact_score", problem, arithmetic, offers)]))
        return
    (shortlist,) = gather(executor, [_compiled("shortlist", problem, arithmetic, offers)])
    score, policy = _decide(
        shortlist, _score_exactly(shortlist, job, 4 * shards if shards > 1 else 1), problem
    )
    job.settle(score)
    grow_tree(job, policy)


def grow_tree(job: Computation, policy: Policy) -> None:
    if job.wants_tree:
        (job.tree,) = gather(job.executor, [partial(tree_of, policy, job.problem)])


def _rows_below(answers: Answers, problem: Instance) -> list[Answers]:
    """The rows of a complete design that is chosen after these answers."""
    return [(*answers, *rest) for rest in product(range(problem.n + 1), repeat=problem.k - 1 - len(answers))]


def _score_rows(wanted: list[tuple[Design, list[Answers]]], m: int) -> RowScores:
    scores: RowScores = {}
    for design, answer_list in wanted:
        rows = Rows(design, m)
        scores |= {(design, answers): rows.score(answers) for answers in answer_list}
    return scores


def _score_exactly(shortlist: Shortlist, job: Computation, calls: int) -> RowScores:
    problem = job.problem
    wanted: dict[Design, list[Answers]] = defaultdict(list)
    for (_, answers), designs in shortlist.items():
        for design in designs:
            if queries_in(design) == problem.k:
                wanted[design] += _rows_below(answers, problem)
    run = problem.n ** (problem.k - 2) * 8  # rows that are near enough to share work
    parts = [
        (design, rows[start : start + run])
        for design, rows in wanted.items()
        for start in range(0, len(rows), run)
    ]
    results = gather(
        job.executor, [partial(_score_rows, parts[call::calls], problem.m) for call in range(calls)]
    )
    return {row: score for scores in results for row, score in scores.items()}


def _decide(shortlist: Shortlist, scores: RowScores, problem: Instance) -> tuple[int, Policy]:
    """The best of the shortlisted plans, by exact scores."""

    def best(design: Design, answers: Answers) -> tuple[int, Policy]:
        options = (worth(longer, answers) for longer in shortlist.get((design, answers), []))
        return max(options, key=lambda option: option[0], default=(0, {}))

    def worth(design: Design, answers: Answers) -> tuple[int, Policy]:
        total, policy = 0, {answers: design}
        if queries_in(design) == problem.k:
            return sum(scores[design, row] for row in _rows_below(answers, problem)), policy
        for answer in range(problem.n + 1):
            score, later = best(design, (*answers, answer))
            total += score
            policy |= later
        return total, policy

    return best(blank_design(problem), ())
