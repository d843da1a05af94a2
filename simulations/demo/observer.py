"""Measures a network from its hosts' reports, and serves the live page. No peer depends on it."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from aiohttp import web
from msgspec import Struct

from likemind.peer.api import static_files
from likemind.protocol.identity import derive_short_id
from likemind.recommender.similarity.wmd import SignatureIndex
from likemind.recommender.text.signature import Signature
from likemind.recommender.vectors.word_vectors import WordVectors
from likemind.simulations.demo.hosts import NeighbourLink, PeerDetail, PeerHost, PeerReport
from likemind.simulations.demo.server import build_json_response, build_peer_route
from likemind.simulations.network.recall import TrueNeighbours

CONVERGED_RECALL = 0.95
MAX_HISTORY_SAMPLES = 600  # then every second sample is dropped, so the history spans the whole run
NODE_KEYWORDS = 8


class HistorySample(Struct, frozen=True):
    seconds: float
    recall: float
    bytes_per_peer: float


class GraphNode(Struct, frozen=True):
    peer: str
    name: str | None
    ready: bool
    api: str
    recall: float | None
    keywords: list[str]
    nearest: list[NeighbourLink]
    """The nearest of the members whose cards it holds."""


class NetworkSnapshot(Struct, frozen=True, kw_only=True):
    """The body of `/network.json`."""

    source: str
    peers: int
    ready: int = 0
    recall: float = 0.0
    """The mean share of the 20 true nearest neighbours held. A peer that has yet to start counts as 0."""
    converged: bool = False
    seconds: float = 0.0
    bytes_per_peer: float = 0.0
    """The mean of the bytes sent since the start."""
    nodes: list[GraphNode] = []
    history: list[HistorySample] = []


class NetworkObserver:
    def __init__(self, hosts: Sequence[PeerHost], peers: int, source: str, vectors: WordVectors) -> None:
        self.network = NetworkSnapshot(source=source, peers=peers)
        self._hosts = hosts
        self._vectors = vectors
        self._snapshot_taken = asyncio.Event()
        self._start_time = time.monotonic()
        self._reports: dict[str, PeerReport] = {}
        """The latest report of each peer, running or stopped."""
        self._running_hosts: dict[str, PeerHost] = {}
        self._bytes_sent = 0
        self._indexed_keywords: dict[str, dict[str, int]] = {}
        self._true_neighbours: dict[str, TrueNeighbours] = {}
        self._history: list[HistorySample] = []
        self._poll_count, self._polls_per_sample = 0, 1

    async def poll_forever(self, interval: float) -> None:
        while True:
            await self.poll_hosts()
            await asyncio.sleep(interval)

    async def poll_hosts(self) -> None:
        reports_by_host = await asyncio.gather(*(host.get_reports() for host in self._hosts))
        self._running_hosts = {}
        for host, reports in zip(self._hosts, reports_by_host, strict=True):
            for report in reports:
                self._record_report(report, host)
        keywords = {peer: report.keywords for peer, report in self._reports.items() if report.keywords}
        has_gossip_begun = any(report.held for report in self._reports.values())
        if has_gossip_begun and keywords != self._indexed_keywords:
            self._true_neighbours = await asyncio.to_thread(_find_true_neighbours, keywords, self._vectors)
            self._indexed_keywords = keywords
        self.network = self._take_snapshot()
        self._snapshot_taken.set()
        self._snapshot_taken.clear()

    async def wait_for_snapshot(self) -> NetworkSnapshot:
        await self._snapshot_taken.wait()
        return self.network

    async def get_detail(self, peer: str) -> PeerDetail | None:
        host = self._running_hosts.get(peer)
        return await host.get_detail(peer) if host else None

    def build_routes(self) -> list[web.RouteDef]:
        async def serve_snapshot(request: web.Request) -> web.Response:
            return build_json_response(self.network)

        # The live page imports the stylesheet and modules of the owner's page.
        shared_routes = [route for route in static_files.create_static_routes() if route.path != "/"]
        own_routes = static_files.create_static_routes(Path(__file__).with_name("web"), "live")
        return [
            *own_routes,
            *shared_routes,
            web.get("/network.json", serve_snapshot),
            build_peer_route(self.get_detail),
        ]

    def _record_report(self, report: PeerReport, host: PeerHost) -> None:
        previous_bytes = self._reports[report.peer].bytes_sent if report.peer in self._reports else 0
        has_restarted = report.bytes_sent < previous_bytes
        self._bytes_sent += report.bytes_sent - (0 if has_restarted else previous_bytes)
        self._reports[report.peer], self._running_hosts[report.peer] = report, host

    def _take_snapshot(self) -> NetworkSnapshot:
        peers, nodes = self.network.peers, [self._build_node(report) for report in self._reports.values()]
        recalls = [node.recall for node in nodes if node.ready and node.recall is not None]
        recalls += [0.0] * (peers - len(nodes))
        sample = HistorySample(
            round(time.monotonic() - self._start_time, 2),
            math.fsum(recalls) / (len(recalls) or 1),
            self._bytes_sent / peers,
        )
        return NetworkSnapshot(
            source=self.network.source,
            peers=peers,
            ready=len(self._running_hosts),
            recall=sample.recall,
            converged=len(self._running_hosts) == peers and sample.recall >= CONVERGED_RECALL,
            seconds=sample.seconds,
            bytes_per_peer=sample.bytes_per_peer,
            nodes=nodes,
            history=self._extend_history(sample),
        )

    def _build_node(self, report: PeerReport) -> GraphNode:
        neighbours = self._true_neighbours.get(report.peer)
        return GraphNode(
            peer=report.peer,
            name=report.name,
            ready=report.peer in self._running_hosts,
            api=report.api,
            recall=neighbours.compute_recall(np.array(report.held, np.int64)) if neighbours else None,
            keywords=list(report.keywords)[:NODE_KEYWORDS],
            nearest=report.nearest,
        )

    def _extend_history(self, sample: HistorySample) -> list[HistorySample]:
        history = [*self._history, sample]
        if self._poll_count % self._polls_per_sample == 0:
            self._history = history
        if len(self._history) >= MAX_HISTORY_SAMPLES:
            self._history, self._polls_per_sample = history[::2], self._polls_per_sample * 2
        self._poll_count += 1
        return history


def _find_true_neighbours(
    keywords: Mapping[str, Mapping[str, int]], vectors: WordVectors
) -> dict[str, TrueNeighbours]:
    ids = np.array([derive_short_id(peer) for peer in keywords], np.int64)
    similarities = SignatureIndex(map(Signature, keywords.values()), vectors).all_pairs()
    np.fill_diagonal(similarities, np.nan)
    pairs = zip(keywords, (TrueNeighbours.from_similarities(ids, row) for row in similarities), strict=True)
    return {peer: neighbours for peer, neighbours in pairs if neighbours}
