"""The cache file saves work. It never changes a result, and never outlasts the data that it came from."""

import stat
import sys

import pytest

from likemind.peer.api.client import OwnerClient
from likemind.peer.api.operations.network import block_peer
from likemind.peer.gossip.member import Member
from likemind.peer.items.review import Review
from likemind.peer.services import rating_index
from likemind.peer.services.peer import Peer
from likemind.peer.services.setup import create_peer
from likemind.peer.storage.cache_file import CacheFile
from likemind.peer.storage.home import Home
from tests.support.held_ratings import receive_titles

OWN_REVIEW = Review(
    item="title:book:diary:una-reed", kind="book", title="Diary", creator="Una Reed", rating=5
)


def list_titles(home):
    with Peer.open(home) as peer:
        return sorted(entry.title for entry in peer.recommendations.recommend_items().items)


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    create_peer(home)
    with Peer.open(home) as peer:
        peer.reviews.put_reviews([OWN_REVIEW])
        receive_titles(peer, ["Salt", "Regret"], 0)
    assert b"Regret" in home.cache_file.read_bytes() and b"Diary" in home.cache_file.read_bytes()
    return home


def test_a_later_command_parses_no_ratings_and_matches_nothing(home, monkeypatch):
    monkeypatch.delattr(Member, "parse_ratings")
    monkeypatch.delattr(rating_index, "match_items")
    assert list_titles(home) == ["Regret", "Salt"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data.replace(b"Salt", b"Silt")],
    ids=["empty", "truncated", "altered"],
)
def test_a_damaged_file_is_rebuilt(home, damage):
    data = home.cache_file.read_bytes()
    home.cache_file.write_bytes(damage(data))
    assert list_titles(home) == ["Regret", "Salt"]
    assert home.cache_file.read_bytes() == data


def test_a_withdrawn_item_leaves_the_disk_at_once_and_an_older_file_does_not_restore_it(home):
    data = home.cache_file.read_bytes()
    with Peer.open(home) as peer:
        receive_titles(peer, ["Salt"], 2**52)
        assert not home.cache_file.exists()
    assert b"egret" not in home.cache_file.read_bytes()
    home.cache_file.write_bytes(data)
    assert list_titles(home) == ["Salt"]


def test_a_blocked_members_items_leave_the_disk_at_once(home):
    with Peer.open(home) as peer:
        [member] = peer.persistent_node.snapshot.members
        peer.update_account(blocked=frozenset([member.peer]))
        assert not home.cache_file.exists()
    assert list_titles(home) == []


def test_a_deleted_review_leaves_the_file_at_once(home):
    with Peer.open(home) as peer:
        peer.reviews.delete_review(OWN_REVIEW.item)
        assert not home.cache_file.exists()
    assert b"iary" not in home.cache_file.read_bytes()


def test_a_late_save_does_not_recreate_the_file_in_an_erased_home(home):
    (home.path / "notes.txt").touch()
    with Peer.open(home) as peer:
        peer.reviews.delete_review(OWN_REVIEW.item)
        assert peer.snapshot.members
        peer.is_erasure_requested = True
    assert peer.recommendations.index_store.save_index()
    assert [path.name for path in home.path.iterdir()] == ["notes.txt"]


def test_a_block_without_a_daemon_leaves_no_item_in_any_file(home):
    with Peer.open(home) as peer:
        [member] = peer.snapshot.members
    with OwnerClient.open(home) as call:
        call(block_peer, member.peer)
    assert [path.name for path in home.path.iterdir() if b"Regret" in path.read_bytes()] == []


def test_a_review_that_is_deleted_during_a_save_is_not_written(home, monkeypatch):
    encode_index = rating_index.encode_index

    def delete_and_encode(index):
        peer.reviews.delete_review(OWN_REVIEW.item)
        return encode_index(index)

    with Peer.open(home) as peer:
        receive_titles(peer, ["Salt"], 2**52)
        with monkeypatch.context() as patch:
            patch.setattr(rating_index, "encode_index", delete_and_encode)
            assert peer.recommendations.index_store.save_index()
        assert not home.cache_file.exists()
    assert b"iary" not in home.cache_file.read_bytes()


def test_the_file_of_another_home_is_replaced(home, tmp_path):
    other_home = Home(tmp_path / "other")
    create_peer(other_home)
    with Peer.open(other_home) as peer:
        receive_titles(peer, ["Tides"], 0)
    other_home.cache_file.write_bytes(home.cache_file.read_bytes())
    assert list_titles(other_home) == ["Tides"]
    assert b"iary" not in other_home.cache_file.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_only_the_owner_can_read_the_file(home):
    assert stat.S_IMODE(home.cache_file.stat().st_mode) == 0o600


def test_a_failed_write_leaves_no_partial_file(tmp_path):
    resource = pytest.importorskip("resource")
    cache_file, limits = CacheFile(tmp_path / "peer.sqlite"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        cache_file.write_data([bytes(2000)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not cache_file.path.exists()
