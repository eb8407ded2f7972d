"""`headwater import openlineage`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.importers.context import ImportContext
from headwater.importers.openlineage.importing import import_events
from headwater.importers.options import Encoding
from headwater.importers.steps import import_step
from headwater.model.errors import HeadwaterError
from headwater.model.wording import plural
from headwater.remote.uploads import Files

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


async def openlineage(
    context: ImportContext,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="JSON, arrays or JSON Lines, gzipped or not; or folders of them."
        ),
    ],
    encoding: Encoding = None,
) -> None:
    """Store OpenLineage events. Their order makes no difference, nor does importing them again."""
    await import_event_files(context, [file for path in paths for file in _files(path)], encoding)


@import_step
async def import_event_files(context: ImportContext, files: Files, encoding: str | None) -> None:
    size = sum(file.stat().st_size for file in files)
    with context.progress("Importing") as show:
        counts = await import_events(
            await context.writer(),
            files,
            context.warn,
            lambda done: show(done.bytes_read, size, plural(done.new + done.repeated, "event")),
            encoding,
        )
    context.show_imported(
        f"{plural(len(files), 'file')}: {plural(counts.new, 'event')} new, "
        f"{counts.repeated:,} known already, {counts.refused:,} refused."
    )
    if counts.refused:
        raise HeadwaterError(
            "Correct the refused events and import again. They do not keep the others from being stored."
        )
