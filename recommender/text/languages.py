"""The supported languages, and detection of the language of a review."""

import re

from langdetect_rs import DetectorFactory, LangDetectException, detect_langs

from likemind.recommender.errors import RecommenderError
from likemind.recommender.text.wordlists import load_word_ranks

# The codes of YAKE's stop lists, less Chinese and Japanese, whose words it cannot find.
LANGUAGES = frozenset(
    "ar bg br cz da de el en es et fa fi fr hi hr hu hy id it lt lv nl no pl pt ro ru sk sl sv tr uk".split()  # noqa: SIM905
)
DETECTION_CHARS = 300
MIN_DETECTION_WORDS = 3
MAX_DEFAULT_SHARE = 0.75  # of a text's words; with more in the default language, the text is in that language
MIN_DETECTION_PROBABILITY = 0.99

_WORD = re.compile(r"[^\W\d_]{2,}")
DetectorFactory.seed = 0  # the detector samples n-grams, and a signature must be reproducible


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise RecommenderError(f"unknown language {language!r}: choose one of {', '.join(sorted(LANGUAGES))}")


def get_iso_code(language: str) -> str:
    """Return the ISO 639-1 code for one of `LANGUAGES`, in which `br` is Brazilian and `cz` is Czech."""
    return {"br": "pt", "cz": "cs"}.get(language, language)


def detect_language(text: str, default: str) -> str:
    """Return the language of normalised `text`, or `default` if it is uncertain or not in `LANGUAGES`."""
    iso_code = _detect_iso_code(text[:DETECTION_CHARS].lower(), get_iso_code(default))
    language = "cz" if iso_code == "cs" else iso_code
    return language if language in LANGUAGES and iso_code != get_iso_code(default) else default


def _detect_iso_code(text: str, default: str) -> str:
    words, ranks = _WORD.findall(text), load_word_ranks(default)
    # The detector is confidently wrong about short reviews: it takes "A great gift idea!" for Romanian.
    if len(words) < MIN_DETECTION_WORDS or sum(word in ranks for word in words) > MAX_DEFAULT_SHARE * len(
        words
    ):
        return default
    try:
        candidates = detect_langs(text.encode(errors="ignore").decode())
    except LangDetectException:  # no script that it knows
        return default
    return next((str(one.lang) for one in candidates if one.prob >= MIN_DETECTION_PROBABILITY), default)
