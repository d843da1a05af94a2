"""The ratings of several profiles as integer arrays."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from likemind.recommender.item_index import ItemIndex, ItemMapping
from likemind.recommender.profile import Profile
from likemind.recommender.ragged import Array, Ragged, compute_offsets


class IndexedRatings(ItemMapping[float | None]):
    """`Profile.ratings`. `array` has NaN for a review without stars."""

    __slots__ = ()

    @classmethod
    def from_mapping(cls, index: ItemIndex, ratings: Mapping[str, float | None]) -> IndexedRatings:
        indices = index.get_indices(ratings)
        order = np.argsort(indices)
        return cls(index, indices[order], np.array(list(ratings.values()), np.float64)[order])

    def convert_value(self, value: float) -> float | None:
        return value if value == value else None


class IndexedCodes(ItemMapping[tuple[int, ...]]):
    """`Profile.codes`. `array` has one row for each item that has codes."""

    __slots__ = ()

    def convert_value(self, value: list[int]) -> tuple[int, ...]:
        return tuple(value)


class RatingTable:
    """`items` has a row of ascending item indices for each profile, and `stars` a value for each cell."""

    def __init__(self, profiles: Sequence[Profile], *extra_items: Collection[str]) -> None:
        """`index` includes `extra_items`. It is the profiles' own, if they share one that includes them."""
        ratings = [profile.ratings for profile in profiles]
        offsets = compute_offsets([len(entry) for entry in ratings])
        indexed = [entry for entry in ratings if isinstance(entry, IndexedRatings)]
        self.stars: Array
        if len(indexed) == len(ratings) > 0 and _is_covering(indexed[0].index, [*indexed, *extra_items]):
            self.index = indexed[0].index
            self.items = Ragged(np.concatenate([entry.indices for entry in indexed]), offsets)
            self.stars = np.concatenate([entry.array for entry in indexed])
        else:
            self.index = ItemIndex(sorted(set().union(*ratings, *extra_items)))
            items = Ragged(self.index.get_indices(chain.from_iterable(ratings)), offsets)
            order = np.argsort(items.cell_rows * len(self.index.ids) + items.values)
            self.items = Ragged(items.values[order], offsets)
            stars = list(chain.from_iterable(entry.values() for entry in ratings))
            self.stars = np.array(stars, np.float64)[order]


def _is_covering(index: ItemIndex, collections: Sequence[Collection[str]]) -> bool:
    return all(
        items.index is index
        if isinstance(items, ItemMapping)
        else all(map(index.indices.__contains__, items))
        for items in collections
    )
