"""The demo: real peers in this process, on loopback, with homes that last only as long as it runs."""

import asyncio
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct

from likemind.peer.daemon import Daemon
from likemind.peer.errors import InputError
from likemind.peer.services.models import ModelLoader
from likemind.peer.services.recommendation_results import Recommendation
from likemind.peer.settings import load_settings
from likemind.protocol.address import Address
from likemind.simulations.daemons import LOOPBACK_SETTINGS, SECONDS_PER_DAEMON
from likemind.simulations.datasets import sample
from likemind.simulations.datasets.types import ReviewsByUser
from likemind.simulations.demo.hosts import LocalHost, format_curl_command
from likemind.simulations.demo.observer import NetworkObserver, NetworkSnapshot
from likemind.simulations.demo.server import serve_routes
from likemind.simulations.demo.tasks import run_in_background

PAGE_PORT = 8080
MIN_INTERVAL_SECONDS = 0.25
POLL_SECONDS = 0.5


class ExamplePeer(Struct, frozen=True):
    """One peer's recommendations, and a command that asks it for them."""

    peer: str
    name: str | None
    keywords: list[str]
    recommendations: list[Recommendation]
    curl: str


class Demo:
    """A network of real peers on loopback, with a live page.

    async with Demo.run(users=20, port=0) as demo:
        async for network in demo.converging():
            print(network.ready, network.recall)
        print(demo.url, (await demo.showcase()).recommendations)
    """

    def __init__(self, host: LocalHost, observer: NetworkObserver, url: str) -> None:
        self.url = url
        """The live page."""
        self._host = host
        self._observer = observer

    @classmethod
    @asynccontextmanager
    async def run(
        cls,
        users: int | ReviewsByUser = sample.DEFAULT_USER_COUNT,
        *,
        port: int | None = None,
        vectors: str | None = None,
    ) -> AsyncIterator[Demo]:
        """Yield once the page is served, while the peers start. An integer `users` selects the sample.

        Without `port`, the page is on 8080, or on a free port if that is taken.
        """
        source = sample.SAMPLE_LABEL if isinstance(users, int) else "reviews given in Python"
        users = sample.generate_users(users) if isinstance(users, int) else users
        if len(users) < 2:
            raise InputError(f"a network needs at least 2 users, not {len(users)}")
        interval = max(MIN_INTERVAL_SECONDS, SECONDS_PER_DAEMON * len(users))
        flags = {**LOOPBACK_SETTINGS, "advertise": (), "interval": interval, "vectors": vectors}
        page_address = Address("127.0.0.1", PAGE_PORT if port is None else port)
        host = LocalHost(lambda path: f"cat {shlex.quote(str(path))}")
        with tempfile.TemporaryDirectory(prefix="likemind-demo-") as name:
            directory = Path(name)
            settings = load_settings(directory / "settings.toml", flags)
            observer = NetworkObserver([host], len(users), source, ModelLoader(settings).vectors)
            async with (
                serve_routes(observer.build_routes(), page_address, allows_any_port=port is None) as address,
                run_in_background(
                    host.run_peers(users, directory, lambda index: flags), observer.poll_forever(POLL_SECONDS)
                ),
            ):
                yield cls(host, observer, f"http://{address}")

    @property
    def network(self) -> NetworkSnapshot:
        """The latest snapshot."""
        return self._observer.network

    @property
    def daemons(self) -> list[Daemon]:
        """The daemons started so far, in the order of their users."""
        return list(self._host.daemons.values())

    async def converging(self) -> AsyncIterator[NetworkSnapshot]:
        """Yield each new snapshot, until all peers run and hold 95% of their true nearest neighbours."""
        network = self.network
        while not network.converged:
            network = await self._observer.wait_for_snapshot()
            yield network

    async def showcase(self) -> ExamplePeer:
        """Return the first user's keywords and recommendations."""
        daemon = self.daemons[0]
        detail = await asyncio.to_thread(self._host.describe_peer, daemon)
        curl = format_curl_command(daemon, daemon.peer.home.get_token())
        return ExamplePeer(detail.peer, detail.name, detail.keywords, detail.recommendations, curl)
