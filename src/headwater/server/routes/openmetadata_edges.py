"""OpenMetadata's operations on single edges. They change manual edges only, and leave reported ones alone."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from time import monotonic

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.calls.asking import reader_of
from headwater.importers.openmetadata import names
from headwater.importers.openmetadata.decoding import ColumnLineage, Details, read_details, read_edge
from headwater.importers.openmetadata.encoding import to_details
from headwater.importers.openmetadata.patches import patched
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.model.lineage.interchange import ExtractEdge
from headwater.model.lineage.reports import Capture
from headwater.model.records import Edge
from headwater.model.syncs.tables import Json
from headwater.server.authentication import writer_for
from headwater.server.http.bodies import parse_json, parsed, read_body
from headwater.server.http.responses import bounded_json_response, json_response
from headwater.server.routes import openmetadata_entities as entities
from headwater.server.writes import Writes
from headwater.writing.lineage.manual import (
    ColumnMapping,
    add_lineage,
    is_manual,
    remove_lineage,
    remove_lineage_into,
)
from headwater.writing.writer import Writer

_Change = Callable[[Writer, Mapping[str, str], Json], Awaitable[Edge]]
"""Stores an edge, given the parameters of the request's path, and its body."""


def _ends(source_id: int, target_id: int) -> Response:
    return json_response({"fromEntity": names.uuid_of(source_id), "toEntity": names.uuid_of(target_id)})


async def _edge_in_path(writer: Writer, path: Mapping[str, str]) -> ExtractEdge:
    async with reader_of(writer) as reader:
        source, target = (
            await entities.in_path(reader, path, "from"),
            await entities.in_path(reader, path, "to"),
        )
        # Sources are fewer than readers.
        extract = await reader.extracts.around(target, 1, 0)
    for step in extract.steps:
        if (step.source.id, step.target.id) == (source.id, target.id) and step.derivations:
            return step
    raise NotFoundError(f"No edge leads from {source.name!r} to {target.name!r}. Add it with a PUT.")


async def _get(request: Request) -> Response:
    writer = await writer_for(request)
    step = await _edge_in_path(writer, request.path_params)
    return await bounded_json_response({"edge": to_details(step)}, writer.settings)


async def _write(change: _Change, request: Request) -> Response:
    writer = (await writer_for(request)).for_request(monotonic())
    writes: Writes = request.state.writes
    job = partial(_with_json, change=change, path=dict(request.path_params), body=await read_body(request))
    edge = await writes.run(writer, job)
    return _ends(edge.source_id, edge.target_id)


async def _with_json(writer: Writer, change: _Change, path: Mapping[str, str], body: bytes) -> Edge:
    return await change(writer, path, await parsed(partial(parse_json, settings=writer.settings), body))


async def _put(writer: Writer, _path: Mapping[str, str], body: Json) -> Edge:
    edge = await asyncio.to_thread(read_edge, body)
    details = edge.lineage_details
    details.description = details.description or edge.description
    async with reader_of(writer) as reader:
        source, target = [await entities.name_of(reader, end) for end in (edge.from_entity, edge.to_entity)]
    return await _store(writer, source, target, details)


async def _put_by_name(writer: Writer, path: Mapping[str, str], body: Json) -> Edge:
    details = await asyncio.to_thread(read_details, body)
    async with reader_of(writer) as reader:
        source, target = [await entities.name_in_path(reader, path, end) for end in ("from", "to")]
    return await _store(writer, source, target, details)


async def _patch(writer: Writer, path: Mapping[str, str], body: Json) -> Edge:
    """Patch the details as they are shown, and store as the manual edge all that is not another reporter's."""
    step = await _edge_in_path(writer, path)
    manual = [stored for stored in step.derivations if is_manual(stored.derivation)]
    shown = to_details(step)
    own = read_details(to_details(replace(step, derivations=manual)) if manual else {})
    before, after = read_details(shown), await asyncio.to_thread(lambda: read_details(patched(shown, body)))
    for field in ("source", "sql_query", "description", "pipeline"):
        if getattr(after, field) != getattr(before, field):
            setattr(own, field, getattr(after, field))
    reported = _pairs(before) - _pairs(own)
    own.columns_lineage = [
        mapping.model_copy(update={"from_columns": kept})
        for mapping in after.columns_lineage
        if (
            kept := [column for column in mapping.from_columns if (column, mapping.to_column) not in reported]
        )
    ]
    return await _store(writer, step.source.identity, step.target.identity, own)


