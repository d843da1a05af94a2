"""Sparse matrix products. Importing `scipy.sparse` takes longer than a whole fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.ragged import Ragged, concatenate_ranges

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

EPSILON = 1e-6
_MAX_PAIRED_SHARE = 0.06  # of the rows: a column with more cells is faster in a dense product


def sum_by_group(groups: Indices, values: Floats, count: int) -> Floats:
    """Sum `values` by their index in `groups`, which is below `count`."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def get_top_indices(values: NDArray[Any], count: int) -> Indices:
    """Return the indices of the `count` largest values, in descending order. The sort is stable."""
    indices = np.arange(len(values))
    if 0 < count < len(values):
        indices = np.flatnonzero(~(values < -np.partition(-values, count - 1)[count - 1]))
    return indices[np.argsort(-values[indices], kind="stable")[:count]]


def find_first_indices(values: Indices, count: int) -> Indices:
    """Return the first index in `values` of each integer below `count`, or `len(values)` if it is absent."""
    first_indices = np.full(count, len(values))
    np.minimum.at(first_indices, values, np.arange(len(values)))
    return first_indices


def compute_median(values: Floats) -> Floats:
    """Return the median along the first axis. `np.median` would import `numpy.ma`, which is slow."""
    ordered = np.sort(values, axis=0)
    return np.asarray((ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2)


def get_spaced_indices(total: int, count: int) -> Indices:
    """Return at most `count` evenly spaced indices below `total`."""
    count = min(count, total)
    return np.arange(count) * total // max(count, 1)


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A matrix in coordinate format. `vector @ matrix` works as it does with an array."""

    rows: Indices
    columns: Indices
    values: Floats
    shape: tuple[int, int]
    row_offsets: Indices | None = None
    """The first cell of each row and the cell count, if the cells are sorted by row. It speeds up sums."""
    column_offsets: Indices | None = None

    __array_ufunc__ = None  # makes NumPy defer `@` to `__rmatmul__`

    @classmethod
    def from_rows(cls, columns: Ragged, column_count: int) -> SparseMatrix:
        """Return a binary matrix with the column indices of each row."""
        shape = len(columns), column_count
        return cls(
            columns.cell_rows,
            columns.values,
            np.broadcast_to(1.0, len(columns.values)),
            shape,
            columns.offsets,
        )

    def __rmatmul__(self, vector: Floats) -> Floats:
        # Many vectors select a few rows, or all but a few. Only those rows are read.
        for common_value in () if self.row_offsets is None else (0, 1):
            if 8 * len(rows := np.flatnonzero(vector != common_value)) <= len(vector):
                cells = self.find_cells(rows)
                weights = (vector[self.rows[cells]] - common_value) * self.values[cells]
                sums = sum_by_group(self.columns[cells], weights, self.shape[1])
                return sums + self.column_sums if common_value else sums
        terms = self.spread_rows(vector)
        return self.sum_columns(terms if self._is_binary else terms * self.values)

    @cached_property
    def T(self) -> SparseMatrix:
        shape = self.shape[::-1]
        return SparseMatrix(
            self.columns, self.rows, self.values, shape, self.column_offsets, self.row_offsets
        )

    @cached_property
    def column_sums(self) -> Floats:
        if self._is_binary and self.column_offsets is not None:
            return np.diff(self.column_offsets).astype(np.float64)
        return self.sum_columns(self.values)

    @property
    def _is_binary(self) -> bool:
        """Whether `values` is a broadcast 1, which takes no memory."""
        return self.values.strides == (0,) and 1 in self.values[:1]

    @cached_property
    def squared_norms(self) -> Floats:
        return self.T.column_sums if self._is_binary else self.T.sum_columns(self.values**2)

    def sum_columns(self, values: Floats) -> Floats:
        """Sum `values`, which has one element for each cell, by column."""
        if (offsets := self.column_offsets) is None:
            return sum_by_group(self.columns, values, self.shape[1])
        sums, has_cells = np.zeros(self.shape[1]), offsets[:-1] < offsets[1:]
        sums[has_cells] = np.add.reduceat(values, offsets[:-1][has_cells])
        return sums

    def spread_rows(self, vector: NDArray[Any]) -> NDArray[Any]:
        """Return the element of `vector` for the row of each cell."""
        offsets = self.row_offsets
        return vector.take(self.rows) if offsets is None else np.repeat(vector, np.diff(offsets))

    def find_cells(self, rows: Indices) -> Indices:
        """Return the cells of each of `rows`. The cells must be sorted by row."""
        assert self.row_offsets is not None
        return concatenate_ranges(self.row_offsets[rows], self.row_offsets[rows + 1])

    def get_row(self, index: int) -> Floats:
        offsets = self.row_offsets
        cells = np.flatnonzero(self.rows == index) if offsets is None else slice(*offsets[index : index + 2])
        return sum_by_group(self.columns[cells], self.values[cells], self.shape[1])

    def select_cells(self, cells: Indices) -> SparseMatrix:
        """Return the matrix of the ascending indices `cells`."""
        if len(cells) == len(self.values):
            return self
        offsets = (
            None if one is None else np.searchsorted(cells, one)
            for one in (self.row_offsets, self.column_offsets)
        )
        values = self.values[: len(cells)] if self._is_binary else self.values[cells]
        return SparseMatrix(self.rows[cells], self.columns[cells], values, self.shape, *offsets)

    def replace_values(self, values: Floats) -> SparseMatrix:
        return replace(self, values=values)

    def normalise_rows(self) -> SparseMatrix:
        norms = np.sqrt(self.squared_norms)
        return self.replace_values(self.values / self.spread_rows(np.where(norms > 0, norms, 1)))

    def count_by_group(self, groups: Indices) -> SparseMatrix:
        """Count each row's cells by the index of their column in `groups`, in the column of that index."""
        shift = self.shape[1].bit_length()
        dtype = np.min_scalar_type(-max(self.shape[0] << shift, 2**31))  # 32 bits sort twice as fast
        keys = np.sort(self.rows.astype(dtype) << shift | groups.astype(dtype).take(self.columns))
        starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1) != 0)
        keys, counts = keys[starts].astype(np.intp), np.diff(starts, append=len(keys)).astype(np.float64)
        offsets = np.searchsorted(keys, np.arange(self.shape[0] + 1) << shift)
        return SparseMatrix(keys >> shift, keys & (1 << shift) - 1, counts, self.shape, offsets)

    def select_block(self, rows: Indices, columns: Indices) -> SparseMatrix:
        row_map, column_map = np.full(self.shape[0], -1), np.full(self.shape[1], -1)
        row_map[rows], column_map[columns] = np.arange(len(rows)), np.arange(len(columns))
        cells = np.flatnonzero((column_map >= 0).take(self.columns) & self.spread_rows(row_map >= 0))
        shape = len(rows), len(columns)
        return SparseMatrix(
            row_map[self.rows[cells]], column_map[self.columns[cells]], self.values[cells], shape
        )

    def to_dense(self) -> Floats:
        block = np.zeros(self.shape, np.float32)
        block[self.rows, self.columns] = self.values
        return block


