"""Turns any recommender's scores into the list that an owner sees."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.interfaces import Scorer
from likemind.recommender.item_index import ItemList, ItemMapping
from likemind.recommender.metadata_table import get_metadata_columns, hash_key
from likemind.recommender.profile import NO_METADATA, Neighbourhood, Profile
from likemind.recommender.ragged import Array, find_hashes
from likemind.recommender.rating_table import RatingTable
from likemind.recommender.series import SeriesProgress

type Mask = NDArray[np.bool_]

MAX_ITEMS_PER_CREATOR = 3
MIN_MEAN_RATING = 3.0  # the neighbours disliked an item whose mean rating is lower
OBSCURITY_STRENGTH = 1.5  # in standard deviations of the score, per standard deviation of log popularity


@dataclass(frozen=True, kw_only=True)
class RankingOptions:
    kind: str | None = None
    """Normalised, as in `ItemMetadata`."""
    creators: Collection[str] | None = None
    """Normalised keys, of which an item must have one. Lifts `MAX_ITEMS_PER_CREATOR`."""
    min_year: int | None = None
    max_year: int | None = None
    category: Literal["series", "creator", "new"] | None = None
    wanted: bool = False
    """Rank the owner's wanted items, all of them, and nothing else."""
    obscurity: float = 0
    """From -1, which favours items with many reviewers, to 1, which favours those with few."""


