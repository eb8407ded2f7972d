"""Storing the summaries of routines, and finding what calls one. Whoever writes holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from headwater.model.access.viewers import Viewer
from headwater.model.lineage.routine_grants import within_grants
from headwater.model.lineage.routines import RoutineSummary
from headwater.model.lineage.sql import Catalog
from headwater.store.catalog import columns
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql, Transaction
from headwater.store.db.scrubbing import scrubber
from headwater.store.lineage import followers, triggers

_JSON = TypeAdapter(RoutineSummary)

Key = tuple[int, str]
"""The id of a routine, and the `overload` of one of its signatures."""


async def catalog(
    sql: Sql, namespace: str, texts: Sequence[str], viewer: Viewer | None, replaced: Collection[str] = ()
) -> Catalog:
    """Fetch what these SQL texts could name, with the summaries of the routines as the viewer may use them.

    It also has the tables whose triggers run those routines, and those whose columns follow a table's that the texts
    may alter, apart from what the `replaced` origins say. Without a viewer, nothing is hidden.
    """
    patterns = viewer.like_patterns if viewer else None
    found = await columns.catalog(sql, namespace, texts, patterns)
    if followers.may_alter_tables(texts) and (
        following := await followers.of_tables(sql, found.namespace, found.datasets, replaced, patterns)
    ):
        texts = [*texts, *(name for own in following.values() for name, _ in own)]
        found = replace(await columns.catalog(sql, namespace, texts, patterns), followers=following)
    if not found.routines:
        return found
    if run_for := await triggers.tables_of(sql, found.namespace, found.routines, replaced, patterns):
        tables = [table for own in run_for.values() for table in own]
        wider = await columns.catalog(sql, namespace, [*texts, *tables], patterns)
        found = replace(wider, triggers=run_for, followers=found.followers)
    # A pipeline with lineage and no summary is left out, since it does something that is not known.
    records = await sql.fetch(
        """SELECT a.name, s.summary FROM asset a LEFT JOIN routine_summary s ON s.asset_id = a.id
        WHERE (a.kind, a.namespace) = ('PIPELINE', $1) AND a.name = ANY ($2) AND (s.asset_id IS NOT NULL
            OR NOT EXISTS (SELECT FROM derivation WHERE pipeline_id = a.id AND valid_to = 'infinity'))
        ORDER BY a.name, s.overload""",
        found.namespace,
        sorted(found.routines),
    )
    summaries: dict[str, tuple[RoutineSummary, ...]] = {name: () for name, _ in records}
    for name, text in records:
        if text:
            summary = _JSON.validate_json(text)
            summaries[name] += (
                within_grants(summary, found.namespace, viewer) if viewer and not viewer.admin else summary,
            )
    return replace(found, summaries=summaries)


async def stored(
    sql: Sql, routine_ids: Collection[int], origins: Collection[str]
) -> dict[Key, RoutineSummary]:
    """Return the summaries of these routines, and those that these origins gave."""
    records = await sql.fetch(
        "SELECT asset_id, overload, summary FROM routine_summary WHERE asset_id = ANY ($1) OR origin = ANY ($2)",
        list(routine_ids),
        list(origins),
    )
    return {(asset_id, overload): _JSON.validate_json(text) for asset_id, overload, text in records}


async def save(tx: Transaction, summaries: Mapping[Key, RoutineSummary | None]) -> None:
    """Store summaries in place of those with their keys. None only removes."""
    await tx.execute(
        "DELETE FROM routine_summary WHERE (asset_id, overload) IN (SELECT * FROM unnest($1::bigint[], $2::text[]))",
        *unzip(list(summaries), 2),
    )
    rows = [(*key, s.origin, _JSON.dump_json(s).decode()) for key, s in summaries.items() if s]
    clean = await scrubber(text for *_, text in rows)
    await tx.execute(
        "INSERT INTO routine_summary SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[])",
        *unzip([(*row[:3], clean(row[3])) for row in rows], 4),
    )


async def forget(tx: Transaction, routine_ids: Collection[int]) -> None:
    await tx.execute("DELETE FROM routine_summary WHERE asset_id = ANY ($1)", list(routine_ids))


async def take_calling_models(
    tx: Transaction, routine_ids: Collection[int], spared: Collection[str]
) -> list[tuple[int, int, str, int]]:
    """Return (routine id, derivation id, origin, target id) for each dbt model whose SQL may call one of the routines.

    Their digests are cleared, so that the next import replaces them. The origins that are `spared` are left out.
    """
    records = await tx.fetch(
        r"""WITH calling AS (
            SELECT r.id AS routine_id, d.id, d.origin, d.target_id
            FROM derivation d JOIN asset t ON t.id = d.target_id,
                LATERAL (SELECT DISTINCT found[1] FROM regexp_matches(folded(d.sql), '(\w+)["`\]]?\s*\(', 'g') found)
                    called (word)
                JOIN asset r ON r.last_word = called.word COLLATE "C" AND r.id = ANY ($1)
            WHERE d.capture = 'DBT' AND d.sighted IS NULL AND d.valid_to = 'infinity' AND d.origin <> ALL ($2)
              AND t.namespace = r.namespace
        ), cleared AS (UPDATE derivation SET digest = '' WHERE id IN (SELECT id FROM calling))
        SELECT * FROM calling""",
        list(routine_ids),
        list(spared),
    )
    return [
        (routine_id, derivation_id, origin, target_id)
        for routine_id, derivation_id, origin, target_id in records
    ]


async def save_calls(tx: Transaction, calls: Mapping[str, tuple[Collection[str], Collection[int]]]) -> None:
    """Store, by origin, the words that each script calls and the datasets that it writes through those calls."""
    await tx.execute(
        """UPDATE script s SET (calls, call_targets) = (n.calls, n.call_targets)
        FROM jsonb_populate_recordset(NULL::script, $1) n
        WHERE s.origin = n.origin AND (s.calls, s.call_targets) <> (n.calls, n.call_targets)""",
        [
            {"origin": origin, "calls": sorted(words), "call_targets": sorted(targets)}
            for origin, (words, targets) in calls.items()
        ],
    )


async def call_targets(sql: Sql, origins: Collection[str]) -> set[tuple[str, int]]:
    """Return (origin, dataset id) for what these scripts wrote through calls when they were last analysed."""
    records = await sql.fetch(
        "SELECT origin, unnest(call_targets) FROM script WHERE origin = ANY ($1)", list(origins)
    )
    return {(origin, dataset_id) for origin, dataset_id in records}
