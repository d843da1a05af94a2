"""The part of the default recommender's fit that does not depend on the owner."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from likemind.recommender.metadata_table import get_metadata_columns
from likemind.recommender.methods.blend.cliques import compute_trust
from likemind.recommender.methods.blend.item_features import ItemFeatures
from likemind.recommender.methods.blend.prior import PRIOR_WEIGHTS
from likemind.recommender.methods.blend.profile_matrices import ProfileMatrices
from likemind.recommender.methods.blend.rating_model import RatingModel
from likemind.recommender.methods.blend.sparse import SparseMatrix, compute_median
from likemind.recommender.methods.blend.topics import Topics
from likemind.recommender.profile import ItemMetadata, Profile

# The path model's share of the score rises from 0 to 1 over this range of neighbour counts, and falls from
# 1 to 0 over this range of median profile sizes. The overlap model has the rest.
PATH_NEIGHBOUR_COUNTS = (16, 64)
PATH_PROFILE_SIZES = (16, 48)


@dataclass(frozen=True)
class BlendSettings:
    text: bool = True
    """False ignores keywords and the peer's `Similarity`."""
    co_ratings: bool = True
    """False ignores the items that the owner shares with neighbours."""
    weights: Mapping[str, float] = field(default_factory=PRIOR_WEIGHTS.copy, hash=False, repr=False)
    """The weights of the overlap and metadata features."""


class BlendModel:
    def __init__(
        self,
        settings: BlendSettings,
        profiles: Sequence[Profile],
        metadata: Mapping[str, ItemMetadata],
        extra_items: Collection[str] = (),
    ) -> None:
        self.settings, self.metadata = settings, metadata
        self.matrices = matrices = ProfileMatrices(profiles, settings.text, extra_items)
        self.rows = {profile: row for row, profile in enumerate(matrices.profiles)}
        self._metadata_columns = get_metadata_columns(metadata, matrices.index)
        self.has_metadata = bool(self._metadata_columns.fields["is_described"].any())
        self.trust = compute_trust(matrices)
        self.path_share = float(
            np.interp(len(profiles) - 1, PATH_NEIGHBOUR_COUNTS, (0, 1))
            * np.interp(compute_median(matrices.sizes), PATH_PROFILE_SIZES, (1, 0))
        )

    @cached_property
    def items(self) -> ItemFeatures:
        return ItemFeatures(self._metadata_columns, self.matrices.item_indices)

    @cached_property
    def creator_counts(self) -> SparseMatrix:
        """Profiles by creator groups: the square root of the number of reviews."""
        counts = self.matrices.reviews.count_by_group(self.items.creators)
        return counts.replace_values(np.sqrt(counts.values))

    @cached_property
    def ratings(self) -> RatingModel:
        return RatingModel(self.matrices, self.trust)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.matrices, self.trust)
