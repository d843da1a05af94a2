"""The rules that turn any scores into an owner's list."""

import math

import numpy as np
import pytest

from likemind.recommender.profile import ItemMetadata, Neighbourhood, Profile
from likemind.recommender.ranking import Ranking, RankingOptions

SERIES = {f"v{n:g}": ItemMetadata(series="saga", position=n) for n in (0.5, 1, 2, 2.5, 3, 4, 5)}
OMNIBUS = {"box": ItemMetadata(series="saga", position=1, last_position=3)}


def list_items(items, metadata=None, own=None, neighbours=None, group=(), context=None, **options):
    """Rank `items`, whose scores descend in the order given unless they are a mapping."""
    scores = items if isinstance(items, dict) else {item: -float(index) for index, item in enumerate(items)}
    profiles = [Profile(f"p{n}", None, r) for n, r in enumerate(neighbours or [dict.fromkeys(scores, 4)])]
    neighbourhood = Neighbourhood(
        Profile("owner", None, own or {}),
        profiles,
        np.zeros(len(profiles)),
        metadata=metadata or {},
        **context or {},
    )
    ranking = Ranking(scores, neighbourhood, [profiles[index] for index in group])
    return list(ranking.list_items(RankingOptions(**options)))


def test_ties_are_broken_by_id_and_nan_is_no_score():
    assert list_items({"c": 1.0, "b": 1.0, "nan": math.nan, "a": 0.0, "own": 9.0}, own={"own": 4}) == [
        "b",
        "c",
        "a",
    ]


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, ["v1"]),
        ({"v1": 5}, ["v0.5", "v2"]),
        ({"v1": None, "v2": 3, "v0.5": 4}, ["v2.5", "v3"]),
        ({"v1": 4, "v3": 4, "v0.5": 4}, ["v2", "v4"]),
        ({"v1": 2}, []),
        ({"v4": 5, "v0.5": 4}, ["v1", "v5"]),
    ],
)
def test_only_the_first_or_the_next_volume_is_listed(own, expected):
    assert list_items(list(SERIES), SERIES, own) == expected


def test_the_earliest_skipped_volume_is_listed_when_the_first_is_not_held():
    metadata = {item: SERIES[item] for item in ("v2", "v3", "v5")}
    assert list_items(["v3", "v2"], metadata, {"v5": 4}) == ["v2"]


def test_another_authors_series_of_the_same_name_is_not_continued():
    volumes = {"own": ("x", 1), "next": ("x", 2), "namesake": ("y", 2)}
    metadata = {item: ItemMetadata(None, "book", (by,), None, "saga", n) for item, (by, n) in volumes.items()}
    assert list_items(["namesake", "next"], metadata, {"own": 5}) == ["next"]


def test_the_volume_after_an_omnibus_is_next():
    assert list_items(["v5", "v4"], SERIES | OMNIBUS, {"box": 5}) == ["v4"]


def test_disliked_items_are_left_out_even_if_the_list_is_then_short():
    neighbours = [{"bad": 1, "weak": 2.5, "split": 5, "unrated": None}, {"bad": 1, "weak": None, "split": 1}]
    assert list_items(["bad", "weak", "split", "unrated"], neighbours=neighbours) == ["split", "unrated"]


def test_a_creator_has_three_items_unless_asked_for():
    metadata = {item: ItemMetadata(creators=("x",)) for item in "abcd"} | {
        "e": ItemMetadata(creators=("y", "x"))
    }
    assert list_items(list("abcdefg"), metadata) == list("abcfg")
    assert list_items(list("abcdefg"), metadata, context={"dismissed": {"a"}}) == list("bcdfg")
    assert list_items(list("abcdefg"), metadata, creators={"x"}) == list("abcde")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"category": "series"}, ["v2"]),
        ({"category": "creator"}, ["joint"]),
        ({"category": "new"}, ["new", "bare"]),
        ({"kind": "film"}, ["new"]),
        ({"min_year": 1990}, ["joint", "new"]),
        ({"min_year": 1990, "max_year": 1990}, ["joint"]),
    ],
)
def test_filters(options, expected):
    metadata = SERIES | {
        "own": ItemMetadata(creators=("x",)),
        "joint": ItemMetadata(creators=("y", "x"), year=1990),
        "new": ItemMetadata(kind="film", creators=("y",), year=1991),
    }
    assert list_items(["v2", "joint", "new", "bare"], metadata, {"v1": 4, "own": 2}, **options) == expected


def test_obscurity_moves_between_many_reviewers_and_few():
    neighbours = [{"hit": 4, "rare": 4}, {"hit": 4}, {"hit": 4}]
    assert list_items(["hit", "rare"], neighbours=neighbours, obscurity=1) == ["rare", "hit"]
    assert list_items(["rare", "hit"], neighbours=neighbours, obscurity=-1) == ["hit", "rare"]


def test_the_wanted_list_is_complete_with_rule_violations_last():
    context = {"wanted": {"bad", "v2", "good", "unheld", "unscored"}}
    arguments = (
        ["bad", "v2", "other", "good", "unheld"],
        SERIES,
        {},
        [{"bad": 1, "v2": 5, "other": 5, "good": 4}],
    )
    assert list_items(*arguments, context=context, wanted=True) == ["good", "unheld", "unscored", "bad", "v2"]
    assert list_items(*arguments, context=context) == ["other", "good"]


def test_a_group_gets_what_is_new_and_in_order_for_every_member():
    neighbours = [{"seen": 5}, {"seen": 5, "v2": 5, "unseen": 4}]
    arguments = ["seen", "v2", "unseen", "wished"], SERIES, {"v1": 5}, neighbours
    assert list_items(*arguments, group=[0], context={"wanted": {"wished"}}) == ["unseen", "wished"]
