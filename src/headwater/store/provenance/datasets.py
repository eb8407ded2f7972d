"""What tracing needs to know of datasets and their versions, whoever may see them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.records import Asset, Version
from headwater.model.syncs.tables import ReadOptions, Spelling
from headwater.model.workspace.definitions import DatasetSpec
from headwater.store.catalog.assets import ASSET, to_asset
from headwater.store.db.batches import grouped
from headwater.store.db.database import Record, Sql
from headwater.store.lineage import citations
from headwater.store.syncs.sync_state import to_spellings
from headwater.store.syncs.versions import VERSION, to_version


class DatasetFacts(NamedTuple):
    asset: Asset
    aliases: tuple[str, ...]
    columns_known: bool
    key: tuple[str, ...]
    options: ReadOptions


class VersionFacts(NamedTuple):
    version: Version
    is_pruned: bool
    key: tuple[str, ...]
    spellings: dict[str, Spelling]
    erasures: int
    """A number that changes with each erasure from the store."""

    @property
    def has_rows(self) -> bool:
        return self.version.base_id is not None and not self.is_pruned


async def by_ids(sql: Sql, ids: Sequence[int]) -> dict[int, DatasetFacts]:
    records = await sql.fetch(
        f"""SELECT {ASSET}, a.columns_known,
            ARRAY(SELECT name FROM asset WHERE merged_into = a.id ORDER BY id) AS aliases,
            (SELECT d.body FROM asset n
             JOIN definition d ON (d.section, d.namespace, d.name) = ('datasets', n.namespace, n.name)
             WHERE n.id = a.id OR n.merged_into = a.id ORDER BY n.id <> a.id LIMIT 1) AS body
        FROM asset a WHERE a.id = ANY ($1)""",
        ids,
    )
    return {record["id"]: _to_dataset(record) for record in records}


def _to_dataset(record: Record) -> DatasetFacts:
    spec = DatasetSpec.model_validate(record["body"]) if record["body"] else None
    key, options = (tuple(spec.key), spec.read.options) if spec else ((), ReadOptions())
    return DatasetFacts(to_asset(record), tuple(record["aliases"]), record["columns_known"], key, options)


async def with_inputs(sql: Sql, version_ids: Sequence[int], as_of: datetime) -> list[list[VersionFacts]]:
    """Each version, then the input versions that it cited at a time."""
    records = await sql.fetch(
        f"""SELECT {VERSION}, v.pruned_at IS NOT NULL AS pruned, s.key_columns, s.spellings,
            (SELECT coalesce(max(id), 0) FROM erasure) AS erasures, p.id
        FROM unnest($1::bigint[]) p (id), LATERAL (
            SELECT * FROM version WHERE id = ANY (p.id || {citations.input_ids_at("p.id", "$2")})
            ORDER BY id <> p.id, id) v
        LEFT JOIN LATERAL (SELECT * FROM synced_version WHERE version_id = v.id LIMIT 1) s ON true""",
        *(version_ids, as_of),
    )
    return grouped(records, version_ids, _to_version)


def _to_version(record: Record) -> VersionFacts:
    key, spellings = tuple(record["key_columns"] or ()), dict(to_spellings(record["spellings"] or {}))
    return VersionFacts(to_version(record), record["pruned"], key, spellings, record["erasures"])
