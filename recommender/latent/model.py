"""`LatentModel`: encodes review texts as codes, and predicts ratings from codes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import batched
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likemind.recommender.criteria import (
    CodeExplanation,
    Criterion,
    PhraseEffect,
    make_criterion_names,
)
from likemind.recommender.errors import RecommenderError
from likemind.recommender.latent.aspect_encoder import AspectEncoder
from likemind.recommender.latent.explanation import find_phrases
from likemind.recommender.latent.gru_encoder import GruEncoder
from likemind.recommender.latent.layers import Floats, sigmoid
from likemind.recommender.latent.model_files import WEIGHTS_FILE, ModelFiles, make_corruption_error
from likemind.recommender.latent.preferences import calibrate_ratings
from likemind.recommender.latent.summary import DEFAULT_MODEL_DIRECTORY, FINGERPRINT_LENGTH
from likemind.recommender.latent.tokens import (
    TokenIds,
    TokenVocabulary,
    is_readable,
    split_spans,
)
from likemind.recommender.latent.training_hashes import has_overlap
from likemind.recommender.profile import MAX_RATING, MIN_RATING

BATCH_SIZE = 64  # bounds peak memory


class LatentModel:
    def __init__(self, files: ModelFiles) -> None:
        tensors = dict(files.load_tensors())
        self._files = files
        self.settings = files.manifest.settings
        self.fingerprint = files.manifest.sha256[:FINGERPRINT_LENGTH]
        self.levels = self.settings.levels
        self._vocabulary = TokenVocabulary(tensors.pop("vocabulary").tobytes().decode().split("\n"))
        self._training_hashes = tensors.pop("seen")
        self._rating_logits = tensors.pop("stars", None)
        self.encoder: AspectEncoder | GruEncoder
        if files.manifest.format == 2:
            self.encoder = AspectEncoder(self._vocabulary, tensors)
            self.descriptions = tuple(files.manifest.criteria)
        else:
            self.encoder = GruEncoder(files.manifest.settings, tensors)
            self.descriptions = tuple(map(Criterion, make_criterion_names(self.settings.criteria)))
        self.criteria = tuple(criterion.name for criterion in self.descriptions)

    @staticmethod
    @cache
    def default() -> LatentModel:
        return LatentModel.load(DEFAULT_MODEL_DIRECTORY)

    @classmethod
    def load(cls, directory: str | PathLike[str]) -> LatentModel:
        files = ModelFiles.read(Path(directory))
        try:
            model = cls(files)
            # The hash detects corruption; one inference detects tensors that do not match the settings.
            model.suggest_ratings(model.encode(model._vocabulary.words[-1:]))
        except (KeyError, IndexError, ValueError) as error:
            cause = f"{WEIGHTS_FILE} does not fit the settings: {error}"
            raise make_corruption_error(Path(directory), cause) from None
        return model

    def save(self, directory: str | PathLike[str]) -> None:
        self._files.write(Path(directory))

    def encode(self, texts: Iterable[str]) -> NDArray[np.int64]:
        """Return (reviews, K) integers in 1..M, or a row of zeros for a text that is empty or not English."""
        return np.vstack([self._compress(embeddings) for embeddings in self._embed_batches(texts)])

    def embed(self, texts: Iterable[str]) -> Floats:
        """Return the embeddings that the codes compress, or a row of NaN where `encode` gives zeros."""
        return np.vstack(list(self._embed_batches(texts)))

    def explain_codes(self, text: str) -> list[CodeExplanation]:
        """Return each code of `text` that is not neutral, with the phrases of `text` that set it.

        The list is empty where `encode` gives zeros. Models with unnamed criteria give no phrases.
        """
        (codes,) = self.encode([text]).tolist()
        if not any(codes):
            return []
        phrases: list[tuple[PhraseEffect, ...]] = [()] * len(codes)
        if isinstance(self.encoder, AspectEncoder):
            spans = split_spans(text, self.settings.max_words)
            phrases = find_phrases(self.encoder, self._tokenise_texts([text])[0], spans)
        explanations = map(CodeExplanation, self.descriptions, codes, phrases, strict=True)
        return [entry for entry in explanations if entry.code != entry.criterion.neutral_code]

    def suggest_ratings(self, codes: ArrayLike, history: tuple[ArrayLike, ArrayLike] | None = None) -> Floats:
        """Predict a rating per row of `codes`: NaN for a row of zeros, or without a rating head.

        `history` holds the codes and ratings of the author's other reviews, to whose scale this adapts.
        """
        if history is not None:
            own_estimates, own_ratings = self.suggest_ratings(history[0]), np.asarray(history[1], np.float64)
            if own_ratings.shape != own_estimates.shape:
                raise RecommenderError("history must hold one rating for each row of codes")
            return calibrate_ratings(self.suggest_ratings(codes), own_estimates, own_ratings)
        count = len(self.criteria)
        shape_error = RecommenderError(f"codes must be rows of {count} integers from 1 to {self.levels}")
        try:
            rows = np.asarray(codes)
        except ValueError:
            raise shape_error from None
        if rows.size == 0:
            return np.empty(0)
        if rows.shape[1:] != (count,) or not np.isin(rows, range(self.levels + 1)).all():
            raise shape_error
        if self._rating_logits is None:
            return np.full(len(rows), np.nan)
        logits = self._rating_logits[np.arange(count), rows.astype(int) - 1].sum(1, dtype=np.float64)
        return np.where(rows.all(1), MIN_RATING + (MAX_RATING - MIN_RATING) * sigmoid(logits), np.nan)

    def was_trained_on(self, texts: Iterable[str]) -> bool:
        """Return whether more than 0.1% of `texts` were in the training set."""
        return has_overlap(self._training_hashes, texts)

    def _tokenise_texts(self, texts: Sequence[str]) -> list[TokenIds]:
        return self._vocabulary.tokenise_texts(texts, self.settings.max_words)

    def _compress(self, embeddings: Floats) -> NDArray[np.int64]:
        return np.where(np.isnan(embeddings[:, :1]), 0, self.encoder.compress(embeddings))

    def _embed_batches(self, texts: Iterable[str]) -> Iterator[Floats]:
        if isinstance(texts, str):
            raise RecommenderError("texts must be a list of review texts, not one string")
        yield np.empty((0, self.encoder.embedding_width))
        for batch in map(self._tokenise_texts, batched(texts, BATCH_SIZE, strict=False)):
            embeddings = np.full((len(batch), self.encoder.embedding_width), np.nan)
            if readable := {row: ids for row, ids in enumerate(batch) if is_readable(ids)}:
                embeddings[list(readable)] = self.encoder.embed(list(readable.values()))
            yield embeddings
