"""From a policy to a decision tree."""

from functools import lru_cache, partial

from boundcheck.papers.overfitting.optimum.designs.rows import Rows
from boundcheck.papers.overfitting.optimum.designs.vocabulary import (
    ABSTAIN,
    Answers,
    Design,
    Policy,
    first_queries,
    queries_in,
)
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.strategy import Node, merged


def tree_of(policy: Policy, problem: Instance) -> Node:
    """Points are numbered in the order of their types. A policy that does not adapt has only one entry."""
    rows = lru_cache(maxsize=256)(partial(Rows, m=problem.m))

    def grow(design: Design, answers: Answers) -> Node:
        asked = first_queries(design, len(answers) + 1)
        then = []
        for answer, counts in enumerate(zip(*rows(asked).label_counts(answers), strict=True)):
            after = (*answers, answer)
            if not any(counts[0]):
                continue
            if after in policy or len(after) < queries_in(design):
                then.append((answer, grow(policy.get(after, design), after)))
            else:
                commonest = (labels.index(max(labels)) for labels in counts)
                then.append(
                    (answer, Node(merged(zip(commonest, (points for _, points in asked), strict=True))))
                )
        if problem.adaptive and len(then) == 1:
            return then[0][1]  # the answer is known already
        query = ((None if column[-1] == ABSTAIN else column[-1], points) for column, points in asked)
        return Node(merged(query), tuple(then))

    design = policy[()]
    return grow(design, ()) if queries_in(design) else Node(((0, design[0][1]),))
