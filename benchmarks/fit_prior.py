"""Fit the default recommender's `PRIOR_WEIGHTS` on dated libraries, and cross-validate them over users.

python -m benchmarks.fit_prior FILE...

Each file holds many users' reviews. Users are grouped into random clubs, and the weights maximise the softmax
likelihood of the liked items in each user's newest fifth. Earlier fifths are further training examples.
"""

import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from likemind import Blend, NoSignatureError, Selection, WordMoversSimilarity, WordVectors, signature
from likemind.peer.items.review import Review
from likemind.peer.services.local_view import build_owner_context
from likemind.protocol.limits import MAX_KEYWORDS
from likemind.recommender.methods.blend.prior import PRIOR_WEIGHTS
from likemind.recommender.methods.blend.recommender import SharedBlendModel
from likemind.recommender.methods.blend.sparse import EPSILON, Floats
from likemind.recommender.profile import Neighbourhood, Profile
from likemind.recommender.ranking import Ranking, rank_items
from likemind.simulations.datasets.works import collect_metadata
from likemind.simulations.evaluation.metrics import RELEVANCE, compute_ndcg
from likemind.simulations.evaluation.preparation import load_data
from likemind.simulations.evaluation.sampling import partition_into_clubs
from likemind.simulations.evaluation.splits import split_latest

PARTITION_COUNTS = {3: 6, 10: 3, 30: 2, None: 1}  # by club size; None is everyone
SIZE_WEIGHTS = {3: 3.0, 10: 1.5, 30: 1.0, None: 1.0}  # a small club holds few of the relevant items
SPLIT_WEIGHTS = (1.6, 1.0, 0.6)  # newest first: early reviews are mostly entered from memory, on joining
FOLD_COUNT, MIN_REVIEW_COUNT = 5, 15
L2_PENALTY = 2.0
FOCUS_RANK = 60  # a row of this rank, among known or among new creators, has half the weight of the first
# Expected numbers of negatives per list: drawn in proportion to exp(score), among known and among new
# creators each, and drawn uniformly.
HARD_NEGATIVE_COUNT, UNIFORM_NEGATIVE_COUNT = 120, 10


class Case(NamedTuple):
    """One user in one club."""

    user: str
    split_index: int
    club_size: int | None
    model: SharedBlendModel
    neighbourhood: Neighbourhood
    relevant: set[str]


class Example(NamedTuple):
    """The relevant items of one case and a sample of its other candidates."""

    fold: int
    features: Floats
    offsets: Floats
    """Minus the logarithm of each row's sampling probability."""
    labels: Floats
    """The weight of each relevant row, and 0 for the others."""
    is_known: NDArray[np.bool_]
    """Whether the user likes the row's creator."""


def get_fold(user: str) -> int:
    return zlib.crc32(user.encode()) % FOLD_COUNT


def build_profile(user: str, reviews: Sequence[Review]) -> Profile:
    try:
        keywords = signature([review.text for review in reviews if review.text], MAX_KEYWORDS)
    except NoSignatureError:
        keywords = None
    return Profile(user, keywords, {review.item: review.rating for review in reviews})


def generate_cases(path: str) -> Iterator[Case]:
    users = load_data(path, None, Selection(min_reviews=MIN_REVIEW_COUNT)).users
    similarity = WordMoversSimilarity(WordVectors.default())
    for split_index in range(len(SPLIT_WEIGHTS)):
        split = split_latest(users, split_index)
        users, metadata = split.train, collect_metadata(split.train)
        profiles = {user: build_profile(user, reviews) for user, reviews in users.items()}
        for size, partition_count in PARTITION_COUNTS.items():
            seeds = range(split_index * partition_count, (split_index + 1) * partition_count)
            for club in (club for seed in seeds for club in partition_into_clubs(users, size, seed)):
                held = {item: metadata[item] for user in club.members for item in profiles[user].ratings}
                model = Blend().fit_all([profiles[user] for user in club.members], held)
                for user in club.scored_members:
                    if relevant := RELEVANCE["liked"](split.test.get(user, ())):
                        owner, context = profiles[user], build_owner_context(users[user])
                        others = [profiles[other] for other in club.members if other != user]
                        values = similarity.similarities(owner, others)
                        neighbourhood = Neighbourhood(owner, others, values, metadata=held, **context)
                        yield Case(user, split_index, size, model, neighbourhood, relevant)


