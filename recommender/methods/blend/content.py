"""Score features that compare an item's metadata with the owner's history. All are 0 without metadata."""

import numpy as np

from likemind.recommender.methods.blend.history import OwnerHistory, ReviewedGroups
from likemind.recommender.methods.blend.item_features import ItemFeatures
from likemind.recommender.methods.blend.profile_matrices import MEAN_RATING
from likemind.recommender.methods.blend.sparse import EPSILON, Floats, Indices, sum_by_group

# The owner's mean rating of a creator or series at which familiarity counts not at all, and in full.
DISLIKED_RATING, LIKED_RATING = 2.0, 3.5
MAX_NETWORK_SIZE = 100  # the prior was fitted on clubs up to about this size, and is not extrapolated
MAX_REVIEW_AGE = 10.0  # years
UNDATED_REVIEW_AGE = 3.0  # years
MAX_SERIES_DELAY = 5.0  # years
FORMAT_PRIOR = 3.0  # pseudo-count of reviews that follow the neighbours' distribution
AGE_PRIOR = 2.0
NEW_RELEASE_YEARS = 2.0
# The distribution of log(1 + age in years) is estimated on a grid, with a Gaussian kernel.
_BINS_PER_UNIT, _BIN_COUNT, _BANDWIDTH = 8, 49, 0.4
_GRID = np.arange(_BIN_COUNT) / _BINS_PER_UNIT
_KERNEL = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / _BANDWIDTH) ** 2)
_KERNEL /= _KERNEL.sum(axis=0)


def compute_content_features(
    items: ItemFeatures, history: OwnerHistory, support: Floats, neighbour_count: int
) -> dict[str, Floats]:
    """Return one value per item for each feature. `support` is each item's number of reviewers."""
    now = history.estimate_current_year(items.years)
    review_ages = np.nan_to_num(np.maximum(now - history.dates, 0), nan=UNDATED_REVIEW_AGE)
    franchises = ReviewedGroups(history, items.franchises)
    creator_features = _compute_creator_features(items, history, review_ages, neighbour_count)
    age_ratios, newness = _score_years(items.years, history, support, now, review_ages)
    return {
        **creator_features,
        **_compute_series_features(items, history, now, review_ages),
        "franchise": franchises.spread_values(_score_recent_votes(history, franchises)),
        "format": _score_format(items.formats, history.interests, support),
        "title_words": _score_title_words(items, history.interests),
        "item_age_new_creator": age_ratios * (1 - creator_features["creator"]),
        "item_age_known_creator": age_ratios * creator_features["creator"],
        "new_release": newness,
    }


def _compute_creator_features(
    items: ItemFeatures, history: OwnerHistory, review_ages: Floats, neighbour_count: int
) -> dict[str, Floats]:
    creators = ReviewedGroups(history, items.creators)
    recency = 1 / (1 + history.ranks / 30)
    familiarity = _score_familiarity(history, creators)
    min_ages = creators.find_minimum(review_ages, MAX_REVIEW_AGE)
    features = {
        "creator": familiarity,
        # A larger network offers more unfamiliar items, so each of them is less likely to be chosen.
        "creator_network_size": familiarity * np.log(np.clip(neighbour_count, 1, MAX_NETWORK_SIZE)),
        "creator_count": _score_recent_votes(history, creators),
        "creator_recency": familiarity * np.log((MAX_REVIEW_AGE + 0.2) / (min_ages + 0.2)),
        "creator_rating": creators.sum_reviews(recency * (history.ratings - MEAN_RATING))
        / (creators.sum_reviews(recency) + 0.1),
    }
    dismissal_counts = np.bincount(items.creators[history.dismissed], minlength=history.item_count)
    return {
        **{name: creators.spread_values(values) for name, values in features.items()},
        "creator_dismissals": -np.log1p(dismissal_counts[items.creators]),
    }


