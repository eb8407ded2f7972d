"""Translates between SQLFlow's vendors, containers and names, and Headwater's."""

import re
from typing import NamedTuple

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.lineage.reports import DatasetType, Flow

ROWS = "RelationRows"
"""The pseudo-column that stands for which rows a table has."""
OLD_ROWS = "PseudoRows"
"""Its name in older releases of SQLFlow."""
BATCH = "batchQueries"
"""The procedure that statements outside any procedure belong to."""
CREATOR = "Headwater"
DEFAULT = "DEFAULT"
DEFAULT_SERVER = "DEFAULT_SERVER"

CLAUSES = {
    Flow.JOIN: "join_condition",
    Flow.FILTER: "where",
    Flow.GROUP_BY: "group_by",
    Flow.SORT: "order_by",
}
DATASET_TYPES = {"view": DatasetType.VIEW, "path": DatasetType.FILE, "stream": DatasetType.STREAM}
# SQLFlow has no such things, so they go among its `others` with these types.
OTHER_KINDS = {
    kind.lower(): kind
    for kind in (AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.CREDENTIAL, AssetKind.OBJECT_TYPE)
}

_CATALOGS_ONLY = {"mysql", "mariadb", "clickhouse", "sqlite"}
_SCHEMAS_ONLY = {"hive", "impala", "teradata"}
_DIALECTS = {"sybase": "tsql", "impala": "hive"} | dict.fromkeys(
    ("db2", "hana", "informix", "netezza", "openedge", "vertica", "couchbase", "gaussdb"), "ansi"
)
_RESERVED = {word.casefold() for word in (DEFAULT, DEFAULT_SERVER, ROWS, OLD_ROWS, "*")}
_QUOTES = {'"': '"', "`": "`", "[": "]"}
_QUOTED_PART = r'"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]'
_PART = re.compile(rf"({_QUOTED_PART}|[^.]*)(?:\.|\Z)")
_DOTTED = re.compile(r"[\w$#@ -]+(\.[\w$#@ -]+)+")


class Vendor(NamedTuple):
    """A database product as SQLFlow names it, its dialect, and whether it has catalogs and schemas."""

    name: str
    dialect: str
    catalogs: bool
    schemas: bool


def vendor_named(name: str | None) -> Vendor:
    """Return the vendor for SQLFlow's name, such as `dbvmssql`, or for a dialect's name."""
    short = (name or "ansi").strip().lower().removeprefix("dbv")
    return Vendor(
        f"dbv{short}", _DIALECTS.get(short, short), short not in _SCHEMAS_ONLY, short not in _CATALOGS_ONLY
    )


def quote(name: str) -> str:
    """Quote a name, but only where a reader would otherwise take it for something else."""
    if name[:1] in _QUOTES or name.casefold() in _RESERVED:
        return '"' + name.replace('"', '""') + '"'
    return name


def unquote(name: str) -> str:
    closing = _QUOTES.get(name[:1])
    if closing and len(name) > 1 and name.endswith(closing):
        return name[1:-1].replace(closing * 2, closing)
    return name


def unquote_parts(name: str) -> str:
    """Remove the quotes from each part of a dotted name, and the containers that are empty or the default."""
    parts = _PART.findall(name)
    if all(part == unquote(part) and part != DEFAULT for part in parts):
        return name
    *containers, own = list(filter(None, parts))
    return join(tuple(containers), own)


def server_name(namespace: str) -> str:
    return DEFAULT_SERVER if namespace == DEFAULT_NAMESPACE else quote(namespace)


def split(name: str, levels: int) -> list[str]:
    """Split a dotted name into exactly `levels` names of containers, and then its own."""
    parts = name.split(".", levels) if _DOTTED.fullmatch(name) else [name]
    return [DEFAULT] * (levels + 1 - len(parts)) + [quote(part) for part in parts]


def join(containers: tuple[str, ...], name: str) -> str:
    """Join containers and a name into a dotted name, leaving out the default containers."""
    return ".".join(
        map(
            unquote,
            (*(container for container in containers if unquote(container) and container != DEFAULT), name),
        )
    )
