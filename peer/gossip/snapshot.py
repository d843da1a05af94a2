"""An immutable copy of a node's table, which any thread may read without a lock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from likemind.peer.gossip.member import Member


@dataclass(frozen=True, eq=False)
class TableSnapshot:
    owner: Member
    members: Sequence[Member]
    similarities: NDArray[np.float64]
    """Each member's similarity to the owner, or NaN if it is undefined."""

    @cached_property
    def rated_indices(self) -> list[int]:
        return [index for index, member in enumerate(self.members) if member.records.ratings]

    @cached_property
    def rated_members(self) -> list[Member]:
        return [self.members[index] for index in self.rated_indices]

    def rank_neighbours(self) -> list[tuple[Member, float | None]]:
        """Sort by descending similarity, with undefined ones last. Members who left are excluded."""
        indices = np.argsort(-self.similarities, kind="stable").tolist()
        pairs = self.pair_similarities()
        return [pairs[index] for index in indices if not self.members[index].card.is_empty]

    def pair_similarities(self) -> list[tuple[Member, float | None]]:
        pairs = zip(self.members, self.similarities.tolist(), strict=True)
        return [(member, None if math.isnan(value) else value) for member, value in pairs]
