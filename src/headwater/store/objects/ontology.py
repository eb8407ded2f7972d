"""Reading object types' definitions."""

from collections.abc import Sequence

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.objects.ontology import (
    Applied,
    Cardinality,
    ConflictRule,
    LinkType,
    ObjectType,
    Projection,
    ProjectionRole,
    Property,
)
from headwater.model.syncs.tables import Json, PropertyType
from headwater.store.db.batches import single
from headwater.store.db.database import Sql
from headwater.store.syncs.sync_state import to_spellings


def _end(end: str) -> str:
    """The joins from the link type `l` to its source or target type, with that type's asset and key column."""
    return f"""JOIN object_type {end} ON {end}.id = l.{end}_id JOIN asset {end}_asset ON {end}_asset.id = {end}.id
        JOIN asset_column {end}_key ON ({end}_key.asset_id, {end}_key.name) = ({end}.id, {end}.primary_key)"""


_TYPES = f"""SELECT t.id, a.name, t.primary_key, t.title, t.object_count,
    (SELECT jsonb_agg(to_jsonb(p) || jsonb_build_object('name', c.name, 'markings', c.markings, 'indexed', i.built)
                      ORDER BY c.position)
     FROM property p JOIN asset_column c USING (id) LEFT JOIN indexed_property i USING (id)
     WHERE p.type_id = t.id) AS properties,
    (SELECT jsonb_agg(to_jsonb(p) || jsonb_build_object('spellings', s.spellings, 'base', (
        SELECT ARRAY[run_id, version_id] FROM applied_base WHERE projection_id = p.id ORDER BY run_id DESC LIMIT 1)
     ) ORDER BY p.position)
     FROM projection p LEFT JOIN sync_state s USING (dataset_id) WHERE p.type_id = t.id) AS projections,
    (SELECT jsonb_agg(to_jsonb(l) || jsonb_build_object(
        'ends', ARRAY[source_asset.name, target_asset.name],
        'key_type', (SELECT data_type FROM property WHERE id = target_key.id),
        'markings', source_key.markings || target_key.markings || ARRAY(
            SELECT unnest(c.markings) FROM projection p, columns_named(p.dataset_id, l.columns || p.key_columns) c
            WHERE p.id = l.projection_id)) ORDER BY l.id)
     FROM link_type l {_end("source")} {_end("target")} WHERE l.source_id = t.id OR l.target_id = t.id) AS link_types"""
_FROM = "FROM object_type t JOIN asset a USING (id)"


def type_name(name: str) -> AssetName:
    return AssetName(AssetKind.OBJECT_TYPE, DEFAULT_NAMESPACE, name)


def _to_type(record: Json) -> ObjectType:
    properties = {
        prop["name"]: Property(
            id=prop["id"],
            type_id=record["id"],
            name=prop["name"],
            display_name=prop["display_name"],
            data_type=PropertyType[prop["data_type"]],
            telemetry=prop["telemetry"],
            markings=tuple(prop["markings"]),
            indexed=bool(prop.get("indexed")),
        )
        for prop in record["properties"]
    }
    return ObjectType(
        id=record["id"],
        identity=type_name(record["name"]),
        primary_key=properties[record["primary_key"]],
        title=properties.get(record["title"]),
        properties=properties,
        projections=tuple(map(_to_projection, record["projections"] or ())),
        link_types=tuple(map(_to_link_type, record["link_types"] or ())),
        object_count=record["object_count"],
    )


def to_past_type(type_id: int, name: str, body: Json) -> ObjectType:
    """An object type from a definition that was kept. It has no markings, display names, or names of link ends."""
    unkept = {"markings": (), "ends": ("", ""), "key_type": "TEXT"}
    return _to_type(
        body
        | {"id": type_id, "name": name, "object_count": 0}
        | {"properties": [unkept | prop | {"display_name": prop["name"]} for prop in body["properties"]]}
        | {"link_types": [unkept | link for link in body["link_types"] or ()]}
    )


def _to_projection(stored: Json) -> Projection:
    return Projection(
        id=stored["id"],
        type_id=stored["type_id"],
        name=stored["name"],
        role=ProjectionRole[stored["role"]],
        dataset_id=stored["dataset_id"],
        key_columns=tuple(stored["key_columns"]),
        columns=stored["columns"],
        time_column=stored["time_column"],
        conflicts=ConflictRule[stored["conflicts"]],
        spellings=to_spellings(stored["spellings"]),
        base=Applied(*stored.get("base") or ()),
    )


def _to_link_type(stored: Json) -> LinkType:
    return LinkType(
        id=stored["id"],
        name=stored["name"],
        source_id=stored["source_id"],
        target_id=stored["target_id"],
        cardinality=Cardinality[stored["cardinality"]],
        projection_id=stored["projection_id"],
        columns=tuple(stored["columns"]),
        target_key_type=PropertyType[stored["key_type"]],
        ends=(type_name(stored["ends"][0]), type_name(stored["ends"][1])),
        markings=tuple(stored["markings"]),
    )


async def by_ids(sql: Sql, ids: Sequence[int]) -> list[ObjectType | None]:
    return single(await sql.fetch(f"{_TYPES}, t.id {_FROM} WHERE t.id = ANY ($1)", ids), ids, _to_type)


async def by_names(sql: Sql, names: Sequence[str]) -> list[ObjectType | None]:
    records = await sql.fetch(f"{_TYPES}, a.name {_FROM} WHERE a.name = ANY ($1)", names)
    return single(records, names, _to_type)


async def reading(sql: Sql, dataset_id: int, *more_ids: int) -> list[ObjectType]:
    """The object types that have a projection of one of the datasets."""
    records = await sql.fetch(
        f"{_TYPES} {_FROM} WHERE t.id IN (SELECT type_id FROM projection WHERE dataset_id = ANY ($1)) ORDER BY t.id",
        [dataset_id, *more_ids],
    )
    return [_to_type(record) for record in records]


async def names(sql: Sql) -> list[str]:
    return [record["name"] for record in await sql.fetch(f"SELECT a.name {_FROM}")]


async def all_types(sql: Sql) -> list[ObjectType]:
    return [_to_type(record) for record in await sql.fetch(f"{_TYPES} {_FROM} ORDER BY t.id")]