def _pairs(details: Details) -> set[tuple[str, str | None]]:
    return {
        (column, mapping.to_column) for mapping in details.columns_lineage for column in mapping.from_columns
    }


async def _store(writer: Writer, source: AssetName, target: AssetName, details: Details) -> Edge:
    pipeline = None
    if details.pipeline:
        async with reader_of(writer) as reader:
            pipeline = await entities.name_of(reader, details.pipeline, AssetKind.PIPELINE)
    capture = names.CAPTURES[details.source]
    return await add_lineage(
        writer,
        source,
        target,
        columns=[_mapping(mapping, source, target) for mapping in details.columns_lineage],
        description=details.description,
        sql=details.sql_query,
        pipeline=pipeline,
        capture=capture,
        # OpenMetadata's parsers follow values, and leave out filters and joins.
        complete=capture is Capture.MANUAL,
    )


def _mapping(mapping: ColumnLineage, source: AssetName, target: AssetName) -> ColumnMapping:
    def own(column: str, asset: AssetName) -> str:
        return names.column_in(column, names.qualified_name(asset), asset.name)

    into = own(mapping.to_column, target) if mapping.to_column else None
    return ColumnMapping([own(column, source) for column in mapping.from_columns], into, mapping.function)


async def _remove(request: Request) -> Response:
    writer = (await writer_for(request)).for_request(monotonic())
    ends = request.path_params or {key: request.query_params.get(key, "") for key in ("fromId", "toId")}
    if not all(ends.values()):
        raise HeadwaterError("Say which edge to delete: add ?fromId=&toId= with the ids of its ends.")
    async with reader_of(writer) as reader:
        source, target = [await entities.in_path(reader, ends, end) for end in ("from", "to")]
    writes: Writes = request.state.writes
    if not await writes.run(writer, partial(remove_lineage, source=source, target=target)):
        raise NotFoundError(
            f"No manual edge leads from {source.name!r} to {target.name!r}. "
            "To remove a reported one, import its script or job again without it."
        )
    return _ends(source.id, target.id)


async def _remove_by_source(request: Request) -> Response:
    writer, path = (await writer_for(request)).for_request(monotonic()), request.path_params
    if (capture := names.CAPTURES.get(path["source"])) is None:
        hint = suggest(path["source"], names.CAPTURES)
        raise HeadwaterError(f"{path['source'][:80]!r} is no source of lineage. {hint}")
    async with reader_of(writer) as reader:
        target = await entities.in_path(reader, path, "to")
    writes: Writes = request.state.writes
    removed = await writes.run(writer, partial(remove_lineage_into, target=target, capture=capture))
    return json_response({"removed": removed})


_LINEAGE = "/api/v1/lineage"
_BY_IDS = "{fromType}/{fromId}/{toType}/{toId}"
_BY_NAMES = "{fromType}/name/{fromName:path}/{toType}/name/{toName:path}"

ROUTES = [
    Route(f"{_LINEAGE}/getLineageEdge/{_BY_NAMES}", _get),
    Route(f"{_LINEAGE}/getLineageEdge/{{fromId}}/{{toId}}", _get),
    Route(_LINEAGE, partial(_write, _put), methods=["PUT"]),
    Route(f"{_LINEAGE}/{_BY_NAMES}", partial(_write, _put_by_name), methods=["PUT"]),
    Route(f"{_LINEAGE}/{_BY_NAMES}", partial(_write, _patch), methods=["PATCH"]),
    Route(f"{_LINEAGE}/{_BY_IDS}", partial(_write, _patch), methods=["PATCH"]),
    Route(
        f"{_LINEAGE}/source/name/{{toType}}/{{toName:path}}/type/{{source}}",
        _remove_by_source,
        methods=["DELETE"],
    ),
    Route(f"{_LINEAGE}/{{toType}}/{{toId}}/type/{{source}}", _remove_by_source, methods=["DELETE"]),
    Route(_LINEAGE, _remove, methods=["DELETE"]),
    Route(f"{_LINEAGE}/{_BY_NAMES}", _remove, methods=["DELETE"]),
    Route(f"{_LINEAGE}/{_BY_IDS}", _remove, methods=["DELETE"]),
]
