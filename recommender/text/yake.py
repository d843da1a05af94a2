"""YAKE (Campos et al., 2020) for single words, with a context window of one word.

    score(word) = h / (count(word) * (1 + h))
    h = relatedness * position / (casing + (frequency + spread) / relatedness)

The features are those of the word's term, which it shares with its plural. The input is already split into
sentences and words, which is where the YAKE libraries spend most of their time. The tests compare with both.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable
from functools import cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.text.cleaning import CLAUSE_END, NOT_A_KEYWORD
from likemind.recommender.text.stemming import MIN_KEYWORD_CHARS
from likemind.recommender.text.wordlists import load_word_set

type Indices = NDArray[np.intp]
type Floats = NDArray[np.float64]

SCORE_DIGITS = 6  # so that a tie does not depend on how a platform rounds logarithms
_SENTENCE_END = "!"


def compute_yake_scores(document: str, language: str = "en") -> dict[str, float]:
    """Return the score of each lower-case candidate word of a cleaned `document`. Lower is better."""
    tokens = document.replace(_SENTENCE_END, f" {_SENTENCE_END}").split()
    spellings, token_spellings = _factorise(tokens)
    words, spelling_words = _factorise([spelling.lower() for spelling in spellings])
    singulars = [word.removesuffix("s") if len(word) > MIN_KEYWORD_CHARS else word for word in words]
    terms, word_terms = _factorise(singulars)
    stop_words = _load_stop_words(language)
    candidates = [
        index
        for index, (word, term) in enumerate(zip(words, singulars, strict=True))
        if len(term) - ("-" in term) >= MIN_KEYWORD_CHARS and not (word in stop_words or term in stop_words)
    ]
    if not candidates:
        return {}
    token_words = spelling_words[token_spellings]
    token_terms, candidate_terms = word_terms[token_words], word_terms[candidates]

    def find_tokens(spelling: str) -> NDArray[np.bool_]:
        return np.asarray(token_spellings == spellings.get(spelling, -1))

    is_end = find_tokens(_SENTENCE_END)
    is_word = ~(is_end | find_tokens(CLAUSE_END))
    term_counts = np.bincount(token_terms, is_word)
    counts = term_counts[candidate_terms]
    distinct_counts = term_counts[np.bincount(candidate_terms, minlength=len(terms)) > 0]
    frequency = counts / (distinct_counts.mean() + distinct_counts.std())

    is_acronym = np.array(list(map(str.isupper, spellings)))[token_spellings]
    is_proper_noun = np.array(list(map(_is_capitalised, spellings)))[token_spellings] & ~np.roll(is_end, 1)
    capitals = np.maximum(np.bincount(token_terms, is_acronym), np.bincount(token_terms, is_proper_noun))
    casing = capitals[candidate_terms] / (1 + np.log(counts))

    dispersion = _compute_dispersion(token_terms, is_word & ~find_tokens(NOT_A_KEYWORD), len(terms))
    relatedness = 1 + dispersion[candidate_terms] * counts / term_counts.max()
    position, spread = _compute_sentence_features(token_terms, is_end)[:, candidate_terms]

    term_scores = relatedness * position / (casing + (frequency + spread) / relatedness)
    scores = term_scores / (np.bincount(token_words)[candidates] * (1 + term_scores))
    scale = 10 ** (SCORE_DIGITS - 1 - np.floor(np.log10(scores)))
    candidate_words = map(list(words).__getitem__, candidates)
    # English is excluded everywhere: reviews quote it, and detection mistakes it for other languages.
    english_stop_words = _load_stop_words("en")
    pairs = zip(candidate_words, (np.rint(scores * scale) / scale).tolist(), strict=True)
    return {word: score for word, score in pairs if word not in english_stop_words}


def _factorise[T: Hashable](values: Collection[T]) -> tuple[dict[T, int], Indices]:
    """Number the distinct `values` in order of appearance. Return the numbering, and each value's number."""
    numbers: defaultdict[T, int] = defaultdict(count().__next__)
    return numbers, np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))


def _is_capitalised(spelling: str) -> bool:
    """Return True for `Paypal`, and False for `PayPal` and `PAYPAL`."""
    return spelling[0].isupper() and spelling[1:].islower()


def _compute_dispersion(token_terms: Indices, is_context: NDArray[np.bool_], term_count: int) -> Floats:
    """Return each term's share of distinct left neighbours, plus its share of distinct right neighbours."""
    is_pair = is_context[:-1] & is_context[1:]
    pairs = token_terms[:-1][is_pair], token_terms[1:][is_pair]
    dispersion = np.zeros(term_count)
    for terms, distinct_terms in zip(pairs, _get_distinct_pairs(*pairs), strict=True):
        totals = np.bincount(terms, minlength=term_count)
        dispersion += np.bincount(distinct_terms, minlength=term_count) / np.maximum(totals, 1)
    return dispersion


def _compute_sentence_features(token_terms: Indices, is_end: NDArray[np.bool_]) -> Floats:
    """Return two rows: ln ln (3 + median index) of each term's sentences, and their share of all."""
    terms, sentences = _get_distinct_pairs(token_terms, is_end.cumsum() - is_end)
    sizes = np.bincount(terms)
    starts = sizes.cumsum() - sizes
    medians = (sentences[starts + (sizes - 1) // 2] + sentences[starts + sizes // 2]) / 2
    return np.array([np.log(np.log(3 + medians)), sizes / np.count_nonzero(is_end)])


def _get_distinct_pairs(first: Indices, second: Indices) -> tuple[Indices, Indices]:
    """Return the distinct pairs of `first` and `second`, sorted."""
    keys = np.sort(first << 32 | second)
    is_distinct = np.ones(len(keys), bool)
    is_distinct[1:] = keys[1:] != keys[:-1]
    keys = keys[is_distinct]
    return keys >> 32, keys & (2**32 - 1)


@cache
def _load_stop_words(language: str) -> frozenset[str]:
    if language == "en":
        return load_word_set("stop_words")
    from yake_rust import Yake

    return frozenset(Yake(language=language).stopwords)
