"""The solver's state for one transport problem, and the bit layout of its arcs and flows.

Rows supply mass and columns demand it. Nodes are the columns, padded to whole lanes, then the rows. A basis
is a spanning tree whose arcs occupy numbered slots. Costs and flows carry their index in their low bits, so
that one minimum gives both the value and its index.
"""

from typing import NamedTuple

import numpy as np

from likemind.recommender.similarity.solver.bags import MAX_POINTS, SIDE_BITS
from likemind.recommender.similarity.solver.jit import compile_inline
from likemind.recommender.similarity.solver.pointers import Pointer, get_pointer
from likemind.recommender.similarity.solver.simd import LANES, count_significant_bits

ARC_BITS = 2 * SIDE_BITS  # an exact cost is followed by its row and column
SLOT_BITS = SIDE_BITS + 1  # a flow is followed by its slot
MASS_SHIFT = SLOT_BITS + SIDE_BITS + 2  # leaves bits between them for the perturbation, of either sign
ARC_MASK, SLOT_MASK, SIDE_MASK = (1 << ARC_BITS) - 1, (1 << SLOT_BITS) - 1, MAX_POINTS - 1
COARSE_SHIFT = 4  # a coarse cost is cost << 4, with its row and column in place of its low bits
COARSE_INFINITY = 1 << 30  # exceeds any coarse cost, yet one can be added to it

_NODE_BUFFER_COUNT = 10  # buffers of one cell per node that precede `paths`


class SolverState(NamedTuple):
    rows: int
    columns: int
    first_row: int  # the node of row 0, which is also the row stride of `costs`
    nodes: int  # padded to whole lanes
    words: int  # the length of a set of slots, in 64-bit words
    column_bits: int  # the bits of a coarse cost that hold its column
    value_mask: int  # the bits of a coarse cost above its row and column
    costs: Pointer  # 32-bit, by row of the table and then by column
    table_rows: Pointer  # by row: its row in `costs`
    potentials: Pointer  # by node; an arc's reduced cost is cost + row's - column's
    residuals: Pointer  # by node: the mass that the initial basis has not assigned yet
    flows: Pointer  # by slot
    arcs: Pointer  # by slot: the cost with its row and column
    row_is_child: Pointer  # the set of slots whose row is further from the root than their column
    cycle: Pointer  # the set of slots that a pivot changes
    decreasing: Pointer  # the slots of the cycle whose flow decreases
    coarse_potentials: Pointer  # 32-bit, by node
    scratch: Pointer  # 32-bit, four for each node
    paths: Pointer  # by word, then by node: the set of slots on the node's path to the root
    coarse_costs: Pointer  # 32-bit, by strip of LANES columns, then by row and lane


@compile_inline
def get_workspace_size(rows: int, columns: int) -> int:
    """Return the number of 64-bit cells that `make_state` needs for a problem of up to this size."""
    nodes = rows + columns + 2 * LANES
    return (_NODE_BUFFER_COUNT + (nodes >> 6) + 1) * nodes + rows * (columns + LANES) // 2


@compile_inline
def make_state(workspace: Pointer, costs: Pointer, supply: Pointer, demand: Pointer) -> SolverState:
    rows, columns = supply[0], demand[0]
    first_row = columns + LANES - 1 & -LANES
    nodes, words = first_row + rows + LANES - 1 & -LANES, rows + columns + 62 >> 6
    column_bits = count_significant_bits(first_row - 1)
    return SolverState(
        rows=rows,
        columns=columns,
        first_row=first_row,
        nodes=nodes,
        words=words,
        column_bits=column_bits,
        value_mask=-1 << column_bits + count_significant_bits(rows - 1),
        costs=costs,
        table_rows=supply + 1,
        potentials=workspace,
        residuals=workspace + nodes,
        flows=workspace + 2 * nodes,
        arcs=workspace + 3 * nodes,
        row_is_child=workspace + 4 * nodes,
        cycle=workspace + 5 * nodes,
        decreasing=workspace + 6 * nodes,
        coarse_potentials=get_pointer(workspace + 7 * nodes, np.int32),
        scratch=get_pointer(workspace + 8 * nodes, np.int32),
        paths=workspace + _NODE_BUFFER_COUNT * nodes,
        coarse_costs=get_pointer(workspace + (_NODE_BUFFER_COUNT + words) * nodes, np.int32),
    )


@compile_inline
def pack_arc(state: SolverState, row: int, column: int) -> int:
    cost: int = state.costs[state.table_rows[row] * state.first_row + column]
    return (cost << ARC_BITS) + (row << SIDE_BITS) + column


@compile_inline
def get_endpoints(arc: int) -> tuple[int, int]:
    return arc >> SIDE_BITS & SIDE_MASK, arc & SIDE_MASK


@compile_inline
def get_coarse_endpoints(state: SolverState, arc: int) -> tuple[int, int]:
    return (arc & ~state.value_mask) >> state.column_bits, arc & ~(-1 << state.column_bits)


@compile_inline
def get_mass(flow: int) -> int:
    """Return a flow's mass, without its slot and the perturbation."""
    return flow + (1 << MASS_SHIFT - 1) >> MASS_SHIFT