class Ranking:
    """Orders `scores`, without reviewed, disliked and out-of-order items.

    The rules apply to the owner and to every neighbour in `group`.
    """

    def __init__(
        self, scores: Mapping[str, float], neighbourhood: Neighbourhood, group: Sequence[Profile] = ()
    ) -> None:
        self._neighbourhood = neighbourhood
        table = RatingTable([neighbourhood.owner, *neighbourhood.neighbours], scores, neighbourhood.wanted)
        self._index = index = table.index
        self._metadata = get_metadata_columns(neighbourhood.metadata, index)
        self._is_wanted = index.build_mask(neighbourhood.wanted)
        self._is_known = index.build_mask(chain(neighbourhood.dismissed, neighbourhood.unfinished))
        neighbour_cells = slice(table.items.offsets[1], None)
        items, stars = table.items.values[neighbour_cells], table.stars[neighbour_cells]
        self._reviewer_counts = np.bincount(items, minlength=len(index.ids))
        balances = np.bincount(items, np.where(np.isnan(stars), 0, stars - MIN_MEAN_RATING), len(index.ids))
        self._violates_rules = balances < -1e-9
        self._members: list[Profile] = []
        self._progress: list[SeriesProgress] = []
        self._add_members([neighbourhood.owner, *group])
        self._set_scores(scores)

    def replace_scores(self, scores: Mapping[str, float], group: Sequence[Profile] = ()) -> Self:
        """Return a ranking of `scores`, whose items some profile has, under the rules for `group` too."""
        ranking = copy(self)
        ranking._add_members(group)
        ranking._set_scores(scores)
        return ranking

    def list_items(self, options: RankingOptions, excluded: Iterable[str] = ()) -> Sequence[str]:
        """Return item ids, best first. `excluded` applies before the limit per creator."""
        items = self._sort_by_score(options.obscurity) if options.obscurity else self._default_order
        is_included = ~self._is_known & ~self._index.build_mask(excluded) & self._apply_filters(options)
        if options.wanted:
            is_unscored = self._is_wanted.copy()
            is_unscored[self._scored_items] = False
            items = np.append(items, np.flatnonzero(is_unscored))
            items = items[(is_included & self._is_wanted)[items]]
            return ItemList(self._index, items[np.argsort(self._violates_rules[items], kind="stable")])
        is_included &= ~self._violates_rules
        # A group keeps the wanted items that no neighbour has, since it may have no others.
        if len(self._members) == 1:
            is_included &= ~self._is_wanted | (self._reviewer_counts > 0)
        items = items[is_included[items]]
        return ItemList(self._index, self._limit_creators(items) if options.creators is None else items)

    def is_eligible(self, item: str) -> bool:
        """Test whether `item` is new to every member, in series order, and not disliked."""
        index = self._index.indices.get(item)
        return index is not None and not (self._is_known[index] or self._violates_rules[index])

    def get_category(self, item: str) -> Literal["series", "creator", "new"]:
        """Classify `item` by whether the owner has reviewed its series, knows a creator of it, or neither."""
        index = self._index.indices.get(item)
        return "new" if index is None else next(n for n, mask in self._categories.items() if mask[index])

    def find_previous_item(self, item: str) -> str | None:
        """Return the owner's item that precedes `item` in its series."""
        return self._progress[0].find_previous_item(self._neighbourhood.metadata.get(item, NO_METADATA))

    def _add_members(self, members: Sequence[Profile]) -> None:
        """No list or array is changed in place, since `replace_scores` shares them."""
        for member in members:
            progress = SeriesProgress(member, self._neighbourhood.metadata, self._index, self._metadata)
            self._members, self._progress = [*self._members, member], [*self._progress, progress]
            self._is_known = self._is_known | self._index.build_mask(member.ratings)
            self._violates_rules = self._violates_rules | progress.find_out_of_order_items()

    def _set_scores(self, scores: Mapping[str, float]) -> None:
        self.scores = scores
        if isinstance(scores, ItemMapping) and scores.index is self._index:
            self._scored_items, self._values = scores.indices, scores.array
        else:
            items = self._index.get_indices(scores)
            order = np.argsort(items)
            self._scored_items, self._values = items[order], np.fromiter(scores.values(), np.float64)[order]
        for name in ("_default_order", "_scaled_popularity"):
            vars(self).pop(name, None)

    def _limit_creators(self, items: Array) -> Array:
        """Drop each of `items` that has a creator with `MAX_ITEMS_PER_CREATOR` kept items before it."""
        creators, offsets = self._metadata.creator_indices, self._metadata.creators.offsets
        creator_counts = np.diff(offsets)
        # An item without a co-creator is kept or its creator is at the limit, so each such item counts.
        positions = np.flatnonzero(creator_counts[items] == 1)
        keys = np.sort(creators[offsets[items[positions]]] << 32 | positions)
        later_keys = keys[MAX_ITEMS_PER_CREATOR:]
        is_kept = np.ones(len(items), bool)
        is_kept[later_keys[later_keys >> 32 == keys[: len(later_keys)] >> 32] & 2**32 - 1] = False
        items = items[is_kept]

        # What remains to count is the items of the creators who have a co-creator somewhere.
        joint_creators = self._metadata.creators.values[np.repeat(creator_counts > 1, creator_counts)]
        positions = np.flatnonzero(self._find_creator_items(joint_creators)[items])
        counts, is_kept = Counter[int](), np.ones(len(items), bool)
        starts, ends = offsets[items[positions]].tolist(), offsets[items[positions] + 1].tolist()
        for position, start, end in zip(positions.tolist(), starts, ends, strict=True):
            item_creators = creators[start:end].tolist()
            if max(map(counts.__getitem__, item_creators)) < MAX_ITEMS_PER_CREATOR:
                counts.update(item_creators)
            else:
                is_kept[position] = False
        return items[is_kept]

    def _sort_by_score(self, obscurity: float) -> Array:
        """Return item indices. Ties are broken by id, and NaN is no score."""
        values = self._values
        if obscurity and len(values):
            values = values - obscurity * OBSCURITY_STRENGTH * self._scaled_popularity
        # Two unstable sorts take half the time of a stable one.
        order = np.argsort(-values)
        ranks = np.cumsum(values[order] != np.roll(values[order], 1))
        order = np.sort(ranks << 32 | order) & 2**32 - 1
        return np.asarray(self._scored_items[order[: np.count_nonzero(~np.isnan(values))]])

    def _apply_filters(self, options: RankingOptions) -> Mask:
        fields, is_match = self._metadata.fields, np.ones(len(self._index.ids), bool)
        if options.kind is not None:
            is_match &= fields["kind"] == hash_key(options.kind)
        if options.creators is not None:
            is_match &= self._find_creator_items([hash_key(key) for key in options.creators])
        if options.min_year is not None:
            is_match &= fields["year"] >= options.min_year
        if options.max_year is not None:
            is_match &= fields["year"] <= options.max_year
        if options.category is not None:
            is_match &= self._categories[options.category]
        return is_match

    def _find_creator_items(self, creator_hashes: Array | Sequence[int]) -> Mask:
        is_match, cells = np.zeros(len(self._index.ids), bool), self._metadata.creators
        is_match[cells.find_rows(find_hashes(cells.values, creator_hashes))] = True
        return is_match

    @cached_property
    def _default_order(self) -> Array:
        return self._sort_by_score(0)

    @cached_property
    def _categories(self) -> dict[Literal["series", "creator", "new"], Mask]:
        is_own = self._index.build_mask(chain(self._members[0].ratings, self._neighbourhood.unfinished))
        creators = self._metadata.creators[np.flatnonzero(is_own)].values
        is_started, has_known_creator = self._progress[0].is_started, self._find_creator_items(creators)
        return {
            "series": is_started,
            "creator": ~is_started & has_known_creator,
            "new": ~is_started & ~has_known_creator,
        }

    @cached_property
    def _scaled_popularity(self) -> NDArray[np.float64]:
        """The logarithm of each item's reviewer count, scaled to the deviation of the scores."""
        popularity = np.log(np.maximum(self._reviewer_counts[self._scored_items], 1))
        deviation = np.std(np.nan_to_num(self._values, posinf=0, neginf=0))
        return np.asarray(popularity * (deviation or 1) / (popularity.std() or 1))


def rank_items(
    scorer: Scorer, neighbourhood: Neighbourhood, count: int, *, discover: bool = False
) -> list[str]:
    """Return the first `count` items of the owner's default list, or of the list of new creators."""
    options = RankingOptions(category="new" if discover else None)
    return list(Ranking(scorer.scores(), neighbourhood).list_items(options)[:count])
