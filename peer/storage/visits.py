"""Which of each neighbour's items the owner has seen on the page. Withdrawn items are erased from it too."""

import sqlite3
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

import msgspec
from msgspec import Struct

from likemind.peer.storage.database import Database, set_fact

if TYPE_CHECKING:
    from likemind.peer.gossip.member import Member

_FACT_PREFIX = "seen:"


class VisitTimes(Struct, frozen=True):
    previous: float
    """The end of the previous visit, as a Unix time."""
    current: float
    """The latest activity of the current visit."""


class ItemHashes(Struct, frozen=True):
    """The hashes of the ids of one neighbour's items."""

    version: tuple[int, int]
    """`get_ratings_version` of the neighbour at the time."""
    data: bytes
    """A MessagePack array, which is decoded only if the neighbour has changed since."""

    @classmethod
    def from_member(cls, member: Member) -> Self:
        hashes = sorted({hash_item(entry.item.id) for entry in member.parse_ratings()})
        return cls(get_ratings_version(member), msgspec.msgpack.encode(hashes))

    def parse_hashes(self) -> frozenset[int]:
        return msgspec.msgpack.decode(self.data, type=frozenset[int])

    def intersect_hashes(self, held: Self) -> Self:
        """Keep those that `held` has. If that is all of them, take its version too."""
        data = msgspec.msgpack.encode(sorted(self.parse_hashes() & held.parse_hashes()))
        return held if data == held.data else type(self)(self.version, data)


class SeenItems(Struct, frozen=True):
    previous: ItemHashes | None
    """At the end of the previous visit. None if the neighbour had shared no ratings then."""
    current: ItemHashes


def hash_item(item: str) -> int:
    return zlib.crc32(item.encode())


def get_ratings_version(member: Member) -> tuple[int, int]:
    """Return a value that changes with the held ratings and, unlike their digest, cannot confirm a guess."""
    return member.seq, member.size


def load_seen_items(database: Database) -> dict[int, SeenItems]:
    """Return each neighbour's entry, by short id."""
    rows = database.query("SELECT name, value FROM facts WHERE name GLOB ?", [f"{_FACT_PREFIX}*"])
    try:
        return {
            int(name.removeprefix(_FACT_PREFIX)): msgspec.msgpack.decode(value, type=SeenItems)
            for name, value in rows
        }
    except msgspec.DecodeError as error:
        raise database.make_damage_error(error) from error


def save_seen_items(connection: sqlite3.Connection, member: Member, seen: SeenItems) -> None:
    set_fact(connection, f"{_FACT_PREFIX}{member.id}", seen)


def prune_seen_items(
    connection: sqlite3.Connection, changed_members: Iterable[Member], removed_ids: Iterable[int]
) -> None:
    """Erase the hashes of the items that this peer no longer holds."""
    names = [[f"{_FACT_PREFIX}{member_id}"] for member_id in removed_ids]
    connection.executemany("DELETE FROM facts WHERE name = ?", names)
    for member in changed_members:
        if member.card.ratings and not member.size:  # the ratings of its new card have yet to arrive
            continue
        rows = connection.execute("SELECT value FROM facts WHERE name = ?", [f"{_FACT_PREFIX}{member.id}"])
        for (value,) in rows.fetchall():
            seen, held = msgspec.msgpack.decode(value, type=SeenItems), ItemHashes.from_member(member)
            previous = seen.previous and seen.previous.intersect_hashes(held)
            save_seen_items(connection, member, SeenItems(previous, seen.current.intersect_hashes(held)))


def delete_seen_items(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM facts WHERE name GLOB ?", [f"{_FACT_PREFIX}*"])
