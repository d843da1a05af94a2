"""Item ids as integers, and read-only mappings by item id that are backed by arrays."""

from bisect import bisect_left
from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.ragged import Array


class ItemIndex:
    """An item's index is the position of its id in `ids`, which are sorted and distinct."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = ids

    @cached_property
    def indices(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def get_indices(self, items: Iterable[str]) -> NDArray[np.intp]:
        return np.fromiter(map(self.indices.__getitem__, items), np.intp)

    def get_ids(self, indices: Array) -> list[str]:
        return list(ItemList(self, indices))

    def build_mask(self, items: Iterable[str]) -> NDArray[np.bool_]:
        """Return True for each index whose id is in `items`. Unknown ids are ignored."""
        mask = np.zeros(len(self.ids), bool)
        mask[self.get_indices(filter(self.indices.__contains__, items))] = True
        return mask


class ItemList(Sequence[str]):
    """The ids of the items at `indices`."""

    def __init__(self, index: ItemIndex, indices: Array) -> None:
        self._index, self._indices = index, indices

    def __getitem__(self, position: Any) -> Any:
        indices = self._indices[position]
        return self._index.get_ids(indices) if isinstance(position, slice) else self._index.ids[indices]

    def __iter__(self) -> Iterator[str]:
        return map(self._index.ids.__getitem__, self._indices.tolist())

    def __len__(self) -> int:
        return len(self._indices)


class ItemMapping[V](Mapping[str, V]):
    """Maps the id of item `indices[i]` to `array[i]`. `indices` are ascending."""

    __slots__ = ("array", "index", "indices")

    def __init__(self, index: ItemIndex, indices: Array, array: Array) -> None:
        self.index, self.indices, self.array = index, indices, array

    def convert_value(self, value: Any) -> V:
        """Convert an element of `array.tolist()`."""
        return value  # type: ignore[no-any-return]

    def __getitem__(self, item: str) -> V:
        if (position := self._find_position(item)) < 0:
            raise KeyError(item)
        return self.convert_value(self.array[position].tolist())

    def __contains__(self, item: object) -> bool:
        return self._find_position(item) >= 0

    def __iter__(self) -> Iterator[str]:
        return iter(ItemList(self.index, self.indices))

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def values(self) -> ValuesView[V]:
        return _Values(self)

    def items(self) -> ItemsView[str, V]:
        return _Items(self)

    def _find_position(self, item: Any) -> int:
        index, indices = self.index.indices.get(item, -1), self.indices.data
        position = bisect_left(indices, index)
        return position if position < len(indices) and indices[position] == index else -1


class _Values[V](ValuesView[V]):
    _mapping: ItemMapping[V]

    def __iter__(self) -> Iterator[V]:
        return map(self._mapping.convert_value, self._mapping.array.tolist())


class _Items[V](ItemsView[str, V]):
    _mapping: ItemMapping[V]

    def __iter__(self) -> Iterator[tuple[str, V]]:
        return zip(self._mapping, self._mapping.values(), strict=True)
