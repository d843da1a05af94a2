"""Bags: one side of a transport problem, in a format that compiled code reads in place.

A bag is a sequence of 64-bit integers: its number of points, each point's row in a table, and each point's
positive mass. Kernels take any number of bags, concatenated.
"""

import struct
from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.errors import RecommenderError
from likemind.recommender.similarity.solver.jit import compile_inline, compile_kernel
from likemind.recommender.similarity.solver.pointers import Pointer, get_pointer, optimise_for_size

type Bag = bytearray

# These widths keep every flow, potential and total cost within 63 bits.
SIDE_BITS = 12
MAX_POINTS = 1 << SIDE_BITS
TOTAL_MASS = 1 << 35
MAX_COST = 1 << 25

_CELL_BYTES = 8


def make_bag(rows: Iterable[int], weights: Collection[float]) -> Bag:
    """Pair `rows` with integer masses that sum to TOTAL_MASS, in proportion to the positive `weights`."""
    size = len(weights)
    bag = bytearray(_get_bag_format(size).pack(size, *rows, *weights))
    _quantise_weights(bag)
    return bag


@cache
def _get_bag_format(size: int) -> struct.Struct:
    check_size(size)
    return struct.Struct(f"{size + 1}q{size}d")


def make_vocabulary_bag(row_count: int) -> Bag:
    """Return a bag of all rows of a table, for `compute_costs` alone: it has no masses and no size limit."""
    return bytearray(np.concatenate([[row_count], np.arange(row_count), np.zeros(row_count, np.int64)]))


def check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise RecommenderError(f"similarity takes at most {MAX_POINTS:,} words a side, not {points:,}")


def is_empty(bag: Bag) -> bool:
    return len(bag) == _CELL_BYTES


def list_rows(bags: Iterable[Bag]) -> NDArray[np.int64]:
    return np.frombuffer(b"".join(bag[_CELL_BYTES : (len(bag) + _CELL_BYTES) // 2] for bag in bags), np.int64)


@compile_inline
def measure_bags(cells: Pointer, byte_count: int) -> tuple[int, int]:
    """Return the number of bags in `byte_count` bytes, and the size of the largest."""
    count = max_size = start = 0
    while start * _CELL_BYTES < byte_count:
        count, max_size, start = count + 1, max(max_size, cells[start]), start + 1 + 2 * cells[start]
    return count, max_size


@compile_kernel
def _quantise_weights(bag: Bag) -> None:
    """Replace each weight by a positive integer mass. The first largest mass absorbs the rounding error."""
    optimise_for_size()
    cells = get_pointer(bag, np.int64)
    masses = cells + (1 + cells[0])
    weights, total_weight, largest, total_mass = get_pointer(masses, np.float64), 0.0, 0, 0
    for point in range(cells[0]):
        total_weight += weights[point]
    for point in range(cells[0]):
        masses[point] = np.int64(np.rint(weights[point] / total_weight * TOTAL_MASS)) or 1
        largest = point if masses[point] > masses[largest] else largest
        total_mass += masses[point]
    if total_mass:
        masses[largest] += TOTAL_MASS - total_mass
