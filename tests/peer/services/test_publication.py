"""Each rule about what is published, read back from the signed records."""

import asyncio
import datetime
import gc
from types import ModuleType
from unittest.mock import AsyncMock, patch

import pytest
from msgspec.structs import replace

from likemind.peer.items.review import Review
from likemind.peer.services import erasure, membership, sharing
from likemind.peer.services.peer import Peer
from likemind.protocol import limits
from likemind.protocol.records import Ratings
from tests.support.daemons import make_home

SHARED = Review(item="keel", rating=5, text="A lighthouse, a storm and a harbour.")
OTHER = Review(
    item="diary", title="Quiet Rooms", rating=2, text="A piano and a violin.", criteria={"plot": 1}
)


@pytest.fixture
def peer(tmp_path):
    with Peer.open(make_home(tmp_path / "home", [SHARED])) as peer:
        yield peer


def get_own_member(peer):
    peer.publication.refresh_records()
    return peer.snapshot.owner


def get_keywords(peer):
    return dict(get_own_member(peer).card.keywords).keys()


@pytest.mark.parametrize(
    "fields",
    [{"private": True}, {"pending": True}]
    + [{"status": status} for status in ("wanted", "in_progress", "abandoned", "dismissed", "unknown")],
    ids=str,
)
def test_a_review_that_is_not_shared_leaves_no_trace_in_the_records(peer, fields):
    before = get_own_member(peer)
    peer.reviews.put_reviews([replace(OTHER, **fields)])
    assert get_own_member(peer).records == before.records
    peer.reviews.put_reviews([OTHER])
    assert "violin" in get_keywords(peer)
    peer.reviews.update_review("diary", fields)
    after = get_own_member(peer)
    assert (after.card.keywords, after.records.ratings) == (before.card.keywords, before.records.ratings)


def find_reachable_strings(root):
    """Return the strings that `root` refers to, other than through classes, functions and modules."""
    visited, pending = {}, [root]
    while pending:
        value = pending.pop()
        if id(value) not in visited and not (callable(value) or isinstance(value, ModuleType)):
            visited[id(value)] = value
            pending += [*gc.get_referents(value), *(value if isinstance(value, dict) else ())]
    return [value for value in visited.values() if isinstance(value, str)]


def erase_peer(peer):
    with patch.object(erasure, "get_login_service"):
        asyncio.run(erasure.leave_and_erase(peer, driver=AsyncMock()))


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda peer: peer.reviews.delete_review("diary"),
        lambda peer: peer.reviews.update_review("diary", {"private": True}),
        lambda peer: peer.reviews.update_review("diary", {"text": "A cello."}),
        membership.leave_network,
        erase_peer,
    ],
    ids=["delete", "private", "edit", "leave", "erase"],
)
def test_the_signature_cache_drops_a_withdrawn_text(peer, withdraw):
    def is_cached():
        peer.publication.refresh_records()
        return any("and a violin" in text for text in find_reachable_strings(peer.publication._builder))

    peer.reviews.put_reviews([OTHER])
    assert is_cached()
    withdraw(peer)
    assert not is_cached()


def test_the_address_settings_change_the_card_of_a_peer_that_never_ran_a_daemon(tmp_path):
    home = make_home(tmp_path / "home", [SHARED])
    for flags, expected in [
        ({"listen": "127.0.0.1:7001"}, ["127.0.0.1:7001"]),
        ({"listen": "off"}, []),
        ({"listen": "off", "advertise": ["127.0.0.1:7002"]}, ["127.0.0.1:7002"]),
    ]:
        with Peer.open(home, flags) as peer:
            assert list(map(str, get_own_member(peer).card.addresses)) == expected


def test_the_ratings_reveal_neither_dates_nor_shelves(peer):
    def publish_ratings(*days):
        peer.reviews.put_reviews(
            Review(item=item, rating=3, date=datetime.date(2024, 1, day), shelves=(f"shelf-{day}",))
            for item, day in zip("abc", days, strict=True)
        )
        return get_own_member(peer).records.ratings

    assert publish_ratings(1, 2, 3) == publish_ratings(9, 4, 7)


@pytest.mark.parametrize(("limit", "value"), [("MAX_SHARED_RATINGS", 2), ("MAX_RATINGS_BYTES", 256 + 250)])
def test_the_newest_ratings_are_published_when_not_all_fit(peer, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    peer.reviews.put_reviews(
        Review(item=item, title="x" * 100, date=datetime.date(2024, 1, day))
        for item, day in (("a", 3), ("b", 1), ("c", 2))
    )
    assert list(get_own_member(peer).profile.ratings) == ["a", "c"]


def test_withholding_changes_a_cached_signature(peer):
    assert "storm" in get_keywords(peer)
    sharing.set_withheld(peer, "Storm", True)
    assert "storm" not in get_keywords(peer)


def test_an_edited_text_gets_new_codes(peer):
    codes = get_own_member(peer).profile.codes["keel"]
    peer.reviews.update_review("keel", {"text": "Terrible, a waste of money. It broke at once."})
    assert get_own_member(peer).profile.codes["keel"] != codes
    peer.reviews.update_review("keel", {"text": ""})
    assert not get_own_member(peer).profile.codes


def test_a_peer_that_left_publishes_nothing_of_its_owner(peer):
    assert get_own_member(peer).card.name == "home"
    membership.leave_network(peer)
    peer.reviews.put_reviews([OTHER])
    member = get_own_member(peer)
    assert (member.card.name, member.card.keywords, member.records.ratings) == (None, (), None)


@pytest.mark.parametrize(
    ("is_open", "public_ratings", "is_for_friends"),
    [(True, False, True), (True, True, False), (False, False, False)],
)
def test_only_an_open_network_restricts_the_ratings_to_friends(
    tmp_path, is_open, public_ratings, is_for_friends
):
    home = make_home(tmp_path / "home", [SHARED], is_open=is_open)
    with Peer.open(home, {"public_ratings": public_ratings}) as peer:
        assert (get_own_member(peer).records.ratings.parse(Ratings).audience is not None) == is_for_friends


@pytest.mark.parametrize("source", ["flag", "variable", "file"])
def test_the_privacy_filter_applies_again_once_it_is_no_longer_switched_off(tmp_path, monkeypatch, source):
    home = make_home(tmp_path / "home", [replace(SHARED, text="A lighthouse and my diabetes.")])
    settings = home.read_settings()
    with monkeypatch.context() as patch:
        if source == "variable":
            patch.setenv("LIKEMIND_PRIVACY_FILTER", "false")
        if source == "file":
            home.settings.write_bytes(settings + b"privacy_filter = false\n")
        with Peer.open(home, {"privacy_filter": False} if source == "flag" else {}) as peer:
            assert "diabetes" in get_keywords(peer)
    home.settings.write_bytes(settings)
    with Peer.open(home) as peer:
        assert set(get_keywords(peer)) == {"lighthouse"}
