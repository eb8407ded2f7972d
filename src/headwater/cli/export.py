"""The command `export`, which prints lineage in other tools' formats."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from headwater.cli.running import As, err, print_bytes, run
from headwater.importers.options import Namespace
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import NotFoundError
from headwater.model.lineage.interchange import Extract
from headwater.writing.writer import Writer

Depth = Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop after this many hops.")]


class Format(StrEnum):
    """The formats that `export` can print."""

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
