"""How members reach this peer: the network's relay, and the contacts that an invite names."""

from dataclasses import dataclass

from msgspec.structs import replace

from likemind.peer.errors import InputError
from likemind.peer.services.peer import Peer
from likemind.peer.storage.contact_log import ContactLog
from likemind.peer.storage.daemon_info import read_daemon_info
from likemind.peer.storage.listener import ListenerSettings
from likemind.peer.transport.relay import get_usable_relay
from likemind.protocol import limits
from likemind.protocol.address import Address, Contact
from likemind.protocol.relay import RELAY_NOTICE, parse_relay


@dataclass
class RelayChoice:
    """The relay through which members in different homes connect."""

    relay: str | None
    """`public` for a relay of iroh's makers, a URL, or `off`. Null, like `off`, if nobody was asked."""
    notice: str = RELAY_NOTICE
    """One sentence on what a relay's operator can see. Show it before asking."""


def validate_relay(text: str) -> str:
    try:
        return parse_relay(text)
    except ValueError as error:
        raise InputError(str(error)) from None


def set_relay(peer: Peer, text: str) -> None:
    """Store the choice, which this peer's card and later invites carry."""
    with peer.account_lock:
        peer.update_account(invite=replace(peer.account.invite, relay=validate_relay(text)))


def select_invite_contacts(peer: Peer) -> tuple[Contact, ...]:
    """Return the owner's contact, then members that can admit a joiner while the owner is offline.

    No address comes from memory: the owner's are computed now, and a member's are those of its latest card.
    """
    snapshot, contact_log, settings = peer.snapshot, ContactLog.load(peer.database), peer.settings
    addresses = get_current_addresses(peer)
    relay = get_usable_relay(peer.account, settings) if addresses else None
    cards = {member.card.author: member.card for member in snapshot.members}
    if cards:
        remembered_keys = [contact.key for contact in contact_log.reached]
        by_last_heard = sorted(
            snapshot.members, key=lambda m: -(contact_log.get_member(m.peer).last_heard or 0)
        )
        keys = dict.fromkeys([*remembered_keys, *(member.card.author for member in by_last_heard)])
        candidates = [cards[key].contact for key in keys if key in cards and not cards[key].is_empty]
    else:  # the peer has met nobody yet
        candidates = list(peer.account.invite.contacts)
    others = [
        contact
        for contact in candidates
        if (contact.addresses or contact.relay or settings.mailbox)
        and contact.key != snapshot.owner.card.author
        and peer.membership_log.member_list.exclusions.get(contact.key) is None
        and not peer.account.has_blocked(contact.key)
    ]
    if not (addresses or others or settings.mailbox) and peer.membership_log.is_member(
        snapshot.owner.card.author
    ):
        raise InputError(
            "this peer has no address, mailbox or reachable member yet: start `likemind serve` first"
        )
    own = Contact(snapshot.owner.card.author, peer.account.pin, addresses, relay)
    return (own, *others)[: limits.MAX_INVITE_CONTACTS]


def get_current_addresses(peer: Peer) -> tuple[Address, ...]:
    """Return the addresses of the running daemon, or else those that it would have if it were started now."""
    from likemind.peer.transport.addresses import get_advertised_addresses, is_on_this_machine

    settings = peer.settings
    if info := read_daemon_info(peer.home):
        return get_advertised_addresses(settings, Address.parse(info.listen) if info.listen else None)
    # Assume the last daemon's flags, unless the settings or the interfaces have changed since.
    last_run = ListenerSettings.load(peer.database)
    if (
        last_run
        and last_run.configured == (settings.listen, settings.advertise)
        and is_on_this_machine(last_run.listen)
    ):
        settings = replace(settings, listen=last_run.listen, advertise=last_run.advertise)
    return get_advertised_addresses(settings)
