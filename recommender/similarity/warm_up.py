"""Loads the kernels that gossip runs, so that a caller can do so before it takes a lock."""

from functools import cache


@cache
def load_kernels() -> None:
    """Import numba, and read the kernels from its cache or compile them. The latter takes seconds."""
    from likemind.recommender.similarity.index import solve_from_vectors
    from likemind.recommender.similarity.sketches import KEYS_OFFSET, compare_sketches
    from likemind.recommender.similarity.solver.bags import make_bag
    from likemind.recommender.similarity.solver.cosines import allocate_table

    solve_from_vectors(allocate_table(1, 1), make_bag([0], [1]), make_bag([0], [1]))
    compare_sketches(bytes(2 * KEYS_OFFSET), [])
