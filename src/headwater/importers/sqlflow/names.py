"""SQLFlow's vendors, containers and names, beside Headwater's."""

import re
from typing import NamedTuple

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.lineage.reports import DatasetType, Flow

ROWS = "RelationRows"
"""The pseudo-column that stands for which rows a table has."""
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
_RESERVED = {each.casefold() for each in (DEFAULT, DEFAULT_SERVER, ROWS, "*")}
_QUOTES = {'"': '"', "`": "`", "[": "]"}
_DOTTED = re.compile(r"[\w$#@ -]+(\.[\w$#@ -]+)+")


class Vendor(NamedTuple):
    name: str
    dialect: str
    catalogs: bool
    schemas: bool


def vendor_named(name: str | None) -> Vendor:
    """By SQLFlow's name, such as `dbvmssql`, or a dialect's."""
    short = (name or "ansi").strip().lower().removeprefix("dbv")
    return Vendor(
        f"dbv{short}", _DIALECTS.get(short, short), short not in _SCHEMAS_ONLY, short not in _CATALOGS_ONLY
    )


def quote(name: str) -> str:
    """Quoted only where a reader would otherwise take it for something else."""
    if name[:1] in _QUOTES or name.casefold() in _RESERVED:
        return '"' + name.replace('"', '""') + '"'
    return name


def unquote(name: str) -> str:
    closing = _QUOTES.get(name[:1])
    if closing and len(name) > 2 and name.endswith(closing):
        return name[1:-1].replace(closing * 2, closing)
    return name


def server_name(namespace: str) -> str:
    return DEFAULT_SERVER if namespace == DEFAULT_NAMESPACE else quote(namespace)


def split(name: str, levels: int) -> list[str]:
    """Its containers' names, `levels` of them, and then its own."""
    parts = name.split(".", levels) if _DOTTED.fullmatch(name) else [name]
    return [DEFAULT] * (levels + 1 - len(parts)) + [quote(part) for part in parts]


def join(containers: tuple[str, ...], name: str) -> str:
    return ".".join(map(unquote, (*(each for each in containers if each and each != DEFAULT), name)))
