"""What is known of the sets met so far. An entry holds its whole set, so no collision can confuse two."""

import numpy as np

from boundcheck.overfitting.optimum.sets.states import Words, scramble
from boundcheck.runtime.compiling import kernel

# A memo is one array: a header, a hash table of the entries' places, and the entries.
_TABLE_SIZE, _END, _ENTRIES, _HEADER = range(4)
# An entry: a lower bound on the loss; a query that attains it, or UNSOLVED; then the key.
FLOOR, QUERY, _SHAPE, _POOLED, _MEMBERS = range(5)
UNSOLVED = -1
_PLACE = 2**32 - 1  # a cell of the table holds a place in these bits, and part of the hash above them


def new_memo(size_bytes: int) -> Words:
    """The operating system supplies the pages only as they are used."""
    memo = np.zeros(min(size_bytes // 8, _PLACE), np.int64)
    memo[_TABLE_SIZE] = 2 ** ((len(memo) // 8).bit_length() - 1)
    memo[_END] = _HEADER + memo[_TABLE_SIZE]
    return memo


@kernel
def _locate(memo: Words, members: Words, pooled: int, left: int) -> tuple[int, int]:
    """The cell that holds this set or is free for it, and the set's hash."""
    shape = len(members) << 8 | left
    digest = scramble(shape + scramble(pooled))
    for member in members:
        digest = (digest + member) * 0x2545F4914F6CDD1D + (digest >> 32)
    digest = scramble(digest)
    index = digest
    while True:
        cell = _HEADER + (index & (memo[_TABLE_SIZE] - 1))
        entry = memo[cell] & _PLACE
        if entry == 0:
            return cell, digest
        if (memo[cell] ^ digest) & ~_PLACE == 0 and memo[entry + _SHAPE] == shape:
            differences = memo[entry + _POOLED] ^ pooled
            for offset, member in enumerate(members):
                differences |= memo[entry + _MEMBERS + offset] ^ member
            if differences == 0:
                return cell, digest
        index += 1


@kernel
def recall(memo: Words, members: Words, pooled: int, left: int) -> tuple[int, int]:
    """A lower bound on the loss with `left` queries, and the query that attains it or UNSOLVED."""
    entry = memo[_locate(memo, members, pooled, left)[0]] & _PLACE
    return (memo[entry + FLOOR], memo[entry + QUERY]) if entry else (0, UNSOLVED)


@kernel
def remember(memo: Words, members: Words, pooled: int, left: int, floor: int, query: int) -> None:
    """A full memo forgets everything, which costs time only."""
    start, length = _HEADER + memo[_TABLE_SIZE], _MEMBERS + len(members)
    if start + length > len(memo):
        return
    if memo[_END] + length > len(memo) or 4 * memo[_ENTRIES] > 3 * memo[_TABLE_SIZE]:
        memo[_HEADER:start] = 0
        memo[_END], memo[_ENTRIES] = start, 0
    cell, digest = _locate(memo, members, pooled, left)
    entry = memo[cell] & _PLACE
    if entry == 0:
        entry = memo[_END]
        memo[cell] = digest & ~_PLACE | entry
        memo[entry + _SHAPE], memo[entry + _POOLED] = len(members) << 8 | left, pooled
        for offset, member in enumerate(members):
            memo[entry + _MEMBERS + offset] = member
        memo[_END] += length
        memo[_ENTRIES] += 1
    memo[entry + FLOOR], memo[entry + QUERY] = floor, query
