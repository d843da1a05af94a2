"""The SQLite connection: migrations on opening, transactions, and errors translated for the owner."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import starmap
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from likemind.peer.errors import HomeError, StorageError
from likemind.peer.storage.cache_file import CacheFile
from likemind.peer.storage.migrations import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"lkmd")

_DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")


class Database:
    """One connection, shared between threads under a lock."""

    def __init__(self, path: Path, *, create: bool = False, read_only: bool = False) -> None:
        """With `read_only`, it reads a copy in memory, and neither needs nor changes anything on the disk."""
        self.path = path
        self.cache_file = CacheFile(path, read_only=read_only)
        self._lock = threading.RLock()
        self._is_checked = False
        self._has_erased_data = False
        with self._translate_errors():
            if not create and not path.stat().st_size:
                raise self.make_damage_error("it is empty")
            self._connection = _connect(":memory:" if read_only else f"{_make_uri(path)}?mode=rw")
            try:
                if read_only:
                    _load_file(path, self._connection)
                if create:
                    self.query(f"PRAGMA application_id = {APPLICATION_ID}")
                self._upgrade_format()
                self.query(f"PRAGMA query_only = {read_only}")
            except BaseException:
                self.close()
                raise

    def _upgrade_format(self) -> None:
        if self.query("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise self.make_damage_error("it is not a likemind database")
        [(version,)] = self.query("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise HomeError(
                f"{self.path} has format {version}, from a newer likemind: upgrade this one to open it"
            )
        # A deleted review must not remain in free pages. Without fullfsync, macOS does not flush the drive.
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON"
        )
        for new_version, migrate in enumerate(MIGRATIONS[version:], version + 1):
            with self.begin_transaction() as connection:
                migrate(connection)
                connection.execute(f"PRAGMA user_version = {new_version}")

    def close(self) -> None:
        self.cache_file.close()
        with self._lock:
            self._connection.close()

    def check_integrity(self) -> None:
        """Read every page, so that corruption is found before anything is written over it."""
        if (findings := self.query("PRAGMA quick_check(1)")) != [("ok",)]:
            raise self.make_damage_error(" ".join(findings[0][0].split()))
        self._is_checked = True

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._translate_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def map_rows[T](self, convert_row: Callable[..., T], sql: str) -> list[T]:
        """Call `convert_row` with the columns of each row, without holding all rows in memory."""
        with self._lock, self._translate_errors():
            return list(starmap(convert_row, self._connection.execute(sql)))

    @contextmanager
    def begin_transaction(
        self, *, durable: bool = True, erases_data: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """Commit on success. `durable=False` skips the fsync, for data that can be fetched or recomputed.

        With `erases_data`, the old values are also removed from the database file and its write-ahead log.
        """
        with self._lock, self._translate_errors():
            if not self._is_checked:
                self.check_integrity()
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield self._connection
            if erases_data or self._has_erased_data:
                self._truncate_log()

    def _truncate_log(self) -> None:
        """If a reader or a full disk prevents this, the next transaction retries."""
        self._has_erased_data = True
        with suppress(sqlite3.OperationalError):
            [(is_busy, _, _)] = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._has_erased_data = bool(is_busy)

    def check_writable(self) -> None:
        """Raise StorageError if the disk is full or read-only."""
        with self.begin_transaction(durable=False) as connection:
            set_fact(connection, "write_check", time.time())

    def get_fact[T](self, name: str, value_type: type[T]) -> T | None:
        """Decode the value under `name` in the key-value table `facts`."""
        rows = self.query("SELECT value FROM facts WHERE name = ?", [name])
        with self._translate_errors():
            return msgspec.msgpack.decode(rows[0][0], type=value_type) if rows else None

    def copy_to(self, path: Path) -> None:
        try:
            with self._lock, closing(sqlite3.connect(path)) as copy:
                self._connection.backup(copy)
        except sqlite3.OperationalError as error:
            raise StorageError(f"cannot write to {path.parent} ({error})") from error

    def make_damage_error(self, cause: object) -> HomeError:
        return HomeError(
            f"{self.path} is damaged ({cause}) and was left as it is: "
            "move it away, then `likemind restore` a backup"
        )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_DISK_ERRORS):
                raise StorageError(f"cannot write {self.path} ({error}): nothing was changed") from error
            raise self.make_damage_error(error) from error


def _make_uri(path: Path) -> str:
    """`Path.as_uri` imports urllib.request and ssl, which would slow down every command."""
    return f"file:///{quote(os.fsencode(path.resolve().as_posix().removeprefix('/')), safe='/:')}"


def _connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def _load_file(path: Path, target: sqlite3.Connection) -> None:
    uri = _make_uri(path)
    try:
        with closing(_connect(f"{uri}?mode=rw")) as source:
            source.backup(target)
    except sqlite3.OperationalError:
        # SQLite could not create its shared-memory file, so no other process has the database open.
        # In exclusive mode it indexes the write-ahead log in memory, and this VFS takes no write lock.
        vfs = "win32-none" if sys.platform == "win32" else "unix-none"
        options = f"mode=ro&vfs={vfs}" if Path(f"{path}-wal").exists() else "immutable=1"
        with closing(_connect(f"{uri}?{options}")) as source:
            source.execute("PRAGMA locking_mode = EXCLUSIVE")
            source.backup(target)


def set_fact(connection: sqlite3.Connection, name: str, value: object) -> None:
    connection.execute("REPLACE INTO facts VALUES (?, ?)", [name, msgspec.msgpack.encode(value)])
