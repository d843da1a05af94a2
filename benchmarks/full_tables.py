"""`recommend` with no daemon, a refit, and a daemon's memory, beside the released version. Linux only.

python -m benchmarks.full_tables [heavy] [light] [club] [large]

Each version builds its own home from the same reviews. The default is `heavy` and `light`.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.baseline import CURRENT, Version, get_baseline
from benchmarks.club_homes import generate_large_club, select_small_club
from benchmarks.homes import Users, generate_heavy_users, load_light_users
from benchmarks.timing import CLOCK, format_duration
from tests.support.processes import ApiConnection, read_resource_usage

REPEAT_COUNT = 3

# The two versions name the same steps differently.
_CURRENT_NAMES = """
from benchmarks.homes import *
from likemind.peer.services.fitted_recommender import FittedRecommender
from likemind.recommender.methods.blend import Blend

def receive_reviews(peer, identity, reviews, seq):
    publication = peer.publication.preview_publication(reviews)
    records = publication.issue_records(identity, peer.account.invite.network, seq, time.time())
    with peer.persistent_node.acquire() as (node, now):
        node.table.insert_members([parse_trusted_member(records)], identity.key.hex(), now)

def refit(peer):
    FittedRecommender(peer.recommendations.build_local_view(), Blend()).recommend(peer.reviews.all)

def list_members(peer):
    return peer.snapshot.members
"""
_BASELINE_NAMES = """
from benchmarks.homes import *
from peer.advisor import Advisor
from peer.knowledge import Knowledge
from recommender.blend import Blend

create_full_home = fill

def receive_reviews(peer, identity, reviews, seq):
    records = peer.publication(reviews).issue(identity, peer.account.invite.network, seq, time.time())
    with peer.live.use() as (node, now):
        node.table.admit([trusted_member(records)], identity.key.hex(), now)

def refit(peer):
    own = peer.reviews
    Advisor(Knowledge(peer.held, own.all.values(), own.codes, own.model), Blend()).recommend(own.all)

def list_members(peer):
    return peer.held.members
"""
_STEPS = """
import os, sys, msgspec

CLOCK = time.process_time if os.environ.get("LIKEMIND_BENCH_CLOCK") == "cpu" else time.perf_counter
step, home, users_file = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
users = msgspec.json.decode(users_file.read_bytes(), type=dict[str, list[Review]])

def change_member(peer):
    # One held member changes a rating, and adds a book that nobody has.
    members = {member.card.author: member for member in list_members(peer) if member.size}
    number = next(n for n in itertools.count() if Identity(n.to_bytes(32)).key in members)
    identity, (first, *others) = Identity(number.to_bytes(32)), list(users.values())[number + 1]
    seq = members[identity.key].seq
    title, creator = f"Arrival {seq}", f"Newcomer {seq}"
    book = Review(item=f"title:book:arrival-{seq}:newcomer-{seq}", kind="book", title=title, creator=creator)
    receive_reviews(peer, identity, [replace(first, rating=1.0 + seq % 5), *others, book], seq)
    assert next(member.seq for member in list_members(peer) if member.card.author == identity.key) > seq

if step == "create":
    create_full_home(home, users)
    sys.exit()
with Peer.open(Home(home)) as peer:
    change_member(peer)
    for _ in range(8 if step == "refit" else 0):
        started = CLOCK()
        refit(peer)
        print(CLOCK() - started)
        change_member(peer)
"""


@dataclass(frozen=True)
class FullHome:
    version: Version
    names: str
    path: Path
    users_file: Path

    def run_step(self, step: str) -> str:
        return self.version.run_python("-c", self.names + _STEPS, step, self.path, self.users_file).stdout

    def time_recommend(self) -> float:
        run = self.version.run_likemind("recommend", "--home", self.path)
        assert run.stdout.lstrip().startswith("1."), run.stdout
        return run.cpu_seconds if CLOCK is time.process_time else run.wall_seconds

    def time_after_own_rating(self) -> float:
        page = json.loads(self.version.run_likemind("recommend", "--json", "--home", self.path).stdout)
        self.version.run_likemind("review", "--home", self.path, "--rating", 4, page["items"][0]["item"])
        return self.time_recommend()

    def time_after_member_change(self) -> float:
        self.run_step("change")
        return self.time_recommend()

    def time_refit(self) -> float:
        return statistics.median(map(float, self.run_step("refit").split()[1:]))

    def measure_memory(self) -> float:
        """Return a daemon's private MB after some ratings, each followed by recommendations."""
        with self.version.start_python("-m", "likemind", "serve", "--json", "--home", self.path) as process:
            try:
                assert process.stdout
                api = ApiConnection(self.path, json.loads(process.stdout.readline())["api"])
                for _ in range(4):
                    item = api.send_request("GET", "/v1/recommendations")["items"][0]["item"]
                    api.send_request("PUT", f"/v1/reviews/{item}", {"rating": 5, "text": "A fine tone."})
                    time.sleep(1)
                api.send_request("GET", "/v1/recommendations")
                time.sleep(1)
                return read_resource_usage(process.pid)[0]
            finally:
                process.terminate()


CASES: dict[str, tuple[str, Callable[[], Users]]] = {
    "heavy": ("512 members of 250 books", lambda: generate_heavy_users(load_light_users())),
    "light": ("512 members of 7 ratings", load_light_users),
    "club": ("a club of 3 real libraries", select_small_club),
    "large": ("30 members of 4,000 real items", generate_large_club),
}


def print_times(
    label: str, homes: Sequence[FullHome], measure: Callable[[FullHome], float], count: int
) -> None:
    runs = [[measure(home) for home in homes] for _ in range(count)]
    current, baseline = map(statistics.median, zip(*runs, strict=True))
    print(
        f"| {label} | {format_duration(current)} | {format_duration(baseline)} | {baseline / current:.1f}x |",
        flush=True,
    )


def measure_homes(label: str, homes: Sequence[FullHome]) -> None:
    for home in homes:
        home.time_recommend()  # fills the bytecode cache
    for name, measure, count in (
        ("`recommend`, no daemon", FullHome.time_recommend, REPEAT_COUNT),
        ("The first after one own rating", FullHome.time_after_own_rating, 1),
        ("The first after one member's change", FullHome.time_after_member_change, 1),
        ("A refit after one member's change", FullHome.time_refit, 1),
    ):
        print_times(f"{name}, {label}", homes, measure, count)
    with ThreadPoolExecutor() as executor:
        current, baseline = executor.map(FullHome.measure_memory, homes)
    sizes = f"{current:.0f} MB | {baseline:.0f} MB"
    print(f"| A daemon's private memory, {label} | {sizes} | {baseline / current:.1f}x |", flush=True)


def create_homes(directory: Path, users: Users) -> list[FullHome]:
    directory.mkdir()
    users_file = directory / "users.json"
    # The released version has no shelves, and fewer statuses.
    users = {
        user: [replace(review, shelves=()) for review in reviews if review.status in ("done", "wanted")]
        for user, reviews in users.items()
    }
    users_file.write_bytes(msgspec.json.encode(users))
    homes = [
        FullHome(CURRENT, _CURRENT_NAMES, directory / "current", users_file),
        FullHome(get_baseline(), _BASELINE_NAMES, directory / "baseline", users_file),
    ]
    with ThreadPoolExecutor() as executor:
        list(executor.map(lambda home: home.run_step("create"), homes))
    return homes


def main() -> None:
    print("| Full tables | This version | Released | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ("heavy", "light"):
            label, load_case = CASES[name]
            measure_homes(label, create_homes(Path(scratch) / name, load_case()))


if __name__ == "__main__":
    main()
