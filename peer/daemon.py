"""A running peer: its two listeners, and the owner of its background tasks."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Self

import msgspec

from likemind.peer.api.event_loop import enter_on_api_loop
from likemind.peer.api.server import serve_api
from likemind.peer.errors import PeerError
from likemind.peer.services.memory import release_unused_memory
from likemind.peer.services.peer import Peer
from likemind.peer.settings import NO_LISTENER, load_settings
from likemind.peer.storage.daemon_info import DaemonInfo
from likemind.peer.storage.home import Home, write_private_file
from likemind.peer.storage.listener import ListenerSettings
from likemind.peer.transport.addresses import get_advertised_addresses
from likemind.peer.transport.driver import GossipDriver
from likemind.peer.transport.scheduler import GossipScheduler
from likemind.protocol.address import Address
from likemind.recommender.errors import RecommenderError

log = logging.getLogger(__name__)

_INDEX_INTERVAL_SECONDS = 60
_DEBOUNCE_SECONDS = 0.05  # a burst of edits produces one card
_CANCEL_RETRY_SECONDS = 1


class Daemon:
    """A peer that gossips and serves the owner API. Start one with `Daemon.run`."""

    def __init__(self, peer: Peer, listener: socket.socket | None, api: Address) -> None:
        self.peer = peer
        self.api = api
        self.stop_requested = asyncio.Event()
        """Set when the owner erases the peer. Leaving `run` then erases its home."""
        self.driver = GossipDriver(peer, listener, api)
        self.listen_address = self.driver.listen_address
        self._changed = asyncio.Event()
        self._scheduler = GossipScheduler(self.driver, self._changed.set)

    @classmethod
    @asynccontextmanager
    async def run(cls, home: Home, flags: Mapping[str, Any] | None = None) -> AsyncIterator[Self]:
        """The daemon is ready on entry and stopped on exit. `flags` override the settings."""
        load_settings(home.settings, flags)  # report an invalid setting before waiting for the lock
        async with AsyncExitStack() as stack:
            peer = await asyncio.to_thread(stack.enter_context, Peer.open(home, flags))
            settings = peer.settings
            listener = (
                None
                if settings.listen == NO_LISTENER
                else stack.enter_context(bind_listener(settings.listen, "listen"))
            )
            api_listener = stack.enter_context(bind_listener(settings.api, "api"))
            daemon = cls(peer, listener, Address(*api_listener.getsockname()[:2]))
            await asyncio.to_thread(daemon._prepare_peer)
            # Set after `_prepare_peer`, which publishes its own writes, and before the API accepts any.
            loop = asyncio.get_running_loop()
            peer.on_change = lambda: loop.call_soon_threadsafe(daemon._changed.set)
            await stack.enter_async_context(enter_on_api_loop(serve_api(peer, daemon.driver, api_listener)))
            await stack.enter_async_context(daemon._run_tasks())
            write_private_file(home.daemon_file, msgspec.json.encode(daemon.info))
            stack.callback(home.daemon_file.unlink, missing_ok=True)
            yield daemon

    @property
    def info(self) -> DaemonInfo:
        return DaemonInfo(
            peer=self.peer.snapshot.owner.peer,
            listen=str(self.listen_address) if self.listen_address else None,
            api=str(self.api),
            advertise=[str(address) for address in self.peer.account.addresses or ()],
            pid=os.getpid(),
        )

    def _prepare_peer(self) -> None:
        self.peer.database.check_integrity()
        self.peer.database.check_writable()
        self.peer.models.load_models()
        settings, configured = self.peer.settings, load_settings(self.peer.home.settings)
        last_run = ListenerSettings(
            settings.listen, settings.advertise, (configured.listen, configured.advertise)
        )
        last_run.save(self.peer.database)
        self.peer.update_account(addresses=get_advertised_addresses(settings, self.listen_address))
        self.peer.refresh_publication(force=True)

    @asynccontextmanager
    async def _run_tasks(self) -> AsyncIterator[None]:
        coroutines = [*self._scheduler.list_jobs(), self._run_publish_loop(), self._run_index_loop()]
        tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
        # If a task fails, the daemon must stop rather than report that it is healthy.
        owner = asyncio.current_task()
        for task in tasks:
            task.add_done_callback(lambda task: task.cancelled() or (owner and owner.cancel()))
        try:
            yield
        finally:
            self.peer.on_change = lambda: None
            outcomes = await _cancel_tasks(tasks)
            await self.driver.aclose()
            await asyncio.to_thread(self.peer.stop)
            for outcome in outcomes:
                if isinstance(outcome, Exception):
                    raise outcome

    async def _run_index_loop(self) -> None:
        """Keep the cache file current, so that neither a stop nor the command after a kill has much to do."""
        while True:
            await asyncio.sleep(_INDEX_INTERVAL_SECONDS)
            if await asyncio.to_thread(self.peer.recommendations.index_store.save_index):
                release_unused_memory()

    async def _run_publish_loop(self) -> None:
        while True:
            await self._changed.wait()
            await asyncio.sleep(_DEBOUNCE_SECONDS)
            self._changed.clear()
            if self.peer.is_erasure_requested:
                self.stop_requested.set()
            # First, because the owner waits for the refit, and publishing would compete with it for the GIL.
            with suppress(Exception):  # the next request reports it, and a withdrawal must still leave
                await asyncio.to_thread(self.peer.recommendations.refit_default_method)
            try:
                await asyncio.to_thread(self.peer.refresh_publication)
            except (PeerError, RecommenderError) as error:
                log.error("cannot publish: %s", error)
                await asyncio.sleep(self.peer.settings.interval)
                self._changed.set()
            self._scheduler.notify_published()


async def _cancel_tasks(tasks: list[asyncio.Task[None]]) -> list[BaseException | None]:
    """Cancel `tasks` repeatedly until they end, since a library may swallow a cancellation."""
    while not all(task.done() for task in tasks):
        for task in tasks:
            # A timer runs after the sockets that are ready: `sock_accept` fails if cancelled just before.
            asyncio.get_running_loop().call_later(0, task.cancel)
        await asyncio.wait(tasks, timeout=_CANCEL_RETRY_SECONDS)
    return await asyncio.gather(*tasks, return_exceptions=True)


def bind_listener(setting: str, flag: str) -> socket.socket:
    address = Address.parse(setting)
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            (address.host, address.port), family=family, dualstack_ipv6=address.host == "::"
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise PeerError(f"cannot listen on {address} ({cause}): choose another with --{flag}") from None
