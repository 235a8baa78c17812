"""Sets of labelings as arrays of words.

Each point has a field of `width` bits in a word, one *slot* for each label. A *member* of a set has one
bit in each field, and a query has at most one, so the answer is the number of bits that they share.

Labels that were never asked at a point are alike, so slot 0 may stand for all of them. The word `pooled`
says where: a field that is not 0 holds m + 1 less the size of the pool.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boundcheck.overfitting.optimum.lanes import bit_count, lowest_bit
from boundcheck.runtime.compiling import kernel

Words = NDArray[np.int64]

BITS = 64
# The rows of the scratch space that `normalise` works in.
_COUNT, _COLOUR, _SIGNATURE, _POINT_SIGNATURE, _POINTS, _MOVED, ORIGIN = range(7)
SCRATCH_SHAPE = (ORIGIN + 2, BITS)


class Rules(NamedTuple):
    m: int
    width: int
    abstain: bool


@kernel
def field(word: int, point: int, rules: Rules) -> int:
    return (word >> (point * rules.width)) & ((1 << rules.width) - 1)


@kernel
def pool_size(pooled: int, point: int, rules: Rules) -> int:
    """How many labels slot 0 stands for."""
    code = field(pooled, point, rules)
    return rules.m + 1 - code if code else 1


@kernel
def possible_slots(members: Words) -> int:
    union = 0
    for member in members:
        union |= member
    return union


@kernel
def weight(member: int, pooled: int, rules: Rules) -> int:
    """How many labelings a member stands for."""
    labelings = 1
    while pooled:
        if member & 1:
            labelings *= pool_size(pooled, 0, rules)
        member >>= rules.width
        pooled >>= rules.width
    return labelings


@kernel
def scramble(value: int) -> int:
    value = (value ^ (value >> 31)) * 0x2545F4914F6CDD1D + 0x1234567
    return value ^ (value >> 29)


@kernel
def _sign_slots(members: Words, pooled: int, points: int, rules: Rules, scratch: Words) -> None:
    """Give each slot a signature that does not depend on how points and labels are numbered."""
    for slot in range(points * rules.width):
        scratch[_COUNT, slot] = scratch[_SIGNATURE, slot] = 0
    for member in members:
        while member:
            scratch[_COUNT, lowest_bit(member)] += 1
            member &= member - 1
    for point in range(points):
        first = point * rules.width
        scratch[_COUNT, first] += field(pooled, point, rules) << 32
        shared = 0
        for slot in range(first, first + rules.width):
            shared += scramble(scratch[_COUNT, slot])
        for slot in range(first, first + rules.width):
            scratch[_COLOUR, slot] = scramble(shared + scratch[_COUNT, slot])
    for member in members:
        colour, rest = 0, member
        while rest:
            colour += scratch[_COLOUR, lowest_bit(rest)]
            rest &= rest - 1
        colour = scramble(colour)
        while member:
            slot = lowest_bit(member)
            scratch[_SIGNATURE, slot] += colour * (scratch[_COLOUR, slot] | 1)
            member &= member - 1


@kernel
def _insert(scratch: Words, row: int, start: int, end: int, item: int, keys: int) -> None:
    """Add an item to `scratch[row, start:end]`, which is kept in the order of the row `keys`."""
    while end > start and scratch[keys, scratch[row, end - 1]] > scratch[keys, item]:
        scratch[row, end] = scratch[row, end - 1]
        end -= 1
    scratch[row, end] = item


@kernel
def sort(words: Words) -> None:
    """Shell's sort, which beats the library's on the short arrays that are the rule here."""
    gap = 1
    while gap * 9 < len(words):
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(words)):
            word = words[end]
            while end >= gap and words[end - gap] > word:
                words[end] = words[end - gap]
                end -= gap
            words[end] = word
        gap //= 3


@kernel
def normalise(members: Words, pooled: int, rules: Rules, scratch: Words) -> int:
    """Drop settled points and impossible labels, and renumber the rest so that like sets become equal.

    Changes `members` and returns the new `pooled`. `scratch[ORIGIN]` maps new slots to old ones.
    Signatures only choose the numbering, so a collision costs time and changes no result.
    """
    points, possible, width = bit_count(members[0]), possible_slots(members), rules.width
    _sign_slots(members, pooled, points, rules, scratch)
    unsettled = 0
    for point in range(points):
        slots = field(possible, point, rules)
        scratch[_MOVED, lowest_bit(slots) + point * width] = 0
        if bit_count(slots) > 1 or (slots & 1 and field(pooled, point, rules)):
            scratch[_POINT_SIGNATURE, point] = 0
            for slot in range(point * width, (point + 1) * width):
                scratch[_POINT_SIGNATURE, point] += scramble(scratch[_SIGNATURE, slot])
            _insert(scratch, _POINTS, 0, unsettled, point, _POINT_SIGNATURE)
            unsettled += 1
    new_pooled = 0
    for place in range(unsettled):
        point = scratch[_POINTS, place]
        first = start = end = place * width
        for slot in range(point * width, (point + 1) * width):
            if possible >> slot & 1:
                _insert(scratch, ORIGIN, start, end, slot, _SIGNATURE)
                end += 1
                if slot == point * width and field(pooled, point, rules):  # a pool stays in slot 0
                    new_pooled |= field(pooled, point, rules) << first
                    start += 1
        for slot in range(first, end):
            scratch[_MOVED, scratch[ORIGIN, slot]] = 1 << slot
    for index, member in enumerate(members):
        moved = 0
        while member:
            moved |= scratch[_MOVED, lowest_bit(member)]
            member &= member - 1
        members[index] = moved
    sort(members)
    return new_pooled


@kernel
def draw_fresh_labels(members: Words, pooled: int, rules: Rules) -> tuple[Words, int, int]:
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


@kernel
def pools_after(query: int, pooled: int, drawn_pooled: int, fresh: int, rules: Rules) -> int:
    """Fresh labels that the query did not ask go back into their pools."""
    asked = query & fresh
    while asked:
        point = lowest_bit(asked) // rules.width
        pooled ^= field(pooled ^ drawn_pooled, point, rules) << (point * rules.width)
        asked &= asked - 1
    return pooled
