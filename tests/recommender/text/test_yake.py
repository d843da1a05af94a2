"""The scores, against the `yake` package and yake-rust."""

import gzip
import json
import random

import pytest
import yake
from hypothesis import given
from hypothesis import strategies as st
from yake_rust import Yake

from likemind.recommender.text.cleaning import ReviewCleaner
from likemind.recommender.text.keywords import compute_paper_weights
from likemind.recommender.text.wordlists import load_word_set
from likemind.recommender.text.yake import compute_yake_scores

STOP_WORDS = load_word_set("stop_words")
TOKENS = "the The of so , . . 12 tone Tone TONE PayPal glass news new sci-fi T-shirt café Über warm pedals"


def make_document(texts):
    return "".join(map("".join, ReviewCleaner(privacy_filter=False).clean_reviews(texts).values()))


def assert_same_scores(document, language, oracle):
    expected = {word.lower(): score for word, score in oracle.get_n_best(document, n=len(document))}
    expected = {word: expected[word] for word in expected.keys() - STOP_WORDS}
    assert compute_yake_scores(document, language) == pytest.approx(expected, rel=1e-5)


@given(st.lists(st.lists(st.sampled_from(TOKENS.split()), max_size=30).map(" ".join), max_size=4))
def test_every_score_agrees_with_yake_rust(texts):
    oracle = Yake(stopwords=set(STOP_WORDS), ngrams=1, remove_duplicates=False)
    assert_same_scores(make_document(texts), "en", oracle)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Die Gitarre und das Haus sind schön. Über die Straße GEHEN Ärzte, ÄRZTE und the Gitarre."),
        ("ru", "Гитара и скрипка. Это очень хорошая КНИГА про Москву, и гитара."),
        ("hi", "किताब और कहानी। यह किताब बहुत अच्छी है"),
    ],
)
def test_other_languages_agree_with_yake_rust(language, text):
    oracle = Yake(language=language, ngrams=1, remove_duplicates=False)
    assert_same_scores(make_document([text]), language, oracle)


def test_keywords_agree_with_the_yake_package_on_real_users(data_dir):
    users = {}
    with gzip.open(data_dir / "amazon" / "reviews_Musical_Instruments_5.json.gz") as file:
        for row in map(json.loads, file):
            users.setdefault(row["reviewerID"], []).append(row["reviewText"])
    oracle = yake.KeywordExtractor(n=1, top=10**6, dedup_lim=1, stopwords=STOP_WORDS)
    for user in random.Random(0).sample(sorted(users), 100):
        document = "".join(map("".join, ReviewCleaner().clean_reviews(users[user]).values()))
        expected_scores = dict(oracle.extract_keywords(document))
        weights = compute_paper_weights(compute_yake_scores(document), 64).weights
        # Ties aside: our words, in our order, have the oracle's best scores.
        assert [expected_scores.get(word) for word in weights] == pytest.approx(
            sorted(expected_scores.values())[:64], rel=1e-5
        )
