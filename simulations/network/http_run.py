"""The same network as real daemons on loopback, with TLS, stores and the wall clock."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Collection, Mapping
from copy import replace
from pathlib import Path

import msgspec

from likemind.peer.daemon import Daemon
from likemind.peer.errors import InputError
from likemind.peer.gossip.similarity_cache import get_shared_cache
from likemind.peer.services.local_view import LocalView
from likemind.recommender.similarity.wmd import WordMoversSimilarity
from likemind.simulations.daemons import LOOPBACK_SETTINGS, SECONDS_PER_DAEMON, run_daemons
from likemind.simulations.datasets.types import ReviewsByUser
from likemind.simulations.network.plan import Plan
from likemind.simulations.network.recall import find_true_neighbours, sample_peers
from likemind.simulations.network.rounds import PeerActivity, PeerCounters, RoundHistory, RoundMetrics
from likemind.simulations.network.run import NetworkRun
from likemind.simulations.network.scenario import Scenario
from likemind.simulations.network.simulated_members import get_publisher
from likemind.simulations.progress import ProgressCallback, ignore_progress, track_progress

MIN_ROUND_SECONDS = 0.1


class DaemonMonitor:
    """Measures running daemons, and only reads them."""

    def __init__(self, daemons: Mapping[str, Daemon], plan: Plan) -> None:
        self._daemons = list(daemons.values())
        self._previous = [PeerCounters()] * len(daemons)
        members = [daemon.peer.snapshot.owner for daemon in self._daemons]
        cache = get_shared_cache(self._daemons[0].peer.models.vectors)
        self._true_neighbours = find_true_neighbours(members, sample_peers(range(len(members)), plan), cache)
        self.history = RoundHistory(plan, len(daemons))

    def measure_round(self) -> RoundMetrics:
        """Return the metrics since the previous call."""
        totals = [_read_counters(daemon) for daemon in self._daemons]
        activities = [
            PeerActivity.from_table(
                current.subtract(previous),
                daemon.peer.persistent_node.node.table,
                self._true_neighbours.get(index),
            )
            for index, (daemon, current, previous) in enumerate(
                zip(self._daemons, totals, self._previous, strict=True)
            )
        ]
        self._previous = totals
        return self.history.add_round(activities)


def run_over_http[T](
    users: ReviewsByUser,
    plan: Plan,
    inspect: Callable[[str, LocalView], T],
    *,
    only: Collection[str] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> NetworkRun[T]:
    """As `run_network`. Keys and timing are real, so only a network in which all fits is repeatable."""
    if plan.scenario != Scenario() or plan.gossip != "selective" or not plan.codes:
        raise InputError(
            "scenarios and baselines need --transport memory: real daemons have no such switches"
        )
    with tempfile.TemporaryDirectory(prefix="likemind-") as directory:
        views, history, seconds = asyncio.run(_run_gossip(users, plan, Path(directory), progress))
    selected = [user for user in users if only is None or user in only]
    return NetworkRun(
        results={
            user: inspect(user, views[user]) for user in track_progress(selected, "Recommending", progress)
        },
        rounds=history.rounds,
        settled=history.settled,
        gossip_seconds=seconds,
        profiles={user: view.snapshot.owner.profile for user, view in views.items()},
        similarity=WordMoversSimilarity(get_publisher(plan.settings).vectors),
    )


async def _run_gossip(
    users: ReviewsByUser, plan: Plan, directory: Path, progress: ProgressCallback
) -> tuple[dict[str, LocalView], RoundHistory, float]:
    interval = max(MIN_ROUND_SECONDS, SECONDS_PER_DAEMON * len(users))
    flags = (
        msgspec.structs.asdict(plan.settings)
        | LOOPBACK_SETTINGS
        | {"name": None, "advertise": (), "interval": interval}
    )
    started = time.perf_counter()
    async with run_daemons(users, directory, lambda index: flags, progress=progress) as daemons:
        monitor = await asyncio.to_thread(DaemonMonitor, daemons, plan)
        for _ in monitor.history.iterate_rounds(progress):
            await asyncio.sleep(interval)
            monitor.measure_round()
        peers = {user: daemon.peer for user, daemon in daemons.items()}
        views = {
            user: replace(peer.recommendations.build_local_view(), reviews=users[user])
            for user, peer in peers.items()
        }
        return views, monitor.history, time.perf_counter() - started


def _read_counters(daemon: Daemon) -> PeerCounters:
    traffic, node = daemon.driver.traffic, daemon.peer.persistent_node.node
    return PeerCounters(
        sent=traffic.bytes_sent,
        received=traffic.bytes_received,
        requests=traffic.requests,
        failed_calls=traffic.failed_calls.total(),
        exchanges=node.exchange_count,
        admitted=node.table.insert_count,
    )
