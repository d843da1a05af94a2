"""The steps of an exchange, for the caller and the callee. They take and return verified messages."""

from dataclasses import dataclass, field

from likemind.peer.gossip.card_issuer import CardIssuer
from likemind.peer.gossip.listing import build_listing, select_requests
from likemind.peer.gossip.member import Member
from likemind.peer.gossip.membership_sync import MembershipSync
from likemind.peer.gossip.receipts import PartnerListings
from likemind.peer.gossip.record_exchange import RecordExchange
from likemind.peer.gossip.rows import Mask, Rows
from likemind.peer.gossip.table import RecordTable
from likemind.protocol import limits
from likemind.protocol.address import Contact
from likemind.protocol.errors import NotMemberError, ProtocolError
from likemind.protocol.identity import derive_author_id, derive_peer_id
from likemind.protocol.messages import (
    ChunkTrade,
    Counteroffer,
    Delivery,
    Denial,
    Greeting,
    Hello,
    MembershipUpdate,
    Offer,
    RecordRequest,
    Reply,
    ReplyBody,
    Request,
    RequestBody,
    Trade,
    parse_listing,
)

# Enough for a full log in batches, with a few to spare for records that arrive meanwhile.
_MAX_MEMBERSHIP_STEPS = limits.MAX_MEMBERSHIP_RECORDS // limits.MAX_MEMBERSHIP_BATCH + 8
# Enough for a full table in chunks. What remains follows in the next exchange.
_MAX_CHUNK_STEPS = 2 * limits.MAX_HELD_RATINGS * limits.BYTES_PER_HELD_RATING // limits.MAX_CHUNK_BATCH_BYTES
_BLOCKED = "this peer does not talk to the caller"


@dataclass(slots=True)
class Exchange:
    contact: Contact
    attempts_left: int = 0
    tried: set[bytes] = field(default_factory=set)
    """Shared by the exchanges of one round, so that they call different peers."""
    tables: tuple[bytes, bytes] = (b"", b"")
    """The local and the remote table's digest when it began."""
    withdrawal_seq: int = 0
    """For which its `Hello` asked for receipts."""
    membership_steps: int = 0
    membership_state: tuple[bytes, bytes] | None = None
    """The local log's digest and the remote ids after the previous `MembershipUpdate`."""
    chunk_steps: int = 0


