"""The compiled search for shattered items. `items.py` has the vocabulary, and the same search in Python.

A *node* is a set of chosen items with its *candidates*: the later items that leave room to split in each
of its cells. A node holds its own copy of the candidates, *packed* so that each cell fills whole words of
its own, the smallest cell first; deep in the tree a cell is one word, however large the class. Candidates
lie in blocks of eight, which are tested together. The *slack* of two candidates is the size of the
smallest cell that choosing both would leave.

A thread keeps all it knows in frames (one for each depth) and an arena, so it can be paused and resumed.
Nodes refer to their arrays by address; `walks.py` owns the memory.
"""

from typing import Any

from numba.core.registry import cpu_target

from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.lanes import (
    NARROW_LANES,
    all_below,
    bit_count,
    bit_counts,
    broadcast_narrow,
    load_narrow,
    peek,
    pext,
    pointer,
    shift_down,
    smaller,
    store,
    take_ticket,
)

Pointer = Any

# A frame. BITS, ENDS (the word after each cell), IDS (each candidate's index among the items) and SLACK
# are addresses, and FREE is the first address after them. NEXT is the candidate to try next. A node with
# TABLED set has a row of slacks for every candidate; any other has room for one row.
COUNT, WORDS, CELLS, BITS, ENDS, IDS, SLACK, TABLED, FREE, NEXT, CHOSEN, FRAME = range(12)
# A thread's state, which its frames follow. SCRATCH is the address of SCRATCH_ARRAYS arrays of SPAN words,
# and LIMIT the end of the arena. Threads share out the root by tickets: a ticket is one candidate of the
# root with one of PARTS interleaved shares of its children. AGAIN keeps the ticket IN_HAND.
SIZE, WIDTH, PARTS, SCRATCH, SPAN, LIMIT, DEPTH, IN_HAND, AGAIN, STATE = range(10)
SCRATCH_ARRAYS = 5
# What the threads of one walk share, a cache line apart.
TICKET, PAUSE, SHARED = 0, 8, 16
PAUSED, FOUND, EXHAUSTED, NEEDS_ROOM = range(4)

UNLIMITED = 2**62
BUCKETS = 32
_MOST_TABLED = 256
_HAS_PEXT = "+bmi2" in cpu_target.target_context.codegen().magic_tuple()[2]


@compiled
def gather_bits(word: int, mask: int) -> int:
    """What the `pext` instruction computes, for processors that lack it."""
    gathered, place = 0, 0
    while mask:
        if word & mask & -mask:
            gathered |= 1 << place
        mask &= mask - 1
        place += 1
    return gathered


_gather = pext if _HAS_PEXT else gather_bits


@compiled
def _offset(candidate: int, words: int) -> int:
    """Where a candidate's first word lies. Its other side is NARROW_LANES further, its next word 2 NARROW_LANES."""
    return (candidate & -NARROW_LANES) * words * 2 + (candidate & (NARROW_LANES - 1))


@compiled
def _padded(count: int) -> int:
    return (count + NARROW_LANES - 1) & -NARROW_LANES


@compiled
def _slacks(bits: Pointer, ends: Pointer, cells: int, own: int, theirs: int, need: int) -> Any:
    """The slacks of one candidate with a block of them. One below `need` is only known to be below."""
    slack, at = broadcast_narrow(UNLIMITED), 0
    for cell in range(cells):
        both_in = in_out = out_in = both_out = broadcast_narrow(0)
        end = ends[cell] * 2 * NARROW_LANES
        while True:
            inside, outside = (
                broadcast_narrow(bits[own + at]),
                broadcast_narrow(bits[own + at + NARROW_LANES]),
            )
            their_inside, their_outside = (
                load_narrow(bits, theirs + at),
                load_narrow(bits, theirs + at + NARROW_LANES),
            )
            both_in = both_in + bit_counts(inside & their_inside)
            in_out = in_out + bit_counts(inside & their_outside)
            out_in = out_in + bit_counts(outside & their_inside)
            both_out = both_out + bit_counts(outside & their_outside)
            at += 2 * NARROW_LANES
            if at == end:
                break
        slack = smaller(slack, smaller(smaller(both_in, in_out), smaller(out_in, both_out)))
        if all_below(slack, broadcast_narrow(need)):
            break
    return slack


