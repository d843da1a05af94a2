"""How well and how fast items are matched, on real Goodreads and Letterboxd libraries.

The sites' identifiers are the truth. `--list-merges` prints every merge within one library, for reading.
"""

import argparse
import gzip
import json
import random
from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from benchmarks.timing import get_data_directory
from likemind.peer.items.deduplication import assign_item_ids
from likemind.peer.items.item_ids import make_title_id
from likemind.peer.items.match_table import MatchTable, match_items
from likemind.peer.items.matching import map_held_ids
from likemind.protocol.item import Item

SCHEMES = {"goodreads": "goodreads_id", "letterboxd": "letterboxd_id", "isbn": "isbn13"}
SHIFTED_YEAR_SHARE = 0.2


@dataclass(frozen=True)
class Row:
    item: Item
    true_ids: tuple[str, ...]
    rating: float | None


@dataclass(eq=False)
class Library:
    """One person's rows, imported one file at a time."""

    items: dict[str, Item] = field(default_factory=dict)
    rows_by_id: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))

    def import_rows(self, rows: list[Row]) -> Library:
        item_ids = assign_item_ids((row.item for row in rows), imported=self.items.values())
        for row in rows:
            item_id = item_ids[row.item]
            item = self.items.get(item_id, replace(row.item, id=item_id))
            self.items[item_id] = replace(item, aliases=tuple(dict.fromkeys(item.aliases + row.item.aliases)))
            self.rows_by_id[item_id].append(row)
        return self


def match_libraries(libraries: list[Library]) -> MatchTable:
    return match_items((f"member {n}", list(library.items.values())) for n, library in enumerate(libraries))


def load_rows(kind: str) -> list[list[Row]]:
    rows_by_user = defaultdict(list)
    with gzip.open(get_data_directory() / "clubs" / f"{kind}s.jsonl.gz") as file:
        for row in map(json.loads, file):
            ids = tuple(f"{scheme}:{row[key]}" for scheme, key in SCHEMES.items() if key in row)
            year = row["year"] if abs(row.get("year", 10_000)) < 10_000 else None
            description = kind, row["title"], row.get("author"), year
            item = Item(make_title_id(*description), *description, ids)
            rows_by_user[row["user"]].append(Row(item, ids, row.get("rating")))
    return list(rows_by_user.values())


def hide_identifiers(rows: list[Row]) -> list[Row]:
    return [Row(replace(row.item, aliases=()), row.true_ids, row.rating) for row in rows]


def rewrite_as_imdb(rows: list[Row]) -> list[Row]:
    """Give each film an IMDb id in place of its Letterboxd id, and some films a year that is off by one."""
    copies = []
    for row in (row for row in rows if row.true_ids):
        rng, title, year = random.Random(row.true_ids[0]), row.item.title or "", row.item.year
        if year and rng.random() < SHIFTED_YEAR_SHARE:
            year += rng.choice((-1, 1))
        aliases = (row.true_ids[0].replace("letterboxd:", "imdb:tt"),)
        item = Item(make_title_id("film", title, None, year), "film", title, None, year, aliases)
        copies.append(Row(item, row.true_ids, row.rating))
    return copies


def report_matches(name: str, libraries: list[Library], *, list_merges: bool) -> None:
    table = match_libraries(libraries)
    local_ids, holders = defaultdict(set), defaultdict(set)
    merges = []
    for index, library in enumerate(libraries):
        new_ids = map_held_ids(table, index)
        for item_id, rows in library.rows_by_id.items():
            for true_id in (true_id for row in rows for true_id in row.true_ids):
                local_ids[true_id].add(new_ids[item_id])
                holders[true_id].add(library)
            if len({row.true_ids[0] for row in rows if row.true_ids}) > 1:
                merges.append(rows)
    shared = [true_id for true_id in holders if len(holders[true_id]) > 1 and not true_id.startswith("isbn:")]
    split_count = sum(len(local_ids[true_id]) > 1 for true_id in shared)
    any_split_count = sum(len(ids) > 1 for ids in local_ids.values())
    print(
        f"| {name} | {len(shared):,} | {split_count} ({split_count / len(shared):.2%}) | {any_split_count} "
        f"| {len(merges)} |",
        flush=True,
    )
    for rows in merges if list_merges else ():
        print(
            "   ", " = ".join(f"{r.item.title} / {r.item.creator} / {r.item.year} ({r.rating})" for r in rows)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list-merges", action="store_true")
    list_merges = parser.parse_args().list_merges
    books, films = load_rows("book"), load_rows("film")
    print("| Libraries | Shared works | Split | Identifiers split | Merges within a library |")
    print("|---|---|---|---|---|")
    imdb_copies = list(map(rewrite_as_imdb, films))
    cases = {
        "Books": [[rows] for rows in books],
        "Books, identifiers hidden": [[hide_identifiers(rows)] for rows in books],
        "Films": [[rows] for rows in films],
        "Films, identifiers hidden": [[hide_identifiers(rows)] for rows in films],
        "Films, with IMDb copies as other people": [[rows] for rows in films + imdb_copies],
        "The same, identifiers hidden": [[hide_identifiers(rows)] for rows in films + imdb_copies],
        "Films, each person imports both": [list(files) for files in zip(films, imdb_copies, strict=True)],
    }
    for name, files_by_person in cases.items():
        libraries = [Library() for _ in files_by_person]
        for library, files in zip(libraries, files_by_person, strict=True):
            for rows in files:
                library.import_rows(rows)
        report_matches(name, libraries, list_merges=list_merges)


if __name__ == "__main__":
    main()
