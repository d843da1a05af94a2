"""Signatures of the heavy users beside the yake package, and the time for one very large profile.

Every third of the 104 users is timed; --all takes them all, and about three minutes.
"""

import sys
import time

import yake

from benchmarks.timing import Comparison, format_duration, get_data_directory, measure_best_times, print_table
from likemind.recommender.text.keywords import signature, signatures
from likemind.recommender.text.wordlists import load_word_set
from likemind.simulations.datasets import load_users


def main() -> None:
    users = load_users(get_data_directory() / "amazon" / "heavy_users.json.gz")
    everyone = [[review.text for review in own] for own in users.values()]
    profiles = everyone if "--all" in sys.argv else everyone[::3]
    extractor = yake.KeywordExtractor(n=1, top=64, stopwords=load_word_set("stop_words"))
    two_core_time, one_core_time, baseline_time = measure_best_times(
        lambda: signatures(profiles, workers=2),
        lambda: signatures(profiles),
        lambda: [extractor.extract_keywords(" ".join(texts)) for texts in profiles],
        repeats=1,
        clock=time.perf_counter,  # this process's CPU time would leave out the workers'
    )
    work, baseline = f"Signatures of {len(profiles)} heavy users (wall time)", "the yake package, one core"
    print_table(
        [
            Comparison(
                f"{work}, two cores",
                baseline,
                two_core_time,
                baseline_time,
            ),
            Comparison(f"{work}, one core", baseline, one_core_time, baseline_time),
        ]
    )
    large = [text for texts in everyone for text in texts][:5_000]
    (seconds,) = measure_best_times(lambda: signature(large), repeats=2)
    print(f"\nOne profile of 5,000 reviews ({sum(map(len, large)) / 1e6:.1f} MB): {format_duration(seconds)}")


if __name__ == "__main__":
    main()
