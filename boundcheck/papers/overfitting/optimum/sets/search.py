"""Branch and bound. The *loss* of a set is the number of wrong predictions, summed over its labelings."""

from typing import NamedTuple

import numpy as np

from boundcheck.papers.overfitting.optimum.sets.last_query import best_last_query
from boundcheck.papers.overfitting.optimum.sets.memo import UNSOLVED, recall, remember
from boundcheck.papers.overfitting.optimum.sets.queries import label_count, queries_for
from boundcheck.papers.overfitting.optimum.sets.states import (
    Scratch,
    Setting,
    Words,
    draw_fresh_labels,
    normalise,
    pools_after,
    possible_slots,
    weight,
)
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import bit_count, int64

_PLENTY = 2**31  # more than any set has labelings


class Turn(NamedTuple):
    """Threads all run the same search, but start on different queries and find the rest in the memo."""

    thread: int
    threads: int
    called_off: Words  # [0] is set once any thread has the result


@compiled
def _order_of_trial(queries: int, turn: Turn) -> Words:
    """The most promising query first, since it sets the budget; then this thread's share; then the others'."""
    order, count = np.zeros(queries, np.int64), 1
    for offset in range(turn.threads):
        for place in range(1 + (turn.thread + offset) % turn.threads, queries, turn.threads):
            order[count] = place
            count += 1
    return order


@compiled
def _shells(members: Words, pooled: int, rules: Setting) -> Words:
    """How many labelings lie at each distance from one prediction."""
    points, possible = bit_count(members[0]), possible_slots(members)
    shells = np.zeros(points + 1, np.int64)
    shells[0] = 1
    for point in range(points):
        wrong = label_count(possible, pooled, point, rules) - 1
        for distance in range(point + 1, 0, -1):
            shells[distance] += wrong * shells[distance - 1]
    return shells


@compiled
def _most_answers(members: Words, pooled: int, rules: Setting) -> int:
    """A bound on the number of answers to one query, on this set and all its subsets."""
    points: int = bit_count(members[0])
    if rules.m == 2 and not rules.abstain and pooled == 0:
        return points // 2 + 1  # the first answer fixed the parity of every later one
    return points + 1


@compiled
def _covering_floor(labelings: int, predictions: int, shells: Words) -> int:
    """Sphere covering: only so many labelings can be close to one of the predictions."""
    floor = 0
    for shell in shells:
        labelings -= predictions * shell
        if labelings <= 0:
            break
        floor += labelings
    return floor


@compiled
def _predictions(answers: int, queries: int) -> int:
    count = 1
    for _ in range(queries):
        count = min(count * answers, _PLENTY)
    return count


@compiled
def _tally(members: Words, weights: Words, query: int, sizes: Words) -> None:
    """The number of labelings that give each answer."""
    sizes[:] = 0
    for index, member in enumerate(members):
        sizes[bit_count(member & query)] += weights[index]


@compiled
def _rank(
    members: Words, weights: Words, heads: Words, tails: Words, predictions: int, shells: Words, budget: int
) -> tuple[Words, int]:
    """The queries whose floor is within the budget, most even split first; and the least floor of the rest."""
    queries, spreads = (
        np.empty(len(heads) * len(tails), np.int64),
        np.empty(len(heads) * len(tails), np.int64),
    )
    sizes, kept, dropped_floor, total = np.empty(len(shells), np.int64), 0, _PLENTY, int64(weights.sum())
    for head in heads:
        for tail in tails:
            _tally(members, weights, head | tail, sizes)
            floor = spread = 0
            for size in sizes:
                floor += _covering_floor(int64(size), predictions, shells)
                spread += int64(size * size)
            if floor >= budget:
                dropped_floor = min(dropped_floor, floor)
            elif spread < total * total:  # a query with one answer teaches nothing
                queries[kept], spreads[kept] = head | tail, spread
                kept += 1
    return queries[np.argsort(spreads[:kept])], dropped_floor


