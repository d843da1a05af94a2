"""Returns freed heap memory to the operating system."""

import ctypes
import sys

# Loaded once: each CDLL object defines a class of its own, which only a full garbage collection frees.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

_MAX_IDLE_WORKS = 2048


def release_unused_memory() -> None:
    """Empty the matcher's caches if they are large. glibc keeps freed pages until `malloc_trim` is called."""
    from likemind.peer.items import comparison, item_table, work

    if max(work.get_cached_work_count(), comparison.compare_works.cache_info().currsize) > _MAX_IDLE_WORKS:
        work.clear_work_cache()
        comparison.compare_works.cache_clear()
        item_table.clear_row_caches()
    if _malloc_trim:
        _malloc_trim(0)
