"""Models and snapshots as definitions."""

from collections.abc import Mapping
from dataclasses import replace

from headwater.importers.dbt.column_names import names_in
from headwater.importers.dbt.project import Node, NodeKind
from headwater.importers.dbt.review.consumers import (
    declared,
    inputs_of,
    mentions,
    naming,
    pointed_to,
    subject_of,
)
from headwater.importers.dbt.review.influences import Jinja
from headwater.importers.dbt.review.queries import Queries
from headwater.importers.dbt.review.settings import contract_of, settings_of
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import BlindSpot, SchemaField
from headwater.model.lineage.sql import Script
from headwater.model.review.definitions import Definition
from headwater.model.review.results import ChangeKind

LATER = " (incremental run)"
"""Ends the key and the origin of the query that an incremental model runs once its table exists."""
_UNKNOWN_BRANCH = (
    "A branch of is_incremental() is in neither manifest. Compile the model where its table exists."
)
_REFRESH = "Build it with --full-refresh, or set on_schema_change to sync_all_columns."
_REFUSALS = {
    "ignore": {ChangeKind.DROP: f"An incremental run fails once a column is gone. {_REFRESH}"},
    "fail": dict.fromkeys(
        (ChangeKind.ADD, ChangeKind.DROP, ChangeKind.RETYPE),
        f"Its columns change, and on_schema_change is fail. {_REFRESH}",
    ),
}


def with_query(key: str, side: Jinja, sql: str, file: str | None) -> Definition:
    """Return the definition of a node by one query. `file` is where the node is in the head."""
    node = side.project.nodes[key]
    database = (f"{node.database}.",) if node.database else ()
    return Definition(
        key,
        Script(file or node.name, sql, side.relations.rules.name, database),
        subject_of(key, side),
        added_columns=tuple(map(SchemaField, node.added)),
        is_check=not node.is_built,
        is_inlined=node.materialized == "ephemeral",
    )


def without_query(key: str, side: Jinja, doubt: str, file: str | None) -> Definition:
    return replace(declared(key, side, doubt), file=file)


def with_queries(
    key: str, side: Jinja, queries: Queries, file: str | None, has_later: bool
) -> list[Definition]:
    """Return the definitions of a node of which at least one query is known. The main one comes first."""
    main, inputs = with_query(key, side, queries.first or queries.later or "", file), inputs_of(key, side)
    named = (*pointed_to(key, side), *mentions(inputs, queries.untaken))
    possible = mentions(inputs, queries.unknown)
    spots = (BlindSpot(_UNKNOWN_BRANCH, possible),) if possible else ()
    found = [
        replace(main, derivations=(naming(subject_of(key, side), named, spots),)) if named or spots else main
    ]
    if has_later and queries.first and queries.later and main.script:
        script = replace(main.script, origin=main.script.origin + LATER, sql=queries.later)
        found.append(replace(main, key=key + LATER, script=script))
    return found


def with_rules(definition: Definition, node: Node, keeps_table: bool) -> Definition:
    """Add what dbt demands of a model's columns. `keeps_table` is whether a run finds the table of the last one."""
    settings = settings_of(node.entry)
    keys = names_in([*node.unique_key, *(node.watched or ())])
    refusals: Mapping[ChangeKind, str] = {}
    if keeps_table and settings.get("full_refresh") is not True:
        refusals = _REFUSALS.get(str(settings.get("on_schema_change") or "ignore"), {})
    return replace(definition, key_columns=tuple(sorted(keys)), contract=contract_of(node), refusals=refusals)


def settings_check(key: str, side: Jinja) -> list[Definition]:
    """Return a check that a relation has the columns which its settings name, as `partition_by` and `indexes` do."""
    node, subject = side.project.nodes[key], subject_of(key, side)
    if not (named := mentions([subject], node.namings)):
        return []
    holder = AssetName(AssetKind.PIPELINE, subject.namespace, f"the settings of {node.ref_name or node.name}")
    return [
        Definition(
            f"{key} settings",
            None,
            holder,
            derivations=(naming(holder, named),),
            is_check=True,
            file=node.file,
        )
    ]


def functions_stamp(key: str, side: Jinja) -> str:
    """Return the code of the user-defined functions that a node calls."""
    nodes = side.project.nodes
    called = (nodes[parent] for parent in sorted(nodes[key].parents) if parent in nodes)
    return "".join(node.raw_sql for node in called if node.kind is NodeKind.FUNCTION)
