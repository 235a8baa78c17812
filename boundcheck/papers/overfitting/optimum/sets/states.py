"""Sets of labelings as arrays of words.

Each point has a field of `width` bits in a word, one *slot* for each label. A *member* of a set has one
bit in each field, and a query has at most one, so the answer is the number of bits that they share.

Labels that were never asked at a point are alike, so slot 0 may stand for all of them. The word `pooled`
says where: a field that is not 0 holds m + 1 less the size of the pool.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import (
    LANES,
    bit_count,
    broadcast,
    int64,
    load,
    lowest_bit,
    picked,
    store,
    total,
)

Words = NDArray[np.int64]
Signatures = NDArray[np.int32]

_SHORT, _LONG = 8, 256  # between these lengths, counting the smaller words is the quickest sort


class Scratch(NamedTuple):
    """Room for `normalise` to work in. Most of it has one entry for each slot."""

    colours: Signatures
    signatures: Signatures
    point_signatures: Signatures
    order: Words
    origin: Words  # afterwards, the old slot of each new one
    moved: Words
    spare: Words


def new_scratch() -> Scratch:
    narrow, wide = (
        [np.zeros(LANES, np.int32) for _ in range(3)],
        [np.zeros(_LONG, np.int64) for _ in range(4)],
    )
    return Scratch._make([*narrow, *wide])


class Setting(NamedTuple):
    m: int
    width: int
    abstain: bool


@compiled
def field(word: int, point: int, rules: Setting) -> int:
    return (word >> (point * rules.width)) & ((1 << rules.width) - 1)


@compiled
def pool_size(pooled: int, point: int, rules: Setting) -> int:
    """How many labels slot 0 stands for."""
    code = field(pooled, point, rules)
    return rules.m + 1 - code if code else 1


@compiled
def possible_slots(members: Words) -> int:
    union = 0
    for member in members:
        union |= member
    return union


@compiled
def weight(member: int, pooled: int, rules: Setting) -> int:
    """How many labelings a member stands for."""
    labelings = 1
    while pooled:
        if member & 1:
            labelings *= pool_size(pooled, int64(0), rules)
        member >>= rules.width
        pooled >>= rules.width
    return labelings


@compiled
def scramble(value: int) -> int:
    value = (value ^ (value >> 31)) * 0x2545F4914F6CDD1D + 0x1234567
    return value ^ (value >> 29)


@compiled
def _sign_slots(
    members: Words, pooled: int, rules: Setting, colours: Signatures, signatures: Signatures
) -> None:
    """Give each slot a signature that does not depend on how points and labels are numbered."""
    counts, one = broadcast(np.int32(0)), broadcast(np.int32(1))
    for member in members:
        counts = counts + picked(one, member)
    store(colours, 0, counts)
    for point in range(bit_count(members[0])):
        first = point * rules.width
        colours[first] += field(pooled, point, rules) << 20
        shared = 0
        for slot in range(first, first + rules.width):
            shared += scramble(int64(colours[slot]))
        for slot in range(first, first + rules.width):
            colours[slot] = scramble(shared + colours[slot])
    slot_colours, sums = load(colours, 0), broadcast(np.int32(0))
    for member in members:
        colour = scramble(int64(total(picked(slot_colours, member))))
        sums = sums + picked(broadcast(np.int32(colour)), member)
    store(signatures, 0, sums * (slot_colours | one))


@compiled
def _insert(items: Words, start: int, end: int, item: int, keys: Signatures) -> None:
    """Add an item to `items[start:end]`, which is kept in the order of the items' keys."""
    while end > start and keys[items[end - 1]] > keys[item]:
        items[end] = items[end - 1]
        end -= 1
    items[end] = item


@compiled
def _sort(words: Words, spare: Words) -> None:
    """Sort distinct words. The library's sort is several times slower on short arrays."""
    if _SHORT < len(words) < _LONG:
        for word in words:
            smaller = 0
            for index in range(len(words)):
                smaller += words[index] < word
            spare[smaller] = word
        for index in range(len(words)):
            words[index] = spare[index]
        return
    gap = 1
    while gap * 9 < len(words):  # Shell's sort
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(words)):
            word = words[end]
            while end >= gap and words[end - gap] > word:
                words[end] = words[end - gap]
                end -= gap
            words[end] = word
        gap //= 3


@compiled
def normalise(members: Words, pooled: int, rules: Setting, scratch: Scratch) -> int:
    """Drop settled points and impossible labels, and renumber the rest so that like sets become equal.

    Changes `members` and returns the new `pooled`. Signatures only choose the numbering, so a collision
    costs time and changes no result.
    """
    colours, signatures, point_signatures, order, origin, moved, spare = scratch
    possible, width = possible_slots(members), rules.width
    _sign_slots(members, pooled, rules, colours, signatures)
    unsettled = start = new_pooled = int64(0)
    for point in range(bit_count(members[0])):
        slots = field(possible, point, rules)
        moved[lowest_bit(slots) + point * width] = 0
        if bit_count(slots) > 1 or (slots & 1 and field(pooled, point, rules)):
            signature = 0
            for slot in range(point * width, (point + 1) * width):
                signature += scramble(int64(signatures[slot]))
            point_signatures[point] = signature
            _insert(order, start, unsettled, point, point_signatures)
            unsettled += 1
    for place in range(unsettled):
        point = order[place]
        first = start = end = place * width
        slots = field(possible, point, rules) << (point * width)
        if slots >> (point * width) & 1 and field(pooled, point, rules):  # a pool stays in slot 0
            new_pooled |= field(pooled, point, rules) << first
            start += 1
        while slots:
            _insert(origin, start, end, lowest_bit(slots), signatures)
            slots, end = slots & (slots - 1), end + 1
        for slot in range(first, end):
            moved[origin[slot]] = 1 << slot
    new_slots = load(moved, 0)
    for index, member in enumerate(members):
        members[index] = total(picked(new_slots, member))
    _sort(members, spare)
    return new_pooled


@compiled
def draw_fresh_labels(members: Words, pooled: int, rules: Setting) -> tuple[Words, int, int]:
    """Take one label out of each pool of a normal set, so that it can be asked.

    Returns the members, the smaller pools, and the slots of the fresh labels.
    """
    if pooled == 0:
        return members, 0, 0
    possible, pools, fresh = possible_slots(members), 0, 0
    points = bit_count(members[0])
    for point in range(points):
        if field(pooled, point, rules):
            pools |= 1 << (point * rules.width)
    size = 0
    for member in members:
        size += 1 << bit_count(member & pools)
    drawn = np.empty(size, np.int64)
    size = 0
    for member in members:
        drawn[size] = member
        size += 1
    for point in range(points):
        pool = 1 << (point * rules.width)
        if pools & pool:
            slot = pool << bit_count(field(possible, point, rules))
            fresh |= slot
            pooled += pool if pool_size(pooled, point, rules) > 2 else -pool * field(pooled, point, rules)
            for index in range(size):
                if drawn[index] & pool:
                    drawn[size] = drawn[index] ^ pool ^ slot
                    size += 1
    return drawn, pooled, fresh


@compiled
def pools_after(query: int, pooled: int, drawn_pooled: int, fresh: int, rules: Setting) -> int:
    """Fresh labels that the query did not ask go back into their pools."""
    asked = query & fresh
    while asked:
        point = lowest_bit(asked) // rules.width
        pooled ^= field(pooled ^ drawn_pooled, point, rules) << (point * rules.width)
        asked &= asked - 1
    return pooled
