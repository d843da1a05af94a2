"""Ratings as a Merkle tree of chunks, so that a receiver fetches only what its earlier version lacks.

A chunk of level 0 is `LEAF_ENTRIES` consecutive encoded entries. One of a higher level is the references to
`FANOUT` consecutive chunks of the level below. As in rsync, the sender cuts at fixed indices and the receiver
searches its version at any index, so an insertion or deletion shifts nothing that must be sent.
"""

import hashlib
import zlib
from array import array
from collections.abc import Buffer, Iterable
from itertools import accumulate
from typing import Annotated

from msgspec import Meta, Raw, msgpack

from likemind.protocol import limits
from likemind.protocol.envelope import Envelope
from likemind.protocol.errors import ForgedError, ProtocolError, TooLargeError
from likemind.protocol.wire import Bytes64, WireStruct, encode, split_bytes

LEAF_ENTRIES = 3
FANOUT = 20  # a wider tree costs more references for each edit, and a deeper one more round trips
MAX_LEVEL = 3
_ANCHOR_BYTES = 4  # the CRC-32 of a chunk's first entry, by which the receiver finds it in its version
_HASH_BYTES = 12
_REFERENCE_BYTES = _ANCHOR_BYTES + _HASH_BYTES
_CHUNK_OVERHEAD_BYTES = 200  # of the Python objects that track one chunk
_MAX_SEARCH_PASSES = 2 * (MAX_LEVEL + 1)  # over the base; an honest tree needs one for each level

_decode_fields = msgpack.Decoder(tuple[Raw, Raw, Raw, Raw, list[Raw]]).decode

ChunkId = tuple[Annotated[int, Meta(ge=0, le=MAX_LEVEL)], Annotated[int, Meta(ge=0, lt=2**32)]]
"""The level, and the index within that level."""
Chunks = Annotated[tuple[tuple[ChunkId, bytes], ...], Meta(max_length=limits.MAX_CHUNK_BATCH)]
"""A chunk comes after the one that refers to it."""


class ChunkRoot(WireStruct, frozen=True):
    header: Annotated[bytes, Meta(max_length=512)]
    """The payload up to its first entry."""
    sig: Bytes64
    entry_count: Annotated[int, Meta(ge=1, le=limits.MAX_SHARED_RATINGS)]
    references: Annotated[bytes, Meta(max_length=FANOUT * _REFERENCE_BYTES)]
    """To the chunks of the lowest level that has at most `FANOUT`."""

    def compute_digest(self) -> bytes:
        """Covers `sig`, which only the ratings' readers know, so that others cannot test guesses."""
        return hashlib.sha256(encode(self)).digest()[:16]


class _EncodedEntries:
    """The entries of a valid `Ratings` payload, as byte ranges."""

    def __init__(self, payload: bytes) -> None:
        sizes = list(map(len, _decode_fields(payload)[-1]))
        self._payload = memoryview(payload)
        self._offsets = array("I", accumulate(sizes, initial=len(payload) - sum(sizes)))
        self.header = payload[: self._offsets[0]]
        self.count = len(sizes)

    def get_range(self, start: int, stop: int) -> memoryview:
        return self._payload[self._offsets[start] : self._offsets[min(stop, self.count)]]

    def compute_anchor(self, index: int) -> bytes:
        entry = self._payload[self._offsets[index] : self._offsets[index + 1]]
        return zlib.crc32(entry).to_bytes(_ANCHOR_BYTES)

    def compute_references(self, start: int, stop: int, top_level: int) -> list[bytes]:
        """Return the concatenated references of each level up to `top_level`, for entries `start:stop`."""
        leaves = [
            self.compute_anchor(index) + _hash_chunk(self.get_range(index, min(index + LEAF_ENTRIES, stop)))
            for index in range(start, stop, LEAF_ENTRIES)
        ]
        levels = [b"".join(leaves)]
        for _ in range(top_level):
            chunks = split_bytes(levels[-1], FANOUT * _REFERENCE_BYTES)
            levels.append(b"".join(chunk[:_ANCHOR_BYTES] + _hash_chunk(chunk) for chunk in chunks))
        return levels


