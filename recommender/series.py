"""Which volume of a series one member can read next."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.item_index import ItemIndex
from likemind.recommender.metadata_table import MetadataColumns
from likemind.recommender.profile import ItemMetadata, Profile
from likemind.recommender.ragged import find_hashes

MIN_CONTINUED_RATING = 2.5  # a member who rated a volume lower is not offered the next one


class Volume(NamedTuple):
    first: float
    last: float
    """Equal to `first`, except for an omnibus."""
    item: str


class SeriesProgress:
    def __init__(
        self,
        profile: Profile,
        metadata: Mapping[str, ItemMetadata],
        index: ItemIndex,
        columns: MetadataColumns,
    ) -> None:
        """`columns` has the entries of `metadata` for the items of `index`."""
        self._ratings, self._index = profile.ratings, index
        series, self._positions = columns.fields["series"], columns.fields["position"]
        self._is_volume = (series != 0) & ~np.isnan(self._positions)
        is_reviewed = self._is_volume & index.build_mask(profile.ratings)
        self.is_started = find_hashes(series, series[is_reviewed])
        """For each item, whether the member has reviewed a volume of its series."""
        self._entries = {item: metadata[item] for item in index.get_ids(np.flatnonzero(self.is_started))}
        self._volumes: dict[tuple[str, ...], list[Volume]] = defaultdict(list)
        for item, entry in self._entries.items():
            if entry.position is not None and item in self._ratings:
                self._volumes[entry.series_key].append(
                    Volume(entry.position, entry.last_position or entry.position, item)
                )

    def find_out_of_order_items(self) -> NDArray[np.bool_]:
        """Return True for each later volume, unless its series is started and it may be read next."""
        is_out_of_order: NDArray[np.bool_] = self._is_volume & (self._positions != 1)
        indices = np.flatnonzero(is_out_of_order & self.is_started)
        is_out_of_order[indices] = [not self._is_next(self._entries[i]) for i in self._index.get_ids(indices)]
        return is_out_of_order

    def find_previous_item(self, entry: ItemMetadata) -> str | None:
        """Return the reviewed item that holds the whole-numbered volume before `entry`, if any."""
        if entry.position is None or entry.series_key not in self._volumes:
            return None
        return self._find_volume(entry, math.ceil(entry.position) - 1)

    def _is_next(self, entry: ItemMetadata) -> bool:
        """Test for the successor of a reviewed volume, or the earliest one that was skipped."""
        assert entry.position is not None
        # A prequel follows the first volume.
        if (previous := self.find_previous_item(entry)) is None and entry.position < 1:
            previous = self._find_volume(entry, 1)
        if previous is not None:
            return (self._ratings[previous] or MIN_CONTINUED_RATING) >= MIN_CONTINUED_RATING
        was_skipped = entry.position < max(volume.last for volume in self._volumes[entry.series_key])
        return was_skipped and entry.position <= self._first_unread_positions.get(entry.series_key, 1)

    def _find_volume(self, entry: ItemMetadata, position: int) -> str | None:
        return next((v.item for v in self._volumes[entry.series_key] if v.first <= position <= v.last), None)

    @cached_property
    def _first_unread_positions(self) -> dict[tuple[str, ...], float]:
        """For each started series, the lowest position from 1 that is held and not reviewed."""
        positions: dict[tuple[str, ...], float] = {}
        for entry in self._entries.values():
            if (position := entry.position or 0) >= 1:
                volumes = self._volumes[entry.series_key]
                if not any(volume.first <= position <= volume.last for volume in volumes):
                    positions[entry.series_key] = min(position, positions.get(entry.series_key, position))
        return positions
