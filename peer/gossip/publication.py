"""The content that a peer publishes, and its conversion to signed records."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from likemind.protocol import limits
from likemind.protocol.address import Address
from likemind.protocol.chunks import ChunkTree
from likemind.protocol.envelope import Envelope, sign_payload
from likemind.protocol.identity import Identity
from likemind.protocol.network import Network
from likemind.protocol.records import Blocklist, Card, Rating, Ratings, Records, hash_blocked_peer

RENEW_AFTER_SECONDS = limits.CARD_LIFE_SECONDS // 6
_MAX_CLOCK_SETBACK_SECONDS = 60


class SignedRatings(NamedTuple):
    """The envelope, and the two digests by which a card names it. All are None without ratings."""

    envelope: Envelope | None = None
    digest: bytes | None = None
    root_digest: bytes | None = None


@dataclass(frozen=True, kw_only=True)
class Publication:
    """With only its `pin`, it is the empty card of someone who leaves."""

    pin: bytes
    addresses: tuple[Address, ...] = ()
    name: str | None = None
    vectors: str = ""
    keywords: tuple[tuple[str, int], ...] = ()
    model: str = ""
    ratings: tuple[Rating, ...] = ()
    friends: Collection[str] | None = None
    """Who alone may have the ratings, or None if any member may."""
    relay: str | None = None
    blocked: Collection[str] = ()
    """The peer ids of those that must get neither the card nor the ratings."""
    withdrawal_seqs: tuple[int, ...] = (0,)
    tombstones: bytes = b""
    """Both are set by `CardIssuer`."""

    @property
    def is_empty(self) -> bool:
        return not (self.vectors or self.keywords or self.ratings or self.addresses or self.relay)

    def issue_records(self, identity: Identity, network: Network, last_seq: int, now: float) -> Records:
        seq = max(last_seq + 1, int(now * 1000))
        return self.sign_card(identity, network, self.sign_ratings(identity, network), seq, now)

    def sign_ratings(self, identity: Identity, network: Network) -> SignedRatings:
        """Sort the entries by a keyed hash of the item id.

        The order is stable between versions, and the index at which two differ says nothing about the item.
        """
        if not self.ratings:
            return SignedRatings()
        audience = None
        if self.friends is not None:
            audience = identity.derive_secret(" ".join(["audience", *sorted(self.friends)]).encode())[:16]
        key = identity.derive_secret(b"order")
        entries = sorted(self.ratings, key=lambda r: hashlib.blake2s(key + r.item.id.encode()).digest())
        envelope = sign_payload(
            identity, Ratings(identity.key, network.id, audience, self.model, tuple(entries))
        )
        return SignedRatings(envelope, envelope.compute_digest(), ChunkTree(envelope).root.compute_digest())

    def sign_card(
        self, identity: Identity, network: Network, ratings: SignedRatings, seq: int, now: float
    ) -> Records:
        card = self._build_card(identity, network, seq, int(now), ratings)
        return Records(sign_payload(identity, card), ratings.envelope)

    def is_current(
        self, card: Card, identity: Identity, network: Network, ratings: SignedRatings, now: float
    ) -> bool:
        rebuilt_card = self._build_card(identity, network, card.seq, card.issued, ratings)
        return rebuilt_card == card and not is_renewal_due(card, now)

    def _build_card(
        self, identity: Identity, network: Network, seq: int, issued: int, ratings: SignedRatings
    ) -> Card:
        return Card(
            author=identity.key,
            network=network.id,
            unused=b"",
            seq=seq,
            issued=issued,
            expires=issued + limits.CARD_LIFE_SECONDS,
            pin=self.pin,
            addresses=self.addresses,
            name=self.name,
            vectors=self.vectors,
            keywords=self.keywords,
            ratings=ratings.digest,
            relay=self.relay,
            blocklist=self._sign_blocklist(identity, network, seq),
            withdrawal_seqs=self.withdrawal_seqs,
            tombstones=self.tombstones,
            chunk_root=ratings.root_digest,
        )

    def _sign_blocklist(self, identity: Identity, network: Network, seq: int) -> Envelope | None:
        hashes = b"".join(sorted(hash_blocked_peer(identity.key, seq, peer) for peer in self.blocked))
        return sign_payload(identity, Blocklist(identity.key, network.id, seq, hashes)) if hashes else None


def is_renewal_due(card: Card, now: float) -> bool:
    """Whether `card` is old enough to renew, or the clock was set back after it was issued."""
    return not -_MAX_CLOCK_SETBACK_SECONDS < now - card.issued < RENEW_AFTER_SECONDS
