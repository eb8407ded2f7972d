"""Models and snapshots as definitions."""

from dataclasses import replace

from headwater.importers.dbt.project import NodeKind
from headwater.importers.dbt.review.consumers import declared, inputs_of, mentions, pointed_to, subject_of
from headwater.importers.dbt.review.influences import Jinja
from headwater.importers.dbt.review.queries import Queries
from headwater.model.lineage.reports import BlindSpot, Capture, Derivation, SchemaField
from headwater.model.lineage.sql import Script
from headwater.model.review.definitions import Definition

LATER = " (incremental run)"
"""Ends the key and the origin of the query that an incremental model runs once its table exists."""
_UNSEEN = "A branch of its Jinja that was not compiled may name this column. Check that branch by hand."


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
    )


def without_query(key: str, side: Jinja, doubt: str, file: str | None) -> Definition:
    return replace(declared(key, side, doubt), file=file)


def with_queries(
    key: str, side: Jinja, queries: Queries, file: str | None, has_later: bool
) -> list[Definition]:
    """Return the definitions of a node of which at least one query is known. The main one comes first."""
    main = with_query(key, side, queries.first or queries.later or "", file)
    target, found = subject_of(key, side), [main]
    if has_later and queries.first and queries.later and main.script:
        script = replace(main.script, origin=main.script.origin + LATER, sql=queries.later)
        found.append(replace(main, key=key + LATER, script=script))
    keys = tuple(pointed_to(key, side)) if side.project.nodes[key].is_built else ()
    if queries.unseen or keys:
        spots = (
            (BlindSpot(_UNSEEN, mentions(inputs_of(key, side), queries.unseen)),) if queries.unseen else ()
        )
        derivation = Derivation(Capture.DBT, "", target, (), (), True, references=keys, blind_spots=spots)
        found[0] = replace(main, derivations=(derivation,))
    return found


def functions_stamp(key: str, side: Jinja) -> str:
    """Return the code of the user-defined functions that a node calls."""
    nodes = side.project.nodes
    called = (nodes[parent] for parent in sorted(nodes[key].parents) if parent in nodes)
    return "".join(node.raw_sql for node in called if node.kind is NodeKind.FUNCTION)
