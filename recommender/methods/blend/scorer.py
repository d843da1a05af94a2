"""One owner's scores, predicted ratings and reasons under a `BlendModel`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from likemind.recommender.criteria import label_codes
from likemind.recommender.interfaces import Prediction, Reasons
from likemind.recommender.methods.blend.content import compute_content_features
from likemind.recommender.methods.blend.criteria import CriteriaSignal
from likemind.recommender.methods.blend.history import OwnerHistory
from likemind.recommender.methods.blend.kinds import compute_kind_offsets
from likemind.recommender.methods.blend.library_features import compute_library_features
from likemind.recommender.methods.blend.overlap import (
    STRATUM_COUNT,
    Strata,
    compute_neighbour_weights,
    compute_overlap_features,
)
from likemind.recommender.methods.blend.paths import PathModel
from likemind.recommender.methods.blend.rating_model import clip_ratings
from likemind.recommender.methods.blend.similar_items import compute_item_similarities
from likemind.recommender.methods.blend.sparse import (
    Floats,
    Indices,
    SparseMatrix,
    get_top_indices,
    sum_by_group,
)
from likemind.recommender.profile import Neighbourhood

if TYPE_CHECKING:
    from likemind.recommender.methods.blend.model import BlendModel

DISMISSAL_WEIGHT = 0.7  # not fitted: no data set records dismissals
CRITERIA_WEIGHT = 0.25  # of the criteria signal in the score; predicted ratings take it whole
MAX_REASON_COUNT = 5


class BlendScorer:
    def __init__(self, model: BlendModel, neighbourhood: Neighbourhood) -> None:
        self.model = model
        self._matrices = matrices = model.matrices
        self._row = row = model.rows[neighbourhood.owner]
        self._wanted = neighbourhood.wanted
        self._history = OwnerHistory(
            matrices, row, neighbourhood.dates, self._wanted, neighbourhood.dismissed
        )
        self._trust = model.trust.copy()
        self._trust[row] = 0
        self._similarities = np.full(len(self._trust), np.nan)
        if model.settings.text:
            neighbour_rows = [model.rows[profile] for profile in neighbourhood.neighbours]
            self._similarities[neighbour_rows] = neighbourhood.similarities
        self._support = self._trust @ matrices.reviews
        self._owned = matrices.reviews.get_row(row)
        self._reviewer_counts = (matrices.reviews.column_sums - self._owned).astype(np.intp)

        self.features: dict[str, Floats] = {}
        """The unweighted features, with one value for each of `model.matrices.items`."""
        self._coefficients: dict[str, float] = {}
        self._strata = np.zeros(len(self._support), np.intp)
        self._neighbour_weights = np.zeros((STRATUM_COUNT, len(self._trust)))
        if model.has_metadata:
            self._add_content_terms()
        if model.path_share < 1:
            self._add_overlap_terms(1 - model.path_share)
        if model.path_share > 0:
            self._add_path_terms(model.path_share)
        self._criteria = neighbourhood.criteria
        self._criteria_signal = CriteriaSignal(matrices, self._criteria, row, self._trust)
        self._criteria_stars = (1 - model.path_share) * self._criteria_signal.score_items()
        self.features["criteria"], self._coefficients["criteria"] = self._criteria_stars, CRITERIA_WEIGHT
        if model.has_metadata:
            self._add_kind_offsets()

    def scores(self) -> Mapping[str, float]:
        """Score the neighbours' items and the owner's wanted items."""
        is_scored = self._reviewer_counts > 0
        is_scored[self._matrices.get_columns(self._wanted)] = True
        return self._matrices.map_items(self.sum_features(), is_scored)

    def sum_features(self) -> Floats:
        """Return the score of each of `model.matrices.items`."""
        total = np.zeros(len(self._support))
        for name, values in self.features.items():
            total += self._coefficients[name] * values
        return total

    def score_similar_items(self, item: str) -> Mapping[str, float]:
        """Return the similarity to `item` of each item that has a reviewer or metadata in common with it."""
        if (column := self._matrices.columns.get(item)) is None:
            return {}
        similarities = compute_item_similarities(self._matrices, self.model.items, self.model.trust, column)
        similarities[column] = 0
        return self._matrices.map_items(similarities, similarities > 0)

    def predict(self, items: Sequence[str]) -> Sequence[Prediction]:
        columns = np.array([self._matrices.columns.get(item, -1) for item in items], np.intp)
        baselines = self.model.ratings.predict_baseline(self._row, columns)
        ratings = clip_ratings(baselines + np.append(self._residuals + self._criteria_stars, 0)[columns])
        supports = np.append(self._reviewer_counts, 0)[columns]
        codes = self.model.ratings.predict_criteria(columns)
        return [
            Prediction(
                rating, support, "neighbours" if support else "biases", label_codes(row, self._criteria)
            )
            for rating, support, row in zip(ratings.tolist(), supports.tolist(), codes, strict=True)
        ]

    def explain(self, item: str) -> Reasons:
        """Divide the item's weighted votes among its reviewers, and total its metadata terms by factor."""
        matrices = self._matrices
        if (column := matrices.columns.get(item)) is None:
            return Reasons({})
        votes = self._neighbour_weights[self._strata[column]] * matrices.votes.T.get_row(column)
        rows = _get_top_positive_indices(votes, MAX_REASON_COUNT)
        shares = np.zeros(len(votes))
        shares[rows] = votes[rows] / votes.sum()
        common_items = shares @ self._common_votes
        common_items[column] = 0
        common_words = matrices.keywords.get_row(self._row) * (shares @ matrices.keywords)
        return Reasons(
            {matrices.profiles[row].peer: float(shares[row]) for row in rows},
            [
                matrices.get_word(index)
                for index in _get_top_positive_indices(common_words, len(common_words))
            ],
            [matrices.items[index] for index in _get_top_positive_indices(common_items, MAX_REASON_COUNT)],
            self._explain_metadata(column),
            self._criteria_signal.find_praised_aspects(column) if self._criteria_stars[column] > 0 else (),
        )

    def _explain_metadata(self, column: int) -> dict[str, list[str]]:
        """Return the owner's items through which the series, creator or franchise raised the score."""
        evidence = {}
        if self.model.has_metadata:
            items, order = self.model.items, self._favourite_columns
            for factor, groups in (
                ("series", items.series),
                ("creator", items.creators),
                ("franchise", items.franchises),
            ):
                names = [name for name in self.features if name.startswith(factor)]
                if sum(self._coefficients[name] * self.features[name][column] for name in names) > 0:
                    columns = order[(groups[order] == groups[column]) & (order != column)]
                    evidence[factor] = [self._matrices.items[index] for index in columns]
        return {factor: own_items for factor, own_items in evidence.items() if own_items}

    def _add_features(self, features: Mapping[str, Floats], share: float) -> None:
        weights = {"creator_dismissals": DISMISSAL_WEIGHT, **self.model.settings.weights}
        self.features |= features
        self._coefficients |= {name: share * weights[name] for name in features}

    def _add_content_terms(self) -> None:
        neighbour_count = len(self._trust) - 1
        features = compute_content_features(self.model.items, self._history, self._support, neighbour_count)
        self._add_features(features, 1)

    def _add_overlap_terms(self, share: float) -> None:
        model, history = self.model, self._history
        interests = history.interests * model.settings.co_ratings
        creator_interests = sum_by_group(model.items.creators, interests, len(interests))
        now = history.estimate_current_year(model.items.years)
        strata = Strata(model.items, now, self._matrices.reviews)
        self._strata = strata.indices
        weights = compute_neighbour_weights(
            self._matrices,
            model.creator_counts,
            creator_interests,
            history,
            interests,
            self._trust,
            self._similarities,
            strata,
        )
        familiarity = self.features.get("creator", np.zeros(len(interests)))
        votes, mean_ratings = self._matrices.votes, self._matrices.score_mean_ratings(self._trust)
        vote_sums = votes.sum_columns(weights.take(strata.cell_keys) * votes.values)
        features = compute_overlap_features(
            model.items, vote_sums, mean_ratings, self._support, interests, familiarity
        )
        if model.has_metadata:
            features |= compute_library_features(model.items, history, now, familiarity)
        self._add_features(features, share)
        self._neighbour_weights += share * weights

    def _add_path_terms(self, share: float) -> None:
        owned = self._owned * self.model.settings.co_ratings
        paths = PathModel(self._matrices, self.model.topics, self._row, owned, self._trust)
        affinities = paths.compute_affinities(self._similarities)
        self.features["paths"] = paths.score_items(affinities, self._residuals)
        self._coefficients["paths"] = share
        self._neighbour_weights += share * (self._trust + np.maximum(affinities, 0))

    def _add_kind_offsets(self) -> None:
        is_candidate = (self._reviewer_counts > 0) & (self._owned == 0)
        self.features["kind"] = compute_kind_offsets(
            self.model.items, self.sum_features(), self._history.interests, self._support, is_candidate
        )
        self._coefficients["kind"] = 1

    @cached_property
    def _favourite_columns(self) -> Indices:
        """The owner's items, by descending vote and then newest first."""
        order: Indices = np.lexsort((self._history.ranks, -self._history.votes))
        return np.asarray(self._history.columns[order])

    @cached_property
    def _common_votes(self) -> SparseMatrix:
        """Each vote for one of the owner's items, times the owner's vote, divided by the item's support."""
        votes, history = self._matrices.votes, self._history
        factors = history.spread_values(history.votes) * self.model.settings.co_ratings / (self._support + 1)
        common = votes.select_cells(np.flatnonzero((factors != 0).take(votes.columns)))
        return common.replace_values(common.values * factors[common.columns])

    @cached_property
    def _residuals(self) -> Floats:
        return self.model.ratings.predict_residuals(self._row, self._trust * self.model.settings.co_ratings)


def _get_top_positive_indices(values: Floats, count: int) -> Indices:
    positive = np.flatnonzero(values > 0)
    return positive[get_top_indices(values[positive], count)]
