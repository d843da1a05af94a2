"""Coverage-guided fuzzing of all that a peer parses from others: invites, records and messages.

pip install atheris
python -m tests.fuzz.messages -max_total_time=600

The fuzzer's bytes are signed as a member would sign them, or it would never get past the signature check.
"""

import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

# Imported first: atheris selects by top-level package, and numba cannot compile instrumented code.
import likemind.recommender.similarity.sketches
import likemind.recommender.similarity.wmd  # noqa: F401

with atheris.instrument_imports(include=["likemind"]):
    from likemind.peer.gossip.listing import build_listing
    from likemind.peer.gossip.verifier import verify_records
    from likemind.peer.services.fitted_recommender import FittedRecommender
    from likemind.peer.services.local_view import LocalView
    from likemind.protocol.address import Address
    from likemind.protocol.channel import Channel
    from likemind.protocol.chunks import ChunkRoot, Chunks, ChunkTree
    from likemind.protocol.envelope import Envelope, encode_for_signing
    from likemind.protocol.errors import ProtocolError
    from likemind.protocol.invite import Invite, _compute_checksum
    from likemind.protocol.messages import (
        ChunkBatch,
        ChunkRequest,
        ChunkTrade,
        Counteroffer,
        HeldVersion,
        Hello,
        Offer,
        RecordRequest,
        Reply,
        Request,
        Trade,
    )
    from likemind.protocol.records import Card, Ratings, Records
    from likemind.protocol.wire import decode, encode
    from tests.support.nodes import PRIVATE, START, NodeNetwork, make_identity, make_records, replace_card

import base64

import msgspec

from likemind.recommender.methods.registry import METHODS

SENDER, RECIPIENT = make_identity("sender"), make_identity("recipient")
RECORDS = make_records("sender", items=["recipient-item", "book:dune:herbert"])
LIBRARY = [f"item-{index}" for index in range(70)]
BASE = make_records("sender", items=LIBRARY)
UPDATE = make_records("sender", now=START + 1, items=[*LIBRARY, "item-new"])
network = NodeNetwork()
for name in ("sender", "recipient", "third", "other"):  # so that all later nodes hold the same membership log
    network.add_node(name)


def sign_bytes(structure, payload):
    return Envelope(structure.TYPE, payload, SENDER.sign(encode_for_signing(structure.TYPE, payload)))


def prepend_header(fields, body):
    header = [SENDER.key, PRIVATE.scope, bytes(16), *fields, int(network.now * 1000)]
    return b"\x96" + b"".join(map(encode, header)) + body


def fuzz_invite(data):
    with suppress(ValueError):
        Address.parse(data.decode("latin-1"))
    Invite.from_line("likemind2" + base64.b32encode(data + _compute_checksum(data)).decode().rstrip("="))


def fuzz_envelope(data):
    Channel(RECIPIENT, PRIVATE).verify_request(data, network.now)


def fuzz_request(data):
    network.add_node("recipient").handle_request(
        encode(sign_bytes(Request, prepend_header([RECIPIENT.key], data))), "sender", network.now
    )


def fuzz_reply(data):
    network.add_node("sender")
    node = network.add_node("recipient", via="sender")
    [call] = node.start_round(network.now)
    # Real replies carry the exchange on to the step that the fuzzer's body answers.
    for _ in range({b"\x04": 1, b"\x06": 2}.get(data[1:2], 0)):
        network.nodes["sender"].table.insert_members(
            [network.add_node("third").table.owner], "third", network.now
        )
        call = network.deliver_call("recipient", call)
    node.handle_reply(
        call, encode(sign_bytes(Reply, prepend_header([call.sent.id], data))), "sender", network.now
    )


def insert_and_recommend(records, method):
    """Insert `records` and recommend from them: accepted records must not crash a recommender."""
    node = network.add_node("recipient")
    node.table.insert_members([verify_records(records, PRIVATE, network.now)], "sender", network.now)
    recommender = FittedRecommender(LocalView(node.table.take_snapshot(), [], {}, ""), METHODS[method]())
    msgspec.json.encode(recommender.recommend({})[0])


