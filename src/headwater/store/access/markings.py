"""The statements that spread markings down lineage. The caller holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence

from headwater.model.access.markings import Holder, StoredMarkings
from headwater.model.records import PRESENT
from headwater.store.db.database import Sql, Transaction

_CURRENT = "e.valid_to = 'infinity' AND e.leads_up AND e.leads_down"
_FROM_MARKED = """((SELECT markings <> '{}' FROM asset WHERE id = e.source_id) OR EXISTS (
    SELECT FROM asset_column WHERE asset_id = e.source_id AND markings <> '{}' OFFSET 0))"""
_NOW = f"'{PRESENT.isoformat()}'"


def _through_blind_spots(ids: str, downstream: bool) -> str:
    """Return SQL for the (near, far, far column) assets that a blind spot may connect, given an array of near ones."""
    return f"""SELECT s.asset_id AS near_id, o.asset_id AS far_id, o.column_name
        FROM blind_spots_on({ids}, {not downstream}, {_NOW}) s, blind_side(s.spot_id, {downstream}) o
        WHERE NOT s.outdated"""


def _inputs(ids: str) -> str:
    """Return SQL for the `source_id` of all that the assets in an array read, or may read."""
    return f"""(SELECT source_id FROM edge e WHERE target_id = ANY ({ids}) AND {_CURRENT}
        UNION ALL SELECT far_id FROM ({_through_blind_spots(ids, False)}) blind)"""


def _readers(ids: str) -> str:
    """Return SQL for the `target_id` of all that reads the assets in an array, or may read them."""
    return f"""(SELECT target_id FROM edge e WHERE source_id = ANY ({ids}) AND {_CURRENT}
        UNION ALL SELECT far_id FROM ({_through_blind_spots(ids, True)}) blind)"""


async def any_near(tx: Transaction, asset_ids: Collection[int]) -> bool:
    """Whether one of these assets, or one that they read, has a marking."""
    found: bool = await tx.value(
        f"""SELECT EXISTS (
            SELECT FROM (SELECT unnest($1::bigint[]) AS id
                         UNION SELECT source_id FROM {_inputs("$1")} e) n
            WHERE (SELECT markings <> '{{}}' FROM asset WHERE id = n.id) OR EXISTS (
                SELECT FROM asset_column
                WHERE asset_id = n.id AND (markings <> '{{}}' OR own_markings <> '{{}}') OFFSET 0))""",
        list(asset_ids),
    )
    return found


async def come_back(tx: Transaction, asset_ids: Collection[int]) -> bool:
    """Whether a path through other marked assets leads from one of these assets to one of these."""
    found: bool = await tx.value(
        f"""WITH RECURSIVE reached (id) AS (
            SELECT e.source_id FROM {_inputs("$1")} e WHERE e.source_id <> ALL ($1) AND {_FROM_MARKED}
            UNION SELECT e.source_id FROM reached, LATERAL {_inputs("ARRAY[reached.id]")} e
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
            UNION SELECT e.target_id FROM reached, LATERAL {_readers("ARRAY[reached.id]")} e)
        SELECT id FROM reached""",
        list(asset_ids),
    )
    return [record["id"] for record in records]


async def readers(tx: Transaction, asset_ids: Collection[int]) -> list[int]:
    """The assets one step downstream."""
    records = await tx.fetch(f"SELECT DISTINCT target_id FROM {_readers('$1')} e", list(asset_ids))
    return [record["target_id"] for record in records]


async def holders(sql: Sql, asset_ids: Collection[int]) -> dict[Holder, StoredMarkings]:
    """The stored markings of these assets and of their columns."""
    records = await sql.fetch(
        """SELECT c.id, c.own_markings, c.unmarked || a.unmarked, c.markings, c.lapsed_markings,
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
    """Every flow by which a marking can reach these assets, as (source, target, the source's stored markings).

    An object type has no rows of its own: a property is marked by the columns mapped to it, and by those
    that choose their row: the projection's key, and its time where that decides. Projections read cells by name.
    So may lineage that is older than a rename, which therefore reaches both the column and its old name's holder.

    A view or a copy made with `*` keeps a column that its input has renamed or dropped, though analysing it
    again says otherwise. So a column is also marked by an input's column that had its name, and
    a dropped column stays marked by the lineage that would return with it.

    What a blind spot may read marks all of what it may write.
    """
    records = await sql.fetch(
        f"""WITH step AS (
            SELECT d.id, d.target_id, d.columns_known, d.valid_from, a.kind <> 'OBJECT_TYPE' AS has_rows
            FROM derivation d JOIN asset a ON a.id = d.target_id
            WHERE d.target_id = ANY ($1) AND d.valid_to = 'infinity'
        ), input AS (
            SELECT e.source_id, step.* FROM step JOIN edge e ON e.derivation_id = step.id
            WHERE step.has_rows AND {_CURRENT}
        ), mapping AS (
            SELECT e.source_id, coalesce(e.target_id, -step.target_id) AS target_id, step.valid_from
            FROM step JOIN column_edge e ON e.derivation_id = step.id
            WHERE (e.valid_to = 'infinity' OR e.suspended) AND (e.target_id IS NOT NULL OR step.has_rows)
        ), blind AS (
            SELECT DISTINCT * FROM ({_through_blind_spots("$1", False)}) spots
            WHERE far_id <> near_id OR column_name IS NOT NULL
        ), namesake AS (
            SELECT pair.*, f.renamed_at
            FROM former_column_name f JOIN asset_column c ON (c.asset_id, c.name) = (f.dataset_id, f.name),
                LATERAL (VALUES (f.column_id, c.id), (c.id, f.column_id)) pair (id, other_id)
            WHERE f.dataset_id = ANY ($1::bigint[] || ARRAY(SELECT source_id FROM input))
        )
        SELECT c.id, flow.target_id, c.markings FROM (
            SELECT source_id, target_id FROM mapping
            UNION ALL SELECT m.source_id, n.other_id FROM mapping m JOIN namesake n ON n.id = m.target_id
            WHERE m.valid_from < n.renamed_at
            UNION ALL SELECT n.other_id, m.target_id FROM mapping m JOIN namesake n ON n.id = m.source_id
            WHERE m.valid_from < n.renamed_at
            UNION ALL SELECT had.id, c.id FROM input, LATERAL (
                SELECT column_id, name, renamed_at FROM former_column_name WHERE dataset_id = input.source_id
                UNION ALL SELECT id, name, '-infinity' FROM asset_column
                WHERE asset_id = input.source_id AND dropped_at IS NOT NULL) had (id, name, renamed_at)
            JOIN asset_column c ON c.name = had.name
            WHERE c.asset_id = input.target_id
              AND (c.added_at < had.renamed_at OR c.id NOT IN (SELECT target_id FROM mapping))
        ) flow, LATERAL (SELECT id, markings FROM asset_column WHERE id = flow.source_id OFFSET 0) c
        UNION ALL SELECT -a.id, -input.target_id, a.markings FROM input JOIN asset a ON a.id = input.source_id
        UNION ALL SELECT c.id, -input.target_id, c.markings
        FROM input JOIN asset_column c ON c.asset_id = input.source_id
        WHERE NOT input.columns_known AND c.dropped_at IS NULL
        UNION ALL SELECT -a.id, -blind.near_id, a.markings FROM blind JOIN asset a ON a.id = blind.far_id
        WHERE far_id <> near_id
        UNION ALL SELECT c.id, -blind.near_id, c.markings FROM blind JOIN asset_column c ON c.asset_id = blind.far_id
        WHERE c.dropped_at IS NULL AND coalesce(folded(c.name) = blind.column_name, true)
        UNION ALL SELECT c.id, property.id, c.markings
        FROM projection p JOIN object_type t ON t.id = p.type_id
        JOIN asset_column property ON property.asset_id = t.id
            AND CASE WHEN property.name = t.primary_key THEN p.role = 'BACKING' ELSE p.columns ? property.name END,
        LATERAL columns_named(p.dataset_id, p.key_columns || CASE WHEN property.name <> t.primary_key THEN ARRAY[
            p.columns ->> property.name,
            CASE WHEN p.role = 'TELEMETRY' OR p.conflicts = 'MOST_RECENT' THEN p.time_column END] END) c
        WHERE p.type_id = ANY ($1)
        UNION ALL SELECT -asset_id, id, '{{}}' FROM asset_column WHERE asset_id = ANY ($1)""",
        list(asset_ids),
    )
    return [(source, target, markings) for source, target, markings in records]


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
            UNION SELECT e.source_id FROM reached, LATERAL {_inputs("ARRAY[reached.id]")} e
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
