"""A daemon's start-up, its API's latency under load, and its cost when idle. Linux only.

python -m benchmarks.latency [gossip] [edits] [idle]
"""

import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.baseline import CURRENT
from benchmarks.daemon_process import DaemonProcess, read_cpu_seconds, run_daemon
from benchmarks.homes import LOOPBACK, create_full_home, generate_heavy_users, load_light_users
from benchmarks.timing import get_data_directory
from likemind.peer.gossip.node import MAX_BACKOFF_INTERVALS
from likemind.peer.services.setup import create_peer
from likemind.peer.storage.home import Home
from likemind.simulations.datasets import load_users
from tests.support.processes import ApiConnection

RECOMMENDATIONS = "/v1/recommendations"


def print_row(label: str, value: float, unit: str) -> None:
    print(f"| {label} | {value:.3g} {unit} |", flush=True)


def measure_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compute_p99(values: list[float]) -> float:
    return statistics.quantiles(values, n=100)[98]


def create_joined_home(daemon: DaemonProcess, name: str) -> Path:
    home = daemon.home.with_name(f"{daemon.home.name}-{name}")
    create_peer(Home(home), join=daemon.send_request("GET", "/v1/invite")["invite"], settings=LOOPBACK)
    return home


def poll_recommendations(daemon: DaemonProcess, background_work: Callable[[], object]) -> list[float]:
    """Milliseconds for each request for recommendations, a hundred a second while `background_work` runs."""
    api, worker = ApiConnection(daemon.home, daemon.address), threading.Thread(target=background_work)
    api.send_request("GET", RECOMMENDATIONS)
    worker.start()
    latencies = []
    while worker.is_alive():
        latencies.append(1000 * measure_seconds(lambda: api.send_request("GET", RECOMMENDATIONS)))
        time.sleep(0.01)
    return latencies


def measure_gossip(directory: Path) -> None:
    print_row("`likemind --help`", min(CURRENT.run_likemind("--help").wall_seconds for _ in range(5)), "s")
    users = generate_heavy_users(load_light_users())
    home, item = create_full_home(directory / "full", users), next(iter(users.values()))[0].item
    with run_daemon(home, 1) as daemon, run_daemon(create_joined_home(daemon, "partner"), 1) as partner:
        print_row("A daemon with full tables is ready", daemon.ready_after, "s")

        def update_rating_repeatedly() -> None:
            for number in range(15):
                partner.send_request("PUT", f"/v1/reviews/{item}", {"rating": 1 + number % 5})
                time.sleep(1)

        latencies = poll_recommendations(daemon, update_rating_repeatedly)
    print_row(f"Its `GET {RECOMMENDATIONS}` while gossiping, p99", compute_p99(latencies), "ms")


def measure_edits(directory: Path) -> None:
    heavy = load_users(get_data_directory() / "amazon" / "heavy_users.json.gz")
    reviews = list({review.item: review for own in heavy.values() for review in own}.values())[:5000]
    home = create_full_home(directory / "large", {"owner": reviews, **load_light_users()})
    acknowledged, reflected = [], []
    with run_daemon(home) as daemon:

        def edit_reviews() -> None:
            for number in range(10):
                item = daemon.send_request("GET", RECOMMENDATIONS)["items"][0]["item"]
                body, started = {"rating": 5, "text": f"Edit {number}: a fine tone."}, time.perf_counter()
                daemon.send_request("PUT", f"/v1/reviews/{item}", body)
                acknowledged.append(1000 * (time.perf_counter() - started))
                daemon.send_request("GET", RECOMMENDATIONS)
                reflected.append(1000 * (time.perf_counter() - started))
                time.sleep(1)

        latencies = poll_recommendations(daemon, edit_reviews)
    print_row("A `PUT` among 5,000 reviews is acknowledged, median", statistics.median(acknowledged), "ms")
    print_row("Recommendations reflect it, worst of 10", max(reflected), "ms")
    print_row(f"`GET {RECOMMENDATIONS}` meanwhile, p99", compute_p99(latencies), "ms")


def measure_idle_peer(directory: Path) -> None:
    """Three peers with full tables, run a hundred times faster than the default, and scaled back."""
    speed, cycles = 100, 20
    interval = 5 / speed

    def read_loopback_bytes() -> int:
        return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text("ascii"))

    with ExitStack() as stack:
        first = stack.enter_context(
            run_daemon(create_full_home(directory / "settled", load_light_users()), interval)
        )
        for name in ("second", "third"):
            stack.enter_context(run_daemon(create_joined_home(first, name), interval))
        time.sleep(30)
        sent, used = read_loopback_bytes(), read_cpu_seconds(first.pid)
        time.sleep(cycles * MAX_BACKOFF_INTERVALS * interval)
        sent, used = read_loopback_bytes() - sent, read_cpu_seconds(first.pid) - used
    real_seconds = cycles * MAX_BACKOFF_INTERVALS * 5
    print_row("An idle peer's share of a core", 100 * used / real_seconds, "%")
    # Each byte is sent by one of the three peers and received by another.
    print_row(
        "An idle peer's traffic a day, both ways, TCP and TLS included",
        sent * 2 / 3 * 86_400 / real_seconds / 1e6,
        "MB",
    )


if __name__ == "__main__":
    parts = {"gossip": measure_gossip, "edits": measure_edits, "idle": measure_idle_peer}
    print("| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
