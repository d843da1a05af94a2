"""Publish every user's reviews, gossip, and inspect each peer's local view."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from likemind.peer.gossip.similarity_cache import SimilarityCache
from likemind.peer.gossip.verifier import verify_records
from likemind.peer.services.local_view import LocalView
from likemind.recommender.interfaces import Similarity
from likemind.recommender.profile import Profile
from likemind.recommender.similarity.wmd import WordMoversSimilarity
from likemind.simulations.cluster import ActorGroup, Cluster
from likemind.simulations.datasets.types import ReviewsByUser
from likemind.simulations.network.fault_schedule import TICKS_PER_ROUND
from likemind.simulations.network.memoised_similarity import MemoisedSimilarity
from likemind.simulations.network.plan import Plan
from likemind.simulations.network.recall import sample_peers
from likemind.simulations.network.rounds import RoundHistory, RoundMetrics
from likemind.simulations.network.shard import Shard, ShardAssignment
from likemind.simulations.network.simulated_members import EPOCH, create_members, get_publisher
from likemind.simulations.progress import ProgressCallback, ignore_progress, track_progress

# Peers between two progress reports.
_RECALL_BATCH_SIZE = 50
_INSPECTION_BATCH_SIZE = 500


@dataclass(frozen=True)
class NetworkRun[T]:
    results: Mapping[str, T]
    """What `inspect` returned, by user."""
    rounds: Sequence[RoundMetrics]
    settled: bool
    gossip_seconds: float
    profiles: Mapping[str, Profile]
    """What each member published, by user. A scenario's attackers are here too."""
    similarity: Similarity
    """The one that the peers used. The built-in one caches the pairs of `profiles` that it has solved."""

    @property
    def bytes_per_peer(self) -> float:
        return sum(round_.bytes_per_peer for round_ in self.rounds)

    @property
    def recall(self) -> float | None:
        return self.rounds[-1].recall if self.rounds else None


def run_network[T](
    users: ReviewsByUser,
    plan: Plan,
    inspect: Callable[[str, LocalView], T],
    similarity: Similarity | None = None,
    *,
    only: Collection[str] | None = None,
    cluster: Cluster | None = None,
    progress: ProgressCallback = ignore_progress,
    on_round: Callable[[RoundMetrics], object] = lambda round_: None,
) -> NetworkRun[T]:
    """`inspect` runs where the peer lives, for every user or `only` some. A cluster changes no result."""
    cluster = cluster or Cluster()
    simulated = create_members(users, plan, cluster, progress)
    provider = _CacheProvider(plan, similarity, len(simulated))
    members = [verify_records(entry.records, entry.invite.network, EPOCH) for entry in simulated]
    numbers = {member.card.author: number for number, member in enumerate(members)}
    records, count = [entry.records for entry in simulated], min(cluster.size, len(simulated))
    shards = cluster.create_actors(
        Shard,
        [
            ShardAssignment(plan, simulated[index::count], numbers, records, count, provider)
            for index in range(count)
        ],
    )
    sample = sample_peers([entry.number for entry in simulated if entry.is_honest], plan)
    batches = list(batched(sorted(sample), _RECALL_BATCH_SIZE, strict=False))
    for batch in track_progress(batches, "Finding the true neighbours", progress):
        shards.call_all("add_true_neighbours", batch)

    history, started = RoundHistory(plan, len(simulated)), time.perf_counter()
    inbound: list[tuple[object, ...]] = [()] * count
    for _ in history.iterate_rounds(progress):
        for _ in range(TICKS_PER_ROUND):
            inbound = list(zip(*shards.call_each("run_tick", inbound), strict=True))
        on_round(history.add_round([peer for shard in shards.call_all("close_round") for peer in shard]))
    gossip_seconds = time.perf_counter() - started

    selected = [user for user in users if only is None or user in only]
    profiles = {entry.user: member.profile for entry, member in zip(simulated, members, strict=True)}
    return NetworkRun(
        results=_inspect_peers(shards, inspect, selected, progress),
        rounds=history.rounds,
        settled=history.settled,
        gossip_seconds=gossip_seconds,
        profiles=dict(sorted(profiles.items())),
        similarity=provider.similarity,
    )


def _inspect_peers[T](
    shards: ActorGroup,
    inspect: Callable[[str, LocalView], T],
    users: Sequence[str],
    progress: ProgressCallback,
) -> dict[str, T]:
    results: dict[str, T] = {}
    for start in range(0, len(users), _INSPECTION_BATCH_SIZE):
        progress("Recommending", start, len(users))
        for found in shards.call_all(
            "inspect_peers", inspect, set(users[start : start + _INSPECTION_BATCH_SIZE])
        ):
            results |= found
    progress("Recommending", len(users), len(users))
    return {user: results[user] for user in users}


class _CacheProvider:
    """One cache per process: a pickled copy builds its own."""

    def __init__(self, plan: Plan, similarity: Similarity | None, peer_count: int) -> None:
        self._arguments = plan, similarity, peer_count
        vectors = get_publisher(plan.settings).vectors
        self.similarity = similarity or MemoisedSimilarity(WordMoversSimilarity(vectors), peer_count)
        self.cache = SimilarityCache(vectors, self.similarity)

    def __call__(self) -> SimilarityCache:
        return self.cache

    def __reduce__(self) -> tuple[Any, ...]:
        return _CacheProvider, self._arguments
