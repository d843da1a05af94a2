"""What leaves the peer, and withholding keywords."""

from typing import Annotated

from msgspec import Meta

from likemind.peer.api.operation import describe, register_operation
from likemind.peer.services import sharing
from likemind.peer.services.peer import Peer
from likemind.peer.services.sharing import PublishedRecords
from likemind.protocol.item import Label, Title

Keyword = Annotated[Label, describe("The keyword, in any case.")]
RatingCount = Annotated[int, Meta(ge=0, le=10**9)]


def _get_version(peer: Peer, **arguments: object) -> object:
    return peer.snapshot.owner, peer.reviews.revision, peer.account


@register_operation("GET", "/v1/shared", get_version=_get_version)
def get_published_records(
    peer: Peer,
    q: Annotated[
        Title, describe("Words that must each be in a rating's title or creator, in any case.")
    ] = "",
    n: Annotated[RatingCount | None, describe("The most ratings to return. The default is all.")] = None,
) -> PublishedRecords:
    """Show exactly what leaves this peer, read back from its signed records.

    `q` and `n` shorten only the list `ratings`.
    """
    return sharing.get_published_records(peer, q, n)


@register_operation("PUT", "/v1/withheld/{keyword}")
def withhold_keyword(peer: Peer, keyword: Keyword) -> None:
    """Keep a keyword out of the signature."""
    sharing.set_withheld(peer, keyword, True)


@register_operation("DELETE", "/v1/withheld/{keyword}")
def release_keyword(peer: Peer, keyword: Keyword) -> None:
    """Allow a withheld keyword in the signature again."""
    sharing.set_withheld(peer, keyword, False)
