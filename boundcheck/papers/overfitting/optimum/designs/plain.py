"""The method by types in plain Python with big integers: for tiny cases, and as the compiled loops' twin."""

from collections import Counter
from operator import add

from boundcheck.papers.overfitting.optimum.designs.vocabulary import (
    Answers,
    Design,
    Policy,
    Type,
    blank_design,
    next_designs,
    outcomes,
    queries_in,
    without_point,
)
from boundcheck.papers.overfitting.optimum.instance import Instance

Table = dict[Answers, int]


def _with_point(counts: Table, column: Type, m: int) -> Table:
    table: Table = {}
    for added, labels in outcomes(column, m):
        for answers, count in counts.items():
            cell = tuple(map(add, answers, added))
            table[cell] = table.get(cell, 0) + count * labels
    return table


def solve_plainly(problem: Instance) -> tuple[int, Policy]:
    """The best score, and a policy that attains it."""
    choices: dict[Design, Policy] = {}
    counted: dict[Design, Table] = {(): {(0,) * problem.k: 1}}

    def labelings(design: Design) -> Table:
        """How many labelings give each vector of answers."""
        missing = []  # a loop, since there may be more points than Python allows nested calls
        while design not in counted:
            missing.append(design)
            design = without_point(design, design[-1][0])
        table = counted[design]
        for larger in reversed(missing):
            table = counted[larger] = _with_point(table, larger[-1][0], problem.m)
        return table

    def final_scores(design: Design) -> Table:
        """After the last query, predict the commonest label at each point."""
        table: Counter[Answers] = Counter()
        for column, points in design:
            commonest: Table = {}
            for added, _ in outcomes(column, problem.m):
                for answers, count in labelings(without_point(design, column)).items():
                    cell = tuple(map(add, answers, added))
                    commonest[cell] = max(count, commonest.get(cell, 0))
            table.update({cell: points * count for cell, count in commonest.items()})
        return table

    def scores(design: Design) -> Table:
        """Before that, choose the next query for each vector of answers, or one for all of them."""
        if queries_in(design) == problem.k:
            return final_scores(design)
        best: Table = {}
        choice = choices[design] = {}
        for extended in next_designs(design, problem):
            totals: Counter[Answers] = Counter()
            for answers, score in scores(extended).items():
                totals[answers[:-1] if problem.adaptive else ()] += score
            for answers, total in totals.items():
                if total > best.get(answers, 0):
                    best[answers], choice[answers] = total, extended
        return best

    def follow(design: Design, answers: Answers) -> Policy:
        extended = choices.get(design, {}).get(answers)
        if extended is None:
            return {}
        policy = {answers: extended}
        for after in [(*answers, answer) for answer in range(problem.n + 1)] if problem.adaptive else [()]:
            policy |= follow(extended, after)
        return policy

    return scores(blank_design(problem))[()], follow(blank_design(problem), ())
