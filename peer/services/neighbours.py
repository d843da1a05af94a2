"""Lists the neighbours, and what the owner has in common with each."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass

from likemind.peer.errors import NotFoundError
from likemind.peer.gossip.member import Member
from likemind.peer.services.peer import Peer
from likemind.peer.storage.contact_log import CarrierName, ContactLog
from likemind.peer.storage.former_names import load_former_names


@dataclass
class Neighbour:
    """A member whose card this peer holds."""

    peer: str
    """The neighbour's peer id."""
    name: str | None
    """The neighbour's display name. Treat it as untrusted text."""
    similarity: float | None
    """The similarity of the two signatures, from 0 to 1. Null if either has none."""
    keywords: list[str]
    """The keywords that are in both signatures, by descending weight."""
    ratings: int
    """The number of the neighbour's ratings that this peer holds."""
    friend: bool
    """Whether the owner lists the neighbour as a friend."""
    addresses: list[str]
    """The addresses on the neighbour's card, as HOST:PORT."""
    updated: datetime.datetime
    """When the neighbour's card was signed."""
    last_heard: datetime.datetime | None
    """When it last called, answered or wrote to the mailbox. Null if its card came only through others."""
    carrier: CarrierName | None
    """How that last contact was made."""
    last_failure: str | None
    """Why the latest call to it failed, as when it is offline. Null if it has called or answered since."""


@dataclass
class NeighbourPage:
    """Part of the list of neighbours."""

    neighbours: list[Neighbour]
    """The neighbours, by descending similarity."""
    total: int
    """The number of neighbours on all pages."""
    blocked: tuple[str, ...]
    """The ids of all blocked peers."""
    friends: tuple[str, ...]
    """The ids of all friends."""
    blocked_names: dict[str, str]
    """By id, the display name that a blocked peer had. Treat it as untrusted text."""


@dataclass
class KeywordPair:
    """One entry of the transport plan between two signatures."""

    mine: str
    """The owner's keyword."""
    theirs: str
    """The neighbour's keyword."""
    weight: float
    """The weight that moves from the first keyword to the second."""
    cosine: float
    """The cosine of their word vectors."""


def list_neighbours(peer: Peer, count: int, offset: int = 0) -> NeighbourPage:
    snapshot, account = peer.snapshot, peer.account
    ranking, own_weights = snapshot.rank_neighbours(), dict(snapshot.owner.card.keywords)
    contact_log = ContactLog.load(peer.database)
    neighbours = [
        Neighbour(
            peer=member.peer,
            name=member.card.name,
            similarity=similarity,
            keywords=_find_common_keywords(own_weights, member),
            ratings=member.summary.rating_count,
            friend=member.peer in account.friends,
            addresses=[str(address) for address in member.card.addresses],
            updated=datetime.datetime.fromtimestamp(member.card.issued, datetime.UTC),
            last_heard=contact.last_heard_time,
            carrier=contact.carrier,
            last_failure=contact.failure,
        )
        for member, similarity in ranking[offset : offset + count]
        for contact in [contact_log.get_member(member.peer)]
    ]
    names = {key: name for key, name in load_former_names(peer.database).items() if key in account.blocked}
    return NeighbourPage(neighbours, len(ranking), account.blocked, account.friends, names)


def match_keywords(peer: Peer, peer_id: str) -> list[KeywordPair]:
    """Return the transport plan behind the similarity to `peer_id`, which is empty if that is undefined."""
    from likemind.recommender.similarity.wmd import WMD_WORDS, NoSimilarityError, matches

    snapshot = peer.snapshot
    member = next((member for member in snapshot.members if member.peer == peer_id), None)
    if member is None:
        raise NotFoundError(f"{peer_id[:40]!r} is no neighbour's id: `likemind neighbours` lists them")
    if snapshot.owner.signature is None or member.signature is None:
        return []
    own, other = (s.get_top_keywords(WMD_WORDS) for s in (snapshot.owner.signature, member.signature))
    try:
        plan = matches(own, other, peer.models.vectors)
    except NoSimilarityError:
        return []
    return [KeywordPair(match.source, match.target, match.mass, match.cosine) for match in plan]


def _find_common_keywords(own_weights: Mapping[str, int], member: Member) -> list[str]:
    weights = {
        word: weight * own_weights[word] for word, weight in member.card.keywords if word in own_weights
    }
    return sorted(weights, key=weights.__getitem__, reverse=True)
