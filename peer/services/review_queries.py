"""Searches and exports the owner's reviews, and adds the values computed from their text."""

import datetime
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from likemind.peer.items.review import Review, Status
from likemind.peer.services.criteria import ExplainedCode, explain_codes, get_codes, get_rated_codes
from likemind.peer.services.peer import Peer
from likemind.peer.services.results import ItemResult


@dataclass
class OwnReview(ItemResult):
    """One of the owner's reviews."""

    aliases: tuple[str, ...]
    """Other identifiers of the item, such as ISBNs."""
    rating: float | None
    """Stars from 1 to 5."""
    text: str
    """The review's text. It is never published."""
    date: datetime.date | None
    """The review's date. It is never published."""
    criteria: dict[str, float]
    """The owner's sub-ratings by name."""
    private: bool
    """Whether the review is excluded from the published keywords, ratings and codes."""
    pending: bool
    """Whether the review is not published until the owner approves it."""
    status: Status
    """Only `done` is published, and only `wanted` is still recommended."""
    shelves: tuple[str, ...]
    """The shelves and tags that the item has where it was imported from. They are never published."""
    codes: list[int] | None
    """The latent codes of the text, in the order of `GET /v1/criteria`."""
    suggested_rating: float | None
    """Stars estimated from the text of an unrated review, on the owner's scale. They are never published."""
    explained_codes: list[ExplainedCode] | None = None
    """The codes that are not neutral, with the phrases that set them. Null in a list of reviews."""


@dataclass
class ReviewPage:
    """Part of a list of reviews."""

    reviews: list[OwnReview]
    """The reviews on this page."""
    total: int
    """The number of matching reviews on all pages."""
    next_offset: int | None
    """The `offset` of the next page, or null on the last."""


_STORED_FIELDS = [name for name in Review.__struct_fields__ if name in OwnReview.__dataclass_fields__]


def list_reviews(peer: Peer, query: str, status: Status | None, count: int, offset: int) -> ReviewPage:
    reviews = (review for review in peer.reviews.all.values() if status in (None, review.status))
    matches, end = search_reviews(reviews, query), offset + count
    next_offset = end if end < len(matches) else None
    return ReviewPage(annotate_reviews(peer, matches[offset:end]), len(matches), next_offset)


def search_reviews(reviews: Iterable[Review], query: str) -> list[Review]:
    """Return those with each word of `query` in their id, title, creator or text, newest first."""
    words = query.casefold().split()
    matches = (review for review in reviews if not words or _contains_words(review, words))
    return sorted(matches, key=lambda review: (-(review.date or datetime.date.min).toordinal(), review.item))


def annotate_reviews(peer: Peer, reviews: Sequence[Review]) -> list[OwnReview]:
    """Add each review's latent codes, and a suggested rating if it has no stars."""
    model, codes_by_item = peer.models.latent_model, get_codes(peer, reviews)
    unrated = [review.item for review in reviews if not review.rating and codes_by_item.get(review.item)]
    rows = [list(codes_by_item[item]) for item in unrated]
    estimates = model.suggest_ratings(rows, get_rated_codes(peer) if rows else None).tolist()
    estimates_by_item = dict(zip(unrated, estimates, strict=True))
    results = []
    for review in reviews:
        codes = list(codes_by_item.get(review.item, b"")) or None
        estimate = estimates_by_item.get(review.item, math.nan)
        fields = {name: getattr(review, name) for name in _STORED_FIELDS}
        suggested_rating = None if math.isnan(estimate) else round(estimate, 1)
        results.append(OwnReview(**fields, codes=codes, suggested_rating=suggested_rating))
    return results


def explain_review(peer: Peer, review: Review) -> OwnReview:
    """Annotate `review`, and add the phrases that set its codes."""
    return replace(annotate_reviews(peer, [review])[0], explained_codes=explain_codes(peer, review.text))


def export_reviews(reviews: Iterable[Review]) -> bytes:
    """Encode `reviews` as JSON Lines, sorted by item id."""
    from likemind.peer.importers.sites.spreadsheet import encode_export_line

    return b"".join(map(encode_export_line, sorted(reviews, key=lambda review: review.item)))


def _contains_words(review: Review, words: Sequence[str]) -> bool:
    text = "\n".join([review.item, review.title or "", review.creator or "", review.text]).casefold()
    return all(word in text for word in words)
