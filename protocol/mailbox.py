"""The plaintext of a mailbox file's sections. `mailbox_cipher` encrypts them."""

from typing import Annotated, ClassVar

from msgspec import Meta

from likemind.protocol import limits
from likemind.protocol.envelope import Envelope, Payload
from likemind.protocol.membership import Ticket
from likemind.protocol.messages import HeldVersion, ShortId
from likemind.protocol.records import Records
from likemind.protocol.wire import Bytes16, Count, WireStruct


class TicketRefusal(WireStruct, frozen=True):
    invitation: Bytes16
    """The id of the ticket's invitation, so that the refusal does not apply to a later invite."""
    cause: Annotated[str, Meta(max_length=200)]


class Manifest(Payload, frozen=True):
    """Names and dates a file's author. A blocked reader or a non-member gets no `held` or `readers`."""

    TYPE: ClassVar[str] = "application/vnd.likemind.manifest.v2"
    MAX_BYTES: ClassVar[int] = 2**20

    time: Count
    ticket: Ticket | None = None
    """Present while the author is not a member."""
    held: Annotated[tuple[tuple[ShortId, HeldVersion], ...], Meta(max_length=limits.MAX_LISTED + 1)] = ()
    """The cards that the author holds, which acknowledges them."""
    readers: Annotated[tuple[ShortId, ...], Meta(max_length=limits.MAX_MAILBOX_READERS)] = ()
    """Those who can read the author's own records in this file. Others forward them to the rest."""
    digest: Bytes16 | None = None
    """Of everything in the file but `time`, so that the author rewrites it only after a change."""
    refusal: TicketRefusal | None = None
    """Why the author did not admit the reader."""


class Section(WireStruct, frozen=True):
    """Everything in a file that has one set of readers. Each part carries its own signature."""

    manifest: Envelope | None = None
    membership: tuple[Envelope, ...] = ()
    blocklists: tuple[Envelope, ...] = ()
    records: tuple[Records, ...] = ()


class Base(WireStruct, frozen=True):
    """The only section of a base file: the ratings to which the chunks in the main file apply."""

    ratings: Envelope
    readers: Bytes16
    """Opaque to others. It tells the author whether the file is encrypted for the present readers."""
