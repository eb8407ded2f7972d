"""Turning the names in reports into the ids of stored assets and columns."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from headwater.model.catalog.names import AssetName, check_name
from headwater.model.lineage.reports import Derivation, Report, SchemaField
from headwater.model.records import Asset, Column
from headwater.store.catalog import column_writes, columns
from headwater.store.db.database import Transaction, dump_json
from headwater.store.lineage.derivations import BoundDerivation, BoundFlow
from headwater.store.lineage.edgeless import BoundConstant, BoundCount

DIGEST_MARK = "2:"
"""Begins the digest of a derivation whose expressions are worded by today's rules."""


def digest(value: object) -> str:
    return hashlib.blake2b(dump_json(value), digest_size=16).hexdigest()


def written_names(report: Report) -> Iterator[AssetName]:
    """Yield the assets that a report says exist: those that it describes, and its targets and pipelines."""
    yield from (facts.name for facts in report.assets)
    for derivation in report.derivations:
        yield derivation.target
        if derivation.pipeline:
            yield derivation.pipeline
    yield from (reference.holder for reference in report.references)


def read_names(report: Report) -> Iterator[AssetName]:
    """Yield the assets that a report's derivations read, and those that it only names."""
    yield from (reference.named.dataset for reference in report.references)
    for derivation in report.derivations:
        yield from derivation.inputs
        yield from (flow.source for flow in derivation.columns)
        yield from (mention.dataset for mention in derivation.references)
        yield from (rows.source for rows in derivation.counted_rows)


class ColumnIndex:
    """Finds one asset's columns by name: exactly, else the only one that differs in letter case alone."""

    def __init__(self, stored: Iterable[Column]) -> None:
        self._exact: dict[str, Column] = {}
        self._folded: dict[str, list[Column]] = defaultdict(list)
        for column in stored:
            self._exact[column.name] = column
            self._folded[column.name.casefold()].append(column)

    def find(self, name: str) -> Column | None:
        alike = self._folded.get(name.casefold(), ())
        return self._exact.get(name) or (alike[0] if len(alike) == 1 else None)

    def respell(self, fields: Sequence[SchemaField]) -> list[SchemaField]:
        """Return the fields under their stored names, so that another letter case does not drop a column."""
        taken = {check_name(field.name, "column's name") for field in fields}
        respelled: dict[str, SchemaField] = {}
        for field in fields:
            found = self.find(field.name)
            name = found.name if found and found.name not in taken else field.name
            taken.add(name)
            respelled.setdefault(name, SchemaField(name, field.data_type))
        return list(respelled.values())


async def index_columns(tx: Transaction, asset_ids: Iterable[int]) -> dict[int, ColumnIndex]:
    ids = list(set(asset_ids))
    stored = await columns.of_assets(tx, ids, None) if ids else []
    return dict(zip(ids, map(ColumnIndex, stored), strict=True))


async def column_ids(
    tx: Transaction, mentioned: Mapping[tuple[int, str], bool], at: datetime
) -> dict[tuple[int, str], int]:
    """Return the id of each (asset id, column name), storing the columns that are new.

    `mentioned` says of each whether it is written.
    """
    indexes = await index_columns(tx, (asset_id for asset_id, _ in mentioned))
    ids, new = {}, []
    for (asset_id, name), written in mentioned.items():
        if column := indexes[asset_id].find(name):
            ids[asset_id, name] = column.id
        else:
            new.append((asset_id, check_name(name, "column's name"), written))
    return ids | await column_writes.add_mentioned(tx, new, at) if new else ids


async def bind(
    tx: Transaction, derivations: Sequence[Derivation], assets: Mapping[AssetName, Asset], at: datetime
) -> list[BoundDerivation]:
    """Turn the names in derivations into ids, storing the columns that are new."""
    mentioned: dict[tuple[int, str], bool] = {}
    sharing_text: dict[tuple[str, str | None], set[int]] = defaultdict(set)
    for derivation in derivations:
        for flow in derivation.columns:
            mentioned.setdefault((assets[flow.source].id, flow.source_column), False)
            if flow.target_column is not None:
                mentioned[assets[derivation.target].id, flow.target_column] = True
        for mention in derivation.references:
            if mention.column:
                mentioned.setdefault((assets[mention.dataset].id, mention.column), False)
        for rows in derivation.counted_rows:
            mentioned[assets[derivation.target].id, rows.target_column] = True
        if derivation.sql:
            named = (
                derivation.target,
                *derivation.inputs,
                *(mention.dataset for mention in derivation.references),
            )
            sharing_text[derivation.origin, derivation.sql].update(assets[name].id for name in named)
    ids = await column_ids(tx, mentioned, at)
    indexes = await index_columns(
        tx, (assets[found.target].id for found in derivations if found.constant_columns)
    )

    bound = []
    for derivation in derivations:
        target = assets[derivation.target].id
        pipeline = assets[derivation.pipeline].id if derivation.pipeline else None
        flows = tuple(
            BoundFlow(
                assets[flow.source].id,
                ids[assets[flow.source].id, flow.source_column],
                None if flow.target_column is None else ids[target, flow.target_column],
                flow,
            )
            for flow in derivation.columns
        )
        inputs = {assets[name].id for name in derivation.inputs} | {flow.source_asset_id for flow in flows}
        references = tuple(
            (source := assets[mention.dataset].id, ids[source, mention.column] if mention.column else None)
            for mention in derivation.references
        )
        counted = tuple(
            BoundCount(assets[rows.source].id, ids[target, rows.target_column], rows.expressions)
            for rows in derivation.counted_rows
        )
        inputs.update(rows.source_asset_id for rows in counted)
        mentions = {
            *(source for source, _ in references),
            target,
            pipeline or target,
            *inputs,
            *sharing_text.get((derivation.origin, derivation.sql), ()),
        }
        constants = tuple(
            BoundConstant(
                column.id if (column := indexes[target].find(fixed.target_column)) else None,
                fixed.target_column,
                fixed.expressions,
            )
            for fixed in derivation.constant_columns
        )
        unsigned = BoundDerivation(
            *(derivation, target, pipeline, tuple(sorted(inputs)), flows, tuple(sorted(mentions)), ""),
            references=references,
            counted=counted,
            constants=constants,
        )
        texts = [flow.conditions for flow in derivation.columns], derivation.constant_columns
        bound.append(replace(unsigned, digest=DIGEST_MARK + digest([content_digest(unsigned), *texts])))
    return bound


def content_digest(bound: BoundDerivation) -> str:
    """Hash a derivation without its conditions and constants, exactly as earlier releases did."""
    derivation = bound.derivation
    return digest(
        [
            *(bound.input_ids, bound.mentions, derivation.columns_known),
            *(derivation.sql, derivation.description, derivation.problems),
            [
                (
                    bound_flow.source_id,
                    bound_flow.target_id,
                    sorted(bound_flow.flow.flows),
                    bound_flow.flow.function,
                    bound_flow.flow.expression,
                    *bound_flow.flow.expressions,
                )
                for bound_flow in bound.flows
            ],
            *(
                [bound.references, derivation.blind_spots]
                if bound.references or derivation.blind_spots
                else ()
            ),
            *bound.counted,
        ]
    )
