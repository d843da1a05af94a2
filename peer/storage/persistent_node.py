"""A real peer's gossip node: used by one thread at a time, on the system clock, and saved after each use."""

import logging
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from likemind.peer.errors import StorageError
from likemind.peer.gossip.node import GossipNode
from likemind.peer.gossip.similarity_cache import SimilarityCache
from likemind.peer.gossip.strategy import RetentionStrategy
from likemind.peer.gossip.verifier import intern_member
from likemind.peer.storage.account import Account
from likemind.peer.storage.membership import MembershipRepository
from likemind.peer.storage.records import RecordRepository
from likemind.protocol.address import Contact
from likemind.protocol.identity import Identity

if TYPE_CHECKING:
    from likemind.peer.settings import PeerSettings

log = logging.getLogger(__name__)


class PersistentNode:
    def __init__(
        self,
        account: Account,
        settings: PeerSettings,
        repository: RecordRepository,
        membership: MembershipRepository,
        cache: SimilarityCache,
        last_contacts: Sequence[Contact],
    ) -> None:
        """`last_contacts` replied in the last run. They are needed once all held cards have expired."""
        identity, now = Identity(account.seed), time.time()
        strategy = RetentionStrategy.from_settings(identity, settings)
        owner, rng = repository.snapshot.owner, random.Random()
        self.node = GossipNode(
            identity, account.invite, owner, cache, strategy, rng, membership.log, repository.history
        )
        """Its counters may be read at any time; anything else needs `acquire`."""
        self._last_contacts = last_contacts
        self._configure_node(account, now)
        repository.load_into(
            self.node.table, [intern_member(member) for member in repository.snapshot.members], now
        )
        self.snapshot = self.node.table.take_snapshot()
        self._repository = repository
        self._membership = membership
        self._lock = threading.Lock()
        self._snapshot_version = self.node.table.version
        self._is_stopped = False

    @contextmanager
    def acquire(self) -> Iterator[tuple[GossipNode, float]]:
        """Lock the node, yield it with the current time, and save its changes on exit."""
        with self._lock:
            try:
                yield self.node, time.time()
            finally:
                self._save_changes()

    def apply_account(self, account: Account) -> None:
        with self.acquire() as (_, now):
            self._configure_node(account, now)

    def stop_saving(self) -> None:
        """Let pending exchanges finish without writing, since the database now belongs to another node."""
        with self._lock:
            self._is_stopped = True

    @property
    def is_saved(self) -> bool:
        node = self.node
        is_table_saved = self._repository.is_current(node.table, self.snapshot, node.issuer.history)
        return is_table_saved and node.membership.log is self._membership.log

    def _configure_node(self, account: Account, now: float) -> None:
        self.node.set_lists(account.blocked, account.friends, now)
        self.node.membership.ticket = account.invite.create_ticket(self.node.table.owner.card.author)
        self.node.partners.contacts = [*account.invite.contacts, *self._last_contacts]

    def _save_changes(self) -> None:
        table = self.node.table
        if table.version != self._snapshot_version:
            self.snapshot, self._snapshot_version = table.take_snapshot(), table.version
        if not self.is_saved and not self._is_stopped:
            try:
                self._membership.save_log(self.node.membership.log, table.owner.card.author)
                self._repository.save_table(table, self.snapshot, self.node.issuer.history)
            except StorageError as error:
                # Gossip continues, so that a full disk cannot block a withdrawal. The next use retries.
                log.error("%s", error)
