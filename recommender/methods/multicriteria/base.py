"""The base class of the five recommenders: converts a neighbourhood to a table, and estimates back."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.criteria import label_codes, make_criterion_names
from likemind.recommender.interfaces import Prediction, Reasons, Scorer
from likemind.recommender.methods.multicriteria.criteria_table import (
    CriteriaSource,
    CriteriaTable,
    Floats,
    Indices,
)
from likemind.recommender.profile import MAX_RATING, MIN_RATING, Neighbourhood

MAX_REASON_COUNT = 5


class CriteriaEstimates(NamedTuple):
    values: Floats
    """For each item, the stars and then the criteria, not yet clipped."""
    has_support: NDArray[np.bool_]
    """False where the estimate is the biases alone."""


type Estimator = Callable[[int, Indices], CriteriaEstimates]
"""Takes a user index and item indices."""


@dataclass(frozen=True)
class MultiCriteriaRecommender(ABC):
    """Ranks by predicted stars. A review with no criteria still counts by its stars."""

    criteria: CriteriaSource = "auto"

    @abstractmethod
    def fit_table(self, table: CriteriaTable) -> Estimator:
        """Fit an estimator for every user in `table`."""

    def fit(self, neighbourhood: Neighbourhood) -> Scorer:
        table = CriteriaTable([neighbourhood.owner, *neighbourhood.neighbours], self.criteria)
        return _OwnerScorer(neighbourhood, table, self.fit_table(table))


class _OwnerScorer:
    def __init__(self, neighbourhood: Neighbourhood, table: CriteriaTable, estimator: Estimator) -> None:
        self._neighbourhood = neighbourhood
        self._owner = table.user_indices[neighbourhood.owner.peer]
        self._support = Counter(item for profile in neighbourhood.neighbours for item in profile.ratings)
        self._table, self._criteria = table, neighbourhood.criteria
        self._estimator = estimator
        # Each criterion is clipped to its observed range, since its scale is unknown.
        self._lowest = np.fmin.reduce(table.values, axis=0, initial=np.nan)
        self._highest = np.fmax.reduce(table.values, axis=0, initial=np.nan)
        self._lowest[0], self._highest[0] = MIN_RATING, MAX_RATING

    def scores(self) -> Mapping[str, float]:
        items = sorted(self._support)
        return dict(zip(items, self._estimate(items).values[:, 0].tolist(), strict=True))

    def predict(self, items: Sequence[str]) -> Sequence[Prediction]:
        values, has_support = self._estimate(items)
        rows = values.clip(self._lowest, self._highest).tolist()
        return [
            Prediction(
                stars,
                self._support[item],
                "neighbours" if is_supported else "biases",
                self._label_criteria(criteria),
            )
            for item, (stars, *criteria), is_supported in zip(items, rows, has_support, strict=True)
        ]

    def explain(self, item: str) -> Reasons:
        """Return the highest raters with their shares of the stars, and their items that the owner has.

        The estimators differ in how they weigh a rater, so the shares describe their common input.
        """
        owner, neighbours = self._neighbourhood.owner, self._neighbourhood.neighbours
        stars = Counter({profile: value for profile in neighbours if (value := profile.ratings.get(item))})
        raters, total = stars.most_common(MAX_REASON_COUNT), stars.total()
        products: Counter[str] = Counter()
        for profile, _ in raters:
            common_items = sorted((owner.ratings.keys() & profile.ratings.keys()) - {item})
            products.update({i: (owner.ratings[i] or 0) * (profile.ratings[i] or 0) for i in common_items})
        return Reasons(
            {profile.peer: value / total for profile, value in raters},
            items=[common_item for common_item, _ in products.most_common(MAX_REASON_COUNT)],
        )

    def _label_criteria(self, values: Sequence[float]) -> dict[str, float]:
        if self._table.names == make_criterion_names(len(values)):
            return label_codes(values, self._criteria)
        return dict(zip(self._table.names, values, strict=True))

    def _estimate(self, items: Sequence[str]) -> CriteriaEstimates:
        return self._estimator(self._owner, self._table.get_item_indices(items))
