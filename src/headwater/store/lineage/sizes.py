"""Measuring the lineage of some origins before and after a write. The caller holds the graph lock."""

from collections.abc import Collection
from datetime import datetime

from headwater.model.lineage.reports import Capture
from headwater.model.lineage.retractions import DerivationSize
from headwater.store.db.database import Sql


async def before_and_after(
    sql: Sql, origins: Collection[str], at: datetime
) -> tuple[list[DerivationSize], list[DerivationSize]]:
    """The origins' derivations as the write at `at` found them, and as they are now. Those of events are left out."""
    records = await sql.fetch(
        """SELECT d.origin, d.capture, d.target_id, d.valid_from < $2 AS was_open, d.valid_to = 'infinity' AS is_open,
            ARRAY(SELECT source_id FROM edge WHERE derivation_id = d.id AND leads_up AND leads_down) AS source_ids,
            counted.*
        FROM unnest($1::text[]) asked JOIN derivation d ON md5(d.origin) = md5(asked) AND d.valid_to >= $2,
        LATERAL (SELECT count(*) FILTER (WHERE valid_from < $2 AND valid_to >= $2) AS had,
                        count(*) FILTER (WHERE valid_to = 'infinity') AS has
                 FROM column_edge WHERE derivation_id = d.id) counted
        WHERE d.sighted IS NULL""",
        list(set(origins)),
        at,
    )

    def sizes(condition: str, count: str) -> list[DerivationSize]:
        return [
            DerivationSize(
                row["origin"], Capture[row["capture"]], row["target_id"], row["source_ids"], row[count]
            )
            for row in records
            if row[condition]
        ]

    return sizes("was_open", "had"), sizes("is_open", "has")
