"""One item id for each work, in a data set whose ids were derived from titles."""

from collections.abc import Sequence
from copy import replace
from itertools import count

from likemind.peer.items.item_ids import is_matchable
from likemind.peer.items.match_table import match_items
from likemind.peer.items.matching import map_held_ids
from likemind.peer.items.review import Review
from likemind.peer.items.work import parse_work
from likemind.recommender.profile import ItemMetadata
from likemind.simulations.datasets.types import ReviewsByUser


def unify_item_ids(*parts: ReviewsByUser) -> list[ReviewsByUser]:
    """Match items across all users of all `parts`, as a peer matches its neighbours' items.

    Without it, a central model would take two editions for two items. A data set's own ids do not change.
    Of a user's reviews that become one item, the last is kept.
    """
    libraries = [[review.description for review in reviews] for users in parts for reviews in users.values()]
    if not any(is_matchable(item) for items in libraries for item in items):
        return list(parts)
    table, holder_indices = match_items((f"user {n}", items) for n, items in enumerate(libraries)), count()

    def rename_items(reviews: Sequence[Review]) -> list[Review]:
        ids = map_held_ids(table, next(holder_indices))
        renamed = (replace(review, item=ids[review.item]) for review in reviews)
        return list({review.item: review for review in renamed}.values())

    return [{user: rename_items(reviews) for user, reviews in users.items()} for users in parts]


def collect_metadata(users: ReviewsByUser) -> dict[str, ItemMetadata]:
    """Return each item's metadata, from a description that names its series if there is one."""
    metadata: dict[str, ItemMetadata] = {}
    for review in (review for reviews in users.values() for review in reviews):
        if review.item not in metadata or not metadata[review.item].series:
            metadata[review.item] = parse_work(review.description).metadata
    return metadata
