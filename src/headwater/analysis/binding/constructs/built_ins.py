"""Which table functions are built in, and what binds each."""

import re
from collections.abc import Callable

from sqlglot import exp

from headwater.analysis.binding.binder import Unreadable
from headwater.analysis.binding.constructs import files, models, system, table_readers
from headwater.analysis.binding.constructs.arguments import Call
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Relation

Reader = Callable[[Call, Scope], Relation]


def _open_rowset(call: Call, scope: Scope) -> Relation:
    """T-SQL's OPENROWSET reads files if the parser found BULK, and else a server that only its options name."""
    if call.node.name == "BULK":
        return files.file_contents(call, scope)
    raise Unreadable("Headwater cannot tell which server OPENROWSET reads. Add its edges by hand.")


READERS: dict[str, dict[str, Reader]] = {
    "bigquery": {
        "appends": table_readers.change_feed,
        "changes": table_readers.change_feed,
        "external_object_transform": models.model_output,
        "external_query": table_readers.external_query,
        "gap_fill": table_readers.gap_fill,
        "range_sessionize": table_readers.range_sessions,
        "table_date_range": table_readers.dated_tables,
        "vector_search": models.vector_search,
    },
    "clickhouse": {
        **dict.fromkeys(
            ("cluster", "clusterallreplicas", "remote", "remotesecure"), table_readers.cluster_table
        ),
        **dict.fromkeys(("dictionary", "loop", "view"), table_readers.whole_table),
        **dict.fromkeys(("file", "gcs", "hdfs", "s3", "url", "deltalake", "iceberg"), files.file_contents),
        "merge": table_readers.merged_tables,
    },
    "duckdb": {"query": table_readers.query_text, "query_table": table_readers.whole_table},
    "presto": {"exclude_columns": table_readers.excluded_columns},
    "snowflake": {
        "directory": files.stage_listing,
        "infer_schema": files.stage_listing,
        "result_scan": system.result_scan,
        "semantic_view": table_readers.semantic_view,
        "to_query": table_readers.query_text,
        **dict.fromkeys(("validate", "validate_pipe_load", "get_query_operator_stats"), system.system_table),
        **dict.fromkeys(("get_object_references", "explain_json"), system.system_table),
    },
    "spark": {
        "ai_forecast": models.model_output,
        "read_kafka": files.kafka_topics,
        "remote_query": table_readers.external_query,
        "table_changes": table_readers.change_feed,
        "vector_search": models.vector_search,
        **dict.fromkeys(("cloud_files_state", "event_log", "list_secrets"), system.system_table),
        **dict.fromkeys(("collations", "sql_keywords"), system.system_table),
    },
    "tsql": {"openquery": table_readers.external_query, "openrowset": _open_rowset},
}
_FILE_READER = re.compile(
    r"read_(csv|json|ndjson|parquet|xlsx|text|blob|avro|files)\w*|(parquet|delta|iceberg)_scan|cloud_files"
)
_SYSTEM_SCHEMAS = ("information_schema", "account_usage")


def built_in_table(node: exp.Expr, scope: Scope) -> Relation | None:
    """Return the rows of a built-in function that reads more than its arguments, and None for any other."""
    call, rules = Call.of(node), scope.binder.rules
    if isinstance(call.node, exp.ModelAttribute):
        return models.model_output(call, scope)
    if rules.among("bigquery") and call.qualifier in (("ml",), ("ai",)):
        return models.model_output(call, scope)
    if call.qualifier:
        is_system = (
            call.qualifier[-1] in _SYSTEM_SCHEMAS or call.qualifier[0] == "snowflake"
            if rules.among("snowflake")
            else rules.among("tsql") and call.qualifier[-1] == "sys"
        )
        return system.system_table(call, scope) if is_system else None
    if rules.among("tsql") and call.name in (
        "fn_dblog",
        "fn_trace_gettable",
        "fn_listextendedproperty",
        "fn_helpcollations",
    ):
        return system.system_table(call, scope)
    if _FILE_READER.fullmatch(call.name):
        return files.file_contents(call, scope)
    readers = (
        table[call.name] for name, table in READERS.items() if rules.among(name) and call.name in table
    )
    reader = next(readers, None)
    return reader(call, scope) if reader else None
