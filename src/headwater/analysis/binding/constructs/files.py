"""Tables that are files or topics: paths and stages in FROM, and the functions that read them."""

import re
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.constructs.arguments import Call, constant_text
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.run_time_names import has_variable
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Place, Relation, Value, reading
from headwater.analysis.tokens import Cursor

_FORMATS = {"parquet", "csv", "json", "orc", "avro", "delta", "text", "binaryfile", "xml", "iceberg", "hudi"}
_FILE_NAME = re.compile(r".*(/.*|\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx)(\.gz|\.zst)?)", re.I)
_RUN_TIME_PATH = "The path of these files is only known when the statement runs. Write it out."
_STAGE_COLUMNS = {
    "directory": ("relative_path", "size", "last_modified", "md5", "etag", "file_url"),
    "infer_schema": ("column_name", "type", "nullable", "expression", "filenames", "order_id"),
}


def file_named(node: exp.Expr, binder: Binder) -> Place | None:
    """Return the files that a table's name stands for, or None if it is an ordinary name."""
    if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Expr):
        return None
    text, schema = node.this.name, node.text("db").lower()
    staged = binder.rules.among("snowflake") and text.startswith("@")
    in_file = binder.rules.among("duckdb") and not schema and _FILE_NAME.fullmatch(text)
    in_format = binder.rules.among("hive") and schema in _FORMATS and ("/" in text or "${" in text)
    # Delta lets a version or a time follow the path.
    path = re.sub(r"@(v\d+|\d{17})$", "", text) if in_format else text
    return location(path) if staged or in_file or in_format else None


def file_contents(call: Call, scope: Scope) -> Relation:
    """`read_parquet`, `read_files`, `s3` and the like."""
    first = call.argument(0, "path")
    listed = first.expressions if isinstance(first, exp.Array) else [first]
    paths = [constant_text(path, scope.binder) for path in listed]
    if not paths or None in paths:
        raise Unreadable(_RUN_TIME_PATH)
    files = [relation_of(Bound(location(path or ""))) for path in paths]
    gap = Value(None, frozenset(ref for file in files for ref in file.columns[0].refs))
    schema = constant_text(call.named.get("schema"), scope.binder)
    names = [item.column() for item in Cursor.over(schema or "", scope.binder.rules).items()]
    names = [] if has_variable(schema or "") else names
    return Relation(
        tuple(map(gap.pick, names)) or (gap,), frozenset(ref for file in files for ref in file.rows)
    )


def kafka_topics(call: Call, scope: Scope) -> Relation:
    """Databricks's `read_kafka`. A topic is named as in OpenLineage."""
    servers = constant_text(call.named.get("bootstrapservers"), scope.binder)
    topics = constant_text(call.named.get("subscribe"), scope.binder)
    if not servers or not topics:
        raise Unreadable(
            "Which topics this reads is only known when the statement runs. Name them in `subscribe`."
        )
    broker = location(f"kafka://{servers.split(',')[0].strip()}")
    tables = [relation_of(Bound(broker._replace(name=topic.strip()))) for topic in topics.split(",")]
    gap = replace(tables[0].columns[0], refs=frozenset(r for table in tables for r in table.columns[0].refs))
    names = ("key", "value", "topic", "partition", "offset", "timestamp", "timestamptype", "headers")
    return Relation(tuple(map(gap.pick, names)), frozenset(ref for table in tables for ref in table.rows))


def stage_listing(call: Call, scope: Scope) -> Relation:
    """Snowflake's DIRECTORY and INFER_SCHEMA, which describe the files of a stage."""
    stage = call.argument(0, "location")
    if not stage or not stage.name.startswith("@"):
        raise Unreadable(_RUN_TIME_PATH)
    constant_text(stage, scope.binder)
    names = map(scope.binder.rules.fold, _STAGE_COLUMNS[call.name])
    return Relation(tuple(map(Value, names)), reading(location(stage.name)))
