import pytest
import wordfreq

from likemind.recommender.text.wordlists import load_general_words


@pytest.mark.parametrize(("language", "code"), [("en", "en"), ("no", "nb"), ("hr", "sh")])
def test_general_words_are_those_that_wordfreq_reads(language, code):
    assert list(load_general_words(language)) == list(wordfreq.get_frequency_dict(code, "small"))


def test_a_language_that_wordfreq_lacks_has_no_general_words():
    assert not load_general_words("hy")
