"""Converts review text to sentences of space-separated words, which YAKE ranks."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from likemind.recommender.text import privacy
from likemind.recommender.text.languages import detect_language
from likemind.recommender.text.stemming import singularise_word
from likemind.recommender.text.tokenization import normalise_text, tokenize_text

MAX_KEYWORD_CHARS = 64  # the limit of a card
MAX_PROFILE_CHARS = 1_000_000  # about 1,500 typical reviews; a larger profile is sampled
MIN_REVIEW_SHARE_CHARS = 20_000  # in a sampled profile, the minimum limit per review
CACHED_RUNS = 2**15  # about 5 MB

NOT_A_KEYWORD = "0"  # YAKE neither picks a number nor counts it as context
CLAUSE_END = ","
_SENTENCE_END = "."
_CLITIC = re.compile(r"'(?:s|m|d|ll|re|ve)$", re.IGNORECASE)
_ELISION = re.compile(r"^(?:[cdjlmnst]|\w*qu|\w{1,3}ll)'", re.IGNORECASE)
_SENTENCE = re.compile(r"([^ .,])([^.]*)")
_MAX_SHORT_PART_CHARS = 2  # "sci-fi" and "t-shirt" stay whole, since a part this short cannot be a keyword


class ReviewCleaner:
    """Caches the reviews of the latest call only, so a removed text is dropped, and the size is bounded."""

    def __init__(self, language: str = "en", *, privacy_filter: bool = True) -> None:
        """`language` is for reviews whose language is uncertain."""
        self._language = language
        self._privacy_filter = privacy_filter
        self._cache: dict[str, tuple[str, str]] = {}

    def clean_reviews(self, texts: Iterable[str]) -> dict[str, list[str]]:
        """Return the distinct cleaned reviews by detected language, independently of the order of `texts`."""
        previous = self._cache
        self._cache = results = {
            text: previous.get(text) or self._clean_review(text) for text in _sample_reviews(set(texts))
        }
        reviews: defaultdict[str, set[str]] = defaultdict(set)
        for language, review in results.values():
            reviews[language].add(review)
        return {code: sorted(reviews[code], key=_get_checksum_key) for code in sorted(reviews)}

    def _clean_review(self, text: str) -> tuple[str, str]:
        """Return the language of `text`, and its sentences, one to a paragraph."""
        text = normalise_text(text)
        language = detect_language(text, self._language)
        if self._privacy_filter:
            text = privacy.remove_addresses(text)
        words = " ".join(map(_make_run_cleaner(language, self._privacy_filter), text.split()))
        # Every segmenter ends a sentence at "!" and a capital, where "." may end an abbreviation.
        sentences = [
            f"{first.upper() if first.isascii() else first}{rest.rstrip(' ,')}!\n\n"
            for first, rest in _SENTENCE.findall(words)
        ]
        return language, "".join(sentences)


def _get_checksum_key(text: str) -> tuple[int, str]:
    """Return a pseudo-random sort key that does not depend on the other reviews."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass")), text


def _sample_reviews(texts: set[str]) -> Iterable[str]:
    if sum(map(len, texts)) <= MAX_PROFILE_CHARS:
        return texts
    review_chars = max(MAX_PROFILE_CHARS // len(texts), MIN_REVIEW_SHARE_CHARS)
    sample, remaining_chars = [], MAX_PROFILE_CHARS
    for text in sorted(texts, key=_get_checksum_key):
        # Truncate between words: the blocklist would not recognise half a word.
        sample.append(text if len(text) <= review_chars else re.sub(r"(?<!\S)\S+\Z", "", text[:review_chars]))
        remaining_chars -= min(len(text), review_chars)
        if remaining_chars <= 0:
            break
    return sample


@cache
def _make_run_cleaner(language: str, privacy_filter: bool) -> Callable[[str], str]:
    clean_token = lru_cache(CACHED_RUNS)(lambda token: _clean_token(token, language, privacy_filter))

    @lru_cache(CACHED_RUNS)
    def clean_run(run: str) -> str:
        """Split a run of text without spaces, such as `strings.They`, into words and punctuation."""
        if run.isascii() and run.isalpha():
            return clean_token(run)
        if privacy_filter and privacy.is_link(run):
            return NOT_A_KEYWORD
        return " ".join(map(clean_token, tokenize_text(run))) or CLAUSE_END

    return clean_run


def _clean_token(token: str, language: str, privacy_filter: bool) -> str:
    if token in ".!?":
        return _SENTENCE_END
    if token in (",", "--"):
        return CLAUSE_END
    if len(token.lower()) > MAX_KEYWORD_CHARS:
        return NOT_A_KEYWORD
    if token.lower().endswith("n't"):
        return "not" if language == "en" else NOT_A_KEYWORD
    if "'" in token:
        token = _ELISION.sub("", _CLITIC.sub("", token)).replace("'", "")
    words = [_clean_word(part, language, privacy_filter) for part in token.split("-")]
    is_compound = (
        len(words) == 2 and NOT_A_KEYWORD not in words and min(map(len, words)) <= _MAX_SHORT_PART_CHARS
    )
    # In lower case, because YAKE's implementations disagree on whether "ALL-IN" is an acronym.
    return "-".join(words).lower() if is_compound else " ".join(words)


def _clean_word(word: str, language: str, privacy_filter: bool) -> str:
    if (
        not word[:1].isalpha()
        or any(map(str.isnumeric, word))
        or (privacy_filter and privacy.is_personal(word, language))
    ):
        return NOT_A_KEYWORD
    folded = singularise_word(word.lower()) if language == "en" else word.lower()
    if folded == word.lower():
        return word
    # YAKE favours capitals, so the singular keeps them.
    return folded.upper() if word.isupper() else folded.capitalize() if word[0].isupper() else folded
