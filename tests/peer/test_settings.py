import pytest

from likemind.peer.errors import InputError
from likemind.peer.services.setup import create_peer
from likemind.peer.settings import PeerSettings, load_settings
from likemind.peer.storage.home import Home
from likemind.recommender.errors import RecommenderError


def test_flags_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    path = tmp_path / "settings.toml"
    path.write_text('name = "file"\ninterval = 1\nlanguage = "de"\n', "utf-8-sig")
    monkeypatch.setenv("LIKEMIND_NAME", "environment")
    monkeypatch.setenv("LIKEMIND_INTERVAL", "2.5")
    monkeypatch.setenv("LIKEMIND_ADVERTISE", "a.example.org:1, b.example.org:2")
    settings = load_settings(path, {"name": "flag", "interval": None})
    assert (settings.name, settings.interval, settings.language) == ("flag", 2.5, "de")
    assert settings.advertise == ("a.example.org:1", "b.example.org:2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nmae = 'typo'", "nmae"),
        ("interval = 0", "interval"),
        ("interval = nan", "interval"),
        ("privacy_filter = 'perhaps'", "privacy_filter"),
        ("listen = '7447'", "HOST:PORT"),
        ("allow_subnets = ['lan']", "lan"),
        ("name = unquoted", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        load_settings(tmp_path / "settings.toml")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0", False), ("False", False), ("OFF", False), ("no", False), ("yes", True), ("", True)],
)
def test_a_boolean_variable_has_the_usual_spellings(tmp_path, monkeypatch, text, expected):
    monkeypatch.setenv("LIKEMIND_PRIVACY_FILTER", text)
    assert load_settings(tmp_path / "settings.toml").privacy_filter is expected


def test_the_constructor_ignores_the_environment(monkeypatch):
    monkeypatch.setenv("LIKEMIND_MAX_CARDS", "9")
    assert PeerSettings().max_cards == 1000


def test_a_new_peer_takes_its_settings_from_the_environment(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    monkeypatch.setenv("LIKEMIND_VECTORS", str(tmp_path / "missing.vec"))
    with pytest.raises(RecommenderError, match="missing"):
        create_peer(home)
    monkeypatch.delenv("LIKEMIND_VECTORS")
    monkeypatch.setenv("LIKEMIND_NAME", "environment")
    create_peer(home)
    monkeypatch.delenv("LIKEMIND_NAME")
    assert load_settings(home.settings).name == "environment"
