"""Times every feature through Python, REST and the command line, on homes of three sizes.

    python -m benchmarks.features [NAME...]

NAME selects the features whose names contain it. "Python" is a `Client` with no daemon, in which a write also
signs the new records. "REST" and "Command" call a daemon. A cell is the first call after the owner has rated
a new item, then the best of three more, in milliseconds. A command runs once, after that write. With
LIKEMIND_BENCH_CLOCK=cpu, which needs Linux, a time is the CPU time of the caller and the daemon together.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from benchmarks.baseline import CURRENT
from benchmarks.club_homes import CLUBS, INVITE_SETTINGS, create_club_home
from benchmarks.daemon_process import read_cpu_seconds, run_daemon
from benchmarks.feature_list import FeatureList, Request
from benchmarks.timing import CLOCK, Clock
from likemind.peer.embedding import Client

INTERFACES = ("Python", "REST", "Command")
REPEAT_COUNT = 3


def time_request(client: Client, request: Request, clock: Clock) -> float:
    started = clock()
    client.call(request.operation_id, **request.arguments)
    return 1000 * (clock() - started)


def time_operation(client: Client, clock: Clock, build_request: Callable[[], Request], first: Request) -> str:
    if first.operation_id is None:
        return ""
    first_ms = time_request(client, first, clock)
    best_ms = min(time_request(client, build_request(), clock) for _ in range(REPEAT_COUNT))
    return f"{first_ms:.0f} / {best_ms:.0f}"


def time_command(home: Path, clock: Clock, build_request: Callable[[], Request], first: Request) -> str:
    if not first.command:
        return ""
    started = clock()
    CURRENT.run_likemind(*first.command, "--home", home)
    return f"{1000 * (clock() - started):.0f}"


def measure_interface(template: Path, interface: str, names: Sequence[str]) -> dict[str, str]:
    """Return the table cell of each feature, measured on a copy of the home `template`."""

    def measure_features(clock: Clock) -> Iterator[tuple[str, str]]:
        with Client.open(home, settings=INVITE_SETTINGS) as client:
            measure = (
                partial(time_command, home) if interface == "Command" else partial(time_operation, client)
            )
            feature_list = FeatureList(client, Path(directory))
            for name, build_request in feature_list.list_features().items():
                if not names or any(part.lower() in name.lower() for part in names):
                    request = build_request()
                    feature_list.rate_item()
                    yield name, measure(clock, build_request, request)

    with tempfile.TemporaryDirectory() as directory:
        home = shutil.copytree(template, Path(directory, "home"))
        if interface == "Python":
            return dict(measure_features(CLOCK))
        with run_daemon(home) as daemon:

            def read_total_cpu_seconds() -> float:
                return CLOCK() + sum(getrusage(RUSAGE_CHILDREN)[:2]) + read_cpu_seconds(daemon.pid)

            return dict(measure_features(read_total_cpu_seconds if CLOCK is time.process_time else CLOCK))


def print_columns(title: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(column[name] for column in columns.values())} |")


def main() -> None:
    columns = {}
    for club, load_club in CLUBS.items():
        with tempfile.TemporaryDirectory() as directory:
            template = create_club_home(Path(directory, "home"), load_club())
            for interface in INTERFACES:
                columns[f"{club}: {interface}"] = measure_interface(template, interface, sys.argv[1:])
    print_columns("Feature", columns)


if __name__ == "__main__":
    main()
