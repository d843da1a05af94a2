"""How long `likemind demo` takes to print recommendations, beside the release: python -m benchmarks.demo"""

import argparse

from benchmarks.baseline import CURRENT, get_baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100)
    user_count = parser.parse_args().users
    cells = []
    for version in (CURRENT, get_baseline()):
        version.run_likemind("demo", "--once", "--port", 0, "--users", 3)  # fills numba's cache
        run = version.run_likemind("demo", "--once", "--port", 0, "--users", user_count)
        cells.append(f"{run.wall_seconds:.1f} s ({run.cpu_seconds:.1f} CPU-s)")
    print("| Work | This version | The release |\n|---|---|---|")
    print(f"| `likemind demo` with {user_count} peers, until it exits | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
