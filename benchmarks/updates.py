"""The bytes that carry one edit to a neighbour, and the ratings that a neighbour receives, in both versions.

python -m benchmarks.updates

Three daemons run on loopback. The author and a third member only dial out, to a neighbour behind a proxy that
counts the TCP payload in both directions: TLS with its handshake, HTTP and every message of the exchange.
"""

import json
import random
import socket
import socketserver
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from select import select
from typing import Any

from benchmarks.baseline import CURRENT, Version, get_baseline
from benchmarks.homes import load_light_users
from tests.support.processes import ApiConnection

RATING_COUNTS = (500, 5_000, 50_000)
TEXT_COUNT = 500  # the other reviews have stars only
QUIET_SECONDS = 0.1


@dataclass
class ConnectionTraffic:
    flights: list[int] = field(default_factory=list)
    """The bytes of each run in one direction. The first two are the TLS handshake, less its last message."""
    is_open: bool = True


class CountingProxy(socketserver.ThreadingTCPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.target_port = find_free_port()
        self.connections: list[ConnectionTraffic] = []

    def pop_largest(self) -> list[int]:
        """Wait until no connection is open, and return the flights of the largest. The others were idle."""
        time.sleep(QUIET_SECONDS)
        while any(connection.is_open for connection in self.connections):
            time.sleep(QUIET_SECONDS)
        connections, self.connections = self.connections, []
        return max((connection.flights for connection in connections), key=sum)


class ProxyHandler(socketserver.BaseRequestHandler):
    server: CountingProxy

    def handle(self) -> None:
        self.server.connections.append(traffic := ConnectionTraffic())
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target_port)) as target:
            previous = None
            while data := (sender := select([self.request, target], [], [])[0][0]).recv(2**16):
                if sender is not previous:
                    traffic.flights.append(0)
                traffic.flights[-1] += len(data)
                previous = sender
                (target if sender is self.request else self.request).sendall(data)
        traffic.is_open = False


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def generate_books(count: int) -> list[dict[str, Any]]:
    """Return reviews with the fields of a Goodreads export. The texts are real, and give a full signature."""
    texts = [review.text for reviews in load_light_users().values() for review in reviews][:TEXT_COUNT]
    rng = random.Random(0)
    return [
        {
            "item": f"book:the-tale-of-number-{number}:author-{number % 3000}",
            "kind": "book",
            "title": f"The Tale of Number {number}",
            "creator": f"Author {number % 3000}",
            "year": 1950 + number % 70,
            "aliases": [f"isbn:978{number:010}", f"goodreads:{7 * number + 10**6}"],
            "rating": rng.randint(2, 5),
            "text": texts[number] if number < len(texts) else "",
        }
        for number in range(count)
    ]


@contextmanager
def run_daemon(version: Version, home: Path, invite: str | None, *flags: str) -> Iterator[ApiConnection]:
    version.run_likemind("init", "--home", home, "--name", home.name, *(["--join", invite] if invite else []))
    arguments = ["serve", "--json", "--home", home, "--api", "127.0.0.1:0", "--interval", 3600, *flags]
    with version.start_python("-m", "likemind", *arguments) as process:
        try:
            assert process.stdout
            yield ApiConnection(home, json.loads(process.stdout.readline())["api"])
        finally:
            process.terminate()


def measure_version(version: Version, directory: Path, books: list[dict[str, Any]]) -> dict[str, str]:
    """Return one cell for each row label."""
    cells = {}
    with ExitStack() as stack:
        proxy = stack.enter_context(CountingProxy())
        threading.Thread(target=proxy.serve_forever).start()
        stack.callback(proxy.shutdown)
        flags = ["--listen", f"127.0.0.1:{proxy.target_port}"]
        flags += ["--advertise", f"127.0.0.1:{proxy.server_address[1]}"]
        neighbour = stack.enter_context(run_daemon(version, directory / "neighbour", None, *flags))
        invite = neighbour.send_request("GET", "/v1/invite")["invite"]
        author, third = (
            stack.enter_context(run_daemon(version, directory / name, invite, "--listen", "off"))
            for name in ("author", "third")
        )

        def deliver_records() -> tuple[list[int], list[int]]:
            """Return the flights from the author to the neighbour, and from there to the third member."""
            author.send_request("POST", "/v1/sync")
            direct = proxy.pop_largest()
            third.send_request("POST", "/v1/sync")
            return direct, proxy.pop_largest()

        for start, count in pairwise((0, *RATING_COUNTS)):
            author.send_request("POST", "/v1/reviews/batch", {"reviews": books[start:count]})
            deliver_records()
            cells[f"Ratings received from an owner with {count:,}"] = f"{get_author(third)['ratings']:,}"
            # The release shares the last ids of undated reviews, and this one is always among them.
            book = max(books[start:count], key=itemgetter("item"))
            path = f"/v1/reviews/{book['item']}"
            for edit, request in {
                "one star changes": ("PATCH", path, {"rating": 1}),
                "one rating is deleted": ("DELETE", path),
                "one rating is added": ("PUT", f"{path}-2", {**book, "item": f"{book['item']}-2"}),
            }.items():
                author.send_request(*request)
                direct, forwarded = deliver_records()
                assert get_author(neighbour) == get_author(third)
                cells[f"Bytes after {edit}, of {count:,}: from the author / forwarded"] = (
                    f"{sum(direct) / 1000:,.1f} / {sum(forwarded) / 1000:,.1f} kB"
                )
        third.send_request("POST", "/v1/sync")
        idle = proxy.pop_largest()
        cells["Of each, the TLS handshake"] = f"{sum(idle[:2]) / 1000:.1f} kB"
        cells["Bytes of an exchange without news"] = f"{sum(idle) / 1000:.1f} kB"
    return cells


def get_author(member: ApiConnection) -> dict[str, Any]:
    """Return the date of the author's card that `member` holds, and the number of its ratings."""
    neighbours = member.send_request("GET", "/v1/neighbours")["neighbours"]
    [author] = [entry for entry in neighbours if entry["name"] == "author"]
    return {name: author[name] for name in ("updated", "ratings")}


def run_benchmark() -> None:
    books, columns = generate_books(max(RATING_COUNTS)), []
    for version in (get_baseline(), CURRENT):
        with tempfile.TemporaryDirectory() as directory:
            columns.append(measure_version(version, Path(directory), books))
    print("| Updates | Release | This version |\n|---|---:|---:|")
    for label in columns[0]:
        print(f"| {label} | {columns[0][label]} | {columns[1][label]} |")


if __name__ == "__main__":
    run_benchmark()
