"""Options and output that the commands share."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_PIPE_WIDTH = 160


def print_json(value: object) -> None:
    """Print `value`, which may hold dataclasses, msgspec structs and pydantic models."""
    import json

    import msgspec

    # Escaped to ASCII, so that neither the locale nor a peer's control characters reach the terminal.
    data = msgspec.json.encode(value, enc_hook=lambda model: model.model_dump(mode="json"))
    print(json.dumps(msgspec.json.decode(data)), flush=True)


def make_printable(value: object) -> str:
    """Replace control characters with spaces, so that untrusted text cannot send terminal escapes."""
    text = str(value)
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def print_lines(*lines: object) -> None:
    for line in filter(None, lines):
        print(make_printable(line), flush=True)


def print_warnings(*lines: object) -> None:
    for line in filter(None, lines):
        print(make_printable(line), file=sys.stderr)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from likemind.cli.tables import format_table

    cells = [["" if cell is None else make_printable(cell) for cell in row] for row in rows]
    max_width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    print_lines(title)
    print("", *format_table(list(map(make_printable, columns)), cells, max_width), "", sep="\n", flush=True)
