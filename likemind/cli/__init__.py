"""The `likemind` command. Each module of `commands` that has an `app` contributes its commands."""

import atexit
import gc
import inspect
import io
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from likemind.cli import commands
from likemind.cli.output import make_printable
from likemind.peer.errors import PeerError
from likemind.recommender.errors import RecommenderError

_SHORT_COMMAND_GC_THRESHOLD = 200_000  # allocations; nearly all of their objects live until they end

# These commands load only their own module. Any other name, and the help, load all modules.
MODULE_BY_COMMAND = {
    command: module
    for module, names in {
        "approval": ["pending", "private", "deleted"],
        "criteria": ["criteria"],
        "imports": ["import"],
        "items": ["search", "item", "same-item", "different-item", "item-links"],
        "maintenance": ["status", "doctor", "backup"],
        "members": ["invite", "invites", "revoke", "members", "remove", "appoint"],
        "membership": ["init", "sync"],
        "news": ["news", "taste"],
        "recommend": ["recommend", "predict", "neighbours"],
        "reviews": ["reviews", "review", "delete", "export"],
        "serve": ["serve", "ui"],
        "sharing": ["shared", "withhold", "block", "friend"],
        "tokens": ["token"],
    }.items()
    for command in names
}


class _LazyGroup(TyperGroup):
    _is_complete = False

    def list_commands(self, ctx: Any) -> list[str]:
        self._load_commands(None)
        return sorted(self.commands)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        self._load_commands(MODULE_BY_COMMAND.get(cmd_name))
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands from their docstrings, without the cost of building their parameters."""
        summaries: dict[str | None, str | None] = {}
        for module_app in _import_apps(None):
            for command in module_app.registered_commands:
                if command.callback and not command.hidden:
                    summaries[command.name or command.callback.__name__] = inspect.getdoc(command.callback)
            for group in module_app.registered_groups:
                if group.typer_instance and not group.hidden:
                    summaries[group.name] = group.typer_instance.info.help
        stubs = [TyperCommand(name, help=summaries[name]) for name in sorted(filter(None, summaries))]
        TyperGroup(commands=stubs).format_commands(ctx, formatter)

    def _load_commands(self, module_name: str | None) -> None:
        if not self._is_complete:
            parent = typer.Typer(rich_markup_mode=None)
            for module_app in _import_apps(module_name):
                parent.add_typer(module_app)
            self.commands, self._is_complete = typer.main.get_group(parent).commands, module_name is None


def _import_apps(module_name: str | None) -> list[typer.Typer]:
    names = [module_name] if module_name else [module.name for module in iter_modules(commands.__path__)]
    modules = (import_module(f"{commands.__name__}.{name}") for name in names)
    return [module.app for module in modules if hasattr(module, "app")]


app = typer.Typer(
    cls=_LazyGroup,
    help="Recommendations from people who write like you, with no server in the middle.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"likemind {version('likemind')}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    atexit.register(gc.freeze)  # otherwise the interpreter scans every library's objects as it exits
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # the search reads every package's metadata
    if (MODULE_BY_COMMAND.keys() - {"serve", "ui"}) & set(sys.argv[1:2]):
        gc.set_threshold(_SHORT_COMMAND_GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the terminal's encoding may lack a title's characters
    try:
        app()
    except (PeerError, RecommenderError, OSError) as error:
        sys.exit(f"likemind: {make_printable(error)}")
