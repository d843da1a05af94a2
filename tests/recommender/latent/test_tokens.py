"""The array tokeniser, against the regular expression that every stored model was trained with."""

import re

from hypothesis import given
from hypothesis import strategies as st

from likemind.recommender.latent import LatentModel
from likemind.recommender.latent.token_arrays import find_tokens
from likemind.recommender.latent.tokens import FIRST_TOKEN_ID, UNKNOWN, TokenVocabulary, split_tokens

TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[.,!?]")
WORDS = [".", ",", "!", "?", "a", "b", "ab", "ba", "a'b", "é", "7"]
TEXTS = st.text(st.sampled_from("aab''' ..!_é7<>\0\ud800") | st.characters(), max_size=40)


def get_tokens(text):
    return [text[start:end] for start, end in zip(*find_tokens(text), strict=True)]


@given(st.lists(TEXTS, max_size=20))
def test_tokens_equal_the_matches_of_the_expression(texts):
    for text in [*texts, "'a'b'c'd'e' a''b _a'_b"]:
        assert get_tokens(text) == TOKEN.findall(text)


def test_every_code_point_has_the_class_that_the_expression_gives_it():
    text = "".join(map(chr, range(0x110000)))
    assert get_tokens(text) == TOKEN.findall(text)


@given(st.lists(TEXTS, max_size=6), st.integers(2, 12))
def test_a_batch_gets_the_ids_of_each_texts_tokens(texts, limit):
    ids = {word: index for index, word in enumerate(WORDS, FIRST_TOKEN_ID)}
    expected = [[ids.get(token, UNKNOWN) for token in split_tokens(text, limit)] for text in texts]
    assert [row.tolist() for row in TokenVocabulary(WORDS).tokenise_texts(texts, limit)] == expected


def test_no_two_words_of_the_default_vocabulary_have_the_same_hash():
    vocabulary = LatentModel.default()._vocabulary
    assert vocabulary.get_ids(vocabulary.words).tolist() == list(range(FIRST_TOKEN_ID, len(vocabulary)))
