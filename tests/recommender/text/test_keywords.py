import itertools
import random
import string
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likemind.protocol.limits import MAX_LABEL_CHARS
from likemind.recommender.errors import RecommenderError
from likemind.recommender.text.cleaning import ReviewCleaner
from likemind.recommender.text.keywords import (
    SignatureExtractor,
    compute_paper_weights,
    signature,
    signatures,
)
from likemind.recommender.text.languages import LANGUAGES
from likemind.recommender.text.rarity import compute_rarity
from likemind.recommender.text.signature import NoSignatureError
from likemind.recommender.text.wordlists import load_word_set

REVIEWS = [
    "Great pedal. The fuzz is great, and the reverb is great too.",
    "Good strings with a warm tone. The fuzz suits them.",
    "This capo holds the strings down on my mandolin.",
    "A sturdy cable for the pedal and the amplifier.",
]


def test_a_signature_has_at_most_size_words_whose_weights_sum_to_one():
    weights = signature(REVIEWS, size=5).weights
    assert len(weights) == 5
    assert sum(weights.values()) == pytest.approx(1)


def test_order_and_repeats_of_reviews_change_nothing():
    expected = list(signature(REVIEWS).weights.items())
    for reviews in itertools.permutations([*REVIEWS, REVIEWS[0]]):
        assert list(signature(reviews).weights.items()) == expected


def test_another_process_finds_the_same_signature_without_numba_or_vectors():
    program = (
        "import sys; from likemind.recommender.text.keywords import signature\n"
        f"print(signature({REVIEWS!r}), {{'numba', 'tokenizers'}} & set(sys.modules))"
    )
    output = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, encoding="utf-8", check=True
    )
    assert output.stdout == f"{signature(REVIEWS)} set()\n"


@pytest.mark.parametrize("use_rarity", [True, False])
def test_a_tie_at_the_cut_goes_by_word(use_rarity):
    assert list(
        signature(["the, zorble, quaffle, blicket, the"], 2, rarity=use_rarity, privacy_filter=False).weights
    ) == [
        "blicket",
        "quaffle",
    ]


def test_a_smaller_signature_is_the_start_of_a_larger_one():
    assert signature(REVIEWS, 4).weights == pytest.approx(
        dict(signature(REVIEWS).get_top_keywords(4).weights)
    )


def test_the_papers_weights_mirror_the_scores():
    weights = compute_paper_weights({"tone": 0.1, "capo": 0.2, "drum": 0.5, "late": 0.9}, 3).weights
    assert weights == pytest.approx({"tone": 0.5, "capo": 0.4, "drum": 0.1})


def test_rarity_keeps_generic_praise_out_of_the_top_keywords():
    assert "great" in signature(REVIEWS, 3, rarity=False).weights
    assert "great" not in signature(REVIEWS, 8).weights


def test_rarity_rises_from_generic_to_unlisted_words():
    assert (
        0
        < compute_rarity("the")
        < compute_rarity("product")
        < compute_rarity("guitar")
        < compute_rarity("Mandolin")
        < compute_rarity("humbucker")
        == 1
    )


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ([], "no review has any text"),
        (["", " \n"], "no review has any text"),
        (["It is what it is, and so am I. 10/10"], "only stop words"),
        (["这把吉他的声音非常好，我很喜欢。"], "script without spaces"),
        (["Jennifer has asthma"], "privacy filter"),
    ],
)
def test_no_keywords_is_a_state_with_a_reason(texts, reason):
    with pytest.raises(NoSignatureError, match=reason):
        signature(texts)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"language": "xx"}, "unknown language 'xx': choose one of ar"),
        ({"size": 0}, "at least 1"),
        ({"texts": ["fine", None]}, "each review must be a string"),
        ({"blocked": [7]}, "each blocked word must be a string"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(RecommenderError, match=cause):
        signature(**{"texts": REVIEWS} | arguments)


def test_one_string_is_one_review():
    assert signature(REVIEWS[0], blocked="fuzz").weights == signature(REVIEWS[:1], blocked=["fuzz"]).weights


def test_every_listed_language_works():
    for language in LANGUAGES:
        assert "mandolin" in signature(["mandolin"], language=language, privacy_filter=False).weights


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Die Gitarre und das Haus sind schön.", {"gitarre", "haus", "schön"}),
        ("fr", "L’hôtel et la crêpe d'automne.", {"hôtel", "crêpe", "automne"}),
        ("ru", "Гитара и скрипка.", {"гитара", "скрипка"}),
        ("hi", "किताब और कहानी।", {"किताब", "कहानी"}),
    ],
)
def test_other_languages_use_their_own_stop_words(language, text, expected):
    assert set(signature([text], language=language, privacy_filter=False).weights) == expected


