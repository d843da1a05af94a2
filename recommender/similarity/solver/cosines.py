"""Cosine distances as integer costs.

BLAS sums in an order that depends on the shape of the whole product. Here every dot product is summed in
one order, so the cost of two words is the same on either side and in any batch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.similarity.solver.bags import MAX_COST, Bag
from likemind.recommender.similarity.solver.jit import compile_inline, compile_kernel
from likemind.recommender.similarity.solver.pointers import (
    Pointer,
    get_pointer,
    keep_alive,
    optimise_for_size,
    prefetch,
)
from likemind.recommender.similarity.solver.simd import (
    LANES,
    VECTOR_BYTES,
    count_significant_bits,
    load_lanes,
    make_float_zeros,
    multiply_add,
    reduce_sum,
    store_lanes,
)
from likemind.recommender.similarity.solver.simplex import Costs

EmbeddingTable = NDArray[np.float32]
"""Unit vectors, one per row, from `allocate_table`."""

_TILE_ROWS = 3
_COST_OF_ONE = MAX_COST // 2
_ROUNDING = 8  # a float32 unit vector's distance from itself is less than this, 5e-7, and counts as none


def allocate_table(rows: int, dimensions: int) -> EmbeddingTable:
    """Return zeros, with rows padded and aligned for SIMD. Rows use memory only once they are written."""
    width = -(-dimensions // LANES) * LANES
    block = np.zeros(rows * width + LANES, np.float32)
    start = -block.ctypes.data % VECTOR_BYTES // block.itemsize
    return block[start : start + rows * width].reshape(rows, width)


@compile_kernel
def compute_costs(table: EmbeddingTable, bags: Bag, query_table: EmbeddingTable, query: Bag) -> Costs:
    """Return the distances from the words of `bags`, in `table`, to those of `query`, in `query_table`.

    Each row in `bags` is replaced by its row in the result. Rows are numbered as they first appear.
    A tile of 3 rows by 2 columns fills AVX2's registers. The last row and column repeat to fill a tile.
    Each tile prefetches one of the rows that follow it.
    """
    optimise_for_size()
    cell_count = len(bags) // 8
    block = np.empty(3 * cell_count + 1)
    rows, columns = get_pointer(block, np.int64), get_pointer(query, np.int64) + 1
    row_count = _renumber_rows(get_pointer(bags, np.int64), cell_count, rows, rows + cell_count)
    column_count, width = columns[-1], table.shape[1]
    stride = column_count + LANES - 1 & -LANES
    costs = np.empty((row_count + _TILE_ROWS - 1, stride), np.int32)
    vectors, query_vectors = get_pointer(table, np.float32), get_pointer(query_table, np.float32)
    for i in range(0, row_count, _TILE_ROWS):
        a = vectors + rows[i] * width
        b = vectors + rows[min(i + 1, row_count - 1)] * width
        c = vectors + rows[min(i + 2, row_count - 1)] * width
        for j in range(0, column_count, 2):
            x = query_vectors + columns[j] * width
            y = query_vectors + columns[min(j + 1, column_count - 1)] * width
            upcoming = vectors + rows[min(i + _TILE_ROWS + (j >> 1 & 3), row_count - 1)] * width
            ax = ay = bx = by = cx = cy = make_float_zeros()
            for offset in range(0, width, LANES):
                prefetch(upcoming + offset)
                x_part, y_part = load_lanes(x + offset), load_lanes(y + offset)
                a_part, b_part, c_part = (
                    load_lanes(a + offset),
                    load_lanes(b + offset),
                    load_lanes(c + offset),
                )
                ax, ay = multiply_add(a_part, x_part, ax), multiply_add(a_part, y_part, ay)
                bx, by = multiply_add(b_part, x_part, bx), multiply_add(b_part, y_part, by)
                cx, cy = multiply_add(c_part, x_part, cx), multiply_add(c_part, y_part, cy)
            tile = get_pointer(costs, np.int32) + (i * stride + j)
            if j % LANES == 0:  # clears the padding
                store_lanes(tile, 0)
                store_lanes(tile + stride, 0)
                store_lanes(tile + 2 * stride, 0)
            tile[0], tile[1] = _compute_cost(ax), _compute_cost(ay)
            tile[stride], tile[stride + 1] = _compute_cost(bx), _compute_cost(by)
            tile[2 * stride], tile[2 * stride + 1] = _compute_cost(cx), _compute_cost(cy)
    keep_alive(block)
    return costs


@compile_inline
def _renumber_rows(cells: Pointer, cell_count: int, rows: Pointer, buckets: Pointer) -> int:
    """List the rows of the bags in `rows`, replace each by its index there, and return their number.

    `buckets`, of 2 * `cell_count` + 1 cells, is a direct-mapped hash table: a collision lists a row twice.
    """
    optimise_for_size()
    mask = (1 << count_significant_bits(cell_count)) - 1
    for bucket in range(mask + 1):
        buckets[bucket] = -1
    count = start = 0
    while start < cell_count:
        for cell in range(start + 1, start + 1 + cells[start]):
            row = cells[cell]
            index = buckets[row & mask]
            if index < 0 or rows[index] != row:
                rows[count], buckets[row & mask], index = row, count, count
                count += 1
            cells[cell] = index
        start += 1 + 2 * cells[start]
    return count


@compile_inline
def _compute_cost(products: Any) -> int:
    cost = _COST_OF_ONE - np.int32(np.rint(reduce_sum(products) * np.float32(_COST_OF_ONE)))
    return 0 if cost < _ROUNDING else min(cost, MAX_COST)  # type: ignore[return-value]
