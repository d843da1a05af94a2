"""Keeps the owner's signed records up to date with their reviews, account and settings."""

import hashlib
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from itertools import chain

import msgspec
from msgspec.structs import replace

from likemind.peer.errors import StorageError
from likemind.peer.gossip.card_issuer import InheritedDecisions
from likemind.peer.gossip.publication import Publication, is_renewal_due
from likemind.peer.items.review import Review
from likemind.peer.services.publication_builder import PublicationBuilder, get_shared_texts
from likemind.peer.services.state import PeerState
from likemind.peer.storage.database import set_fact
from likemind.protocol.identity import derive_peer_id
from likemind.recommender.errors import RecommenderError


class MissingModelsError(RecommenderError):
    """The records were published, but the similarities and new latent codes could not be computed."""


class PublicationService:
    def __init__(self, state: PeerState) -> None:
        self._state = state
        self._published_digest = state.database.get_fact("published_from", bytes)
        self.lock = threading.RLock()
        """Held during a refresh. Acquire it before the account's lock."""

    @property
    def is_refresh_due(self) -> bool:
        """Whether the passing of time or a newer copy of the card, rather than an edit, needs a refresh."""
        snapshot, node, now = self._state.snapshot, self._state.started_node, time.time()
        if is_renewal_due(snapshot.owner.card, now):
            return True
        return node.node.is_outdated if node else any(m.card.expires <= now for m in snapshot.members)

    def refresh_records(self, *, force: bool = False) -> None:
        """Update the latent codes, the signed records and the similarities, if their inputs changed."""
        state, repository = self._state, self._state.review_repository
        with self.lock:
            digest = self._hash_inputs()
            if digest == self._published_digest and not (force or self.is_refresh_due):
                return
            try:
                state.models.load_models()
            except RecommenderError as error:
                owner = state.snapshot.owner
                self._publish_reviews((owner.card.vectors, owner.model))
                raise MissingModelsError(str(error)) from error
            if encoded := self._encode_new_texts(repository.all.values()):
                repository.set_codes(state.models.latent_model.fingerprint, encoded)
            self._publish_reviews()
            if state.persistent_node.is_saved and state.has_node_vectors and digest != self._published_digest:
                with suppress(StorageError), state.database.begin_transaction(durable=False) as connection:
                    set_fact(connection, "published_from", digest)
                self._published_digest = digest

    def preview_publication(self, reviews: Collection[Review]) -> Publication:
        """Return what the peer would publish if `reviews` were its reviews."""
        new_codes = {review.item: codes for review, codes in self._encode_new_texts(reviews)}
        codes = {**self._state.review_repository.codes, **new_codes}
        return self._builder.build_publication(self._state.account, reviews, codes)

    def explain_missing_signature(self, reviews: Collection[Review]) -> str | None:
        """Return the reason why `reviews` give no keywords, or None if they give some."""
        if self._state.account.state == "left":
            return "this peer has left its network"
        if not get_shared_texts(reviews) and any(review.text for review in reviews):
            return "every review with text is private, pending or not done"
        result = self._builder.extract_signature(self._state.account, reviews)
        return result if isinstance(result, str) else None

    @cached_property
    def _builder(self) -> PublicationBuilder:
        return PublicationBuilder(self._state.settings, self._state.models)

    def _publish_reviews(self, fingerprints: tuple[str, str] | None = None) -> None:
        """Publish, after applying what a restored or copied home has learnt from another copy's cards."""
        state, repository = self._state, self._state.review_repository
        while True:
            account, reviews = state.account, repository.all
            publication = self._builder.build_publication(
                account, reviews.values(), repository.codes, fingerprints
            )
            keywords = [*dict(publication.keywords), *account.withheld]
            with state.persistent_node.acquire() as (node, now):
                keys = chain(
                    node.membership.log.member_list.members, node.membership.log.member_list.exclusions
                )
                peers = chain(map(derive_peer_id, keys), (member.peer for member in node.table.members))
                inherited = node.issuer.find_inherited(
                    reviews, keywords, (p for p in peers if p not in account.blocked)
                )
                if not any(inherited):
                    node.publish(publication, now)
                    return
            self._apply_inherited(inherited)

    def _apply_inherited(self, inherited: InheritedDecisions) -> None:
        """Make the items pending, withhold the keywords and block the peers."""
        state, repository = self._state, self._state.review_repository
        with repository.lock:
            reviews = [repository.all[item] for item in inherited.items if item in repository.all]
            repository.write_reviews(
                replace(review, pending=True) for review in reviews if not review.private
            )
        with state.account_lock:
            account = state.account
            state.update_account(
                withheld=tuple(sorted({*account.withheld, *inherited.keywords})),
                blocked=tuple(sorted({*account.blocked, *inherited.blocked})),
                friends=tuple(friend for friend in account.friends if friend not in inherited.blocked),
            )
        with state.persistent_node.acquire() as (node, _):
            node.issuer.mark_applied(inherited)

    def _encode_new_texts(self, reviews: Collection[Review]) -> list[tuple[Review, bytes]]:
        models, repository = self._state.models, self._state.review_repository
        return models.encode_reviews(repository.select_unencoded(reviews, models.latent_model.fingerprint))

    def _hash_inputs(self) -> bytes:
        state = self._state
        model = state.latent_summary.fingerprint  # an upgrade can change the default model
        inputs = [state.review_repository.revision, state.account, state.published_settings, model]
        return hashlib.sha256(msgspec.msgpack.encode(inputs)).digest()
