"""Sorting interleaved segments into connections, which are handed on in chunks."""

import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.compiled import helper, kernel
from ..captures.segments import KEY_WORDS, REVERSE, SEGMENT
from ..records import ACK, FIN, RST, SYN, Array, Record
from .storage import grow

# A connection is handed on once it holds this many segments, so that its first chunk shows what it is like.
CHUNK_SEGMENTS = 1024
# Past this many bytes for open connections, those idle for longest are ended early.
MEMORY_LIMIT = 500_000_000

_BATCH_SEGMENTS = 1 << 16
_BATCH_CHUNKS = 1 << 13
_BLOCK = 8  # segments wait in linked blocks: larger ones are faster to gather, and waste more on tiny flows
_SLOT_BYTES = 10_000  # what the later stages keep for a connection of several chunks
_LINGER_NS = 10 * 10**9  # a closed connection waits this long for stragglers
_LIVE_START_NS, _LIVE_SILENCE_NS = 2 * 10**9, 300 * 10**9
_BUCKET_BITS = 19

_OPEN, _REPLACED, _RESET, _FIN, _SPOKE = 1, 2, 4, 8, 32  # the last two have a bit for each direction
_CONNECTION = np.dtype(
    [
        ("key", "i8", KEY_WORDS),
        ("chain", "i4"),  # the next in its bucket or in the free list; 0 ends both
        ("state", "i4"),
        ("held", "i4"),
        ("head", "i4"),
        ("tail", "i4"),
        ("slot", "i4"),
        ("time", "i8"),
        ("born", "i8"),
        ("id", "i8"),
        ("syn", "i8", 2),
        ("bucket", "i8"),
    ]
)
_COUNTS = np.dtype(
    [(name, "i8") for name in ("top", "free", "open", "block_top", "block_free", "blocks", "ids", "seed")]
)
CHUNK = np.dtype(
    [("key", "i8", KEY_WORDS), ("id", "i8"), ("slot", "i8"), ("begin", "i8"), ("stop", "i8"), ("last", "?")],
    align=True,
)


class Chunks(NamedTuple):
    chunks: Array  # at most one for each connection; slot 0 is for those that come whole
    segments: Array


@helper
def _is_closed(state: Any) -> Any:
    return (state & _RESET != 0) | (state & 3 * _FIN == 3 * _FIN)


@helper
def _mix(high: int, low: int, port: int, seed: int) -> int:
    mixed = ((high ^ seed) * 0x2545F4914F6CDD1D ^ low) * seed
    return (mixed ^ mixed >> 32 ^ port) * seed


@helper
def _unlink(table: Array, buckets: Array, index: Any) -> None:
    entry = table[index]
    before = buckets[entry.bucket]
    if before == index:
        buckets[entry.bucket] = entry.chain
        return
    while table[before].chain != index:
        before = table[before].chain
    table[before].chain = entry.chain


@helper
def _starts_anew(entry: Record, segment: Record, side: int) -> bool:
    """Whether this SYN belongs to a new connection on the same ports."""
    if entry.syn[side] == segment.seq:
        return bool(_is_closed(entry.state) and not segment.flags & ACK and entry.state & _SPOKE << side)
    return bool(entry.syn[side] >= 0 or entry.state & _SPOKE << side or _is_closed(entry.state))


