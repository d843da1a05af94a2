"""What every recommender that `--method` names must do."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest

from likemind.recommender.interfaces import Explainer
from likemind.recommender.methods.registry import METHODS
from likemind.recommender.profile import Neighbourhood, Profile
from likemind.recommender.text.signature import Signature

ITEMS = [f"{number:06d}" for number in range(24)]
WORDS = ["tone", "pedal", "strings", "hotel", "garden", "coffee", "novel", "camera"]

pytestmark = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def make_neighbourhood(owner, neighbours, similarity=None):
    similarities = (
        np.linspace(0.4, 0.9, len(neighbours)) if similarity is None else [similarity] * len(neighbours)
    )
    return Neighbourhood(owner, neighbours, np.array(similarities, np.float64))


def make_profiles(count=16):
    random = np.random.default_rng(0)
    profiles = []
    for number in range(count):
        items = random.choice(ITEMS, 8, replace=False).tolist()
        signature = Signature({word: random.random() for word in random.choice(WORDS, 4).tolist()})
        ratings = {item: float(random.integers(1, 6)) for item in items}
        codes = {item: tuple(random.integers(1, 6, 6).tolist()) for item in items}
        profiles.append(Profile(f"peer{number}", signature, ratings, codes))
    return profiles


def replace_ratings(profile, stars):
    return replace(profile, ratings=dict.fromkeys(profile.ratings, stars))


OWNER, *NEIGHBOURS = make_profiles()
EMPTY_PROFILE = Profile("nobody", None, {})
TYPICAL = make_neighbourhood(OWNER, NEIGHBOURS)
NEIGHBOURHOODS = {
    "usual": TYPICAL,
    "nothing at all": make_neighbourhood(EMPTY_PROFILE, []),
    "no neighbours": make_neighbourhood(OWNER, []),
    "one neighbour": make_neighbourhood(OWNER, NEIGHBOURS[:1]),
    "empty neighbour": make_neighbourhood(OWNER, [EMPTY_PROFILE]),
    "empty owner": make_neighbourhood(EMPTY_PROFILE, NEIGHBOURS, math.nan),
    "undefined similarities": make_neighbourhood(OWNER, NEIGHBOURS, math.nan),
    "zero similarities": make_neighbourhood(OWNER, NEIGHBOURS, 0.0),
    "no codes": make_neighbourhood(replace(OWNER, codes={}), [replace(p, codes={}) for p in NEIGHBOURS]),
    "no signatures": make_neighbourhood(
        replace(OWNER, signature=None), [replace(p, signature=None) for p in NEIGHBOURS], math.nan
    ),
    "no stars": make_neighbourhood(
        replace_ratings(OWNER, None), [replace_ratings(p, None) for p in NEIGHBOURS]
    ),
    "only five stars": make_neighbourhood(
        replace_ratings(OWNER, 5.0), [replace_ratings(p, 5.0) for p in NEIGHBOURS]
    ),
    "clones": make_neighbourhood(OWNER, [replace(OWNER, peer=f"clone{n}") for n in range(5)], 1.0),
    "nothing in common": make_neighbourhood(Profile("owner", None, {"elsewhere": 4.5}), NEIGHBOURS),
}


def predict_ratings(scorer, items=ITEMS):
    return [prediction.rating for prediction in scorer.predict(items)]


@pytest.mark.parametrize("neighbourhood", NEIGHBOURHOODS.values(), ids=NEIGHBOURHOODS)
@pytest.mark.filterwarnings("error")
def test_any_neighbourhood_gives_finite_scores_and_stars_in_range(method, neighbourhood):
    scorer = method().fit(neighbourhood)
    held = {item for p in [neighbourhood.owner, *neighbourhood.neighbours] for item in p.ratings}
    scores = scorer.scores()
    assert scores.keys() <= held
    assert all(type(score) is float and math.isfinite(score) for score in scores.values())

    predictions = scorer.predict([*ITEMS, "unknown"])
    assert len(predictions) == len(ITEMS) + 1
    for prediction in predictions:
        assert type(prediction.support) is int
        assert 0 <= prediction.support <= len(neighbourhood.neighbours)
        assert prediction.support > 0 or prediction.source != "neighbours"
        for value in (prediction.rating, *prediction.criteria.values()):
            assert type(value) is float
            assert 1 <= value <= 5


def test_an_unknown_item_falls_back_and_says_so(method):
    (prediction,) = method().fit(TYPICAL).predict(["unknown"])
    assert prediction.support == 0
    assert prediction.source not in ("", "neighbours")


def test_no_items_give_no_predictions(method):
    assert list(method().fit(TYPICAL).predict([])) == []


def test_the_neighbours_items_are_ranked(method):
    assert method().fit(TYPICAL).scores().keys() >= set(ITEMS) - OWNER.ratings.keys()


def test_support_counts_the_neighbours_and_not_the_owner(method):
    supports = [prediction.support for prediction in method().fit(TYPICAL).predict(ITEMS)]
    assert supports == [sum(item in profile.ratings for profile in NEIGHBOURS) for item in ITEMS]


def test_a_prediction_does_not_depend_on_what_else_is_asked(method):
    scorer = method().fit(TYPICAL)
    assert predict_ratings(scorer, ITEMS[::-1] * 2) == pytest.approx(
        [predict_ratings(scorer, [i])[0] for i in ITEMS[::-1]] * 2
    )


def test_the_order_of_the_neighbours_does_not_matter(method):
    first = method().fit(TYPICAL)
    second = method().fit(Neighbourhood(OWNER, NEIGHBOURS[::-1], TYPICAL.similarities[::-1]))
    assert dict(second.scores()) == pytest.approx(dict(first.scores()), abs=1e-5)
    assert predict_ratings(second) == pytest.approx(predict_ratings(first), abs=1e-5)


def test_one_recommender_serves_many_owners_without_mixing_them(method):
    recommender = method()
    first = recommender.fit(TYPICAL)
    recommender.fit(make_neighbourhood(NEIGHBOURS[0], NEIGHBOURS[1:5]))
    fresh = method().fit(TYPICAL)
    assert first.scores() == fresh.scores()
    assert first.predict(ITEMS) == fresh.predict(ITEMS)


def test_the_neighbourhood_is_left_as_it_was(method):
    owner, *neighbours = profiles = make_profiles()
    neighbourhood = make_neighbourhood(owner, neighbours)
    neighbourhood.similarities.flags.writeable = False
    before = copy.deepcopy([(profile.ratings, profile.codes) for profile in profiles])
    scorer = method().fit(neighbourhood)
    scorer.scores()
    scorer.predict(ITEMS)
    assert [(profile.ratings, profile.codes) for profile in profiles] == before


def test_an_item_that_everyone_loves_beats_one_that_everyone_hates(method):
    neighbours = [
        replace(
            profile,
            ratings={**profile.ratings, "loved": 5.0, "hated": 1.0},
            codes={**profile.codes, "loved": (5,) * 6, "hated": (1,) * 6},
        )
        for profile in NEIGHBOURS
    ]
    scorer = method().fit(make_neighbourhood(OWNER, neighbours))
    loved, hated = predict_ratings(scorer, ["loved", "hated"])
    assert loved > hated + 1
    assert scorer.scores()["loved"] > scorer.scores()["hated"]


def test_reasons_name_only_neighbours_who_reviewed_the_item(method):
    scorer = method().fit(TYPICAL)
    assert isinstance(scorer, Explainer)
    for item in [*(set(ITEMS) - OWNER.ratings.keys()), "unknown"]:
        reasons = scorer.explain(item)
        assert reasons.neighbours.keys() <= {p.peer for p in NEIGHBOURS if item in p.ratings}
        assert set(reasons.items) <= OWNER.ratings.keys()
