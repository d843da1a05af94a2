from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from likemind.peer.items.clustering import COMPARISON_WINDOW
from likemind.peer.items.comparison import compare_works
from likemind.peer.items.item_link import ItemLink
from likemind.protocol.item import Item
from tests.support.items import AUTHOR, make_book, make_film, make_item, match_libraries

SALT, DUST = make_book("Salt", "Li Wen", 1990, "isbn:1"), make_book("Dust", "Li Wen", 2005, "isbn:2")
SEL = make_book("Sel", "Li Wen", 1990, "isbn:3")


def test_identifiers_on_any_members_rating_join_the_items_of_others():
    own = make_book("Salt", "Li Wen")
    both_editions = replace(SALT, aliases=("isbn:1", "isbn:3"))
    libraries = [[SEL], [make_book("Sel", "Li Wen")]]
    assert own.id not in match_libraries([own], libraries)[1][0]
    assert match_libraries([own], [*libraries, [both_editions]])[1] == [[own.id]] * 3


@pytest.mark.parametrize(
    "false_items",
    [
        [Item("!", aliases=("isbn:1", "isbn:2"))],
        [Item("!", aliases=(SALT.id, DUST.id))],
        [replace(DUST, id=f"{DUST.id}:{copy}", aliases=("isbn:1",)) for copy in range(3)],
        [Item(SALT.id, aliases=("x",)), Item(DUST.id, aliases=("x",))],
        [Item("!a", aliases=("isbn:1", "x")), Item("!b", aliases=("x", "isbn:2"))],
    ],
)
@pytest.mark.parametrize("own_items", [[], [SALT]])
def test_one_member_cannot_merge_works_that_conflict(false_items, own_items):
    _, (_, salt_ids, dust_ids) = match_libraries(own_items, [false_items, [SALT], [DUST]])
    assert salt_ids != dust_ids


def test_one_member_cannot_split_a_work_on_which_several_agree():
    edition, false_item = replace(SALT, aliases=("isbn:9",)), make_book("Spam", "Ivo Brandt", 1, "isbn:1")
    _, local_ids = match_libraries([], [[SALT], [SALT], [edition], [edition], [false_item]])
    assert local_ids == [[SALT.id]] * 5


def test_two_items_of_one_member_stay_apart_without_firm_evidence():
    first, second = make_book("The Sage (Coalport, #1)"), make_book("The Wizard (Coalport, #1)")
    assert match_libraries([], [[first, second]])[1] == [[first.id, second.id]]


def test_two_items_of_the_owner_keep_their_ids():
    edition = replace(SALT, id=f"{SALT.id}:2", title="SALT")
    matcher, local_ids = match_libraries([SALT, edition], [[replace(edition, aliases=("isbn:1", "isbn:4"))]])
    assert (set(matcher.works), local_ids) == ({SALT.id, edition.id}, [[edition.id]])


def test_a_bare_title_that_fits_two_works_matches_neither():
    bare = make_item(None, "Salt")
    assert match_libraries([bare], [[SALT], [make_film("Salt", 2010)]])[1] == [
        [SALT.id],
        ["title:film:salt:2010"],
    ]
    assert match_libraries([bare], [[SALT], [replace(SALT, title="SALT")]])[1] == [[bare.id]] * 2


def test_a_film_joins_its_own_year_before_an_adjacent_one():
    own_items = [make_film("LIMBO", 2020, "letterboxd:a"), make_film("Limbo", 2021, "letterboxd:b")]
    other = make_film("LIMBO", 2021, "imdb:tt1")
    assert match_libraries(own_items, [[other]])[1] == [[own_items[1].id]]


def test_adjacent_years_do_not_chain():
    _, local_ids = match_libraries([], [[make_film("Limbo", year)] for year in (2020, 2021, 2022)])
    assert local_ids[0] != local_ids[2]


def test_an_edited_item_is_matched_by_its_description_and_not_by_its_id():
    old, new = make_film("Dune", 1984), make_film("Dune", 2021)
    matcher, ((old_id,), (new_id,)) = match_libraries([replace(old, year=2021)], [[old], [new]])
    assert (new_id, matcher.describe_items([old_id])[old_id]) == (old.id, replace(old, id=old_id))
    assert old_id != old.id


