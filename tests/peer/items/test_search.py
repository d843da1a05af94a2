import pytest

from likemind.peer.items.search import SearchQuality, search_table
from likemind.protocol.item import Item
from tests.support.items import make_book, make_film, match_libraries

ITEMS = {
    "stone": make_book("The Sage’s Stone (Coalport, #1)", "J.R.R. Oduya"),
    "cafe": make_book("Café Müller: A History", "Li Wen"),
    "salt": make_book("Salt", "Ivo Brandt", 1990),
    "film": make_film("Salt", 2010),
    "marsh": make_film("Salt-Marsh Two", 2012),
    "capo": Item("capo-12"),
}
MATCHER, _ = match_libraries(ITEMS.values(), [])
TYPO, PREFIX, WORDS, TITLE = SearchQuality


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SAGE'S STONE", {"stone": TITLE}),
        ("the sages stone", {"stone": TITLE}),
        ("cafe muller", {"cafe": TITLE}),
        ("Café Müller: A History", {"cafe": TITLE}),
        ("coalport", {"stone": WORDS}),
        ("JRR Oduya", {"stone": WORDS}),
        ("J. R. R. Oduya", {"stone": WORDS}),
        ("Li K. Wen", {"cafe": WORDS}),
        ("salt", {"salt": TITLE, "film": TITLE, "marsh": WORDS}),
        ("Salt by Brandt", {"salt": TITLE}),
        ("Salt (2010)", {"film": TITLE}),
        ("salt book", {"salt": TITLE}),
        ("saltmarsh 2", {"marsh": TITLE}),
        ("caf mul", {"cafe": PREFIX}),
        ("sages stnoe", {"stone": TYPO}),
        ("muler", {"cafe": TYPO}),
        ("capo", {"capo": WORDS}),
        ("salt 2011", {}),
        ("mlr", {}),
        ("", {}),
        ("?!", {}),
    ],
)
def test_search_forgives_spelling(query, expected):
    assert search_table(MATCHER.table, query) == {ITEMS[name].id: value for name, value in expected.items()}


def test_typos_are_tried_if_nothing_in_the_scope_matches():
    matcher, _ = match_libraries(books := [make_book("Salt"), make_book("Silt")], [])
    assert search_table(matcher.table, "salt") == {books[0].id: TITLE}
    assert search_table(matcher.table, "salt", [books[1].id]) == {books[1].id: TYPO}


@pytest.mark.parametrize("word", ["salt", "harbour", "маяк"])
def test_every_single_edit_is_forgiven(word):
    matcher, _ = match_libraries([book := make_book(f"Far {word}")], [])
    for index in range(len(word)):
        head, char, tail = word[:index], word[index], word[index + 1 :]
        for typo in (f"{head}q{tail}", f"{head}q{char}{tail}", head + tail[:1] + char + tail[1:], f"{word}q"):
            assert book.id in search_table(matcher.table, typo), typo


def test_an_empty_table_has_no_match():
    assert search_table(match_libraries([], [])[0].table, "salt marsh") == {}
