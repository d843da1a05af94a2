"""Keeps a peer's `RatingIndex` up to date, in memory and in the home's cache file."""

import threading
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from likemind.peer.items.item_link import ItemLink
from likemind.peer.services.state import PeerState
from likemind.protocol.errors import ProtocolError

if TYPE_CHECKING:
    from likemind.peer.gossip.member import Member
    from likemind.peer.services.rating_index import RatingIndex
    from likemind.protocol.item import Item


class IndexStore:
    """Thread-safe. The file is only ever a starting point for `update_index`, which checks every input."""

    def __init__(self, state: PeerState) -> None:
        self._state, self._file = state, state.database.cache_file
        self._lock = threading.Lock()
        self._index: RatingIndex | None = None
        self._is_saved = True

    def get_index(
        self, own_items: Sequence[Item], members: Sequence[Member], links: Collection[ItemLink]
    ) -> RatingIndex:
        from likemind.peer.services.rating_index import decode_index, update_index

        with self._lock:
            if self._index is None and (data := self._file.pop_data()):
                self._index = decode_index(data)
            try:
                index = update_index(self._index, own_items, members, links)
            except ProtocolError as error:
                raise self._state.database.make_damage_error(error) from error
            self._is_saved &= index is self._index
            self._index = index
            return index

    def save_index(self) -> bool:
        """Update and write the index if this process has outdated the file. Returns whether it had.

        After a concurrent write, the file is left to the next call.
        """
        state, reviews = self._state, self._state.review_repository
        if self._is_saved and not self._file.is_outdated:
            return False
        revision, snapshot = reviews.revision, state.snapshot
        if self._index is None and not snapshot.rated_members:
            return False
        from likemind.peer.services.rating_index import encode_index

        own_items = [review.description for review in reviews.all.values()]
        index = self.get_index(own_items, snapshot.rated_members, reviews.history.links)
        data = encode_index(index)
        with ExitStack() as stack:
            # Each writer that calls `CacheFile.remove` holds one of these locks until its change is visible.
            for lock in (reviews.lock, state.account_lock):
                if not lock.acquire(blocking=False):  # waiting with the other one held could deadlock
                    return True
                stack.callback(lock.release)
            if state.started_node:
                stack.enter_context(state.started_node.acquire())
            if revision == reviews.revision and snapshot is state.snapshot:
                self._file.write_data(data)
                self._is_saved = index is self._index
        return True
