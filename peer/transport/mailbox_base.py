"""A base file holds one version of large ratings, so that the main file needs only the chunks that differ."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from likemind.peer.gossip.chunk_sender import get_chunk_tree
from likemind.peer.gossip.member import Member
from likemind.protocol import limits
from likemind.protocol.chunks import ChunkAssembly, Chunks
from likemind.protocol.errors import ProtocolError
from likemind.protocol.identity import Identity
from likemind.protocol.mailbox import Base
from likemind.protocol.mailbox_cipher import decrypt_sections, encrypt_sections
from likemind.protocol.records import Card, Rating, Ratings, Records
from likemind.protocol.wire import decode, encode

MIN_BASE_BYTES = 4096  # smaller ratings stay in the main file
_BYTES_PER_EDIT = 1024


def encrypt_base(owner: Member, readers: Sequence[bytes], identity: Identity) -> bytes:
    assert owner.records.ratings
    base = Base(owner.records.ratings, _derive_readers_tag(readers, identity))
    return encrypt_sections([(encode(base), {*readers, identity.key})])


def compute_patch(data: bytes, owner: Member, readers: Sequence[bytes], identity: Identity) -> Chunks | None:
    """Return the chunks of `owner` that the base file `data` lacks, or None if it must be rewritten."""
    try:
        base, entries = _decrypt_base(data, identity.key, identity.seed)
    except ProtocolError:
        return None
    if base.readers != _derive_readers_tag(readers, identity):
        return None
    if base.ratings == owner.records.ratings:
        return ()
    current = {entry.item.id: entry for entry in owner.parse_ratings()}
    if not all(_is_still_shared(entry, current.get(entry.item.id)) for entry in entries):
        return None
    # Every edit resends the patch. This bound on it minimises the mean bytes of an edit, rewrites included.
    tree = get_chunk_tree(owner)
    chunk_ids = tree.list_missing(base.ratings, math.isqrt(2 * _BYTES_PER_EDIT * owner.payload_bytes))
    return None if chunk_ids is None else tree.get_chunks(chunk_ids)


def apply_patch(data: bytes, records: Records, seed: bytes) -> Records:
    """Return `records` with whole, unverified ratings. Raises ProtocolError unless `data` is their base."""
    assert records.root
    base, _ = _decrypt_base(data, records.card.parse(Card).author, seed)
    assembly = ChunkAssembly(records.root, base.ratings)
    assembly.add_chunks(records.chunks)
    if assembly.missing:
        raise ProtocolError("the base file belongs to another version of the ratings")
    return Records(records.card, assembly.build_envelope(Ratings.TYPE))


def _decrypt_base(data: bytes, author: bytes, seed: bytes) -> tuple[Base, Sequence[Rating]]:
    if not (sections := decrypt_sections(data, seed)):
        raise ProtocolError("the base file is not for this peer")
    base = decode(sections[0], Base, limits.MAX_MAILBOX_FILE_BYTES)
    ratings = base.ratings.parse(Ratings)
    # Otherwise a member could copy a base file that it cannot read, and have a reader test guesses at it.
    if ratings.author != author:
        raise ProtocolError("the base file belongs to another author")
    return base, ratings.entries


def _derive_readers_tag(readers: Sequence[bytes], identity: Identity) -> bytes:
    return identity.derive_secret(b"".join([b"base readers", *readers]))[:16]


def _is_still_shared(previous: Rating, current: Rating | None) -> bool:
    """Whether `previous` holds nothing that `current` lacks, other than an earlier number of stars."""
    if current is None or previous == current:
        return current is not None
    return current.stars is not None and replace(previous, stars=current.stars) == current
