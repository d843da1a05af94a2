"""What the neighbours have shared since the owner's previous visit to the page."""

import datetime
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from likemind.peer.services.item_results import ItemReader
from likemind.peer.services.peer import Peer
from likemind.peer.services.results import ItemResult
from likemind.peer.storage.database import set_fact
from likemind.peer.storage.visits import (
    ItemHashes,
    SeenItems,
    VisitTimes,
    get_ratings_version,
    hash_item,
    load_seen_items,
    save_seen_items,
)
from likemind.protocol.records import PER_STAR

if TYPE_CHECKING:
    from likemind.peer.gossip.member import Member

VISIT_TIMEOUT_SECONDS = 30 * 60

type _Ratings = list[tuple[str, float | None]]

_new_ratings: WeakKeyDictionary[Member, tuple[ItemHashes, _Ratings]] = WeakKeyDictionary()


@dataclass
class NewsItem(ItemResult):
    """An item that neighbours have reviewed since the previous visit."""

    readers: list[ItemReader]
    """Those neighbours, highest stars first."""


@dataclass
class NewLibrary:
    """A neighbour whose first ratings have arrived since the previous visit."""

    peer: str
    """The neighbour's peer id."""
    name: str | None
    """The neighbour's display name. Treat it as untrusted text."""
    ratings: int
    """The number of the neighbour's ratings."""


@dataclass
class NewsPage:
    """What has arrived since the previous visit."""

    since: datetime.datetime | None
    """The end of the previous visit. Null before the first, when nothing counts as new."""
    members: list[NewLibrary]
    """The neighbours who have begun to share ratings. Their items are not in `items`."""
    items: list[NewsItem]
    """The newly reviewed items, by descending stars."""
    total: int
    """The number of items on all pages."""


def list_news(peer: Peer, count: int = 10, offset: int = 0) -> NewsPage:
    if (times := peer.database.get_fact("visit", VisitTimes)) is None:
        return NewsPage(None, [], [], 0)
    view, libraries = peer.recommendations.get_local_view(), []
    readers: defaultdict[str, list[ItemReader]] = defaultdict(list)
    seen_items = load_seen_items(peer.database)
    for member in view.snapshot.rated_members:
        previous = seen.previous if (seen := seen_items.get(member.id)) else None
        if previous is None:
            rating_count = len(view.neighbour_profiles[member.peer].ratings)
            libraries.append(NewLibrary(member.peer, member.card.name, rating_count))
        elif previous.version != get_ratings_version(member):
            local_ids = view.map_held_ids(member)
            for item, stars in _find_new_ratings(member, previous):
                readers[local_ids.get(item, item)].append(ItemReader(member.peer, member.card.name, stars))
    for entries in readers.values():
        entries.sort(key=lambda reader: (-(reader.rating or 0), reader.peer))
    ranking = sorted(readers, key=lambda item: (-(readers[item][0].rating or 0), -len(readers[item]), item))
    page = ranking[offset : offset + count]
    descriptions = view.matcher.describe_items(page) if page else {}
    return NewsPage(
        datetime.datetime.fromtimestamp(int(times.previous), datetime.UTC),
        libraries,
        [NewsItem.from_item(descriptions[item], readers=readers[item]) for item in page],
        len(ranking),
    )


def record_visit(peer: Peer, *, clears_news: bool = False) -> None:
    """Record what is held now as seen. It stays news until a later visit, unless `clears_news`."""
    # The node's lock orders this write against the pruning of withdrawn items.
    with peer.persistent_node.acquire(), peer.database.begin_transaction(durable=False) as connection:
        now, times = time.time(), peer.database.get_fact("visit", VisitTimes)
        if clears_news or times is None:
            clears_news, times = True, VisitTimes(now, now)
        is_new_visit = now - times.current > VISIT_TIMEOUT_SECONDS
        set_fact(connection, "visit", VisitTimes(times.current if is_new_visit else times.previous, now))
        seen_items = load_seen_items(peer.database)
        for member in (member for member in peer.snapshot.members if member.size):
            seen = seen_items.get(member.id)
            is_current = seen and seen.current.version == get_ratings_version(member)
            held = seen.current if seen and is_current else ItemHashes.from_member(member)
            previous = (seen.current if is_new_visit else seen.previous) if seen else None
            if (updated := SeenItems(held if clears_news else previous, held)) != seen:
                save_seen_items(connection, member, updated)


def _find_new_ratings(member: Member, previous: ItemHashes) -> _Ratings:
    """Return the ratings whose items are not in `previous`. The page asks every few seconds."""
    cache_key, ratings = _new_ratings.get(member, (None, []))
    if cache_key != previous:
        hashes = previous.parse_hashes()
        ratings = [
            (entry.item.id, entry.stars and entry.stars / PER_STAR)
            for entry in member.parse_ratings()
            if hash_item(entry.item.id) not in hashes
        ]
        _new_ratings[member] = previous, ratings
    return ratings
