"""How item metadata and the owner's dates and shelves move the default recommender's scores."""

import datetime

import numpy as np
import pytest

from likemind.recommender.methods.blend import Blend
from likemind.recommender.profile import ItemMetadata, Neighbourhood, Profile

pytestmark = pytest.mark.filterwarnings("error")


def make_book(creator, year=2000, title=None, series=None, position=None):
    return ItemMetadata(title, "book", (creator,), year, series, position)


def fit_scorer(own_ratings, metadata, neighbour_ratings=({"first": 4, "second": 4},), **context):
    neighbours = [Profile(f"peer{n}", None, ratings) for n, ratings in enumerate(neighbour_ratings)]
    similarities = np.full(len(neighbours), np.nan)
    owner = Profile("owner", None, own_ratings)
    return Blend().fit(Neighbourhood(owner, neighbours, similarities, metadata=metadata, **context))


def compute_margin(*args, **kwargs):
    scores = fit_scorer(*args, **kwargs).scores()
    return scores["first"] - scores["second"]


BY_TWO_CREATORS = {
    "a": make_book("x"),
    "first": make_book("x"),
    "b": make_book("y"),
    "second": make_book("y"),
}


def test_a_liked_creator_raises_the_score_and_a_disliked_one_lowers_it():
    assert compute_margin({"a": 5}, BY_TWO_CREATORS) > 1
    assert compute_margin({"a": 1}, BY_TWO_CREATORS) < 0


def test_the_creator_of_a_recent_review_counts_more():
    old, new = datetime.date(2015, 1, 1), datetime.date(2025, 1, 1)
    ratings, metadata = {"a": 4, "b": 4, "c": 4}, BY_TWO_CREATORS | {"c": make_book("z")}
    assert compute_margin(ratings, metadata, dates={"a": new, "b": old, "c": new}) > 0.5
    assert compute_margin(ratings, metadata, dates={"a": old, "b": new, "c": new}) < -0.5


def test_a_dismissal_lowers_the_creators_other_items():
    assert compute_margin({}, BY_TWO_CREATORS, dismissed={"b"}) > 0.3


def test_a_wanted_item_makes_its_reviewer_nearer():
    neighbours = [{"first": 4, "a": 4}, {"second": 4, "b": 4}]
    assert (
        compute_margin({}, {}, neighbours, wanted={"a"})
        > 0
        > compute_margin({}, {}, neighbours, wanted={"b"})
    )


def test_a_wanted_item_that_no_neighbour_has_is_scored_from_its_metadata():
    scores = fit_scorer({"a": 5}, BY_TWO_CREATORS, [{"c": 4}], wanted={"first", "second"}).scores()
    assert scores["first"] > scores["second"]


@pytest.mark.parametrize(("own_year", "sign"), [(2023, 1), (1950, -1)])
def test_the_age_of_what_the_owner_reads_decides_between_new_and_old(own_year, sign):
    own = {f"own{n}": make_book(f"creator{n}", own_year) for n in range(30)}
    metadata = own | {"first": make_book("x", 2022), "second": make_book("y", 1955)}
    dates = dict.fromkeys(own, datetime.date(2024, 6, 1))
    assert sign * compute_margin(dict.fromkeys(own, 4), metadata, dates=dates) > 0


@pytest.mark.parametrize("other", ["Тихая гавань", "静かな 港", "Bahía Tranquila", "Porto tranquillo"])
def test_titles_in_the_owners_language_come_first(other):
    def compute_english_margin(own_title):
        own = {f"own{n}": make_book(f"creator{n}", title=own_title) for n in range(20)}
        metadata = own | {
            "first": make_book("x", title="Calm Harbour"),
            "second": make_book("y", title=other),
        }
        return compute_margin(dict.fromkeys(own, 4), metadata)

    assert compute_english_margin("Cold Orbit") > 1
    assert compute_english_margin(other) < -1


@pytest.mark.parametrize(
    ("own_title", "title"),
    [
        ("Cold Orbit", "Calm harbour"),
        ("Cold Orbit", "Orbit³"),
        ("静かな港", "ひかり"),
        ("Тихая гавань", "1984"),
        ("Тихая гавань", None),
        (None, "Тихая гавань"),
    ],
)
def test_a_title_that_shows_no_other_language_than_the_owners_has_no_penalty(own_title, title):
    own = {f"own{n}": make_book(f"creator{n}", title=own_title) for n in range(20)}
    scorer = fit_scorer(dict.fromkeys(own, 4), own | {"first": make_book("x", title=title)})
    assert scorer.features["language"][scorer.model.matrices.columns["first"]] == 0


def test_a_neighbour_counts_more_in_the_format_that_the_owner_shares():
    def describe_items(prefix, count, title):
        return {f"{prefix}{n}": make_book(f"{prefix}{n}", title=title) for n in range(count)}

    plain, subtitled = describe_items("plain", 20, "Tide"), describe_items("subtitled", 20, "Tide: Notes")
    metadata = (
        plain | subtitled | {"first": make_book("x", title="Moss"), "second": make_book("y", title="Moss")}
    )
    own = dict.fromkeys([*list(plain)[:10], *list(subtitled)[:10]], 4)
    neighbours = [
        dict.fromkeys(["first", *list(plain)[:10], *list(subtitled)[10:]], 4),
        dict.fromkeys(["second", *list(plain)[10:], *list(subtitled)[:10]], 4),
    ]
    assert compute_margin(own, metadata, neighbours) > 0.2


