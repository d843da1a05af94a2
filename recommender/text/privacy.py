"""The keyword filters: contact details, sensitive words, given names and the owner's blocklist."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from likemind.recommender.text.languages import get_iso_code
from likemind.recommender.text.stemming import (
    MIN_KEYWORD_CHARS,
    are_related_stems,
    singularise_word,
    stem_word,
)
from likemind.recommender.text.tokenization import normalise_text, tokenize_text
from likemind.recommender.text.wordlists import load_word_set

SENSITIVE_LIST_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
"""The ISO codes of the languages, besides English, that have a list of sensitive words."""

_DOMAINS = "com|org|net|edu|gov|info|biz|io|co|uk|de|fr|nl|ca|au|ru|eu|ch|dev|app|xyz|social|example"
_STREETS = "street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|terrace|place|close|way"
_MAIL_HOSTS = "gmail|hotmail|yahoo|outlook|icloud|proton"
_AT = r"(?:@|[(\[]?at[)\]]?)"
# These search normalised text, whose runs without a space are short, so they take linear time.
_LINK = re.compile(
    rf"\S@|@\w|://|\bwww\.|\w\.(?:{_DOMAINS})\b|\w\.[a-z]{{2,12}}/|[(\[]at[)\]]\w", re.IGNORECASE
)
_SPELT_EMAIL = re.compile(
    rf"(?<!\S)\S+ (?:{_AT} (?:\S+ [(\[]?dot[)\]]? ){{1,3}}"
    rf"|(?:@|[(\[]at[)\]]) (?=\S+\.\w)|{_AT} (?={_MAIL_HOSTS}))\S+",
    re.IGNORECASE,
)
_SPELT_EMAIL_HINTS = ("dot", "@", "at)", "at]", *_MAIL_HOSTS.split("|"))
_ADDRESS = re.compile(rf"\d[a-zA-Z]?,? (?:[A-Z][\w'.]{{0,30}} ){{1,3}}(?i:{_STREETS})\b")
_TITLES = "Dra? Doctora? Docteur Mrs? Ms Prof Professor Sra? Herrn? Frau Mme"
# Testing the word boundary after the first letter lets the search skip to those letters.
_TITLED_NAME = re.compile(
    "(?:"
    + "|".join(rf"{title[0]}(?<!\w.){title[1:]}" for title in _TITLES.split())
    + r")\b\.? ?[^\W\da-z][\w'-]*"
)


def remove_addresses(text: str) -> str:
    """Remove contact details that span several words, and `Dr. Name`. Numbers are never keywords anyway."""
    lowered = text.lower()
    if any(hint in lowered for hint in _SPELT_EMAIL_HINTS):
        text = _SPELT_EMAIL.sub(",", text)
    return _TITLED_NAME.sub("0", _ADDRESS.sub("0", text))


def is_link(token: str) -> bool:
    """Return True if a run of text without spaces is an email address, a handle or a web address."""
    return _LINK.search(token) is not None


def is_sensitive_word(word: str) -> bool:
    """Return True if `word` or its English singular is on any language's list of sensitive words."""
    plain = _fold_word(word)
    return not _load_sensitive_words().isdisjoint((plain, singularise_word(plain)))


def is_personal(word: str, language: str) -> bool:
    """Return True if `word`, in its original case, is a common given name or a sensitive word."""
    plain = _fold_word(word)
    if not _load_personal_words().isdisjoint((plain, singularise_word(plain))):
        return True
    stems = _load_sensitive_stems(language)
    if stems and _fold_word(stem_word(word.lower(), language)) in stems:
        return True
    return word[0].isupper() and plain in load_word_set("given_names_also_words")


class WordFamilies:
    """The families of the words in `entries`, in any case and with or without accents."""

    def __init__(self, entries: Iterable[str], language: str) -> None:
        self._language = language
        self._stems_by_prefix: defaultdict[str, set[str]] = defaultdict(set)
        for entry in entries:
            for token in tokenize_text(normalise_text(entry)):
                for stem in self._get_stems(token):
                    self._stems_by_prefix[stem[:MIN_KEYWORD_CHARS]].add(stem)

    def __contains__(self, keyword: str) -> bool:
        return bool(self._stems_by_prefix) and any(
            are_related_stems(stem, blocked_stem)
            for stem in self._get_stems(keyword)
            for blocked_stem in self._stems_by_prefix.get(stem[:MIN_KEYWORD_CHARS], ())
        )

    def _get_stems(self, token: str) -> set[str]:
        """Return the stems of each part of "Anne-Marie" or "O'Brien's", and of the joined parts."""
        parts = re.split("['-]", token.lower().removesuffix("'s"))
        words = ["".join(parts), *(part for part in parts if len(part) >= MIN_KEYWORD_CHARS)]
        # Stemmers need the accents, which the owner may not have typed.
        spellings = {spelling for word in words for spelling in (word, _fold_word(word))}
        return {_fold_word(stem_word(spelling, self._language)) for spelling in spellings}


@cache
def _load_sensitive_words() -> frozenset[str]:
    """Return the words of all lists, since the language of a short review cannot be detected."""
    names = ["sensitive", *(f"sensitive_{language}" for language in SENSITIVE_LIST_LANGUAGES)]
    return frozenset(_fold_word(word) for name in names for word in load_word_set(name))


@cache
def _load_personal_words() -> frozenset[str]:
    return _load_sensitive_words() | load_word_set("given_names")


@cache
def _load_sensitive_stems(language: str) -> frozenset[str]:
    iso_code = get_iso_code(language)
    words = load_word_set(f"sensitive_{iso_code}") if iso_code in SENSITIVE_LIST_LANGUAGES else ()
    return frozenset(_fold_word(stem_word(word, language)) for word in words)


def _fold_word(word: str) -> str:
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
