"""Tokenisation. Every stored model depends on these exact rules."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.latent.settings import AutoencoderSettings
from likemind.recommender.latent.token_arrays import PUNCTUATION, Indices, find_tokens, hash_slices

type TokenIds = NDArray[np.int32]

PADDING, UNKNOWN, FIRST_TOKEN_ID = 0, 1, 2
PHRASE_WORDS = 16
WINDOW_WORDS = 4  # enough for "not at all good"
# Three quarters of an English review is among the 1,000 most frequent words; rarely under half.
COMMON_WORDS, MIN_COMMON_SHARE = 1000, 0.35
SHORT_TEXT_WORDS = 3  # up to this length MIN_COMMON_SHARE does not apply
MAX_CHARS_PER_WORD = 12  # twice the English average; bounds the work on a long text
FIRST_LEXICAL_ID = FIRST_TOKEN_ID + len(PUNCTUATION)

_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>")
_OVERLONG_ENTITY = re.compile(r"&#\d{10,}")  # html.unescape raises on thousands of digits
_WHITESPACE = re.compile(r"\s+")


def split_tokens(text: str, limit: int) -> list[str]:
    """Return at most `limit` lower-case tokens, from both ends of `text`, where the verdict usually is."""
    text = _prepare_text(text, limit)
    starts, ends = (_keep_ends(indices, limit).tolist() for indices in find_tokens(text))
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def split_spans(text: str, limit: int) -> list[str]:
    """Return, for each token of `split_tokens`, its text in the original case up to the next token."""
    text = _normalise_text(text, limit)
    # Lower-casing lengthens a few characters, such as İ, and offsets must refer to the lower-case text.
    lower_case = _TAG.sub(lambda tag: " " * len(tag[0]), text.lower())
    source = _TAG.sub(lambda tag: " " * len(tag[0]), text) if len(text) == len(lower_case) else lower_case
    starts, _ = find_tokens(lower_case)
    bounds = _keep_ends(np.column_stack([starts, np.append(starts, len(source))[1:]]), limit)
    return [_WHITESPACE.sub(" ", source[start:end]) for start, end in bounds]


def _prepare_text(text: str, limit: int) -> str:
    return _TAG.sub(" ", _normalise_text(text, limit).lower())


def _normalise_text(text: str, limit: int) -> str:
    half_length = limit * MAX_CHARS_PER_WORD // 2
    if len(text) > 2 * half_length:
        text = f"{text[:half_length]} {text[-half_length:]}"
    text = html.unescape(_OVERLONG_ENTITY.sub(" ", text))
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def _keep_ends[T: np.integer](tokens: NDArray[T], limit: int) -> NDArray[T]:
    return tokens if len(tokens) <= limit else np.concatenate([tokens[: limit // 2], tokens[-(limit // 2) :]])


def _join_strings(strings: Sequence[str]) -> tuple[str, Indices, Indices]:
    """Return `strings` joined by spaces, and the start and end index of each."""
    lengths = np.fromiter(map(len, strings), np.intp, len(strings))
    ends = (lengths + 1).cumsum() - 1
    return " ".join(strings), ends - lengths, ends


class TokenVocabulary:
    """Maps tokens to ids, in order of descending document frequency. It compares 64-bit hashes."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._hashes, indices = np.unique(hash_slices(*_join_strings(words)), return_index=True)
        self._ids = (indices + FIRST_TOKEN_ID).astype(np.int32)

    @classmethod
    def from_reviews(cls, reviews: Iterable[Sequence[str]], size: int) -> TokenVocabulary:
        """Keep PUNCTUATION and the `size` most frequent words that occur in at least two reviews."""
        counts = Counter(word for words in reviews for word in set(words).difference(PUNCTUATION))
        ranked = sorted((-count, word) for word, count in counts.items() if count > 1)
        return cls([*PUNCTUATION, *(word for _, word in ranked[:size])])

    def __len__(self) -> int:
        return FIRST_TOKEN_ID + len(self.words)

    def get_ids(self, words: Sequence[str]) -> TokenIds:
        return self._find_ids(*_join_strings(words))

    def tokenise_texts(self, texts: Sequence[str], limit: int) -> list[TokenIds]:
        """Return the ids of `split_tokens` of each of `texts`."""
        text, text_starts, _ = _join_strings([_prepare_text(text, limit) for text in texts])
        starts, ends = find_tokens(text)
        ids, bounds = self._find_ids(text, starts, ends), np.searchsorted(starts, text_starts).tolist()
        return [_keep_ends(ids[start:end], limit) for start, end in pairwise([*bounds, len(ids)])]

    def _find_ids(self, text: str, starts: Indices, ends: Indices) -> TokenIds:
        hashes = hash_slices(text, starts, ends)
        indices = np.searchsorted(self._hashes[:-1], hashes)
        return np.where(self._hashes[indices] == hashes, self._ids[indices], UNKNOWN)


def is_punctuation(ids: TokenIds) -> NDArray[np.bool_]:
    return (ids >= FIRST_TOKEN_ID) & (ids < FIRST_LEXICAL_ID)


def count_words(ids: TokenIds) -> tuple[int, int]:
    """Return the number of in-vocabulary words, and of all words."""
    known = int(np.count_nonzero(ids >= FIRST_LEXICAL_ID))
    return known, known + int(np.count_nonzero(ids == UNKNOWN))


def is_readable(ids: TokenIds) -> bool:
    """Detect the model's language by its frequent words: the vocabulary also holds some foreign ones."""
    known, words = count_words(ids)
    common = known - np.count_nonzero(ids >= FIRST_LEXICAL_ID + COMMON_WORDS)
    return known > 0 and bool(common >= MIN_COMMON_SHARE * words or known == words <= SHORT_TEXT_WORDS)


def split_steps(ids: TokenIds, settings: AutoencoderSettings) -> TokenIds:
    """Return one row per GRU step: a token, or a phrase preceded by WINDOW_WORDS - 1 tokens of context."""
    if settings.by_word:
        return ids[:, None]
    context = WINDOW_WORDS - 1
    padded = np.full(context + len(ids) + -len(ids) % PHRASE_WORDS, PADDING, np.int32)
    padded[context : context + len(ids)] = ids
    return padded.take(np.arange(0, len(ids), PHRASE_WORDS)[:, None] + np.arange(context + PHRASE_WORDS))
