"""Gossip among all 21,110 TripAdvisor users, until recall 0.95: python -m benchmarks.scale [--release]

CPU seconds are those of gossip in one process, without publishing. Each round is printed to standard error.
"""

import argparse
import sys

from benchmarks.baseline import CURRENT, Version, get_baseline
from benchmarks.timing import get_data_directory

MAX_ROUNDS = 20


def run_gossip(version: Version, recall: float, user_count: int | None) -> dict[str, str]:
    """Run the version's own `benchmarks.gossip`, and return its last round's cells by column."""
    arguments = [get_data_directory() / "tripadvisor" / "hotels.jsonl.gz", "--rounds", MAX_ROUNDS]
    arguments += ["--until-recall", recall, *(["--users", user_count] if user_count else [])]
    rows = []
    with version.start_python("-m", "benchmarks.gossip", *arguments) as process:
        for line in process.stdout or ():
            print(line, end="", file=sys.stderr)
            rows.append(line.split())
    if process.returncode:
        sys.exit(f"benchmarks.gossip failed in {version.directory}")
    columns = next(row for row in rows if row[:1] == ["round"])
    return dict(zip(columns, [row for row in rows if len(row) == len(columns)][-1], strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, help="a sample of the users")
    parser.add_argument("--recall", type=float, default=0.95)
    parser.add_argument("--release", action="store_true", help="also run the release, which takes 20 minutes")
    parser.add_argument("--release-recall", type=float, default=0.8)
    options = parser.parse_args()
    runs = [("this version", CURRENT, options.recall)]
    if options.release:
        runs.append(("the release", get_baseline(), options.release_recall))
    print("| Simulated peers | Recall | Rounds | CPU seconds | Sent by each peer | Peak memory |")
    print("|---|---|---|---|---|---|", flush=True)
    for name, version, recall in runs:
        last = run_gossip(version, recall, options.users)
        cells = [f"{options.users or 21_110:,}, {name}", last["recall"], last["round"], last["total-CPU-s"]]
        print("|", " | ".join([*cells, f"{last['total-kB']} kB", f"{last['peak-MB']} MB"]), "|", flush=True)


if __name__ == "__main__":
    main()
