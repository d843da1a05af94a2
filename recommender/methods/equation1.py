"""Equation 1 of the review-similarity paper: mean-centred, user-based collaborative filtering.

    prediction(u, i) = mean(u) + sum sim(u, v) (r(v, i) - mean(v)) / sum sim(u, v)

The sums run over the users v who rated i and whose similarity to u is above zero.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likemind.recommender.errors import RecommenderError
from likemind.recommender.interfaces import Prediction, Reasons
from likemind.recommender.profile import MAX_RATING, MIN_RATING, Neighbourhood

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class PredictionTerms:
    """The terms of the sums: term n belongs to the prediction at `pairs[n]`."""

    pairs: Indices
    raters: Indices
    weights: Floats
    deviations: Floats


class ItemRatingIndex:
    """Ratings grouped by item. A user is an index into `ratings`."""

    def __init__(self, ratings: Sequence[Mapping[str, float | None]]) -> None:
        columns: defaultdict[str, int] = defaultdict(count().__next__)
        sizes = np.fromiter(map(len, ratings), np.intp, len(ratings))
        users = np.repeat(np.arange(len(ratings)), sizes)
        items = np.fromiter(map(columns.__getitem__, chain.from_iterable(ratings)), np.intp, len(users))
        values = chain.from_iterable(row.values() for row in ratings)
        stars = np.fromiter(values, np.float64, len(users))  # None is NaN
        rated = np.flatnonzero(~np.isnan(stars))
        # NumPy sorts integers of up to 16 bits by radix, which is several times faster.
        by_item = rated[np.argsort(items[rated].astype(np.min_scalar_type(len(columns))), kind="stable")]
        columns.default_factory = None
        self.columns: Mapping[str, int] = columns
        self.raters, self.stars = users[by_item], stars[by_item]
        # One more column, which is empty, stands for every unknown item.
        self.starts = np.cumsum(np.bincount(items[rated] + 1, minlength=len(columns) + 2))
        self.counts = np.bincount(self.raters, minlength=len(ratings))
        global_mean = self.stars.mean() if len(rated) else (MIN_RATING + MAX_RATING) / 2
        sums = np.bincount(self.raters, self.stars, len(ratings))
        self.means = np.where(self.counts > 0, sums / np.maximum(self.counts, 1), global_mean)

    def select_terms(
        self, similarities: Floats, users: Indices, items: Sequence[str], k: int | None = None
    ) -> PredictionTerms:
        """Select the raters of each (user, item) pair, or the `k` most similar, excluding the user."""
        columns = np.fromiter(map(self.columns.get, items, repeat(len(self.columns))), np.intp, len(items))
        starts = self.starts[columns]
        counts = self.starts[columns + 1] - starts
        pairs = np.repeat(np.arange(len(columns)), counts)
        entries = np.arange(len(pairs))
        entries += np.repeat(starts - np.cumsum(counts) + counts, counts)
        raters = self.raters[entries]
        # A flat index is several times faster than a pair of indices.
        weights = similarities.take(np.repeat(users * similarities.shape[1], counts) + raters)
        kept = np.flatnonzero((weights > 0) & (raters != np.repeat(users, counts)))
        if k is not None:
            kept = kept[np.lexsort((-weights[kept], pairs[kept]))]
            kept = kept[np.arange(len(kept)) - np.searchsorted(pairs[kept], pairs[kept]) < k]
        raters = raters[kept]
        return PredictionTerms(
            pairs[kept], raters, weights[kept], self.stars[entries[kept]] - self.means[raters]
        )

    def predict(
        self,
        similarities: Floats,
        users: ArrayLike,
        items: Sequence[str],
        *,
        k: int | None = None,
        equal_weights: bool = False,
    ) -> tuple[Floats, Indices]:
        """Return each pair's rating in 1..5 and neighbour count. With no neighbour it is the user's mean.

        `similarities[u, v]` needs a row for each of `users`, and may be NaN. With `equal_weights` it only
        chooses the neighbours.
        """
        rows = np.asarray(users, np.intp)
        terms = self.select_terms(similarities, rows, items, k)
        weights = np.ones_like(terms.weights) if equal_weights else terms.weights
        support = np.bincount(terms.pairs, minlength=len(rows))
        numerators = np.bincount(terms.pairs, weights * terms.deviations, len(rows))
        sums = np.where(support > 0, np.bincount(terms.pairs, weights, len(rows)), 1)
        return np.clip(self.means[rows] + numerators / sums, MIN_RATING, MAX_RATING), support


@dataclass(frozen=True)
class Equation1:
    """The paper's recommender. It ranks by predicted stars, from all raters or the `k` most similar."""

    k: int | None = None

    def __post_init__(self) -> None:
        if self.k is not None and self.k < 1:
            raise RecommenderError(f"Equation 1 needs k >= 1, got k={self.k}")

    def fit(self, neighbourhood: Neighbourhood) -> Equation1Scorer:
        return Equation1Scorer(neighbourhood, self.k)


class Equation1Scorer:
    def __init__(self, neighbourhood: Neighbourhood, k: int | None) -> None:
        self._k = k
        self._profiles = [neighbourhood.owner, *neighbourhood.neighbours]
        self._index = ItemRatingIndex([profile.ratings for profile in self._profiles])
        self._similarities = np.append(np.nan, neighbourhood.similarities)[None, :]

    def scores(self) -> Mapping[str, float]:
        items = list(self._index.columns)
        predictions = zip(items, self.predict(items), strict=True)
        return {item: prediction.rating for item, prediction in predictions if prediction.support}

    def predict(self, items: Sequence[str]) -> Sequence[Prediction]:
        stars, supports = self._index.predict(self._similarities, np.zeros(len(items)), items, k=self._k)
        fallback = (
            "owner mean"
            if self._index.counts[0]
            else "global mean"
            if self._index.counts.any()
            else "midpoint"
        )
        return [
            Prediction(rating, support, "neighbours" if support else fallback)
            for rating, support in zip(stars.tolist(), supports.tolist(), strict=True)
        ]

    def explain(self, item: str) -> Reasons:
        """Return each rater's share of the weight, and their keywords and items that the owner has too."""
        terms = self._index.select_terms(self._similarities, np.zeros(1, np.intp), [item], self._k)
        owner = self._profiles[0]
        shares: Counter[str] = Counter()
        keywords: Counter[str] = Counter()
        items: Counter[str] = Counter()
        for index, share in zip(terms.raters, (terms.weights / terms.weights.sum()).tolist(), strict=True):
            rater = self._profiles[index]
            shares[rater.peer] = share
            items.update({shared: share for shared in rater.ratings if shared in owner.ratings})
            if owner.signature and rater.signature:
                own_weights, rater_weights = owner.signature.weights, rater.signature.weights
                keywords.update(
                    {
                        word: share * min(own_weights[word], rater_weights[word])
                        for word in own_weights
                        if word in rater_weights
                    }
                )
        return Reasons(
            dict(shares.most_common()),
            [word for word, _ in keywords.most_common()],
            [shared for shared, _ in items.most_common()],
        )
