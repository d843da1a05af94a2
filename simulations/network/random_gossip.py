"""The baseline for gossip: call random peers, and request every unseen record."""

import random
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from likemind.peer.gossip.partners import PartnerSelector
from likemind.peer.gossip.quota import SupplierQuota
from likemind.peer.gossip.rows import Indices, Mask, Rows, locate_ids
from likemind.peer.gossip.strategy import RetentionStrategy
from likemind.protocol import limits
from likemind.protocol.address import Contact


class RandomPartnerSelector(PartnerSelector):
    def select_nearest(self, excluded: Collection[bytes], pool_size: int = 0) -> Contact | None:
        return self.select_random(excluded)


@dataclass(frozen=True)
class RandomStrategy(RetentionStrategy):
    rng: random.Random = field(kw_only=True)

    def select_offers(
        self, rows: Rows, offers: Rows, is_rejected: Mask, quota: SupplierQuota
    ) -> tuple[Indices, Mask]:
        _, is_retained = super().select_offers(rows, offers, is_rejected, quota)
        unseen = np.flatnonzero(~locate_ids(rows, offers["id"])[0] & ~is_rejected).tolist()
        return np.array(self.rng.sample(unseen, min(len(unseen), limits.MAX_RECORDS)), np.intp), is_retained
