"""One peer's side of gossip. It takes bytes and the time, and returns bytes and the calls to make."""

import random
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from likemind.peer.gossip.backoff import GossipBackoff
from likemind.peer.gossip.card_issuer import CardHistory, CardIssuer
from likemind.peer.gossip.chunk_sender import record_difference
from likemind.peer.gossip.exchange_steps import Exchange, ExchangeSteps
from likemind.peer.gossip.member import Member
from likemind.peer.gossip.membership_sync import MembershipSync
from likemind.peer.gossip.partners import PartnerSelector
from likemind.peer.gossip.publication import Publication
from likemind.peer.gossip.record_exchange import RecordExchange
from likemind.peer.gossip.similarity_cache import SimilarityCache
from likemind.peer.gossip.strategy import RetentionStrategy
from likemind.peer.gossip.table import RecordTable
from likemind.peer.gossip.verifier import verify_records
from likemind.protocol.address import Contact
from likemind.protocol.channel import Channel, SentRequest
from likemind.protocol.errors import ProtocolError
from likemind.protocol.identity import Identity, derive_author_id, derive_short_id
from likemind.protocol.invite import Invite
from likemind.protocol.membership_log import MembershipLog
from likemind.protocol.messages import Denial, Greeting, Offer, RequestBody, Trade

MAX_ATTEMPTS = 4  # failed calls after which an exchange is abandoned
MAX_BACKOFF_INTERVALS = 60  # intervals between rounds: five minutes by default


@dataclass(frozen=True, slots=True)
class Call:
    """The driver sends `data` to `contact`, then passes the call to `handle_reply` or `handle_failure`."""

    exchange: Exchange
    body: RequestBody
    sent: SentRequest

    @property
    def contact(self) -> Contact:
        return self.exchange.contact

    @property
    def data(self) -> bytes:
        return self.sent.data


