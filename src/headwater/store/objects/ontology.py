"""Reading object types' definitions."""

from collections.abc import Sequence

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.objects.ontology import (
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
from headwater.store.db.database import Record, Sql
from headwater.store.syncs.sync_state import to_spellings


def _end(end: str) -> str:
    return f"""JOIN object_type {end} ON {end}.id = l.{end}_id JOIN asset {end}_asset ON {end}_asset.id = {end}.id
        JOIN asset_column {end}_key ON ({end}_key.asset_id, {end}_key.name) = ({end}.id, {end}.primary_key)"""


_TYPES = f"""SELECT t.id, a.name, t.primary_key, t.title, t.object_count,
    (SELECT jsonb_agg(to_jsonb(p) || jsonb_build_object('name', c.name, 'markings', c.markings) ORDER BY c.position)
     FROM property p JOIN asset_column c USING (id) WHERE p.type_id = t.id),
    (SELECT jsonb_agg(to_jsonb(p) || jsonb_build_object('spellings', s.spellings) ORDER BY p.position)
     FROM projection p LEFT JOIN sync_state s USING (dataset_id) WHERE p.type_id = t.id),
    (SELECT jsonb_agg(to_jsonb(l) || jsonb_build_object(
        'ends', ARRAY[source_asset.name, target_asset.name],
        'key_type', (SELECT data_type FROM property WHERE id = target_key.id),
        'markings', source_key.markings || target_key.markings || ARRAY(
            SELECT unnest(c.markings) FROM projection p, columns_named(p.dataset_id, l.columns || p.key_columns) c
            WHERE p.id = l.projection_id)) ORDER BY l.id)
     FROM link_type l {_end("source")} {_end("target")} WHERE l.source_id = t.id OR l.target_id = t.id)"""
_FROM = "FROM object_type t JOIN asset a USING (id)"


def type_name(name: str) -> AssetName:
    return AssetName(AssetKind.OBJECT_TYPE, DEFAULT_NAMESPACE, name)


def _to_type(r: Record) -> ObjectType:
    properties = {
        p["name"]: Property(
            p["id"], r[0], p["name"], p["display_name"], PropertyType[p["data_type"]], p["telemetry"],
            tuple(p["markings"]),
        )
        for p in r[5]
    }  # fmt: skip
    projections = tuple(map(_to_projection, r[6] or ()))
    link_types = tuple(map(_to_link_type, r[7] or ()))
    key, title = properties[r[2]], properties.get(r[3])
    return ObjectType(r[0], type_name(r[1]), key, title, properties, projections, link_types, r[4])


def _to_projection(p: Json) -> Projection:
    return Projection(
        *(
            p["id"],
            p["type_id"],
            p["name"],
            ProjectionRole[p["role"]],
            p["dataset_id"],
            tuple(p["key_columns"]),
        ),
        *(p["columns"], p["time_column"], ConflictRule[p["conflicts"]], to_spellings(p["spellings"])),
    )


def _to_link_type(t: Json) -> LinkType:
    return LinkType(
        *(
            t["id"],
            t["name"],
            t["source_id"],
            t["target_id"],
            Cardinality[t["cardinality"]],
            t["projection_id"],
        ),
        *(tuple(t["columns"]), PropertyType[t["key_type"]]),
        *((type_name(t["ends"][0]), type_name(t["ends"][1])), tuple(t["markings"])),
    )


async def by_ids(sql: Sql, ids: Sequence[int]) -> list[ObjectType | None]:
    return single(await sql.fetch(f"{_TYPES}, t.id {_FROM} WHERE t.id = ANY ($1)", ids), ids, _to_type)


async def by_names(sql: Sql, names: Sequence[str]) -> list[ObjectType | None]:
    records = await sql.fetch(f"{_TYPES}, a.name {_FROM} WHERE a.name = ANY ($1)", names)
    return single(records, names, _to_type)


async def reading(sql: Sql, dataset_id: int) -> list[ObjectType]:
    """Those with a projection of the dataset."""
    records = await sql.fetch(
        f"{_TYPES} {_FROM} WHERE t.id IN (SELECT type_id FROM projection WHERE dataset_id = $1) ORDER BY t.id",
        dataset_id,
    )
    return [_to_type(record) for record in records]


async def names(sql: Sql) -> list[str]:
    return [record[0] for record in await sql.fetch(f"SELECT a.name {_FROM}")]


async def all_types(sql: Sql) -> list[ObjectType]:
    return [_to_type(record) for record in await sql.fetch(f"{_TYPES} {_FROM} ORDER BY t.id")]
