"""The keywords and associations that the path model learns from the held profiles."""

import numpy as np
import pytest

from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.topics import MAX_PROFILE_SIZE, Topics
from likemind.recommender.profile import Profile
from likemind.recommender.text.signature import Signature

pytestmark = pytest.mark.filterwarnings("error")


def generate_travellers(item_count=1):
    """Ten towns with one hotel each. A town's name and a style word are equally frequent."""
    return [
        Profile(
            f"p{town}-{style}",
            Signature({f"town{town}": 1.0, f"style{style}": 1.0}),
            {f"hotel{town}": 4.0} | {f"other{town}-{style}-{n}": 4.0 for n in range(item_count - 1)},
        )
        for town in range(10)
        for style in range(10)
    ]


def find_word(matrices, word):
    return next(n for n in range(matrices.keywords.shape[1]) if matrices.get_word(n) == word)


def get_associated_items(matrices, topics, word):
    row = topics.associations.get_row(find_word(matrices, word))
    return [matrices.items[column] for column in np.flatnonzero(row)]


def test_a_word_whose_writers_share_items_outweighs_an_equally_rare_one():
    matrices = ProfileMatrices(generate_travellers(), text=True)
    topics = Topics(matrices, np.ones(100))
    weights = topics.keywords.column_sums
    assert weights[find_word(matrices, "town3")] > 3 * weights[find_word(matrices, "style3")]
    assert get_associated_items(matrices, topics, "town3") == ["hotel3"]
    assert get_associated_items(matrices, topics, "style3") == []


def test_a_clique_associates_no_word_with_its_item():
    matrices = ProfileMatrices(generate_travellers(), text=True)
    trust = np.array([0.2 if "hotel3" in profile.ratings else 1 for profile in matrices.profiles])
    topics = Topics(matrices, trust)
    assert get_associated_items(matrices, topics, "town3") == []
    assert get_associated_items(matrices, topics, "town4") == ["hotel4"]


def test_long_profiles_are_not_counted():
    matrices = ProfileMatrices(generate_travellers(MAX_PROFILE_SIZE + 1), text=True)
    assert len(Topics(matrices, np.ones(100)).associations.values) == 0
