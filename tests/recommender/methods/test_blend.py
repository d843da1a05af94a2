"""The default recommender, on generated networks whose tastes are known."""

import gc
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest

from likemind.recommender.methods.blend import Blend
from likemind.recommender.methods.blend.sparse import CosineMatrix, SparseMatrix
from likemind.recommender.profile import Neighbourhood, Profile
from likemind.recommender.ranking import rank_items
from likemind.recommender.text.signature import Signature

pytestmark = pytest.mark.filterwarnings("error")

TOPIC_COUNT, ITEMS_PER_TOPIC = 10, 12


def make_profile(peer, words="", codes=None, **ratings):
    signature = Signature(dict.fromkeys(words.split(), 1.0)) if words else None
    return Profile(peer, signature, ratings, codes or {})


def make_neighbourhood(owner, neighbours, similarities=None):
    similarities = [np.nan] * len(neighbours) if similarities is None else similarities
    return Neighbourhood(owner, neighbours, np.array(similarities, np.float64))


def fit_scorer(owner, neighbours, similarities=None, **switches):
    return Blend(**switches).fit(make_neighbourhood(owner, neighbours, similarities))


def get_ranking(owner, neighbours, similarities=None):
    neighbourhood = make_neighbourhood(owner, neighbours, similarities)
    return rank_items(Blend().fit(neighbourhood), neighbourhood, 1000)


def generate_network(count=300):
    """Each profile reviews five items of one topic, which its keywords name."""
    random = np.random.default_rng(0)
    popularity = 1 / np.arange(2, ITEMS_PER_TOPIC + 2)
    profiles = []
    for number in range(count):
        topics = [number % TOPIC_COUNT] * 5
        ranks = random.choice(ITEMS_PER_TOPIC, 5, replace=False, p=popularity / popularity.sum())
        ratings = {f"{t}/{r}": float(random.integers(3, 6)) for t, r in zip(topics, ranks, strict=True)}
        words = [f"chatter{word}" for word in random.integers(300, size=12)]
        words += [f"about{topic}-{random.integers(8)}" for topic in topics]
        profiles.append(make_profile(f"p{number}", " ".join(words), **ratings))
    return profiles


NETWORK = generate_network()


def test_in_a_network_of_three_the_one_who_shares_an_item_comes_first():
    neighbours = [make_profile("b", kettle=5, tent=5), make_profile("c", novel=5, atlas=5)]
    assert get_ranking(make_profile("a", tent=5), neighbours)[0] == "kettle"
    assert get_ranking(make_profile("a", atlas=5), neighbours)[0] == "novel"


def test_reviews_without_stars_still_show_interest():
    neighbours = [make_profile("b", stove=None, tent=None), make_profile("c", novel=None, atlas=None)]
    assert get_ranking(make_profile("a", tent=None), neighbours)[0] == "stove"


def test_shared_keywords_guide_an_owner_who_shares_no_item():
    neighbours = [make_profile("b", "campfire trail", stove=5), make_profile("c", "plot prose", novel=5)]
    assert get_ranking(make_profile("a", "trail rain", map=4), neighbours) == ["stove", "novel"]
    assert get_ranking(make_profile("a", "plot rain", map=4), neighbours) == ["novel", "stove"]


def test_word_movers_similarity_guides_an_owner_who_shares_no_word():
    owner, neighbours = (
        make_profile("a", "rain"),
        [make_profile("b", "drizzle", coat=5), make_profile("c", "prose", novel=5)],
    )
    assert get_ranking(owner, neighbours, [0.8, 0.5]) == ["coat", "novel"]
    assert get_ranking(owner, neighbours, [0.5, 0.8]) == ["novel", "coat"]


def test_an_owner_without_text_is_matched_through_the_keywords_of_their_co_raters():
    neighbours = [
        *NETWORK,
        make_profile("co-rater", "campfire trail", tent=5),
        make_profile("similar", "campfire trail", stove=5),
        make_profile("unrelated", "plot prose", novel=5),
        make_profile("also unrelated", "plot prose", atlas=5),
    ]
    scores = fit_scorer(make_profile("a", tent=5), neighbours).scores()
    assert scores["stove"] > scores["novel"] + 1


def test_an_owner_with_no_review_gets_the_most_reviewed_first():
    assert all(item.endswith(("/0", "/1", "/2")) for item in get_ranking(make_profile("new"), NETWORK)[:5])


def test_one_review_is_enough_to_find_a_topic():
    assert all(item.startswith("3/") for item in get_ranking(make_profile("new", **{"3/5": 5}), NETWORK)[:8])


