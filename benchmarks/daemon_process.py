"""Runs `likemind serve` as a child process of a benchmark."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import ApiConnection

LIKEMIND = [str(Path(sys.executable).with_name("likemind"))]


class DaemonProcess(ApiConnection):
    def __init__(self, home: Path, process: subprocess.Popen[bytes], started: float) -> None:
        self.address = json.loads(process.stdout.readline())["api"]
        self.ready_after = time.perf_counter() - started
        self.home, self.pid = home, process.pid
        super().__init__(home, self.address)


@contextmanager
def run_daemon(home: Path, interval: float = 5) -> Iterator[DaemonProcess]:
    command = [*LIKEMIND, "serve", "--json", "--home", str(home), "--interval", str(interval)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield DaemonProcess(home, process, started)
        finally:
            process.terminate()


def read_cpu_seconds(pid: int) -> float:
    """Return the CPU time of the live threads of the process `pid`. Linux only."""
    paths = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text("ascii").split()[0]) for path in paths) / 1e9
