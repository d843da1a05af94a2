"""The three steps of an exchange, and the signed message that carries each.

Hello -> Greeting      is there anything to trade?
Offer -> Counteroffer  what each side holds, scored for the other
Trade -> Delivery      the records that each side asked for

Large ratings follow in chunks, for which the last step repeats.
Peers whose membership records differ first exchange `MembershipUpdate`s. A blocked caller gets a `Denial`.
"""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from likemind.protocol import limits
from likemind.protocol.chunks import ChunkId
from likemind.protocol.envelope import REPLY_TYPE, REQUEST_TYPE, Envelope, Payload
from likemind.protocol.errors import ProtocolError
from likemind.protocol.membership import RECORD_ID_BYTES, Ticket
from likemind.protocol.records import Records
from likemind.protocol.wire import Bytes16, Bytes32, Count, WireStruct

MAX_SCORE = 65_535
LISTING = np.dtype(
    [("id", "<i8"), ("seq", "<i8"), ("size", "<u4"), ("closeness", "<u2"), ("usefulness", "<u2")]
)
"""One held card. `size` is that of the ratings on offer with it, or 0; the scores are for the receiver."""

ShortId = Annotated[int, Meta(ge=0, le=2**63 - 1)]
DigestPrefix = Annotated[bytes, Meta(max_length=8)]
Listing = Annotated[bytes, Meta(max_length=limits.MAX_LISTED * LISTING.itemsize)]
RecordBatch = Annotated[tuple[Records, ...], Meta(max_length=limits.MAX_RECORDS)]
Blocklists = Annotated[tuple[Envelope, ...], Meta(max_length=limits.MAX_RECORDS)]
"""Of authors that block the receiver, which still holds their records."""
_MAX_ID_BYTES = (limits.MAX_MEMBERSHIP_RECORDS + limits.MAX_REMOVALS) * RECORD_ID_BYTES


def parse_listing(data: bytes) -> NDArray[np.void]:
    if len(data) % LISTING.itemsize:
        raise ProtocolError("a listing ends in the middle of an entry")
    listing = np.frombuffer(data, LISTING)
    ids = listing["id"]
    if (ids < 0).any() or (ids[1:] <= ids[:-1]).any():
        raise ProtocolError("a listing's ids must ascend from zero")
    return listing


class HeldVersion(WireStruct, frozen=True):
    """What the sender holds of the receiver's own records."""

    seq: Count = 0
    ratings: DigestPrefix = b""


class RecordRequest(WireStruct, frozen=True):
    author: ShortId
    with_ratings: bool
    held_ratings: DigestPrefix = b""
    """So that a renewed card does not bring the same ratings again."""


RecordRequests = Annotated[tuple[RecordRequest, ...], Meta(max_length=limits.MAX_RECORDS)]


class ChunkRequest(WireStruct, frozen=True):
    author: ShortId
    ratings: DigestPrefix
    chunk_ids: Annotated[tuple[ChunkId, ...], Meta(max_length=limits.MAX_CHUNK_BATCH)]


class ChunkBatch(WireStruct, frozen=True):
    author: ShortId
    ratings: DigestPrefix
    chunks: Annotated[tuple[tuple[ChunkId, bytes], ...], Meta(max_length=limits.MAX_CHUNK_BATCH)]


class ChunkTrade(WireStruct, frozen=True):
    """The chunks that the previous message requested, and those that the sender requests."""

    batches: Annotated[tuple[ChunkBatch, ...], Meta(max_length=limits.MAX_RECORDS)]
    requests: Annotated[tuple[ChunkRequest, ...], Meta(max_length=limits.MAX_RECORDS)]


class Hello(WireStruct, frozen=True, tag=1):
    table: Bytes16
    settled: Bytes16 | None
    """The receiver's table when the two last had nothing to trade, if the sender's is unchanged since."""
    holding: HeldVersion
    membership: Bytes16 | None = None
    """The digest of the sender's membership log. None directly after a `MembershipUpdate`."""
    withdrawal: Count = 0
    """The `seq` of a card of the sender's for which it collects receipts, or 0."""


class Greeting(WireStruct, frozen=True, tag=2):
    idle: bool
    table: Bytes16
    holding: HeldVersion
    own: Records | None = None
    receipts: Annotated[tuple[ShortId, ...], Meta(max_length=limits.MAX_TRACKED_PARTNERS)] = ()
    """Other members that the sender knows to hold the card that `Hello.withdrawal` names."""


class Offer(WireStruct, frozen=True, tag=3):
    listing: Listing
    own: Records | None = None
    chunks: ChunkTrade | None = None


class Counteroffer(WireStruct, frozen=True, tag=4):
    listing: Listing
    wants: RecordRequests
    blocklists: Blocklists = ()
    chunks: ChunkTrade | None = None


class Trade(WireStruct, frozen=True, tag=5):
    records: RecordBatch
    wants: RecordRequests
    blocklists: Blocklists = ()
    chunks: ChunkTrade | None = None


class Delivery(WireStruct, frozen=True, tag=6):
    records: RecordBatch
    chunks: ChunkTrade | None = None


class MembershipUpdate(WireStruct, frozen=True, tag=7):
    ids: Annotated[bytes, Meta(max_length=_MAX_ID_BYTES)]
    """Of all membership records that the sender holds, concatenated."""
    records: Annotated[tuple[Envelope, ...], Meta(max_length=limits.MAX_MEMBERSHIP_BATCH)] = ()
    ticket: Ticket | None = None


class Denial(WireStruct, frozen=True, tag=8):
    blocklist: Envelope


RequestBody = Hello | Offer | Trade | MembershipUpdate
ReplyBody = Greeting | Counteroffer | Delivery | MembershipUpdate | Denial
REPLY_TYPES: dict[type[RequestBody], type[ReplyBody]] = {
    Hello: Greeting,
    Offer: Counteroffer,
    Trade: Delivery,
    MembershipUpdate: MembershipUpdate,
}


class Request(Payload, frozen=True):
    TYPE: ClassVar[str] = REQUEST_TYPE
    MAX_BYTES: ClassVar[int] = limits.MAX_MESSAGE_BYTES

    removals: Bytes16
    """The digest of the removals that the sender holds. Records pass only between peers that agree on it."""
    recipient: Bytes32
    time_ms: Count
    body: RequestBody


class Reply(Payload, frozen=True):
    TYPE: ClassVar[str] = REPLY_TYPE
    MAX_BYTES: ClassVar[int] = limits.MAX_MESSAGE_BYTES

    removals: Bytes16
    request: Bytes16
    """The start of the request's `sig`, which ties this reply to it."""
    time_ms: Count
    body: ReplyBody