@kernel
def _file_away(
    segments: Array, keys: Array, table: Array, buckets: Array, pool: Array, links: Array, counters: Array
) -> None:
    counts = counters[0]
    for row in range(len(segments)):
        segment = segments[row]
        a, b, c, d, ports = keys[row, 0], keys[row, 1], keys[row, 2], keys[row, 3], keys[row, 4]
        swapped = ports >> 16 | (ports & 0xFFFF) << 16
        mixed = _mix(a, b, ports >> 16, counts.seed) + _mix(c, d, ports & 0xFFFF, counts.seed)
        bucket = mixed >> 64 - _BUCKET_BITS & len(buckets) - 1
        index: Any = np.int64(buckets[bucket])
        side: Any = 0
        while index:
            key = table[index].key
            forward = (key[4] ^ ports) | (key[0] ^ a) | (key[1] ^ b) | (key[2] ^ c) | (key[3] ^ d)
            backward = (key[4] ^ swapped) | (key[0] ^ c) | (key[1] ^ d) | (key[2] ^ a) | (key[3] ^ b)
            if (forward == 0) | (backward == 0):
                side = np.int64(forward != 0)
                break
            index = table[index].chain
        if segment.flags & SYN and index and _starts_anew(table[index], segment, side):
            _unlink(table, buckets, index)
            table[index].state |= _REPLACED
            index = side = 0
        if not index:
            if counts.free:
                index, counts.free = counts.free, table[counts.free].chain
            else:
                index = counts.top = counts.top + 1
            entry = table[index]
            for word in range(KEY_WORDS):
                entry.key[word] = keys[row, word]
            entry.chain, entry.bucket, entry.id = buckets[bucket], bucket, counts.ids
            entry.state, entry.held, entry.slot, entry.born = _OPEN, 0, 0, segment.time
            entry.syn[0] = entry.syn[1] = -1
            buckets[bucket] = index
            counts.ids += 1
            counts.open += 1
        entry = table[index]
        entry.time = segment.time
        if segment.flags & SYN:
            entry.syn[side] = segment.seq
        elif segment.flags & RST:
            entry.state |= _RESET
        else:
            entry.state |= (_SPOKE | _FIN * (segment.flags & FIN)) << side
        place = entry.held & _BLOCK - 1
        if not place:
            if counts.block_free:
                block, counts.block_free = counts.block_free, links[counts.block_free]
            else:
                block = counts.block_top = counts.block_top + 1
            if entry.held:
                links[entry.tail] = block
            else:
                entry.head = block
            entry.tail = block
            counts.blocks += 1
        place += entry.tail * _BLOCK
        pool[place] = segment
        pool[place].flags |= REVERSE * side
        entry.held += 1


@kernel
def _take_out(
    indexes: Array,
    chunks: Array,
    segments: Array,
    table: Array,
    buckets: Array,
    pool: Array,
    links: Array,
    counters: Array,
) -> None:
    counts, at = counters[0], 0
    for row in range(len(indexes)):
        index = np.int64(indexes[row])
        entry, chunk = table[index], chunks[row]
        for word in range(KEY_WORDS):
            chunk.key[word] = entry.key[word]
        chunk.id, chunk.slot, chunk.begin, chunk.stop = entry.id, entry.slot, at, at + entry.held
        block = entry.head
        while at < chunk.stop:
            for place in range(block * _BLOCK, block * _BLOCK + min(_BLOCK, chunk.stop - at)):
                segments[at] = pool[place]
                at += 1
            block = links[block]
            counts.blocks -= 1
        if entry.held:
            links[entry.tail], counts.block_free, entry.held = counts.block_free, entry.head, 0
        if chunk.last:
            if not entry.state & _REPLACED:
                _unlink(table, buckets, index)
            entry.state, entry.slot, entry.chain, counts.free = 0, 0, counts.free, index
            counts.open -= 1


