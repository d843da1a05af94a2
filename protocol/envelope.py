"""The one signed format: DSSE, which signs a payload's exact bytes under its type."""

import hashlib
from typing import Annotated, ClassVar

from msgspec import Meta

from likemind.protocol.errors import ProtocolError
from likemind.protocol.identity import Identity, verify_signature
from likemind.protocol.wire import Bytes16, Bytes32, Bytes64, WireStruct, decode, encode

REQUEST_TYPE = "application/vnd.likemind.request.v2"
REPLY_TYPE = "application/vnd.likemind.reply.v2"


class Payload(WireStruct, frozen=True):
    """Anything signed names its author and network."""

    TYPE: ClassVar[str]
    MAX_BYTES: ClassVar[int]

    author: Bytes32
    network: Bytes16


class Envelope(WireStruct, frozen=True):
    payload_type: Annotated[str, Meta(max_length=64)]
    payload: bytes
    sig: Bytes64

    def parse[P: Payload](self, structure: type[P]) -> P:
        """Decode the payload without verifying it, so that cheap checks can precede the cryptography."""
        if self.payload_type != structure.TYPE:
            raise ProtocolError(f"expected {structure.TYPE}: the sender may run another version")
        return decode(self.payload, structure, structure.MAX_BYTES)

    def verify(self, author: bytes) -> None:
        verify_signature(author, self.sig, encode_for_signing(self.payload_type, self.payload))

    def compute_digest(self) -> bytes:
        """Covers `sig`, which only the author can make, so nobody can test guesses at the payload."""
        return hashlib.sha256(self.sig + self.payload).digest()


def encode_for_signing(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding. For a message, it holds the SHA-256 of `payload` in its place."""
    if payload_type in (REQUEST_TYPE, REPLY_TYPE):
        # Ed25519 hashes its input three times with SHA-512, and messages carry all the bytes of gossip.
        payload = hashlib.sha256(payload).digest()
    name = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(name), name, len(payload), payload)


def sign_payload(identity: Identity, payload: Payload) -> Envelope:
    data = encode(payload)
    return Envelope(payload.TYPE, data, identity.sign(encode_for_signing(payload.TYPE, data)))
