"""Answers recommendation queries from one recommender, fitted to one `LocalView`."""

from collections.abc import Mapping, Sequence, Set
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np

from likemind.peer.errors import InputError, NotFoundError
from likemind.peer.items.kinds import normalise_kind
from likemind.peer.items.review import Review
from likemind.peer.items.search import search_table
from likemind.peer.services.explanations import ExplanationBuilder
from likemind.peer.services.local_view import LocalView
from likemind.peer.services.recommendation_query import DEFAULT_QUERY, RecommendationQuery
from likemind.peer.services.recommendation_results import MemberPrediction, Recommendation
from likemind.recommender.interfaces import Explainer, Prediction, Reasons, Recommender, Scorer
from likemind.recommender.item_index import ItemMapping
from likemind.recommender.methods.blend import Blend, BlendScorer
from likemind.recommender.profile import Neighbourhood, Profile
from likemind.recommender.ragged import Array
from likemind.recommender.ranking import Ranking, RankingOptions

_MIN_ID_PREFIX_CHARS = 4
_MAX_CACHED_SCORERS = 8
_UNKNOWN_ID = ""  # no item has it


class FittedRecommender:
    def __init__(self, view: LocalView, recommender: Recommender) -> None:
        self._view, self._recommender = view, recommender
        self._neighbourhood = view.neighbourhood
        self.scorer = recommender.fit(self._neighbourhood)
        self.ranking = Ranking(self.scorer.scores(), self._neighbourhood)
        self._explanations = ExplanationBuilder(view)
        self._recommendations: dict[str, Recommendation] = {}
        self._hidden_items: Set[str] = frozenset()
        self._member_scorers: dict[Profile, Scorer] = {}
        """Those of the latest group, which the page extends by one member at a time."""

    def hide_private_items(self, reviews: Mapping[str, Review]) -> Self:
        """Return a recommender with the same scores, whose results name no private or pending item.

        `reviews` may be newer than the fit.
        """
        if not (
            items := {r.item for r in (*reviews.values(), *self._view.reviews) if r.private or r.pending}
        ):
            return self
        result = copy(self)
        result._hidden_items, result._recommendations = items, {}
        result._explanations = ExplanationBuilder(self._view, items)
        return result

    def recommend(
        self,
        reviews: Mapping[str, Review],
        n: int = 10,
        query: RecommendationQuery = DEFAULT_QUERY,
        offset: int = 0,
    ) -> tuple[list[Recommendation], int]:
        """Return `n` recommendations from `offset`, and the length of the whole list."""
        if query.like is not None:
            query = replace(query, like=self._find_item(query.like))
        group = list(dict.fromkeys(map(self._find_member, query.members)))
        scorers = {member: self._member_scorers.get(member) or self._fit_member(member) for member in group}
        if scorers:
            self._member_scorers = dict(islice(scorers.items(), _MAX_CACHED_SCORERS))
        ranking = self._create_ranking(query.like, scorers)
        all_items = self.list_items(reviews, query, ranking)
        items, total = all_items[offset : offset + n], len(all_items)
        if ranking is self.ranking:
            if missing := [item for item in items if item not in self._recommendations]:
                self._recommendations.update(zip(missing, self.predict(missing), strict=True))
            return [self._recommendations[item] for item in items], total
        predictions = {member.peer: scorer.predict(items) for member, scorer in scorers.items()}
        return [
            replace(
                self._build_recommendation(item, prediction, ranking, query.like),
                members=[
                    MemberPrediction(peer, self._view.member_names[peer], float(values[index].rating))
                    for peer, values in predictions.items()
                ],
            )
            for index, (item, prediction) in enumerate(zip(items, self.scorer.predict(items), strict=True))
        ], total

    def list_items(
        self, reviews: Mapping[str, Review], query: RecommendationQuery, ranking: Ranking | None = None
    ) -> Sequence[str]:
        """`reviews` may be newer than the fit, so that a reviewed or dismissed item is excluded at once."""
        wanted = {item for item, review in reviews.items() if review.status == "wanted"}
        unless_wanted = self._neighbourhood.wanted if query.wanted else self._view.covered_items
        excluded = chain(query.exclude, self._hidden_items, {*reviews, *unless_wanted} - wanted)
        options = RankingOptions(
            kind=query.kind and (normalise_kind(query.kind) or query.kind),
            creators=None if query.creator is None else self._view.matcher.find_creators(query.creator),
            min_year=query.min_year,
            max_year=query.max_year,
            category="new" if query.discover else query.category,
            wanted=query.wanted,
            obscurity=query.obscurity,
        )
        return (ranking or self.ranking).list_items(options, excluded)

    def predict(self, items: Sequence[str]) -> list[Recommendation]:
        """An entry of `items` may also be an alias, or a neighbour's id for a matched item."""
        local_ids = [(self._view.matcher.find_variant(item) or [item])[0] for item in items]
        local_ids = [_UNKNOWN_ID if item in self._hidden_items else item for item in local_ids]
        return [
            replace(self._build_recommendation(local_id, prediction, self.ranking), item=item)
            for item, local_id, prediction in zip(
                items, local_ids, self.scorer.predict(local_ids), strict=True
            )
        ]

    def list_kinds(self) -> list[str]:
        """Return the normalised kinds of the items that can be recommended."""
        table = self._view.matcher.table
        is_scored = ~np.isnan(self._spread_scores(self.ranking.scores))
        items = np.flatnonzero(is_scored & ~table.index.build_mask(self._hidden_items))
        examples = items[np.unique(table.metadata_columns.fields["kind"][items], return_index=True)[1]]
        return sorted(filter(None, (table.metadata[item].kind for item in table.index.get_ids(examples))))

    def _create_ranking(self, like: str | None, member_scorers: Mapping[Profile, Scorer]) -> Ranking:
        if like is not None:
            scores = self._blend_scorer.score_similar_items(like)
        elif member_scorers:
            scores = self._average_scores([scorer.scores() for scorer in member_scorers.values()])
        else:
            return self.ranking
        return self.ranking.replace_scores(scores, list(member_scorers))

    def _average_scores(self, member_scores: Sequence[Mapping[str, float]]) -> Mapping[str, float]:
        """Average the owner's scores with `member_scores`. A missing score counts as that member's lowest."""
        index = self._view.matcher.table.index
        rows = [self._spread_scores(scores) for scores in (self.ranking.scores, *member_scores)]
        items = np.flatnonzero(~np.isnan(rows[0]) | index.build_mask(self._neighbourhood.wanted))
        lowest_scores = np.nan_to_num(np.fmin.reduce(rows, axis=1, keepdims=True, initial=np.nan))
        return ItemMapping(index, items, np.where(np.isnan(rows), lowest_scores, rows).mean(0)[items])

    def _spread_scores(self, scores: Mapping[str, float]) -> Array:
        """Return the score of each local id, or NaN."""
        index = self._view.matcher.table.index
        values = np.full(len(index.ids), np.nan)
        if isinstance(scores, ItemMapping) and scores.index is index:
            values[scores.indices] = scores.array
        else:
            values[index.get_indices(scores)] = list(scores.values())
        return values

    def _build_recommendation(
        self, item: str, prediction: Prediction, ranking: Ranking, like: str | None = None
    ) -> Recommendation:
        reasons = Reasons({})
        if isinstance(self.scorer, Explainer) and item in self.ranking.scores:
            reasons = self.scorer.explain(item)
        return Recommendation.from_item(
            self._view.matcher.describe_items([item])[item],
            score=float(ranking.scores[item]) if item in ranking.scores else None,
            rating=float(prediction.rating),
            support=int(prediction.support),
            source=prediction.source,
            criteria={name: float(value) for name, value in prediction.criteria.items()},
            because=self._explanations.build_explanation(
                item, reasons, ranking.find_previous_item(item), like
            ),
            category=ranking.get_category(item),
            wanted=item in self._neighbourhood.wanted,
            members=[],
        )

    def _fit_member(self, member: Profile) -> Scorer:
        """Fit as if `member` were the owner. Their dates, shelves and similarities are unknown here."""
        neighbourhood = self._neighbourhood
        others = [neighbourhood.owner, *(p for p in neighbourhood.neighbours if p is not member)]
        similarities = np.full(len(others), np.nan)
        member_view = Neighbourhood(member, others, similarities, metadata=neighbourhood.metadata)
        if isinstance(self.scorer, BlendScorer):
            return BlendScorer(self.scorer.model, member_view)
        return self._recommender.fit(member_view)

    def _find_item(self, reference: str) -> str:
        """Return the local id for an id, or for the title that matches `reference` best."""
        matcher = self._view.matcher
        if (variant := matcher.find_variant(reference)) and variant[0] not in self._hidden_items:
            return variant[0]
        candidates = matcher.works.keys() - self._hidden_items
        if not (qualities := search_table(matcher.table, reference, candidates)):
            raise NotFoundError(f"neither you nor a neighbour has the item {reference[:60]!r}")
        best_quality = max(qualities.values())
        items = sorted(item for item, quality in qualities.items() if quality == best_quality)
        if len(items) > 1:
            raise InputError(f"{reference[:60]!r} matches several items: give one of {', '.join(items[:5])}")
        return items[0]

    def _find_member(self, reference: str) -> Profile:
        names, text = self._view.member_names, reference.strip()
        peers = (
            [text]
            if text in names
            else [
                peer
                for peer, name in names.items()
                if (name or "").casefold() == text.casefold() != ""
                or (len(text) >= _MIN_ID_PREFIX_CHARS and peer.startswith(text))
            ]
        )
        if not peers:
            raise NotFoundError(
                f"{text[:40]!r} is no neighbour's name or id: `likemind neighbours` lists them"
            )
        if len(peers) > 1:
            raise InputError(f"{text[:40]!r} matches several neighbours: give one of {', '.join(peers[:5])}")
        if peers[0] not in self._view.neighbour_profiles:
            raise NotFoundError(f"{text[:40]!r} has shared no ratings with this peer")
        return self._view.neighbour_profiles[peers[0]]

    @cached_property
    def _blend_scorer(self) -> BlendScorer:
        """Item similarity is the same for every method."""
        return self.scorer if isinstance(self.scorer, BlendScorer) else Blend().fit(self._neighbourhood)
