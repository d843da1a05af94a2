"""Transport problems with arbitrary costs. The input is validated here: compiled code checks nothing."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likemind.recommender.errors import RecommenderError
from likemind.recommender.similarity.solver.bags import MAX_COST, TOTAL_MASS, make_bag
from likemind.recommender.similarity.solver.simd import LANES
from likemind.recommender.similarity.solver.simplex import solve_bags


def solve_transport(supply: ArrayLike, demand: ArrayLike, costs: ArrayLike) -> NDArray[np.float64]:
    """Return the minimum-cost flow from `supply` to `demand`, which are both normalised to sum 1.

    Costs are rounded to 2^-25 of their range, and masses to 2^-35; that problem is solved exactly.
    """
    supply, demand, costs = (np.asarray(values, np.float64) for values in (supply, demand, costs))
    if supply.ndim != 1 or demand.ndim != 1 or costs.shape != (len(supply), len(demand)):
        raise RecommenderError(
            f"costs of shape {costs.shape} do not fit weights of {supply.shape} and {demand.shape}"
        )
    for weights in (supply, demand):
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise RecommenderError("weights must be finite, none below zero and at least one above")
    if not np.isfinite(costs).all():
        raise RecommenderError("costs must be finite")

    rows, columns = np.flatnonzero(supply), np.flatnonzero(demand)
    sources = make_bag(range(len(rows)), (supply[rows] / supply.max()).tolist())
    sinks = make_bag(range(len(columns)), (demand[columns] / demand.max()).tolist())
    halves = costs[np.ix_(rows, columns)] / 2  # so that their range cannot overflow
    scaled_costs = (halves - halves.min()) / (np.ptp(halves) or 1) * MAX_COST
    integer_costs = np.zeros((len(rows), len(columns) + -len(columns) % LANES), np.int32)
    integer_costs[:, : len(columns)] = np.rint(scaled_costs)
    flows = np.empty((len(rows) + len(columns) - 1, 3), np.int64)
    solve_bags(integer_costs, sinks, sources, flows)
    source, sink, mass = flows.T
    plan = np.zeros(costs.shape)
    plan[rows[source], columns[sink]] = mass / TOTAL_MASS
    return plan