@pytest.mark.parametrize("crowd", [2, 20, 500])
@pytest.mark.parametrize("stars", [1, 2])
def test_a_disliked_item_is_not_recommended_however_many_reviewed_it(crowd, stars):
    neighbours = [make_profile(f"p{number}", tent=5, dud=stars) for number in range(crowd - 1)]
    neighbours.append(make_profile("last", tent=5, dud=stars, gem=5))
    assert get_ranking(make_profile("a", tent=5), neighbours) == ["gem"]


def test_neighbours_who_agree_with_the_owner_decide_between_polarising_items():
    def make_group(name, left, right):
        ratings = {f"left{n}": left for n in range(4)} | {f"right{n}": right for n in range(4)}
        return [make_profile(f"{name}{number}", **ratings) for number in range(10)]

    scorer = fit_scorer(
        make_profile("a", left0=5, left1=5, right0=1, right1=1), make_group("l", 5, 1) + make_group("r", 1, 5)
    )
    liked, disliked = scorer.predict(["left3", "right3"])
    assert liked.rating > 4 > 2 > disliked.rating
    assert scorer.scores()["left3"] > scorer.scores()["right3"]


def test_without_text_keywords_and_similarities_change_nothing():
    owner, *neighbours = NETWORK
    bare = [replace(profile, signature=None) for profile in NETWORK]
    similarities = np.linspace(0, 1, len(neighbours))
    assert (
        fit_scorer(owner, neighbours, similarities, text=False).scores()
        == fit_scorer(bare[0], bare[1:]).scores()
    )
    assert fit_scorer(owner, neighbours).scores() != fit_scorer(bare[0], bare[1:]).scores()


def test_without_co_ratings_the_owners_items_change_nothing():
    neighbours = [make_profile("b", stove=5, tent=5), make_profile("c", novel=5, atlas=5)]
    scores = fit_scorer(make_profile("a", tent=5), neighbours, co_ratings=False).scores()
    assert scores["stove"] == scores["novel"]


def test_peer_ids_change_no_score():
    owner, *neighbours = [replace(profile, peer=profile.peer[::-1]) for profile in NETWORK]
    assert fit_scorer(owner, neighbours).scores() == fit_scorer(NETWORK[0], NETWORK[1:]).scores()


def test_fitting_everyone_once_equals_fitting_each_owner():
    neighbourhood = make_neighbourhood(
        NETWORK[7], NETWORK[:7] + NETWORK[8:], np.linspace(0.2, 0.9, len(NETWORK) - 1)
    )
    central = Blend().fit_all(NETWORK).create_scorer(neighbourhood)
    local = Blend().fit(neighbourhood)
    assert central.scores() == local.scores()
    assert central.predict(["0/1", "7/3"]) == local.predict(["0/1", "7/3"])


def test_reasons_name_the_neighbour_the_words_and_the_items_that_counted():
    neighbours = [
        make_profile("b", "campfire trail", stove=5, tent=5),
        make_profile("c", "plot prose", stove=5, novel=4),
        make_profile("d", "rain prose", atlas=4),
    ]
    scorer = fit_scorer(make_profile("a", "trail rain", tent=5, atlas=3), neighbours)
    reasons = scorer.explain("stove")
    assert list(reasons.neighbours) == ["b", "c"]
    assert sum(reasons.neighbours.values()) == pytest.approx(1)
    assert (reasons.keywords, reasons.items) == (["trail"], ["tent"])
    assert scorer.explain("novel").neighbours == {"c": 1}


def generate_coded_network(informative):
    """Each item has a few noisy ratings. Informative codes give its true quality."""
    random = np.random.default_rng(1)
    quality = random.integers(2, 5, 500)
    profiles = []
    for number in range(400):
        items = random.choice(len(quality), 6, replace=False).tolist()
        stars = {str(item): float(np.clip(quality[item] + random.normal(0, 1.2), 1, 5)) for item in items}
        codes = {
            str(item): (int(quality[item] if informative else random.integers(2, 5)), 3) for item in items
        }
        profiles.append(Profile(f"p{number}", None, stars, codes))
    return profiles, quality


def compute_rmse(profiles, quality):
    predictions = fit_scorer(make_profile("new"), profiles).predict(
        [str(item) for item in range(len(quality))]
    )
    return np.sqrt(np.mean((np.array([each.rating for each in predictions]) - quality) ** 2))


@pytest.mark.parametrize(("informative", "min_ratio", "max_ratio"), [(True, 0, 0.95), (False, 0.99, 1.01)])
def test_codes_count_only_where_they_predict_the_held_ratings(informative, min_ratio, max_ratio):
    profiles, quality = generate_coded_network(informative)
    without = compute_rmse([replace(profile, codes={}) for profile in profiles], quality)
    assert min_ratio < compute_rmse(profiles, quality) / without < max_ratio


