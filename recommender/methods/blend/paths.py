"""Score terms from indirect paths between profiles: the model for large networks of short profiles.

Short profiles rarely share an item with the owner, so evidence passes through the owner's co-raters.
"""

import numpy as np

from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sparse import EPSILON, CosineMatrix, Floats
from likemind.recommender.methods.blend.topics import Topics

# One set of weights, fitted on the tuning cohorts of three data sets.
POPULARITY_WEIGHT, CO_RATER_WEIGHT, ASSOCIATION_WEIGHT = 1.3, 4.7, 4.3
MEAN_RATING_WEIGHT, RESIDUAL_WEIGHT = 0.1, 0.3
# Of a neighbour's affinity, per standard deviation.
SHARED_ITEM_WEIGHT, ITEM_PATH_WEIGHT, KEYWORD_PATH_WEIGHT = 0.33, 0.24, 0.78
KEYWORD_WEIGHT, SIMILARITY_WEIGHT = 0.45, 0.2
AFFINITY_PRIOR = 2.0  # pseudo-count of reviewers with average affinity
BASELINE_COSINE = 0.005  # added to every cosine, so that an owner who shares no item has uniform co-raters


class PathModel:
    """For the owner in `row`. `owned` is 1 for each of the owner's items, and `trust` is 0 for the owner."""

    def __init__(
        self, matrices: ProfileMatrices, topics: Topics, row: int, owned: Floats, trust: Floats
    ) -> None:
        self._matrices, self._topics, self._row = matrices, topics, row
        self._owned, self._trust = owned, trust
        self._support = trust @ matrices.reviews
        self._shared_counts = owned @ matrices.reviews.T
        # The more of the neighbours are co-raters, the more their votes count, and the less the topics.
        self._density = float(np.sqrt((self._shared_counts > 0) @ trust / (trust.sum() + EPSILON)))

    def compute_affinities(self, similarities: Floats) -> Floats:
        """Return each neighbour's affinity to the owner. The mean is 0."""
        matrices, trust = self._matrices, self._trust
        # Each of the owner's items divides the same weight among its reviewers.
        reached = (self._owned / (self._support + 1)) @ matrices.reviews.T
        co_raters = standardise_scores(reached / np.maximum(matrices.sizes, 1) ** 0.25, trust)
        keyword_path = standardise_scores(co_raters @ CosineMatrix(self._topics.keywords), trust)
        keyword_cosines = matrices.keywords.get_row(self._row) @ matrices.keywords.T
        return np.asarray(
            SHARED_ITEM_WEIGHT * co_raters
            + ITEM_PATH_WEIGHT * standardise_scores(co_raters @ matrices.item_cosines, trust)
            + KEYWORD_PATH_WEIGHT * (1 - self._density) * keyword_path
            + KEYWORD_WEIGHT * standardise_scores(keyword_cosines, trust * matrices.has_keywords)
            + SIMILARITY_WEIGHT
            * standardise_scores(np.nan_to_num(similarities), trust * np.isfinite(similarities))
        )

    def score_items(self, affinities: Floats, residuals: Floats) -> Floats:
        matrices, trust, support = self._matrices, self._trust, self._support
        norms = np.sqrt(np.maximum(matrices.sizes, 1))
        cosines = self._shared_counts / (norms * np.sqrt(max(float(self._owned.sum()), 1)))
        weights = trust * (cosines + BASELINE_COSINE) / norms
        mean_weight = weights.sum() / (trust.sum() + EPSILON)
        co_rater_lifts = np.log1p(weights @ matrices.reviews) - np.log1p(mean_weight * support)
        associations = self._topics.keywords.get_row(self._row) @ self._topics.associations
        return np.asarray(
            POPULARITY_WEIGHT * np.log1p(support)
            + CO_RATER_WEIGHT * self._density * co_rater_lifts
            + ASSOCIATION_WEIGHT * (1 - self._density) * associations
            + affinities @ matrices.reviews / (support + AFFINITY_PRIOR)
            + MEAN_RATING_WEIGHT * matrices.score_mean_ratings(trust)
            + RESIDUAL_WEIGHT * residuals
        )


def standardise_scores(scores: Floats, trust: Floats) -> Floats:
    """Return the z-scores among the neighbours, multiplied by `trust`."""
    count = max(float(trust.sum()), EPSILON)
    centred = scores - scores @ trust / count
    return np.asarray(centred * trust / (np.sqrt(centred**2 @ trust / count) + EPSILON))
