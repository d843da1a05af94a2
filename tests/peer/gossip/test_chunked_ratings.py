"""Large ratings travel in chunks, and an update sends only the chunks that the receiver lacks."""

import dataclasses
from unittest.mock import Mock

import pytest

from likemind.peer.gossip import transfers
from likemind.peer.gossip.chunk_sender import pack_records
from likemind.peer.gossip.member import parse_trusted_member
from likemind.protocol import limits
from likemind.protocol.channel import Channel
from likemind.protocol.chunks import ChunkTree
from likemind.protocol.item import Item
from likemind.protocol.messages import ChunkBatch, ChunkRequest, ChunkTrade, Trade
from likemind.protocol.records import Rating, Ratings, Records
from tests.support.nodes import OPEN, NodeNetwork, make_identity, make_publication, make_records, replace_card

ITEMS = [f"book:the-title-of-volume-{index}:author" for index in range(1000)]
WHOLE_BYTES = len(make_records("author", items=ITEMS).ratings.payload)
UPDATE_BYTES = 5000


def run_exchange(club, caller, callee, max_steps=1000):
    """Return the bytes of all its messages."""
    club.now += 1
    club.traffic.clear()
    call = club.nodes[caller].start_exchange(club.nodes[callee].table.owner.card.contact, club.now)
    while call and len(club.traffic) < 2 * max_steps:
        call = club.deliver_call(caller, call)
    return sum(map(len, club.traffic))


def publish_ratings(club, items=ITEMS, stars=None, **fields):
    """Publish `items` as the author, with 4 stars unless `stars` has others."""
    ratings = tuple(Rating(Item(item), (stars or {}).get(item, 400)) for item in items)
    club.now += 1
    club.nodes["author"].publish(
        dataclasses.replace(make_publication("author", **fields), ratings=ratings), club.now
    )


def publish_twice(club, *arguments, **options):
    """The others then hold a version before the previous one, and have to request chunks."""
    publish_ratings(club, stars={ITEMS[-1]: 200})
    publish_ratings(club, *arguments, **options)


def is_current(club, name):
    held = club.get_held_member(name, "author")
    return held is not None and held.records == club.nodes["author"].table.owner.records


def send_chunks(club, caller, callee, batches=(), requests=()):
    channel, node = Channel(make_identity(caller), club.network), club.nodes[callee]
    club.now += 1
    body = Trade((), (), (), ChunkTrade(tuple(batches), tuple(requests)))
    sent = channel.sign_request(make_identity(callee).key, body, club.now)
    return channel.verify_reply(node.handle_request(sent.data, caller, club.now), sent).body.chunks


def request_first_chunk(club, caller, callee):
    owner = club.nodes["author"].table.owner
    return send_chunks(club, caller, callee, requests=[ChunkRequest(owner.id, owner.held_ratings, ((0, 0),))])


def create_club(*names, network=None, **fields):
    club = NodeNetwork(network) if network else NodeNetwork()
    club.add_node("author", items=ITEMS, **fields)
    for name in names:
        club.add_node(name)
    return club


@pytest.fixture
def club():
    club = create_club("b", "c")
    for pair in 2 * [("author", "b"), ("author", "c"), ("b", "c")]:
        run_exchange(club, *pair)
    assert is_current(club, "b") and is_current(club, "c")
    return club


@pytest.mark.parametrize("publish", [publish_ratings, publish_twice])
@pytest.mark.parametrize("is_pushed", [True, False])
@pytest.mark.parametrize(
    "edit",
    [{"stars": {ITEMS[500]: 100}}, {"items": [*ITEMS, "book:a-new-one"]}, {"items": ITEMS[1:]}],
    ids=["change", "add", "delete"],
)
def test_one_edit_sends_a_few_chunks_from_the_author_and_from_a_forwarder(club, edit, is_pushed, publish):
    publish(club, **edit)
    for holder, receiver in [("author", "b"), ("b", "c")]:
        byte_count = run_exchange(club, *((holder, receiver) if is_pushed else (receiver, holder)))
        assert is_current(club, receiver)
        assert byte_count < UPDATE_BYTES < WHOLE_BYTES / 8
    assert not any(node.refusal_counts or node.records.transfers for node in club.nodes.values())


def test_the_holder_of_the_previous_version_requests_no_chunks(club):
    publish_ratings(club, stars={ITEMS[1]: 100})
    run_exchange(club, "author", "b", max_steps=2)
    run_exchange(club, "c", "b", max_steps=3)
    assert is_current(club, "b") and is_current(club, "c")


