"""How much of a table the records from one address may fill, under however many keys."""

import zlib
from typing import NamedTuple, SupportsInt

import numpy as np

from likemind.peer.gossip.rows import Rows
from likemind.protocol import limits


class SupplierQuota(NamedTuple):
    """A supplier may fill free capacity and replace its own records, but evict only up to a fixed share."""

    supplier: int
    cards: int
    ratings: int
    size: int

    @classmethod
    def from_rows(cls, source: str, rows: Rows, max_cards: int, max_ratings: int) -> SupplierQuota:
        supplier = zlib.crc32(source.encode()) or 1
        others_sizes = rows["size"][rows["ratings_supplier"] != supplier]
        return cls(
            supplier,
            _compute_allowance(max_cards, np.count_nonzero(rows["card_supplier"] != supplier)),
            _compute_allowance(max_ratings, np.count_nonzero(others_sizes)),
            _compute_allowance(limits.MAX_HELD_RATINGS, others_sizes.sum()),
        )


def _compute_allowance(capacity: int, used_by_others: SupportsInt) -> int:
    return max(capacity - int(used_by_others), int(capacity * limits.SUPPLIER_SHARE))
