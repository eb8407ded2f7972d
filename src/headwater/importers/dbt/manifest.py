"""Reads dbt's manifest.json and catalog.json."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import SchemaField

_Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
]
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class _Part(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, value: Any) -> Any:
        """Drop the nulls that dbt writes for what is not set, and replace characters that cannot be stored."""
        if not isinstance(value, dict):
            return value
        return {
            key: _UNSTORABLE.sub("\ufffd", item) if isinstance(item, str) else item
            for key, item in value.items()
            if item is not None
        }


class _Column(_Part):
    name: str = ""
    data_type: str | None = None
    type: str | None = None
    index: int = 0


class _Contract(_Part):
    enforced: bool = False


class _Config(_Part):
    enabled: bool = True
    materialized: str | None = None
    tags: _Texts = ()
    contract: _Contract = _Contract()
    unique_key: _Texts = ()
    strategy: str | None = None
    updated_at: str | None = None
    check_cols: _Texts = ()
    hard_deletes: str | None = None
    snapshot_meta_column_names: dict[str, str | None] = {}
    delimiter: str | None = None


class _Parents(_Part):
    nodes: tuple[str, ...] = ()


class _Checksum(_Part):
    checksum: str | None = None


class _Entry(_Part):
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
    columns: dict[str, _Column] = {}
    depends_on: _Parents = _Parents()


class _Passage(_Part):
    depends_on: _Parents = _Parents()


class _Metadata(_Part):
    dbt_schema_version: str = ""
    project_name: str = ""
    project_id: str = ""
    adapter_type: str | None = None


class _Artifact(_Part):
    metadata: _Metadata = _Metadata()
    nodes: dict[str, _Entry]
    sources: dict[str, _Entry] = {}


class _Manifest(_Artifact):
    exposures: dict[str, _Entry] = {}
    metrics: dict[str, _Passage] = {}
    semantic_models: dict[str, _Passage] = {}
    saved_queries: dict[str, _Passage] = {}
    functions: dict[str, _Passage] = {}


_A = TypeVar("_A", bound=_Artifact)
_Columns = Mapping[str, tuple[SchemaField, ...]]


def _parse(shape: type[_A], what: str, text: str, file: str) -> _A:
    fix = f"Name the {what}.json that `dbt docs generate` writes into target/."
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise HeadwaterError(f"{file}:{error.lineno}: this is not JSON ({error.msg}). {fix}") from None
    except (RecursionError, ValueError):
        raise HeadwaterError(f"{file} nests too deeply or holds an endless number. {fix}") from None
    try:
        artifact = shape.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its top level"
        raise HeadwaterError(f"{file} is not a dbt {what}: see {place}. {fix}") from None
    found = re.search(r"/dbt/([\w-]+)/v\d+", artifact.metadata.dbt_schema_version)
    if found and found[1] != what:
        raise HeadwaterError(f"{file} is a dbt {found[1]}, not a {what}. {fix}")
    return artifact


def parse_catalog(text: str, file: str) -> _Columns:
    """Read catalog.json, and return the columns of each node by its unique id."""
    catalog = _parse(_Artifact, "catalog", text, file)
    return {
        unique_id: _fields(entry)
        for unique_id, entry in (catalog.nodes | catalog.sources).items()
        if entry.columns
    }


def parse_manifest(text: str, file: str, catalog: _Columns | None = None) -> Project:
    """Read manifest.json. `catalog` is the result of `parse_catalog`."""
    manifest = _parse(_Manifest, "manifest", text, file)
    nodes = {}
    for unique_id, entry in (manifest.sources | manifest.nodes | manifest.exposures).items():
        if entry.config.enabled and (kind := _kind(unique_id, entry)):
            nodes[unique_id] = _node(unique_id, kind, entry, (catalog or {}).get(unique_id))
    for section in (manifest.metrics, manifest.semantic_models, manifest.saved_queries, manifest.functions):
        nodes |= {key: Node(NodeKind.PASSAGE, key, entry.depends_on.nodes) for key, entry in section.items()}
    metadata = manifest.metadata
    # Manifests before dbt 1.6 have no project name. Their nodes start with the project's own.
    package = next((key.split(".")[1] for key in manifest.nodes if "." in key), "")
    return Project(
        metadata.project_name or package or metadata.project_id or "dbt", metadata.adapter_type, nodes
    )


def _kind(unique_id: str, entry: _Entry) -> NodeKind | None:
    match entry.resource_type or unique_id.partition(".")[0]:
        case "model" if entry.config.materialized == "ephemeral":
            return NodeKind.EPHEMERAL
        case "model" if entry.original_file_path == "":
            return NodeKind.SOURCE
        case "source" | "seed" | "model" | "snapshot" as kind:
            return NodeKind(kind)
        case "exposure":
            return NodeKind.ML_MODEL if entry.type == "ml" else NodeKind.DASHBOARD
    return None


def _fields(entry: _Entry) -> tuple[SchemaField, ...]:
    ordered = sorted(entry.columns.items(), key=lambda pair: pair[1].index)
    types = {column.name or key: column.type or column.data_type for key, column in ordered}
    # BigQuery lists the members of a struct beside it.
    return tuple(
        SchemaField(name, data_type)
        for name, data_type in types.items()
        if name.strip() and not ("." in name and name.partition(".")[0] in types)
    )


def _node(unique_id: str, kind: NodeKind, entry: _Entry, columns: tuple[SchemaField, ...] | None) -> Node:
    config = entry.config
    name = entry.identifier or entry.alias or entry.name or unique_id.rpartition(".")[2]
    if kind is not NodeKind.EPHEMERAL:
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
        tags=tuple(dict.fromkeys(_UNSTORABLE.sub("", tag) for tag in (*entry.tags, *config.tags))),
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
