"""Wall time from SIGTERM to a daemon's exit, beside the release: python -m benchmarks.shutdown

The release waits 30 seconds for a body that never completes, so each version runs once.
"""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from select import select
from tempfile import TemporaryDirectory

from benchmarks.baseline import CURRENT, Version, get_baseline
from benchmarks.timing import format_duration
from likemind.recommender.similarity.warm_up import load_kernels

LOOPBACK = ("--listen", "127.0.0.1:0", "--api", "127.0.0.1:0")
SETTLE_SECONDS = 1  # lets the daemon finish starting, and its handler wait for the rest of the body
EXIT_TIMEOUT_SECONDS = 120


def measure_shutdown(version: Version) -> float:
    """Send the start of a request's body, then return the seconds that the daemon takes to exit."""
    with TemporaryDirectory() as directory:
        home = Path(directory, "home")
        version.run_likemind("init", "--home", home)
        with version.start_python("-m", "likemind", "serve", "--json", "--home", home, *LOOPBACK) as process:
            try:
                with closing(HTTPConnection(json.loads(process.stdout.readline())["api"])) as connection:
                    token = (home / "api-token").read_text("ascii").strip()
                    headers = {
                        "Authorization": f"Bearer {token}",
                        "Content-Type": "application/json",
                        "Content-Length": "1000",
                    }
                    connection.request("PUT", "/v1/reviews/guitar", b'{"rating": 5,', headers)
                    time.sleep(SETTLE_SECONDS)
                    assert not select([connection.sock], [], [], 0)[0], "the daemon did not wait for the body"
                    started = time.perf_counter()
                    process.terminate()
                    assert process.wait(EXIT_TIMEOUT_SECONDS) == 0
                    return time.perf_counter() - started
            finally:
                process.kill()


if __name__ == "__main__":
    load_kernels()  # fills numba's cache: a daemon finishes its first compile before it exits
    seconds, release_seconds = measure_shutdown(CURRENT), measure_shutdown(get_baseline())
    print("| Work | Now | Release | Ratio |\n|---|---|---|---|")
    times = f"{format_duration(seconds)} | {format_duration(release_seconds)}"
    print(f"| Shutdown while a request's body is arriving | {times} | {release_seconds / seconds:.0f}x |")
