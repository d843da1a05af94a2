"""Each site's importer, on an invented fixture in that site's layout."""

import csv
import datetime
import gzip
import io
import re

import pytest

from likemind.peer.importers import ReadLog
from likemind.peer.importers.sites import LAYOUTS
from tests.support import review_files as files
from tests.support.review_files import FIXTURES, read

# One line for each review: kind, title, creator, year, rating, status, date, text, aliases.
EXPECTED = {
    "librarything.tsv": """
        book|"Salt," She Said|Faß, René||4.5|done|2023-05-17|Dry.|isbn:9780306406157 librarything:501
        book|Moth Season|Brandt, Ivo|||wanted|2023-01-16||librarything:502
        book|Harbour Lights|Oduya, Mira|||unknown|2023-01-17||librarything:503""",
    "bookwyrm.csv": """
        book|Winter Ledger|René Faß||4.5|done|2023-05-17|Dry and exact.|goodreads:71
        book|Moth Season|Ivo Brandt|||abandoned|2023-06-20||
        book|Harbour Lights|Mira Oduya||3.0|unknown|2023-01-15||""",
    "hardcover.csv": """
        book|Winter Ledger|René Faß||4.5|done|2023-05-17|Dry and exact.|hardcover:501
        book|Moth Season|Ivo Brandt||2.0|done private|2023-06-20||hardcover:502
        book|Harbour Lights|Mira Oduya|||in_progress|2023-01-15||hardcover:503""",
    "openreads.csv": """
        book|Winter Ledger|René Faß|2016|4.5|done|2023-05-17|Dry and exact.|
        book|Harbour Lights|Mira Oduya|2022||in_progress|2023-01-15||""",
    "libib.csv": """
        book|Winter Ledger|René Faß||4.5|done|2023-05-17|Dry and exact.|isbn:9780306406157
        film|Low Tide|Anne Roux|||wanted|2023-01-15||
        book|Moth Season|Ivo Brandt|||unknown|2023-01-15||""",
    "imdb-2017.csv": """
        film|Marée basse|Anne Roux|2009|4.5|done|2023-05-17||imdb:tt7000001
        series|Night Desk||2015||wanted|2023-06-20||imdb:tt7000002""",
    "tmdb.csv": """
        film|Marée basse||2009|4.5|done|2023-05-17||imdb:tt7000001 tmdb:film:501
        series|Night Desk||2015||unknown|||imdb:tt7000002 tmdb:series:501""",
    "trakt.json": """
        film|Marée basse||2009|4.5|done|2023-05-17||imdb:tt7000001 tmdb:film:501
        series|Night Desk||2015|3.0|done|2023-06-20||imdb:tt7000002 tmdb:series:502
        season|Night Desk: Season 2|||2.0|done|2023-06-21||
        episode|Night Desk: Last Call|||5.0|done|2023-06-22||imdb:tt7000003 tmdb:episode:9""",
    "simkl.csv": """
        film|Marée basse||2009|4.5|done|2023-05-17||imdb:tt7000001 simkl:1
        series|Night Desk||2015|1.5|abandoned|2023-06-20||imdb:tt7000002 simkl:2
        film|Fog Bank||2024||wanted|||simkl:3""",
    "netflix.csv": """
        |Marée basse|||5.0|done|2023-05-17||
        |Night Desk||||unknown|2023-04-20||
        |Fog Bank|||2.0|done|2023-02-20||
        |Red Hour|||3.0|done|2016-02-20||
        |Slack Water||||dismissed|2016-01-20||""",
    "movielens.csv": "film|La Marée basse||2009|4.5|done|||imdb:tt0700001 tmdb:film:501",
    "movary.csv": "film|Marée basse||2009|4.5|done|||imdb:tt7000001 tmdb:film:501",
    "watcharr.json": """
        film|Marée basse||2009|4.5|done|2023-05-17|Dry and exact.|tmdb:film:501
        series|Night Desk||||in_progress|2023-06-20||tmdb:series:502""",
    "myanimelist.xml": """
        film|Marée basse|||4.5|done|2023-05-17||mal:anime:501
        series|Night Desk||||in_progress|||mal:anime:502""",
    "yamtrack.csv": """
        film|Marée basse|||4.5|done|2023-05-17||tmdb:film:501
        series|Night Desk||||in_progress|2023-06-20||tmdb:series:502
        season|Night Desk: Season 1|||4.0|done|2023-06-25||
        game|Lantern Run||||wanted|||igdb:77""",
    "neodb.csv": """
        book|Winter Ledger|René Faß & Paul Stein||4.5|done|2023-05-17|Dry and exact.|isbn:9780306406157
        film|Low Tide|Anne Roux|2009||wanted|2023-06-20||imdb:tt7000001""",
    "steam.csv": """
        game|Café Lantern|||4.0|done|2023-05-17|Dry and exact.|steam:501
        game|Night Desk|||2.0|done|2023-06-20||steam:502""",
    "grouvee.csv": """
        game|Café Lantern||2019|4.0|done|2023-05-17|Dry and exact.|giantbomb:501
        game|Night Desk||2021||wanted|||giantbomb:502""",
    "howlongtobeat.csv": """
        game|Café Lantern|||4.5|done|2023-05-17|Dry and exact.|
        game|Night Desk||||abandoned|2023-01-15||
        game|Fog Bank||||wanted|2023-01-15||
        game|Red Hour||||unknown|2023-01-15||""",
    "boardgamegeek.csv": """
        boardgame|Café Lantern||2019|4.5|done||Dry and exact.|bgg:501
        boardgame|Night Desk||2021||done|||bgg:502
        boardgame|Fog Bank||2024||wanted|||bgg:503
        boardgame|Red Hour||2018||unknown|||bgg:504""",
    "rateyourmusic.csv": """
        album|Salt & Rope|René Faß|2016|4.5|done||Dry and exact.|rym:501
        album|Night Desk|The Gulls|2021||wanted|||rym:502
        album|Fog Bank|The Gulls|2024||unknown|||rym:503""",
    "discogs.csv": """
        album|Salt & Rope|René Faß|2016|4.0|done|2023-05-17||
        album|Night Desk|The Gulls|||unknown|2023-06-20||""",
    "untappd.csv": """
        beer|Märzen|Gull Brewing||4.25|done|2023-05-17|Dry and exact.|untappd:501
        beer|Märzen|Moth Works|||done|2023-06-20||untappd:502""",
    "movielens-ratings.csv": """
        film||||1.0|done|2023-05-17||
        film||||4.5|done|2023-06-20||""",
    "recbole.inter": "||||4.5|done|2023-05-17||",
}
TABLES = files.TABLES | {
    name: text for name, text in FIXTURES.items() if not name.endswith((".json", ".xml"))
}
ALL_FILES = TABLES | files.JSON_FILES | FIXTURES


