from dataclasses import replace

import numpy as np
import pytest

from likemind.recommender.methods.biases import fit_biases
from likemind.recommender.methods.multicriteria import METHODS, NearestNeighbours, SlopeOne
from likemind.recommender.methods.multicriteria.criteria_table import MAX_NAMES
from likemind.recommender.profile import Neighbourhood, Profile

ITEMS = [f"item{number}" for number in range(30)]
NAMES = ["latent 1", "latent 2", "latent 3"]

every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def generate_profiles(size=40):
    """Generate two clusters with opposite preferences. The stars are a noisy mean of the criteria."""
    random = np.random.default_rng(0)
    qualities = random.normal(0, 0.7, (len(ITEMS), 3)) + random.normal(0, 0.7, (len(ITEMS), 1))
    profiles = []
    for number in range(size):
        perceived = 3 + (-1) ** number * qualities + random.normal(0, 0.3, qualities.shape)
        codes = perceived.round().clip(1, 5).astype(int)
        stars = (codes.mean(1) + random.normal(0, 0.5, len(ITEMS))).round().clip(1, 5)
        chosen = random.choice(len(ITEMS), 15, replace=False)
        ratings = {ITEMS[i]: float(stars[i]) for i in chosen}
        profiles.append(Profile(f"peer{number}", None, ratings, {ITEMS[i]: tuple(codes[i]) for i in chosen}))
    return profiles, 3 + qualities


def predict(recommender, profiles, items=ITEMS):
    owner, *neighbours = profiles
    return recommender.fit(Neighbourhood(owner, neighbours, np.full(len(neighbours), 0.5))).predict(items)


def predict_ratings(recommender, profiles):
    return np.array([prediction.rating for prediction in predict(recommender, profiles)])


def convert_to_explicit(profile):
    criteria = {item: dict(zip(NAMES, row, strict=True)) for item, row in profile.codes.items()}
    return replace(profile, codes={}, criteria=criteria)


@every_method
def test_shuffling_the_codes_changes_the_output(method):
    profiles, _ = generate_profiles()
    rows = [row for profile in profiles for row in profile.codes.values()]
    np.random.default_rng(1).shuffle(rows)
    shuffled = [replace(profile, codes={item: rows.pop() for item in profile.codes}) for profile in profiles]
    assert np.abs(predict_ratings(method(), profiles) - predict_ratings(method(), shuffled)).max() > 0.01


@every_method
def test_reasons_name_the_raters_by_stars_and_their_items_in_common_with_the_owner(method):
    owner = Profile("owner", None, {"a": 2, "b": 5, "c": 5})
    ratings = {"low": {"new": 3, "a": 5}, "high": {"new": 5, "b": 4}, "other": {"c": 5}}
    neighbours = [Profile(peer, None, values) for peer, values in ratings.items()]
    reasons = method().fit(Neighbourhood(owner, neighbours, np.full(3, 0.5))).explain("new")
    assert list(reasons.neighbours.items()) == [("high", 5 / 8), ("low", 3 / 8)]
    assert reasons.items == ["b", "a"]


@every_method
def test_explicit_criteria_work_as_latent_ones_do(method):
    profiles, _ = generate_profiles()
    assert predict(method(), profiles) == predict(
        method(), [convert_to_explicit(profile) for profile in profiles]
    )


@every_method
def test_the_kind_of_criteria_can_be_chosen(method):
    profiles = [
        replace(profile, criteria={item: {"service": stars} for item, stars in profile.ratings.items()})
        for profile in generate_profiles()[0]
    ]
    assert list(predict(method("latent"), profiles)[0].criteria) == NAMES
    assert list(predict(method("explicit"), profiles)[0].criteria) == ["service"]


def test_the_owners_own_explicit_criteria_do_not_displace_the_networks_codes():
    owner, *neighbours = generate_profiles()[0]
    owner = replace(owner, criteria={item: {"service": 4.0} for item in owner.ratings})
    assert list(predict(NearestNeighbours(), [owner, *neighbours])[0].criteria) == NAMES


@pytest.mark.parametrize("name", ["knn", "slopeone", "svr", "aggregation"])
def test_predictions_follow_the_owners_cluster(name):
    profiles, truth = generate_profiles(120)
    unseen = [number for number, item in enumerate(ITEMS) if item not in profiles[0].ratings]
    predictions = predict(METHODS[name](), profiles, [ITEMS[number] for number in unseen])
    criteria = np.array([list(prediction.criteria.values()) for prediction in predictions])
    assert np.corrcoef(criteria.ravel(), truth[unseen].ravel())[0, 1] > 0.7
    assert np.corrcoef([p.rating for p in predictions], truth[unseen].mean(1))[0, 1] > 0.7


