"""A file of data that is derived from the database, and that may be missing or out of date at any time."""

import mmap
import os
import sys
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from likemind.peer.errors import StorageError

_CHECKSUM_BYTES = 8  # keeps the data aligned for arrays


class CacheFile:
    """It is not flushed to the disk: a partial write fails the checksum, and reads as no data."""

    def __init__(self, database_path: Path, *, read_only: bool = False) -> None:
        self.path, self._is_read_only = database_path.with_suffix(".cache"), read_only
        self.is_outdated = False
        """Whether this process has changed the held ratings, or removed the file, since it last wrote."""
        self._lock = threading.Lock()
        self._is_read = False
        self._data: bytes | mmap.mmap = b""

    def pop_data(self) -> memoryview | None:
        """Return the file's contents, as of the first `remove` if there was one. Later calls return None."""
        self._read_once()
        data, self._data = memoryview(self._data), b""
        checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        return body if body and checksum == _compute_checksum([body]) else None

    def write_data(self, buffers: Sequence[bytes | memoryview]) -> None:
        """A full or read-only disk is no error. A partial file is removed: the database needs its space."""
        self.is_outdated = False
        with self._lock, suppress(OSError):
            if self._is_read_only:
                return
            self.path.unlink(missing_ok=True)  # the old contents may still be mapped
            try:
                with open(self.path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    file.writelines([_compute_checksum(buffers), *buffers])
            except OSError:
                self.path.unlink()

    def remove(self) -> None:
        """Call this before a commit that removes data which the file may hold. `pop_data` still works."""
        if not self._is_read_only and self.path.exists():
            self._read_once()
            try:
                self.path.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"cannot remove {self.path} ({error}): nothing was changed") from error
            self.is_outdated = True

    def close(self) -> None:
        """Ignore later writes: a background thread must not create the file after the home is erased."""
        with self._lock:
            self._is_read_only = True

    def _read_once(self) -> None:
        if not self._is_read:
            with suppress(OSError, ValueError), self.path.open("rb") as file:  # ValueError: it is empty
                if sys.platform == "win32":  # which cannot remove a mapped file
                    self._data = file.read()
                else:
                    self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)
            self._is_read = True


def _compute_checksum(buffers: Sequence[bytes | memoryview]) -> bytes:
    checksum = 0
    for buffer in buffers:
        checksum = zlib.crc32(buffer, checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES)
