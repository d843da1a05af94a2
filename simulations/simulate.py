"""Create a peer for every user, run gossip, and collect each peer's recommendations and neighbours."""

import math
import os
from collections.abc import Iterable
from copy import replace
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from likemind.peer.errors import InputError
from likemind.peer.importers import ReadLog
from likemind.peer.services.fitted_recommender import FittedRecommender
from likemind.peer.services.local_view import LocalView
from likemind.peer.services.recommendation_query import RecommendationQuery
from likemind.peer.settings import PeerSettings
from likemind.recommender.interfaces import Recommender, Similarity
from likemind.recommender.methods.registry import DEFAULT_METHOD
from likemind.recommender.profile import Profile
from likemind.recommender.similarity.wmd import WMD_WORDS
from likemind.simulations.cluster import open_cluster
from likemind.simulations.datasets import ReviewSource, Sample, Selection, load_users
from likemind.simulations.datasets.frames import FrameLibrary, build_frame
from likemind.simulations.datasets.sample import DEFAULT_USER_COUNT, SAMPLE_LABEL, generate_users
from likemind.simulations.datasets.types import ReviewsByUser
from likemind.simulations.network import NetworkRun, Plan, run_network
from likemind.simulations.network.recall import NEIGHBOUR_COUNT
from likemind.simulations.network.report import NetworkReport, PushAttackResult
from likemind.simulations.network.simulated_members import get_publisher
from likemind.simulations.plugins import get_plugin_name, load_recommender, load_similarity
from likemind.simulations.progress import ProgressCallback, ignore_progress
from likemind.simulations.reporting.files import check_writable, write_json_lines
from likemind.simulations.reporting.provenance import build_provenance

RECOMMENDATION_COUNT = 10


class ExportedRecommendation(Struct, frozen=True):
    item: str
    title: str | None
    score: float | None
    rating: float | None
    """None from a plug-in that only ranks."""


