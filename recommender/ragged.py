"""Rows of different lengths in one array, and operations on tables that consist of such columns."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import DTypeLike, NDArray

type Array = np.ndarray[Any, Any]

_MIN_SLICE_LENGTH = 64  # for shorter runs, indexing each cell is faster than slicing


class Ragged(Struct, frozen=True):
    """Row `i` is `values[offsets[i] : offsets[i + 1]]`. One element of `values` is a cell."""

    values: Array
    offsets: Array

    @classmethod
    def from_buffers(cls, rows: Sequence[bytes], dtype: DTypeLike = np.uint8) -> Self:
        lengths = np.fromiter(map(len, rows), np.intp, len(rows)) // np.dtype(dtype).itemsize
        return cls(np.frombuffer(b"".join(rows), dtype), compute_offsets(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, indices: Array) -> Ragged:
        """Select rows."""
        starts, ends = self.offsets[indices], self.offsets[indices + 1]
        offsets, is_boundary = compute_offsets(ends - starts), np.ones(len(indices) + 1, bool)
        is_boundary[1:-1] = starts[1:] != ends[:-1]
        starts, ends = starts[is_boundary[:-1]], ends[is_boundary[1:]]  # of the runs of consecutive rows
        if offsets[-1] <= _MIN_SLICE_LENGTH * len(starts):
            return Ragged(self.values[concatenate_ranges(starts, ends)], offsets)
        runs = map(slice, starts.tolist(), ends.tolist(), strict=True)
        return Ragged(np.concatenate([self.values[run] for run in runs]), offsets)

    @property
    def cell_rows(self) -> NDArray[np.intp]:
        """The row index of each cell."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def get_row(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def find_rows(self, is_selected: Array) -> NDArray[np.intp]:
        """Return the row index of each cell for which `is_selected` is true."""
        return np.searchsorted(self.offsets, np.flatnonzero(is_selected), "right") - 1


class Columns(Struct, frozen=True):
    """A table whose fields are arrays or `Ragged`, each with one row per row of the table."""

    def append_rows(self, other: Self, indices: Array) -> Self:
        """Return the rows at `indices` of this table followed by `other`."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return type(self)(*(concatenate_columns(first, second)[indices] for first, second in pairs))


def concatenate_columns(first: Any, second: Any) -> Any:
    if isinstance(first, Ragged):
        offsets = np.concatenate([first.offsets[:-1], second.offsets + len(first.values)])
        return Ragged(np.concatenate([first.values, second.values]), offsets)
    return np.concatenate([first, second])


def concatenate_ranges(starts: Array, ends: Array) -> NDArray[np.intp]:
    lengths = ends - starts
    return np.asarray(np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths))


def compute_offsets(lengths: Array | Sequence[int]) -> NDArray[np.intp]:
    offsets = np.zeros(len(lengths) + 1, np.intp)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def find_hashes(hashes: Array, selected: Array | Sequence[int]) -> NDArray[np.bool_]:
    """Return `np.isin(hashes, selected)`, without sorting `hashes`. Their low bits must be uniform."""
    if not len(selected):
        return np.zeros(len(hashes), bool)
    selected = np.sort(np.asarray(selected, hashes.dtype))
    is_possible = np.zeros(2**16, bool)
    is_possible[selected.astype(np.uint16)] = True
    is_found: NDArray[np.bool_] = is_possible.take(hashes.astype(np.uint16))
    candidates = hashes[is_found]
    is_found[is_found.copy()] = (
        selected.take(np.searchsorted(selected, candidates), mode="clip") == candidates
    )
    return is_found


def find_representatives(hashes: Array) -> NDArray[np.intp]:
    """Return, for each of `hashes`, the index of one equal element, which is the same for all of those.

    It is a hash table that sorts only its collisions, which takes a fifth of the time of `np.unique`.
    """
    table = np.empty(1 << len(hashes).bit_length(), np.intp)
    slots = hashes & len(table) - 1
    table[slots] = np.arange(len(hashes))
    representatives: NDArray[np.intp] = table.take(slots)
    collisions = np.flatnonzero(hashes.take(representatives) != hashes)
    _, inverse = np.unique(hashes[collisions], return_inverse=True)
    table[inverse] = collisions
    representatives[collisions] = table[inverse]
    return representatives


def number_hashes(hashes: Array) -> NDArray[np.intp]:
    """Replace each of `hashes` by a number below the count of distinct ones."""
    representatives = find_representatives(hashes)
    return np.asarray(np.cumsum(representatives == np.arange(len(hashes))).take(representatives) - 1)
