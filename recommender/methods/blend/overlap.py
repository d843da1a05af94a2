"""Neighbour weights from direct overlap with the owner: the model for libraries and for small networks.

Every step is monotone: sharing one more item, agreeing more closely, or a higher similarity never lowers a
neighbour's weight, and a higher weight or rating never lowers an item's score.
"""

import numpy as np

from likemind.recommender.methods.blend.content import compute_log_ratio
from likemind.recommender.methods.blend.history import OwnerHistory
from likemind.recommender.methods.blend.item_features import ItemFeatures
from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sparse import (
    EPSILON,
    Floats,
    Indices,
    SparseMatrix,
    get_top_indices,
    sum_by_group,
)

DISAGREEMENT_PER_STAR = 0.15  # the part of a shared item's weight that is lost per star of difference
ITEM_OVERLAP_PRIOR, CREATOR_OVERLAP_PRIOR = 0.3, 0.1
MEAN_OVERLAP_SHARE = 0.1  # of the neighbours' mean overlap, added to each one's
SIZE_PRIOR, SIZE_EXPONENT = 30, 1.5
SIMILARITY_WEIGHT, KEYWORD_WEIGHT = 0.2, 0.2  # per standard deviation
MIN_DEVIATION = 0.05  # keeps a negligible difference between a few neighbours negligible
VOTE_PRIOR = 0.05
FORMAT_COUNT, ERA_COUNT = 8, 6  # the least frequent formats share the last stratum
STRATUM_COUNT = FORMAT_COUNT * ERA_COUNT
UNKNOWN_AGE = 10.0  # years
STRATUM_PRIOR = 1.0  # added to the observed and to the expected overlap in a stratum
TASTE_PRIOR = 3.0  # pseudo-count of reviews that follow the neighbours' distribution
POPULARITY_BIN_COUNT, POPULARITY_BINS_PER_DOUBLING = 13, 1.5


class Strata:
    """A partition of the items by format and by age: under 2, 6, 14, 30 or 62 years, or older."""

    def __init__(self, items: ItemFeatures, now: float, reviews: SparseMatrix) -> None:
        format_counts = np.bincount(items.formats)
        formats = np.flatnonzero(format_counts)
        formats = formats[get_top_indices(format_counts[formats], FORMAT_COUNT - 1)]
        format_numbers = np.full(len(format_counts), FORMAT_COUNT - 1)
        format_numbers[formats] = np.arange(len(formats))
        ages = np.maximum(np.where(np.isnan(items.years), UNKNOWN_AGE, now - items.years), 0)
        eras = np.minimum(np.log2(1 + ages / 2), ERA_COUNT - 1).astype(np.intp)
        self.indices: Indices = format_numbers.take(items.formats) * ERA_COUNT + eras
        """Each item's stratum."""
        self.cell_keys: Indices = (self.indices * reviews.shape[0]).take(reviews.columns)
        """For each cell of `reviews`, its flat index in a matrix of strata by profiles."""
        self.cell_keys += reviews.rows


def compute_neighbour_weights(
    matrices: ProfileMatrices,
    creator_counts: SparseMatrix,
    creator_interests: Floats,
    history: OwnerHistory,
    interests: Floats,
    trust: Floats,
    similarities: Floats,
    strata: Strata,
) -> Floats:
    """Return a weight for each stratum and profile. `trust` is 0 for the owner.

    weight = item overlap * creator overlap * exp(text similarity) / (unshared items + 30) ** 1.5

    These are scaled to the sum of `trust`, and then multiplied by sqrt(observed / expected item overlap) in
    the stratum: a neighbour may share the owner's taste in recent series and not in old non-fiction.
    """
    reviews, ratings = matrices.reviews, matrices.imputed_ratings
    cells = np.flatnonzero((interests > 0).take(reviews.columns))
    columns = reviews.columns[cells]
    own_ratings = np.full(len(interests), 4.0)  # for a wanted item
    own_ratings[history.columns] = history.ratings
    agreement = 1 - DISAGREEMENT_PER_STAR * np.abs(ratings.values[cells] - own_ratings[columns])
    # An item that few neighbours have is stronger evidence.
    item_weights = interests / np.sqrt(np.maximum(trust @ reviews, 1))
    item_weights *= np.count_nonzero(interests) / (interests.sum() + EPSILON)
    shape = STRATUM_COUNT, len(trust)
    keys, key_count = strata.cell_keys, STRATUM_COUNT * len(trust)
    observed = sum_by_group(keys[cells], item_weights[columns] * agreement, key_count).reshape(shape)
    item_overlap = _smooth_overlap(observed.sum(axis=0), trust, ITEM_OVERLAP_PRIOR)
    holder_counts = np.bincount(creator_counts.columns, minlength=len(interests))
    creator_overlap = np.sqrt(creator_interests / np.maximum(holder_counts, 1)) @ creator_counts.T
    unshared_counts = np.bincount(keys, minlength=key_count) - np.bincount(keys[cells], minlength=key_count)
    sizes = unshared_counts.reshape(shape).sum(axis=0) + SIZE_PRIOR
    keywords = matrices.keywords
    cosines = np.where(matrices.has_keywords, keywords.get_row(history.row) @ keywords.T, np.nan)
    weights = (
        trust
        * item_overlap
        * _smooth_overlap(creator_overlap, trust, CREATOR_OVERLAP_PRIOR)
        * np.exp(SIMILARITY_WEIGHT * _standardise_defined(similarities, trust))
        * np.exp(KEYWORD_WEIGHT * _standardise_defined(cosines, trust))
        / sizes**SIZE_EXPONENT
    )
    expected = unshared_counts.reshape(shape) * item_overlap / sizes
    factors = np.sqrt((observed + STRATUM_PRIOR) / (expected + STRATUM_PRIOR))
    return np.asarray(factors * weights * trust.sum() / (weights.sum() or 1))


