"""Each user as a member of a simulated network: a key, an invite and published records."""

import copy
import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

from likemind.peer.errors import InputError
from likemind.peer.gossip.publication import Publication
from likemind.peer.items.review import Review
from likemind.peer.services.models import ModelLoader
from likemind.peer.services.publication_builder import PublicationBuilder
from likemind.peer.storage.account import Account
from likemind.protocol import limits
from likemind.protocol.address import Address, Contact
from likemind.protocol.identity import Identity
from likemind.protocol.invite import Invite
from likemind.protocol.network import Network
from likemind.protocol.records import Records
from likemind.simulations.cluster import Cluster
from likemind.simulations.datasets.types import ReviewsByUser
from likemind.simulations.network.attackers import build_attacker_publications
from likemind.simulations.network.fault_schedule import FaultSchedule
from likemind.simulations.network.plan import Plan
from likemind.simulations.progress import ProgressCallback

EPOCH = 1_800_000_000.0  # when every simulation starts
_USERS_PER_TASK = 200

get_publisher = cache(ModelLoader)


@dataclass(frozen=True)
class SimulatedMember:
    user: str
    number: int
    """In the order of the invites."""
    is_honest: bool
    reviews: Sequence[Review]
    codes: Mapping[str, bytes]
    seed: bytes
    invite: Invite
    records: Records


def create_members(
    users: ReviewsByUser, plan: Plan, cluster: Cluster, progress: ProgressCallback
) -> list[SimulatedMember]:
    if not users:
        raise InputError("a network needs at least one user")
    names = sorted(users)
    batches = [
        {user: users[user] for user in names[start : start + _USERS_PER_TASK]}
        for start in range(0, len(names), _USERS_PER_TASK)
    ]
    publications: dict[str, Publication] = {}
    codes: dict[str, dict[str, bytes]] = {}
    for batch in cluster.map(partial(_build_publications, plan), batches, "Publishing", progress):
        for user, published in batch.items():
            publications[user], codes[user] = published
    rng = random.Random(f"{plan.seed} people")
    for user, attack in build_attacker_publications(plan.scenario, publications, rng).items():
        account = _create_account(plan, user)
        publications[user] = replace(attack, pin=account.pin, addresses=account.addresses or ())

    invited = rng.sample(list(publications), len(publications))
    faults = FaultSchedule(plan, len(invited))
    simulated: list[SimulatedMember] = []
    members: list[Contact] = []
    reachable: list[Contact] = []
    for number, user in enumerate(invited):
        account, publication = _create_account(plan, user), publications[user]
        identity, network = Identity(account.seed), account.invite.network
        simulated.append(
            SimulatedMember(
                user=user,
                number=number,
                is_honest=user in users,
                reviews=users.get(user, ()),
                codes=codes.get(user, {}),
                seed=account.seed,
                invite=Invite(network, _select_invite_contacts(members, reachable, rng)),
                records=publication.issue_records(identity, network, 0, EPOCH),
            )
        )
        members.append(Contact(identity.key, publication.pin, publication.addresses))
        if faults.accepts_calls[number]:
            reachable.append(members[-1])
    return simulated


def _select_invite_contacts(
    members: Sequence[Contact], reachable: Sequence[Contact], rng: random.Random
) -> tuple[Contact, ...]:
    """As `likemind invite` gives them: the inviter, and some members that answer calls."""
    if not members:
        return ()
    others = rng.sample(reachable, min(len(reachable), limits.MAX_INVITE_CONTACTS - 1))
    return tuple(dict.fromkeys([rng.choice(members), *others]))


def _build_publications(plan: Plan, users: ReviewsByUser) -> dict[str, tuple[Publication, dict[str, bytes]]]:
    models = get_publisher(plan.settings)
    builder = PublicationBuilder(copy.replace(plan.settings, public_ratings=True), models)
    texts = {user: [review for review in users[user] if review.text and plan.codes] for user in users}
    encoded = iter(models.encode_reviews([review for reviews in texts.values() for review in reviews]))
    published = {}
    for user, reviews in users.items():
        codes = {review.item: row for review, row in islice(encoded, len(texts[user]))}
        published[user] = builder.build_publication(_create_account(plan, user), reviews, codes), codes
    return published


@cache
def _derive_network(seed: int) -> Network:
    """Open, so that no peer holds a list of all members. Every member publishes its ratings to anyone."""
    return Network(_derive_secret(seed, "network")[:16], None)


def _derive_secret(seed: int, purpose: str) -> bytes:
    return hashlib.sha256(f"{seed} {purpose}".encode("utf-8", "surrogatepass")).digest()


def _create_account(plan: Plan, user: str) -> Account:
    secret = partial(_derive_secret, plan.seed)
    return Account(
        seed=secret(f"key of {user}"),
        tls_key="",
        certificate=secret(f"certificate of {user}"),
        invite=Invite(_derive_network(plan.seed), ()),
        addresses=(Address(f"{secret(f'host of {user}').hex()[:8]}.invalid", 7447),),
    )
