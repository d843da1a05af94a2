"""Each command, as a person types it. Most tests run_command both with and without a daemon."""

import io
import json
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version

import pytest
import typer

from likemind.cli import MODULE_BY_COMMAND, app, main
from likemind.peer.storage.home import Home
from likemind.recommender.latent import LatentModel
from tests.support import review_files as files
from tests.support.daemons import make_home
from tests.support.owner import CLUB, CRIME, SEA, run_club, run_daemon, wait_until


@dataclass
class CommandResult:
    code: object
    out: str
    err: str

    @property
    def json(self):
        assert not self.code
        return json.loads(self.out)


@pytest.fixture
def likemind(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIKEMIND_HOME", str(tmp_path / "mine"))
    monkeypatch.setenv("LIKEMIND_LISTEN", "127.0.0.1:0")
    monkeypatch.setenv("LIKEMIND_API", "127.0.0.1:0")

    def run_command(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["likemind", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CommandResult(exit_info.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture(params=["daemon", "no daemon"])
def club_daemons(request, tmp_path):
    """The home `mine`, which holds the club's ratings."""
    with run_club(tmp_path) as daemons:
        if request.param == "daemon":
            yield daemons
            return
    yield daemons


def write_reviews(path, *reviews):
    path.write_text("".join(json.dumps(review) + "\n" for review in reviews), encoding="utf-8")
    return path


def test_recommend_gives_titles_and_reasons(likemind, club_daemons, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    output = likemind("recommend", "--kind", "book", "--exclude", "depot").out
    assert "1. Long Shoal (I. Tern, 1990)" in output
    assert "sailor, who shares your liking for Amber Keel, gave it 4.5." in output
    assert len(likemind("recommend", "-n", 3, "--method", "equation1", "--json").json["items"]) == 3
    assert likemind("predict", "-x", "shoal", "--json").json["items"][0]["item"] == "-x"
    assert [one["name"] for one in likemind("neighbours", "--json").json["neighbours"]] == [
        "sailor",
        "sleuth",
    ]


def test_a_neighbours_markup_and_escapes_stay_text(likemind, club_daemons):
    assert not likemind("review", "..", "--rating", 2).code
    peer = club_daemons[2].info.peer
    for command in (
        ["shared"],
        ["reviews"],
        ["predict", ".."],
        ["review", ".."],
        ["export"],
        ["shared", "--json"],
    ):
        output = likemind(*command).out
        assert "[bold]" in output
        assert not {"\x1b", "\x07"} & set(output)
    for command in (["status"], ["neighbours"], ["neighbours", peer], ["doctor"]):
        assert likemind(*command).out


def test_an_import_is_reported_repeatable_and_exported_whole(likemind, club_daemons, tmp_path):
    file = write_reviews(
        tmp_path / "all.jsonl",
        {
            "user": "u1",
            "item": "a/é",
            "rating": 3.25,
            "text": "Owls.\n\u2028Terns.",
            "criteria": {"plot": 2},
        },
        {"user": "u1", "item": "b", "rating": "lots"},
        {"user": "u2", "item": "c", "rating": 1},
    )
    assert "choose one with --user" in likemind("import", file).code
    assert "Nothing was changed" in likemind("import", file, "--user", "u1", "--dry-run").out
    output = likemind("import", file, "--user", "u1").out
    assert "1 added" in output
    assert "skipped line 2" in output
    assert "owl" in output
    assert likemind("import", file, "--user", "u1", "--json").json["unchanged"] == 1
    exported = likemind("export").out
    (tmp_path / "export.jsonl").write_text(exported, encoding="utf-8")
    likemind("init", "--home", "copy")
    assert likemind("import", "export.jsonl", "--home", "copy", "--json").json["added"] == 3
    assert likemind("export", "--home", "copy").out == exported


def test_a_second_sites_text_joins_the_firsts(likemind, club_daemons, tmp_path):
    for layout, export in (("Goodreads", files.GOODREADS), ("StoryGraph", files.STORYGRAPH)) * 2:
        (tmp_path / "export.csv").write_text(export, encoding="utf-8")
        assert likemind("import", "export.csv", "--json").json["layout"] == layout
    [review] = likemind("reviews", "winter ledger", "--json").json["reviews"]
    assert review["text"] == "Bleak & exact.\nI loved the clerk <3\n\nAsh on every page."


def test_a_mistyped_private_option_is_not_taken_for_an_id(likemind):
    likemind("init")
    result = likemind("review", "--title", "Tin Tide", "--rating", 4, "--privat")
    assert (result.code, likemind("export").out) == (2, "")
    assert "Did you mean --private?" in result.err


def test_a_review_is_added_edited_and_deleted(likemind, club_daemons):
    item = likemind("review", "--title", "Tin Tide", "--text", "-", "--json", stdin=CRIME).json["item"]
    assert "(suggested)" in likemind("reviews", "alibi").out
    assert "alibi" in likemind("shared", "--json").json["keywords"]
    edited = likemind("review", item, "--private", "--json").json
    assert (edited["text"], edited["private"]) == (CRIME, True)
    assert "alibi" not in likemind("shared").out
    assert likemind("review", "-x", "--status", "dismissed", "--json").json["item"] == "-x"
    assert likemind("delete", "-x", "--json").json == {"deleted": "-x"}
    assert likemind("reviews", "--json").json["total"] == 3


def test_withholding_blocking_and_befriending_can_be_undone(likemind, club_daemons):
    peer = club_daemons[1].info.peer
    assert "shipwreck" not in likemind("withhold", "shipwreck", "--json").json["keywords"]
    assert "shipwreck" in likemind("withhold", "shipwreck", "--undo", "--json").json["keywords"]
    assert likemind("friend", peer, "--json").json == {"friends": [peer]}
    assert likemind("block", peer, "--json").json == {"blocked": [peer]}
    assert "sailor" not in likemind("neighbours").out
    assert likemind("neighbours", "--json").json["friends"] == []
    assert likemind("block", peer, "--undo", "--json").json == {"blocked": []}


def test_bad_input_gets_one_line_and_changes_nothing(likemind, club_daemons):
    before = likemind("export").out
    for cause, command in {
        "missing.csv": ["import", "missing.csv"],
        "not an invite": ["init", "--join", "nonsense"],
        "already": ["init"],
        "no peer in": ["status", "--home", "nowhere"],
        "choose from blend": ["recommend", "--method", "magic"],
        "`n`": ["recommend", "-n", 0],
        "`rating`": ["review", "keel", "--rating", 7],
        "no review of 'kel'": ["review", "kel", "--private"],
        "Unicode": ["review", "keel", "--text", "\udcff"],
        "not a peer id": ["block", "sailor"],
        "no file": ["restore", "missing.backup", "--home", "other"],
        "HOST:PORT": ["serve", "--api", "7448"],
    }.items():
        result = likemind(*command)
        assert cause in result.code
        assert (result.out, result.code.count("\n")) == ("", 0)
    assert likemind("export").out == before


def test_a_backup_comes_back_paused_with_its_identity(likemind, club_daemons):
    path = likemind("backup", "--json").json["path"]
    assert "likemind resume" in likemind("restore", path, "--home", "back").out
    status = likemind("status", "--home", "back", "--json").json
    assert (status["peer"], status["state"], status["reviews"]) == (club_daemons[0].info.peer, "paused", 2)
    assert likemind("doctor", "--home", "back").code == 1
    assert likemind("resume", "--home", "back", "--json").json["state"] == "ready"


@pytest.mark.parametrize("with_daemon", [True, False])
def test_joining_rejoining_after_a_rekey_and_leaving(likemind, tmp_path, with_daemon):
    with run_daemon(make_home(tmp_path / "host", CLUB["sailor"])) as host, ExitStack() as stack:
        invite = likemind("invite", "--home", "host")
        assert invite.out.count("\n") == 1
        assert "only on this machine" in invite.err
        peer = likemind("init", "--join", "-", "--name", "guest", "--json", stdin=invite.out).json["peer"]
        if with_daemon:
            stack.enter_context(run_daemon(Home(tmp_path / "mine")))
        likemind("review", "keel", "--rating", 4)
        assert likemind("sync", "--json").json["reached"] == 1

        likemind("rekey", "--home", "host")
        assert "no member answered" in likemind("sync").code
        assert "fresh invite" in likemind("doctor").out
        fresh = likemind("invite", "--home", "host").out
        assert "settings.toml" in likemind("init", "--join", fresh, "--name", "other").code
        assert likemind("init", "--join", fresh, "--name", "guest", "--json").json["peer"] == peer
        likemind("sync")
        wait_until(lambda: [member.size for member, _ in host.peer.snapshot.rank_neighbours()] == [1])

        assert "reached 1 of 1 member" in likemind("leave").out
        assert not host.peer.snapshot.rank_neighbours()
        assert likemind("reviews", "--json").json["total"] == 1


def test_init_takes_a_latent_model_and_a_damaged_one_leaves_no_peer(likemind, tmp_path):
    LatentModel.default().save(tmp_path / "model")
    assert likemind("init", "--model", "model", "--open", "--json").json["open"]
    assert json.dumps(str((tmp_path / "model").resolve())) in Home().settings.read_text("utf-8")
    next((tmp_path / "model").glob("*.safetensors")).write_bytes(b"")
    assert "damaged" in likemind("init", "--model", "model", "--home", "second").code
    assert not Home("second").database.exists()
    assert "damaged" in likemind("doctor").out
    assert "damaged" in likemind("import", write_reviews(tmp_path / "one.jsonl", {"item": "a"})).code
    exported = likemind("export")
    assert (exported.code, exported.out) == (0, "")


def test_similarity_of_two_files_is_what_their_peers_report(likemind, tmp_path):
    with run_club(tmp_path):
        pass
    for name in ("mine", "sleuth"):
        (tmp_path / f"{name}.jsonl").write_text(likemind("export", "--home", name).out, encoding="utf-8")
    result = likemind("similarity", "mine.jsonl", "sleuth.jsonl", "--json").json
    assert result["similarity"] == likemind("neighbours", "--json").json["neighbours"][1]["similarity"]
    assert "shipwreck" in likemind("similarity", "mine.jsonl", "sleuth.jsonl").out
    write_reviews(tmp_path / "odd.jsonl", {"item": "a", "text": SEA}, {"item": "b", "rating": "lots"})
    assert "odd.jsonl: skipped line 2" in likemind("similarity", "mine.jsonl", "odd.jsonl").err
    write_reviews(tmp_path / "quiet.jsonl", {"item": "a", "rating": 3, "text": SEA, "private": True})
    assert "quiet.jsonl gives no signature" in likemind("similarity", "mine.jsonl", "quiet.jsonl").code


def test_the_version_is_the_packages(likemind):
    result = likemind("--version")
    assert (result.code, result.out) == (0, f"likemind {version('likemind')}\n")


def test_each_command_that_loads_only_one_module_is_in_that_module(likemind):
    for command in MODULE_BY_COMMAND:
        module = import_module(f"likemind.cli.commands.{MODULE_BY_COMMAND[command]}")
        assert command in [
            info.name for info in (*module.app.registered_commands, *module.app.registered_groups)
        ]


def test_the_help_lists_every_visible_command(likemind):
    group = typer.main.get_group(app)
    expected = [name for name in group.list_commands(None) if not group.commands[name].hidden]
    rows = [
        line.split(maxsplit=1) for line in likemind("--help").out.partition("Commands:\n")[2].splitlines()
    ]
    assert [name for name, _ in rows] == expected


def test_import_previews_and_assigns_columns_and_an_export_restores_the_statuses(likemind, tmp_path):
    (tmp_path / "books.csv").write_text("Titel;Note;Regal\nStaub;4;gelesen\nSalz;;Keller\n", encoding="utf-8")
    likemind("init")
    assert "Keller" in likemind("import", "books.csv", "--preview").out
    options = ["--map", "title=Titel", "--map", "rating=Note", "--map", "status=Regal"]
    assert (
        likemind("import", "books.csv", *options, "--shelf", "keller=abandoned", "--json").json["added"] == 2
    )
    likemind("review", "--title", "Rauch", "--status", "in_progress")
    (tmp_path / "export.jsonl").write_text(likemind("export").out, encoding="utf-8")
    likemind("init", "--home", "other")
    likemind("import", "export.jsonl", "--home", "other")
    reviews = likemind("reviews", "--json", "--home", "other").json["reviews"]
    assert {review["title"]: review["status"] for review in reviews} == {
        "Staub": "done",
        "Salz": "abandoned",
        "Rauch": "in_progress",
    }
