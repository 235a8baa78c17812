"""The best last query for a set, scoring 64 queries at a time by counting bits.

A *bitmap* has one bit for each member of the set, in 32-bit words. Members that share a word stand for
equally many labelings, so a weighted count is one product for each word.
"""

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.optimum.sets.queries import queries_for
from boundcheck.papers.overfitting.optimum.sets.states import (
    Setting,
    Words,
    draw_fresh_labels,
    field,
    pool_size,
    possible_slots,
    weight,
)
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import (
    LANES,
    Lanes,
    bit_count,
    bit_counts,
    broadcast,
    larger,
    least,
    load,
    lowest_bit,
    store,
)

Bitmaps = NDArray[np.int32]

_WORD = 32


@compiled
def _seat(members: Words, pooled: int, rules: Setting) -> tuple[Words, NDArray[np.int32]]:
    """The place of each member in a bitmap, and the weight of each word."""
    places = np.empty(len(members), np.int64)
    weights, taken, words = np.empty(len(members), np.int32), np.empty_like(places), 0
    for index, member in enumerate(members):
        labelings, word = weight(member, pooled, rules), words - 1
        while word >= 0 and weights[word] != labelings:
            word -= 1
        if word < 0 or taken[word] == _WORD:
            word, words = words, words + 1
            weights[word], taken[word] = labelings, 0
        places[index] = word * _WORD + taken[word]
        taken[word] += 1
    return places, weights[:words]


@compiled
def _label_bitmaps(members: Words, places: Words, words: int, rules: Setting) -> Bitmaps:
    """[slot, word]: the members that have each label."""
    bitmaps = np.zeros((bit_count(members[0]) * rules.width, words), np.int32)
    for index, member in enumerate(members):
        while member:
            bitmaps[lowest_bit(member), places[index] // _WORD] |= 1 << (places[index] % _WORD)
            member &= member - 1
    return bitmaps


@compiled
def _answer_bitmaps(labels: Bitmaps, queries: Words, rules: Setting) -> Bitmaps:
    """[answer, word, query]: the members that give each answer. The last query repeats to fill the lanes."""
    words, lanes, asked = labels.shape[1], -(-len(queries) // LANES) * LANES, possible_slots(queries)
    points = [point for point in range(len(labels) // rules.width) if field(asked, point, rules)]
    bitmaps = np.empty((len(points) + 1, words, lanes), np.int32)
    asks, zero = np.empty((rules.width, lanes), np.int32), broadcast(np.int32(0))
    for word in range(words):
        everyone = 0
        for slot in range(rules.width):
            everyone |= labels[slot, word]
        for block in range(0, lanes, LANES):
            store(bitmaps, word * lanes + block, broadcast(np.int32(everyone)))
    for done, point in enumerate(points):
        first = point * rules.width
        for slot in range(rules.width):
            for lane in range(len(queries)):
                asks[slot, lane] = -(queries[lane] >> (first + slot) & 1)
            for lane in range(len(queries), lanes):
                asks[slot, lane] = -(queries[-1] >> (first + slot) & 1)
        for word in range(words):
            for block in range(0, lanes, LANES):
                right = rising = zero
                for slot in range(rules.width):
                    right = right | (load(asks, slot * lanes + block) & broadcast(labels[first + slot, word]))
                for answer in range(done + 1):  # those that are right at this point move up by one
                    place = (answer * words + word) * lanes + block
                    before = load(bitmaps, place)
                    store(bitmaps, place, (before - (before & right)) | rising)
                    rising = before & right
                store(bitmaps, ((done + 1) * words + word) * lanes + block, rising)
    return bitmaps


@compiled
def _fill_cell(
    by_head: Bitmaps, by_tail: Bitmaps, head: int, block: int, answer: int, weights: Bitmaps, cell: Bitmaps
) -> Lanes:
    """For one head and a block of tails, the members that give an answer. Returns how many labelings they are."""
    tail_answers, words, tail_lanes = by_tail.shape
    size = zero = broadcast(np.int32(0))
    for word in range(words):
        bits = zero
        for part in range(max(0, answer - tail_answers + 1), min(answer + 1, len(by_head))):
            tail_bits = load(by_tail, ((answer - part) * words + word) * tail_lanes + block)
            bits = bits | (tail_bits & broadcast(by_head[part, word, head]))
        store(cell, word * LANES, bits)
        size = size + bit_counts(bits) * broadcast(weights[word])
    return size


@compiled
def _cell_loss(
    cell: Bitmaps,
    size: Lanes,
    labels: Bitmaps,
    weights: Bitmaps,
    pool_weights: Bitmaps,
    possible: int,
    pooled: int,
    rules: Setting,
) -> Lanes:
    """The wrong predictions when each point gets its commonest label."""
    points, words = pool_weights.shape
    loss = zero = broadcast(np.int32(0))
    for point in range(points):
        commonest, in_first = zero, size  # the first slot has what the others leave, unless it is a pool
        first = point * rules.width
        for slot in range(first + 1, first + bit_count(field(possible, point, rules))):
            count = zero
            for word in range(words):
                bits = load(cell, word * LANES) & broadcast(labels[slot, word])
                count = count + bit_counts(bits) * broadcast(weights[word])
            commonest, in_first = larger(commonest, count), in_first - count
        if field(pooled, point, rules):
            in_first = zero
            for word in range(words):
                bits = load(cell, word * LANES) & broadcast(labels[first, word])
                in_first = in_first + bit_counts(bits) * broadcast(pool_weights[point, word])
        loss = loss + size - larger(commonest, in_first)
    return loss


@compiled
def best_last_query(members: Words, pooled: int, floor: int, rules: Setting) -> tuple[int, int]:
    """The least loss of a normal set after one query, and that query. `floor` is a known lower bound."""
    heads, tails = queries_for(members, pooled, rules)
    members, pooled, _ = draw_fresh_labels(members, pooled, rules)
    points, possible = bit_count(members[0]), possible_slots(members)
    places, weights = _seat(members, pooled, rules)
    labels = _label_bitmaps(members, places, len(weights), rules)
    by_head, by_tail = _answer_bitmaps(labels, heads, rules), _answer_bitmaps(labels, tails, rules)
    pool_weights = np.empty((points, len(weights)), np.int32)  # of just one label of each point's pool
    for point in range(points):
        for word in range(len(weights)):
            pool_weights[point, word] = weights[word] // pool_size(pooled, point, rules)
    cell, losses = np.empty(len(weights) * LANES, np.int32), np.empty(LANES, np.int32)
    best, best_query, zero = 2**31 - 1, 0, broadcast(np.int32(0))
    for head in range(len(heads)):
        for block in range(0, len(tails), LANES):
            loss = zero
            for answer in range(len(by_head) + len(by_tail) - 1):
                size = _fill_cell(by_head, by_tail, head, block, answer, weights, cell)
                if least(zero - size) < -1:  # a lone labeling is predicted without error
                    loss = loss + _cell_loss(
                        cell, size, labels, weights, pool_weights, possible, pooled, rules
                    )
                    if least(loss) >= best:
                        break  # the remaining answers can only add to it
            if least(loss) < best:
                store(losses, 0, loss)
                best, lane = least(loss), 0
                while losses[lane] != best:
                    lane += 1
                best_query = heads[head] | tails[block + lane]
                if best <= floor:
                    return best, best_query
    return best, best_query
