"""Options and helpers for the commands that work on a peer's home."""

import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from likemind.peer.api.client import OwnerClient
    from likemind.peer.services.results import ItemResult

HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home",
        envvar="LIKEMIND_HOME",
        metavar="DIR",
        help="The peer's directory. Default: in your data directory.",
    ),
]
YesFlag = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
UndoFlag = Annotated[bool, typer.Option("--undo", help="Do the opposite.")]

# An item's id may begin with a dash.
ANY_ID = {"ignore_unknown_options": True}


def limit_blas_threads() -> None:
    """Call this before NumPy loads. A peer's matrices are small, and idle BLAS threads spin."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")


def open_client(home: Path | None) -> AbstractContextManager[OwnerClient]:
    limit_blas_threads()
    from likemind.peer.api.client import OwnerClient
    from likemind.peer.storage.home import Home

    return OwnerClient.open(Home(home))


def confirm_action(question: str, yes: bool) -> None:
    """Ask `question` in a terminal, unless `yes`. Aborts the command if the answer is no."""
    if not yes and sys.stdin.isatty():
        typer.confirm(question, abort=True, err=True)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_stars(rating: float | None) -> str:
    return "" if rating is None else f"{round(rating, 2):g}"


def format_title(result: ItemResult) -> str:
    title = result.title or result.item
    details = ", ".join(str(detail) for detail in (result.creator, result.year) if detail)
    return f"{title} ({details})" if details else title


def format_list(words: Sequence[str], count: int) -> str:
    return ", ".join([*words[:count], "..."] if len(words) > count else words)


def format_pending(count: int) -> str | None:
    return (
        f"Pending: {format_count(count, 'review')}, until you decide with `likemind pending`"
        if count
        else None
    )
