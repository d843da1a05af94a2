"""Issues the owner's cards, tracks what they withdraw, and detects cards from another copy of the home."""

import dataclasses
import hashlib
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from likemind.peer.gossip.member import Member
from likemind.peer.gossip.publication import Publication
from likemind.protocol import limits
from likemind.protocol.identity import Identity
from likemind.protocol.network import Network
from likemind.protocol.records import HASH_BYTES, Card, Records, covers_withdrawals
from likemind.protocol.wire import split_bytes


class CardHistory(Struct, frozen=True, kw_only=True):
    """Stored with the owner's records. The hashes are keyed, so it holds no title or keyword."""

    seqs: tuple[int, ...] = ()
    """Of the owner's latest cards, ascending: those issued here, and those from a copy that were examined."""
    item_hashes: bytes | None = None
    keyword_hashes: bytes = b""
    """Of the last publication that was not empty. None in `item_hashes` stands for the current card."""
    tombstones: bytes = b""
    inherited: bytes = b""
    """Another copy's tombstones that matched nothing here yet. A later import may bring what they name."""
    withdrawal_seqs: tuple[int, ...] = (0,)
    withdrawal_seq: int = 0
    """Of the card that members must hold for every withdrawal to be delivered, or 0."""
    receipts: frozenset[int] = frozenset()
    """Short ids of the members known to hold that card, or a later one."""
    has_conflict: bool = False
    """Another copy of the home is live. The card stays empty until the owner resumes."""
    resumed_ms: int = 0
    """When the owner last chose this copy. Another copy's earlier cards are superseded, not a conflict."""


class InheritedDecisions(NamedTuple):
    """What another copy of the home withdrew or blocked."""

    items: list[str]
    keywords: list[str]
    blocked: list[str]


