"""In a small network, a nearer member's item, or a higher rating, never ranks lower, all else being equal."""

import datetime
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likemind.recommender.methods.blend import Blend
from likemind.recommender.profile import ItemMetadata, Neighbourhood, Profile
from likemind.recommender.text.signature import Signature

ITEMS = [f"item{index}" for index in range(12)]
WORDS = ["harbour", "alibi", "dragon", "orbit", "sonnet", "glacier"]

stars = st.sampled_from([1.0, 2.0, 2.5, 3.0, 4.0, 4.5, 5.0])
ratings = st.dictionaries(st.sampled_from(ITEMS), stars | st.none())
signatures = st.none() | st.dictionaries(st.sampled_from(WORDS), st.integers(1, 9), min_size=1).map(Signature)
similarities = st.floats(0, 1)
check = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def networks(draw, min_neighbours, max_neighbours):
    """The items `first` and `second` have equal metadata, and nobody has reviewed them yet."""
    count = draw(st.integers(min_neighbours, max_neighbours))
    owner, *others = [Profile(f"peer{n}", draw(signatures), draw(ratings)) for n in range(count + 1)]
    metadata = {}
    if draw(st.booleans()):
        kind = draw(st.sampled_from(["book", "film"]))
        for item in [*ITEMS, "shared"]:
            creator, year = draw(st.sampled_from("abcd")), draw(st.integers(1990, 2020))
            metadata[item] = ItemMetadata(item, kind, (creator,), year)
        metadata |= {item: ItemMetadata(item, kind, (item,), 2010) for item in ("first", "second")}
    dates = {item: datetime.date(draw(st.integers(2015, 2024)), 1, 1) for item in owner.ratings}
    values = np.array([draw(similarities | st.just(np.nan)) for _ in others])
    return Neighbourhood(owner, others, values, metadata=metadata, dates=dates)


def add_ratings(profile, **new_ratings):
    return replace(profile, ratings={**profile.ratings, **new_ratings})


def compute_margin(network, near, far, near_similarity=0.5, far_similarity=0.5):
    """Add two members, and return how far the score of `first` is above that of `second`."""
    extended = replace(
        network,
        neighbours=[*network.neighbours, replace(near, peer="near"), replace(far, peer="far")],
        similarities=np.append(network.similarities, [near_similarity, far_similarity]),
    )
    scores = Blend().fit(extended).scores()
    return scores["first"] - scores["second"]


@check
@given(networks(1, 5), st.lists(stars, min_size=2, max_size=2, unique=True), st.data())
def test_a_higher_rating_ranks_higher(network, pair, data):
    low, high = sorted(pair)
    first, *others = network.neighbours
    equal_ratings = [data.draw(st.none() | stars) for _ in others]
    neighbours = [
        add_ratings(first, first=high, second=low),
        *(add_ratings(p, first=r, second=r) if r else p for p, r in zip(others, equal_ratings, strict=True)),
    ]
    scores = Blend().fit(replace(network, neighbours=neighbours)).scores()
    assert scores["first"] > scores["second"]


@check
@given(networks(1, 4), st.sampled_from([4.0, 5.0]))
def test_one_more_reviewer_with_the_same_high_rating_ranks_higher(network, rating):
    neighbours = [add_ratings(profile, first=rating, second=rating) for profile in network.neighbours]
    neighbours.append(Profile("extra", None, {"first": rating}))
    extended = replace(network, neighbours=neighbours, similarities=np.append(network.similarities, np.nan))
    scores = Blend().fit(extended).scores()
    assert scores["first"] > scores["second"]


@check
@given(networks(0, 3), signatures, ratings, stars, similarities, st.floats(0.01, 0.5))
def test_the_item_of_a_member_with_higher_similarity_ranks_higher(
    network, signature, common, rating, high, gap
):
    member = Profile("", signature, common)
    near, far = add_ratings(member, first=rating), add_ratings(member, second=rating)
    assert compute_margin(network, near, far, high * 0.5 + gap, high * 0.5) > 0


@check
@given(networks(0, 3), signatures, ratings, stars, stars, stars)
def test_the_item_of_a_member_who_shares_one_more_item_ranks_higher(
    network, signature, common, rating, own_rating, shared_rating
):
    network = replace(network, owner=add_ratings(network.owner, shared=own_rating))
    member = Profile("", signature, common)
    near, far = add_ratings(member, first=rating, shared=shared_rating), add_ratings(member, second=rating)
    assert compute_margin(network, near, far) > 0


@check
@given(networks(0, 3), signatures, ratings, stars, stars, stars)
def test_the_item_of_a_member_who_agrees_with_the_owner_never_ranks_lower(
    network, signature, common, rating, own_rating, other_rating
):
    network = replace(network, owner=add_ratings(network.owner, shared=own_rating))
    member = Profile("", signature, common)
    near = add_ratings(member, first=rating, shared=own_rating)
    margin = compute_margin(network, near, add_ratings(member, second=rating, shared=other_rating))
    assert margin == pytest.approx(0) if own_rating == other_rating else margin > 0
