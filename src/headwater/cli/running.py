"""What all commands share: the database, output, and progress."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from headwater.model.access.viewers import OWNER
from headwater.reading.access.principals import viewer_as
from headwater.settings import load_settings
from headwater.store.db.database import open_database
from headwater.writing.writer import Writer

T = TypeVar("T")

Namespace = Annotated[
    str | None, typer.Option("--namespace", metavar="NS", help="The namespace of the datasets.")
]
As = Annotated[
    str | None, typer.Option("--as", metavar="PRINCIPAL", help="See and do only what this principal may.")
]

# Users' names are printed as they are, never read as markup.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def run(command: Callable[[Writer], Awaitable[T]], acting_as: str | None = None) -> T:
    """Run a command's work with the database open, as the owner unless `acting_as` names a principal."""

    async def with_database() -> T:
        settings = load_settings()
        async with open_database(settings) as database:
            viewer = OWNER if acting_as is None else await viewer_as(database, acting_as)
            return await command(Writer(database, viewer, settings))

    return asyncio.run(with_database())


def print_bytes(text: str) -> None:
    """For programs: UTF-8 and plain line ends, whatever the terminal's are."""
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.flush()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None, str], None]]:
    """A bar on a terminal. Call what it yields with the amount done, the total, and a note."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=err, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=None, note="")
        yield lambda done, total, note: bar.update(task, completed=done, total=total, note=note)
