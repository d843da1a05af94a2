"""One open home: its state, and the services that keep state of their own."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

from likemind.peer.errors import StorageError
from likemind.peer.services.state import PeerState
from likemind.peer.storage.database import Database
from likemind.peer.storage.home import Home
from likemind.peer.storage.undo_keys import expire_undo_keys


class Peer(PeerState):
    """One person's peer. The stateless services, such as membership, are functions that take it."""

    def __init__(self, home: Home, database: Database, flags: Mapping[str, Any]) -> None:
        # Imported here, because a command that only calls a daemon needs this class only as a type.
        from likemind.peer.services.import_cancellation import ImportCanceller
        from likemind.peer.services.publication import PublicationService
        from likemind.peer.services.recommendations import RecommendationService
        from likemind.peer.services.reviews import ReviewService

        super().__init__(home, database, flags)
        self.is_erasure_requested = False
        """Whether to erase the home on closing. A daemon stops when this is set."""
        self.publication = PublicationService(self)
        self.recommendations = RecommendationService(self)
        self.reviews = ReviewService(self, self.recommendations.build_local_view)
        self.import_canceller = ImportCanceller(self.review_repository)

    @classmethod
    @contextmanager
    def open(cls, home: Home, flags: Mapping[str, Any] | None = None) -> Iterator[Self]:
        """Open `home` as its only writer. `flags` override the settings.

        Raises HomeInUseError while a daemon runs on it. On a full or read-only disk, reads still work, and
        writes raise StorageError.
        """
        home.require_peer()
        with ExitStack() as stack:
            try:
                stack.enter_context(home.lock())
                database = Database(home.database)
            except OSError, StorageError:
                database = Database(home.database, read_only=True)
            stack.callback(database.close)
            expire_undo_keys(home)
            peer = cls(home, database, flags or {})
            try:
                yield peer
                if not peer.is_erasure_requested:
                    peer.recommendations.index_store.save_index()
            finally:
                if peer.is_erasure_requested:
                    database.close()
                    home.erase_files()

    # The gossip driver's view of the publication service.

    @property
    def is_refresh_due(self) -> bool:
        return self.publication.is_refresh_due

    def refresh_publication(self, *, force: bool = False) -> None:
        """Without the word vectors or the model, this still publishes, so that a withdrawal can be sent."""
        from likemind.peer.services.publication import MissingModelsError

        with suppress(MissingModelsError):
            self.publication.refresh_records(force=force)

    def stop(self) -> None:
        """Wait for a refresh on another thread and stop the node's writes, so that the database can close."""
        with self.publication.lock:
            self.stop_node()
