"""Segments tokenised reviews into phrases, which are the unit that an aspect model scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.latent.token_arrays import Indices
from likemind.recommender.latent.tokens import (
    PADDING,
    PHRASE_WORDS,
    UNKNOWN,
    WINDOW_WORDS,
    TokenIds,
    TokenVocabulary,
    is_punctuation,
)

CONTRAST_WORDS = ("but", "however", "although", "though", "except")
BIGRAM_BUCKETS = 2**18
POSITION_FEATURES = 4

_CONTEXT = np.full(WINDOW_WORDS - 1, PADDING, np.int32)


@dataclass(frozen=True)
class PhraseBatch:
    ids: TokenIds
    """The concatenated reviews, each after enough PADDING that no window spans two of them."""
    starts: Indices
    """For each phrase, the index in `ids` of its first token."""
    lengths: Indices
    reviews: Indices
    """For each phrase, the index of its review."""

    def compute_position_features(self) -> NDArray[np.float64]:
        """Return each phrase's proximity to the start and the end of its review, at two decay rates."""
        counts = np.bincount(self.reviews)
        from_end = counts.cumsum()[self.reviews] - 1 - np.arange(len(self.reviews))
        distances = np.column_stack([counts[self.reviews] - 1 - from_end, from_end])
        return np.hstack([1 / (1 + distances), np.exp(-distances / 4)])


class PhraseSplitter:
    """A phrase ends after punctuation, before one of CONTRAST_WORDS, or after PHRASE_WORDS tokens."""

    def __init__(self, vocabulary: TokenVocabulary) -> None:
        self._is_contrast = np.zeros(len(vocabulary), bool)
        self._is_contrast[vocabulary.get_ids(CONTRAST_WORDS)] = True
        self._is_contrast[UNKNOWN] = False

    def split_reviews(self, reviews: Sequence[TokenIds]) -> PhraseBatch:
        """Segment `reviews`, none of which may be empty."""
        ids = np.concatenate([part for review in reviews for part in (_CONTEXT, review)])
        is_token, is_mark = ids != PADDING, is_punctuation(ids)
        starts_review = is_token & ~np.roll(is_token, 1)
        starts_clause = starts_review | (np.roll(is_mark, 1) & ~is_mark) | self._is_contrast[ids]
        indices = np.arange(len(ids))
        clause_offsets = indices - np.maximum.accumulate(indices * starts_clause)
        starts = np.flatnonzero(is_token & (clause_offsets % PHRASE_WORDS == 0))
        lengths = np.add.reduceat(is_token, starts, dtype=np.intp)
        return PhraseBatch(ids, starts, lengths, starts_review[starts].cumsum() - 1)


def hash_bigrams(ids: TokenIds) -> Indices:
    """Return the bucket of each token with its predecessor."""
    wide_ids = ids.astype(np.intp)
    return (7919 * wide_ids + 104_729 * np.roll(wide_ids, 1)) % BIGRAM_BUCKETS