@compiled
def _tabulate(node: Pointer, need: int) -> None:
    """The slack of each candidate with each later one."""
    bits, ends, table = pointer(node[BITS]), pointer(node[ENDS]), pointer(node[SLACK])
    words, cells, stride = node[WORDS], node[CELLS], _padded(node[COUNT])
    for candidate in range(node[COUNT] - 1):
        own = _offset(candidate, words)
        for block in range((candidate + 1) & -NARROW_LANES, stride, NARROW_LANES):
            store(table, candidate * stride + block, _slacks(bits, ends, cells, own, block * words * 2, need))


@compiled
def _partners(node: Pointer, need: int, members: Pointer, row: Pointer) -> int:
    """List the later candidates that go with the chosen one, leaving their slacks in `row`."""
    bits, ends, words, cells = pointer(node[BITS]), pointer(node[ENDS]), node[WORDS], node[CELLS]
    chosen, count = node[CHOSEN], 0
    if node[TABLED]:
        for candidate in range(chosen + 1, node[COUNT]):
            members[count] = candidate
            count += row[candidate] >= need
        return count
    own = _offset(chosen, words)
    for block in range((chosen + 1) & -NARROW_LANES, node[COUNT], NARROW_LANES):
        slack = _slacks(bits, ends, cells, own, block * words * 2, need)
        if not all_below(slack, broadcast_narrow(need)):
            store(row, block, slack)
            for candidate in range(block, block + NARROW_LANES):
                members[count] = candidate
                count += (row[candidate] >= need) & (candidate > chosen)
    return count


@compiled
def _keep_core(node: Pointer, members: Pointer, count: int, need: int, missing: int, degrees: Pointer) -> int:
    """Cliques: the `missing` items go together in pairs, so drop members with too few partners."""
    slack, stride = pointer(node[SLACK]), _padded(node[COUNT])
    while count >= missing:
        for a in range(count):
            degrees[a] = 0
        kept = 0
        for a in range(count):
            degree, row = degrees[a], members[a] * stride
            for b in range(a + 1, count):
                partners = slack[row + members[b]] >= need
                degree += partners
                degrees[b] += partners
            members[kept] = members[a]
            kept += degree >= missing - 1
        if kept == count:
            break
        count = kept
    return count


@compiled
def _rank(keys: Pointer, count: int, order: Pointer, starts: Pointer) -> None:
    """Indices by rising key, roughly: a counting sort on the leading bits. Only speed depends on it."""
    lowest = highest = keys[0]
    for index in range(count):
        lowest, highest = min(lowest, keys[index]), max(highest, keys[index])
    shift = 0
    while (highest - lowest) >> shift >= BUCKETS:
        shift += 1
    for bucket in range(BUCKETS + 1):
        starts[bucket] = 0
    for index in range(count):
        starts[((keys[index] - lowest) >> shift) + 1] += 1
    for bucket in range(BUCKETS):
        starts[bucket + 1] += starts[bucket]
    for index in range(count):
        bucket = (keys[index] - lowest) >> shift
        order[starts[bucket]] = index
        starts[bucket] += 1


@compiled
def _split_cells(node: Pointer, sizes: Pointer) -> int:
    """The size of each half into which the chosen item cuts a cell; returns the words that they fill."""
    bits, ends = pointer(node[BITS]), pointer(node[ENDS])
    own = _offset(node[CHOSEN], node[WORDS])
    word = words = 0
    for cell in range(node[CELLS]):
        inside = outside = 0
        while word < ends[cell]:
            inside += bit_count(bits[own + word * 2 * NARROW_LANES])
            outside += bit_count(bits[own + word * 2 * NARROW_LANES + NARROW_LANES])
            word += 1
        sizes[2 * cell], sizes[2 * cell + 1] = inside, outside
        words += (inside + 63) // 64 + (outside + 63) // 64
    return words


@compiled
def _pack(node: Pointer, child: Pointer, halves: Pointer, sources: Pointer) -> None:
    """Copy the candidates at the offsets `sources` into the child, whose cells are `halves` in order."""
    bits, ends, packed = pointer(node[BITS]), pointer(node[ENDS]), pointer(child[BITS])
    own, words, count = _offset(node[CHOSEN], node[WORDS]), child[WORDS], child[COUNT]
    for at in range(0, _padded(count) * words * 2, NARROW_LANES):
        store(packed, at, broadcast_narrow(0))
    filled = 0
    for position in range(child[CELLS]):
        cell, side = halves[position] >> 1, halves[position] & 1
        for word in range(ends[cell - 1] if cell else 0, ends[cell]):
            mask = bits[own + (2 * word + side) * NARROW_LANES]
            if mask == 0:
                continue
            source, target, shift = word * 2 * NARROW_LANES, (filled >> 6) * 2 * NARROW_LANES, filled & 63
            spills = shift + bit_count(mask) > 64
            for member in range(count):
                origin, at = sources[member] + source, _offset(member, words) + target
                inside, outside = _gather(bits[origin], mask), _gather(bits[origin + NARROW_LANES], mask)
                packed[at] |= inside << shift
                packed[at + NARROW_LANES] |= outside << shift
                if spills:
                    packed[at + 2 * NARROW_LANES] = shift_down(inside, 64 - shift)
                    packed[at + 3 * NARROW_LANES] = shift_down(outside, 64 - shift)
            filled += bit_count(mask)
        filled = (filled + 63) & -64
        pointer(child[ENDS])[position] = filled >> 6


