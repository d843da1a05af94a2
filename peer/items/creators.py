"""Normalisation and comparison of the names of authors, directors and artists."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from itertools import product

from likemind.peer.items.slugs import split_words

MAX_CREATORS = 4
LOOKUP_KEY_COUNT = 3
_MAX_PERSON_NAME_WORDS = 5
_MIN_TRANSLITERATED_CHARS = 6
_NAME_SEPARATOR = re.compile(r";| & | and ")
_SEVERAL_NAMES_HINT = re.compile(r"[,;&(]| and ")
_NAME_SUFFIXES = {"jr", "sr", "ii", "iii", "phd", "md"}
_TRANSLITERATION_VARIANTS = str.maketrans("w", "v", "yijh")
_TRANSLITERATED_ENDING = re.compile(r"(?<=[ko])[iyj]+$")  # `-sky`, `-skii`, `-oy`


class CreatorMatch(Enum):
    UNKNOWN = auto()
    SAME = auto()
    SAME_SURNAME = auto()
    DIFFERENT = auto()


@lru_cache(maxsize=2**14)
def normalise_creators(text: str) -> tuple[str, ...]:
    """Return one slug per name in `text`. `Le Guin, Ursula K.` and `Ursula Le Guin` give the same slug."""
    if not _SEVERAL_NAMES_HINT.search(text):
        return (_join_name(words),) if (words := split_words(text)) else ()
    slugs: list[str] = []
    for part in _NAME_SEPARATOR.split(text.partition("(")[0]):
        names = [
            words for name in part.split(",") if not _NAME_SUFFIXES.issuperset(words := split_words(name))
        ]
        if len(names) == 2 and (len(names[0]) == 1 or all(len(word) == 1 for word in names[1][1:])):
            names = [names[1] + names[0]]  # surname first
        slugs += map(_join_name, names)
    return tuple(slugs[:MAX_CREATORS])


def compare_creators(first: tuple[str, ...], second: tuple[str, ...], *, are_people: bool) -> CreatorMatch:
    """Return the best match between two lists of slugs.

    Unless `are_people`, names have no surname or initials: they are bands, breweries or addresses.
    """
    if not (first and second):
        return CreatorMatch.UNKNOWN
    if not are_people:
        is_same = "-".join(first).removeprefix("the-") == "-".join(second).removeprefix("the-")
        return CreatorMatch.SAME if is_same else CreatorMatch.DIFFERENT
    if first[0] == second[0]:
        return CreatorMatch.SAME
    matches = (_compare_names(one.split("-"), other.split("-")) for one, other in product(first, second))
    return min(matches, key=lambda match: match.value)


def unify_creators(slugs: Iterable[str]) -> dict[str, str]:
    """Map each of `slugs` to one slug per person.

    Spacing and transliteration are ignored. A surname, alone or after initials, maps to a longer name
    if it fits only one.
    """
    slugs_by_key: dict[str, str] = {}
    unified = {slug: slugs_by_key.setdefault(make_spelling_key(slug), slug) for slug in sorted(set(slugs))}
    for keeps_initials in (True, False):
        full_names = defaultdict(set)
        for slug, unified_slug in unified.items():
            short_name = slugs_by_key.get(_make_short_key(slug, keeps_initials))
            # Without this, `tom-lin` would be taken for the surname `tomlin`.
            is_abbreviation = short_name and ("-" in short_name) == keeps_initials
            if "-" in slug and short_name and is_abbreviation and short_name != unified_slug:
                full_names[short_name].add(unified_slug)
        expansions = {name: min(names) for name, names in full_names.items() if len(names) == 1}
        unified = {slug: expansions.get(unified_slug, unified_slug) for slug, unified_slug in unified.items()}
    return unified


def list_lookup_keys(slug: str) -> list[str]:
    """Return `LOOKUP_KEY_COUNT` keys. `unify_creators` relates slugs only through keys that they share."""
    return [make_spelling_key(slug), _make_short_key(slug, True), _make_short_key(slug, False)]


def make_spelling_key(slug: str) -> str:
    """Return `slug` without separators, and with one form of the commonest transliteration variants."""
    return _TRANSLITERATED_ENDING.sub("y", slug.replace("-", "")).replace("oye", "oe")


def _make_short_key(slug: str, keeps_initials: bool) -> str:
    *given_names, surname = slug.split("-")
    return make_spelling_key("".join(name[:1] for name in given_names if keeps_initials) + surname)


def _join_name(words: list[str]) -> str:
    """Join `words` without suffixes and middle initials."""
    if not _NAME_SUFFIXES.isdisjoint(words):
        words = words[:1] + [word for word in words[1:] if word not in _NAME_SUFFIXES]
    if len(words) > 2 and len(words[0]) > 1:
        words = [words[0], *(word for word in words[1:-1] if len(word) > 1), words[-1]]
    return "-".join(words)


def _compare_names(first: list[str], second: list[str]) -> CreatorMatch:
    if "".join(first) == "".join(second) or sorted(first) == sorted(second):
        return CreatorMatch.SAME
    if max(len(first), len(second)) > _MAX_PERSON_NAME_WORDS:
        return CreatorMatch.DIFFERENT
    if not _is_same_surname(first[-1], second[-1]):
        # A second surname may be omitted: `gabriel-garcia` and `gabriel-garcia-marquez`.
        is_prefix = min(len(first), len(second)) > 1 and all(map(str.__eq__, first, second, strict=False))
        return CreatorMatch.SAME if is_prefix else CreatorMatch.DIFFERENT
    if min(len(first), len(second)) == 1 or first[0].startswith(second[0]) or second[0].startswith(first[0]):
        return CreatorMatch.SAME
    return CreatorMatch.SAME_SURNAME


def _is_same_surname(first: str, second: str) -> bool:
    """Compare two surnames, ignoring the letters that transliterations differ in (`dostoyevsky`)."""
    return first == second or (
        min(len(first), len(second)) >= _MIN_TRANSLITERATED_CHARS
        and first.translate(_TRANSLITERATION_VARIANTS) == second.translate(_TRANSLITERATION_VARIANTS)
    )