def test_the_owner_or_else_the_majority_describes_an_item():
    libraries = [[Item("own", title=title), Item("other", title=title)] for title in ("Bad", "Capo", "Capo")]
    matcher, _ = match_libraries([Item("own", title="My own")], libraries)
    descriptions = matcher.describe_items(["own", "other", "unknown"])
    assert [item.title for item in descriptions.values()] == ["My own", "Capo", None]


def test_an_item_without_a_title_takes_a_neighbours():
    matcher, _ = match_libraries([Item(SALT.id)], [[SALT]])
    assert matcher.describe_items([SALT.id]) == {SALT.id: SALT}


def test_an_alias_does_not_rename_a_data_sets_item():
    assert match_libraries([], [[Item("!", aliases=("B01",))], [Item("B01")]])[1] == [["B01"]] * 2


def test_metadata_has_the_series_if_any_holder_names_it():
    own = make_book("Ledger")
    metadata = match_libraries([own], [[make_book("Ledger (The Coalport Saga, #2)")]])[0].table.metadata[
        own.id
    ]
    assert (metadata.creators, metadata.series, metadata.position) == (("mira-oduya",), "coalport", 2)


def test_every_id_of_a_work_finds_it():
    edition = make_book("Salt: A History", "Li Wen", 1990, "isbn:9")
    matcher, _ = match_libraries([SALT], [[edition]])
    for item_id in (edition.id, "isbn:9", matcher.describe_variants(SALT.id)[1].id):
        local_id, work = matcher.find_variant(item_id)
        assert (local_id, work.item) == (SALT.id, edition)
    assert matcher.find_variant("isbn:0") is None


def test_a_same_link_also_joins_other_descriptions_of_both_sides():
    libraries = [[DUST], [make_book("DUST", "Wen, Li")]]
    assert match_libraries([SALT], libraries, [ItemLink(SALT, DUST, True)])[1] == [[SALT.id]] * 2
    assert match_libraries([SALT], libraries[1:], [ItemLink(SALT, DUST, True)])[1] == [[SALT.id]]


def test_a_different_link_overrides_an_identifier_and_outlasts_an_edit():
    other = replace(SEL, aliases=SALT.aliases)
    for own in (SALT, replace(SALT, aliases=("isbn:1", "isbn:8"))):
        assert match_libraries([own], [[other]], [ItemLink(SALT, other, False)])[1] == [[other.id]]


def test_many_works_with_one_title_take_linear_time_and_still_match():
    names = [f"Ann {''.join(letters)}" for letters in permutations("abcdef")]
    libraries = [[make_book(title, name) for name in names] for title in ("Poems", "POEMS")]
    compare_works.cache_clear()
    first_ids, second_ids = match_libraries([], libraries)[1]
    assert first_ids == second_ids
    assert len(set(first_ids)) == len(names)
    assert compare_works.cache_info().misses <= 2 * len(names) * COMPARISON_WINDOW


ITEMS = st.builds(
    lambda kind, title, creator, year, aliases: make_item(kind, title, creator, year, *aliases),
    st.sampled_from(["book", "film", None]),
    st.sampled_from(["Fog", "The Fog", "Fog: A Tale", "Fog (Coalport, #2)", "Tide (Coalport, #2)"]),
    st.sampled_from([AUTHOR, "B. Marsh", None]),
    st.sampled_from([1990, 1991, 2005, None]),
    st.lists(st.sampled_from(["isbn:1", "isbn:2", "imdb:1", "imdb:2"]), max_size=1),
)
LIBRARIES = st.lists(ITEMS, min_size=1, max_size=3, unique_by=lambda item: item.id)


@settings(max_examples=150)
@given(LIBRARIES, st.lists(LIBRARIES, min_size=1, max_size=4))
def test_matches_are_independent_of_order_and_keep_the_owners_ids(own_items, libraries):
    matcher, local_ids = match_libraries(own_items, libraries)
    assert match_libraries(own_items[::-1], libraries[::-1])[1] == local_ids[::-1]
    assert list(matcher.describe_items(item.id for item in own_items).values()) == own_items
    assert {item_id for item_ids in local_ids for item_id in item_ids} <= matcher.works.keys()
