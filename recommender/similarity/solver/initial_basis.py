"""The simplex's starting tree, from Vogel's approximation in rounds.

Every supply gets one extra unit, far below the unit of mass, and the last demand their sum (Orden's
perturbation). No flow in a tree is then zero, each pivot lowers the cost, and the simplex cannot cycle.
"""

from likemind.recommender.similarity.solver.bags import MAX_COST
from likemind.recommender.similarity.solver.jit import compile_inline
from likemind.recommender.similarity.solver.layout import (
    ARC_BITS,
    ARC_MASK,
    COARSE_INFINITY,
    COARSE_SHIFT,
    MASS_SHIFT,
    SIDE_MASK,
    SLOT_BITS,
    SolverState,
    get_coarse_endpoints,
    get_endpoints,
    pack_arc,
)
from likemind.recommender.similarity.solver.pointers import Pointer, optimise_for_size
from likemind.recommender.similarity.solver.simd import (
    LANES,
    broadcast_scalar,
    count_greater_lanes,
    get_lane_indices,
    load_lanes,
    max_lanes,
    min_lanes,
    reduce_sum,
    store_lanes,
    truncate_lanes,
)

# Makes the reduced cost of a padding column large, in both precisions.
_PADDING_POTENTIAL = -(1 << 62) - (COARSE_INFINITY << ARC_BITS - COARSE_SHIFT)


@compile_inline
def load_problem(state: SolverState, supply_masses: Pointer, demand_masses: Pointer) -> None:
    """Fill the residuals and coarse costs.

    A row's coarse potential becomes minus its mean cost, so that a word near all others is not preferred.
    """
    optimise_for_size()
    rows, columns, first_row = state.rows, state.columns, state.first_row
    scale = (1 << 16 + state.column_bits + COARSE_SHIFT) // columns
    for row in range(rows):
        costs, sums = state.costs + state.table_rows[row] * first_row, truncate_lanes(broadcast_scalar(0))
        indices = truncate_lanes(get_lane_indices()) + (row << state.column_bits)
        for column in range(0, columns, LANES):
            values = load_lanes(costs + column)
            sums = sums + (values >> state.column_bits)
            coarse_values = (values << COARSE_SHIFT & state.value_mask) + indices + column
            store_lanes(state.coarse_costs + (column * rows + row * LANES), coarse_values)
        mean = min(reduce_sum(sums) * scale >> 16, (MAX_COST << COARSE_SHIFT) - 1)
        state.coarse_potentials[first_row + row] = -(mean & state.value_mask)
        state.residuals[first_row + row] = (supply_masses[row] << MASS_SHIFT) + (1 << SLOT_BITS)
    for column in range(columns):
        state.residuals[column] = demand_masses[column] << MASS_SHIFT
    state.residuals[columns - 1] += rows << SLOT_BITS


@compile_inline
def assign_flows(state: SolverState) -> None:
    """Fill the slots with arcs that each saturate one endpoint.

    In a round, each unsaturated column proposes its cheapest arc from an unsaturated row. Proposals are
    filled in descending order of regret: how much more the column's second cheapest arc costs. A proposal
    that fails is overwritten by the next, which is faster than a mispredicted branch.
    """
    optimise_for_size()
    rows, columns, first_row, value_mask = state.rows, state.columns, state.first_row, state.value_mask
    residuals, row_offsets = state.residuals, state.coarse_potentials + first_row
    column_masks = state.coarse_potentials  # all ones if the column is unsaturated, and otherwise 0
    saturates_row, proposals = state.scratch, state.scratch + state.nodes
    sorted_proposals, open_columns = proposals + state.nodes, proposals + 2 * state.nodes
    for column in range(0, columns, LANES):
        indices = truncate_lanes(get_lane_indices()) + column
        store_lanes(open_columns + column, indices)
        store_lanes(column_masks + column, indices - columns >> 31)
    slot, open_count = 0, columns
    while open_count:
        for column in range(0, columns, LANES):
            costs = state.coarse_costs + column * rows
            cheapest = second = truncate_lanes(broadcast_scalar(COARSE_INFINITY))
            for row in range(rows):
                values = load_lanes(costs + row * LANES) + row_offsets[row]
                cheapest, second = min_lanes(cheapest, values), min_lanes(second, max_lanes(cheapest, values))
            keys = (second - cheapest & value_mask) + (cheapest & ~value_mask)
            store_lanes(proposals + column, keys & load_lanes(column_masks + column))
        for index in range(open_count):
            proposal, rank = proposals[open_columns[index]], 0
            for column in range(0, columns, LANES):
                rank += count_greater_lanes(load_lanes(proposals + column), proposal)
            sorted_proposals[rank] = proposal
        proposal_count, open_count = open_count, 0
        for index in range(proposal_count):
            row, column = get_coarse_endpoints(state, sorted_proposals[index])
            supply, demand = residuals[first_row + row], residuals[column]
            flow = min(supply, demand)  # 0 if an earlier proposal saturated the row
            residuals[first_row + row], residuals[column] = supply - flow, demand - flow
            state.arcs[slot], state.flows[slot] = pack_arc(state, row, column), flow + slot
            saturates_row[slot] = supply == flow
            row_offsets[row] = row_offsets[row] if supply > flow else COARSE_INFINITY
            column_masks[column], open_columns[open_count] = flow - demand >> 63, column
            open_count += demand > flow
            slot += flow > 0


@compile_inline
def build_tree(state: SolverState) -> None:
    """Compute paths and potentials. In reverse order, each arc adds the node that it saturated."""
    optimise_for_size()
    first_row, potentials, saturates_row = state.first_row, state.potentials, state.scratch
    last_slot = state.rows + state.columns - 2
    store_lanes(potentials + (first_row - LANES), _PADDING_POTENTIAL)
    root = state.arcs[last_slot] & SIDE_MASK
    potentials[root] = 0
    for word in range(state.words):
        paths, row_is_child = state.paths + word * state.nodes, 0
        store_lanes(paths + (first_row - LANES), 0)
        paths[root] = 0
        for slot in range(last_slot, -1, -1):
            arc, is_row = state.arcs[slot], saturates_row[slot]
            row, column = get_endpoints(arc)
            child = column + (first_row + row - column) * is_row
            parent, bit = first_row + row + column - child, (slot >> 6 == word) << (slot & 63)
            potentials[child] = potentials[parent] + (arc & ~ARC_MASK) * (1 - 2 * is_row)
            paths[child] = paths[parent] | bit
            row_is_child |= bit * is_row
        state.row_is_child[word] = row_is_child
