"""Compares the settings of a node in two manifests that were made for different targets."""

import re
from collections.abc import Iterable
from typing import Any

from headwater.importers.dbt.namings import Entry, mapping
from headwater.importers.dbt.project import Node, NodeKind
from headwater.model.lineage.reports import SchemaField

_ENVIRONMENT = re.compile(r"\b(target\s*[.\[]|env_var\s*\()")
_HOOKS = frozenset({"pre-hook", "post-hook", "pre_hook", "post_hook", "sql_header"})
_DESCRIPTIVE = frozenset(
    {"enabled", "tags", "meta", "group", "access", "docs", "static_analysis", "freshness"}
)
# Every other setting of a table that is kept from run to run is taken to decide its rows, since adapters add their own.
_DECIDE_NO_ROWS = (
    _DESCRIPTIVE
    | _HOOKS
    | {"alias", "schema", "database", "target_schema", "target_database", "quoting", "contract", "packages"}
    | {"grants", "persist_docs", "labels", "query_tag", "snowflake_warehouse", "transient", "copy_grants"}
    | {"indexes", "cluster_by", "sort", "sort_type", "dist", "unlogged", "concurrent_batches", "full_refresh"}
    | {"on_schema_change", "on_configuration_change", "snapshot_meta_column_names"}
)
_KEEP_NO_ROWS = frozenset(
    {None, "table", "view", "ephemeral", "materialized_view", "dynamic_table", "external"}
)


def settings_of(entry: Entry) -> Entry:
    return mapping(entry.get("config"))


def as_written(entry: Entry, name: str) -> Any:
    """Return a setting before its Jinja was rendered. dbt keeps that only for those in YAML files."""
    return entry.get(f"unrendered_{name}") or mapping(entry.get("unrendered_config")).get(name)


def _in_file(entry: Entry, name: str) -> str:
    """Return the expression that `config()` in a node's own file gives for a setting."""
    code = entry.get("raw_code") or entry.get("raw_sql")
    if not isinstance(code, str) or not _ENVIRONMENT.search(code):
        return ""
    found = re.search(
        rf"\bconfig\s*\([^}}]*?\b{re.escape(name)}\s*=(.*?)(,\s*\w+\s*=[^=]|\}}\}})", code, re.S
    )
    return " ".join(found[1].split()) if found else ""


def follows_target(entry: Entry, name: str) -> str:
    """Return the Jinja of a setting that depends on the target or on an environment variable, or else nothing."""
    for text in (_in_file(entry, name), str(as_written(entry, name))):
        if _ENVIRONMENT.search(text):
            return text
    return ""


def _value(entry: Entry, name: str) -> Any:
    value = settings_of(entry).get(name)
    if isinstance(value, list) and len(value) == 1:
        return value[0]
    return None if value in ([], {}, "") else value


def is_same(base: Node, head: Node, *names: str) -> bool:
    """Whether settings would be equal if both manifests were made for one target."""
    for name in names:
        before, after = follows_target(base.entry, name), follows_target(head.entry, name)
        if before != after or (not before and _value(base.entry, name) != _value(head.entry, name)):
            return False
    return True


def differing(base: Node, head: Node) -> list[str]:
    """Return the names of the settings that differ, apart from those that only describe the node."""
    before, after = settings_of(base.entry), settings_of(head.entry)
    if before == after and base.entry.get("unrendered_config") == head.entry.get("unrendered_config"):
        return []
    # A setting that only one manifest lists, and that nobody wrote, is a default of another version of dbt.
    written = {*mapping(base.entry.get("unrendered_config")), *mapping(head.entry.get("unrendered_config"))}
    names = (before.keys() & after.keys()) | written
    return sorted(name for name in names - _DESCRIPTIVE if not is_same(base, head, name))


def contract_of(node: Node) -> tuple[SchemaField, ...] | None:
    """Return the columns of a model's contract, if that is enforced."""
    if (
        not mapping(settings_of(node.entry).get("contract")).get("enforced")
        or node.materialized == "ephemeral"
    ):
        return None
    types = {
        name: mapping(column).get("data_type") for name, column in mapping(node.entry.get("columns")).items()
    }
    # BigQuery lists the members of a struct with dots.
    nested = dict.fromkeys(name.partition(".")[0] for name in types if "." in name)
    outer = {name: str(kind) if kind else None for name, kind in types.items() if "." not in name} | nested
    return tuple(SchemaField(name.strip('"`'), kind) for name, kind in outer.items())


def keeps_rows(node: Node) -> bool:
    """Whether a node's rows depend on more than its query, as those of an incremental model do."""
    return node.kind is not NodeKind.MODEL or node.materialized not in _KEEP_NO_ROWS


def deciding_rows(base: Node, head: Node) -> list[str]:
    """Return the names of the settings that differ, and that may decide a node's rows."""
    if not (keeps_rows(base) or keeps_rows(head)):
        return []
    return [name for name in differing(base, head) if name not in _DECIDE_NO_ROWS]


def stamp(node: Node, names: Iterable[str]) -> str:
    """Return some settings as people write them. It is equal on both sides if they are the same."""
    return ", ".join(
        f"{name}={follows_target(node.entry, name) or repr(_value(node.entry, name))}" for name in names
    )
