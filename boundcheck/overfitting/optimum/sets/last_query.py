"""The best last query for a set, scoring 64 queries at a time by counting bits.

A *bitmap* has one bit for each member of the set, in 32-bit words. Members that share a word stand for
equally many labelings, so a weighted count is one product for each word.
"""

import numpy as np
from numpy.typing import NDArray

from boundcheck.overfitting.optimum.lanes import (
    LANES,
    bit_count,
    bit_counts,
    broadcast,
    larger,
    least,
    load,
    lowest_bit,
    store,
)
from boundcheck.overfitting.optimum.sets.queries import queries_for
from boundcheck.overfitting.optimum.sets.states import (
    Rules,
    Words,
    draw_fresh_labels,
    field,
    pool_size,
    possible_slots,
    weight,
)
from boundcheck.runtime.compiling import kernel

Bitmaps = NDArray[np.int32]

_WORD = 32


@kernel
def _seat(members: Words, pooled: int, rules: Rules) -> tuple[Words, NDArray[np.int32]]:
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


@kernel
def _label_bitmaps(members: Words, places: Words, words: int, rules: Rules) -> Bitmaps:
    """[slot, word]: the members that have each label."""
    bitmaps = np.zeros((bit_count(members[0]) * rules.width, words), np.int32)
    for index, member in enumerate(members):
        while member:
            bitmaps[lowest_bit(member), places[index] // _WORD] |= 1 << (places[index] % _WORD)
            member &= member - 1
    return bitmaps


@kernel
def _answer_bitmaps(labels: Bitmaps, queries: Words, rules: Rules) -> Bitmaps:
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


@kernel
def best_last_query(members: Words, pooled: int, floor: int, rules: Rules) -> tuple[int, int]:
    """The least loss of a normal set after one query, and that query. `floor` is a known lower bound."""
    heads, tails = queries_for(members, pooled, rules)
    members, pooled, _ = draw_fresh_labels(members, pooled, rules)
    points, possible = bit_count(members[0]), possible_slots(members)
    places, weights = _seat(members, pooled, rules)
    words = len(weights)
    labels = _label_bitmaps(members, places, words, rules)
    by_head = _answer_bitmaps(labels, heads, rules)
    by_tail = _answer_bitmaps(labels, tails, rules)
    tail_answers, _, tail_lanes = by_tail.shape
    pool_weights = np.empty((points, words), np.int32)
    for point in range(points):
        for word in range(words):
            pool_weights[point, word] = weights[word] // pool_size(pooled, point, rules)
    answers = len(by_head) + tail_answers - 1
    cell, losses = np.empty(words * LANES, np.int32), np.empty(LANES, np.int32)
    best, best_query, zero = 2**31 - 1, 0, broadcast(np.int32(0))
    for head in range(len(heads)):
        for block in range(0, tail_lanes, LANES):
            loss = zero
            for answer in range(answers):
                size = zero
                for word in range(words):
                    bits = zero
                    for part in range(max(0, answer - tail_answers + 1), min(answer + 1, len(by_head))):
                        tail_bits = load(by_tail, ((answer - part) * words + word) * tail_lanes + block)
                        bits = bits | (tail_bits & broadcast(by_head[part, word, head]))
                    store(cell, word * LANES, bits)
                    size = size + bit_counts(bits) * broadcast(weights[word])
                if least(zero - size) >= -1:
                    continue  # a lone labeling is predicted without error
                for point in range(points):
                    commonest, others = zero, size
                    first = point * rules.width
                    for slot in range(first + 1, first + bit_count(field(possible, point, rules))):
                        count = zero
                        for word in range(words):
                            bits = load(cell, word * LANES) & broadcast(labels[slot, word])
                            count = count + bit_counts(bits) * broadcast(weights[word])
                        commonest, others = larger(commonest, count), others - count
                    if field(pooled, point, rules):
                        others = zero
                        for word in range(words):
                            bits = load(cell, word * LANES) & broadcast(labels[first, word])
                            others = others + bit_counts(bits) * broadcast(pool_weights[point, word])
                    loss = loss + size - larger(commonest, others)
                if least(loss) >= best:
                    break  # the remaining answers can only add to it
            if least(loss) < best:
                store(losses, 0, loss)
                lane = int(losses.argmin())
                best, best_query = losses[lane], heads[head] | tails[block + lane]
                if best <= floor:
                    return best, best_query
    return best, best_query
