"""The markings that definitions map to columns' tags and meta keys. The caller holds the graph lock to write."""

from collections.abc import Collection

from headwater.store.db.database import Sql, Transaction

# Values that switch a key off, as in `contains_pii: false`.
_OFF = "ARRAY['false', 'no', 'none', 'null', 'off', '0']"

_RULES = """SELECT d.name AS marking, folded(label) AS label, setting = 'meta' AS is_meta
    FROM definition d, unnest('{tags,meta}'::text[]) setting, json_array_elements_text(d.body -> setting) label
    WHERE d.section = 'markings'"""

# A label reaches every column that has or had its name in any letter case, as stored cells may go by either.
# A struct and its dotted fields hold the same values, so a label on one reaches the other.
_DUE = f"""SELECT named.id, array_agg(DISTINCT rule.marking::text) AS markings
    FROM column_label l, ({_RULES}) rule, LATERAL (
        SELECT id FROM (
            SELECT id, name FROM asset_column WHERE asset_id = l.asset_id
            UNION ALL SELECT column_id, name FROM former_column_name WHERE dataset_id = l.asset_id) c
        WHERE starts_with(folded(l.column_name) || '.', folded(name) || '.')
           OR starts_with(folded(name), folded(l.column_name) || '.')) named
    WHERE l.asset_id = ANY ($1) AND (l.tags <> '{{}}' OR l.meta <> '{{}}') AND EXISTS (
        SELECT FROM unnest(CASE WHEN rule.is_meta THEN l.meta ELSE l.tags END) given
        WHERE folded(given) = rule.label OR starts_with(folded(given), rule.label || ':')
          AND btrim(substr(folded(given), length(rule.label) + 2)) <> ALL ({_OFF}))
    GROUP BY named.id"""


async def add_due(tx: Transaction, asset_ids: Collection[int]) -> None:
    """Give these assets' columns the markings that their labels call for, and take none away."""
    await tx.execute(
        f"""UPDATE asset_column c SET tag_markings = ARRAY(SELECT DISTINCT unnest(c.tag_markings || due.markings))
        FROM ({_DUE}) due WHERE c.id = due.id AND NOT c.tag_markings @> due.markings
          AND EXISTS (SELECT FROM definition WHERE section = 'markings')""",
        list(asset_ids),
    )


async def release(tx: Transaction, asset_ids: Collection[int]) -> None:
    """Take from these assets' columns the markings that their labels no longer call for."""
    await tx.execute(
        f"""WITH due AS MATERIALIZED ({_DUE})
        UPDATE asset_column c SET tag_markings = coalesce((SELECT markings FROM due WHERE id = c.id), '{{}}')
        WHERE c.asset_id = ANY ($1) AND c.tag_markings <> '{{}}'""",
        list(asset_ids),
    )


async def concerned(sql: Sql) -> list[int]:
    """The assets that another mapping could mark or unmark."""
    records = await sql.fetch(
        """SELECT asset_id FROM column_label WHERE tags <> '{}' OR meta <> '{}'
        UNION SELECT asset_id FROM asset_column WHERE tag_markings <> '{}'"""
    )
    return [record["asset_id"] for record in records]
