"""How many of its true nearest neighbours a peer has found."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from likemind.peer.gossip.member import Member
from likemind.peer.gossip.similarity_cache import SimilarityCache
from likemind.simulations.network.plan import Plan

NEIGHBOUR_COUNT = 20


@dataclass(frozen=True)
class TrueNeighbours:
    certain: NDArray[np.int64]
    tied: NDArray[np.int64]
    """Tied with the last of the nearest: any of them counts toward the remainder of `count`."""
    count: int

    @classmethod
    def from_similarities(cls, ids: NDArray[np.int64], similarities: NDArray[np.float64]) -> Self | None:
        """Select the nearest of `ids`, or return None if all `similarities` are NaN."""
        best = np.sort(similarities[~np.isnan(similarities)])[-NEIGHBOUR_COUNT:]
        if not len(best):
            return None
        return cls(ids[similarities > best[0]], ids[similarities == best[0]], len(best))

    def compute_recall(self, held: NDArray[np.int64]) -> float:
        certain, tied = (int(np.isin(ids, held).sum()) for ids in (self.certain, self.tied))
        return (certain + min(tied, self.count - len(self.certain))) / self.count


def sample_peers(eligible: Sequence[int], plan: Plan) -> list[int]:
    """Select the indices, of those `eligible`, over which recall is averaged."""
    return random.Random(f"{plan.seed} recall").sample(eligible, min(plan.recall_sample, len(eligible)))


def find_true_neighbours(
    members: Sequence[Member], sample: Sequence[int], cache: SimilarityCache
) -> dict[int, TrueNeighbours]:
    """Return them by index, for the indices in `sample` that have a defined similarity."""
    ids = np.array([member.id for member in members], np.int64)
    true_neighbours = {}
    for index in sample:
        others = [*members[:index], *members[index + 1 :]]
        if nearest := TrueNeighbours.from_similarities(
            np.delete(ids, index), cache.compute_similarities(members[index], others)
        ):
            true_neighbours[index] = nearest
    return true_neighbours
