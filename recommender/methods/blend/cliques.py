"""Shilling detection: finds groups of profiles that promote one item, and reduces their weight.

Genuine reviewers of an item have slightly similar keywords, since each wrote about it. Profiles that add its
rating to copied keywords do not, and copies of one signature are far too similar. Profiles without keywords
are tested on their ratings alone.
"""

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sample import DenseSample
from likemind.recommender.methods.blend.sparse import Floats, compute_median
from likemind.recommender.profile import MAX_RATING

Mask = NDArray[np.bool_]

CHECKED_ITEM_COUNT = 128  # the most reviewed; several times the filler items that a clique rates
MIN_CLIQUE_SIZE = 10
MAX_CLIQUE_COUNT = 4
CLIQUE_WEIGHT = 2.0
UNANIMOUS_SHARE = 0.9  # the share of five stars
SIGNIFICANCE_LEVEL = 1e-3
LOCKSTEP_COSINE, LOCKSTEP_RATIO = 0.2, 3.0  # of the group's other items, and over that of outsiders
CLONE_COSINE, CLONE_RATIO = 0.3, 3.0  # of the group's keywords, and over the median
MIN_GROUP_SIZE, MIN_GROUP_COUNT = 4, 8  # to estimate the median similarity of a group


def compute_trust(matrices: ProfileMatrices) -> Floats:
    """Return each profile's weight: 1, or its share of `CLIQUE_WEIGHT`."""
    weights = np.ones(len(matrices.profiles))
    has_keywords = matrices.keywords.squared_norms > 0
    if has_keywords.sum() <= MIN_CLIQUE_SIZE:
        return weights
    sample = DenseSample(matrices)
    checked = sample.items[:CHECKED_ITEM_COUNT]
    is_max_rating = matrices.stars == MAX_RATING
    ratings = matrices.imputed_ratings.select_block(sample.rows, checked).to_dense()
    # Largest clique first: its filler items look suspicious too, until its members are excluded.
    for _ in range(MAX_CLIQUE_COUNT):
        kept = weights[sample.rows] == 1
        keyword_rows, keywordless_rows = kept & has_keywords[sample.rows], kept & ~has_keywords[sample.rows]
        if keyword_rows.sum() <= max(keywordless_rows.sum(), MIN_CLIQUE_SIZE) or not len(checked):
            break
        keyword_groups, keywordless_groups = (
            _ReviewerGroups(sample, ratings, keyword_rows),
            _ReviewerGroups(sample, ratings, keywordless_rows),
        )
        unlikely = is_max_rating.mean() ** keywordless_groups.sizes < SIGNIFICANCE_LEVEL
        is_suspect = keywordless_groups.unanimous & (keywordless_groups.sizes >= MIN_CLIQUE_SIZE)
        is_clique = is_suspect & unlikely | keywordless_groups.find_lockstep(is_suspect, kept)
        sizes = np.stack(
            [
                keywordless_groups.sizes * is_clique,
                _estimate_fake_counts(sample, keyword_groups, keyword_rows),
            ]
        )
        if sizes.max() < MIN_CLIQUE_SIZE:
            break
        clique_has_keywords, item = divmod(int(sizes.argmax()), len(checked))
        clique = (matrices.reviews.T.get_row(int(checked[item])) > 0) & (has_keywords == clique_has_keywords)
        weights[clique] = np.minimum(weights[clique], CLIQUE_WEIGHT / clique.sum())
    return weights


class _ReviewerGroups:
    """For each checked item, its reviewers among the rows in `mask`."""

    def __init__(self, sample: DenseSample, ratings: Floats, mask: Mask) -> None:
        self._sample = sample
        self.members = ((ratings > 0) & mask[:, None]).astype(np.float32)
        self.sizes = self.members.sum(axis=0)
        self.pairs = np.maximum(self.sizes * (self.sizes - 1), 1)
        self.unanimous = (ratings[mask] == MAX_RATING).sum(axis=0) >= UNANIMOUS_SHARE * self.sizes

    def find_lockstep(self, is_tested: Mask, active_rows: Mask) -> Mask:
        """Return the tested groups whose other items overlap far more than those of the rows outside."""
        if not is_tested.any():
            return is_tested
        cosines, mask = self._sample.by_items, active_rows.astype(np.float32)
        inside = (self.members * (cosines @ self.members)).sum(axis=0)
        row_sums = cosines @ mask
        outsiders = np.maximum(mask.sum() - self.sizes, 1)
        outside = (row_sums @ mask - 2 * row_sums @ self.members + inside) / outsiders**2
        shares = 1 / np.maximum(self._sample.sizes, 1)
        item_contribution = (np.sqrt(shares) @ self.members) ** 2 - shares @ self.members
        overlap: Floats = (inside - item_contribution) / self.pairs
        return np.asarray(is_tested & (overlap > np.maximum(LOCKSTEP_COSINE, LOCKSTEP_RATIO * outside)))


def _estimate_fake_counts(sample: DenseSample, groups: _ReviewerGroups, keyword_rows: Mask) -> Floats:
    """Estimate each group's number of fake members, from the similarity of their keywords."""
    compared = groups.sizes >= MIN_GROUP_SIZE
    if compared.sum() < MIN_GROUP_COUNT:
        return np.zeros(len(compared))
    excess, deviation = _compute_excess_cosines(sample.by_keywords, keyword_rows.astype(np.float32))
    similarity = (groups.members * (excess @ groups.members)).sum(axis=0) / groups.pairs
    standard_error = deviation * np.sqrt(2 / groups.pairs)
    median_similarity = compute_median(similarity[compared])
    # Similarity is relative to the mean, so its expectation tends to 0 as a group grows to all rows.
    expected = median_similarity * (1 - groups.sizes / keyword_rows.sum()) ** 2

    is_measurable = expected > 3 * standard_error
    # More suspicious ratings lower the threshold for the keyword evidence.
    is_too_dissimilar = (
        (similarity + 3 * standard_error < 0.3 * expected)
        | groups.unanimous
        & (similarity + standard_error < 0.4 * expected)
        & (similarity < 2 * standard_error)
        | groups.find_lockstep(is_measurable & (similarity < 0.6 * expected), keyword_rows)
    )
    is_too_similar = similarity > max(CLONE_COSINE, CLONE_RATIO * median_similarity)
    is_too_dissimilar &= is_measurable
    # Only pairs of genuine reviewers are similar, so the mean is proportional to the square of their share.
    genuine_share = np.sqrt(
        np.divide(
            np.maximum(similarity, 0), expected, out=np.ones(len(standard_error)), where=is_too_dissimilar
        )
    )
    return np.asarray(groups.sizes * np.where(is_too_similar, 1, 1 - genuine_share))


def _compute_excess_cosines(cosines: Floats, mask: Floats) -> tuple[Floats, float]:
    """Return the double-centred `cosines` of the rows in `mask`, and their standard deviation."""
    count = mask.sum()
    means = cosines @ mask / (count - 1)
    offsets = means - means @ mask / count / 2
    excess = (cosines - offsets - offsets[:, None]) * mask * mask[:, None]
    np.fill_diagonal(excess, 0)
    return excess, float(np.linalg.norm(excess) / count)
