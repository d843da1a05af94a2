"""Exact WMD beside POT, and its start-up beside the release: python -m benchmarks.wmd

The solver was tuned on Amazon users, so it is measured on Yelp and TripAdvisor users. POT gets its vectors
looked up beforehand, and its results are checked against ours. No query is in the index that it searches.
"""

import json
import os
import time
from collections.abc import Iterator
from itertools import islice
from tempfile import TemporaryDirectory

os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"

import numpy as np
import ot
from threadpoolctl import threadpool_limits

from benchmarks.baseline import CURRENT, Version, get_baseline
from benchmarks.timing import CLOCK, Comparison, compare_timings, get_data_directory, print_table
from likemind.recommender.profile import Profile
from likemind.recommender.similarity.wmd import SignatureIndex, WordMoversSimilarity, similarity
from likemind.recommender.text.keywords import signatures
from likemind.recommender.text.signature import Signature
from likemind.recommender.vectors.word_vectors import WordVectors
from likemind.simulations.datasets import load_users

POT = "ot.emd2, checks off"
QUERY_COUNT = 5
NEAREST_USER_COUNT = 5000
Embedded = tuple[np.ndarray, np.ndarray]

# Prints the time and the private memory that the calls add to a process that has its word vectors.
START_UP_PROGRAM = """
import json, os, sys, time
os.environ["NUMBA_CACHE_DIR"], clock = sys.argv[1], getattr(time, sys.argv[2])
import likemind

def read_private_bytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon"))

likemind.WordVectors.default().embed(["guitar"])
a, b = likemind.Signature({"guitar": 3, "hotel": 1}), likemind.Signature({"amp": 1, "motel": 1})
start_bytes, start_time, steps = read_private_bytes(), clock(), []
for call in (
    lambda: likemind.similarity(a, b),
    lambda: (likemind.matches(a, b), likemind.SignatureIndex([a, b]).nearest(a)),
):
    call()
    steps.append((clock() - start_time, read_private_bytes() - start_bytes))
print(json.dumps(steps))
"""
START_UP_STEPS = ("First similarity()", "First similarity(), matches() and nearest()")


def load_signatures(file: str, size: int, user_count: int | None = None) -> list[Signature]:
    users = islice(load_users(get_data_directory() / file).values(), user_count)
    texts = [[review.text or "" for review in reviews] for reviews in users]
    return [signature for signature in signatures(texts, size, workers=2) if signature is not None]


def select_signatures(pool: list[Signature], words: int, count: int) -> list[Signature]:
    chosen = [signature.get_top_keywords(words) for signature in pool if len(signature) >= words][:count]
    assert len(chosen) == count, f"only {len(chosen)} signatures have {words} words"
    return chosen


def embed_signature(signature: Signature) -> Embedded:
    vectors = WordVectors.default().embed(list(signature.weights))
    return np.array(list(signature.weights.values())), vectors


def solve_with_pot(a: Embedded, b: Embedded) -> float:
    costs = (1 - a[1] @ b[1].T).astype(np.float64)
    return 1 - ot.emd2(a[0], b[0], costs, check_marginals=False, center_dual=False) / 2


def solve_all(query: Embedded, others: list[Embedded]) -> np.ndarray:
    return np.array([solve_with_pot(query, other) for other in others])


def compare_one_against_many(pool: list[Signature], words: int) -> Comparison:
    chosen = select_signatures(pool, words, 1000 + QUERY_COUNT)
    index, queries = SignatureIndex(chosen[:1000]), chosen[1000:]
    embedded = [embed_signature(signature) for signature in chosen]
    held, embedded_queries = embedded[:1000], embedded[1000:]
    assert np.abs(index.similarities(queries[0]) - solve_all(embedded_queries[0], held)).max() < 1e-6
    return compare_timings(
        f"One against 1,000, {words} words",
        lambda: [index.similarities(query) for query in queries],
        lambda: [solve_all(query, held) for query in embedded_queries],
        against=POT,
        repeats=3,
        calls=QUERY_COUNT,
    )


