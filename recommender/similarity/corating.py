"""The cosine of two users' ratings on the items that both rated: the paper's ratings-based similarity."""

import numpy as np

from likemind.recommender.methods.equation1 import Floats, Indices, ItemRatingIndex
from likemind.recommender.similarity.solver.jit import compile_kernel


def compute_corated_cosine(index: ItemRatingIndex) -> Floats:
    """Return the cosine of each pair of users. It is 0 only where they have no co-rated item."""
    user_count = len(index.counts)
    cosines = np.zeros((user_count, user_count))
    first_entries = np.repeat(index.starts[:-1], np.diff(index.starts))  # of each entry's item
    by_user = np.argsort(index.raters.astype(np.min_scalar_type(user_count)), kind="stable")
    sums, coraters = np.zeros((user_count, 3)), np.empty(user_count + 1, np.intp)
    _fill_cosines(cosines, index.raters, index.stars, index.counts, by_user, first_entries, sums, coraters)
    return cosines


@compile_kernel
def _fill_cosines(
    cosines: Floats,
    raters: Indices,
    ratings: Floats,
    counts: Indices,
    by_user: Indices,
    first_entries: Indices,
    sums: Floats,
    coraters: Indices,
) -> None:
    """Pair each user with the earlier raters of their items: an item's raters are in ascending order.

    An unsigned index avoids numba's check for a negative one.
    """
    start = 0
    for user in range(len(counts)):
        corater_count = 0
        for own_entry in by_user[start : start + counts[user]]:
            own_rating = ratings[own_entry]
            for entry in range(np.uint64(first_entries[own_entry]), np.uint64(own_entry + 1)):
                other, rating = np.uint64(raters[entry]), ratings[entry]
                coraters[np.uint64(corater_count)] = other
                corater_count += sums[other, 0] == 0  # ratings are positive
                sums[other, 0] += own_rating * rating
                sums[other, 1] += own_rating * own_rating
                sums[other, 2] += rating * rating
        for position in range(corater_count):
            other = np.uint64(coraters[position])
            cosine = sums[other, 0] / np.sqrt(sums[other, 1] * sums[other, 2])
            cosines[user, other] = cosines[other, user] = cosine
            sums[other, 0] = sums[other, 1] = sums[other, 2] = 0
        start += counts[user]
