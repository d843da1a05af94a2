"""Matches the items of the owner and the members, and after a change repeats only what depends on it.

Descriptions that share no key, directly or through others, cannot affect each other's match. So an update
matches the connected components that changed, and keeps the other rows. A first match updates an empty table.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from likemind.peer.items.clustering import Node, cluster_nodes, rank_node
from likemind.peer.items.creators import LOOKUP_KEY_COUNT, normalise_creators, unify_creators
from likemind.peer.items.item_ids import generate_ids
from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.item_table import (
    ItemTable,
    Match,
    compute_checksums,
    decode_item,
    get_creator_keys,
    get_keys,
    hash_description,
)
from likemind.peer.items.kinds import PRINT_KINDS, SCREEN_KINDS, normalise_kind
from likemind.peer.items.work import Work, parse_work
from likemind.protocol.item import Item
from likemind.protocol.wire import encode
from likemind.recommender.ragged import Array, Ragged, concatenate_columns, find_hashes

OWNER = ""
"""The holder whose items keep their ids."""
_MAX_SEARCH_DEPTH = 16  # a longer chain of shared keys is not followed: every row counts as connected
_KINDS_BY_PEOPLE = PRINT_KINDS | SCREEN_KINDS

type Mask = NDArray[np.bool_]
type Library = tuple[str, Sequence[Item] | None]
"""A holder's name and items. None stands for the same items as in the previous table."""


class MatchTable(Struct, frozen=True):
    items: ItemTable
    holders: list[str]
    cells: Ragged
    """For each holder, the row of `items.descriptions` of each of its items."""
    links: tuple[ItemLink, ...]


def match_items(
    libraries: Iterable[Library], links: Iterable[ItemLink] = (), previous: MatchTable | None = None
) -> MatchTable:
    """Return the table of `libraries`. `previous` saves work, and has no effect on the result."""
    previous = previous or MatchTable(
        ItemTable.from_matches([], {}), [], Ragged.from_buffers([], np.int32), ()
    )
    return _Update(previous, libraries, tuple(links)).build_table()


def find_related_ids(table: ItemTable, items: Iterable[Item]) -> set[str]:
    """Return the local ids whose descriptions can affect the match of any of `items`."""
    keys = np.frombuffer(b"".join(get_keys(parse_work(item)) for item in items), np.uint32)
    return set(table.index.get_ids(table.item_indices[_find_connected_rows(table.descriptions.keys, keys)]))


