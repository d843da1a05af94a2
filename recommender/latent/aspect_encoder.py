"""The trained aspect model, in NumPy. `training/aspect_network.py` holds the same layers in torch.

    features(p) = max over the windows of phrase p of a convolution over word vectors
    score(aspect) = sum of sentiment(p) over the phrases p that mention the aspect
    score(overall) = a perceptron over the attention-weighted phrases, plus unigram and bigram weights

The word vectors and the kernel are small integers, so their float32 product is exact. The rest runs in
float64. A review's codes therefore do not depend on how BLAS rounds for the shape of its batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.latent.layers import Floats, apply_linear
from likemind.recommender.latent.model_files import Tensors
from likemind.recommender.latent.phrases import PhraseBatch, PhraseSplitter, hash_bigrams
from likemind.recommender.latent.tokens import PADDING, WINDOW_WORDS, TokenIds, TokenVocabulary


class PhraseScores(NamedTuple):
    """One row per phrase."""

    hidden: Floats
    attention: Floats
    sentiment: Floats
    """In -1..1."""
    mentions: NDArray[np.bool_]
    """One column per aspect."""


class AspectEncoder:
    def __init__(self, vocabulary: TokenVocabulary, tensors: Tensors) -> None:
        self.splitter = PhraseSplitter(vocabulary)
        self.embedding_width = 1 + len(tensors["aspects.bias"])
        self._words = tensors["words"].astype(np.float32)
        kernel = tensors["window.weight"].T.astype(np.float32, order="C")
        self._kernel = kernel.reshape(WINDOW_WORDS, -1, kernel.shape[1])
        self._weights = {name: x.astype(np.float64) for name, x in tensors.items() if name != "words"}

    def embed(self, reviews: Sequence[TokenIds]) -> Floats:
        """Return each review's score per criterion: the rating logit, then each aspect's sentiment."""
        batch = self.splitter.split_reviews(reviews)
        scores = self.score_phrases(batch)
        first_phrases = np.searchsorted(batch.reviews, np.arange(len(reviews)))

        def sum_phrases(values: Floats) -> Floats:
            return np.add.reduceat(values, first_phrases)

        attention = scores.attention[:, None]
        pooled = sum_phrases(attention * scores.hidden) / (sum_phrases(attention) + 1)
        summary = np.column_stack([pooled, np.log(np.bincount(batch.reviews)) / 3])
        overall = self._apply("overall", np.tanh(self._apply("summary", summary)))[:, 0]
        terms = self._weights["unigrams"][batch.ids] + self._weights["bigrams"][hash_bigrams(batch.ids)]
        term_sums = np.add.reduceat(terms * (batch.ids != PADDING), batch.starts[first_phrases])
        overall += term_sums / np.sqrt(np.bincount(batch.reviews, batch.lengths) + 10)
        return np.column_stack([overall, sum_phrases(scores.mentions * scores.sentiment[:, None])])

    def compress(self, embeddings: Floats) -> NDArray[np.int64]:
        """Quantise each score with its criterion's M - 1 thresholds."""
        return np.asarray(1 + np.count_nonzero(embeddings[..., None] > self._weights["thresholds"], axis=2))

    def score_phrases(self, batch: PhraseBatch) -> PhraseScores:
        features = self._pool_windows(batch).astype(np.float64)
        features *= self._weights["window.scale"]
        features += self._weights["window.bias"]
        np.maximum(features, 0, out=features)
        hidden = np.maximum(self._apply("hidden", features), 0)
        attention = np.logaddexp(0, self._apply("attention", hidden))
        attention *= np.exp(self._apply("position", batch.compute_position_features()))
        sentiment = np.tanh(self._apply("sentiment", hidden))
        return PhraseScores(hidden, attention[:, 0], sentiment[:, 0], self._apply("aspects", features) > 0)

    def _apply(self, layer: str, inputs: Floats) -> Floats:
        return apply_linear(self._weights, layer, inputs)

    def _pool_windows(self, batch: PhraseBatch) -> NDArray[np.float32]:
        """Return each feature's maximum over the windows that end in each phrase."""
        # A window's features are a sum over its words, so each distinct word is multiplied only once.
        is_used = np.bincount(batch.ids, minlength=len(self._words)) > 0
        rows = (is_used.cumsum() - 1)[batch.ids]
        tables = self._words[is_used] @ self._kernel
        # Sort by descending length, so that the phrases that have a token at an offset form a prefix.
        order = np.argsort(-batch.lengths)
        starts, lengths = batch.starts[order], batch.lengths[order]
        rows_by_offset = rows.take(starts + np.arange(1 - WINDOW_WORDS, lengths[0])[:, None], mode="clip")
        maxima = np.full((len(order), tables.shape[2]), -np.inf, np.float32)
        for offset in range(lengths[0]):
            count = np.count_nonzero(lengths > offset)
            features = tables[0].take(rows_by_offset[offset, :count], axis=0)
            for position in range(1, WINDOW_WORDS):
                features += tables[position].take(rows_by_offset[offset + position, :count], axis=0)
            np.maximum(maxima[:count], features, out=maxima[:count])
        return maxima[np.argsort(order)]
