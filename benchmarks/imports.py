"""Imports, and the new signature after one more review, beside the last release. Linux only.

    python -m benchmarks.imports [sizes] [exports] [signature]

An import goes into a new home, and counts until the signature and the codes are published.
"""

import http.client
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.baseline import CURRENT, Version, get_baseline
from benchmarks.exports import load_texts, write_goodreads_export, write_letterboxd_export, write_native_file
from benchmarks.timing import format_duration

REVIEW_COUNTS = (500, 5_000, 50_000)
EXPORT_ITEM_COUNT = 1_000
LIBRARY_SIZE = 5_000
PYTHON_IMPORT = """
import pathlib, sys, likemind
home, file = map(pathlib.Path, sys.argv[1:])
if hasattr(likemind, "Client"):
    with likemind.Client.open(home) as client:
        client.call("import_file", body=file.read_bytes(), name=file.name)
else:
    from peer.api.client import Client
    from peer.api.operations.imports import import_file
    with Client.open(likemind.Home(home)) as call:
        call(import_file, file.read_bytes(), file.name)
"""


class RunningDaemon:
    def __init__(self, home: Path, address: str, pid: int) -> None:
        self._headers = {"Authorization": f"Bearer {(home / 'api-token').read_text('ascii').strip()}"}
        self._address = address
        self._process = psutil.Process(pid)

    def send_request(self, method: str, path: str, body: bytes | None = None) -> Any:
        with closing(http.client.HTTPConnection(self._address, timeout=600)) as connection:
            connection.request(method, path, body, self._headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise RuntimeError(f"{method} {path} answered {response.status}: {response.read(300)!r}")
            return json.load(response)

    def wait_until_idle(self) -> float:
        """Return the daemon's CPU seconds, once it has finished its background work."""
        previous = -1.0
        while (cpu_seconds := sum(self._process.cpu_times()[:2])) > previous + 0.015:
            previous = cpu_seconds
            time.sleep(0.3)
        return cpu_seconds


@contextmanager
def run_daemon(version: Version, home: Path) -> Iterator[RunningDaemon]:
    arguments = ("-m", "likemind", "serve", "--json", "--home", home)
    with version.start_python(*arguments) as process:
        try:
            yield RunningDaemon(home, json.loads(process.stdout.readline())["api"], process.pid)
        finally:
            process.terminate()


@cache
def create_home(version: Version, directory: Path, *files: Path) -> Path:
    home = Path(tempfile.mkdtemp(dir=directory), "home")
    version.run_likemind("init", "--home", home)
    for file in files:
        version.run_likemind("import", file, "--home", home)
    return home


def copy_home(version: Version, directory: Path, *files: Path) -> Path:
    """Return a new home of `version` that has imported `files`."""
    target = Path(tempfile.mkdtemp(dir=directory), "home")
    return shutil.copytree(create_home(version, directory, *files), target)


def time_command_import(file: Path, version: Version) -> float:
    return version.run_likemind("import", file, "--home", copy_home(version, file.parent)).cpu_seconds


def time_member_import(file: Path, version: Version) -> float:
    """Import into a home that holds a member's signature, so that the similarity is computed too."""
    home = Path(tempfile.mkdtemp(dir=file.parent), "home")
    with run_daemon(version, copy_home(version, file.parent, file)) as founder:
        version.run_likemind(
            "init", "--join", founder.send_request("GET", "/v1/invite")["invite"], "--home", home
        )
        version.run_likemind("sync", "--home", home)
        founder.wait_until_idle()  # by then numba's cache has every kernel
    cpu_seconds = version.run_likemind("import", file, "--home", home).cpu_seconds
    assert json.loads(version.run_likemind("neighbours", "--json", "--home", home).stdout)["neighbours"]
    return cpu_seconds


def time_python_import(file: Path, version: Version) -> float:
    return version.run_python("-c", PYTHON_IMPORT, copy_home(version, file.parent), file).cpu_seconds


def time_rest_import(file: Path, version: Version) -> float:
    with run_daemon(version, copy_home(version, file.parent)) as daemon:
        started = daemon.wait_until_idle()
        daemon.send_request("POST", f"/v1/import?name={file.name}", file.read_bytes())
        return daemon.wait_until_idle() - started


def print_comparison(label: str, ours: float, baseline: float) -> None:
    times = f"{format_duration(ours)} | {format_duration(baseline)}"
    print(f"| {label} | {times} | {baseline / ours:.2f}x |", flush=True)


def compare_versions(label: str, measure: Callable[[Version], float], repeats: int = 1) -> None:
    times = [(measure(CURRENT), measure(get_baseline())) for _ in range(repeats)]
    print_comparison(label, *map(min, zip(*times, strict=True)))


def measure_sizes(directory: Path) -> None:
    texts = load_texts(max(REVIEW_COUNTS))
    for count in REVIEW_COUNTS:
        file = write_native_file(directory / f"{count}.jsonl", texts[:count])
        label = f"`import` of {count:,} reviews with text, CPU"
        compare_versions(label, partial(time_command_import, file), 2 if count == min(REVIEW_COUNTS) else 1)


def measure_exports(directory: Path) -> None:
    texts = load_texts(LIBRARY_SIZE)
    interfaces = {"`import`": time_command_import, "Python": time_python_import, "REST": time_rest_import}
    for site, file in (
        ("Goodreads", write_goodreads_export(directory / "goodreads.csv", texts, EXPORT_ITEM_COUNT)),
        ("Letterboxd", write_letterboxd_export(directory / "letterboxd.zip", texts, EXPORT_ITEM_COUNT)),
    ):
        for interface, measure in interfaces.items():
            label = f"A {site} export of {EXPORT_ITEM_COUNT:,} items, {interface}, CPU"
            compare_versions(label, partial(measure, file))
    compare_versions("The same, `import` into a home with a member, CPU", partial(time_member_import, file))


def make_sampled_text(keyword: str) -> str:
    """Return a review that puts `keyword` into the signature. A large library is sampled by checksum."""
    texts = (f"The {keyword.upper()} is good. " * count for count in range(200, 500))
    return min(texts, key=lambda text: zlib.crc32(text.encode()))


def time_edits(version: Version, home: Path, texts: dict[str, str]) -> tuple[float, float]:
    """Return the median wall and CPU seconds from a PUT until the signature has the text's keyword."""
    times = []
    with run_daemon(version, home) as daemon:
        for keyword, text in texts.items():
            cpu_started, started = daemon.wait_until_idle(), time.perf_counter()
            daemon.send_request("PUT", f"/v1/reviews/{keyword}", json.dumps({"text": text}).encode())
            assert keyword in daemon.send_request("GET", "/v1/shared")["keywords"]
            times.append((time.perf_counter() - started, daemon.wait_until_idle() - cpu_started))
    wall_seconds, cpu_seconds = map(statistics.median, zip(*times, strict=True))
    return wall_seconds, cpu_seconds


def measure_signature(directory: Path) -> None:
    file = write_native_file(directory / "library.jsonl", load_texts(LIBRARY_SIZE))
    texts = {keyword: make_sampled_text(keyword) for keyword in ("mandolin", "harpsichord", "accordion")}
    label = f"From one more review among {LIBRARY_SIZE:,} to the new signature"
    ours, baseline = (time_edits(v, copy_home(v, directory, file), texts) for v in (CURRENT, get_baseline()))
    print_comparison(f"{label}, daemon running, wall", ours[0], baseline[0])
    print_comparison(f"{label}, daemon running, CPU", ours[1], baseline[1])

    def time_command(version: Version) -> float:
        home = copy_home(version, directory, file)
        return version.run_likemind("review", "new", "--text", texts["mandolin"], "--home", home).cpu_seconds

    compare_versions(f"{label}, `review` with no daemon, CPU", time_command)


def main() -> None:
    os.environ.update(LIKEMIND_LISTEN="127.0.0.1:0", LIKEMIND_API="127.0.0.1:0")
    os.environ.update(LIKEMIND_LOG_LEVEL="warning", LIKEMIND_MDNS="false", LIKEMIND_IROH="false")
    parts = {"sizes": measure_sizes, "exports": measure_exports, "signature": measure_signature}
    print("| Work | Ours | Last release | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        for name in sys.argv[1:] or parts:
            parts[name](Path(directory))


if __name__ == "__main__":
    main()
