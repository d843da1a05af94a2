"""The routes that exist for the page: news, taste, names of former members and cancelling an import."""

import json

import pytest
from typer.testing import CliRunner

from likemind.cli import app
from likemind.peer.items.review import Review
from likemind.peer.services import news
from likemind.peer.storage.visits import hash_item, load_seen_items
from tests.support.owner import run_club, send_request, wait_until


def make_reviews(**ratings):
    return [Review(item=item, title=item.title(), kind="book", rating=r) for item, r in ratings.items()]


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    members = {
        "mine": [
            *make_reviews(keel=5, reef=3, mast=1, hull=4),
            Review(item="tide", title="Tide", status="dismissed"),
            Review(item="buoy", title="Buoy", status="wanted"),
        ],
        "sailor": make_reviews(keel=5, reef=3, mast=5, hull=3, tide=5, buoy=4, shoal=4.5, fog=2),
        "sleuth": make_reviews(depot=4),
    }
    with run_club(tmp_path_factory.mktemp("club"), members) as daemons:
        yield daemons


def get_held_member(daemon, other):
    return next(member for member in daemon.peer.snapshot.members if member.peer == other.info.peer)


def test_taste_lists_unread_favourites_agreements_and_disagreements(club):
    mine, sailor, _ = club
    result = send_request(mine, "GET", f"/v1/neighbours/{sailor.info.peer}/taste").json
    assert result.pop("common") == 4
    assert {name: [entry["item"] for entry in part["items"]] for name, part in result.items()} == {
        "favourites": ["shoal", "buoy"],
        "agreements": ["keel", "reef"],
        "disagreements": ["mast"],
    }
    assert send_request(mine, "GET", f"/v1/neighbours/{mine.info.peer}/taste").status == 404
    output = CliRunner().invoke(app, ["taste", sailor.info.peer, "--home", str(mine.peer.home.path)]).output
    assert "You have both rated 4 items" in output
    assert "Shoal" in output


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "hull keel mast reef"),
        ("n=2", "hull keel"),
        ("q=EE", "keel reef"),
        ("q=ee&n=1", "keel"),
        ("n=0", ""),
    ],
)
def test_the_shared_ratings_can_be_searched_and_shortened(club, query, expected):
    records = send_request(club[0], "GET", f"/v1/shared?{query}").json
    assert [rating["item"] for rating in records["ratings"]] == expected.split()
    assert records["ratings_count"] == 4


def test_news_lasts_for_one_visit_and_keeps_no_trace_of_a_withdrawn_rating(club, monkeypatch):
    mine, sailor, _ = club

    def visit_page():
        send_request(mine, "POST", "/v1/visits")
        return [entry["item"] for entry in send_request(mine, "GET", "/v1/news").json["items"]]

    def publish_rating(item):
        sailor.peer.reviews.put_reviews(make_reviews(**{item: 4}))
        wait_until(lambda: item in get_held_member(mine, sailor).profile.ratings)

    assert send_request(mine, "GET", "/v1/news").json["since"] is None
    assert visit_page() == []
    publish_rating("anchor")
    assert visit_page() == visit_page() == ["anchor"]
    with monkeypatch.context() as patch:
        patch.setattr(news, "VISIT_TIMEOUT_SECONDS", 0)
        publish_rating("bilge")
        assert visit_page() == ["bilge"]
    output = CliRunner().invoke(app, ["news", "--json", "--home", str(mine.peer.home.path)]).output
    assert json.loads(output)["items"][0]["readers"][0]["name"] == "sailor"
    send_request(mine, "DELETE", "/v1/news")
    assert visit_page() == []

    def is_recorded(item):
        seen = load_seen_items(mine.peer.database)[get_held_member(mine, sailor).id]
        return hash_item(item) in seen.previous.parse_hashes() | seen.current.parse_hashes()

    assert is_recorded("bilge")
    sailor.peer.reviews.delete_review("bilge")
    wait_until(lambda: not is_recorded("bilge"))
    assert is_recorded("anchor")
    publish_rating("bilge")
    assert visit_page() == ["bilge"]


def test_a_cancelled_import_leaves_nothing_whether_it_had_committed_or_not(club):
    mine, data = club[0], b"title,rating,kind\nLow Road,2,book\nHigh Road,3,book\n"
    rows = mine.peer.review_repository.load_rows()
    send_request(mine, "DELETE", "/v1/import?import_id=early")
    assert send_request(mine, "POST", "/v1/import?import_id=early", data).problem == (400, "invalid")
    assert send_request(mine, "POST", "/v1/import?import_id=late", data).json["added"] == 2
    edited = next(review for review in mine.peer.reviews.all.values() if review.title == "High Road")
    mine.peer.reviews.update_review(edited.item, {"text": "Typed since."})
    send_request(mine, "DELETE", "/v1/import?import_id=late")
    remaining = mine.peer.review_repository.load_rows()
    assert remaining.pop(edited.item).current.text == "Typed since."
    assert remaining == rows


def test_cancelling_an_import_restores_a_review_whose_text_the_owner_wrote(club):
    mine = club[0]
    data = b"item,title,rating,review\nweir,The Weir,2,From the file.\n"
    send_request(mine, "POST", "/v1/import", b"item,title,review\nweir,The Weir,Old.\n")
    mine.peer.reviews.update_review("weir", {"text": "Edited."})
    rows = mine.peer.review_repository.load_rows()
    assert send_request(mine, "POST", "/v1/import?import_id=weir", data).json["updated"] == 1
    send_request(mine, "DELETE", "/v1/import?import_id=weir")
    assert mine.peer.review_repository.load_rows() == rows


def test_a_blocked_or_removed_member_keeps_its_name(club):
    mine, sleuth_id = club[0], club[2].info.peer
    send_request(mine, "PUT", f"/v1/blocked/{sleuth_id}")
    wait_until(lambda: len(mine.peer.snapshot.members) == 1)
    assert send_request(mine, "GET", "/v1/neighbours").json["blocked_names"] == {sleuth_id: "sleuth"}
    assert send_request(mine, "GET", "/v1/members").json["members"][2]["name"] == "sleuth"
    send_request(mine, "DELETE", f"/v1/members/{sleuth_id}")
    assert send_request(mine, "GET", "/v1/members").json["removed"][0]["name"] == "sleuth"
