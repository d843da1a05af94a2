"""Profiles as sparse matrices: profiles by items, and profiles by keywords."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.item_index import ItemIndex, ItemList, ItemMapping
from likemind.recommender.methods.blend.sparse import (
    CosineMatrix,
    Floats,
    Indices,
    SparseMatrix,
    number_by_first_occurrence,
)
from likemind.recommender.profile import Profile
from likemind.recommender.ragged import Ragged, find_representatives
from likemind.recommender.rating_table import IndexedCodes, RatingTable

RARITY_POWER = 0.7  # exponent of a keyword's IDF; below 1, as signature weights already include rarity
VOTES = (0.1, 0.25, 0.55, 1.0, 1.4)  # the weight of a review as a vote for its item, for 1 to 5 stars
UNRATED_RATING = 3.5  # imputed for a review without stars
MEAN_RATING = 3.7  # typical of book and film libraries
RATING_PRIOR = 2.0  # pseudo-count of average ratings
_VOTES_BY_STARS = np.array([0, *VOTES])
_VOTE_SLOPES = np.diff(_VOTES_BY_STARS, append=0)


_code_rows: WeakKeyDictionary[Profile, tuple[list[str], NDArray[np.uint8]]] = WeakKeyDictionary()


def _get_codes(profile: Profile, index: ItemIndex) -> tuple[Indices, NDArray[np.uint8]]:
    """Return the ascending indices of the rated items with the profile's longest codes, and those codes."""
    codes = profile.codes
    if isinstance(codes, IndexedCodes) and codes.index is index:
        return codes.indices, codes.array
    if profile not in _code_rows:
        width = max(map(len, codes.values()))
        items = sorted(item for item, row in codes.items() if len(row) == width and item in profile.ratings)
        rows = b"".join(bytes(codes[item]) for item in items)
        _code_rows[profile] = items, np.frombuffer(rows, np.uint8).reshape(len(items), width)
    items, matrix = _code_rows[profile]
    return index.get_indices(items), matrix


def _list_keywords(profile: Profile) -> list[str]:
    return list(profile.signature.weights) if profile.signature else []


def _argsort_by_content(profiles: Sequence[Profile], table: RatingTable) -> Indices:
    """Order `profiles` by content, so that sampling by index depends on neither peer ids nor input order."""
    items, stars = table.items.values.astype(">u4").tobytes(), table.stars.tobytes()
    keys = [
        (items[4 * start : 4 * end], stars[8 * start : 8 * end])
        for start, end in pairwise(table.items.offsets.tolist())
    ]
    order = []
    for _, group in groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        if len(tied := list(group)) > 1:
            tied.sort(key=lambda index: (_list_keywords(profiles[index]), profiles[index].peer))
        order += tied
    return np.array(order, np.intp)


