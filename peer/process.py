"""Runs one daemon as a whole process, until it is asked to stop."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Mapping
from typing import Any

from likemind.peer.api.setup_server import serve_setup
from likemind.peer.daemon import Daemon, bind_listener
from likemind.peer.services.memory import release_unused_memory
from likemind.peer.settings import load_settings
from likemind.peer.storage.daemon_info import DaemonInfo
from likemind.peer.storage.home import Home
from likemind.protocol.address import Address
from likemind.recommender.similarity.warm_up import load_kernels

log = logging.getLogger(__name__)

# By default a CPU-bound thread holds the GIL for 5 ms, and each API request waits for it several times.
_SWITCH_INTERVAL_SECONDS = 0.0005
_SETUP_POLL_SECONDS = 0.1


def run_daemon_process(
    home: Home, flags: Mapping[str, Any], on_ready: Callable[[DaemonInfo], object]
) -> None:
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("zeroconf").setLevel(
        logging.ERROR
    )  # it warns, with a traceback, at each address change
    asyncio.run(_run_until_stopped(home, flags, on_ready))


async def _run_until_stopped(
    home: Home, flags: Mapping[str, Any], on_ready: Callable[[DaemonInfo], object]
) -> None:
    stop = create_stop_event()
    async with Daemon.run(home, flags) as daemon:
        logging.getLogger("likemind.peer").setLevel(daemon.peer.settings.log_level.upper())
        gc.freeze()  # otherwise each full collection scans every library's objects, and blocks the API
        on_ready(daemon.info)
        waiters = [asyncio.create_task(event.wait()) for event in (stop, daemon.stop_requested)]
        loading = asyncio.create_task(asyncio.to_thread(_load_and_freeze_kernels))
        await asyncio.wait(waiters, return_when=asyncio.FIRST_COMPLETED)
    await loading
    log.info("stopped")


def _load_and_freeze_kernels() -> None:
    """Load the solver before it is needed, free the compiler's garbage, and freeze numba's objects too."""
    load_kernels()
    gc.collect()
    gc.freeze()
    release_unused_memory()


def wait_for_setup(home: Home, flags: Mapping[str, Any], on_ready: Callable[[str], object]) -> str | None:
    """Serve the first-run page until the page or `likemind init` creates a peer in `home`.

    `on_ready` gets the bound address. Returns the `api` setting that keeps its port, or None if stopped.
    """
    settings = load_settings(home.settings, flags)

    async def serve_until_created() -> str | None:
        stop = create_stop_event()
        with bind_listener(settings.api, "api") as listener:
            bound = Address(*listener.getsockname()[:2])
            with home.lock():  # creates the directory
                home.get_token()
            async with serve_setup(home, settings, listener):
                on_ready(str(bound))
                while not (stop.is_set() or home.database.exists()):  # noqa: ASYNC110
                    await asyncio.sleep(_SETUP_POLL_SECONDS)
        return None if stop.is_set() else str(Address(Address.parse(settings.api).host, bound.port))

    return asyncio.run(serve_until_created())


def create_stop_event() -> asyncio.Event:
    """Return an event that is set by Ctrl-C, by SIGTERM, and on Windows by Ctrl-Break."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    if sys.platform == "win32":
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(stop.set))
    else:
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(signal_number, stop.set)
    return stop
