"""What the importers of other tools' lineage files share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from headwater.formats.documents import read_document
from headwater.importers.context import ImportContext
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.lineage.interchange import ImportedLineage
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural
from headwater.sources.files import origin_of
from headwater.writing.lineage.interchange import import_lineage

Files = Annotated[list[Path], typer.Argument(metavar="FILE", help="JSON files.")]


Documents = Sequence[tuple[str, Json]]
"""Each file's origin and JSON."""


def read_documents(paths: list[Path], encoding: str | None) -> Documents:
    by_origin = {origin_of(path): path for path in paths}
    return [(origin, read_document(path, encoding)) for origin, path in by_origin.items()]


async def import_documents(
    context: ImportContext,
    read: Callable[[Json, str, str], ImportedLineage],
    documents: Documents,
    namespace: str | None,
) -> None:
    """Store the lineage that `read` finds in each document, given its JSON, its origin and the namespace."""
    files = [
        read(document, origin, namespace or DEFAULT_NAMESPACE).without_defined()
        for origin, document in documents
    ]
    recorded = await import_lineage(await context.writer(), files)
    keys = sum(len(file.references) for file in files)
    what = plural(len(files), "file") + (f" with {plural(keys, 'foreign key')}" if keys else "")
    context.show_recorded(what, recorded, [problem for file in files for problem in file.problems])