@compiled
def _place(node: Pointer, child: Pointer, count: int, words: int, tabled: bool) -> None:
    """Lay out the child's arrays after its parent's."""
    child[COUNT], child[WORDS], child[CELLS] = count, words, 2 * node[CELLS]
    child[TABLED], child[NEXT] = tabled, 0
    child[BITS] = node[FREE]
    child[ENDS] = child[BITS] + 8 * _padded(count) * words * 2
    child[IDS] = child[ENDS] + 8 * _padded(child[CELLS])
    child[SLACK] = child[IDS] + 8 * _padded(count)
    child[FREE] = child[SLACK] + 8 * _padded(count) * (count if tabled else 1)


@compiled
def advance(state_at: int, shared_at: int) -> int:
    """Walk on until SIZE items are found, or there is a reason to stop.

    With a limited WIDTH, only that many children of a node are tried, the most balanced first. Otherwise
    all are, the most lopsided first: the first children have the most candidates, and these prune soonest.
    On FOUND the scratch space begins with the items. On NEEDS_ROOM the ticket in hand must be walked
    again, in a larger arena.
    """
    state, frames = pointer(state_at), state_at + 8 * STATE
    size, width, parts, depth = state[SIZE], state[WIDTH], state[PARTS], state[DEPTH]
    scratch, span = state[SCRATCH], 8 * state[SPAN]
    members, keys, order = pointer(scratch), pointer(scratch + span), pointer(scratch + 2 * span)
    halves, buckets = pointer(scratch + 3 * span), pointer(scratch + 4 * span)
    while not peek(pointer(shared_at + 8 * PAUSE)):
        node = pointer(frames + 8 * FRAME * depth)
        missing = size - depth - 1  # once one more item is chosen
        need = 1 << (missing - 1)
        if depth == 0:
            if not state[AGAIN]:
                state[IN_HAND] = take_ticket(pointer(shared_at + 8 * TICKET))
            state[AGAIN] = 0
            chosen = state[IN_HAND] // parts
        else:
            chosen = node[NEXT]
            node[NEXT] += parts if depth == 1 else 1
        if chosen >= min(node[COUNT] - missing, width):
            if depth == 0:
                state[DEPTH] = 0
                return EXHAUSTED
            depth -= 1
            continue

        node[CHOSEN] = chosen
        row = pointer(node[SLACK] + 8 * chosen * _padded(node[COUNT]) * node[TABLED])
        count = _partners(node, need, members, row)
        if node[TABLED] and missing > 1:
            count = _keep_core(node, members, count, need, missing, keys)
        if count < missing:
            continue
        if missing == 1:
            members[size - 1] = pointer(node[IDS])[members[0]]
            for level in range(depth + 1):
                node = pointer(frames + 8 * FRAME * level)
                members[level] = pointer(node[IDS])[node[CHOSEN]]
            return FOUND

        child = pointer(frames + 8 * FRAME * (depth + 1))
        words = _split_cells(node, keys)
        _place(node, child, count, words, width == UNLIMITED and count <= _MOST_TABLED and missing > 2)
        if child[FREE] > state[LIMIT]:
            return NEEDS_ROOM
        _rank(keys, child[CELLS], halves, buckets)
        for member in range(count):
            keys[member] = row[members[member]] if width == UNLIMITED else -row[members[member]]
        _rank(keys, count, order, buckets)
        for member in range(count):
            pointer(child[IDS])[member] = pointer(node[IDS])[members[order[member]]]
            keys[member] = _offset(members[order[member]], node[WORDS])
        _pack(node, child, halves, keys)
        if child[TABLED]:
            _tabulate(child, need >> 1)
        if depth == 0:
            child[NEXT] = state[IN_HAND] % parts
        depth += 1
    state[DEPTH] = depth
    return PAUSED
