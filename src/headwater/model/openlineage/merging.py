"""Combining what an event reports about an output with what the event's SQL shows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetName, last_word, words
from headwater.model.lineage.reports import CONDITION_FLOWS, ColumnFlow, Flow, SchemaField
from headwater.model.openlineage.events import DatasetFacts, EventFacts, Inputs, RowLineage, SchemaKind

_WRITES_SOME_COLUMNS = re.compile(
    r"(?i)\b(?:merge\s+into|delete\s+from|update\s+\S+\s+(?:\S+\s+){0,2}set"
    r"|insert\s+into\s+[^\s(]+\s*\((?!\s*(?:select|with)\b))"
)


def merged(stated: Inputs | None, found: Inputs, facts: EventFacts) -> Inputs:
    """Return a target's inputs, given those `stated` by a facet and those `found` in the SQL."""
    if found.analyzed is not None:
        found = replace(found, analyzed=found.analyzed | _inlined(facts))
    if stated is None:
        return found
    # Column lineage without transformations is often another parser's reading of the same SQL.
    sql_leads = found.columns_known and stated.rows is RowLineage.UNSTATED
    aliases = _aliases(stated, found, facts) if sql_leads else set()
    flows = {_key(flow): flow for flow in stated.columns if flow.source not in aliases}
    spelled = {name.casefold(): name for name in stated.untraced}
    spelled |= {
        flow.target_column.casefold(): flow.target_column for flow in stated.columns if flow.target_column
    }
    traced = {target for _, _, target in flows}
    for flow in found.columns:
        key = _key(flow)
        target = key[2]
        if twin := flows.get(key):
            if twin.flows == {Flow.UNSPECIFIED} and found.columns_known:
                flows[key] = replace(flow, source_column=twin.source_column, target_column=twin.target_column)
            elif twin.flows & CONDITION_FLOWS:
                flows[key] = replace(twin, conditions=flow.conditions)
        elif sql_leads or not target or (target not in traced and (found.columns_known or target in spelled)):
            flows[key] = replace(flow, target_column=spelled.get(target, flow.target_column))
    return replace(
        stated,
        assets=(stated.assets - aliases) | found.assets,
        columns=tuple(flow for _, flow in sorted(flows.items(), key=lambda pair: pair[0])),
        columns_known=stated.columns_known or found.columns_known,
        problems=() if found.columns_known else stated.problems,
        references=found.references,
        blind_spots=found.blind_spots,
        constants=stated.constants | found.constants,
        analyzed=found.analyzed,
        sql_problems=found.problems,
        counted_rows=found.counted_rows if found.columns_known else (),
        constant_columns=found.constant_columns if found.columns_known else (),
    )


def _key(flow: ColumnFlow) -> tuple[AssetName, str, str]:
    return flow.source, flow.source_column.casefold(), (flow.target_column or "").casefold()


def _inlined(facts: EventFacts) -> set[AssetName]:
    """Return dbt's ephemeral models among the inputs. Their SQL is part of the job's own."""
    named = words(facts.sql or "")
    return {
        dataset.name for dataset in facts.inputs if f"__dbt__cte__{last_word(dataset.name.name)}" in named
    }


def _aliases(stated: Inputs, found: Inputs, facts: EventFacts) -> set[AssetName]:
    """Return what a facet takes for datasets although the SQL shows them to be aliases or CTEs."""
    unlisted = stated.assets - found.assets - {dataset.name for dataset in facts.inputs}
    named = words(facts.sql or "")
    return {asset for asset in unlisted if asset.name.casefold() in named}


def with_checked_schema(
    output: DatasetFacts, found: Inputs, facts: EventFacts, selected: Sequence[str] | None
) -> DatasetFacts:
    """Return an output whose schema is trusted as far as the job's SQL bears it out.

    `selected` are the columns of the query that makes the output, if the SQL alone shows them all.
    """
    listed = {field.name.casefold(): field for field in output.schema or ()}
    if output.schema_kind is SchemaKind.WHOLE:
        # Trino lists only the columns that the statement writes.
        written = {name.casefold() for name in found.constants} | {_key(flow)[2] for flow in found.columns}
        if listed.keys() <= written and _WRITES_SOME_COLUMNS.search(facts.sql or ""):
            return replace(output, schema_kind=SchemaKind.PARTIAL)
    elif selected and output.schema_kind is not SchemaKind.PARTIAL:
        if output.schema_kind is SchemaKind.CATALOGUED and listed.keys() == set(map(str.casefold, selected)):
            return replace(output, schema_kind=SchemaKind.WHOLE)
        # An incremental model or a snapshot has more columns than it selects, and old documentation has others.
        fields = tuple(listed.get(name.casefold(), SchemaField(name)) for name in selected if name.strip())
        return replace(output, schema=fields, schema_kind=SchemaKind.PARTIAL)
    return output
