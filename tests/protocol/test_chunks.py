import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from likemind.protocol import limits
from likemind.protocol.chunks import FANOUT, LEAF_ENTRIES, MAX_LEVEL, ChunkAssembly, ChunkTree
from likemind.protocol.envelope import sign_payload
from likemind.protocol.errors import ForgedError, ProtocolError, TooLargeError
from likemind.protocol.item import Item
from likemind.protocol.records import Rating, Ratings
from tests.support.nodes import PRIVATE, make_identity

AUTHOR = make_identity("author")


def make_entries(count, prefix="item"):
    return [Rating(Item(f"{prefix}-{index}"), 400) for index in range(count)]


def sign_entries(entries):
    return sign_payload(AUTHOR, Ratings(AUTHOR.key, PRIVATE.id, None, "model", tuple(entries)))


def transfer_ratings(ratings, base):
    """Rebuild `ratings` from `base`, and return the ids of the chunks that were requested."""
    tree = ChunkTree(ratings)
    requested, assembly = tree.list_missing(base, 10**6), ChunkAssembly(tree.root, base)
    assembly.add_chunks(tree.get_chunks(requested))
    assert not assembly.missing and assembly.build_envelope(Ratings.TYPE) == ratings
    return requested


@pytest.mark.parametrize("count", [1, 3, 4, 60, 61, 1200, 1201])
def test_ratings_are_rebuilt_at_every_boundary_of_the_tree(count):
    ratings = sign_entries(make_entries(count))
    leaves = [index for level, index in transfer_ratings(ratings, None) if level == 0]
    assert leaves == list(range(-(-count // LEAF_ENTRIES)))
    assert transfer_ratings(ratings, ratings) == []


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(20, 1500), st.lists(st.sampled_from(["change", "add", "delete"]), max_size=6), st.integers()
)
def test_each_edit_costs_at_most_one_chunk_of_each_level(count, edits, seed):
    entries, rng = make_entries(count), random.Random(seed)
    base = sign_entries(entries)
    for number, edit in enumerate(edits):
        index = rng.randrange(len(entries))
        if edit == "change":
            entries[index] = replace(entries[index], stars=100 + number)
        elif edit == "add":
            entries.insert(index, Rating(Item(f"new-{number}")))
        else:
            del entries[index]
    levels = [level for level, _ in transfer_ratings(sign_entries(entries), base)]
    assert max(map(levels.count, range(MAX_LEVEL + 1))) <= len(edits)


def test_a_difference_over_the_size_limit_is_not_listed():
    tree = ChunkTree(sign_entries(make_entries(100)))
    assert tree.list_missing(sign_entries(make_entries(100, "other")), 1000) is None


def test_an_altered_chunk_is_refused_and_stays_missing():
    tree = ChunkTree(sign_entries(make_entries(100)))
    assembly = ChunkAssembly(tree.root, None)
    with pytest.raises(ForgedError):
        assembly.add_chunks([((1, 0), tree.get_chunk((1, 1)))])
    assert list(assembly.missing) == [(1, 0), (1, 1)]


def test_a_root_needs_one_reference_for_each_chunk():
    root = ChunkTree(sign_entries(make_entries(6))).root
    with pytest.raises(ProtocolError, match="expected 3 chunk references"):
        ChunkAssembly(replace(root, entry_count=7), None)


def test_a_tree_has_no_chunk_beyond_its_entries_or_levels():
    tree = ChunkTree(sign_entries(make_entries(6)))
    assert [tree.get_chunk(chunk_id) for chunk_id in [(0, 2), (1, 0), (2, 0)]] == [None] * 3


def test_repeated_references_to_the_base_count_against_the_size_limit(monkeypatch):
    base = sign_entries(make_entries(4 * LEAF_ENTRIES))
    root = ChunkTree(base).root
    repeated = replace(root, entry_count=FANOUT * LEAF_ENTRIES, references=root.references[:16] * FANOUT)
    monkeypatch.setattr(limits, "MAX_RATINGS_BYTES", 3 * len(base.payload) // 2)
    with pytest.raises(TooLargeError):
        ChunkAssembly(repeated, base)
