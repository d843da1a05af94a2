"""Rating and criteria prediction from shrunk user and item effects, weighted by ridge regression."""

from functools import cached_property

import numpy as np

from likemind.recommender.latent.preferences import fit_slopes
from likemind.recommender.methods.biases import MIDPOINT_RATING
from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.sparse import (
    Floats,
    Indices,
    SparseMatrix,
    compute_median,
    get_spaced_indices,
)
from likemind.recommender.profile import MAX_RATING, MIN_RATING

# Pseudo-counts of average reviews that shrink an effect. `_estimate_shrinkage` chooses within the bounds.
PRIOR_SHRINKAGE, MIN_SHRINKAGE, MAX_SHRINKAGE = 7.0, 1.0, 20.0
PRIOR_SHRINKAGE_WEIGHT = 100.0  # in reviews
CORRELATION_SHRINKAGE = 4.0  # in squared stars: agreeing on one or two items is mostly chance
NEIGHBOUR_SHRINKAGE = 4.0
MAX_FITTED_RATING_COUNT = 8192
# Prior weights of: a constant, the item's support, and the user's and the item's effect on the stars and on
# the share of five stars. Their effects on the stars that the codes imply start at zero, and so count only
# where they help.
PRIOR_WEIGHTS = (0.0, 0.07, 0.7, 0.8, 0.4, 0.4, 0.0, 0.0)
PRIOR_STRENGTH = 50.0  # 1 / variance of a weight
CODE_PENALTY = 30.0  # of the ridge regression from codes to stars
CRITERIA_SHRINKAGE = 1.0


class AdditiveEffects:
    """Decomposes the `values` of the reviews in `cells` into a mean, a user effect and an item effect."""

    def __init__(
        self, cells: Indices, reviews: SparseMatrix, values: Floats, trust: Floats, default: float = 0
    ) -> None:
        """`reviews` is the binary matrix of `cells`."""
        self._cells, self._values, self._trust = cells, values, trust
        user_counts = reviews.T.column_sums
        sums = reviews.T.sum_columns(values)
        self.mean = float(sums @ trust / (user_counts @ trust)) if len(cells) else default
        centred = reviews.replace_values(values - self.mean)
        squares, root_trust = centred.replace_values(centred.values**2), np.sqrt(trust)
        user_sums, item_sums = centred.T.column_sums, trust @ centred
        self._user_support = user_counts + _estimate_shrinkage(
            user_counts, root_trust * user_sums, trust * squares.T.column_sums
        )
        support = trust @ reviews
        self._item_support = support + _estimate_shrinkage(
            reviews.column_sums, root_trust @ centred, trust @ squares
        )
        # Each effect is net of the other's raw mean, in one pass, so that a review can be taken out exactly.
        self._raw_users, self._raw_items = user_sums / self._user_support, item_sums / self._item_support
        self.users = (user_sums - self._raw_items @ reviews.T) / self._user_support
        self.items = np.append((item_sums - (trust * self._raw_users) @ reviews) / self._item_support, 0)
        """The last element is the effect of any unknown item."""
        self.support = np.append(support, 0)

    def compute_leave_one_out(self, cells: Indices, users: Indices, items: Indices) -> tuple[Floats, Floats]:
        """Return the user effect and the item effect of each review in `cells`, excluding that review."""
        if not len(self._cells):
            return np.zeros(len(cells)), np.zeros(len(cells))
        positions = np.minimum(np.searchsorted(self._cells, cells), len(self._cells) - 1)
        is_present = self._cells[positions] == cells
        centred, weights = self._values[positions] - self.mean, is_present * self._trust[users]
        user_support, item_support = self._user_support[users], self._item_support[items]
        return (
            (self.users[users] * user_support - (centred - self._raw_items[items]) * is_present)
            / (user_support - is_present),
            (self.items[items] * item_support - (centred - self._raw_users[users]) * weights)
            / (item_support - weights),
        )


def _estimate_shrinkage(sizes: Floats, sums: Floats, squares: Floats) -> float:
    """Estimate the ratio of within-group to between-group variance, by one-way ANOVA."""
    if not squares.any():
        return PRIOR_SHRINKAGE
    covariances = (sums**2 - squares) / np.maximum(sizes, 1)
    degrees = np.maximum(sizes - 1, 0).sum()
    variance = squares.sum() / sizes.sum()
    share = (covariances.sum() / variance + PRIOR_SHRINKAGE_WEIGHT / (1 + PRIOR_SHRINKAGE)) / (
        degrees + PRIOR_SHRINKAGE_WEIGHT
    )
    return float(1 / np.clip(share, 1 / (1 + MAX_SHRINKAGE), 1 / (1 + MIN_SHRINKAGE)) - 1)


