"""Signature extraction: clean the reviews, rank their words with YAKE, filter, and weight."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from likemind.recommender.errors import RecommenderError
from likemind.recommender.text.cleaning import ReviewCleaner
from likemind.recommender.text.languages import check_language, get_iso_code
from likemind.recommender.text.privacy import WordFamilies
from likemind.recommender.text.publishable import PublishableWords
from likemind.recommender.text.rarity import compute_rarity
from likemind.recommender.text.signature import NoSignatureError, Signature
from likemind.recommender.text.tokenization import UNSPACED_SCRIPT
from likemind.recommender.text.yake import compute_yake_scores

RARITY_POWER = 3  # chosen on validation data: see docs/signatures.md


def signature(
    texts: Iterable[str],
    size: int = 64,
    *,
    language: str = "en",
    blocked: Iterable[str] = (),
    privacy_filter: bool = True,
    rarity: bool = True,
) -> Signature:
    """Return the `size` keywords that best describe `texts`, independently of their order.

    Each review's language is detected; `language` is for those where it is uncertain. The word families of
    `blocked` are never keywords. `privacy_filter` also leaves out contact details, sensitive words, given
    names, and words that are neither general language nor in several reviews. `rarity` favours rare words;
    without it the weights are the paper's. Raises NoSignatureError, with the reason, if no keyword is left.
    """
    extractor = SignatureExtractor(language, privacy_filter=privacy_filter, rarity=rarity)
    return extractor.extract_signature(texts, size, blocked)


class SignatureExtractor:
    """Computes `signature` repeatedly, and cleans only the texts that the previous call did not have."""

    def __init__(self, language: str = "en", *, privacy_filter: bool = True, rarity: bool = True) -> None:
        check_language(language)
        self._language = language
        self._privacy_filter = privacy_filter
        self._rarity = rarity
        self._cleaner = ReviewCleaner(language, privacy_filter=privacy_filter)

    def extract_signature(self, texts: Iterable[str], size: int, blocked: Iterable[str] = ()) -> Signature:
        if size < 1:
            raise RecommenderError(f"size must be at least 1, not {size}")
        reviews = _validate_strings(texts, "review")
        blocked_words = _validate_strings(blocked, "blocked word")
        cleaned = self._cleaner.clean_reviews(reviews)
        scores, word_languages = _compute_best_scores(cleaned)
        weights = _compute_rarity_weights(scores, word_languages) if self._rarity else None
        # The sort is stable, so ties stay in alphabetical order.
        ranking = sorted(sorted(scores), key=(weights or scores).__getitem__, reverse=self._rarity)

        blocked_families = [WordFamilies(blocked_words, code) for code in cleaned]
        publishable = PublishableWords(cleaned) if self._privacy_filter else None
        allowed_words = (
            word
            for word in ranking
            if not any(word in families for families in blocked_families)
            and (publishable is None or publishable.is_publishable(word, word_languages[word]))
        )
        if not (keywords := list(islice(allowed_words, size))):
            raise NoSignatureError(_explain_missing_keywords(reviews, self._language))
        if weights:
            return Signature({word: weights[word] for word in keywords})
        return compute_paper_weights({word: scores[word] for word in keywords}, size)


def _compute_best_scores(cleaned: Mapping[str, Sequence[str]]) -> tuple[dict[str, float], dict[str, str]]:
    """Return each word's lowest YAKE score in any language of `cleaned`, and that language."""
    scores: dict[str, float] = {}
    word_languages: dict[str, str] = {}
    for code, reviews in cleaned.items():
        for word, score in compute_yake_scores("".join(reviews), code).items():
            if score < scores.get(word, math.inf):
                scores[word], word_languages[word] = score, code
    return scores, word_languages


def _compute_rarity_weights(scores: Mapping[str, float], languages: Mapping[str, str]) -> dict[str, float]:
    iso_codes = {code: get_iso_code(code) for code in set(languages.values())}
    return {
        word: math.sqrt(compute_rarity(word, iso_codes[languages[word]]) ** RARITY_POWER / score)
        for word, score in scores.items()
    }


def compute_paper_weights(scores: Mapping[str, float], size: int) -> Signature:
    """Return the `size` best words by YAKE's score, each weighted by max + min - score."""
    best = sorted(scores, key=lambda word: (scores[word], word))[:size]
    return Signature({word: scores[best[0]] + scores[best[-1]] - scores[word] for word in best})


def _validate_strings(values: Iterable[str], name: str) -> list[str]:
    strings = [values] if isinstance(values, str) else list(values)
    for value in strings:
        if not isinstance(value, str):
            raise RecommenderError(f"each {name} must be a string, not {type(value).__name__}")
    return strings


def _explain_missing_keywords(reviews: Sequence[str], language: str) -> str:
    if not any(review.strip() for review in reviews):
        return "no review has any text"
    unfiltered = ReviewCleaner(language, privacy_filter=False).clean_reviews(reviews)
    if any(compute_yake_scores("".join(texts), code) for code, texts in unfiltered.items()):
        return "the privacy filter and the blocked words leave no keyword"
    if any(UNSPACED_SCRIPT.search(review) for review in reviews):
        return "keywords cannot be found in a script without spaces, such as Chinese, Japanese or Thai"
    return "the reviews hold only stop words, numbers and very short words"


def signatures(
    profiles: Iterable[Iterable[str]],
    size: int = 64,
    *,
    language: str = "en",
    privacy_filter: bool = True,
    rarity: bool = True,
    workers: int = 1,
) -> list[Signature | None]:
    """Return `signature` of each of `profiles`, or None where it has no keyword, in `workers` processes."""
    from joblib import Parallel, delayed  # unlike multiprocessing, it does not run the caller's script again

    if workers < 1:
        raise RecommenderError(f"workers must be at least 1, not {workers}")

    def extract_optional_signature(texts: Sequence[str]) -> Signature | None:
        try:
            return signature(texts, size, language=language, privacy_filter=privacy_filter, rarity=rarity)
        except NoSignatureError:
            return None

    review_lists = (_validate_strings(texts, "review") for texts in profiles)  # a generator cannot be pickled
    return list(Parallel(workers)(map(delayed(extract_optional_signature), review_lists)))