class _Update:
    """A row is one of the previous table's descriptions, or, from `_row_count` on, a new one."""

    def __init__(
        self, previous: MatchTable, libraries: Iterable[Library], links: tuple[ItemLink, ...]
    ) -> None:
        self._previous, self._table, self._links = previous, previous.items, links
        self._row_count = len(self._table.descriptions.fields)
        self._holders: list[str] = []
        self._new_works: list[Work] = []
        self._changed_rows: set[int] = set()
        """The rows that gained or lost a holder."""
        self._cells = self._read_libraries(libraries)
        self._is_held = np.zeros(self._row_count + len(self._new_works), bool)
        self._is_held[self._cells.values] = True

    def build_table(self) -> MatchTable:
        table, descriptions = self._table, self._table.descriptions
        is_removed = ~self._is_held[: self._row_count]
        is_seed = np.zeros(len(self._is_held), bool)
        is_seed[list(self._changed_rows)] = True
        is_seed = is_seed[: self._row_count] & descriptions.fields["is_contested"] | is_removed
        if not (self._new_works or is_seed.any() or self._links != self._previous.links):
            return MatchTable(table, self._holders, self._cells, self._links)

        renamed_creators, renamed_rows = self._unify_creators(is_removed)
        is_seed[renamed_rows] = True
        linked_works = _parse_links([*self._links, *self._previous.links])
        keys = array("I", b"".join(map(get_keys, self._new_works + linked_works)))
        keys.frombytes(descriptions.keys[np.flatnonzero(is_seed)].values.tobytes())
        while True:
            is_stale = _find_connected_rows(descriptions.keys, np.array(keys))
            rows, matches = self._match_rows(np.flatnonzero(is_stale & ~is_removed).tolist())
            # A generated id can be the id of an item in another component.
            generated_keys = compute_checksums(chain.from_iterable(match.generated_ids for match in matches))
            if is_stale[
                descriptions.keys.find_rows(find_hashes(descriptions.keys.values, generated_keys))
            ].all():
                break
            keys += generated_keys

        matched = ItemTable.from_matches(matches, renamed_creators)
        table, sources = table.merge_items(~is_stale[table.variant_offsets[:-1]], matched)
        new_rows = np.empty(len(self._is_held), np.int32)
        new_rows[np.array([*range(self._row_count), *rows], np.intp)[sources]] = np.arange(len(sources))
        return MatchTable(
            table, self._holders, Ragged(new_rows[self._cells.values], self._cells.offsets), self._links
        )

    def _read_libraries(self, libraries: Iterable[Library]) -> Ragged:
        """Return the rows of each holder, and collect `_holders`, `_new_works` and `_changed_rows`."""
        old_cells = self._previous.cells
        old_holders = {holder: index for index, holder in enumerate(self._previous.holders)}
        numbers: dict[bytes, int] = {}
        buffers: dict[str, bytes] = {}
        sources = []
        for holder, items in libraries:
            self._holders.append(holder)
            sources.append(old_holders.pop(holder) if items is None else len(old_cells) + len(buffers))
            if items is not None:
                cells = [numbers.setdefault(encoded, len(numbers)) for encoded in map(encode, items)]
                buffers[holder] = array("i", cells).tobytes()
        numbered = Ragged.from_buffers(list(buffers.values()), np.int32)
        new_cells = Ragged(self._find_rows(list(numbers))[numbered.values], numbered.offsets)
        for index, holder in enumerate(buffers if self._row_count else ()):
            old_rows = old_cells.get_row(old_holders.pop(holder)).tolist() if holder in old_holders else ()
            self._changed_rows |= set(old_rows).symmetric_difference(new_cells.get_row(index).tolist())
        self._changed_rows.update(old_cells[np.array(list(old_holders.values()), np.intp)].values.tolist())
        cells_by_holder: Ragged = concatenate_columns(old_cells, new_cells)[np.array(sources, np.intp)]
        return cells_by_holder

    def _find_rows(self, descriptions: Sequence[bytes]) -> Array:
        """Return the row of each of the distinct, encoded `descriptions`, and parse the new ones."""
        hashes = np.frombuffer(b"".join(map(hash_description, descriptions)), np.int64)
        old_hashes = self._table.descriptions.fields["hash"]
        old_rows = np.flatnonzero(find_hashes(old_hashes, hashes))
        rows_by_hash = dict(zip(old_hashes[old_rows].tolist(), old_rows.tolist(), strict=True))
        rows = np.array([rows_by_hash.get(value, -1) for value in hashes.tolist()], np.int32)
        new_indices = np.flatnonzero(rows < 0)
        self._new_works = [parse_work(decode_item(descriptions[index])) for index in new_indices.tolist()]
        rows[new_indices] = self._row_count + np.arange(len(new_indices))
        return rows

    def _unify_creators(self, is_removed: Mask) -> tuple[dict[str, str], list[int]]:
        """Return the new `renamed_creators`, and the old rows with a creator whose key changes."""
        table, keys = self._table, self._table.descriptions.creator_keys
        changed_keys = b"".join(map(get_creator_keys, self._new_works))
        changed_keys += keys[np.flatnonzero(is_removed)].values.tobytes()
        creators = Ragged(keys.values, np.arange(0, len(keys.values) + 1, LOOKUP_KEY_COUNT))
        cells = creators.offsets[:-1][_find_connected_rows(creators, np.frombuffer(changed_keys, np.uint32))]
        rows = np.searchsorted(keys.offsets, cells, "right") - 1
        positions = (cells - keys.offsets[rows]) // LOOKUP_KEY_COUNT
        people = {slug for work in self._new_works if work.kind in _KINDS_BY_PEOPLE for slug in work.creators}
        slugs = []
        for row, position in zip(rows.tolist(), positions.tolist(), strict=True):
            item = table.get_item(row)
            slugs.append(normalise_creators(item.creator or "")[position])
            if not is_removed[row] and normalise_kind(item.kind) in _KINDS_BY_PEOPLE:
                people.add(slugs[-1])
        old, affected = table.renamed_creators, set(slugs)
        new = {slug: key for slug, key in old.items() if slug not in affected}
        new |= {slug: key for slug, key in unify_creators(people).items() if slug != key}
        return new, [
            row for row, slug in zip(rows.tolist(), slugs, strict=True) if old.get(slug) != new.get(slug)
        ]

    def _match_rows(self, old_rows: list[int]) -> tuple[list[int], list[Match]]:
        """Match `old_rows` and the new rows. Returns the row of each variant, and the matches."""
        works = {row: self._table.get_work(row) for row in old_rows}
        works.update(enumerate(self._new_works, self._row_count))
        is_contested = _find_contested_works([*works.values(), *_parse_links(self._links)]).tolist()
        nodes = {
            row: Node(work) for (row, work), flag in zip(works.items(), is_contested, strict=False) if flag
        }
        self._add_holders(nodes)
        cluster_nodes(nodes.values(), self._links)

        rows = [row for row in works if row not in nodes]
        matches = [Match(works[row].item.id, [works[row]]) for row in rows]
        used_ids, rows_by_node = {match.local_id for match in matches}, {n: row for row, n in nodes.items()}
        for head in sorted({node.cluster[0] for node in nodes.values()}, key=rank_node):
            tried_ids = list(_claim_id(head.work.item, used_ids))
            cluster = [node for node in head.cluster if node.holders]
            rows += map(rows_by_node.__getitem__, cluster)
            matches.append(Match(tried_ids[-1], [node.work for node in cluster], True, tried_ids[1:]))
        return rows, matches

    def _add_holders(self, nodes: Mapping[int, Node]) -> None:
        has_node = np.zeros(len(self._is_held), bool)
        has_node[list(nodes)] = True
        is_selected = has_node[self._cells.values]
        rows, holders = self._cells.values[is_selected], self._cells.find_rows(is_selected)
        for row, holder in zip(rows.tolist(), holders.tolist(), strict=True):
            nodes[row].holders |= 1 << holder
            nodes[row].is_stored |= self._holders[holder] == OWNER