class ExchangeSteps:
    def __init__(
        self, table: RecordTable, membership: MembershipSync, issuer: CardIssuer, records: RecordExchange
    ) -> None:
        self._table = table
        self._membership = membership
        self._issuer = issuer
        self._records = records
        self._listings = PartnerListings()
        self.settled: dict[bytes, tuple[bytes, bytes]] = {}
        """By partner, both tables' digests when the two last had nothing to trade."""

    # The caller

    def build_hello(self, exchange: Exchange, log_digest: bytes | None) -> Hello:
        key, digest = exchange.contact.key, self._table.compute_digest()
        local, remote = self.settled.get(key, (None, None))
        exchange.withdrawal_seq = self._issuer.history.withdrawal_seq * self._membership.log.is_member(key)
        version = self._records.get_held_version(key)
        return Hello(
            digest, remote if local == digest else None, version, log_digest, exchange.withdrawal_seq
        )

    def process_reply(self, exchange: Exchange, reply: Reply, source: str, now: float) -> RequestBody | None:
        """Return the next request, or None if the exchange is complete."""
        key, body, records = reply.author, reply.body, self._records
        if derive_author_id(key) in self._table.blocked:
            raise NotMemberError("the owner has blocked the peer that answered")
        if isinstance(body, Denial):
            records.receive_blocklists([body.blocklist], now)
            raise NotMemberError(_BLOCKED)
        if isinstance(body, MembershipUpdate) and (update := self._continue_update(exchange, body, now)):
            return update
        if not self._membership.is_in_agreement(key, reply.removals):
            raise self._membership.explain_disagreement(key)
        match body:
            case MembershipUpdate():
                return self.build_hello(exchange, None)
            case Greeting():
                return self._process_greeting(exchange, body, source, now)
            case Counteroffer():
                return self._process_counteroffer(exchange, body, source, now)
            case Delivery():
                return self._process_delivery(exchange, body, source, now)

    def _continue_update(
        self, exchange: Exchange, update: MembershipUpdate, now: float
    ) -> MembershipUpdate | None:
        """Return another update while the logs differ and the previous one changed either of them."""
        key, membership = exchange.contact.key, self._membership
        exchange.membership_steps += 1
        if exchange.membership_steps > _MAX_MEMBERSHIP_STEPS:
            raise ProtocolError(f"the membership records still differ after {_MAX_MEMBERSHIP_STEPS} steps")
        membership.receive_update(key, update, now)
        previous, exchange.membership_state = exchange.membership_state, (membership.log.digest, update.ids)
        following = membership.build_update(key, update.ids)
        # The first is sent even if the logs are equal, since it carries the ticket.
        if previous is None or (previous != exchange.membership_state and following.ids != update.ids):
            return following
        return None

    def _process_greeting(
        self, exchange: Exchange, greeting: Greeting, source: str, now: float
    ) -> Offer | None:
        key, records = exchange.contact.key, self._records
        records.record_held_version(key, greeting.holding.seq)
        if greeting.receipts and exchange.withdrawal_seq == self._issuer.history.withdrawal_seq > 0:
            self._issuer.add_receipts(greeting.receipts)
        if greeting.idle:
            self._record_equal_table(key, greeting.table)
            return None
        partner = records.receive_partner_records(key, greeting.own, source, now)
        exchange.tables = self._table.compute_digest(), greeting.table
        listing = self._build_listing(partner, records.get_denied_mask(key))
        own = records.select_own_records(key, greeting.holding)
        return Offer(listing, own, records.trade_chunks(key, None, source, now))

    def _process_counteroffer(
        self, exchange: Exchange, offer: Counteroffer, source: str, now: float
    ) -> Trade | None:
        key, records = exchange.contact.key, self._records
        records.receive_blocklists(offer.blocklists, now)
        remote = parse_listing(offer.listing)
        chunks = records.trade_chunks(key, offer.chunks, source, now)
        requests = self._select_requests(key, remote, source)
        blocklists = records.select_blocklists(records.get_denied_mask(key), remote)
        if requests or offer.wants or blocklists or chunks:
            reserved_bytes = sum(len(e.payload) for e in blocklists) + _count_reserved_bytes(offer.chunks)
            delivery = records.select_records(key, offer.wants, reserved_bytes)
            return Trade(delivery, requests, blocklists, chunks)
        if len(self.settled) >= self._table.strategy.max_cards:
            self.settled.clear()
        if not records.transfers:  # another supplier may yet fail
            self.settled[key] = exchange.tables
        return None

    def _process_delivery(
        self, exchange: Exchange, delivery: Delivery, source: str, now: float
    ) -> Trade | None:
        """Return another trade while either side has chunks for the other."""
        key = exchange.contact.key
        self._records.receive_records(delivery.records, source, now, key)
        chunks = self._records.trade_chunks(key, delivery.chunks, source, now)
        exchange.chunk_steps += 1
        if chunks is None or exchange.chunk_steps > _MAX_CHUNK_STEPS:
            return None
        has_progress = chunks.batches or delivery.records or (delivery.chunks and delivery.chunks.batches)
        return Trade((), (), (), chunks) if has_progress else None

    # The callee

    def process_request(self, request: Request, source: str, now: float) -> ReplyBody:
        key, body, membership, records = request.author, request.body, self._membership, self._records
        if self._table.blocked and derive_author_id(key) in self._table.blocked:
            card = self._table.owner.card
            if card.blocklist and card.has_blocked(derive_peer_id(key)) and membership.log.is_member(key):
                return Denial(card.blocklist)
            raise NotMemberError(_BLOCKED)
        if isinstance(body, MembershipUpdate):
            refusal = membership.receive_update(key, body, now)
            update = membership.build_update(key, body.ids)
            if refusal and not update.records:
                raise refusal
            return update
        if not membership.is_in_agreement(key, request.removals):
            return membership.build_update(key)
        match body:
            case Hello() if body.membership not in (None, membership.log.digest):
                return membership.build_update(key)
            case Hello():
                return self._process_hello(key, body)
            case Offer():
                remote = parse_listing(body.listing)
                self._record_listing(key, remote)
                caller = records.receive_partner_records(key, body.own, source, now)
                is_denied = records.get_denied_mask(key)
                requests = self._select_requests(key, remote, source)
                listing = self._build_listing(caller, is_denied, remote)
                blocklists = records.select_blocklists(is_denied, remote)
                chunks = records.trade_chunks(key, body.chunks, source, now)
                return Counteroffer(listing, requests, blocklists, chunks)
            case Trade():
                records.receive_blocklists(body.blocklists, now)
                delivery = records.select_records(key, body.wants, _count_reserved_bytes(body.chunks))
                records.receive_records(body.records, source, now, key)
                return Delivery(delivery, records.trade_chunks(key, body.chunks, source, now))

    def _process_hello(self, key: bytes, hello: Hello) -> Greeting:
        records, digest = self._records, self._table.compute_digest()
        records.record_held_version(key, hello.holding.seq)
        self._record_equal_table(key, hello.table)
        is_idle = digest in (hello.table, hello.settled)
        own = None if is_idle else records.select_own_records(key, hello.holding)
        receipts = (
            self._listings.list_holders(derive_author_id(key), hello.withdrawal) if hello.withdrawal else ()
        )
        return Greeting(is_idle, digest, records.get_held_version(key), own, receipts)

    # Both

    def _build_listing(self, partner: Member, is_denied: Mask, remote: Rows | None = None) -> bytes:
        """Omit the partner's card while its successor is arriving: listing it would signal a refusal."""
        if partner.id in self._records.transfers and partner.size:
            is_denied = is_denied | (self._table.rows["id"] == partner.id)
        return build_listing(self._table, partner, is_denied, remote)

    def _select_requests(self, key: bytes, remote: Rows, source: str) -> tuple[RecordRequest, ...]:
        """Also request the owner's card if the partner lists one that this home may not have issued.

        The partner was sent the current card before it listed, so an older one means that it refused that.
        """
        requests, owner_id = select_requests(self._table, remote, source), self._table.owner.id
        for seq in remote["seq"][remote["id"] == owner_id].tolist():
            self._records.record_held_version(key, seq)
            if seq < self._table.owner.seq or not self._issuer.is_known(seq):
                requests += (RecordRequest(owner_id, False),)
        return requests

    def _record_equal_table(self, key: bytes, remote_digest: bytes) -> None:
        if remote_digest == self._table.compute_digest():
            self._record_listing(key, self._table.rows)

    def _record_listing(self, key: bytes, listing: Rows) -> None:
        if not self._membership.log.network.is_open:
            self._listings.record_listing(derive_author_id(key), listing)


def _count_reserved_bytes(received: ChunkTrade | None) -> int:
    """Return the bytes that the answer to `received` may take."""
    return limits.MAX_CHUNK_BATCH_BYTES if received and received.requests else 0
