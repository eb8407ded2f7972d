"""Deciding a few properties of many objects, for the index and for what has none."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from headwater.model.finding.sort_keys import Entry, entry_of
from headwater.model.objects.keys import key_value
from headwater.model.objects.ontology import Object, ObjectType, Projection, Property
from headwater.model.objects.values import explain, unedited_value
from headwater.model.syncs.tables import Json, Spelling
from headwater.store.db.batches import Parameters
from headwater.store.db.database import Record, Sql
from headwater.store.objects import objects

# Other requests get a turn after so many objects.
_TURN = 2000


async def entries(
    sql: Sql, object_type: ObjectType, properties: Sequence[Property], subjects: Sequence[Object]
) -> list[list[Entry]]:
    """For each of the properties, the entry of each object. The objects must exist.

    Explaining an object takes several times as long as reading its cells, so that is left for those with edits or
    telemetry.
    """
    key = object_type.primary_key
    values = await _values(sql, object_type, [prop for prop in properties if prop.id != key.id], subjects)
    found = []
    for prop in properties:
        own = (
            [key_value(subject.key, key.data_type) for subject in subjects]
            if prop.id == key.id
            else values[prop.id]
        )
        data_type, searched = prop.data_type, prop in object_type.naming_properties
        made: list[Entry] = []
        for start in range(0, len(own), _TURN):
            made += [entry_of(value, data_type, searched=searched) for value in own[start : start + _TURN]]
            await asyncio.sleep(0)
        found.append(made)
    return found


async def _values(
    sql: Sql, object_type: ObjectType, properties: Sequence[Property], subjects: Sequence[Object]
) -> dict[int, list[Json]]:
    """By property id, the value of each object."""
    values: dict[int, list[Json]] = {prop.id: [] for prop in properties}
    if not properties:
        return values
    mapped = [prop for prop in properties if not prop.telemetry]
    sources = [
        (prop, projection)
        for prop in mapped
        for projection in object_type.projections
        if prop.name in projection.columns
    ]
    records = await _cells(sql, properties, sources, subjects)
    contested = [subject for subject, record in zip(subjects, records, strict=True) if record[0]]
    evidence = iter(await objects.evidence(sql, contested) if contested else ())
    narrowed = replace(object_type, properties={prop.name: prop for prop in properties})
    places: dict[int, list[tuple[int, Spelling]]] = {prop.id: [] for prop in properties}
    for place, (prop, projection) in enumerate(sources):
        places[prop.id].append((place, projection.spelling(projection.columns[prop.name])))
    for done, (subject, (is_contested, cells)) in enumerate(zip(subjects, records, strict=True), 1):
        if is_contested:
            decisions = explain(narrowed, subject, next(evidence)).decisions
            for prop in properties:
                values[prop.id].append(decisions[prop.name].value if prop.name in decisions else None)
        else:
            for prop in properties:
                own = [(cells[place], spelling) for place, spelling in places[prop.id]]
                values[prop.id].append(unedited_value(prop, own))
        if not done % _TURN:
            await asyncio.sleep(0)
    return values


async def _cells(
    sql: Sql,
    properties: Sequence[Property],
    sources: Sequence[tuple[Property, Projection]],
    subjects: Sequence[Object],
) -> list[Record]:
    """For each object: whether one of the properties has an edit or a point, and its cell in each of the sources."""
    bind = Parameters()
    keys = bind([subject.key for subject in subjects], "text[]")
    ids = bind([prop.id for prop in properties], "bigint[]")
    contested = " OR ".join(
        f"""EXISTS (SELECT FROM {table} WHERE property_id = ANY ({ids}))
        AND EXISTS (SELECT FROM {table} WHERE property_id = ANY ({ids}) AND key = o.key OFFSET 0)"""
        for table in ("property_edit", "telemetry_point")
    )
    aliases = {projection.id: f"r{n}" for n, (_, projection) in enumerate(sources)}
    rows = "".join(
        f""" LEFT JOIN LATERAL (
            SELECT r.data FROM (
                SELECT * FROM projected_row WHERE projection_id = {bind(projection_id)} AND key = o.key LIMIT 1) k
            {objects.STORED_ROW} OFFSET 0) {alias} ON true"""
        for projection_id, alias in aliases.items()
    )
    cells = ", ".join(
        f"{aliases[projection.id]}.data -> {bind(projection.columns[prop.name], 'text')}"
        for prop, projection in sources
    )
    return await sql.fetch(
        f"""SELECT {contested}, to_jsonb(ARRAY[{cells}]::jsonb[])
        FROM unnest({keys}) WITH ORDINALITY o (key, place) {rows} ORDER BY o.place""",
        *bind,
    )