def test_a_series_volume_that_the_owner_has_long_passed_over_ranks_below_a_new_one():
    metadata = {
        "a": make_book("x", 2010, series="tide", position=1),
        "first": make_book("x", 2024, series="tide", position=2),
        "b": make_book("y", 2010, series="orbit", position=1),
        "second": make_book("y", 2012, series="orbit", position=2),
        "c": make_book("z"),
        "d": make_book("z"),
    }
    dates = dict.fromkeys("ab", datetime.date(2018, 1, 1)) | dict.fromkeys("cd", datetime.date(2025, 1, 1))
    scorer = fit_scorer(dict.fromkeys("abcd", 5), metadata, dates=dates)
    first, second = scorer.features["series"][scorer.model.matrices.get_columns(["first", "second"])]
    assert first > second > 0


def test_a_new_creator_is_entered_at_their_most_reviewed_item():
    metadata = {item: make_book("x") for item in ("second", "popular")} | {"first": make_book("y")}
    assert compute_margin({}, metadata, [{"first": 4, "second": 4, "popular": 4}, {"popular": 4}]) > 0


def test_the_owners_kind_of_item_comes_first():
    metadata = {item: ItemMetadata(kind="film") for item in ("a", "b", "c", "first")}
    assert compute_margin({"a": 4, "b": 4, "c": 4}, metadata | {"second": ItemMetadata(kind="book")}) > 0


def fit_mixed_club(own_kinds):
    """Six neighbours have the same 20 films, and 5 books each."""
    films = {f"film{n}": ItemMetadata(kind="film") for n in range(20)}
    books = {f"book{n}": ItemMetadata(kind="book") for n in range(30)}
    own = {f"own{n}": ItemMetadata(kind=kind) for n, kind in enumerate(own_kinds)}
    neighbours = [dict.fromkeys([*films, *list(books)[n::6]], 5) for n in range(6)]
    return fit_scorer(dict.fromkeys(own, 4), films | books | own, neighbours)


@pytest.mark.parametrize(("book_count", "expected_kind"), [(40, "book"), (32, "book"), (8, "film")])
def test_the_owners_main_kind_outranks_a_kind_that_the_club_shares_more(book_count, expected_kind):
    scores = fit_mixed_club(["book"] * book_count + ["film"] * (40 - book_count)).scores()
    assert max(scores, key=scores.get).startswith(expected_kind)


def test_one_kind_and_items_without_a_kind_get_no_offset():
    metadata = {"a": ItemMetadata(kind="film"), "first": make_book("x"), "second": ItemMetadata("Tide")}
    assert not fit_scorer({"a": 5}, metadata).features["kind"].any()


def test_a_films_franchise_raises_the_score_and_is_named_as_a_reason():
    titles = {"a": "Harbour Lights", "first": "Harbour Lights II: The Return", "second": "Cold Orbit: Part 2"}
    scorer = fit_scorer({"a": 5}, {item: ItemMetadata(title, "film") for item, title in titles.items()})
    assert scorer.scores()["first"] > scorer.scores()["second"] + 0.5
    assert scorer.explain("first").related_items == {"franchise": ["a"]}
    assert scorer.explain("second").related_items == {}


@pytest.mark.parametrize(("rating", "count"), [(1, 1), (2, 1), (2, 8)])
@pytest.mark.parametrize("entry", [make_book("x"), ItemMetadata("Harbour Lights", "film")])
def test_a_disliked_creator_or_franchise_gives_no_bonus_and_no_reason(entry, rating, count):
    own = dict.fromkeys(map(str, range(count)), rating)
    scorer = fit_scorer(own, dict.fromkeys([*own, "first"], entry))
    column = scorer.model.matrices.columns["first"]
    assert scorer.features["creator_count"][column] == scorer.features["franchise"][column] == 0
    assert scorer.explain("first").related_items == {}


def test_a_disliked_creator_is_no_reason():
    assert fit_scorer({"a": 5}, BY_TWO_CREATORS).explain("first").related_items == {"creator": ["a"]}
    assert fit_scorer({"a": 1}, BY_TWO_CREATORS).explain("first").related_items == {}


@pytest.mark.parametrize("year", [-9999, 0, 9999, None])
@pytest.mark.parametrize("date", [datetime.date.min, datetime.date.max, None])
def test_extreme_years_and_dates_give_finite_scores(year, date):
    metadata = {"a": make_book("x", year, "()"), "first": make_book("x", year, ":"), "second": make_book("y")}
    assert np.isfinite(compute_margin({"a": 4}, metadata, dates={"a": date} if date else {}))


def test_similar_items_share_a_creator_or_reviewers():
    neighbours = [{"a": 5, "co-read": 5}, {"a": 4, "co-read": 4}, {"first": 4, "unrelated": 5}]
    similarities = fit_scorer({}, BY_TWO_CREATORS, neighbours).score_similar_items("a")
    assert similarities.keys() == {"co-read", "first"}
