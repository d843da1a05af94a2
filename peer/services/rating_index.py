"""The members' parsed ratings and all item matches: updated by difference, and encoded for the disk."""

import hashlib
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from likemind.peer.gossip.member import Member, convert_criteria
from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.match_table import OWNER, Library, MatchTable, match_items
from likemind.peer.items.overlaps import Overlaps, find_overlaps
from likemind.protocol.item import Item
from likemind.protocol.records import PER_STAR, Rating
from likemind.protocol.wire import encode
from likemind.recommender.lazy_mapping import LazyMapping
from likemind.recommender.profile import Profile
from likemind.recommender.ragged import Array, Ragged
from likemind.recommender.rating_table import IndexedCodes, IndexedRatings


class HeldRatings(Struct, frozen=True, array_like=True, gc=False):
    """One member's ratings, in the order of the member's row of `MatchTable.cells`."""

    digest: bytes | None
    model: str
    stars: bytes
    """16-bit hundredths of a star, or 0."""
    codes: bytes
    """The codes of the most common length, in rows of that length."""
    coded_positions: bytes
    """The position of each row's rating, in 32 bits."""
    criteria: bytes
    """Each rating's `Rating.criteria`, encoded. Empty if no rating has any."""

    @property
    def code_width(self) -> int:
        return len(self.codes) and 4 * len(self.codes) // len(self.coded_positions)

    @classmethod
    def from_entries(cls, member: Member, entries: Sequence[Rating]) -> HeldRatings:
        codes, criteria = [entry.codes for entry in entries], [entry.criteria for entry in entries]
        widths = Counter(map(len, filter(None, codes)))
        width = max(widths, key=widths.__getitem__, default=0)
        positions = [position for position, row in enumerate(codes) if len(row) == width] if width else []
        return cls(
            member.card.ratings,
            member.model if width else "",
            array("H", [entry.stars or 0 for entry in entries]).tobytes(),
            b"".join(map(codes.__getitem__, positions)),
            array("I", positions).tobytes(),
            encode(criteria) if any(criteria) else b"",
        )


_NO_RATINGS = HeldRatings(None, "", b"", b"", b"", b"")
_STARS_BY_HUNDREDTHS = np.append(np.nan, np.arange(1, 5 * PER_STAR + 1) / PER_STAR)
_PREFIX = struct.Struct("<32sQ")
_ALIGNMENT = 8
_SOURCE_FILES = (
    "peer/gossip/member.py",
    "peer/services/rating_index.py",
    "protocol/item.py",
    "protocol/limits.py",
    "protocol/records.py",
    "protocol/wire.py",
    "recommender/metadata_table.py",
    "recommender/profile.py",
    "recommender/ragged.py",
    "recommender/text/languages.py",
    "recommender/text/orthography.py",
    "recommender/text/wordlists/common.txt",
)
"""Besides `peer/items`, the files that decide the contents of an index."""


class RatingIndex(Struct, frozen=True):
    matches: MatchTable
    """Its holders are the owner, and then the keys of `ratings`."""
    own_digest: bytes
    """Of the owner's descriptions. The owner's stars are not here."""
    ratings: dict[str, HeldRatings]
    overlaps: Overlaps

    def build_profiles(self, members: Sequence[Member], model: str) -> list[Profile]:
        """Return the profile of each of the indexed `members` under local ids, with only `model`'s codes.

        Of a member's items that have one local id, the one with the greatest id counts.
        """
        table, cells, held = self.matches.items, self.matches.cells, list(self.ratings.values())
        items = Ragged(
            table.item_indices[cells.values[cells.offsets[1] :]], cells.offsets[1:] - cells.offsets[1]
        )
        keys = items.cell_rows * len(table.ids) + items.values
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        order = order[np.diff(keys, append=-1) != 0]
        offsets = np.searchsorted(order, items.offsets)  # `order` permutes the cells within each row
        indices = items.values[order]
        stars = _STARS_BY_HUNDREDTHS.take(
            np.frombuffer(b"".join([one.stars for one in held]), np.uint16)[order]
        )

        widths = Counter(one.code_width for one in held if one.model == model and one.codes)
        width = max(widths, key=widths.__getitem__, default=1)
        coded = [one if (one.model, one.code_width) == (model, width) else _NO_RATINGS for one in held]
        positions = Ragged.from_buffers([one.coded_positions for one in coded], np.uint32)
        code_rows = np.full(len(items.values), -1)
        code_rows[items.offsets[positions.cell_rows] + positions.values] = np.arange(len(positions.values))
        coded_cells = np.flatnonzero((code_rows >= 0)[order])
        codes = np.frombuffer(b"".join([one.codes for one in coded]), np.uint8).reshape(-1, width)
        codes, coded_indices = codes[code_rows[order[coded_cells]]], indices[coded_cells]

        profiles = []
        slices = starmap(slice, pairwise(offsets.tolist()))
        code_slices = starmap(slice, pairwise(np.searchsorted(coded_cells, offsets).tolist()))
        for row, (member, part, code_part) in enumerate(zip(members, slices, code_slices, strict=True)):
            ratings = IndexedRatings(table.index, indices[part], stars[part])
            member_codes = IndexedCodes(table.index, coded_indices[code_part], codes[code_part])
            criteria: Mapping[str, Mapping[str, float]] = {}
            if held[row].criteria:
                criteria = LazyMapping(
                    partial(_decode_criteria, ratings, held[row], order[part] - items.offsets[row])
                )
            profiles.append(Profile(member.peer, member.signature, ratings, member_codes, criteria))
        return profiles


