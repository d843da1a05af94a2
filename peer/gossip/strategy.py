"""Which records a peer retains, and which offers it requests."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from likemind.peer.gossip.quota import SupplierQuota
from likemind.peer.gossip.rows import (
    Indices,
    Mask,
    Rows,
    get_similarities,
    get_top_indices,
    get_true_indices,
    locate_ids,
)
from likemind.protocol import limits
from likemind.protocol.identity import Identity

if TYPE_CHECKING:
    from likemind.peer.settings import PeerSettings

NEAREST_RATED = 32  # the neighbours that the owner sees always come with their ratings
RANDOM_SHARE = 0.05  # of each table: keeps the network connected, and the sample less biased
UPDATED_SHARE = 0.1  # of the cards: a withdrawal is held long enough to pass it on
MAX_REQUESTS = limits.MAX_RECORDS - 1  # in one exchange; one more is reserved for the owner's own card
MAX_REQUESTS_BY_CLOSENESS = 48  # the rest are selected by usefulness


@dataclass(frozen=True)
class RetentionStrategy:
    max_cards: int
    max_ratings: int
    salt: int
    """Secret, so that nobody can generate a key with a high random rank."""
    friends: tuple[int, ...] = ()

    @classmethod
    def from_settings(cls, identity: Identity, settings: PeerSettings) -> Self:
        return cls(*cls.compute_capacity(settings), int.from_bytes(identity.derive_secret(b"lots")[:8]))

    @staticmethod
    def compute_capacity(settings: PeerSettings) -> tuple[int, int]:
        """Return `max_cards` and `max_ratings`. A third of the cards is reserved for the nearest authors."""
        return settings.max_cards, min(settings.max_ratings, settings.max_cards * 2 // 3)

    def select_retained(self, rows: Rows, quota: SupplierQuota) -> tuple[Mask, Mask]:
        """Return masks of the `rows` that keep their card, and that keep their ratings."""
        similarities, is_supplied = get_similarities(rows), rows["ratings_supplier"] == quota.supplier
        rated = self._select_rated(
            rows["id"], rows["size"], similarities, rows["usefulness"], is_supplied, quota
        )
        if len(rows) <= self.max_cards:
            return np.ones(len(rows), bool), rated
        kept, is_supplied = rated.copy(), rows["card_supplier"] == quota.supplier
        for values, mask, count in (
            (rows["seq"], self.is_friend(rows["id"]), self.max_cards),
            (rows["updated"], rows["updated"] > 0, int(self.max_cards * UPDATED_SHARE)),
            (self._compute_random_ranks(rows["id"]), True, int(self.max_cards * RANDOM_SHARE)),
            (similarities, True, self.max_cards),
        ):
            candidates = mask & ~kept
            within_quota = get_top_indices(
                values, candidates & is_supplied, quota.cards - len(get_true_indices(kept & is_supplied))
            )
            candidates &= ~is_supplied
            candidates[within_quota] = True
            free_count = self.max_cards - len(get_true_indices(kept))
            kept[get_top_indices(values, candidates, min(count, free_count))] = True
        return kept, rated

    def select_offers(
        self, rows: Rows, offers: Rows, is_rejected: Mask, quota: SupplierQuota
    ) -> tuple[Indices, Mask]:
        """Return the indices of the `offers` to request, closest first, and which would keep ratings."""
        is_held, indices = locate_ids(rows, offers["id"])
        is_retained = self._predict_retained(rows, offers, is_held, indices, quota)
        lacks_ratings = np.ones(len(offers), bool)
        lacks_ratings[is_held] = rows["size"][indices] == 0
        is_selected = ~is_held & self.is_friend(offers["id"])
        is_candidate = ~is_held & ~is_selected
        if len(rows) >= self.max_ratings:
            has_room = len(rows) < self.max_cards
            is_candidate &= ~is_rejected & (
                offers["closeness"] > self._compute_closeness_threshold(rows) - has_room
            )
        is_selected[get_top_indices(offers["closeness"], is_candidate, MAX_REQUESTS_BY_CLOSENESS)] = True
        for values, mask in (
            (offers["usefulness"], is_retained & lacks_ratings),
            (offers["closeness"], is_candidate),
        ):
            is_selected[
                get_top_indices(
                    values, mask & ~is_selected, MAX_REQUESTS - len(get_true_indices(is_selected))
                )
            ] = True
        selected = get_true_indices(is_selected)
        return selected[offers["closeness"][selected].argsort(kind="stable")[::-1]], is_retained

    def _predict_retained(
        self, rows: Rows, offers: Rows, is_held: Mask, indices: Indices, quota: SupplierQuota
    ) -> Mask:
        """Apply the retention rule for ratings as if every offer were inserted with its listed scores."""
        offer_indices = np.empty(len(offers), np.intp)
        offer_indices[is_held] = indices
        offer_indices[~is_held] = len(rows) + np.arange(len(offers) - len(indices))
        ids = np.concatenate([rows["id"], offers["id"][~is_held]])
        sizes, usefulness = np.zeros(len(ids), np.uint32), np.zeros(len(ids), np.uint16)
        similarities = np.full(len(ids), -1.0)
        sizes[offer_indices], usefulness[offer_indices] = offers["size"], offers["usefulness"]
        rated = get_true_indices(rows["size"] > 0)
        sizes[rated], usefulness[rated] = rows["size"][rated], rows["usefulness"][rated]
        similarities[: len(rows)] = get_similarities(rows)
        is_supplied = np.ones(len(ids), bool)
        is_supplied[rated] = rows["ratings_supplier"][rated] == quota.supplier
        return self._select_rated(ids, sizes, similarities, usefulness, is_supplied, quota)[offer_indices]

    def _select_rated(
        self,
        ids: NDArray[np.int64],
        sizes: NDArray[np.uint32],
        similarities: NDArray[np.float64],
        usefulness: NDArray[np.uint16],
        is_supplied: Mask,
        quota: SupplierQuota,
    ) -> Mask:
        has_ratings = sizes > 0
        if sizes.sum() <= limits.MAX_HELD_RATINGS and np.count_nonzero(has_ratings) <= self.max_ratings:
            return has_ratings
        random_ranks = self._compute_random_ranks(ids)
        # The random rank breaks ties, so that the same profiles win every time and an exchange can fall idle.
        priority = usefulness + random_ranks
        priority[get_top_indices(random_ranks, has_ratings, int(self.max_ratings * RANDOM_SHARE))] += 2**16
        nearest_count = min(NEAREST_RATED, self.max_ratings // 2)
        priority[get_top_indices(similarities, has_ratings & (similarities >= 0), nearest_count)] += 2**17
        if self.friends:
            priority[self.is_friend(ids)] += 2**18
        within_quota = _select_by_priority(
            priority, sizes, has_ratings & is_supplied, quota.ratings, quota.size
        )
        candidates = has_ratings & ~is_supplied | within_quota
        return _select_by_priority(priority, sizes, candidates, self.max_ratings, limits.MAX_HELD_RATINGS)

    def _compute_closeness_threshold(self, rows: Rows) -> int:
        """A card that looks farther than all of the nearest is unlikely to join them."""
        nearest = get_top_indices(rows["similarity"], rows["similarity"] >= 0, NEAREST_RATED)
        are_enough = len(nearest) >= min(NEAREST_RATED, self.max_cards // 2)
        return int(rows["closeness"][nearest].min()) if are_enough else 0

    def _compute_random_ranks(self, ids: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return a fixed random number in 0..1 for each author."""
        return (ids.view(np.uint64) * np.uint64(self.salt | 1)) * 2.0**-64

    def is_friend(self, ids: NDArray[np.int64]) -> Mask:
        return np.isin(ids, self.friends) if self.friends else np.zeros(len(ids), bool)


def _select_by_priority(
    priority: NDArray[np.float64], sizes: NDArray[np.uint32], mask: Mask, count: int, size: int
) -> Mask:
    """Select the entries of `mask` with the highest `priority`, up to `count` entries and total `size`.

    An entry that exceeds the remaining size is skipped, so that it does not exclude smaller ones after it.
    """
    indices = get_top_indices(priority, mask, count)
    if sizes[indices].sum() > size:
        indices = indices[np.argsort(-priority[indices])]
        fits = np.zeros(len(indices), bool)
        for rank, entry_size in enumerate(sizes[indices].tolist()):
            if entry_size <= size:
                fits[rank], size = True, size - entry_size
        indices = indices[fits]
    is_selected = np.zeros(len(mask), bool)
    is_selected[indices] = True
    return is_selected