class Connections:
    """Holds each open connection's segments until there are enough of them, or it ends."""

    def __init__(self) -> None:
        self._table = np.zeros(0, _CONNECTION)
        self._buckets = np.zeros(1 << _BUCKET_BITS, np.int32)
        self._pool, self._links = np.zeros(0, SEGMENT), np.zeros(0, np.int32)
        self._counters = np.zeros(1, _COUNTS)
        self._counts = self._counters[0]
        # No choice of addresses can then crowd one bucket. Results do not depend on it.
        self._counts["seed"] = secrets.randbits(63) | 1
        self._slots, self._free_slots = 1, list[int]()
        self._added = self._now = 0
        self.ended_early = 0

    def add(self, segments: Array, keys: Array) -> None:
        if not len(segments):
            return
        self._table = grow(self._table, self._counts["top"] + len(segments) + 1, blank=False)
        self._links = grow(self._links, self._counts["block_top"] + len(segments) + 1, blank=False)
        self._pool = grow(self._pool, len(self._links) * _BLOCK, blank=False)
        _file_away(segments, keys, self._table, self._buckets, self._pool, self._links, self._counters)
        self._added += len(segments)
        self._now = int(segments["time"][-1])

    @property
    def has_batch(self) -> bool:
        """Whether enough has come in to pay for a look at every open connection."""
        return bool(self._added >= max(_BATCH_SEGMENTS, min(self._counts["top"], 4 * _BATCH_SEGMENTS)))

    def hand_on(self, hurry: bool = False, finish: bool = False) -> Iterator[Chunks]:
        """The chunks that are due. `hurry` takes smaller ones, for a live capture; `finish` ends everything."""
        self._added = 0
        table = self._table[1 : self._counts["top"] + 1]
        state, held, started = table["state"].copy(), table["held"].copy(), table["slot"] > 0
        closed = _is_closed(state)
        silence = np.abs(self._now - table["time"])
        ending = (state & _REPLACED != 0) | closed & (silence > _LINGER_NS)
        due = held >= CHUNK_SEGMENTS
        if hurry:
            # A slow connection does not wait for a full first chunk.
            young = np.abs(self._now - table["born"]) < _LIVE_START_NS
            due = held >= np.where(started, 1, np.where(young, CHUNK_SEGMENTS // 8, CHUNK_SEGMENTS // 32))
            ending |= (state != 0) & (silence > np.where(closed, _LINGER_NS // 10, _LIVE_SILENCE_NS))
        if finish:
            ending = state != 0
        elif self._memory() > MEMORY_LIMIT:
            due |= held >= np.where(started, 1, CHUNK_SEGMENTS // 4)
            ending |= closed
            ending[self._crowded_out(table, due, (state != 0) & ~ending)] = True
        rows = np.flatnonzero(due | ending)
        rows = rows[np.argsort(table["id"][rows])]
        parts = np.cumsum(held[rows]) // (2 * _BATCH_SEGMENTS) + np.arange(len(rows)) // _BATCH_CHUNKS
        for part in np.split(rows, np.flatnonzero(np.diff(parts)) + 1) if len(rows) else ():
            yield self._chunks(part + 1, ending[part])

    def _memory(self) -> int:
        waiting = self._counts["blocks"] * _BLOCK * SEGMENT.itemsize
        slots = self._slots - len(self._free_slots)
        return int(waiting + self._counts["open"] * _CONNECTION.itemsize + slots * _SLOT_BYTES)

    def _crowded_out(self, table: Array, due: Array, staying: Array) -> Array:
        rows = np.flatnonzero(staying)
        rows = rows[np.argsort(-table["time"][rows], kind="stable")]
        waiting = np.where(due[rows], 0, (table["held"][rows] + _BLOCK - 1 & -_BLOCK) * SEGMENT.itemsize)
        sizes = _CONNECTION.itemsize + waiting + _SLOT_BYTES * (due[rows] | (table["slot"][rows] > 0))
        surplus: Array = rows[np.cumsum(sizes) > 0.9 * MEMORY_LIMIT]
        self.ended_early += len(surplus)
        return surplus

    def _chunks(self, indexes: Array, last: Array) -> Chunks:
        slots = self._table["slot"]
        for index in indexes[~last & (slots[indexes] == 0)]:
            if not self._free_slots:
                self._free_slots.append(self._slots)
                self._slots += 1
            slots[index] = self._free_slots.pop()
        chunks = np.empty(len(indexes), CHUNK)
        chunks["last"] = last
        segments = np.empty(self._table["held"][indexes].sum(), SEGMENT)
        _take_out(
            indexes, chunks, segments, self._table, self._buckets, self._pool, self._links, self._counters
        )
        self._free_slots += chunks["slot"][last & (chunks["slot"] > 0)].tolist()
        return Chunks(chunks, segments)
