"""The word vectors and the latent model that the settings name."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from likemind.peer.items.review import Review
from likemind.recommender.errors import RecommenderError
from likemind.recommender.latent.summary import DEFAULT_MODEL_DIRECTORY, ModelSummary, read_summary

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from likemind.peer.settings import PeerSettings
    from likemind.recommender.latent import LatentModel
    from likemind.recommender.vectors.word_vectors import WordVectors


class _EmptyVectorSource:
    files: Sequence[Path] = ()
    dimensions = 1

    def get_vectors(self, words: Sequence[str]) -> NDArray[np.float64]:
        import numpy as np

        return np.zeros((len(words), self.dimensions))


class ModelLoader:
    """Imports and loads each on first use."""

    def __init__(self, settings: PeerSettings) -> None:
        self._settings = settings

    @cached_property
    def vectors(self) -> WordVectors:
        from likemind.recommender.vectors.word_vectors import WordVectors

        return WordVectors.load(self._settings.vectors) if self._settings.vectors else WordVectors.default()

    @cached_property
    def latent_model(self) -> LatentModel:
        from likemind.recommender.latent import LatentModel

        return LatentModel.load(self._settings.model) if self._settings.model else LatentModel.default()

    @cached_property
    def latent_summary(self) -> ModelSummary:
        """The latent model's fingerprint and criteria, which are much faster to read than the model."""
        return read_summary(Path(self._settings.model or DEFAULT_MODEL_DIRECTORY))

    def load_vectors_or_placeholder(self) -> tuple[WordVectors, bool]:
        """Return the vectors and True, or else a table without any word and False."""
        from likemind.recommender.vectors.word_vectors import WordVectors

        try:
            return self.vectors, True
        except RecommenderError:
            return WordVectors(_EmptyVectorSource()), False

    def load_models(self) -> tuple[WordVectors, LatentModel]:
        """Load both now. Raises RecommenderError if either is missing or damaged."""
        return self.vectors, self.latent_model

    def encode_reviews(self, reviews: Sequence[Review]) -> list[tuple[Review, bytes]]:
        """Pair each review with its text's latent codes, which are empty if the model knows no word of it."""
        if not reviews:
            return []
        rows = self.latent_model.encode([review.text for review in reviews]).tolist()
        return [(review, bytes(row) if any(row) else b"") for review, row in zip(reviews, rows, strict=True)]