class ExportedNeighbour(Struct, frozen=True):
    user: str
    similarity: float


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`. The mappings are keyed by the data set's user ids."""

    report: NetworkReport
    recommendations: dict[str, list[ExportedRecommendation]]
    """The top 10, best first."""
    neighbours: dict[str, list[ExportedNeighbour]]
    """The 20 nearest that the user's peer found."""
    signatures: dict[str, dict[str, float]]
    """The keywords that WMD was computed on."""

    def to_frame(self, library: FrameLibrary = "pandas") -> Any:
        """Return the recommendations as a data frame: user, rank, item, title, score and rating."""
        rows = [
            {"user": user, "rank": rank, **msgspec.structs.asdict(entry)}
            for user, entries in self.recommendations.items()
            for rank, entry in enumerate(entries, 1)
        ]
        return build_frame(rows, library)

    def export(self, output_directory: str | os.PathLike[str]) -> None:
        output_directory = Path(output_directory)

        for name, key in (
            ("recommendations", "items"),
            ("neighbours", "neighbours"),
            ("signatures", "keywords"),
        ):
            rows = ({"user": user, key: value} for user, value in getattr(self, name).items())
            write_json_lines(output_directory / f"{name}.jsonl", rows)
        (output_directory / "report.json").write_bytes(
            msgspec.json.format(msgspec.json.encode(self.report)) + b"\n"
        )
        self.report.build_page().write_file(output_directory / "report.html")


_PeerResult = tuple[list[ExportedRecommendation], list[tuple[str, float]]]


def simulate(
    reviews: ReviewSource | None = None,
    *,
    users: int | None = None,
    sample: Sample | None = None,
    seed: int | None = None,
    transport: Literal["memory", "http"] = "memory",
    method: str | Recommender | None = DEFAULT_METHOD,
    similarity: str | Similarity | None = None,
    discover: bool = False,
    selection: Selection | None = None,
    plan: Plan | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    export: str | os.PathLike[str] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Simulation:
    """`reviews` is a path, a data frame or an iterable of reviews; None is the built-in sample.

    `users`, `sample` and `seed` override those of `selection` and `plan`. `method=None` only gossips.
    `discover` recommends only items by creators who are new to each user.
    """
    overrides: dict[str, Any] = {"users": users, "sample": sample, "seed": seed}
    selection = replace(
        selection or Selection(), **{key: value for key, value in overrides.items() if value is not None}
    )
    plan = plan or Plan()
    plan = plan if seed is None else replace(plan, seed=seed)
    if transport not in ("memory", "http"):
        raise InputError(f"--transport is memory or http, not {transport!r}")
    if transport == "http" and (similarity or scheduler or workers != 1):
        raise InputError("--similarity, --workers and --scheduler need --transport memory")
    inspect = partial(_inspect_peer, None if method is None else load_recommender(method), discover)
    similarity_plugin = None if similarity is None else load_similarity(similarity)
    if export is not None:
        check_writable(Path(export))
    log = ReadLog()
    reviews_by_user = _load_source(reviews, selection, log)

    if transport == "http":
        from likemind.simulations.network.http_run import run_over_http

        run = run_over_http(reviews_by_user, plan, inspect, progress=progress)
    else:
        with open_cluster(workers, scheduler) as cluster:
            run = run_network(
                reviews_by_user, plan, inspect, similarity_plugin, cluster=cluster, progress=progress
            )

    settings = {
        "plan": plan,
        "method": method and get_plugin_name(method),
        "similarity": get_plugin_name(similarity or "WMD"),
        "discover": discover,
    }
    notes = (
        log.summarise_skipped_rows(),
        _describe_missing_signatures(run.profiles[user] for user in reviews_by_user),
    )
    report = NetworkReport(
        source=_describe_source(reviews),
        transport=transport,
        users=len(reviews_by_user),
        recall=run.recall,
        bytes_per_peer=run.bytes_per_peer,
        settled=run.settled,
        gossip_seconds=round(run.gossip_seconds, 1),
        push=_measure_push(run, plan) if method else None,
        rounds=list(run.rounds),
        notes=[note for note in notes if note],
        provenance=build_provenance(reviews_by_user, settings, [plan.seed]),
    )
    user_by_peer = {profile.peer: user for user, profile in run.profiles.items()}
    simulation = Simulation(
        report,
        recommendations={user: items for user, (items, _) in run.results.items()},
        neighbours={
            user: [ExportedNeighbour(user_by_peer[peer], value) for peer, value in nearest]
            for user, (_, nearest) in run.results.items()
        },
        signatures={user: _get_wmd_keywords(run.profiles[user], plan.settings) for user in reviews_by_user},
    )
    if export is not None:
        simulation.export(export)
    return simulation


def _load_source(reviews: ReviewSource | None, selection: Selection, log: ReadLog) -> ReviewsByUser:
    if reviews is None:
        generated = generate_users(selection.users or DEFAULT_USER_COUNT, selection.seed)
        reviews, selection = chain.from_iterable(generated.values()), replace(selection, users=None)
    return load_users(reviews, selection, log)


def _describe_source(reviews: ReviewSource | None) -> str:
    if isinstance(reviews, str | os.PathLike):
        return Path(reviews).name.encode("utf-8", "replace").decode()
    return SAMPLE_LABEL if reviews is None else "given in Python"


def _inspect_peer(recommender: Recommender | None, discover: bool, user: str, view: LocalView) -> _PeerResult:
    nearest = ((member.peer, value) for member, value in view.snapshot.rank_neighbours() if value is not None)
    recommendations = [] if recommender is None else _recommend_items(recommender, discover, view)
    return recommendations, list(islice(nearest, NEIGHBOUR_COUNT))


def _recommend_items(
    recommender: Recommender, discover: bool, view: LocalView
) -> list[ExportedRecommendation]:
    fitted, reviews = FittedRecommender(view, recommender), {review.item: review for review in view.reviews}
    items = list(fitted.list_items(reviews, RecommendationQuery(discover=discover))[:RECOMMENDATION_COUNT])
    descriptions = view.matcher.describe_items(items)
    ratings = (float(prediction.rating) for prediction in fitted.scorer.predict(items))
    return [
        ExportedRecommendation(
            item,
            descriptions[item].title,
            fitted.ranking.scores[item],
            None if math.isnan(rating) else rating,
        )
        for item, rating in zip(items, ratings, strict=True)
    ]


def _get_wmd_keywords(profile: Profile, settings: PeerSettings) -> dict[str, float]:
    weights = profile.signature.get_top_keywords(WMD_WORDS).weights if profile.signature else {}
    known = dict(compress(weights.items(), get_publisher(settings).vectors.known(list(weights))))
    total = sum(known.values())
    return {word: weight / total for word, weight in known.items()}


def _measure_push(run: NetworkRun[_PeerResult], plan: Plan) -> PushAttackResult | None:
    item, attackers = plan.scenario.pushed_item, plan.scenario.attackers
    hit_count = sum(any(entry.item == item for entry in items) for items, _ in run.results.values())
    return PushAttackResult(item, attackers, hit_count, len(run.results)) if attackers else None


def _describe_missing_signatures(profiles: Iterable[Profile]) -> str | None:
    count = sum(profile.signature is None for profile in profiles)
    return f"Users with no usable text, and so no signature or WMD neighbours: {count:,}." if count else None
