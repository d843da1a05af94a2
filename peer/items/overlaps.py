"""Which descriptions overlap which of the owner's, by `ReviewedWorks`. An update compares only new pairs."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.item_table import Descriptions, ItemTable
from likemind.peer.items.match_table import MatchTable
from likemind.peer.items.reviewed_works import ReviewedWorks
from likemind.protocol.item import Item
from likemind.recommender.ragged import Array, find_hashes

type Overlaps = list[tuple[int, int]]
"""Sorted pairs of hashes: of a description that the owner does not have, and of one that they have."""


def find_overlaps(matches: MatchTable, previous: tuple[MatchTable, Overlaps] | None = None) -> Overlaps:
    """The owner is the first holder. `previous` saves work, and has no effect on the result."""
    table, hashes, is_own = matches.items, _get_hashes(matches), _get_own_mask(matches)
    is_candidate = _find_related_rows(table.descriptions, is_own) & ~is_own
    is_new, pairs = np.ones(len(hashes), bool), set()
    if previous:
        old_hashes, was_own = _get_hashes(previous[0]), _get_own_mask(previous[0])
        for is_selected, was_selected in ((is_own, was_own), (is_candidate, ~was_own)):
            kept_hashes = old_hashes[was_selected & find_hashes(old_hashes, hashes[is_selected])]
            is_new[is_selected] = ~find_hashes(hashes[is_selected], kept_hashes)
        candidates, own = set(hashes[is_candidate].tolist()), set(hashes[is_own].tolist())
        pairs = {pair for pair in previous[1] if pair[0] in candidates and pair[1] in own}
    pairs |= _compare_rows(table, is_candidate & is_new, is_own)
    return sorted(pairs | _compare_rows(table, is_candidate & ~is_new, is_own & is_new))


def find_covered_ids(
    table: ItemTable, overlaps: Overlaps, reviewed_rows: Array, links: Collection[ItemLink]
) -> set[str]:
    """Return the local ids that overlap another, reviewed item, unless `links` say that they differ.

    `reviewed_rows` are the owner's descriptions of the reviewed items.
    """
    hashes = table.descriptions.fields["hash"]
    rows = np.flatnonzero(find_hashes(hashes, [other for other, _ in overlaps]))
    items, reviewed_items = (
        dict(zip(hashes[some].tolist(), table.item_indices[some].tolist(), strict=True))
        for some in (rows, reviewed_rows)
    )
    separated_ids: defaultdict[Item, set[str]] = defaultdict(set)
    for link in (link for link in links if not link.is_same):
        separated_ids[link.first].add(link.second.id)
        separated_ids[link.second].add(link.first.id)

    def is_separated(index: int, own_index: int) -> bool:
        variants = map(table.get_item, range(*table.variant_offsets[index : index + 2]))
        return any(table.ids[own_index] in separated_ids.get(item, ()) for item in variants)

    pairs = {(items[other], reviewed_items[own]) for other, own in overlaps if own in reviewed_items}
    covered = {index for index, own_index in pairs if not (separated_ids and is_separated(index, own_index))}
    return {table.ids[index] for index in covered.difference(reviewed_items.values())}


def _compare_rows(table: ItemTable, is_other: Array, is_own: Array) -> set[tuple[int, int]]:
    if not (is_other.any() and is_own.any()):
        return set()
    is_own = is_own & _find_related_rows(table.descriptions, is_other)
    is_other = is_other & _find_related_rows(table.descriptions, is_own)
    hashes = table.descriptions.fields["hash"]
    own_hashes = {table.get_item(row): int(hashes[row]) for row in np.flatnonzero(is_own).tolist()}
    own_works = ReviewedWorks(own_hashes)
    return {
        (int(hashes[row]), own_hashes[item])
        for row in np.flatnonzero(is_other).tolist()
        for item in own_works.find_overlapping_items(table.get_work(row))
    }


def _find_related_rows(descriptions: Descriptions, is_selected: Array) -> Array:
    """Return True at least for each description that can overlap a selected one."""
    keys, fields, rows = descriptions.keys, descriptions.fields, np.flatnonzero(is_selected)
    origins, series, is_omnibus = fields["origin"], fields["series"], fields["is_omnibus"]
    own_origins = origins[rows]
    is_related = find_hashes(origins, own_origins[own_origins != 0])
    is_related[is_omnibus] |= find_hashes(series[is_omnibus], series[rows])
    is_related |= find_hashes(series, series[rows[is_omnibus[rows]]])
    is_related[keys.find_rows(find_hashes(keys.values, keys[rows].values))] = True
    return is_related


def _get_hashes(matches: MatchTable) -> Array:
    return matches.items.descriptions.fields["hash"]


def _get_own_mask(matches: MatchTable) -> Array:
    is_own = np.zeros(len(matches.items.descriptions.fields), bool)
    is_own[matches.cells.get_row(0)] = True
    return is_own