def update_index(
    previous: RatingIndex | None,
    own_items: Sequence[Item],
    members: Sequence[Member],
    links: Collection[ItemLink],
) -> RatingIndex:
    """Index `members`, who all have ratings. Only what differs from `previous` is parsed and matched."""
    own_digest, old_ratings = hashlib.sha256(encode(own_items)).digest(), previous.ratings if previous else {}
    has_same_own_items = previous is not None and previous.own_digest == own_digest
    if (
        previous
        and has_same_own_items
        and previous.matches.links == tuple(links)
        and [(m.peer, m.card.ratings) for m in members] == [(p, r.digest) for p, r in old_ratings.items()]
    ):
        return previous
    ratings: dict[str, HeldRatings] = {}

    def read_libraries() -> Iterator[Library]:
        yield OWNER, None if has_same_own_items else own_items
        for member in members:
            if (held := old_ratings.get(member.peer)) and held.digest == member.card.ratings:
                ratings[member.peer] = held
                yield member.peer, None
            else:
                entries = member.parse_ratings()
                ratings[member.peer] = HeldRatings.from_entries(member, entries)
                yield member.peer, [entry.item for entry in entries]

    matches = match_items(read_libraries(), links, previous.matches if previous else None)
    if previous and has_same_own_items and matches.items is previous.matches.items:
        return RatingIndex(matches, own_digest, ratings, previous.overlaps)
    overlaps = find_overlaps(matches, (previous.matches, previous.overlaps) if previous else None)
    return RatingIndex(matches, own_digest, ratings, overlaps)


def encode_index(index: RatingIndex) -> list[bytes | memoryview]:
    """Return buffers to concatenate: the code version, the header's size, the header, and the arrays."""
    buffers: list[bytes | memoryview] = []

    def encode_array(values: Array) -> tuple[object, int, int]:
        offset = sum(map(len, buffers))
        buffers.extend([np.ascontiguousarray(values).view(np.uint8).data, bytes(-values.nbytes % _ALIGNMENT)])
        return values.dtype.descr if values.dtype.names else values.dtype.str, len(values), offset

    header = msgspec.msgpack.encode(index, enc_hook=encode_array)
    padding = bytes(-len(header) % _ALIGNMENT)
    return [_PREFIX.pack(compute_code_version(), len(header)), header, padding, *buffers]


def decode_index(data: memoryview) -> RatingIndex | None:
    """Return None if `data` is from another version of the code. The arrays are views of `data`."""
    if data[:32] != compute_code_version():
        return None
    _, size = _PREFIX.unpack_from(data)
    header, arrays = data[_PREFIX.size :][:size], data[_PREFIX.size + size + -size % _ALIGNMENT :]

    def decode_array(_: type, value: Any) -> Array:
        dtype, count, offset = value
        return np.frombuffer(
            arrays, dtype if isinstance(dtype, str) else list(map(tuple, dtype)), count, offset
        )

    return msgspec.msgpack.decode(header, type=RatingIndex, dec_hook=decode_array)


@cache
def compute_code_version() -> bytes:
    """Hash the source files that an index depends on, and the interpreter with its Unicode tables."""
    package = Path(__file__).parents[2]
    paths = [*sorted(package.glob("peer/items/*.py")), *map(package.joinpath, _SOURCE_FILES)]
    return hashlib.sha256(encode([sys.version, sys.byteorder, *map(Path.read_bytes, paths)])).digest()


def _decode_criteria(
    ratings: IndexedRatings, held: HeldRatings, positions: Array
) -> dict[str, dict[str, float]]:
    criteria = msgspec.msgpack.decode(held.criteria)
    pairs = zip(ratings, positions.tolist(), strict=True)
    return {item: convert_criteria(criteria[position]) for item, position in pairs if criteria[position]}