def test_a_forwarder_updates_a_version_that_it_never_held(club):
    publish_ratings(club, stars={ITEMS[1]: 100})
    run_exchange(club, "author", "c")
    for count in (999, 998, 997):
        publish_ratings(club, ITEMS[:count], {ITEMS[1]: 100})
    run_exchange(club, "author", "b")
    assert run_exchange(club, "c", "b") < WHOLE_BYTES / 4
    assert is_current(club, "c")


@pytest.mark.parametrize("pair", [("author", "b"), ("b", "author")])
def test_ratings_larger_than_a_message_arrive_in_one_exchange(monkeypatch, pair):
    for name, value in [("MAX_UNCHUNKED_BYTES", 8000), ("MAX_CHUNK_BATCH_BYTES", 8000)]:
        monkeypatch.setattr(limits, name, value)
    club = create_club("b")
    run_exchange(club, *pair)
    assert is_current(club, "b")
    assert max(map(len, club.traffic)) < 10_000


def test_an_interrupted_transfer_resumes_from_another_supplier(monkeypatch):
    for name, value in [("MAX_UNCHUNKED_BYTES", 8000), ("MAX_CHUNK_BATCH_BYTES", 8000)]:
        monkeypatch.setattr(limits, name, value)
    club = create_club("b", "c")
    whole_bytes = run_exchange(club, "b", "author")
    run_exchange(club, "c", "author", max_steps=9)
    assert not is_current(club, "c")
    assert run_exchange(club, "c", "b") < whole_bytes / 2
    assert is_current(club, "c")


def test_the_previous_ratings_stay_until_a_change_is_complete(club):
    previous = club.get_held_member("b", "author")
    publish_twice(club, stars={ITEMS[1]: 100})
    run_exchange(club, "author", "b", max_steps=2)
    assert club.nodes["b"].records.transfers and club.get_held_member("b", "author") is previous
    assert run_exchange(club, "author", "b") < UPDATE_BYTES
    assert is_current(club, "b")


def test_a_withdrawal_applies_before_its_chunks_arrive_and_the_base_expires(club):
    publish_twice(club, ITEMS[10:])
    run_exchange(club, "author", "b", max_steps=2)
    node = club.nodes["b"]
    assert node.records.transfers and ITEMS[0] not in club.get_held_items("b")
    assert club.get_held_member("b", "author").seq == club.nodes["author"].table.owner.seq
    node.start_round(club.now + limits.TRANSFER_IDLE_SECONDS + 1)
    assert not node.records.transfers


def test_the_new_version_is_the_same_whatever_was_withdrawn(club):
    other = create_club()
    publish_ratings(other, [*ITEMS[1:], "book:another-secret"])
    for network in (club, other):
        publish_ratings(network, ITEMS[1:])
    assert (
        club.nodes["author"].table.owner.records.ratings == other.nodes["author"].table.owner.records.ratings
    )


def test_the_order_of_entries_depends_on_the_authors_key():
    orders = [
        [entry.item.id for entry in make_records(name, items=ITEMS[:50]).ratings.parse(Ratings).entries]
        for name in ("one", "two")
    ]
    assert len({tuple(order) for order in [*orders, sorted(ITEMS[:50])]}) == 3


def test_chunks_are_not_served_to_a_blocked_member(club):
    assert request_first_chunk(club, "c", "b").batches
    publish_ratings(club, blocked=["c"])
    run_exchange(club, "author", "b")
    assert is_current(club, "b") and request_first_chunk(club, "c", "b") is None


def test_chunks_for_friends_are_served_only_by_the_author_to_a_friend():
    friends = [make_identity("friend").peer]
    club = create_club("friend", "stranger", network=OPEN, friends=friends)
    club.nodes["author"].set_lists([], friends, club.now)
    run_exchange(club, "author", "friend")
    publish_ratings(club, stars={ITEMS[1]: 100}, friends=friends)
    assert run_exchange(club, "author", "friend") < UPDATE_BYTES
    assert is_current(club, "friend") and request_first_chunk(club, "friend", "author").batches
    assert request_first_chunk(club, "stranger", "author") is None
    assert request_first_chunk(club, "stranger", "friend") is None


def test_a_root_that_the_card_does_not_name_is_refused(club):
    publish_ratings(club, ITEMS[1:])
    node, card = club.nodes["b"], club.nodes["author"].table.owner.records.card
    root = ChunkTree(club.get_held_member("b", "author").records.ratings).root
    node.records.receive_records([Records(card, root=root)], "c", club.now, make_identity("c").key)
    assert node.refusal_counts == {"forged": 1} and not node.records.transfers


