"""Lineage in other tools' formats, for `headwater export`."""

import asyncio
import json
from enum import StrEnum

from headwater.calls.asking import reader_of
from headwater.calls.starts import full_name
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import NotFoundError
from headwater.model.lineage.interchange import Extract
from headwater.remote.calls import served
from headwater.writing.writer import Writer


class Format(StrEnum):
    """The formats that `export` can print."""

    OPENMETADATA = "openmetadata"
    JSONLD = "jsonld"
    TURTLE = "turtle"
    SQLFLOW = "sqlflow"
    MERMAID = "mermaid"


@served()
async def export_lineage(
    writer: Writer,
    form: Format,
    dataset: str,
    namespace: str | None,
    upstream_depth: int | None,
    downstream_depth: int | None,
    vendor: str | None,
) -> tuple[str, bool]:
    """Return the text, and whether the limit on nodes has cut it short."""
    extract = await extract_around(writer, dataset, namespace, upstream_depth, downstream_depth)
    return await asyncio.to_thread(_text_of, extract, form, vendor), extract.cut_short


async def extract_around(
    writer: Writer,
    dataset: str,
    namespace: str | None,
    upstream_depth: int | None,
    downstream_depth: int | None,
) -> Extract:
    dataset, namespace = await full_name(writer, dataset, namespace)
    async with reader_of(writer) as reader:
        start = await reader.assets.named(AssetKind.DATASET, dataset, namespace)
        if start is None:
            raise NotFoundError(f"There is no dataset {dataset!r}. Check its name and --namespace.")
        return await reader.extracts.around(start, upstream_depth, downstream_depth)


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