class ChunkTree:
    """The sender's side. It depends on `ratings` alone, so any holder serves the same chunks."""

    def __init__(self, ratings: Envelope) -> None:
        self._entries = entries = _EncodedEntries(ratings.payload)
        self._levels = entries.compute_references(0, entries.count, _compute_top_level(entries.count))
        self.root = ChunkRoot(entries.header, ratings.sig, entries.count, self._levels[-1])

    def get_chunk(self, chunk_id: ChunkId) -> bytes | None:
        """Return None if the tree has no such chunk."""
        level, index = chunk_id
        if level >= len(self._levels) or index * _REFERENCE_BYTES >= len(self._levels[level]):
            return None
        if level == 0:
            return bytes(self._entries.get_range(index * LEAF_ENTRIES, (index + 1) * LEAF_ENTRIES))
        size = FANOUT * _REFERENCE_BYTES
        return self._levels[level - 1][index * size : (index + 1) * size]

    def get_chunks(self, chunk_ids: Iterable[ChunkId]) -> Chunks:
        return tuple((chunk_id, chunk) for chunk_id in chunk_ids if (chunk := self.get_chunk(chunk_id)))

    def list_missing(self, base: Envelope | None, max_bytes: int) -> list[ChunkId] | None:
        """Return the chunks that a holder of `base` needs, or None if they exceed `max_bytes` or a batch."""
        assembly = ChunkAssembly(self.root, base)
        chunk_ids: list[ChunkId] = []
        while assembly.missing:
            chunks = self.get_chunks(assembly.missing)
            chunk_ids += assembly.missing
            max_bytes -= sum(len(chunk) for _, chunk in chunks)
            if max_bytes < 0 or len(chunk_ids) > limits.MAX_CHUNK_BATCH:
                return None
            assembly.add_chunks(chunks)
        return chunk_ids


class ChunkAssembly:
    """The receiver's side: rebuilds the payload under `root` from `base` and from received chunks.

    The caller checks `root` against the card. Every chunk is then checked against its parent before `base`
    is searched, so nobody but the author can use `missing` to test guesses at `base`.
    """

    def __init__(self, root: ChunkRoot, base: Envelope | None) -> None:
        self.root = root
        self.missing: dict[ChunkId, bytes] = {}
        """The hash of each chunk to request. Empty once the payload is complete."""
        self._payload_bytes = len(root.header)
        self._parts: dict[int, Buffer] = {}
        self._base = entries = _EncodedEntries(base.payload) if base else None
        self._base_indices = {entries.compute_anchor(i): i for i in range(entries.count)} if entries else {}
        self._search_budget = _MAX_SEARCH_PASSES * len(base.payload) if base else 0
        self._add_references(_compute_top_level(root.entry_count), 0, root.references)

    @property
    def memory_bytes(self) -> int:
        """An estimate, without the base. Missing chunks count too: 16 received bytes announce one."""
        return self._payload_bytes + _CHUNK_OVERHEAD_BYTES * (len(self.missing) + len(self._parts))

    def add_chunks(self, chunks: Chunks) -> None:
        """Skip those that are not missing. Raises ProtocolError at the first invalid one."""
        for chunk_id, chunk in chunks:
            if chunk_id in self.missing:
                self._add_chunk(chunk_id, chunk)

    def build_envelope(self, payload_type: str) -> Envelope:
        payload = b"".join([self.root.header, *(self._parts[start] for start in sorted(self._parts))])
        return Envelope(payload_type, payload, self.root.sig)

    def _add_chunk(self, chunk_id: ChunkId, chunk: bytes) -> None:
        if _hash_chunk(chunk) != self.missing[chunk_id]:
            raise ForgedError("the hash of a chunk differs from its reference")
        level, index = chunk_id
        if level:
            self._add_references(level - 1, index * FANOUT, chunk)
        else:
            self._add_part(index * LEAF_ENTRIES, chunk)
        del self.missing[chunk_id]

    def _add_references(self, level: int, first_index: int, references: bytes) -> None:
        span, entry_count = _compute_span(level), self.root.entry_count
        starts = range(first_index * span, entry_count, span)[:FANOUT]
        if len(references) != len(starts) * _REFERENCE_BYTES:
            raise ProtocolError(f"expected {len(starts)} chunk references, not {len(references)} bytes")
        for start, reference in zip(starts, split_bytes(references, _REFERENCE_BYTES), strict=True):
            if part := self._search_base(reference, level, min(span, entry_count - start)):
                self._add_part(start, part)
            else:
                self.missing[level, start // span] = reference[_ANCHOR_BYTES:]

    def _search_base(self, reference: bytes, level: int, entry_count: int) -> memoryview | None:
        base, start = self._base, self._base_indices.get(reference[:_ANCHOR_BYTES])
        if base is None or start is None or start + entry_count > base.count or self._search_budget <= 0:
            return None
        part = base.get_range(start, start + entry_count)
        self._search_budget -= len(part)
        return part if base.compute_references(start, start + entry_count, level)[-1] == reference else None

    def _add_part(self, start: int, part: bytes | memoryview) -> None:
        if self._payload_bytes + len(part) > limits.MAX_RATINGS_BYTES:
            raise TooLargeError(f"the ratings are over {limits.MAX_RATINGS_BYTES:,} bytes")
        self._payload_bytes += len(part)
        self._parts[start] = part


def _hash_chunk(chunk: Buffer) -> bytes:
    return hashlib.sha256(chunk).digest()[:_HASH_BYTES]


def _compute_span(level: int) -> int:
    """Return the number of entries under a full chunk of `level`."""
    return int(LEAF_ENTRIES * FANOUT**level)


def _compute_top_level(entry_count: int) -> int:
    return next(level for level in range(MAX_LEVEL + 1) if entry_count <= _compute_span(level + 1))
