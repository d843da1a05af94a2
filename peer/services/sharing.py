"""Reports what leaves the peer, and withholds keywords."""

import datetime
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from likemind.peer.errors import InputError
from likemind.peer.items.review import Review
from likemind.peer.services.peer import Peer
from likemind.peer.services.results import ItemResult
from likemind.peer.storage.account import AccountState
from likemind.protocol import limits
from likemind.protocol.item import Item
from likemind.protocol.records import PER_STAR, Rating
from likemind.recommender.text.signature import Signature


@dataclass
class SharedRating(ItemResult):
    """One entry of the published ratings."""

    aliases: tuple[str, ...]
    """Other identifiers of the item, such as ISBNs."""
    rating: float | None
    """Stars from 1 to 5, or null for an unrated item."""
    codes: list[int] | None
    """The latent criteria of the review's text."""
    criteria: dict[str, float]
    """The owner's sub-ratings by name."""


@dataclass
class SharingSummary:
    """How much leaves the peer, and who receives it."""

    keywords: dict[str, float]
    """The signature: each keyword with its weight."""
    no_signature: str | None
    """The reason why there are no keywords."""
    audience: Literal["members", "friends", "anyone"]
    """Who may receive the ratings."""
    ratings_count: int
    """The number of published ratings."""
    left_out: int
    """The number of older ratings that exceed the size limits, and are not published."""
    private: int
    """The number of private reviews. This count is not published."""
    pending: int
    """The number of reviews that wait for the owner's approval. This count is not published."""


@dataclass
class PublishedRecords(SharingSummary):
    """The card and the ratings, as they are published."""

    state: AccountState
    """Only an `active` peer sends its keywords and ratings."""
    peer: str
    """This peer's id."""
    name: str | None
    """The display name on the card."""
    addresses: list[str]
    """The addresses on the card, as HOST:PORT."""
    issued: datetime.datetime
    """When the card was signed."""
    expires: datetime.datetime
    """When other peers drop the card, unless it is renewed."""
    vectors: str
    """The fingerprint of the word vectors."""
    model: str | None
    """The fingerprint of the latent model that computed the codes."""
    withheld: tuple[str, ...]
    """The withheld keywords. This list is not published."""
    ratings: list[SharedRating]
    """The published ratings, sorted by item id."""


def get_published_records(peer: Peer, query: str = "", count: int | None = None) -> PublishedRecords:
    """Read back the signed records, so that the result cannot differ from what neighbours receive.

    Only the first `count` ratings with each word of `query` in their title or creator are listed.
    """
    peer.refresh_publication()
    owner, account = peer.snapshot.owner, peer.account
    card, ratings = owner.card, owner.parse_ratings()
    words = query.casefold().split()
    matches = (rating for rating in ratings if not words or _contains_words(rating.item, words))
    return PublishedRecords(
        **vars(summarise_sharing(peer, peer.reviews.all.values(), card.keywords, len(ratings))),
        state=account.state,
        peer=owner.peer,
        name=card.name,
        addresses=[str(address) for address in card.addresses],
        issued=datetime.datetime.fromtimestamp(card.issued, datetime.UTC),
        expires=datetime.datetime.fromtimestamp(card.expires, datetime.UTC),
        vectors=card.vectors,
        model=owner.model or None,
        withheld=account.withheld,
        ratings=[_convert_rating(rating) for rating in islice(matches, count)],
    )


def summarise_sharing(
    peer: Peer, reviews: Collection[Review], keywords: Sequence[tuple[str, int]], ratings_count: int
) -> SharingSummary:
    """Summarise a publication of `reviews` that has `keywords` and `ratings_count` ratings."""
    has_left, is_open = peer.account.state == "left", peer.account.invite.network.is_open
    return SharingSummary(
        keywords=dict(Signature(dict(keywords)).weights) if keywords else {},
        no_signature=None if keywords else peer.publication.explain_missing_signature(reviews),
        audience=("anyone" if peer.settings.public_ratings else "friends") if is_open else "members",
        ratings_count=ratings_count,
        left_out=0 if has_left else max(0, sum(review.is_shared for review in reviews) - ratings_count),
        private=sum(review.private for review in reviews),
        pending=sum(review.pending for review in reviews),
    )


def set_withheld(peer: Peer, keyword: str, is_withheld: bool) -> None:
    keyword = keyword.strip().lower()
    if not 0 < len(keyword) <= limits.MAX_LABEL_CHARS:
        raise InputError(f"a keyword has 1 to {limits.MAX_LABEL_CHARS} characters")
    with peer.account_lock:
        peer.update_account(withheld=peer.account.edit_list("withheld", keyword, is_withheld))


def _contains_words(item: Item, words: Sequence[str]) -> bool:
    text = f"{item.title or item.id} {item.creator or ''}".casefold()
    return all(word in text for word in words)


def _convert_rating(rating: Rating) -> SharedRating:
    return SharedRating.from_item(
        rating.item,
        aliases=rating.item.aliases,
        rating=None if rating.stars is None else rating.stars / PER_STAR,
        codes=list(rating.codes) or None,
        criteria={name: stars / PER_STAR for name, stars in rating.criteria},
    )