def number_by_first_occurrence(values: Indices, count: int) -> tuple[Indices, Indices]:
    """Number the integers below `count` in the order in which they first occur in `values`.

    Returns the index in `values` of each first occurrence, and each integer's number, or -1 if it is absent.
    """
    first_indices = find_first_indices(values, count)
    first_indices, numbers = np.sort(first_indices[first_indices < len(values)]), np.full(count, -1)
    numbers[values[first_indices]] = np.arange(len(first_indices))
    return first_indices, numbers


@dataclass(frozen=True, eq=False)
class CosineMatrix:
    """The pairwise cosines of `unit_rows`, with a zero diagonal. The matrix is never materialised."""

    unit_rows: SparseMatrix

    __array_ufunc__ = None

    def __rmatmul__(self, vector: Floats) -> Floats:
        return vector @ self.unit_rows @ self.unit_rows.T - vector * self.unit_rows.squared_norms

    def to_dense(self, rows: Indices, columns: Indices) -> Floats:
        """Return the cosines between `rows`, with the dot products restricted to `columns`."""
        block, size = self.unit_rows.select_block(rows, columns), len(rows)
        is_frequent = np.bincount(block.columns, minlength=len(columns)) > _MAX_PAIRED_SHARE * size
        frequent = block.select_block(np.arange(size), np.flatnonzero(is_frequent)).to_dense()
        # Each cell of another column is paired with the cells before it in that column.
        cells = np.flatnonzero(~is_frequent[block.columns])
        cells = cells[
            np.argsort(block.columns[cells].astype(np.min_scalar_type(len(columns))), kind="stable")
        ]
        cell_rows, cell_columns, values = block.rows[cells], block.columns[cells], block.values[cells]
        starts, positions = np.searchsorted(cell_columns, cell_columns), np.arange(len(cells))
        others, counts = concatenate_ranges(starts, positions), positions - starts
        pairs = np.repeat(cell_rows * size, counts) + cell_rows[others]
        triangle = np.zeros(size * size, np.float32)
        np.add.at(triangle, pairs, (np.repeat(values, counts) * values[others]).astype(np.float32))
        cosines = frequent @ frequent.T + triangle.reshape(size, size) + triangle.reshape(size, size).T
        np.fill_diagonal(cosines, 0)
        return cosines
