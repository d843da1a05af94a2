"""Selects each round's partners: a similar member and a random one, and a responsive one on failure."""

import random
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import compress

import numpy as np

from likemind.peer.gossip.rows import Mask, get_similarities, get_top_indices, get_true_indices, locate_ids
from likemind.peer.gossip.table import RecordTable
from likemind.protocol.address import Contact
from likemind.protocol.identity import derive_author_id

NEAREST_POOL_SIZE = 12  # the nearest and the most useful, each called in turn
# In a large network, a random member holds few of the owner's neighbours, and a near one holds many.
SEARCH_POOL_SHARE = 1 / 16  # of the table: both partners are near until this many of the nearest were called
MIN_SEARCH_SHARE = 0.3  # of the table that must be filled first, or near members hold only the same few cards
RANDOM_SEARCH_CHANCE = 0.1  # of a random partner meanwhile, so that no group of members can enclose the owner
UNKNOWN_CONTACT_CHANCE = 0.5  # of calling a member that is known only from the invite
MAX_RECENT_PARTNERS = 16
_CHANCE_AFTER_FAILURES = 0.25 ** np.arange(5)

type _Selector = Callable[[Collection[bytes]], Contact | None]


class PartnerSelector:
    def __init__(self, table: RecordTable, contacts: Sequence[Contact], rng: random.Random) -> None:
        self._table = table
        self._rng = rng
        self.contacts = contacts
        """From the invite. They are never forgotten, so a partitioned network can reconnect through them."""
        self.reached: dict[bytes, Contact] = {}
        self._notifications: list[Contact] = []

    def list_contacts(self) -> list[Contact]:
        """List everyone that may be called: the authors of held cards, then the contacts without one."""
        cards = {member.card.author: member.card for member in self._table.members}
        others = {contact.key: contact for contact in self._filter_contacts(self.contacts, cards)}
        return [*(card.contact for card in cards.values() if not card.is_empty), *others.values()]

    def notify_once(self, authors: Collection[int]) -> None:
        """Queue one call to each of these former members, which serves its records until it is told."""
        members = self._table.get_members(sorted(authors))
        self._notifications += [m.card.contact for m in members if m and (m.card.addresses or m.card.relay)]

    def pop_notifications(self) -> list[Contact]:
        contacts, self._notifications = (
            self._notifications[:MAX_RECENT_PARTNERS],
            self._notifications[MAX_RECENT_PARTNERS:],
        )
        return contacts

    def select_for_round(self, is_idle: bool, confirmed: Collection[int] | None = None) -> list[Contact]:
        """While receipts of a withdrawal are collected, prefer the members that are not `confirmed`."""
        first: _Selector = self.select_nearest
        second: _Selector = self.select_random
        pool_size = max(NEAREST_POOL_SIZE, int(self._table.strategy.max_cards * SEARCH_POOL_SHARE))
        if is_idle and len(self.reached) > 1:
            first = second = self._select_recent
        elif self._has_uncalled_neighbours(pool_size):
            first = partial(self.select_nearest, pool_size=pool_size)
            if self._rng.random() >= RANDOM_SEARCH_CHANCE:
                second = first
        if self._rng.random() < UNKNOWN_CONTACT_CHANCE and self._list_unknown_contacts():
            second = self._select_unknown
        selected: dict[bytes, Contact] = {}
        for select in (first, second):
            contact = None if confirmed is None else self._select_unconfirmed(confirmed, selected)
            if contact := contact or select(selected) or self.select_random(selected):
                selected[contact.key] = contact
        return list(selected.values())

    def select_nearest(
        self, excluded: Collection[bytes], pool_size: int = NEAREST_POOL_SIZE
    ) -> Contact | None:
        rows = self._table.rows
        pool = np.zeros(len(rows), bool)
        is_responsive = self._get_dialable_mask(excluded) & (rows["failures"] < 2)
        pool[get_top_indices(get_similarities(rows), is_responsive, pool_size)] = True
        pool[
            get_top_indices(rows["usefulness"], is_responsive & (rows["size"] > 0), NEAREST_POOL_SIZE // 2)
        ] = True
        pool[self._table.strategy.is_friend(rows["id"]) & is_responsive] = True
        if not pool.any():
            return None
        pool &= rows["called"] == rows["called"][pool].min()
        return self._get_contact(int(get_top_indices(get_similarities(rows), pool, 1)[0]))

    def select_random(self, excluded: Collection[bytes]) -> Contact | None:
        weights = self._get_dialable_mask(excluded) * _CHANCE_AFTER_FAILURES.take(
            self._table.rows["failures"], mode="clip"
        )
        cumulative = weights.cumsum()
        draw = self._rng.random() * (weights.sum() + 1)
        if len(cumulative) and draw < cumulative[-1]:
            return self._get_contact(int(cumulative.searchsorted(draw, side="right")))
        return self._choose_contact(self.contacts, excluded) or PartnerSelector.select_nearest(self, excluded)

    def select_responsive(self, excluded: Collection[bytes]) -> Contact | None:
        """Select a member that has answered before. One failed call is tolerated: it may be a loss."""
        rows = self._table.rows
        indices = get_true_indices(
            self._get_dialable_mask(excluded) & rows["answered"] & (rows["failures"] < 2)
        )
        if len(indices):
            return self._get_contact(int(self._rng.choice(indices)))
        return self._choose_contact(list(self.reached.values()), excluded) or self._choose_contact(
            self.contacts, excluded
        )

    def record_call(self, contact: Contact, has_answered: bool, now: float) -> None:
        self.reached.pop(contact.key, None)
        if has_answered:
            self.reached[contact.key] = contact
            if len(self.reached) > MAX_RECENT_PARTNERS:
                del self.reached[next(iter(self.reached))]
        if (index := self._table.find_index(derive_author_id(contact.key))) is not None:
            rows = self._table.rows
            rows["called"][index] = now
            rows["answered"][index] |= has_answered
            rows["failures"][index] = 0 if has_answered else min(rows["failures"][index] + 1, 100)

    def _has_uncalled_neighbours(self, count: int) -> bool:
        """Whether the table is large, and any of its `count` nearest members has never been called."""
        rows = self._table.rows
        if len(rows) < MIN_SEARCH_SHARE * self._table.strategy.max_cards:
            return False
        is_candidate = rows["dialable"] & (rows["failures"] < 2) & (rows["similarity"] >= 0)
        return not rows["called"][get_top_indices(rows["similarity"], is_candidate, count)].all()

    def _select_unconfirmed(self, confirmed: Collection[int], excluded: Collection[bytes]) -> Contact | None:
        rows = self._table.rows
        is_candidate = self._get_dialable_mask(excluded) & (rows["failures"] < 2)
        indices = get_true_indices(is_candidate & ~np.isin(rows["id"], list(confirmed)))
        return self._get_contact(int(self._rng.choice(indices))) if len(indices) else None

    def _select_recent(self, excluded: Collection[bytes]) -> Contact | None:
        """An exchange with a recent partner is likely to be idle."""
        return self._choose_contact(list(self.reached.values()), excluded)

    def _select_unknown(self, excluded: Collection[bytes]) -> Contact | None:
        return self._choose_contact(self._list_unknown_contacts(), excluded)

    def _list_unknown_contacts(self) -> list[Contact]:
        """List the contacts whose cards never arrived. They may be in another partition."""
        ids = np.array([derive_author_id(contact.key) for contact in self.contacts], np.int64)
        is_known = locate_ids(self._table.rows, ids)[0] | locate_ids(self._table.evicted.entries, ids)[0]
        return list(compress(self.contacts, ~is_known))

    def _choose_contact(self, contacts: Sequence[Contact], excluded: Collection[bytes]) -> Contact | None:
        candidates = self._filter_contacts(contacts, excluded)
        return self._rng.choice(candidates) if candidates else None

    def _filter_contacts(self, contacts: Sequence[Contact], excluded: Collection[bytes]) -> list[Contact]:
        return [
            c for c in contacts if c.key not in excluded and self._table.is_accepted(derive_author_id(c.key))
        ]

    def _get_dialable_mask(self, excluded: Collection[bytes]) -> Mask:
        dialable: Mask = self._table.rows["dialable"].copy()
        for key in excluded:
            dialable &= self._table.rows["id"] != derive_author_id(key)
        return dialable

    def _get_contact(self, index: int) -> Contact:
        contact: Contact = self._table.members[index].card.contact
        return contact
