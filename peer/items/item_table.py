"""The result of matching as arrays: each distinct description, grouped by the local id of its work."""

import copy
import hashlib
import struct
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import compress

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from likemind.peer.items.creators import list_lookup_keys
from likemind.peer.items.work import Work, get_title_keys, list_index_keys, parse_work
from likemind.protocol.item import Item
from likemind.protocol.wire import encode
from likemind.recommender.item_index import ItemIndex
from likemind.recommender.metadata_table import (
    IndexedMetadata,
    MetadataColumns,
    MetadataRow,
    build_metadata_row,
    encode_entry,
)
from likemind.recommender.profile import ItemMetadata
from likemind.recommender.ragged import Array, Columns, Ragged, compute_offsets, concatenate_columns

_MAX_CACHED_ROWS = 2**16  # simulated peers in one process hold the same descriptions
_FIELDS = np.dtype(
    [
        ("hash", np.int64),
        *((name, np.uint32) for name in ("origin", "series")),
        *((name, bool) for name in ("is_omnibus", "is_contested", "is_renamed")),
    ]
)
_FIELD_PACKER = struct.Struct("=8sII?")

decode_item = msgspec.msgpack.Decoder(Item).decode


class Match(Struct):
    """The descriptions of one work."""

    local_id: str
    variants: Sequence[Work]
    """The owner's first, then by number of holders."""
    is_contested: bool = False
    """A description shares an index key with another one, so the match depends on who holds them."""
    generated_ids: Sequence[str] = ()
    """The ids that were tried because the first variant's was taken. The last is `local_id`."""


class Descriptions(Columns, frozen=True):
    """One row for each description. Keys are checksums, which only select the rows to parse."""

    fields: Array
    """A structured array. `origin` is the key of the surname and year, and a missing key is 0."""
    encoded: Ragged
    keys: Ragged
    """Of the id, the aliases, the title and the generated ids."""
    creator_keys: Ragged
    """Of `list_lookup_keys` for each creator."""
    search_texts: Ragged


class ItemTable(Struct, frozen=True, dict=True):
    ids: list[str]
    """The local ids, sorted."""
    variant_offsets: Array
    """Item `i` has the rows of `descriptions` from element `i` to element `i + 1`."""
    descriptions: Descriptions
    metadata_entries: Ragged
    metadata_columns: MetadataColumns
    renamed_creators: dict[str, str]
    """The creator key in the metadata of each slug that is not its own key."""

    @classmethod
    def from_matches(cls, matches: Sequence[Match], renamed_creators: dict[str, str]) -> ItemTable:
        """`ids` are in the order of `matches`."""
        rows = [_build_row(work, match) for match in matches for work in match.variants]
        fields, encoded, keys, creator_keys, search_texts = zip(*rows, strict=True) if rows else [()] * 5
        metadata = [_encode_metadata(_merge_metadata(match.variants, renamed_creators)) for match in matches]
        return cls(
            [match.local_id for match in matches],
            compute_offsets([len(match.variants) for match in matches]),
            Descriptions(
                np.frombuffer(b"".join(fields), _FIELDS),
                Ragged.from_buffers(encoded),
                Ragged.from_buffers(keys, np.uint32),
                Ragged.from_buffers(creator_keys, np.uint32),
                Ragged.from_buffers(search_texts),
            ),
            Ragged.from_buffers([entry for entry, _ in metadata]),
            MetadataColumns.from_rows([row for _, row in metadata]),
            renamed_creators,
        )

    def merge_items(self, is_kept: Array, other: ItemTable) -> tuple[ItemTable, Array]:
        """Return the items that are kept and those of `other`, and the source of each description.

        A source is a row number in this table's descriptions followed by those of `other`.
        """
        kept_ids = list(compress(self.ids, is_kept.tolist()))
        added = sorted(range(len(other.ids)), key=other.ids.__getitem__)
        positions = [bisect_left(kept_ids, other.ids[index]) for index in added]
        order = np.insert(np.flatnonzero(is_kept), positions, len(self.ids) + np.array(added, np.intp))
        variants = concatenate_columns(self.variants, other.variants)
        variants = Ragged(np.arange(len(variants.values)), variants.offsets)[order]
        table = ItemTable(
            np.array(self.ids + other.ids, object)[order].tolist(),
            variants.offsets,
            self.descriptions.append_rows(other.descriptions, variants.values),
            concatenate_columns(self.metadata_entries, other.metadata_entries)[order],
            self.metadata_columns.append_rows(other.metadata_columns, order),
            other.renamed_creators,
        )
        return table, variants.values

    @cached_property
    def index(self) -> ItemIndex:
        return ItemIndex(self.ids)

    @cached_property
    def metadata(self) -> IndexedMetadata:
        return IndexedMetadata(self.index, self.metadata_entries, self.metadata_columns)

    @property
    def variants(self) -> Ragged:
        """Each item's rows of `descriptions`."""
        return Ragged(np.arange(len(self.descriptions.fields)), self.variant_offsets)

    @cached_property
    def item_indices(self) -> NDArray[np.intp]:
        """The item of each row of `descriptions`."""
        return self.variants.cell_rows

    def get_item(self, row: int) -> Item:
        return decode_item(self.descriptions.encoded.get_row(row).data)

    def get_work(self, row: int) -> Work:
        return parse_work(self.get_item(row))


