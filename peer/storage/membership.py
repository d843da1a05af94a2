"""Stores the membership log."""

import sqlite3
from collections.abc import Callable, Iterable

import msgspec

from likemind.peer.storage.database import Database
from likemind.protocol.envelope import Envelope
from likemind.protocol.errors import ProtocolError
from likemind.protocol.membership import Admission, Invitation, SignedRecord, derive_record_id
from likemind.protocol.membership_log import MembershipLog
from likemind.protocol.network import Network
from likemind.protocol.wire import encode


class MembershipRepository:
    def __init__(self, database: Database, network: Network, on_removal: Callable[[], object]) -> None:
        self._on_removal = on_removal
        self._database = database
        rows = database.query("SELECT record FROM membership")
        try:
            records = [SignedRecord(msgspec.msgpack.decode(data, type=Envelope)) for (data,) in rows]
        except (msgspec.DecodeError, ProtocolError) as error:
            raise database.make_damage_error(error) from error
        self.log = MembershipLog(network, records)

    def save_log(self, log: MembershipLog, owner_key: bytes | None = None) -> None:
        """Write the new records durably: a peer that forgot a removal would serve the removed member.

        Given `owner_key`, other authors' invitations and admissions do not wait for the disk. There are two
        for each member, and gossip would bring them again.
        """
        if log is not self.log:
            new_records = [log.records[id_] for id_ in log.records.keys() - self.log.records.keys()]
            is_durable = owner_key is None or any(
                signed.record.author == owner_key or not isinstance(signed.record, Invitation | Admission)
                for signed in new_records
            )
            with self._database.begin_transaction(durable=is_durable) as connection:
                insert_envelopes(connection, [signed.envelope for signed in new_records])
            has_new_removal = len(log.removal_ids) > len(self.log.removal_ids)
            self.log = log
            if has_new_removal:
                self._on_removal()


def insert_envelopes(connection: sqlite3.Connection, envelopes: Iterable[Envelope]) -> None:
    rows = [(derive_record_id(envelope), encode(envelope)) for envelope in envelopes]
    connection.executemany("INSERT OR IGNORE INTO membership VALUES (?, ?)", rows)
