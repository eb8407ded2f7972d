"""OpenMetadata's lineage operations."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.calls.asking import reader_of
from headwater.importers.openmetadata import names
from headwater.importers.openmetadata.encoding import to_column_lineage, to_entity_lineage
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.model.lineage.reports import Direction
from headwater.model.records import PRESENT
from headwater.server.authentication import writer_for
from headwater.server.http.responses import bounded_json_response, json_response
from headwater.server.routes import openmetadata_edges
from headwater.server.routes.openmetadata_entities import by_id, by_name

# The release of OpenMetadata whose operations these are. Its clients ask for it before anything else.
_VERSION = "2.0.0"


def _depth(request: Request, name: str, default: int) -> int:
    text = request.query_params.get(name) or str(default)
    if not (text.isdecimal() and len(text) < 10):
        raise HeadwaterError(f"`{name}` is {text[:20]!r}. Make it a whole number of hops, such as {default}.")
    return int(text)


async def _entity_lineage(request: Request) -> Response:
    writer, path = await writer_for(request), request.path_params
    depths = _depth(request, "upstreamDepth", 1), _depth(request, "downstreamDepth", 1)
    kind = names.kind_of(path["type"])
    async with reader_of(writer) as reader:
        start = await (
            by_id(reader, path["id"], kind) if "id" in path else by_name(reader, path["name"], kind)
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
    async with reader_of(writer) as reader:
        table = await by_id(reader, request.path_params["id"], AssetKind.DATASET)
        column = await reader.columns.find(table.id, name, None)
        if column is None:
            known = (other.name for other in await reader.columns.of_dataset(table.id, PRESENT))
            raise NotFoundError(f"{table.name} has no column {name[:200]!r}. {suggest(name[:200], known)}")
        steps = await reader.extracts.of_column(column, Direction[direction], _depth(request, "depth", 5))
    return await bounded_json_response(to_column_lineage(steps), writer.settings)


async def _version(request: Request) -> Response:
    await writer_for(request)
    return json_response({"version": _VERSION, "revision": "headwater"})


ROUTES = [
    Route("/api/v1/system/version", _version),
    *openmetadata_edges.ROUTES,
    Route("/api/v1/lineage/{type}/name/{name:path}", _entity_lineage),
    Route("/api/v1/lineage/table/{id}/column/{column:path}", _column_lineage),
    Route("/api/v1/lineage/{type}/{id}", _entity_lineage),
]
