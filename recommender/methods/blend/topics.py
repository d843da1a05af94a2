"""Which keywords go with which items, learnt from the held profiles.

People who write "Seattle" review the same hotels, and people who write "spotless" do not. The first word is
topical, and says more about a person than its rarity shows.
"""

import numpy as np

from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sparse import EPSILON, Floats, Indices, SparseMatrix, sum_by_group

MAX_PROFILE_SIZE = 64  # a longer profile's keywords say little about any one of its items
PAIR_PRIOR = 0.5  # pseudo-count of the observed and the expected pairs of co-raters
MIN_TOPICALITY = 0.1
MIN_LOG_LIFT = 0.6  # a weaker association of a keyword with an item is taken for chance
NORM_PRIOR = 0.5


class Topics:
    def __init__(self, matrices: ProfileMatrices, trust: Floats) -> None:
        """Profiles with `trust` below 1 are in a clique, and contribute nothing."""
        keywords, sizes = matrices.keywords, matrices.sizes
        is_counted = (trust == 1) & (sizes <= MAX_PROFILE_SIZE)
        cells = np.flatnonzero(is_counted[keywords.rows] & (keywords.values > 0))
        rows, words = keywords.rows[cells], keywords.columns[cells]
        counts = _count_cooccurrences(matrices, rows, words)
        supports = is_counted @ matrices.reviews
        item_shares = supports / (supports.sum() + EPSILON)
        word_count = keywords.shape[1]
        review_counts = sum_by_group(words, sizes[rows], word_count)

        # Pairs of a keyword's writers who review the same item, each item's weighted by 1 / support.
        observed_pairs = sum_by_group(
            counts.rows, counts.values * (counts.values - 1) / supports[counts.columns], word_count
        )
        review_pairs = review_counts**2 - sum_by_group(words, sizes[rows] ** 2, word_count)
        expected_pairs = review_pairs * np.maximum(supports - 1, 0).sum() / (supports.sum() ** 2 + EPSILON)
        topicality = np.maximum(np.log((observed_pairs + PAIR_PRIOR) / (expected_pairs + PAIR_PRIOR)), 0)
        weights = np.sqrt(keywords.values * (topicality + MIN_TOPICALITY)[keywords.columns])
        self.keywords = keywords.replace_values(weights).normalise_rows()
        """Profiles by keywords, in unit rows that favour topical words."""

        expected_counts = review_counts[counts.rows] * item_shares[counts.columns]
        log_lifts = np.log((counts.values + 1) / (expected_counts + 1))
        lifts = counts.replace_values(np.maximum(log_lifts - MIN_LOG_LIFT, 0))
        norms = np.sqrt(lifts.T.squared_norms) + NORM_PRIOR
        self.associations = lifts.replace_values(lifts.values / norms[lifts.columns])
        """Keywords by items: how much more often the item's reviewers write the word than others do."""


def _count_cooccurrences(matrices: ProfileMatrices, rows: Indices, words: Indices) -> SparseMatrix:
    """Return keywords by items: the number of profiles with both, given each profile's `rows` and `words`."""
    reviews, width = matrices.reviews, max(matrices.reviews.shape[1], 1)
    pairs = np.repeat(words * width, matrices.sizes[rows].astype(np.intp))
    pairs += reviews.columns[reviews.find_cells(rows)]
    cells, counts = np.unique(pairs, return_counts=True)
    shape = matrices.keywords.shape[1], matrices.reviews.shape[1]
    return SparseMatrix(*np.divmod(cells, width), counts.astype(np.float64), shape)
