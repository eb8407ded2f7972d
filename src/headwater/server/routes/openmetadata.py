"""OpenMetadata's lineage operations."""

import asyncio
from functools import partial
from time import monotonic

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.importers.openmetadata import names
from headwater.importers.openmetadata.decoding import Reference, read_edge
from headwater.importers.openmetadata.encoding import to_column_lineage, to_entity_lineage
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.model.ids import decode_id
from headwater.model.lineage.reports import Direction
from headwater.model.records import PRESENT, Asset, Edge
from headwater.reading.reader import Reader
from headwater.server.authentication import writer_for
from headwater.server.http.bodies import parse_json, parsed, read_body
from headwater.server.http.responses import bounded_json_response, json_response
from headwater.server.writes import Writes
from headwater.writing.lineage.manual import ColumnMapping, add_lineage, remove_lineage
from headwater.writing.writer import Writer


async def _by_id(reader: Reader, entity_id: str, kind: AssetKind | None = None) -> Asset:
    """Find an asset by its UUID, or by its id in GraphQL."""
    match decode_id(entity_id):
        case "Asset", (number,):
            found = await reader.assets.by_id(number)
        case _:
            found = await reader.assets.by_id(names.number_in(entity_id) or 0)
    if found is None or kind not in (None, found.kind):
        what = kind.label if kind else "entity"
        raise NotFoundError(
            f"There is no {what} with the id {entity_id[:80]!r}. "
            "GET /api/v1/lineage/table/name/NAME gives a table's id."
        )
    return found


async def _by_name(reader: Reader, qualified: str, kind: AssetKind) -> Asset:
    namespace, name = names.split_namespace(qualified) or (None, qualified)
    found = await reader.assets.named(kind, name, namespace) or await reader.assets.named(
        kind, qualified, None
    )
    if found is None:
        raise NotFoundError(f"There is no {kind.label} {qualified[:200]!r}. Check its name.")
    return found


def _depth(request: Request, name: str, default: int) -> int:
    text = request.query_params.get(name) or str(default)
    if not (text.isdecimal() and len(text) < 10):
        raise HeadwaterError(f"`{name}` is {text[:20]!r}. Make it a whole number of hops, such as {default}.")
    return int(text)


async def _entity_lineage(request: Request) -> Response:
    writer, path = await writer_for(request), request.path_params
    depths = _depth(request, "upstreamDepth", 1), _depth(request, "downstreamDepth", 1)
    kind = names.kind_of(path["type"])
    async with Reader(writer.database, writer.viewer, writer.settings) as reader:
        start = await (
            _by_id(reader, path["id"], kind) if "id" in path else _by_name(reader, path["name"], kind)
        )
        extract = await reader.extracts.around(start, *depths)
    # OpenMetadata's schema allows no field that could say that the graph was cut short.
    headers = {"Headwater-Truncated": "true"} if extract.cut_short else None
    return await bounded_json_response(to_entity_lineage(extract), writer.settings, headers)


async def _column_lineage(request: Request) -> Response:
    writer, name = await writer_for(request), request.path_params["column"]
    direction = request.query_params.get("direction", "upstream").upper()
    if direction not in Direction.__members__:
        raise HeadwaterError("`direction` is neither upstream nor downstream. Choose one of the two.")
    async with Reader(writer.database, writer.viewer, writer.settings) as reader:
        table = await _by_id(reader, request.path_params["id"], AssetKind.DATASET)
        column = await reader.columns.find(table.id, name, None)
        if column is None:
            known = (other.name for other in await reader.columns.of_dataset(table.id, PRESENT))
            raise NotFoundError(f"{table.name} has no column {name[:200]!r}. {suggest(name[:200], known)}")
        steps = await reader.extracts.of_column(column, Direction[direction], _depth(request, "depth", 5))
    return await bounded_json_response(to_column_lineage(steps), writer.settings)


async def _name_of(reader: Reader, entity: Reference, kind: AssetKind | None = None) -> AssetName:
    """The name of the asset that a reference means.

    Its id decides, unless that is another installation's and a name comes with it.
    """
    if entity.spellings and names.number_in(entity.id) is None:
        return entity.identity(DEFAULT_NAMESPACE, kind)
    return (await _by_id(reader, entity.id, kind)).identity


async def _add(request: Request) -> Response:
    writer = (await writer_for(request)).for_request(monotonic())
    writes: Writes = request.state.writes
    added = await writes.run(writer, partial(_add_edge, body=await read_body(request)))
    return json_response(
        {"fromEntity": names.uuid_of(added.source_id), "toEntity": names.uuid_of(added.target_id)}
    )


async def _add_edge(writer: Writer, body: bytes) -> Edge:
    edge = await asyncio.to_thread(
        read_edge, await parsed(partial(parse_json, settings=writer.settings), body)
    )
    details = edge.lineage_details
    async with Reader(writer.database, writer.viewer, writer.settings) as reader:
        source, target = await _name_of(reader, edge.from_entity), await _name_of(reader, edge.to_entity)
        pipeline = await _name_of(reader, details.pipeline, AssetKind.PIPELINE) if details.pipeline else None

    def own(column: str, asset: AssetName) -> str:
        return names.column_in(column, names.qualified_name(asset), asset.name)

    return await add_lineage(
        writer,
        source,
        target,
        columns=[
            ColumnMapping(
                [own(column, source) for column in mapping.from_columns],
                own(mapping.to_column, target) if mapping.to_column else None,
                mapping.function,
            )
            for mapping in details.columns_lineage
        ],
        description=details.description or edge.description,
        sql=details.sql_query,
        pipeline=pipeline,
        capture=names.CAPTURES[details.source],
    )


async def _remove(request: Request) -> Response:
    writer = (await writer_for(request)).for_request(monotonic())
    ends = request.path_params or request.query_params
    if not (ends.get("fromId") and ends.get("toId")):
        raise HeadwaterError("Say which edge to delete: add ?fromId=&toId= with the ids of its ends.")
    async with Reader(writer.database, writer.viewer, writer.settings) as reader:
        source, target = await _by_id(reader, ends["fromId"]), await _by_id(reader, ends["toId"])
    writes: Writes = request.state.writes
    if not await writes.run(writer, partial(remove_lineage, source=source, target=target)):
        raise NotFoundError(
            f"No manual edge leads from {source.name!r} to {target.name!r}. "
            "To remove a reported one, import its script or job again without it."
        )
    return json_response({"fromEntity": names.uuid_of(source.id), "toEntity": names.uuid_of(target.id)})


ROUTES = [
    Route("/api/v1/lineage", _add, methods=["PUT"]),
    Route("/api/v1/lineage", _remove, methods=["DELETE"]),
    Route("/api/v1/lineage/{fromType}/{fromId}/{toType}/{toId}", _remove, methods=["DELETE"]),
    Route("/api/v1/lineage/{type}/name/{name:path}", _entity_lineage),
    Route("/api/v1/lineage/table/{id}/column/{column:path}", _column_lineage),
    Route("/api/v1/lineage/{type}/{id}", _entity_lineage),
]
