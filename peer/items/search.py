"""Search over item descriptions that ignores case, accents, punctuation, initials and one typo per word."""

from collections.abc import Iterable
from enum import IntEnum
from functools import reduce
from operator import and_

import numpy as np

from likemind.peer.items.item_table import ItemTable
from likemind.peer.items.slugs import split_words
from likemind.peer.items.titles import make_title_key
from likemind.peer.items.work import Work
from likemind.recommender.item_index import ItemMapping
from likemind.recommender.ragged import Array, Ragged

MAX_QUERY_WORDS = 32
_MIN_TYPO_WORD_CHARS = 4
_OPTIONAL_WORDS = frozenset({"the", "an", "and", "by"})
_SPACE = ord(" ")
_NO_MATCH = -1


class SearchQuality(IntEnum):
    TYPO = 0
    PREFIX = 1
    """Each word of the query begins a word of the description."""
    WORDS = 2
    """Each word of the query is a word of the description."""
    TITLE = 3
    """As `WORDS`, and the query contains the whole main title."""


def search_table(table: ItemTable, query: str, scope: Iterable[str] | None = None) -> ItemMapping[int]:
    """Return the `SearchQuality` of each matching local id, of those in `scope` if that is given."""
    qualities = np.full(len(table.ids), _NO_MATCH, np.int8)
    if query_words := split_words(query)[:MAX_QUERY_WORDS]:
        is_in_scope = np.ones(len(table.ids), bool) if scope is None else table.index.build_mask(scope)
        row_qualities = _rate_rows(table, query_words, is_in_scope[table.item_indices])
        np.maximum.at(qualities, table.item_indices, row_qualities)
    indices = np.flatnonzero(qualities != _NO_MATCH)
    return ItemMapping(table.index, indices, qualities[indices])


def find_word_rows(table: ItemTable, words: Iterable[str]) -> Array:
    """Return True for each description whose search text has all of `words`."""
    texts = _SearchTexts(table.descriptions.search_texts)
    return reduce(and_, (texts.find_prefix(f"{word} ") for word in words))


def _rate_rows(table: ItemTable, query_words: list[str], is_in_scope: Array) -> Array:
    """Return the quality of each description. Typos are tried if nothing else matches."""
    # A single letter is an initial or a stray "s", which a description may lack.
    words = [
        word for word in query_words if word not in _OPTIONAL_WORDS and (len(word) > 1 or word.isdigit())
    ] or query_words
    texts, query_key = _SearchTexts(table.descriptions.search_texts), make_title_key(query_words)
    has_prefixes = [texts.find_prefix(word) for word in words]
    is_match = (reduce(and_, has_prefixes) | texts.find_prefix(f"{query_key} ")) & is_in_scope
    qualities = np.full(len(is_match), _NO_MATCH, np.int8)
    if not is_match.any():
        is_match = is_in_scope.copy()
        for word, has_prefix in zip(words, has_prefixes, strict=True):
            if is_match.any():
                is_match &= has_prefix | texts.find_similar_word(word)
        qualities[is_match] = SearchQuality.TYPO
        return qualities
    has_words = reduce(and_, (texts.find_prefix(f"{word} ") for word in words), is_match)
    qualities[is_match], qualities[has_words] = SearchQuality.PREFIX, SearchQuality.WORDS
    for row in texts.select_by_first_word(np.flatnonzero(is_match), query_key):
        if _is_title_match(table.get_work(row), words, query_key, has_words[row]):
            qualities[row] = SearchQuality.TITLE
    return qualities


def _is_title_match(work: Work, words: list[str], query_key: str, has_words: bool) -> bool:
    title = work.title
    if title is None or query_key in (title.main, title.key):
        return title is not None
    # Words after the main title may name the creator, kind or year. Part of a subtitle is not a title.
    remainder = set(words).difference(split_words(work.item.title or ""))
    return (
        has_words and query_key.startswith(title.main) and bool(remainder or query_key.startswith(title.key))
    )


class _SearchTexts:
    """Each row is a `Work.search_text` in UTF-8. A `find_` method returns a mask of the rows."""

    def __init__(self, texts: Ragged) -> None:
        self._data, self._offsets = texts.values, texts.offsets
        spaces = np.flatnonzero(self._data == _SPACE)
        self._starts, self._ends = spaces[:-1] + 1, spaces[1:]
        self._first_bytes = self._data[self._starts]

    def find_prefix(self, prefix: str) -> Array:
        """With a space at the end of `prefix`, only a whole word matches."""
        first_byte, *other_bytes = prefix.encode()
        starts = self._starts[self._first_bytes == first_byte]
        for position, byte in enumerate(other_bytes, 1):
            starts = starts[self._data[starts + position] == byte]
        return self._mark_rows(starts)

    def find_similar_word(self, word: str) -> Array:
        """Find the words within one edit or transposition of `word`."""
        from rapidfuzz import distance, process

        if len(word) < _MIN_TYPO_WORD_CHARS or word.isdigit():
            return self._mark_rows(self._starts[:0])
        # One edit leaves the first two bytes, the last two, or the first and the last.
        encoded, data = word.encode(), self._data
        has_first, has_last = self._first_bytes == encoded[0], data[self._ends - 1] == encoded[-1]
        selected = np.flatnonzero(has_first | has_last)
        starts, ends = self._starts[selected], self._ends[selected]
        has_first, has_last = has_first[selected], has_last[selected]
        is_candidate = has_first & (has_last | (data[starts + 1] == encoded[1]))
        is_candidate |= has_last & (data[ends - 2] == encoded[-2])
        starts, ends, text = starts[is_candidate], ends[is_candidate], data.tobytes()
        words = [text[start:end].decode() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        [distances] = process.cdist([word], words, scorer=distance.OSA.distance, score_cutoff=1)
        return self._mark_rows(starts[distances <= 1])

    def select_by_first_word(self, rows: Array, text: str) -> list[int]:
        """Return those of `rows` whose first word is a prefix of `text`."""
        selected: list[int] = []
        for position, byte in enumerate(text.encode(), 1):
            rows = rows[self._data[self._offsets[rows] + position] == byte]
            selected += rows[self._data[self._offsets[rows] + position + 1] == _SPACE].tolist()
        return selected

    def _mark_rows(self, positions: Array) -> Array:
        is_found = np.zeros(len(self._offsets) - 1, bool)
        is_found[np.searchsorted(self._offsets, positions, "right") - 1] = True
        return is_found