def test_an_altered_chunk_is_counted_and_the_transfer_still_completes(club):
    publish_twice(club, stars={ITEMS[1]: 100})
    run_exchange(club, "author", "b", max_steps=2)
    [request] = club.nodes["b"].records.transfers.build_requests(make_identity("author").key)
    send_chunks(
        club, "c", "b", [ChunkBatch(request.author, request.ratings, ((request.chunk_ids[0], b"x"),))]
    )
    assert club.nodes["b"].refusal_counts == {"forged": 1}
    run_exchange(club, "author", "b")
    assert is_current(club, "b")


@pytest.mark.parametrize("pair", [("author", "b"), ("b", "author")])
def test_a_supplier_of_invalid_chunks_is_asked_once_in_an_exchange(club, monkeypatch, pair):
    publish_twice(club, stars={ITEMS[1]: 100})
    with monkeypatch.context() as patch:
        patch.setattr(ChunkTree, "get_chunk", lambda *_: b"x")
        run_exchange(club, *pair)
    assert club.nodes["b"].refusal_counts == {"forged": 1}
    run_exchange(club, *pair)
    assert is_current(club, "b")


def test_only_the_newest_root_of_an_author_in_a_delivery_is_assembled(club, monkeypatch):
    delivery = []
    for stars in (100, 200, 300):
        previous = club.nodes["author"].table.owner
        publish_ratings(club, stars={ITEMS[1]: stars})
        delivery.append(pack_records(club.nodes["author"].table.owner, previous.held_ratings)[0])
    monkeypatch.setattr(transfers, "ChunkAssembly", assembly_class := Mock(wraps=transfers.ChunkAssembly))
    club.nodes["b"].records.receive_records(delivery, "c", club.now, make_identity("c").key)
    assert assembly_class.call_count == 1 and is_current(club, "b")


def test_a_transfer_is_dropped_when_its_ratings_arrive_whole(club):
    publish_twice(club, ITEMS[10:])
    run_exchange(club, "author", "b", max_steps=2)
    records = club.nodes["b"].records
    records.receive_records([club.nodes["author"].table.owner.records], "mailbox", club.now)
    assert is_current(club, "b") and not records.transfers


def test_assembled_ratings_must_match_the_card(club):
    node, records = club.nodes["b"], make_records("author", now=club.now, items=ITEMS[1:])
    records = replace_card(records, "author", ratings=bytes(32))
    club.nodes["author"].table.set_owner(parse_trusted_member(records))
    run_exchange(club, "author", "b")
    assert node.refusal_counts == {"forged": 1} and ITEMS[0] in club.get_held_items("b")


def test_a_card_without_a_chunk_root_is_forwarded_whole():
    records = replace_card(make_records("author", items=ITEMS), "author", chunk_root=None)
    assert pack_records(parse_trusted_member(records), bytes(8))[0] == records


def test_incomplete_transfers_stay_within_their_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNCHUNKED_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_TRANSFER_BYTES", 150_000)
    club = NodeNetwork(OPEN)
    node = club.add_node("b")
    for name in "cdefg":
        club.add_node(name, items=ITEMS)
        run_exchange(club, name, "b", max_steps=3)  # each has 334 missing leaves, and no entry yet
    assert len(node.records.transfers) == 2


def test_invalid_ratings_are_not_fetched_again(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNCHUNKED_BYTES", 1000)
    club = create_club("b")
    table = club.nodes["author"].table
    table.set_owner(parse_trusted_member(replace_card(table.owner.records, "author", ratings=bytes(32))))
    assert run_exchange(club, "author", "b") > WHOLE_BYTES
    assert run_exchange(club, "author", "b") < UPDATE_BYTES


def test_completing_a_superseded_transfer_does_not_decline_its_author(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNCHUNKED_BYTES", 1000)
    club = create_club("b", network=OPEN)
    author, receiver = club.nodes["author"], club.nodes["b"]
    call = author.start_exchange(receiver.table.owner.card.contact, club.now)
    for _ in range(3):
        call = club.deliver_call("author", call)
    publish_ratings(club, ITEMS[1:])
    receiver.table.insert_members([author.table.owner.card_only], "c", club.now)
    receiver.records.trade_chunks(make_identity("author").key, call.body.chunks, "author", club.now)
    assert not receiver.records.transfers
    run_exchange(club, "author", "b")
    assert is_current(club, "b")


def test_ratings_that_were_not_retained_are_not_fetched_again(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNCHUNKED_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_HELD_RATINGS", 999)
    club = create_club("b")
    assert run_exchange(club, "author", "b") > WHOLE_BYTES
    publish_ratings(club, stars={ITEMS[1]: 100})
    assert run_exchange(club, "author", "b") < UPDATE_BYTES
    assert club.get_held_member("b", "author").seq == club.nodes["author"].table.owner.seq