class CardIssuer:
    def __init__(self, identity: Identity, network: Network, history: CardHistory, current_seq: int) -> None:
        self._identity = identity
        self._network = network
        self._hash_key = identity.derive_secret(b"tombstones")
        self.history = history
        self.foreign_cards: dict[int, Card] = {}
        """The owner's cards that another copy issued, by `seq`, until `issue_records` deals with them."""
        self._applied: set[bytes] = set()
        self._add_seqs([current_seq])

    def is_known(self, seq: int) -> bool:
        return seq in self.history.seqs or seq < self.history.seqs[0]

    def receive_card(self, card: Card) -> None:
        # Two copies may have issued the same `seq`, so an unknown withdrawal counts too.
        is_own = self.is_known(card.seq) and covers_withdrawals(
            self.history.withdrawal_seqs, card.withdrawal_seqs
        )
        if not is_own and len(self.foreign_cards) < limits.MAX_RECORDS:
            self.foreign_cards[card.seq] = card

    def add_receipts(self, member_ids: Collection[int]) -> None:
        history = self.history
        if not history.receipts.issuperset(member_ids) and len(history.receipts) < limits.MAX_MEMBERS:
            self.history = replace(history, receipts=history.receipts.union(member_ids))

    def resume(self, now: float) -> None:
        """Make this copy of the home the one that publishes."""
        resumed_ms = max(int(now * 1000), self.history.seqs[-1])
        self.history = replace(self.history, has_conflict=False, resumed_ms=resumed_ms)

    def find_inherited(
        self, item_ids: Iterable[str], keywords: Iterable[str], peers: Iterable[str]
    ) -> InheritedDecisions:
        """Return those that another copy withdrew or blocked. Apply them, then call `mark_applied`."""
        cards = self._list_unknown_withdrawals()
        blocked = [peer for peer in peers if any(card.has_blocked(peer) for card in cards)] if cards else []
        if not (tombstones := set(self._list_inherited_hashes())):
            return InheritedDecisions([], [], blocked)
        return InheritedDecisions(
            [item_id for item_id in item_ids if self._hash(b"item", item_id) in tombstones],
            [word for word in keywords if self._hash(b"keyword", word) in tombstones],
            blocked,
        )

    def mark_applied(self, decisions: InheritedDecisions) -> None:
        """The owner may now share these again."""
        self._applied.update(self._hash(b"item", item_id) for item_id in decisions.items)
        self._applied.update(self._hash(b"keyword", word) for word in decisions.keywords)

    def issue_records(self, publication: Publication, owner: Member, now: float) -> Records | None:
        """Return the records that replace those of `owner`, or None if they are still current."""
        card = owner.card
        is_inherited = bool(self._list_unknown_withdrawals())
        had_conflict, foreign = self.history.has_conflict, list(self.foreign_cards.values())
        self._absorb_foreign_cards()
        is_withdrawal = self._update_tombstones(publication, owner)
        if self.history.has_conflict:
            publication = Publication(pin=publication.pin, blocked=publication.blocked)
            is_withdrawal |= not had_conflict
            # Answering a card that already covers this one's withdrawals would never end.
            foreign = [c for c in foreign if not covers_withdrawals(c.withdrawal_seqs, card.withdrawal_seqs)]
        is_withdrawal |= publication.is_empty and not card.is_empty
        is_withdrawal |= not all(map(card.has_blocked, publication.blocked))
        unchanged = dataclasses.replace(
            publication, withdrawal_seqs=card.withdrawal_seqs, tombstones=card.tombstones
        )
        identity, network = self._identity, self._network
        ratings = publication.sign_ratings(identity, network)
        if not (is_withdrawal or foreign) and unchanged.is_current(card, identity, network, ratings, now):
            return None
        seq = max(self.history.seqs[-1] + 1, int(now * 1000))
        self._add_seqs([seq])
        if is_withdrawal:
            self._add_withdrawals([seq])
        if is_withdrawal or is_inherited:
            self.history = replace(self.history, withdrawal_seq=seq, receipts=frozenset())
        publication = dataclasses.replace(
            publication, withdrawal_seqs=self.history.withdrawal_seqs, tombstones=self.history.tombstones
        )
        return publication.sign_card(identity, network, ratings, seq, now)

    def _list_unknown_withdrawals(self) -> list[Card]:
        known = self.history.withdrawal_seqs
        return [c for c in self.foreign_cards.values() if not covers_withdrawals(known, c.withdrawal_seqs)]

    def _list_inherited_hashes(self) -> list[bytes]:
        data = self.history.inherited + b"".join(card.tombstones for card in self._list_unknown_withdrawals())
        return [value for value in dict.fromkeys(split_bytes(data, HASH_BYTES)) if value not in self._applied]

    def _absorb_foreign_cards(self) -> None:
        inherited = b"".join(self._list_inherited_hashes()[-limits.MAX_TOMBSTONES :])
        self.history, self._applied = replace(self.history, inherited=inherited), set()
        for card in self._list_unknown_withdrawals():
            self._add_withdrawals(card.withdrawal_seqs)
            self._set_tombstones(split_bytes(card.tombstones, HASH_BYTES), set())
        if any(seq > self.history.resumed_ms for seq in self.foreign_cards):
            self.history = replace(self.history, has_conflict=True)
        self._add_seqs(self.foreign_cards)
        self.foreign_cards = {}

    def _update_tombstones(self, publication: Publication, owner: Member) -> bool:
        """Return whether `publication` lacks an item or keyword of the previous one."""
        if self.history.item_hashes is None:
            self._set_hashes(owner.profile.ratings, owner.card.keywords)
        if publication.is_empty:  # leaving is no decision about any one item
            return False
        old_items, old_keywords = self._get_hashes()
        self._set_hashes([rating.item.id for rating in publication.ratings], publication.keywords)
        items, keywords = self._get_hashes()
        # A keyword that goes when the items change was not withheld: it only lost its rank or its source.
        withdrawn = old_keywords - keywords if items == old_items else old_items - items
        self._set_tombstones(sorted(withdrawn), items | keywords)
        return bool(withdrawn)

    def _get_hashes(self) -> tuple[set[bytes], set[bytes]]:
        items, keywords = self.history.item_hashes or b"", self.history.keyword_hashes
        return set(split_bytes(items, HASH_BYTES)), set(split_bytes(keywords, HASH_BYTES))

    def _set_hashes(self, item_ids: Iterable[str], keywords: Iterable[tuple[str, int]]) -> None:
        self.history = replace(
            self.history,
            item_hashes=b"".join(self._hash(b"item", item_id) for item_id in item_ids),
            keyword_hashes=b"".join(self._hash(b"keyword", word) for word, _ in keywords),
        )

    def _set_tombstones(self, added: Iterable[bytes], published: Collection[bytes]) -> None:
        hashes = dict.fromkeys([*split_bytes(self.history.tombstones, HASH_BYTES), *added])
        kept = [value for value in hashes if value not in published][-limits.MAX_TOMBSTONES :]
        self.history = replace(self.history, tombstones=b"".join(kept))

    def _add_seqs(self, seqs: Iterable[int]) -> None:
        merged = sorted({*self.history.seqs, *seqs})[-limits.MAX_OWN_SEQS :]
        self.history = replace(self.history, seqs=tuple(merged))

    def _add_withdrawals(self, seqs: Iterable[int]) -> None:
        merged = sorted({*self.history.withdrawal_seqs, *seqs})[-limits.MAX_WITHDRAWALS :]
        self.history = replace(self.history, withdrawal_seqs=tuple(merged))

    def _hash(self, kind: bytes, text: str) -> bytes:
        data = text.encode("utf-8", "surrogatepass")
        return hashlib.blake2s(data, digest_size=HASH_BYTES, key=self._hash_key, person=kind).digest()
