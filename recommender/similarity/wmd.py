"""Similarity by word mover's distance (WMD): 1 - WMD / 2, from 0 to 1.

WMD is the least cost of moving one signature's weights onto the other's words, at cosine distance. Words
without a vector are left out, and the rest renormalised. The optimum is found in integers, so every function
here returns the same bits for a pair, in either order.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np

from likemind.recommender.errors import RecommenderError
from likemind.recommender.profile import Profile
from likemind.recommender.similarity.embedding_cache import EmbeddingCache
from likemind.recommender.similarity.index import NoSimilarityError, SignatureIndex, solve_from_vectors
from likemind.recommender.similarity.solver.bags import check_size, is_empty
from likemind.recommender.similarity.solver.problem import solve_transport
from likemind.recommender.similarity.solver.simplex import Floats
from likemind.recommender.text.signature import Signature
from likemind.recommender.vectors.word_vectors import WordVectors

__all__ = [
    "WMD_WORDS",
    "KeywordMatch",
    "NoSimilarityError",
    "SignatureIndex",
    "WordMoversSimilarity",
    "matches",
    "similarity",
]

# Peers compare this many keywords of each card, and must all use the same number.
WMD_WORDS = 20

# Where weights tie, rounding the masses leaves residual flows below this.
_MIN_MATCH_MASS = 1e-9


@dataclass(frozen=True)
class KeywordMatch:
    """Weight that moves from a word of the first signature to a word of the second."""

    source: str
    target: str
    mass: float
    cosine: float


def similarity(a: Signature, b: Signature, vectors: WordVectors | None = None) -> float:
    """1 - WMD / 2, over all words of both. Raises NoSimilarityError if either has no word with a vector."""
    cache = _get_embedding_cache(vectors or WordVectors.default())
    first, second = cache.get_bag(a), cache.get_bag(b)
    value: float = solve_from_vectors(cache.table, first, second.copy()).item()
    if math.isnan(value):
        raise NoSimilarityError("the first signature" if is_empty(first) else "the second signature")
    return value


def matches(a: Signature, b: Signature, vectors: WordVectors | None = None) -> list[KeywordMatch]:
    """Return the optimal flow from `a` to `b`, by mass. The similarity is (1 + sum of mass * cosine) / 2."""
    vectors = vectors or WordVectors.default()
    check_size(max(len(a), len(b)))
    sources, targets = (list(compress(side.weights, vectors.known(list(side.weights)))) for side in (a, b))
    if not (sources and targets):
        raise NoSimilarityError("the second signature" if sources else "the first signature")
    cosines = np.clip(vectors.embed(sources).astype(np.float64) @ vectors.embed(targets).T, -1, 1)
    plan = solve_transport(
        [a.weights[word] for word in sources], [b.weights[word] for word in targets], 1 - cosines
    )
    keyword_matches = [
        KeywordMatch(sources[row], targets[column], float(plan[row, column]), float(cosines[row, column]))
        for row, column in np.argwhere(plan > _MIN_MATCH_MASS)
    ]
    return sorted(keyword_matches, key=lambda match: -match.mass)


class WordMoversSimilarity:
    """The built-in `Similarity`, on each signature's top `words` keywords. It is thread-safe."""

    def __init__(self, vectors: WordVectors, words: int = WMD_WORDS) -> None:
        if words < 1:
            raise RecommenderError(f"similarity needs at least one word of each signature, not {words}")
        self._cache = EmbeddingCache(vectors, words)

    def similarities(self, owner: Profile, others: Sequence[Profile]) -> Floats:
        """NaN where either profile has no signature, or none of those words has a vector."""
        signatures = [other.signature for other in others if other.signature is not None]
        if owner.signature is None or not signatures:
            return np.full(len(others), np.nan)
        query, *bags = self._cache.get_bags([owner.signature, *signatures])
        values = solve_from_vectors(self._cache.table, query, bytearray().join(bags))
        if len(values) == len(others):
            return values
        padded_values = np.full(len(others), np.nan)
        padded_values[[other.signature is not None for other in others]] = values
        return padded_values


@lru_cache(maxsize=2)
def _get_embedding_cache(vectors: WordVectors) -> EmbeddingCache:
    return EmbeddingCache(vectors)
