"""The statements that spread markings down lineage. The caller holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence

from headwater.model.access.markings import Holder, StoredMarkings
from headwater.store.db.database import Sql, Transaction
from headwater.store.lineage.ways import inputs_of, readers_of, ways_into

_FROM_MARKED = """((SELECT markings <> '{}' FROM asset WHERE id = e.source_id) OR EXISTS (
    SELECT FROM asset_column WHERE asset_id = e.source_id AND markings <> '{}' OFFSET 0))"""


async def any_near(tx: Transaction, asset_ids: Collection[int]) -> bool:
    """Whether one of these assets, or one that they read, has a marking."""
    found: bool = await tx.value(
        f"""SELECT EXISTS (
            SELECT FROM (SELECT unnest($1::bigint[]) AS id
                         UNION SELECT source_id FROM {inputs_of("$1")} e) n
            WHERE (SELECT markings <> '{{}}' FROM asset WHERE id = n.id) OR EXISTS (
                SELECT FROM asset_column
                WHERE asset_id = n.id AND (markings <> '{{}}' OR own_markings <> '{{}}') OFFSET 0) OR EXISTS (
                SELECT FROM asset_column WHERE asset_id = n.id AND tag_markings <> '{{}}' OFFSET 0))""",
        list(asset_ids),
    )
    return found


async def come_back(tx: Transaction, asset_ids: Collection[int]) -> bool:
    """Whether a path through other marked assets leads from one of these assets to one of these."""
    found: bool = await tx.value(
        f"""WITH RECURSIVE reached (id) AS (
            SELECT e.source_id FROM {inputs_of("$1")} e WHERE e.source_id <> ALL ($1) AND {_FROM_MARKED}
            UNION SELECT e.source_id FROM reached, LATERAL {inputs_of("ARRAY[reached.id]")} e
            WHERE {_FROM_MARKED})
        SELECT EXISTS (SELECT FROM reached WHERE id = ANY ($1))""",
        list(asset_ids),
    )
    return found


async def downstream(tx: Transaction, asset_ids: Collection[int]) -> list[int]:
    """The ids of these assets and of all assets downstream of them."""
    records = await tx.fetch(
        f"""WITH RECURSIVE reached (id) AS (
            SELECT unnest($1::bigint[])
            UNION SELECT e.target_id FROM reached, LATERAL {readers_of("ARRAY[reached.id]")} e)
        SELECT id FROM reached""",
        list(asset_ids),
    )
    return [record["id"] for record in records]


async def readers(tx: Transaction, asset_ids: Collection[int]) -> list[int]:
    """The assets one step downstream."""
    records = await tx.fetch(f"SELECT DISTINCT target_id FROM {readers_of('$1')} e", list(asset_ids))
    return [record["target_id"] for record in records]


async def holders(sql: Sql, asset_ids: Collection[int]) -> dict[Holder, StoredMarkings]:
    """The stored markings of these assets and of their columns."""
    records = await sql.fetch(
        """SELECT c.id, c.own_markings || c.tag_markings, c.unmarked || a.unmarked, c.markings, c.lapsed_markings,
            coalesce(v.id, entered.last), coalesce(v.base_id, entered.first)
        FROM asset_column c JOIN asset a ON a.id = c.asset_id
        LEFT JOIN sync_state s ON s.dataset_id = c.asset_id LEFT JOIN version v ON v.id = s.version_id
        LEFT JOIN LATERAL (
            SELECT max(last) AS last, min(first) AS first FROM (
                SELECT max(commit_id), min(commit_id) FROM property_edit WHERE property_id = c.id
                UNION ALL SELECT max(commit_id), NULL FROM past_property_edit WHERE property_id = c.id
                UNION ALL SELECT max(commit_id), min(commit_id) FROM telemetry_point
                WHERE property_id = c.id AND projection_id IS NULL) commits (last, first)
            WHERE a.kind = 'OBJECT_TYPE') entered ON true
        WHERE c.asset_id = ANY ($1)
        UNION ALL SELECT -id, '{}', unmarked, markings, NULL, NULL, NULL FROM asset WHERE id = ANY ($1)""",
        list(asset_ids),
    )
    return {
        holder: StoredMarkings(
            frozenset(own), frozenset(stopped), frozenset(current), lapsed or {}, version_id, base_id
        )
        for holder, own, stopped, current, lapsed, version_id, base_id in records
    }


async def flows_into(sql: Sql, asset_ids: Collection[int]) -> list[tuple[Holder, Holder, list[str]]]:
    """What `ways_into` gives, as (source, target, the source's stored markings). Released programs may call it."""
    return [(way.source, way.target, way.markings) for way in await ways_into(sql, asset_ids)]


async def save(tx: Transaction, changed: Mapping[Holder, tuple[frozenset[str], Mapping[str, int]]]) -> None:
    await tx.execute(
        """WITH new AS (SELECT * FROM jsonb_to_recordset($1) n (id bigint, markings text[], lapsed jsonb)),
        assets AS (UPDATE asset a SET markings = new.markings FROM new WHERE a.id = -new.id)
        UPDATE asset_column c SET markings = new.markings, lapsed_markings = new.lapsed
        FROM new WHERE c.id = new.id""",
        [
            {"id": holder, "markings": sorted(markings), "lapsed": lapsed or None}
            for holder, (markings, lapsed) in changed.items()
        ],
    )


async def keep(tx: Transaction, markings: Mapping[int, Collection[str]], version_id: int) -> None:
    """Note by column id that a version's cells were written under these markings, whatever lineage says now."""
    await tx.execute(
        """UPDATE asset_column c
        SET markings = ARRAY(SELECT unnest(c.markings) UNION SELECT unnest(n.markings) ORDER BY 1),
            lapsed_markings = coalesce(c.lapsed_markings, '{}') || (
                SELECT jsonb_object_agg(marking, $2::bigint) FROM unnest(n.markings) marking)
        FROM jsonb_to_recordset($1) n (id bigint, markings text[]) WHERE c.id = n.id""",
        [{"id": column_id, "markings": sorted(kept)} for column_id, kept in markings.items() if kept],
        version_id,
    )


async def marked_upstream(sql: Sql, column_ids: Collection[int]) -> list[int]:
    """These columns' assets, and those upstream for as far as there are markings."""
    records = await sql.fetch(
        f"""WITH RECURSIVE reached (id) AS (
            SELECT asset_id FROM asset_column WHERE id = ANY ($1) AND markings <> '{{}}'
            UNION SELECT e.source_id FROM reached, LATERAL {inputs_of("ARRAY[reached.id]")} e
            WHERE {_FROM_MARKED})
        SELECT id FROM reached""",
        list(column_ids),
    )
    return [record["id"] for record in records]


async def unmarked(sql: Sql, column_ids: Sequence[int]) -> list[list[str]]:
    """For each column, the markings that an administrator stopped at it or at its asset."""
    records = await sql.fetch(
        """SELECT c.id, c.unmarked || a.unmarked AS unmarked FROM asset_column c JOIN asset a ON a.id = c.asset_id
        WHERE c.id = ANY ($1)""",
        column_ids,
    )
    found = {record["id"]: sorted(set(record["unmarked"])) for record in records}
    return [found.get(column_id, []) for column_id in column_ids]


async def set_unmarked(tx: Transaction, holder: Holder, marking: str, stopped: bool) -> bool:
    """Stop a marking at a holder, or let it pass again. Returns whether that changed anything."""
    change = "array_append" if stopped else "array_remove"
    return bool(
        await tx.execute(
            f"""UPDATE {"asset_column" if holder > 0 else "asset"} SET unmarked = {change}(unmarked, $2::text)
            WHERE id = $1 AND ($2 = ANY (unmarked)) <> $3""",
            *(abs(holder), marking, stopped),
        )
    )


async def add_own(tx: Transaction, markings: Mapping[int, Collection[str]]) -> set[int]:
    """Give columns more markings of their own, and return the assets in which that changed any.

    What an administrator stopped at a column under another name does not cancel a marking that is new to it.
    """
    records = await tx.fetch(
        """UPDATE asset_column c SET own_markings = c.own_markings || gained,
            unmarked = ARRAY(SELECT unnest(c.unmarked) EXCEPT SELECT unnest(gained))
        FROM (SELECT id, ARRAY(SELECT unnest(n.markings) EXCEPT SELECT unnest(own_markings)) AS gained
              FROM jsonb_to_recordset($1) n (id bigint, markings text[]) JOIN asset_column USING (id)) n
        WHERE c.id = n.id AND gained <> '{}' RETURNING c.asset_id""",
        [{"id": column_id, "markings": sorted(added)} for column_id, added in markings.items()],
    )
    return {record["asset_id"] for record in records}


async def release_own(tx: Transaction, type_id: int, remaining: Mapping[int, Collection[str]]) -> None:
    """Keep entered values from retaining the markings that their properties' definitions are about to lose.

    `remaining` has the markings that stay, by property id.
    """
    await tx.execute(
        """UPDATE asset_column c SET lapsed_markings = coalesce(lapsed_markings, '{}') || (
            SELECT coalesce(jsonb_object_agg(marking, 0), '{}') FROM unnest(own_markings) marking
            WHERE NOT coalesce($2::jsonb -> c.id::text, '[]') ? marking)
        WHERE asset_id = $1 AND NOT coalesce($2::jsonb -> c.id::text, '[]') ?& own_markings""",
        type_id,
        {str(property_id): list(markings) for property_id, markings in remaining.items()},
    )


async def resume_at_name(tx: Transaction, dataset_id: int, name: str) -> None:
    """Let a name's markings reach the column that has just taken the name, even if they were stopped at it."""
    await tx.execute(
        """UPDATE asset_column c SET unmarked = ARRAY(
            SELECT unnest(c.unmarked) EXCEPT SELECT unnest(other.markings || other.own_markings)
            FROM former_column_name f JOIN asset_column other ON other.id = f.column_id
            WHERE (f.dataset_id, f.name) = ($1, $2) AND other.id <> c.id)
        WHERE (asset_id, name) = ($1, $2) AND unmarked <> '{}'""",
        dataset_id,
        name,
    )


async def values_only(sql: Sql) -> frozenset[str]:
    """The markings that are defined to follow values only."""
    records = await sql.fetch(
        "SELECT name FROM definition WHERE section = 'markings' AND body ->> 'follows' = 'VALUES'"
    )
    return frozenset(record["name"] for record in records)


async def assets_with(sql: Sql, marking: str) -> list[int]:
    """The assets whose rows have a marking, or one of whose columns has."""
    records = await sql.fetch(
        """SELECT asset_id FROM asset_column WHERE markings <> '{}' AND $1 = ANY (markings)
        UNION SELECT id FROM asset WHERE $1 = ANY (markings)""",
        marking,
    )
    return [record["asset_id"] for record in records]


async def release(tx: Transaction, marking: str, column_ids: Collection[int]) -> None:
    """Keep these columns' stored values from retaining a marking that is about to stop arriving."""
    await tx.execute(
        """UPDATE asset_column SET lapsed_markings = jsonb_build_object($1::text, 0) || coalesce(lapsed_markings, '{}')
        WHERE id = ANY ($2)""",
        marking,
        list(column_ids),
    )
