"""The queries worth asking of a normal set: one from each family that its symmetries make alike."""

import numpy as np

from boundcheck.papers.overfitting.optimum.sets.states import Setting, Words, field, pool_size, possible_slots
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import bit_count

_TAIL_QUERIES = 200  # enough to fill the lanes of `last_query` a few times


@compiled
def label_count(possible: int, pooled: int, point: int, rules: Setting) -> int:
    count: int = bit_count(field(possible, point, rules))
    return count + pool_size(pooled, point, rules) - 1


@compiled
def _swaps_with_next(members: Words, pooled: int, point: int, rules: Setting) -> bool:
    """Does swapping two neighbouring points leave the sorted set as it is?"""
    if field(pooled, point, rules) != field(pooled, point + 1, rules):
        return False
    unmatched = 0
    for index, member in enumerate(members):
        this, following = field(member, point, rules), field(member, point + 1, rules)
        unmatched += (this < following) - (this > following)
        if this > following:  # its image is larger, and differs from it in low bits only: gallop up to it
            change = (this ^ following) << (point * rules.width)
            image, step = member ^ change ^ (change << rules.width), 1
            while members[index] != image:
                if index + step < len(members) and members[index + step] <= image:
                    index, step = index + step, 2 * step
                elif step == 1:
                    return False
                else:
                    step //= 2
    return unmatched == 0


@compiled
def _group_queries(
    first: int, points: int, options: int, abstains: bool, halve: bool, rules: Setting
) -> Words:
    """Queries on points that can be swapped: only how often each of the slots `options` is asked matters."""
    slots = bit_count(options)
    kinds = slots + abstains
    count = 1
    for point in range(points):
        count = count * (kinds + point) // (point + 1)
    queries, choice, kept = np.empty(count, np.int64), np.zeros(points, np.int64), 0
    for _ in range(count):
        query = lean = 0
        for point in range(points):
            if choice[point] < slots:
                query |= (options & -options) << (choice[point] + (first + point) * rules.width)
                lean += 1 - 2 * choice[point]
        if lean >= 0 or not halve:
            queries[kept] = query
            kept += 1
        point = points - 1
        while point > 0 and choice[point] == kinds - 1:
            point -= 1
        choice[point:] = choice[point] + 1
    return queries[:kept]


@compiled
def _combine(left: Words, right: Words) -> Words:
    queries = np.empty(len(left) * len(right), np.int64)
    for row, start in enumerate(left):
        for column, end in enumerate(right):
            queries[row * len(right) + column] = start | end
    return queries


@compiled
def queries_for(members: Words, pooled: int, rules: Setting) -> tuple[Words, Words]:
    """Heads and tails: each query is a head on the first points together with a tail on the others."""
    points, possible = bit_count(members[0]), possible_slots(members)
    # With two labels left at every point, a query and its opposite split the set in the same way.
    halve = True
    for point in range(points):
        halve &= label_count(possible, pooled, point, rules) == 2
    heads, tails = np.zeros(1, np.int64), np.zeros(1, np.int64)
    end = points
    for first in range(points - 1, -1, -1):
        if first > 0 and _swaps_with_next(members, pooled, first - 1, rules):
            continue
        has_pool = field(pooled, first, rules) != 0
        options = field(possible, first, rules) << has_pool  # not the pool, but its fresh label
        # An impossible label is as good as an abstention.
        abstains = rules.abstain or label_count(possible, pooled, first, rules) < rules.m
        group = _group_queries(first, end - first, options, abstains, halve and not has_pool, rules)
        halve &= has_pool
        if len(tails) < _TAIL_QUERIES:
            tails = _combine(group, tails)
        else:
            heads = _combine(group, heads)
        end = first
    return heads, tails
