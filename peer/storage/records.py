"""Stores the node's table: the owner's records, the members' records and the evicted authors."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from likemind.peer.gossip.card_issuer import CardHistory
from likemind.peer.gossip.member import Member, parse_trusted_member
from likemind.peer.gossip.rows import EVICTED, Rows, locate_ids
from likemind.peer.gossip.snapshot import TableSnapshot
from likemind.peer.storage.database import Database, set_fact
from likemind.peer.storage.visits import prune_seen_items
from likemind.protocol.errors import ProtocolError
from likemind.protocol.records import Records
from likemind.protocol.wire import encode

if TYPE_CHECKING:
    from likemind.peer.gossip.table import RecordTable

_METADATA_COLUMNS = ["updated", "card_supplier", "ratings_supplier"]
_decode_records = msgspec.msgpack.Decoder(Records).decode


def _parse_row(records: bytes, similarity: float | None) -> tuple[Member, float | None]:
    return parse_trusted_member(_decode_records(records)), similarity


class RecordRepository:
    def __init__(self, database: Database) -> None:
        self._database = database
        try:
            rows = database.map_rows(_parse_row, "SELECT records, similarity FROM members ORDER BY id")
            members = [member for member, _ in rows]
            own_records = database.get_fact("own", Records)
            if own_records is None:
                raise database.make_damage_error("it has no card")
            self.snapshot = TableSnapshot(
                parse_trusted_member(own_records), members, np.array([row[1] for row in rows], np.float64)
            )
        except (msgspec.DecodeError, ProtocolError) as error:
            raise database.make_damage_error(error) from error
        self.history = database.get_fact("card_history", CardHistory) or CardHistory()
        self._evicted: Rows = np.empty(0, EVICTED)

    def load_into(self, table: RecordTable, members: list[Member], now: float) -> None:
        evicted = self._database.query("SELECT id, seq, at, 0 FROM evicted ORDER BY id")
        self._evicted = table.evicted.entries = np.array(evicted, EVICTED)
        try:
            table.load_members(members, now)
        except ProtocolError as error:  # the ratings are first parsed here
            raise self._database.make_damage_error(error) from error
        rows = self._database.query(f"SELECT id, {', '.join(_METADATA_COLUMNS)} FROM members")
        ids, *columns = np.array(rows, np.int64).reshape(-1, 1 + len(_METADATA_COLUMNS)).T
        is_found, indices = locate_ids(table.rows, ids)
        for name, column in zip(_METADATA_COLUMNS, columns, strict=True):
            table.rows[name][indices] = column[is_found]

    def is_current(self, table: RecordTable, snapshot: TableSnapshot, history: CardHistory) -> bool:
        return (
            snapshot is self.snapshot and table.evicted.entries is self._evicted and history == self.history
        )

    def save_table(self, table: RecordTable, snapshot: TableSnapshot, history: CardHistory) -> None:
        """Write what differs from the last save. `snapshot` is the current one of `table`."""
        previous = {member.id: (member, value) for member, value in self.snapshot.pair_similarities()}
        changed_members, changed_rows, changed_similarities = [], [], []
        for index, (member, similarity) in enumerate(snapshot.pair_similarities()):
            old, old_similarity = previous.pop(member.id, (None, None))
            if old is None or (old is not member and old.records != member.records):
                metadata = table.rows[index][_METADATA_COLUMNS].item()
                changed_members.append(member)
                changed_rows.append((member.id, similarity, *metadata, encode(member.records)))
            elif similarity != old_similarity:
                changed_similarities.append((similarity, member.id))
        evicted = table.evicted.entries
        is_saved, indices = locate_ids(self._evicted, evicted["id"])
        is_saved[is_saved] = self._evicted["seq"][indices] == evicted["seq"][is_saved]
        removed_ids = self._evicted["id"][~locate_ids(evicted, self._evicted["id"])[0]]
        old_ratings, new_ratings = (
            {(member.id, member.card.ratings) for member in one.rated_members}
            for one in (self.snapshot, snapshot)
        )
        if not old_ratings <= new_ratings:
            self._database.cache_file.remove()
        self._database.cache_file.is_outdated |= old_ratings != new_ratings
        is_owner_changed = snapshot.owner.records != self.snapshot.owner.records
        with self._database.begin_transaction(
            durable=is_owner_changed, erases_data=is_owner_changed
        ) as connection:
            connection.executemany("DELETE FROM members WHERE id = ?", [[author] for author in previous])
            connection.executemany("REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?)", changed_rows)
            connection.executemany("UPDATE members SET similarity = ? WHERE id = ?", changed_similarities)
            connection.executemany("DELETE FROM evicted WHERE id = ?", removed_ids[:, None].tolist())
            connection.executemany(
                "REPLACE INTO evicted VALUES (?, ?, ?)", evicted[~is_saved][["id", "seq", "at"]].tolist()
            )
            prune_seen_items(connection, changed_members, previous)
            if is_owner_changed:
                set_fact(connection, "own", snapshot.owner.records)
            if history != self.history:
                set_fact(connection, "card_history", history)
        self.snapshot, self.history, self._evicted = snapshot, history, evicted
