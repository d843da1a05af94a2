import pytest

from likemind.peer.services import background_cache
from likemind.peer.services.background_cache import BackgroundCache


@pytest.fixture
def inputs(monkeypatch):
    monkeypatch.setattr(background_cache, "MIN_BACKGROUND_SECONDS", 0)
    monkeypatch.setattr(background_cache, "MAX_STALE_SECONDS", 60)
    monkeypatch.setattr(background_cache, "RECOMPUTE_AFTER_SECONDS", 60)
    return {"own": 0, "gossip": 0}


@pytest.fixture
def cache(inputs):
    return BackgroundCache(inputs.copy, lambda: inputs["own"], inputs.copy)


def test_a_polling_caller_gets_a_stale_value_only_until_the_strict_version_changes(inputs, cache):
    cache.get_value()
    inputs["gossip"] = 1
    assert cache.get_value() == {"own": 0, "gossip": 0}
    inputs["own"] = 1
    assert cache.get_value() == {"own": 1, "gossip": 1}


def test_only_a_value_in_use_is_refreshed_ahead_of_a_request(inputs, cache, monkeypatch):
    cache.refresh_if_used()
    assert cache.get_nowait() is None
    cache.get_value()
    inputs["own"] = 1
    cache.refresh_if_used()
    assert cache.get_nowait() == inputs
    monkeypatch.setattr(background_cache, "IN_USE_SECONDS", 0)
    inputs["own"] = 2
    cache.refresh_if_used()
    assert cache.get_nowait() is None