def _claim_id(item: Item, used_ids: set[str]) -> Iterator[str]:
    """Yield the candidate ids of `item` up to the first unused one, which is added to `used_ids`."""
    for item_id in generate_ids(item):
        yield item_id
        if item_id not in used_ids:
            used_ids.add(item_id)
            return


def _parse_links(links: Iterable[ItemLink]) -> list[Work]:
    return [parse_work(item) for link in links for item in (link.first, link.second)]


def _find_connected_rows(keys: Ragged, seed_keys: Array) -> Mask:
    """Return True for each row that has one of `seed_keys`, or shares a key with such a row, and so on."""
    is_connected = np.zeros(len(keys), bool)
    for _ in range(_MAX_SEARCH_DEPTH):
        rows = keys.find_rows(find_hashes(keys.values, seed_keys))
        if not len(rows := np.unique_counts(rows[~is_connected[rows]]).values):
            return is_connected
        is_connected[rows], seed_keys = True, keys[rows].values
    return np.ones(len(keys), bool)


def _find_contested_works(works: Sequence[Work]) -> Mask:
    """Return True for each of `works` that shares an index key with another. The others match nothing."""
    keys = Ragged.from_buffers([work.key_hashes for work in works], np.int64)
    _, inverse, counts = np.unique(keys.values, return_inverse=True, return_counts=True)
    is_contested = np.zeros(len(works), bool)
    is_contested[keys.find_rows(counts[inverse] > 1)] = True
    return is_contested
