import csv
import datetime
import io

import pytest

from likemind.peer.errors import InputError
from likemind.peer.importers import ReadLog
from tests.support import review_files as files
from tests.support.review_files import read


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        *(
            (title, "cp1252")
            for title in ("Amélie", "Größe", "Brontë", "ação", "Les Misérables", "It didn’t", "déjà vu")
        ),
        ("Война и мир", "utf-16-le"),
        ("\x1b]0;x\x07\x1b[2J", "utf-8"),
    ],
)
def test_a_single_unusual_title_survives_its_encoding(title, encoding):
    for content in (f"title,rating\r\n{title},4\r\n", f"title,rating,review\n{title},4,A good read\n"):
        assert read(content.encode(encoding))[0].title == title


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Война и мир", "cp1251"),
        ("Příliš hlučná samota", "cp1250"),
        ("Lalka Bolesława Prusa", "cp1250"),
        ("Les Misérables", "cp850"),
        ("Die Verwandlung und andere Erzählungen", "cp850"),
        ("Cien años de soledad", "cp850"),
        ("Οδύσσεια του Ομήρου", "cp1253"),
        ("ノルウェイの森", "cp932"),
        ("Les Misérables", "mac-roman"),
    ],
)
@pytest.mark.parametrize("english_row_count", [0, 50])
def test_another_encoding_is_asked_for_and_never_garbled(title, encoding, english_row_count):
    content = f"title,rating\n{'A good long English title,4\n' * english_row_count}{title},4\n".encode(
        encoding
    )
    with pytest.raises(InputError, match=f"encoding of reviews is unclear: pass --encoding {encoding}"):
        read(content)
    assert read(content, encoding=encoding)[-1].title == title


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        *((title, "cp1250") for title in ("Čapek", "Wiedźmin", "Babička", "Egri csillagok első", "Żmija")),
        *((title, "cp850") for title in ("Amélie", "Größe", "Der Zauberlehrling für Kinder")),
    ],
)
def test_a_single_accented_word_is_read_correctly_or_refused(title, encoding):
    content = f"title,rating\nA good long English title,4\n{title},4\n".encode(encoding)
    try:
        result = read(content)[-1].title
    except InputError as error:
        result = str(error)
    assert result == title or "--encoding" in result
    assert read(content, encoding=encoding)[-1].title == title


@pytest.mark.parametrize("title", ["Amélie", "It didn’t", "Größe"])
def test_a_file_that_mixes_encodings_is_refused(title):
    with pytest.raises(InputError, match="--encoding"):
        read(f"title,rating\n{title},4\n".encode() + "Les Misérables,5\n".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8", "klingon", "zlib", "unicode_escape", "\0", ""])
def test_a_wrong_encoding_is_named(encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(files.SPREADSHEET.encode("cp1252"), encoding=encoding)


def make_sheet(column, *values):
    rows = [["title", column, "review"], *([f"t{index}", value, ""] for index, value in enumerate(values))]
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("typed", "stars"),
    [
        ("4,5", 4.5),
        ("4½", 4.5),
        ("★★★½", 3.5),
        ("3 stars", 3),
        ("7/10", 3.5),
        ("80%", 4),
        ("0.5", 1),
        ("n/a", None),
    ],
)
def test_ratings_as_people_type_them(typed, stars):
    assert read(make_sheet("rating", typed))[0].rating == stars


@pytest.mark.parametrize("values", [("4", "9"), ("0.8", "1"), ("3", "85")])
def test_an_unknown_scale_is_asked_for(values):
    with pytest.raises(InputError, match=r"line \d: the rating .* --scale"):
        read(make_sheet("rating", *values))


def test_scale_comes_from_the_option_or_the_header():
    assert [review.rating for review in read(make_sheet("rating", 4, 9), scale=10)] == [2, 4.5]
    assert read(make_sheet("Score (out of 10)", 4))[0].rating == 2
    with pytest.raises(InputError, match="leave out --scale"):
        read(files.IMDB, scale=5)


def test_one_mistyped_rating_among_many_is_only_skipped():
    assert len(read(make_sheet("rating", *[4] * 30, 44), log=(log := ReadLog()))) == 30
    assert [row.line for row in log.skipped] == [32]


@pytest.mark.parametrize(
    "typed", ["2024/2/1", "20240201", "1 Feb 2024", "February 1, 2024", "45323", "1706745600", "01.02.24"]
)
def test_dates_as_people_type_them(typed):
    assert read(make_sheet("date", typed))[0].date == datetime.date(2024, 2, 1)


def test_day_and_month_are_told_apart_by_other_rows_or_asked_for():
    assert read(make_sheet("date", "01/02/2024", "25/02/2024"))[0].date == datetime.date(2024, 2, 1)
    assert read(make_sheet("date", "01/02/2024", "02/25/2024"))[0].date == datetime.date(2024, 1, 2)
    assert read(make_sheet("date", "01/02/2024"), dates="day-first")[0].date == datetime.date(2024, 2, 1)
    for others in ((), ("25/02/2024", "02/25/2024")):
        with pytest.raises(InputError, match=r"line 2: the date '01/02/2024'.*--dates"):
            read(make_sheet("date", "01/02/2024", *others))


@pytest.mark.parametrize("typed", ["last summer", "17 May", "2023-02-30"])
def test_an_invalid_date_costs_only_the_date(typed):
    assert read(make_sheet("date", typed), log=(log := ReadLog()))[0].date is None
    assert "line 2: kept without its date" in log.warnings[0]


@pytest.mark.parametrize(
    "typed", ["2019", "2019.0", "2,019", "2.019", "2019-03-25", "3/25/2019", "2019–2021"]
)
def test_years_as_people_type_them(typed):
    assert read(make_sheet("year", typed))[0].year == 2019


def test_a_bare_year_or_month_is_its_first_day():
    reviews = read(make_sheet("date", "2021", "2021-00-00", "May 2021", "2021-05", "5/2021"))
    assert [str(review.date) for review in reviews] == ["2021-01-01"] * 2 + ["2021-05-01"] * 3


@pytest.mark.parametrize("other", ["8/10", "80%"])
def test_a_bare_rating_beside_one_on_another_scale_needs_the_scale(other):
    with pytest.raises(InputError, match="--scale"):
        read(make_sheet("rating", other, "4"))
    assert [review.rating for review in read(make_sheet("rating", other, "4"), scale=10)] == [4, 2]
    assert [review.rating for review in read(make_sheet("rating", "3/5", "4"))] == [3, 4]


def test_skipped_rows_name_their_first_line_and_reason():
    content = (
        'item,rating,text,private\na,4,"two\nlines",\n,3,,\nc,great,,\nd,2,,perhaps\ne,4,5,so,so\nTotal,9,,\n'
    )
    log = ReadLog()
    assert [review.item for review in read(content, log=log)] == ["a", "d"]
    assert [str(row).split(":")[:2] for row in log.skipped] == [
        ["line 4", " no item"],
        ["line 5", " the rating 'great' is not a number"],
        ["line 7", " more cells than columns"],
        ["line 8", " a row of totals"],
    ]


def test_a_stray_quote_cannot_swallow_rows():
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        read('title,review\nA,"unclosed\nB,fine\nC,"quoted"\n')


def test_a_title_that_a_spreadsheet_made_a_date_of_is_skipped():
    book = files.make_workbook(Books=[["Title", "Rating"], [datetime.date(1963, 11, 22), 4], ["Salt", 3]])
    log = ReadLog()
    assert [review.title for review in read(book, log=log)] == ["Salt"]
    assert "format it as text" in log.skipped[0].reason
