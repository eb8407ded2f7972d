"""Picks from a manifest's entry the texts that name columns outside its SQL."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from headwater.importers.dbt.column_names import texts_in
from headwater.importers.dbt.project import Pointer

# Any other setting is taken to name the columns whose names it holds, since each adapter adds its own.
_NAME_NO_COLUMNS = frozenset(
    {"enabled", "alias", "schema", "database", "tags", "meta", "group", "access", "docs", "grants", "quoting"}
    | {"materialized", "incremental_strategy", "strategy", "on_schema_change", "on_configuration_change"}
    | {"pre-hook", "post-hook", "pre_hook", "post_hook", "sql_header", "persist_docs", "contract", "packages"}
    | {"batch_size", "begin", "target_schema", "target_database", "hard_deletes", "delimiter", "column_types"}
    | {"snapshot_meta_column_names", "dbt_valid_to_current", "labels", "query_tag", "snowflake_warehouse"}
    | {
        "file_format",
        "format",
        "table_format",
        "table_type",
        "location",
        "location_root",
        "external_location",
    }
    | {"target_lag", "sort_type", "static_analysis", "engine", "tblproperties", "table_properties"}
)
_SOURCE_KEYS = ("loaded_at_field", "loaded_at_query", "freshness")
_EXPRESSIONS = frozenset({"expr", "where_sql_template", "column"})
_RELATION_CALL = re.compile(r"\b(ref|source)\s*\([^()]*\)")
_CONSTRAINED = re.compile(r"(.*)\((.*)\)\s*", re.S)

Entry = Mapping[str, Any]


def mapping(value: object) -> Entry:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Entry]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [item for item in items if isinstance(item, dict)]


def _constraints(entry: Entry) -> Iterator[Entry]:
    """Yield the constraints of a model and of its columns, each with its `columns`."""
    yield from mappings(entry.get("constraints"))
    for column in mappings(entry.get("columns")):
        yield from ({**rule, "columns": [column.get("name")]} for rule in mappings(column.get("constraints")))


def of_relation(entry: Entry) -> Iterator[str]:
    """Yield the settings and constraints that name a relation's own columns."""
    yield from texts_in({k: v for k, v in mapping(entry.get("config")).items() if k not in _NAME_NO_COLUMNS})
    yield from texts_in([entry.get(key) for key in _SOURCE_KEYS])
    for rule in _constraints(entry):
        yield from texts_in(
            [rule.get("columns"), rule.get("type") != "foreign_key" and rule.get("expression")]
        )


def foreign_keys(entry: Entry) -> Iterator[Pointer]:
    """Yield the table, as SQL or Jinja, and the columns that each foreign key points to."""
    for rule in _constraints(entry):
        if rule.get("type") != "foreign_key":
            continue
        if isinstance(table := rule.get("to"), str) and table:
            jinja = _RELATION_CALL.fullmatch(table.strip())
            yield f"{{{{ {table} }}}}" if jinja else table, tuple(texts_in(rule.get("to_columns")))
        elif isinstance(text := rule.get("expression"), str) and (found := _CONSTRAINED.fullmatch(text)):
            yield found[1], tuple(name.strip() for name in found[2].split(","))


def tested_columns(entry: Entry) -> Iterator[Pointer]:
    """Yield the table, as Jinja, and the column that a generic test is on, and those that it relates them to."""
    arguments = mapping(mapping(entry.get("test_metadata")).get("kwargs"))
    for table, column in (("model", "column_name"), ("to", "field")):
        call = _RELATION_CALL.search(str(arguments.get(table)))
        if call and isinstance(name := arguments.get(column), str):
            yield f"{{{{ {call[0]} }}}}", (name,)


def of_test(entry: Entry) -> Iterator[str]:
    """Yield a test's filter and those of its arguments that `tested_columns` leaves out, or else its text."""
    arguments = mapping(mapping(entry.get("test_metadata")).get("kwargs"))
    placed = {name for _, names in tested_columns(entry) for name in names}
    others = [value for key, value in arguments.items() if key not in ("model", "values")]
    own = [] if arguments else [entry.get("raw_code"), entry.get("raw_sql")]
    texts = texts_in([*others, *own, entry.get("column_name"), mapping(entry.get("config")).get("where")])
    yield from (text for text in texts if text not in placed)


def of_unit_test(entry: Entry) -> Iterator[str]:
    """Yield the columns of a unit test's rows."""
    for fixture in mappings([*mappings(entry.get("given")), entry.get("expect")]):
        yield from of_fixture(fixture)


def of_fixture(fixture: Entry) -> Iterator[str]:
    """Yield the columns of one input of a unit test, or of what it expects."""
    if isinstance(rows := fixture.get("rows"), str):
        yield rows if fixture.get("format") == "sql" else rows.strip().partition("\n")[0]
    else:
        yield from (name for row in mappings(rows) for name in row)


def of_semantics(entry: Entry) -> Iterator[str]:
    """Yield the expressions of a semantic model, metric or saved query. An element without one is a column."""
    yield from texts_in(dict(entry), _EXPRESSIONS)
    for section in ("entities", "dimensions", "measures"):
        yield from texts_in(
            [element.get("name") for element in mappings(entry.get(section)) if not element.get("expr")]
        )


def disabled(manifest: Entry) -> Iterator[tuple[str, Entry]]:
    """Yield the unique id and the entry of each disabled node."""
    for key, entries in mapping(manifest.get("disabled")).items():
        yield from ((key, entry) for entry in mappings(entries))


def hooks(entry: Entry, *keys: str) -> Iterator[str]:
    for key in keys:
        listed = mapping(entry.get("config")).get(key)
        for hook in listed if isinstance(listed, list) else [listed]:
            yield from texts_in(hook.get("sql") if isinstance(hook, dict) else hook)
