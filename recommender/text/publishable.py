"""Decides which words of the owner's reviews say nothing about one particular review."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

from likemind.recommender.text.cleaning import NOT_A_KEYWORD
from likemind.recommender.text.languages import get_iso_code
from likemind.recommender.text.privacy import SENSITIVE_LIST_LANGUAGES
from likemind.recommender.text.wordlists import load_general_words, load_word_ranks, load_word_set

MIN_REVIEW_COUNT = 3
_MAX_STOP_WORD_RANK = 200
_SENTENCE_START = re.compile(r"\n[\w-]+")
# Cleaning has replaced each given name, so the next word, after any initial, may be a surname.
_POSSIBLE_SURNAME = re.compile(rf"{NOT_A_KEYWORD} (?:[A-Z](?:!\n\n| ))?[A-Z]\w+")


class PublishableWords:
    """The words of general language, and those that occur in `MIN_REVIEW_COUNT` of the reviews."""

    def __init__(self, reviews_by_language: Mapping[str, Sequence[str]]) -> None:
        """`reviews_by_language` is the result of `clean_reviews`."""
        self._iso_codes = list(map(get_iso_code, reviews_by_language))
        self._reviews = list(chain.from_iterable(reviews_by_language.values()))
        word_sets = (set(_split_words(review.lower())) for review in self._reviews)
        self._review_counts = Counter(chain.from_iterable(word_sets))

    def is_publishable(self, word: str, language: str) -> bool:
        """Return True if the lower-case `word`, from a review in `language`, may be a keyword."""
        iso_code = get_iso_code(language)
        if iso_code != "en" and _is_stop_word(word, iso_code):
            return False  # YAKE's lists of stop words are incomplete
        # Reviews that are too short to detect their language contribute that language's stop words.
        is_repeated = self._review_counts[word] >= MIN_REVIEW_COUNT and not any(
            _is_stop_word(word, code) for code in self._iso_codes if code != iso_code
        )
        return is_repeated or self._is_general(word, iso_code)

    @cached_property
    def _inner_words(self) -> set[str]:
        """Each word that does not start a sentence, as it was written."""
        return set(_split_words(_SENTENCE_START.sub(" ", "\n".join(["", *self._reviews]))))

    @cached_property
    def _words_without_given_name(self) -> set[str]:
        return set(_split_words(_POSSIBLE_SURNAME.sub("", "".join(self._reviews)).lower()))

    def _is_general(self, word: str, iso_code: str) -> bool:
        if iso_code != "en" and iso_code not in SENSITIVE_LIST_LANGUAGES:
            return False  # nothing tells its general words from its sensitive ones
        ranks = load_word_ranks(iso_code)
        is_listed = all(
            part in ranks or len(part) < 2 or part in load_general_words(iso_code)
            for part in word.casefold().split("-")
        )
        return is_listed and not self._may_be_name(word, iso_code)

    def _may_be_name(self, word: str, iso_code: str) -> bool:
        """Return True if `word` may name a person. The frequency tables also list common surnames."""
        if word in self._inner_words:
            return False
        if word in load_word_set("surnames") or word not in self._words_without_given_name:
            return True
        is_proper_noun = (
            word.capitalize() in self._inner_words and iso_code != "de"
        )  # every noun has a capital
        return is_proper_noun and (iso_code != "en" or word in load_word_set("rare_names"))


def _split_words(text: str) -> list[str]:
    return text.replace("!", " ").split()


def _is_stop_word(word: str, iso_code: str) -> bool:
    return load_word_ranks(iso_code).get(word.casefold(), _MAX_STOP_WORD_RANK) < _MAX_STOP_WORD_RANK
