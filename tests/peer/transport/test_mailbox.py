"""Peers with no listener and no daemon, of which only one is open at a time, sharing a directory."""

import asyncio
import errno
import os
import random
import shutil
import time
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from likemind.peer.api.operations.network import rekey_network, sync_peer
from likemind.peer.gossip.member import parse_trusted_member
from likemind.peer.items.review import Review
from likemind.peer.services import members, membership
from likemind.peer.services.invites import invite_from, revoke_invite
from likemind.peer.services.network_diagnostics import check_network
from likemind.peer.services.peer import Peer
from likemind.peer.services.setup import create_peer
from likemind.peer.storage.contact_log import ContactLog
from likemind.peer.storage.home import Home
from likemind.peer.transport.driver import GossipDriver
from likemind.peer.transport.mailbox_base import apply_patch, encrypt_base
from likemind.peer.transport.mailbox_directory import FileStamp, MailboxDirectory
from likemind.peer.transport.mailbox_reader import receive_sections
from likemind.protocol import limits
from likemind.protocol.chunks import ChunkTree
from likemind.protocol.errors import ProtocolError
from likemind.protocol.mailbox_cipher import decrypt_sections
from likemind.protocol.records import Records
from tests.support.daemons import DaemonGroup, get_held_items, make_home, make_review, wait_until_async
from tests.support.nodes import make_identity, make_records


class MailboxNetwork:
    def __init__(self, directory):
        self.directory, self.mailbox = directory, directory / "mailbox"
        self.mailbox.mkdir(exist_ok=True)

    def open_peer(self, name):
        return Peer.open(Home(self.directory / name))

    def add_peer(self, name, invite=None, **options):
        settings = {"name": f"Member {name}", "listen": "off", "mailbox": str(self.mailbox)}
        create_peer(Home(self.directory / name), join=invite, settings=settings, **options)
        self.add_review(name, f"{name}-item")

    def add_review(self, name, item):
        text = "A haunting lighthouse mystery with marvellous dialogue."
        with self.open_peer(name) as peer:
            peer.reviews.put_reviews([Review(item=item, title=f"Chronicle {item}", rating=4, text=text)])

    def create_invite(self, name):
        with self.open_peer(name) as peer:
            return invite_from(peer).to_line()

    def synchronise(self, names):
        """Each character of `names` is a peer."""
        for name in names:
            with self.open_peer(name) as peer:
                peer.refresh_publication()
                asyncio.run(GossipDriver(peer).synchronise())

    def get_id(self, name):
        with self.open_peer(name) as peer:
            return peer.snapshot.owner.peer

    def get_items(self, name):
        with self.open_peer(name) as peer:
            return {item.id for member in peer.snapshot.members for item in member.parse_items()}

    def get_state(self, name):
        with self.open_peer(name) as peer:
            return ContactLog.load(peer.database).mailbox

    def read_files(self):
        return {file.name: file.read_bytes() for file in self.mailbox.iterdir()}

    def decrypt_all(self, name):
        """Return all plaintext that the key of `name` opens, as a modified program would."""
        with self.open_peer(name) as peer:
            seed = peer.account.seed
        return b"".join(
            section for data in self.read_files().values() for section in decrypt_sections(data, seed)
        )


@pytest.fixture(scope="module")
def converged_directory(tmp_path_factory):
    network = MailboxNetwork(tmp_path_factory.mktemp("converged"))
    network.add_peer("a")
    invite = network.create_invite("a")
    for name in "bc":
        network.add_peer(name, invite)
    network.synchronise("bc" + "abc" * 3)
    return network.directory


@pytest.fixture
def network(converged_directory, tmp_path, monkeypatch):
    """Members a (the founder), b and c, who all hold each other's records."""
    network = MailboxNetwork(shutil.copytree(converged_directory, tmp_path / "network"))
    monkeypatch.setenv("LIKEMIND_MAILBOX", str(network.mailbox))
    return network


