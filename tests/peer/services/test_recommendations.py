"""Recommendation queries and their reasons, through the REST API and the command line of a small club."""

import pytest
from typer.testing import CliRunner

from likemind.cli import app
from likemind.peer.items.review import Review
from tests.support.owner import run_club, send_request


def make_book(item, title, creator, year, rating=None, **fields):
    return Review(item=item, title=title, creator=creator, year=year, kind="book", rating=rating, **fields)


BOOKS = {
    "tide1": ("Low Tide (Harbour Cycle, #1)", "Ines Tern", 1990),
    "tide2": ("Neap Tide (Harbour Cycle, #2)", "Ines Tern", 1992),
    "tide3": ("Spring Tide (Harbour Cycle, #3)", "Ines Tern", 1994),
    "salt": ("Salt Roads", "Ines Tern", 2001),
    "orbit1": ("Cold Orbit (Far Stations, #1)", "Omar Vale", 2010),
    "orbit2": ("Warm Orbit (Far Stations, #2)", "Omar Vale", 2012),
    "alibi": ("The Ninth Alibi", "Petra Quill", 2020),
    "dud": ("Grey Minutes", "Rolf Dunn", 2021),
    "moss": ("Moss Almanac", "Una Reed", 2022),
}


def make_library(**entries):
    return [make_book(item, *BOOKS[item], **fields) for item, fields in entries.items()]


COMMON_TEXT = "A book with a story and a character."
CLUB = {
    "owner": make_library(
        tide1={"rating": 5, "text": f"{COMMON_TEXT} The lighthouse and the shipwreck are vivid."},
        alibi={"status": "wanted"},
        moss={"status": "wanted"},
    ),
    "ann": make_library(
        tide1={"rating": 5, "text": f"{COMMON_TEXT} A lonely shipwreck."},
        tide2={"rating": 4},
        tide3={"rating": 5},
        salt={"rating": 5},
        dud={"rating": 1},
    ),
    "bo": make_library(
        orbit1={"rating": 4, "text": "A book with a story about an asteroid."},
        orbit2={"rating": 5},
        alibi={"rating": 5},
        dud={"rating": 2},
    ),
}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with run_club(tmp_path_factory.mktemp("club"), CLUB) as daemons:
        yield daemons[0]


def get_page(daemon, query=""):
    return send_request(daemon, "GET", f"/v1/recommendations?{query}").json


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", {"tide2", "salt", "orbit1", "alibi"}),
        ("method=equation1", {"tide2", "salt", "orbit1", "alibi"}),
        ("discover=true", {"orbit1", "alibi"}),
        ("category=series", {"tide2"}),
        ("creator=tern", {"tide2", "salt"}),
        ("creator=Vale,%20Omar", {"orbit1"}),
        ("min_year=2000&max_year=2010&kind=Books", {"salt", "orbit1"}),
        ("wanted=true", {"alibi", "moss"}),
        ("like=orbit2", {"orbit1", "alibi"}),
        ("like=salt&method=equation1", {"tide2"}),
        ("member=Ann", {"orbit1", "alibi", "moss"}),
        ("member=ann&member=bo", {"moss"}),
        ("member=ann&member=bo&method=knn", {"moss"}),
    ],
)
def test_a_query_selects_its_items(daemon, query, expected):
    assert {entry["item"] for entry in get_page(daemon, query)["items"]} == expected


def test_a_polling_caller_sees_its_own_write_at_once(daemon, monkeypatch):
    monkeypatch.setattr("likemind.peer.services.background_cache.MIN_BACKGROUND_SECONDS", 0)
    for status, expected_total in (("wanted", 3), ("dismissed", 2), ("wanted", 3)):
        send_request(daemon, "PUT", "/v1/reviews/salt", {"status": status})
        assert get_page(daemon, "wanted=true")["total"] == expected_total
    send_request(daemon, "DELETE", "/v1/reviews/salt")
    assert get_page(daemon, "wanted=true")["total"] == 2


def test_pages_continue_the_ranking(daemon):
    first, second = get_page(daemon, "n=3"), get_page(daemon, "n=3&offset=3")
    assert first["items"] + second["items"] == get_page(daemon)["items"]
    assert first["total"] == second["total"] == 4


def test_rows_hold_each_item_once(daemon):
    rows = send_request(daemon, "GET", "/v1/recommendations/rows").json
    items = {name: [entry["item"] for entry in rows[name]] for name in ("series", "creator", "new", "wanted")}
    assert items == {"series": ["tide2"], "creator": ["salt"], "new": ["orbit1"], "wanted": ["alibi", "moss"]}


def test_reasons_name_the_series_the_creator_and_only_distinctive_keywords(daemon):
    reasons = {entry["item"]: entry["because"] for entry in get_page(daemon)["items"]}
    assert reasons["tide2"]["sentences"] == [
        "Next in the series after Low Tide, which you rated 5.",
        "ann, who shares your taste in Ines Tern, gave it 4.",
        'You and ann both write "shipwreck", which few others do.',
    ]
    assert reasons["salt"]["sentences"][0] == "By the creator of Low Tide, which you rated 5."
    assert reasons["alibi"]["sentences"] == ["bo gave it 5.", "It is on your wanted list."]
    assert (reasons["salt"]["keywords"], reasons["alibi"]["keywords"]) == (["shipwreck"], [])


def test_reasons_distinguish_members_with_the_same_name(tmp_path):
    owner, ann = make_library(tide1={"rating": 5}), make_library(alibi={"rating": 5})
    with run_club(tmp_path, {"owner": owner, "first/ann": ann, "second/Ann": ann}) as daemons:
        because = get_page(daemons[0])["items"][0]["because"]
    first, second = (f"{entry['name']} ({entry['peer'][:6]})" for entry in because["neighbours"])
    assert because["sentences"] == [f"{first} and {second} gave it 5."]


def test_a_group_gets_each_members_predicted_stars(daemon):
    entries = {entry["item"]: entry for entry in get_page(daemon, "member=ann")["items"]}
    (high,), (low,) = entries["alibi"]["members"], entries["orbit1"]["members"]
    assert high["name"] == "ann"
    assert 5 >= high["rating"] > low["rating"] >= 1


@pytest.mark.parametrize(
    ("query", "cause"),
    [("creator=nobody", "matches"), ("kind=opera", "Unknown kind 'opera'. The kinds are: book.")],
)
def test_an_empty_list_says_why(daemon, query, cause):
    page = get_page(daemon, query)
    assert (page["items"], page["state"]) == ([], "nothing-new")
    assert cause in page["next"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("member=cy", 404, "'cy' is no neighbour"),
        ("like=zzzz", 404, "zzzz"),
        ("min_year=2000&max_year=1999", 400, "2000"),
        ("obscurity=2", 400, "obscurity"),
        ("obscurity=nan", 400, "obscurity"),
        ("discover=true&category=series", 400, "discover"),
    ],
)
def test_an_invalid_query_names_the_cause(daemon, query, status, cause):
    response = send_request(daemon, "GET", f"/v1/recommendations?{query}")
    assert response.status == status
    assert cause in response.json["detail"]


def test_the_command_takes_several_members_after_one_option(daemon):
    result = CliRunner().invoke(
        app, ["recommend", "--with", "ann", "bo", "--home", str(daemon.peer.home.path)]
    )
    assert "1. Moss Almanac" in result.output
    assert "predicted stars: you" in result.output
    assert ", bo " in result.output