class RatingModel:
    def __init__(self, matrices: ProfileMatrices, trust: Floats) -> None:
        self._matrices, self._trust = matrices, trust
        self._cells = cells = np.flatnonzero(~np.isnan(matrices.stars))
        self._rated = rated = matrices.reviews.select_cells(cells)
        self._values = matrices.stars[cells]
        self._stars = stars = AdditiveEffects(cells, rated, self._values, trust, MIDPOINT_RATING)
        effects = rated.spread_rows(stars.mean + stars.users) + stars.items.take(rated.columns)
        self._residuals = rated.replace_values(self._values - effects)

    def predict_residuals(self, owner: int, neighbour_weights: Floats) -> Floats:
        """Return each item's mean residual, weighted by each rater's residual correlation with `owner`."""
        is_shared = (self._rated.get_row(owner) > 0).take(self._rated.columns)
        shared = self._residuals.select_cells(np.flatnonzero(is_shared))
        own_residuals = shared.get_row(owner).take(shared.columns)
        scale = np.sqrt(shared.T.sum_columns(own_residuals**2) * shared.squared_norms)
        products = shared.T.sum_columns(own_residuals * shared.values)
        correlations = neighbour_weights * products / (scale + CORRELATION_SHRINKAGE)
        support: Floats = np.abs(correlations) @ self._rated
        return np.asarray(correlations @ self._residuals / (support + NEIGHBOUR_SHRINKAGE))

    def predict_baseline(self, owner: int, items: Indices) -> Floats:
        """Predict the rating of each column in `items`, where -1 is an unknown item."""
        pairs = [
            (np.full(len(items), effects.users[owner]), effects.items[items]) for effects in self._effects
        ]
        return self._stars.mean + self._build_features(self._stars.support[items], pairs) @ self._weights

    def predict_criteria(self, items: Indices) -> list[list[float]]:
        """Return the mean codes of each column in `items`, shrunk to the medians; none if it has no codes."""
        cells, codes = self._matrices.coded_cells, self._matrices.codes
        reviews = self._matrices.reviews
        is_selected = np.bincount(items + 1, minlength=reviews.shape[1] + 1)[reviews.columns[cells] + 1] > 0
        columns, groups = np.unique(reviews.columns[cells[is_selected]], return_inverse=True)
        if not len(columns):
            return [[]] * len(items)
        weights = self._trust[reviews.rows[cells[is_selected]]]
        totals = np.tile(CRITERIA_SHRINKAGE * self._median_codes, (len(columns), 1))
        np.add.at(totals, groups, weights[:, None] * codes[is_selected])
        means = totals / (np.bincount(groups, weights)[:, None] + CRITERIA_SHRINKAGE)
        by_column = dict(zip(columns.tolist(), means.tolist(), strict=True))
        return [by_column.get(column, []) for column in items.tolist()]

    @cached_property
    def _median_codes(self) -> Floats:
        codes = self._matrices.codes
        return compute_median(codes[get_spaced_indices(len(codes), MAX_FITTED_RATING_COUNT)])

    @cached_property
    def _effects(self) -> list[AdditiveEffects]:
        is_max_rating = (self._values == MAX_RATING).astype(np.float64)
        coded_cells, estimates = self._estimate_stars_from_codes()
        return [
            self._stars,
            AdditiveEffects(self._cells, self._rated, is_max_rating, self._trust),
            AdditiveEffects(
                coded_cells, self._matrices.reviews.select_cells(coded_cells), estimates, self._trust
            ),
        ]

    def _estimate_stars_from_codes(self) -> tuple[Indices, Floats]:
        """Regress the held ratings on their codes. Returns cells, and their estimates without intercept."""
        cells, codes = self._matrices.coded_cells, self._matrices.codes
        stars = self._matrices.stars[cells]
        rows = np.flatnonzero(~np.isnan(stars))
        if not len(rows := rows[get_spaced_indices(len(rows), MAX_FITTED_RATING_COUNT)]):
            return cells[:0], stars[:0]
        inputs, targets = np.asarray(codes[rows], np.float64), np.asarray(stars[rows], np.float64)
        return cells, codes @ fit_slopes(inputs, targets, CODE_PENALTY)

    @cached_property
    def _weights(self) -> Floats:
        """Ridge regression towards the prior, each rating predicted from all the others."""
        reviews = self._matrices.reviews
        cells = self._cells[self._rated.spread_rows(self._trust == 1)]
        cells = cells[get_spaced_indices(len(cells), MAX_FITTED_RATING_COUNT)]
        users, items = reviews.rows[cells], reviews.columns[cells]
        support = self._stars.support[items] - 1
        features = self._build_features(
            support, [effects.compute_leave_one_out(cells, users, items) for effects in self._effects]
        )
        prior = np.array(PRIOR_WEIGHTS)
        errors = self._matrices.stars[cells] - self._stars.mean - features @ prior
        noise = (errors @ errors + 1) / (len(errors) + 1)
        ridge = features.T @ features + PRIOR_STRENGTH * noise * np.eye(len(prior))
        weights: Floats = prior + np.linalg.solve(ridge, features.T @ errors)
        return weights

    @cached_property
    def _mean_log_support(self) -> float:
        support = self._stars.support
        return float(support @ np.log(np.maximum(support, 1))) / max(float(support.sum()), 1)

    def _build_features(self, support: Floats, effects: list[tuple[Floats, Floats]]) -> Floats:
        columns = [effect for pair in effects for effect in pair]
        return np.column_stack([np.ones(len(support)), np.log1p(support) - self._mean_log_support, *columns])


def clip_ratings(stars: Floats) -> Floats:
    return np.clip(stars, MIN_RATING, MAX_RATING)
