"""The two records that a peer publishes: its card and its ratings. Neither has a field for review text."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from likemind.protocol import limits
from likemind.protocol.address import Addresses, Contact, Relay
from likemind.protocol.chunks import ChunkRoot, Chunks
from likemind.protocol.envelope import Envelope, Payload
from likemind.protocol.errors import ClockError, ExpiredError, NotMemberError
from likemind.protocol.item import Item, Label
from likemind.protocol.network import Network
from likemind.protocol.wire import Bytes16, Bytes32, Count, WireStruct, split_bytes

MAX_WEIGHT = 65_535
PER_STAR = 100
HASH_BYTES = 4  # of a blocked peer or a tombstone

Weight = Annotated[int, Meta(ge=1, le=MAX_WEIGHT)]
Hundredths = Annotated[int, Meta(ge=PER_STAR, le=5 * PER_STAR)]
Fingerprint = Annotated[str, Meta(max_length=limits.MAX_LABEL_CHARS)]
Keywords = Annotated[tuple[tuple[Label, Weight], ...], Meta(max_length=limits.MAX_KEYWORDS)]
Extension = tuple[Label, Annotated[bytes, Meta(max_length=limits.MAX_EXTENSION_BYTES)]]


class Blocklist(Payload, frozen=True):
    """Whom the author's card with this `seq` must not reach. It is signed separately, to be sent to those."""

    TYPE: ClassVar[str] = "application/vnd.likemind.blocklist.v2"
    MAX_BYTES: ClassVar[int] = limits.MAX_CARD_BYTES

    seq: Count
    hashes: Annotated[bytes, Meta(max_length=limits.MAX_LIST_ENTRIES * HASH_BYTES)]

    def has_peer(self, peer: str) -> bool:
        value = hash_blocked_peer(self.author, self.seq, peer)
        return value in self.hashes and value in split_bytes(
            self.hashes, HASH_BYTES
        )  # the first test is faster


def hash_blocked_peer(author: bytes, seq: int, peer: str) -> bytes:
    return hashlib.sha256(author + seq.to_bytes(8) + peer.encode()).digest()[:HASH_BYTES]


def covers_withdrawals(withdrawal_seqs: Sequence[int], other_seqs: Sequence[int]) -> bool:
    """Whether a card with `withdrawal_seqs` was issued with knowledge of every withdrawal in `other_seqs`."""
    return all(seq in withdrawal_seqs or seq < withdrawal_seqs[0] for seq in other_seqs)


class Card(Payload, frozen=True):
    TYPE: ClassVar[str] = "application/vnd.likemind.card.v1"
    MAX_BYTES: ClassVar[int] = limits.MAX_CARD_BYTES

    unused: Annotated[bytes, Meta(max_length=16)]
    """Protocol version 1 put a proof of membership here. Cards that it signed remain valid."""
    seq: Count
    """The highest wins. It only orders, and is never compared with a clock."""
    issued: Count
    expires: Count
    pin: Bytes32
    addresses: Addresses
    name: Label | None
    vectors: Fingerprint
    keywords: Keywords
    ratings: Bytes32 | None
    """The digest of the ratings' envelope."""
    extensions: Annotated[tuple[Extension, ...], Meta(max_length=limits.MAX_EXTENSIONS)] = ()
    relay: Relay | None = None
    blocklist: Envelope | None = None
    withdrawal_seqs: Annotated[tuple[Count, ...], Meta(min_length=1, max_length=limits.MAX_WITHDRAWALS)] = (
        0,
    )
    """Of the author's latest cards that withdrew something, ascending. A copied home lacks the newer ones."""
    tombstones: Annotated[bytes, Meta(max_length=limits.MAX_TOMBSTONES * HASH_BYTES)] = b""
    """Keyed hashes of withdrawn items and keywords. Only a home with the author's key can test them."""
    chunk_root: Bytes16 | None = None
    """The digest of the ratings' `ChunkRoot`. Without it, they are only sent whole."""

    def __post_init__(self) -> None:
        if not 0 < self.expires - self.issued <= limits.CARD_LIFE_SECONDS:
            raise ValueError("a card lives 60 days at most")
        if len(dict(self.keywords)) < len(self.keywords):
            raise ValueError("a keyword is repeated")
        if self.blocklist:
            blocklist = self.blocklist.parse(Blocklist)
            if (blocklist.author, blocklist.seq) != (self.author, self.seq):
                raise ValueError("the blocklist belongs to another card")

    @property
    def contact(self) -> Contact:
        return Contact(self.author, self.pin, self.addresses, self.relay)

    @property
    def is_empty(self) -> bool:
        """It offers nothing to compare, recommend from or call."""
        return not (self.keywords or self.ratings or self.addresses or self.relay)

    @property
    def has_left(self) -> bool:
        """An active member without reviews or addresses has an empty card too, but names its word vectors."""
        return self.is_empty and not self.vectors

    def has_blocked(self, peer: str) -> bool:
        return self.blocklist is not None and self.blocklist.parse(Blocklist).has_peer(peer)

    def check(self, network: Network, now: float) -> None:
        if self.network != network.id:
            raise NotMemberError("the card is from another network")
        if self.expires <= now:
            raise ExpiredError("the card has expired")
        if self.issued > now + limits.MAX_CLOCK_SKEW_SECONDS:
            raise ClockError("the card was issued in the future")


class Rating(WireStruct, frozen=True):
    item: Item
    stars: Hundredths | None = None
    """None is a review without stars, which still shows interest."""
    codes: Annotated[bytes, Meta(max_length=limits.MAX_CODES)] = b""
    criteria: Annotated[tuple[tuple[Label, Hundredths], ...], Meta(max_length=limits.MAX_CRITERIA)] = ()


class Ratings(Payload, frozen=True):
    TYPE: ClassVar[str] = "application/vnd.likemind.ratings.v1"
    MAX_BYTES: ClassVar[int] = limits.MAX_RATINGS_BYTES

    audience: Bytes16 | None
    """None lets any member forward them. Otherwise they are for friends, and it changes when those do."""
    model: Fingerprint
    entries: Annotated[tuple[Rating, ...], Meta(min_length=1, max_length=limits.MAX_SHARED_RATINGS)]

    def __post_init__(self) -> None:
        if len({entry.item.id for entry in self.entries}) < len(self.entries):
            raise ValueError("an item is repeated")


class Records(WireStruct, frozen=True):
    """One author's card, with the ratings that it names if the receiver is to get them."""

    card: Envelope
    ratings: Envelope | None = None
    root: ChunkRoot | None = None
    """Sent instead of `ratings`, for the receiver to request the chunks that it lacks."""
    chunks: Chunks = ()
    """Those under `root` that the sender knows the receiver to lack."""
