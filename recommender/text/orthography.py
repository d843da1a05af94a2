"""A proxy for the language of a title, which is too short for language detection."""

import re
import unicodedata

from likemind.recommender.text.wordlists import load_word_set

_LETTER = re.compile(r"[^\W\d_]")
_NON_ASCII_LETTER = re.compile(r"[^\W\d_a-zA-Z\u02b0-\u02ff]")  # the range is the modifier letters
_LONG_LOWERCASE_WORD = re.compile(r" ([a-z]{5,})")
_ENGLISH_FUNCTION_WORD = re.compile(r"\b(?:the|of|and|with|from|your?)\b", re.IGNORECASE)
_SCRIPT_ALIASES = {"HIRAGANA": "CJK", "KATAKANA": "CJK"}  # Japanese titles mix all three


def classify_orthography(title: str) -> str | None:
    """Return "ENGLISH", the Unicode name of the script of `title`, or None if it has no letter.

    A title in the Latin script counts as English unless it has a diacritic or a long lowercase word that
    is not English: most other languages use sentence case. An English function word overrides both.
    """
    title = unicodedata.normalize("NFKC", title)  # "³" and "½" would match as letters
    if not _LETTER.search(title):
        return None
    if not title.isascii() and (match := _NON_ASCII_LETTER.search(title)):
        script = unicodedata.name(match[0], "").partition(" ")[0]
        if script != "LATIN":
            return _SCRIPT_ALIASES.get(script, script)
    elif all(w in load_word_set("common") for w in _LONG_LOWERCASE_WORD.findall(title.partition(":")[0])):
        return "ENGLISH"
    return "ENGLISH" if _ENGLISH_FUNCTION_WORD.search(title) else "LATIN"
