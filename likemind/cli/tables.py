"""Lays out a table as lines of text. rich's `Table` takes seconds for the ratings of a large library."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

_INDENT, _SEPARATOR = "  ", "   "
_MIN_COLUMN_WIDTH = 2  # the width of the widest character


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]], max_width: int) -> Iterator[str]:
    """Wrap the cells of the widest columns, so that each line fits in `max_width` terminal cells."""
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    spacing = 2 * len(_INDENT) + len(_SEPARATOR) * (len(widths) - 1)
    limits = range(max_width, _MIN_COLUMN_WIDTH, -1)
    limit = next((n for n in limits if spacing + sum(min(w, n) for w in widths) <= max_width), limits.stop)
    widths = [min(width, limit) for width in widths]
    yield from _format_row(header, widths)
    yield " " + "-" * (spacing + sum(widths) - 2)  # Windows-1252 has no box-drawing characters
    for row in rows:
        yield from _format_row(row, widths)


def _format_row(cells: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    for parts in zip_longest(*map(_wrap_cell, cells, widths, strict=True), fillvalue=""):
        padded = (part + " " * (width - cell_len(part)) for part, width in zip(parts, widths, strict=True))
        yield (_INDENT + _SEPARATOR.join(padded)).rstrip()


def _wrap_cell(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    # textwrap counts characters, of which some take two cells. A hyphen may be part of an id.
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [part for line in lines for part in chop_cells(line, width)]