def fuzz_card(data):
    insert_and_recommend(Records(sign_bytes(Card, data)), "blend")


def fuzz_ratings(data):
    envelope = sign_bytes(Ratings, data)
    envelope.parse(Ratings)
    method = random.Random(data).choice(list(METHODS))
    insert_and_recommend(
        replace_card(Records(RECORDS.card, envelope), "sender", ratings=envelope.compute_digest()), method
    )


def fuzz_chunks(data):
    """The sender's card names the fuzzer's root, and the recipient holds an earlier version."""
    root, chunks, trade = decode(data, tuple[ChunkRoot, Chunks, ChunkTrade], len(data))
    card = replace_card(UPDATE, "sender", chunk_root=root.compute_digest()).card
    records = network.add_node("recipient").records
    records.receive_records([BASE], "sender", network.now)
    records.receive_records([Records(card, None, root, chunks)], "sender", network.now, SENDER.key)
    encode(records.trade_chunks(SENDER.key, trade, "sender", network.now))


TARGETS = [fuzz_invite, fuzz_envelope, fuzz_request, fuzz_reply, fuzz_card, fuzz_ratings, fuzz_chunks]


def build_seeds():
    table = network.add_node("other").table
    table.insert_members([network.add_node("third").table.owner], "third", network.now)
    listing, wants = (
        build_listing(table, table.owner, table.rows["has_blocklist"]),
        (RecordRequest(table.owner.id, True),),
    )
    entries = [
        [
            ["book:dune:herbert", "book", "Dune", "Herbert", 1965, ["isbn:1"]],
            450,
            b"\1\2\3\4\5\1",
            [["a", 300]],
        ]
    ]
    tree, base = ChunkTree(UPDATE.ratings), verify_records(BASE, PRIVATE, network.now)
    chunks = tree.get_chunks(tree.list_missing(BASE.ratings, 10_000))
    trade = ChunkTrade(
        (ChunkBatch(base.id, UPDATE.ratings.compute_digest()[:8], chunks[1:]),),
        (ChunkRequest(base.id, base.held_ratings, ((1, 0), (0, 1))),),
    )
    return [
        (fuzz_chunks, encode([tree.root, chunks[:1], trade])),
        (fuzz_invite, encode(Invite(PRIVATE, (table.owner.card.contact,)))),
        (fuzz_envelope, Channel(SENDER, PRIVATE).sign_request(RECIPIENT.key, Offer(b""), network.now).data),
        (fuzz_request, encode(Hello(bytes(16), None, HeldVersion(1, bytes(8))))),
        (fuzz_request, encode(Offer(listing, RECORDS))),
        (fuzz_request, encode(Trade((RECORDS,), wants))),
        (fuzz_reply, encode([2, False, bytes(16), [], RECORDS])),
        (fuzz_reply, encode(Counteroffer(listing, wants))),
        (fuzz_reply, encode([6, [RECORDS]])),
        (fuzz_card, RECORDS.card.payload),
        (fuzz_ratings, encode([SENDER.key, PRIVATE.id, None, "", entries])),
    ]


def run_input(data):
    network.traffic.clear()
    if data:
        with suppress(ProtocolError):
            TARGETS[data[0] % len(TARGETS)](data[1:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, (target, seed) in enumerate(build_seeds()):
            Path(corpus, str(number)).write_bytes(bytes([TARGETS.index(target)]) + seed)
        # Instrumented, these inputs leak 2 GB in ten minutes; without atheris, their memory stays flat.
        limits = ["-rss_limit_mb=4096", "-malloc_limit_mb=512"]
        atheris.Setup([sys.argv[0], *limits, *sys.argv[1:], corpus], run_input)
        atheris.Fuzz()
