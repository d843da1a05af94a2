import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from likemind.recommender.errors import RecommenderError
from likemind.recommender.similarity.solver.bags import MAX_COST, MAX_POINTS, list_rows, make_bag
from likemind.recommender.similarity.solver.bounds import compute_upper_bounds
from likemind.recommender.similarity.solver.cosines import allocate_table, compute_costs
from likemind.recommender.similarity.solver.problem import solve_transport
from likemind.recommender.similarity.solver.simd import LANES
from likemind.recommender.similarity.solver.simplex import NO_PLAN, solve_bags


@st.composite
def generate_problems(draw):
    """Sizes on both sides of a vector and of a word of slots. Few levels give ties and duplicates."""
    rows, columns = (draw(st.sampled_from([1, 2, 3, 15, 16, 17, 20, 32, 33, 70])) for _ in range(2))
    weight_levels, cost_levels = (draw(st.sampled_from([1, 2, 4, 2**20])) for _ in range(2))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    supply, demand = (rng.integers(1, weight_levels + 1, size) for size in (rows, columns))
    return supply, demand, rng.integers(0, cost_levels + 1, (rows, columns)) / cost_levels


def solve_with_linprog(supply, demand, costs):
    sums = np.vstack(
        [np.repeat(np.eye(len(supply)), len(demand), 1), np.tile(np.eye(len(demand)), len(supply))]
    )
    return linprog(costs.ravel(), A_eq=sums, b_eq=np.r_[supply / supply.sum(), demand / demand.sum()]).fun


def convert_to_integers(supply, demand, costs):
    integer_costs = np.zeros((len(supply), len(demand) + -len(demand) % LANES), np.int32)
    integer_costs[: len(supply), : len(demand)] = costs * MAX_COST
    query, other = (make_bag(range(len(weights)), weights.tolist()) for weights in (demand, supply))
    return integer_costs, query, other


@given(generate_problems())
def test_the_plan_is_feasible_and_matches_linprog(problem):
    supply, demand, costs = problem
    plan = solve_transport(*problem)
    assert plan.min() >= 0
    np.testing.assert_allclose(plan.sum(axis=1), supply / supply.sum(), atol=1e-8)
    np.testing.assert_allclose(plan.sum(axis=0), demand / demand.sum(), atol=1e-8)
    assert (plan * costs).sum() == pytest.approx(solve_with_linprog(*problem), abs=1e-7)


@given(generate_problems())
def test_the_transposed_problem_gives_the_same_bits(problem):
    supply, demand, costs = problem
    forward = solve_bags(*convert_to_integers(supply, demand, costs), NO_PLAN)
    assert forward == solve_bags(*convert_to_integers(demand, supply, costs.T), NO_PLAN)


@given(generate_problems())
def test_the_bound_holds_for_any_costs_and_is_tight_for_one_point(problem):
    (upper_bound,) = compute_upper_bounds(*convert_to_integers(*problem))
    (value,) = solve_bags(*convert_to_integers(*problem), NO_PLAN)
    assert upper_bound == value if 1 in problem[2].shape else upper_bound >= value


@pytest.mark.parametrize("shape", [(MAX_POINTS, 3), (3, MAX_POINTS), (300, 300)])
def test_large_problems_match_the_closed_form_on_a_line(shape):
    rng = np.random.default_rng(0)
    sources, sinks = rng.random(shape[0]), rng.random(shape[1])
    costs = (sources[:, None] - sinks) ** 2
    in_order = np.repeat(np.sort(sources), shape[1]) - np.repeat(np.sort(sinks), shape[0])
    plan = solve_transport(np.ones(shape[0]), np.ones(shape[1]), costs)
    assert (plan * costs).sum() == pytest.approx(np.mean(in_order**2), abs=1e-7)


def test_a_batch_of_mixed_sizes_matches_its_bags_solved_alone():
    rng = np.random.default_rng(0)
    costs, query, _ = convert_to_integers(np.ones(200), rng.random(21), rng.random((200, 21)))
    sizes = [200, 0, 1, 44, 45, 3, 130, 0]
    bags = [make_bag(rng.permutation(200)[:size].tolist(), rng.random(size).tolist()) for size in sizes]
    expected = [solve_bags(costs, query, bag, NO_PLAN).item() for bag in bags]
    assert np.isnan(expected).tolist() == [size == 0 for size in sizes]
    np.testing.assert_array_equal(solve_bags(costs, query, bytearray().join(bags), NO_PLAN), expected)


def test_costs_are_shared_by_repeated_words_and_survive_hash_collisions():
    table = allocate_table(513, 5)
    table[:, :5] = np.random.default_rng(0).normal(size=(513, 5))
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    rows, columns = [0, 7, 256, 7, 512, 0], [7, 3, 100]  # 0, 256 and 512 have the same bucket
    bags = make_bag(rows[:3], [1] * 3) + make_bag(rows[3:], [1] * 3)
    costs = compute_costs(table, bags, table, make_bag(columns, [1] * 3))
    cost_rows = list_rows([bags[: len(bags) // 2], bags[len(bags) // 2 :]])
    assert cost_rows[1] == cost_rows[3]
    np.testing.assert_allclose(
        costs[cost_rows, :3] / MAX_COST * 2, 1 - table[rows] @ table[columns].T, atol=1e-6
    )


def test_weights_of_any_scale_are_renormalised():
    plan = solve_transport([1e308, 0, 1e308, 1e-300], [0.4999, 0.4999], [[0, 1], [0, 0], [1, 0], [1, 1]])
    np.testing.assert_allclose(plan, [[0.5, 0], [0, 0], [0, 0.5], [0, 0]], atol=1e-9)


@pytest.mark.parametrize(
    ("supply", "demand", "costs", "cause"),
    [
        ([1, 1], [1], [[1]], "do not fit"),
        ([1], [1], [[np.nan]], "costs must be finite"),
        ([1], [np.inf], [[1]], "weights must be"),
        ([2, -1], [1], [[1], [1]], "weights must be"),
        ([0], [1], [[1]], "weights must be"),
        ([], [], np.empty((0, 0)), "weights must be"),
        (np.ones(MAX_POINTS + 1), [1], np.ones((MAX_POINTS + 1, 1)), "at most 4,096"),
    ],
)
def test_an_invalid_problem_is_rejected(supply, demand, costs, cause):
    with pytest.raises(RecommenderError, match=cause):
        solve_transport(supply, demand, costs)


def test_the_pivot_limit_raises_an_error(tmp_path):
    code = """from likemind.recommender.similarity.solver import problem, simplex
simplex._PIVOTS_PER_NODE = 0
problem.solve_transport([1, 1], [1, 1], [[1, 2], [1, 9]])"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert "RecommenderError: the transport solver reached its pivot limit" in result.stderr
