import json

import pytest
from typer.testing import CliRunner

from likemind.cli import app
from likemind.peer.errors import InputError
from likemind.peer.items.review import Review
from likemind.recommender.similarity.wmd import similarity
from likemind.recommender.text.signature import Signature
from likemind.simulations.daemons import get_user_home, run_daemons
from likemind.simulations.datasets.sample import generate_users
from likemind.simulations.network import Plan, Scenario
from likemind.simulations.simulate import simulate
from tests.support.daemons import get_held_items, wait_until_async


def read_export(path, key):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return {row["user"]: row[key] for row in rows}


def test_the_command_exports_the_contracts_files(tmp_path):
    result = CliRunner().invoke(app, ["simulate", "--users", "24", "--export", str(tmp_path), "--json"])
    report = json.loads(result.stdout)
    assert report == json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert (report["users"], report["recall"], report["settled"]) == (24, 1, True)
    assert "synthetic" in report["source"]
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<figure>") == 5

    users = generate_users(24)
    recommendations = read_export(tmp_path / "recommendations.jsonl", "items")
    neighbours = read_export(tmp_path / "neighbours.jsonl", "neighbours")
    signatures = {
        user: Signature(words)
        for user, words in read_export(tmp_path / "signatures.jsonl", "keywords").items()
    }
    for user, reviews in users.items():
        scores = [entry["score"] for entry in recommendations[user]]
        assert len(scores) == 10 and scores == sorted(scores, reverse=True)
        assert not {entry["item"] for entry in recommendations[user]} & {review.item for review in reviews}
        expected = {
            other: similarity(signatures[user], signatures[other]) for other in users if other != user
        }
        nearest = sorted(expected, key=expected.get, reverse=True)[:20]
        assert [entry["user"] for entry in neighbours[user]] == nearest
        assert [entry["similarity"] for entry in neighbours[user]] == pytest.approx(
            [expected[other] for other in nearest]
        )


def test_real_daemons_give_what_the_nodes_in_memory_give():
    in_memory, over_http = (simulate(users=5, transport=transport) for transport in ("memory", "http"))
    assert over_http.report.settled and over_http.report.bytes_per_peer > 0
    assert over_http.signatures == in_memory.signatures
    assert over_http.neighbours == in_memory.neighbours
    for user, items in in_memory.recommendations.items():
        assert [entry.score for entry in over_http.recommendations[user]] == pytest.approx(
            [entry.score for entry in items]
        )


def test_reviews_from_python_keep_their_ids_and_a_user_without_text_still_gets_recommendations():
    simulation = simulate(
        [
            {"user": "007", "item": "000123", "rating": 5, "text": "A warm pedal with a deep tone."},
            {"user": "007", "item": "-x", "rating": 5},
            {"user": "=b", "item": "000123", "rating": 4},
        ]
    )
    assert [entry.item for entry in simulation.recommendations["=b"]] == ["-x"]
    assert (simulation.signatures["=b"], simulation.neighbours["=b"]) == ({}, [])
    assert "no usable text" in simulation.report.notes[0]


@pytest.mark.parametrize(
    "options", [{"plan": Plan(scenario=Scenario(loss=0.1))}, {"workers": 2}, {"users": 501}], ids=str
)
def test_what_real_daemons_cannot_do_is_refused_rather_than_ignored(options):
    with pytest.raises(InputError, match=r"--transport memory|at most 500"):
        simulate(transport="http", **options)


async def test_homes_keep_their_keys_and_rejoin_on_new_ports(tmp_path):
    users = generate_users(3)
    async with run_daemons(users, tmp_path, lambda position: {"interval": 0.05}) as daemons:
        peers = [daemon.info.peer for daemon in daemons.values()]
        daemons["reader-002"].peer.reviews.delete_review(users["reader-002"][0].item)
    async with run_daemons(users, tmp_path, lambda position: {"interval": 0.05}) as daemons:
        assert [daemon.info.peer for daemon in daemons.values()] == peers
        assert len(daemons["reader-002"].peer.reviews.all) == len(users["reader-002"]) - 1
        daemons["reader-003"].peer.reviews.put_reviews([Review(item="news", rating=5)])
        await wait_until_async(lambda: "news" in get_held_items(daemons["reader-001"]))


async def test_daemons_start_no_round_until_all_have_started(tmp_path):
    started, round_counts = [], []

    def record_start(daemon):
        started.append(daemon)
        round_counts.append(sum(other.driver.traffic.rounds for other in started))

    async with run_daemons(generate_users(3), tmp_path, on_start=record_start):
        await wait_until_async(lambda: all(daemon.driver.traffic.rounds for daemon in started))
    assert round_counts == [0, 0, 0]


def test_any_user_id_gets_a_plain_home_of_its_own(tmp_path):
    homes = [
        get_user_home(tmp_path, user).path
        for user in ("a", "A", "../a", "..", "-rf", "é" * 300, "a/b", "a_b")
    ]
    assert {home.parent for home in homes} == {tmp_path}
    assert len({home.name.lower() for home in homes}) == len(homes)
    assert all(home.name.isascii() and home.name[0] not in "-." for home in homes)
