"""The ratings that are arriving in chunks. They are in memory only, and unused until they are complete."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from likemind.peer.gossip.member import Member
from likemind.peer.gossip.table import RecordTable
from likemind.protocol import limits
from likemind.protocol.chunks import ChunkAssembly, Chunks
from likemind.protocol.errors import ForgedError, ProtocolError
from likemind.protocol.messages import ChunkBatch, ChunkRequest
from likemind.protocol.records import Ratings, Records, covers_withdrawals

_DECLINE_SECONDS = 86_400


class CompletedTransfer(NamedTuple):
    member: Member
    """The verified card, without ratings."""
    records: Records
    """Not verified yet."""
    base: Member | None


@dataclass(slots=True)
class _Transfer:
    member: Member
    """The verified card, without ratings."""
    base: Member | None
    """The author's earlier version, in which chunks are searched before they are requested."""
    assembly: ChunkAssembly
    supplier: bytes | None
    """The key of the partner that offered these ratings last, and is asked for chunks. None if it failed."""
    updated: float

    @property
    def ratings_prefix(self) -> bytes:
        return (self.member.card.ratings or b"")[:8]

    @property
    def byte_count(self) -> int:
        base_bytes = self.base.size * limits.BYTES_PER_HELD_RATING if self.base else 0
        return self.assembly.memory_bytes + base_bytes


class RatingsTransfers:
    """At most one for each author. Past the limits, the least recently used transfer is dropped."""

    def __init__(self, table: RecordTable) -> None:
        self._table = table
        self._transfers: dict[int, _Transfer] = {}
        self._declined: dict[int, float] = {}
        """When an author's own ratings were completed and not retained. It offers them in every exchange."""

    def __len__(self) -> int:
        return len(self._transfers)

    def __contains__(self, author: int) -> bool:
        return author in self._transfers

    def start_transfer(
        self, member: Member, records: Records, supplier: bytes, now: float
    ) -> CompletedTransfer | None:
        """Start or resume the transfer of the ratings that the card `member` names.

        Return it if no chunk is missing. Raises ProtocolError for an invalid root or chunk in `records`.
        """
        root = records.root
        if not (root and member.card.ratings and root.compute_digest() == member.card.chunk_root):
            raise ForgedError("the digest of the chunk root differs from the one on the card")
        held, previous = self._table.get_member(member.id), self._transfers.get(member.id)
        if not self._is_needed(member) or (previous and previous.member.seq > member.seq):
            return None
        base = held if held and held.size else previous.base if previous else None
        if base is None and supplier == member.card.author and member.id in self._declined:
            return None
        if previous and previous.assembly.root == root:
            base, assembly = previous.base, previous.assembly
        else:
            assembly = ChunkAssembly(root, base.records.ratings if base else None)
        return self._advance_transfer(_Transfer(member, base, assembly, supplier, now), records.chunks, now)

    def add_chunks(self, batch: ChunkBatch, sender: bytes, now: float) -> CompletedTransfer | None:
        """Return the transfer if `batch` completes it.

        Raises ProtocolError for an invalid chunk. `sender` is then not asked until it offers the root again.
        """
        transfer = self._transfers.get(batch.author)
        if transfer is None or transfer.ratings_prefix != batch.ratings:
            return None
        try:
            return self._advance_transfer(transfer, batch.chunks, now)
        except ProtocolError:
            if transfer.supplier == sender:
                transfer.supplier = None
            raise

    def build_requests(self, supplier: bytes) -> tuple[ChunkRequest, ...]:
        """Request the smallest transfers first, so that an update does not wait for a whole library."""
        if not self._transfers:
            return ()
        self.drop_superseded()
        transfers = [transfer for transfer in self._transfers.values() if transfer.supplier == supplier]
        requests, free_count = [], limits.MAX_CHUNK_BATCH
        for transfer in sorted(transfers, key=lambda transfer: len(transfer.assembly.missing)):
            if chunk_ids := tuple(islice(transfer.assembly.missing, free_count)):
                requests.append(ChunkRequest(transfer.member.id, transfer.ratings_prefix, chunk_ids))
                free_count -= len(chunk_ids)
        return tuple(requests)

    def record_completion(self, member: Member, supplier: bytes, now: float) -> None:
        """Call it after the ratings of the card `member` were offered to the table, or proved invalid."""
        held = self._table.get_member(member.id)
        is_declined = held is None or (not held.size and held.seq <= member.seq)
        if is_declined and supplier == member.card.author and len(self._declined) < limits.MAX_LISTED:
            self._declined[member.id] = now

    def drop_transfer(self, author: int) -> None:
        self._transfers.pop(author, None)

    def drop_superseded(self) -> None:
        """Drop the transfers that the table has no use for, and so their bases."""
        self._transfers = {a: t for a, t in self._transfers.items() if self._is_needed(t.member)}

    def drop_expired(self, now: float) -> None:
        for author, transfer in list(self._transfers.items()):
            if abs(now - transfer.updated) > limits.TRANSFER_IDLE_SECONDS:
                del self._transfers[author]
        for author, declined in list(self._declined.items()):
            if abs(now - declined) > _DECLINE_SECONDS:
                del self._declined[author]

    def drop_all(self) -> None:
        self._transfers.clear()
        self._declined.clear()

    def _is_needed(self, member: Member) -> bool:
        """Whether the table would take the card `member` with its ratings, as far as the held card tells."""
        if (held := self._table.get_member(member.id)) is None:
            return self._table.is_accepted(member.id)
        if held.seq < member.seq:
            return covers_withdrawals(member.card.withdrawal_seqs, held.card.withdrawal_seqs)
        return not held.size and held.card == member.card

    def _advance_transfer(self, transfer: _Transfer, chunks: Chunks, now: float) -> CompletedTransfer | None:
        assembly = transfer.assembly
        if any(chunk_id in assembly.missing for chunk_id, _ in chunks):
            transfer.updated = now
        self.drop_transfer(transfer.member.id)
        try:
            assembly.add_chunks(chunks)
        finally:  # the chunks before an invalid one count against the limits
            if assembly.missing:
                self._store_transfer(transfer)
        if assembly.missing:
            return None
        records = Records(transfer.member.records.card, assembly.build_envelope(Ratings.TYPE))
        return CompletedTransfer(transfer.member, records, transfer.base)

    def _store_transfer(self, transfer: _Transfer) -> None:
        transfers = self._transfers
        transfers[transfer.member.id] = transfer
        while (
            len(transfers) > limits.MAX_RECORDS
            or sum(other.byte_count for other in transfers.values()) > limits.MAX_TRANSFER_BYTES
        ):
            del transfers[next(iter(transfers))]
