"""The files of one network in a mailbox directory. Other files there are never read, changed or deleted."""

import hmac
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from likemind.protocol import limits
from likemind.protocol.network import Network

_TEMPORARY_FILE_LIFE_SECONDS = 86_400
_MAIN_SUFFIX = ".likemind"
_BASE_SUFFIX = ".likemind-base"
_STEM_CHARS = 25


class FileStamp(NamedTuple):
    """Changes whenever a file is rewritten. The inode change time covers tools that preserve `mtime_ns`."""

    mtime_ns: int
    ctime_ns: int
    size: int

    @property
    def write_time(self) -> float:
        return max(self.mtime_ns, self.ctime_ns) / 1e9  # some sync tools lose `mtime_ns`


class MailboxDirectory:
    """A file is named NETWORK-AUTHOR.likemind, with MACs that only holders of the network id can compute.

    Its base file, if the author has large ratings, is NETWORK-AUTHOR.likemind-base.
    """

    def __init__(self, path: Path, network: Network, author: bytes) -> None:
        self.path = path
        # With the scope, an author that founds the network anew keeps the file that withdraws its records.
        network_tag, author_tag = (
            hmac.digest(network.id, b"mailbox" + suffix, "sha256").hex()[:12]
            for suffix in (b"", network.scope + author)
        )
        self._own_stem = f"{network_tag}-{author_tag}"
        self.own_name = self._own_stem + _MAIN_SUFFIX
        # Sync tools name a conflicting copy by inserting text before the extension.
        self._file_pattern = re.compile(rf"{network_tag}-[0-9a-f]{{12}}.*\.likemind(-base)?")
        self._temporary_pattern = re.compile(rf"\.{network_tag}-[0-9a-f]{{12}}\.[0-9a-f]{{8}}\.tmp")

    def list_files(self) -> dict[str, FileStamp]:
        """Return the newest MAX_MAILBOX_FILES regular files of this network, conflicting copies included."""
        stamps = {}
        with os.scandir(self.path) as entries:
            for entry in entries:
                is_own_kind = self._file_pattern.fullmatch(entry.name) or self.is_temporary(entry.name)
                with suppress(FileNotFoundError):
                    if is_own_kind and entry.is_file(follow_symlinks=False):
                        stat = entry.stat()
                        stamps[entry.name] = FileStamp(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
        return dict(sorted(stamps.items(), key=lambda item: item[1])[-limits.MAX_MAILBOX_FILES :])

    def is_temporary(self, name: str) -> bool:
        return bool(self._temporary_pattern.fullmatch(name))

    def is_main_file(self, name: str) -> bool:
        return name.endswith(_MAIN_SUFFIX)

    def get_base_name(self, name: str) -> str:
        """Return the name of the base file of the main file `name`, which may be a conflicting copy."""
        return name[:_STEM_CHARS] + _BASE_SUFFIX

    def read_file(self, name: str) -> bytes:
        """Read at most one byte over MAX_MAILBOX_FILE_BYTES."""
        with (self.path / name).open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limits.MAX_MAILBOX_FILE_BYTES + 1))

    def write_own_file(self, name: str, data: bytes) -> None:
        """Replace the author's file `name` atomically. Its mode follows the umask, for others to read."""
        temporary_path = self.path / f".{self._own_stem}.{secrets.token_hex(4)}.tmp"
        try:
            with temporary_path.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(self.path / name)
        finally:
            temporary_path.unlink(missing_ok=True)

    def delete_own_base(self) -> None:
        (self.path / self.get_base_name(self.own_name)).unlink(missing_ok=True)

    def delete_obsolete_files(self, stamps: dict[str, FileStamp], now: float) -> None:
        """Delete the author's conflicting copies, abandoned temporary files, and expired files."""
        own_names = self.own_name, self.get_base_name(self.own_name)
        for name, stamp in stamps.items():
            write_time = stamp.write_time
            if name == self.get_base_name(name):  # it is needed for as long as its main file
                write_time = max(write_time, stamps.get(name[:_STEM_CHARS] + _MAIN_SUFFIX, stamp).write_time)
            life_seconds = (
                _TEMPORARY_FILE_LIFE_SECONDS if self.is_temporary(name) else limits.CARD_LIFE_SECONDS
            )
            is_obsolete = name.startswith(self._own_stem) or now - write_time > life_seconds
            if is_obsolete and name not in own_names:
                with suppress(OSError):
                    (self.path / name).unlink()