def test_members_join_and_converge_with_one_file_each(network):
    for name in "abc":
        assert network.get_items(name) == {f"{other}-item" for other in "abc" if other != name}
    files = network.read_files()
    network.synchronise("abc")
    assert network.read_files() == files and len(files) == 3
    with network.open_peer("b") as peer:
        assert {contact.carrier for contact in ContactLog.load(peer.database).members.values()} == {"mailbox"}
        assert "problem" not in {finding.level for finding in check_network(peer)}


def test_the_directory_reveals_no_title_keyword_name_or_key(network):
    with network.open_peer("a") as peer:
        card = peer.snapshot.owner.card
    planted = [b"Chronicle", b"lighthouse", b"Member a", b"a-item", card.author, card.network]
    assert all(value in network.decrypt_all("b") for value in planted)
    contents = b"".join(name.encode() + data for name, data in network.read_files().items())
    assert [value for value in planted if value in contents or value.hex()[:12].encode() in contents] == []


def test_one_sync_by_any_member_gives_a_joiner_every_record(network):
    network.add_peer("d", network.create_invite("a"))
    network.synchronise("ad" + "bd")
    assert network.get_items("d") == {"a-item", "b-item", "c-item"}
    network.synchronise("abc" * 2)
    assert network.decrypt_all("d").count(b"Chronicle c-item") == 1  # the forwarded copy is dropped


def test_a_revoked_invite_admits_nobody_and_the_joiner_is_told_why(network):
    with network.open_peer("a") as peer:
        invite = invite_from(peer)
        revoke_invite(peer, invite.id.hex())
    network.add_peer("d", invite.to_line())
    network.synchronise("adbcad")
    assert [word for word in (b"Chronicle", b"Member") if word in network.decrypt_all("d")] == []
    with network.open_peer("d") as peer:
        assert "the invite was revoked" in asyncio.run(sync_peer(GossipDriver(peer))).mailbox_failure
        [problem] = [finding for finding in check_network(peer) if finding.level == "problem"]
        assert "the invite was revoked" in problem.message and "init --join" in problem.advice
    assert network.get_state("a").member_count == 2

    new_invite = network.create_invite("a")
    with network.open_peer("d") as peer:
        membership.join_network(peer, new_invite)
    network.synchronise("d")
    assert network.get_state("d").failure is None
    network.synchronise("ad")
    assert network.get_items("d") == {"a-item", "b-item", "c-item"}


def test_a_deletion_takes_effect_and_a_stale_file_does_not_undo_it(network):
    stale_files = network.read_files()
    network.add_review("b", "b-sequel")
    with network.open_peer("b") as peer:
        peer.reviews.delete_review("b-item")
    network.synchronise("bc")
    for name, data in stale_files.items():
        (network.mailbox / name).write_bytes(data)
    network.synchronise("cba")
    assert network.get_items("c") == {"a-item", "b-sequel"}
    assert network.get_items("a") == {"b-sequel", "c-item"}


def test_leaving_withdraws_everything_and_is_acknowledged(network):
    with network.open_peer("b") as peer:
        membership.leave_network(peer)
    network.synchronise("bcb")
    assert network.get_items("c") == {"a-item"}
    with network.open_peer("b") as peer:
        assert len(peer.card_history.receipts) == 1


def test_a_blocked_member_drops_the_records_and_can_decrypt_no_later_one(network):
    blocked_id = network.get_id("c")
    with network.open_peer("b") as peer:
        membership.set_blocked(peer, blocked_id, True)
    network.add_review("b", "b-sequel")
    network.synchronise("bacba")
    assert "b-sequel" in network.get_items("a")
    assert network.get_items("c") == network.get_items("b") == {"a-item"}
    with network.open_peer("b") as peer:
        hidden_values = [b"b-sequel", peer.snapshot.owner.held_ratings]
    assert all(value in network.decrypt_all("a") for value in hidden_values)
    assert [value for value in hidden_values if value in network.decrypt_all("c")] == []


def test_a_member_that_founds_the_network_anew_withdraws_its_records_from_the_others(network):
    with network.open_peer("b") as peer:
        asyncio.run(rekey_network(GossipDriver(peer)))
    network.synchronise("ba")
    assert network.get_items("a") == {"c-item"}


