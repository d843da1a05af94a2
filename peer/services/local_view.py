"""Converts a peer's reviews and held records into the neighbourhood that a recommender is fitted to."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from likemind.peer.gossip.member import Member, build_profile
from likemind.peer.gossip.snapshot import TableSnapshot
from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.matching import ItemMatcher, map_held_ids
from likemind.peer.items.overlaps import find_covered_ids
from likemind.peer.items.review import Review
from likemind.peer.services.publication_builder import make_rating
from likemind.peer.services.rating_index import RatingIndex, update_index
from likemind.protocol.item import Item
from likemind.recommender.criteria import Criterion
from likemind.recommender.item_index import ItemMapping
from likemind.recommender.profile import Neighbourhood, Profile
from likemind.recommender.rating_table import IndexedRatings, RatingTable

type IndexSource = Callable[[Sequence[Item], Sequence[Member], Collection[ItemLink]], RatingIndex]


class _SharedIndex:
    """The last index of any view without a home. Simulated peers in one process hold much the same."""

    _index: RatingIndex | None = None

    def update(
        self, own_items: Sequence[Item], members: Sequence[Member], links: Collection[ItemLink]
    ) -> RatingIndex:
        index = self._index = update_index(self._index, own_items, members, links)
        return index


@dataclass(frozen=True, eq=False)
class LocalView:
    """All the data that one peer has at one moment."""

    snapshot: TableSnapshot
    reviews: Collection[Review]
    """The owner's, including private ones: nothing computed from this view is published."""
    codes: Mapping[str, bytes]
    model: str
    """The fingerprint of the latent model that computed `codes`."""
    links: Collection[ItemLink] = ()
    criteria: Sequence[Criterion] = ()
    """The criteria of `model`."""
    get_index: IndexSource = field(default=_SharedIndex().update)
    """Calls `update_index` with some earlier index."""

    @cached_property
    def matcher(self) -> ItemMatcher:
        return ItemMatcher(self._index.matches.items)

    @cached_property
    def covered_items(self) -> set[str]:
        """The items that the owner has read under another title, in an omnibus, or in part."""
        matches, statuses = self._index.matches, ("done", "in_progress", "abandoned")
        is_reviewed = np.array([review.status in statuses for review in self.reviews], bool)
        reviewed_rows = matches.cells.get_row(0)[is_reviewed]
        return find_covered_ids(matches.items, self._index.overlaps, reviewed_rows, self.links)

    @cached_property
    def reader_counts(self) -> ItemMapping[int]:
        """The number of neighbours who have each local id."""
        index = self._index.matches.items.index
        counts = np.bincount(self._neighbour_ratings.items.values, minlength=len(index.ids))
        return ItemMapping(index, np.arange(len(counts)), counts)

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        table, owner = self._index.matches.items, self.snapshot.owner
        entries = [make_rating(review, self.codes) for review in self.reviews if review.status == "done"]
        profile = build_profile(owner.peer, owner.signature, entries)
        return Neighbourhood(
            owner=replace(profile, ratings=IndexedRatings.from_mapping(table.index, profile.ratings)),
            neighbours=self._index.build_profiles(self.snapshot.rated_members, self.model),
            similarities=self.snapshot.similarities[self.snapshot.rated_indices],
            metadata=table.metadata,
            criteria=self.criteria,
            **build_owner_context(self.reviews),
        )

    @cached_property
    def member_names(self) -> dict[str, str | None]:
        return {member.peer: member.card.name for member in self.snapshot.members}

    @cached_property
    def neighbour_profiles(self) -> dict[str, Profile]:
        return {profile.peer: profile for profile in self.neighbourhood.neighbours}

    def list_readers(self, local_id: str) -> list[tuple[Profile, float | None]]:
        """Return each neighbour who has `local_id`, with their stars."""
        table, neighbours = self._neighbour_ratings, self.neighbourhood.neighbours
        is_item = table.items.values == table.index.indices.get(local_id, -1)
        pairs = zip(table.items.find_rows(is_item).tolist(), table.stars[is_item].tolist(), strict=True)
        return [(neighbours[row], None if math.isnan(stars) else stars) for row, stars in pairs]

    def map_held_ids(self, member: Member) -> dict[str, str]:
        """Map each item id in the ratings of `member` to its local id."""
        matches = self._index.matches
        return map_held_ids(matches, matches.holders.index(member.peer))

    @cached_property
    def _index(self) -> RatingIndex:
        own_items = [review.description for review in self.reviews]
        return self.get_index(own_items, self.snapshot.rated_members, self.links)

    @cached_property
    def _neighbour_ratings(self) -> RatingTable:
        return RatingTable(self.neighbourhood.neighbours)


def build_owner_context(reviews: Collection[Review]) -> dict[str, Any]:
    """Return the fields of a `Neighbourhood` that only the owner's own peer knows."""
    done = [review for review in reviews if review.status == "done"]
    return {
        "texts": {review.item: review.text for review in done if review.text},
        "dates": {review.item: review.date for review in done if review.date},
        "wanted": frozenset(review.item for review in reviews if review.status == "wanted"),
        "dismissed": frozenset(r.item for r in reviews if r.status in ("dismissed", "abandoned")),
        "unfinished": frozenset(r.item for r in reviews if r.status in ("in_progress", "abandoned")),
        "shelves": {review.item: review.shelves for review in reviews if review.shelves},
    }
