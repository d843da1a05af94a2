"""Decides whether held ratings are sent whole or in chunks, and reads the chunks that a partner requests."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from likemind.peer.gossip.member import Member
from likemind.protocol import limits
from likemind.protocol.chunks import ChunkId, ChunkTree
from likemind.protocol.messages import ChunkBatch, ChunkRequest
from likemind.protocol.records import Records

_MIN_CHUNKED_BYTES = 3072  # below this, the round trips for chunks cost more than the whole ratings
_CHUNK_FRAMING_BYTES = 12
_MAX_ROOT_BYTES = 1024
_MAX_DIFFERENCE_BYTES = 16_384  # beyond this, round trips are a small part of an update

_trees: WeakKeyDictionary[Member, ChunkTree] = WeakKeyDictionary()
_differences: WeakKeyDictionary[Member, tuple[bytes, list[ChunkId]]] = WeakKeyDictionary()
"""The digest prefix of the previous ratings, and the chunks that they lack. Nothing of their content."""


def is_chunked(member: Member, max_whole_bytes: int) -> bool:
    ratings = member.records.ratings
    return bool(ratings and len(ratings.payload) > max_whole_bytes and member.card.chunk_root)


def record_difference(previous: Member, member: Member) -> None:
    """Let a holder of the ratings of `previous` be sent those of `member` without requests for chunks."""
    if previous.records.ratings and is_chunked(member, _MIN_CHUNKED_BYTES) and member not in _differences:
        chunk_ids = get_chunk_tree(member).list_missing(previous.records.ratings, _MAX_DIFFERENCE_BYTES)
        _differences[member] = previous.held_ratings, chunk_ids or []


def pack_records(member: Member, held_ratings: bytes) -> tuple[Records, int]:
    """Return the records for a receiver that holds the version `held_ratings`, if any, and their size."""
    if not is_chunked(member, _MIN_CHUNKED_BYTES if held_ratings else limits.MAX_UNCHUNKED_BYTES):
        return member.records, member.payload_bytes
    tree = get_chunk_tree(member)
    previous_ratings, chunk_ids = _differences.get(member, (None, []))
    chunks = tree.get_chunks(chunk_ids) if previous_ratings == held_ratings else ()
    chunk_bytes = sum(len(chunk) + _CHUNK_FRAMING_BYTES for _, chunk in chunks)
    byte_count = member.card_only.payload_bytes + _MAX_ROOT_BYTES + chunk_bytes
    return Records(member.records.card, None, tree.root, chunks), byte_count


def read_chunks(requests: Iterable[tuple[ChunkRequest, Member]]) -> tuple[ChunkBatch, ...]:
    """Return the requested chunks of each member, up to MAX_CHUNK_BATCH_BYTES in total."""
    batches, free_bytes = [], limits.MAX_CHUNK_BATCH_BYTES
    for request, member in requests:
        tree = get_chunk_tree(member)
        chunks: list[tuple[ChunkId, bytes]] = []
        for chunk_id in request.chunk_ids:
            chunk = tree.get_chunk(chunk_id)
            if chunk is None or len(chunk) + _CHUNK_FRAMING_BYTES > free_bytes:
                break
            free_bytes -= len(chunk) + _CHUNK_FRAMING_BYTES
            chunks.append((chunk_id, chunk))
        if chunks:
            batches.append(ChunkBatch(request.author, request.ratings, tuple(chunks)))
    return tuple(batches)


def get_chunk_tree(member: Member) -> ChunkTree:
    """Cached for as long as `member`, which must have ratings, is held."""
    if member not in _trees:
        assert member.records.ratings
        _trees[member] = ChunkTree(member.records.ratings)
    return _trees[member]