class ProfileMatrices:
    """One row for each profile, ordered by content. The columns are in order of first occurrence."""

    def __init__(self, profiles: Sequence[Profile], text: bool, extra_items: Collection[str] = ()) -> None:
        """`extra_items` get a column even if no profile has them. `text=False` leaves out the keywords."""
        table = RatingTable(profiles, extra_items)
        order = _argsort_by_content(profiles, table)
        self.profiles = rows = [profiles[index] for index in order.tolist()]
        self.index = index = table.index
        items = table.items[order]
        occurrences = np.append(items.values, np.flatnonzero(index.build_mask(extra_items)))
        first_indices, columns = number_by_first_occurrence(occurrences, len(index.ids))
        self.item_indices = occurrences[first_indices]
        """Each column's index in `index`."""
        self.items = ItemList(index, self.item_indices)
        self.columns = ItemMapping[int](index, np.flatnonzero(columns >= 0), columns[columns >= 0])
        self.reviews = SparseMatrix.from_rows(Ragged(columns[items.values], items.offsets), len(self.items))
        self.sizes: Floats = np.diff(items.offsets).astype(np.float64)
        self.stars: Floats = Ragged(table.stars, table.items.offsets)[order].values
        """For each cell of `reviews`; NaN for a review without stars."""
        ratings = np.where(np.isnan(self.stars), UNRATED_RATING, self.stars)
        self.imputed_ratings = self.reviews.replace_values(ratings)
        self.votes = self.reviews.replace_values(_compute_votes(ratings))

        signatures = [profile.signature if text else None for profile in rows]
        hashes, weights = zip(
            *(one.pack_keywords() if one else (b"", b"") for one in signatures), strict=True
        )
        word_hashes = Ragged.from_buffers(hashes, np.int64)
        words = find_representatives(word_hashes.values)
        self._first_word_cells, columns = number_by_first_occurrence(words, len(words))
        self.has_word = SparseMatrix.from_rows(
            Ragged(columns[words], word_hashes.offsets), len(self._first_word_cells)
        )
        self.has_keywords = np.diff(word_hashes.offsets) > 0
        profile_counts = self.has_word.column_sums
        # A keyword of one profile matches no other, and would only dilute that row after normalisation.
        rarity = np.log((len(rows) + 1) / profile_counts) ** RARITY_POWER * (profile_counts > 1)
        values = np.frombuffer(b"".join(weights)) * rarity[self.has_word.columns]
        self.keywords = self.has_word.replace_values(values).normalise_rows()
        self.keyword_cosines = CosineMatrix(self.keywords)

    @cached_property
    def item_cosines(self) -> CosineMatrix:
        return CosineMatrix(self.reviews.normalise_rows())

    def get_word(self, column: int) -> str:
        """Return the keyword in `column` of `keywords`."""
        cell, rows = self._first_word_cells[column], self.keywords.rows
        return _list_keywords(self.profiles[int(rows[cell])])[int(cell - np.searchsorted(rows, rows[cell]))]

    def get_columns(self, items: Iterable[str]) -> Indices:
        """Return the ascending column indices of those of `items` that have one."""
        is_selected = self.index.build_mask(items)[self.columns.indices]
        return np.sort(self.columns.array[is_selected])

    def map_items(self, values: Floats, is_included: NDArray[np.bool_]) -> Mapping[str, float]:
        """Map the id of each column that `is_included` to its element of `values`."""
        columns = self.columns
        is_kept = is_included[columns.array]
        return ItemMapping(self.index, columns.indices[is_kept], values[columns.array[is_kept]])

    def score_mean_ratings(self, trust: Floats) -> Floats:
        """Return each item's mean rating minus `MEAN_RATING`, shrunk towards 0."""
        support = trust @ self.reviews
        return np.asarray((trust @ self.imputed_ratings - MEAN_RATING * support) / (support + RATING_PRIOR))

    @property
    def coded_cells(self) -> Indices:
        """The cells of `reviews` that have latent codes of the most common length."""
        return self._coded_reviews[0]

    @property
    def codes(self) -> Floats:
        """One row for each of `coded_cells`."""
        return self._coded_reviews[1]

    @cached_property
    def _coded_reviews(self) -> tuple[Indices, Floats]:
        entries = [
            (row, *_get_codes(profile, self.index))
            for row, profile in enumerate(self.profiles)
            if profile.codes
        ]
        widths = Counter(codes.shape[1] for _, _, codes in entries if codes.size)
        if not (width := max(widths, key=widths.__getitem__, default=0)):
            return np.empty(0, np.intp), np.empty((0, 0))
        rows, items, matrices = zip(*(entry for entry in entries if entry[2].shape[1] == width), strict=True)
        item_count, codes = len(self.index.ids), np.concatenate(matrices)
        keys = np.repeat(rows, list(map(len, items))) * item_count + np.concatenate(items)
        cells = np.searchsorted(
            self.reviews.rows * item_count + self.item_indices[self.reviews.columns], keys
        )
        is_complete = codes.all(1)
        return cells[is_complete], codes[is_complete].astype(np.float64)


def _compute_votes(ratings: Floats) -> Floats:
    """Interpolate `VOTES`, as `np.interp` does in four times as long."""
    ratings = np.clip(ratings, 1, len(VOTES))
    whole_stars = ratings.astype(np.intp)
    return np.asarray(
        _VOTE_SLOPES.take(whole_stars) * (ratings - whole_stars) + _VOTES_BY_STARS.take(whole_stars)
    )
