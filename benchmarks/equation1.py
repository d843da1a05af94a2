"""Equation 1 with cosine similarity beside Surprise: python -m benchmarks.equation1

Each side starts from plain Python ratings, and builds its own index of them. Ours was tuned on the Amazon
ratings alone.
"""

import numpy as np
import surprise

from benchmarks.timing import Comparison, compare_timings, get_data_directory, print_table
from likemind.recommender.methods.equation1 import Floats, ItemRatingIndex
from likemind.recommender.similarity.corating import compute_corated_cosine
from likemind.simulations.datasets import load_users
from likemind.simulations.evaluation.splits import split_per_user

DATASETS = {
    "Amazon": "amazon/reviews_Musical_Instruments_5.json.gz",
    "Yelp": "yelp/restaurants_review.json.gz",
    "book clubs": "clubs/books.jsonl.gz",
}


def compare_on_dataset(name: str) -> Comparison:
    reviews_by_user = load_users(get_data_directory() / DATASETS[name])
    split = split_per_user({user: [r for r in own if r.rating] for user, own in reviews_by_user.items()}, 0)
    ratings = [{review.item: review.rating for review in own} for own in split.train.values()]
    known = {item for own in ratings for item in own}
    # Surprise gives an unknown item the global mean, where Equation 1 gives the user's.
    pairs = [
        (at, r.item)
        for at, user in enumerate(split.train)
        for r in split.test.get(user, ())
        if r.item in known
    ]
    users, items = zip(*pairs, strict=True)
    rows = [(user, item, stars, None) for user, own in enumerate(ratings) for item, stars in own.items()]

    def run_likemind() -> Floats:
        table = ItemRatingIndex(ratings)
        return table.predict(compute_corated_cosine(table), users, items)[0]

    def run_surprise() -> list[float]:
        model = surprise.KNNWithMeans(k=len(ratings), sim_options={"name": "cosine"}, verbose=False)
        model.fit(surprise.Dataset(surprise.Reader()).construct_trainset(rows))
        return [model.predict(user, item).est for user, item in pairs]

    np.testing.assert_allclose(run_likemind(), run_surprise(), atol=1e-9)
    work = f"Equation 1, {name}: fit on {len(rows):,} ratings and predict {len(pairs):,}"
    return compare_timings(work, run_likemind, run_surprise, against="Surprise's KNNWithMeans", repeats=10)


if __name__ == "__main__":
    print_table(map(compare_on_dataset, DATASETS))
