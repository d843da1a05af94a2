"""Two Dask workers against one process, for `simulate` and `evaluate`: python -m benchmarks.workers

The wall times need two idle cores. The ratio of CPU times shows what the second worker costs on any machine.
Starting Dask takes a few seconds, so the speed-up grows with `--users`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.baseline import CURRENT, CompletedRun, Version, get_baseline
from benchmarks.timing import get_data_directory

OPTIONS = {"simulate": [], "evaluate": ["--splits", "2", "--ablations", "none"]}
USER_COUNTS = {"simulate": 700, "evaluate": 350}


def run_command(version: Version, *arguments: object) -> tuple[CompletedRun, dict[Path, bytes]]:
    """Return the run, and its exported files other than the reports, which hold timings."""
    with tempfile.TemporaryDirectory() as directory:
        run = version.run_likemind(*arguments, "--export", directory)
        paths = [path for path in Path(directory).rglob("*.*") if path.stem != "report"]
        return run, {path.relative_to(directory): path.read_bytes() for path in paths}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", choices=OPTIONS, default=None)
    parser.add_argument("--users", type=int, help="how many of the 1,429 users of Musical Instruments")
    parser.add_argument("--release", action="store_true", help="also run the release")
    options = parser.parse_args()
    path = get_data_directory() / "amazon" / "reviews_Musical_Instruments_5.json.gz"
    versions = {"this version": CURRENT} | ({"the release": get_baseline()} if options.release else {})
    print("| On Musical Instruments | One process | Two workers | Speed-up | CPU time, one / two |")
    print("|---|---|---|---|---|")
    for label, version in versions.items():
        version.run_likemind("simulate", "--users", 3)  # fills numba's cache
        for name in options.commands or OPTIONS:
            arguments = ["--users", options.users or USER_COUNTS[name], *OPTIONS[name]]
            (one, expected_files), (two, files) = (
                run_command(version, name, path, *arguments, "--workers", count) for count in (1, 2)
            )
            if not files or files != expected_files:
                sys.exit(f"`{name}` of {label} exported other results with two workers")
            cells = [
                f"`{' '.join(map(str, [name, *arguments]))}`, {label}",
                *(f"{run.wall_seconds:.1f} s" for run in (one, two)),
                f"{one.wall_seconds / two.wall_seconds:.2f}x",
                f"{one.cpu_seconds:.1f} s / {two.cpu_seconds:.1f} s",
            ]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
