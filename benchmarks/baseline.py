"""Runs this checkout and the released version that the benchmarks compare it with."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

CHECKOUT = Path(__file__).parents[1]


@dataclass(frozen=True)
class CompletedRun:
    stdout: str
    wall_seconds: float
    cpu_seconds: float  # of the process and of the children that it waited for


@dataclass(frozen=True)
class Version:
    """A source tree, and the interpreter of an environment that has its dependencies."""

    directory: Path
    python: Path

    def start_python(self, *arguments: object) -> subprocess.Popen[str]:
        """Start the interpreter in `directory`, with standard output piped."""
        return subprocess.Popen(
            [self.python, *map(str, arguments)],
            cwd=self.directory,
            env=os.environ | {"PYTHONPATH": str(self.directory)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run_python(self, *arguments: object) -> CompletedRun:
        cpu_before, started = sum(getrusage(RUSAGE_CHILDREN)[:2]), time.perf_counter()
        with self.start_python(*arguments) as process:
            stdout, _ = process.communicate()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        cpu_seconds = sum(getrusage(RUSAGE_CHILDREN)[:2]) - cpu_before
        return CompletedRun(stdout, time.perf_counter() - started, cpu_seconds)

    def run_likemind(self, *arguments: object) -> CompletedRun:
        return self.run_python("-m", "likemind", *arguments)


CURRENT = Version(CHECKOUT, Path(sys.executable))


def get_baseline() -> Version:
    """Return the release in LIKEMIND_BASELINE, or the one that `make bench` installs."""
    directory = Path(os.environ.get("LIKEMIND_BASELINE", CHECKOUT / ".venv" / "baseline")).absolute()
    python = directory / ".venv" / "bin" / "python"
    if not python.exists():
        sys.exit(f"no released version in {directory}: run `make bench`, or set LIKEMIND_BASELINE")
    return Version(directory, python)
