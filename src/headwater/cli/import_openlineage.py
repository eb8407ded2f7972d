"""`import openlineage`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.running import err, out, plural, progress, run
from headwater.model.errors import HeadwaterError

_SUFFIXES = (".json", ".jsonl", ".ndjson")


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise HeadwaterError(f"There is no file {path}. Check the path.")
    if not path.is_dir():
        return [path]
    found = [
        p for p in path.rglob("*") if p.name.lower().removesuffix(".gz").endswith(_SUFFIXES) and p.is_file()
    ]
    if not found:
        raise HeadwaterError(f"{path} holds no {', '.join(_SUFFIXES)} file. Name the files of events.")
    return sorted(found)


def openlineage(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="JSON, arrays or JSON Lines, gzipped or not; or folders of them."
        ),
    ],
) -> None:
    """Store OpenLineage events. Their order makes no difference, nor does importing them again."""
    from headwater.importers.openlineage.importing import import_events

    files = [file for path in paths for file in _files(path)]
    size = sum(file.stat().st_size for file in files)
    with progress("Importing") as show:
        tally = run(
            lambda writer: import_events(
                writer,
                files,
                err.print,
                lambda done: show(done.bytes_read, size, plural(done.new + done.repeated, "event")),
            )
        )
    out.print(
        f"Imported {plural(len(files), 'file')}: {plural(tally.new, 'event')} new, "
        f"{tally.repeated:,} known already, {tally.refused:,} refused."
    )
    if tally.refused:
        raise HeadwaterError("Correct the refused events and import again. The others are stored.")
