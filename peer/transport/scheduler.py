"""Decides when a daemon gossips: on a timer, after a publication, and when members become reachable."""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from likemind.peer.errors import PeerError
from likemind.peer.transport.addresses import get_advertised_addresses
from likemind.peer.transport.carrier import POLL_SECONDS
from likemind.peer.transport.driver import GossipDriver

log = logging.getLogger(__name__)

MAX_RELAYED_PAUSE_SECONDS = 3 * 3600
_SUSPEND_SECONDS = 60  # a longer gap in the wall clock between two polls means that the machine slept


class GossipScheduler:
    def __init__(self, driver: GossipDriver, request_refresh: Callable[[], object]) -> None:
        """`request_refresh` makes the daemon refresh the publication, and then call `notify_published`."""
        self._driver = driver
        self._peer = driver.peer
        self._request_refresh = request_refresh
        self._round_requested = asyncio.Event()

    def list_jobs(self) -> list[Coroutine[Any, Any, None]]:
        """Return the daemon's network jobs. Each runs until it is cancelled."""
        return [self._run_rounds(), self._watch_addresses(), *self._driver.list_jobs()]

    def notify_published(self) -> None:
        self._round_requested.set()
        if self._peer.persistent_node.snapshot.owner.card.relay:
            self._driver.schedule_calls(lambda contact: contact.key in self._driver.online_keys)

    async def _run_rounds(self) -> None:
        interval, version, change_time = self._peer.settings.interval, None, 0.0
        while True:
            await self._driver.rounds_enabled.wait()
            self._round_requested.clear()
            await self._driver.run_round()
            if self._peer.is_refresh_due:
                self._request_refresh()
            # By the wall clock, which advances while a laptop sleeps, so that it gossips when it wakes.
            round_time = time.time()
            while not self._round_requested.is_set():
                if version != (version := self._peer.persistent_node.node.table.version):
                    change_time = round_time
                if abs(time.time() - round_time) >= self._compute_pause(interval, round_time - change_time):
                    break
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._round_requested.wait(), interval * random.uniform(0.8, 1.2))

    def _compute_pause(self, interval: float, quiet_seconds: float) -> float:
        """Return the seconds between two rounds, when no record has changed for `quiet_seconds`.

        An iroh handshake costs 25 kB. Members call a peer on the relay whenever they have news, so once it
        knows a member, its own pause keeps doubling beyond the node's.
        """
        handle = self._peer.persistent_node
        pause = (handle.node.backoff_intervals - 0.25) * interval
        if handle.snapshot.owner.card.relay and handle.snapshot.members:
            return max(pause, min(quiet_seconds, MAX_RELAYED_PAUSE_SECONDS))
        return pause

    async def _watch_addresses(self) -> None:
        while True:
            poll_time = time.time()
            await asyncio.sleep(POLL_SECONDS)
            addresses = get_advertised_addresses(self._peer.settings, self._driver.listen_address)
            has_moved = addresses != self._peer.account.addresses
            if has_moved:
                with suppress(PeerError):
                    await asyncio.to_thread(self._peer.update_account, addresses=addresses)
                    log.info("now reachable at %s", ", ".join(map(str, addresses)) or "no address")
            elif time.time() - poll_time > _SUSPEND_SECONDS:
                self._driver.schedule_calls(lambda contact: True)
