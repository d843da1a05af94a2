"""Compares the owner's ratings with one neighbour's."""

from dataclasses import dataclass

from likemind.peer.errors import NotFoundError
from likemind.peer.services.peer import Peer
from likemind.peer.services.results import ItemResult

MIN_FAVOURITE_STARS = 4
MAX_AGREEMENT_STARS = 0.5
MIN_DISAGREEMENT_STARS = 1.5
_MIDDLE_STARS = 3


@dataclass
class ComparedItem(ItemResult):
    """An item that the neighbour has rated."""

    rating: float
    """The neighbour's stars."""
    own_rating: float | None
    """The owner's stars. Null for a favourite."""
    wanted: bool
    """Whether the item is on the owner's wanted list."""


@dataclass
class ComparedItemList:
    """The first items of one part of a comparison."""

    items: list[ComparedItem]
    """At most `n` items."""
    total: int
    """The number of items in that part."""


@dataclass
class TasteComparison:
    """The owner's and one neighbour's ratings, side by side. It uses private reviews, and stays local."""

    common: int
    """The number of items that both have rated."""
    favourites: ComparedItemList
    """Items with at least 4 of the neighbour's stars that the owner has not read or dismissed, best first."""
    agreements: ComparedItemList
    """Items whose two ratings are at most half a star apart, the strongest opinions first."""
    disagreements: ComparedItemList
    """Items whose two ratings are at least 1.5 stars apart, the furthest apart first."""


def compare_taste(peer: Peer, peer_id: str, count: int = 10) -> TasteComparison:
    view, reviews = peer.recommendations.get_local_view(), peer.reviews.all
    if peer_id not in view.member_names:
        raise NotFoundError(f"{peer_id[:40]!r} is no neighbour's id: `likemind neighbours` lists them")
    profile = view.neighbour_profiles.get(peer_id)
    ratings = {item: stars for item, stars in sorted(profile.ratings.items()) if stars} if profile else {}
    own = {
        item: stars for item, stars in view.neighbourhood.owner.ratings.items() if stars and item in ratings
    }
    wanted = view.neighbourhood.wanted

    def build_list(items: list[str]) -> ComparedItemList:
        descriptions = view.matcher.describe_items(items[:count])
        page = [
            ComparedItem.from_item(
                descriptions[item], rating=ratings[item], own_rating=own.get(item), wanted=item in wanted
            )
            for item in items[:count]
        ]
        return ComparedItemList(page, len(items))

    favourites = [
        item
        for item, stars in ratings.items()
        if stars >= MIN_FAVOURITE_STARS
        and (item in wanted or not (item in reviews or item in view.covered_items))
    ]
    differences = {item: abs(stars - ratings[item]) for item, stars in own.items()}
    agreements = [item for item in own if differences[item] <= MAX_AGREEMENT_STARS]
    disagreements = [item for item in own if differences[item] >= MIN_DISAGREEMENT_STARS]
    return TasteComparison(
        len(own),
        build_list(sorted(favourites, key=lambda item: (-ratings[item], -view.reader_counts[item]))),
        build_list(sorted(agreements, key=lambda item: -abs(own[item] + ratings[item] - 2 * _MIDDLE_STARS))),
        build_list(sorted(disagreements, key=lambda item: -differences[item])),
    )
