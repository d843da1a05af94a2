import pytest
from rich.cells import cell_len

from likemind.cli.tables import format_table


def test_columns_align_with_wide_characters():
    assert list(format_table(["Title", "Stars"], [["海の本", "4"], ["Tide", ""]], 80)) == [
        "  Title    Stars",
        " ----------------",
        "  海の本   4",
        "  Tide",
    ]


@pytest.mark.parametrize("max_width", [16, 25, 60])
def test_wrapping_fits_the_width_and_loses_no_character(max_width):
    row = ["a long title " * 5, "海" * 30, "title:book:tin-tide:wren"]
    lines = list(format_table(["", "", ""], [row], max_width))
    assert max(map(cell_len, lines)) <= max_width
    assert sorted("".join(lines[2:]).replace(" ", "")) == sorted("".join(row).replace(" ", ""))


def test_only_the_widest_column_wraps():
    assert list(format_table(["A", "B"], [["one two three", "id-1"]], 18))[2:] == [
        "  one two   id-1",
        "  three",
    ]
