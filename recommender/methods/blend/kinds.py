"""Balances the kinds of item in one list.

The weights were fitted on lists of one kind, so they say nothing about a book's score against a film's.
"""

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.methods.blend.item_features import ItemFeatures
from likemind.recommender.methods.blend.sparse import Floats, sum_by_group

KIND_PRIOR = 3.0  # pseudo-count of the owner's reviews that follow the neighbours' distribution
SHARE_PRIOR = 0.05  # added to both shares, which bounds the offset of a kind with few items


def compute_kind_offsets(
    items: ItemFeatures, scores: Floats, interests: Floats, support: Floats, is_candidate: NDArray[np.bool_]
) -> Floats:
    """Return the log ratio of the kind's share of `interests` to its share of the softmax of `scores`.

    Only kinds with a candidate count. The offset is 0 if there is one such kind, and for an item without one.
    """
    count, columns = len(scores), np.flatnonzero(is_candidate & items.has_kind)
    kinds = items.kinds[columns]
    if (kinds == kinds[:1]).all():
        return np.zeros(count)
    odds = sum_by_group(kinds, np.exp(scores[columns] - scores[columns].max()), count)
    neighbour_counts = sum_by_group(kinds, support[columns], count)
    own_counts = sum_by_group(items.kinds, interests, count) * (neighbour_counts > 0)
    own_counts += KIND_PRIOR * neighbour_counts / neighbour_counts.sum()
    ratios = (own_counts / own_counts.sum() + SHARE_PRIOR) / (odds / odds.sum() + SHARE_PRIOR)
    return np.asarray(np.log(ratios)[items.kinds])
