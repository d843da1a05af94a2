"""Homes of three sizes, for the benchmarks of the features and of the page."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.homes import Users, create_full_home, generate_heavy_users, load_light_users
from benchmarks.timing import get_data_directory
from likemind.peer.items.review import Review
from likemind.peer.services.invites import invite_from
from likemind.peer.services.peer import Peer
from likemind.peer.storage.home import Home
from likemind.protocol.envelope import sign_payload
from likemind.protocol.identity import Identity
from likemind.protocol.membership import Admission
from likemind.simulations.datasets import load_users

LARGE_LIBRARY_SIZE, LARGE_CLUB_SIZE = 4000, 30
INVITE_SETTINGS = {"advertise": ["127.0.0.1:7447"]}  # an invite needs an address; nothing dials it
_ABSENT_MEMBER_COUNT = 16  # they have no records, so removing and blocking them leaves the table as it is
_MAX_MEMBER_TEXTS = 20  # encoding more would only slow the set-up


def load_libraries(name: str) -> list[Sequence[Review]]:
    """Return the real libraries of books or films, smallest first."""
    return sorted(load_users(get_data_directory() / "clubs" / f"{name}.jsonl.gz").values(), key=len)


def select_small_club() -> Users:
    libraries = load_libraries("books")
    start = len(libraries) * 2 // 3
    return {str(index): libraries[start + index] for index in range(3)}


def generate_large_club() -> Users:
    """Each member's library is pooled from real ones, of books and films."""
    libraries, rng, users = [*load_libraries("books"), *load_libraries("films")], random.Random(0), {}
    for index in range(1 + LARGE_CLUB_SIZE):
        pooled = {review.item: review for own in rng.sample(libraries, 40) for review in own[:400]}
        reviews = list(pooled.values())[:LARGE_LIBRARY_SIZE]
        texts = set(
            [review.item for review in reviews if review.text][: _MAX_MEMBER_TEXTS if index else None]
        )
        users[str(index)] = [r if r.item in texts else replace(r, text="") for r in reviews]
    return users


CLUBS: dict[str, Callable[[], Users]] = {
    "Club of 3": select_small_club,
    "Full tables": lambda: generate_heavy_users(load_light_users()),
    "Ten times": generate_large_club,
}


def create_club_home(path: Path, users: Users) -> Path:
    """As `create_full_home`, with a list of members, and with a fifth of the owner's reviews pending."""
    owner, reviews = next(iter(users.items()))
    reviews = [replace(r, pending=index % 5 == 0 and r.is_shared) for index, r in enumerate(reviews)]
    with Peer.open(Home(create_full_home(path, {**users, owner: reviews})), INVITE_SETTINGS) as peer:
        keys = [member.card.author for member in peer.snapshot.members]
        keys += [Identity(bytes([255, number]) * 16).key for number in range(_ABSENT_MEMBER_COUNT)]
        invite, identity = invite_from(peer), Identity(peer.account.seed)
        with peer.edit_membership(needs_node=True) as signer:
            now = time.time()
            header = identity.key, signer.log.network.scope, signer.log.compute_issue_time(now)
            admissions = (Admission(*header, key, invite.id, invite.create_ticket(key).proof) for key in keys)
            signer.log = signer.log.merge_envelopes([sign_payload(identity, one) for one in admissions], now)
    return path
