"""What is known of the sets met so far. An entry holds its whole set, so no collision can confuse two.

Threads share a memo. It is cut into *stripes*, each with its own lock, so that they seldom wait.
"""

import mmap

import numpy as np

from boundcheck.papers.overfitting.optimum.sets.states import Words, scramble
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import exchange

UNSOLVED = -1

_STRIPES = 64
# A stripe is a header, a hash table of the entries' places with room to grow, and the entries.
_LOCK, _TABLE_SIZE, _START, _END, _ENTRIES, _HEADER = range(6)
# An entry: a lower bound on the loss; a query that attains it, or UNSOLVED; then the key.
_FLOOR, _QUERY, _LEFT, _POOLED, _LENGTH, _MEMBERS = range(6)
_FIRST_TABLE_SIZE = 64
_PLACE = 2**32 - 1  # a cell of the table holds a place in these bits, and part of the hash above them


def new_memo(size_bytes: int) -> Words:
    """The operating system supplies the pages one by one as they are used, which NumPy would not let it do."""
    length = min(size_bytes // (8 * _STRIPES), _PLACE)
    memo = np.frombuffer(mmap.mmap(-1, 8 * _STRIPES * length, access=mmap.ACCESS_COPY), np.int64).reshape(
        _STRIPES, length
    )
    room = 2 ** ((length // 6).bit_length() - 1)
    memo[:, _TABLE_SIZE] = min(room, _FIRST_TABLE_SIZE)
    memo[:, _START] = memo[:, _END] = _HEADER + room
    return memo


@compiled
def _digest(members: Words, pooled: int, left: int) -> int:
    digest = scramble(left + scramble(pooled))
    for index in range(len(members)):
        digest += scramble(scramble(members[index]))
    return scramble(digest)


@compiled
def _lock(memo: Words, digest: int) -> Words:
    stripe: Words = memo[(digest >> 32) % _STRIPES]
    while exchange(stripe, _LOCK, 1):
        pass
    return stripe


@compiled
def _locate(stripe: Words, digest: int, members: Words, pooled: int, left: int) -> int:
    """The cell of the table that holds this set, or is free for it."""
    index = digest
    while True:
        cell: int = _HEADER + (index & (stripe[_TABLE_SIZE] - 1))
        entry = stripe[cell] & _PLACE
        if entry == 0:
            return cell
        if (stripe[cell] ^ digest) & ~_PLACE == 0 and stripe[entry + _LENGTH] == len(members):
            differences = (stripe[entry + _POOLED] ^ pooled) | (stripe[entry + _LEFT] ^ left)
            for offset in range(len(members)):
                differences |= stripe[np.uint64(entry + _MEMBERS + offset)] ^ members[offset]
            if differences == 0:
                return cell
        index += 1


@compiled
def recall(memo: Words, members: Words, pooled: int, left: int) -> tuple[int, int]:
    """A lower bound on the loss with `left` queries, and the query that attains it or UNSOLVED."""
    digest = _digest(members, pooled, left)
    stripe = _lock(memo, digest)
    entry = stripe[_locate(stripe, digest, members, pooled, left)] & _PLACE
    known = (stripe[entry + _FLOOR], stripe[entry + _QUERY]) if entry else (0, UNSOLVED)
    exchange(stripe, _LOCK, 0)
    return known


@compiled
def _make_room(stripe: Words, length: int) -> None:
    """Double the table. A stripe that cannot grow forgets everything, which costs time only."""
    if stripe[_END] + length > len(stripe) or _HEADER + 2 * stripe[_TABLE_SIZE] > stripe[_START]:
        stripe[_END], stripe[_ENTRIES] = stripe[_START], 0
    else:
        stripe[_TABLE_SIZE] *= 2
    stripe[_HEADER : _HEADER + stripe[_TABLE_SIZE]] = 0
    entry = stripe[_START]
    while entry < stripe[_END]:
        members = stripe[entry + _MEMBERS : entry + _MEMBERS + stripe[entry + _LENGTH]]
        pooled, left = stripe[entry + _POOLED], stripe[entry + _LEFT]
        digest = _digest(members, pooled, left)
        stripe[_locate(stripe, digest, members, pooled, left)] = digest & ~_PLACE | entry
        entry += _MEMBERS + len(members)


@compiled
def remember(memo: Words, members: Words, pooled: int, left: int, floor: int, query: int) -> None:
    digest, length = _digest(members, pooled, left), _MEMBERS + len(members)
    if memo[0, _START] + length > memo.shape[1]:
        return
    stripe = _lock(memo, digest)
    if stripe[_END] + length > len(stripe) or 2 * stripe[_ENTRIES] >= stripe[_TABLE_SIZE]:
        _make_room(stripe, length)
    cell = _locate(stripe, digest, members, pooled, left)
    entry = stripe[cell] & _PLACE
    if entry == 0:
        entry = stripe[_END]
        stripe[cell] = digest & ~_PLACE | entry
        for offset, word in enumerate((floor, query, left, pooled, len(members))):
            stripe[entry + offset] = word
        for offset, member in enumerate(members):
            stripe[entry + _MEMBERS + offset] = member
        stripe[_END] += length
        stripe[_ENTRIES] += 1
    elif stripe[entry + _QUERY] == UNSOLVED and floor >= stripe[entry + _FLOOR]:
        stripe[entry + _FLOOR], stripe[entry + _QUERY] = floor, query
    exchange(stripe, _LOCK, 0)
