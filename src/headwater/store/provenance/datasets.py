"""What tracing needs to know of datasets and their versions, whoever may see them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.records import PRESENT, Asset, Version
from headwater.model.syncs.tables import ReadOptions, Spelling
from headwater.model.workspace.definitions import DatasetSpec
from headwater.store.catalog.assets import ASSET, to_asset
from headwater.store.db.batches import grouped
from headwater.store.db.database import Record, Sql
from headwater.store.lineage import citations
from headwater.store.provenance.writers import READS_A_DATASET, WRITES_ROWS
from headwater.store.syncs.sync_state import to_spellings
from headwater.store.syncs.versions import VERSION, to_version

_SYNCED = "LEFT JOIN LATERAL (SELECT * FROM synced_version WHERE version_id = v.id LIMIT 1) s ON true"
_FACTS = f"""{VERSION}, v.pruned_at IS NOT NULL AS pruned, s.key_columns, s.spellings,
    (SELECT coalesce(max(id), 0) FROM erasure) AS erasures,
    coalesce(s.rows_digest LIKE '% erased'
             OR (SELECT skipped_rows > 0 FROM run WHERE id = v.run_id), false) AS lacking,
    EXISTS (SELECT FROM version_derivation WHERE version_id = v.id OFFSET 0)
    OR EXISTS (SELECT FROM former_citation WHERE version_id = v.id OFFSET 0) AS citing"""


class DatasetFacts(NamedTuple):
    asset: Asset
    aliases: tuple[str, ...]
    columns_known: bool
    key: tuple[str, ...]
    options: ReadOptions
    may_be_derived: bool
    """Whether today's lineage, or something that was not understood, writes it from other datasets."""


class VersionFacts(NamedTuple):
    version: Version
    is_pruned: bool
    key: tuple[str, ...]
    spellings: dict[str, Spelling]
    erasures: int
    """A number that changes with each erasure from the store."""
    lacks_some_rows: bool
    """Whether rows of its source were skipped for a blank key, or were erased."""
    cites_lineage: bool
    """Whether it cites, or has cited, any derivation."""

    @property
    def has_rows(self) -> bool:
        return self.version.base_id is not None and not self.is_pruned


async def by_ids(sql: Sql, ids: Sequence[int]) -> dict[int, DatasetFacts]:
    records = await sql.fetch(
        f"""SELECT {ASSET}, a.columns_known,
            ARRAY(SELECT name FROM asset WHERE merged_into = a.id ORDER BY id) AS aliases,
            EXISTS (SELECT FROM derivation d WHERE d.target_id = a.id AND d.valid_to = 'infinity'
                    AND {WRITES_ROWS} AND {READS_A_DATASET} OFFSET 0)
            OR EXISTS (SELECT FROM blind_spot)
                AND EXISTS (SELECT FROM blind_spots_on(ARRAY[a.id], true, $2)) AS derived,
            (SELECT d.body FROM asset n
             JOIN definition d ON (d.section, d.namespace, d.name) = ('datasets', n.namespace, n.name)
             WHERE n.id = a.id OR n.merged_into = a.id ORDER BY n.id <> a.id LIMIT 1) AS body
        FROM asset a WHERE a.id = ANY ($1)""",
        ids,
        PRESENT,
    )
    return {record["id"]: _to_dataset(record) for record in records}


def _to_dataset(record: Record) -> DatasetFacts:
    spec = DatasetSpec.model_validate(record["body"]) if record["body"] else None
    key, options = (tuple(spec.key), spec.read.options) if spec else ((), ReadOptions())
    return DatasetFacts(
        to_asset(record), tuple(record["aliases"]), record["columns_known"], key, options, record["derived"]
    )


async def with_inputs(sql: Sql, version_ids: Sequence[int], as_of: datetime) -> list[list[VersionFacts]]:
    """Each version, then the input versions that it cited at a time."""
    records = await sql.fetch(
        f"""SELECT {_FACTS}, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            SELECT * FROM version WHERE id = ANY (p.id || {citations.input_ids_at("p.id", "$2")})
            ORDER BY id <> p.id, id) v {_SYNCED}""",
        *(version_ids, as_of),
    )
    return grouped(records, version_ids, _to_version)


async def latest_with_rows(sql: Sql, dataset_ids: Sequence[int]) -> list[VersionFacts]:
    """The latest synced version of each dataset that has one."""
    records = await sql.fetch(
        f"""SELECT {_FACTS} FROM sync_state state JOIN version v ON v.id = state.version_id {_SYNCED}
        WHERE state.dataset_id = ANY ($1)""",
        dataset_ids,
    )
    return list(map(_to_version, records))


def _to_version(record: Record) -> VersionFacts:
    key, spellings = tuple(record["key_columns"] or ()), dict(to_spellings(record["spellings"] or {}))
    return VersionFacts(
        to_version(record),
        record["pruned"],
        key,
        spellings,
        record["erasures"],
        record["lacking"],
        record["citing"],
    )
