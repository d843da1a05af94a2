"""An upper bound on similarity, to skip pairs that cannot be among the nearest."""

import numpy as np

from likemind.recommender.similarity.solver.bags import MAX_COST, TOTAL_MASS, Bag, measure_bags
from likemind.recommender.similarity.solver.jit import compile_kernel
from likemind.recommender.similarity.solver.pointers import get_pointer, keep_alive, optimise_for_size
from likemind.recommender.similarity.solver.simd import (
    LANES,
    broadcast_scalar,
    load_lanes,
    min_lanes,
    store_lanes,
    truncate_lanes,
)
from likemind.recommender.similarity.solver.simplex import Costs, Floats


@compile_kernel
def compute_upper_bounds(costs: Costs, query: Bag, bags: Bag) -> Floats:
    """Return an upper bound on each value of `solve_bags`, or NaN for an empty bag. `query` is not empty.

    Let u[i] be row i's least cost, and v[j] the least of cost[i, j] - u[i] over the rows. Then
    cost[i, j] >= u[i] + v[j] for every pair. Multiply by a plan's flow[i, j] >= 0 and sum: as the flows out
    of i add up to supply[i], and those into j to demand[j], its cost is at least supply . u + demand . v.
    This does not need the triangle inequality.
    """
    optimise_for_size()
    supply, demand = get_pointer(bags, np.int64), get_pointer(query, np.int64)
    cells, (row_count, stride), columns = get_pointer(costs, np.int32), costs.shape, demand[0]
    block = np.empty(row_count + stride)
    row_minima = get_pointer(block, np.int32)
    column_minima = row_minima + row_count
    for row in range(row_count):
        row_minimum = cells[row * stride]
        for column in range(columns):
            row_minimum = min(row_minimum, cells[row * stride + column])
        row_minima[row] = row_minimum
    bounds = np.empty(measure_bags(supply, len(bags))[0])
    for index in range(len(bounds)):
        size, rows, cost = supply[0], supply + 1, 0
        for column in range(0, columns, LANES):
            minimum = truncate_lanes(broadcast_scalar(MAX_COST))
            for point in range(size):
                row = rows[point]
                minimum = min_lanes(minimum, load_lanes(cells + (row * stride + column)) - row_minima[row])
            store_lanes(column_minima + column, minimum)
        for point in range(size):
            cost += rows[size + point] * row_minima[rows[point]]
        for column in range(columns):
            cost += demand[1 + columns + column] * column_minima[column]
        bounds[index] = 1 - cost / (TOTAL_MASS * MAX_COST) if size else np.nan
        supply = rows + 2 * size
    keep_alive(block)
    return bounds