def _compute_series_features(
    items: ItemFeatures, history: OwnerHistory, now: float, review_ages: Floats
) -> dict[str, Floats]:
    series = ReviewedGroups(history, items.series)
    familiarity, positions = _score_familiarity(history, series), items.positions[series.columns]
    # The years for which the owner could have continued with this volume, and has not.
    delays = np.fmin(
        series.find_minimum(review_ages, MAX_SERIES_DELAY),
        np.maximum(now - items.years[series.columns] - 0.5, 0),
    )
    recency = np.minimum(series.sum_reviews(1 / (1 + history.ranks / 5)), 1)
    return {
        "series": series.spread_values(familiarity * np.log((MAX_SERIES_DELAY + 2) / (delays + 1))),
        "series_recency": series.spread_values(familiarity * recency * (positions == np.floor(positions))),
    }


def _score_familiarity(history: OwnerHistory, groups: ReviewedGroups) -> Floats:
    """Return 1 for an item whose group the owner likes, and 0 if they dislike it."""
    mean_ratings = groups.sum_reviews(history.ratings) / groups.sum_reviews(np.ones(len(history.ratings)))
    return np.clip((mean_ratings - DISLIKED_RATING) / (LIKED_RATING - DISLIKED_RATING), 0, 1)


def _score_recent_votes(history: OwnerHistory, groups: ReviewedGroups) -> Floats:
    """Return the log of the owner's recency-weighted votes for the item's group, or 0 if they dislike it."""
    vote_sums = groups.sum_reviews(history.votes / (1 + history.ranks / 10))
    return np.asarray(np.log1p(5 * vote_sums) * (_score_familiarity(history, groups) > 0))


def _score_format(formats: Indices, interests: Floats, support: Floats) -> Floats:
    """Return the log ratio of the share of the item's format in the owner's and the neighbours' reviews."""
    neighbour_counts = sum_by_group(formats, support + EPSILON, len(formats))[formats]
    neighbour_shares = neighbour_counts / (support + EPSILON).sum()
    own_counts = sum_by_group(formats, interests, len(formats))[formats]
    return compute_log_ratio(own_counts, float(interests.sum()), neighbour_shares, FORMAT_PRIOR)


def _score_title_words(items: ItemFeatures, interests: Floats) -> Floats:
    """Naive Bayes: sum each word's log ratio of observed to expected count in the owner's titles."""
    words = items.title_words
    expected = words.column_sums * interests.sum() / max(len(interests), 1)
    log_ratios = np.log((interests @ words + 1) / (expected + 1))
    return np.asarray(log_ratios @ words.T / np.sqrt(np.maximum(words.squared_norms, 1)))


def _score_years(
    years: Floats, history: OwnerHistory, support: Floats, now: float, review_ages: Floats
) -> tuple[Floats, Floats]:
    """Return how typical each item's age is of items when the owner reviewed them, and how new it is."""
    has_year = ~np.isnan(years)
    if not (np.isfinite(now) and has_year.any()):
        return np.zeros(len(years)), np.zeros(len(years))
    signed_ages = now - np.where(has_year, years + 0.5, now)
    ages = np.maximum(signed_ages, 0)
    # The history says nothing about items that were released after its end, so they get no bonus.
    applicability = has_year * np.clip(signed_ages + 1.5, 0, 1)
    bins = _bin_ages(ages)
    neighbour_shares = _KERNEL @ sum_by_group(bins, support * has_year, _BIN_COUNT) + EPSILON
    neighbour_shares /= neighbour_shares.sum()
    weights = has_year[history.columns] * history.votes / (1 + history.ranks / 40) ** 2
    own_counts = _KERNEL @ sum_by_group(_bin_ages(ages[history.columns] - review_ages), weights, _BIN_COUNT)
    log_ratios = compute_log_ratio(own_counts, weights.sum(), np.maximum(neighbour_shares, 1e-3), AGE_PRIOR)
    return applicability * log_ratios[bins], applicability * np.exp(-ages / NEW_RELEASE_YEARS)


def _bin_ages(ages: Floats) -> Indices:
    bins = np.rint(np.log1p(np.maximum(ages, 0)) * _BINS_PER_UNIT)
    return np.minimum(bins, _BIN_COUNT - 1).astype(np.intp)


def compute_log_ratio(counts: Floats, total: float, base_shares: Floats, prior: float) -> Floats:
    """Return log(share / `base_shares`), where the share `counts / total` is shrunk towards the base."""
    return np.asarray(np.log((counts / base_shares + prior) / (total + prior)))
