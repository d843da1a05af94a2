"""A cached value that is recomputed in the background while a client polls it."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from likemind.peer.services.memory import release_unused_memory

MAX_STALE_SECONDS = 1.5
RECOMPUTE_AFTER_SECONDS = 0.4
MIN_BACKGROUND_SECONDS = 0.004  # a value that computes faster than this is never served stale
IN_USE_SECONDS = 60

# Starting a thread for each recomputation would block the caller until that thread runs.
_executor = ThreadPoolExecutor(thread_name_prefix="recompute")


class _Entry[T](NamedTuple):
    strict_version: object
    version: object
    value: T


class BackgroundCache[T]:
    """An occasional caller gets the current value. A polling caller may get one `MAX_STALE_SECONDS` old."""

    def __init__(
        self,
        get_version: Callable[[], object],
        get_strict_version: Callable[[], object],
        compute_value: Callable[[], T],
    ) -> None:
        """A stale value is served only while `get_strict_version` returns what it did for that value."""
        self._get_version = get_version
        self._get_strict_version = get_strict_version
        self._compute_value = compute_value
        self._lock = threading.Lock()
        self._entry: _Entry[T] | None = None
        self._validated_at = 0.0
        self._used_at = -math.inf
        self._compute_seconds = 0.0

    def get_value(self) -> T:
        value = self.get_nowait()
        return self._recompute_value() if value is None else value

    def get_nowait(self) -> T | None:
        """Return the value, or None if it has to be recomputed first."""
        self._used_at = time.monotonic()
        if (entry := self._entry) is None:
            return None
        if entry.version == self._get_version():
            self._validated_at = self._used_at
            return entry.value
        stale_seconds = self._used_at - self._validated_at
        if (
            stale_seconds > MAX_STALE_SECONDS
            or self._compute_seconds < MIN_BACKGROUND_SECONDS
            or entry.strict_version != self._get_strict_version()
        ):
            return None
        if stale_seconds > RECOMPUTE_AFTER_SECONDS and not self._lock.locked():
            _executor.submit(self._recompute_value)
        return entry.value

    def refresh_if_used(self) -> None:
        """Recompute a stale value now, if one was asked for in the last `IN_USE_SECONDS`."""
        if self._entry and time.monotonic() - self._used_at < IN_USE_SECONDS:
            self._recompute_value()

    def _recompute_value(self) -> T:
        with self._lock:
            start_time = time.monotonic()
            strict_version, version = self._get_strict_version(), self._get_version()
            if self._entry is None or self._entry.version != version:
                self._entry = _Entry(strict_version, version, self._compute_value())
                self._compute_seconds = time.monotonic() - start_time
                release_unused_memory()
            self._validated_at = start_time
            return self._entry.value
