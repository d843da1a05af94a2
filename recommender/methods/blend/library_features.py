"""Metadata features that were found on libraries of books and films. The path model has none of them."""

import numpy as np

from likemind.recommender.methods.blend.history import OwnerHistory
from likemind.recommender.methods.blend.item_features import ItemFeatures
from likemind.recommender.methods.blend.sparse import Floats

ORTHOGRAPHY_PRIOR = 0.1  # pseudo-count of the owner's reviews in each orthography
TYPICAL_WORD_COUNT = 3
CLASSIC_AGE = 12.0  # years


def compute_library_features(
    items: ItemFeatures, history: OwnerHistory, now: float, familiarity: Floats
) -> dict[str, Floats]:
    """`now` is a fractional year. `familiarity` is 1 for an item by a creator whom the owner likes."""
    own_orthographies = items.orthographies[history.columns[items.has_orthography[history.columns]]]
    own_counts = np.bincount(own_orthographies, minlength=history.item_count)[items.orthographies]
    own_shares = (own_counts + ORTHOGRAPHY_PRIOR) / (len(own_orthographies) + ORTHOGRAPHY_PRIOR)
    word_counts = items.title_words.squared_norms
    squared_ages = np.maximum(now - items.years - 0.5, 0) ** 2
    maturity = squared_ages / (squared_ages + CLASSIC_AGE**2) - 0.5
    return {
        "language": np.log(own_shares) * items.has_orthography,
        # Widely read works have short titles, and specialised ones long titles.
        "title_brevity": np.log((TYPICAL_WORD_COUNT + 1) / (word_counts + 1)) * (word_counts > 0),
        "first_volume": (items.positions == 1) * (1 - familiarity),
        # People watch many new releases, and of old films mostly the best known.
        "classic": np.where(items.is_book | np.isnan(items.years), 0, maturity),
    }