def sample_example(case: Case, rng: np.random.Generator) -> Example:
    scorer, matrices = case.model.create_scorer(case.neighbourhood), case.model.matrices
    is_relevant = np.zeros(len(matrices.items), bool)
    is_relevant[matrices.get_columns(case.relevant)] = True
    odds = np.exp(scorer.sum_features())
    odds[matrices.get_columns(case.neighbourhood.owner.ratings)] = 0
    is_known = scorer.features["creator"] > 0
    groups = is_known.astype(np.intp)
    probabilities = HARD_NEGATIVE_COUNT * odds / np.maximum(np.bincount(groups, odds), EPSILON)[groups]
    probabilities += UNIFORM_NEGATIVE_COUNT / len(odds)
    probabilities = np.minimum(probabilities + is_relevant, 1)
    ranking = Ranking({}, case.neighbourhood)
    drawn = np.flatnonzero(rng.random(len(odds)) < probabilities)
    rows = [row for row in drawn.tolist() if ranking.is_eligible(matrices.items[row])]
    weight = SPLIT_WEIGHTS[case.split_index] * SIZE_WEIGHTS[case.club_size] / PARTITION_COUNTS[case.club_size]
    # A long library weighs only a little more than a short one.
    labels = is_relevant[rows] * weight / max(len(case.relevant), 10) ** 0.75
    features = np.array([scorer.features[name][rows] for name in PRIOR_WEIGHTS]).T
    return Example(get_fold(case.user), features, -np.log(probabilities[rows]), labels, is_known[rows])


def fit_weights(examples: Sequence[Example]) -> dict[str, float]:
    """Fit twice. The second fit concentrates on the rows that the first ranks near the top."""
    weights = maximise_likelihood(examples, np.fromiter(PRIOR_WEIGHTS.values(), np.float64))
    weights = maximise_likelihood([focus_example(example, weights) for example in examples], weights)
    return dict(zip(PRIOR_WEIGHTS, weights.round(2).tolist(), strict=True))


def focus_example(example: Example, weights: Floats) -> Example:
    """New creators are ranked among themselves, so that the fit also serves the discovery list."""
    order = np.argsort(-example.features @ weights)
    counts, is_known = np.exp(example.offsets[order]), example.is_known[order]
    ranks = np.where(is_known, np.cumsum(counts * is_known), np.cumsum(counts * ~is_known))
    factors = 1 / (1 + (ranks[np.argsort(order)] / FOCUS_RANK) ** 1.5)
    return example._replace(offsets=example.offsets + np.log(factors), labels=example.labels * factors)


def maximise_likelihood(examples: Sequence[Example], start: Floats) -> Floats:
    """No weight is negative, so the score is monotone in every feature. The loss is convex."""
    examples = [example for example in examples if example.labels.any()]
    features, offsets, labels = (np.concatenate(column) for column in list(zip(*examples, strict=True))[1:4])
    groups = np.repeat(np.arange(len(examples)), [len(example.labels) for example in examples])
    label_sums = np.bincount(groups, labels)

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights + offsets
        odds = np.exp(scores)
        totals = np.bincount(groups, odds)
        loss = label_sums @ np.log(totals) - labels @ scores + L2_PENALTY / 2 * weights @ weights
        return loss, (odds * (label_sums / totals)[groups] - labels) @ features + L2_PENALTY * weights

    bounds = [(0, 5)] * len(start)
    return minimize(compute_loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x


def main(paths: Sequence[str]) -> None:
    rng, examples = np.random.default_rng(0), []
    test_cases = defaultdict(list)
    for path in paths:
        for case in generate_cases(path):
            examples.append(sample_example(case, rng))
            if case.split_index == 0:
                test_cases[path, case.club_size].append(case)
    print(f"PRIOR_WEIGHTS = {fit_weights(examples)}")
    fold_weights = [fit_weights([e for e in examples if e.fold != fold]) for fold in range(FOLD_COUNT)]
    for fold, weights in enumerate(fold_weights):
        print(f"without fold {fold}: {weights}")
    for (path, size), cases in test_cases.items():
        values = []
        for case in cases:
            case.model.settings = Blend(weights=fold_weights[get_fold(case.user)])
            ranking = rank_items(case.model.create_scorer(case.neighbourhood), case.neighbourhood, 10)
            values.append(compute_ndcg(ranking, case.relevant, 10))
        print(f"{path}, clubs of {size or 'everyone'}: cross-validated NDCG@10 {fmean(values):.4f}")


if __name__ == "__main__":
    main(sys.argv[1:])
