"""What all commands share: the database, output, and progress."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.console import Console

from headwater.remote.client import named_server, needs_database, url_in_environment

if TYPE_CHECKING:
    from headwater.writing.writer import Backend, Writer

T = TypeVar("T")

# The exit code when --fail-on finds something. 1 is taken by errors, and 2 by a wrong command line.
CHECK_FAILED = 3

As = Annotated[
    str | None, typer.Option("--as", metavar="PRINCIPAL", help="See and do only what this principal may.")
]
ObjectTypeName = Annotated[str, typer.Argument(metavar="TYPE", help="The object type, such as Customer.")]
ObjectKey = Annotated[str, typer.Argument(help="The object's primary key.")]
AllowRemoval = Annotated[
    bool,
    typer.Option(
        "--allow-removal", help="The rows that go are meant to: go past `max_removed`, and clear `health`."
    ),
]

# Users' names are printed as they are, never read as markup.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def run(
    command: Callable[["Writer"], Awaitable[T]], acting_as: str | None = None, *, upgrade: bool = True
) -> T:
    """Run a command's work with the database open, as the owner unless `acting_as` names a principal."""
    # Imported here, so that a command that needs no database does not wait for the store's modules.
    from headwater.public.opening import open_writer
    from headwater.settings import load_settings

    async def with_database() -> T:
        async with open_writer(load_settings(), acting_as, upgrade=upgrade) as writer:
            return await command(writer)

    return asyncio.run(with_database())


def run_anywhere(command: Callable[["Backend"], Awaitable[T]], acting_as: str | None = None) -> T:
    """Run a command's work through the server that HEADWATER_URL names, or without one as `run` does."""
    if (server := named_server(principal=acting_as)) is None:
        return run(command, acting_as)

    async def through_server() -> T:
        async with server.opened():
            return await command(server)

    return asyncio.run(through_server())


def refuse_server(command: str) -> None:
    """End a command that cannot work through a server, if one is named."""
    if url_in_environment():
        raise needs_database(f"`headwater {command}`")


def print_bytes(text: str) -> None:
    """Write text to standard output for programs: as UTF-8 with plain line ends, whatever the terminal uses."""
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.flush()


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None, str], None]]:
    """Show a progress bar, if standard error is a terminal.

    Yields a function to call with the amount done, the total, and a note.
    """
    if not sys.stderr.isatty():
        yield lambda done, total, note: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=err, transient=True) as bar:
        task = bar.add_task(label, total=None, note="")
        yield lambda done, total, note: bar.update(task, completed=done, total=total, note=note)
