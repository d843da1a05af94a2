"""The reviews of a training run, as word ids."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from likemind.recommender.errors import RecommenderError
from likemind.recommender.latent.settings import ModelSettings
from likemind.recommender.latent.tokens import TokenIds, TokenVocabulary, count_words, split_tokens
from likemind.recommender.latent.training_hashes import hash_texts

MIN_REVIEWS = 20
MIN_KNOWN_SHARE = 0.6  # a review with fewer known words is dropped
VALIDATION_SHARE = 0.05


class TrainingCorpus:
    """The readable reviews, deduplicated and split at random into training and validation."""

    def __init__(self, texts: Sequence[str], stars: Sequence[float | None], settings: ModelSettings) -> None:
        distinct = dict(zip(texts, stars, strict=True))
        self.vocabulary = TokenVocabulary.from_reviews(
            (split_tokens(text, settings.max_words) for text in distinct), settings.vocabulary
        )
        tokenised = (
            (text, self.vocabulary.tokenise_texts([text], settings.max_words)[0]) for text in distinct
        )
        readable = {text: ids for text, ids in tokenised if _is_mostly_known(ids)}
        self.reviews = list(readable.values())
        self.stars = np.array(
            [distinct[text] if settings.supervised else None for text in readable], np.float32
        )
        self.text_hashes = hash_texts(distinct)
        self._check_size(settings)

        order = np.random.default_rng(settings.seed).permutation(len(self.reviews))
        self.validation, self.training = np.split(order, [max(2, round(VALIDATION_SHARE * len(order)))])

        digest = hashlib.sha256(msgspec.json.encode([settings.model_dump(), self.vocabulary.words]))
        for array in (self.stars, *self.reviews):
            digest.update(array.tobytes())
        self.digest = digest.digest()

    def get_reviews(self, rows: Iterable[int]) -> list[TokenIds]:
        return [self.reviews[row] for row in rows]

    def _check_size(self, settings: ModelSettings) -> None:
        if len(self.reviews) < MIN_REVIEWS:
            raise RecommenderError(
                f"training needs at least {MIN_REVIEWS} different reviews with text, "
                f"and there are {len(self.reviews)}"
            )
        if settings.supervised and np.isfinite(self.stars).sum() < MIN_REVIEWS:
            raise RecommenderError(
                f"the rating head needs at least {MIN_REVIEWS} reviews with both text and stars; "
                "the paper preset needs no stars"
            )


def _is_mostly_known(ids: TokenIds) -> bool:
    known, words = count_words(ids)
    return known > 0 and known >= MIN_KNOWN_SHARE * words
