"""Reads the objects that are trained or built from a query's rows: models and search services."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.phrases import after, take
from headwater.analysis.binding.definitions.places import fill, new_name, new_place, query
from headwater.analysis.binding.definitions.table_options import note_labels
from headwater.analysis.binding.definitions.tables import query_start
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Place, Relation, all_of
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import DatasetType, Flow


def create_model(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read BigQuery's or Redshift's CREATE MODEL as a dataset on all of which each column of its query bears."""
    place = new_place(new_name(cursor), False, binder)
    start = query_start(cursor)
    note_labels(cursor.part(0, start), binder)
    sources: list[Relation] = []
    if binder.rules.among("redshift") and (rest := after(cursor, "FROM")):
        inner = rest.group()
        sources = [
            query(inner, shift, Scope(binder))
            if inner
            else relation_of(binder.table(rest.name(), Role.INPUT))
        ]
    elif start is not None:
        body = cursor.part(start)
        # `AS (training_data AS (query), custom_holiday AS (query))`
        named = body.group() if body.peek() == "(" and body.peek(2) == "AS" else None
        parts = [after(item, "AS") or item for item in named.items()] if named else [body]
        sources = [query(part, shift, Scope(binder)) for part in parts]
    _trained(place, sources, binder)


def create_ml_instance(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Snowflake's `CREATE SNOWFLAKE.ML.FORECAST name (INPUT_DATA => ...)` and its kin."""
    cursor.index += 2
    place = new_place(new_name(cursor), False, binder)
    given = after(cursor.group() or cursor, "INPUT_DATA = >")
    kind = given and take(given, "TABLE", "SYSTEM$REFERENCE", "SYSTEM$QUERY_REFERENCE")
    inner = given.group() if given and kind else None
    if given and not inner:
        raise Unreadable(
            "What this is trained on is only known when the script runs. Write it as TABLE(name)."
        )
    if inner and kind != "TABLE":
        inner = (after(inner, ",") or inner) if kind == "SYSTEM$REFERENCE" else inner
        shift += inner.offset + 1
        binder.strings_read.add((shift, shift))
        inner = Cursor.over(inner.column(), binder.rules)
    head = "" if inner and inner.peek() in ("SELECT", "WITH") else "SELECT * FROM "
    _trained(place, [query(inner, shift, Scope(binder), head)] if inner else [], binder)


def _trained(place: Place, sources: list[Relation], binder: Binder) -> None:
    binder.effects.append(do.Define(place, None, DatasetType.TABLE))
    for source in sources:
        Scope(binder).note_star(source.columns)
        binder.labels.update(column.name.casefold() for column in source.columns if column.name)
        binder.effects.append(do.Write(place, (), source.rows | all_of(source.columns, Flow.UNSPECIFIED)))


def create_search_service(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a Snowflake Cortex search service as a view of its query."""
    binder.late = True
    place, start = new_place(new_name(cursor), False, binder), query_start(cursor)
    if start is None:
        raise Unreadable("This search service has no query. Write it after AS.")
    note_labels(cursor.part(0, start), binder)
    fill(place, query(cursor.part(start), shift, Scope(binder)), binder, view=True)