def hash_description(encoded: bytes) -> bytes:
    return hashlib.blake2b(encoded, digest_size=8).digest()


def compute_checksums(keys: Iterable[str]) -> array[int]:
    return array("I", [zlib.crc32(key.encode("utf-8", "surrogatepass")) for key in keys])


def get_keys(work: Work) -> bytes:
    """Return the row of `Descriptions.keys` for `work`, without generated ids."""
    return _encode_work(work)[2]


def get_creator_keys(work: Work) -> bytes:
    return _encode_work(work)[3]


def select_series_work(variants: Sequence[Work]) -> Work:
    """Return the first of `variants` that names its series, or else `select_main_work`."""
    return next((work for work in variants if work.title and work.title.series), None) or select_main_work(
        variants
    )


def select_main_work(variants: Sequence[Work]) -> Work:
    return next((work for work in variants if work.title), variants[0])


def clear_row_caches() -> None:
    _encode_work.cache_clear()
    _encode_metadata.cache_clear()


def _build_row(work: Work, match: Match) -> tuple[bytes, ...]:
    fields, encoded, keys, creator_keys, search_text = _encode_work(work)
    if match.generated_ids:
        keys += compute_checksums(match.generated_ids).tobytes()
    flags = bytes((match.is_contested, work.item.id != match.local_id))
    return fields + flags, encoded, keys, creator_keys, search_text


@lru_cache(maxsize=_MAX_CACHED_ROWS)
def _encode_work(work: Work) -> tuple[bytes, bytes, bytes, bytes, bytes]:
    item, title, series_range = work.item, work.title, work.series_range
    keys = list_index_keys(item, get_title_keys(title, work.alternative_titles) if title else ())
    series = series_range[0] if series_range else title and title.series
    origin = f"{work.surname} {item.year}" if work.creators and item.year else ""
    encoded, is_omnibus = encode(item), bool(series_range and series_range[1] < series_range[2])
    return (
        _FIELD_PACKER.pack(hash_description(encoded), *compute_checksums([origin, series or ""]), is_omnibus),
        encoded,
        compute_checksums(sorted(keys)).tobytes(),
        b"".join(map(_encode_creator, work.creators)),
        work.search_text.encode(),
    )


@lru_cache(maxsize=2**10)
def _encode_creator(slug: str) -> bytes:
    return compute_checksums(list_lookup_keys(slug)).tobytes()


@lru_cache(maxsize=_MAX_CACHED_ROWS)
def _encode_metadata(entry: ItemMetadata) -> tuple[bytes, MetadataRow]:
    return encode_entry(entry), build_metadata_row(entry)


def _merge_metadata(variants: Sequence[Work], renamed_creators: Mapping[str, str]) -> ItemMetadata:
    """Take the series, the kind and the creators from any holder's description that has them."""
    entry = (variants[0] if len(variants) == 1 else select_series_work(variants)).metadata
    for work in variants:
        if (work.kind and not entry.kind) or (work.creators and not entry.creators):
            entry = copy.replace(
                entry, kind=entry.kind or work.kind, creators=entry.creators or work.creators
            )
    if renamed_creators.keys().isdisjoint(entry.creators):
        return entry
    creators = tuple(dict.fromkeys(renamed_creators.get(slug, slug) for slug in entry.creators))
    return copy.replace(entry, creators=creators)
