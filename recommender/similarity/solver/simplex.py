"""The network simplex for transport problems, in integers, with the basis tree stored as bit sets.

Each node stores the set of slots on its path to the root. An entering arc's cycle is then the XOR of its
endpoints' paths, the subtree that moves is the nodes whose path contains the leaving slot, and their new
paths are their old ones XOR the cycle. A pivot therefore follows no links between nodes.

Entering arcs are proposed from 32-bit "coarse" costs, which are several times faster to scan. Each proposal
is verified, and optimality proved, with the exact 64-bit costs, so rounding and overflow affect only speed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.errors import RecommenderError
from likemind.recommender.similarity.solver.bags import MAX_COST, SIDE_BITS, TOTAL_MASS, Bag, measure_bags
from likemind.recommender.similarity.solver.initial_basis import assign_flows, build_tree, load_problem
from likemind.recommender.similarity.solver.jit import compile_inline, compile_kernel
from likemind.recommender.similarity.solver.layout import (
    ARC_BITS,
    ARC_MASK,
    COARSE_INFINITY,
    COARSE_SHIFT,
    SLOT_MASK,
    SolverState,
    get_coarse_endpoints,
    get_endpoints,
    get_mass,
    get_workspace_size,
    make_state,
    pack_arc,
)
from likemind.recommender.similarity.solver.pointers import get_pointer, keep_alive, optimise_for_size
from likemind.recommender.similarity.solver.simd import (
    LANES,
    VECTOR_BYTES,
    broadcast_scalar,
    count_trailing_zeros,
    get_lane_indices,
    load_lanes,
    mask_scalar,
    min_lanes,
    reduce_min,
    store_lanes,
    truncate_lanes,
    widen_lanes,
)

type Floats = NDArray[np.float64]
type Costs = NDArray[np.int32]
"""Integers from 0 to MAX_COST, with the columns padded to whole lanes."""

NO_PLAN = np.empty((0, 3), np.int64)

_INFINITY = (1 << 63) - 1
_PRICING_BLOCK_SIZE = 64  # vectors of arcs to scan before accepting the best so far
_PIVOTS_PER_NODE = 1000  # real signatures need less than one


@compile_kernel
def solve_bags(costs: Costs, query: Bag, bags: Bag, plan: NDArray[np.int64]) -> Floats:
    """Return the similarity of `query` to each of `bags`, or NaN where either is empty.

    The words of `bags` are rows of `costs`, and those of `query` its columns. `plan` is NO_PLAN, or for a
    single bag it receives a (row, column, mass) for each of the rows + columns - 1 slots. A mass may be 0.

    No other kernel contains the simplex, because numba compiles a function again inside each caller.
    """
    optimise_for_size()
    supply, demand = get_pointer(bags, np.int64), get_pointer(query, np.int64)
    count, max_size = measure_bags(supply, len(bags))
    values = np.empty(count)
    block = np.empty(get_workspace_size(max_size, demand[0]) + LANES)
    workspace = get_pointer(block, np.int64) + (-np.int64(block.ctypes.data) & VECTOR_BYTES - 1) // 8
    for index in range(count):
        values[index] = np.nan
        if supply[0] and demand[0]:
            state = make_state(workspace, get_pointer(costs, np.int32), supply, demand)
            load_problem(state, supply + (1 + supply[0]), demand + (1 + demand[0]))
            assign_flows(state)
            build_tree(state)
            strip: Any = np.int64(0)  # for a literal 0, numba would compile the pricing twice
            pivots_left, is_coarse = _PIVOTS_PER_NODE * state.nodes, True
            while True:
                if not pivots_left:
                    raise RecommenderError(
                        "the transport solver reached its pivot limit without an optimal plan"
                    )
                entering = 0
                if is_coarse:
                    entering, strip = _price_coarse(state, strip)
                if entering >= 0:
                    is_coarse = False
                    entering, strip = _price_exact(state, strip)
                if entering >= 0:
                    break
                _pivot(state, entering)
                pivots_left -= 1
            cost = 0
            for slot in range(state.rows + state.columns - 1):
                cost += get_mass(state.flows[slot]) * (state.arcs[slot] >> ARC_BITS)
            values[index] = 1 - cost / (TOTAL_MASS * MAX_COST)
            for slot in range(len(plan)):
                plan[slot, 0], plan[slot, 1] = get_endpoints(state.arcs[slot])
                plan[slot, 2] = get_mass(state.flows[slot])
        supply = supply + (1 + 2 * supply[0])
    keep_alive(block)
    return values


@compile_inline
def _price_coarse(state: SolverState, strip: int) -> tuple[int, int]:
    """Return the exact reduced cost of the next block's best arc, or 0 if there is none; and the next strip.

    A strip is LANES columns, and is identified by its first.
    """
    optimise_for_size()
    rows, first_row, value_mask = state.rows, state.first_row, state.value_mask
    potentials, row_potentials = state.coarse_potentials, state.coarse_potentials + first_row
    for node in range(0, state.nodes, LANES):
        exact = load_lanes(state.potentials + node)
        store_lanes(potentials + node, truncate_lanes(exact >> ARC_BITS - COARSE_SHIFT) & value_mask)
    best, scanned = truncate_lanes(broadcast_scalar(0)), 0
    for _ in range(0, first_row, LANES):
        costs, minimum = state.coarse_costs + strip * rows, truncate_lanes(broadcast_scalar(COARSE_INFINITY))
        for row in range(rows):
            minimum = min_lanes(minimum, load_lanes(costs + row * LANES) + row_potentials[row])
        best = min_lanes(best, minimum - load_lanes(potentials + strip))
        strip = strip + LANES if strip + LANES < first_row else 0
        scanned += rows
        # Rounding can take the reduced cost of an arc in the tree one unit below 0, to `value_mask`.
        if scanned >= _PRICING_BLOCK_SIZE and reduce_min(best) < value_mask:
            break
    proposal = reduce_min(best)
    if proposal >= value_mask:
        return 0, strip
    row, column = get_coarse_endpoints(state, proposal)
    return pack_arc(state, row, column) + state.potentials[first_row + row] - state.potentials[column], strip


@compile_inline
def _price_exact(state: SolverState, strip: int) -> tuple[int, int]:
    """Return the minimum reduced cost in the next strip that has a negative one, or 0; and the next strip."""
    optimise_for_size()
    first_row, potentials = state.first_row, state.potentials
    for _ in range(0, first_row, LANES):
        minimum = broadcast_scalar(_INFINITY)
        for row in range(state.rows):
            costs = widen_lanes(load_lanes(state.costs + (state.table_rows[row] * first_row + strip)))
            minimum = min_lanes(
                minimum, (costs << ARC_BITS) + ((row << SIDE_BITS) + potentials[first_row + row])
            )
        best = reduce_min(minimum - load_lanes(potentials + strip) + get_lane_indices() + strip)
        strip = strip + LANES if strip + LANES < first_row else 0
        if best < 0:
            return best, strip
    return 0, strip


@compile_inline
def _pivot(state: SolverState, entering: int) -> None:
    """Send the maximum flow around the cycle of `entering`, which takes the slot whose flow becomes 0."""
    optimise_for_size()
    nodes, row_is_child, cycle, decreasing = state.nodes, state.row_is_child, state.cycle, state.decreasing
    row, column = get_endpoints(entering)
    arc = pack_arc(state, row, column)
    row += state.first_row

    min_flow = _INFINITY
    for word in range(state.words):
        paths, flows = state.paths + word * nodes, state.flows + word * 64
        cycle[word] = paths[row] ^ paths[column]
        bits = decreasing[word] = cycle[word] & (paths[column] ^ row_is_child[word])
        while bits:
            min_flow = min(min_flow, flows[count_trailing_zeros(bits)])
            bits &= bits - 1
    leaving, amount = min_flow & SLOT_MASK, min_flow & ~SLOT_MASK
    leaving_paths, leaving_bit = state.paths + (leaving >> 6) * nodes, 1 << (leaving & 63)
    cycle[leaving >> 6] ^= leaving_bit  # the slot keeps its flow, and stays in every path

    # The subtree below the leaving arc is reattached at `arc`, which reverses the arcs between them.
    is_row_moved = leaving_paths[row] >> (leaving & 63) & 1
    endpoint, shift = column + (row - column) * is_row_moved, (entering & ~ARC_MASK) * (1 - 2 * is_row_moved)
    old_row, old_column = get_endpoints(state.arcs[leaving])
    state.arcs[leaving] = arc
    for word in range(state.words):
        paths, flows, bits = state.paths + word * nodes, state.flows + word * 64, cycle[word]
        row_is_child[word] ^= paths[endpoint] & ~(paths[state.first_row + old_row] | paths[old_column])
        is_decreasing = decreasing[word]
        while bits:
            bit = count_trailing_zeros(bits)
            flows[bit] += amount - 2 * amount * (is_decreasing >> bit & 1)
            bits &= bits - 1
    for node in range(0, nodes, LANES):
        is_moved, potentials = load_lanes(leaving_paths + node) & leaving_bit, state.potentials + node
        store_lanes(potentials, load_lanes(potentials) + mask_scalar(shift, is_moved))
        for word in range(state.words):
            paths = state.paths + (word * nodes + node)
            store_lanes(paths, load_lanes(paths) ^ mask_scalar(cycle[word], is_moved))
