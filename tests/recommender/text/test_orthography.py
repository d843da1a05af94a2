import pytest

from likemind.recommender.text.orthography import classify_orthography

TITLES = {
    "ENGLISH": ["Cold Orbit", "Brave new world", "The unvanquished", "The Brontë Myth", "Alien³", "Hawaiʻi"],
    "LATIN": ["Porto tranquillo", "Bahía Tranquila", "Bahi\u0301a Tranquila", "el arte de amargarse"],
    "CYRILLIC": ["Тихая гавань", "Тихая гавань: The Film"],
    "CJK": ["静かな港", "ひかり", "ノルウェイの森"],
    None: ["", "1984", "8½"],
}


@pytest.mark.parametrize(("title", "expected"), [(t, key) for key, titles in TITLES.items() for t in titles])
def test_classify_orthography(title, expected):
    assert classify_orthography(title) == expected
