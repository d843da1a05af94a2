"""Run daemons under API load and restarts, and check that memory and descriptors stay flat. Linux only.

python -m tests.system.soak [MINUTES] [DAEMONS]
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from likemind.peer.services.setup import create_peer
from likemind.peer.storage.home import Home
from likemind.simulations.datasets.sample import generate_users
from tests.support.processes import DaemonProcess, read_resource_usage

READ_PATHS = [
    f"/v1/{name}"
    for name in (
        "recommendations",
        "recommendations/rows",
        "neighbours",
        "members",
        "news",
        "status",
        "reviews",
    )
]
FLAGS = ["--interval", "5"]
MAX_GROWTH_MB = 8  # from the second quarter of the run to the fourth
MAX_LATE_GROWTH_MB = 1  # from the third to the fourth
MAX_DESCRIPTOR_GROWTH = 4


def run_soak_check(directory: Path, minutes: float, daemon_count: int) -> None:
    rng = random.Random(0)
    users = generate_users(daemon_count)
    reviews = [review for user_reviews in users.values() for review in user_reviews]
    daemons: list[DaemonProcess] = []
    try:
        for user, user_reviews in users.items():
            invite = daemons[0].send_request("GET", "/v1/invite")["invite"] if daemons else None
            create_peer(Home(directory / user), join=invite)
            daemons.append(DaemonProcess(directory / user, *FLAGS))
            for review in user_reviews:
                daemons[-1].send_request(
                    "PUT", f"/v1/reviews/{review.item}", {"rating": review.rating, "text": review.text}
                )

        # The first half never restarts: a restart would hide a leak.
        unrestarted = daemons[: daemon_count // 2]
        samples, requests, restarts = [], 0, 0
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < minutes * 60:
            daemon = rng.choice(daemons)
            if requests % 40 == 0:
                review = rng.choice(reviews)
                daemon.send_request(
                    "PUT",
                    f"/v1/reviews/soak-{rng.randrange(5)}",
                    {"rating": review.rating, "text": review.text},
                )
            else:
                daemon.send_request("GET", rng.choice(READ_PATHS))
            requests += 1
            if elapsed > 30 * (restarts + 1):
                index = rng.randrange(len(unrestarted), daemon_count)
                assert daemons[index].stop() == 0
                daemons[index] = DaemonProcess(daemons[index].home, *FLAGS)
                restarts += 1
            if elapsed > 5 * len(samples):
                samples.append([read_resource_usage(daemon.process.pid) for daemon in unrestarted])
            time.sleep(0.15)
        neighbours = [
            len(daemon.send_request("GET", "/v1/neighbours?n=100")["neighbours"]) for daemon in daemons
        ]
    finally:
        exit_codes = [daemon.stop() for daemon in daemons]

    def compute_medians(quarter: int, metric: int) -> list[float]:
        window = samples[quarter * len(samples) // 4 : (quarter + 1) * len(samples) // 4]
        return [
            statistics.median(sample[index][metric] for sample in window) for index in range(len(unrestarted))
        ]

    print(
        f"{requests:,} requests, {restarts} restarts, {min(neighbours)} to {max(neighbours)} neighbours each"
    )
    for quarter in range(4):
        memory, descriptors = (statistics.mean(compute_medians(quarter, metric)) for metric in (0, 1))
        print(f"quarter {quarter + 1}: {memory:.2f} MB and {descriptors:.1f} descriptors a daemon")
    for metric, quarter, allowed, unit in (
        (0, 1, MAX_GROWTH_MB, "MB"),
        (0, 2, MAX_LATE_GROWTH_MB, "MB"),
        (1, 1, MAX_DESCRIPTOR_GROWTH, "descriptors"),
        (1, 2, MAX_DESCRIPTOR_GROWTH, "descriptors"),
    ):
        growth = max(
            late - early
            for early, late in zip(compute_medians(quarter, metric), compute_medians(3, metric), strict=True)
        )
        print(f"largest growth of one daemon, quarter {quarter + 1} to 4: {growth:.2f} {unit}")
        assert growth <= allowed
    lines = [line for log in directory.glob("*.log") for line in log.read_text("utf-8").splitlines()]
    errors = [line for line in lines if "ERROR" in line or "Traceback" in line]
    assert not errors and not any(exit_codes), (errors, exit_codes)
    print("no errors")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        run_soak_check(
            Path(directory),
            float(sys.argv[1]) if sys.argv[1:] else 120,
            int(sys.argv[2]) if sys.argv[2:] else 8,
        )
