"""A peer's directory: the paths of its files, and the lock that admits one writer."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from likemind.peer.errors import HomeError
from likemind.peer.storage.cache_file import CacheFile

_LOCK_TIMEOUT_SECONDS = 60  # another command may be in the middle of a large import


class HomeInUseError(HomeError):
    """A daemon runs on this home, so commands must go through its API."""


class Home:
    """The directory at `path`, by default `LIKEMIND_HOME` or the platform's data directory."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("LIKEMIND_HOME") or _get_platform_directory()).expanduser()
        self.database = self.path / "peer.sqlite"
        self.cache_file = CacheFile(self.database).path
        self.settings = self.path / "settings.toml"
        self.token_file = self.path / "api-token"
        self.named_tokens_file = self.path / "tokens.json"
        self.daemon_file = self.path / "daemon.json"
        self.page_launcher = self.path / "open-page.html"
        self.decision_file = self.path / "decisions.msgpack"

    def require_peer(self) -> None:
        if not self.database.exists():
            raise HomeError(f"there is no peer in {self.path}: run `likemind init` first")

    def read_settings(self) -> bytes:
        return self.settings.read_bytes() if self.settings.exists() else b""

    def list_undo_keys(self) -> list[Path]:
        return [path for path in self.path.glob("undo-*.key") if path.stem.removeprefix("undo-").isdecimal()]

    def get_token(self) -> str:
        """Return the owner API's bearer token, and generate one if its file is missing or empty."""
        token = self.token_file.read_text("utf-8").strip() if self.token_file.exists() else ""
        if not token:
            token = secrets.token_hex(32)
            write_private_file(self.token_file, token.encode())
        return token

    def erase_files(self) -> None:
        """Remove each file that likemind creates, then the directory if that leaves it empty."""
        paths = [
            self.cache_file,
            self.decision_file,
            self.settings,
            self.token_file,
            self.named_tokens_file,
            self.page_launcher,
        ]
        paths += [*self.list_undo_keys(), self.daemon_file, self.path / "service.log"]
        paths += [Path(f"{self.database}{suffix}") for suffix in ("-wal", "-shm", "")]
        for path in paths:
            # A killed process can leave the temporary file of `replace_atomically`.
            for match in (*self.path.glob(f".{path.name}.*"), path):
                match.unlink(missing_ok=True)
        with suppress(OSError):
            (self.path / "lock").unlink(missing_ok=True)
            self.path.rmdir()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Become the only writer. Waits for another command, and raises HomeInUseError for a daemon."""
        from filelock import FileLock, Timeout

        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.path / "lock", mode=0o600, thread_local=False)
        for attempt in range(_LOCK_TIMEOUT_SECONDS * 10):
            try:
                lock.acquire(timeout=0.1 if attempt else 0)
                break
            except Timeout:
                if self.daemon_file.exists():
                    raise HomeInUseError(f"a daemon is already running on {self.path}") from None
        else:
            raise HomeError(f"another likemind command has been using {self.path} for a minute")
        try:
            self.daemon_file.unlink(missing_ok=True)
            yield
        finally:
            lock.release()


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary file with mode 600, which is flushed and renamed to `path` on success."""
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    os.close(descriptor)
    temporary_path = Path(name)
    try:
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_private_file(path: Path, data: bytes) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def _get_platform_directory() -> str:
    from platformdirs import user_data_dir

    return user_data_dir("likemind", appauthor=False)
