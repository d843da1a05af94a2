"""One local id and one description for each work that the owner or a neighbour holds."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from msgspec.structs import replace

from likemind.peer.items.comparison import are_of_one_series
from likemind.peer.items.creators import make_spelling_key, normalise_creators
from likemind.peer.items.item_ids import claim_unused_id
from likemind.peer.items.item_table import ItemTable, compute_checksums, select_main_work, select_series_work
from likemind.peer.items.match_table import MatchTable
from likemind.peer.items.search import find_word_rows
from likemind.peer.items.work import Work
from likemind.protocol import limits
from likemind.protocol.item import Item


class ItemMatcher:
    """Queries on the matches of one peer, which no other peer sees. A description is parsed on access."""

    def __init__(self, table: ItemTable) -> None:
        self.table = table
        self.works: Mapping[str, Work] = _MainWorks(table)
        """The description of each local id: the owner's, or else the one with the most holders."""

    def get_variants(self, local_id: str) -> Sequence[Work]:
        """Return every description that was matched to `local_id`."""
        return _get_variants(self.table, local_id)

    def get_series_work(self, local_id: str) -> Work:
        """Return a description of `local_id` that names its series, or else `works[local_id]`."""
        return select_series_work(self.get_variants(local_id))

    def find_creators(self, name: str) -> set[str]:
        """Return the metadata key of each creator with a spelling that is `name`, or has all its words."""
        if not (slugs := normalise_creators(name)):
            return set()
        table, keys = self.table, self.table.descriptions.creator_keys
        words, spelling = set(slugs[0].split("-")), make_spelling_key(slugs[0])
        is_candidate = find_word_rows(table, words)
        is_candidate[keys.find_rows(keys.values == compute_checksums([spelling])[0])] = True
        names = {table.get_item(row).creator for row in np.flatnonzero(is_candidate).tolist()}
        return {
            table.renamed_creators.get(slug, slug)
            for other_name in names
            for slug in normalise_creators(other_name or "")
            if words.issubset(slug.split("-")) or make_spelling_key(slug) == spelling
        }

    def find_variant(self, item_id: str) -> tuple[str, Work] | None:
        """Return the local id and the description that `item_id` names.

        `item_id` is a local id, an id from `describe_variants`, a member's id or an alias.
        """
        if item_id in self.works:
            return item_id, self.works[item_id]
        for local_id in self._find_prefix_ids(item_id):
            for item, work in zip(self.describe_variants(local_id), self.get_variants(local_id), strict=True):
                if item.id == item_id:
                    return local_id, work
        table, keys = self.table, self.table.descriptions.keys
        rows = keys.find_rows(keys.values == compute_checksums([item_id])[0])
        for row in rows[np.argsort(-table.item_indices[rows], kind="stable")].tolist():
            if item_id == (item := table.get_item(row)).id or item_id in item.aliases:
                return table.ids[table.item_indices[row]], table.get_work(row)
        return None

    def describe_variants(self, local_id: str) -> list[Item]:
        """Return the descriptions of `local_id`, each under an id that `find_variant` resolves to it."""
        used_ids, variants = {local_id}, self.get_variants(local_id)
        return [
            replace(
                work.item,
                id=local_id
                if work is select_main_work(variants)
                else claim_unused_id(replace(work.item, id=local_id), used_ids),
            )
            for work in variants
        ]

    def describe_items(self, local_ids: Iterable[str]) -> dict[str, Item]:
        return {
            local_id: replace(work.item, id=local_id)
            if (work := self.works.get(local_id))
            else Item(local_id)
            for local_id in local_ids
        }

    def list_series(self, local_id: str) -> list[str]:
        """Return the local ids of the series that `local_id` belongs to, by position."""
        table, work = self.table, self.get_series_work(local_id)
        if not (series := work.title and work.title.series):
            return []
        is_candidate = table.descriptions.fields["series"] == compute_checksums([series])[0]
        entries = [
            (title.position or 0, title.last_position or 0, other_id)
            for other_id in set(table.index.get_ids(table.item_indices[is_candidate]))
            if (title := (other := self.get_series_work(other_id)).title)
            and title.series == series
            and are_of_one_series(work, other)
        ]
        return [other_id for _, _, other_id in sorted(entries)]

    def _find_prefix_ids(self, item_id: str) -> Iterator[str]:
        """Yield the local ids from which `claim_unused_id` can derive `item_id`."""
        ids = self.table.ids
        for prefix in (
            item_id[:end] for end, char in enumerate(item_id[: limits.MAX_ITEM_ID_CHARS]) if char == ":"
        ):
            if len(item_id) == limits.MAX_ITEM_ID_CHARS and 2 * len(prefix) > len(
                item_id
            ):  # it was truncated
                following_ids = map(ids.__getitem__, range(bisect_left(ids, prefix), len(ids)))
                yield from takewhile(lambda other: other.startswith(prefix), following_ids)  # noqa: B023
            elif prefix in self.works:
                yield prefix


class _MainWorks(Mapping[str, Work]):
    def __init__(self, table: ItemTable) -> None:
        self._table = table

    def __getitem__(self, local_id: str) -> Work:
        if not (variants := _get_variants(self._table, local_id)):
            raise KeyError(local_id)
        return select_main_work(variants)

    def __contains__(self, local_id: Any) -> bool:
        return local_id in self._table.index.indices

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.ids)

    def __len__(self) -> int:
        return len(self._table.ids)


def map_held_ids(table: MatchTable, holder_index: int) -> dict[str, str]:
    """Map the id of each item of `table.holders[holder_index]` to its local id."""
    items, rows = table.items, table.cells.get_row(holder_index)
    local_ids = items.index.get_ids(items.item_indices[rows])
    held_ids = local_ids.copy()
    for position in np.flatnonzero(items.descriptions.fields["is_renamed"][rows]).tolist():
        held_ids[position] = items.get_item(rows[position]).id
    return dict(zip(held_ids, local_ids, strict=True))


def _get_variants(table: ItemTable, local_id: str) -> list[Work]:
    index = table.index.indices.get(local_id)
    return (
        [] if index is None else list(map(table.get_work, range(*table.variant_offsets[index : index + 2])))
    )
