"""`export`, `import openmetadata` and `import sqlflow`."""

import json
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.imports import print_recorded
from headwater.cli.running import As, Namespace, err, plural, print_bytes, run
from headwater.cli.workspace import print_problems
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.errors import NotFoundError
from headwater.model.lineage.interchange import Extract, ImportedLineage
from headwater.model.syncs.tables import Json
from headwater.writing.writer import Writer

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="JSON files.")]
Depth = Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop after this many hops.")]


class Format(StrEnum):
    OPENMETADATA = "openmetadata"
    JSONLD = "jsonld"
    TURTLE = "turtle"
    SQLFLOW = "sqlflow"
    MERMAID = "mermaid"


def export(
    form: Annotated[Format, typer.Argument(metavar="|".join(Format), case_sensitive=False)],
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The dataset's name.")],
    namespace: Namespace = None,
    upstream_depth: Depth = None,
    downstream_depth: Depth = None,
    vendor: Annotated[
        str | None,
        typer.Option(metavar="V", help="For sqlflow: such as mysql or hive. It shapes `dbobjs`."),
    ] = None,
    acting_as: As = None,
) -> None:
    """Print all that lies upstream and downstream of a dataset, in another tool's format."""
    from headwater.reading.reader import Reader

    async def read(writer: Writer) -> Extract:
        async with Reader(writer.database, writer.viewer, writer.settings) as reader:
            start = await reader.assets.named(AssetKind.DATASET, dataset, namespace)
            if start is None:
                raise NotFoundError(f"There is no dataset {dataset!r}. Check its name and --namespace.")
            return await reader.extracts.around(start, upstream_depth, downstream_depth)

    extract = run(read, acting_as)
    print_bytes(_text_of(extract, form, vendor))
    if extract.cut_short:
        err.print(
            "The export is cut short. Raise HEADWATER_MAX_LINEAGE_NODES to get the rest.", style="yellow"
        )


def _text_of(extract: Extract, form: Format, vendor: str | None) -> str:
    from headwater.formats.mermaid import to_mermaid
    from headwater.importers.openmetadata.encoding import to_entity_lineage
    from headwater.importers.openmetadata.rdf import to_json_ld, to_turtle
    from headwater.importers.sqlflow.encoding import to_sqlflow
    from headwater.importers.sqlflow.names import vendor_named
    from headwater.importers.sqlflow.relationships import of_extract

    match form:
        case Format.MERMAID:
            return to_mermaid(extract)
        case Format.TURTLE:
            return to_turtle(extract)
        case Format.JSONLD:
            document = to_json_ld(extract)
        case Format.OPENMETADATA:
            document = to_entity_lineage(extract, exact=True)
        case Format.SQLFLOW:
            document = to_sqlflow(of_extract(extract), vendor_named(vendor))
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def openmetadata(paths: Files, namespace: Namespace = None) -> None:
    """Store the edges in OpenMetadata's entity lineage."""
    from headwater.importers.openmetadata.decoding import read_openmetadata

    _import(paths, namespace, read_openmetadata)


def sqlflow(paths: Files, namespace: Namespace = None) -> None:
    """Store the relationships in SQLFlow's JSON model."""
    from headwater.importers.sqlflow.decoding import read_sqlflow

    _import(paths, namespace, read_sqlflow)


def _import(
    paths: list[Path], namespace: str | None, read: Callable[[Json, str, str], ImportedLineage]
) -> None:
    from headwater.formats.documents import read_document
    from headwater.sources.files import origin_of
    from headwater.writing.lineage.interchange import import_lineage

    files = [
        read(read_document(path), origin, namespace or DEFAULT_NAMESPACE).without_defined()
        for origin, path in {origin_of(path): path for path in paths}.items()
    ]
    recorded = run(lambda writer: import_lineage(writer, files))
    problems = [problem for each in files for problem in each.problems]
    print_problems(problems)
    print_recorded(plural(len(files), "file"), recorded, len(problems))