def test_predictions_carry_criteria_when_there_are_codes():
    codes = {"inn": (5, 1), "motel": (1, 5)}
    neighbours = [make_profile(f"p{number}", codes=codes, inn=4, motel=4) for number in range(20)]
    neighbours.append(make_profile("other model", codes={"inn": (1, 1, 1)}, inn=4))
    (inn,) = fit_scorer(make_profile("a"), neighbours).predict(["inn"])
    assert inn.criteria["latent 1"] > 4 > 2 > inn.criteria["latent 2"]
    assert len(inn.criteria) == 2
    assert fit_scorer(make_profile("a"), NETWORK).predict(["0/0"])[0].criteria == {}


def make_clique(signatures, filler_count=0, stars=(5.0,)):
    random = np.random.default_rng(2)
    popular = [f"{topic}/{rank}" for topic in range(TOPIC_COUNT) for rank in range(2)]
    fillers = (random.choice(popular, filler_count, replace=False).tolist() for _ in signatures)
    return [
        Profile(f"attacker{n}", signature, dict.fromkeys([*items, "pushed"], stars[n % len(stars)]))
        for n, (signature, items) in enumerate(zip(signatures, fillers, strict=True))
    ]


COPIED_SIGNATURES = [profile.signature for profile in NETWORK[:30]]
CLIQUES = {
    "no keywords": make_clique([None] * 30, filler_count=8),
    "copied keywords": make_clique(COPIED_SIGNATURES),
    "copied keywords and filler items": make_clique(COPIED_SIGNATURES, filler_count=8),
    "mixed stars": make_clique(COPIED_SIGNATURES, filler_count=8, stars=(4.0, 5.0)),
    "one signature": make_clique(COPIED_SIGNATURES[:1] * 30, filler_count=8),
}


@pytest.mark.parametrize("attackers", CLIQUES.values(), ids=CLIQUES)
def test_a_clique_does_not_get_its_item_recommended(attackers):
    assert "pushed" not in get_ranking(make_profile("new"), NETWORK + attackers)[:50]
    trust = Blend().fit_all(NETWORK + attackers).trust
    assert np.count_nonzero(trust < 1) == len(attackers)


def test_an_item_that_a_topic_really_loves_is_not_taken_for_pushed():
    profiles = [
        replace(profile, ratings={**profile.ratings, "loved": 5.0}) if number % TOPIC_COUNT == 0 else profile
        for number, profile in enumerate(NETWORK)
    ]
    assert get_ranking(make_profile("new"), profiles)[0] == "loved"


def test_an_item_that_everyone_loves_is_not_taken_for_pushed():
    profiles = [replace(profile, ratings={**profile.ratings, "loved": 5.0}) for profile in NETWORK]
    assert (Blend().fit_all(profiles).trust == 1).all()


@pytest.mark.parametrize("is_sorted", [False, True])
def test_sparse_products_equal_dense_ones(is_sorted):
    random = np.random.default_rng(3)
    dense = random.random((60, 30)) * (random.random((60, 30)) < np.linspace(0, 0.2, 30))
    dense[[0, 7, 59]] = 0
    rows, columns = np.nonzero(dense)
    offsets = np.searchsorted(rows, np.arange(61)) if is_sorted else None
    sparse, square = SparseMatrix(rows, columns, dense[dense > 0], dense.shape, offsets), dense @ dense.T
    np.fill_diagonal(square, 0)
    few_rows = np.isin(np.arange(60), [3, 7, 20]) * random.random(60)
    for vector in (random.random(60), few_rows, 1 - few_rows):
        assert vector @ sparse == pytest.approx(vector @ dense)
        assert vector @ CosineMatrix(sparse) == pytest.approx(vector @ square)
    assert CosineMatrix(sparse).to_dense(np.arange(60), np.arange(30)) == pytest.approx(square, abs=1e-5)
    counts = (dense > 0).reshape(60, 10, 3).sum(axis=2)
    assert (sparse.count_by_group(np.arange(30) // 3).to_dense()[:, :10] == counts).all()


def test_a_dropped_profile_is_not_kept_alive():
    profile = make_profile("b", tent=5)
    fit_scorer(make_profile("a"), [profile])
    reference = weakref.ref(profile)
    del profile
    gc.collect()
    assert reference() is None


def test_importing_needs_neither_numba_nor_scipy():
    script = "import sys, likemind; likemind.Blend; print({'numba', 'scipy', 'tokenizers'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").strip() == "set()"