@compiled
def _largest(sizes: Words) -> int:
    largest = 0
    for answer, size in enumerate(sizes):
        largest = answer if size > sizes[largest] else largest
    return largest


@compiled
def _fill_cell(members: Words, query: int, answer: int, fresh: int, cell: Words) -> int:
    """The members that give an answer, with the fresh labels that were not asked back in their pools."""
    count = 0
    for member in members:
        cell[count] = member
        count += (bit_count(member & query) == answer) & (member & fresh & ~query == 0)
    return count


@compiled
def least_loss(
    members: Words,
    pooled: int,
    left: int,
    budget: int,
    rules: Setting,
    memo: Words,
    scratch: Scratch,
    turn: Turn,
) -> tuple[int, int]:
    """The least loss of a normal set with `left` ≥ 1 queries, and a query that attains it.

    If that loss is `budget` or more, the result may instead be such a lower bound, and UNSOLVED.
    """
    floor, best_query = recall(memo, members, pooled, left)
    if best_query != UNSOLVED or floor >= budget:
        return floor, best_query
    shells, answers = _shells(members, pooled, rules), _most_answers(members, pooled, rules)
    drawn, drawn_pooled, fresh = draw_fresh_labels(members, pooled, rules)
    weights = np.empty(len(drawn), np.int64)
    for index, member in enumerate(drawn):
        weights[index] = weight(member, drawn_pooled, rules)
    floor = max(floor, _covering_floor(int64(weights.sum()), _predictions(answers, left), shells))
    if floor >= budget:
        return floor, UNSOLVED
    if left == 1:
        best, best_query = best_last_query(members, pooled, floor, rules)
        remember(memo, members, pooled, left, best, best_query)
        return best, best_query

    heads, tails = queries_for(members, pooled, rules)
    predictions = _predictions(answers, left - 1)
    queries, best = _rank(drawn, weights, heads, tails, predictions, shells, budget)
    sizes, cells = np.empty(len(shells), np.int64), np.empty(len(drawn) + 1, np.int64)
    unsolved = np.empty((len(shells), 4), np.int64)
    for place in _order_of_trial(len(queries), turn):
        query = queries[place]
        _tally(drawn, weights, query, sizes)
        loss = 0
        for size in sizes:
            loss += _covering_floor(int64(size), predictions, shells)
        # First add up what the memo knows, largest cell first: that often breaks the budget with no search.
        count = filled = 0
        while loss < budget:
            answer = _largest(sizes)
            if sizes[answer] <= 2:
                break  # one query tells two labelings apart
            covering, sizes[answer] = _covering_floor(sizes[answer], predictions, shells), 0
            end = filled + _fill_cell(drawn, query, answer, fresh, cells[filled:])
            cell_pooled = pools_after(query, pooled, drawn_pooled, fresh, rules)
            cell_pooled = normalise(cells[filled:end], cell_pooled, rules, scratch)
            known, known_query = recall(memo, cells[filled:end], cell_pooled, left - 1)
            loss += max(known - covering, 0)
            if known_query == UNSOLVED:
                for column, word in enumerate((filled, end, cell_pooled, max(known, covering))):
                    unsolved[count, column] = word
                count, filled = count + 1, end
        for index in range(count):
            if loss < budget:
                start, end, cell_pooled, cell_floor = unsolved[index]
                loss -= cell_floor
                loss += least_loss(
                    cells[start:end], cell_pooled, left - 1, budget - loss, rules, memo, scratch, turn
                )[0]
        if turn.called_off[0]:
            return floor, UNSOLVED  # the losses above may be cut short, so nothing is remembered
        best = min(best, loss)
        if loss < budget:
            budget, best_query = loss, query
            if loss <= floor:
                break
    remember(memo, members, pooled, left, max(best, floor), best_query)
    return max(best, floor), best_query
