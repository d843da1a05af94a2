"""numba's compilation and cache settings."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast

from numba import njit

_SOURCE_CHECKSUM = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _defer_blas_import() -> None:
    """Keep `scipy.linalg`, and its copy of OpenBLAS, out of a process that only runs these kernels.

    Before its first kernel, numba imports `arraymath`, which imports BLAS to test for SciPy.
    SciPy is installed, as a dependency. Code that uses BLAS still imports it when it is compiled.
    """
    linalg: Any = import_module("numba.np.linalg")
    ensure_blas, linalg.ensure_blas = linalg.ensure_blas, lambda: None
    try:
        import_module("numba.np.arraymath")
    finally:
        linalg.ensure_blas = ensure_blas


with suppress(AttributeError, ImportError):  # these modules are internal to numba, and may change
    _defer_blas_import()


def compile_kernel[*Ts, T](function: Callable[[*Ts], T]) -> Callable[[*Ts], T]:
    """Compile an entry point that Python calls. It releases the GIL, and its machine code is cached on disk.

    If the cache cannot be read or written, the process compiles the function for itself.
    """
    # numba invalidates a cache only when the function's own file changes, so the name covers its callees.
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:08x}"
    compiled = uncached = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # raised if no cache directory is writable
        compiled = njit(nogil=True, cache=True, **_OPTIONS)(function)

    @wraps(function)
    def call_kernel(*args: *Ts) -> Any:
        nonlocal compiled
        try:
            return compiled(*args)
        except OSError, EOFError, UnpicklingError:  # a full disk, or a cache file truncated by a power cut
            compiled = uncached
            with suppress(OSError, RuntimeError):  # resets the cache index for the next process
                njit(cache=True)(function).recompile()
            return compiled(*args)

    return call_kernel


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a part of a kernel."""
    return cast(F, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
