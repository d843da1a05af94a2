import sys
from contextlib import contextmanager

import pytest

from likemind.peer.api.client import OwnerClient
from likemind.peer.api.operations.network import sync_peer
from likemind.peer.api.operations.status import diagnose_peer
from likemind.peer.items.review import Review
from likemind.peer.services.invites import invite_from
from likemind.peer.services.network_diagnostics import get_reachability_warning
from likemind.peer.services.peer import Peer
from likemind.peer.storage.persistent_node import PersistentNode
from likemind.protocol import limits
from likemind.protocol.address import Address, Contact
from tests.support.daemons import make_home
from tests.support.owner import CLUB, run_daemon


def get_findings(home):
    with OwnerClient.open(home) as call:
        return {finding.check: finding for finding in call(diagnose_peer).findings}


def sync_once(home):
    with OwnerClient.open(home) as call:
        return call(sync_peer).reached


@pytest.fixture
def guest(tmp_path):
    """A home that has joined a host, which only answers."""
    with run_daemon(make_home(tmp_path / "host", CLUB["sailor"]), interval=3600) as host:
        yield make_home(tmp_path / "guest", CLUB["mine"], join=invite_from(host.peer).to_line())


def test_a_healthy_peer_has_no_problem(guest):
    assert sync_once(guest) == 1
    found = get_findings(guest)
    assert {found[check].level for check in ("home", "models", "signature", "members", "clock")} == {"ok"}
    assert not found.keys() & {"vectors", "shared", "held"}


def test_ratings_beyond_the_limits_are_reported(guest, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_RATINGS", 1)
    monkeypatch.setattr(limits, "MAX_RATINGS_BYTES", 256)
    sync_once(guest)
    with Peer.open(guest) as peer:
        peer.publication.refresh_records(force=True)
    found = get_findings(guest)
    assert "not shared: the oldest 1." in found["shared"].message
    assert "not held: 1." in found["held"].message


def test_no_reachable_member_is_a_problem_that_names_the_address(tmp_path):
    with run_daemon(make_home(tmp_path / "host")) as host:
        guest = make_home(tmp_path / "guest", join=invite_from(host.peer).to_line())
    assert sync_once(guest) == 0
    assert get_findings(guest)["members"].level == "problem"
    assert str(host.listen_address) in get_findings(guest)["members"].message


@pytest.mark.parametrize(
    ("minutes", "check", "expected_text"), [(10, "clock", "10 minutes ahead"), (60, "members", "clock")]
)
def test_a_clock_that_is_off_is_named(guest, monkeypatch, minutes, check, expected_text):
    acquire = PersistentNode.acquire
    with Peer.open(guest) as peer:
        own_id = peer.snapshot.owner.peer

    @contextmanager
    def acquire_with_skew(persistent_node):
        with acquire(persistent_node) as (node, now):
            yield node, now + 60 * minutes * (node.table.owner.peer == own_id)

    monkeypatch.setattr(PersistentNode, "acquire", acquire_with_skew)
    sync_once(guest)
    finding = get_findings(guest)[check]
    assert expected_text in finding.message
    assert "time" in finding.advice


def test_other_word_vectors_are_named(guest, tmp_path, monkeypatch):
    (tmp_path / "tiny.vec").write_text("2 2\nstorm 1 0\nshipwreck 0 1\n", encoding="utf-8")
    monkeypatch.setenv("LIKEMIND_VECTORS", str(tmp_path / "tiny.vec"))
    sync_once(guest)
    assert "other word vectors: 1" in get_findings(guest)["vectors"].message


@pytest.mark.parametrize(("text", "cause"), [("", "text"), ("Gulls and terns.", "private")])
def test_no_signature_is_explained(tmp_path, text, cause):
    signature = get_findings(make_home(tmp_path / "quiet", [Review(item="a", text=text, private=True)]))[
        "signature"
    ]
    assert signature.level == "note"
    assert cause in signature.message


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_token_that_others_can_read_is_a_problem(tmp_path):
    home = make_home(tmp_path / "careless")
    home.token_file.chmod(0o644)
    assert get_findings(home)["permissions"].level == "problem"


def test_an_invite_warns_unless_one_address_may_work_from_anywhere():
    loopback, lan, public = (
        Contact(bytes(32), bytes(32), (Address(host, 7447),))
        for host in ("127.0.0.1", "192.168.1.5", "club.example.org")
    )
    assert "this machine" in get_reachability_warning([loopback])
    assert "this LAN" in get_reachability_warning([loopback, lan])
    assert get_reachability_warning([lan, public]) is None
    assert get_reachability_warning([lan], has_mailbox=True) is None
    assert get_reachability_warning([Contact(lan.key, lan.pin, lan.addresses, "public")]) is None
