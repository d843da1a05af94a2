"""The records that a peer holds. The table stays within its limits however large the network is."""

import hashlib
import struct
from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from likemind.peer.gossip.evicted import EvictedAuthors
from likemind.peer.gossip.member import Member
from likemind.peer.gossip.quota import SupplierQuota
from likemind.peer.gossip.rows import ROW, Mask, Objects, Rows, concatenate_rows, get_true_indices, locate_ids
from likemind.peer.gossip.similarity_cache import SimilarityCache
from likemind.peer.gossip.snapshot import TableSnapshot
from likemind.peer.gossip.strategy import RetentionStrategy
from likemind.protocol.records import covers_withdrawals


class RecordTable:
    """`rows`, `members` and `sketches` are parallel arrays. A change replaces them: readers need no lock."""

    def __init__(self, owner: Member, cache: SimilarityCache, strategy: RetentionStrategy) -> None:
        self.owner = owner
        self.cache = cache
        self.strategy = strategy
        self.evicted = EvictedAuthors()
        self.blocked: frozenset[int] = frozenset()
        self.excluded: frozenset[int] = frozenset()
        """The short ids of former members."""
        self.version = 0
        """Incremented on every change to the held or published records."""
        self.insert_count = 0
        self.rows: Rows = np.empty(0, ROW)
        self.members: Objects = np.empty(0, object)
        self.sketches: Objects = np.empty(0, object)
        self._digest: bytes | None = None

    def is_accepted(self, author: int) -> bool:
        return not (author == self.owner.id or author in self.blocked or author in self.excluded)

    def get_refused_mask(self, ids: NDArray[np.int64]) -> Mask:
        """Return a mask of the `ids` that are blocked or excluded."""
        refused = [*self.blocked, *self.excluded]
        return np.isin(ids, refused) if refused else np.zeros(len(ids), bool)

    def find_index(self, author: int) -> int | None:
        index = int(self.rows["id"].searchsorted(author))
        return index if index < len(self.members) and self.members[index].id == author else None

    def get_member(self, author: int) -> Member | None:
        index = self.find_index(author)
        return None if index is None else self.members[index]

    def get_members(self, authors: Sequence[int]) -> list[Member | None]:
        is_held, indices = locate_ids(self.rows, np.array(authors, np.int64))
        members = np.empty(len(authors), object)  # filled with None
        members[is_held] = self.members[indices]
        return list(members.tolist())

    def compute_digest(self) -> bytes:
        """Two peers get the same digest if they hold the same records, their own included."""
        if self._digest is None:
            summary = np.empty((len(self.rows), 3), "<i8")
            for column, field in enumerate(("id", "seq", "forwardable")):
                summary[:, column] = self.rows[field]
            # Ratings for friends are in no listing, so their author's digest must differ from all others.
            sharing = self.owner.forwardable - 2 * (self.owner.size > 0 and not self.owner.forwardable)
            own = struct.pack("<3q", self.owner.id, self.owner.seq, sharing)
            index = summary[:, 0].searchsorted(self.owner.id)
            data = summary[:index].tobytes() + own + summary[index:].tobytes()
            self._digest = hashlib.sha256(data).digest()[:16]
        return self._digest

    def compute_quota(self, source: str) -> SupplierQuota:
        return SupplierQuota.from_rows(source, self.rows, self.strategy.max_cards, self.strategy.max_ratings)

    def insert_members(self, received: Iterable[Member], source: str, now: float) -> None:
        """Insert the verified records that are newer than those seen, then evict down to the limits."""
        ordered = sorted(received, key=attrgetter("id", "seq", "size"))
        newest = {member.id: member for member in ordered if self.is_accepted(member.id)}
        if not newest:
            return
        evicted_seqs = self.evicted.look_up(np.array(list(newest), np.int64))[0].tolist()
        inserted, is_update = [], []
        for member, held, seq in zip(newest.values(), self.get_members([*newest]), evicted_seqs, strict=True):
            if held and member.seq > held.seq and _undoes_withdrawal(member, held):
                self.evicted.add_authors(np.array([member.id]), np.array([member.seq + 1]), now)
            elif _is_newer(member, held) if held else member.seq >= seq:
                inserted.append(member)
                # An evicted author's new card counts too: others may hold the old one, and call only here.
                is_update.append(not _has_same_content(member, held) if held else member.seq > seq > 0)
        if inserted:
            self._merge_members(inserted, np.array(is_update), self.compute_quota(source), now)

    def load_members(self, members: Sequence[Member], now: float) -> None:
        """Fill an empty table with stored `members`."""
        if members:
            is_current = np.ones(len(members), bool)
            self._apply_retention(*self._build_arrays(members), is_current, self.compute_quota(""), now)
            self.evict_invalid(now)

    def take_snapshot(self) -> TableSnapshot:
        return TableSnapshot(self.owner, self.members.tolist(), self.rows["similarity"].copy())

    def set_owner(self, owner: Member) -> None:
        previous, self.owner = self.owner, owner
        if len(self.rows) and not _has_same_content(previous, owner):
            self.rows = self.rows.copy()
            self._score_rows(self.rows, self.members.tolist(), self.sketches)
            self.evicted.reset_rejections()
        self._mark_changed()

    def evict_rows(self, mask: Mask, now: float) -> None:
        if mask.any():
            self.evicted.add_authors(self.rows["id"][mask], self.rows["seq"][mask], now)
            self.rows = self.rows.compress(~mask)
            self.members, self.sketches = self.members[~mask], self.sketches[~mask]
            self._mark_changed()

    def evict_invalid(self, now: float) -> None:
        """Evict expired cards, and those of blocked or excluded authors.

        An excluded owner hears of no withdrawal, so it keeps nothing.
        """
        is_invalid = (self.rows["expires"] <= now) | self.get_refused_mask(self.rows["id"])
        self.evict_rows(is_invalid | (self.owner.id in self.excluded), now)

    def _merge_members(
        self, new: Sequence[Member], is_update: Mask, quota: SupplierQuota, now: float
    ) -> None:
        rows, members, sketches = self._build_arrays(new)
        is_held, indices = locate_ids(self.rows, rows["id"])
        has_grown = rows["size"] > 0
        if len(indices):
            previous = self.rows.take(indices)
            for field in ("called", "answered", "updated", "card_supplier", "ratings_supplier"):
                rows[field][is_held] = previous[field]
            has_grown[is_held] = rows["size"][is_held] > previous["size"]
        rows["updated"][is_update] = now
        rows["card_supplier"][~is_held] = rows["ratings_supplier"][has_grown] = quota.supplier
        is_current = np.ones(len(self.rows) + len(rows), bool)
        is_current[indices] = False
        members, sketches = np.concatenate([self.members, members]), np.concatenate([self.sketches, sketches])
        self._apply_retention(concatenate_rows(self.rows, rows), members, sketches, is_current, quota, now)

    def _apply_retention(
        self,
        rows: Rows,
        members: Objects,
        sketches: Objects,
        is_current: Mask,
        quota: SupplierQuota,
        now: float,
    ) -> None:
        order = get_true_indices(is_current)
        order = order[rows["id"][order].argsort(kind="stable")]
        rows = rows.take(order)
        keeps_card, keeps_ratings = self.strategy.select_retained(rows, quota)
        if len(stripped := get_true_indices(keeps_card & ~keeps_ratings & (rows["size"] > 0))):
            for field in ("size", "forwardable", "ratings_supplier"):
                rows[field][stripped] = 0
            indices = order[stripped]
            members[indices] = cards = [member.card_only for member in members[indices].tolist()]
            sketches[indices] = self.cache.get_summaries(cards)[1]
        if len(rows) > self.strategy.max_cards:
            self.evicted.add_authors(rows["id"][~keeps_card], rows["seq"][~keeps_card], now)
            rows, order = rows.compress(keeps_card), order[keeps_card]
        # A caller's own records arrive unrequested, and are often evicted at once.
        members = members[order]
        if not np.array_equal(members, self.members):
            self.insert_count += len(get_true_indices(order >= len(self.rows)))
            self.rows, self.members, self.sketches = rows, members, sketches[order]
            self._mark_changed()

    def _build_arrays(self, members: Sequence[Member]) -> tuple[Rows, Objects, Objects]:
        rows, sketches = self.cache.get_summaries(members)
        self._score_rows(rows, members, sketches)
        return rows, np.fromiter(members, object, len(members)), sketches

    def _score_rows(self, rows: Rows, members: Sequence[Member], sketches: Objects) -> None:
        rows["similarity"] = self.cache.compute_similarities(self.owner, members)
        rows["closeness"], rows["usefulness"] = self.cache.compute_scores(self.owner, sketches.tolist())

    def _mark_changed(self) -> None:
        self.version += 1
        self._digest = None


def _is_newer(member: Member, held: Member) -> bool:
    return member.seq > held.seq or (member.size > held.size and member.card == held.card)


def _undoes_withdrawal(member: Member, held: Member) -> bool:
    """True for a card from a copy of the author's home that lacks one of the withdrawals of `held`."""
    return not covers_withdrawals(member.card.withdrawal_seqs, held.card.withdrawal_seqs)


def _has_same_content(member: Member, other: Member) -> bool:
    """True for a card and its renewal."""
    return (member.card.keywords, member.card.ratings) == (other.card.keywords, other.card.ratings)