def compare_single_calls(pool: list[Signature]) -> Iterator[Comparison]:
    held = select_signatures(pool, 10, 1000)
    embedded = [embed_signature(signature) for signature in held]

    def run_pot() -> list[float]:
        return [solve_with_pot(a, b) for a, b in zip(embedded[::2], embedded[1::2], strict=True)]

    def run_likemind(pairs: list[Signature]) -> list[float]:
        return [similarity(a, b) for a, b in zip(pairs[::2], pairs[1::2], strict=True)]

    assert np.allclose(run_likemind(held), run_pot(), rtol=0, atol=1e-6)
    work = "One similarity() call, 10 words"
    yield compare_timings(work, lambda: run_likemind(held), run_pot, against=POT, calls=500)
    copies = [[Signature(signature.weights) for signature in held] for _ in range(6)]
    unseen = iter(copies)
    yield compare_timings(
        f"{work}, both signatures new", lambda: run_likemind(next(unseen)), run_pot, against=POT, calls=500
    )


def compare_gossip_batch(pool: list[Signature]) -> Comparison:
    held = select_signatures(pool, 20, 1000)
    profiles, embedded = [Profile("", signature, {}) for signature in held], [*map(embed_signature, held)]
    measure, starts = WordMoversSimilarity(WordVectors.default()), range(0, 1000, 10)
    return compare_timings(
        "A peer against 10 cards, 20 words",
        lambda: [measure.similarities(profiles[-1 - at], profiles[at : at + 10]) for at in starts],
        lambda: [solve_all(embedded[-1 - at], embedded[at : at + 10]) for at in starts],
        against=POT,
        calls=len(starts),
    )


def compare_nearest(pool: list[Signature]) -> Comparison:
    query, *held = pool
    index = SignatureIndex(held)
    embedded = [embed_signature(signature) for signature in held]

    def run_pot() -> np.ndarray:
        return np.sort(solve_all(embed_signature(query), embedded))[:-21:-1]

    assert np.allclose([value for _, value in index.nearest(query, 20)], run_pot(), rtol=0, atol=1e-6)
    words = np.mean([len(signature) for signature in held])
    work = f"Exact 20 nearest of {len(held):,}, 32 words (mean {words:.1f})"
    return compare_timings(work, lambda: index.nearest(query, 20), run_pot, against=POT, repeats=2)


def compare_all_pairs(pool: list[Signature]) -> Comparison:
    index = SignatureIndex(select_signatures(pool, 20, 1000))
    return compare_timings(
        "All pairs of 1,000, 20 words, two threads (wall time)",
        lambda: index.all_pairs(threads=2),
        lambda: index.all_pairs(threads=1),
        against="ourselves on one",
        repeats=3,
        clock=time.perf_counter,
    )


def measure_start_up(version: Version, cache_directory: str) -> list[tuple[float, int]]:
    """Return the cumulative seconds and private bytes after each of START_UP_STEPS, in a new process."""
    return json.loads(version.run_python("-c", START_UP_PROGRAM, cache_directory, CLOCK.__name__).stdout)


def compare_start_up() -> Iterator[Comparison]:
    versions = (CURRENT, get_baseline())
    with TemporaryDirectory() as cache_directory:
        for state, repeats in (("compiling", 1), ("from numba's cache", 3)):
            runs = [
                [measure_start_up(version, cache_directory) for version in versions] for _ in range(repeats)
            ]
            ours, release = np.min(runs, axis=0)
            for step, (seconds, size), (release_seconds, release_size) in zip(
                START_UP_STEPS, ours, release, strict=True
            ):
                yield Comparison(
                    f"{step}, {state}", "the release", seconds, release_seconds, size, release_size
                )


def generate_rows() -> Iterator[Comparison]:
    yelp_signatures = load_signatures("yelp/restaurants_review.json.gz", 64)
    for words in (10, 32, 64):
        yield compare_one_against_many(yelp_signatures, words)
    yield from compare_single_calls(yelp_signatures)
    yield compare_gossip_batch(yelp_signatures)
    yield compare_all_pairs(yelp_signatures)
    yield compare_nearest(load_signatures("tripadvisor/hotels.jsonl.gz", 32, NEAREST_USER_COUNT))
    yield from compare_start_up()


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(generate_rows())
