"""Reads dbt's manifest.json and catalog.json."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from headwater.importers.dbt import labels, namings
from headwater.importers.dbt.artifacts import UNSTORABLE, Artifact, Part, parse_artifact, storable, time_in
from headwater.importers.dbt.project import Macro, Node, NodeKind, Pointer, Project
from headwater.model.lineage.reports import SchemaField

_Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
]
_NAMED_BY_ID = (
    NodeKind.TEST,
    NodeKind.ANALYSIS,
    NodeKind.FUNCTION,
    NodeKind.RUN_START,
    NodeKind.RUN_END,
    NodeKind.UNKNOWN,
)


class _Column(Part):
    name: str = ""
    data_type: str | None = None
    type: str | None = None
    index: int = 0
    comment: str = ""


class _Contract(Part):
    enforced: bool = False


class _Config(Part):
    enabled: bool = True
    materialized: str | None = None
    tags: _Texts = ()
    contract: _Contract = _Contract()
    unique_key: _Texts = ()
    strategy: str | None = None
    updated_at: str | None = None
    check_cols: _Texts = ()
    hard_deletes: str | None = None
    snapshot_meta_column_names: dict[str, str | None] = Field({})
    delimiter: str | None = None
    database: Any = None
    schema_name: Any = Field(None, alias="schema")
    target_schema: Any = None
    on_schema_change: Any = None
    incremental_strategy: Any = None
    event_time: Any = None


class _Parents(Part):
    nodes: tuple[str, ...] = ()


class _Checksum(Part):
    checksum: str | None = None


class _Entry(Part):
    resource_type: str = ""
    name: str = ""
    database: str = ""
    schema_name: str = Field("", alias="schema")
    alias: str = ""
    identifier: str = ""
    original_file_path: str | None = None
    description: str = ""
    label: str = ""
    type: str = ""
    url: str | None = None
    tags: _Texts = ()
    language: str = "sql"
    compiled_code: str = ""
    compiled_sql: str = ""
    checksum: _Checksum = _Checksum()
    config: _Config = _Config()
    columns: dict[str, _Column] = Field({})
    depends_on: _Parents = _Parents()
    package_name: str = ""
    source_name: str = ""
    relation_name: str = ""
    raw_code: str = ""
    raw_sql: str = ""


class _Macro(Part):
    name: str = ""
    package_name: str = ""
    macro_sql: str = ""


class _Passage(Part):
    depends_on: _Parents = _Parents()


class _Artifact(Artifact):
    nodes: dict[str, _Entry]
    sources: dict[str, _Entry] = Field({})


class _Manifest(_Artifact):
    exposures: dict[str, _Entry] = Field({})
    metrics: dict[str, _Passage] = Field({})
    semantic_models: dict[str, _Passage] = Field({})
    saved_queries: dict[str, _Passage] = Field({})
    unit_tests: dict[str, _Passage] = Field({})
    functions: dict[str, _Entry] = Field({})
    macros: dict[str, _Macro] = Field({})


class CatalogColumns(dict[str, tuple[SchemaField, ...]]):
    """The columns of each node in catalog.json, by its unique id."""

    generated_at: datetime | None = None
    comments: Mapping[str, Mapping[str, str]] = {}
    """The warehouse's comments on each node's columns."""


_Columns = Mapping[str, tuple[SchemaField, ...]]


def parse_catalog(text: str, file: str) -> CatalogColumns:
    """Read catalog.json, and return the columns of each node by its unique id."""
    catalog, _ = parse_artifact(_Artifact, "catalog", text, file)
    columns = CatalogColumns(
        (unique_id, _fields(entry))
        for unique_id, entry in (catalog.nodes | catalog.sources).items()
        if entry.columns
    )
    columns.generated_at = time_in(catalog.metadata.generated_at)
    columns.comments = {
        unique_id: {
            column.name or key: column.comment for key, column in entry.columns.items() if column.comment
        }
        for unique_id, entry in (catalog.nodes | catalog.sources).items()
    }
    return columns


def parse_manifest(text: str, file: str, catalog: _Columns | None = None) -> Project:
    """Read manifest.json. `catalog` is the result of `parse_catalog`."""
    manifest, data = parse_artifact(_Manifest, "manifest", text, file)
    nodes = {}
    comments = catalog.comments if isinstance(catalog, CatalogColumns) else {}
    groups = labels.group_owners(data)
    for section in ("sources", "nodes", "exposures", "functions"):
        for key, entry in getattr(manifest, section).items():
            if entry.config.enabled:
                node = _node(key, _kind(key, entry), entry, (catalog or {}).get(key), data[section][key])
                nodes[key] = replace(
                    _with_namings(node, node.entry),
                    owners=labels.owners(node.entry, groups),
                    column_facts=labels.column_facts(node.entry, comments.get(key, {})),
                )
    for section in ("metrics", "semantic_models", "saved_queries"):
        for key, passage in getattr(manifest, section).items():
            texts = _storable(namings.of_semantics(data[section][key]))
            nodes[key] = Node(
                NodeKind.PASSAGE, key, passage.depends_on.nodes, namings=texts, entry=data[section][key]
            )
    for key, test in manifest.unit_tests.items():
        tested = test.depends_on.nodes
        inputs = (parent for model in tested if model in nodes for parent in nodes[model].parents)
        texts = _storable(namings.of_unit_test(data["unit_tests"][key]))
        nodes[key] = Node(
            NodeKind.TEST, key, (*tested, *inputs), namings=texts, entry=data["unit_tests"][key]
        )
    metadata = manifest.metadata
    # Manifests before dbt 1.6 have no project name. Their nodes start with the project's own.
    package = next((key.split(".")[1] for key in manifest.nodes if "." in key), "")
    built_in = ("dbt", f"dbt_{metadata.adapter_type}", "dbt_postgres", "dbt_spark")
    macros = {
        key: Macro(m.package_name, m.name, m.macro_sql, m.package_name in built_in)
        for key, m in manifest.macros.items()
    }
    name = metadata.project_name or package or metadata.project_id or "dbt"
    catalog_at = catalog.generated_at if isinstance(catalog, CatalogColumns) else None
    return Project(name, metadata.adapter_type, nodes, macros, catalog_at, dict(namings.disabled(data)))


def _kind(unique_id: str, entry: _Entry) -> NodeKind:
    match entry.resource_type or unique_id.partition(".")[0]:
        case "model" if entry.config.materialized == "ephemeral":
            return NodeKind.EPHEMERAL
        case "model" if entry.original_file_path == "":
            return NodeKind.SOURCE
        case "source" | "seed" | "model" | "snapshot" | "test" | "analysis" | "function" as kind:
            return NodeKind(kind)
        case "exposure":
            return NodeKind.ML_MODEL if entry.type == "ml" else NodeKind.DASHBOARD
        case "operation":
            return NodeKind.RUN_START if "on-run-start" in unique_id else NodeKind.RUN_END
    return NodeKind.UNKNOWN


def _storable(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(storable, texts))


def _with_namings(node: Node, entry: namings.Entry) -> Node:
    """Add to a node its hooks, and the texts outside its SQL that name columns."""
    if node.kind is NodeKind.TEST:
        pointers = _storable_pointers(namings.tested_columns(entry))
        return replace(node, namings=_storable(namings.of_test(entry)), pointers=pointers)
    if not node.is_relation:
        return node
    return replace(
        node,
        pre_hooks=_storable(namings.hooks(entry, "pre-hook", "pre_hook", "sql_header")),
        post_hooks=_storable(namings.hooks(entry, "post-hook", "post_hook")),
        namings=_storable(namings.of_relation(entry)),
        pointers=_storable_pointers(namings.foreign_keys(entry)),
    )


def _storable_pointers(pointers: Iterable[Pointer]) -> tuple[Pointer, ...]:
    return tuple((storable(table), _storable(columns)) for table, columns in pointers)


def _fields(entry: _Entry) -> tuple[SchemaField, ...]:
    ordered = sorted(entry.columns.items(), key=lambda pair: pair[1].index)
    types = {column.name or key: column.type or column.data_type for key, column in ordered}
    # BigQuery lists the members of a struct beside it.
    return tuple(
        SchemaField(name, data_type)
        for name, data_type in types.items()
        if name.strip() and not ("." in name and name.partition(".")[0] in types)
    )


def _node(
    unique_id: str,
    kind: NodeKind,
    entry: _Entry,
    columns: tuple[SchemaField, ...] | None,
    data: namings.Entry,
) -> Node:
    config = entry.config
    name = identifier = entry.identifier or entry.alias or entry.name or unique_id.rpartition(".")[2]
    in_catalog = columns is not None
    if kind in _NAMED_BY_ID:
        name = unique_id
    elif kind is not NodeKind.EPHEMERAL:
        # People write quotes into an identifier to keep its case.
        parts = (part.strip('"`[]') for part in (entry.database, entry.schema_name, name))
        name = ".".join(part for part in parts if part)
    if columns is None and config.contract.enforced and entry.columns:
        columns = _fields(entry)
    snapshot = kind is NodeKind.SNAPSHOT
    watched = config.check_cols if config.strategy == "check" else (config.updated_at or "",)
    return Node(
        kind,
        name,
        entry.depends_on.nodes,
        file=(entry.original_file_path or "").replace("\\", "/") or None,
        description=entry.description.strip() or entry.label or None,
        tags=tuple(dict.fromkeys(UNSTORABLE.sub("", tag) for tag in (*entry.tags, *config.tags))),
        url=entry.url,
        materialized=config.materialized,
        language=entry.language,
        sql=entry.compiled_code or entry.compiled_sql or None,
        checksum=entry.checksum.checksum,
        columns=columns,
        unique_key=config.unique_key if snapshot or config.materialized == "incremental" else (),
        watched=() if not snapshot else None if watched == ("all",) else watched,
        added=_added(config) if snapshot else {},
        delimiter=config.delimiter,
        package=entry.package_name,
        database=entry.database.strip('"`[]'),
        schema=entry.schema_name,
        identifier=identifier,
        has_own_database=bool(config.database),
        has_own_schema=bool(config.schema_name or config.target_schema),
        ref_name=""
        if kind in _NAMED_BY_ID or kind in (NodeKind.DASHBOARD, NodeKind.ML_MODEL)
        else entry.name,
        source_name=entry.source_name,
        relation_sql=entry.relation_name,
        raw_sql=entry.raw_code or entry.raw_sql,
        keeps_columns=snapshot
        or (config.materialized, config.on_schema_change) == ("incremental", "append_new_columns"),
        in_catalog=in_catalog,
        event_time=config.event_time if isinstance(config.event_time, str) else None,
        is_microbatch=config.incremental_strategy == "microbatch",
        entry=data,
    )


def _added(config: _Config) -> dict[str, tuple[str, ...]]:
    """Return the columns that dbt adds to a snapshot, each with the expressions that it is made from."""
    time = (config.updated_at,) if config.updated_at else ()
    added = {
        "dbt_scd_id": (*config.unique_key, *time),
        **dict.fromkeys(("dbt_updated_at", "dbt_valid_from", "dbt_valid_to"), time),
    }
    if config.hard_deletes == "new_record":
        added["dbt_is_deleted"] = ()
    return {config.snapshot_meta_column_names.get(name) or name: made for name, made in added.items()}
