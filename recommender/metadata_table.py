"""Item metadata as arrays. A text is replaced by a hash that is the same in every process."""

import hashlib
import math
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from likemind.recommender.item_index import ItemIndex
from likemind.recommender.profile import NO_METADATA, ItemMetadata
from likemind.recommender.ragged import Array, Columns, Ragged, find_representatives, number_hashes
from likemind.recommender.text.orthography import classify_orthography

_BRACKETS = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"\w+")
_FRANCHISE_STOP_WORDS = frozenset({"the", "a", "an", "part", "vol", "ii", "iii", "iv"})
_FRANCHISE_WORD_COUNT = 2

_HASH_FIELDS = ("creator", "series", "kind", "franchise", "format", "orthography")
_NO_HASH = bytes(8)
_FIELDS = np.dtype(
    [
        *((name, np.int64) for name in _HASH_FIELDS),
        *((name, np.float64) for name in ("year", "position")),
        *((name, bool) for name in ("is_book", "is_described")),
    ]
)
_NUMBERS = struct.Struct("=dd??")

type MetadataRow = tuple[bytes, bytes, bytes]


class MetadataColumns(Columns, frozen=True, dict=True):
    """One row for each item."""

    fields: Array
    """A structured array. A missing hash is 0, and a missing number is NaN."""
    creators: Ragged
    words: Ragged
    """The distinct words of the title."""

    @classmethod
    def from_rows(cls, rows: Sequence[MetadataRow]) -> MetadataColumns:
        fields, creators, words = zip(*rows, strict=True) if rows else ((), (), ())
        return cls(
            np.frombuffer(b"".join(fields), _FIELDS),
            Ragged.from_buffers(creators, np.int64),
            Ragged.from_buffers(words, np.int64),
        )

    @cached_property
    def groups(self) -> dict[str, NDArray[np.intp]]:
        """For each hash field, the index of one row with the same hash. A row without one has its own."""
        return {name: _find_groups(self.fields[name]) for name in _HASH_FIELDS}

    @cached_property
    def creator_indices(self) -> NDArray[np.intp]:
        """The cells of `creators`, numbered from 0."""
        return number_hashes(self.creators.values)

    @cached_property
    def word_indices(self) -> NDArray[np.intp]:
        """The cells of `words`, numbered from 0."""
        return number_hashes(self.words.values)


class IndexedMetadata(Mapping[str, ItemMetadata]):
    """`Neighbourhood.metadata`, with an entry for each item of `index`, which is decoded on access."""

    def __init__(self, index: ItemIndex, entries: Ragged, columns: MetadataColumns) -> None:
        """`entries` has the results of `encode_entry`."""
        self.index, self.columns = index, columns
        self._data, self._offsets = entries.values.data, entries.offsets.data

    def __getitem__(self, item: str) -> ItemMetadata:
        index = self.index.indices[item]
        return ItemMetadata(*_decode_fields(self._data[self._offsets[index] : self._offsets[index + 1]]))

    def __contains__(self, item: object) -> bool:
        return item in self.index.indices

    def __iter__(self) -> Iterator[str]:
        return iter(self.index.ids)

    def __len__(self) -> int:
        return len(self.index.ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)


def get_metadata_columns(metadata: Mapping[str, ItemMetadata], index: ItemIndex) -> MetadataColumns:
    """Return a row for each item of `index`."""
    if isinstance(metadata, IndexedMetadata) and metadata.index is index:
        return metadata.columns
    return MetadataColumns.from_rows([_get_cached_row(metadata.get(item, NO_METADATA)) for item in index.ids])


def encode_entry(entry: ItemMetadata) -> bytes:
    return msgspec.msgpack.encode([getattr(entry, name) for name in ItemMetadata.__match_args__])


def build_metadata_row(entry: ItemMetadata) -> MetadataRow:
    title = _BRACKETS.sub(" ", entry.title or "")
    main_title, separator, subtitle = title.casefold().partition(":")
    words = _WORD.findall(main_title)
    # Book exports name the series. Other kinds have only the title to go by.
    key_words = [
        word
        for word in (() if entry.kind == "book" else words)
        if word not in _FRANCHISE_STOP_WORDS and not word.isdigit()
    ]
    creators = list(map(_hash_key, entry.creators))
    fields = (
        creators[0] if creators and entry.creators[0] else _NO_HASH,
        _hash_key(entry.series_key) if entry.series_key else _NO_HASH,
        _hash_key(entry.kind),
        _hash_key(" ".join(key_words[:_FRANCHISE_WORD_COUNT])) if key_words else _NO_HASH,
        # By kind, and by series volume, subtitled or plain title: a proxy for genre and non-fiction.
        _hash_key((entry.kind, "volume" if entry.series else separator)),
        _hash_key(orthography) if (orthography := classify_orthography(title)) else _NO_HASH,
        _NUMBERS.pack(
            math.nan if entry.year is None else entry.year,
            math.nan if entry.position is None else entry.position,
            entry.kind == "book",
            entry != NO_METADATA,
        ),
    )
    distinct_words = dict.fromkeys(words + _WORD.findall(subtitle))
    return b"".join(fields), b"".join(creators), b"".join(map(_hash_key, distinct_words))


def hash_key(key: str | tuple[str | None, ...] | None) -> int:
    """Return the value that stands for a kind, a creator or a series key in `MetadataColumns`."""
    return int(np.frombuffer(_hash_key(key), np.int64)[0])


@lru_cache(maxsize=2**10)
def _hash_key(key: str | tuple[str | None, ...] | None) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=8).digest()


def _find_groups(hashes: Array) -> NDArray[np.intp]:
    hashes = np.ascontiguousarray(hashes)
    return np.where(hashes != 0, find_representatives(hashes), np.arange(len(hashes)))


_get_cached_row = lru_cache(maxsize=2**16)(build_metadata_row)  # an evaluation fits many owners to them
_decode_fields = msgspec.msgpack.Decoder(
    tuple[str | None, str | None, tuple[str, ...], int | None, str | None, float | None, float | None]
).decode
