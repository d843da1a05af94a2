"""Review files for the import benchmark: real text and real titles, in the layouts that people bring."""

import csv
import datetime
import gzip
import io
import json
import random
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from benchmarks.timing import get_data_directory

TEXT_FILES = {
    "amazon/heavy_users.json.gz": "reviewText",
    "amazon/reviews_Musical_Instruments_5.json.gz": "reviewText",
    "tripadvisor/hotels.jsonl.gz": "text",
}
GOODREADS_HEADER = (
    "Book Id,Title,Author,Author l-f,Additional Authors,ISBN,ISBN13,My Rating,Average Rating,Publisher,"
    "Binding,Number of Pages,Year Published,Original Publication Year,Date Read,Date Added,Bookshelves,"
    "Bookshelves with positions,Exclusive Shelf,My Review,Spoiler,Private Notes,Read Count,Owned Copies"
)
REVIEWED_SHARE = 0.2  # of the rated books and films, those with text
WANTED_SHARE = 0.3


def load_texts(count: int) -> list[str]:
    """Return `count` review texts. The first 28,000 are long ones, of about 1,200 characters."""

    def read_texts() -> Iterator[str]:
        for name, key in TEXT_FILES.items():
            with gzip.open(get_data_directory() / name) as file:
                yield from filter(None, (json.loads(line).get(key) for line in file))

    return list(islice(read_texts(), count))


def write_native_file(path: Path, texts: Sequence[str]) -> Path:
    rng = random.Random(0)
    rows = (
        {"item": f"item-{index}", "rating": rng.randint(1, 5), "text": text, "date": str(_draw_date(rng))}
        for index, text in enumerate(texts)
    )
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows), "utf-8")
    return path


def write_goodreads_export(path: Path, texts: Sequence[str], book_count: int) -> Path:
    rng, rows = random.Random(0), []
    for book in rng.sample(_read_catalogue("goodbooks-10k/books.csv.gz"), book_count):
        author, _, other_authors = book["authors"].partition(", ")
        is_read, date = rng.random() > WANTED_SHARE, f"{_draw_date(rng):%Y/%m/%d}"
        text = rng.choice(texts) if is_read and rng.random() < REVIEWED_SHARE else ""
        row = dict.fromkeys(GOODREADS_HEADER.split(","), "") | {
            "Book Id": book["goodreads_book_id"],
            "Title": book["title"],
            "Author": author,
            "Additional Authors": other_authors,
            "ISBN": f'="{book["isbn"] and book["isbn"].zfill(10)}"',
            "My Rating": rng.randint(1, 5) if is_read else 0,
            "Average Rating": book["average_rating"],
            "Original Publication Year": book["original_publication_year"].removesuffix(".0"),
            "Date Read": date if is_read else "",
            "Date Added": date,
            "Bookshelves": "" if is_read else "to-read",
            "Exclusive Shelf": "read" if is_read else "to-read",
            "My Review": text.replace(".  ", ".<br/><br/>"),
        }
        rows.append(row.values())
    path.write_text(_format_csv(GOODREADS_HEADER, rows), "utf-8")
    return path


def write_letterboxd_export(path: Path, texts: Sequence[str], film_count: int) -> Path:
    rng, catalogue = random.Random(0), _read_catalogue("ml-latest-small/movies.csv.gz")
    titles = [match for film in catalogue if (match := re.fullmatch(r"(.+) \((\d{4})\)", film["title"]))]
    films = [
        [_draw_date(rng), *title.groups(), f"https://boxd.it/{index:x}"]
        for index, title in enumerate(rng.sample(titles, film_count))
    ]
    wanted_count = round(WANTED_SHARE * film_count)
    ratings = [[*film, rng.randint(1, 10) / 2] for film in films[wanted_count:]]
    reviews = [[*rating, "", rng.choice(texts), "", rating[0]] for rating in ratings]
    columns = "Date,Name,Year,Letterboxd URI"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, header, rows in (
            ("watchlist", columns, films[:wanted_count]),
            ("watched", columns, films[wanted_count:]),
            ("ratings", f"{columns},Rating", ratings),
            (
                "reviews",
                f"{columns},Rating,Rewatch,Review,Tags,Watched Date",
                reviews[: round(REVIEWED_SHARE * len(reviews))],
            ),
        ):
            archive.writestr(f"{name}.csv", _format_csv(header, rows))
    return path


def _draw_date(rng: random.Random) -> datetime.date:
    return datetime.date(2012, 1, 1) + datetime.timedelta(rng.randrange(4500))


def _read_catalogue(name: str) -> list[dict[str, str]]:
    with gzip.open(get_data_directory() / "catalogues" / name, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _format_csv(header: str, rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(","), *rows])
    return text.getvalue()
