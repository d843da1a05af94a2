"""Verifies a decrypted mailbox file, and passes its records to the node. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from likemind.peer.gossip.node import GossipNode
from likemind.protocol import limits
from likemind.protocol.errors import NotMemberError, ProtocolError
from likemind.protocol.identity import derive_author_id
from likemind.protocol.mailbox import Manifest, Section, TicketRefusal
from likemind.protocol.membership import Removal, derive_record_id
from likemind.protocol.messages import HeldVersion
from likemind.protocol.records import Card, Records
from likemind.protocol.wire import decode


@dataclass(frozen=True)
class FileSummary:
    """What is remembered of a file that was read."""

    manifest: Manifest
    card_sig: bytes | None = None
    """Identifies the author's own card in the file."""
    incomplete: Records | None = None
    """The author's own records, if their ratings are not held and need the base file."""
    refusal: TicketRefusal | None = None
    """Why this peer did not admit the author."""

    @cached_property
    def held_versions(self) -> dict[int, HeldVersion]:
        return dict(self.manifest.held)


def receive_sections(node: GossipNode, plaintexts: Sequence[bytes], now: float) -> FileSummary:
    """Apply one file's sections to `node`. Raises ProtocolError unless a member or a joiner wrote them."""
    sections = [decode(plaintext, Section, limits.MAX_MAILBOX_FILE_BYTES) for plaintext in plaintexts]
    manifest = _verify_manifest(sections, node.membership.log.network.scope)
    author, owner = manifest.author, node.table.owner
    envelopes = [envelope for section in sections for envelope in section.membership]
    node.membership.receive_envelopes(author, envelopes, now)
    if manifest.ticket and author != owner.card.author:
        try:
            node.membership.admit_member(author, manifest.ticket, now)
        except NotMemberError as error:
            if node.membership.log.is_member(owner.card.author):
                refusal = TicketRefusal(derive_record_id(manifest.ticket.invitation), str(error))
                return FileSummary(manifest, refusal=refusal)
    if manifest.refusal and any(contact.key == author for contact in node.partners.contacts):
        return FileSummary(manifest)  # a joiner may hold no record that admits its invite's contacts
    log = node.membership.log
    if author != owner.card.author and not log.is_member(author):
        raise NotMemberError("the file's author is not a member")
    # As in an exchange, whoever holds a card that follows a removal must also hold that removal.
    if any(e.payload_type == Removal.TYPE and derive_record_id(e) not in log.records for e in envelopes):
        raise NotMemberError("the file holds a removal that this peer cannot apply: check both clocks")

    records = [entry for section in sections for entry in section.records]
    own_records = [entry for entry in records if entry.card.parse(Card).author == author]
    summary = FileSummary(manifest, own_records[0].card.sig if own_records else None)
    if author == owner.card.author:
        node.records.receive_records(own_records, "mailbox", now)  # a copy of this home may have written it
    elif derive_author_id(author) not in node.table.blocked:
        node.records.receive_blocklists((e for section in sections for e in section.blocklists), now)
        node.records.receive_records(records, get_source(node, author), now, author)
        node.records.record_held_version(author, summary.held_versions.get(owner.id, HeldVersion()).seq)
        if own_records and own_records[0].root and derive_author_id(author) in node.records.transfers:
            return replace(summary, incomplete=own_records[0])
    return summary


def get_source(node: GossipNode, author: bytes) -> str:
    """Return the supplier that the records in a file of `author` count against."""
    return "mailbox" if node.membership.log.network.is_open else author.hex()


def _verify_manifest(sections: Sequence[Section], scope: bytes) -> Manifest:
    """Return the first manifest, which for the author is the full one."""
    envelope = next((section.manifest for section in sections if section.manifest), None)
    if envelope is None:
        raise ProtocolError("the file has no manifest for this peer")
    manifest = envelope.parse(Manifest)
    if manifest.network != scope:
        raise NotMemberError("the file is from another network, or from before a rekey")
    envelope.verify(manifest.author)
    return manifest
