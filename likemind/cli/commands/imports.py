"""`likemind import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likemind.cli.commands.approval import prompt_for_decisions
from likemind.cli.commands.sharing import print_sharing
from likemind.cli.output import JsonFlag, print_json, print_lines, print_table
from likemind.cli.peer_options import HomeOption, open_client
from likemind.cli.selection_options import DatesOption, EncodingOption, ItemsOption, MapOption, ScaleOption

if TYPE_CHECKING:
    from likemind.peer.importers.preview import FilePreview

app = typer.Typer()

_MAX_PRINTED_ROWS = 20


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="An export from a review site, a spreadsheet or a data set.")],
    user: Annotated[str | None, typer.Option(metavar="ID", help="One person out of a data set.")] = None,
    items: ItemsOption = None,
    scale: ScaleOption = None,
    dates: DatesOption = None,
    encoding: EncodingOption = None,
    assignments: MapOption = None,
    shelf: Annotated[
        list[str] | None, typer.Option(metavar="NAME=STATUS", help="The status that a shelf means.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Only show how the columns would be read.")
    ] = False,
    hold: Annotated[
        bool | None,
        typer.Option(
            "--hold/--share",
            help="Keep new reviews pending, or share them. Default: ask in a terminal, and otherwise share.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report.")] = False,
    home: HomeOption = None,
    json: JsonFlag = False,
) -> None:
    """Import reviews, all or nothing. Your edits, deletions and private marks stay."""
    from likemind.cli.import_client import send_import
    from likemind.peer.api.operations.sharing import get_published_records
    from likemind.peer.importers import ReadLog, ReadOptions, parse_assignments, read_reviews
    from likemind.peer.importers.preview import preview_file
    from likemind.peer.storage.home import Home

    columns, shelves = parse_assignments(assignments), parse_assignments(shelf, "--shelf")
    if preview:
        options = ReadOptions(scale=scale, dates=dates, encoding=encoding, columns=columns, shelves=shelves)
        (print_json if json else _print_preview)(preview_file(file, options))
        return
    log = ReadLog()
    reviews = read_reviews(
        file,
        user=user,
        items=items,
        scale=scale,
        dates=dates,
        encoding=encoding,
        columns=columns,
        shelves=shelves,
        log=log,
    )
    is_interactive = hold is None and sys.stdin.isatty()
    hold = is_interactive or hold
    report = send_import(Home(home), reviews, log, file_name=file.name, hold=hold, dry_run=dry_run)
    if json:
        print_json(report)
        return
    kept = f", {report.kept:,} kept as you changed them" if report.kept else ""
    print_lines(
        f"{'Dry run of ' if dry_run else 'Imported '}{file.name} ({report.layout}): {report.added:,} added, "
        f"{report.updated:,} updated, {report.unchanged:,} unchanged{kept}, {report.skipped:,} skipped.",
        *(f"  skipped {row}" for row in report.skipped_rows[:_MAX_PRINTED_ROWS]),
        report.skipped > _MAX_PRINTED_ROWS and "  ... --json lists more",
        *(f"  note: {warning}" for warning in report.warnings[:_MAX_PRINTED_ROWS]),
    )
    sharing = report.sharing
    if is_interactive and report.pending and not dry_run:
        print_lines("Nothing new is shared yet. Look through the titles first.")
        prompt_for_decisions(home)
        with open_client(home) as call:
            sharing = call(get_published_records)
    print_sharing(sharing)
    print_lines(
        "Nothing was changed." if dry_run else "`likemind shared` shows all of it. Review text never leaves."
    )


def _print_preview(preview: FilePreview) -> None:
    for table in preview.tables:
        fields = [
            [field for field, name in table.mapping.items() if name == column] for column in table.columns
        ]
        rows = zip(table.columns, map(", ".join, fields), *table.rows[:2], strict=True)
        headers = ["Column", "Read as", *["First row", "Second row"][: len(table.rows)]]
        print_table(headers, rows, f"{table.name} ({table.layout or 'unknown layout'})")
    if preview.shelves:
        print_table(["Shelf", "Status"], preview.shelves.items())
    print_lines(
        len(preview.users) > 1 and f"Choose one person with --user: {', '.join(preview.users)}",
        preview.problem and f"The import would stop: {preview.problem}",
        f"--map FIELD=COLUMN takes these fields: {', '.join(preview.fields)}.",
    )
