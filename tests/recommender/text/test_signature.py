import pytest

from likemind.recommender.errors import RecommenderError
from likemind.recommender.text.signature import Signature


def test_a_weight_that_underflows_in_normalisation_is_dropped():
    assert Signature({"guitar": 1e300, "hotel": 1e-300, "amp": 0}).weights == {"guitar": 1}


def test_weights_whose_sum_overflows_are_rejected():
    with pytest.raises(RecommenderError, match="weights must be finite"):
        Signature({"guitar": 1e308, "hotel": 1e308})
