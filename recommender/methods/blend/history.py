"""The owner's reviews, dates and shelves as arrays."""

import datetime
from collections.abc import Collection, Mapping

import numpy as np

from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sparse import Floats, Indices, sum_by_group

RECENCY_HALF_RANK = 20  # a review with this many newer ones has half the weight of the newest
WANTED_WEIGHT = 0.3  # of a wanted item in `interests`; the newest 4-star review has 1
MAX_WANTED_SHARE = 0.5  # of the reviews' total weight, so that a long shelf does not outweigh them
DAYS_PER_YEAR = 365.2425


class OwnerHistory:
    """`columns`, `ratings`, `votes`, `dates` and `ranks` have one element for each of the owner's reviews."""

    def __init__(
        self,
        matrices: ProfileMatrices,
        row: int,
        dates: Mapping[str, datetime.date],
        wanted: Collection[str],
        dismissed: Collection[str],
    ) -> None:
        cells = matrices.reviews.rows == row
        self.row = row
        self.item_count = len(matrices.items)
        self.columns = matrices.reviews.columns[cells]
        self.ratings = matrices.imputed_ratings.values[cells]
        self.votes = matrices.votes.values[cells]
        self.dismissed = matrices.get_columns(dismissed)
        review_dates = (dates.get(matrices.items[column]) for column in self.columns.tolist())
        days = np.array([date and date.toordinal() for date in review_dates], np.float64)
        self.dates = 1 + days / DAYS_PER_YEAR
        """In fractional years, or NaN."""
        self.ranks = _rank_descending(np.nan_to_num(days))
        """The number of newer reviews. Undated reviews are the oldest, and ties share their mean rank."""

        weights = self.votes / (1 + self.ranks / RECENCY_HALF_RANK)
        self.interests = self.spread_values(weights)
        """For each item, how strongly it represents the owner's current taste."""
        if len(wanted_columns := matrices.get_columns(wanted)):
            max_weight = MAX_WANTED_SHARE * (weights.sum() + 1) / len(wanted_columns)
            self.interests[wanted_columns] += min(WANTED_WEIGHT, max_weight)

    def estimate_current_year(self, item_years: Floats) -> float:
        """Return the fractional year at which the history ends, or -inf without dates and `item_years`."""
        if len(dates := self.dates[~np.isnan(self.dates)]):
            # Not the maximum, so that one mistyped year does not make every other review old.
            return float(np.sort(dates)[int(0.99 * (len(dates) - 1))])
        return float(np.nanmax(item_years[self.columns], initial=-np.inf)) + 1

    def spread_values(self, values: Floats) -> Floats:
        """Convert one value per review to one per item, with 0 for the items that were not reviewed."""
        return sum_by_group(self.columns, values, self.item_count)


class ReviewedGroups:
    """The items whose group, such as their creator, the owner has reviewed. They are a few of all items."""

    def __init__(self, history: OwnerHistory, groups: Indices) -> None:
        reviewed_groups, self._review_groups = np.unique(groups[history.columns], return_inverse=True)
        self._count, self._item_count = len(reviewed_groups), len(groups)
        numbers = np.full(len(groups), -1)
        numbers[reviewed_groups] = np.arange(self._count)
        numbers = numbers.take(groups)
        self.columns = np.flatnonzero(numbers >= 0)
        self._item_groups = numbers[self.columns]

    def sum_reviews(self, values: Floats) -> Floats:
        """For each of `columns`, sum `values`, one per review, over the owner's reviews in its group."""
        return np.asarray(sum_by_group(self._review_groups, values, self._count)[self._item_groups])

    def find_minimum(self, values: Floats, upper_bound: float) -> Floats:
        """For each of `columns`, return the least of `values`, one per review, in its group."""
        minima = np.full(self._count, upper_bound)
        np.minimum.at(minima, self._review_groups, values)
        return np.asarray(minima[self._item_groups])

    def spread_values(self, values: Floats) -> Floats:
        """Convert one value for each of `columns` to one per item, with 0 for the other items."""
        return sum_by_group(self.columns, values, self._item_count)


def _rank_descending(values: Floats) -> Floats:
    ordered = np.sort(values)
    ascending = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
    return np.asarray(len(values) - ascending)
