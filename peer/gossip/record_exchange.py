"""Moves records in and out of the table: what a partner may be sent, and what is accepted from one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from likemind.peer.gossip.card_issuer import CardIssuer
from likemind.peer.gossip.chunk_sender import pack_records, read_chunks, record_difference
from likemind.peer.gossip.member import Member
from likemind.peer.gossip.membership_sync import MembershipSync
from likemind.peer.gossip.rows import Mask, Rows, get_true_indices, locate_ids
from likemind.peer.gossip.table import RecordTable
from likemind.peer.gossip.transfers import CompletedTransfer, RatingsTransfers
from likemind.peer.gossip.verifier import verify_records
from likemind.protocol import limits
from likemind.protocol.envelope import Envelope
from likemind.protocol.errors import NotMemberError, ProtocolError
from likemind.protocol.identity import derive_author_id, derive_peer_id
from likemind.protocol.messages import ChunkRequest, ChunkTrade, HeldVersion, RecordRequest
from likemind.protocol.records import Blocklist, Records

DELIVERY_BYTES = limits.MAX_MESSAGE_BYTES - 2**16  # leaves room for the requests and the envelopes
_MAX_BLOCKLISTS = 16  # in one message; the rest follow in the next exchange


class RecordExchange:
    def __init__(
        self, table: RecordTable, membership: MembershipSync, issuer: CardIssuer, refusal_counts: Counter[str]
    ) -> None:
        self._table = table
        self._membership = membership
        self._issuer = issuer
        self._refusal_counts = refusal_counts
        self.transfers = RatingsTransfers(table)

    def get_held_version(self, key: bytes) -> HeldVersion:
        held = self._table.get_member(derive_author_id(key))
        return HeldVersion(held.seq, held.held_ratings) if held else HeldVersion()

    def record_held_version(self, key: bytes, seq: int) -> None:
        """Note that the member `key` holds the owner's card `seq`, which may confirm a withdrawal."""
        if 0 < self._issuer.history.withdrawal_seq <= seq <= self._table.owner.seq and self._issuer.is_known(
            seq
        ):
            self._issuer.add_receipts([derive_author_id(key)])

    def select_own_records(self, key: bytes, version: HeldVersion) -> Records | None:
        """Send nothing before a card that another copy issued is examined: it may withdraw something."""
        owner = self._table.owner
        if self._issuer.foreign_cards or not self._issuer.is_known(version.seq) or version.seq > owner.seq:
            return None
        if self._may_read_own_ratings(key) and version.ratings != owner.held_ratings:
            return pack_records(owner, version.ratings)[0]
        return owner.card_only.records if version.seq != owner.seq else None

    def get_denied_mask(self, reader: bytes) -> Mask:
        """Return a mask of the rows whose authors block `reader`."""
        is_denied: Mask = self._table.rows["has_blocklist"].copy()
        for index in get_true_indices(is_denied).tolist():
            is_denied[index] = self._table.members[index].card.has_blocked(derive_peer_id(reader))
        return is_denied

    def select_blocklists(self, is_denied: Mask, remote: Rows) -> tuple[Envelope, ...]:
        """Select the blocklists that make a partner drop the denied authors in its `remote` listing."""
        if not is_denied.any():
            return ()
        rows = self._table.rows.compress(is_denied)
        is_listed, indices = locate_ids(remote, rows["id"])
        members = self._table.members[is_denied][is_listed][remote["seq"][indices] <= rows["seq"][is_listed]]
        return tuple(member.card.blocklist for member in members[:_MAX_BLOCKLISTS])

    def select_records(
        self, reader: bytes, requests: Sequence[RecordRequest], reserved_bytes: int = 0
    ) -> tuple[Records, ...]:
        delivery: list[Records] = []
        free_bytes, peer = DELIVERY_BYTES - reserved_bytes, derive_peer_id(reader)
        members = self._table.get_members([request.author for request in requests])
        for request, member in zip(requests, members, strict=True):
            if member is None or member.card.has_blocked(peer):
                continue
            if (
                not (request.with_ratings and member.forwardable)
                or request.held_ratings == member.held_ratings
            ):
                member = member.card_only
            records, byte_count = pack_records(member, request.held_ratings)
            if byte_count <= free_bytes:
                free_bytes -= byte_count
                delivery.append(records)
        return tuple(delivery)

    def select_all_records(self, reader: bytes) -> tuple[list[Member], list[Envelope]]:
        """Return all records and blocklists that `reader` may be given, for a carrier that has no replies.

        The reader's own card is included, so that it can detect another copy of its home.
        """
        owner, log = self._table.owner, self._membership.log
        if not (log.is_member(reader) and log.is_member(owner.card.author)):
            return [], []
        if derive_author_id(reader) in self._table.blocked:
            return [], [blocklist] if (blocklist := owner.card.blocklist) else []
        is_denied = self.get_denied_mask(reader)
        members = [
            member if member.forwardable and member.card.author != reader else member.card_only
            for member in self._table.members[~is_denied]
        ]
        if not self._issuer.foreign_cards:
            members.append(owner if self._may_read_own_ratings(reader) else owner.card_only)
        return members, [member.card.blocklist for member in self._table.members[is_denied]]

    def receive_partner_records(self, key: bytes, own: Records | None, source: str, now: float) -> Member:
        """Return the partner, whose profile scores the listing even if the table does not retain it."""
        held = self._table.get_member(derive_author_id(key))
        if own is None:
            # It may have been evicted since the greeting; the owner's profile is then the fallback.
            return held or self._table.owner.card_only
        partner = self._verify_records(own, now)
        if partner.card.author != key:
            raise ProtocolError("the partner sent someone else's records as its own")
        partner = self._resolve_ratings(partner, held, own, key, now)
        self._table.insert_members([partner], source, now)
        return partner

    def receive_records(
        self, delivery: Iterable[Records], source: str, now: float, supplier: bytes = b""
    ) -> None:
        """`supplier` is the key of the partner to ask for chunks. Without it, a root is ignored."""
        newest, members = self._verify_delivery(delivery, now), []
        for (member, records), held in zip(newest.values(), self._table.get_members([*newest]), strict=True):
            try:
                members.append(self._resolve_ratings(member, held, records, supplier, now))
            except ProtocolError as error:
                self._refusal_counts[error.code] += 1
        self._table.insert_members(members, source, now)
        self.transfers.drop_superseded()

    def trade_chunks(
        self, key: bytes, trade: ChunkTrade | None, source: str, now: float
    ) -> ChunkTrade | None:
        """Apply the partner's `trade`, and return the answer: None if there is nothing to send or request."""
        batches = read_chunks(self._select_readable(key, trade.requests)) if trade else ()
        for batch in trade.batches if trade else ():
            try:
                if completed := self.transfers.add_chunks(batch, key, now):
                    try:
                        self._table.insert_members([self._verify_transfer(completed, now)], source, now)
                    finally:
                        self.transfers.record_completion(completed.member, key, now)
            except ProtocolError as error:
                self._refusal_counts[error.code] += 1
        requests = self.transfers.build_requests(key)
        return ChunkTrade(batches, requests) if batches or requests else None

    def receive_blocklists(self, envelopes: Iterable[Envelope], now: float) -> None:
        """Drop the records of the authors that block the owner, and refuse their earlier cards."""
        for envelope in envelopes:
            try:
                blocklist = envelope.parse(Blocklist)
                author = derive_author_id(blocklist.author)
                held = self._table.get_member(author)
                is_for_owner = blocklist.network == self._table.owner.card.network and blocklist.has_peer(
                    self._table.owner.peer
                )
                if held and held.seq <= blocklist.seq and is_for_owner:
                    envelope.verify(held.card.author)
                    self._table.evict_rows(self._table.rows["id"] == author, now)
                    self._table.evicted.add_authors(np.array([author]), np.array([blocklist.seq]), now)
                    self.transfers.drop_transfer(author)
            except ProtocolError as error:
                self._refusal_counts[error.code] += 1

    def _may_read_own_ratings(self, key: bytes) -> bool:
        return self._table.owner.forwardable or derive_author_id(key) in self._table.strategy.friends

    def _select_readable(
        self, reader: bytes, requests: Iterable[ChunkRequest]
    ) -> Iterator[tuple[ChunkRequest, Member]]:
        """Yield the `requests` for ratings that are held and that `reader` could be sent whole."""
        owner = self._table.owner
        for request in requests:
            member = owner if request.author == owner.id else self._table.get_member(request.author)
            if not (member and member.size and member.held_ratings == request.ratings):
                continue
            if member is owner:
                is_readable = self._may_read_own_ratings(reader) and not self._issuer.foreign_cards
            else:
                is_readable = member.forwardable
            if is_readable and not member.card.has_blocked(derive_peer_id(reader)):
                yield request, member

    def _verify_delivery(self, delivery: Iterable[Records], now: float) -> dict[int, tuple[Member, Records]]:
        """Return only the newest valid records of each author: a small root may expand to a whole library."""
        verified = []
        for records in delivery:
            try:
                member = self._verify_records(records, now)
            except ProtocolError as error:
                self._refusal_counts[error.code] += 1
                continue
            if member.card.author == self._table.owner.card.author:
                self._issuer.receive_card(member.card)
            verified.append((member, records))
        verified.sort(key=lambda pair: (pair[0].seq, pair[0].size, pair[1].root is not None))
        return {member.id: (member, records) for member, records in verified}

    def _resolve_ratings(
        self, member: Member, held: Member | None, records: Records, supplier: bytes, now: float
    ) -> Member:
        """Return what to hold of `member`, which was verified from `records`.

        A renewed card keeps the held ratings that it still names. During a transfer the previous records
        stay, unless the card withdraws something.
        """
        if held and held.size and not member.size and held.card.ratings == member.card.ratings:
            return self._verify_records(Records(member.records.card, held.records.ratings), now)
        if not (records.root and supplier):
            return member
        if completed := self.transfers.start_transfer(member, records, supplier, now):
            return self._verify_transfer(completed, now)
        if held and held.size and member.id in self.transfers:
            return held if held.card.withdrawal_seqs == member.card.withdrawal_seqs else member
        return member

    def _verify_transfer(self, transfer: CompletedTransfer, now: float) -> Member:
        member = self._verify_records(transfer.records, now)
        if transfer.base:
            record_difference(transfer.base, member)
        return member

    def _verify_records(self, records: Records, now: float) -> Member:
        log = self._membership.log
        member = verify_records(Records(records.card) if records.root else records, log.network, now)
        if not (log.is_member(member.card.author) and log.is_member(self._table.owner.card.author)):
            raise NotMemberError("the card's author is not a member")
        return member
