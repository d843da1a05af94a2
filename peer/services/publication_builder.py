"""Computes exactly what leaves a peer from the owner's reviews, account and settings. No storage."""

import datetime
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from likemind.peer.gossip.publication import Publication
from likemind.peer.items.review import Review
from likemind.peer.services.models import ModelLoader
from likemind.peer.storage.account import Account
from likemind.peer.transport.relay import get_usable_relay
from likemind.protocol import limits
from likemind.protocol.records import MAX_WEIGHT, PER_STAR, Rating
from likemind.protocol.wire import encode
from likemind.recommender.text.signature import NoSignatureError, Signature

if TYPE_CHECKING:
    from likemind.peer.settings import PeerSettings
    from likemind.recommender.text.keywords import SignatureExtractor

_RATINGS_HEADER_BYTES = 256


class PublicationBuilder:
    """The daemon and the simulator both publish through `build_publication`."""

    def __init__(self, settings: PeerSettings, models: ModelLoader) -> None:
        self._settings = settings
        self._models = models
        self._extractor: SignatureExtractor | None = None
        self._cached_signature: tuple[object, Signature | str] = (None, "")

    def build_publication(
        self,
        account: Account,
        reviews: Collection[Review],
        codes: Mapping[str, bytes],
        fingerprints: tuple[str, str] | None = None,
    ) -> Publication:
        """Decide what is published. `fingerprints` stand in for those of the vectors and the latent model."""
        from likemind.peer.transport.addresses import get_advertised_addresses

        if account.state == "left":
            self._extractor, self._cached_signature = None, (None, "")  # no later call evicts their texts
            return Publication(pin=account.pin, blocked=account.blocked)
        settings, signature = self._settings, self.extract_signature(account, reviews)
        vectors, model = fingerprints or (source.fingerprint for source in self._models.load_models())
        addresses = get_advertised_addresses(settings) if account.addresses is None else account.addresses
        is_friends_only = account.invite.network.is_open and not settings.public_ratings
        return Publication(
            pin=account.pin,
            addresses=addresses,
            relay=get_usable_relay(account, settings) if addresses else None,  # a peer that accepts calls
            name=settings.name,
            vectors=vectors,
            keywords=quantise_keywords(signature) if isinstance(signature, Signature) else (),
            model=model,
            ratings=select_shared_ratings(reviews, codes),
            friends=account.friends if is_friends_only else None,
            blocked=account.blocked,
        )

    def extract_signature(self, account: Account, reviews: Collection[Review]) -> Signature | str:
        """Return the signature, or the reason why there is none. Cached while the texts are unchanged."""
        from likemind.recommender.text.keywords import SignatureExtractor

        settings = self._settings
        self._extractor = extractor = self._extractor or SignatureExtractor(
            settings.language, privacy_filter=settings.privacy_filter
        )
        texts, (cache_key, result) = get_shared_texts(reviews), self._cached_signature
        if (texts, account.withheld) != cache_key:
            try:
                result = extractor.extract_signature(texts, limits.MAX_KEYWORDS, account.withheld)
            except NoSignatureError as error:
                result = str(error)
            self._cached_signature = (texts, account.withheld), result
        return result


def quantise_keywords(signature: Signature) -> tuple[tuple[str, int], ...]:
    """Scale the weights to the integers from 1 to `MAX_WEIGHT` that a card carries."""
    max_weight = max(signature.weights.values())
    return tuple(
        (word, max(1, round(MAX_WEIGHT * weight / max_weight))) for word, weight in signature.weights.items()
    )


def get_shared_texts(reviews: Iterable[Review]) -> list[str]:
    """Return the only texts that a signature may be extracted from."""
    return [review.text for review in reviews if review.is_shared and review.text]


def make_rating(review: Review, codes: Mapping[str, bytes]) -> Rating:
    return Rating(
        review.description,
        None if review.rating is None else round(review.rating * PER_STAR),
        codes.get(review.item, b""),
        tuple((name, round(stars * PER_STAR)) for name, stars in sorted(review.criteria.items())),
    )


def select_shared_ratings(reviews: Iterable[Review], codes: Mapping[str, bytes]) -> tuple[Rating, ...]:
    """Return the newest ratings within the limits, sorted by item id so that the order reveals no dates."""
    newest_first = sorted(
        (review for review in reviews if review.is_shared),
        key=lambda review: (review.date or datetime.date.min, review.item),
        reverse=True,
    )
    ratings = []
    remaining_bytes = limits.MAX_RATINGS_BYTES - _RATINGS_HEADER_BYTES
    for review in newest_first[: limits.MAX_SHARED_RATINGS]:
        rating = make_rating(review, codes)
        remaining_bytes -= len(encode(rating))
        if remaining_bytes < 0:
            break
        ratings.append(rating)
    return tuple(sorted(ratings, key=lambda rating: rating.item.id))
