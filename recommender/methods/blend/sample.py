"""A dense submatrix of bounded size, for clique detection."""

from functools import cached_property

import numpy as np

from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sparse import (
    Floats,
    Indices,
    SparseMatrix,
    get_spaced_indices,
    get_top_indices,
)

MAX_PROFILE_COUNT = 513  # the default `max_ratings`, and the owner
MAX_ITEM_COUNT = 1024
MAX_WORD_COUNT = 2048
MIN_COLUMN_COUNT = 2  # a column with one entry connects no two profiles


class DenseSample:
    def __init__(self, matrices: ProfileMatrices) -> None:
        self._matrices = matrices
        self.rows = get_spaced_indices(len(matrices.profiles), MAX_PROFILE_COUNT)
        self.items = _select_frequent_columns(matrices.reviews, self.rows, MAX_ITEM_COUNT)
        """Column indices, by descending review count."""
        self.sizes: Floats = matrices.sizes[self.rows].astype(np.float32)

    @cached_property
    def by_items(self) -> Floats:
        return self._matrices.item_cosines.to_dense(self.rows, self.items)

    @cached_property
    def by_keywords(self) -> Floats:
        words = _select_frequent_columns(self._matrices.has_word, self.rows, MAX_WORD_COUNT)
        return self._matrices.keyword_cosines.to_dense(self.rows, words)


def _select_frequent_columns(matrix: SparseMatrix, rows: Indices, count: int) -> Indices:
    """Return the `count` columns of the binary `matrix` with the most entries in `rows`."""
    is_sampled = np.zeros(matrix.shape[0])
    is_sampled[rows] = 1
    entry_counts = is_sampled @ matrix
    shared = np.flatnonzero(entry_counts >= MIN_COLUMN_COUNT)
    return shared[get_top_indices(entry_counts[shared], count)]
