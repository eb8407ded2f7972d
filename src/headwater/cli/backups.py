"""The commands `backup` and `restore`, which copy the whole store to a file and back."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.running import out, progress, refuse_server, run
from headwater.writing import backups


def backup(file: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Copy the whole store into one file. Servers may keep running."""
    refuse_server("backup")
    with progress("Backing up"):
        run(lambda writer: backups.back_up(writer, file), upgrade=False)
    out.print(f"Backed up to {file} ({file.stat().st_size:,} bytes).")


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `headwater backup`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete all that the store holds now.")] = False,
) -> None:
    """Load a backup into an empty store."""
    refuse_server("restore")
    with progress("Restoring"):
        run(lambda writer: backups.restore(writer, file, replace=replace), upgrade=False)
    out.print(f"Restored {file}.")
