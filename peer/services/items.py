"""Search and details over the items of the owner and the neighbours. No peer is asked about any of them."""

from typing import TYPE_CHECKING, Any

from likemind.peer.errors import NotFoundError
from likemind.peer.services.item_results import (
    ItemDescription,
    ItemDetails,
    ItemMatch,
    ItemPage,
    ItemReader,
    ItemSummary,
    MatchName,
)
from likemind.peer.services.peer import Peer

# Imported on first use: the command line imports this module even when it only calls a daemon.
if TYPE_CHECKING:
    from likemind.peer.items.work import Work
    from likemind.peer.services.local_view import LocalView

_MATCH_NAMES: tuple[MatchName, ...] = ("typo", "prefix", "words", "title")
"""By `SearchQuality`."""


def search_items(peer: Peer, query: str, n: int = 10, offset: int = 0, *, own_only: bool = False) -> ItemPage:
    """Return the item that `query` is an id of, or else those whose descriptions match it."""
    import numpy as np

    from likemind.peer.items.search import search_table

    view, reviews = peer.recommendations.get_local_view(), peer.reviews.all
    if variant := view.matcher.find_variant(peer.reviews.get_current_id(query)):
        matches = [(variant[0], "id")] if variant[0] in reviews or not own_only else []
        page, total = matches[offset : offset + n], len(matches)
    else:
        found = search_table(view.matcher.table, query, reviews if own_only else None)
        is_own = found.index.build_mask(reviews)[found.indices]
        # The sort is stable, and `found` is in the order of the ids.
        order = np.lexsort((-view.reader_counts.array[found.indices], ~is_own, -found.array))
        items = found.index.get_ids(found.indices[order[offset : offset + n]])
        page, total = [(item, _MATCH_NAMES[found[item]]) for item in items], len(found)
    return ItemPage([_summarise_item(ItemMatch, peer, view, item, match=name) for item, name in page], total)


def get_item(peer: Peer, item: str) -> ItemDetails:
    view = peer.recommendations.get_local_view()
    local_id, _ = find_item(peer, view, item)
    readers = [
        ItemReader(profile.peer, view.member_names[profile.peer], stars)
        for profile, stars in view.list_readers(local_id)
    ]
    return _summarise_item(
        ItemDetails,
        peer,
        view,
        local_id,
        readers=sorted(readers, key=lambda reader: (-(reader.rating or 0), reader.peer)),
        series_items=[
            _summarise_item(ItemSummary, peer, view, one) for one in view.matcher.list_series(local_id)
        ],
        descriptions=[
            ItemDescription.from_item(description, aliases=list(description.aliases))
            for description in view.matcher.describe_variants(local_id)
        ],
    )


def find_item(peer: Peer, view: LocalView, item: str) -> tuple[str, Work]:
    """Return the local id and the description that the id `item` names."""
    if variant := view.matcher.find_variant(peer.reviews.get_current_id(item)):
        return variant
    raise NotFoundError(f"neither you nor a neighbour has an item with the id {item!r}")


def _summarise_item[S: ItemSummary](
    result_type: type[S], peer: Peer, view: LocalView, local_id: str, **fields: Any
) -> S:
    title, review = view.matcher.get_series_work(local_id).title, peer.reviews.all.get(local_id)
    return result_type.from_item(
        view.matcher.describe_items([local_id])[local_id],
        series=title.series_name if title else None,
        position=title.position if title and title.series else None,
        status=review.status if review else None,
        rating=review.rating if review else None,
        reader_count=view.reader_counts[local_id],
        **fields,
    )
