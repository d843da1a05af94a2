"""Scores members against each other. Peers in one process share one cache."""

from collections.abc import Sequence
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from likemind.peer.gossip.member import Member
from likemind.peer.gossip.rows import ROW, Objects, Rows
from likemind.peer.items.match_keys import list_match_keys
from likemind.protocol.messages import MAX_SCORE
from likemind.recommender.errors import RecommenderError
from likemind.recommender.interfaces import Similarity
from likemind.recommender.vectors.word_vectors import WordVectors


class SimilarityCache:
    """An entry lasts only while some peer holds its member. numba is imported on first use."""

    def __init__(self, vectors: WordVectors, similarity: Similarity | None = None) -> None:
        self._vectors = vectors
        self._similarity = similarity
        self._summaries: WeakKeyDictionary[Member, tuple[bytes, bytes]] = WeakKeyDictionary()

    def get_summaries(self, members: Sequence[Member]) -> tuple[Rows, Objects]:
        """Return each member's row, with the fields that are the same for every holder, and its sketch."""
        summaries = [self._summaries.get(member) or self._get_summary(member) for member in members]
        rows = np.frombuffer(bytearray().join([row for row, _ in summaries]), ROW)
        return rows, np.fromiter([sketch for _, sketch in summaries], object, len(members))

    def _get_summary(self, member: Member) -> tuple[bytes, bytes]:
        if (summary := self._summaries.get(member)) is None:
            from likemind.recommender.similarity.sketches import build_sketch

            row, card = np.zeros(1, ROW), member.card
            row["id"], row["seq"], row["expires"] = member.id, card.seq, card.expires
            row["size"], row["forwardable"] = member.size, member.forwardable
            row["dialable"], row["has_blocklist"] = bool(card.addresses or card.relay), bool(card.blocklist)
            sketch = build_sketch(member.signature, list_match_keys(member.parse_items()), self._vectors)
            summary = self._summaries[member] = row.tobytes(), sketch
        return summary

    def compute_scores(
        self, target: Member, sketches: Sequence[bytes]
    ) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
        """Return closeness and usefulness to `target`, as a listing carries them."""
        from likemind.recommender.similarity.sketches import compare_sketches

        closeness, usefulness = compare_sketches(self._get_summary(target)[1], sketches)
        return (closeness * MAX_SCORE).astype(np.uint16), (usefulness * MAX_SCORE).astype(np.uint16)

    def compute_similarities(self, owner: Member, others: Sequence[Member]) -> NDArray[np.float64]:
        if self._similarity is None:
            from likemind.recommender.similarity.wmd import WordMoversSimilarity

            self._similarity = WordMoversSimilarity(self._vectors)
        values = self._similarity.similarities(owner.profile, [member.profile for member in others])
        similarities = np.asarray(values, dtype=np.float64)
        if similarities.shape != (len(others),):
            raise RecommenderError("a Similarity must return one value for each profile that it is given")
        return similarities


@cache
def get_shared_cache(vectors: WordVectors) -> SimilarityCache:
    return SimilarityCache(vectors)