class GossipNode:
    def __init__(
        self,
        identity: Identity,
        invite: Invite,
        owner: Member,
        cache: SimilarityCache,
        strategy: RetentionStrategy,
        rng: random.Random,
        log: MembershipLog | None = None,
        history: CardHistory | None = None,
    ) -> None:
        log = log or MembershipLog(invite.network)
        self.refusal_counts: Counter[str] = Counter()
        self.exchange_count = 0
        """Completed, of those that this node began."""
        self.clock_offsets: deque[float] = deque(maxlen=15)
        """Seconds by which recent partners' clocks were ahead of this node's."""
        self.table = RecordTable(owner, cache, strategy)
        self.partners = PartnerSelector(self.table, invite.contacts, rng)
        self.issuer = CardIssuer(identity, invite.network, history or CardHistory(), owner.seq)
        self.membership = MembershipSync(identity, log, invite.create_ticket(identity.key), self._apply_log)
        self.records = RecordExchange(self.table, self.membership, self.issuer, self.refusal_counts)
        self._steps = ExchangeSteps(self.table, self.membership, self.issuer, self.records)
        self._channel = Channel(identity, invite.network)
        self._backoff = GossipBackoff(MAX_BACKOFF_INTERVALS)
        self._apply_log(owner.card.issued)

    # The owner's decisions

    def publish(self, publication: Publication, now: float) -> None:
        """Issue a new card if `publication` differs from the current one, or that one is due for renewal."""
        if records := self.issuer.issue_records(publication, self.table.owner, now):
            owner = verify_records(records, self.membership.log.network, now)
            record_difference(self.table.owner, owner)
            self.table.set_owner(owner)

    @property
    def is_outdated(self) -> bool:
        """Members hold a card from another copy of the home. Only after `publish` are own records sent."""
        return bool(self.issuer.foreign_cards)

    def set_lists(self, blocked: Iterable[str], friends: Iterable[str], now: float) -> None:
        self.table.strategy = replace(self.table.strategy, friends=tuple(map(derive_short_id, friends)))
        self.table.blocked = frozenset(map(derive_short_id, blocked))
        self._apply_lists(now)

    def _apply_log(self, now: float) -> None:
        log, table = self.membership.log, self.table
        self._channel.removal_digest = log.removal_digest
        excluded = frozenset(map(derive_author_id, log.member_list.exclusions))
        if table.owner.id in excluded:  # it may rejoin through a member that was readmitted since
            excluded = frozenset([table.owner.id])
        if excluded != table.excluded:
            self.partners.notify_once(excluded - table.excluded)
            table.excluded = excluded
            self._apply_lists(now)

    def _apply_lists(self, now: float) -> None:
        self.table.evict_invalid(now)
        # A card that was rejected under the previous lists may be retained now.
        self.table.evicted.reset_rejections()
        self._steps.settled.clear()
        self.records.transfers.drop_all()

    # Calling

    @property
    def backoff_intervals(self) -> int:
        """How many intervals to wait before the next round."""
        return self._backoff.count_intervals(self._version, not self.partners.reached)

    @property
    def _version(self) -> int:
        return self.table.version + len(self.membership.log.records)

    def start_round(self, now: float) -> list[Call]:
        self.table.evict_invalid(now)
        self.records.transfers.drop_expired(now)
        self._backoff.record_round(self._version, self.exchange_count, not self.partners.reached)
        history = self.issuer.history
        collects_receipts = history.withdrawal_seq and not self.membership.log.network.is_open
        confirmed = history.receipts if collects_receipts else None
        contacts = self.partners.select_for_round(self._backoff.is_idle, confirmed)
        tried = {contact.key for contact in contacts}
        calls = [
            self._start_exchange(Exchange(contact, MAX_ATTEMPTS - 1, tried), now) for contact in contacts
        ]
        return calls + [self.start_exchange(contact, now) for contact in self.partners.pop_notifications()]

    def start_exchange(self, contact: Contact, now: float) -> Call:
        """Call `contact`, with no retry and no fallback partner."""
        return self._start_exchange(Exchange(contact), now)

    def handle_reply(self, call: Call, data: bytes, source: str, now: float) -> Call | None:
        """Raises ProtocolError for a bad reply or a refusal, which the driver then treats as a failure."""
        try:
            reply = self._channel.verify_reply(data, call.sent)
            body = self._steps.process_reply(call.exchange, reply, source, now)
        except ProtocolError as error:
            self.refusal_counts[error.code] += 1
            raise
        if isinstance(reply.body, Greeting):
            self.partners.record_call(call.contact, True, now)
            self.clock_offsets.append(reply.time_ms / 1000 - now)
        if body is None:
            self.exchange_count += 1
            return None
        return self._create_call(call.exchange, body, now)

    def handle_failure(self, call: Call, now: float) -> Call | None:
        exchange, key = call.exchange, call.contact.key
        is_accepted = self.membership.log.is_member(key) and derive_author_id(key) not in self.table.blocked
        if exchange.attempts_left and isinstance(call.body, Offer | Trade) and is_accepted:
            # This partner answered a moment ago, which is more than is known of any other.
            exchange.attempts_left -= 1
            return self._create_call(exchange, call.body, now)
        self.partners.record_call(exchange.contact, False, now)
        if not exchange.attempts_left:
            return None
        tried = exchange.tried
        contact = self.partners.select_responsive(tried) or self.partners.select_random(tried)
        if contact is None:
            return None
        return self._start_exchange(Exchange(contact, exchange.attempts_left - 1, tried), now)

    def _start_exchange(self, exchange: Exchange, now: float) -> Call:
        exchange.tried.add(exchange.contact.key)
        return self._create_call(exchange, self._steps.build_hello(exchange, self.membership.log.digest), now)

    def _create_call(self, exchange: Exchange, body: RequestBody, now: float) -> Call:
        return Call(exchange, body, self._channel.sign_request(exchange.contact.key, body, now))

    # Being called

    def handle_request(self, data: bytes, source: str, now: float) -> bytes:
        """Answer a request from the network address `source`, or raise the ProtocolError that refuses it.

        A caller that is not a member may get an answer too, with what it needs to present its ticket.
        """
        try:
            request, request_id = self._channel.verify_request(data, now)
            body = self._steps.process_request(request, source, now)
        except ProtocolError as error:
            self.refusal_counts[error.code] += 1
            raise
        if isinstance(body, Denial):
            self.refusal_counts["not-member"] += 1
        return self._channel.sign_reply(request_id, body, now)
