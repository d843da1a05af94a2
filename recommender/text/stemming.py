"""Word families and English plurals, by the Snowball stemmers."""

from functools import cache
from os.path import commonprefix

from Stemmer import Stemmer

from likemind.recommender.text.languages import get_iso_code
from likemind.recommender.text.wordlists import load_word_list, load_word_ranks, load_word_set

MIN_KEYWORD_CHARS = 3  # YAKE takes no shorter word
_MIN_ROOT_CHARS = 4
_MIN_LONG_ROOT_CHARS = 6
_MAX_SUFFIX_CHARS = 3


def stem_word(word: str, language: str) -> str:
    """Return the stem of a lower-case `word`, or `word` if Snowball does not cover `language`."""
    stemmer = _get_stemmer(language)
    return stemmer.stemWord(_load_irregular_plurals().get(word, word)) if stemmer else word


def singularise_word(word: str) -> str:
    """Return the singular of a lower-case English `word`. It depends on nothing else, so all peers agree."""
    if word in _load_irregular_plurals():
        return _load_irregular_plurals()[word]
    if (
        not word.endswith("s")
        or word.endswith("is")
        or word in load_word_set("not_plurals")
        or word in load_word_set("stop_words")
    ):
        return word
    stem, ranks = stem_word(word, "en"), load_word_ranks("en")
    candidates = []
    for candidate in (word[:-1], word[:-2], word[:-3] + "y"):
        if len(candidate) >= MIN_KEYWORD_CHARS and stem_word(candidate, "en") == stem:
            if candidate in ranks:
                return candidate
            candidates.append(candidate)
    return candidates[0] if candidates and word not in ranks else word


def are_related_stems(first: str, second: str) -> bool:
    """Return True if two stems differ only by a suffix that Snowball keeps: `gambl` and `gambler`."""
    shorter, longer = sorted((first, second), key=len)
    root_length = len(commonprefix([first, second]))  # noqa: RUF071 (strings, not paths)
    if root_length < _MIN_ROOT_CHARS:
        return longer in (shorter, f"{shorter}{shorter[-1:]}er")
    # A long root may also change its last letter: `pregnanc` and `pregnant`.
    has_root = root_length >= len(shorter) - (root_length >= _MIN_LONG_ROOT_CHARS)
    return has_root and len(longer) - root_length <= _MAX_SUFFIX_CHARS


@cache
def _get_stemmer(language: str) -> Stemmer | None:
    try:
        return Stemmer(get_iso_code(language), 0)  # without its cache, which threads cannot share
    except KeyError:
        return None


@cache
def _load_irregular_plurals() -> dict[str, str]:
    return dict(pair.split(":") for pair in load_word_list("irregular_plurals"))