def compute_overlap_features(
    items: ItemFeatures,
    vote_sums: Floats,
    mean_ratings: Floats,
    support: Floats,
    interests: Floats,
    familiarity: Floats,
) -> dict[str, Floats]:
    """`familiarity` is 1 for an item by a creator whom the owner likes, where neighbours matter less."""
    novelty, is_non_book = 1 - familiarity, ~items.is_book
    votes = np.log(vote_sums + VOTE_PRIOR)
    counts = np.maximum(support, 1)
    log_counts = np.log(counts)
    popularity = np.log1p(log_counts)
    # A creator or franchise is chosen first, and then one of its items.
    group_sums = [sum_by_group(g, support, len(support))[g] for g in (items.creators, items.franchises)]
    shares = np.log(counts / np.maximum(np.maximum(*group_sums), 1))
    own_weights = interests * (support > 0)
    expected_rating = mean_ratings @ support / (support.sum() + EPSILON)
    acclaim = (mean_ratings - expected_rating) @ own_weights / (own_weights.sum() + TASTE_PRIOR)
    return {
        "popularity_new_creator": popularity * novelty,
        "popularity_known_creator": popularity * familiarity,
        "popularity_taste": _score_popularity_taste(log_counts, support, own_weights) * novelty,
        "share_new_creator": shares * novelty,
        "share_known_creator": shares * familiarity,
        "votes_new_creator": votes * novelty,
        "votes_known_creator": votes * familiarity,
        "mean_rating": mean_ratings,
        "mean_rating_taste": mean_ratings * 5 * max(float(acclaim), 0),
        # Friends predict what people watch next far better than what they read next.
        "mean_rating_non_book": mean_ratings * is_non_book,
        "votes_non_book": votes * is_non_book,
    }


def _score_popularity_taste(log_counts: Floats, support: Floats, own_weights: Floats) -> Floats:
    """Return the log ratio of the owner's and the neighbours' shares of items with that many reviewers.

    The running maximum makes it monotone in the number of reviewers.
    """
    bins = np.minimum(
        log_counts * POPULARITY_BINS_PER_DOUBLING / np.log(2) + EPSILON, POPULARITY_BIN_COUNT - 1
    )
    bins = bins.astype(np.intp)
    shares = sum_by_group(bins, support, POPULARITY_BIN_COUNT) + EPSILON
    own_counts = sum_by_group(bins, own_weights, POPULARITY_BIN_COUNT)
    log_ratios = compute_log_ratio(own_counts, float(own_weights.sum()), shares / shares.sum(), TASTE_PRIOR)
    return np.asarray(np.maximum.accumulate(log_ratios)[bins])


def _smooth_overlap(overlap: Floats, trust: Floats, prior: float) -> Floats:
    return np.asarray(overlap + MEAN_OVERLAP_SHARE * (overlap @ trust) / (trust.sum() + EPSILON) + prior)


def _standardise_defined(values: Floats, trust: Floats) -> Floats:
    """Return the z-scores of `values` among the neighbours, and 0 for NaN."""
    is_defined = np.isfinite(values) & (trust > 0)
    if not is_defined.any():
        return np.zeros(len(values))
    defined = values[is_defined]
    return np.where(is_defined, (values - defined.mean()) / np.hypot(defined.std(), MIN_DEVIATION), 0)
