"""Writing the index of values. The caller holds the lock on the type's objects, or changes the definitions."""

from collections.abc import AsyncIterator, Collection, Sequence

from headwater.model.finding.sort_keys import Entry
from headwater.model.objects.ontology import Object
from headwater.store.db.batches import in_batches
from headwater.store.db.database import Sql, Transaction
from headwater.store.objects.objects import OBJECT, to_object

_AT_ONCE = 5000


async def choose(tx: Transaction, type_id: int, names: Collection[str]) -> None:
    """Make these the type's indexed properties. The entries of the others go, and new ones are not built yet."""
    await tx.execute(
        """WITH own AS (SELECT id, c.name = ANY ($2) AS chosen FROM property JOIN asset_column c USING (id)
                     WHERE type_id = $1),
        gone AS (DELETE FROM indexed_property WHERE id IN (SELECT id FROM own WHERE NOT chosen))
        INSERT INTO indexed_property SELECT id FROM own WHERE chosen ON CONFLICT DO NOTHING""",
        type_id,
        list(names),
    )


async def unbuilt(sql: Sql) -> dict[int, list[int]]:
    """By type id, the ids of the properties that are to have entries, and have none yet."""
    records = await sql.fetch(
        """SELECT type_id, array_agg(id) FROM indexed_property JOIN property USING (id) WHERE NOT built
        GROUP BY type_id ORDER BY type_id"""
    )
    return {record[0]: record[1] for record in records}


async def mark_built(tx: Transaction, property_ids: Sequence[int]) -> None:
    await tx.execute("UPDATE indexed_property SET built = true WHERE id = ANY ($1)", property_ids)


async def have_no_entries(tx: Transaction, property_ids: Sequence[int]) -> bool:
    return not await tx.value(
        "SELECT EXISTS (SELECT FROM indexed_value WHERE property_id = ANY ($1))", property_ids
    )


async def all_objects(tx: Transaction, type_id: int) -> AsyncIterator[list[Object]]:
    """Yield in batches the objects of a type that exist."""
    query = f"SELECT {OBJECT} FROM object o WHERE type_id = $1 AND present ORDER BY id"
    async for records in in_batches(tx, "indexed_objects", query, type_id, size=_AT_ONCE):
        yield [to_object(record) for record in records]


async def changed_objects(
    tx: Transaction, moment_id: int, type_id: int, property_ids: Sequence[int]
) -> AsyncIterator[list[Object]]:
    """Yield in batches the objects that came or went in a moment, or in which it changed one of these properties."""
    query = f"""SELECT o.* FROM (
        SELECT DISTINCT id FROM object_change, unnest(object_ids) id WHERE moment_id = $1 AND type_id = $2
          AND (kind = 'EXISTENCE' OR kind = 'VALUE' AND part_id = ANY ($3)) ORDER BY id
    ) c, LATERAL (
        SELECT {OBJECT} FROM object o WHERE type_id = $2 AND id = c.id AND present
        UNION ALL SELECT {OBJECT} FROM object o WHERE type_id = $2 AND id = c.id AND NOT present LIMIT 1) o"""
    async for records in in_batches(
        tx, "indexed_objects", query, moment_id, type_id, property_ids, size=_AT_ONCE
    ):
        yield [to_object(record) for record in records]


async def save(
    tx: Transaction, property_id: int, object_ids: Sequence[int], entries: Sequence[Entry], *, all_new: bool
) -> int:
    """Store the entries of objects, and return how many were missing or differed."""
    given = "SELECT $1::bigint, * FROM unnest($2::bigint[], $3::text[], $4::text[]) n (id, sort_key, folded)"
    # Compared beforehand, since ON CONFLICT writes a lock to each row that it finds, even to one that it leaves.
    differing = """WHERE NOT EXISTS (
            SELECT FROM indexed_value v WHERE property_id = $1 AND object_id = n.id
              AND (v.sort_key, v.folded) IS NOT DISTINCT FROM (n.sort_key, n.folded) OFFSET 0)
        ON CONFLICT (property_id, object_id) DO UPDATE SET sort_key = excluded.sort_key, folded = excluded.folded"""
    return await tx.execute(
        f"INSERT INTO indexed_value {given} {'' if all_new else differing}",
        *(property_id, object_ids, [entry[0] for entry in entries], [entry[1] for entry in entries]),
    )


async def delete(tx: Transaction, property_ids: Sequence[int], object_ids: Sequence[int]) -> int:
    return await tx.execute(
        """DELETE FROM indexed_value WHERE ctid = ANY (ARRAY(
            SELECT v.ctid FROM unnest($1::bigint[]) p (id), unnest($2::bigint[]) o (id), LATERAL (
                SELECT ctid FROM indexed_value WHERE property_id = p.id AND object_id = o.id LIMIT 1) v))""",
        property_ids,
        object_ids,
    )


async def delete_strays(tx: Transaction, type_id: int, property_ids: Sequence[int]) -> int:
    """Delete the entries of objects that do not exist, and return how many there were."""
    return await tx.execute(
        """DELETE FROM indexed_value v WHERE property_id = ANY ($2) AND NOT EXISTS (
            SELECT FROM object WHERE type_id = $1 AND id = v.object_id AND present OFFSET 0)""",
        type_id,
        property_ids,
    )


async def analyze(tx: Transaction) -> None:
    await tx.execute("ANALYZE (SKIP_LOCKED) indexed_value")