def test_a_removed_member_can_decrypt_no_later_record(network):
    removed_id = network.get_id("c")
    with network.open_peer("a") as peer:
        members.remove_member(peer, removed_id)
    network.add_review("b", "b-sequel")
    network.synchronise("abca")
    assert network.get_items("a") == {"b-item", "b-sequel"}
    assert network.get_items("b") == {"a-item"}
    assert network.get_items("c") == set()
    plaintext = network.decrypt_all("c")
    assert [word for word in (b"Chronicle", b"Member", b"lighthouse") if word in plaintext] == []


def test_damaged_conflicting_and_foreign_files_do_no_harm(network):
    foreign_files = {"holiday.jpg": b"\xff\xd8", f"{'0' * 12}-{'0' * 12}.likemind": b"another network"}
    for name, data in network.read_files().items():
        path = network.mailbox / name
        path.with_stem(f"{path.stem} (conflicted copy 2026-01-01)").write_bytes(data)
        path.with_stem(f"{path.stem}.sync-conflict-1").write_bytes(os.urandom(len(data)))
        path.write_bytes(data[: len(data) // 2])
    for name, data in foreign_files.items():
        (network.mailbox / name).write_bytes(data)
        os.utime(network.mailbox / name, (0, 0))
    network.add_review("b", "b-sequel")
    network.synchronise("abca")
    assert network.get_items("a") == {"b-item", "b-sequel", "c-item"}
    files = network.read_files()
    assert len(files) == 3 + len(foreign_files) and files.items() >= foreign_files.items()


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs and symbolic links")
def test_special_and_oversized_files_are_skipped(network):
    prefix = next(iter(network.read_files()))[:13]
    os.mkfifo(network.mailbox / f"{prefix}{'1' * 12}.likemind")
    (network.mailbox / f"{prefix}{'2' * 12}.likemind").mkdir()
    (network.mailbox / f"{prefix}{'3' * 12}.likemind").symlink_to(network.directory / "a" / "peer.sqlite")
    with (network.mailbox / f"{prefix}{'4' * 12}.likemind").open("wb") as file:
        file.truncate(limits.MAX_MAILBOX_FILE_BYTES * 100)
    network.add_review("b", "b-sequel")
    network.synchronise("ba")
    assert "b-sequel" in network.get_items("a")


def test_expired_and_abandoned_files_are_deleted(network, monkeypatch):
    stem = next(iter(network.read_files())).removesuffix(".likemind")
    (network.mailbox / f".{stem}.00000000.tmp").touch()
    expiry_time = time.time() + limits.CARD_LIFE_SECONDS + 60
    monkeypatch.setattr(time, "time", lambda: expiry_time)
    network.synchronise("a")
    assert len(network.read_files()) == 1


def test_a_file_with_a_wrong_modification_time_is_kept(network):
    for file in network.mailbox.iterdir():
        os.utime(file, (0, 0))
    network.synchronise("a")
    assert len(network.read_files()) == 3


def test_a_failed_read_is_retried_although_the_directory_is_unchanged(network, monkeypatch):
    network.add_review("b", "b-sequel")
    network.synchronise("b")
    read_file = MailboxDirectory.read_file

    def read_own_file_only(directory, name):
        if name != directory.own_name:
            raise OSError(errno.EIO, "Input/output error")
        return read_file(directory, name)

    with network.open_peer("a") as peer:
        driver = GossipDriver(peer)
        with monkeypatch.context() as patch:
            patch.setattr(MailboxDirectory, "read_file", read_own_file_only)
            asyncio.run(driver.synchronise())
        asyncio.run(driver.synchronise())
    assert "b-sequel" in network.get_items("a")


def test_a_read_only_directory_is_read_and_the_cause_is_reported(network, monkeypatch):
    network.add_review("b", "b-sequel")
    network.synchronise("b")
    error = OSError(errno.EROFS, "Read-only file system")
    monkeypatch.setattr(MailboxDirectory, "write_own_file", Mock(side_effect=error))
    with network.open_peer("a") as peer:
        assert "Read-only file system" in asyncio.run(sync_peer(GossipDriver(peer))).mailbox_failure
    assert "b-sequel" in network.get_items("a")


def test_a_missing_directory_is_reported_and_not_created(network):
    shutil.rmtree(network.mailbox)
    network.synchronise("a")
    with network.open_peer("a") as peer:
        assert "cannot use the mailbox" in ContactLog.load(peer.database).mailbox.failure
        assert [f.check for f in check_network(peer) if f.level == "problem"] == ["mailbox"]
    assert not network.mailbox.exists()


def test_a_copied_home_republishes_nothing_that_the_original_deleted(network):
    shutil.copytree(network.directory / "b", network.directory / "t")
    network.add_review("b", "b-sequel")
    with network.open_peer("b") as peer:
        peer.reviews.delete_review("b-item")
    network.synchronise("ba")
    network.add_review("t", "twin-item")
    network.synchronise("tabatac")
    assert "b-item" not in network.get_items("a") | network.get_items("c")


@pytest.fixture
def library_network(network):
    """Member b also has 400 books, in a base file. All hold them."""
    with network.open_peer("b") as peer:
        peer.reviews.put_reviews(
            Review(item=f"book-{n}", title=f"The Tale of Number {n}", rating=4) for n in range(400)
        )
    network.synchronise("bac")
    return network


def edit_book(network, item, **fields):
    with network.open_peer("b") as peer:
        peer.reviews.put_reviews([replace(peer.reviews.all["book-0"], item=item, **fields)])
    network.synchronise("b")


def get_base_path(network):
    [path] = network.mailbox.glob("*.likemind-base")
    return path


def test_an_edit_leaves_the_base_file_and_reaches_holders_of_any_version(library_network):
    network = library_network
    base = get_base_path(network).read_bytes()
    edit_book(network, "book-0", rating=1)
    network.synchronise("a")
    edit_book(network, "book-new", title="A Sequel", rating=2)
    with network.open_peer("c") as peer, peer.persistent_node.acquire() as (node, now):
        node.table.evict_rows(node.table.rows["size"] > 0, now)
    network.synchronise("ca")
    assert get_base_path(network).read_bytes() == base
    assert max(path.stat().st_size for path in network.mailbox.glob("*.likemind")) < 8000 < len(base)
    for name in "ac":
        with network.open_peer(name) as peer:
            [ratings] = [member.profile.ratings for member in peer.snapshot.members if member.size > 1]
        assert (len(ratings), ratings["book-0"], ratings["book-new"]) == (402, 1, 2)


def test_a_base_file_keeps_nothing_withdrawn_and_no_former_reader(library_network):
    network, blocked_id = library_network, library_network.get_id("c")
    edit_book(network, "book-1", title="Renamed")
    assert b"The Tale of Number 1\xc0" not in network.decrypt_all("a")
    assert b"The Tale of Number 2\xc0" in network.decrypt_all("a")
    with network.open_peer("b") as peer:
        peer.reviews.delete_review("book-399")
    network.synchronise("b")
    assert b"book-399" not in network.decrypt_all("a") and b"book-398" in network.decrypt_all("c")
    with network.open_peer("b") as peer:
        membership.set_blocked(peer, blocked_id, True)
    network.synchronise("b")
    assert b"book-398" not in network.decrypt_all("c")
    with network.open_peer("b") as peer:
        membership.leave_network(peer)
    network.synchronise("b")
    assert not list(network.mailbox.glob("*.likemind-base"))


def test_a_withdrawal_applies_before_its_base_file_has_synchronised(library_network):
    network, path = library_network, get_base_path(library_network)
    stale_base = path.read_bytes()
    with network.open_peer("b") as peer:
        peer.reviews.delete_review("book-399")
    edit_book(network, "book-0", rating=1)
    current_base = path.read_bytes()
    path.write_bytes(stale_base)
    with network.open_peer("a") as peer:
        driver = GossipDriver(peer)
        asyncio.run(driver.synchronise())
        assert sum(member.size for member in peer.snapshot.members) == 1
        path.write_bytes(current_base)
        asyncio.run(driver.synchronise())
        assert sum(member.size for member in peer.snapshot.members) == 401


def test_a_damaged_base_file_is_rewritten_and_expires_only_with_its_main_file(library_network):
    network, path = library_network, get_base_path(library_network)
    path.write_bytes(path.read_bytes()[:-1])
    path.with_stem(f"{path.stem} (conflicted copy)").write_bytes(b"")
    network.synchronise("b")
    assert get_base_path(network) == path and decrypt_sections(path.read_bytes(), bytes(32)) == []
    with network.open_peer("a") as peer:
        directory = MailboxDirectory(network.mailbox, peer.account.invite.network, bytes(32))
    stamps = directory.list_files() | {path.name: FileStamp(0, 0, 1)}
    directory.delete_obsolete_files(stamps, time.time())
    assert path.exists()
    directory.delete_obsolete_files(stamps, time.time() + limits.CARD_LIFE_SECONDS + 60)
    assert not path.exists()


def test_an_unreadable_base_file_does_not_delay_a_withdrawal(library_network, monkeypatch):
    network, read_file = library_network, MailboxDirectory.read_file

    def read_main_file(directory, name):
        if not directory.is_main_file(name):
            raise OSError(errno.EIO, "Input/output error")
        return read_file(directory, name)

    with network.open_peer("b") as peer:
        peer.reviews.delete_review("book-399")
    monkeypatch.setattr(MailboxDirectory, "read_file", read_main_file)
    network.synchronise("b")
    assert b"book-399" not in network.decrypt_all("a")


def test_a_base_file_applies_only_to_its_authors_records():
    records, reader = make_records("author"), make_identity("reader")
    data = encrypt_base(parse_trusted_member(records), [reader.key], make_identity("author"))
    root = ChunkTree(records.ratings).root
    assert apply_patch(data, Records(records.card, root=root), reader.seed) == records
    with pytest.raises(ProtocolError, match="another author"):
        apply_patch(data, Records(make_records("other").card, root=root), reader.seed)


def test_an_open_network_gives_ratings_only_to_friends(tmp_path):
    network = MailboxNetwork(tmp_path)
    network.add_peer("a", is_open=True)
    for name in "bc":
        network.add_peer(name, network.create_invite("a"))
    friend_id = network.get_id("b")
    with network.open_peer("a") as peer:
        membership.set_friend(peer, friend_id, True)
    network.synchronise("bcabc")
    assert network.get_items("b") == {"a-item"}
    assert b"Member a" in network.decrypt_all("c") and b"a-item" not in network.decrypt_all("c")


async def test_a_daemon_forwards_records_between_the_mailbox_and_https(tmp_path):
    (tmp_path / "mailbox").mkdir()
    flags = {"mailbox": str(tmp_path / "mailbox")}
    async with DaemonGroup.open(tmp_path) as daemons:
        bridge = await daemons.start("bridge", flags=flags)
        https_only = await daemons.start("https", via=bridge)
        invite = invite_from(bridge.peer)
        invite = replace(invite, contacts=(replace(invite.contacts[0], addresses=()),))
        make_home(tmp_path / "remote", [make_review("remote")], join=invite.to_line())
        mailbox_only = await daemons.start("remote", flags=flags | {"listen": "off"})
        await wait_until_async(lambda: get_held_items(https_only) == {"bridge-item", "remote-item"})
        await wait_until_async(lambda: get_held_items(mailbox_only) == {"bridge-item", "https-item"})
        assert mailbox_only.driver.traffic.bytes_sent == 0


def test_mutated_sections_from_a_member_are_accepted_or_refused_without_a_crash(network):
    with network.open_peer("a") as peer, peer.persistent_node.acquire() as (node, now):
        files = [decrypt_sections(data, peer.account.seed) for data in network.read_files().values()]
        rng, refusal_count = random.Random(0), 0
        for _ in range(1000):
            sections = [bytearray(section) for section in rng.choice(files)]
            section = rng.choice(sections)
            section[rng.randrange(len(section))] = rng.randrange(256)
            try:
                receive_sections(node, list(map(bytes, sections)), now)
            except ProtocolError:
                refusal_count += 1
    assert refusal_count > 0
    assert network.get_items("a") == {"b-item", "c-item"}
