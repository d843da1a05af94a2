"""An index that was updated, or read from the disk, equals one that is computed from nothing."""

import pickle
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likemind.peer.gossip.member import parse_trusted_member
from likemind.peer.gossip.snapshot import TableSnapshot
from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.review import Review
from likemind.peer.services import rating_index
from likemind.peer.services.local_view import LocalView
from likemind.peer.services.rating_index import decode_index, encode_index, update_index
from likemind.protocol.item import Item
from likemind.protocol.records import Rating
from tests.support.items import make_book, make_film
from tests.support.nodes import PRIVATE, START, make_identity, make_publication

REMAKE = make_film("Harbour", 1999, "imdb:tt2")
ITEMS = [
    make_book("Salt", "Mira K. Oduya", 2001, "isbn:1"),
    make_book("Salt: A Novel", "Mira Oduya", 2001, "isbn:2"),
    make_book("Salt (Coalport, #1)", "M. Oduya", None, "isbn:2", "goodreads:7"),
    make_book("Sel", "Oduya", 2001, "goodreads:7"),
    make_book("Salt", "Tom Reed", 2001),
    make_book("Ledger (Coalport, #2)", "Marc Oduya & Tom Reed", 2003),
    make_book("The Coalport Trilogy", "Oduya", 2009),
    make_book("Tides", "T. Reed"),
    make_film("Harbour", 1999, "imdb:tt1"),
    make_film("Harbour", 2000, "letterboxd:h"),
    REMAKE,
    Item(f"{REMAKE.id}:imdb:tt2", "song", "Has the id that the remake would get", "Oduya"),
    Item("capo"),
    Item("capo", "gear", "Capo"),
]

libraries = st.lists(st.sampled_from(ITEMS), max_size=6, unique_by=lambda item: item.id)
links = st.builds(ItemLink, st.sampled_from(ITEMS), st.sampled_from(ITEMS), st.booleans())
steps = st.one_of(
    st.tuples(st.sampled_from(["owner", "ann", "bob", "cy"]), libraries, st.integers(1, 5)),
    st.tuples(st.just("links"), st.lists(links, max_size=2), st.none()),
)


def make_member(name, ratings, model=""):
    publication = replace(make_publication(name), ratings=tuple(ratings), model=model)
    return parse_trusted_member(publication.issue_records(make_identity(name), PRIVATE, 0, START))


def make_view(members, own_items=(), model=""):
    reviews = [Review(item=item.id, kind=item.kind, aliases=item.aliases) for item in own_items]
    return LocalView(
        TableSnapshot(make_member("owner", []), members, np.ones(len(members))), reviews, {}, model
    )


def encode_whole(index):
    return memoryview(b"".join(encode_index(index)))


def convert_to_builtins(index):
    return msgspec.to_builtins(index, enc_hook=lambda array: array.tobytes())


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(steps, min_size=2, max_size=8), st.booleans())
def test_updated_index_equals_a_fresh_one(changes, is_reloaded):
    own_items, members, current_links, index = [], {}, [], None
    for name, values, stars in changes:
        if name == "links":
            current_links = values
        elif name == "owner":
            own_items = values
        elif values:
            members[name] = make_member(name, [Rating(item, 100 * stars) for item in values])
        else:
            members.pop(name, None)
        inputs = own_items, [members[name] for name in sorted(members)], current_links
        if index and is_reloaded:
            index = decode_index(encode_whole(index))
        index, fresh = update_index(index, *inputs), update_index(None, *inputs)
        assert convert_to_builtins(index) == convert_to_builtins(fresh)


def test_generated_id_is_returned_when_the_item_that_had_it_goes():
    original, holder_of_id = ITEMS[8], ITEMS[11]
    members = [make_member("ann", [Rating(REMAKE)]), make_member("bob", [Rating(holder_of_id)])]
    first = update_index(None, [original], members[:1], [])
    second = update_index(first, [original], members, [])
    third = update_index(second, [original], members[:1], [])
    assert len(set(second.matches.items.ids)) == 3
    assert first.matches.items.ids == third.matches.items.ids == [original.id, holder_of_id.id]


def test_index_of_another_code_version_is_ignored(monkeypatch):
    data = encode_whole(update_index(None, ITEMS[:1], [], []))
    assert decode_index(data).matches.items.ids == [ITEMS[0].id]
    monkeypatch.setattr(rating_index, "compute_code_version", lambda: b"another matcher")
    assert decode_index(data) is None


@pytest.mark.parametrize("name", ["items/titles.py", "gossip/member.py", "protocol/limits.py"])
def test_code_version_changes_with_a_source_file(monkeypatch, name):
    compute_version, read_bytes = rating_index.compute_code_version.__wrapped__, Path.read_bytes
    version = compute_version()
    monkeypatch.setattr(Path, "read_bytes", lambda path: b"" if path.match(name) else read_bytes(path))
    assert compute_version() != version


def test_codes_from_another_model_are_ignored_and_the_stars_still_count():
    rating = Rating(Item("capo"), 450, bytes([1, 2]))
    members = [make_member("same", [rating], "ours"), make_member("other", [rating], "theirs")]
    same, other = make_view(members, model="ours").neighbourhood.neighbours
    assert (same.codes, other.codes) == ({"capo": (1, 2)}, {})
    assert same.ratings == other.ratings == {"capo": 4.5}


def test_profiles_are_mappings_by_local_id():
    own, edition = ITEMS[8], make_film("Harbour!", 1999, "imdb:tt1")
    edition = msgspec.structs.replace(edition, id="imdb:tt1")
    ratings = [Rating(Item("pick"), None), Rating(edition, 300, bytes([2]), (("plot", 250),))]
    member = make_member("ann", ratings, "ours")
    view = make_view([member], [own], "ours")
    [profile] = view.neighbourhood.neighbours
    for copy in (profile, pickle.loads(pickle.dumps(profile))):
        assert dict(copy.ratings.items()) == {own.id: 3.0, "pick": None}
        assert (copy.codes, copy.criteria) == ({own.id: (2,)}, {own.id: {"plot": 2.5}})
    assert ("pick" in profile.ratings, "capo" in profile.ratings, "pick" in profile.codes) == (
        True,
        False,
        False,
    )
    with pytest.raises(KeyError):
        profile.ratings[edition.id]
    assert view.map_held_ids(member) == {edition.id: own.id, "pick": "pick"}
    assert view.list_readers(own.id) == [(profile, 3.0)]