def test_the_english_stop_list_is_nltks():
    assert len(load_word_set("stop_words")) == 179


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("x" * 300_000, id="a 300 kB token"),
        pytest.param("warm tone " * 40_000, id="400 kB with no full stop"),
        pytest.param("so warm " * 500_000, id="a million words"),
        pytest.param("a b. " * 40_000, id="tiny sentences"),
        pytest.param("тёплый звук. " * 35_000, id="sentences without capitals"),
        pytest.param("\ud800 half\udfffway", id="lone surrogates"),
        pytest.param("<a " * 100_000 + "<br " * 50_000, id="open tags"),
        pytest.param("a" + "\u0315\u0300" * 200_000, id="combining marks"),
        pytest.param("&#" + "9" * 10_000 + ";", id="a huge entity"),
        pytest.param("x at " * 50_000 + "dot", id="half a spelt address"),
        pytest.param("\n" + " " * 300_000 + "," * 400 + " 1 A" * 20_000, id="white space"),
    ],
)
def test_text_that_breaks_yake_still_gives_a_signature(text):
    assert "mandolin" in signature(["Mandolin! " + text, "A mandolin."]).weights


def test_a_very_large_profile_is_sampled_across_its_reviews():
    rng = random.Random(0)
    filler = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(2_000)]
    reviews = [f"The banjo. {' '.join(rng.choices(filler, k=80))}." for _ in range(5_000)]
    huge = "The tuba. " * 100_000
    assert {"banjo"} <= set(signature([*reviews, huge], 2).weights)
    assert ReviewCleaner().clean_reviews(reviews) == ReviewCleaner().clean_reviews(reversed(reviews))


@given(st.lists(st.text(st.characters() | st.sampled_from("aeosİß .,'-<>&@\n\u200b\u0301")), max_size=4))
def test_any_text_gives_publishable_keywords(texts):
    for word in signature([*texts, "mandolin " + "İ" * 40 + " " + "a" * 65]).weights:
        assert 3 <= len(word) <= MAX_LABEL_CHARS
        assert word.isprintable()
        assert not set(word) & set(" .,'<>&@0123456789")


def test_many_profiles_on_several_cores_equal_one_at_a_time():
    first, empty, last = signatures([REVIEWS, [], REVIEWS[:2]], 5, workers=2)
    assert (first.weights, empty, last.weights) == (
        signature(REVIEWS, 5).weights,
        None,
        signature(REVIEWS[:2], 5).weights,
    )


def test_workers_accept_generators_and_a_script_without_a_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import likemind\n"
        "print('started')\n"
        "print(*likemind.signatures([(text for text in ['The banjo.'])], workers=2)[0].weights)"
    )
    assert subprocess.check_output([sys.executable, script], text=True).split() == ["started", "banjo"]


@pytest.mark.parametrize("workers", [0, -1])
def test_fewer_than_one_worker_is_rejected(workers):
    with pytest.raises(RecommenderError, match="workers must be at least 1"):
        signatures([REVIEWS], workers=workers)


def get_result(extract, *arguments, **options):
    try:
        return list(extract(*arguments, **options).weights.items())
    except NoSignatureError as error:
        return str(error)


TEXT_POOL = [
    *REVIEWS,
    *(f"The zorblax {verb}." for verb in ("hums", "buzzes", "rings")),  # publishable only with all three
    "Jennifer Houston has asthma, says Dr. Banjo at banjo@example.com.",
    "Die Gitarre und das Haus sind wirklich sehr schön geworden.",
    "",
]


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(TEXT_POOL)), st.sampled_from([(), ("fuzz",)])), max_size=6),
    st.booleans(),
    st.sampled_from([150, 10**6]),
)
def test_a_reused_extractor_equals_a_fresh_one(calls, privacy_filter, max_profile_chars):
    extractor = SignatureExtractor(privacy_filter=privacy_filter)
    with patch("likemind.recommender.text.cleaning.MAX_PROFILE_CHARS", max_profile_chars):
        for texts, blocked in calls:
            expected = get_result(signature, texts, blocked=blocked, privacy_filter=privacy_filter)
            assert get_result(extractor.extract_signature, texts, 64, blocked) == expected


def test_a_reused_extractor_cleans_only_new_texts():
    extractor = SignatureExtractor()
    extractor.extract_signature(REVIEWS[1:], 8)
    with patch("likemind.recommender.text.cleaning.normalise_text", side_effect=str) as normalise_text:
        extractor.extract_signature(REVIEWS, 8)
    normalise_text.assert_called_once_with(REVIEWS[0])
