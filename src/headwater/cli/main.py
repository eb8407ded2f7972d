"""The `headwater` command."""

import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from headwater.cli import (
    aliases,
    backups,
    demo,
    export,
    groups,
    health,
    impact,
    imports,
    prune,
    query,
    serve,
    tokens,
    undo,
    workspace,
)
from headwater.cli.objects import erase, explain, history
from headwater.cli.running import err, out
from headwater.model.errors import HeadwaterError, disk_full, is_disk_full
from headwater.notices import collecting_notices

app = typer.Typer(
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


app.command()(demo.demo)
app.command()(serve.serve)
app.command()(workspace.apply)
app.command()(workspace.sync)
app.command()(undo.diff)
app.command()(undo.revert)
app.command()(prune.prune)
app.command()(erase.erase)
app.add_typer(imports.app, name="import")
app.command()(export.export)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(query.query)
app.command()(explain.explain)
app.command()(history.history)
app.command()(impact.impact)
app.command()(health.health)
app.command()(aliases.separate)
app.add_typer(tokens.app, name="token")
app.add_typer(groups.principals, name="principal")
app.add_typer(groups.app, name="group")
app.command()(tokens.share)
app.command()(tokens.unmark)
app.command()(query.schema)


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
