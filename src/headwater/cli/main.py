"""The `headwater` command."""

import os
import sys
from collections.abc import Collection
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from headwater.cli.lazy_commands import LazyGroup, as_command
from headwater.cli.running import err, out
from headwater.model.errors import HeadwaterError, disk_full, is_disk_full
from headwater.notices import collecting_notices

# Each command's function, or each group's app, within `headwater.cli`. The help lists them in this order.
_COMMANDS = {
    "demo": "demo:demo",
    "serve": "serve:serve",
    "mcp": "mcp:mcp",
    "apply": "workspace:apply",
    "sync": "workspace:sync",
    "diff": "undo:diff",
    "revert": "undo:revert",
    "prune": "prune:prune",
    "erase": "objects.erase:erase",
    "reindex": "objects.find:reindex",
    "export": "export:export",
    "backup": "backups:backup",
    "restore": "backups:restore",
    "query": "query:query",
    "find": "objects.find:find",
    "explain": "objects.explain:explain",
    "rows": "input_rows:rows",
    "history": "objects.history:history",
    "impact": "lineage.impact:impact",
    "trust": "lineage.trust:trust",
    "review": "review.command:review",
    "health": "lineage.health:health",
    "unused": "lineage.unused:unused",
    "separate": "aliases:separate",
    "share": "tokens:share",
    "unmark": "tokens:unmark",
    "schema": "query:schema",
    "import": "imports:app",
    "imports": "declared_imports:app",
    "token": "tokens:app",
    "principal": "groups:principals",
    "group": "groups:app",
    "webhooks": "webhooks:app",
}


class _Commands(LazyGroup):
    def names(self) -> Collection[str]:
        return _COMMANDS

    def load(self, name: str) -> Any:
        return as_command(name, resolve_name(f"headwater.cli.{_COMMANDS[name]}"))


app = typer.Typer(
    cls=_Commands,
    help="Where does this value come from, and what changes if I touch this column?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Typer's boxed help shows flags as if they took a value, and reads brackets in help texts as markup.
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        out.print(f"Headwater {version('headwater')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the release.")] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. A HeadwaterError or a full disk prints its message and exits with 1."""
    try:
        with collecting_notices(lambda notice: err.print(notice, style="yellow")):
            app()
    except HeadwaterError as error:
        err.print(str(error), style="red")
        sys.exit(1)
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Python would complain again while closing the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        if not is_disk_full(error):
            raise
        err.print(str(disk_full(error.filename or "the output or a temporary file")), style="red")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