def format_review(review):
    status = review.status + " private" * review.private
    values = (review.kind, review.title, review.creator, review.year, review.rating, status, review.date)
    return "|".join([*(str(value or "") for value in values), review.text, " ".join(review.aliases)])


def detect_layout(text):
    read(text, log=(log := ReadLog()))
    return log.layout


@pytest.mark.parametrize("name", FIXTURES)
def test_fixture_gives_the_expected_reviews(name):
    reviews = read(FIXTURES[name], log=(log := ReadLog()))
    assert list(map(format_review, reviews)) == [line.strip() for line in EXPECTED[name].strip().splitlines()]
    assert not log.skipped


def test_every_layout_has_a_fixture():
    assert set(map(detect_layout, ALL_FILES.values())) == {layout.name for layout in LAYOUTS}


def parse_rows(text):
    if "\t" in text:
        return [line.split("\t") for line in text.splitlines()]
    return list(csv.reader(io.StringIO(text)))


def save_rows(rows, separator=",", **options):
    csv.writer(saved := io.StringIO(), delimiter=separator, **options).writerows(rows)
    return saved.getvalue()


def replace_cells(rows, pattern, replacement):
    return [[re.sub(f"^{pattern}$", replacement, cell) for cell in row] for row in rows]


def convert_cell(cell):
    """Give `cell` the type that a spreadsheet does. A leading zero is kept, as in a column of text."""
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", cell):
        return float(cell)
    if re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:]+)?", cell):
        return datetime.datetime.fromisoformat(cell)
    return {"true": True, "false": False, "": None}.get(
        cell.lower(), cell.strip('="') if cell[:2] == '="' else cell
    )


