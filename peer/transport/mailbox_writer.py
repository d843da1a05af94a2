"""Decides what goes into the owner's mailbox file, and who can read each part. No I/O."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from likemind.peer.gossip.chunk_sender import get_chunk_tree, is_chunked
from likemind.peer.gossip.member import Member
from likemind.peer.gossip.node import GossipNode
from likemind.peer.transport.mailbox_base import MIN_BASE_BYTES
from likemind.peer.transport.mailbox_reader import FileSummary
from likemind.protocol import limits
from likemind.protocol.chunks import Chunks
from likemind.protocol.envelope import Envelope, sign_payload
from likemind.protocol.errors import TooLargeError
from likemind.protocol.identity import Identity, derive_author_id
from likemind.protocol.mailbox import Manifest, Section
from likemind.protocol.mailbox_cipher import encrypt_sections
from likemind.protocol.messages import HeldVersion
from likemind.protocol.records import Records
from likemind.protocol.wire import encode

_MAX_FORWARDED_BYTES = limits.MAX_MAILBOX_FILE_BYTES // 2

type _Readers = tuple[bytes, ...]
type _ReadersByPart = dict[tuple[str, Envelope | Records], list[bytes]]
"""By the name of a `Section` field and an entry of it."""
type _Sections = list[tuple[_Readers, Section]]


@dataclass(frozen=True)
class FilePlan:
    manifests: list[tuple[_Readers, Manifest]]
    """Undated. The first is the full one."""
    parts: _ReadersByPart
    owner: Member
    base_readers: _Readers
    """The readers of the owner's ratings if those go into a base file, and so are not in `parts`."""

    def build_sections(self, patch: Chunks) -> _Sections:
        """`patch` has the chunks that the base file lacks."""
        if not self.base_readers:
            return _group_parts(self.parts)
        records = Records(self.owner.records.card, None, get_chunk_tree(self.owner).root, patch)
        return _group_parts(self.parts | {("records", records): list(self.base_readers)})

    def compute_digest(self, sections: _Sections) -> bytes:
        return hashlib.sha256(encode([self.manifests, sections])).digest()[:16]

    def encrypt_file(self, sections: _Sections, identity: Identity, now: float) -> bytes:
        digest = self.compute_digest(sections)
        manifests = [
            (
                readers,
                Section(sign_payload(identity, replace(m, time=int(now), digest=None if i else digest))),
            )
            for i, (readers, m) in enumerate(self.manifests)
        ]
        # The author can read every section, and so notices damage to any.
        return encrypt_sections(
            [(encode(s), {*readers, identity.key}) for readers, s in manifests + sections]
        )


def plan_file(node: GossipNode, summaries: Mapping[bytes, FileSummary], now: float) -> FilePlan:
    """`summaries` has the latest readable file of each author."""
    log, owner = node.membership.log, node.table.owner
    readers = _list_readers(node, now)
    if len(readers) > limits.MAX_MAILBOX_READERS:
        raise TooLargeError(
            f"a mailbox serves at most {limits.MAX_MAILBOX_READERS} members, not {len(readers):,}"
        )
    parts: _ReadersByPart = defaultdict(list)
    card_readers, forwarded_bytes = [], 0
    for reader in readers:
        members, blocklists = node.records.select_all_records(reader)
        for signed in log.list_readable(reader):
            parts["membership", signed.envelope].append(reader)
        for blocklist in blocklists:
            parts["blocklists", blocklist].append(reader)
        for member in members:
            if member.id == owner.id:
                card_readers.append(derive_author_id(reader))
            elif reader == owner.card.author or not _needs_forwarding(member, reader, summaries):
                continue
            elif ("records", member.records) not in parts:
                if forwarded_bytes + member.payload_bytes > _MAX_FORWARDED_BYTES:
                    continue
                forwarded_bytes += member.payload_bytes
            parts["records", member.records].append(reader)

    base_readers = parts.pop(("records", owner.records), ()) if is_chunked(owner, MIN_BASE_BYTES) else ()
    manifests = _plan_manifests(node, readers, tuple(card_readers), summaries)
    return FilePlan(manifests, dict(parts), owner, tuple(base_readers))


def _plan_manifests(
    node: GossipNode,
    readers: list[bytes],
    card_readers: tuple[int, ...],
    summaries: Mapping[bytes, FileSummary],
) -> list[tuple[_Readers, Manifest]]:
    """Return the undated manifests with their readers, beginning with the full one."""
    log, table, own_key = node.membership.log, node.table, node.table.owner.card.author
    notice = Manifest(own_key, log.network.scope, 0)
    ticket = None if log.is_member(own_key) else node.membership.ticket
    refusals = {key: s.refusal for key, s in summaries.items() if s.refusal and not log.is_member(key)}
    joiners = sorted(refusals.keys() - set(readers))[: limits.MAX_MAILBOX_READERS - len(readers)]
    groups: dict[Manifest, list[bytes]] = defaultdict(list)
    for reader in sorted([*readers, *joiners], key=lambda key: key != own_key):
        if reader == own_key:
            members = table.members
        elif (
            reader in refusals
            or reader in log.member_list.exclusions
            or derive_author_id(reader) in table.blocked
        ):
            groups[replace(notice, refusal=refusals.get(reader))].append(reader)
            continue
        else:  # a digest would let the reader test guesses at the ratings of a member that blocks it
            members = table.members[~node.records.get_denied_mask(reader)]
        held = tuple((m.id, HeldVersion(m.seq, m.held_ratings)) for m in (table.owner, *members))
        groups[replace(notice, ticket=ticket, held=held, readers=card_readers)].append(reader)
    return [(tuple(keys), manifest) for manifest, keys in groups.items()]


def _list_readers(node: GossipNode, now: float) -> list[bytes]:
    log, own_key = node.membership.log, node.table.owner.card.author
    if log.network.is_open:
        return sorted({own_key, *(contact.key for contact in node.partners.list_contacts())})
    members, exclusions = log.member_list.members, log.member_list.exclusions
    if own_key not in members:  # any of these can admit the owner
        contact_keys = {contact.key for contact in node.partners.contacts}
        return sorted({own_key, *members, *(contact_keys - exclusions.keys())})
    cutoff_ms = (now - limits.CARD_LIFE_SECONDS) * 1000
    return sorted(
        {*members, *(key for key, exclusion in exclusions.items() if exclusion.time_ms > cutoff_ms)}
    )


def _needs_forwarding(member: Member, reader: bytes, summaries: Mapping[bytes, FileSummary]) -> bool:
    """Whether `reader` uses the mailbox, lacks these records, and cannot read them in their author's file."""
    if reader not in summaries:
        return False
    held = summaries[reader].held_versions.get(member.id, HeldVersion())
    if held.seq > member.seq or (held.seq == member.seq and member.held_ratings in (b"", held.ratings)):
        return False
    original = summaries.get(member.card.author)
    return not (
        original
        and original.card_sig == member.records.card.sig
        and derive_author_id(reader) in original.manifest.readers
    )


def _group_parts(parts: _ReadersByPart) -> _Sections:
    groups: dict[_Readers, dict[str, list[Envelope | Records]]] = defaultdict(lambda: defaultdict(list))
    for (field_name, part), readers in parts.items():
        groups[tuple(readers)][field_name].append(part)
    return [
        (readers, replace(Section(), **{name: tuple(entries) for name, entries in fields.items()}))
        for readers, fields in groups.items()
    ]
