"""The test vectors in docs/protocol.md, checked against this implementation and by the doc's own rules."""

import base64
import hashlib
import json
import re
import struct
import zlib
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from msgspec.structs import replace

from likemind.peer.gossip.member import parse_trusted_member
from likemind.peer.gossip.publication import Publication
from likemind.protocol.address import Address
from likemind.protocol.channel import Channel
from likemind.protocol.chunks import ChunkTree
from likemind.protocol.identity import Identity, derive_short_id
from likemind.protocol.invite import Invite
from likemind.protocol.item import Item
from likemind.protocol.membership_log import MembershipLog
from likemind.protocol.membership_signer import MembershipSigner
from likemind.protocol.messages import Greeting, HeldVersion, Hello
from likemind.protocol.network import Network
from likemind.protocol.records import Card, Rating
from likemind.protocol.wire import encode
from tests.support.nodes import NodeNetwork

DOC = Path(__file__).parents[2] / "docs" / "protocol.md"


def compute_vectors():
    author, caller, now = Identity(bytes([1]) * 32), Identity(bytes([2]) * 32), 1_800_000_000
    network = Network(bytes([3]) * 16, author.key, 4)
    records = Publication(
        pin=bytes([5]) * 32,
        addresses=(Address("192.0.2.1", 7447),),
        name="one",
        vectors="v",
        keywords=(("tone", 65535), ("pedal", 300)),
        model="m",
        ratings=(Rating(Item("i1", title="Capo"), 450, bytes([1, 5])), Rating(Item("i2"))),
        blocked=["a" * 26],
    ).issue_records(author, network, 0, now)
    signer = MembershipSigner(author, MembershipLog(network), now)
    invite = Invite.from_invitation(network, author, signer.sign_invitation(60, 1))
    signer.sign_admission(caller.key, invite.create_ticket(caller.key))
    invitation, admission = signer.log.records.values()
    table = NodeNetwork().add_node("any").table
    table.set_owner(parse_trusted_member(records))
    hello = Hello(bytes(16), None, HeldVersion(), signer.log.digest)
    sent = Channel(caller, network).sign_request(author.key, hello, now)
    greeting = Greeting(True, table.compute_digest(), HeldVersion())
    return {
        "key": author.key.hex(),
        "peer_id": author.peer,
        "short_id": derive_short_id(author.peer),
        "scope": network.scope.hex(),
        "ratings": encode(records.ratings).hex(),
        "chunk_root": encode(ChunkTree(records.ratings).root).hex(),
        "chunk": ChunkTree(records.ratings).get_chunk((0, 0)).hex(),
        "card": encode(records.card).hex(),
        "invitation": encode(invitation.envelope).hex(),
        "admission": encode(admission.envelope).hex(),
        "table_digest": table.compute_digest().hex(),
        "request": sent.data.hex(),
        "reply": Channel(author, network).sign_reply(sent.id, greeting, now).hex(),
        "invite": replace(invite, contacts=(records.card.parse(Card).contact,)).to_line(),
    }


def read_documented_vectors():
    return json.loads(re.search(r"```json\n(.*?)```", DOC.read_text("utf-8"), re.DOTALL)[1])


def test_the_implementation_gives_the_documented_vectors():
    assert compute_vectors() == read_documented_vectors()


def verify_dsse(key, sig, kind, payload):
    signed = f"DSSEv1 {len(kind)} {kind} {len(payload)} ".encode() + payload
    Ed25519PublicKey.from_public_bytes(key).verify(sig, signed)


def verify_envelope(text):
    """Return the payload's fields, the envelope's digest and its `sig`."""
    kind, payload, sig = msgspec.msgpack.decode(bytes.fromhex(text))
    fields = msgspec.msgpack.decode(payload)
    is_message = kind.split(".")[-2] in ("request", "reply")
    verify_dsse(fields[0], sig, kind, hashlib.sha256(payload).digest() if is_message else payload)
    return fields, hashlib.sha256(sig + payload).digest(), sig


def test_the_vectors_follow_from_the_documented_rules_alone():
    vectors = read_documented_vectors()
    key = bytes.fromhex(vectors["key"])
    hashed = hashlib.sha256(key).digest()
    assert vectors["peer_id"] == base64.b32encode(hashed[:16]).decode().lower().rstrip("=")
    assert vectors["short_id"] == int.from_bytes(hashed[:8], "big") >> 1
    scope = hashlib.sha256(bytes([3]) * 16 + key + (4).to_bytes(8, "big")).digest()[:16]
    card = verify_envelope(vectors["card"])[0]
    assert card[:2] == [key, bytes([3]) * 16]
    ratings, ratings_digest, ratings_sig = verify_envelope(vectors["ratings"])
    assert card[11] == ratings_digest
    root, chunk = bytes.fromhex(vectors["chunk_root"]), bytes.fromhex(vectors["chunk"])
    assert card[17] == hashlib.sha256(root).digest()[:16]
    header, *root_fields = msgspec.msgpack.decode(root)
    anchor = zlib.crc32(msgspec.msgpack.encode(ratings[4][0])).to_bytes(4, "big")
    assert root_fields == [ratings_sig, 2, anchor + hashlib.sha256(chunk).digest()[:12]]
    assert msgspec.msgpack.decode(header + chunk) == ratings
    blocked_hashes = msgspec.msgpack.decode(card[14][1])[3]
    assert blocked_hashes == hashlib.sha256(key + card[3].to_bytes(8, "big") + b"a" * 26).digest()[:4]
    invitation, invitation_digest, _ = verify_envelope(vectors["invitation"])
    admission, admission_digest, _ = verify_envelope(vectors["admission"])
    request, _, request_sig = verify_envelope(vectors["request"])
    assert admission[:5] == [key, scope, invitation[2] + 1, request[0], invitation_digest[:16]]
    verify_dsse(invitation[3], admission[5], "application/vnd.likemind.claim.v2", admission[4] + admission[3])
    assert request[5][4] == hashlib.sha256(invitation_digest[:16] + admission_digest[:16]).digest()[:16]
    table_digest = hashlib.sha256(struct.pack("<3q", vectors["short_id"], card[3], 1)).digest()[:16]
    reply = verify_envelope(vectors["reply"])[0]
    assert reply[1:4] == [scope, bytes(16), request_sig[:16]]
    assert reply[5][:3] == [2, True, table_digest]
