"""The state that a peer's services share: its settings, account, reviews and gossip node."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from likemind.peer.errors import InputError, StorageError
from likemind.peer.services.models import ModelLoader
from likemind.peer.settings import PeerSettings, load_settings
from likemind.peer.storage.account import Account, load_account, reset_account
from likemind.peer.storage.contact_log import ContactLog
from likemind.peer.storage.database import Database, set_fact
from likemind.peer.storage.decision_file import write_decisions
from likemind.peer.storage.home import Home
from likemind.peer.storage.membership import MembershipRepository
from likemind.peer.storage.reviews import ReviewRepository
from likemind.protocol.errors import ProtocolError
from likemind.protocol.identity import Identity
from likemind.protocol.membership_log import MembershipLog
from likemind.protocol.membership_signer import MembershipSigner
from likemind.recommender.latent.summary import ModelSummary

# Imported on first use: a command that only calls a daemon must not load NumPy.
if TYPE_CHECKING:
    from likemind.peer.gossip.card_issuer import CardHistory
    from likemind.peer.gossip.snapshot import TableSnapshot
    from likemind.peer.storage.persistent_node import PersistentNode
    from likemind.peer.storage.records import RecordRepository

_PUBLISHED_SETTINGS = ("name", "language", "privacy_filter", "public_ratings", "vectors", "model", "iroh")
_ADDRESS_SETTINGS = ("listen", "advertise")  # published until a daemon stores its addresses in the account


class PeerState:
    """Thread-safe. Reading it loads neither the word vectors nor the solver."""

    def __init__(self, home: Home, database: Database, flags: Mapping[str, Any]) -> None:
        self.home = home
        self.database = database
        self.on_change: Callable[[], object] = lambda: None
        """Called on the writer's thread after each write that may change the publication."""
        self.account = load_account(database)
        self.account_lock = threading.RLock()
        """Hold it to read the account and write it back."""
        self.review_repository = ReviewRepository(database, self._handle_change)
        self.started_node: PersistentNode | None = None
        self.has_node_vectors = True
        """False if the node started without word vectors, only to deliver a withdrawal."""
        self._flags = flags
        self._decision_lock = threading.Lock()
        self._saved_decisions: object = (self.account, 0) if home.decision_file.exists() else None
        self._save_decisions()
        self._loaded_membership: MembershipRepository | None = None

    @cached_property
    def settings(self) -> PeerSettings:
        return load_settings(self.home.settings, self._flags)

    @cached_property
    def models(self) -> ModelLoader:
        return ModelLoader(self.settings)

    @property
    def latent_summary(self) -> ModelSummary:
        return self.models.latent_summary

    @property
    def published_settings(self) -> list[object]:
        """The values of the settings that affect the publication."""
        address_settings = _ADDRESS_SETTINGS if self.account.addresses is None else ()
        return [getattr(self.settings, name) for name in _PUBLISHED_SETTINGS + address_settings]

    @property
    def snapshot(self) -> TableSnapshot:
        return (self.started_node or self._records).snapshot

    @property
    def membership_log(self) -> MembershipLog:
        return self.started_node.node.membership.log if self.started_node else self._membership.log

    @property
    def card_history(self) -> CardHistory:
        return self.started_node.node.issuer.history if self.started_node else self._records.history

    @property
    def persistent_node(self) -> PersistentNode:
        """The gossip node, created on first use."""
        if node := self.started_node:
            return node
        from likemind.peer.gossip.similarity_cache import get_shared_cache
        from likemind.peer.storage.persistent_node import PersistentNode

        with self.account_lock:
            if self.started_node is None:
                vectors, self.has_node_vectors = self.models.load_vectors_or_placeholder()
                if not self.has_node_vectors:  # the node will save undefined similarities
                    with suppress(StorageError), self.database.begin_transaction() as connection:
                        connection.execute("DELETE FROM facts WHERE name = 'published_from'")
                cache = get_shared_cache(vectors)
                contacts = ContactLog.load(self.database).reached
                self.started_node = PersistentNode(
                    self.account, self.settings, self._records, self._membership, cache, contacts
                )
            return self.started_node

    def update_account(self, **changes: Any) -> None:
        """Store new values for fields of the account, and apply them to the node."""
        with self.account_lock:
            account = replace(self.account, **changes)
            if account == self.account:
                return
            with self.database.begin_transaction() as connection:
                set_fact(connection, "account", account)
            self.account = account
            if self.started_node:
                self.started_node.apply_account(account)
        self._handle_change()

    @contextmanager
    def edit_membership(self, *, needs_node: bool = False) -> Iterator[MembershipSigner]:
        """Yield a signer, and store the records that it signs before the node can send them.

        `needs_node` starts the node, which a removal needs in order to drop the held records.
        """
        if self.account.invite.network.is_open:
            raise InputError("an open network has no list of members: `likemind block` shuts out a peer")
        with self.account_lock, ExitStack() as stack:
            handle = self.persistent_node if needs_node else self.started_node
            node, now = stack.enter_context(handle.acquire()) if handle else (None, time.time())
            signer = MembershipSigner(Identity(self.account.seed), self.membership_log, now)
            try:
                yield signer
            except ProtocolError as error:
                raise InputError(str(error)) from None
            self._membership.save_log(signer.log)
            if node:
                node.membership.set_log(signer.log, now)
        self.on_change()

    def replace_account(self, account: Account) -> None:
        """Switch to a new key or network, and discard the node and the records of the old one."""
        with self.account_lock:
            self.stop_node()
            try:
                self.database.cache_file.remove()
                with self.database.begin_transaction() as connection:
                    last_seq = self.snapshot.owner.seq if account.seed == self.account.seed else 0
                    reset_account(connection, account, last_seq)
                self.account = account
            finally:
                self.started_node = None
                self.__dict__.pop("_records", None)
                self._loaded_membership = None
        self._handle_change()

    def stop_node(self) -> None:
        if self.started_node:
            self.started_node.stop_saving()

    @property
    def _membership(self) -> MembershipRepository:
        with self.account_lock:
            if self._loaded_membership is None:
                self._loaded_membership = MembershipRepository(
                    self.database, self.account.invite.network, lambda: self._save_decisions(force=True)
                )
            return self._loaded_membership

    def _handle_change(self) -> None:
        self._save_decisions()
        self.on_change()

    def _save_decisions(self, *, force: bool = False) -> None:
        """Update the copy of the decisions that a restore reads. After a failure, the next change retries."""
        with self._decision_lock, suppress(OSError):
            version = self.account, self.review_repository.decision_revision
            if force or version != self._saved_decisions:
                self._saved_decisions = None
                write_decisions(self.home, self.database, self.account, self.review_repository)
                self._saved_decisions = version

    @cached_property
    def _records(self) -> RecordRepository:
        from likemind.peer.storage.records import RecordRepository

        return RecordRepository(self.database)
