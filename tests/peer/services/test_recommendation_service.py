"""Requests that are concurrent with each other, or with a write."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from likemind.peer.services import background_cache
from likemind.peer.services.membership import set_blocked
from likemind.peer.services.peer import Peer
from likemind.peer.services.setup import create_peer
from likemind.peer.storage.home import Home
from tests.support.held_ratings import receive_titles


@pytest.fixture
def peer(tmp_path):
    create_peer(home := Home(tmp_path / "home"))
    with Peer.open(home) as peer:
        receive_titles(peer, ["Salt"], 0)
        yield peer


def list_titles(peer):
    return [entry.title for entry in peer.recommendations.recommend_items().items]


def test_concurrent_requests_get_one_view(peer, monkeypatch):
    service, barrier = peer.recommendations, threading.Barrier(2)
    build_local_view = service.build_local_view

    def wait_and_build_view():
        with suppress(threading.BrokenBarrierError):
            barrier.wait(timeout=0.2)  # times out unless both threads are here
        return build_local_view()

    monkeypatch.setattr(service, "build_local_view", wait_and_build_view)
    with ThreadPoolExecutor(2) as executor:
        first, second = executor.map(lambda _: service.get_local_view(), range(2))
    assert first is second


def test_a_fit_that_starts_during_a_block_is_not_served_after_it(peer, monkeypatch):
    monkeypatch.setattr(background_cache, "MIN_BACKGROUND_SECONDS", 0)
    monkeypatch.setattr(background_cache, "MAX_STALE_SECONDS", 60)
    monkeypatch.setattr(background_cache, "RECOMPUTE_AFTER_SECONDS", 60)
    [member], apply_account = peer.snapshot.members, peer.persistent_node.apply_account

    def fit_and_apply_account(account):
        assert list_titles(peer) == ["Salt"]
        apply_account(account)

    monkeypatch.setattr(peer.persistent_node, "apply_account", fit_and_apply_account)
    set_blocked(peer, member.peer, True)
    assert list_titles(peer) == []
