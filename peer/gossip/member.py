"""A member of the network, as its records describe it."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from likemind.protocol import limits
from likemind.protocol.envelope import Envelope
from likemind.protocol.identity import derive_peer_id, derive_short_id
from likemind.protocol.item import Item
from likemind.protocol.records import PER_STAR, Card, Rating, Ratings, Records
from likemind.recommender.lazy_mapping import LazyMapping
from likemind.recommender.profile import Profile
from likemind.recommender.text.signature import Signature


class RatingsSummary(NamedTuple):
    rating_count: int = 0
    forwardable: bool = False
    model: str = ""
    has_codes: bool = False

    @classmethod
    def from_ratings(cls, ratings: Ratings) -> RatingsSummary:
        has_codes = any(map(attrgetter("codes"), ratings.entries))
        return cls(len(ratings.entries), ratings.audience is None, ratings.model, has_codes)


class Member:
    """A card, with or without its ratings. Immutable, so that peers in one process can share it."""

    def __init__(self, envelope: Envelope) -> None:
        self.records = Records(envelope)
        self.card = envelope.parse(Card)
        self.peer = derive_peer_id(self.card.author)
        self.id = derive_short_id(self.peer)
        self.seq = self.card.seq
        self.held_ratings = b""
        """The first 8 bytes of the ratings' digest."""
        self.payload_bytes = len(envelope.payload)

    @property
    def card_only(self) -> Member:
        return self

    @cached_property
    def summary(self) -> RatingsSummary:
        """Computed on first use, so that loading a stored member does not read its ratings."""
        envelope = self.records.ratings
        return RatingsSummary.from_ratings(envelope.parse(Ratings)) if envelope else RatingsSummary()

    @cached_property
    def size(self) -> int:
        """How many ratings it counts as, against the limit on those held."""
        payload = self.records.ratings.payload if self.records.ratings else b""
        return max(self.summary.rating_count, len(payload) // limits.BYTES_PER_HELD_RATING)

    @property
    def forwardable(self) -> bool:
        return self.summary.forwardable

    @property
    def model(self) -> str:
        return self.summary.model

    @cached_property
    def signature(self) -> Signature | None:
        return Signature(dict(self.card.keywords)) if self.card.keywords else None

    @cached_property
    def profile(self) -> Profile:
        return Profile(self.peer, self.signature, {})

    def parse_ratings(self) -> Sequence[Rating]:
        """Return them sorted by item id. Not cached: titles would otherwise be most of a daemon's memory."""
        if self.records.ratings is None:
            return ()
        ratings = self.records.ratings.parse(Ratings)
        self.summary = RatingsSummary.from_ratings(ratings)
        return _sort_entries(ratings)

    def parse_items(self) -> list[Item]:
        return [entry.item for entry in self.parse_ratings()]


class RatedMember(Member):
    def __init__(self, member: Member, envelope: Envelope, ratings: Ratings | None = None) -> None:
        self._card_only = member
        self.records = Records(member.records.card, envelope)
        self.card, self.peer, self.id, self.seq = member.card, member.peer, member.id, member.seq
        self.held_ratings = (member.card.ratings or b"")[:8]
        self.payload_bytes = member.payload_bytes + len(envelope.payload)
        if ratings:
            self.summary = RatingsSummary.from_ratings(ratings)

    @cached_property
    def profile(self) -> Profile:
        """Its ratings are parsed on first access and then kept. A `LocalView`'s profiles are far smaller."""
        envelope = self.records.ratings
        assert envelope is not None
        parse = cache(lambda: build_profile("", None, _sort_entries(envelope.parse(Ratings))))
        return Profile(
            self.peer,
            self.signature,
            LazyMapping(lambda: parse().ratings),
            LazyMapping(lambda: parse().codes),
            LazyMapping(lambda: parse().criteria),
        )

    @property
    def card_only(self) -> Member:
        return self._card_only

    @cached_property
    def signature(self) -> Signature | None:
        return self._card_only.signature


def _sort_entries(ratings: Ratings) -> list[Rating]:
    """Their order in the payload depends on the author's key, which must not affect any result."""
    return sorted(ratings.entries, key=attrgetter("item.id"))


def build_profile(peer: str, signature: Signature | None, entries: Sequence[Rating]) -> Profile:
    return Profile(
        peer,
        signature,
        ratings={entry.item.id: entry.stars and _convert_to_stars(entry.stars) for entry in entries},
        codes={entry.item.id: tuple(entry.codes) for entry in entries if entry.codes},
        criteria={entry.item.id: convert_criteria(entry.criteria) for entry in entries if entry.criteria},
    )


def convert_criteria(criteria: Iterable[tuple[str, int]]) -> dict[str, float]:
    return {name: hundredths / PER_STAR for name, hundredths in criteria}


@cache
def _convert_to_stars(hundredths: int) -> float:
    """Cached, so that equal ratings share one float object."""
    return hundredths / PER_STAR


def parse_trusted_member(records: Records) -> Member:
    """Parse `records` that were verified before they were stored."""
    member = Member(records.card)
    return RatedMember(member, records.ratings) if records.ratings else member