ISO_DATE = r"(\d{4})[-/](\d\d)[-/](\d\d)( .*)?"
FILE_VARIANTS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: files.make_zip({"mine": text}),
    "blank lines": lambda text: f"\n{text}\n  \n",
}
TABLE_VARIANTS = {
    "fenced": lambda rows: f"```\n{save_rows(rows)}```\n",
    "tabs": lambda rows: save_rows(rows, "\t"),
    "decimal commas": lambda rows: "sep=;\n" + save_rows(replace_cells(rows, r"(\d+)\.(\d+)", r"\1,\2"), ";"),
    "all quoted": lambda rows: save_rows(rows, quoting=csv.QUOTE_ALL),
    "header case": lambda rows: save_rows([[f"{cell.upper()} " for cell in rows[0]], *rows[1:]]),
    "title row": lambda rows: "My reviews, 2024\n,,\n" + save_rows(rows),
    "column order": lambda rows: save_rows(row[::-1] for row in rows),
    "repeated header": lambda rows: save_rows([*rows, rows[0]]),
    "dates with dots": lambda rows: save_rows(replace_cells(rows, ISO_DATE, r"\3.\2.\1\4")),
    "dates month first": lambda rows: save_rows(replace_cells(rows, ISO_DATE, r"\2/\3/\1\4")),
    "german booleans": lambda rows: save_rows(
        replace_cells(replace_cells(rows, "(?i:true)", "WAHR"), "(?i:false)", "FALSCH")
    ),
    "workbook": lambda rows: files.make_workbook(Sheet=[list(map(convert_cell, row)) for row in rows]),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_every_file_reads_the_same_when_windows_saves_it(variant):
    for name, text in ALL_FILES.items():
        assert read(FILE_VARIANTS[variant](text)) == read(text), name


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_every_table_reads_the_same_when_a_spreadsheet_saves_it(variant):
    for name, text in TABLES.items():
        assert read(TABLE_VARIANTS[variant](parse_rows(text))) == read(text), name


@pytest.mark.parametrize("name", sorted(set(TABLES) - {"own-csv", "openreads.csv", "hardcover.csv"}))
def test_added_private_and_deleted_columns_are_obeyed_in_every_layout(name):
    header, *rows = parse_rows(TABLES[name])
    assert not any(review.private for review in read(TABLES[name]))
    for column in ("Private?", "Deleted"):
        reviews = read(
            save_rows([[*header, column], *([*row, "yes"] for row in rows)]), log=(log := ReadLog())
        )
        assert all(review.private for review in reviews)
        assert (bool(reviews), bool(log.deleted)) == (column == "Private?", column == "Deleted")


@pytest.mark.parametrize(
    ("kind", "title_types"),
    [
        ("film", ["Movie", "tvMovie", "Kurzfilm", "Película", "Court-métrage", "Vidéo", "TV Special"]),
        ("series", ["TV Mini Series", "Fernsehserie", "Série télévisée", "Miniserie de TV", "Minissérie"]),
        (
            "episode",
            ["TV Episode", "Fernsehepisode", "Épisode télévisé", "Episódio de TV", "Podcast Episode"],
        ),
        ("game", ["Video Game", "Videospiel", "Jeu vidéo", "Videojuego", "Videogioco"]),
        (None, ["Hologram"]),
    ],
)
def test_imdb_title_types_in_any_language(kind, title_types):
    for title_type in title_types:
        assert read(f"Const,Your Rating,Title,Title Type\ntt1,7,Dust,{title_type}\n")[0].kind == kind, (
            title_type
        )


def test_a_list_that_shares_its_columns_with_another_is_told_apart_by_name():
    text = FIXTURES["tmdb.csv"]
    assert [read(text, name)[1].status for name in ("watchlist_2024.csv", "list.csv")] == [
        "wanted",
        "unknown",
    ]


def test_a_zip_member_of_another_service_does_not_stop_the_import():
    play_store = '[{"review": {"document": {"title": "Torch"}, "starRating": 2, "comment": "Dim."}}]'
    members = {
        "Takeout/Google Play Store/Reviews.json": play_store,
        "Takeout/Maps/Rezensionen.json": files.TAKEOUT,
    }
    assert read(files.make_zip(members), log=(log := ReadLog())) == read(files.TAKEOUT)
    assert "Play Store/Reviews.json' has no known layout" in log.warnings[0]


def test_trakt_zip_joins_ratings_comments_and_the_watchlist():
    movie = {"title": "Marée basse", "year": 2009, "ids": {"trakt": 1, "imdb": "tt7000001"}}
    other_movie = {"title": "Fog Bank", "year": 2024, "ids": {"trakt": 5}}
    members = {
        "ratings-movies.json": FIXTURES["trakt.json"],
        "ratings-shows.json": "[]",
        "comments-movies.json": files.make_json_lines({"movie": movie, "comment": {"comment": "Dry."}}),
        "lists-watchlist.json": files.make_json_lines({"movie": other_movie, "listed_at": "2024-01-02"}),
        "collection-movies.json": files.make_json_lines({"movie": other_movie | {"title": "Owned"}}),
    }
    reviews = {review.title: review for review in read(files.make_zip(members))}
    assert (reviews["Marée basse"].rating, reviews["Marée basse"].text) == (4.5, "Dry.")
    assert reviews["Fog Bank"].status == "wanted"
    assert "Owned" not in reviews


@pytest.mark.parametrize(
    ("content", "name", "has_ratings", "lists_every_rating"),
    [
        (files.GOODREADS, "export.csv", True, True),
        (files.GOODREADS.replace(",4,3.9", ",great,3.9"), "export.csv", True, False),
        (files.LETTERBOXD_ZIP, "export.zip", True, True),
        (files.LETTERBOXD_REVIEWS, "reviews.csv", False, False),
        (files.LETTERBOXD_LIST.format("Fog Bank", 2024, "k5"), "watched.csv", False, False),
        (files.SPREADSHEET, "books.csv", True, False),
        ("Title,Author\nDust,Li Wen\n", "books.csv", False, False),
    ],
    ids=range(7),
)
def test_the_log_says_whether_a_missing_rating_was_cleared(content, name, has_ratings, lists_every_rating):
    read(content, name, log=(log := ReadLog()))
    assert (log.has_ratings, log.lists_every_rating) == (has_ratings, lists_every_rating)
