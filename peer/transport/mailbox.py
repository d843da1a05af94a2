"""The mailbox carrier: encrypted files of each member in a shared directory, so nobody has to be online."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from likemind.peer.errors import PeerError
from likemind.peer.gossip.member import Member
from likemind.peer.storage.contact_log import ContactLog, MailboxState
from likemind.peer.storage.persistent_node import PersistentNode
from likemind.peer.transport.carrier import POLL_SECONDS, Carrier, CarrierContext
from likemind.peer.transport.mailbox_base import apply_patch, compute_patch, encrypt_base
from likemind.peer.transport.mailbox_directory import FileStamp, MailboxDirectory
from likemind.peer.transport.mailbox_reader import FileSummary, get_source, receive_sections
from likemind.peer.transport.mailbox_writer import FilePlan, plan_file
from likemind.protocol import limits
from likemind.protocol.chunks import Chunks
from likemind.protocol.errors import ProtocolError
from likemind.protocol.identity import Identity, derive_author_id
from likemind.protocol.mailbox_cipher import decrypt_sections
from likemind.protocol.messages import HeldVersion
from likemind.recommender.errors import RecommenderError
from likemind.recommender.similarity.warm_up import load_kernels

log = logging.getLogger(__name__)

_RESCAN_SECONDS = 3600  # between passes over an unchanged directory, for heartbeats and expired files

type _Stamps = tuple[FileStamp, FileStamp | None]
"""Of a main file and its base file."""


class MailboxCarrier(Carrier):
    def __init__(self, context: CarrierContext) -> None:
        super().__init__(context)
        self._lock = threading.Lock()
        self._summaries: dict[str, tuple[_Stamps | None, FileSummary | None]] = {}
        """By file name. The summary is None for an unreadable file, and the stamps for one to read again."""
        self._patch: tuple[object, Chunks] = None, ()
        """The owner's, with the inputs that it was computed from."""
        self._read_conditions: object = None
        """What decides whether a file is accepted. All files are read again when it changes."""
        self._last_inputs: object = None
        self._written_seq = 0
        self._state: MailboxState | None = None

    async def synchronise(self) -> None:
        if mailbox := self._context.peer.settings.mailbox:
            await asyncio.to_thread(self._run_pass, mailbox)

    async def serve(self) -> None:
        while self._context.peer.settings.mailbox:
            await self.synchronise()
            await asyncio.sleep(min(POLL_SECONDS, self._context.peer.settings.interval))

    def _run_pass(self, mailbox: str) -> None:
        path = Path(mailbox).expanduser()
        with self._lock:
            try:
                state = self._exchange_files(path)
            except OSError as error:
                state = MailboxState(failure=f"cannot use the mailbox {path}: {error.strerror}")
            except (PeerError, ProtocolError, RecommenderError) as error:
                state = MailboxState(failure=f"cannot write to the mailbox {path}: {error}")
            if state and state != self._state:
                self._state = state
                if state.failure:
                    self._last_inputs = None
                    log.warning("%s", state.failure)
                with ContactLog.edit(self._context.peer.database) as contact_log:
                    contact_log.mailbox = state

    def _exchange_files(self, path: Path) -> MailboxState | None:
        """Read the changed files, then rewrite the owner's if it is outdated. Return None if nothing changed.

        Reading comes first, so that nothing is encrypted for a member whose removal is in the mailbox.
        """
        peer, now = self._context.peer, time.time()
        handle, account = peer.persistent_node, peer.account
        if account.state == "paused":
            return MailboxState(failure="the mailbox is not used while this peer is paused")
        own_key = handle.snapshot.owner.card.author
        directory = MailboxDirectory(path, account.invite.network, own_key)
        stamps = directory.list_files()
        conditions = handle, handle.node.membership.log, account.invite, account.blocked, account.friends
        known = self._summaries if conditions == self._read_conditions else {}
        self._read_conditions, self._summaries = conditions, {}
        for name in filter(directory.is_main_file, stamps):
            file_stamps = stamps[name], stamps.get(directory.get_base_name(name))
            if name in known and known[name][0] == file_stamps:
                self._summaries[name] = known[name]
            else:
                self._read_file(directory, name, file_stamps, handle, account.seed)
        read_stamps = {name: stamp for name, (stamp, _) in self._summaries.items()}
        inputs = conditions, handle.node.table.version, account, read_stamps, now // _RESCAN_SECONDS
        if inputs == self._last_inputs:
            return None
        readable = [summary for _, summary in self._summaries.values() if summary]
        latest = {s.manifest.author: s for s in sorted(readable, key=lambda s: s.manifest.time)}

        others = {
            key: summary
            for key, summary in latest.items()
            if key != own_key
            and not summary.refusal
            and derive_author_id(key) not in handle.node.table.blocked
        }
        self._record_contacts(others, handle.snapshot.owner, now)

        if peer.is_refresh_due:
            peer.refresh_publication()
        self._write_file(directory, handle, latest, stamps.get(directory.get_base_name(directory.own_name)))
        directory.delete_obsolete_files(stamps, now)
        self._last_inputs = inputs
        is_member = handle.node.membership.log.is_member(own_key)
        refusal = None if is_member else _find_refusal_cause(others.values(), account.invite.id)
        return MailboxState(len(others), len(self._summaries) - len(readable), refusal, bool(refusal))

    def _read_file(
        self, directory: MailboxDirectory, name: str, stamps: _Stamps, handle: PersistentNode, seed: bytes
    ) -> None:
        load_kernels()  # before the lock, so that the owner's requests do not wait for a first compile
        summary, is_transient = None, False
        try:
            plaintexts = decrypt_sections(directory.read_file(name), seed)
            with handle.acquire() as (node, now):
                summary = receive_sections(node, plaintexts, now)
            if summary.incomplete and stamps[1]:
                records = apply_patch(
                    directory.read_file(directory.get_base_name(name)), summary.incomplete, seed
                )
                with handle.acquire() as (node, now):
                    node.records.receive_records([records], get_source(node, summary.manifest.author), now)
        except (OSError, ProtocolError) as error:
            log.debug("skipping the mailbox file %r: %s", name, error)
            is_transient = isinstance(error, OSError)
        self._summaries[name] = (
            None if is_transient else stamps,
            summary and replace(summary, incomplete=None),
        )

    def _write_file(
        self,
        directory: MailboxDirectory,
        handle: PersistentNode,
        latest: dict[bytes, FileSummary],
        base_stamp: FileStamp | None,
    ) -> None:
        account = self._context.peer.account
        with handle.acquire() as (node, now):
            if node.is_outdated or account.state == "paused":
                return
            # Two live copies of a home share one file name. Once that is known, each writes a card once.
            seq = node.table.owner.seq
            if node.issuer.history.has_conflict and seq == self._written_seq:
                return
            plan = plan_file(node, latest, now)
        identity = Identity(account.seed)
        sections = plan.build_sections(self._update_base(directory, plan, base_stamp, identity))
        _, written = self._summaries.get(directory.own_name, (None, None))
        is_current = (
            written
            and written.manifest.digest == plan.compute_digest(sections)
            and abs(now - written.manifest.time) < limits.MAILBOX_HEARTBEAT_SECONDS
        )
        if not is_current:
            directory.write_own_file(directory.own_name, plan.encrypt_file(sections, identity, now))
            self._written_seq = seq

    def _update_base(
        self, directory: MailboxDirectory, plan: FilePlan, stamp: FileStamp | None, identity: Identity
    ) -> Chunks:
        """Keep, rewrite or delete the owner's base file, and return the chunks that it lacks."""
        inputs = plan.owner.card.ratings, plan.base_readers, stamp
        if inputs == self._patch[0]:
            return self._patch[1]
        name, patch = directory.get_base_name(directory.own_name), None
        self._patch = None, ()
        if stamp and plan.base_readers:
            with suppress(OSError):  # an unreadable base file is rewritten, like a damaged one
                patch = compute_patch(directory.read_file(name), plan.owner, plan.base_readers, identity)
        if patch is not None:
            self._patch = inputs, patch
        elif plan.base_readers:
            directory.write_own_file(name, encrypt_base(plan.owner, plan.base_readers, identity))
        elif stamp:
            directory.delete_own_base()
        return patch or ()

    def _record_contacts(self, summaries: dict[bytes, FileSummary], owner: Member, now: float) -> None:
        with ContactLog.edit(self._context.peer.database) as contact_log:
            for key, summary in summaries.items():
                if summary.manifest.time <= now + limits.MAX_CLOCK_SKEW_SECONDS:
                    contact_log.record_contact(key, "mailbox", summary.manifest.time)
                held_seq = summary.held_versions.get(owner.id, HeldVersion()).seq
                contact_log.told_seq = max(contact_log.told_seq, min(held_seq, owner.seq))


def _find_refusal_cause(summaries: Iterable[FileSummary], invitation_id: bytes | None) -> str | None:
    for summary in summaries:
        if (refusal := summary.manifest.refusal) and refusal.invitation == invitation_id:
            return f"a member refused this peer: {refusal.cause!r}"
    return None
