"""Recommendations and predictions for the owner, from recommenders that are refitted on demand."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

from likemind.peer.items.kinds import normalise_kind
from likemind.peer.services.background_cache import BackgroundCache
from likemind.peer.services.index_store import IndexStore
from likemind.peer.services.readiness import NEXT_STEP, Readiness, get_readiness
from likemind.peer.services.recommendation_query import DEFAULT_QUERY, Category, RecommendationQuery
from likemind.peer.services.recommendation_results import (
    Recommendation,
    RecommendationPage,
    RecommendationRows,
)
from likemind.peer.services.state import PeerState
from likemind.recommender.methods.registry import DEFAULT_METHOD, create_recommender

if TYPE_CHECKING:
    from likemind.peer.services.fitted_recommender import FittedRecommender
    from likemind.peer.services.local_view import LocalView
    from likemind.recommender.interfaces import Recommender


class RecommendationService:
    def __init__(self, state: PeerState) -> None:
        self._state = state
        self.index_store = IndexStore(state)
        self._caches: dict[str, BackgroundCache[FittedRecommender]] = {}
        self._view_lock = threading.Lock()
        self._view_entry: tuple[object, LocalView] | None = None

    def recommend_items(
        self,
        n: int = 10,
        method: str = DEFAULT_METHOD,
        *,
        offset: int = 0,
        hide_private: bool = False,
        **filters: Any,
    ) -> RecommendationPage:
        """Return `n` items from `offset` of the ranking. `filters` are `RecommendationQuery` fields."""
        query, recommender = RecommendationQuery(**filters), self._get_recommender(method, hide_private)
        items, total = recommender.recommend(self._state.review_repository.all, n, query, offset)
        return RecommendationPage(items, method, *self._get_state(bool(items), query, recommender), total)

    def recommend_rows(
        self, n: int = 10, method: str = DEFAULT_METHOD, *, hide_private: bool = False, **filters: Any
    ) -> RecommendationRows:
        """Return up to `n` wanted items, and up to `n` other items of each category."""
        query, recommender = RecommendationQuery(**filters), self._get_recommender(method, hide_private)
        reviews = self._state.review_repository.all
        wanted, _ = recommender.recommend(reviews, n, replace(query, wanted=True))
        exclude = {*query.exclude, *(entry.item for entry in wanted)}
        series, creator, new = (
            recommender.recommend(reviews, n, replace(query, category=category, exclude=exclude))[0]
            for category in get_args(Category)
        )
        state = self._get_state(bool(series or creator or new), query, recommender)
        return RecommendationRows(series, creator, new, wanted, *state)

    def predict_ratings(
        self, items: Sequence[str], method: str = DEFAULT_METHOD, *, hide_private: bool = False
    ) -> list[Recommendation]:
        return self._get_recommender(method, hide_private).predict(items)

    def list_kinds(self, *, hide_private: bool = False) -> list[str]:
        return self._get_recommender(DEFAULT_METHOD, hide_private).list_kinds()

    def get_version(self, method: str) -> object:
        """Return a value that changes whenever `recommend_items` may, or None before a fit. Never blocks."""
        recommender, state = self._get_cache(method).get_nowait(), self._state
        return recommender and (
            weakref.ref(recommender),
            state.review_repository.revision,
            state.account.state,
            state.card_history.has_conflict,
        )

    def build_local_view(self) -> LocalView:
        from likemind.peer.services.local_view import LocalView

        reviews, model = self._state.review_repository, self._state.latent_summary
        codes = reviews.codes if reviews.model == model.fingerprint else {}
        snapshot, links = self._state.snapshot, reviews.history.links
        return LocalView(
            snapshot,
            reviews.all.values(),
            codes,
            model.fingerprint,
            links,
            model.criteria,
            self.index_store.get_index,
        )

    def get_local_view(self) -> LocalView:
        """Return the current view. Searches and every recommender share its matches."""
        with self._view_lock:
            version, entry = self.get_data_version(), self._view_entry
            if entry is None or entry[0] != version:
                view = self.build_local_view()
                _ = view.neighbourhood  # computed once, since profiles are compared by identity
                entry = self._view_entry = version, view
            return entry[1]

    def get_data_version(self) -> object:
        """Return a value that changes whenever the input of a fit does."""
        reviews, snapshot = self._state.review_repository, self._state.snapshot
        # Not the snapshot itself, which changes again when the owner's write is published.
        table = snapshot.owner.peer, snapshot.owner.card.keywords, snapshot.similarities.tobytes()
        return reviews.revision, len(reviews.codes), reviews.model, table, snapshot.members

    def refit_default_method(self) -> None:
        """Bring its fit up to date if it is in use, so that the next request need not wait for that."""
        if cache := self._caches.get(DEFAULT_METHOD):
            cache.refresh_if_used()

    def _get_decision_version(self) -> object:
        """Return a value that changes with each write, block or removal, which a read must reflect."""
        state, account = self._state, self._state.account
        # A block is stored before the node drops the records, and a fit can start between the two.
        is_block_applied = set(account.blocked).isdisjoint(m.peer for m in state.snapshot.rated_members)
        return state.review_repository.revision, account, is_block_applied, state.membership_log

    def _get_state(
        self, has_items: bool, query: RecommendationQuery, recommender: FittedRecommender
    ) -> tuple[Readiness, str | None]:
        """Return the readiness and the next step, which names the cause of an empty list."""
        readiness = get_readiness(self._state)
        if readiness != "ready" or has_items:
            return readiness, NEXT_STEP[readiness]
        if query.kind and normalise_kind(query.kind) not in (kinds := recommender.list_kinds()):
            known = f"The kinds are: {', '.join(kinds[:20])}." if kinds else "No item has a kind."
            return "nothing-new", f"Unknown kind {query.kind!r}. {known}"
        if query.wanted:
            return "nothing-new", "No item on your wanted list matches."
        if query.members:
            return "nothing-new", "Nothing that matches is new to the whole group. Wanted items count too."
        if replace(query, exclude=(), obscurity=0) != DEFAULT_QUERY:
            return "nothing-new", "Nothing that your neighbours liked matches this request."
        return "nothing-new", NEXT_STEP["nothing-new"]

    def _get_recommender(self, method: str, hide_private: bool) -> FittedRecommender:
        recommender, reviews = self._get_cache(method).get_value(), self._state.review_repository.all
        return recommender.hide_private_items(reviews) if hide_private else recommender

    def _get_cache(self, method: str) -> BackgroundCache[FittedRecommender]:
        if method not in self._caches:
            recommender = create_recommender(method)
            cache = BackgroundCache(
                self.get_data_version, self._get_decision_version, lambda: self._fit_recommender(recommender)
            )
            self._caches.setdefault(method, cache)  # concurrent requests share one fit
        return self._caches[method]

    def _fit_recommender(self, recommender: Recommender) -> FittedRecommender:
        from likemind.peer.services.fitted_recommender import FittedRecommender

        fitted = FittedRecommender(self.get_local_view(), recommender)
        # The first call completes the lazy parts of the fit, which a polling client should not wait for.
        fitted.recommend(self._state.review_repository.all, 1)
        return fitted