def test_co_clustering_finds_the_blocks_that_only_the_criteria_show():
    """Every user and item averages three stars. One criterion separates users, another items."""
    profiles = [
        Profile(
            f"peer{user}",
            None,
            {
                item: 5.0 if (user + kind) % 2 == 0 else 1.0
                for kind, item in enumerate(ITEMS)
                if user or kind > 1
            },
            {item: (1 + 4 * (user % 2), 1 + 4 * (kind % 2)) for kind, item in enumerate(ITEMS)},
        )
        for user in range(20)
    ]
    cocluster = METHODS["cocluster"]
    assert predict_ratings(cocluster(clusters=2), profiles)[:2] == pytest.approx([5, 1], abs=0.2)


@every_method
def test_peers_with_no_codes_still_count_by_their_stars(method):
    profiles, _ = generate_profiles()
    fans = [Profile(f"fan{n}", None, {**profiles[0].ratings, "loved": 5.0, "hated": 1.0}) for n in range(10)]
    loved, hated = predict(method(), profiles + fans, ["loved", "hated"])
    assert loved.rating > hated.rating + 1
    assert loved.support == 10


@every_method
def test_missing_and_mismatched_criteria_give_finite_predictions(method):
    profiles = [convert_to_explicit(profile) for profile in generate_profiles()[0]]
    for number, profile in enumerate(profiles):
        for given in profile.criteria.values():
            del given[NAMES[number % 3]]
    odd = Profile("odd", None, {"item0": 4.0, "item1": 2.0}, {"item0": (1, 2), "item1": (0, 0, 0)})
    for held in (profiles, [*generate_profiles()[0], odd]):
        for prediction in predict(method(), held):
            assert list(prediction.criteria) == NAMES
            assert all(1 <= value <= 5 for value in (prediction.rating, *prediction.criteria.values()))


def test_rare_labels_do_not_widen_the_table():
    profiles = [
        Profile(f"peer{n}", None, {"a": 3.0}, criteria={"a": {"service": 4.0, f"label{n}": 2.0}})
        for n in range(3 * MAX_NAMES)
    ]
    (prediction,) = predict(NearestNeighbours(), profiles, ["a"])
    assert len(prediction.criteria) == MAX_NAMES
    assert "service" in prediction.criteria


def compute_similarity(profiles, other):
    owner = profiles[0]
    deviations = np.std([[p.ratings[item], *p.codes[item]] for p in profiles for item in p.ratings], axis=0)
    differences = [
        np.subtract([owner.ratings[item], *owner.codes[item]], [other.ratings[item], *other.codes[item]])
        for item in owner.ratings.keys() & other.ratings.keys()
    ]
    return 1 / (1 + np.square(differences / deviations).mean()) if differences else 0


def predict_with_biases(profiles):
    """By peer and item."""
    cells = [(row, ITEMS.index(item)) for row, p in enumerate(profiles) for item in p.ratings]
    stars = np.array([value for p in profiles for value in p.ratings.values()])
    mean, by_user, by_item = fit_biases(*np.transpose(cells), stars, (len(profiles), len(ITEMS)))
    rows = np.clip(mean + by_user[:, None] + by_item, 1, 5)
    return {p.peer: dict(zip(ITEMS, row, strict=True)) for p, row in zip(profiles, rows, strict=True)}


@pytest.mark.parametrize("k", [3, 40])
def test_knn_follows_its_formula(k):
    profiles, _ = generate_profiles()
    baseline, expected = predict_with_biases(profiles), []
    for item in ITEMS:
        raters = [(compute_similarity(profiles, p), p) for p in profiles[1:] if item in p.ratings]
        nearest = sorted(raters, key=lambda rater: -rater[0])[:k]
        weighted_residual = sum(weight * (p.ratings[item] - baseline[p.peer][item]) for weight, p in nearest)
        expected.append(
            baseline["peer0"][item] + weighted_residual / (2 + sum(weight for weight, _ in nearest))
        )
    assert predict_ratings(NearestNeighbours(k=k, shrinkage=2), profiles) == pytest.approx(expected)


def test_slope_one_gives_the_textbook_answer_when_users_are_equally_similar():
    ratings = [{"a": 2.0, "b": 3.0}, {"a": 3.0, "b": 4.0, "c": 5.0}, {"a": 1.0, "c": 1.0}]
    profiles = [Profile(f"peer{number}", None, stars) for number, stars in enumerate(ratings)]
    (prediction,) = predict(SlopeOne(shrinkage=0), profiles, ["c"])
    # c is 1 above a on average, from two users, and 1 above b, from one.
    assert prediction.rating == pytest.approx((2 * (2 + 1) + 1 * (3 + 1)) / 3)
