"""Summarises the state of a peer and of its network."""

import datetime
from dataclasses import dataclass

from likemind.peer.services.peer import Peer
from likemind.peer.services.readiness import NEXT_STEP, Readiness, get_readiness
from likemind.peer.services.withdrawals import Withdrawal, get_withdrawal
from likemind.peer.storage.contact_log import ContactLog
from likemind.peer.storage.daemon_info import DaemonInfo, read_daemon_info


@dataclass
class PeerStatus:
    """The state of the peer and of its network."""

    peer: str
    """This peer's id."""
    name: str | None
    """The owner's display name."""
    network: str
    """The network's id, in hexadecimal."""
    open: bool
    """Whether anyone may join the network."""
    state: Readiness
    """`ready`, or the reason why the peer cannot recommend yet."""
    next: str | None
    """What the owner can do about `state`."""
    daemon: DaemonInfo | None
    """The running daemon, if there is one."""
    reviews: int
    """The number of the owner's reviews."""
    pending: int
    """The number of reviews that wait for the owner's approval."""
    shared_ratings: int
    """The number of published ratings."""
    keywords: int
    """The number of published keywords."""
    neighbours: int
    """The number of members whose cards this peer holds."""
    rated_neighbours: int
    """The number of members whose ratings this peer holds."""
    last_answer: datetime.datetime | None
    """When a member last replied to this peer."""
    last_caller: datetime.datetime | None
    """When a member last called this peer."""
    last_failure: str | None
    """Why the latest gossip round reached nobody, or null if it reached a member."""
    withdrawal: Withdrawal | None
    """How many members have the owner's latest withdrawal. Null if nothing was ever withdrawn."""


def get_status(peer: Peer) -> PeerStatus:
    snapshot, contacts, readiness = peer.snapshot, ContactLog.load(peer.database), get_readiness(peer)
    network, card = peer.account.invite.network, snapshot.owner.card
    return PeerStatus(
        peer=snapshot.owner.peer,
        name=peer.settings.name if card.is_empty else card.name,  # the settings are slow to load
        network=network.id.hex(),
        open=network.is_open,
        state=readiness,
        next=NEXT_STEP[readiness],
        daemon=read_daemon_info(peer.home),
        reviews=len(peer.reviews.all),
        pending=sum(review.pending for review in peer.reviews.all.values()),
        shared_ratings=snapshot.owner.summary.rating_count,
        keywords=len(card.keywords),
        neighbours=sum(not member.card.is_empty for member in snapshot.members),
        rated_neighbours=sum(member.size > 0 for member in snapshot.members),
        last_answer=_convert_timestamp(contacts.last_answer),
        last_caller=_convert_timestamp(contacts.last_caller),
        last_failure=contacts.last_failure,
        withdrawal=get_withdrawal(peer),
    )


def _convert_timestamp(seconds: float | None) -> datetime.datetime | None:
    return None if seconds is None else datetime.datetime.fromtimestamp(int(seconds), datetime.UTC)
