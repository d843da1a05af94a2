"""Per-card state as structured arrays, sorted by the authors' short ids."""

import numpy as np
from numpy.typing import NDArray

type Rows = NDArray[np.void]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.intp]
type Objects = NDArray[np.object_]

ROW = np.dtype(
    [
        ("id", "i8"),
        ("seq", "i8"),
        ("similarity", "f8"),  # NaN where undefined
        ("expires", "u4"),
        ("updated", "u4"),  # when this card replaced one with other content, or 0
        ("called", "u4"),
        ("card_supplier", "u4"),  # a hash of the address that it came from
        ("ratings_supplier", "u4"),
        ("size", "u4"),  # of the ratings held, or 0
        ("closeness", "u2"),
        ("usefulness", "u2"),
        ("failures", "u1"),  # consecutive failed calls
        ("answered", "?"),  # any call succeeded
        ("forwardable", "?"),
        ("dialable", "?"),
        ("has_blocklist", "?"),
    ],
    align=True,
)

EVICTED = np.dtype([("id", "i8"), ("seq", "i8"), ("at", "u4"), ("rejected", "?")], align=True)
"""`rejected` means that the card was evicted under the owner's current signature and lists."""


def locate_ids(rows: Rows, ids: NDArray[np.int64]) -> tuple[Mask, Indices]:
    """Return a mask of the `ids` that are in `rows`, and their indices in `rows`."""
    if not len(rows):
        return np.zeros(len(ids), bool), np.empty(0, np.intp)
    row_ids = np.ascontiguousarray(rows["id"])
    indices = row_ids.searchsorted(ids)
    found = row_ids.take(indices, mode="clip") == ids
    return found, indices[found]


def get_true_indices(mask: Mask) -> Indices:
    """`np.flatnonzero`, without its wrappers: on arrays this small they take most of the time."""
    return mask.nonzero()[0]


def concatenate_rows(first: Rows, second: Rows) -> Rows:
    # As plain bytes: NumPy would copy a structured array field by field, ten times slower.
    return np.frombuffer(bytearray(first.tobytes() + second.tobytes()), first.dtype)


def get_top_indices(values: NDArray[np.generic], mask: Mask, count: int) -> Indices:
    """Return the indices of the `count` highest `values` within `mask`, unordered."""
    indices = get_true_indices(mask)
    if len(indices) <= count:
        return indices
    if count <= 0:
        return indices[:0]
    return indices[values[indices].argpartition(-count)[-count:]]


def get_similarities(rows: Rows) -> NDArray[np.float64]:
    """Return the similarities, with -1 for undefined ones."""
    return np.asarray(np.fmax(rows["similarity"], -1.0))
